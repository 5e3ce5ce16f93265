//! Whether a fault lies in a format, or in some of its opcodes.
//!
//! The two are kept apart, so that a known fault of one opcode cannot hide a new one of them all.

use super::excess;
use super::interview::Interview;
use super::symptom::{Observation, Sign, Symptom, read, write};
use crate::codec::Inst;
use crate::finding::{Input, Severity};

/// How many other opcodes are tried.
const SAMPLE: usize = 24;
/// One in so many may hide a fault of them all: both of two swapped bits may be set in it, say.
const ONE_EXCEPTION_IN: usize = 12;
/// Fewer than these say nothing of a format.
const QUORUM: usize = 4;
/// Modifiers of three formats. No instruction has two of them.
const STRAY_MODIFIERS: [&str; 3] = ["clamp", "compr", "idxen"];

/// Whether so many faulty ones in a sample stand for the whole family.
pub fn is_nearly_all(faulty: usize, sample: usize) -> bool {
    sample >= QUORUM && sample - faulty <= sample / ONE_EXCEPTION_IN
}

impl<'a> Interview<'a> {
    /// The inputs whose replies the questions below need.
    pub fn witnesses(&self, sign: &Sign<'a>) -> Vec<Input> {
        let Some(inst) = read(self.isa, &sign.input) else {
            return self.with_other_strays(sign);
        };
        match sign.symptom {
            Symptom::Refused if self.details(&inst).is_empty() => self.in_each_form(&inst),
            Symptom::Refused
            | Symptom::TextRefused
            | Symptom::Changed(_)
            | Symptom::Corrupted(_) => self.on_other_opcodes(&inst, &sign.input),
            _ => Vec::new(),
        }
    }

    pub fn is_general(&self, inst: &Inst<'a>, input: &Input) -> bool {
        let others = self.on_other_opcodes(inst, input);
        let is_faulty = |other: &&Input| match self.observe(other) {
            Observation::Sign(sign) => !matches!(sign.symptom, Symptom::Reencoded { .. }),
            Observation::Clear(_) => false,
        };
        is_nearly_all(others.iter().filter(is_faulty).count(), others.len())
    }

    pub fn lacks_opcode(&self, inst: &Inst<'a>) -> bool {
        let plain = self.in_each_form(inst);
        plain.iter().all(|input| self.answer(input).is_none())
    }

    /// It has taken a modifier that the instruction lacks, and takes others in its place too.
    pub fn takes_any_modifier(&self, sign: &Sign<'a>) -> bool {
        let others = self.with_other_strays(sign);
        !others.is_empty() && others.iter().all(|other| !self.is_refused(other))
    }

    /// The same details on a sample of its family.
    pub fn on_other_opcodes(&self, inst: &Inst<'a>, like: &Input) -> Vec<Input> {
        let (details, family) = (self.details(inst), self.family_of(inst.form));
        let grafts = family
            .iter()
            .filter_map(|plain| inst.graft(&details, plain));
        grafts
            .take(SAMPLE)
            .map(|graft| write(&graft, like))
            .collect()
    }

    fn in_each_form(&self, inst: &Inst<'a>) -> Vec<Input> {
        let both = |inst: Inst<'_>| [Input::Text(inst.to_string()), Input::Bytes(inst.bytes())];
        self.plain_forms(inst).flat_map(both).collect()
    }

    fn with_other_strays(&self, sign: &Sign<'a>) -> Vec<Input> {
        let (Input::Text(text), Symptom::Settled(cause)) = (&sign.input, &sign.symptom) else {
            return Vec::new();
        };
        let is_about_stray = cause.severity == Severity::High;
        let Some((edit, _)) = is_about_stray
            .then(|| excess::find(self.isa, text))
            .flatten()
        else {
            return Vec::new();
        };
        let lines = STRAY_MODIFIERS.map(|stray| format!("{} {stray}", edit.text));
        let illegal = lines
            .into_iter()
            .filter(|line| self.isa.parse(line).is_err());
        illegal.map(Input::Text).collect()
    }
}
