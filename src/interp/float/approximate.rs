//! The functions that hardware only approximates, as their reference values. Vega §12.8, RDNA4 §16.8.

use std::f64::consts::TAU;

use super::exact::Exact;
use super::{Arithmetic, Format, INVALID, Rounding, first_nan};

/// The first 1,216 bits of the fraction of 2/π.
#[rustfmt::skip]
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
    0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
];
/// How many of them the hardware has.
const KNOWN_BITS: usize = 1201;

#[derive(Clone, Copy)]
pub struct Approximation {
    function: fn(f64) -> f64,
    /// In units in the last place.
    error: i64,
}

impl Approximation {
    /// `error` is cut to the function's bound. Before GFX9 an angle has a limited range.
    pub fn named(name: &str, format: Format, error: i64, any_angle: bool) -> Option<Self> {
        let (function, bound): (fn(f64) -> f64, i64) = match name {
            "rcp" | "rcp_iflag" => (f64::recip, 1),
            "rsq" => (|x| x.sqrt().recip(), 1),
            "sqrt" => (f64::sqrt, 1),
            "exp" => (exp2, 1),
            "log" => (libm::log2, 1),
            "sin" if any_angle => (sin, 16),
            "cos" if any_angle => (cos, 16),
            "sin" => (|turns| sin(zero_if_large(turns)), 16),
            "cos" => (|turns| cos(zero_if_large(turns)), 16),
            "tanh" => (libm::tanh, 16),
            _ => return None,
        };
        let bound = if format == Format::F64 {
            1 << 29
        } else {
            bound
        };
        let error = error.clamp(-bound, bound);
        Some(Approximation { function, error })
    }

    pub fn of(self, float: Arithmetic, x: f64) -> f64 {
        let reference = (self.function)(x);
        if reference.is_nan() {
            return first_nan(&[x]).unwrap_or(INVALID);
        }
        let format = float.format;
        let value = Arithmetic::nearest(format).convert(reference);
        if value.is_infinite() && reference.is_finite() && float.saturates {
            return format.greatest().copysign(value);
        }
        let magnitude = format.encode(value.abs());
        let erring = magnitude.wrapping_add_signed(self.error);
        let numbers = 1..format.infinity_bits();
        if numbers.contains(&magnitude) && numbers.contains(&erring) {
            format.decode(erring).copysign(value)
        } else {
            value
        }
    }
}

/// Finite for a finite power, so that an overflow is seen as one.
fn exp2(power: f64) -> f64 {
    let most = if power.is_finite() { 1000.0 } else { power };
    libm::exp2(if power > most { most } else { power })
}

fn zero_if_large(turns: f64) -> f64 {
    let is_large = turns.is_finite() && turns.abs() > 256.0;
    if is_large { 0.0 } else { turns }
}

/// The angle is reduced in turns, which is exact, so a whole number of half turns gives 0.
fn sin(turns: f64) -> f64 {
    if turns == 0.0 {
        return turns;
    }
    let near = turns - turns.round_ties_even();
    let mirrored = 0.5f64.copysign(near) - near;
    libm::sin(TAU * if near.abs() > 0.25 { mirrored } else { near })
}

fn cos(turns: f64) -> f64 {
    sin(0.25 - (turns - turns.round_ties_even()).abs())
}

/// The 53 bits of 2/π that reducing `angle` needs in its step number `segment`. RDNA4 §16.12.
pub fn segment_of_two_over_pi(angle: f64, segment: u32) -> f64 {
    const LENGTH: usize = f64::MANTISSA_DIGITS as usize;
    let exponent = Format::F64.exponent_field(angle) as usize;
    let first = segment as usize % 32 * LENGTH + exponent.saturating_sub(1077);
    let bit =
        |index: usize| index < KNOWN_BITS && TWO_OVER_PI[index / 64] << (index % 64) >> 63 == 1;
    let bits = Exact {
        is_negative: false,
        units: (first..first + LENGTH).fold(0, |units, index| units << 1 | u128::from(bit(index))),
        exponent: -((first + LENGTH) as i32),
    };
    // Those for the greatest angles would be denormal.
    let power = if exponent >= 1968 { 128 } else { 0 };
    bits.scaled(power).round(Format::F64, Rounding::TowardZero)
}
