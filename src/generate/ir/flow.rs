//! Branches that rejoin in a phi, and `freeze`.

use super::draft::{Draft, WORD};
use crate::generate::Dice;
use crate::ir::{Instruction, Name, Op, Operand, Type};

fn push(d: &mut Draft, op: Op, ty: &Type, operands: Vec<Operand>, labels: Vec<Name>) -> Operand {
    d.push(Instruction {
        labels,
        ..Instruction::new(op, ty.clone(), operands)
    })
}

/// A triangle, a diamond or a switch.
pub fn branch(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let (op, operands) = if !d.repertoire.is_plain && d.dice.one_in(6) {
        let (tested, first) = (d.value(&WORD), d.number(32));
        let cases =
            [first, first + d.dice.pick(&[1, 2, 64])].map(|case| Operand::constant(&WORD, case));
        (Op::Switch, [&[tested], &cases[..]].concat())
    } else {
        (Op::Br, vec![d.value(&Type::BOOL)])
    };
    let skipped = d.dice.bool().then(|| d.value_or_constant(ty));
    let (join, head) = (d.name(), d.blocks.last()?.label.clone());
    let arms: Vec<Name> = (usize::from(skipped.is_some())..operands.len().max(2))
        .map(|_| d.name())
        .collect();
    let mut incoming: Vec<(Operand, Name)> =
        skipped.map(|value| (value, head)).into_iter().collect();
    let mut targets: Vec<Name> = arms
        .iter()
        .chain(incoming.first().map(|_| &join))
        .cloned()
        .collect();
    d.dice.shuffle(&mut targets);
    push(d, op, &Type::Void, operands, targets);
    let dominating = d.available.len();
    for arm in arms {
        d.start(arm);
        incoming.push((d.value(ty), d.blocks.last()?.label.clone()));
        push(d, Op::Br, &Type::Void, Vec::new(), vec![join.clone()]);
        d.available.truncate(dominating);
    }
    d.start(join);
    let (values, labels) = incoming.into_iter().unzip();
    Some(push(d, Op::Phi, ty, values, labels))
}

pub fn frozen(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let value = d.value(ty);
    Some(d.emit(Op::Freeze, &[&value]))
}
