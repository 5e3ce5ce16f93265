//! Narrowing to floats of 8, 6 and 4 bits. RDNA4 §7.6, CDNA4 §7.3, and for NaNs and stochastic
//! rounding what AMD's rocjitsu records of gfx1201.

use super::exact::Exact;
use super::{Format, INVALID, Rounding};

/// The bits of `value` times two to the `power`. What is out of range becomes the greatest number
/// if it `saturates`, or if the format has nothing else.
pub fn narrow(to: Format, value: f64, power: i32, rounding: Rounding, saturates: bool) -> u64 {
    let rounded = if value.is_finite() {
        Exact::of(value).scaled(power).round(to, rounding)
    } else {
        value
    };
    to.encode(match () {
        () if value.is_nan() && to.has_nan() => INVALID,
        () if rounded.abs() <= to.greatest() => rounded,
        () if saturates || !to.has_nan() => to.greatest().copysign(value),
        () => f64::INFINITY.copysign(value),
    })
}

/// Adds to the magnitude the fraction of a unit of `to` that the top bits of `random` make, ready
/// for truncation. As many bits are used as an f32 would lose.
pub fn dithered(to: Format, value: f64, random: u32) -> f64 {
    if !value.is_finite() {
        return value;
    }
    let noise = random >> (u32::BITS - (Format::F32.fraction_bits - to.fraction_bits));
    let exponent = libm::ilogb(value).max(to.least_exponent());
    value + libm::scalbn(noise.into(), exponent - Format::F32.fraction_bits as i32).copysign(value)
}
