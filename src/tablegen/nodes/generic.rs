//! The target-independent nodes, `ISD::*`.

use super::Profile::*;
use super::Semantics::*;
use super::{Class, Definition, float, node};
use crate::tablegen::meaning::{Call, Element, slice};
use crate::term::{Binary, Term, Terms};

#[rustfmt::skip]
pub static NODES: &[Definition] = &[
    node("add", &["ISD::ADD", "ISD::PTRADD"], Uniform(2), Total(|t, x, _| t.add(x[0], x[1]))),
    node("sub", &["ISD::SUB"], Uniform(2), Total(|t, x, _| t.sub(x[0], x[1]))),
    node("mul", &["ISD::MUL"], Uniform(2), Total(|t, x, _| t.mul(x[0], x[1]))),
    node("and", &["ISD::AND"], Uniform(2), Total(|t, x, _| t.and(x[0], x[1]))),
    node("or",  &["ISD::OR"],  Uniform(2), Total(|t, x, _| t.or(x[0], x[1]))),
    node("xor", &["ISD::XOR"], Uniform(2), Total(|t, x, _| t.xor(x[0], x[1]))),
    // Fragments in LLVM, so they have no opcode.
    node("not",  &[], Uniform(1), Total(|t, x, _| t.not(x[0]))),
    node("ineg", &[], Uniform(1), Total(|t, x, _| t.neg(x[0]))),

    node("mulhu", &["ISD::MULHU"], MultiplyHigh, Total(|t, x, _| multiply_high(t, x, Terms::zero_extend))),
    node("mulhs", &["ISD::MULHS"], MultiplyHigh, Total(|t, x, _| multiply_high(t, x, Terms::sign_extend))),
    node("udiv", &["ISD::UDIV"], Uniform(2), Division(by_zero, |t, x, _| t.binary(Binary::UDiv, x[0], x[1]))),
    node("urem", &["ISD::UREM"], Uniform(2), Division(by_zero, |t, x, _| t.binary(Binary::URem, x[0], x[1]))),
    node("sdiv", &["ISD::SDIV"], Uniform(2), Division(overflows, |t, x, _| t.binary(Binary::SDiv, x[0], x[1]))),
    node("srem", &["ISD::SREM"], Uniform(2), Division(overflows, |t, x, _| t.binary(Binary::SRem, x[0], x[1]))),

    node("shl", &["ISD::SHL"], Shift(1), PoisonIf(too_far, |t, x, _| shift(t, Binary::Shl, x))),
    node("srl", &["ISD::SRL"], Shift(1), PoisonIf(too_far, |t, x, _| shift(t, Binary::LShr, x))),
    node("sra", &["ISD::SRA"], Shift(1), PoisonIf(too_far, |t, x, _| shift(t, Binary::AShr, x))),
    node("rotl", &["ISD::ROTL"], Shift(1), Total(|t, x, _| funnel_left(t, x[0], x[0], x[1]))),
    node("rotr", &["ISD::ROTR"], Shift(1), Total(|t, x, _| funnel_right(t, x[0], x[0], x[1]))),
    node("fshl", &["ISD::FSHL"], Shift(2), Total(|t, x, _| funnel_left(t, x[0], x[1], x[2]))),
    node("fshr", &["ISD::FSHR"], Shift(2), Total(|t, x, _| funnel_right(t, x[0], x[1], x[2]))),

    node("smin", &["ISD::SMIN"], Uniform(2), Total(|t, x, _| least(t, Binary::Slt, x))),
    node("umin", &["ISD::UMIN"], Uniform(2), Total(|t, x, _| least(t, Binary::Ult, x))),
    node("smax", &["ISD::SMAX"], Uniform(2), Total(|t, x, _| greatest(t, Binary::Slt, x))),
    node("umax", &["ISD::UMAX"], Uniform(2), Total(|t, x, _| greatest(t, Binary::Ult, x))),
    node("abs",  &["ISD::ABS"],  Uniform(1), Total(|t, x, w| distance(t, Binary::Slt, &[x[0], Term::zero(w)]))),
    node("abds", &["ISD::ABDS"], Uniform(2), Total(|t, x, _| distance(t, Binary::Slt, x))),
    node("abdu", &["ISD::ABDU"], Uniform(2), Total(|t, x, _| distance(t, Binary::Ult, x))),
    node("uaddsat", &["ISD::UADDSAT"], Uniform(2), Total(unsigned_saturating_add)),
    node("usubsat", &["ISD::USUBSAT"], Uniform(2), Total(unsigned_saturating_sub)),
    node("saddsat", &["ISD::SADDSAT"], Uniform(2), Total(|t, x, _| signed_saturating(t, Binary::Add, x))),
    node("ssubsat", &["ISD::SSUBSAT"], Uniform(2), Total(|t, x, _| signed_saturating(t, Binary::Sub, x))),

    node("bswap", &["ISD::BSWAP"], ByteSwap, Total(swap_bytes)),
    node("bitreverse", &["ISD::BITREVERSE"], Uniform(1), Total(|t, x, _| t.reverse_bits(x[0]))),
    node("ctpop", &["ISD::CTPOP"], Count, Total(|t, x, w| count(t, Terms::popcount, x, w))),
    node("ctlz", &["ISD::CTLZ"], Count, Total(|t, x, w| count(t, Terms::leading_zeros, x, w))),
    node("cttz", &["ISD::CTTZ"], Count, Total(|t, x, w| count(t, Terms::trailing_zeros, x, w))),
    node("ctlz_zero_undef", &["ISD::CTLZ_ZERO_UNDEF"], Count,
        PoisonIf(|t, x, _| is_zero(t, x[0]), |t, x, w| count(t, Terms::leading_zeros, x, w))),
    node("cttz_zero_undef", &["ISD::CTTZ_ZERO_UNDEF"], Count,
        PoisonIf(|t, x, _| is_zero(t, x[0]), |t, x, w| count(t, Terms::trailing_zeros, x, w))),

    node("zext", &["ISD::ZERO_EXTEND"], Extend, Total(|t, x, w| t.zero_extend(x[0], w))),
    node("sext", &["ISD::SIGN_EXTEND"], Extend, Total(|t, x, w| t.sign_extend(x[0], w))),
    node("anyext", &["ISD::ANY_EXTEND"], Extend, Custom(any_extend)),
    node("trunc", &["ISD::TRUNCATE"], Truncate, Total(|t, x, w| t.resize(x[0], w))),
    // As C++ reads a constant, of whatever type.
    node("zext_or_trunc", &[], Resize, Total(|t, x, w| t.resize(x[0], w))),
    node("sext_or_trunc", &[], Resize, Total(|t, x, w| {
        let wide = t.sign_extend(x[0], w.max(x[0].width()));
        t.resize(wide, w)
    })),
    node("sext_inreg", &["ISD::SIGN_EXTEND_INREG"], ExtendInRegister, Custom(extend_in_register)),

    node("setcc", &["ISD::SETCC"], Compare, Custom(compare)),
    node("select", &["ISD::SELECT"], Select, Custom(|call| select(call, call.operands[0][0], 1))),
    node("selectcc", &["ISD::SELECT_CC"], CompareAndSelect, Custom(|call| {
        let condition = compare(call)[0];
        select(call, condition, 2)
    })),

    node("undef", &["ISD::UNDEF"], Any(0), Custom(undefined)).class(Class::Move),
    node("freeze", &["ISD::FREEZE"], Any(1), Custom(freeze)).class(Class::Move),
    node("bitconvert", &["ISD::BITCAST"], Bitcast, Custom(bitcast)).class(Class::Move),
    node("extractelt", &["ISD::EXTRACT_VECTOR_ELT"], ExtractElement, Custom(extract_element)).class(Class::Move),
    node("insertelt", &["ISD::INSERT_VECTOR_ELT"], InsertElement, Custom(insert_element)).class(Class::Move),
    node("build_vector", &["ISD::BUILD_VECTOR"], BuildVector, Custom(|call| call.operands.concat())).class(Class::Move),
    node("scalar_to_vector", &["ISD::SCALAR_TO_VECTOR"], ScalarToVector, Custom(|call| {
        [call.operands[0], &undefined(call)[1..]].concat()
    })).class(Class::Move),

    // These touch only the sign bit, even of a NaN.
    node("fneg", &["ISD::FNEG"], FloatUnary, Total(|t, x, w| t.xor(x[0], sign_bit(w)))).class(Class::Float),
    node("fabs", &["ISD::FABS"], FloatUnary, Total(|t, x, _| with_sign(t, x[0], Term::FALSE))).class(Class::Float),
    node("fcopysign", &["ISD::FCOPYSIGN"], CopySign, Total(|t, x, _| with_sign(t, x[0], x[1]))).class(Class::Float),
];

pub(super) type Extension = fn(&mut Terms, Term, u32) -> Term;

pub(super) fn is_zero(t: &mut Terms, a: Term) -> Term {
    t.eq(a, Term::zero(a.width()))
}

/// Unsigned, and right even if the limit does not fit in the term's width.
pub(super) fn is_at_least(t: &mut Terms, a: Term, limit: u32) -> Term {
    let wide = t.zero_extend(a, a.width().max(32));
    t.ult(Term::constant(u128::from(limit) - 1, wide.width()), wide)
}

fn sign_bit(width: u32) -> Term {
    Term::constant(1 << (width - 1), width)
}

fn multiply_high(t: &mut Terms, x: &[Term], extend: Extension) -> Term {
    let width = x[0].width();
    let (a, b) = (extend(t, x[0], 2 * width), extend(t, x[1], 2 * width));
    let product = t.mul(a, b);
    t.extract(product, 2 * width - 1, width)
}

fn by_zero(t: &mut Terms, x: &[Term], _: u32) -> Term {
    is_zero(t, x[1])
}

fn overflows(t: &mut Terms, x: &[Term], width: u32) -> Term {
    let worst = [t.eq(x[0], sign_bit(width)), t.eq(x[1], Term::ones(width))];
    let cases = [t.all(worst), is_zero(t, x[1])];
    t.any(cases)
}

fn too_far(t: &mut Terms, x: &[Term], width: u32) -> Term {
    is_at_least(t, x[1], width)
}

pub(super) fn shift(t: &mut Terms, op: Binary, x: &[Term]) -> Term {
    let amount = t.resize(x[1], x[0].width());
    t.binary(op, x[0], amount)
}

/// The amount modulo the width, and the rest of the width.
fn funnel_amounts(t: &mut Terms, amount: Term, width: u32) -> (Term, Term) {
    let wide = t.zero_extend(amount, amount.width().max(32));
    let reduced = t.binary(
        Binary::URem,
        wide,
        Term::constant(width.into(), wide.width()),
    );
    let reduced = t.resize(reduced, width);
    (reduced, t.sub(Term::constant(width.into(), width), reduced))
}

fn funnel_left(t: &mut Terms, high: Term, low: Term, amount: Term) -> Term {
    let (amount, rest) = funnel_amounts(t, amount, high.width());
    let (upper, lower) = (t.shl(high, amount), t.lshr(low, rest));
    t.or(upper, lower)
}

fn funnel_right(t: &mut Terms, high: Term, low: Term, amount: Term) -> Term {
    let (amount, rest) = funnel_amounts(t, amount, high.width());
    let (upper, lower) = (t.shl(high, rest), t.lshr(low, amount));
    t.or(upper, lower)
}

pub(super) fn least(t: &mut Terms, less: Binary, x: &[Term]) -> Term {
    x[1..].iter().fold(x[0], |best, &next| {
        let wins = t.binary(less, next, best);
        t.ite(wins, next, best)
    })
}

pub(super) fn greatest(t: &mut Terms, less: Binary, x: &[Term]) -> Term {
    x[1..].iter().fold(x[0], |best, &next| {
        let wins = t.binary(less, best, next);
        t.ite(wins, next, best)
    })
}

pub(super) fn distance(t: &mut Terms, less: Binary, x: &[Term]) -> Term {
    let (high, low) = (greatest(t, less, x), least(t, less, x));
    t.sub(high, low)
}

fn unsigned_saturating_add(t: &mut Terms, x: &[Term], _: u32) -> Term {
    let room = t.not(x[0]);
    let added = least(t, Binary::Ult, &[x[1], room]);
    t.add(x[0], added)
}

fn unsigned_saturating_sub(t: &mut Terms, x: &[Term], _: u32) -> Term {
    let taken = least(t, Binary::Ult, x);
    t.sub(x[0], taken)
}

/// It has overflowed if the result moved the wrong way for the second operand's sign.
fn signed_saturating(t: &mut Terms, op: Binary, x: &[Term]) -> Term {
    let width = x[0].width();
    let wrapped = t.binary(op, x[0], x[1]);
    let should_fall = match op {
        Binary::Add => t.slt(x[1], Term::zero(width)),
        _ => t.slt(Term::zero(width), x[1]),
    };
    let fell = t.slt(wrapped, x[0]);
    let is_exact = t.eq(fell, should_fall);
    let largest = t.not(sign_bit(width));
    let limit = t.ite(should_fall, sign_bit(width), largest);
    t.ite(is_exact, wrapped, limit)
}

fn swap_bytes(t: &mut Terms, x: &[Term], width: u32) -> Term {
    let first = t.extract(x[0], 7, 0);
    (8..width).step_by(8).fold(first, |high, low| {
        let byte = t.extract(x[0], low + 7, low);
        t.concat(high, byte)
    })
}

fn count(t: &mut Terms, bits: fn(&mut Terms, Term) -> Term, x: &[Term], width: u32) -> Term {
    let counted = bits(t, x[0]);
    t.resize(counted, width)
}

fn with_sign(t: &mut Terms, magnitude: Term, signed: Term) -> Term {
    let sign = t.extract(signed, signed.width() - 1, signed.width() - 1);
    let rest = t.resize(magnitude, magnitude.width() - 1);
    t.concat(sign, rest)
}

fn any_extend(call: &mut Call) -> Vec<Element> {
    call.each(1, |call, x, width| {
        let upper = call.choose(width - x[0].width());
        call.terms.concat(upper, x[0])
    })
}

fn extend_in_register(call: &mut Call) -> Vec<Element> {
    let kept = call.type_operand().element_width;
    call.each(1, |call, x, width| {
        let low = call.terms.resize(x[0], kept);
        call.terms.sign_extend(low, width)
    })
}

pub(super) fn compare(call: &mut Call) -> Vec<Element> {
    let condition = call.condition_operand();
    match call.types[0].is_some_and(|of| of.is_integer()) {
        true => call.each(2, |call, x, _| condition.test(call.terms, x[0], x[1])),
        false => float::each(call, 2, |f, x| float::compare(f, condition.name, x)),
    }
}

/// Poison in the arm that is not chosen goes no further.
fn choose_arm(t: &mut Terms, condition: Element, a: Element, b: Element) -> Element {
    let chosen_is_poison = t.ite(condition.bits, a.poison, b.poison);
    Element {
        bits: t.ite(condition.bits, a.bits, b.bits),
        poison: t.or(condition.poison, chosen_is_poison),
    }
}

fn select(call: &mut Call, condition: Element, first_arm: usize) -> Vec<Element> {
    let arms = call.operands[first_arm]
        .iter()
        .zip(call.operands[first_arm + 1]);
    arms.map(|(&a, &b)| choose_arm(call.terms, condition, a, b))
        .collect()
}

fn undefined(call: &mut Call) -> Vec<Element> {
    let of = call.result;
    (0..of.elements())
        .map(|_| Element::new(call.choose(of.element_width)))
        .collect()
}

fn freeze(call: &mut Call) -> Vec<Element> {
    let others = undefined(call);
    let pairs = call.operands[0].iter().zip(others);
    pairs
        .map(|(x, other)| Element::new(call.terms.ite(x.poison, other.bits, x.bits)))
        .collect()
}

/// An element is poison if any of its bits came from poison.
fn bitcast(call: &mut Call) -> Vec<Element> {
    let (from, width) = (call.operands[0], call.result.element_width);
    let from_width = from[0].bits.width();
    let parts: Vec<Term> = from.iter().map(|element| element.bits).collect();
    let element = |index: u32| {
        let (low, high) = (index * width, index * width + width - 1);
        let overlapped = &from[(low / from_width) as usize..=(high / from_width) as usize];
        Element {
            bits: slice(call.terms, &parts, low, width),
            poison: call
                .terms
                .any(overlapped.iter().map(|element| element.poison)),
        }
    };
    (0..call.result.elements()).map(element).collect()
}

/// For each position, whether the index picks it. Poison if the index is poison or out of range.
fn picks(t: &mut Terms, index: Element, length: usize) -> Vec<Element> {
    let is_outside = is_at_least(t, index.bits, length as u32);
    let poison = t.or(index.poison, is_outside);
    let wide = t.zero_extend(index.bits, index.bits.width().max(32));
    let pick = |position| Element {
        bits: t.eq(wide, Term::constant(position, wide.width())),
        poison,
    };
    (0..length as u128).map(pick).collect()
}

fn extract_element(call: &mut Call) -> Vec<Element> {
    let vector = call.operands[0];
    let picks = picks(call.terms, call.operands[1][0], vector.len());
    let pairs = picks.into_iter().zip(vector);
    vec![pairs.fold(vector[0], |other, (pick, &x)| {
        choose_arm(call.terms, pick, x, other)
    })]
}

fn insert_element(call: &mut Call) -> Vec<Element> {
    let (vector, new) = (call.operands[0], call.operands[1][0]);
    let picks = picks(call.terms, call.operands[2][0], vector.len());
    let pairs = picks.into_iter().zip(vector);
    pairs
        .map(|(pick, &old)| choose_arm(call.terms, pick, new, old))
        .collect()
}
