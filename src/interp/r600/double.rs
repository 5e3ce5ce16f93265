//! The ALU opcodes on doubles. §4.12, §9.2.
//!
//! One takes two or four slots. A source's high word comes first, and a result's low word.

use super::formula::{Formula, Lane, all_if, bits, single};
use super::predicate::relation;
use crate::interp::float::{Approximation, Arithmetic, Format, INVALID};
use crate::interp::integer::join;

const BELOW_ONE: f64 = 1f64.next_down();

pub fn formula(name: &str, slot: usize) -> Option<Formula> {
    let is_second = slot % 2 == 1;
    let double = |function: fn(Arithmetic, &Lane<'_>) -> f64| {
        let function = move |lane: &Lane<'_>| function(lane.inputs.double, lane);
        Formula::Double(Box::new(function), is_second)
    };
    Some(match name.strip_suffix("_R700").unwrap_or(name) {
        "ADD_64" => double(|f, lane| {
            let [a, b] = lane.doubles();
            f.add(a, b)
        }),
        "MUL_64" => double(|f, lane| {
            let [a, b] = lane.doubles_from(0, 3);
            f.multiply(a, b)
        }),
        "FMA_64" => double(|f, lane| {
            let [a, b, c] = lane.doubles_from(0, 3);
            f.fused(a, b, c)
        }),
        "MIN_64" => double(|_, lane| match lane.doubles() {
            [a, b] if a < b || a == b && a.is_sign_negative() => a,
            [_, b] => b,
        }),
        "MAX_64" => double(|_, lane| match lane.doubles() {
            [a, b] if a > b || a == b && a.is_sign_positive() => a,
            [_, b] => b,
        }),
        "FRACT_64" => double(|f, lane| match lane.doubles() {
            [a] if a.is_nan() => a,
            [a] if a.is_infinite() => INVALID,
            [a] => f.subtract(a, a.floor()).abs().min(BELOW_ONE),
        }),
        // The prose swaps the sources. This is the order of the example.
        "LDEXP_64" => double(|f, lane| match lane.doubles() {
            [a] if a.is_nan() => a,
            [a] => f.scale(a, lane.in_slot(lane.slot & 2).words::<2>()[1] as i32),
        }),
        "FREXP_64" => bits(move |lane| {
            let (fraction, exponent) = split(lane.doubles_from::<1>(0, 1)[0]);
            [0, exponent as u32, fraction as u32, (fraction >> 32) as u32][slot]
        }),
        "CNDNE_64" => bits(|lane| {
            let ([test], [_, a, b]) = (lane.doubles(), lane.in_slot(lane.slot ^ 1).words());
            if test != 0.0 { a } else { b }
        }),
        "FLT32_TO_FLT64" => double(|_, lane| lane.in_slot(lane.slot & 2).singles::<1>()[0]),
        "FLT64_TO_FLT32" if is_second => single(|_| 0.0),
        "FLT64_TO_FLT32" => single(|lane| match lane.doubles() {
            [a] if a.is_nan() => INVALID.copysign(a),
            [a] => lane.inputs.single.convert(a),
        }),

        "RECIP_64" => approximate("rcp", f64::INFINITY)?,
        "RECIP_CLAMPED_64" => approximate("rcp", f64::MAX)?,
        "RECIPSQRT_64" => approximate("rsq", f64::INFINITY)?,
        "RECIPSQRT_CLAMPED_64" => approximate("rsq", f64::MAX)?,
        "SQRT_64" => approximate("sqrt", f64::INFINITY)?,
        _ => {
            let holds = relation::<f64>(name.strip_prefix("SET")?.strip_suffix("_64")?)?;
            bits(move |lane| {
                let [a, b] = lane.doubles();
                all_if(holds(&a, &b))
            })
        }
    })
}

/// The bits of the fraction, and the exponent.
fn split(value: f64) -> (u64, i32) {
    let (fraction, exponent) = match value {
        _ if value.is_nan() => (value, -1),
        _ if value.is_infinite() => (INVALID, -1),
        _ => libm::frexp(value),
    };
    (fraction.to_bits(), exponent)
}

/// One slot has both words of the source, and gives only the high word of the result.
fn approximate(function: &str, infinity: f64) -> Option<Formula> {
    let reference = Approximation::named(function, Format::F64, 0, true)?;
    let function = move |lane: &Lane<'_>| {
        let (f, [high, low]) = (lane.inputs.double, lane.words());
        let source = f.read(join(high, low));
        let value = reference.of(f, source);
        let (value, error) = match value {
            _ if value.is_infinite() => (infinity.copysign(value), 0),
            _ if value.is_normal() && source != 1.0 => (value, lane.choice("r600_approximation")),
            _ => (value, 0),
        };
        f64::from_bits((value.to_bits() >> 32).wrapping_add(error) << 32)
    };
    Some(Formula::Double(Box::new(function), true))
}
