//! Shrinks many inputs at once, since the oracle is cheap to ask much and dear to ask often.

use anyhow::Result;

use super::excess;
use super::interview::Interview;
use super::symptom::{Observation, Sign, Symptom, read};
use crate::codec::{Detail, Inst};
use crate::finding::Input;

/// A fault needs few details, so the first round mostly leaves little to do.
const MOST_ROUNDS: usize = 48;

#[derive(Clone, Copy)]
enum Step {
    /// Take out all details, or all but one.
    Leap,
    /// Take out one.
    Remove,
    /// Make one plainer.
    Soften,
}

/// Replaces each sign by that of the plainest input which still shows it.
pub fn shrink<'a>(interview: &mut Interview<'a>, signs: &mut [&mut Sign<'a>]) -> Result<()> {
    let mut open: Vec<_> = signs.iter_mut().map(|sign| (sign, Step::Leap)).collect();
    for _ in 0..MOST_ROUNDS {
        let tries: Vec<Vec<Input>> = open
            .iter()
            .map(|(sign, step)| candidates(interview, sign, *step))
            .collect();
        interview.ask_about(&tries.concat())?;
        let mut tries = tries.into_iter();
        open.retain_mut(|(sign, step)| {
            let tries = tries.next().unwrap_or_default();
            let smaller = tries
                .iter()
                .find_map(|input| match interview.observe(input) {
                    Observation::Sign(seen) if seen.input != sign.input => {
                        seen.symptom.continues(&sign.symptom).then_some(seen)
                    }
                    _ => None,
                });
            *step = match (smaller, *step) {
                (Some(smaller), _) => {
                    ***sign = smaller;
                    Step::Remove
                }
                (None, Step::Leap) => Step::Remove,
                (None, Step::Remove) => Step::Soften,
                (None, Step::Soften) => return false,
            };
            true
        });
    }
    Ok(())
}

/// The boldest first.
fn candidates<'a>(interview: &Interview<'a>, sign: &Sign<'a>, step: Step) -> Vec<Input> {
    let Some(inst) = read(interview.isa, &sign.input) else {
        return match (&sign.input, step) {
            (Input::Text(text), Step::Remove) => {
                let edits = excess::edits(text).into_iter();
                edits.map(|edit| Input::Text(edit.text)).collect()
            }
            _ => Vec::new(),
        };
    };
    let details = interview.details(&inst);
    let variants: Vec<Inst<'a>> = match step {
        Step::Leap => {
            let kept = std::iter::once(None).chain((0..details.len()).map(Some));
            let leaps = kept.map(|kept| without_all_but(inst, &details, kept));
            leaps.chain([inst]).collect()
        }
        Step::Remove => details.iter().filter_map(|d| inst.without(d)).collect(),
        Step::Soften if matches!(sign.symptom, Symptom::Settled(_) | Symptom::Crashed) => {
            Vec::new()
        }
        Step::Soften => inst.near_variants(),
    };
    let input = |variant: Inst<'a>| match &sign.input {
        Input::Text(_) => Input::Text(variant.to_string()),
        Input::Bytes(old) => {
            let mut bytes = variant.bytes();
            // The oracle may take more for a part of an illegal instruction.
            if inst.check().is_err() {
                bytes.extend(&old[inst.size()..]);
            }
            Input::Bytes(bytes)
        }
    };
    let inputs = variants.into_iter().map(input);
    inputs.filter(|input| *input != sign.input).collect()
}

fn without_all_but<'a>(inst: Inst<'a>, details: &[Detail<'a>], kept: Option<usize>) -> Inst<'a> {
    let others = details
        .iter()
        .enumerate()
        .filter(|(at, _)| Some(*at) != kept);
    others.fold(inst, |inst, (_, other)| inst.without(other).unwrap_or(inst))
}
