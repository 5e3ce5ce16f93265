//! The float operations on plain numbers. They are done in software, which has every rounding
//! direction, and which owes nothing to the host's arithmetic that the interpreter uses.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float as Soft, FloatConvert, Round};

use super::{Float, FloatOp, Format, Rounding};
use crate::term::{mask, signed};

/// Evaluates `$body` with `$Type` as the format's type.
macro_rules! with_type {
    ($format:expr, $Type:ident => $body:expr) => {
        with_type!($format, $Type, $body, F16 Half, BF16 BFloat, F32 Single, F64 Double, F128 Quad)
    };
    ($format:expr, $Type:ident, $body:expr, $($Format:ident $Soft:ident),*) => {
        match $format {
            $(Format::$Format => {
                type $Type = $Soft;
                $body
            })*
        }
    };
}

/// `first_width` is that of the first operand.
pub fn fold(node: Float<u128>, first_width: u32) -> u128 {
    let round = match Rounding::ALL[node.rounding as usize] {
        Rounding::NearestEven => Round::NearestTiesToEven,
        Rounding::Up => Round::TowardPositive,
        Rounding::Down => Round::TowardNegative,
        Rounding::TowardZero => Round::TowardZero,
    };
    let (format, a) = (node.format, node.operands[0]);
    match node.op {
        FloatOp::Convert(to) => narrow(widen(format, a), to, round),
        FloatOp::Sqrt => narrow(square_root(widen(format, a)), format, round),
        FloatOp::Scale => {
            let exponent = node.operands[1] as i32;
            scale(format, a, exponent, round)
        }
        FloatOp::Approximate(function) => {
            let source = narrow(widen(format, a), Format::F64, round);
            let result = function.reference(f64::from_bits(source as u64));
            narrow(widen(Format::F64, result.to_bits().into()), format, round)
        }
        FloatOp::FromSigned => {
            let integer = signed(a, first_width);
            with_type!(format, F => bits(F::from_i128_r(integer, round).value, format))
        }
        FloatOp::ToSigned(width) => {
            // The library cannot convert to a single bit, so the saturation is done here.
            let integer = widen(format, a).to_i128_r(128, round, &mut false).value;
            let most = (mask(width.into()) >> 1) as i128;
            integer.clamp(!most, most) as u128 & mask(width.into())
        }
        _ => with_type!(format, F => bits(arithmetic::<F>(node, round), format)),
    }
}

fn arithmetic<F: Soft>(node: Float<u128>, round: Round) -> F {
    let [a, b, c] = node.operands.map(F::from_bits);
    let result = match node.op {
        FloatOp::Add => a.add_r(b, round),
        FloatOp::Mul => a.mul_r(b, round),
        FloatOp::Div => a.div_r(b, round),
        FloatOp::Fma => a.mul_add_r(b, c, round),
        FloatOp::RoundToIntegral => a.round_to_integral(round),
        op => unreachable!("{op:?} has its own case"),
    };
    result.value
}

fn scale(format: Format, a: u128, exponent: i32, round: Round) -> u128 {
    with_type!(format, F => bits(F::from_bits(a).scalbn_r(exponent, round), format))
}

fn bits(value: impl Soft, format: Format) -> u128 {
    match value.is_nan() {
        true => format.nan(),
        false => value.to_bits(),
    }
}

fn widen(from: Format, a: u128) -> Quad {
    with_type!(from, F => F::from_bits(a).convert(&mut false).value)
}

fn narrow(a: Quad, to: Format, round: Round) -> u128 {
    with_type!(to, F => bits(FloatConvert::<F>::convert_r(a, round, &mut false).value, to))
}

/// To 62 bits or more, of which the last is set if any below it would be. So it rounds as the
/// exact root does to every format but the widest.
fn square_root(a: Quad) -> Quad {
    if a.is_negative() && !a.is_zero() {
        return Quad::NAN;
    }
    if !a.is_finite_non_zero() {
        return a;
    }
    let half_exponent = (a.ilogb() - 124) >> 1;
    let square = a.scalbn(-2 * half_exponent).to_u128(128).value;
    let root = square.isqrt();
    let root = root | u128::from(root * root != square);
    Quad::from_u128(root).value.scalbn(half_exponent)
}
