//! The integer ALU opcodes of Evergreen (§9.2) and Cayman (§8.2).

use std::ops::{BitAnd, BitOr, BitXor, Not};

use super::integer::{self, BYTE_SHIFTS, align, multiply_i24, multiply_u24};
use super::operation::{Operation, Refusal, Translated};
use super::vector::input::LaneIndex;

pub fn translate(op: &mut Operation<'_>) -> Translated {
    match op.name {
        "MOV" => op.lanewise(std::convert::identity::<u32>),
        "NOT_INT" => op.lanewise(u32::not),
        "AND_INT" => op.lanewise(<u32 as BitAnd>::bitand),
        "OR_INT" => op.lanewise(<u32 as BitOr>::bitor),
        "XOR_INT" => op.lanewise(<u32 as BitXor>::bitxor),

        "ADD_INT" => op.lanewise(u32::wrapping_add),
        // The manuals subtract the first source from the second, yet pair it with SUBB_UINT, whose
        // borrow is that of the usual order. LLVM emits the usual order.
        "SUB_INT" => op.lanewise(u32::wrapping_sub),
        "ADDC_UINT" => op.lanewise(|a: u32, b: u32| u32::from(a > !b)),
        "SUBB_UINT" => op.lanewise(|a: u32, b: u32| u32::from(b > a)),
        "MIN_INT" => op.lanewise(i32::min),
        "MAX_INT" => op.lanewise(i32::max),
        "MIN_UINT" => op.lanewise(u32::min),
        "MAX_UINT" => op.lanewise(u32::max),

        "SETE_INT" => op.lanewise(|a: u32, b: u32| all_if(a == b)),
        "SETNE_INT" => op.lanewise(|a: u32, b: u32| all_if(a != b)),
        "SETGT_INT" => op.lanewise(|a: i32, b: i32| all_if(a > b)),
        "SETGE_INT" => op.lanewise(|a: i32, b: i32| all_if(a >= b)),
        "SETGT_UINT" => op.lanewise(|a: u32, b: u32| all_if(a > b)),
        "SETGE_UINT" => op.lanewise(|a: u32, b: u32| all_if(a >= b)),
        "CNDE_INT" => op.lanewise(|test: i32, a: u32, b: u32| if test == 0 { a } else { b }),
        "CNDGT_INT" => op.lanewise(|test: i32, a: u32, b: u32| if test > 0 { a } else { b }),
        "CNDGE_INT" => op.lanewise(|test: i32, a: u32, b: u32| if test >= 0 { a } else { b }),

        "LSHL_INT" if op.takes_freedom("wide_shift") => op.lanewise(u32::unbounded_shl),
        "ASHR_INT" if op.takes_freedom("wide_shift") => op.lanewise(i32::unbounded_shr),
        "LSHL_INT" => op.lanewise(u32::wrapping_shl),
        "ASHR_INT" => op.lanewise(i32::wrapping_shr),
        // Of this one the manuals say only that it uses five bits.
        "LSHR_INT" => op.lanewise(u32::wrapping_shr),

        "MULLO_INT" | "MULLO_UINT" => op.lanewise(u32::wrapping_mul),
        "MULHI_INT" => op.lanewise(integer::multiply_high_signed),
        "MULHI_UINT" => op.lanewise(integer::multiply_high_unsigned),
        "MUL_UINT24" => op.lanewise(|a: u32, b: u32| multiply_u24(a, b) as u32),
        "MUL_INT24" => op.lanewise(|a: i32, b: i32| multiply_i24(a, b) as i32),
        "MULHI_UINT24" => op.lanewise(integer::multiply_high_u24),
        "MULHI_INT24" => op.lanewise(integer::multiply_high_i24),
        "MULADD_UINT24" => op.lanewise(integer::multiply_add_u24),
        "MULADD_INT24" => op.lanewise(integer::multiply_add_i24),

        "BFE_UINT" => op.lanewise(integer::extract_unsigned),
        "BFE_INT" => op.lanewise(integer::extract_signed),
        "BFI_INT" => op.lanewise(integer::insert),
        "BFM_INT" => op.lanewise(integer::mask),
        "BIT_ALIGN_INT" => op.lanewise(align),
        "BYTE_ALIGN_INT" => op.lanewise(|a: u32, b: u32, bytes: u32| align(a, b, bytes << 3)),
        "BFREV_INT" => op.lanewise(u32::reverse_bits),

        "BCNT_INT" => op.lanewise(u32::count_ones),
        "MBCNT_32HI_INT" => op
            .also_reading_lane()
            .lanewise(|a: u32, LaneIndex(lane)| integer::count_below(a, lane.saturating_sub(32))),
        "FFBH_UINT" => op.lanewise(integer::highest_one),
        "FFBL_INT" => op.lanewise(integer::lowest_one),
        "FFBH_INT" => op.lanewise(integer::highest_significant),

        "LERP_UINT" => op.lanewise(average_bytes),
        "SAD_ACCUM_UINT" => op.lanewise(|a: u32, b: u32, c: u32| distance(a, b).wrapping_add(c)),
        "SAD_ACCUM_HI_UINT" => {
            op.lanewise(|a: u32, b: u32, c: u32| (distance(a, b) << 16).wrapping_add(c))
        }
        _ => Err(Refusal::Opcode),
    }
}

#[inline(always)]
fn all_if(condition: bool) -> u32 {
    if condition { u32::MAX } else { 0 }
}

/// Each byte rounds up if the low bit of that byte of `rounding` is set.
#[inline(always)]
fn average_bytes(a: u32, b: u32, rounding: u32) -> u32 {
    let mut result = 0;
    for shift in BYTE_SHIFTS {
        let sum = (a >> shift & 0xff) + (b >> shift & 0xff) + (rounding >> shift & 1);
        result |= (sum / 2) << shift;
    }
    result
}

/// The sum of the absolute differences of the bytes.
#[inline(always)]
fn distance(a: u32, b: u32) -> u32 {
    let mut sum = 0;
    for shift in BYTE_SHIFTS {
        sum += (a >> shift & 0xff).abs_diff(b >> shift & 0xff);
    }
    sum
}
