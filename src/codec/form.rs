//! A form: one way to encode one opcode on one target. It drives the decoder, the encoder, the
//! parser, the printer and the generator alike.

use std::sync::Arc;

use super::field::{Field, Pattern, Words};
use super::formula::Formula;
use super::notation::Notation;
use super::pair::{Pairing, Port};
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
    pub number: u32,
    /// Whether it runs once for each lane.
    pub is_vector: bool,
}

#[derive(Debug)]
pub struct Form {
    pub name: Name,
    pub format: Name,
    pub opcode: Opcode,
    pub signature: Vec<Parameter>,
    /// The kind of code that it stands in. R600 has several, and the second half of a pair has
    /// its own.
    pub clause: Name,
    /// With the suffix, if that is printed.
    pub mnemonic: Name,
    pub suffix: Name,
    /// When a suffix that is not in `mnemonic` is printed all the same: without it, the text would
    /// assemble to another form.
    pub needs_suffix: Option<Formula>,
    /// Its length without a literal.
    pub words: usize,
    pub pattern: Pattern,
    /// Bits that match the pattern and yet belong to another form.
    pub exclusions: Vec<Pattern>,
    /// The pattern, each modifier's default, and what is written in the unused bits.
    pub blank: Words,
    /// In the order of the text.
    pub slots: Vec<Slot>,
    pub rules: Vec<Rule>,
    /// A fixed layout for the text, in place of operands with commas. Other modifiers follow it.
    pub layout: Vec<Piece>,
    /// A group that has this opcode has it in each of these vector slots.
    pub group_slots: u32,
    pub pairing: Pairing,
    pub ports: Vec<Port>,
    pub registers: Arc<Registers>,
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

impl Form {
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
