//! Buffer resources that are mostly valid, and small enough for accesses to meet their ends.

use super::Dice;
use crate::spec::Target;

/// X, Y, Z and W, in order.
const IDENTITY: u32 = 0o7654;

/// An `orderly` one is aligned and takes the components in order, as a formatted access needs.
pub fn resource(target: &Target, is_orderly: bool, dice: &mut impl Dice) -> u128 {
    let low_bits = if is_orderly {
        3
    } else {
        dice.pick(&[15, 15, 3, 0])
    };
    let base = u128::from(dice.bits() >> dice.pick(&[16, 32, 48]) & !low_bits);
    let stride = dice.pick(&[0, 0, 4, 12, 16, 16, 32, 64, 1, 7, 0x3ff0]) & !(low_bits as u32 & 3);
    let records = match dice.below(8) {
        0 => 0,
        1 | 2 => u32::MAX,
        3 | 4 => dice.below(8),
        _ => dice.below(160),
    };
    let is_swizzled = dice.one_in(3);
    let fields = if target.descends_from("gfx1250") {
        vec![
            (57, records),
            (108, stride),
            (122, dice.pick(&[0, 0, 0, 1, 2, 3])),
            (124, is_swizzled.into()),
            (125, dice.below(2)),
        ]
    } else {
        let mut fields = vec![
            (48, stride),
            (63, is_swizzled.into()),
            (64, records),
            (
                96,
                if is_orderly {
                    IDENTITY
                } else {
                    selectors(dice)
                },
            ),
            (108, resource_format(target, dice)),
            (117, dice.below(4)),
            (119, dice.one_in(4).into()),
        ];
        fields.extend(later_fields(target, is_swizzled, dice));
        fields
    };
    let place = |(low, value): (u32, u32)| u128::from(value) << low;
    fields.into_iter().fold(base, |all, one| all ^ place(one))
}

/// What only some generations have, each as its lowest bit and its value.
fn later_fields(target: &Target, is_swizzled: bool, dice: &mut impl Dice) -> Vec<(u32, u32)> {
    let mut fields = Vec::new();
    if !target.descends_from("gfx9") {
        fields.push((115, dice.pick(&[1, 1, 2, 3, 3, 0])));
    }
    if target.descends_from("gfx10") {
        fields.push((124, dice.pick(&[0, 1, 2, 3, 3])));
    }
    // Two bits, which become 1 or 3.
    if target.descends_from("gfx11") && is_swizzled {
        fields.push((62, dice.pick(&[1, 3])));
    }
    if target.descends_from("gfx12") {
        fields.push((114, dice.pick(&[0, 0, 0, 1, 2, 3])));
    }
    fields
}

fn selectors(dice: &mut impl Dice) -> u32 {
    (0..4).fold(0, |all, _| all << 3 | dice.pick(&[0, 1, 4, 5, 6, 7]))
}

/// A resource has the two parts of a format in the other order than an instruction has.
fn resource_format(target: &Target, dice: &mut impl Dice) -> u32 {
    match format(target, dice) {
        _ if dice.one_in(24) => 0,
        unified if target.descends_from("gfx10") => unified,
        parts => (parts & 15) << 3 | parts >> 4,
    }
}

/// As an instruction has it, and mostly one that has a meaning.
pub fn format(target: &Target, dice: &mut impl Dice) -> u32 {
    if target.descends_from("gfx10") {
        let last = if target.descends_from("gfx11") {
            63
        } else {
            77
        };
        return 1 + dice.below(last);
    }
    let data = 1 + dice.below(14);
    let is_32_bits = matches!(data, 4 | 11 | 13 | 14);
    let number = if is_32_bits {
        dice.pick(&[4, 5, 7])
    } else {
        dice.below(8)
    };
    number << 4 | data
}

/// A register for a formatted store: an integer that fits, or a float near the range of a
/// normalised number. `kind` is any number, and the same for all of an instruction's.
pub fn component(kind: u32, dice: &mut impl Dice) -> u32 {
    let half = |dice: &mut _| (0x2c00 + Dice::below(dice, 0x1200)) | Dice::below(dice, 2) << 15;
    match kind % 5 {
        0 => dice.below(2) * 0x1_0001,
        1 => dice.below(128),
        2 => dice.below(2).wrapping_neg(),
        3 => half(dice) << 16 | half(dice),
        _ => (0x3d80_0000 + dice.below(0x240_0000)) | dice.below(2) << 31,
    }
}
