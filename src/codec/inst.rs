//! A decoded instruction, and the view of it that the engines run.

use std::fmt;

use super::field::Words;
use super::form::{Content, Form, Slot};
use super::registers::{Kinds, Meaning};

/// A form and its bits. The operands are read from the bits when they are asked for, which keeps
/// decoding cheap and loses nothing of what was read.
#[derive(Clone, Copy)]
pub struct Inst<'a> {
    pub form: &'a Form,
    /// In a pair, `form` is that of the first half. See [`Inst::halves`].
    pub(super) second: Option<&'a Form>,
    pub(super) words: Words,
    /// In words, with the literal.
    pub(super) length: u8,
}

/// Where a value comes from or goes to, in terms that are the same on every target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand<'a> {
    /// The first of the scalar registers, numbered as in `state::Wave::scalars`.
    Scalar(u8),
    /// The first of the vector registers. On R600, `T3.Y` is 4 * 3 + 1.
    Vector(u16),
    /// Already widened for the operand's type.
    Constant(u64),
    /// Reads as 0, and drops what is written.
    Null,
    Scc,
    Vccz,
    Execz,
    /// Something that no engine has, by its name.
    Unmodelled(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument<'a> {
    pub operand: Operand<'a>,
    /// Its size in this instruction. That of a lane mask is the wave's.
    pub bits: u32,
    pub is_lane_mask: bool,
    pub neg: bool,
    pub abs: bool,
    pub sext: bool,
    /// A 16-bit operand is in the upper half of its register.
    pub high: bool,
}

impl<'a> Inst<'a> {
    /// Unchecked: see [`Inst::check`].
    pub fn new(form: &'a Form, words: Words) -> Inst<'a> {
        Inst::of_forms(form, None, words)
    }

    /// With a `second` form, the two halves of a pair. Unchecked.
    #[inline]
    pub fn of_forms(form: &'a Form, second: Option<&'a Form>, words: Words) -> Inst<'a> {
        let inst = Inst {
            form,
            second,
            words,
            length: form.words as u8,
        };
        let lengths = inst.literal_readers().map(|(_, words)| words);
        inst.with_literal_words(lengths.max().unwrap_or(0))
    }

    /// Clears the words that follow the instruction.
    #[inline]
    pub(super) fn with_literal_words(self, literal_words: u8) -> Inst<'a> {
        let length = self.form.words as u8 + literal_words;
        let kept = |index: usize| u32::from(index < length.into()).wrapping_neg();
        let words = std::array::from_fn(|index| self.words[index] & kept(index));
        Inst {
            words,
            length,
            ..self
        }
    }

    /// The same on every target, whatever the mnemonic is there.
    pub fn opcode(&self) -> &'a str {
        &self.form.opcode.id
    }

    pub fn words(&self) -> &[u32] {
        &self.words[..self.length.into()]
    }

    pub fn size(&self) -> usize {
        4 * usize::from(self.length)
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        for word in self.words() {
            out.extend_from_slice(&word.to_le_bytes());
        }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.size());
        self.encode(&mut bytes);
        bytes
    }

    /// The destinations, in the order of the text, with those that the text leaves implied.
    pub fn outputs(&self) -> impl Iterator<Item = Argument<'a>> {
        self.arguments().take(self.output_count())
    }

    /// The sources, in the order of the text.
    pub fn inputs(&self) -> impl Iterator<Item = Argument<'a>> {
        self.arguments().skip(self.output_count())
    }

    /// In the order of the signature: the outputs, then the inputs.
    pub fn arguments(&self) -> impl Iterator<Item = Argument<'a>> {
        (0..self.form.signature.len()).filter_map(|index| {
            let slot = self
                .form
                .slots
                .iter()
                .find(|slot| slot.parameter == Some(index))?;
            Some(self.argument(slot, index))
        })
    }

    /// The modifiers that bear on the result and do not have their defaults. An engine must
    /// refuse any that it does not model.
    pub fn modifiers(&self) -> impl Iterator<Item = (&'a str, u32)> {
        let modifiers = self
            .form
            .slots
            .iter()
            .filter(|s| s.parameter.is_none() && !s.is_inert);
        modifiers.filter_map(|slot| {
            let value = slot.field.get(&self.words);
            (value != slot.default).then_some((slot.name.as_str(), value))
        })
    }

    /// The value in the slot of that name.
    pub fn value(&self, slot: &str) -> Option<u32> {
        Some(self.form.slot(slot)?.field.get(&self.words))
    }

    /// Likewise, but with its sign if it is a signed offset.
    pub fn number(&self, slot: &str) -> Option<i64> {
        let slot = self.form.slot(slot)?;
        let value = slot.field.get(&self.words);
        if let Content::Value(notation) = &slot.content
            && let Operand::Constant(extended) = notation.operand(value, self)
        {
            return Some(extended as i64);
        }
        Some(value.into())
    }

    /// The instruction with another value in that slot, if its form can hold that.
    pub fn with_value(&self, slot: &str, value: u32) -> Option<Inst<'a>> {
        let field = &self.form.slot(slot)?.field;
        let mut words = self.words;
        field.set(&mut words, value);
        (field.fits(value) && self.form.matches(&words))
            .then(|| Inst::of_forms(self.form, self.second, words))
    }

    /// The instruction with its ignored bits as the assembler writes them.
    pub fn canonical(&self) -> Inst<'a> {
        let mut words = self.form.blank;
        if let Some(second) = self.second {
            words = second.pattern.over(&words);
        }
        for form in self.forms() {
            let kept = &form.plan.kept;
            words = std::array::from_fn(|i| words[i] & !kept[i] | self.words[i] & kept[i]);
            for &index in &form.plan.conditional {
                self.copy_used_bits(&form.slots[index], &mut words);
            }
        }
        let mut literal = self.literal();
        if literal != 0 {
            literal &= self
                .literal_readers()
                .fold(0, |read, (mask, _)| read | mask);
        }
        words[self.form.words] = literal as u32;
        words[self.form.words + 1] = (literal >> 32) as u32;
        Inst { words, ..*self }
    }

    fn copy_used_bits(&self, slot: &Slot, words: &mut Words) {
        let value = slot.field.get(&self.words);
        match &slot.content {
            Content::Value(notation) => {
                slot.field
                    .set(words, notation.canonical(value, self).unwrap_or(value));
                for field in notation.further_fields(self) {
                    field.set(words, field.get(&self.words));
                }
            }
            Content::Register(register) => {
                let is_on = register.selection(slot, self).is_some();
                let own = (is_on || register.off == Some(value)).then_some(&slot.field);
                let signs = register.modifier_bits().filter(|_| is_on);
                let used = register.enable.iter().chain(own).chain(signs);
                used.for_each(|field| field.set(words, field.get(&self.words)));
            }
        }
    }

    /// A mask over its bytes of the bits that mean nothing and are not as the assembler writes them.
    pub fn ignored_bits(&self) -> Option<Vec<u8>> {
        let canonical = self.canonical();
        let differences = self.words().iter().zip(canonical.words());
        let mask = differences.flat_map(|(own, canonical)| (own ^ canonical).to_le_bytes());
        (canonical != *self).then(|| mask.collect())
    }

    pub(super) fn literal(&self) -> u64 {
        let at = self.form.words;
        u64::from(self.words[at]) | u64::from(self.words[at + 1]) << 32
    }

    /// For each operand that selects the literal: the bits that it reads, and the words it takes.
    #[inline]
    pub(super) fn literal_readers(&self) -> impl Iterator<Item = (u64, u8)> {
        self.register_slots().filter_map(|(slot, register)| {
            let selector = self.form.registers.selector(slot.field.get(&self.words));
            let Meaning::Literal { words } = selector.meaning else {
                return None;
            };
            let selection = register.selection(slot, self)?;
            let is_half = register.constant_type.bits == 16 && !selection.is_high && words == 1;
            let mask = if is_half { 0xffff } else { u64::MAX };
            register
                .kinds
                .contains(selector.kind)
                .then_some((mask, words))
        })
    }

    pub(super) fn kind_in(&self, slot: usize) -> Kinds {
        let slot = &self.form.slots[slot];
        let selection = slot
            .register()
            .and_then(|register| register.selection(slot, self));
        selection.map_or(Kinds::NONE, |s| {
            self.form.registers.selector(s.selector).kind
        })
    }

    fn output_count(&self) -> usize {
        self.form
            .signature
            .iter()
            .filter(|parameter| parameter.is_output)
            .count()
    }

    fn argument(&self, slot: &'a Slot, index: usize) -> Argument<'a> {
        let ty = self.form.signature[index].ty;
        let mut argument = Argument {
            operand: Operand::Null,
            bits: ty.bits(),
            is_lane_mask: ty.kind == crate::spec::Kind::Mask,
            neg: false,
            abs: false,
            sext: false,
            high: false,
        };
        match &slot.content {
            Content::Value(notation) => {
                argument.operand = notation.operand(slot.field.get(&self.words), self);
            }
            Content::Register(register) => {
                register.resolve(slot, self, &mut argument);
                if argument.is_lane_mask {
                    argument.bits = register.constant_type.bits;
                }
            }
        }
        argument
    }
}

impl PartialEq for Inst<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.form, other.form) && self.words() == other.words()
    }
}

impl fmt::Display for Inst<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.print(&mut text);
        out.pad(&text)
    }
}

impl fmt::Debug for Inst<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{self} [{}]", hex::encode(self.bytes()))
    }
}
