//! A shape's slots, boiled down for the decoder, the printer and the parser.
//!
//! Most operands are one run of bits that names a tuple of a fixed size, and most modifiers have
//! their defaults. A plan handles those from a few cache lines and hands all else to the slot
//! itself, so it decides nothing that the slot would not.

use std::sync::Arc;

use super::field::{Field, MOST_WORDS, Pattern, Run, Words};
use super::form::{Content, Presence, Shape, Slot};
use super::formula::Formula;
use super::initials::Initials;
use super::register_slot::{HALF_BIT, Half, RegisterSlot};
use super::registers::{Kinds, LONGEST_TUPLE, Registers};
use super::tuples::Tuples;
use crate::spec::BinaryOp;

#[derive(Debug, Default)]
pub struct Plan {
    pub plain: Box<[Plain]>,
    /// The other slots that can hold something illegal.
    pub intricate: Box<[usize]>,
    /// The slots that are printed after the layout.
    pub steps: Box<[Step]>,
    /// How many steps are left to take if `quiet_tail` matches.
    pub leading_steps: usize,
    /// The defaults of the quiet slots at the end.
    pub quiet_tail: Pattern,
    /// If the first rule only limits the constant bus, that limit.
    pub bus_limit: Option<u32>,
    /// The slots that are read in their places.
    pub operands: Box<[(usize, Option<Plain>)]>,
    /// The slots that are then read in any order.
    pub modifiers: Box<[(usize, Initials)]>,
    /// Of all its keywords.
    pub initials: Initials,
    /// The bits that always mean something.
    pub kept: Words,
    /// The slots that have any other bits.
    pub conditional: Box<[usize]>,
    pub has_required_modifier: bool,
}

/// A register operand that is never `off` and has one size.
#[derive(Debug)]
pub struct Plain {
    pub tuples: Arc<Tuples>,
    pub run: Run,
    flipped: u16,
    /// The bit of a vector register's selector that picks a half, if one does.
    half_bit: u16,
    pub kinds: Kinds,
    pub count: u8,
    pub uses_constant_bus: bool,
}

#[derive(Debug)]
pub struct Step {
    /// When the usual case holds: a quiet slot has its default, or an operand has no `sext`.
    pub usual: Probe,
    pub action: Usually,
    pub slot: u32,
    pub is_operand: bool,
    pub wants_comma: bool,
}

#[derive(Debug)]
pub enum Usually {
    Skip,
    Print(Plain),
    PrintMarked(Plain, Marks),
    AskSlot,
}

/// The bits that put `-`, `|` and a half around a register. One that it lacks reads as 0.
#[derive(Debug, Default, PartialEq)]
pub struct Marks {
    pub neg: Run,
    pub abs: Run,
    /// `None` if no half is printed.
    pub high: Option<Run>,
}

/// A pattern within two neighbouring words.
#[derive(Debug)]
pub struct Probe {
    mask: [u32; 2],
    bits: [u32; 2],
    word: u8,
}

impl Plan {
    pub fn new(shape: &Shape) -> Plan {
        let slots = || shape.slots.iter().enumerate();
        let indexes = |keep: &dyn Fn(&Slot) -> bool| -> Box<[usize]> {
            let kept = slots().filter(|(_, slot)| keep(slot));
            kept.map(|(index, _)| index).collect()
        };
        let is_printed = |slot: &Slot| {
            !slot.is_in_layout && !matches!(slot.presence, Presence::Hidden | Presence::Early)
        };
        let modifiers = indexes(&|slot| is_printed(slot) && slot.parameter.is_none());
        let is_placed = |slot: &Slot| match slot.presence {
            Presence::Hidden => false,
            presence => slot.parameter.is_some() || presence == Presence::Early,
        };
        let is_required = |index: &usize| shape.slots[*index].presence == Presence::Required;
        let plain = |slot: &Slot| Plain::new(slot, &shape.registers);
        let printed: Vec<(usize, &Slot)> = slots().filter(|(_, slot)| is_printed(slot)).collect();
        let mut quiet_tail = Pattern::default();
        let is_in_tail = |(_, slot): &&(usize, &Slot)| {
            slot.presence == Presence::Quiet && quiet_tail.require(&slot.field, slot.default)
        };
        let mut kept = Words::default();
        let conditional = slots()
            .filter(|(_, slot)| !mark_if_always_used(slot, plain(slot).is_some(), &mut kept));
        let conditional = conditional.map(|(index, _)| index).collect();
        let all_initials = shape
            .slots
            .iter()
            .filter(|slot| slot.presence != Presence::Hidden)
            .map(initials);
        let in_layout = if shape.layout.is_empty() {
            Initials::NONE
        } else {
            Initials::ANY
        };
        Plan {
            kept,
            conditional,
            initials: all_initials.fold(in_layout, |all, own| all | own),
            leading_steps: printed.len() - printed.iter().rev().take_while(is_in_tail).count(),
            quiet_tail,
            plain: shape.slots.iter().filter_map(plain).collect(),
            intricate: indexes(&|slot| match &slot.content {
                Content::Register(_) => plain(slot).is_none(),
                Content::Value(notation) => !notation.takes_every_value(slot.field.width()),
            }),
            steps: printed
                .into_iter()
                .map(|(index, slot)| Step::new(index, slot, plain(slot)))
                .collect(),
            bus_limit: shape.rules.first().and_then(|rule| bus_limit(&rule.holds)),
            operands: (slots().filter(|(_, slot)| is_placed(slot)))
                .map(|(index, slot)| (index, plain(slot)))
                .collect(),
            has_required_modifier: modifiers.iter().any(is_required),
            modifiers: modifiers
                .iter()
                .map(|&index| (index, initials(&shape.slots[index])))
                .collect(),
        }
    }
}

fn initials(slot: &Slot) -> Initials {
    match &slot.content {
        Content::Value(notation) if !notation.takes_label() => notation.initials(),
        Content::Register(_) if slot.parameter.is_some() => Initials::NONE,
        _ => Initials::ANY,
    }
}

fn mark_if_always_used(slot: &Slot, is_plain: bool, mask: &mut Words) -> bool {
    match &slot.content {
        Content::Register(register) if is_plain => {
            register.modifier_bits().for_each(|bit| bit.mark(mask))
        }
        Content::Value(notation) if notation.is_verbatim() => {}
        _ => return false,
    }
    slot.field.mark(mask);
    true
}

pub fn bus_limit(rule: &Formula) -> Option<u32> {
    match rule {
        Formula::Binary(BinaryOp::LessEqual, sides) => match **sides {
            [Formula::ConstantBus, Formula::Constant(limit)] => limit.try_into().ok(),
            _ => None,
        },
        _ => None,
    }
}

impl Plain {
    fn new(slot: &Slot, registers: &Registers) -> Option<Plain> {
        let register = slot.register()?;
        let count = u8::try_from(register.count.as_constant()?).ok()?;
        let (run, flipped) = slot.field.as_run()?;
        let is_plain = register.enable.is_none()
            && register.off.is_none()
            && register.longest.is_none()
            && (1..=LONGEST_TUPLE).contains(&count.into());
        let flipped = flipped.try_into().ok()?;
        is_plain.then(|| Plain {
            tuples: registers.tuples(count.into()).clone(),
            run,
            flipped,
            half_bit: u16::from(register.half == Half::InSelector) * HALF_BIT as u16,
            kinds: register.kinds,
            count,
            uses_constant_bus: register.uses_constant_bus,
        })
    }

    /// Without the bit that picks a half.
    #[inline]
    pub fn selector(&self, words: &Words) -> u32 {
        let selector = self.run.get(words) ^ u32::from(self.flipped);
        selector & !(selector >> 1 & u32::from(self.half_bit))
    }

    /// What `run` must hold for this selector, if the operand can name it without more ado.
    #[inline]
    pub fn stored(&self, selector: u32) -> Option<u32> {
        let stored = selector ^ u32::from(self.flipped);
        (self.run.fits(stored) && selector & u32::from(self.half_bit) == 0).then_some(stored)
    }
}

impl Marks {
    /// `None` if other fields decide whether a half is printed.
    fn new(register: &RegisterSlot, plain: &Plain) -> Option<Marks> {
        let run = |bit: &Field| {
            bit.as_run()
                .filter(|(_, flipped)| *flipped == 0)
                .map(|(run, _)| run)
        };
        let sign = |bit: &Option<Field>| bit.as_ref().map_or(Some(Run::default()), run);
        let shows_half = register
            .shows_half
            .as_ref()
            .map_or(Some(0), Formula::as_constant)?;
        let high = match (&register.half, shows_half) {
            (Half::Whole, _) | (Half::InField(_), 0) => None,
            (Half::InField(bit), _) => Some(run(bit)?),
            (Half::InSelector, 1..) if plain.flipped & plain.half_bit == 0 => {
                Some(plain.run.only(HALF_BIT))
            }
            (Half::InSelector, _) => return None,
        };
        Some(Marks {
            neg: sign(&register.neg)?,
            abs: sign(&register.abs)?,
            high,
        })
    }
}

impl Step {
    fn new(index: usize, slot: &Slot, plain: Option<Plain>) -> Step {
        let mut usual = Pattern::default();
        let mut require = |field: &Field, value: u32| usual.require(field, value);
        let action = match (slot.register(), plain) {
            _ if slot.presence == Presence::Quiet => {
                require(&slot.field, slot.default).then_some(Usually::Skip)
            }
            (Some(register), Some(plain)) => {
                let is_whole = register.sext.as_ref().is_none_or(|bit| require(bit, 0));
                let marks = Marks::new(register, &plain).filter(|_| is_whole);
                marks.map(|marks| match marks == Marks::default() {
                    true => Usually::Print(plain),
                    false => Usually::PrintMarked(plain, marks),
                })
            }
            _ => None,
        };
        let (usual, action) = Probe::new(&usual)
            .zip(action)
            .unwrap_or((Probe::ALWAYS, Usually::AskSlot));
        Step {
            usual,
            action,
            slot: index as u32,
            is_operand: slot.parameter.is_some(),
            wants_comma: slot.parameter.is_some() && !slot.stands_apart,
        }
    }
}

impl Probe {
    pub const ALWAYS: Probe = Probe {
        mask: [0; 2],
        bits: [0; 2],
        word: 0,
    };

    fn new(pattern: &Pattern) -> Option<Probe> {
        let word = pattern.mask.iter().position(|mask| *mask != 0).unwrap_or(0);
        let (mask, beyond) = pattern.mask[word..].split_first_chunk()?;
        beyond.iter().all(|mask| *mask == 0).then(|| Probe {
            mask: *mask,
            bits: [pattern.bits[word], pattern.bits[word + 1]],
            word: word as u8,
        })
    }

    #[inline]
    pub fn holds(&self, words: &Words) -> bool {
        let wrong = |at: usize| {
            words[(usize::from(self.word) + at) % MOST_WORDS] & self.mask[at] ^ self.bits[at]
        };
        wrong(0) | wrong(1) == 0
    }
}
