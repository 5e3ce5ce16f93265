//! Two instructions compared by what they do, whatever their forms and their spelling.

use smallvec::SmallVec;

use super::detail::OperandClass;
use super::form::{Content, Form, Slot};
use super::inst::{Argument, Inst, Operand};
use super::register_slot::Half;
use crate::spec::Parameter;

const THIRD_ENTRY: u32 = 0b100;

#[derive(Clone, Debug)]
pub enum Difference<'a> {
    Opcode(&'a Form, &'a Form),
    /// It names other registers, or has another value.
    Operand {
        form: &'a Form,
        slot: &'a Slot,
        /// For a selector.
        classes: Option<[OperandClass; 2]>,
        /// The spec does not know what one of the two constants is worth.
        is_uncertain: bool,
    },
    Modifier {
        name: &'a str,
        /// Whether each of the two has it.
        is_given: [bool; 2],
    },
}

impl Difference<'_> {
    /// Whether it is an operand that should have been a constant.
    pub fn is_of_constant(&self) -> bool {
        matches!(
            self,
            Difference::Operand {
                classes: Some([OperandClass::Constant { .. }, _]),
                ..
            }
        )
    }

    /// Whether the same thing goes wrong in both, be it in other opcodes or forms.
    pub fn is_like(&self, other: &Difference<'_>) -> bool {
        use Difference::{Modifier, Opcode, Operand};
        match (self, other) {
            (Opcode(..), Opcode(..)) => true,
            (Modifier { name, .. }, Modifier { name: other, .. }) => name == other,
            (
                Operand { slot, classes, .. },
                Operand {
                    slot: other_slot,
                    classes: others,
                    ..
                },
            ) => {
                slot.parameter == other_slot.parameter
                    && (classes == others || !self.is_of_constant() && !other.is_of_constant())
            }
            _ => false,
        }
    }
}

#[derive(PartialEq)]
enum Value {
    Nothing,
    /// The first selector of each run of registers.
    Registers(SmallVec<[u32; 4]>),
    Bits(u64),
    UnknownConstant(u32),
}

impl Form {
    /// It does nothing in any lane, whatever its modifiers.
    pub fn is_vector_nop(&self) -> bool {
        self.opcode.encoding == "vop1" && self.signature.is_empty()
    }

    /// A dot product's third source has no halves to pick from.
    fn has_whole_addend(&self) -> bool {
        let is_whole = |addend: &Parameter| addend.ty.elements == 1 && addend.ty.bits() == 32;
        self.opcode.encoding == "vop3p" && self.signature.get(3).is_some_and(is_whole)
    }
}

impl<'a> Inst<'a> {
    /// Empty if both do the same.
    pub fn differences(&self, other: &Inst<'a>) -> Vec<Difference<'a>> {
        let mut differences = Vec::new();
        if self == other {
            return differences;
        }
        let (own, other) = (self.canonical(), other.canonical());
        for (own, other) in own.halves().zip(other.halves()) {
            let is_alike = own.form.signature.len() == other.form.signature.len();
            if own.opcode() != other.opcode() || !is_alike {
                return vec![Difference::Opcode(own.form, other.form)];
            }
            own.compare_operands(&other, &mut differences);
            if !own.form.is_vector_nop() {
                own.compare_modifiers(&other, &mut differences);
            }
        }
        differences
    }

    pub fn literal_words(&self) -> usize {
        usize::from(self.length) - self.form.words
    }

    fn compare_operands(&self, other: &Inst<'a>, differences: &mut Vec<Difference<'a>>) {
        for ((slot, own), (other_slot, theirs)) in self.operands().zip(other.operands()) {
            let values = [self.value_of(slot, own), other.value_of(other_slot, theirs)];
            // The other half of one literal is another value, but only `op_sel` has changed.
            let is_other_half = own.high != theirs.high && self.is_literal(slot);
            if values[0] != values[1] && !is_other_half {
                let are_selectors = slot.register().and(other_slot.register()).is_some();
                differences.push(Difference::Operand {
                    form: self.form,
                    slot,
                    classes: are_selectors.then(|| {
                        let class = self.operand_class(self.form, slot);
                        [class, other.operand_class(other.form, other_slot)]
                    }),
                    is_uncertain: values
                        .iter()
                        .any(|v| matches!(v, Value::UnknownConstant(_))),
                });
            }
            let modifiers = [
                ("neg", [own.neg, theirs.neg]),
                ("abs", [own.abs, theirs.abs]),
                ("sext", [own.sext, theirs.sext]),
                ("op_sel", [own.high, theirs.high]),
            ];
            let changed = modifiers.into_iter().filter(|(_, [a, b])| a != b);
            differences
                .extend(changed.map(|(name, is_given)| Difference::Modifier { name, is_given }));
        }
    }

    fn compare_modifiers(&self, other: &Inst<'a>, differences: &mut Vec<Difference<'a>>) {
        let given = [self.given_modifiers(), other.given_modifiers()];
        for &(name, _) in given.iter().flatten() {
            let values = given.each_ref().map(|given| {
                let found = given.iter().find(|(other, _)| *other == name);
                found.map(|(_, value)| *value)
            });
            if values[0] != values[1] {
                let is_given = values.map(|value| value.is_some());
                differences.push(Difference::Modifier { name, is_given });
            }
        }
    }

    fn operands(&self) -> impl Iterator<Item = (&'a Slot, Argument<'a>)> {
        let slots = (0..self.form.signature.len()).filter_map(|index| {
            let mut slots = self.form.slots.iter();
            slots.find(|slot| slot.parameter == Some(index))
        });
        slots.zip(self.arguments())
    }

    /// Where `op_sel` picks the halves of operands, those have it, and its other entries do nothing.
    fn given_modifiers(&self) -> SmallVec<[(&'a str, u32); 4]> {
        let mut registers = self.form.register_slots();
        let picks_halves = registers.any(|(_, r)| matches!(r.half, Half::InField(_)));
        let modifiers = self.form.slots.iter().filter(|slot| {
            slot.parameter.is_none() && !(picks_halves && slot.name.starts_with("op_sel"))
        });
        modifiers
            .map(|slot| (slot, self.effect_of(slot)))
            .filter(|(slot, value)| *value != slot.default)
            .map(|(slot, value)| (slot.name.trim_end_matches("_rest"), value))
            .collect()
    }

    fn effect_of(&self, slot: &Slot) -> u32 {
        let value = slot.field.get(&self.words);
        match &slot.content {
            Content::Value(_)
                if self.form.has_whole_addend() && slot.name.starts_with("op_sel") =>
            {
                value & !THIRD_ENTRY | slot.default & THIRD_ENTRY
            }
            Content::Value(notation) => notation.effect(value),
            Content::Register(_) => value,
        }
    }

    fn is_literal(&self, slot: &Slot) -> bool {
        let selector = slot.register().map(|_| slot.field.get(&self.words));
        selector.is_some() && self.form.registers.literals.contains(&selector)
    }

    fn value_of(&self, slot: &Slot, argument: Argument<'_>) -> Value {
        let number = slot.field.get(&self.words);
        match (&slot.content, argument.operand) {
            (_, Operand::Null) => Value::Nothing,
            (Content::Register(register), operand) => {
                let selector = register.selection(slot, self).map_or(0, |s| s.selector);
                let mut floats = self.form.registers.floats.iter();
                match operand {
                    _ if self.is_literal(slot) && argument.high => {
                        Value::Bits(self.literal() >> 16)
                    }
                    Operand::Constant(bits) => Value::Bits(bits),
                    _ if floats.any(|float| float.selector == number) => {
                        Value::UnknownConstant(number)
                    }
                    _ => Value::Registers([selector][..].into()),
                }
            }
            (Content::Value(notation), operand) => {
                let further = notation.further_fields(self).iter();
                match operand {
                    Operand::Constant(bits) if further.len() == 0 => Value::Bits(bits),
                    _ => {
                        let further = further.map(|field| field.get(&self.words));
                        Value::Registers(std::iter::once(number).chain(further).collect())
                    }
                }
            }
        }
    }
}
