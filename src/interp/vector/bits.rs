//! Vector moves, logic, shifts, fields and bit counts.
//! Vega §12.7, §12.8 and §12.12, RDNA3 §16.7, §16.8 and §16.12.

use std::hint::select_unpredictable;
use std::mem::take;
use std::ops::{BitAnd, BitOr, BitXor, Not};

use super::input::LaneIndex;
use crate::codec::Operand;
use crate::interp::integer::{self, BYTE_SHIFTS};
use crate::interp::operation::{Operation, Refusal, Translated};

const SIGN: u32 = 1 << 31;

pub fn translate(op: &mut Operation<'_>) -> Translated {
    match op.name {
        "v_nop" => Ok(()),
        "v_mov_b32" => copy(op),
        "v_cndmask_b32" => select(op),

        "v_not_b32" => op.lanewise(u32::not),
        "v_and_b32" => op.lanewise(<u32 as BitAnd>::bitand),
        "v_or_b32" => op.lanewise(<u32 as BitOr>::bitor),
        "v_xor_b32" => op.lanewise(<u32 as BitXor>::bitxor),
        "v_xnor_b32" => op.lanewise(|a: u32, b: u32| !(a ^ b)),
        "v_or3_b32" => op.lanewise(|a: u32, b: u32, c: u32| a | b | c),
        "v_xor3_b32" => op.lanewise(|a: u32, b: u32, c: u32| a ^ b ^ c),
        "v_and_or_b32" => op.lanewise(|a: u32, b: u32, c: u32| a & b | c),
        "v_lshl_or_b32" => op.lanewise(|a: u32, count: u32, b: u32| a.wrapping_shl(count) | b),

        "v_lshlrev_b32" => op.reversed().lanewise(u32::wrapping_shl),
        "v_lshrrev_b32" => op.reversed().lanewise(u32::wrapping_shr),
        "v_ashrrev_i32" => op.reversed().lanewise(i32::wrapping_shr),
        "v_lshlrev_b64" => op.reversed().lanewise(u64::wrapping_shl),
        "v_lshrrev_b64" => op.reversed().lanewise(u64::wrapping_shr),
        "v_ashrrev_i64" => op.reversed().lanewise(i64::wrapping_shr),

        "v_bfe_u32" => op.lanewise(integer::extract_unsigned),
        "v_bfe_i32" => op.lanewise(integer::extract_signed),
        "v_bfi_b32" => op.lanewise(integer::insert),
        "v_bfm_b32" => op.lanewise(integer::mask),
        "v_alignbit_b32" => align(op, 1),
        // Vega, RDNA1 and RDNA2 give the count five bits. CLRX and all later manuals give it two.
        "v_alignbyte_b32" => align(op, 8),
        "v_perm_b32" => op.lanewise(permute),
        "v_bfrev_b32" => op.lanewise(u32::reverse_bits),

        "v_bcnt_u32_b32" => op.lanewise(|a: u32, start: u32| a.count_ones().wrapping_add(start)),
        "v_mbcnt_lo_u32_b32" => count_below_lane(op, 0),
        "v_mbcnt_hi_u32_b32" => count_below_lane(op, 32),
        "v_ffbh_u32" => op.lanewise(integer::highest_one),
        "v_ffbl_b32" => op.lanewise(integer::lowest_one),
        "v_ffbh_i32" => op.lanewise(integer::highest_significant),
        _ => Err(Refusal::Opcode),
    }
}

fn copy(op: &mut Operation<'_>) -> Translated {
    let modified = claim_sign_modifiers(op, 0);
    op.lanewise(modified)
}

fn select(op: &mut Operation<'_>) -> Translated {
    let [first, second] = [0, 1].map(|index| claim_sign_modifiers(op, index));
    op.lanewise(move |a: u32, b: u32, bit: bool| select_unpredictable(bit, second(b), first(a)))
}

/// `abs` and then `neg`, on the sign bit alone.
fn claim_sign_modifiers(
    op: &mut Operation<'_>,
    index: usize,
) -> impl Fn(u32) -> u32 + Copy + use<> {
    let input = op.inputs.get_mut(index);
    let flags = input.map_or([false; 2], |input| {
        [take(&mut input.abs), take(&mut input.neg)]
    });
    let [cleared, flipped] = flags.map(|is_set| if is_set { SIGN } else { 0 });
    move |value| value & !cleared ^ flipped
}

/// The count is in units of `bits`. From GFX11 on, it can be in the upper half of its register.
fn align(op: &mut Operation<'_>, bits: u32) -> Translated {
    let count = op.inputs.get_mut(2).ok_or(Refusal::Signature)?;
    let is_register = matches!(count.operand, Operand::Vector(_) | Operand::Scalar(_));
    let is_high = is_register && take(&mut count.high);
    let shift = if is_high { 16 } else { 0 };
    count.bits = 32;
    op.lanewise(move |high: u32, low: u32, count: u32| {
        integer::align(high, low, (count >> shift).wrapping_mul(bits))
    })
}

/// The source holds a bit for each lane from `first` up.
fn count_below_lane(op: &mut Operation<'_>, first: u32) -> Translated {
    op.also_reading_lane()
        .lanewise(move |a: u32, start: u32, LaneIndex(lane)| {
            integer::count_below(a, lane.saturating_sub(first)).wrapping_add(start)
        })
}

#[inline(always)]
fn permute(high: u32, low: u32, selectors: u32) -> u32 {
    let mut result = 0;
    for shift in BYTE_SHIFTS {
        result |= permuted_byte(high, low, selectors >> shift & 0xff) << shift;
    }
    result
}

/// 0 to 7 pick a byte, 8 to 11 the sign of an odd byte, 12 gives 0 and the rest give 0xff.
#[inline(always)]
fn permuted_byte(high: u32, low: u32, selector: u32) -> u32 {
    let index = if selector < 8 {
        selector
    } else {
        2 * (selector % 4) + 1
    };
    let byte = select_unpredictable(index < 4, low, high) >> (8 * (index % 4)) & 0xff;
    let is_filled = (selector > 12) | ((selector < 12) & (byte >= 0x80));
    select_unpredictable(selector < 8, byte, 0xff * u32::from(is_filled))
}
