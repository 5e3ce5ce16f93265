//! Scalar arithmetic, moves and selects. Vega §12.1 to §12.3, RDNA3 §16.1 to §16.3.

use super::tested;
use crate::interp::integer::{
    add_with_carry, multiply_high_signed, multiply_high_unsigned, subtract_with_borrow,
};
use crate::interp::operation::{Operation, Refusal, Translated};

pub fn translate(op: &mut Operation<'_>) -> Translated {
    match op.name {
        "s_add_u32" => op.scalar(u32::overflowing_add),
        "s_sub_u32" => op.scalar(u32::overflowing_sub),
        "s_add_i32" => op.scalar(i32::overflowing_add),
        "s_sub_i32" => op.scalar(i32::overflowing_sub),
        "s_addc_u32" => op.also_reading_scc().scalar(add_with_carry),
        "s_subb_u32" => op.also_reading_scc().scalar(subtract_with_borrow),
        "s_add_nc_u64" => op.scalar(u64::wrapping_add),
        "s_sub_nc_u64" => op.scalar(u64::wrapping_sub),
        "s_addk_i32" => op
            .also_reading_destination()
            .scalar(|k: i16, d: i32| d.overflowing_add(k.into())),
        "s_lshl1_add_u32" => shift_and_add(op, 1),
        "s_lshl2_add_u32" => shift_and_add(op, 2),
        "s_lshl3_add_u32" => shift_and_add(op, 3),
        "s_lshl4_add_u32" => shift_and_add(op, 4),
        "s_abs_i32" => op.scalar(|a: i32| tested(a.wrapping_abs())),
        // The difference wraps before its sign is looked at.
        "s_absdiff_i32" => op.scalar(|a: i32, b: i32| tested(a.wrapping_sub(b).wrapping_abs())),

        "s_min_i32" => op.scalar(|a: i32, b: i32| (a.min(b), a < b)),
        "s_min_u32" => op.scalar(|a: u32, b: u32| (a.min(b), a < b)),
        "s_max_i32" => maximum::<i32>(op),
        "s_max_u32" => maximum::<u32>(op),

        "s_mul_i32" => op.scalar(i32::wrapping_mul),
        "s_mul_u64" => op.scalar(u64::wrapping_mul),
        "s_mulk_i32" => op
            .also_reading_destination()
            .scalar(|k: i16, d: i32| d.wrapping_mul(k.into())),
        "s_mul_hi_u32" => op.scalar(multiply_high_unsigned),
        "s_mul_hi_i32" => op.scalar(multiply_high_signed),

        "s_mov_b32" | "s_mov_b64" => op.scalar(|a: u64| a),
        "s_movk_i32" | "s_sext_i32_i16" => op.scalar(|a: i16| i32::from(a)),
        "s_sext_i32_i8" => op.scalar(|a: i8| i32::from(a)),
        "s_cselect_b32" | "s_cselect_b64" => op.also_reading_scc().scalar(select),
        "s_cmov_b32" | "s_cmov_b64" => op
            .also_reading_destination()
            .also_reading_scc()
            .scalar(select),
        "s_cmovk_i32" => op
            .also_reading_destination()
            .also_reading_scc()
            .scalar(|k: i16, d: i32, scc: bool| if scc { k.into() } else { d }),

        "s_pack_ll_b32_b16" => op.scalar(|a: u32, b: u32| a & 0xffff | b << 16),
        "s_pack_lh_b32_b16" => op.scalar(|a: u32, b: u32| a & 0xffff | b & !0xffff),
        "s_pack_hl_b32_b16" => op.scalar(|a: u32, b: u32| a >> 16 | b << 16),
        "s_pack_hh_b32_b16" => op.scalar(|a: u32, b: u32| a >> 16 | b & !0xffff),
        _ => Err(Refusal::Opcode),
    }
}

fn select(a: u64, b: u64, scc: bool) -> u64 {
    if scc { a } else { b }
}

/// The bits that are shifted out count towards the carry.
fn shift_and_add(op: &mut Operation<'_>, count: u32) -> Translated {
    op.scalar(move |a: u32, b: u32| {
        let sum = (u64::from(a) << count) + u64::from(b);
        (sum as u32, sum > u32::MAX.into())
    })
}

/// Equal sources set SCC in the manuals of RDNA3.5 and CDNA3 and later, and clear it in the others.
fn maximum<T: super::Integer + Ord>(op: &mut Operation<'_>) -> Translated {
    let is_in_doubt = op.since("gfx11") || op.since("gfx942");
    let by_manual = op.since("gfx115") || op.since("gfx942");
    let on_tie = by_manual != (is_in_doubt && op.takes_freedom("max_tie"));
    op.scalar(move |a: T, b: T| (a.max(b), if a == b { on_tie } else { a > b }))
}
