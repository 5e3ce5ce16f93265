//! Dot products of floats, whose inner precision no manual gives. RDNA2 §12.10, RDNA4 §16.10.

use super::exact::Exact;
use super::{Arithmetic, Format, INVALID, first_nan};

/// What GFX11 gives when a factor is a NaN.
const NAN_FACTOR: u64 = 0xffc0_0a3d;
/// How far below the greatest exponent GFX11 keeps the bits of each term.
const KEPT_BITS: i32 = 24;

/// Adds each product in turn, in f32. `error` is in units of the greatest term's magnitude.
pub fn in_steps(factors: &[[f64; 2]], start: f64, error: f64) -> f64 {
    let float = Arithmetic::nearest(Format::F32);
    let add = |sum, &[a, b]: &[f64; 2]| float.fused(a, b, sum);
    let sum = factors.iter().fold(start, add);
    if error == 0.0 || !sum.is_finite() {
        return sum;
    }
    let products = factors.iter().map(|&[a, b]| float.multiply(a, b).abs());
    match products.fold(start.abs(), f64::max) {
        f64::INFINITY => sum,
        greatest => float.fused(error, greatest, sum),
    }
}

/// GFX11's dot2 with an f32 result, as results captured on gfx1100 show it.
///
/// The terms are cut to one grid and added as integers. The accumulator counts as positive, and a
/// product of the other sign is complemented without the carry that would negate it, so even small
/// integers come out a unit off.
pub fn on_a_grid(format: Format, factors: [[f64; 2]; 2], start: f64) -> f64 {
    let products = factors.map(|[a, b]| a * b);
    let total = products[0] + products[1];
    if first_nan(factors.as_flattened()).is_some() {
        return Format::F32.decode(NAN_FACTOR);
    } else if total.is_nan() {
        return INVALID;
    } else if !total.is_finite() || !start.is_finite() {
        return Arithmetic::nearest(Format::F32).add(total, start);
    }
    let exponent = |x: f64| libm::ilogb(x).max(format.least_exponent());
    let exponents = factors.iter().filter(|[a, b]| a * b != 0.0);
    let exponents = exponents.map(|&[a, b]| exponent(a) + exponent(b));
    let of_start = (start != 0.0).then(|| libm::ilogb(start) - 2);
    let Some(greatest) = exponents.chain(of_start).max() else {
        return 0.0;
    };
    let grid = greatest - KEPT_BITS;
    let on_grid = |term: f64| {
        let units = libm::scalbn(term.abs(), -grid) as i64;
        let agrees = term.is_sign_negative() == start.is_sign_negative();
        if agrees { units } else { !units }
    };
    let sum = on_grid(start) + on_grid(products[0]) + on_grid(products[1]);
    let float = Arithmetic {
        flushes_results: true,
        ..Arithmetic::nearest(Format::F32)
    };
    let value = float.round(Exact {
        is_negative: (sum < 0) != start.is_sign_negative(),
        units: sum.unsigned_abs().into(),
        exponent: grid,
    });
    if value == 0.0 { 0.0 } else { value }
}
