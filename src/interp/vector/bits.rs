//! Vector moves, logic, shifts, fields and bit counts.
//! Vega §12.7, §12.8 and §12.12, RDNA3 §16.7, §16.8 and §16.12.

use std::convert::identity;
use std::hint::select_unpredictable;
use std::ops::{BitAnd, BitOr, BitXor, Not};

use super::input::{LaneIndex, row_of};
use super::output::result_row;
use crate::codec::Operand;
use crate::interp::integer::{self, BYTE_SHIFTS};
use crate::interp::operation::{Operation, Refusal, Translated, implied};

pub fn translate(op: &mut Operation<'_>) -> Translated {
    by_name(op)?;
    op.ignoring_clamp();
    Ok(())
}

fn by_name(op: &mut Operation<'_>) -> Translated {
    match op.name {
        "v_nop" | "v_clrexcp" | "v_pipeflush" => Ok(()),
        // The last also plants an error for a parity check, which no register shows.
        "v_mov_b32"
        | "v_mov_b16"
        | "v_accvgpr_mov_b32"
        | "v_accvgpr_read_b32"
        | "v_accvgpr_write_b32"
        | "v_mov_fed_b32" => op.lanewise(identity::<u32>),
        "v_mov_b64" => op.lanewise(identity::<u64>),
        "v_cndmask_b32" | "v_cndmask_b16" => {
            op.lanewise(|a: u32, b: u32, bit: bool| select_unpredictable(bit, b, a))
        }
        "v_swap_b32" | "v_swap_b16" => swap(op),

        "v_not_b32" | "v_not_b16" => op.lanewise(u32::not),
        "v_and_b32" | "v_and_b16" => op.lanewise(<u32 as BitAnd>::bitand),
        "v_or_b32" | "v_or_b16" => op.lanewise(<u32 as BitOr>::bitor),
        "v_xor_b32" | "v_xor_b16" => op.lanewise(<u32 as BitXor>::bitxor),
        "v_xnor_b32" => op.lanewise(|a: u32, b: u32| !(a ^ b)),
        "v_or3_b32" => op.lanewise(|a: u32, b: u32, c: u32| a | b | c),
        "v_xor3_b32" => op.lanewise(|a: u32, b: u32, c: u32| a ^ b ^ c),
        "v_and_or_b32" => op.lanewise(|a: u32, b: u32, c: u32| a & b | c),
        "v_lshl_or_b32" => op.lanewise(|a: u32, count: u32, b: u32| a.wrapping_shl(count) | b),
        "v_bitop3_b32" | "v_bitop3_b16" => look_up_bits(op),
        "v_dual_bitop2_b32" => look_up_bits(op.also_reading(implied(Operand::Null, 32))),

        "v_lshl_b32" => op.lanewise(u32::wrapping_shl),
        "v_lshr_b32" => op.lanewise(u32::wrapping_shr),
        "v_ashr_i32" => op.lanewise(i32::wrapping_shr),
        "v_lshl_b64" => op.lanewise(u64::wrapping_shl),
        "v_lshr_b64" => op.lanewise(u64::wrapping_shr),
        "v_ashr_i64" => op.lanewise(i64::wrapping_shr),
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

        "v_prng_b32" => op.lanewise(integer::next_random),
        "v_screen_partition_4se_b32" => op.each_lane(|lane| {
            lane.result.set(engines_under(lane.word(0)).into());
        }),
        _ => Err(Refusal::Opcode),
    }
}

/// The sources are the destinations, the other way round.
pub fn swap(op: &mut Operation<'_>) -> Translated {
    let (&[first, second], &[to_first, to_second]) = (&op.inputs[..], &op.outputs[..]) else {
        return Err(Refusal::Signature);
    };
    let saved = op.temporary(1);
    let saved = implied(Operand::Vector(saved), 32);
    for (from, to) in [(second, saved), (first, to_first), (saved, to_second)] {
        let (from, to) = (row_of(&from, 0, op)?, result_row(op, &to, 0)?);
        op.on_rows((from,), to, identity::<u32>);
    }
    Ok(())
}

/// The count is in units of `bits`.
fn align(op: &mut Operation<'_>, bits: u32) -> Translated {
    op.lanewise(move |high: u32, low: u32, count: u16| {
        integer::align(high, low, u32::from(count) * bits)
    })
}

/// Each bit of the result is the entry of a truth table that the sources' bits number.
fn look_up_bits(op: &mut Operation<'_>) -> Translated {
    let table = op.claim_field("bitop3").ok_or(Refusal::Signature)?;
    let entries: [u32; 8] = std::array::from_fn(|index| (table >> index & 1).wrapping_neg());
    op.lanewise(move |a: u32, b: u32, c: u32| {
        let by_c = |first: usize| integer::insert(c, entries[first + 1], entries[first]);
        let by_b = |first: usize| integer::insert(b, by_c(first + 2), by_c(first));
        integer::insert(a, by_b(4), by_b(0))
    })
}

/// A bit for each shader engine that draws a tile of a rectangle. Tiles repeat after four each way,
/// and `bounds` has two bits each for the last column and row, and then for the first.
fn engines_under(bounds: u32) -> u32 {
    let [last_x, last_y, first_x, first_y] = [0, 2, 4, 6].map(|shift| bounds >> shift & 3);
    let span =
        |first: u32, last: u32| (first..=first + last.wrapping_sub(first) % 4).map(|at| at % 4);
    let tiles = span(first_x, last_x).flat_map(|x| span(first_y, last_y).map(move |y| (x, y)));
    tiles.fold(0, |engines, (x, y)| {
        engines | 1 << (x ^ (y >> 1 | y << 1 & 2))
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
