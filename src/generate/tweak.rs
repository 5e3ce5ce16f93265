//! Single changes to a plain instruction, each aimed at a place where tools go wrong.

use super::{Dice, values};
use crate::codec::{Form, Inst, Presence, RegisterSlot, Slot, Words};

/// The first and last of each run of selectors, and the marks of DPP and SDWA among them.
const SELECTORS: [u32; 47] = [
    0, 1, 2, 100, 101, 102, 103, 104, 105, 106, 107, 108, 110, 112, 123, 124, 125, 126, 127, 128,
    129, 192, 193, 208, 209, 230, 233, 235, 238, 239, 240, 244, 247, 248, 249, 250, 251, 252, 253,
    254, 256, 257, 383, 384, 511, 768, 1023,
];
/// Fields up to this wide get every value.
const SWEPT_BITS: u32 = 4;

/// A slot is a place in the list of [`slots`].
#[derive(Clone, Copy, Debug)]
pub enum Tweak {
    Value {
        slot: u8,
        value: u32,
    },
    RandomValue {
        slot: u8,
    },
    Literal {
        slot: u8,
        words: u8,
        value: u64,
    },
    /// The last registers that the operand can have.
    Last {
        slot: u8,
    },
    SameAs {
        slot: u8,
        other: u8,
    },
    /// One of `neg`, `abs`, `sext`, the half and the bit that enables it.
    SourceModifier {
        slot: u8,
        index: u8,
    },
    Flip {
        bit: u8,
    },
}

/// Those that the text shows, of both halves.
pub fn slots<'a>(inst: &Inst<'a>) -> impl Iterator<Item = (Inst<'a>, &'a Slot)> + use<'a> {
    let slots = inst
        .halves()
        .flat_map(|half| half.form.slots.iter().map(move |slot| (half, slot)));
    slots.filter(|(_, slot)| slot.presence != Presence::Hidden)
}

/// Every tweak that is worth trying on instructions like this one.
pub fn all(inst: &Inst<'_>) -> Vec<Tweak> {
    let mut tweaks = Vec::new();
    for (index, (half, slot)) in (0..).zip(slots(inst)) {
        match slot.register() {
            Some(register) => {
                tweaks.extend(of_register(half.form, index, slot, register));
                let earlier = (0..index).zip(slots(inst));
                let registers = earlier.filter(|(_, (_, other))| other.register().is_some());
                tweaks.extend(registers.map(|(other, _)| Tweak::SameAs { slot: index, other }));
            }
            None => tweaks.extend(of_value(index, slot)),
        }
    }
    let is_unused = |bit: &u8| {
        let flipped = inst.with_words(flip(inst.all_words(), *bit));
        flipped.matches_forms() && flipped.canonical() == *inst
    };
    let bits = (0..32 * inst.form.words as u8).filter(is_unused);
    tweaks.extend(bits.map(|bit| Tweak::Flip { bit }));
    tweaks
}

/// A slot first and then its value, so that a flag is changed as often as an offset.
pub fn random(inst: &Inst<'_>, dice: &mut impl Dice) -> Tweak {
    let count = slots(inst).count() as u32;
    let slot = dice.below(count.max(1)) as u8;
    let chosen = slots(inst).nth(slot.into()).filter(|_| !dice.one_in(12));
    let Some((_, chosen)) = chosen else {
        let bit = dice.below(32 * inst.form.words as u32) as u8;
        return Tweak::Flip { bit };
    };
    let Some(register) = chosen.register() else {
        return Tweak::RandomValue { slot };
    };
    let modifiers = register.modifier_bits().chain(&register.enable).count() as u32;
    match dice.below(8) {
        0..=2 if modifiers > 0 => Tweak::SourceModifier {
            slot,
            index: dice.below(modifiers) as u8,
        },
        3 | 4 if chosen.field.fits(255) => Tweak::Literal {
            slot,
            words: 1 + u8::from(dice.one_in(4)),
            value: dice.pick(&values::LITERALS),
        },
        5 => Tweak::Value {
            slot,
            value: dice.pick(&SELECTORS),
        },
        6 => Tweak::RandomValue { slot },
        _ => Tweak::Last { slot },
    }
}

impl Tweak {
    /// The result may be illegal, or have the bits of another form.
    pub fn apply<'a>(self, inst: &Inst<'a>, dice: &mut impl Dice) -> Inst<'a> {
        let mut words = inst.all_words();
        let place = |slot: u8| {
            slots(inst)
                .nth(slot.into())
                .expect("the tweak is for this shape")
        };
        match self {
            Tweak::Value { slot, value } => place(slot).1.field.set(&mut words, value),
            Tweak::RandomValue { slot } => {
                let field = &place(slot).1.field;
                let value = match dice.below(3) {
                    _ if field.width() == 1 => !field.get(&words),
                    0 => dice.below(128),
                    1 => values::word(dice),
                    _ => dice.bits() as u32,
                };
                field.set(&mut words, value);
            }
            Tweak::Literal {
                slot,
                words: length,
                value,
            } => {
                let literals = inst.form.registers.literals;
                let selector = literals[usize::from(length) - 1].or(literals[0]);
                place(slot).1.field.set(&mut words, selector.unwrap_or(0));
                let halves = [value as u32, (value >> 32) as u32];
                words[inst.form.words..][..2].copy_from_slice(&halves);
            }
            Tweak::Last { slot } => {
                let (half, slot) = place(slot);
                slot.field.set(&mut words, last_selector(&half, slot));
            }
            Tweak::SameAs { slot, other } => {
                let value = place(other).1.field.get(&words);
                place(slot).1.field.set(&mut words, value);
            }
            Tweak::SourceModifier { slot, index } => {
                let register = place(slot).1.register().into_iter();
                let mut bits = register.flat_map(|r| r.modifier_bits().chain(&r.enable));
                if let Some(bit) = bits.nth(index.into()) {
                    let flipped = !bit.get(&words);
                    bit.set(&mut words, flipped);
                }
            }
            Tweak::Flip { bit } => words = flip(words, bit),
        }
        inst.with_words(words)
    }
}

fn of_register(form: &Form, slot: u8, place: &Slot, register: &RegisterSlot) -> Vec<Tweak> {
    let fitting = SELECTORS.into_iter().filter(|s| place.field.fits(*s));
    let mut tweaks: Vec<Tweak> = fitting.map(|value| Tweak::Value { slot, value }).collect();
    for (words, selector) in (1..).zip(form.registers.literals) {
        let Some(selector) = selector.filter(|selector| place.field.fits(*selector)) else {
            continue;
        };
        let is_legal = register.check(&form.registers, selector, 1).is_ok();
        let is_fitting = |value: &u64| words == 2 || value >> 32 == 0;
        let literals = values::LITERALS.into_iter().filter(is_fitting);
        let literals = literals.take(if is_legal { usize::MAX } else { 1 });
        tweaks.extend(literals.map(|value| Tweak::Literal { slot, words, value }));
    }
    let modifiers = register.modifier_bits().chain(&register.enable).count() as u8;
    tweaks.extend((0..modifiers).map(|index| Tweak::SourceModifier { slot, index }));
    tweaks.extend([Tweak::Last { slot }, Tweak::RandomValue { slot }]);
    tweaks
}

fn of_value(slot: u8, place: &Slot) -> Vec<Tweak> {
    let width = place.field.width();
    let mut values: Vec<u32> = (0..1 << width.min(SWEPT_BITS)).collect();
    if width > SWEPT_BITS {
        values.truncate(2);
        values.extend((1..width).map(|bit| 1 << bit));
        let ones = u32::MAX >> (32 - width);
        values.extend([ones, ones >> 1]);
    }
    let mut tweaks: Vec<Tweak> = values
        .into_iter()
        .filter(|value| *value != place.default)
        .map(|value| Tweak::Value { slot, value })
        .collect();
    let draws = width.saturating_sub(SWEPT_BITS) as usize;
    tweaks.extend(std::iter::repeat_n(Tweak::RandomValue { slot }, draws));
    tweaks
}

fn last_selector(half: &Inst<'_>, slot: &Slot) -> u32 {
    let (now, registers) = (slot.field.get(&half.all_words()), &half.form.registers);
    let file = registers.files.iter();
    let file = file
        .clone()
        .find(|f| (f.first..f.first + f.count).contains(&now));
    let Some((register, file)) = slot.register().zip(file) else {
        return now;
    };
    let count = register.count.value(half).max(1) as u32;
    let mut selectors = (file.first..file.first + file.count).rev();
    let last = selectors.find(|selector| register.check(registers, *selector, count).is_ok());
    last.unwrap_or(now)
}

fn flip(mut words: Words, bit: u8) -> Words {
    words[usize::from(bit / 32)] ^= 1 << (bit % 32);
    words
}
