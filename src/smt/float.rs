//! Float operations in z3's theory of them, from bits and back to bits.

use z3::ast::{Ast, BV, Float as Number, RoundingMode};
use z3::{FuncDecl, Sort};

use super::translate::numeral;
use crate::term::{Float, FloatOp, Format, Function, Rounding, mask};

pub fn operation(node: &Float<BV>) -> BV {
    let (format, mode) = (node.format, &rounding_mode(&node.rounding));
    let operand = |index: usize| from_bits(&node.operands[index], &sort(format));
    let result = match node.op {
        FloatOp::Add => operand(0).add_with_rounding_mode(operand(1), mode),
        FloatOp::Mul => operand(0).mul_with_rounding_mode(operand(1), mode),
        FloatOp::Div => operand(0).div_with_rounding_mode(operand(1), mode),
        FloatOp::Fma => operand(0).fma_with_rounding_mode(operand(1), operand(2), mode),
        FloatOp::Sqrt => operand(0).sqrt_with_rounding_mode(mode),
        FloatOp::RoundToIntegral => operand(0).round_to_integral_with_rounding_mode(mode),
        FloatOp::Scale => scale(&operand(0), format, &node.operands[1], mode),
        FloatOp::FromSigned => from_signed(&node.operands[0], &sort(format), mode),
        FloatOp::Convert(to) => {
            return to_bits(&operand(0).to_fp_with_rounding_mode(mode, &sort(to)), to);
        }
        FloatOp::ToSigned(width) => return to_signed(&operand(0), width.into(), mode),
        FloatOp::Approximate(function) => {
            let result = unknown_function(function, format).apply(&[&node.operands[0]]);
            return result.as_bv().expect("its range is a bit-vector");
        }
    };
    to_bits(&result, format)
}

pub fn unknown_function(function: Function, format: Format) -> FuncDecl {
    let name = format!("{}_{format:?}", function.name()).to_lowercase();
    let bits = Sort::bitvector(format.width());
    FuncDecl::new(name, &[&bits], &bits)
}

fn sort(format: Format) -> Sort {
    Sort::float(format.exponent_bits(), format.mantissa_bits() + 1)
}

fn rounding_mode(rounding: &BV) -> RoundingMode {
    let mode = |rounding| match rounding {
        Rounding::NearestEven => RoundingMode::round_nearest_ties_to_even(),
        Rounding::Up => RoundingMode::round_towards_positive(),
        Rounding::Down => RoundingMode::round_towards_negative(),
        Rounding::TowardZero => RoundingMode::round_towards_zero(),
    };
    if let Some(number) = rounding.as_u64() {
        return mode(Rounding::ALL[number as usize]);
    }
    let [first, others @ ..] = Rounding::ALL;
    others.into_iter().fold(mode(first), |rest, other| {
        let is_other = rounding.eq(numeral(other as u128, Rounding::WIDTH));
        is_other.ite(&mode(other), &rest)
    })
}

/// z3 leaves the bits of a NaN open, yet takes them to be the same for all NaNs.
fn to_bits(value: &Number, format: Format) -> BV {
    let nan = numeral(format.nan(), format.width());
    value.is_nan().ite(&nan, &value.to_ieee_bv())
}

/// The product is exact in a format with more exponents, which leaves one rounding.
fn scale(value: &Number, format: Format, exponent: &BV, mode: &RoundingMode) -> Number {
    let (exponent_bits, mantissa_bits) = (format.exponent_bits() + 3, format.mantissa_bits());
    // Enough to take the least float past the greatest, or the other way.
    let reach = 1u128 << (format.exponent_bits() + 1);
    let (least, most) = (numeral(reach.wrapping_neg(), 32), numeral(reach, 32));
    let exponent = exponent.bvslt(&least).ite(&least, exponent);
    let exponent = most.bvslt(&exponent).ite(&most, &exponent);
    let bias = numeral(mask(exponent_bits - 1), exponent_bits);
    let field = exponent.extract(exponent_bits - 1, 0).bvadd(bias);
    let power = field.zero_ext(1).concat(numeral(0, mantissa_bits));
    let wide = Sort::float(exponent_bits, mantissa_bits + 1);
    let exactly = &RoundingMode::round_towards_zero();
    (value.to_fp_with_rounding_mode(exactly, &wide))
        .mul_with_rounding_mode(from_bits(&power, &wide), exactly)
        .to_fp_with_rounding_mode(mode, &sort(format))
}

/// SMT-LIB leaves the result open wherever this saturates.
fn to_signed(value: &Number, width: u32, mode: &RoundingMode) -> BV {
    let (least, most) = (
        numeral(1 << (width - 1), width),
        numeral(mask(width) >> 1, width),
    );
    let whole = value.round_to_integral_with_rounding_mode(mode);
    // A power of two is exact, or else an infinity, which only an infinity reaches.
    let nearest = RoundingMode::round_nearest_ties_to_even();
    let lowest = from_signed(&least, &value.get_sort(), &nearest);
    let integer = whole.to_sbv_with_rounding_mode(&nearest, width);
    let integer = whole.le(&lowest).ite(&least, &integer);
    let integer = whole.ge(lowest.unary_neg()).ite(&most, &integer);
    value.is_nan().ite(&numeral(0, width), &integer)
}

#[allow(unsafe_code, reason = "the z3 crate lacks this conversion")]
pub fn from_bits(bits: &BV, sort: &Sort) -> Number {
    let context = bits.get_ctx();
    // SAFETY: both handles are alive and belong to this thread's context, and `wrap` takes a
    // reference to the result before z3 is called again.
    unsafe {
        let (bits, sort) = (bits.get_z3_ast(), sort.get_z3_sort());
        let result = z3_sys::Z3_mk_fpa_to_fp_bv(context.get_z3_context(), bits, sort);
        Number::wrap(context, result.expect("the widths agree"))
    }
}

#[allow(unsafe_code, reason = "the z3 crate lacks this conversion")]
fn from_signed(integer: &BV, sort: &Sort, mode: &RoundingMode) -> Number {
    let context = integer.get_ctx();
    // SAFETY: as in `from_bits`.
    unsafe {
        let (mode, integer, sort) = (mode.get_z3_ast(), integer.get_z3_ast(), sort.get_z3_sort());
        let result = z3_sys::Z3_mk_fpa_to_fp_signed(context.get_z3_context(), mode, integer, sort);
        Number::wrap(context, result.expect("the sorts agree"))
    }
}
