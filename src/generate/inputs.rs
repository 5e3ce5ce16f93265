//! An endless stream of inputs for another assembler or disassembler.
//!
//! Most inputs are a plain instruction with one or two things changed, so that one fault does not
//! hide another. Forms with the same operands and rules are one shape. A sweep gives each shape
//! each change once before it repeats any, and moves on through the shape's opcodes as it goes.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fmt::Write;

use rustc_hash::FxHashSet;

use super::caution::Caution;
use super::text::{Edit, Vocabulary};
use super::tweak::{self, Tweak};
use super::{Dice, Style, instruction};
use crate::codec::{Form, Inst, Isa, MAIN_CLAUSE};
use crate::finding::{Case, Finding, Input};

/// Follows illegal bytes, of which a tool may want more. It is harmless as a literal, as a DPP
/// word and as an instruction.
const PADDING: [u8; 4] = [0x08, 0x02, 0x01, 0x00];
/// The targets that lend their instructions.
const NEIGHBOURS: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Coverage {
    pub format: String,
    pub forms: usize,
    /// Those of which a legal instruction was given out.
    pub reached: usize,
}

pub struct Inputs<'a> {
    isa: &'a Isa,
    dice: fastrand::Rng,
    shapes: Vec<Shape<'a>>,
    /// The shapes of each kind of form.
    kinds: Vec<Vec<usize>>,
    next_shape: usize,
    vocabulary: Vocabulary,
    neighbours: OnceCell<Vec<Neighbour>>,
    reached: FxHashSet<usize>,
    caution: Caution<'a>,
}

struct Shape<'a> {
    plain: Vec<Inst<'a>>,
    changes: Vec<Change>,
    visits: usize,
}

#[derive(Clone, Copy)]
enum Change {
    Bits(Tweak),
    Text(Edit),
}

struct Neighbour {
    isa: Isa,
    mnemonics: Vec<String>,
}

impl<'a> Inputs<'a> {
    pub fn new(isa: &'a Isa, seed: u64) -> Self {
        let mut dice = fastrand::Rng::with_seed(seed);
        let mut by_layout: BTreeMap<String, Vec<Inst<'a>>> = BTreeMap::new();
        for inst in plain_instructions(isa, &mut dice) {
            by_layout.entry(layout(isa, &inst)).or_default().push(inst);
        }
        let mut vocabulary = Vocabulary::default();
        let mut shapes = Vec::new();
        for mut plain in by_layout.into_values() {
            dice.shuffle(&mut plain);
            let tweaks = tweak::all(&plain[0]);
            for tweak in &tweaks {
                vocabulary.learn(&plain[0], *tweak, &mut dice);
            }
            let changes = tweaks.into_iter().map(Change::Bits).collect();
            shapes.push(Shape {
                plain,
                changes,
                visits: 0,
            });
        }
        dice.shuffle(&mut shapes);
        let mut kinds: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (index, shape) in shapes.iter_mut().enumerate() {
            let edits = vocabulary.edits(&shape.plain[0]);
            shape.changes.extend(edits.into_iter().map(Change::Text));
            dice.shuffle(&mut shape.changes);
            kinds
                .entry(&shape.plain[0].form.name)
                .or_default()
                .push(index);
        }
        Inputs {
            isa,
            dice,
            shapes,
            kinds: kinds.into_values().collect(),
            next_shape: 0,
            vocabulary,
            neighbours: OnceCell::new(),
            reached: FxHashSet::default(),
            caution: Caution::default(),
        }
    }

    /// Empty only for a target that has no code outside clauses, as R600 has none.
    pub fn batch(&mut self, count: usize) -> Vec<Input> {
        self.caution.start_batch();
        let mut batch = Vec::with_capacity(count + 1);
        while batch.len() < count && !self.shapes.is_empty() {
            let drawn = match self.dice.below(32) {
                0..=17 => self.sweep(),
                18..=27 => self.combination(),
                28 => self.dense(),
                29 => self.mutated(),
                _ => self.foreign(),
            };
            let is_safe = |input: &Input| self.caution.admits(self.isa, input);
            batch.extend(drawn.into_iter().filter(is_safe));
        }
        batch.truncate(count);
        batch
    }

    /// Leaves out further inputs like this finding's, if it is a crash.
    pub fn avoid(&mut self, finding: &Finding) {
        if let Case::Oracle(probe) = &finding.smallest
            && ["crashes", "hangs"]
                .iter()
                .any(|word| finding.disagreement.title.contains(word))
        {
            self.caution.avoid(self.isa, &probe.input);
        }
    }

    pub fn coverage(&self) -> Vec<Coverage> {
        let mut formats: BTreeMap<&str, (usize, usize)> = BTreeMap::new();
        for form in self.isa.forms() {
            let (forms, reached) = formats.entry(&form.name).or_default();
            *forms += 1;
            *reached += usize::from(self.reached.contains(&address(form)));
        }
        let row = |(format, (forms, reached)): (&str, _)| Coverage {
            format: format.to_owned(),
            forms,
            reached,
        };
        formats.into_iter().map(row).collect()
    }

    fn sweep(&mut self) -> Vec<Input> {
        self.next_shape = (self.next_shape + 1) % self.shapes.len();
        let shape = &mut self.shapes[self.next_shape];
        let (pass, step) = (
            shape.visits / shape.changes.len(),
            shape.visits % shape.changes.len(),
        );
        shape.visits += 1;
        let plain = shape.plain[(pass + step) % shape.plain.len()];
        let change = shape.changes[step];
        self.change(plain, change)
    }

    /// Two to four changes at once, with each kind of form as likely as any other.
    fn combination(&mut self) -> Vec<Input> {
        let (shape, mut inst) = self.pick();
        for _ in 0..=self.dice.below(3) {
            inst = tweak::random(&inst, &mut self.dice).apply(&inst, &mut self.dice);
        }
        let last = match self.dice.below(4) {
            0 => Change::Text(Edit::Stretch),
            1 => self.dice.pick(&self.shapes[shape].changes),
            _ => Change::Bits(tweak::random(&inst, &mut self.dice)),
        };
        self.change(inst, last)
    }

    fn dense(&mut self) -> Vec<Input> {
        let (_, plain) = self.pick();
        let form = Some(plain.form).filter(|form| !form.is_half());
        let inst = form.and_then(|form| instruction(self.isa, form, Style::Any, &mut self.dice));
        self.both_ways(&inst.unwrap_or(plain))
    }

    /// Cut off, with a few bits flipped, or with the opcode of one instruction in another.
    fn mutated(&mut self) -> Vec<Input> {
        let ((_, first), (_, second)) = (self.pick(), self.pick());
        let inst = tweak::random(&first, &mut self.dice).apply(&first, &mut self.dice);
        let mut bytes = inst.bytes();
        match self.dice.below(4) {
            0 if inst.matches_forms() && inst.check().is_ok() => {
                let cut = self.dice.pick(&[1, 4, 4]);
                bytes.truncate(bytes.len().saturating_sub(cut).max(1));
                return vec![Input::Bytes(bytes)];
            }
            0 | 1 => {
                for _ in 0..=self.dice.below(3) {
                    let bit = self.dice.usize(..8 * bytes.len());
                    bytes[bit / 8] ^= 1 << (bit % 8);
                }
            }
            _ => {
                let mask = first.form.pattern.mask[0] & second.form.pattern.mask[0] & !0x1ff;
                let word = first.words()[0] & !mask | second.words()[0] & mask;
                bytes = first.bytes();
                bytes[..4].copy_from_slice(&word.to_le_bytes());
            }
        }
        vec![self.padded(bytes)]
    }

    /// An instruction of another target, with that one's registers, names and modifiers.
    fn foreign(&mut self) -> Vec<Input> {
        let (_, like) = self.pick();
        let neighbours = self.neighbours.get_or_init(|| neighbours(self.isa));
        let Some(other) = self.dice.choice(neighbours) else {
            return Vec::new();
        };
        // Most have a mnemonic of this target, since tools are slow to refuse any other.
        let mnemonic = match self.dice.choice(&other.mnemonics) {
            Some(any) if self.dice.one_in(16) => any.as_str(),
            _ => &like.form.opcode.mnemonic,
        };
        let forms: Vec<&Form> = other.isa.forms_named(mnemonic).0.collect();
        let form = self.dice.choice(forms).filter(|form| !form.is_half());
        let Some(plain) = form.and_then(|form| form.plain(None)) else {
            return Vec::new();
        };
        let mut drawn = Vec::new();
        for _ in 0..4 {
            let inst = tweak::random(&plain, &mut self.dice).apply(&plain, &mut self.dice);
            if inst.matches_forms() && inst.check().is_ok() {
                drawn.push(Input::Text(inst.to_string()));
                drawn.extend(self.dice.one_in(4).then(|| self.padded(inst.bytes())));
            }
        }
        drawn
    }

    fn pick(&mut self) -> (usize, Inst<'a>) {
        let kind = &self.kinds[self.dice.usize(..self.kinds.len())];
        let shape = self.dice.pick(kind);
        (shape, self.dice.pick(&self.shapes[shape].plain))
    }

    fn change(&mut self, inst: Inst<'a>, change: Change) -> Vec<Input> {
        match change {
            Change::Bits(tweak) => {
                let inst = tweak.apply(&inst, &mut self.dice);
                self.both_ways(&inst)
            }
            Change::Text(edit) if inst.matches_forms() && inst.check().is_ok() => {
                let text = self
                    .vocabulary
                    .apply(edit, &inst.to_string(), &mut self.dice);
                text.into_iter().map(Input::Text).collect()
            }
            Change::Text(_) => Vec::new(),
        }
    }

    fn both_ways(&mut self, inst: &Inst<'a>) -> Vec<Input> {
        if inst.matches_forms() && inst.check().is_ok() {
            self.reached
                .extend(inst.halves().map(|half| address(half.form)));
        }
        let mut inputs = vec![self.padded(inst.bytes())];
        if inst.matches_forms() && inst.has_text() && inst.ignored_bits().is_none() {
            inputs.push(Input::Text(inst.to_string()));
        }
        inputs
    }

    fn padded(&self, mut bytes: Vec<u8>) -> Input {
        bytes.extend(PADDING.repeat(2));
        if let Ok(inst) = self.isa.decode_in(MAIN_CLAUSE, &bytes) {
            bytes.truncate(inst.size());
        }
        Input::Bytes(bytes)
    }
}

/// One for each form. Half of a pair gets a random other half.
fn plain_instructions<'a>(isa: &'a Isa, dice: &mut fastrand::Rng) -> Vec<Inst<'a>> {
    let forms = isa
        .forms()
        .filter(|form| form.clause == MAIN_CLAUSE || form.is_half());
    let plain = |form: &'a Form| {
        let alone = (!form.is_half()).then(|| form.plain(None)).flatten();
        alone.or_else(|| instruction(isa, form, Style::Plain, dice))
    };
    forms.filter_map(plain).collect()
}

/// The same for instructions that differ only in their opcodes.
fn layout(isa: &Isa, inst: &Inst<'_>) -> String {
    let siblings = isa.forms_named(&inst.form.opcode.mnemonic).0.count();
    let mut layout = format!("{} {siblings}", inst.form.name);
    for (half, slot) in tweak::slots(inst) {
        let ty = slot.parameter.map(|index| half.form.signature[index].ty);
        let ty = ty.map(|ty| {
            (
                ty.is_float(),
                ty.kind == crate::spec::Kind::BrainFloat,
                ty.element_bits,
                ty.elements,
            )
        });
        let register = slot
            .register()
            .map(|r| (r.kinds, r.modifier_bits().count()));
        let (name, width) = (&slot.name, slot.field.width());
        write!(layout, " {name}{width}{ty:?}{register:?}").expect("a string takes any text");
    }
    layout.extend(inst.form.rules.iter().map(|rule| rule.name.as_str()));
    layout
}

/// Targets from all over the family tree.
fn neighbours(isa: &Isa) -> Vec<Neighbour> {
    let (spec, own) = (isa.spec(), isa.target());
    let targets = spec.representative_processors().into_iter();
    let targets = targets.filter_map(|processor| spec.target(processor, "").ok());
    let is_kin = |other: &crate::spec::Target| {
        other.lineage.last() == own.lineage.last() && other.lineage != own.lineage
    };
    let kin: Vec<_> = targets.filter(is_kin).collect();
    let stride = kin.len().div_ceil(NEIGHBOURS).max(1);
    let neighbour = |target| {
        let isa = Isa::new(spec.clone(), target).ok()?;
        let opcodes = spec.opcodes().iter();
        let mnemonics = opcodes.map(|opcode| opcode.id.to_string()).collect();
        Some(Neighbour { isa, mnemonics })
    };
    kin.into_iter()
        .skip(1)
        .step_by(stride)
        .filter_map(neighbour)
        .collect()
}

fn address(form: &Form) -> usize {
    std::ptr::from_ref(form).addr()
}
