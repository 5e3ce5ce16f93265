//! What sets an instruction apart from the plainest one of its form.
//!
//! The plain instruction has no modifier, no bit that means nothing, and a low register of its own
//! for each operand. Each way in which another differs from it is a detail, which can be taken out
//! alone. The details that a fault cannot do without are the class of its inputs.

use super::field::{Field, Pattern, Words, low_bits};
use super::form::{Content, Form, Presence, Slot};
use super::inst::Inst;
use super::register_slot::{HALF_BIT, Half, RegisterSlot, is_set, is_vector};
use super::registers::Meaning;
use crate::spec::{Name, Type};

/// It is no inline constant's value, and fits any operand.
const PLAIN_LITERAL: u32 = 0x1234;
/// Puts the registers of a pair's second half past those of the first, and in other banks.
const SECOND_HALF: u32 = 34;
const BANKS: u32 = 4;
/// Where a rule forbids a field's default, a value this near it will do.
const NEAR_DEFAULT: u32 = 16;

pub struct Detail<'a> {
    pub part: Part<'a>,
    undo: Pattern,
}

pub enum Part<'a> {
    /// A modifier of the instruction or of a source, or an operand that is not a selector.
    Setting(&'a str, &'a Slot),
    Selector(&'a Form, &'a Slot),
    /// Bits that mean nothing, with their field and its width if they have one.
    Unused(Option<(Name, u32)>),
}

/// What a selector names, with no regard to its number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OperandClass {
    Register(String),
    Constant { kind: String, ty: Type },
}

impl Form {
    /// `None` if a rule forbids it. A pair's first half needs the `second`.
    pub fn plain<'a>(&'a self, second: Option<&'a Form>) -> Option<Inst<'a>> {
        let mut words = second.map_or(self.blank, |second| second.pattern.over(&self.blank));
        for (form, offset) in std::iter::once(self)
            .chain(second)
            .zip([0, SECOND_HALF + 1])
        {
            for (slot, register) in form.register_slots() {
                let half = Inst::new(form, words);
                if let Some(change) = half.rungs(slot, register, offset).next() {
                    words = change.over(&words);
                }
            }
        }
        for slot in &self.slots {
            words = Inst::new(self, words)
                .plain_further_fields(slot)
                .over(&words);
        }
        let inst = Inst::of_forms(self, second, words);
        let settings = self.slots.iter().filter(|slot| slot.register().is_none());
        let adjusted = settings.flat_map(|slot| {
            (1..NEAR_DEFAULT).filter_map(move |value| inst.with_value(&slot.name, value))
        });
        let is_legal = |inst: &Inst<'_>| inst.matches_forms() && inst.check().is_ok();
        let found = std::iter::once(inst).chain(adjusted).find(is_legal)?;
        Some(found.canonical())
    }
}

impl<'a> Inst<'a> {
    /// `fields` are the named fields of its format, narrowest first.
    pub fn details(&self, fields: &[(Name, Words)]) -> Vec<Detail<'a>> {
        let mut details = self.unused_bits(fields);
        for (half, offset, slot) in self.visible_slots() {
            let mut add = |part, undo| details.push(Detail { part, undo });
            let Some(register) = slot.register() else {
                if let Some(undo) = self.first_allowed(half.plainer_values(slot)) {
                    add(Part::Setting(half.form.name_of(slot), slot), undo);
                }
                continue;
            };
            for (name, undo) in half.source_modifiers(slot, register) {
                add(Part::Setting(name, slot), undo);
            }
            if let Some(undo) = self.first_allowed(half.plainer_selectors(slot, register, offset)) {
                add(Part::Selector(half.form, slot), undo);
            }
        }
        details
    }

    /// `None` if that would make a legal instruction illegal.
    pub fn without(&self, detail: &Detail<'_>) -> Option<Inst<'a>> {
        self.changed(&detail.undo)
    }

    /// With one slot a little plainer: a commoner kind of operand, or fewer bits from its default.
    pub fn near_variants(&self) -> Vec<Inst<'a>> {
        let mut changes = Vec::new();
        for (half, offset, slot) in self.visible_slots() {
            if let Some(register) = slot.register() {
                changes.extend(half.plainer_selectors(slot, register, offset));
                continue;
            }
            let value = slot.field.get(&self.words);
            let odd = (value ^ slot.default) & low_bits(slot.field.width());
            let bits = (0..u32::BITS)
                .map(|bit| 1 << bit)
                .filter(|bit| odd & bit != 0);
            let nearer = bits.clone().chain(bits.rev().map(|bit| odd ^ bit));
            changes.extend(nearer.map(|odd| setting(&slot.field, slot.default ^ odd)));
        }
        let variants = changes.iter().filter_map(|change| self.changed(change));
        variants.filter(|variant| variant != self).collect()
    }

    pub fn operand_class(&self, form: &Form, slot: &Slot) -> OperandClass {
        let half = self.halves().find(|half| std::ptr::eq(half.form, form));
        let (half, registers) = (half.unwrap_or(*self), &form.registers);
        let number = slot.field.get(&self.words);
        let selector = registers.selector(number);
        let kind = registers.names_of(selector.kind).next();
        let kind = kind.unwrap_or("reserved selector").replace('_', " ");
        let constant = |kind| OperandClass::Constant {
            kind,
            ty: form.signature[slot.parameter.unwrap_or(0)].ty,
        };
        let is_twin = |(_, _, other): (_, _, &Slot)| {
            !std::ptr::eq(other, slot)
                && other.register().is_some()
                && other.field.get(&self.words) == number
        };
        match selector.meaning {
            Meaning::Literal { .. } => {
                let mut text = String::new();
                half.print_slot(slot, &mut text);
                let prefix = if text.contains("lit") { "forced " } else { "" };
                constant(format!("{prefix}{kind}"))
            }
            Meaning::Integer(_) | Meaning::Float(_) => constant(kind),
            Meaning::InFile { .. } if self.visible_slots().any(is_twin) => {
                OperandClass::Register("repeated register".into())
            }
            _ => OperandClass::Register(kind),
        }
    }

    /// The first operand or modifier that is illegal on its own.
    pub fn illegal_slot(&self) -> Option<(&'a Form, &'a Slot)> {
        let is_illegal = |half: &Inst<'_>, slot: &Slot| match &slot.content {
            Content::Register(register) => register.selection(slot, half).is_some_and(|s| {
                let registers = &half.form.registers;
                register.check(registers, s.selector, s.count).is_err()
            }),
            Content::Value(notation) => {
                let value = slot.field.get(&half.words);
                notation.canonical(value, half).is_none()
            }
        };
        self.halves().find_map(|half| {
            let slot = half.form.slots.iter().find(|slot| is_illegal(&half, slot));
            slot.map(|slot| (half.form, slot))
        })
    }

    /// Whether each field has a value with a spelling, be it legal there or not.
    pub fn has_text(&self) -> bool {
        self.visible_slots().all(|(half, _, slot)| {
            let value = slot.field.get(&self.words);
            match &slot.content {
                Content::Register(_) => {
                    half.form.registers.selector(value).meaning != Meaning::Reserved
                }
                Content::Value(notation) => notation.canonical(value, &half).is_some(),
            }
        })
    }

    /// With its literal, and zeros after that.
    pub fn all_words(&self) -> Words {
        self.words
    }

    /// The same forms with other bits. Unchecked.
    pub fn with_words(&self, words: Words) -> Inst<'a> {
        Inst::of_forms(self.form, self.second, words)
    }

    pub fn matches_forms(&self) -> bool {
        self.forms().all(|form| form.matches(&self.words))
    }

    fn changed(&self, change: &Pattern) -> Option<Inst<'a>> {
        let changed = self.with_words(change.over(&self.words));
        (changed.matches_forms() && (changed.check().is_ok() || self.check().is_err()))
            .then_some(changed)
    }

    /// `None` also if the instruction is like that already.
    fn first_allowed(&self, mut changes: impl Iterator<Item = Pattern>) -> Option<Pattern> {
        let found = changes.find(|change| self.changed(change).is_some());
        found.filter(|change| !change.matches(&self.words))
    }

    /// Each with its half, and the number of that half's first plain register.
    fn visible_slots(&self) -> impl Iterator<Item = (Inst<'a>, u32, &'a Slot)> + use<'a> {
        let halves = self.halves().zip([0, SECOND_HALF]);
        let slots = halves.flat_map(|(half, offset)| {
            let slots = half.form.slots.iter();
            slots.map(move |slot| (half, offset, slot))
        });
        slots.filter(|(_, _, slot)| slot.presence != Presence::Hidden)
    }

    fn unused_bits(&self, fields: &[(Name, Words)]) -> Vec<Detail<'a>> {
        let canonical = self.canonical();
        let mut left: Words = std::array::from_fn(|i| self.words[i] ^ canonical.words[i]);
        let undo = |mask: Words| Pattern {
            mask,
            bits: std::array::from_fn(|i| canonical.words[i] & mask[i]),
        };
        let mut details = Vec::new();
        for (name, field) in fields {
            let mask: Words = std::array::from_fn(|i| left[i] & field[i]);
            let flipped = || self.with_words(std::array::from_fn(|i| self.words[i] ^ field[i]));
            if mask != Words::default()
                && flipped().matches_forms()
                && flipped().canonical() == canonical
            {
                left = std::array::from_fn(|i| left[i] & !mask[i]);
                let width = field.iter().map(|word| word.count_ones()).sum();
                details.push(Detail {
                    part: Part::Unused(Some((name.clone(), width))),
                    undo: undo(mask),
                });
            }
        }
        details.extend((left != Words::default()).then(|| Detail {
            part: Part::Unused(None),
            undo: undo(left),
        }));
        details
    }

    fn source_modifiers(&self, slot: &Slot, register: &RegisterSlot) -> Vec<(&'a str, Pattern)> {
        let Some(selection) = register.selection(slot, self) else {
            return Vec::new();
        };
        let signs = [
            ("neg", &register.neg),
            ("abs", &register.abs),
            ("sext", &register.sext),
        ];
        let set = signs
            .into_iter()
            .filter(|(_, bit)| is_set(bit, &self.words));
        let mut modifiers: Vec<_> = set
            .filter_map(|(name, bit)| Some((name, setting(bit.as_ref()?, 0))))
            .collect();
        match &register.half {
            _ if !selection.is_high => {}
            Half::InField(bit) => modifiers.push(("op_sel", setting(bit, 0))),
            _ => modifiers.push(("op_sel", setting(&slot.field, selection.selector))),
        }
        modifiers
    }

    /// From the default on, up to the value that it has.
    fn plainer_values(&self, slot: &'a Slot) -> impl Iterator<Item = Pattern> + use<'a> {
        let distance = slot.field.get(&self.words) ^ slot.field.nearest(slot.default);
        let further = self.plain_further_fields(slot);
        (0..=distance.min(NEAR_DEFAULT)).map(move |distance| {
            let mut change = further;
            change.require(&slot.field, slot.field.nearest(slot.default ^ distance));
            change
        })
    }

    /// A register of its own for each further entry of a list.
    fn plain_further_fields(&self, slot: &Slot) -> Pattern {
        let mut further = Pattern::default();
        if let Content::Value(notation) = &slot.content {
            for (field, number) in notation.further_fields(self).iter().zip(1..) {
                further.require(field, field.nearest(4 * number));
            }
        }
        further
    }

    /// The rungs up to that of its own kind.
    fn plainer_selectors(
        &self,
        slot: &'a Slot,
        register: &'a RegisterSlot,
        offset: u32,
    ) -> impl Iterator<Item = Pattern> + use<'a> {
        let (registers, words) = (&self.form.registers, self.words);
        let kind = move |words: &Words| registers.selector(slot.field.get(words)).kind;
        let is_high = register.selection(slot, self).map(|s| s.is_high);
        let keeps_half = is_high == Some(true) && register.half == Half::InSelector;
        let rungs = self.rungs(slot, register, offset).map(move |rung| {
            let selector = slot.field.get(&rung.bits);
            if keeps_half && is_vector(selector) {
                return setting(&slot.field, selector | HALF_BIT);
            }
            rung
        });
        // Half of a pair has a plain register in each bank.
        let is_plain = || {
            self.rungs(slot, register, offset)
                .take(BANKS as usize)
                .any(|rung| rung.matches(&words))
        };
        let is_settled = is_high.is_none()
            || self.form.is_half() && is_vector(slot.field.get(&words)) && is_plain();
        let mut has_arrived = false;
        rungs.take_while(move |rung| {
            let is_own_kind = kind(&rung.bits) == kind(&words);
            has_arrived |= is_own_kind;
            !is_settled && (is_own_kind || !has_arrived)
        })
    }

    /// One selector of each kind that the slot takes, the commonest first.
    fn rungs(
        &self,
        slot: &'a Slot,
        register: &'a RegisterSlot,
        offset: u32,
    ) -> impl Iterator<Item = Pattern> + use<'a> {
        let (form, registers) = (self.form, &*self.form.registers);
        let count = register.count.value(self).max(1) as u32;
        let has_long_tuples = form.signature.iter().any(|other| other.ty.bits() > 128);
        let place = slot.parameter.unwrap_or(0) as u32;
        let own_register = move |name: &str| {
            let file = registers.files.iter().find(|file| file.prefix == name)?;
            let stride = if has_long_tuples {
                file.count / 32 * 4
            } else {
                4
            };
            Some(file.first + offset + stride * place)
        };
        let banks = if form.is_half() { BANKS } else { 1 };
        let vgprs = own_register("v").map_or(0..0, |first| first..first + banks);
        let others = [
            own_register("s").map(|own| own - offset),
            own_register("a"),
            Some(registers.integers[0] + 1),
            registers.floats.first().map(|float| float.selector),
            registers.literals[0],
            registers.literals[1],
        ];
        let is_first_special = move |&number: &u32| {
            let selector = registers.selector(number);
            let is_special = match selector.meaning {
                Meaning::InFile { file, .. } => registers.files[usize::from(file)].state.is_none(),
                meaning => matches!(meaning, Meaning::Named(_)),
            };
            is_special && registers.selector(number - 1).kind != selector.kind
        };
        let specials = (1..256).filter(is_first_special);
        let selectors = vgprs.chain(others.into_iter().flatten()).chain(specials);
        let usable = selectors.filter(move |&selector| {
            slot.field.fits(selector)
                && register.off != Some(selector)
                && register.check(registers, selector, count).is_ok()
        });
        usable.map(move |selector| {
            let mut change = setting(&slot.field, selector);
            if let Meaning::Literal { words } = registers.selector(selector).meaning {
                change.mask[form.words..][..words.into()].fill(u32::MAX);
                change.bits[form.words..][..words.into()].fill(PLAIN_LITERAL);
            }
            change
        })
    }
}

fn setting(field: &Field, value: u32) -> Pattern {
    let mut pattern = Pattern::default();
    pattern.require(field, value);
    pattern
}
