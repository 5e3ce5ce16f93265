//! Shrinks many inputs at once, since the oracle is cheap to ask much and dear to ask often.

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::excess;
use super::interview::Interview;
use super::symptom::{Observation, Sign, Symptom, read};
use crate::codec::{DecodeError, Detail, Inst, MAIN_CLAUSE};
use crate::finding::Input;

/// A fault needs few details, so the first round mostly leaves little to do.
const MOST_ROUNDS: usize = 10;

struct Candidate {
    input: Input,
    /// It has only details of the input that it came from. Any other could show another fault.
    is_part: bool,
}

/// Replaces each sign by that of the plainest input which still shows it. A hang is too slow.
///
/// Where the cause is settled, one small example of it is enough, unless that turns out to have
/// another cause.
pub fn shrink_all<'a>(interview: &mut Interview<'a>, mut signs: Vec<&mut Sign<'a>>) -> Result<()> {
    signs.retain(|sign| !interview.hangs_on(&sign.input));
    let mut seen = FxHashSet::default();
    let is_example = |sign: &&mut Sign<'_>| settled_key(sign).is_none_or(|key| seen.insert(key));
    let (mut examples, mut others): (Vec<_>, Vec<_>) = signs.into_iter().partition(is_example);
    shrink(
        interview,
        examples.iter_mut().map(|sign| &mut **sign).collect(),
    )?;
    let kept: FxHashSet<String> = examples.iter().filter_map(|it| settled_key(it)).collect();
    others.retain(|sign| settled_key(sign).is_some_and(|key| !kept.contains(&key)));
    shrink(interview, others)
}

fn settled_key(sign: &Sign<'_>) -> Option<String> {
    match &sign.symptom {
        Symptom::Settled(cause) => Some(cause.key.clone()),
        _ => None,
    }
}

fn shrink<'a>(interview: &mut Interview<'a>, mut open: Vec<&mut Sign<'a>>) -> Result<()> {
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
    let Some(inst) = read_whole(interview, &sign.input) else {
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
    // Each candidate that ends the oracle costs a few processes.
    let is_deadly = matches!(sign.symptom, Symptom::Crashed | Symptom::Fatal(_));
    if round == 0 {
        let all_but = |kept| without(without(inst, &details[..kept]), &details[kept + 1..]);
        parts.push(without(inst, &details));
        parts.extend((0..details.len()).map(all_but));
        parts.push(inst);
    } else {
        let longest = if is_deadly { 1 } else { details.len() };
        let runs = (1..=longest)
            .rev()
            .flat_map(|length| details.windows(length));
        parts.extend(runs.map(|run| without(inst, run)));
    }
    let is_legal = !matches!(sign.symptom, Symptom::Settled(_) | Symptom::Fatal(_));
    if round > 0 && is_legal && (!is_deadly || details.len() <= 1) {
        let simpler = interview
            .plain_forms(&inst)
            .take_while(|it| !std::ptr::eq(it.form, inst.form));
        others.extend(simpler.filter_map(|plain| inst.graft(&details, &plain)));
        others.extend(inst.near_variants());
    }
    let parts = parts.into_iter().map(|part| (part, true));
    let variants = parts.chain(others.into_iter().map(|other| (other, false)));
    let candidate = |(variant, is_part)| Candidate {
        input: in_place_of(&sign.input, &inst, &variant),
        is_part,
    };
    let candidates = variants.map(candidate).chain(without_tail(sign, &inst));
    candidates.filter(|new| new.input != sign.input).collect()
}

/// Bytes that are cut off are read as if zeros followed.
fn read_whole<'a>(interview: &Interview<'a>, input: &Input) -> Option<Inst<'a>> {
    if let Input::Bytes(bytes) = input
        && let Err(DecodeError::Truncated { needed, .. }) =
            interview.isa.decode_in(MAIN_CLAUSE, bytes)
    {
        let mut whole = bytes.clone();
        whole.resize(needed, 0);
        return read(interview.isa, &Input::Bytes(whole));
    }
    read(interview.isa, input)
}

fn in_place_of(input: &Input, inst: &Inst<'_>, variant: &Inst<'_>) -> Input {
    let Input::Bytes(old) = input else {
        return Input::Text(variant.to_string());
    };
    let mut bytes = variant.bytes();
    match old.get(inst.size()..) {
        None => bytes.truncate(old.len()),
        // The oracle may take more for a part of an illegal instruction.
        Some(tail) if variant.check().is_err() => bytes.extend(tail),
        Some(_) => {}
    }
    Input::Bytes(bytes)
}

/// A crash on an illegal selector keeps its tail. The oracle may read a literal there, and to die
/// for the lack of one is another fault.
fn without_tail(sign: &Sign<'_>, inst: &Inst<'_>) -> Option<Candidate> {
    let Input::Bytes(bytes) = &sign.input else {
        return None;
    };
    let is_selector = inst
        .illegal_slot()
        .is_some_and(|(_, slot)| slot.register().is_some());
    let needs_tail = is_selector && matches!(sign.symptom, Symptom::Fatal(_));
    let head = bytes.get(..inst.size()).filter(|_| !needs_tail)?;
    Some(Candidate {
        input: Input::Bytes(head.to_vec()),
        is_part: false,
    })
}

/// A detail that the instruction needs to be legal stays.
fn without<'a>(inst: Inst<'a>, details: &[Detail<'a>]) -> Inst<'a> {
    details
        .iter()
        .fold(inst, |inst, detail| inst.without(detail).unwrap_or(inst))
}
