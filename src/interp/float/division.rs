//! The steps that make an exact division of `v_rcp` and fused multiply-adds. RDNA4 §16.12.
//!
//! The manuals' formulas do not divide correctly as they stand. Where this differs from them, it
//! follows results captured on gfx1100 and gfx1200, and those that AMD's rocjitsu records.

use super::exact::Exact;
use super::{Arithmetic, Format, INVALID, first_nan};

/// How `v_div_scale` moves each operand away from the ends of the range: up (1), down (-1) or not.
#[derive(Clone, Copy)]
struct Scaling {
    numerator: i32,
    denominator: i32,
}

/// The power of two that an operand is scaled by.
fn power(format: Format) -> i32 {
    if format == Format::F64 { 128 } else { 64 }
}

fn scaling(format: Format, denominator: f64, numerator: f64) -> Scaling {
    let (near_overflow, tiny) = match format {
        Format::F64 => (768, 53),
        _ => (96, 24),
    };
    let [below, above] = [denominator, numerator].map(|x| format.exponent_field(x));
    let has_denormal_reciprocal = below > -2 * format.least_exponent();
    let is_near_underflow = above - below <= -near_overflow;
    let (numerator, denominator) = match () {
        () if above - below >= near_overflow => (0, 1),
        () if below == 0 => (1, 1),
        () if has_denormal_reciprocal && is_near_underflow => (0, -1),
        () if has_denormal_reciprocal => (-1, -1),
        () if is_near_underflow => (1, 0),
        () if above <= tiny => (1, 1),
        () => (0, 0),
    };
    Scaling {
        numerator,
        denominator,
    }
}

/// Whether the quotient of the scaled operands must be scaled back.
pub fn changes_quotient(format: Format, denominator: f64, numerator: f64) -> bool {
    let by = scaling(format, denominator, numerator);
    by.numerator != by.denominator
}

/// `value` is meant to be one of the other two.
pub fn scale(float: Arithmetic, value: f64, denominator: f64, numerator: f64) -> f64 {
    if numerator == 0.0 || denominator == 0.0 {
        return INVALID;
    }
    let by = scaling(float.format, denominator, numerator);
    let direction = if value.to_bits() == denominator.to_bits() {
        by.denominator
    } else {
        by.numerator
    };
    float
        .keeping_denormals()
        .scale(value, direction * power(float.format))
}

/// The last multiply-add. Its addend is nearly the quotient, so shows which way that was scaled.
pub fn fused(float: Arithmetic, sources @ [_, _, addend]: [f64; 3], was_scaled: bool) -> f64 {
    let direction = if addend.abs() >= 2.0 { 1 } else { -1 };
    let power = i32::from(was_scaled) * direction * power(float.format);
    float.keeping_denormals().fused_and_scaled(sources, power)
}

/// The quotient, which is never flushed, unless the operands are a special case.
pub fn fix_up(float: Arithmetic, quotient: f64, denominator: f64, numerator: f64) -> f64 {
    let [denominator, numerator] = [denominator, numerator].map(|x| float.as_source(x));
    if let Some(nan) = first_nan(&[numerator, denominator]) {
        return nan;
    }
    let format = float.format;
    let sign = denominator.signum() * numerator.signum();
    let out_of_range = |power| float.round(Exact::of(sign).scaled(power));
    let half_least = format.least_exponent() - format.fraction_bits as i32 - 1;
    let exponent = format.exponent_field(numerator) - format.exponent_field(denominator);
    let is_infinite = denominator == 0.0 || numerator.is_infinite();
    let is_zero = numerator == 0.0 || denominator.is_infinite();
    match (is_infinite, is_zero) {
        (true, true) => INVALID,
        (true, false) => f64::INFINITY.copysign(sign),
        (false, true) => 0f64.copysign(sign),
        _ if exponent < half_least && format != Format::F16 => out_of_range(half_least - 1),
        // The manuals test the denominator here, which by now is finite.
        _ if !quotient.is_finite() => out_of_range(f64::MAX_EXP),
        _ => quotient.copysign(sign),
    }
}
