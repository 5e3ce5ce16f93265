//! Runs stored cases again: those of the corpus, and those that ship in `corpus/cases`.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use rayon::prelude::*;

use crate::check;
use crate::check::differential::{Verdict, judge};
use crate::codec::Isa;
use crate::corpus::{Change, Corpus, Entry, Tool, Witness, set_apart};
use crate::finding::{Case, Finding, Outcome};
use crate::oracle::{Llc, Oracle};
use crate::spec::Spec;
use crate::symbolic::Semantics;

static SHIPPED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/corpus/cases");

/// A finding, run again on one tool.
pub struct Replay {
    pub id: String,
    pub tool: Tool,
    /// One that was declined changes nothing: it never counts as fixed.
    pub outcome: Outcome,
    pub change: Option<Change>,
}

/// Who runs a case.
#[derive(Clone, Copy)]
enum Party<'a> {
    Own,
    Oracle(&'a Oracle),
    Llc(&'a Llc),
}

impl Party<'_> {
    fn tool(self) -> Tool {
        match self {
            Party::Own => Tool::OWN,
            Party::Oracle(oracle) => oracle.into(),
            Party::Llc(llc) => llc.into(),
        }
    }

    fn is_needed_by(self, case: &Case) -> bool {
        match self {
            Party::Own => false,
            Party::Oracle(_) => case.needs_oracle(),
            Party::Llc(_) => case.compilation().is_some(),
        }
    }
}

/// What became of a finding's cases on one tool.
struct Attempt {
    tool: Tool,
    outcome: Outcome,
    failures: Vec<Witness>,
}

/// What became of one case.
#[derive(Clone)]
enum Trial {
    Passed,
    Declined(String),
    Failed(Box<Finding>),
}

pub fn shipped_cases() -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for file in SHIPPED.files() {
        for case in serde_json::Deserializer::from_slice(file.contents()).into_iter() {
            cases.push(case.with_context(|| format!("corpus/cases/{}", file.path().display()))?);
        }
    }
    Ok(cases)
}

/// The outcomes of cases that need no oracle, in their order.
pub fn replay_cases(spec: &Arc<Spec>, cases: &[&Case]) -> Result<Vec<Outcome>> {
    let outcome = |trial| match trial {
        Trial::Passed => Outcome::Agreed,
        Trial::Declined(why) => Outcome::Declined(why),
        Trial::Failed(finding) => finding.disagreement.into(),
    };
    let trials = try_cases(spec, Party::Own, cases)?;
    Ok(trials.into_iter().map(outcome).collect())
}

/// Updates each finding's status. One that needs an oracle is run on each of `oracles`. The replays
/// are in the order of the entries, and then of the oracles.
pub fn replay_entries(
    corpus: &mut Corpus,
    spec: &Arc<Spec>,
    oracles: &[Oracle],
    entries: &[Entry],
) -> Result<Vec<Replay>> {
    replay_on(
        corpus,
        spec,
        &Vec::from_iter(oracles.iter().map(Party::Oracle)),
        entries,
    )
}

/// As [`replay_entries`], for the findings that need an llc.
pub fn replay_on_llc(
    corpus: &mut Corpus,
    spec: &Arc<Spec>,
    llcs: &[Llc],
    entries: &[Entry],
) -> Result<Vec<Replay>> {
    replay_on(
        corpus,
        spec,
        &Vec::from_iter(llcs.iter().map(Party::Llc)),
        entries,
    )
}

fn replay_on(
    corpus: &mut Corpus,
    spec: &Arc<Spec>,
    tools: &[Party],
    entries: &[Entry],
) -> Result<Vec<Replay>> {
    let mut attempts: Vec<Vec<Attempt>> = entries.iter().map(|_| Vec::new()).collect();
    for &party in [Party::Own].iter().chain(tools) {
        let tool = party.tool();
        let is_due = |entry: &Entry| match party {
            Party::Own => !tools.iter().any(|tool| tool.is_needed_by(&entry.case)),
            _ => party.is_needed_by(&entry.case),
        };
        let due = entries.iter().filter(|entry| is_due(entry));
        let cases: Vec<&Case> = due.flat_map(cases_of).collect();
        let mut trials = try_cases(spec, party, &cases)?.into_iter();
        for (entry, attempts) in entries.iter().zip(&mut attempts) {
            if is_due(entry) {
                let trials: Vec<Trial> = trials.by_ref().take(cases_of(entry).count()).collect();
                attempts.push(Attempt::new(entry, &tool, &trials));
            }
        }
    }
    let mut replays = Vec::new();
    for (entry, attempts) in entries.iter().zip(&attempts) {
        for attempt in attempts {
            replays.push(attempt.record(corpus, &entry.summary.id, attempts)?);
        }
    }
    Ok(replays)
}

/// The original comes last. That of a function is left out, since it may well have other faults.
fn cases_of(entry: &Entry) -> impl Iterator<Item = &Case> {
    let witnessed = entry.facts.witnesses.iter().map(|witness| &witness.case);
    let original = &entry.facts.original_case;
    witnessed.chain(original.compilation().is_none().then_some(original))
}

impl Attempt {
    fn new(entry: &Entry, tool: &Tool, trials: &[Trial]) -> Attempt {
        // An oracle has many faults, and an input may well show another.
        let is_same = |finding: &Finding| {
            let mut keys = entry.facts.witnesses.iter().map(|it| &it.evidence.key);
            finding.id() == entry.summary.id || keys.any(|key| *key == finding.disagreement.cause)
        };
        let failure = |trial: &Trial| {
            let Trial::Failed(finding) = trial else {
                return None;
            };
            let mut finding = finding.clone();
            if entry.case.compilation().is_some() {
                // The function is as small as can be, so whatever goes wrong with it is this fault.
                finding.disagreement.cause.clone_from(&entry.facts.cause);
                finding.disagreement.title.clone_from(&entry.summary.title);
            } else if !tool.is_own() {
                set_apart(&mut finding, tool);
                is_same(&finding).then(|| finding.disagreement.file_under(&entry.facts.cause))?;
            }
            Some(finding)
        };
        let failures: Vec<Box<Finding>> = trials.iter().filter_map(failure).collect();
        let outcome = match failures.first() {
            Some(finding) => finding.disagreement.clone().into(),
            None => doubt(entry, tool, trials).map_or(Outcome::Agreed, Outcome::Declined),
        };
        let failures = failures
            .iter()
            .map(|it| Witness::new(tool, &it.smallest, &it.disagreement));
        Attempt {
            tool: tool.clone(),
            outcome,
            failures: failures.collect(),
        }
    }

    /// Two builds may have one version, which is fixed only if neither fails.
    fn record(&self, corpus: &mut Corpus, id: &str, all: &[Attempt]) -> Result<Replay> {
        let contradicts =
            |other: &Attempt| other.tool.rank() == self.tool.rank() && !other.failures.is_empty();
        let change = match self.outcome {
            Outcome::Declined(_) => None,
            Outcome::Agreed if all.iter().any(contradicts) => None,
            _ => corpus.record_replay(id, &self.tool, &self.failures)?,
        };
        Ok(Replay {
            id: id.to_owned(),
            tool: self.tool.clone(),
            outcome: self.outcome.clone(),
            change,
        })
    }
}

/// Why a finding that did not show may still be there. To be fixed, it must pass every case that
/// last failed. To be absent from a version before any that failed, one is enough, since that
/// version may lack the others' targets.
fn doubt(entry: &Entry, tool: &Tool, trials: &[Trial]) -> Option<String> {
    let doubt = |trial: &Trial| match trial {
        Trial::Passed => None,
        Trial::Declined(why) => Some(why.clone()),
        Trial::Failed(other) => Some(format!(
            "another fault is in the way: {}",
            other.disagreement.title
        )),
    };
    if tool.is_own() {
        return trials.iter().find_map(doubt);
    }
    let witnesses = &entry.facts.witnesses;
    let ranks = witnesses.iter().map(|witness| witness.tool.rank());
    let earlier = ranks.filter(|rank| rank.0 == tool.name && *rank <= tool.rank());
    let mut witnessed = witnesses.iter().zip(trials);
    match earlier.max() {
        Some(last) => witnessed
            .filter(|(witness, _)| witness.tool.rank() == last)
            .find_map(|(_, trial)| doubt(trial)),
        None if witnessed.any(|(_, trial)| matches!(trial, Trial::Passed)) => None,
        None => trials.iter().find_map(doubt),
    }
}

/// The trials, in the order of the cases.
fn try_cases(spec: &Arc<Spec>, party: Party, cases: &[&Case]) -> Result<Vec<Trial>> {
    let mut by_target: BTreeMap<(&str, String), Vec<usize>> = BTreeMap::new();
    let (mut pattern_indexes, mut patterns) = (Vec::new(), Vec::new());
    for (index, case) in cases.iter().enumerate() {
        if let Case::Pattern(pattern) = case {
            pattern_indexes.push(index);
            patterns.push(pattern);
        } else {
            by_target.entry(case.target()).or_default().push(index);
        }
    }
    let mut trials = vec![Trial::Passed; cases.len()];
    let outcomes = check::replay_patterns(spec, &patterns);
    for (index, outcome) in pattern_indexes.into_iter().zip(outcomes) {
        trials[index] = Trial::new(cases[index], outcome);
    }
    for ((mcpu, mattr), indexes) in by_target {
        // A finding's cases are often all the same one, and a proof is slow.
        let groups = || indexes.chunk_by(|a, b| cases[*a] == cases[*b]);
        let distinct: Vec<&Case> = groups().map(|group| cases[group[0]]).collect();
        let tried = match spec.target(mcpu, &mattr) {
            Ok(target) => {
                let isa = Isa::new(spec.clone(), target)?;
                let semantics = Semantics::new(&isa)?;
                match party {
                    Party::Oracle(oracle) => ask_oracle(&semantics, oracle, &distinct)?,
                    Party::Llc(llc) => {
                        let trial = |case: &&Case| {
                            Ok(Trial::new(
                                case,
                                check::replay_compilation(&semantics, llc, case)?,
                            ))
                        };
                        distinct.par_iter().map(trial).collect::<Result<_>>()?
                    }
                    Party::Own => distinct.iter().map(|c| try_own(&semantics, c)).collect(),
                }
            }
            Err(error) => vec![Trial::Declined(error.to_string()); distinct.len()],
        };
        for (group, trial) in groups().zip(tried) {
            group.iter().for_each(|i| trials[*i] = trial.clone());
        }
    }
    Ok(trials)
}

fn try_own(semantics: &Semantics<'_>, case: &Case) -> Trial {
    Trial::new(case, check::replay(semantics, case))
}

/// The cases are all for one target.
fn ask_oracle(semantics: &Semantics<'_>, oracle: &Oracle, cases: &[&Case]) -> Result<Vec<Trial>> {
    let target = semantics.isa().target();
    if !oracle.knows(target)? {
        let why = format!("{oracle} does not know {target}");
        return Ok(vec![Trial::Declined(why); cases.len()]);
    }
    let (mut inputs, mut vectors) = (Vec::new(), Vec::new());
    for case in cases {
        match case {
            Case::Oracle(probe) => inputs.push(probe.input.clone()),
            Case::Emulator(vector) => vectors.push(vector.clone()),
            _ => {}
        }
    }
    let mut verdicts = judge(semantics.isa(), oracle, &inputs)?.into_iter();
    let mut outcomes = check::compare_emulator(semantics, oracle, &vectors)?.into_iter();
    let trial = |case: &&Case| match case {
        Case::Oracle(_) => verdicts.next().map(Trial::from),
        Case::Emulator(_) => outcomes.next().map(|outcome| Trial::new(case, outcome)),
        _ => Some(try_own(semantics, case)),
    };
    Ok(cases.iter().filter_map(trial).collect())
}

impl From<Verdict> for Trial {
    fn from(verdict: Verdict) -> Trial {
        match verdict {
            Verdict::Agree | Verdict::Benign(_) => Trial::Passed,
            Verdict::Unsupported(why) => Trial::Declined(why),
            Verdict::Finding(finding) => Trial::Failed(finding),
        }
    }
}

impl Trial {
    fn new(case: &Case, outcome: Outcome) -> Trial {
        match outcome {
            Outcome::Agreed => Trial::Passed,
            Outcome::Declined(why) => Trial::Declined(why),
            Outcome::Disagreed(found) => {
                Trial::Failed(Box::new(Finding::new(case.clone(), *found)))
            }
        }
    }
}
