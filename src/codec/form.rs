//! A form: one way to encode one opcode on one target. It drives the decoder, the encoder, the
//! parser, the printer and the generator alike.

use std::ops::Deref;
use std::sync::Arc;

use super::field::{Field, Pattern, Words};
use super::formula::Formula;
use super::notation::Notation;
use super::pair::{Pairing, Port};
use super::plan::Plan;
use super::register_slot::RegisterSlot;
use super::registers::Registers;
use crate::spec::{Name, Parameter};

#[derive(Debug)]
pub struct Opcode {
    /// The name that the spec declares it under, which is the same on every target.
    pub id: Name,
    /// Its name on this target.
    pub mnemonic: Name,
    /// Its place in `Spec::opcodes`.
    pub declaration: usize,
    /// The encoding that the spec gives its number in, such as `vop2`.
    pub encoding: Name,
    /// Whether it runs once for each lane.
    pub is_vector: bool,
}

/// The decoder reads the first fields for each instruction, so they stay together.
#[derive(Debug)]
#[repr(C, align(64))]
pub struct Form {
    pub shape: Arc<Shape>,
    /// With the suffix, if that is printed.
    pub mnemonic: Name,
    pub pattern: Pattern,
    /// The pattern, each modifier's default, and what is written in the unused bits.
    pub blank: Words,
    pub opcode: Opcode,
}

/// All that a form has apart from its opcode's name and number. Opcodes with the same operands and
/// traits share it, which saves most of the time and the memory that forms take.
#[derive(Debug)]
#[repr(C, align(64))]
pub struct Shape {
    pub(super) plan: Plan,
    pub registers: Arc<Registers>,
    /// Its length without a literal.
    pub words: usize,
    /// Bits that match the pattern and yet belong to another form.
    pub exclusions: Vec<Pattern>,
    pub rules: Vec<Rule>,
    /// A fixed layout for the text, in place of operands with commas. Other modifiers follow it.
    pub layout: Vec<Piece>,
    /// In the order of the text.
    pub slots: Vec<Slot>,
    pub pairing: Pairing,
    pub suffix: Name,
    /// When the suffix is printed, if not always or never: without it, the text would assemble to
    /// another form.
    pub needs_suffix: Option<Box<Formula>>,
    pub(super) prints_suffix: bool,
    /// The words that follow it can make it the start of a longer instruction.
    pub looks_ahead: bool,
    pub name: Name,
    pub format: Name,
    pub signature: Vec<Parameter>,
    /// The kind of code that it stands in. R600 has several, and the second half of a pair has
    /// its own.
    pub clause: Name,
    /// A group that has this opcode has it in each of these vector slots.
    pub group_slots: u32,
    pub ports: Vec<Port>,
    pub(super) opcode_field: Field,
    /// A form's pattern and blank, before they are given the opcode's number.
    pub(super) fixed: Pattern,
    pub(super) filler: Words,
}

/// An operand, or a modifier.
#[derive(Debug)]
pub struct Slot {
    pub name: Name,
    /// Its place in the signature. A modifier has none.
    pub parameter: Option<usize>,
    pub field: Field,
    pub content: Content,
    pub presence: Presence,
    pub default: u32,
    /// No comma follows it.
    pub stands_apart: bool,
    /// The form's layout places it.
    pub is_in_layout: bool,
    /// A modifier that does not change what the instruction computes.
    pub is_inert: bool,
    /// A quiet modifier is left out while this holds, since the operands then say all that it does.
    pub is_implied: Option<Formula>,
}

#[derive(Debug)]
#[expect(
    clippy::large_enum_variant,
    reason = "most slots are registers, and are read often"
)]
pub enum Content {
    Register(RegisterSlot),
    Value(Box<dyn Notation>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Required,
    /// Always printed, but it may be left out.
    Optional,
    /// Printed unless it has its default.
    Quiet,
    /// Never in the text.
    Hidden,
    /// A modifier that is read, if it is there, at its place among the operands. Never printed.
    Early,
}

#[derive(Debug)]
pub struct Rule {
    pub name: Name,
    pub message: Name,
    pub holds: Formula,
}

#[derive(Debug)]
pub enum Piece {
    Text(Name),
    Slot(usize),
}

impl Deref for Form {
    type Target = Shape;

    #[inline]
    fn deref(&self) -> &Shape {
        &self.shape
    }
}

impl Form {
    /// `None` if the opcode's field cannot hold `number`.
    pub(super) fn new(shape: Arc<Shape>, opcode: Opcode, number: u32) -> Option<Form> {
        let (mut pattern, mut mnemonic) = (shape.fixed, opcode.mnemonic.clone());
        if shape.prints_suffix {
            mnemonic.push_str(&shape.suffix);
        }
        pattern.require(&shape.opcode_field, number).then(|| Form {
            blank: pattern.over(&shape.filler),
            shape,
            mnemonic,
            pattern,
            opcode,
        })
    }

    #[inline]
    pub fn matches(&self, words: &Words) -> bool {
        self.pattern.matches(words) && !self.exclusions.iter().any(|other| other.matches(words))
    }

    pub fn slot(&self, name: &str) -> Option<&Slot> {
        self.slots.iter().find(|slot| slot.name == name)
    }

    #[inline]
    pub fn register_slots(&self) -> impl Iterator<Item = (&Slot, &RegisterSlot)> {
        self.slots
            .iter()
            .filter_map(|slot| Some((slot, slot.register()?)))
    }
}

impl Slot {
    #[inline]
    pub fn register(&self) -> Option<&RegisterSlot> {
        match &self.content {
            Content::Register(register) => Some(register),
            Content::Value(_) => None,
        }
    }
}
