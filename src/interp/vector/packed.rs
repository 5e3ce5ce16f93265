//! VOP3P's pairs, and its mixed precision. A packed opcode is the plain one, run on each half.
//! Vega §6.7, RDNA3 §7.5, CDNA4 §6.7, CDNA5 §7.7.

use std::mem::take;

use super::parts::{Part, Reading};
use super::{float, half};
use crate::codec::{Argument, Kind, Operand, Type};
use crate::interp::float::{Format, Formula};
use crate::interp::integer::join;
use crate::interp::operation::{Operation, Refusal, Translated, implied};

const F32: Type = Type::scalar(Kind::Float, 32);

/// For one half of the result, a bit for each source.
#[derive(Clone, Copy)]
pub struct Selection {
    upper: u32,
    negated: u32,
}

impl Selection {
    /// For the lower half, and for the upper. An integer has no sign to change.
    pub fn claim(op: &mut Operation<'_>, is_float: bool) -> [Selection; 2] {
        [("op_sel", 0, "neg_lo"), ("op_sel_hi", u32::MAX, "neg_hi")].map(
            |(upper, usual, negated)| Selection {
                upper: op.claim_field(upper).unwrap_or(usual),
                negated: is_float
                    .then(|| op.claim_field(negated))
                    .flatten()
                    .unwrap_or(0),
            },
        )
    }

    pub fn negates(self, source: usize) -> bool {
        self.negated >> source & 1 == 1
    }

    /// Which half of a source it takes.
    pub fn half(self, source: usize) -> u32 {
        self.upper >> source & 1
    }

    /// The 16 bits that it takes of a word of that source.
    pub fn of(self, source: usize, word: u32) -> u32 {
        (word >> (16 * self.half(source)) & 0xffff) ^ u32::from(self.negates(source)) << 15
    }
}

pub fn translate(op: &mut Operation<'_>) -> Translated {
    let (true, Some(pair)) = (op.name.starts_with("v_pk_"), op.result_type) else {
        return Err(Refusal::Opcode);
    };
    if op.name == "v_pk_mov_b32" {
        return move_words(op);
    }
    let element = Type::scalar(pair.kind, pair.element_bits);
    op.result_type = Some(element);
    op.input_types.fill(element);
    let (inputs, outputs) = (op.inputs.clone(), take(&mut op.outputs));
    let halves = op.temporary(2);
    for (selection, half) in Selection::claim(op, pair.is_float())
        .into_iter()
        .zip(halves..)
    {
        op.inputs.clone_from(&inputs);
        op.outputs = [implied(Operand::Vector(half), 32)].into_iter().collect();
        for index in 0..inputs.len() {
            select(op, index, selection, element.element_bits)?;
        }
        op.in_one_of(&[half::translate, float::translate])?;
    }
    op.inputs = [halves, halves + 1]
        .map(|half| implied(Operand::Vector(half), 32))
        .into_iter()
        .collect();
    op.outputs = outputs;
    match element.element_bits {
        16 => op.lanewise(|low: u32, high: u32| low & 0xffff | high << 16),
        _ => op.reversed().lanewise(join),
    }
}

/// Replaces a source with one of its two elements.
fn select(op: &mut Operation<'_>, index: usize, selection: Selection, bits: u32) -> Translated {
    let half = selection.half(index);
    let part = if bits == 16 && half == 1 {
        Part::nth(1, 16)
    } else {
        Part::WHOLE
    };
    if bits == 32 {
        op.inputs[index] = word_of(op, op.inputs[index], half);
    }
    let reading = Reading::of(part).with_signs(1 << (bits - 1), false, selection.negates(index));
    op.reread(index, reading)
}

/// GFX1250 has one word of a scalar for both (CDNA5 §7.7.1).
fn word_of<'a>(op: &Operation<'_>, pair: Argument<'a>, word: u32) -> Argument<'a> {
    let operand = match pair.operand {
        Operand::Vector(first) => Operand::Vector(first + word as u16),
        same if word == 0 || op.since("gfx1250") => same,
        Operand::Scalar(first) => Operand::Scalar(first + 1),
        Operand::Constant(value) => Operand::Constant(value >> 32),
        Operand::Scc | Operand::Vccz | Operand::Execz => Operand::Null,
        other => other,
    };
    Argument {
        operand,
        bits: 32,
        ..pair
    }
}

/// `op_sel` alone picks a word of each source.
fn move_words(op: &mut Operation<'_>) -> Translated {
    let [selection, _] = Selection::claim(op, false);
    for index in 0..op.inputs.len() {
        op.inputs[index] = word_of(op, op.inputs[index], selection.half(index));
    }
    op.ignoring_clamp().reversed().lanewise(join)
}

/// A multiply-add in f32. `op_sel_hi` says which sources are 16-bit floats, and `op_sel` where.
pub fn mixed(op: &mut Operation<'_>) -> Translated {
    let (stem, kind) = op.name[2..].split_once("_mix").ok_or(Refusal::Opcode)?;
    let [upper, is_narrow] = Selection::claim(op, false);
    for (index, (input, ty)) in op.inputs.iter_mut().zip(&mut op.input_types).enumerate() {
        *ty = match is_narrow.half(index) {
            1 => Type::scalar(ty.kind, 16),
            _ => F32,
        };
        input.bits = ty.bits();
        input.high = input.bits == 16 && upper.half(index) == 1;
    }
    let Some(narrow @ (Format::F16 | Format::BF16)) = op.result_type.and_then(Format::of) else {
        return op.on_whole_operands(|op| float::by_stem(op, stem));
    };
    op.outputs[0].high = kind.starts_with("hi");
    op.on_whole_operands(|op| {
        if stem == "fma" && op.takes_freedom("mix_rounding") {
            return float::by_stem(op, stem);
        }
        op.result_type = Some(F32);
        let formula = Formula::new(op, stem)?.narrowed_to(narrow);
        op.each_lane(move |lane| lane.result.set(formula.evaluate(lane.mode, lane.values())))
    })
}
