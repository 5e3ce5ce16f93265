//! Shifts, masks, fields, byte picks, and values whose known bits or sign bits have a range.

use super::draft::{Draft, WORD, width};
use crate::generate::Dice;
use crate::ir::IntegerOp::*;
use crate::ir::Intrinsic::*;
use crate::ir::{Cast, Op, Operand, Type};
use crate::term::mask;

/// A value that fits in `bits` bits, which the compiler can learn in one of several ways.
pub fn narrow(d: &mut Draft, ty: &Type, bits: u32, is_signed: bool) -> Operand {
    let whole = width(ty);
    if bits >= whole {
        return d.value(ty);
    }
    let way = d.dice.below(8);
    if way < 3 && (matches!(bits, 1 | 8 | 16 | 32) || way == 0 && ty.lanes().is_none()) {
        let small = d.value(&ty.with_element(Type::Int(bits)));
        return d.resize(&small, ty, is_signed);
    }
    let (x, spare) = (d.value(ty), u128::from(whole - bits));
    match (way, is_signed) {
        (3 | 4, _) => d.with(if is_signed { AShr } else { LShr }, &x, spare),
        (5, true) => d.with(Or, &x, !0 << (bits - 1)),
        (5, false) => {
            let most = Operand::constant(ty, mask(bits));
            d.call(UMin, ty, &[&x, &most]).unwrap_or(x)
        }
        (_, true) => {
            let raised = d.with(Shl, &x, spare);
            d.with(AShr, &raised, spare)
        }
        (_, false) => d.with(And, &x, mask(bits)),
    }
}

pub fn range(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let (bits, is_signed) = (d.count(width(ty)), d.dice.bool());
    Some(narrow(d, ty, bits, is_signed))
}

/// For a shift. It is mostly known to be in range, and sometimes known to be in the upper half.
pub fn amount(d: &mut Draft, ty: &Type) -> Operand {
    let bits = width(ty);
    if !d.dice.one_in(3) {
        let amount = d.lanes_of(ty, |d| d.count(bits).into());
        d.numbers.extend(amount.bits());
        return amount;
    }
    let (x, most) = (d.value(ty), mask(bits.ilog2()));
    let kept = if d.dice.one_in(3) {
        most >> d.dice.below(3) | d.dice.pick(&[0, 1])
    } else {
        most
    };
    let masked = d.with(And, &x, kept);
    match d.dice.below(8) {
        0 if !d.repertoire.is_plain => x,
        1 => d.with(Or, &masked, most.div_ceil(2)),
        2 => d.binary(Sub, &Operand::constant(ty, bits.into()), &masked),
        3 => d.with(Xor, &masked, most),
        _ => masked,
    }
}

pub fn shift(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let (op, by) = (d.dice.pick(&[Shl, LShr, AShr]), amount(d, ty));
    let x = if by.name().is_some() && d.dice.one_in(4) {
        d.constant(ty)
    } else {
        d.value(ty)
    };
    Some(d.binary(op, &x, &by))
}

pub fn mask_off(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let x = d.value(ty);
    let mask = if d.dice.one_in(5) {
        let (bit, by) = (d.dice.pick(&[1, !0]), amount(d, ty));
        let shifted = d.binary(Shl, &Operand::constant(ty, bit), &by);
        d.with(if bit == 1 { Add } else { Xor }, &shifted, !0)
    } else {
        d.constant(ty)
    };
    let op = d.dice.pick(&[And, And, And, Or, Xor]);
    Some(d.binary(op, &x, &mask))
}

pub fn resized(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let from = ty.with_element(Type::Int(d.integer_width()));
    let is_usual = ty.lanes().is_none() || width(&from).is_power_of_two();
    let x = (from != *ty && is_usual).then(|| d.value(&from))?;
    Some(d.resize_somehow(&x, ty))
}

pub fn count(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let which = d
        .dice
        .pick(&[Ctpop, Ctlz, Ctlz, Cttz, Cttz, BitReverse, Bswap]);
    let x = (which != Bswap || width(ty).is_multiple_of(16)).then(|| d.value(ty))?;
    let is_poison = Operand::constant(&Type::BOOL, d.dice.one_in(3).into());
    match which {
        Ctlz | Cttz => d.call(which, ty, &[&x, &is_poison]),
        _ => d.call(which, ty, &[&x]),
    }
}

/// A funnel shift or a rotation, as an intrinsic or spelt out.
pub fn funnel(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let a = d.value(ty);
    let b = if d.dice.one_in(3) {
        a.clone()
    } else {
        d.value_or_constant(ty)
    };
    let by = if d.dice.one_in(4) {
        d.value_or_constant(ty)
    } else {
        amount(d, ty)
    };
    if !d.dice.one_in(3) {
        let which = d.dice.pick(&[Fshl, Fshr]);
        return d.call(which, ty, &[&a, &b, &by]);
    }
    let rest = d.binary(Sub, &Operand::constant(ty, width(ty).into()), &by);
    let (right, join) = (
        d.dice.pick(&[LShr, LShr, AShr]),
        d.dice.pick(&[Or, Or, Add, Xor]),
    );
    let (high, low) = (d.binary(Shl, &a, &by), d.binary(right, &b, &rest));
    Some(d.binary(join, &high, &low))
}

/// `bits` bits of a scalar from `low` up, extended or cut to `to`.
pub fn field(
    d: &mut Draft,
    from: &Operand,
    low: u32,
    bits: u32,
    is_signed: bool,
    to: &Type,
) -> Operand {
    let (whole, way) = (width(&from.ty), d.dice.below(4));
    let is_lane = matches!(bits, 8 | 16)
        && whole.is_multiple_of(bits)
        && whole > bits
        && low.is_multiple_of(bits);
    let small = if way == 0 && is_lane {
        let lanes = d.cast(
            Cast::Bit,
            from,
            &Type::Vector(whole / bits, Box::new(Type::Int(bits))),
        );
        d.emit(
            Op::ExtractElement,
            &[&lanes, &Operand::constant(&WORD, (low / bits).into())],
        )
    } else {
        let op = d.dice.pick(&[LShr, LShr, AShr]);
        let lowered = if low == 0 {
            from.clone()
        } else {
            d.with(op, from, low.into())
        };
        match way < 2 || is_signed {
            true => d.resize(&lowered, &Type::Int(bits), false),
            false => d.with(And, &lowered, mask(bits)),
        }
    };
    d.resize(&small, to, is_signed)
}

/// Bytes or halves of a few values, each moved to a place of its own.
pub fn pieces(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let sources = [0, 1].map(|_| {
        let from = if d.dice.bool() {
            ty.clone()
        } else {
            Type::Int(d.dice.pick(&[8, 16, 32, 64]))
        };
        d.value(&from)
    });
    let (whole, join) = (width(ty), d.dice.pick(&[Or, Or, Or, Or, Add, Xor]));
    let (mut at, mut joined) = (0, None);
    while at < whole {
        let bits = (d.dice.pick(&[8, 8, 16, 16, 24]) * whole.div_ceil(32)).min(whole - at);
        let source = &sources[d.dice.usize(..2)];
        let low = 8 * d.dice.below(width(&source.ty).div_ceil(8));
        let piece = if d.dice.bool() {
            let piece = field(d, source, low, bits, false, ty);
            if at == 0 {
                piece
            } else {
                d.with(Shl, &piece, at.into())
            }
        } else {
            let (source, low, right) = (
                d.resize_somehow(source, ty),
                low % whole,
                d.dice.pick(&[LShr, AShr]),
            );
            let moved = match low.cmp(&at) {
                std::cmp::Ordering::Less => d.with(Shl, &source, (at - low).into()),
                std::cmp::Ordering::Equal => source,
                std::cmp::Ordering::Greater => d.with(right, &source, (low - at).into()),
            };
            d.with(And, &moved, mask(bits) << at)
        };
        if !d.dice.one_in(10) {
            joined = Some(joined.map_or(piece.clone(), |joined| d.binary(join, &joined, &piece)));
        }
        at += bits;
    }
    joined
}

/// One of the back end's own.
pub fn intrinsic(d: &mut Draft, ty: &Type) -> Option<Operand> {
    #[rustfmt::skip]
    let which = d.dice.pick(&[
        Ubfe, Ubfe, Ubfe, Sbfe, Sbfe, Sbfe, Perm, Perm, Perm, MulU24, MulI24, MulHiU24, MulHiI24,
        Sffbh, AlignByte, Lerp, SadU8, SadHiU8, SadU16, MsadU8, CvtPkI16, CvtPkU16, UDot2, SDot2,
        UDot4, SDot4, UDot8, SDot8, SuDot4, SuDot8, BitOp3,
    ]);
    let halves = Type::Vector(2, Box::new(Type::Int(16)));
    let factor = if matches!(which, UDot2 | SDot2) {
        &halves
    } else {
        &WORD
    };
    let a = d.repertoire.has(which).then(|| d.value(factor))?;
    let bit = |d: &mut Draft| Operand::constant(&Type::BOOL, d.dice.bool().into());
    let count = |d: &mut Draft| match d.dice.below(8) {
        0 => d.value(&WORD),
        1 => Operand::constant(&WORD, 0),
        _ => Operand::constant(&WORD, d.count(34).into()),
    };
    let any = |d: &mut Draft| d.value_or_constant(&WORD);
    let operands = match which {
        Sffbh => vec![a],
        Ubfe | Sbfe => vec![a, count(d), count(d)],
        MulU24 | MulI24 | MulHiU24 | MulHiI24 | CvtPkI16 | CvtPkU16 => vec![a, any(d)],
        Perm => {
            let selectors = (0..4).fold(0, |all, _| all << 8 | u128::from(d.dice.below(15)));
            vec![a, any(d), Operand::constant(&WORD, selectors)]
        }
        BitOp3 => vec![
            a,
            any(d),
            any(d),
            Operand::constant(&WORD, d.dice.below(256).into()),
        ],
        UDot2 | SDot2 | UDot4 | SDot4 | UDot8 | SDot8 => {
            vec![a, d.value_or_constant(factor), any(d), bit(d)]
        }
        SuDot4 | SuDot8 => vec![bit(d), a, bit(d), any(d), any(d), bit(d)],
        _ => vec![a, any(d), any(d)],
    };
    let result = if matches!(which, CvtPkI16 | CvtPkU16) {
        &halves
    } else {
        &WORD
    };
    let result = d.call(which, result, &operands.iter().collect::<Vec<_>>())?;
    let word = d.cast(Cast::Bit, &result, &WORD);
    Some(d.resize_somehow(&word, ty))
}
