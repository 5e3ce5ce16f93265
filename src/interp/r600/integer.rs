//! The integer ALU opcodes of Evergreen (§9.2) and Cayman (§8.2).

use std::ops::{BitAnd, BitOr, BitXor, Not};

use super::formula::{Formula, all_if, bits, moved};
use crate::interp::integer::{self, BYTE_SHIFTS, align, count_below, multiply_i24, multiply_u24};

pub fn formula(name: &str) -> Option<Formula> {
    Some(match name {
        "MOV" => moved(|lane| lane.words::<1>()[0]),
        "NOT_INT" => unary(u32::not),
        "AND_INT" => binary(<u32 as BitAnd>::bitand),
        "OR_INT" => binary(<u32 as BitOr>::bitor),
        "XOR_INT" => binary(<u32 as BitXor>::bitxor),

        "ADD_INT" => binary(u32::wrapping_add),
        // The manuals subtract the first source from the second, yet pair it with SUBB_UINT, whose
        // borrow is that of the usual order. LLVM emits the usual order.
        "SUB_INT" => binary(u32::wrapping_sub),
        "ADDC_UINT" => binary(|a, b| u32::from(a > !b)),
        "SUBB_UINT" => binary(|a, b| u32::from(b > a)),
        "MIN_INT" => signed(i32::min),
        "MAX_INT" => signed(i32::max),
        "MIN_UINT" => binary(u32::min),
        "MAX_UINT" => binary(u32::max),

        "SETE_INT" => binary(|a, b| all_if(a == b)),
        "SETNE_INT" => binary(|a, b| all_if(a != b)),
        "SETGT_INT" => signed(|a, b| -i32::from(a > b)),
        "SETGE_INT" => signed(|a, b| -i32::from(a >= b)),
        "SETGT_UINT" => binary(|a, b| all_if(a > b)),
        "SETGE_UINT" => binary(|a, b| all_if(a >= b)),
        "CNDE_INT" => ternary(|test, a, b| if test == 0 { a } else { b }),
        "CNDGT_INT" => ternary(|test, a, b| if test as i32 > 0 { a } else { b }),
        "CNDGE_INT" => ternary(|test, a, b| if test as i32 >= 0 { a } else { b }),

        "LSHL_INT" => shift(u32::unbounded_shl),
        "ASHR_INT" => shift(|a, count| (a as i32).unbounded_shr(count) as u32),
        // Of this one the manuals say only that it uses five bits.
        "LSHR_INT" => binary(u32::wrapping_shr),

        "MULLO_INT" | "MULLO_UINT" => binary(u32::wrapping_mul),
        "MULHI_INT" => signed(integer::multiply_high_signed),
        "MULHI_UINT" => binary(integer::multiply_high_unsigned),
        "MUL_UINT24" => binary(|a, b| multiply_u24(a, b) as u32),
        "MUL_INT24" => signed(|a, b| multiply_i24(a, b) as i32),
        "MULHI_UINT24" => binary(integer::multiply_high_u24),
        "MULHI_INT24" => signed(integer::multiply_high_i24),
        "MULADD_UINT24" => ternary(integer::multiply_add_u24),
        "MULADD_INT24" => {
            ternary(|a, b, c| c.wrapping_add(multiply_i24(a as i32, b as i32) as u32))
        }
        "RECIP_UINT" => reciprocal(|a| (1u64 << 32).checked_div(a.into()).map_or(!0, cut)),
        "RECIP_INT" => reciprocal(|a| match a as i32 {
            0 | 1 => i32::MAX as u32,
            a => ((1i64 << 31) / i64::from(a)) as u32,
        }),

        "BFE_UINT" => ternary(integer::extract_unsigned),
        "BFE_INT" => ternary(|a, at, width| integer::extract_signed(a as i32, at, width) as u32),
        "BFI_INT" => ternary(integer::insert),
        "BFM_INT" => binary(integer::mask),
        "BIT_ALIGN_INT" => ternary(align),
        "BYTE_ALIGN_INT" => ternary(|a, b, bytes| align(a, b, bytes << 3)),
        "BFREV_INT" => unary(u32::reverse_bits),

        "BCNT_INT" => unary(u32::count_ones),
        "BCNT_ACCUM_PREV_INT" => accumulated(|[a, _], _| a.count_ones()),
        "MBCNT_32HI_INT" => {
            bits(|lane| count_below(lane.words::<1>()[0], lane.number.saturating_sub(32) as u32))
        }
        "MBCNT_32LO_ACCUM_PREV_INT" => accumulated(|[a, _], lane| count_below(a, lane.min(32))),
        "FFBH_UINT" => unary(integer::highest_one),
        "FFBL_INT" => unary(integer::lowest_one),
        "FFBH_INT" => unary(|a| integer::highest_significant(a as i32)),

        "LERP_UINT" => ternary(average_bytes),
        "SAD_ACCUM_UINT" => ternary(|a, b, c| distance(a, b).wrapping_add(c)),
        "SAD_ACCUM_HI_UINT" => ternary(|a, b, c| (distance(a, b) << 16).wrapping_add(c)),
        "SAD_ACCUM_PREV_UINT" => accumulated(|[a, b], _| distance(a, b)),
        _ => return None,
    })
}

fn unary(function: fn(u32) -> u32) -> Formula {
    ternary(move |a, _, _| function(a))
}

fn binary(function: fn(u32, u32) -> u32) -> Formula {
    ternary(move |a, b, _| function(a, b))
}

fn signed(function: fn(i32, i32) -> i32) -> Formula {
    ternary(move |a, b, _| function(a as i32, b as i32) as u32)
}

fn ternary(function: impl Fn(u32, u32, u32) -> u32 + 'static) -> Formula {
    bits(move |lane| {
        let [a, b, c] = lane.words();
        function(a, b, c)
    })
}

fn shift(function: fn(u32, u32) -> u32) -> Formula {
    bits(move |lane| match lane.words() {
        [a, count @ (32..)] if lane.choice("wide_shift") != 0 => function(a, count),
        [a, count] => function(a, count % 32),
    })
}

fn reciprocal(function: fn(u32) -> u32) -> Formula {
    bits(move |lane| {
        let error = lane.choice("integer_reciprocal") as u32;
        function(lane.words::<1>()[0]).wrapping_add(error)
    })
}

/// The next slot's result, and a function of the sources and the lane's number.
fn accumulated(function: fn([u32; 2], u32) -> u32) -> Formula {
    bits(move |lane| function(lane.words(), lane.number as u32).wrapping_add(lane.later(1)))
}

fn cut(value: u64) -> u32 {
    value.try_into().unwrap_or(u32::MAX)
}

/// Each byte rounds up if the low bit of that byte of `rounding` is set.
fn average_bytes(a: u32, b: u32, rounding: u32) -> u32 {
    let mut result = 0;
    for shift in BYTE_SHIFTS {
        let sum = (a >> shift & 0xff) + (b >> shift & 0xff) + (rounding >> shift & 1);
        result |= (sum / 2) << shift;
    }
    result
}

/// The sum of the absolute differences of the bytes.
fn distance(a: u32, b: u32) -> u32 {
    let mut sum = 0;
    for shift in BYTE_SHIFTS {
        sum += (a >> shift & 0xff).abs_diff(b >> shift & 0xff);
    }
    sum
}
