//! Two operations in one instruction, as in VOPD: `X :: Y`.
//!
//! Each half has a form of its own, which reads its fields from the words that both share. So an
//! opcode is stated once, and not once for each partner.

use super::form::{Form, Slot};
use super::inst::Inst;
use super::legality::Violation;
use super::register_slot::{RegisterSlot, is_vector};
use super::scope::Scope;
use crate::spec::{Directive, Name, Result};

pub const SEPARATOR: &str = "::";

#[derive(Debug, Default, PartialEq, Eq)]
pub enum Pairing {
    #[default]
    Alone,
    /// The second half is one of the forms in this clause.
    First(Name),
    Second,
}

/// A path to the VGPR banks. If both halves use the same one, their registers must be in
/// different banks.
#[derive(Debug)]
pub struct Port {
    /// Also the name of the port.
    rule: Name,
    message: Name,
    slot: usize,
    banks: u32,
    /// Both halves may name the very same registers.
    is_shared: bool,
    /// The rule is lifted if both halves say this.
    is_waived: bool,
}

impl Pairing {
    /// `pair first CLAUSE` or `pair second`.
    pub(super) fn read(line: &Directive) -> Result<Pairing> {
        match line.word(0)? {
            "first" => line
                .allow_only(2, &[])
                .and(Ok(Pairing::First(line.word(1)?.into()))),
            "second" => line.allow_only(1, &[]).and(Ok(Pairing::Second)),
            _ => Err(line.error("expected `pair first CLAUSE` or `pair second`")),
        }
    }
}

impl Form {
    pub fn is_half(&self) -> bool {
        self.pairing != Pairing::Alone
    }

    /// Whether this form and then `second` make a pair.
    pub fn goes_before(&self, second: &Form) -> bool {
        matches!(&self.pairing, Pairing::First(clause) if *clause == second.clause)
    }
}

impl Port {
    /// `port RULE ROLE MESSAGE banks=N shared=F waived=F`. `None` if the opcode lacks the operand.
    pub(super) fn read(
        scope: &Scope<'_>,
        line: &Directive,
        slots: &[Slot],
    ) -> Result<Option<Port>> {
        line.allow_only(3, &["banks", "shared", "waived"])?;
        let number = |key| line.option(key).map_or(Ok(0), |n| scope.unsigned(line, n));
        let banks = number("banks")?;
        if !banks.is_power_of_two() {
            return Err(line.error("`banks=` is a power of two"));
        }
        let Some(parameter) = scope.parameter(line.word(1)?) else {
            return Ok(None);
        };
        let slot = slots.iter().position(|s| s.parameter == Some(parameter));
        Ok(Some(Port {
            rule: line.word(0)?.into(),
            message: line.word(2)?.into(),
            slot: slot.expect("every operand has a slot"),
            banks,
            is_shared: number("shared")? != 0,
            is_waived: number("waived")? != 0,
        }))
    }

    /// The first VGPR's selector, and how many there are.
    fn registers(&self, half: &Inst<'_>) -> Option<(u32, u32)> {
        let slot = &half.form.slots[self.slot];
        let selection = slot.register()?.selection(slot, half)?;
        is_vector(selection.selector).then_some((selection.selector, selection.count))
    }

    fn collides(&self, own: (u32, u32), other: (u32, u32)) -> bool {
        let reaches = |(first, count): (u32, u32), (start, _): (u32, u32)| {
            start.wrapping_sub(first) % self.banks < count
        };
        (reaches(own, other) || reaches(other, own)) && !(self.is_shared && own == other)
    }
}

impl<'a> Inst<'a> {
    /// The instruction itself, or each half of a pair on its own. A half keeps all the words.
    pub fn halves(&self) -> impl Iterator<Item = Inst<'a>> + use<'a> {
        let (words, length) = (self.words, self.length);
        self.forms().map(move |form| Inst {
            form,
            second: None,
            words,
            length,
        })
    }

    #[inline]
    pub(super) fn second_half(&self) -> Option<Inst<'a>> {
        self.second.and_then(|_| self.halves().last())
    }

    /// Those of both halves.
    #[inline]
    pub(super) fn register_slots(&self) -> impl Iterator<Item = (&'a Slot, &'a RegisterSlot)> {
        self.forms().flat_map(Form::register_slots)
    }

    #[inline]
    pub(super) fn forms(&self) -> impl Iterator<Item = &'a Form> + use<'a> {
        std::iter::once(self.form).chain(self.second)
    }

    /// The second half's own rules, and those between the halves.
    #[inline]
    pub(super) fn check_second_half(&self) -> std::result::Result<(), Violation<'a>> {
        let Some(second) = self.second_half() else {
            return Ok(());
        };
        second.check()?;
        self.check_ports(&second)
    }

    /// Two halves that were encoded apart. The ports are checked first, since the second half's
    /// destination takes a bit from the first's.
    pub(super) fn join(self, second: Inst<'a>) -> std::result::Result<Inst<'a>, Violation<'a>> {
        self.check_ports(&second)?;
        let has_literal = |half: &Inst<'_>| half.literal_readers().next().is_some();
        if has_literal(&self) && has_literal(&second) && self.literal() != second.literal() {
            return Err(Violation::LITERAL_COUNT);
        }
        let words = std::array::from_fn(|index| self.words[index] | second.words[index]);
        let pair = Inst::of_forms(self.form, Some(second.form), words);
        pair.check()?;
        Ok(pair)
    }

    fn check_ports(&self, second: &Inst<'a>) -> std::result::Result<(), Violation<'a>> {
        for port in &self.form.ports {
            if let Some(other) = second.form.ports.iter().find(|p| p.rule == port.rule)
                && !(port.is_waived && other.is_waived)
                && let (Some(own), Some(theirs)) = (port.registers(self), other.registers(second))
                && port.collides(own, theirs)
            {
                return Err(Violation {
                    rule: &port.rule,
                    message: &port.message,
                });
            }
        }
        Ok(())
    }
}
