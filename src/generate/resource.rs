//! Buffer resources that are mostly valid, and small enough for accesses to meet their ends.

use super::Dice;
use crate::spec::Target;

/// X, Y, Z and W, in order.
const IDENTITY: u32 = 0o7654;

/// Each field is its lowest bit and its value.
pub fn resource(target: &Target, dice: &mut impl Dice) -> u128 {
    let base = u128::from(dice.bits() >> dice.pick(&[16, 32, 48]) & !dice.pick(&[15, 15, 3, 0]));
    let stride = dice.pick(&[0, 0, 4, 12, 16, 16, 32, 64, 1, 7, 0x3ff0]);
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
            (96, selectors(dice)),
            (108, format(target, dice)),
            (117, dice.below(4)),
            (119, dice.one_in(4).into()),
        ];
        fields.extend(later_fields(target, is_swizzled, dice));
        fields
    };
    let place = |(low, value): (u32, u32)| u128::from(value) << low;
    fields.into_iter().fold(base, |all, one| all ^ place(one))
}

/// What only some generations have.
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
    match dice.one_in(4) {
        true => (0..4).fold(0, |all, _| all << 3 | dice.pick(&[0, 1, 4, 5, 6, 7])),
        false => IDENTITY,
    }
}

fn format(target: &Target, dice: &mut impl Dice) -> u32 {
    match () {
        () if dice.one_in(24) => 0,
        () if target.descends_from("gfx11") => 1 + dice.below(63),
        () if target.descends_from("gfx10") => 1 + dice.below(77),
        () => (1 + dice.below(14)) << 3 | dice.below(8),
    }
}
