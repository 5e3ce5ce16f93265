//! Traces a shrunk symptom to the plainest one that its fault gives.
//!
//! A field that is read from the wrong place changes most values, and makes of a few something that
//! is refused or fatal. What else it garbles differs from opcode to opcode. So each symptom is tried
//! in simpler settings, and one that comes out changed there stands for it.

use std::ops::Range;

use anyhow::Result;

use super::interview::Interview;
use super::misread::is_number;
use super::naming::kin;
use super::scope::is_nearly_all;
use super::symptom::{Observation, Sign, Symptom, read, write};
use crate::codec::{Difference, Inst, Isa, Part, pieces, with_piece};
use crate::finding::Input;

/// So many plain instructions of a sample with the wrong operands show a fault of their format.
const GARBLED_FAMILY: usize = 2;
/// Every target has it, and it takes every scalar selector.
const SCALAR_MOVE: &str = "s_mov_b32";
/// No inline constant, and other bits in each type of float.
const TELLING_FLOAT: &str = "1.5";
/// On an f64 it is the upper word, so the inline constant that looks the same has another value.
const TELLING_LITERAL: &str = "lit(0x1)";

#[derive(Clone, Copy)]
enum Lead {
    /// The plain instruction, or one bit of a suspect setting in any form of the opcode.
    Opcode,
    /// The same special register or inline constant, in a scalar move.
    Selector,
    /// The same details on other opcodes.
    Family,
}

/// Leaves a sign as it is if no lead gives anything.
pub fn trace<'a>(interview: &mut Interview<'a>, mut signs: Vec<&mut Sign<'a>>) -> Result<()> {
    signs.retain(|sign| !interview.hangs_on(&sign.input));
    trace_constants(interview, &mut signs)?;
    signs.retain(|sign| !matches!(sign.symptom, Symptom::Fatal(_) | Symptom::Reencoded { .. }));
    // Another opcode of the family may have forms that this one lacks.
    for lead in [Lead::Opcode, Lead::Selector, Lead::Family, Lead::Opcode] {
        let probes_of = |sign: &&mut Sign<'a>| {
            Trail::new(interview, sign).map_or(Vec::new(), |trail| trail.probes(lead))
        };
        let probes: Vec<Vec<Input>> = signs.iter().map(probes_of).collect();
        interview.ask_about(probes.iter().flatten())?;
        for (sign, probes) in signs.iter_mut().zip(probes) {
            let trail = (!probes.is_empty())
                .then(|| Trail::new(interview, sign))
                .flatten();
            if let Some(root) = trail.and_then(|trail| trail.root(lead, &probes)) {
                **sign = root;
            }
        }
    }
    Ok(())
}

/// An operand that is given the wrong type changes the value of most constants. A few others keep
/// theirs in another encoding, or are accepted though they do not fit.
fn trace_constants<'a>(interview: &mut Interview<'a>, signs: &mut [&mut Sign<'a>]) -> Result<()> {
    let probes_of = |sign: &&mut Sign<'a>| with_other_constants(interview.isa, sign);
    let probes: Vec<Vec<Input>> = signs.iter().map(probes_of).collect();
    interview.ask_about(probes.iter().flatten())?;
    for (sign, probes) in signs.iter_mut().zip(probes) {
        let changed_constant = |probe| match interview.observe(probe) {
            Observation::Sign(root) if matches!(differences(&root), [it] if it.is_of_constant()) => {
                Some(root)
            }
            _ => None,
        };
        if let Some(root) = probes.iter().find_map(changed_constant) {
            **sign = root;
        }
    }
    Ok(())
}

fn with_other_constants(isa: &Isa, sign: &Sign<'_>) -> Vec<Input> {
    let (text, culprit) = match (&sign.symptom, &sign.input) {
        (Symptom::Reencoded { .. }, input) => (
            read(isa, input)
                .map(|inst| inst.to_string())
                .unwrap_or_default(),
            None,
        ),
        (Symptom::Settled(_), Input::Text(text)) => match isa.parse(text) {
            Err(reject) if reject.rule().is_none() => (text.clone(), Some(reject.at)),
            _ => return Vec::new(),
        },
        _ => return Vec::new(),
    };
    let probe = |place: Range<usize>| {
        let with = |constant| with_piece(&text, &place, constant);
        match &text[place.clone()] {
            _ if culprit.is_some_and(|at| !place.contains(&at)) => None,
            forced if forced.starts_with("lit(") => Some(Input::Bytes(
                isa.parse(&with(TELLING_LITERAL)).ok()?.bytes(),
            )),
            piece => is_number(piece).then(|| Input::Text(with(TELLING_FLOAT))),
        }
    };
    pieces(&text).into_iter().filter_map(probe).collect()
}

struct Trail<'t, 'a> {
    interview: &'t Interview<'a>,
    sign: &'t Sign<'a>,
    inst: Inst<'a>,
}

impl<'t, 'a> Trail<'t, 'a> {
    fn new(interview: &'t Interview<'a>, sign: &'t Sign<'a>) -> Option<Self> {
        let inst = read(interview.isa, &sign.input)?;
        Some(Trail {
            interview,
            sign,
            inst,
        })
    }

    fn probes(&self, lead: Lead) -> Vec<Input> {
        let (inst, like) = (&self.inst, &self.sign.input);
        let probes = match (lead, &self.sign.symptom) {
            (Lead::Opcode, Symptom::Crashed) => self.other_values(),
            (Lead::Opcode, Symptom::Settled(_)) => self.plain().into_iter().collect(),
            (_, Symptom::Crashed | Symptom::Settled(_)) => Vec::new(),
            (Lead::Opcode, _) => self.single_settings(),
            (Lead::Selector, _) => self.selector_elsewhere().into_iter().collect(),
            (Lead::Family, _) => return self.interview.on_other_opcodes(inst, like),
        };
        probes.iter().map(|probe| write(probe, like)).collect()
    }

    fn root(&self, lead: Lead, probes: &[Input]) -> Option<Sign<'a>> {
        let mut signs = probes
            .iter()
            .filter_map(|probe| match self.interview.observe(probe) {
                Observation::Sign(sign) => Some(sign),
                Observation::Clear(_) => None,
            });
        let is_changed = |sign: &Sign<'_>| matches!(sign.symptom, Symptom::Changed(_));
        match lead {
            Lead::Opcode | Lead::Selector => signs.find(is_changed),
            Lead::Family => {
                let (changed, others) = signs.partition(is_changed);
                (self.commonest(changed, probes.len()))
                    .or_else(|| self.first_alike(others, probes.len()))
            }
        }
    }

    /// Nothing that a plain instruction holds can be taken out, so any that is garbled is a lead.
    fn commonest(&self, mut changed: Vec<Sign<'a>>, sample: usize) -> Option<Sign<'a>> {
        if !is_nearly_all(changed.len(), sample) {
            let is_operand = |it: &Difference<'_>| matches!(it, Difference::Operand { .. });
            changed.retain(|sign| differences(sign).iter().all(is_operand));
            if changed.len() < GARBLED_FAMILY || !self.is_plain() {
                return None;
            }
        }
        let likes = |sign: &&Sign<'a>| {
            let likes = changed
                .iter()
                .filter(|it| it.symptom.is_same(&sign.symptom));
            likes.count()
        };
        changed.iter().rev().max_by_key(likes).cloned()
    }

    /// For a setting that the whole family refuses.
    fn first_alike(&self, mut others: Vec<Sign<'a>>, sample: usize) -> Option<Sign<'a>> {
        let is_refusal = |sign: &Sign<'_>| matches!(sign.symptom, Symptom::Refused);
        others.retain(is_refusal);
        let is_shared = is_refusal(self.sign) && is_nearly_all(others.len(), sample);
        (is_shared && !self.suspects().is_empty()).then(|| others.swap_remove(0))
    }

    fn is_plain(&self) -> bool {
        self.interview.details(&self.inst).is_empty()
    }

    fn plain(&self) -> Option<Inst<'a>> {
        let form = Some(self.inst.form).filter(|form| !form.is_half());
        form?.plain(None)
    }

    /// Those that have changed, or else those that the input could not lose.
    fn suspects(&self) -> Vec<&'a str> {
        let name = |difference: &Difference<'a>| match difference {
            Difference::Modifier { name, .. } => Some(*name),
            _ => None,
        };
        if let Symptom::Changed(differences) = &self.sign.symptom {
            return differences.iter().filter_map(name).collect();
        }
        let details = self.interview.details(&self.inst);
        let setting = |part| match part {
            Part::Setting(name, _) => Some(name),
            _ => None,
        };
        details
            .into_iter()
            .filter_map(|it| setting(it.part))
            .collect()
    }

    fn single_settings(&self) -> Vec<Inst<'a>> {
        let suspects = self.suspects();
        if suspects.is_empty() || self.inst.form.is_half() {
            return Vec::new();
        }
        let is_changed = matches!(self.sign.symptom, Symptom::Changed(_));
        let is_wanted = |name: &str| match is_changed {
            true => suspects.contains(&name),
            false => suspects.iter().any(|suspect| kin(suspect) == kin(name)),
        };
        let forms = self.interview.plain_forms(&self.inst);
        forms
            .flat_map(|plain| plain.with_one_bit_of(is_wanted))
            .collect()
    }

    /// A crash is too grave to put down to anything but other values of the very same field.
    fn other_values(&self) -> Vec<Inst<'a>> {
        match (&self.suspects()[..], self.plain()) {
            ([], _) => self.inst.with_one_bit_of_literal(),
            ([suspect], Some(plain)) if self.interview.details(&self.inst).len() == 1 => {
                plain.with_one_bit_of(|name| name == *suspect)
            }
            _ => Vec::new(),
        }
    }

    fn selector_elsewhere(&self) -> Option<Inst<'a>> {
        let [only] = &self.interview.details(&self.inst)[..] else {
            return None;
        };
        let Part::Selector(form, slot) = only.part else {
            return None;
        };
        let selector = slot.field.get(&self.inst.all_words());
        if form.registers.literals.contains(&Some(selector)) {
            return None;
        }
        let mut moves = self.interview.isa.forms_named(SCALAR_MOVE).0;
        let plain = moves.next()?.plain(None)?;
        let source = plain.form.slots.iter().find(|it| it.parameter == Some(1))?;
        plain
            .with_value(&source.name, selector)
            .filter(|it| it.check().is_ok())
    }
}

fn differences<'s, 'a>(sign: &'s Sign<'a>) -> &'s [Difference<'a>] {
    match &sign.symptom {
        Symptom::Changed(differences) => differences,
        _ => &[],
    }
}
