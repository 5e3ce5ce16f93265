//! Vectors: building them, taking them apart, and seeing them as other types.

use super::draft::{Draft, WORD, poison, width};
use crate::generate::Dice;
use crate::ir::Intrinsic::*;
use crate::ir::{Cast, IntegerOp, Layout, Op, Operand, Source, Type};

fn vector_of(count: u32, element: &Type) -> Type {
    Type::Vector(count, Box::new(element.clone()))
}

pub fn reinterpreted(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let bits = Layout::default().bits(ty);
    let element = match d.dice.one_in(4) {
        true => Type::Float(d.dice.pick(d.repertoire.formats())),
        false => Type::Int(d.dice.pick(&[8, 16, 16, 32, 64])),
    };
    let from = match bits / width(&element) {
        _ if !bits.is_multiple_of(width(&element)) => return None,
        1 => element,
        count @ ..=8 => vector_of(count, &element),
        _ => return None,
    };
    let x = (from != *ty).then(|| d.value(&from))?;
    Some(d.cast(Cast::Bit, &x, ty))
}

fn index(d: &mut Draft, count: u32) -> Operand {
    if !d.dice.one_in(5) {
        return Operand::constant(&WORD, d.dice.below(count).into());
    }
    let any = d.value(&WORD);
    d.with(IntegerOp::And, &any, (1 << count.ilog2()) - 1)
}

pub fn lane(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let count = d.dice.pick(&[2, 2, 3, 4, 4, 8]).min(128 / width(ty));
    let (vector, index) = (d.value(&vector_of(count, ty)), index(d, count));
    Some(d.emit(Op::ExtractElement, &[&vector, &index]))
}

pub fn reduction(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let which = d.dice.pick(&[
        ReduceAdd, ReduceAdd, ReduceMul, ReduceAnd, ReduceOr, ReduceXor, ReduceSMin, ReduceSMax,
        ReduceUMin, ReduceUMax,
    ]);
    let from = d.vector_type();
    let vector = d.value(&from);
    let result = d.call(which, from.element(), &[&vector])?;
    Some(d.resize_somehow(&result, ty))
}

/// From its lanes, or from another with one lane replaced.
pub fn built(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let count = ty.lanes()?;
    if count > 4 || d.dice.one_in(3) {
        let (vector, lane, index) = (
            d.value(ty),
            d.value_or_constant(ty.element()),
            index(d, count),
        );
        return Some(d.emit(Op::InsertElement, &[&vector, &lane, &index]));
    }
    Some((0..count).fold(poison(ty), |vector, at| {
        let lane = d.value_or_constant(ty.element());
        d.emit(
            Op::InsertElement,
            &[&vector, &lane, &Operand::constant(&WORD, at.into())],
        )
    }))
}

pub fn shuffled(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let count = if d.dice.bool() {
        ty.lanes()?
    } else {
        d.dice.pick(&[2, 3, 4])
    };
    let from = vector_of(count, ty.element());
    let (a, b) = (d.value(&from), d.value_or_constant(&from));
    let picks = (0..ty.lanes()?).map(|_| match d.dice.one_in(16) {
        true => poison(&WORD),
        false => Operand::constant(&WORD, d.dice.below(2 * count).into()),
    });
    let mask = Operand {
        source: Source::Members(picks.collect()),
        ty: ty.with_element(WORD),
    };
    Some(d.emit(Op::ShuffleVector, &[&a, &b, &mask]))
}
