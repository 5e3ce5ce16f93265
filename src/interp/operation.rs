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
const PLAIN_FORMS: [&str; 15] = [
    "sop1", "sop2", "sopk", "sopc", "sopp", "vop1", "vop2", "vopc", "vop3", "vopd_x", "vopd_y",
    "vopd3_x", "vopd3_y", "op2", "op3",
];

/// Emits an opcode's steps, or gives [`Refusal::Opcode`] if it is of another family.
pub type Family = fn(&mut Operation<'_>) -> Translated;
pub type Translated = Result<(), Refusal>;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub isa: &'a Isa,
    pub choices: &'a Choices,
    pub level: Level,
}

/// The steps of one bundle.
#[derive(Default)]
pub struct Translation {
    pub steps: SmallVec<[Step; 4]>,
    /// The last step may jump or halt.
    pub ends_block: bool,
    /// Results that wait for the rest of the bundle, each with the register that it is bound for.
    held: Vec<(Row, Row)>,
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

/// An instruction on its way to being steps.
pub struct Operation<'a> {
    pub name: &'a str,
    pub inputs: SmallVec<[Argument<'a>; 4]>,
    pub outputs: SmallVec<[Argument<'a>; 2]>,
    pub level: Level,
    pub layout: &'a mut Layout,
    modifiers: SmallVec<[&'a str; 2]>,
    context: Context<'a>,
    pc: u64,
    is_alone: bool,
    source_rows: usize,
    translation: &'a mut Translation,
}

/// `insts` issue together, at `pc`.
pub fn translate(
    context: Context<'_>,
    layout: &mut Layout,
    insts: &[Inst<'_>],
    pc: u64,
) -> Result<Translation, Stop> {
    let mut translation = Translation::default();
    for inst in insts {
        let operation = Operation {
            name: inst.opcode(),
            inputs: inst.inputs().collect(),
            outputs: inst.outputs().collect(),
            level: context.level,
            layout,
            modifiers: inst.modifiers().map(|(name, _)| name).collect(),
            context,
            pc,
            is_alone: insts.len() == 1,
            source_rows: 0,
            translation: &mut translation,
        };
        operation.finish(&inst.form.name).map_err(|refusal| {
            let mnemonic = &inst.form.opcode.mnemonic;
            Stop::Unsupported(format!("{mnemonic}: the interpreter lacks {refusal}"))
        })?;
    }
    // In order, since the fifth slot wins over another with its destination (Evergreen §4.9.2).
    for (from, to) in translation.held.drain(..) {
        let commit = |half| vector::copy(context.level, from, to, half);
        translation.steps.extend((0..layout.halves).map(commit));
    }
    Ok(translation)
}

impl<'a> Operation<'a> {
    fn finish(mut self, form: &str) -> Translated {
        let families: &[Family] = match self.name.split_at_checked(2) {
            Some(("s_", _)) => &scalar::FAMILIES,
            Some(("v_", _)) => &vector::FAMILIES,
            _ => &[r600::translate],
        };
        let mut attempts = families.iter().map(|family| family(&mut self));
        let known = attempts.find(|attempt| !matches!(attempt, Err(Refusal::Opcode)));
        known.unwrap_or(Err(Refusal::Opcode))?;
        if !PLAIN_FORMS.contains(&form) {
            return Err(Refusal::Form(form.into()));
        }
        if let Some(modifier) = self.unclaimed_modifier() {
            return Err(Refusal::Modifier(modifier.into()));
        }
        Ok(())
    }

    fn unclaimed_modifier(&self) -> Option<&str> {
        let on_operands = self
            .inputs
            .iter()
            .chain(&self.outputs)
            .find_map(modifier_on);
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

    pub fn emit(&mut self, step: Step) {
        self.translation.steps.push(step);
    }

    /// A row for an earlier step to leave a source in.
    pub fn source_row(&mut self) -> Row {
        self.source_rows += 1;
        self.layout.row(Content::Source(self.source_rows))
    }

    /// Where a result for this register is written. In a bundle of several instructions it is held
    /// back until all have read their sources.
    pub fn result_row(&mut self, register: u16) -> Row {
        let row = self.layout.row(Content::Register(register));
        if self.is_alone {
            return row;
        }
        let held = self.layout.row(Content::Held(self.translation.held.len()));
        self.translation.held.push((held, row));
        held
    }

    pub fn end_block(&mut self) {
        self.translation.ends_block = true;
    }
}

fn modifier_on(argument: &Argument<'_>) -> Option<&'static str> {
    let flags = [
        (argument.neg, "neg"),
        (argument.abs, "abs"),
        (argument.sext, "sext"),
        (argument.high, "op_sel"),
    ];
    let (_, name) = flags.into_iter().find(|(is_set, _)| *is_set)?;
    Some(name)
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
