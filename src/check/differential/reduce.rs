//! Shrinks many inputs at once, since the oracle is cheap to ask much and dear to ask often.

use anyhow::Result;

use super::excess;
use super::interview::Interview;
use super::symptom::{Observation, Sign, Symptom, read};
use crate::codec::{Detail, Inst};
use crate::finding::Input;

/// A fault needs few details, so the first round mostly leaves little to do.
const MOST_ROUNDS: usize = 10;

struct Candidate {
    input: Input,
    /// It has only details of the input that it came from. Any other could show another fault.
    is_part: bool,
}

/// Replaces each sign by that of the plainest input which still shows it.
pub fn shrink<'a>(interview: &mut Interview<'a>, mut open: Vec<&mut Sign<'a>>) -> Result<()> {
    for round in 0..MOST_ROUNDS {
        let tries: Vec<Vec<Candidate>> = open
            .iter()
            .map(|sign| candidates(interview, sign, round))
            .collect();
        let inputs = tries.iter().flatten().map(|candidate| &candidate.input);
        interview.ask_about(inputs)?;
        let mut tries = tries.into_iter();
        open.retain_mut(|sign| {
            let shows = |candidate: Candidate| match interview.observe(&candidate.input) {
                Observation::Sign(seen) if seen.input != sign.input => {
                    let is_same = seen.symptom.is_same(&sign.symptom);
                    (is_same || candidate.is_part && seen.symptom.underlies(&sign.symptom))
                        .then_some(seen)
                }
                _ => None,
            };
            let smaller = tries.next().into_iter().flatten().find_map(shows);
            smaller.map(|smaller| **sign = smaller).is_some() || round == 0
        });
    }
    Ok(())
}

/// The boldest first. The first round takes out all details or all but one, and later
/// ones any run of them.
fn candidates<'a>(interview: &Interview<'a>, sign: &Sign<'a>, round: usize) -> Vec<Candidate> {
    let Some(inst) = read(interview.isa, &sign.input) else {
        let Input::Text(text) = &sign.input else {
            return Vec::new();
        };
        let candidate = |edit: excess::Edit| Candidate {
            input: Input::Text(edit.text),
            is_part: true,
        };
        return excess::edits(text).into_iter().map(candidate).collect();
    };
    let details = interview.details(&inst);
    let (mut parts, mut others) = (Vec::new(), Vec::new());
    if round == 0 {
        let all_but = |kept| without(without(inst, &details[..kept]), &details[kept + 1..]);
        parts.push(without(inst, &details));
        parts.extend((0..details.len()).map(all_but));
        parts.push(inst);
    } else if !matches!(sign.symptom, Symptom::Fatal(_)) {
        let runs = (1..=details.len())
            .rev()
            .flat_map(|length| details.windows(length));
        parts.extend(runs.map(|run| without(inst, run)));
    }
    if round > 0 && inst.check().is_ok() && !matches!(sign.symptom, Symptom::Crashed) {
        let (forms, _) = interview.isa.forms_named(&inst.form.opcode.mnemonic);
        let simpler = forms.take_while(|form| !std::ptr::eq(*form, inst.form));
        others.extend(simpler.filter_map(|form| inst.graft(&details, form)));
        others.retain(|other| other.opcode() == inst.opcode());
        others.extend(inst.near_variants());
    }
    let parts = parts.into_iter().map(|part| (part, true));
    let variants = parts.chain(others.into_iter().map(|other| (other, false)));
    let candidate = |(variant, is_part)| Candidate {
        input: in_place_of(&sign.input, &inst, &variant),
        is_part,
    };
    let candidates = variants.map(candidate);
    candidates.filter(|new| new.input != sign.input).collect()
}

fn in_place_of(input: &Input, inst: &Inst<'_>, variant: &Inst<'_>) -> Input {
    let Input::Bytes(old) = input else {
        return Input::Text(variant.to_string());
    };
    let mut bytes = variant.bytes();
    // The oracle may take more for a part of an illegal instruction.
    if variant.check().is_err() {
        bytes.extend(&old[inst.size()..]);
    }
    Input::Bytes(bytes)
}

/// A detail that the instruction needs to be legal stays.
fn without<'a>(inst: Inst<'a>, details: &[Detail<'a>]) -> Inst<'a> {
    details
        .iter()
        .fold(inst, |inst, detail| inst.without(detail).unwrap_or(inst))
}
