//! An instruction that is being put together, a field at a time.

use super::field::{Field, Pattern};
use super::form::Form;
use super::inst::Inst;
use super::plan::Plain;
use super::scanner::{Parsed, Scanner};

#[derive(Clone)]
pub struct Draft<'a> {
    pub form: &'a Form,
    given: Pattern,
    literal: Option<(u64, u8)>,
}

impl<'a> Draft<'a> {
    #[inline]
    pub fn new(form: &'a Form) -> Self {
        Draft {
            form,
            given: form.pattern,
            literal: None,
        }
    }

    /// Never truncates the value, nor overwrites a bit that was given before.
    #[inline]
    pub fn set(&mut self, field: &Field, value: u32, at: &Scanner<'_>) -> Parsed<()> {
        if self.given.require(field, value) {
            Ok(())
        } else if field.fits(value) {
            Err(at.reject("this contradicts an earlier part of the instruction"))
        } else {
            Err(at.reject("this form cannot encode that (operand-class)"))
        }
    }

    /// Changes nothing unless the operand can simply take this selector.
    #[inline]
    pub fn try_plain(&mut self, plain: &Plain, selector: u32) -> bool {
        let tuple = plain.tuples.get(selector);
        let stored = plain
            .stored(selector)
            .filter(|_| plain.kinds.contains(tuple.kind));
        stored.is_some_and(|stored| self.given.require_run(&plain.run, stored))
    }

    pub fn set_literal(&mut self, value: u64, words: u8, at: &Scanner<'_>) -> Parsed<()> {
        if *self.literal.get_or_insert((value, words)) != (value, words) {
            return Err(at.reject("an instruction has only one literal (literal-count)"));
        }
        Ok(())
    }

    /// Not yet checked for legality.
    #[inline]
    pub fn finish(&self) -> Inst<'a> {
        let mut words = self.given.over(&self.form.blank);
        let (literal, literal_words) = self.literal.unwrap_or_default();
        words[self.form.words] = literal as u32;
        words[self.form.words + 1] = (literal >> 32) as u32;
        Inst {
            form: self.form,
            second: None,
            words,
            length: self.form.words as u8 + literal_words,
        }
    }
}
