//! The nodes that compute with floats.
//!
//! A strict node is taken to run in the default rounding mode, and its exceptions are not observed.

mod arithmetic;
mod shape;

use super::Profile::{self, Fixed};
use super::Semantics::{Custom, Float};
use super::{Class, Definition, node};
use crate::tablegen::meaning::{Call, Element};
use crate::term::FloatOp::*;
use crate::term::{Format, Function, Rounding, Term};
use Shape::*;

pub(in crate::tablegen) use arithmetic::{Arithmetic, Formula, each};
pub use shape::Shape;

const fn float(
    name: &'static str,
    opcodes: &'static [&'static str],
    shape: Shape,
    formula: Formula,
) -> Definition {
    node(name, opcodes, Profile::Arithmetic(shape), Float(formula)).class(Class::Float)
}

#[rustfmt::skip]
pub static NODES: &[Definition] = &[
    float("fadd", &["ISD::FADD", "ISD::STRICT_FADD"], Alike(2), |f, x| f.rounded(Add, x)),
    float("fsub", &["ISD::FSUB", "ISD::STRICT_FSUB"], Alike(2), |f, x| {
        let negated = f.negated(x[1]);
        f.rounded(Add, &[x[0], negated])
    }),
    float("fmul", &["ISD::FMUL", "ISD::STRICT_FMUL"], Alike(2), |f, x| f.rounded(Mul, x)),
    float("fdiv", &["ISD::FDIV", "ISD::STRICT_FDIV"], Alike(2), |f, x| f.rounded(Div, x)),
    float("fma", &["ISD::FMA", "ISD::STRICT_FMA"], Alike(3), |f, x| f.rounded(Fma, x)),
    float("fmad", &["ISD::FMAD"], Alike(3), multiply_add),
    float("fsqrt", &["ISD::FSQRT", "ISD::STRICT_FSQRT"], Alike(1), |f, x| f.rounded(Sqrt, x)),
    float("fldexp", &["ISD::FLDEXP", "ISD::STRICT_FLDEXP"], Scaled, |f, x| {
        let exponent = f.terms.sign_extend(x[1], 32);
        f.rounded(Scale, &[x[0], exponent])
    }),
    float("fcanonicalize", &["ISD::FCANONICALIZE"], Alike(1), |f, x| f.canonical(x[0])),

    float("fceil", &["ISD::FCEIL", "ISD::STRICT_FCEIL"], Alike(1), |f, x| f.integral(x[0], Rounding::Up)),
    float("ffloor", &["ISD::FFLOOR", "ISD::STRICT_FFLOOR"], Alike(1), |f, x| f.integral(x[0], Rounding::Down)),
    float("ftrunc", &["ISD::FTRUNC", "ISD::STRICT_FTRUNC"], Alike(1), |f, x| f.integral(x[0], Rounding::TowardZero)),
    float("froundeven", &["ISD::FROUNDEVEN", "ISD::STRICT_FROUNDEVEN"], Alike(1), |f, x| f.integral(x[0], Rounding::NearestEven)),
    float("frint", &["ISD::FRINT", "ISD::FNEARBYINT"], Alike(1), |f, x| f.integral(x[0], Rounding::NearestEven)),

    float("fminnum", &["ISD::FMINNUM"], Alike(2), |f, x| f.prefer_number(x, Arithmetic::lesser)),
    float("fmaxnum", &["ISD::FMAXNUM"], Alike(2), |f, x| f.prefer_number(x, Arithmetic::greater)),
    float("fminnum_ieee", &["ISD::FMINNUM_IEEE"], Alike(2), |f, x| f.prefer_number(x, Arithmetic::lesser)),
    float("fmaxnum_ieee", &["ISD::FMAXNUM_IEEE"], Alike(2), |f, x| f.prefer_number(x, Arithmetic::greater)),
    float("fminimumnum", &["ISD::FMINIMUMNUM"], Alike(2), |f, x| f.insist_on_number(x[0], x[1], Arithmetic::lesser)),
    float("fmaximumnum", &["ISD::FMAXIMUMNUM"], Alike(2), |f, x| f.insist_on_number(x[0], x[1], Arithmetic::greater)),
    float("fminimum", &["ISD::FMINIMUM"], Alike(2), |f, x| f.prefer_nan(x, Arithmetic::lesser)),
    float("fmaximum", &["ISD::FMAXIMUM"], Alike(2), |f, x| f.prefer_nan(x, Arithmetic::greater)),

    float("fpextend", &["ISD::FP_EXTEND", "ISD::STRICT_FP_EXTEND"], Widened, |f, x| f.rounded(Convert(f.result_format()), x)),
    float("fpround", &["ISD::FP_ROUND", "ISD::STRICT_FP_ROUND"], Narrowed, |f, x| f.rounded(Convert(f.result_format()), x)),
    float("fp_to_sint", &["ISD::FP_TO_SINT", "ISD::STRICT_FP_TO_SINT"], ToInteger, |f, x| f.truncated(x[0], true)),
    float("fp_to_uint", &["ISD::FP_TO_UINT", "ISD::STRICT_FP_TO_UINT"], ToInteger, |f, x| f.truncated(x[0], false)),
    float("sint_to_fp", &["ISD::SINT_TO_FP", "ISD::STRICT_SINT_TO_FP"], FromInteger, |f, x| f.of_integer(x[0], true)),
    float("uint_to_fp", &["ISD::UINT_TO_FP", "ISD::STRICT_UINT_TO_FP"], FromInteger, |f, x| f.of_integer(x[0], false)),
    float("f16_to_fp", &["ISD::FP16_TO_FP"], FromInteger, |f, x| {
        let half = f.terms.resize(x[0], 16);
        f.format = Format::F16;
        f.rounded(Convert(f.result_format()), &[half])
    }),
    float("is_fpclass", &["ISD::IS_FPCLASS"], Classified, |f, x| f.is_in_class(x[0], x[1])),

    // The AMDGPU back end's own, as AMDGPUISelLowering.h describes them and as LLVM folds them.
    float("AMDGPUfp_class", &["AMDGPUISD::FP_CLASS", "int_amdgcn_class"], Classified, |f, x| f.is_in_class(x[0], x[1])),
    float("AMDGPUfp_to_f16", &["AMDGPUISD::FP_TO_FP16"], ToInteger, |f, x| {
        let half = f.rounded(Convert(Format::F16), x);
        f.terms.resize(half, f.result.element_width)
    }),
    float("AMDGPUcvt_f32_ubyte0", &["AMDGPUISD::CVT_F32_UBYTE0"], FromInteger, |f, x| of_byte(f, x[0], 0)),
    float("AMDGPUcvt_f32_ubyte1", &["AMDGPUISD::CVT_F32_UBYTE1"], FromInteger, |f, x| of_byte(f, x[0], 1)),
    float("AMDGPUcvt_f32_ubyte2", &["AMDGPUISD::CVT_F32_UBYTE2"], FromInteger, |f, x| of_byte(f, x[0], 2)),
    float("AMDGPUcvt_f32_ubyte3", &["AMDGPUISD::CVT_F32_UBYTE3"], FromInteger, |f, x| of_byte(f, x[0], 3)),
    node("AMDGPUpkrtz_f16_f32", &["AMDGPUISD::CVT_PKRTZ_F16_F32", "int_amdgcn_cvt_pkrtz"],
        Fixed(&["v2f16", "f32", "f32"]), Custom(pack_toward_zero)).class(Class::Float),

    float("AMDGPUfmad_ftz", &["AMDGPUISD::FMAD_FTZ", "int_amdgcn_fmad_ftz"], Alike(3), |f, x| multiply_add(f.flushing(), x)),
    float("AMDGPUfmul_legacy", &["AMDGPUISD::FMUL_LEGACY", "int_amdgcn_fmul_legacy"], Alike(2), |f, x| {
        let factors = legacy_factors(f, x);
        f.rounded(Mul, &factors)
    }),
    float("AMDGPUclamp", &["AMDGPUISD::CLAMP"], Alike(1), clamp),
    float("AMDGPUfract", &["AMDGPUISD::FRACT", "int_amdgcn_fract"], Alike(1), fraction),
    float("AMDGPUfmin_legacy", &["AMDGPUISD::FMIN_LEGACY"], Alike(2), |f, x| first_if_less(f, x, [x[0], x[1]])),
    float("AMDGPUfmax_legacy", &["AMDGPUISD::FMAX_LEGACY"], Alike(2), |f, x| first_if_less(f, x, [x[1], x[0]])),
    float("AMDGPUfmin3", &["AMDGPUISD::FMIN3"], Alike(3), |f, x| f.prefer_number(x, Arithmetic::lesser)),
    float("AMDGPUfmax3", &["AMDGPUISD::FMAX3"], Alike(3), |f, x| f.prefer_number(x, Arithmetic::greater)),
    float("AMDGPUfminimum3", &["AMDGPUISD::FMINIMUM3"], Alike(3), |f, x| f.prefer_nan(x, Arithmetic::lesser)),
    float("AMDGPUfmaximum3", &["AMDGPUISD::FMAXIMUM3"], Alike(3), |f, x| f.prefer_nan(x, Arithmetic::greater)),
    float("AMDGPUfmed3", &["AMDGPUISD::FMED3", "int_amdgcn_fmed3"], Alike(3), median),

    // LLVM promises no more of these than that they are the hardware's approximations.
    float("fexp2", &["ISD::FEXP2"], Alike(1), |f, x| f.rounded(Approximate(Function::Exp), x)),
    float("flog2", &["ISD::FLOG2"], Alike(1), |f, x| f.rounded(Approximate(Function::Log), x)),
    float("AMDGPUrcp", &["AMDGPUISD::RCP", "AMDGPUISD::RCP_IFLAG", "int_amdgcn_rcp"], Alike(1), |f, x| hardware(f, Function::Rcp, x)),
    float("AMDGPUrsq", &["AMDGPUISD::RSQ", "int_amdgcn_rsq"], Alike(1), |f, x| hardware(f, Function::Rsq, x)),
    float("AMDGPUlog", &["AMDGPUISD::LOG", "int_amdgcn_log"], Alike(1), |f, x| hardware(f, Function::Log, x)),
    float("AMDGPUexp", &["AMDGPUISD::EXP", "int_amdgcn_exp2"], Alike(1), |f, x| hardware(f, Function::Exp, x)),
    float("AMDGPUrsq_clamp", &["AMDGPUISD::RSQ_CLAMP", "int_amdgcn_rsq_clamp"], Alike(1), |f, x| {
        let result = hardware(f, Function::Rsq, x);
        let (is_infinite, largest) = (f.is_infinite(result), f.terms.sub(result, Term::constant(1, result.width())));
        f.terms.ite(is_infinite, largest, result)
    }),
    float("AMDGPUsin", &["AMDGPUISD::SIN_HW", "int_amdgcn_sin"], Alike(1), |f, x| {
        f.limit_turns(x[0]);
        f.rounded(Approximate(Function::Sin), x)
    }),
    float("AMDGPUcos", &["AMDGPUISD::COS_HW", "int_amdgcn_cos"], Alike(1), |f, x| {
        f.limit_turns(x[0]);
        hardware(f, Function::Cos, x)
    }),
    float("int_amdgcn_sqrt", &["int_amdgcn_sqrt"], Alike(1), |f, x| hardware(f, Function::Sqrt, x)),
];

/// The first letter after `SET` says what a NaN gives: false for O, true for U, and else either.
pub(super) fn compare(f: &mut Arithmetic, condition: &str, x: &[Term]) -> Term {
    let code = condition.trim_start_matches("SET");
    let [less, greater] = [(x[0], x[1]), (x[1], x[0])].map(|(a, b)| f.less(a, b));
    let equal = f.equal(x[0], x[1]);
    let outcomes = match code.trim_start_matches(['O', 'U']) {
        "EQ" => vec![equal],
        "NE" => vec![less, greater],
        "LT" => vec![less],
        "LE" => vec![less, equal],
        "GT" => vec![greater],
        "GE" => vec![greater, equal],
        _ => vec![Term::bool(code == "O")],
    };
    let for_nan = match code.starts_with(['O', 'U']) {
        true => Term::bool(code.starts_with('U')),
        false => f.either_way(),
    };
    let (has_nan, holds) = (f.has_nan(x), f.terms.any(outcomes));
    f.terms.ite(has_nan, for_nan, holds)
}

/// A fast-math flag gives poison if any float among the operands and the result fails its test.
pub(in crate::tablegen) fn poison_if(call: &mut Call, test: Formula, results: &mut [Element]) {
    let mut values = Vec::from_iter(
        call.operands
            .iter()
            .map(|operand| operand.to_vec())
            .zip(call.types.clone()),
    );
    values.push((results.to_vec(), Some(call.result)));
    for (elements, of) in values {
        let Some(format) = of.and_then(|of| of.format()) else {
            continue;
        };
        for (result, element) in results.iter_mut().zip(elements) {
            let fails = test(&mut Arithmetic::new(call, format), &[element.bits]);
            result.poison = call.terms.or(result.poison, fails);
        }
    }
}

fn multiply_add(f: &mut Arithmetic, x: &[Term]) -> Term {
    let product = f.rounded(Mul, &x[..2]);
    f.rounded(Add, &[product, x[2]])
}

/// Zero times anything is +0.
fn legacy_factors(f: &mut Arithmetic, x: &[Term]) -> [Term; 2] {
    let zero = f.number(0);
    let zeros = [x[0], x[1]].map(|factor| f.equal(factor, zero));
    let has_zero = f.terms.any(zeros);
    [x[0], x[1]].map(|factor| f.terms.ite(has_zero, zero, factor))
}

fn of_byte(f: &mut Arithmetic, bytes: Term, index: u32) -> Term {
    let bytes = f.terms.resize(bytes, 32);
    let byte = f.terms.extract(bytes, 8 * index + 7, 8 * index);
    // As wide as the machine's own operand, so that the two are plainly one conversion.
    let byte = f.terms.zero_extend(byte, 32);
    f.of_integer(byte, true)
}

fn pack_toward_zero(call: &mut Call) -> Vec<Element> {
    let half = |index: usize| {
        let Element { bits, poison } = call.operands[index][0];
        let mut f = Arithmetic::new(call, Format::F32);
        let (op, source) = (Convert(Format::F16), f.source(bits));
        let half = f
            .terms
            .float(op, Format::F32, &[source], Rounding::TowardZero.term());
        f.format = Format::F16;
        let half = f.source(half);
        Element {
            bits: f.with_any_nan(half),
            poison,
        }
    };
    [0, 1].map(half).to_vec()
}

/// A NaN gives 0. LLVM's folding keeps -0, and its comment has the hardware's +0.
fn clamp(f: &mut Arithmetic, x: &[Term]) -> Term {
    let (x, zero, one) = (f.source(x[0]), f.number(0), f.number(1));
    let (is_positive, is_zero, keeps_sign) = (f.less(zero, x), f.equal(x, zero), f.either_way());
    let is_kept_zero = f.terms.and(is_zero, keeps_sign);
    let (is_kept, capped) = (f.terms.or(is_positive, is_kept_zero), f.lesser(x, one));
    f.terms.ite(is_kept, capped, zero)
}

fn fraction(f: &mut Arithmetic, x: &[Term]) -> Term {
    let floor = f.integral(x[0], Rounding::Down);
    let (negated, one) = (f.negated(floor), f.number(1));
    let exact = f.rounded(Add, &[x[0], negated]);
    let below_one = f.terms.sub(one, Term::constant(1, one.width()));
    let is_one = f.less(below_one, exact);
    f.terms.ite(is_one, below_one, exact)
}

/// LLVM makes these from both `<` and `<=`. A mode that flushes lets the result be flushed.
fn first_if_less(f: &mut Arithmetic, x: &[Term], [a, b]: [Term; 2]) -> Term {
    let (is_less, is_equal, on_tie) = (f.less(a, b), f.equal(a, b), f.either_way());
    let wins_tie = f.terms.and(is_equal, on_tie);
    let wins = f.terms.or(is_less, wins_tie);
    let winner = f.terms.ite(wins, x[0], x[1]);
    let (is_flushed, flushed) = (f.either_way(), f.source(winner));
    f.terms.ite(is_flushed, flushed, winner)
}

/// The greater of the two that are left without the greatest, or with a NaN the least of all.
fn median(f: &mut Arithmetic, x: &[Term]) -> Term {
    let [a, b, c] = [0, 1, 2].map(|index| f.source(x[index]));
    let [without_a, without_b, without_c] = [(b, c), (a, c), (a, b)].map(|(p, q)| f.greater(p, q));
    let most = f.greater(without_c, c);
    let [is_a, is_b] = [a, b].map(|operand| f.equal(most, operand));
    let middle = f.terms.ite(is_b, without_b, without_c);
    let middle = f.terms.ite(is_a, without_a, middle);
    let (has_nan, least) = (f.has_nan(x), f.prefer_number(x, Arithmetic::lesser));
    f.terms.ite(has_nan, least, middle)
}

/// For f32 these have no denormals.
fn hardware(f: &mut Arithmetic, function: Function, x: &[Term]) -> Term {
    f.mode.flushes_f32 = true;
    f.rounded(Approximate(function), x)
}
