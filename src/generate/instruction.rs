//! A random legal instruction of a given form.
//!
//! Each slot gets a value that it can hold, and the draw is repeated until the form's rules hold
//! too. So the generator knows no rule, and a new form needs nothing here.

use super::{Dice, uses_memory, values};
use crate::codec::{
    Argument, Content, Form, Inst, Isa, Notation, Operand, RegisterSlot, Slot, Words,
};

/// Rules reject many draws for some forms, such as images whose length depends on `dim`.
const ATTEMPTS: u32 = 2000;
/// For one slot, in one attempt.
const DRAWS: u32 = 64;
/// Only a few of an R600 source's 512 values are constants.
const CONSTANT_DRAWS: u32 = 512;

const FIRST_TRAP_OR_SPECIAL: u32 = 96;
const FIRST_CONSTANT: u32 = 128;
const FIRST_VGPR: u32 = 256;
const FIRST_AGPR: u32 = 768;
/// VCC, M0, null, EXEC, VCCZ, EXECZ, SCC and, most often, the literals.
const NOTABLE_SELECTORS: [u32; 13] = [
    106, 107, 124, 125, 126, 127, 251, 252, 253, 254, 255, 255, 255,
];
/// Puts the plain registers of a second half past those of the first, and in other banks.
const SECOND_HALF: u32 = 34;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Any operand and any modifier.
    Any,
    /// What the engines mostly model, in few registers, so that operands overlap.
    Runnable,
    /// No modifiers, and each operand in registers of its own where the form allows.
    Plain,
}

/// Half of a pair comes with a random other half. `None` if no attempt was legal.
pub fn instruction<'a>(
    isa: &'a Isa,
    form: &'a Form,
    style: Style,
    dice: &mut impl Dice,
) -> Option<Inst<'a>> {
    let partners = partners(isa, form, style);
    (0..ATTEMPTS).find_map(|_| {
        let partner = (!partners.is_empty()).then(|| dice.pick(&partners));
        match partner {
            Some(partner) if partner.goes_before(form) => attempt(partner, Some(form), style, dice),
            _ => attempt(form, partner, style, dice),
        }
    })
}

/// The forms that make a pair with this one. Code that is to be run needs their semantics.
fn partners<'a>(isa: &'a Isa, form: &Form, style: Style) -> Vec<&'a Form> {
    if !form.is_half() {
        return Vec::new();
    }
    let is_partner = |other: &&Form| form.goes_before(other) || other.goes_before(form);
    let (runnable, rest): (Vec<_>, Vec<_>) = isa.halves().filter(is_partner).partition(|other| {
        let declaration = &isa.spec().opcodes()[other.opcode.declaration];
        declaration.statements().next().is_some()
    });
    if style == Style::Any || runnable.is_empty() {
        return [runnable, rest].concat();
    }
    runnable
}

fn attempt<'a>(
    first: &'a Form,
    second: Option<&'a Form>,
    style: Style,
    dice: &mut impl Dice,
) -> Option<Inst<'a>> {
    let mut words = first.blank;
    words[first.words..][..2].fill_with(|| values::literal(dice));
    let halves = || std::iter::once(first).chain(second);
    for (form, first_register) in halves().zip([0, SECOND_HALF]) {
        let mut filler = Filler {
            form,
            style,
            first_register,
            words: &mut words,
            dice,
        };
        filler.fill();
    }
    let inst = Inst::of_forms(first, second, words);
    let is_legal = halves().all(|form| form.matches(&words)) && inst.check().is_ok();
    is_legal.then(|| inst.canonical())
}

/// Draws the slots of one form.
struct Filler<'a, D> {
    form: &'a Form,
    style: Style,
    /// Where the VGPRs of a plain instruction start.
    first_register: u32,
    words: &'a mut Words,
    dice: &'a mut D,
}

impl<D: Dice> Filler<'_, D> {
    /// Modifiers come first: they decide how many registers an operand has.
    fn fill(&mut self) {
        let slots = (0..).zip(&self.form.slots);
        let modifiers = slots.clone().filter(|(_, slot)| slot.parameter.is_none());
        let operands = slots.filter(|(_, slot)| slot.parameter.is_some());
        for (position, slot) in modifiers.chain(operands) {
            if slot.parameter.is_none() && !self.varies(slot) {
                continue;
            }
            let value = match &slot.content {
                Content::Register(register) => self.register(slot, register, position),
                Content::Value(notation) => self.value(slot, &**notation, position),
            };
            if let Some(value) = value {
                slot.field.set(self.words, value);
            }
        }
        *self.words = self.form.pattern.over(self.words);
    }

    fn varies(&mut self, modifier: &Slot) -> bool {
        match self.style {
            Style::Any => self.dice.one_in(2),
            Style::Runnable if modifier.name == "clamp" => self.dice.one_in(4),
            // Memory's are mostly cache policies, or not modelled. Its addressing is drawn later.
            Style::Runnable if uses_memory(self.form) => self.dice.one_in(32),
            Style::Runnable => self.dice.one_in(2),
            Style::Plain => false,
        }
    }

    fn register(&mut self, slot: &Slot, register: &RegisterSlot, position: u32) -> Option<u32> {
        if self.style != Style::Plain {
            for bit in register.modifier_bits() {
                bit.set(self.words, self.dice.one_in(3).into());
            }
            if let Some(bit) = &register.enable {
                bit.set(self.words, (!self.dice.one_in(3)).into());
            }
        }
        let (form, style, words) = (self.form, self.style, *self.words);
        let count = register.count.value(&Inst::new(form, words)).max(1) as u32;
        let is_usable = |&selector: &u32| {
            let is_allowed = register.check(&form.registers, selector, count).is_ok();
            slot.field.fits(selector) && (is_allowed || register.off == Some(selector))
        };
        let own = [FIRST_VGPR + self.first_register, 0].map(|first| first + 4 * position);
        if style == Style::Plain
            && let Some(own) = own.into_iter().find(is_usable)
        {
            return Some(own);
        }
        let mut fallback = None;
        for selector in (0..DRAWS).map(|_| self.selector()).filter(is_usable) {
            if style == Style::Any || is_modelled(form, slot, selector, words) {
                return Some(selector);
            }
            fallback = Some(selector);
        }
        fallback
    }

    fn selector(&mut self) -> u32 {
        let (dice, is_any) = (&mut *self.dice, self.style == Style::Any);
        let index = match dice.below(if is_any { 3 } else { 1 }) {
            0 => dice.below(8),
            1 => dice.below(256),
            // The last that a tuple can start at, and the last that true16's short forms reach.
            _ => 255 - dice.pick(&[0, 1, 2, 3, 7, 15, 31, 127, 128]),
        };
        match dice.below(10) {
            0..=3 => FIRST_VGPR + index,
            4 | 5 => index,
            6 => dice.pick(&NOTABLE_SELECTORS),
            7 => FIRST_CONSTANT + dice.below(128),
            8 if is_any => FIRST_TRAP_OR_SPECIAL + dice.below(32),
            _ => FIRST_AGPR + index,
        }
    }

    fn value(&mut self, slot: &Slot, notation: &dyn Notation, position: u32) -> Option<u32> {
        let (inst, style) = (Inst::new(self.form, *self.words), self.style);
        if style == Style::Plain && matches!(notation.operand(position, &inst), Operand::Vector(_))
        {
            return Some(position);
        }
        let dice = &mut *self.dice;
        for field in notation.further_fields(&inst) {
            field.set(self.words, dice.bits() as u32);
        }
        let wants_constant = style != Style::Any && dice.one_in(4);
        let draw = |_| match dice.below(if wants_constant { 1 } else { 3 }) {
            0 => dice.bits() as u32,
            1 => dice.below(16),
            _ => values::word(dice),
        };
        (0..if wants_constant {
            CONSTANT_DRAWS
        } else {
            DRAWS
        })
            .map(draw)
            .filter_map(|value| notation.canonical(slot.field.nearest(value), &inst))
            .find(|&value| match notation.operand(value, &inst) {
                Operand::Constant(_) => true,
                Operand::Unmodelled(_) => style == Style::Any,
                _ => !wants_constant,
            })
    }
}

/// Whether the engines can read or write this selector as the slot's operand.
fn is_modelled(form: &Form, slot: &Slot, selector: u32, mut words: Words) -> bool {
    let Some(index) = slot.parameter else {
        return true;
    };
    slot.field.set(&mut words, selector);
    let argument = Inst::new(form, words).arguments().nth(index);
    argument.is_some_and(|Argument { operand, .. }| match operand {
        Operand::Unmodelled(_) => false,
        Operand::Scc | Operand::Vccz | Operand::Execz => !form.signature[index].is_output,
        _ => true,
    })
}
