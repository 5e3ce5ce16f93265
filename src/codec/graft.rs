//! Plain instructions with something added: another instruction's details, or one modifier.

use super::detail::{Detail, Part};
use super::field::Words;
use super::form::{Form, Presence, Slot};
use super::inst::Inst;
use super::register_slot::{HALF_BIT, Half, is_vector};

impl<'a> Inst<'a> {
    /// `None` unless the form of `plain` takes them all. `details` are this instruction's own.
    pub fn graft(&self, details: &[Detail<'_>], plain: &Inst<'a>) -> Option<Inst<'a>> {
        let (onto, mut words) = (plain.form, plain.words);
        if self.form.is_half() || onto.is_half() {
            return None;
        }
        // A modifier that a rule asks for is no detail, and may yet be what goes wrong.
        for (slot, value) in self.written_modifiers() {
            if let Some(other) = counterpart(slot, onto) {
                copy_setting(&slot.name, value, other, &mut words)?;
            }
        }
        let mut has_unused_bits = false;
        // A selector's half is set after the selector.
        for detail in details.iter().rev() {
            match detail.part {
                Part::Selector(_, slot) => {
                    let selector = slot.register()?.selection(slot, self)?.selector;
                    let field = &counterpart(slot, onto)?.field;
                    field
                        .fits(selector)
                        .then(|| field.set(&mut words, selector))?;
                    words[onto.words..][..2].copy_from_slice(&self.words[self.form.words..][..2]);
                }
                Part::Setting(name, slot) => {
                    copy_setting(
                        name,
                        slot.field.get(&self.words),
                        counterpart(slot, onto)?,
                        &mut words,
                    )?;
                }
                Part::Unused(_) if onto.name == self.form.name => {
                    let without = self.without(detail)?.words;
                    words = std::array::from_fn(|i| words[i] ^ without[i] ^ self.words[i]);
                    has_unused_bits = true;
                }
                Part::Unused(_) => return None,
            }
        }
        let inst = Inst::new(onto, words);
        let is_alike = inst.ignored_bits().is_some() == has_unused_bits;
        (is_alike && onto.matches(&words) && inst.check().is_ok()).then_some(inst)
    }

    /// The modifiers that the text shows and that do not have their defaults.
    pub fn written_modifiers(&self) -> impl Iterator<Item = (&'a Slot, u32)> {
        let is_shown = |slot: &&Slot| slot.parameter.is_none() && slot.presence != Presence::Hidden;
        let slots = self.form.slots.iter().filter(is_shown);
        let values = slots.map(|slot| (slot, slot.field.get(&self.words)));
        values.filter(|(slot, value)| *value != slot.default)
    }

    /// Each legal instruction that differs from this plain one in a single bit of a wanted setting.
    pub fn with_one_bit_of(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Inst<'a>> {
        let mut changes = Vec::new();
        let slots = self.form.slots.iter();
        for slot in slots.filter(|slot| slot.presence != Presence::Hidden) {
            if slot.register().is_some() {
                changes.extend(["neg", "abs", "sext", "op_sel"].map(|name| (name, 1, slot)));
            } else {
                let (name, value) = (self.form.name_of(slot), slot.field.get(&self.words));
                changes
                    .extend((0..slot.field.width()).map(|bit| (&**name, value ^ 1 << bit, slot)));
            }
        }
        let change = |(name, value, slot)| {
            let mut words = self.words;
            is_wanted(name).then(|| copy_setting(name, value, slot, &mut words))??;
            Some(self.with_words(words))
        };
        let changed = changes.into_iter().filter_map(change);
        changed.filter(Inst::is_sound).collect()
    }

    /// The same with each single bit of its literal in place of the whole.
    pub fn with_one_bit_of_literal(&self) -> Vec<Inst<'a>> {
        let (at, literal) = (self.form.words, self.words[self.form.words]);
        let with_literal = |value| {
            let mut words = self.words;
            words[at] = value;
            self.with_words(words)
        };
        let bits = (0..u32::BITS).map(|bit| literal & 1 << bit);
        let variants = bits.filter(|bit| *bit != 0).map(with_literal);
        variants.filter(Inst::is_sound).collect()
    }

    /// It is legal, and its text says all that its bits do.
    fn is_sound(&self) -> bool {
        self.matches_forms() && self.check().is_ok() && self.ignored_bits().is_none()
    }
}

fn counterpart<'a>(slot: &Slot, form: &'a Form) -> Option<&'a Slot> {
    let other = form.slot(&slot.name)?;
    (other.register().is_some() == slot.register().is_some()).then_some(other)
}

fn copy_setting(name: &str, value: u32, slot: &Slot, words: &mut Words) -> Option<()> {
    let Some(register) = slot.register() else {
        return slot.field.fits(value).then(|| slot.field.set(words, value));
    };
    let bit = match (name, &register.half) {
        ("neg", _) => register.neg.as_ref()?,
        ("abs", _) => register.abs.as_ref()?,
        ("sext", _) => register.sext.as_ref()?,
        (_, Half::InField(bit)) => bit,
        (_, Half::InSelector) => {
            let selector = slot.field.get(words);
            return is_vector(selector).then(|| slot.field.set(words, selector | HALF_BIT));
        }
        (_, Half::Whole) => return None,
    };
    bit.set(words, 1);
    Some(())
}
