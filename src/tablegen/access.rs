//! The value and the effect of a node that reaches memory.

use super::graph::{Id, Problem, Result, Rewrite};
use super::meaning::{Element, Value, slice, split};
use super::nodes::memory::{Access, Action, BufferAccess, Extension, Location, Memories};
use super::value_type::ValueType;
use crate::term::{Term, Terms};

/// The operands of a buffer intrinsic that follow its data, if it has no format.
const ADDRESSING_OPERANDS: usize = 7;

/// One access being evaluated.
pub(super) struct Reach<'a> {
    pub terms: &'a mut Terms,
    pub memories: &'a mut dyn Memories,
    pub choices: &'a mut Vec<Term>,
    pub access: &'a Access,
    pub operands: Vec<&'a Value>,
    /// Of what it loads or stores.
    pub data: ValueType,
}

impl Access {
    /// The type of what it loads or stores.
    pub(super) fn data_type(&self, rewrite: &Rewrite, id: Id) -> ValueType {
        let holder = match self.node.is_store() {
            true => rewrite.nodes[id].operands[0],
            false => id,
        };
        rewrite.types[holder].expect("source values have types")
    }

    /// LLVM keeps three halves in a vector of four.
    fn moved_type(&self, data: ValueType) -> ValueType {
        match self.memory_bits {
            Some(bits @ 48) if self.node.is_d16() && data.element_width == 16 => {
                data.shortened(bits)
            }
            _ => data,
        }
    }

    /// Refuses the types for which it is not modelled.
    pub(super) fn check(&self, rewrite: &Rewrite, id: Id) -> Result<()> {
        let data = self.data_type(rewrite, id);
        let bits = self.memory_bits.unwrap_or(data.width());
        let operands = &rewrite.nodes[id].operands;
        let is_modelled = match self.node.action {
            Action::Load | Action::Store if bits < data.width() => {
                !data.is_vector() && bits.is_multiple_of(8)
            }
            Action::Load | Action::Store => bits == data.width() && bits.is_multiple_of(8),
            Action::Update(_) => {
                let data_operands =
                    &operands[1..operands.len() - usize::from(self.space.has_setting())];
                let given = data_operands
                    .iter()
                    .map(|&id| rewrite.width(id))
                    .sum::<u32>();
                let wanted = if self.node.name.contains("cmp_swap") {
                    2
                } else {
                    1
                };
                bits == data.width() && matches!(bits, 32 | 64) && given == wanted * bits
            }
            Action::MaskedStore => data.width() == 128,
            Action::LoadHalf { .. } => (data.elements(), data.element_width) == (2, 16),
            Action::Buffer(opcode) => {
                opcode(self.moved_type(data)).is_some()
                    && operands.len() >= ADDRESSING_OPERANDS + usize::from(self.node.is_typed())
            }
        };
        if !self.has_value && id != rewrite.source {
            return Err(Problem::unsupported(
                "an access with no value is not its root",
            ));
        }
        let name = self.node.name;
        let refusal =
            || Problem::unsupported(format!("the node `{name}` is not modelled for {data}"));
        is_modelled.then_some(()).ok_or_else(refusal)
    }
}

impl Reach<'_> {
    /// Empty if it has no value.
    pub fn evaluate(&mut self) -> Vec<Element> {
        let bits = self.access.memory_bits.unwrap_or(self.data.width());
        let parts = match self.access.node.action {
            Action::Load if bits == self.data.width() => self.read(bits),
            Action::Load => vec![self.extended(bits, self.access.extension, self.data.width())],
            Action::Store => {
                let (location, value) = (self.location(1, bits), self.operands[0]);
                let bytes =
                    Vec::from_iter((0..bits / 8).map(|at| value.part(self.terms, 8 * at, 8)));
                self.memories.write(self.terms, &location, &bytes);
                Vec::new()
            }
            Action::MaskedStore => {
                self.masked_store();
                Vec::new()
            }
            Action::Update(update) => vec![self.update(bits, update)],
            Action::LoadHalf {
                is_high,
                bits,
                extension,
            } => {
                let mut halves =
                    Vec::from_iter(self.operands[1].elements.iter().map(|half| half.bits));
                halves[usize::from(is_high)] = self.extended(bits, extension, 16);
                halves
            }
            Action::Buffer(opcode) => {
                let moved = self.access.moved_type(self.data);
                self.issue(opcode(moved).expect("its type was checked"), moved)
            }
        };
        match self.access.has_value {
            true => split(self.terms, &parts, self.data),
            false => Vec::new(),
        }
    }

    fn location(&mut self, pointer: usize, bits: u32) -> Location {
        let last = self.operands[self.operands.len() - 1];
        // An atomic is aligned to its size.
        let is_atomic = self.access.node.name.contains("atomic");
        Location {
            space: self.access.space,
            pointer: self.operands[pointer].bits(self.terms),
            size: bits / 8,
            alignment: (self.access.alignment).max(if is_atomic { bits / 8 } else { 1 }),
            setting: (self.access.space.has_setting()).then(|| last.bits(self.terms)),
        }
    }

    fn read(&mut self, bits: u32) -> Vec<Term> {
        let location = self.location(0, bits);
        self.memories.read(self.terms, &location)
    }

    fn extended(&mut self, bits: u32, extension: Extension, width: u32) -> Term {
        let bytes = self.read(bits);
        let loaded = slice(self.terms, &bytes, 0, bits);
        match extension {
            Extension::Zero => self.terms.zero_extend(loaded, width),
            Extension::Sign => self.terms.sign_extend(loaded, width),
            Extension::Any => self.with_any_bits(loaded, width),
        }
    }

    fn with_any_bits(&mut self, low: Term, width: u32) -> Term {
        let choice = self.terms.fresh("choice", width - low.width());
        self.choices.push(choice);
        self.terms.concat(choice, low)
    }

    fn update(&mut self, bits: u32, update: fn(&mut Terms, Term, &[Term]) -> Term) -> Term {
        let bytes = self.read(bits);
        let old = slice(self.terms, &bytes, 0, bits);
        let mut data = Vec::new();
        for operand in &self.operands[1..] {
            let parts =
                (0..operand.width() / bits).map(|at| operand.part(self.terms, at * bits, bits));
            data.extend(parts);
        }
        let new = update(self.terms, old, &data);
        let bytes =
            Vec::from_iter((0..bits / 8).map(|at| self.terms.extract(new, 8 * at + 7, 8 * at)));
        let location = self.location(0, bits);
        self.memories.write(self.terms, &location, &bytes);
        old
    }

    fn masked_store(&mut self) {
        let (location, data) = (self.location(1, 32), self.operands[0]);
        let mut bytes = self.memories.read(self.terms, &location);
        for (at, byte) in (0..).step_by(8).zip(&mut bytes) {
            let [value, mask] = [at, 96 + at].map(|low| data.part(self.terms, low, 8));
            let kept = self.terms.not(mask);
            let kept = self.terms.and(*byte, kept);
            *byte = self.terms.or(kept, value);
        }
        self.memories.write(self.terms, &location, &bytes);
    }

    fn issue(&mut self, opcode: String, moved: ValueType) -> Vec<Term> {
        let is_typed = self.access.node.is_typed();
        let count = self.operands.len() - ADDRESSING_OPERANDS - usize::from(is_typed);
        let mut words = |value: &Value| {
            Vec::from_iter((0..value.width().div_ceil(32)).map(|at| value.word(self.terms, at)))
        };
        let data = self.operands[..count]
            .iter()
            .flat_map(|value| words(value))
            .collect();
        let rest = Vec::from_iter(self.operands[count..].iter().map(|value| words(value)));
        // A pattern that takes any flag is tried after those that take 0.
        let has_index = rest[rest.len() - 1][0] != Term::FALSE;
        let access = BufferAccess {
            opcode,
            data,
            resource: rest[0].clone(),
            index: has_index.then_some(rest[1][0]),
            vector_offset: rest[2][0],
            scalar_offset: rest[3][0],
            offset: rest[4][0],
            format: is_typed.then_some(rest[5][0]),
            result_words: u32::from(self.access.has_value) * self.data.width().div_ceil(32),
        };
        let mut result = self.memories.issue(self.terms, &access);
        let half_filled = match self.access.node.is_d16() && self.data.element_width == 32 {
            true => result.len(),
            false => usize::from(moved != self.data),
        };
        for word in result.iter_mut().rev().take(half_filled) {
            let low = self.terms.extract(*word, 15, 0);
            *word = self.with_any_bits(low, 32);
        }
        result
    }
}
