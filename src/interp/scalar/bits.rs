//! Scalar logic, shifts, fields and bit counts. Vega §12.1 and §12.3, RDNA3 §16.1 and §16.3.

use super::tested;
use crate::interp::integer::{self, NOT_FOUND};
use crate::interp::operation::{Operation, Refusal, Translated};

pub fn translate(op: &mut Operation<'_>) -> Translated {
    match op.name {
        "s_and_b32" | "s_and_b64" => logic(op, |a, b| a & b),
        "s_or_b32" | "s_or_b64" => logic(op, |a, b| a | b),
        "s_xor_b32" | "s_xor_b64" => logic(op, |a, b| a ^ b),
        "s_andn2_b32" | "s_andn2_b64" => logic(op, |a, b| a & !b),
        "s_orn2_b32" | "s_orn2_b64" => logic(op, |a, b| a | !b),
        "s_nand_b32" | "s_nand_b64" => logic(op, |a, b| !(a & b)),
        "s_nor_b32" | "s_nor_b64" => logic(op, |a, b| !(a | b)),
        "s_xnor_b32" | "s_xnor_b64" => logic(op, |a, b| !(a ^ b)),
        "s_not_b32" => op.scalar(|a: u32| tested(!a)),
        "s_not_b64" => op.scalar(|a: u64| tested(!a)),

        "s_lshl_b32" => op.scalar(|a: u32, count: u32| tested(a.wrapping_shl(count))),
        "s_lshl_b64" => op.scalar(|a: u64, count: u32| tested(a.wrapping_shl(count))),
        "s_lshr_b32" => op.scalar(|a: u32, count: u32| tested(a.wrapping_shr(count))),
        "s_lshr_b64" => op.scalar(|a: u64, count: u32| tested(a.wrapping_shr(count))),
        "s_ashr_i32" => op.scalar(|a: i32, count: u32| tested(a.wrapping_shr(count))),
        "s_ashr_i64" => op.scalar(|a: i64, count: u32| tested(a.wrapping_shr(count))),

        "s_bfm_b32" => op.scalar(integer::mask),
        "s_bfm_b64" => {
            op.scalar(|width: u32, offset: u32| (1u64.wrapping_shl(width) - 1).wrapping_shl(offset))
        }
        "s_bfe_u32" => op.scalar(|a: u32, f: u32| tested(cut(a.wrapping_shr(f).into(), f))),
        "s_bfe_u64" => op.scalar(|a: u64, f: u32| tested(cut(a.wrapping_shr(f), f))),
        "s_bfe_i32" => op.scalar(|a: i32, f: u32| tested(cut_signed(a.wrapping_shr(f).into(), f))),
        "s_bfe_i64" => op.scalar(|a: i64, f: u32| tested(cut_signed(a.wrapping_shr(f), f))),
        "s_bitset0_b32" | "s_bitset0_b64" => change_bit(op, |d, bit| d & !bit),
        "s_bitset1_b32" | "s_bitset1_b64" => change_bit(op, |d, bit| d | bit),

        "s_brev_b32" => op.scalar(u32::reverse_bits),
        "s_brev_b64" => op.scalar(u64::reverse_bits),
        "s_bitreplicate_b64_b32" => op.scalar(|a: u64| regroup(a, 1, 2)),
        "s_wqm_b32" | "s_wqm_b64" => op.scalar(|a: u64| tested(regroup(a, 4, 4))),
        "s_quadmask_b32" | "s_quadmask_b64" => op.scalar(|a: u64| tested(regroup(a, 4, 1))),

        "s_bcnt0_i32_b32" => op.scalar(|a: u32| tested(a.count_zeros())),
        "s_bcnt0_i32_b64" => op.scalar(|a: u64| tested(a.count_zeros())),
        "s_bcnt1_i32_b32" | "s_bcnt1_i32_b64" => op.scalar(|a: u64| tested(a.count_ones())),
        "s_ff0_i32_b32" => op.scalar(|a: u32| integer::lowest_one(!a)),
        "s_ff0_i32_b64" => op.scalar(|a: u64| lowest_one(!a)),
        "s_ff1_i32_b32" | "s_ff1_i32_b64" => op.scalar(lowest_one),
        "s_flbit_i32_b32" => op.scalar(integer::highest_one),
        "s_flbit_i32_b64" => op.scalar(highest_one),
        "s_flbit_i32" => op.scalar(integer::highest_significant),
        "s_flbit_i32_i64" => op.scalar(|a: i64| highest_one((a ^ a >> 63) as u64)),
        _ => Err(Refusal::Opcode),
    }
}

fn logic(op: &mut Operation<'_>, f: impl Fn(u64, u64) -> u64 + 'static) -> Translated {
    let all = u64::MAX >> (64 - op.width());
    op.scalar(move |a: u64, b: u64| tested(f(a, b) & all))
}

fn change_bit(op: &mut Operation<'_>, change: impl Fn(u64, u64) -> u64 + 'static) -> Translated {
    let last = op.width() - 1;
    op.also_reading_destination()
        .scalar(move |index: u32, d: u64| change(d, 1 << (index & last)))
}

/// The bits above a field whose width is in bits 22 to 16 of `field`. Unlike the vector opcodes'
/// width, it can be that of the whole value, or more.
fn unused_bits(field: u32) -> u32 {
    u64::BITS.saturating_sub(field >> 16 & 0x7f)
}

fn cut(a: u64, field: u32) -> u64 {
    a & u64::MAX.unbounded_shr(unused_bits(field))
}

fn cut_signed(a: i64, field: u32) -> i64 {
    let unused = unused_bits(field);
    a.unbounded_shl(unused).unbounded_shr(unused)
}

/// Each group of `from` bits that is not zero becomes a group of `to` ones.
fn regroup(a: u64, from: u32, to: u32) -> u64 {
    let ones = |count: u32| (1u64 << count) - 1;
    (0..u64::BITS / from.max(to))
        .filter(|group| a >> (group * from) & ones(from) != 0)
        .fold(0, |result, group| result | ones(to) << (group * to))
}

fn lowest_one(a: u64) -> u32 {
    if a == 0 {
        NOT_FOUND
    } else {
        a.trailing_zeros()
    }
}

fn highest_one(a: u64) -> u32 {
    if a == 0 { NOT_FOUND } else { a.leading_zeros() }
}
