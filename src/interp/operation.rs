//! From instructions to steps.
//!
//! Whatever an instruction carries must be claimed by its opcode's entry: each operand, each
//! modifier, and its form. What is left over makes it unsupported, so nothing that the codec learns
//! can be ignored here by accident.

use smallvec::SmallVec;

use super::frame::{Content, Layout, Row};
use super::simd::{Level, Step};
use super::{r600, scalar, vector};
use crate::codec::{Argument, Inst, Isa, Operand};
use crate::state::{Choices, Stop};

/// The forms that do nothing beyond what their operands and modifiers show.
const PLAIN_FORMS: [&str; 11] = [
    "sop1", "sop2", "sopk", "sopc", "sopp", "vop1", "vop2", "vopc", "vop3", "op2", "op3",
];

/// Gives [`Refusal::Opcode`] for the opcodes of other families.
pub type Family = fn(&mut Operation<'_>) -> Result<Step, Refusal>;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub isa: &'a Isa,
    pub choices: &'a Choices,
    pub level: Level,
}

pub struct Translation {
    pub step: Step,
    pub ends_block: bool,
}

/// What the interpreter does not model.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("this opcode")]
    Opcode,
    #[error("the form `{0}`")]
    Form(String),
    #[error("the modifier `{0}`")]
    Modifier(String),
    #[error("{0} as an operand")]
    Operand(String),
    #[error("operands of this number or kind")]
    Signature,
}

/// An instruction on its way to being a step.
pub struct Operation<'a> {
    pub name: &'a str,
    pub inputs: SmallVec<[Argument<'a>; 4]>,
    pub outputs: SmallVec<[Argument<'a>; 2]>,
    pub level: Level,
    pub layout: &'a mut Layout,
    /// The step may jump or halt.
    pub ends_block: bool,
    modifiers: SmallVec<[&'a str; 2]>,
    context: Context<'a>,
    pc: u64,
    /// In a group: the results so far, each with the register that it is bound for.
    held: Option<&'a mut Vec<(Row, Row)>>,
}

/// `insts` issue together, at `pc`.
pub fn translate(
    context: Context<'_>,
    layout: &mut Layout,
    insts: &[Inst<'_>],
    pc: u64,
) -> Result<Translation, Stop> {
    if let [inst] = insts {
        return translate_one(context, layout, inst, pc, None);
    }
    let (mut steps, mut held) = (Vec::new(), Vec::new());
    for inst in insts {
        steps.push(translate_one(context, layout, inst, pc, Some(&mut held))?.step);
    }
    // In order, since the fifth slot wins over another with its destination (Evergreen §4.9.2).
    let commit = |(from, to)| vector::copy(context.level, layout, from, to);
    steps.extend(held.into_iter().map(commit));
    Ok(Translation {
        step: Box::new(move |cohort| steps.iter().for_each(|step| step(cohort))),
        ends_block: false,
    })
}

fn translate_one(
    context: Context<'_>,
    layout: &mut Layout,
    inst: &Inst<'_>,
    pc: u64,
    held: Option<&mut Vec<(Row, Row)>>,
) -> Result<Translation, Stop> {
    let operation = Operation {
        name: inst.opcode(),
        inputs: inst.inputs().collect(),
        outputs: inst.outputs().collect(),
        level: context.level,
        layout,
        ends_block: false,
        modifiers: inst.modifiers().map(|(name, _)| name).collect(),
        context,
        pc,
        held,
    };
    operation.finish(&inst.form.name).map_err(|refusal| {
        let mnemonic = &inst.form.opcode.mnemonic;
        Stop::Unsupported(format!("{mnemonic}: the interpreter lacks {refusal}"))
    })
}

impl<'a> Operation<'a> {
    fn finish(mut self, form: &str) -> Result<Translation, Refusal> {
        let families: &[Family] = match self.name.split_at_checked(2) {
            Some(("s_", _)) => &scalar::FAMILIES,
            Some(("v_", _)) => &vector::FAMILIES,
            _ => &[r600::translate],
        };
        let mut attempts = families.iter().map(|family| family(&mut self));
        let known = attempts.find(|attempt| !matches!(attempt, Err(Refusal::Opcode)));
        let step = known.unwrap_or(Err(Refusal::Opcode))?;
        if !PLAIN_FORMS.contains(&form) {
            return Err(Refusal::Form(form.into()));
        }
        if let Some(modifier) = self.unclaimed_modifier() {
            return Err(Refusal::Modifier(modifier.into()));
        }
        Ok(Translation {
            step,
            ends_block: self.ends_block,
        })
    }

    fn unclaimed_modifier(&self) -> Option<&str> {
        let on_operands = self
            .inputs
            .iter()
            .chain(&self.outputs)
            .find_map(|argument| {
                let flags = [
                    (argument.neg, "neg"),
                    (argument.abs, "abs"),
                    (argument.sext, "sext"),
                    (argument.high, "op_sel"),
                ];
                flags
                    .iter()
                    .find_map(|&(is_set, name)| is_set.then_some(name))
            });
        on_operands.or(self.modifiers.first().copied())
    }

    /// Whether a one-bit modifier is set. The caller must give it its meaning.
    pub fn claim(&mut self, modifier: &str) -> bool {
        let before = self.modifiers.len();
        self.modifiers.retain(|name| *name != modifier);
        self.modifiers.len() < before
    }

    /// Whether the target is of this generation, or of one that descends from it.
    pub fn since(&self, generation: &str) -> bool {
        self.context.isa.target().descends_from(generation)
    }

    pub fn takes_freedom(&self, freedom: &str) -> bool {
        self.context.choices.get(freedom, self.pc)
    }

    pub fn wave_size(&self) -> u32 {
        self.context.isa.target().wave_size
    }

    /// Adds a source that the instruction's text does not show.
    pub fn also_reading(&mut self, argument: Argument<'a>) -> &mut Self {
        self.inputs.push(argument);
        self
    }

    /// Adds a destination that the instruction's text does not show.
    pub fn also_writing(&mut self, argument: Argument<'a>) -> &mut Self {
        self.outputs.push(argument);
        self
    }

    /// Adds the old value of the destination as the last source.
    pub fn also_reading_destination(&mut self) -> &mut Self {
        self.inputs.extend(self.outputs.first().copied());
        self
    }

    /// Where a result for this register is written. In a group it is held back until all have read
    /// their sources.
    pub fn result_row(&mut self, register: u16) -> Row {
        let row = self.layout.row(Content::Register(register));
        let Some(held) = &mut self.held else {
            return row;
        };
        let scratch = self.layout.row(Content::Scratch(1 + held.len()));
        held.push((scratch, row));
        scratch
    }

    pub fn discard_row(&mut self) -> Row {
        self.layout.row(Content::Scratch(0))
    }
}

/// An operand that an opcode implies.
pub const fn implied(operand: Operand<'static>, bits: u32) -> Argument<'static> {
    Argument {
        operand,
        bits,
        is_lane_mask: false,
        neg: false,
        abs: false,
        sext: false,
        high: false,
    }
}

impl From<Operand<'_>> for Refusal {
    /// For an operand that cannot stand where it does.
    fn from(operand: Operand<'_>) -> Refusal {
        match operand {
            Operand::Unmodelled(name) => Refusal::Operand(name.into()),
            _ => Refusal::Signature,
        }
    }
}
