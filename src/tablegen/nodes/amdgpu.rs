//! The back end's own nodes, `AMDGPUISD::*`, and the intrinsics that mean the same.

use super::Profile::*;
use super::Semantics::*;
use super::generic::{Extension, compare, greatest, is_at_least, is_zero, least};
use super::{Class, Definition, node};
use crate::tablegen::meaning::{Call, Element};
use crate::term::{Binary, Term, Terms};

#[rustfmt::skip]
pub static NODES: &[Definition] = &[
    node("AMDGPUbfe_u32", &["AMDGPUISD::BFE_U32", "int_amdgcn_ubfe"], Word(3), Total(|t, x, _| field(t, Binary::LShr, x))),
    node("AMDGPUbfe_i32", &["AMDGPUISD::BFE_I32", "int_amdgcn_sbfe"], Word(3), Total(|t, x, _| field(t, Binary::AShr, x))),
    node("AMDGPUbfi", &["AMDGPUISD::BFI"], Uniform(3), Total(insert_bits)),
    // LLVM does not say what a width or an offset over 31 does, and never makes this node.
    node("AMDGPUbfm", &["AMDGPUISD::BFM"], Word(2), PoisonIf(either_too_far, field_mask)),

    node("AMDGPUcarry", &["AMDGPUISD::CARRY"], Word(2), Total(|t, x, _| {
        let sum = t.add(x[0], x[1]);
        borrow(t, sum, x[0])
    })),
    node("AMDGPUborrow", &["AMDGPUISD::BORROW"], Word(2), Total(|t, x, _| borrow(t, x[0], x[1]))),

    node("AMDGPUffbh_u32", &["AMDGPUISD::FFBH_U32"], Find, Total(|t, x, _| find(t, Terms::leading_zeros, x[0]))),
    node("AMDGPUffbl_b32", &["AMDGPUISD::FFBL_B32"], Find, Total(|t, x, _| find(t, Terms::trailing_zeros, x[0]))),
    node("AMDGPUffbh_i32", &["AMDGPUISD::FFBH_I32", "int_amdgcn_sffbh"], Word(1), Total(|t, x, _| {
        let signs = t.ashr(x[0], word(31));
        let unlike_sign = t.xor(x[0], signs);
        find(t, Terms::leading_zeros, unlike_sign)
    })),

    node("AMDGPUmul_u24", &["AMDGPUISD::MUL_U24", "int_amdgcn_mul_u24"], Multiply24,
        Total(|t, x, w| product24(t, Terms::zero_extend, x, w - 1, 0))),
    node("AMDGPUmul_i24", &["AMDGPUISD::MUL_I24", "int_amdgcn_mul_i24"], Multiply24,
        Total(|t, x, w| product24(t, Terms::sign_extend, x, w - 1, 0))),
    node("AMDGPUmulhi_u24", &["AMDGPUISD::MULHI_U24", "int_amdgcn_mulhi_u24"], Word(2),
        Total(|t, x, _| product24(t, Terms::zero_extend, x, 63, 32))),
    node("AMDGPUmulhi_i24", &["AMDGPUISD::MULHI_I24", "int_amdgcn_mulhi_i24"], Word(2),
        Total(|t, x, _| product24(t, Terms::sign_extend, x, 63, 32))),
    node("AMDGPUmad_u24", &["AMDGPUISD::MAD_U24"], Word(3), Total(|t, x, _| multiply_add24(t, Terms::zero_extend, x))),
    node("AMDGPUmad_i24", &["AMDGPUISD::MAD_I24"], Word(3), Total(|t, x, _| multiply_add24(t, Terms::sign_extend, x))),

    node("AMDGPUsmin3", &["AMDGPUISD::SMIN3"], Uniform(3), Total(|t, x, _| least(t, Binary::Slt, x))),
    node("AMDGPUumin3", &["AMDGPUISD::UMIN3"], Uniform(3), Total(|t, x, _| least(t, Binary::Ult, x))),
    node("AMDGPUsmax3", &["AMDGPUISD::SMAX3"], Uniform(3), Total(|t, x, _| greatest(t, Binary::Slt, x))),
    node("AMDGPUumax3", &["AMDGPUISD::UMAX3"], Uniform(3), Total(|t, x, _| greatest(t, Binary::Ult, x))),
    node("AMDGPUsmed3", &["AMDGPUISD::SMED3"], Uniform(3), Total(|t, x, _| median(t, Binary::Slt, x))),
    node("AMDGPUumed3", &["AMDGPUISD::UMED3"], Uniform(3), Total(|t, x, _| median(t, Binary::Ult, x))),

    node("AMDGPUsetcc", &["AMDGPUISD::SETCC"], Ballot, Custom(ballot)),

    // Only marks an address as already counted in words.
    node("AMDGPUdwordaddr", &["AMDGPUISD::DWORDADDR"], Word(1), Total(|_, x, _| x[0])).class(Class::Move),
];

fn word(value: u128) -> Term {
    Term::constant(value, 32)
}

/// As LLVM folds it: offset and width are taken modulo 32, an empty field is 0, and a field that
/// reaches the top of the word is a plain shift.
fn field(t: &mut Terms, shift_right: Binary, x: &[Term]) -> Term {
    let (offset, width) = (t.and(x[1], word(31)), t.and(x[2], word(31)));
    let end = t.add(offset, width);
    let (above, unwanted) = (t.sub(word(32), end), t.sub(word(32), width));
    let at_top = t.shl(x[0], above);
    let inside = t.binary(shift_right, at_top, unwanted);
    let shifted = t.binary(shift_right, x[0], offset);
    let (is_empty, reaches_top) = (is_zero(t, width), is_at_least(t, end, 32));
    let value = t.ite(reaches_top, shifted, inside);
    t.ite(is_empty, word(0), value)
}

/// A lane that is not active gives 0, and so do the bits past the wave.
fn ballot(call: &mut Call) -> Vec<Element> {
    let (Element { bits, poison }, lane) = (compare(call)[0], call.lane);
    let (width, t) = (call.result.width(), &mut *call.terms);
    let number = t.zero_extend(lane.number, lane.wave_size);
    let vote = t.and(bits, lane.is_active);
    let [vote, own] = [vote, Term::TRUE].map(|bit| {
        let bit = t.zero_extend(bit, lane.wave_size);
        t.shl(bit, number)
    });
    let others = t.not(own);
    *call.other_lanes = Some(t.resize(others, width));
    let bits = t.resize(vote, width);
    vec![Element { bits, poison }]
}

fn insert_bits(t: &mut Terms, x: &[Term], _: u32) -> Term {
    let others = t.not(x[0]);
    let (inserted, kept) = (t.and(x[0], x[1]), t.and(others, x[2]));
    t.or(inserted, kept)
}

fn either_too_far(t: &mut Terms, x: &[Term], _: u32) -> Term {
    let both = t.or(x[0], x[1]);
    is_at_least(t, both, 32)
}

fn field_mask(t: &mut Terms, x: &[Term], _: u32) -> Term {
    let above = t.shl(Term::ones(32), x[0]);
    let ones = t.not(above);
    t.shl(ones, x[1])
}

fn borrow(t: &mut Terms, a: Term, b: Term) -> Term {
    let is_less = t.ult(a, b);
    t.zero_extend(is_less, 32)
}

/// -1 if no bit is set.
fn find(t: &mut Terms, zeros: fn(&mut Terms, Term) -> Term, a: Term) -> Term {
    let (is_empty, count) = (is_zero(t, a), zeros(t, a));
    let count = t.resize(count, 32);
    t.ite(is_empty, Term::ones(32), count)
}

/// Bits `high` to `low` of the exact product of the operands' low 24 bits.
fn product24(t: &mut Terms, extend: Extension, x: &[Term], high: u32, low: u32) -> Term {
    let [a, b] = [x[0], x[1]].map(|operand| {
        let narrow = t.resize(operand, 24);
        extend(t, narrow, high + 1)
    });
    let product = t.mul(a, b);
    t.extract(product, high, low)
}

fn multiply_add24(t: &mut Terms, extend: Extension, x: &[Term]) -> Term {
    let product = product24(t, extend, x, 31, 0);
    t.add(product, x[2])
}

fn median(t: &mut Terms, less: Binary, x: &[Term]) -> Term {
    let (low, high) = (least(t, less, &x[..2]), greatest(t, less, &x[..2]));
    let capped = least(t, less, &[high, x[2]]);
    greatest(t, less, &[low, capped])
}
