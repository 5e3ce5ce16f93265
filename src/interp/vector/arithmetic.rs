//! Vector integer arithmetic. Vega §12.7 and §12.12, RDNA3 §16.7 and §16.12.
//!
//! `clamp` saturates the exact result, and leaves a carry as it is.

use crate::codec::Operand;
use crate::interp::integer::{self, add_with_carry, median, subtract_with_borrow};
use crate::interp::operation::{Operation, Refusal, Translated, implied};

pub fn translate(op: &mut Operation<'_>) -> Translated {
    let name = op.name;
    match name {
        "v_add_nc_u32" if op.claim("clamp") => op.lanewise(u32::saturating_add),
        "v_add_nc_i32" if op.claim("clamp") => op.lanewise(i32::saturating_add),
        "v_add_nc_u32" | "v_add_nc_i32" => op.lanewise(u32::wrapping_add),
        "v_sub_nc_u32" => subtract(op),
        "v_subrev_nc_u32" => subtract(op.reversed()),
        "v_sub_nc_i32" if op.claim("clamp") => op.lanewise(i32::saturating_sub),
        "v_sub_nc_i32" => op.lanewise(u32::wrapping_sub),
        "v_add_nc_u64" if op.claim("clamp") => op.lanewise(u64::saturating_add),
        "v_add_nc_u64" => op.lanewise(u64::wrapping_add),
        "v_sub_nc_u64" if op.claim("clamp") => op.lanewise(u64::saturating_sub),
        "v_sub_nc_u64" => op.lanewise(u64::wrapping_sub),

        "v_add_co_u32" => add_carrying(op.without_carry_in()),
        "v_sub_co_u32" => subtract_borrowing(op.without_carry_in()),
        "v_subrev_co_u32" => subtract_borrowing(op.reversed().without_carry_in()),
        "v_add_co_ci_u32" => add_carrying(op),
        "v_sub_co_ci_u32" => subtract_borrowing(op),
        "v_subrev_co_ci_u32" => subtract_borrowing(op.reversed()),

        "v_add3_u32" => op.lanewise(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c)),
        "v_xad_u32" => op.lanewise(|a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c)),
        "v_lshl_add_u32" => op.lanewise(|a: u32, n: u32, b: u32| a.wrapping_shl(n).wrapping_add(b)),
        "v_add_lshl_u32" => op.lanewise(|a: u32, b: u32, n: u32| a.wrapping_add(b).wrapping_shl(n)),
        "v_lshl_add_u64" => op.lanewise(shift_and_add),
        "v_add_min_u32" => bounded_sum(op, i64::min, false),
        "v_add_max_u32" => bounded_sum(op, i64::max, false),
        "v_add_min_i32" => bounded_sum(op, i64::min, true),
        "v_add_max_i32" => bounded_sum(op, i64::max, true),

        "v_mul_lo_u32" | "v_mul_lo_i32" => op.lanewise(u32::wrapping_mul),
        "v_mul_u64" => op.lanewise(u64::wrapping_mul),
        "v_mad_u32" => op.lanewise(|a: u32, b: u32, c: u32| a.wrapping_mul(b).wrapping_add(c)),
        "v_mul_hi_u32" => op.lanewise(integer::multiply_high_unsigned),
        "v_mul_hi_i32" => op.lanewise(integer::multiply_high_signed),
        "v_mul_u32_u24" => multiply_add_u24(op.without_addend()),
        "v_mul_i32_i24" => multiply_add_i24(op.without_addend()),
        "v_mad_u32_u24" => multiply_add_u24(op),
        "v_mad_i32_i24" => multiply_add_i24(op),
        "v_mul_hi_u32_u24" => op.ignoring_clamp().lanewise(integer::multiply_high_u24),
        "v_mul_hi_i32_i24" => op.ignoring_clamp().lanewise(integer::multiply_high_i24),
        "v_mad_u64_u32" => multiply_add_u64(op),
        "v_mad_i64_i32" => multiply_add_i64(op),
        "v_mad_nc_u64_u32" => multiply_add_u64(op.without_carry_out()),
        "v_mad_nc_i64_i32" => multiply_add_i64(op.without_carry_out()),

        "v_min_u32" => op.ignoring_clamp().lanewise(u32::min),
        "v_min_i32" => op.ignoring_clamp().lanewise(i32::min),
        "v_max_u32" => op.ignoring_clamp().lanewise(u32::max),
        "v_max_i32" => op.ignoring_clamp().lanewise(i32::max),
        "v_min_u64" => op.lanewise(u64::min),
        "v_min_i64" => op.lanewise(i64::min),
        "v_max_u64" => op.lanewise(u64::max),
        "v_max_i64" => op.lanewise(i64::max),
        "v_min3_u32" => op.lanewise(|a: u32, b: u32, c: u32| a.min(b).min(c)),
        "v_min3_i32" => op.lanewise(|a: i32, b: i32, c: i32| a.min(b).min(c)),
        "v_max3_u32" => op.lanewise(|a: u32, b: u32, c: u32| a.max(b).max(c)),
        "v_max3_i32" => op.lanewise(|a: i32, b: i32, c: i32| a.max(b).max(c)),
        "v_minmax_u32" => op.lanewise(|a: u32, b: u32, c: u32| a.min(b).max(c)),
        "v_minmax_i32" => op.lanewise(|a: i32, b: i32, c: i32| a.min(b).max(c)),
        "v_maxmin_u32" => op.lanewise(|a: u32, b: u32, c: u32| a.max(b).min(c)),
        "v_maxmin_i32" => op.lanewise(|a: i32, b: i32, c: i32| a.max(b).min(c)),
        "v_med3_u32" => op.lanewise(median::<u32>),
        "v_med3_i32" => op.lanewise(median::<i32>),
        _ => Err(Refusal::Opcode),
    }
}

impl Operation<'_> {
    fn without_carry_in(&mut self) -> &mut Self {
        let no_lanes = self.lane_mask(Operand::Null);
        self.also_reading(no_lanes)
    }

    fn without_carry_out(&mut self) -> &mut Self {
        let nowhere = self.lane_mask(Operand::Null);
        self.also_writing(nowhere)
    }

    fn without_addend(&mut self) -> &mut Self {
        self.also_reading(implied(Operand::Null, 32))
    }
}

fn subtract(op: &mut Operation<'_>) -> Translated {
    if op.claim("clamp") {
        op.lanewise(u32::saturating_sub)
    } else {
        op.lanewise(u32::wrapping_sub)
    }
}

fn add_carrying(op: &mut Operation<'_>) -> Translated {
    let clamps = op.claim("clamp");
    op.lanewise(move |a: u32, b: u32, carry: bool| {
        let (sum, carry) = add_with_carry(a, b, carry);
        (if clamps & carry { u32::MAX } else { sum }, carry)
    })
}

fn subtract_borrowing(op: &mut Operation<'_>) -> Translated {
    let clamps = op.claim("clamp");
    op.lanewise(move |a: u32, b: u32, borrow: bool| {
        let (difference, borrow) = subtract_with_borrow(a, b, borrow);
        (if clamps & borrow { 0 } else { difference }, borrow)
    })
}

fn multiply_add_u24(op: &mut Operation<'_>) -> Translated {
    if !op.claim("clamp") {
        return op.lanewise(integer::multiply_add_u24);
    }
    op.lanewise(|a: u32, b: u32, c: u32| {
        let exact = integer::multiply_u24(a, b) + u64::from(c);
        exact.min(u32::MAX.into()) as u32
    })
}

fn multiply_add_i24(op: &mut Operation<'_>) -> Translated {
    if !op.claim("clamp") {
        return op.lanewise(integer::multiply_add_i24);
    }
    op.lanewise(|a: i32, b: i32, c: i32| {
        let exact = integer::multiply_i24(a, b) + i64::from(c);
        exact.clamp(i32::MIN.into(), i32::MAX.into()) as i32
    })
}

fn multiply_add_u64(op: &mut Operation<'_>) -> Translated {
    let clamps = op.claim("clamp");
    op.lanewise(move |a: u32, b: u32, c: u64| {
        let sum = (u64::from(a) * u64::from(b)).wrapping_add(c);
        let carry = sum < c;
        (if clamps & carry { u64::MAX } else { sum }, carry)
    })
}

/// The mask gets bit 64 of the exact sum, which is its sign.
fn multiply_add_i64(op: &mut Operation<'_>) -> Translated {
    let clamps = op.claim("clamp");
    op.lanewise(move |a: i32, b: i32, c: i64| {
        let product = i64::from(a) * i64::from(b);
        let (wrapped, clamped) = (product.wrapping_add(c), product.saturating_add(c));
        (if clamps { clamped } else { wrapped }, clamped < 0)
    })
}

/// The sum always saturates. `clamp` makes a negative result 0.
fn bounded_sum(op: &mut Operation<'_>, bound: fn(i64, i64) -> i64, is_signed: bool) -> Translated {
    let (least, greatest) = integer::range(32, is_signed);
    let floor = if op.claim("clamp") { 0 } else { least };
    op.each_lane(move |lane| {
        let [a, b, c] = [0, 1, 2].map(|index| integer::element(lane.word(index), 0, 32, is_signed));
        let result = bound((a + b).clamp(least, greatest), c).max(floor);
        lane.result.set(result as u64);
    })
}

/// A count above 4 is taken for 0.
#[inline(always)]
fn shift_and_add(a: u64, count: u32, b: u64) -> u64 {
    let count = if count % 8 > 4 { 0 } else { count % 8 };
    (a << count).wrapping_add(b)
}
