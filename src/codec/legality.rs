//! Whether bits that fit a form are an instruction that the hardware takes.

use smallvec::SmallVec;

use super::form::Content;
use super::inst::Inst;
use super::registers::Meaning;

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

impl<'a> Inst<'a> {
    pub fn check(&self) -> Result<(), Violation<'a>> {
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
        match self
            .form
            .rules
            .iter()
            .find(|rule| rule.holds.value(self) == 0)
        {
            Some(rule) => Err(Violation {
                rule: &rule.name,
                message: &rule.message,
            }),
            None => Ok(()),
        }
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
