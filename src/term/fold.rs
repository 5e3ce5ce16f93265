//! The operations on plain numbers. Operands and results have no bits set above their width.

use super::{Binary, Unary};

/// Ones in the low `width` bits, for a width of 1 to 128.
#[inline]
pub const fn mask(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

/// The low `width` bits of `value`, read as two's complement.
#[inline]
pub fn signed(value: u128, width: u32) -> i128 {
    (value << (128 - width)) as i128 >> (128 - width)
}

#[inline]
pub(super) fn unary(op: Unary, a: u128, width: u32) -> u128 {
    match op {
        Unary::Not => !a & mask(width),
        Unary::Neg => a.wrapping_neg() & mask(width),
        Unary::Popcount => a.count_ones().into(),
        Unary::LeadingZeros => (a.leading_zeros() - (128 - width)).into(),
        Unary::TrailingZeros => a.trailing_zeros().min(width).into(),
        Unary::ReverseBits => a.reverse_bits() >> (128 - width),
    }
}

/// `width` is that of the operands.
#[inline(always)]
pub(super) fn binary(op: Binary, a: u128, b: u128, width: u32) -> u128 {
    let result = match op {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::UDiv => a.checked_div(b).unwrap_or(u128::MAX),
        Binary::URem => a.checked_rem(b).unwrap_or(a),
        Binary::SDiv if b == 0 && signed(a, width) < 0 => 1,
        Binary::SDiv if b == 0 => u128::MAX,
        Binary::SDiv => signed(a, width).wrapping_div(signed(b, width)) as u128,
        Binary::SRem if b == 0 => a,
        Binary::SRem => signed(a, width).wrapping_rem(signed(b, width)) as u128,
        Binary::And => return a & b,
        Binary::Or => return a | b,
        Binary::Xor => return a ^ b,
        Binary::Shl | Binary::LShr if b >= width.into() => return 0,
        Binary::Shl => a << b,
        Binary::LShr => return a >> b,
        Binary::AShr => (signed(a, width) >> b.min(127)) as u128,
        Binary::Eq => return (a == b).into(),
        Binary::Ult => return (a < b).into(),
        Binary::Slt => return (signed(a, width) < signed(b, width)).into(),
    };
    result & mask(width)
}
