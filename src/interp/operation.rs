//! From instructions to steps.
//!
//! Whatever an instruction carries must be claimed by its opcode's entry: each operand and each
//! modifier. What is left over makes it unsupported, so nothing that the codec learns can be
//! ignored here by accident.

use smallvec::SmallVec;

use super::frame::{Content, Layout, Row};
use super::simd::{Level, Step};
use super::{scalar, vector};
use crate::codec::{Argument, Inst, Isa, Operand, Type};
use crate::state::{Choices, EXEC, MODE, Stop};

/// Vector registers from this number on are rows for what one step leaves to the next.
const FIRST_TEMPORARY: u16 = 0x8000;

/// Emits an opcode's steps, or gives [`Refusal::Opcode`] if it is of another family.
pub type Family = fn(&mut Operation<'_>) -> Translated;
pub type Translated = Result<(), Refusal>;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub isa: &'a Isa,
    pub choices: &'a Choices,
    pub level: Level,
    /// The modes that change which registers an instruction names: see `Position::indexing`.
    pub indexing: u32,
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
    #[error("the modifier `{0}`")]
    Modifier(String),
    #[error("{0} as an operand")]
    Operand(String),
    #[error("operands of this number or kind")]
    Signature,
}

/// An instruction on its way to being steps.
pub struct Operation<'a> {
    pub inst: Inst<'a>,
    pub name: &'a str,
    pub inputs: SmallVec<[Argument<'a>; 4]>,
    pub outputs: SmallVec<[Argument<'a>; 2]>,
    /// In the order of the text, whatever becomes of `inputs`.
    pub input_types: SmallVec<[Type; 4]>,
    /// That of the first destination.
    pub result_type: Option<Type>,
    /// The scalar register that says which lanes are written.
    pub active: u8,
    pub level: Level,
    pub layout: &'a mut Layout,
    modifiers: SmallVec<[&'a str; 2]>,
    context: Context<'a>,
    pc: u64,
    is_alone: bool,
    temporaries: u16,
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
        let types = |is_output| {
            let parameters = inst.form.signature.iter();
            parameters
                .filter(move |p| p.is_output == is_output)
                .map(|p| p.ty)
        };
        let operation = Operation {
            inst: *inst,
            name: inst.opcode(),
            inputs: inst.inputs().collect(),
            outputs: inst.outputs().collect(),
            input_types: types(false).collect(),
            result_type: types(true).next(),
            active: EXEC,
            level: context.level,
            layout,
            modifiers: inst.modifiers().map(|(name, _)| name).collect(),
            context,
            pc,
            is_alone: insts.len() == 1,
            temporaries: 0,
            translation: &mut translation,
        };
        operation.finish().map_err(|refusal| {
            let mnemonic = &inst.form.opcode.mnemonic;
            Stop::Unsupported(format!("{mnemonic}: the interpreter lacks {refusal}"))
        })?;
    }
    for (from, to) in translation.held.drain(..) {
        let commit = |half| vector::copy(context.level, from, to, half);
        translation.steps.extend((0..layout.halves).map(commit));
    }
    Ok(translation)
}

impl<'a> Operation<'a> {
    fn finish(mut self) -> Translated {
        match self.name.split_at_checked(2) {
            Some(("s_", _)) => self.in_one_of(&scalar::FAMILIES),
            Some(("v_", _)) => vector::translate(&mut self),
            _ => Err(Refusal::Opcode),
        }?;
        if let Some(modifier) = self.unclaimed_modifier() {
            return Err(Refusal::Modifier(modifier.into()));
        }
        Ok(())
    }

    /// Translates it in the first family that knows its opcode.
    pub fn in_one_of(&mut self, families: &[Family]) -> Translated {
        let mut attempts = families.iter().map(|family| family(self));
        let known = attempts.find(|attempt| !matches!(attempt, Err(Refusal::Opcode)));
        known.unwrap_or(Err(Refusal::Opcode))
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
        self.claim_field(modifier).is_some_and(|bit| bit != 0)
    }

    /// A modifier's value, if the form has it. The caller must give it its meaning.
    pub fn claim_field(&mut self, modifier: &str) -> Option<u32> {
        self.modifiers.retain(|name| *name != modifier);
        self.inst.value(modifier)
    }

    /// Whether the target is of this generation, or of one that descends from it.
    pub fn since(&self, generation: &str) -> bool {
        self.context.isa.target().descends_from(generation)
    }

    pub fn takes_freedom(&self, freedom: &str) -> bool {
        self.context.choices.get(freedom, self.pc)
    }

    /// What was chosen for a freedom that has more than two outcomes.
    pub fn choice(&self, freedom: &str) -> u64 {
        self.context.choices.value(freedom, self.pc)
    }

    pub fn indexing(&self) -> u32 {
        self.context.indexing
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

    /// Adds MODE as the last source.
    pub fn also_reading_mode(&mut self) -> &mut Self {
        self.also_reading(implied(Operand::Scalar(MODE), 32))
    }

    /// Adds the old value of the destination as the last source.
    pub fn also_reading_destination(&mut self) -> &mut Self {
        self.inputs.extend(self.outputs.first().copied());
        self
    }

    pub fn emit(&mut self, step: Step) {
        self.translation.steps.push(step);
    }

    /// The first of `count` vector registers that only this instruction's steps see.
    pub fn temporary(&mut self, count: u16) -> u16 {
        self.temporaries += count;
        FIRST_TEMPORARY + self.temporaries - count
    }

    pub fn row(&mut self, register: u16) -> Row {
        self.layout
            .row(match register.checked_sub(FIRST_TEMPORARY) {
                Some(index) => Content::Source(index.into()),
                None => Content::Register(register),
            })
    }

    /// Where a result for this register is written. In a bundle of several instructions it is held
    /// back until all have read their sources.
    pub fn result_row(&mut self, register: u16) -> Row {
        let row = self.row(register);
        if self.is_alone || register >= FIRST_TEMPORARY {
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
