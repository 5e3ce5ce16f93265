//! Flags such as `nsw`. Each is a promise, and a node that breaks it gives poison.

use super::generic::{Extension, is_zero, shift};
use super::{Definition, Formula, float};
use crate::term::{Binary, Term, Terms};

#[derive(Debug)]
pub struct Flag {
    pub name: &'static str,
    /// `None` for a fast-math flag, which any float arithmetic or comparison may have.
    node: Option<&'static str>,
    /// It is defined through arithmetic of twice the width.
    pub doubles_width: bool,
    pub(in crate::tablegen) is_broken: Test,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::tablegen) enum Test {
    OfOperands(Formula),
    OfEachFloat(float::Formula),
}

const fn flag(node: &'static str, name: &'static str, is_broken: Formula) -> Flag {
    Flag {
        name,
        node: Some(node),
        doubles_width: false,
        is_broken: Test::OfOperands(is_broken),
    }
}

const fn fast_math(name: &'static str, is_broken: float::Formula) -> Flag {
    Flag {
        name,
        node: None,
        doubles_width: false,
        is_broken: Test::OfEachFloat(is_broken),
    }
}

const fn no_wrap(node: &'static str, name: &'static str, is_broken: Formula) -> Flag {
    Flag {
        doubles_width: true,
        ..flag(node, name, is_broken)
    }
}

#[rustfmt::skip]
static FLAGS: &[Flag] = &[
    no_wrap("add", "nuw", |t, x, _| wraps(t, Binary::Add, Terms::zero_extend, x)),
    no_wrap("add", "nsw", |t, x, _| wraps(t, Binary::Add, Terms::sign_extend, x)),
    no_wrap("sub", "nuw", |t, x, _| wraps(t, Binary::Sub, Terms::zero_extend, x)),
    no_wrap("sub", "nsw", |t, x, _| wraps(t, Binary::Sub, Terms::sign_extend, x)),
    no_wrap("mul", "nuw", |t, x, _| wraps(t, Binary::Mul, Terms::zero_extend, x)),
    no_wrap("mul", "nsw", |t, x, _| wraps(t, Binary::Mul, Terms::sign_extend, x)),
    flag("shl", "nuw", |t, x, _| loses_bits(t, Binary::Shl, Binary::LShr, x)),
    flag("shl", "nsw", |t, x, _| loses_bits(t, Binary::Shl, Binary::AShr, x)),
    flag("srl", "exact", |t, x, _| loses_bits(t, Binary::LShr, Binary::Shl, x)),
    flag("sra", "exact", |t, x, _| loses_bits(t, Binary::AShr, Binary::Shl, x)),
    flag("udiv", "exact", |t, x, _| gives_any_bit(t, Binary::URem, x)),
    flag("sdiv", "exact", |t, x, _| gives_any_bit(t, Binary::SRem, x)),
    flag("or", "disjoint", |t, x, _| gives_any_bit(t, Binary::And, x)),
    flag("zext", "nneg", |t, x, _| t.slt(x[0], Term::zero(x[0].width()))),
    flag("trunc", "nuw", |t, x, w| does_not_fit(t, Terms::zero_extend, x[0], w)),
    flag("trunc", "nsw", |t, x, w| does_not_fit(t, Terms::sign_extend, x[0], w)),
    fast_math("nnan", |f, x| f.has_nan(x)),
    fast_math("ninf", |f, x| f.is_infinite(x[0])),
];

impl Flag {
    pub fn exists(name: &str) -> bool {
        FLAGS.iter().any(|flag| flag.name == name)
    }

    pub fn of(node: &Definition, name: &str) -> Option<&'static Flag> {
        let takes_fast_math = node.is_float_arithmetic() || node.profile.compares();
        let fits = |flag: &Flag| flag.node.map_or(takes_fast_math, |own| own == node.name);
        FLAGS.iter().find(|flag| flag.name == name && fits(flag))
    }
}

fn does_not_fit(t: &mut Terms, extend: Extension, value: Term, width: u32) -> Term {
    let narrow = t.resize(value, width);
    let restored = extend(t, narrow, value.width());
    t.ne(restored, value)
}

fn wraps(t: &mut Terms, op: Binary, extend: Extension, x: &[Term]) -> Term {
    let width = x[0].width();
    let (a, b) = (extend(t, x[0], 2 * width), extend(t, x[1], 2 * width));
    let exact = t.binary(op, a, b);
    does_not_fit(t, extend, exact, width)
}

fn loses_bits(t: &mut Terms, there: Binary, back: Binary, x: &[Term]) -> Term {
    let moved = shift(t, there, x);
    let restored = shift(t, back, &[moved, x[1]]);
    t.ne(restored, x[0])
}

fn gives_any_bit(t: &mut Terms, op: Binary, x: &[Term]) -> Term {
    let result = t.binary(op, x[0], x[1]);
    let is_empty = is_zero(t, result);
    t.not(is_empty)
}
