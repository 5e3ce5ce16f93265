//! Values at which ALU opcodes change their behaviour.

use super::Dice;

/// The most telling first: a sweep over many operands can afford only the start of each list.
const WORDS: [u64; 24] = [
    0,
    1,
    0xffff_ffff,
    0x8000_0000,
    0x7fff_ffff,
    31,
    32,
    0x00ff_ffff,
    0x0080_0000,
    8,
    0x0c0b_0a0d,
    0x8091_a2b3,
    33,
    63,
    64,
    0x0020_0000,
    0x001f_0001,
    0x0040_003f,
    0xffff_fffe,
    0x8000_0001,
    0x0100_0000,
    0x8000,
    0xffff,
    0x80,
];
const DOUBLE_WORDS: [u64; 12] = [
    0,
    1,
    u64::MAX,
    1 << 63,
    u64::MAX >> 1,
    0xffff_ffff,
    1 << 32,
    0x8000_0000,
    0xffff_ffff_0000_0000,
    0x8091_a2b3_4455_6677,
    u64::MAX - 1,
    0x1_0000_0001,
];

/// What inline constants are worth to operands of one type or another: 1.0 and 1/2π in each float
/// format, and -1 and -16 in 16 bits. A literal with such a value must still come back a literal.
const INLINE_VALUES: [u32; 11] = [
    0x3c00,
    0x3f80,
    0x3c00_3c00,
    0x3f80_3f80,
    0x3f80_0000,
    0x3ff0_0000,
    0x3118,
    0x3e22,
    0x3e22_f983,
    0xffff,
    0xfff0,
];

/// An ordinary literal first. Then those that equal an inline constant for one type of operand or
/// another, in one half or in both, and those at the limits of each type.
pub const LITERALS: [u64; 20] = [
    0x1234_5678_9abc_def1,
    0x1234,
    0x1234_5678,
    0,
    3,
    0xffff,
    0xffff_fff0,
    0xffff_0000,
    0x4400,
    0x4080,
    0x3118,
    0x4400_4400,
    0x0003_0003,
    0x4080_0000,
    0x4010_0000,
    0x3e22_f983,
    0x8000_0000,
    0x4010_0000_0000_0000,
    0x1234_5678_0000_0000,
    0xffff_ffff_8000_0000,
];

pub fn boundaries(bits: u32) -> &'static [u64] {
    if bits > 32 { &DOUBLE_WORDS } else { &WORDS }
}

pub fn word(dice: &mut impl Dice) -> u32 {
    let count = |dice: &mut _| Dice::below(dice, 32);
    match dice.below(8) {
        0 | 1 => dice.pick(&WORDS) as u32,
        2 => dice.below(70),
        3 => (1u32 << count(dice)).wrapping_sub(dice.below(2)),
        4 => u32::MAX << count(dice),
        // An offset and a width for s_bfe, or selectors for v_perm.
        5 => dice.bits() as u32 & dice.pick(&[0x007f_003f, 0x0f0f_0f0f]),
        _ => dice.bits() as u32,
    }
}

pub fn literal(dice: &mut impl Dice) -> u32 {
    if dice.one_in(4) {
        return dice.pick(&INLINE_VALUES);
    }
    word(dice)
}

pub fn lane_mask(dice: &mut impl Dice) -> u64 {
    match dice.below(8) {
        0..=3 => u64::MAX,
        4 => dice.pick(&DOUBLE_WORDS),
        _ => dice.bits(),
    }
}
