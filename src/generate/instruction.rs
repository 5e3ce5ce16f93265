//! A random legal instruction of a given form.

use super::{Dice, values};
use crate::codec::{Content, Form, Inst, Isa, Operand, Slot, Words};

/// Rules reject many draws for some forms, such as images whose length depends on `dim`.
const ATTEMPTS: u32 = 2000;
const FIRST_VGPR: u32 = 256;
const FIRST_AGPR: u32 = 768;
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
        let (first, second) = match partner {
            Some(partner) if partner.goes_before(form) => (partner, Some(form)),
            _ => (form, partner),
        };
        let mut words = first.blank;
        words[first.words] = values::word(dice);
        words[first.words + 1] = values::word(dice);
        let halves = || std::iter::once(first).chain(second);
        for (half, form) in (0..).zip(halves()) {
            // Modifiers first: they decide how many registers an operand has.
            let (operands, modifiers): (Vec<_>, Vec<_>) = (0..)
                .zip(&form.slots)
                .partition(|(_, s)| s.parameter.is_some());
            for (position, slot) in modifiers.into_iter().chain(operands) {
                fill(form, slot, (half, position), style, &mut words, dice);
            }
            words = form.pattern.over(&words);
        }
        let inst = Inst::of_forms(first, second, words);
        let is_legal = halves().all(|form| form.matches(&words)) && inst.check().is_ok();
        is_legal.then(|| inst.canonical())
    })
}

/// The forms that make a pair with this one. Code that is to be run needs their semantics.
fn partners<'a>(isa: &'a Isa, form: &Form, style: Style) -> Vec<&'a Form> {
    if !form.is_half() {
        return Vec::new();
    }
    let is_partner = |other: &&Form| form.goes_before(other) || other.goes_before(form);
    let (runnable, rest): (Vec<_>, Vec<_>) = isa.forms().filter(is_partner).partition(|other| {
        let declaration = &isa.spec().opcodes()[other.opcode.declaration];
        !declaration.statements.is_empty()
    });
    if style == Style::Any || runnable.is_empty() {
        return [runnable, rest].concat();
    }
    runnable
}

fn fill(
    form: &Form,
    slot: &Slot,
    (half, position): (u32, u32),
    style: Style,
    words: &mut Words,
    dice: &mut impl Dice,
) {
    let is_modifier = slot.parameter.is_none();
    let is_varied = match style {
        Style::Any => dice.one_in(2),
        Style::Runnable => dice.one_in(if slot.name == "clamp" { 4 } else { 32 }),
        Style::Plain => false,
    };
    if is_modifier && !is_varied {
        return;
    }
    let inst = Inst::new(form, *words);
    let value = match &slot.content {
        Content::Register(register) => {
            let bits = register.modifier_bits().chain(&register.enable);
            for bit in bits.filter(|_| style != Style::Plain) {
                bit.set(
                    words,
                    (u32::from(dice.one_in(3))) ^ u32::from(Some(bit) == register.enable.as_ref()),
                );
            }
            let count = register.count.value(&inst).max(1) as u32;
            let is_usable = |&selector: &u32| {
                let is_allowed = register.check(&form.registers, selector, count).is_ok();
                slot.field.fits(selector) && (is_allowed || register.off == Some(selector))
            };
            let own = [FIRST_VGPR + 4 * position + SECOND_HALF * half, 4 * position];
            let own = own
                .into_iter()
                .filter(|_| style == Style::Plain)
                .find(is_usable);
            own.or_else(|| (0..64).map(|_| selector(style, dice)).find(is_usable))
        }
        Content::Value(notation) => {
            let wants_constant = style != Style::Any && dice.one_in(4);
            let is_wanted = |&value: &u32| match notation.operand(value, &inst) {
                Operand::Constant(_) => true,
                Operand::Unmodelled(_) => style == Style::Any,
                _ => !wants_constant,
            };
            let own = matches!(notation.operand(position, &inst), Operand::Vector(_))
                && style == Style::Plain;
            let draws = if wants_constant { 512 } else { 64 };
            let drawn = (0..draws).map(|_| slot.field.nearest(field_value(wants_constant, dice)));
            let mut legal = drawn.filter_map(|value| notation.canonical(value, &inst));
            if own {
                Some(position)
            } else {
                legal.find(is_wanted)
            }
        }
    };
    if let Some(value) = value {
        slot.field.set(words, value);
    }
}

fn selector(style: Style, dice: &mut impl Dice) -> u32 {
    let index = match dice.below(if style == Style::Any { 3 } else { 1 }) {
        0 => dice.below(8),
        1 => dice.below(256),
        _ => 255 - dice.pick(&[0, 1, 2, 3, 7, 15, 31, 127, 128]),
    };
    match dice.below(10) {
        0..=3 => FIRST_VGPR + index,
        4 | 5 => index,
        6 => dice.pick(&[106, 107, 124, 125, 126, 127, 251, 252, 253, 255, 255, 255]),
        7 => 128 + dice.below(128),
        8 if style == Style::Any => 96 + dice.below(32),
        _ => FIRST_AGPR + index,
    }
}

fn field_value(is_uniform: bool, dice: &mut impl Dice) -> u32 {
    match dice.below(if is_uniform { 1 } else { 3 }) {
        0 => dice.bits() as u32,
        1 => dice.below(16),
        _ => values::word(dice),
    }
}
