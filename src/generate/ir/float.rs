//! Floats: source modifiers, clamps, classes, and conversions of narrow integers.

use super::bits;
use super::draft::{Draft, WORD, width};
use crate::generate::Dice;
use crate::ir::Intrinsic::*;
use crate::ir::{Cast, Flags, FloatOperator, Op, Operand, Type};

const FLAGS: [Flags; 2] = [Flags::NNAN, Flags::NINF];

fn other_float(d: &mut Draft, like: &Type) -> Type {
    like.with_element(Type::Float(d.dice.pick(d.repertoire.formats())))
}

pub fn operation(d: &mut Draft, ty: &Type) -> Option<Operand> {
    use FloatOperator::{Add, Mul, Sub};
    let a = d.value(ty);
    let result = match d.dice.below(8) {
        0 => {
            let (b, c) = (d.value_or_constant(ty), d.value_or_constant(ty));
            d.call(Fma, ty, &[&a, &b, &c])?
        }
        1 => {
            let which = d.dice.pick(&[
                Floor,
                Ceil,
                Trunc,
                Rint,
                RoundEven,
                Round,
                Canonicalize,
                Canonicalize,
            ]);
            d.call(which, ty, &[&a])?
        }
        2 => {
            let exponent = d.value_or_constant(&ty.with_element(WORD));
            d.call(Ldexp, ty, &[&a, &exponent])?
        }
        _ => {
            let (b, op) = (d.value_or_constant(ty), d.dice.pick(&[Add, Sub, Mul]));
            let operands = if d.dice.one_in(3) { [&b, &a] } else { [&a, &b] };
            d.emit(Op::Float(op), &operands)
        }
    };
    d.perhaps_flag(&FLAGS);
    Some(result)
}

pub fn sign(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let a = d.value(ty);
    match d.dice.below(5) {
        0 | 1 => Some(d.emit(Op::Float(FloatOperator::Neg), &[&a])),
        2 | 3 => d.call(FAbs, ty, &[&a]),
        _ => {
            let b = d.value_or_constant(ty);
            let operands = if d.dice.bool() { [&b, &a] } else { [&a, &b] };
            d.call(CopySign, ty, &operands)
        }
    }
}

/// Nested minima and maxima, as intrinsics or as selects.
pub fn extreme(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let pair = d.dice.pick(&[
        [MinNum, MaxNum],
        [MinNum, MaxNum],
        [Minimum, Maximum],
        [MinimumNum, MaximumNum],
    ]);
    let mut value = d.value(ty);
    for _ in 0..d.dice.pick(&[1, 2, 2]) {
        let bound = if d.dice.bool() {
            d.constant(ty)
        } else {
            d.value(ty)
        };
        value = if d.dice.one_in(3) {
            let outcomes = d.dice.u8(1..15);
            let condition = d.emit(Op::FCmp(outcomes), &[&value, &bound]);
            d.emit(Op::Select, &[&condition, &value, &bound])
        } else {
            let which = d.dice.pick(&pair);
            d.call(which, ty, &[&value, &bound])?
        };
        d.perhaps_flag(&FLAGS);
    }
    Some(value)
}

pub fn converted(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let from = other_float(d, ty);
    if from != *ty && d.dice.bool() {
        let cast = if width(&from) < width(ty) {
            Cast::FpExt
        } else {
            Cast::FpTrunc
        };
        let x = d.value(&from);
        return Some(d.cast(cast, &x, ty));
    }
    let from = ty.with_element(Type::Int(d.dice.pick(&[1, 8, 16, 32, 32, 32, 64])));
    let (bits, is_signed) = (d.dice.pick(&[8, 8, 9, 16, 24, 64]), d.dice.one_in(3));
    let (x, cast) = (
        bits::narrow(d, &from, bits, is_signed),
        d.dice.pick(&[Cast::UiToFp, Cast::SiToFp]),
    );
    Some(d.cast(cast, &x, ty))
}

pub fn to_integer(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let from = other_float(d, ty);
    let x = matches!(width(ty), 8 | 16 | 32 | 64).then(|| d.value(&from))?;
    match d.dice.below(4) {
        0 => d.call(FpToSiSat, ty, &[&x]),
        1 => d.call(FpToUiSat, ty, &[&x]),
        2 => Some(d.cast(Cast::FpToSi, &x, ty)),
        _ => Some(d.cast(Cast::FpToUi, &x, ty)),
    }
}

pub fn test(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let tested = other_float(d, ty);
    let a = d.value(&tested);
    if d.dice.one_in(3) {
        let classes = d.dice.below(1024) & d.dice.pick(&[0x3ff, 0x207, 0x3fc]);
        return d.call(
            IsFpClass,
            ty,
            &[&a, &Operand::constant(&WORD, classes.into())],
        );
    }
    let (b, outcomes) = (d.value_or_constant(&tested), d.dice.u8(1..15));
    Some(d.emit(Op::FCmp(outcomes), &[&a, &b]))
}
