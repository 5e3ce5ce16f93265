//! Loads, stores and atomics, at offsets on the limits of the instructions' fields.

use super::Wrapper;
use super::bits::narrow;
use super::draft::Draft;
use crate::generate::Dice;
use crate::ir::{Access, Flags, Instruction, IntegerOp, Layout, Op, Operand, Type, Update};

/// In bytes, the offset fields of the various formats hold about this many bits.
const OFFSET_BITS: [u32; 11] = [8, 10, 11, 12, 12, 13, 16, 20, 23, 24, 32];

/// A pointer, and how it is aligned.
fn address(d: &mut Draft, ty: &Type, writes: bool) -> (Operand, Access) {
    let space = match d.dice.pick(&[1, 1, 1, 3, 4]) {
        _ if d.repertoire.is_r600 => 1,
        4 if writes => 1,
        3 if d.wrapper == Wrapper::Shader => 1,
        space => space,
    };
    let layout = Layout {
        is_r600: d.repertoire.is_r600,
    };
    let mut pointer = d.parameter(&Type::Pointer(space));
    let alignment = layout.alignment(ty) >> if d.dice.one_in(6) { d.dice.below(3) } else { 0 };
    let (alignment, offsets) = (alignment.max(1), Type::Int(layout.bits(&pointer.ty)));
    for _ in 0..d.dice.below(3) {
        let limit = 1i128 << d.dice.pick(&OFFSET_BITS);
        let near =
            d.dice.pick(&[limit, limit, -limit, 0]) + d.dice.i128(-2..=2) * i128::from(alignment);
        let mut offset = Operand::constant(&offsets, near as u128);
        if d.dice.bool() {
            let (bits, is_signed) = (d.dice.pick(&[8, 16, 31, 32, 32]), d.dice.bool());
            let index = narrow(d, &offsets, bits, is_signed);
            let scaled = d.with(IntegerOp::Shl, &index, alignment.ilog2().into());
            offset = if d.dice.bool() {
                d.binary(IntegerOp::Add, &scaled, &offset)
            } else {
                scaled
            };
        }
        let (ty, flags) = (
            pointer.ty.clone(),
            d.dice.pick(&[Flags::NONE, Flags::INBOUNDS]),
        );
        let step = Instruction::new(Op::GetElementPtr(Type::Int(8)), ty, vec![pointer, offset]);
        pointer = d.push(Instruction { flags, ..step });
    }
    let access = Access {
        alignment: Some(alignment.into()),
        ..Access::default()
    };
    (pointer, access)
}

pub fn load(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let is_atomic = matches!(ty, Type::Int(32 | 64)) && !d.repertoire.is_r600 && d.dice.one_in(8);
    let (pointer, access) = address(d, ty, is_atomic);
    if !is_atomic {
        return Some(d.push(Instruction::new(
            Op::Load(access),
            ty.clone(),
            vec![pointer],
        )));
    }
    let is_aligned = access.alignment == Some(Layout::default().alignment(ty).into());
    let access = Access {
        ordering: Some("syncscope(\"agent\") monotonic".to_owned()),
        ..access
    };
    let native = [
        Update::Xchg,
        Update::Add,
        Update::Sub,
        Update::And,
        Update::Or,
        Update::Xor,
        Update::Max,
        Update::UMin,
    ];
    let (update, given) = (d.dice.pick(&native), d.value_or_constant(ty));
    // With a uniform address, the back end gathers a wave's operands in a loop.
    let is_single = is_aligned && d.wrapper == Wrapper::Function;
    is_single.then(|| d.emit(Op::AtomicRmw(update, access), &[&pointer, &given]))
}

/// Any value, made after a store that may overlap what it loads.
pub fn after_store(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let stored = if d.dice.bool() {
        ty.clone()
    } else {
        Type::Int(d.dice.pick(&[8, 16, 32, 64]))
    };
    let (value, (pointer, access)) = (d.value_or_constant(&stored), address(d, &stored, true));
    d.emit(Op::Store(access), &[&value, &pointer]);
    match d.dice.bool() {
        true => load(d, ty),
        false => Some(d.value(ty)),
    }
}
