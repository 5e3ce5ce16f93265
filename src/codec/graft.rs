//! One instruction's details on the plain instruction of another form.

use super::detail::{Detail, Part};
use super::field::Words;
use super::form::{Form, Slot};
use super::inst::Inst;
use super::register_slot::{HALF_BIT, Half, is_vector};

impl<'a> Inst<'a> {
    /// `None` unless the form takes them all. `details` are this instruction's own.
    pub fn graft(&self, details: &[Detail<'_>], onto: &'a Form) -> Option<Inst<'a>> {
        if self.form.is_half() || onto.is_half() {
            return None;
        }
        let mut words = onto.plain(None)?.words;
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
