//! Comparisons, selects, and trees of bitwise operations that share their terms.

use super::draft::{Draft, width};
use crate::generate::Dice;
use crate::ir::IntegerOp::*;
use crate::ir::{Flags, Op, Operand, Predicate, Type};

pub fn comparison(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let compared = ty.with_element(Type::Int(d.integer_width()));
    let a =
        (ty.lanes().is_none() || width(&compared).is_power_of_two()).then(|| d.value(&compared))?;
    Some(test_of(d, &a))
}

fn test_of(d: &mut Draft, a: &Operand) -> Operand {
    let b = match d.dice.below(4) {
        0 => Operand::constant(&a.ty, d.dice.pick(&[0, 0, !0])),
        1 => d.constant(&a.ty),
        _ => d.value(&a.ty),
    };
    let b = if b == *a { d.constant(&a.ty) } else { b };
    let predicates = if d.dice.one_in(4) {
        &Predicate::ALL[..2]
    } else {
        Predicate::ALL
    };
    let predicate = d.dice.pick(predicates);
    let result = d.emit(Op::ICmp(predicate), &[a, &b]);
    d.perhaps_flag(&[Flags::SAMESIGN]);
    result
}

/// Each operation takes its operands from the leaves and from the operations before it.
pub fn tree(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let leaves = d.dice.pick(&[2, 3, 3, 4]);
    let mut terms: Vec<Operand> = (0..leaves).map(|_| d.value(ty)).collect();
    if width(ty) > 1 && d.dice.one_in(4) {
        terms.insert(0, d.constant(ty));
    }
    for _ in 0..d.dice.u32(1..=7) {
        let last = terms.len() - 1;
        let [a, b] =
            [last - d.dice.usize(..2), d.dice.usize(..last)].map(|at| match d.dice.one_in(6) {
                true => d.with(Xor, &terms[at], !0),
                false => terms[at].clone(),
            });
        let op = d.dice.pick(&[And, Or, Xor]);
        terms.push(d.binary(op, &a, &b));
    }
    terms.pop()
}

pub fn select(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let condition = if d.dice.bool() {
        ty.with_element(Type::BOOL)
    } else {
        Type::BOOL
    };
    let (condition, a, b) = (
        d.value(&condition),
        d.value_or_constant(ty),
        d.value_or_constant(ty),
    );
    (a != b).then(|| d.emit(Op::Select, &[&condition, &a, &b]))
}

/// A select whose condition tests what one of its arms is made from.
pub fn guarded(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let arm = d.value(ty);
    let maker = d
        .blocks
        .last()?
        .instructions
        .iter()
        .find(|it| it.name.as_ref() == arm.name() && it.op != Op::Phi)?;
    let is_testable = |operand: &&Operand| operand.name().is_some() && operand.ty == *ty;
    let tested = maker
        .operands
        .iter()
        .find(is_testable)
        .unwrap_or(&arm)
        .clone();
    let condition = test_of(d, &tested);
    let other = match d.dice.below(4) {
        0 => tested,
        1 => d.constant(ty),
        _ => Operand::constant(ty, d.dice.pick(&[0, !0, !0, width(ty).into()])),
    };
    let arms = if d.dice.bool() {
        [&arm, &other]
    } else {
        [&other, &arm]
    };
    Some(d.emit(Op::Select, &[&condition, arms[0], arms[1]]))
}

/// A boolean as a number or as a mask.
pub fn widened(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let bit = d.value(&ty.with_element(Type::BOOL));
    let (wide, op) = (
        d.resize_somehow(&bit, ty),
        d.dice.pick(&[Add, Sub, And, Or, Xor]),
    );
    if d.dice.one_in(3) {
        return Some(wide);
    }
    let other = d.value(ty);
    Some(d.binary(op, &other, &wide))
}
