//! Whether a fault lies in a format, or in some of its opcodes.
//!
//! The two are kept apart, so that a known fault of one opcode cannot hide a new one of them all.

use super::interview::Interview;
use super::symptom::{Observation, Sign, Symptom, read};
use crate::codec::Inst;
use crate::finding::Input;

/// How many other opcodes are tried.
const SAMPLE: usize = 8;
/// Fewer than these say nothing of a format.
const QUORUM: usize = 4;
/// Forms are sampled at this stride, which is prime, since neighbours in the spec are alike.
const STRIDE: usize = 61;

impl<'a> Interview<'a> {
    /// The inputs whose replies [`Self::is_general`] and [`Self::lacks_opcode`] need.
    pub fn witnesses(&self, sign: &Sign<'a>) -> Vec<Input> {
        let Some(inst) = read(self.isa, &sign.input) else {
            return Vec::new();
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
        let is_faulty = |other| matches!(self.observe(other), Observation::Sign(_));
        others.len() >= QUORUM && others.iter().all(is_faulty)
    }

    pub fn lacks_opcode(&self, inst: &Inst<'a>) -> bool {
        let plain = self.in_each_form(inst);
        plain.iter().all(|input| self.answer(input).is_none())
    }

    fn in_each_form(&self, inst: &Inst<'a>) -> Vec<Input> {
        let (forms, _) = self.isa.forms_named(&inst.form.opcode.mnemonic);
        let plain = forms
            .filter(|form| !form.is_half())
            .filter_map(|form| form.plain(None));
        let both = |inst: Inst<'_>| [Input::Text(inst.to_string()), Input::Bytes(inst.bytes())];
        plain.flat_map(both).collect()
    }

    fn on_other_opcodes(&self, inst: &Inst<'a>, like: &Input) -> Vec<Input> {
        let (details, forms) = (self.details(inst), self.forms_like(inst.form));
        let spread = (0..STRIDE).flat_map(|first| forms.iter().skip(first).step_by(STRIDE));
        let grafts = spread.filter_map(|form| inst.graft(&details, form));
        let input = |graft: Inst<'_>| match like {
            Input::Text(_) => Input::Text(graft.to_string()),
            Input::Bytes(_) => Input::Bytes(graft.bytes()),
        };
        grafts.take(SAMPLE).map(input).collect()
    }
}
