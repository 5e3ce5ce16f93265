//! Sums, products, carries, clamps and quotients.

use super::bits::{field, narrow};
use super::draft::{Draft, width};
use crate::generate::Dice;
use crate::ir::IntegerOp::*;
use crate::ir::Intrinsic::{self, *};
use crate::ir::{Op, Operand, Predicate, Type};

pub fn operation(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let op = d.dice.pick(&[Add, Add, Sub, Sub, And, Or, Xor]);
    let (a, b) = (d.value(ty), d.value_or_constant(ty));
    let (a, b) = if op == Sub && d.dice.bool() {
        (b, a)
    } else {
        (a, b)
    };
    (a != b).then(|| d.binary(op, &a, &b))
}

pub fn plain_product(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let (a, b) = (d.value(ty), d.value_or_constant(ty));
    Some(d.binary(Mul, &a, &b))
}

/// Two values that mostly fit in the same number of bits, in the same way.
fn narrow_pair(d: &mut Draft, ty: &Type, limits: &[u32]) -> [Operand; 2] {
    let (limit, is_signed) = (d.dice.pick(limits), d.dice.bool());
    [false, true].map(|is_second| {
        if is_second && d.dice.one_in(5) {
            return d.value_or_constant(ty);
        }
        let bits = limit + d.dice.pick(&[1, 1, 1, 1, 0, 2]) - 1;
        let is_signed = is_signed != d.dice.one_in(6);
        narrow(d, ty, bits, is_signed)
    })
}

pub fn product(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let [a, b] = narrow_pair(d, ty, &[8, 12, 16, 24, 24, 24, 32, 32, 64]);
    let product = d.binary(Mul, &a, &b);
    if d.dice.bool() {
        return Some(product);
    }
    let (addend, op) = (d.value_or_constant(ty), d.dice.pick(&[Add, Add, Add, Sub]));
    Some(d.binary(op, &product, &addend))
}

pub fn upper_product(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let bits = width(ty);
    let wide = Type::Int(if bits <= 32 || bits == 64 && d.dice.one_in(4) {
        2 * bits
    } else {
        bits
    });
    let is_signed = d.dice.bool();
    let factors = narrow_pair(d, ty, &[16, 24, 24, 32, 64]);
    let [a, b] = factors.map(|factor| d.resize(&factor, &wide, is_signed));
    let product = d.binary(Mul, &a, &b);
    let amount = if d.dice.one_in(4) {
        d.count(width(&wide))
    } else {
        width(&wide) / 2
    };
    let op = d.dice.pick(&[LShr, AShr]);
    let upper = d.with(op, &product, amount.into());
    Some(d.resize(&upper, ty, false))
}

/// Of the fields of two words.
pub fn sum_of_products(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let (each, is_signed) = (d.dice.pick(&[8, 8, 8, 8, 16, 4]), d.dice.bool());
    let whole = Type::Int(d.dice.pick(&[32, 32, 32, 64]));
    let words = [d.input(&whole), d.input(&whole)];
    let mut sum = (!d.dice.one_in(4)).then(|| d.value(ty));
    for index in 0..d.dice.pick(&[2, 2, 3, 4, 4]) {
        let [a, b] = [0, 1].map(|side| {
            let index = if d.dice.one_in(6) {
                d.dice.below(8)
            } else {
                index
            };
            let is_signed = is_signed != d.dice.one_in(12);
            field(
                d,
                &words[side],
                index * each % width(&whole),
                each,
                is_signed,
                ty,
            )
        });
        let product = d.binary(Mul, &a, &b);
        let op = if d.dice.one_in(8) {
            d.dice.pick(&[Sub, Or, Xor])
        } else {
            Add
        };
        sum = Some(sum.map_or(product.clone(), |sum| d.binary(op, &sum, &product)));
    }
    sum
}

/// The result and whether it overflowed, by an intrinsic or by a comparison.
fn checked(d: &mut Draft, a: &Operand, b: &Operand, which: Intrinsic) -> Option<[Operand; 2]> {
    if matches!(which, UAddO | USubO) && d.dice.one_in(3) {
        let result = d.binary(if which == UAddO { Add } else { Sub }, a, b);
        let compared = if which == UAddO { [&result, a] } else { [a, b] };
        let overflow = d.emit(Op::ICmp(Predicate::Ult), &compared);
        return Some([result, overflow]);
    }
    let ty = Type::Struct(vec![a.ty.clone(), a.ty.with_element(Type::BOOL)], false);
    let pair = d.call(which, &ty, &[a, b])?;
    Some([0, 1].map(|index| d.emit(Op::ExtractValue(vec![index]), &[&pair])))
}

fn checked_kind(d: &mut Draft) -> Intrinsic {
    d.dice.pick(&[
        UAddO, UAddO, UAddO, USubO, USubO, USubO, SAddO, SSubO, UMulO, SMulO,
    ])
}

/// Something plus or minus a bit, with the carry out.
fn with_carry_in(d: &mut Draft, ty: &Type) -> Option<[Operand; 2]> {
    let (which, a) = (checked_kind(d), d.value(ty));
    let b = match d.dice.below(3) {
        0 => d.value_or_constant(ty),
        _ => {
            let bit = d.value(&ty.with_element(Type::BOOL));
            let is_signed = d.dice.one_in(4);
            d.resize(&bit, ty, is_signed)
        }
    };
    checked(d, &a, &b, which)
}

pub fn overflow(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let operands = ty.with_element(Type::Int(d.integer_width()));
    with_carry_in(d, &operands).map(|[_, overflow]| overflow)
}

pub fn carry(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let [mut sum, mut carry] = with_carry_in(d, ty)?;
    for _ in 0..d.dice.below(3) {
        let (which, is_signed) = (checked_kind(d), d.dice.one_in(5));
        let bit = d.resize(&carry, ty, is_signed);
        if d.dice.bool() {
            let (other, op) = (d.value_or_constant(ty), d.dice.pick(&[Add, Sub]));
            sum = d.binary(op, &sum, &other);
        }
        [sum, carry] = checked(d, &sum, &bit, which)?;
    }
    let (bit, op) = (
        d.resize_somehow(&carry, ty),
        d.dice.pick(&[Add, Add, Sub, Sub, Xor, Or]),
    );
    Some(match d.dice.below(4) {
        0 => sum,
        1 => {
            let other = d.value_or_constant(ty);
            d.emit(Op::Select, &[&carry, &other, &sum])
        }
        _ => d.binary(op, &sum, &bit),
    })
}

fn extreme(
    d: &mut Draft,
    is_least: bool,
    is_signed: bool,
    a: &Operand,
    b: &Operand,
) -> Option<Operand> {
    use Predicate::*;
    let (intrinsic, predicates) = match (is_least, is_signed) {
        (true, true) => (SMin, [Slt, Sle]),
        (false, true) => (SMax, [Sgt, Sge]),
        (true, false) => (UMin, [Ult, Ule]),
        (false, false) => (UMax, [Ugt, Uge]),
    };
    if !d.dice.one_in(4) {
        return d.call(intrinsic, &a.ty, &[a, b]);
    }
    let predicate = d.dice.pick(&predicates);
    let condition = d.emit(Op::ICmp(predicate), &[a, b]);
    Some(d.emit(Op::Select, &[&condition, a, b]))
}

/// Nested minima and maxima. The bounds are often those of a narrower type, in either order.
pub fn clamp(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let is_wider = d.dice.one_in(3) && !d.repertoire.is_plain;
    let inner = if is_wider {
        ty.with_element(Type::Int((2 * width(ty)).max(d.integer_width()).min(64)))
    } else {
        ty.clone()
    };
    let bits = if is_wider && d.dice.bool() {
        width(ty)
    } else {
        d.count(width(&inner))
    };
    let half = 1u128 << (bits - 1);
    let limits = d
        .dice
        .pick(&[[half.wrapping_neg(), half - 1], [0, 2 * half - 1]]);
    let (mut is_least, is_signed, style) = (d.dice.bool(), !d.dice.one_in(3), d.dice.below(4));
    let mut value = d.value(&inner);
    for _ in 0..d.dice.pick(&[1, 2, 2, 2, 3]) {
        let bound = match style {
            0 => d.value(&inner),
            1 => d.constant(&inner),
            _ => Operand::constant(&inner, limits[usize::from(is_least != d.dice.one_in(8))]),
        };
        let is_signed = is_signed != d.dice.one_in(8);
        value = extreme(d, is_least, is_signed, &value, &bound)?;
        is_least ^= !d.dice.one_in(4);
    }
    Some(d.resize_somehow(&value, ty))
}

pub fn saturating(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let which = d.dice.pick(&[
        UAddSat, SAddSat, USubSat, SSubSat, UShlSat, SShlSat, SCmp, UCmp,
    ]);
    let a = d.value(ty);
    let b = match which {
        UShlSat | SShlSat => super::bits::amount(d, ty),
        _ => d.value_or_constant(ty),
    };
    d.call(which, ty, &[&a, &b])
}

/// An absolute value or difference, or an average.
pub fn distance(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let ([a, b], is_signed) = (narrow_pair(d, ty, &[8, 16, 32, 64, 64]), d.dice.bool());
    let result = match d.dice.below(4) {
        0 => {
            let [least, most] =
                [true, false].map(|is_least| extreme(d, is_least, is_signed, &a, &b));
            d.binary(Sub, &most?, &least?)
        }
        1 => {
            let (sum, rounding) = (d.binary(Add, &a, &b), d.dice.below(2));
            let sum = d.with(Add, &sum, rounding.into());
            d.with(if is_signed { AShr } else { LShr }, &sum, 1)
        }
        _ => {
            let signed = if d.dice.bool() {
                d.binary(Sub, &a, &b)
            } else {
                a
            };
            let is_poison = Operand::constant(&Type::BOOL, d.dice.one_in(4).into());
            d.call(Abs, ty, &[&signed, &is_poison])?
        }
    };
    let (other, op) = (d.value_or_constant(ty), d.dice.pick(&[Add, Sub]));
    Some(if d.dice.bool() {
        d.binary(op, &other, &result)
    } else {
        result
    })
}

pub fn division(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let [a, b] = narrow_pair(d, ty, &[8, 16, 23, 24, 24, 31, 32]);
    let b = match d.dice.below(6) {
        0 | 1 => d.constant(ty),
        2 => {
            let (power, amount) = (
                Operand::constant(ty, 1 << d.dice.below(4)),
                super::bits::amount(d, ty),
            );
            d.binary(Shl, &power, &amount)
        }
        _ => b,
    };
    let op = d.dice.pick(&[UDiv, SDiv, URem, SRem]);
    (b.bits() != Some(0)).then(|| d.binary(op, &a, &b))
}
