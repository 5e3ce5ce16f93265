//! Integer intrinsics that stand for one instruction.
//!
//! LLVM says little of them beyond that, so a proof mostly shows that the right opcode gets the
//! right operands.

use super::Profile::*;
use super::Semantics::*;
use super::generic::{Extension, distance, greatest, is_zero, least};
use super::{Class, Definition, Profile, Semantics, node};
use crate::tablegen::meaning::{Call, Element};
use crate::term::{Binary, Term, Terms};

const PACK: Profile = Fixed(&["v2i16", "i32", "i32"]);
const DOT_OF_HALVES: Profile = Fixed(&["i32", "v2i16", "v2i16", "i32", "i1"]);
const DOT: Profile = Fixed(&["i32", "i32", "i32", "i32", "i1"]);

#[rustfmt::skip]
pub static NODES: &[Definition] = &[
    node("AMDGPUperm", &["AMDGPUISD::PERM", "int_amdgcn_perm"], Word(3), Total(permute)),
    node("AMDGPUpk_i16_i32", &["AMDGPUISD::CVT_PK_I16_I32", "int_amdgcn_cvt_pk_i16"], PACK, Custom(|call| pack(call, true))),
    node("AMDGPUpk_u16_u32", &["AMDGPUISD::CVT_PK_U16_U32", "int_amdgcn_cvt_pk_u16"], PACK, Custom(|call| pack(call, false))),

    intrinsic(&["int_amdgcn_alignbyte"], Word(3), Total(align_bytes)),
    intrinsic(&["int_amdgcn_lerp"], Word(3), Total(average_bytes)),
    intrinsic(&["int_amdgcn_bitop3"], Shift(3), Total(truth_table)),
    intrinsic(&["int_amdgcn_sad_u8"], Word(3), Total(|t, x, _| sum_of_distances(t, x, 8, 0, false))),
    intrinsic(&["int_amdgcn_sad_hi_u8"], Word(3), Total(|t, x, _| sum_of_distances(t, x, 8, 16, false))),
    intrinsic(&["int_amdgcn_sad_u16"], Word(3), Total(|t, x, _| sum_of_distances(t, x, 16, 0, false))),
    intrinsic(&["int_amdgcn_msad_u8"], Word(3), Total(|t, x, _| sum_of_distances(t, x, 8, 0, true))),

    intrinsic(&["int_amdgcn_udot2"], DOT_OF_HALVES, Custom(|call| dot(call, 16, false))),
    intrinsic(&["int_amdgcn_sdot2"], DOT_OF_HALVES, Custom(|call| dot(call, 16, true))),
    intrinsic(&["int_amdgcn_udot4"], DOT, Custom(|call| dot(call, 8, false))),
    intrinsic(&["int_amdgcn_sdot4"], DOT, Custom(|call| dot(call, 8, true))),
    intrinsic(&["int_amdgcn_udot8"], DOT, Custom(|call| dot(call, 4, false))),
    intrinsic(&["int_amdgcn_sdot8"], DOT, Custom(|call| dot(call, 4, true))),
];

const fn intrinsic(
    name: &'static [&'static str],
    profile: Profile,
    meaning: Semantics,
) -> Definition {
    node(name[0], name, profile, meaning).class(Class::Intrinsic)
}

/// The lowest first.
fn fields(t: &mut Terms, whole: Term, width: u32) -> Vec<Term> {
    let lows = (0..whole.width()).step_by(width as usize);
    lows.map(|low| t.extract(whole, low + width - 1, low))
        .collect()
}

fn join(t: &mut Terms, parts: &[Term]) -> Term {
    (parts[1..].iter()).fold(parts[0], |low, &high| t.concat(high, low))
}

/// A selector picks one of eight bytes, the sign of one of four halves, zeros, or ones.
fn permute(t: &mut Terms, x: &[Term], _: u32) -> Term {
    let pair = t.concat(x[0], x[1]);
    let mut table = fields(t, pair, 8);
    for top in [15, 31, 47, 63] {
        let sign = t.extract(pair, top, top);
        table.push(t.sign_extend(sign, 8));
    }
    table.push(Term::zero(8));
    let selectors = fields(t, x[2], 8).into_iter();
    let bytes = selectors.map(|selector| {
        (0..)
            .zip(&table)
            .fold(Term::ones(8), |other, (index, &byte)| {
                let is_picked = t.eq(selector, Term::constant(index, 8));
                t.ite(is_picked, byte, other)
            })
    });
    let bytes: Vec<Term> = bytes.collect();
    join(t, &bytes)
}

/// To the nearest number of `width` bits.
fn saturate(t: &mut Terms, value: Term, width: u32, is_signed: bool) -> Term {
    let constant = |number: i128| Term::constant(number as u128, value.width());
    let limited = if is_signed {
        let raised = greatest(t, Binary::Slt, &[value, constant(-1 << (width - 1))]);
        least(t, Binary::Slt, &[raised, constant((1 << (width - 1)) - 1)])
    } else {
        least(t, Binary::Ult, &[value, constant((1 << width) - 1)])
    };
    t.resize(limited, width)
}

fn pack(call: &mut Call, is_signed: bool) -> Vec<Element> {
    let half = |operand: &&[Element]| Element {
        bits: saturate(call.terms, operand[0].bits, 16, is_signed),
        poison: operand[0].poison,
    };
    call.operands.iter().map(half).collect()
}

fn align_bytes(t: &mut Terms, x: &[Term], _: u32) -> Term {
    let (pair, bytes) = (t.concat(x[0], x[1]), t.resize(x[2], 2));
    let bits = t.concat(bytes, Term::zero(3));
    let bits = t.zero_extend(bits, 64);
    let shifted = t.lshr(pair, bits);
    t.resize(shifted, 32)
}

/// The lowest bit of each byte of the third operand says whether to round up.
fn average_bytes(t: &mut Terms, x: &[Term], _: u32) -> Term {
    let [a, b, c] = [0, 1, 2].map(|operand| fields(t, x[operand], 8));
    let averages = (0..4).map(|at| {
        let addends = [a[at], b[at], t.resize(c[at], 1)].map(|addend| t.zero_extend(addend, 9));
        let sum = (addends.into_iter()).fold(Term::zero(9), |sum, addend| t.add(sum, addend));
        t.extract(sum, 8, 1)
    });
    let averages: Vec<Term> = averages.collect();
    join(t, &averages)
}

/// The first operand gives the highest bit of an index into the table.
fn truth_table(t: &mut Terms, x: &[Term], width: u32) -> Term {
    let table = t.resize(x[3], 8);
    (0..8).fold(Term::zero(width), |result, row| {
        let entry = t.extract(table, row, row);
        let matching = (0..3).fold(t.sign_extend(entry, width), |matching, operand| {
            let is_set = row >> (2 - operand) & 1 == 1;
            let bits = if is_set {
                x[operand]
            } else {
                t.not(x[operand])
            };
            t.and(matching, bits)
        });
        t.or(result, matching)
    })
}

/// If `is_masked`, a field that is 0 in the second operand adds nothing.
fn sum_of_distances(t: &mut Terms, x: &[Term], width: u32, shift: u128, is_masked: bool) -> Term {
    let pairs = fields(t, x[0], width)
        .into_iter()
        .zip(fields(t, x[1], width));
    let sum = pairs.fold(Term::zero(32), |sum, (a, b)| {
        let (apart, is_blank) = (distance(t, Binary::Ult, &[a, b]), is_zero(t, b));
        let is_skipped = t.and(is_blank, Term::bool(is_masked));
        let apart = t.ite(is_skipped, Term::zero(width), apart);
        let apart = t.zero_extend(apart, 32);
        t.add(sum, apart)
    });
    let sum = t.shl(sum, Term::constant(shift, 32));
    t.add(sum, x[2])
}

/// The last operand says whether the sum saturates.
fn dot(call: &mut Call, width: u32, is_signed: bool) -> Vec<Element> {
    const EXACT: u32 = 35;
    let t = &mut *call.terms;
    let extend: Extension = if is_signed {
        Terms::sign_extend
    } else {
        Terms::zero_extend
    };
    let [a, b, addend, clamps] = [0, 1, 2, 3].map(|operand| {
        let parts: Vec<Term> = call.operands[operand].iter().map(|x| x.bits).collect();
        join(t, &parts)
    });
    let pairs = fields(t, a, width).into_iter().zip(fields(t, b, width));
    let sum = pairs.fold(extend(t, addend, EXACT), |sum, (a, b)| {
        let (a, b) = (extend(t, a, EXACT), extend(t, b, EXACT));
        let product = t.mul(a, b);
        t.add(sum, product)
    });
    let (saturated, wrapped) = (saturate(t, sum, 32, is_signed), t.resize(sum, 32));
    vec![Element {
        bits: t.ite(clamps, saturated, wrapped),
        poison: t.any(call.operands.concat().iter().map(|x| x.poison)),
    }]
}
