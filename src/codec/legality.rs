//! Whether bits that fit a form are an instruction that the hardware takes.

use smallvec::SmallVec;

use super::form::Content;
use super::inst::Inst;
use super::register_slot::Selection;
use super::registers::{Kinds, LONGEST_TUPLE, Meaning};
use super::tuples::Tuple;

/// A broken rule. Its name is stable, so findings can be grouped by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message} ({rule})")]
pub struct Violation<'a> {
    pub rule: &'a str,
    pub message: &'a str,
}

/// The rules of every operand. The others are in the spec.
impl Violation<'static> {
    pub const OPERAND_CLASS: Self = Violation {
        rule: "operand-class",
        message: "this kind of operand is not allowed here",
    };
    pub const REGISTER_RANGE: Self = Violation {
        rule: "register-range",
        message: "the target has no such registers",
    };
    pub const ALIGNMENT: Self = Violation {
        rule: "register-alignment",
        message: "the registers are not aligned",
    };
    pub const RESERVED_VALUE: Self = Violation {
        rule: "reserved-value",
        message: "a field holds a reserved value",
    };
    pub const LITERAL_COUNT: Self = Violation {
        rule: "literal-count",
        message: "an instruction has only one literal",
    };
}

/// What one pass over the slots of a single operation shows.
#[derive(Clone, Copy)]
pub(super) struct Survey {
    /// No slot holds anything that it should not.
    pub is_clean: bool,
    pub literal_words: u8,
    /// Counting a value again each time that it is read.
    bus_reads: u32,
}

impl<'a> Inst<'a> {
    #[inline]
    pub fn check(&self) -> Result<(), Violation<'a>> {
        self.check_after(self.survey())
    }

    #[inline(always)]
    pub(super) fn survey(&self) -> Survey {
        let shape = &*self.form.shape;
        let mut survey = Survey {
            is_clean: self.second.is_none(),
            literal_words: 0,
            bus_reads: 0,
        };
        let mut add = |kinds: Kinds, uses_constant_bus: bool, tuple: Tuple| {
            survey.is_clean &= kinds.contains(tuple.kind);
            survey.literal_words |= tuple.literal_words;
            survey.bus_reads += u32::from(uses_constant_bus & tuple.uses_constant_bus);
        };
        for plain in &shape.plan.plain {
            add(
                plain.kinds,
                plain.uses_constant_bus,
                plain.tuples.get(plain.selector(&self.words)),
            );
        }
        let mut is_clean = true;
        for slot in shape
            .plan
            .intricate
            .iter()
            .map(|index| &shape.slots[*index])
        {
            match &slot.content {
                Content::Value(notation) => {
                    is_clean &= notation
                        .canonical(slot.field.get(&self.words), self)
                        .is_some();
                }
                Content::Register(register) => match register.selection(slot, self) {
                    Some(Selection {
                        selector,
                        count: count @ ..=LONGEST_TUPLE,
                        ..
                    }) => {
                        let tuple = shape.registers.tuples(count).get(selector);
                        add(register.kinds, register.uses_constant_bus, tuple);
                    }
                    selection => is_clean &= selection.is_none(),
                },
            }
        }
        // Literals of both lengths give 3.
        survey.is_clean &= is_clean && survey.literal_words < 3;
        survey
    }

    #[inline(always)]
    pub(super) fn check_after(&self, survey: Survey) -> Result<(), Violation<'a>> {
        let mut rules = &self.form.rules[..];
        if !survey.is_clean {
            self.check_slots()?;
        } else if self
            .form
            .plan
            .bus_limit
            .is_some_and(|limit| survey.bus_reads <= limit)
        {
            rules = &rules[1..];
        }
        match rules.iter().find(|rule| rule.holds.value(self) == 0) {
            Some(rule) => Err(Violation {
                rule: &rule.name,
                message: &rule.message,
            }),
            None => Ok(()),
        }
    }

    fn check_slots(&self) -> Result<(), Violation<'a>> {
        let registers = &*self.form.registers;
        for slot in &self.form.slots {
            match &slot.content {
                Content::Register(register) => {
                    if let Some(selection) = register.selection(slot, self) {
                        register.check(registers, selection.selector, selection.count)?;
                    }
                }
                Content::Value(notation) => {
                    let value = slot.field.get(&self.words);
                    notation
                        .canonical(value, self)
                        .ok_or_else(|| notation.violation())?;
                }
            }
        }
        self.check_second_half()?;
        let literal_words = self.length - self.form.words as u8;
        if literal_words == 2 && self.literal_readers().any(|(_, words)| words != 2) {
            return Err(Violation::LITERAL_COUNT);
        }
        Ok(())
    }

    /// One value read at two sizes counts twice.
    pub(super) fn constant_bus_reads(&self) -> usize {
        let mut reads: SmallVec<[(u32, u32); 8]> = SmallVec::new();
        for (slot, register) in self.register_slots() {
            let selector = self.form.registers.selector(slot.field.get(&self.words));
            if register.uses_constant_bus
                && selector.uses_constant_bus
                && let Some(selection) = register.selection(slot, self)
            {
                let size = match selector.meaning {
                    Meaning::Literal { .. } => register.constant_type.bits.div_ceil(32),
                    _ => selection.count,
                };
                if !reads.contains(&(selection.selector, size)) {
                    reads.push((selection.selector, size));
                }
            }
        }
        reads.len()
    }
}
