//! Which field each bit of a form belongs to.

use super::field::{Field, MOST_WORDS, Words};
use super::form::{Content, Form, Slot};
use super::instantiate::Frame;
use super::isa::Isa;
use super::scope::Scope;
use crate::spec::{Name, Result, Section};

/// Neighbouring bits of one word that serve one purpose.
#[derive(Debug, PartialEq, Eq)]
pub struct BitRun {
    /// Counted through the whole instruction.
    pub high: u32,
    pub low: u32,
    /// The format's name for it. A format's own tag and its reserved bits have none.
    pub field: Option<Name>,
    pub purpose: Purpose,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// It tells this form from the others.
    Fixed,
    /// An operand or a modifier.
    Holds(Name),
    Ignored,
}

impl Isa {
    /// A word at a time, each from its highest bit down.
    pub fn bit_runs(&self, form: &Form) -> Result<Vec<BitRun>> {
        let fields = self.named_fields(form)?;
        let mut runs: Vec<BitRun> = Vec::new();
        for bit in (0..form.words as u32).flat_map(|word| (32 * word..32 * word + 32).rev()) {
            let purpose = purpose(form, bit);
            // Fields overlap, and the one that is meant is the widest that has one purpose.
            let is_meant = |(_, mask): &&(Name, Words)| {
                let mut bits = (0..32 * MOST_WORDS as u32).filter(|bit| has(mask, *bit));
                has(mask, bit) && bits.all(|other| self::purpose(form, other) == purpose)
            };
            let width =
                |(_, mask): &&(Name, Words)| mask.iter().map(|m| m.count_ones()).sum::<u32>();
            let field = fields.iter().rev().filter(is_meant).max_by_key(width);
            let field = field.map(|(name, _)| name.clone());
            match runs.last_mut() {
                Some(run) if bit % 32 != 31 && (&run.field, &run.purpose) == (&field, &purpose) => {
                    run.low = bit;
                }
                _ => runs.push(BitRun {
                    high: bit,
                    low: bit,
                    field,
                    purpose,
                }),
            }
        }
        Ok(runs)
    }

    pub fn named_fields(&self, form: &Form) -> Result<Vec<(Name, Words)>> {
        let mut scope = Scope::new(self.spec(), self.target());
        let declaration = self.spec().find(Section::Form, &form.name);
        let frame = Frame::new(&scope, declaration.expect("a form has its declaration"))?;
        scope.formats = &frame.formats;
        scope.opcode = Some(&self.spec().opcodes()[form.opcode.declaration]);
        scope.signature = &form.signature;
        let lines = frame.formats.iter().flat_map(|format| &format.body);
        let named = |name: &Name| Some((name.clone(), mask_of(&scope.named_field(name).ok()??)));
        let fields = lines.filter(|line| line.keyword != "fixed");
        Ok(fields.filter_map(|line| named(&line.keyword)).collect())
    }
}

impl Form {
    /// An operand's name in the signature, or a modifier's own.
    pub fn name_of<'a>(&'a self, slot: &'a Slot) -> &'a Name {
        slot.parameter
            .map_or(&slot.name, |index| &self.signature[index].name)
    }
}

fn purpose(form: &Form, bit: u32) -> Purpose {
    if has(&form.pattern.mask, bit) {
        return Purpose::Fixed;
    }
    let holds = |slot: &&Slot| {
        let is_in = |field: &Field| has(&mask_of(field), bit);
        is_in(&slot.field)
            || matches!(&slot.content, Content::Register(register)
                if register.modifier_bits().chain(&register.enable).any(is_in))
    };
    match form.slots.iter().find(holds) {
        Some(slot) => Purpose::Holds(form.name_of(slot).clone()),
        None => Purpose::Ignored,
    }
}

fn mask_of(field: &Field) -> Words {
    let mut mask = Words::default();
    field.mark(&mut mask);
    mask
}

fn has(mask: &Words, bit: u32) -> bool {
    mask[bit as usize / 32] >> (bit % 32) & 1 != 0
}
