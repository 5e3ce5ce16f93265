//! The main job: every layer against every other, the shipped rules, and the stored cases.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::Shard;
use super::deep::every_word;
use super::replay::{replay_cases, replay_entries, shipped_cases};
use super::target::{Tally, TargetCheck, is_selected};
use crate::codec::Isa;
use crate::corpus::{Corpus, Novelty};
use crate::finding::{Case, Finding, Outcome};
use crate::prove::{Verdict, prove_shipped_rules};
use crate::smt::Budget;
use crate::spec::{Spec, Target};
use crate::symbolic::Semantics;

/// Called with each share of a target's work that is done.
pub type Progress<'a> = &'a (dyn Fn(&Target, f64) + Sync);

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub seed: u64,
    /// Multiplies the number of random cases.
    pub effort: u32,
    /// The part of all one-word instructions to try as well.
    pub deep: Option<Shard>,
    /// Patterns for mnemonics. With any, nothing but those opcodes is checked.
    pub only: &'a [String],
    /// Leaves out those opcodes' round trips, and their cases for z3.
    pub only_engines: bool,
}

#[derive(Default)]
pub struct Report {
    pub targets: Vec<(Target, Tally)>,
    /// The different opcodes of all the targets.
    pub opcodes: usize,
    pub rules: usize,
    pub rules_proved: usize,
    pub replayed: usize,
    pub fixed: usize,
    /// What should have been checked and could not be, beyond what the targets list.
    pub unchecked: Vec<String>,
    /// The ids of all that is wrong now.
    pub findings: BTreeMap<String, Novelty>,
}

pub fn check(
    spec: &Arc<Spec>,
    targets: &[Target],
    corpus: &mut Corpus,
    Settings {
        seed,
        effort,
        deep,
        only,
        only_engines,
    }: Settings<'_>,
    progress: Progress<'_>,
) -> Result<Report> {
    let isas = isas(spec, targets)?;
    let samples = first_meetings(&isas, only);
    ensure!(
        samples.iter().any(|opcodes| !opcodes.is_empty()),
        "no opcode matches `--only`"
    );
    let mut report = Report {
        opcodes: samples.iter().flatten().collect::<BTreeSet<_>>().len(),
        ..Report::default()
    };
    // All but the words would be the same in each shard.
    let is_only_words = deep.is_some_and(|shard| !shard.is_first());
    let check_target = |(isa, first_met): (Isa, &BTreeSet<usize>)| -> Result<(Target, Tally)> {
        let mut tally = Tally::default();
        if !is_only_words {
            let semantics = &Semantics::unchecked(&isa);
            semantics.validate(|form| is_selected(only, form))?;
            tally = TargetCheck {
                semantics,
                seed,
                effort,
                first_met,
                only,
                only_engines,
            }
            .run();
        }
        if let Some(shard) = deep {
            let progress = |share| progress(isa.target(), share);
            tally = tally.merge(every_word(&isa, shard, &progress));
        } else {
            progress(isa.target(), 1.0);
        }
        Ok((isa.target().clone(), tally))
    };
    report.targets = isas
        .into_par_iter()
        .zip(&samples)
        .map(check_target)
        .collect::<Result<_>>()?;
    let mut findings: Vec<Finding> = report
        .targets
        .iter()
        .flat_map(|(_, tally)| tally.findings.clone())
        .collect();
    if is_only_words || !only.is_empty() {
        report.findings = super::record(corpus, spec, seed, &findings)?;
        return Ok(report);
    }

    findings.extend(prove_rules(spec, targets, &mut report)?);

    let is_wanted = |case: &Case| {
        targets
            .iter()
            .any(|target| target.processor == case.target().0)
    };
    let shipped = shipped_cases()?;
    let shipped: Vec<&Case> = shipped.iter().filter(|case| is_wanted(case)).collect();
    report.replayed = shipped.len();
    for (case, outcome) in shipped.iter().zip(replay_cases(spec, &shipped)?) {
        match outcome {
            Outcome::Agreed => {}
            Outcome::Declined(why) => report.unchecked.push(format!("a shipped case: {why}")),
            // It would only repeat a fault that has been found and shrunk.
            Outcome::Disagreed(found)
                if findings
                    .iter()
                    .any(|f| f.disagreement.opcodes == found.opcodes) => {}
            Outcome::Disagreed(found) => findings.push(Finding::new((*case).clone(), *found)),
        }
    }
    report.findings = super::record(corpus, spec, seed, &findings)?;

    let mut stored = corpus.entries()?;
    for entry in stored.iter().filter(|entry| entry.is_excused()) {
        report.findings.remove(&entry.summary.id);
    }
    // A refuted rule or pattern is at fault itself, as an oracle is, and not wavecheck.
    stored.retain(|entry| {
        let is_rewrite = matches!(entry.case, Case::Rule { .. } | Case::Pattern(_));
        let is_settled = entry.is_excused() || report.findings.contains_key(&entry.summary.id);
        let needs_tool = entry.case.needs_oracle() || entry.case.compilation().is_some();
        !is_rewrite && !needs_tool && is_wanted(&entry.case) && !is_settled
    });
    report.replayed += stored.len();
    let replays = replay_entries(corpus, spec, &[], &stored)?;
    for (entry, replay) in stored.iter().zip(replays) {
        let id = replay.id;
        match replay.outcome {
            Outcome::Agreed => report.fixed += usize::from(replay.change.is_some()),
            Outcome::Declined(_) if entry.needs_attention() => report
                .unchecked
                .push(format!("the finding {id} could not be replayed")),
            Outcome::Declined(_) => {}
            Outcome::Disagreed(_) => {
                let novelty = replay.change.map_or(Novelty::Known, |_| Novelty::Regressed);
                report.findings.insert(id, novelty);
            }
        }
    }
    Ok(report)
}

pub(super) fn isas(spec: &Arc<Spec>, targets: &[Target]) -> Result<Vec<Isa>> {
    let isas = targets
        .par_iter()
        .map(|target| Isa::new(spec.clone(), target.clone()));
    let isas: Vec<Isa> = isas
        .collect::<Vec<_>>()
        .into_iter()
        .collect::<Result<_, _>>()?;
    Ok(isas)
}

/// Proves the spec's rules on those of their targets whose generation is being checked.
fn prove_rules(spec: &Arc<Spec>, targets: &[Target], report: &mut Report) -> Result<Vec<Finding>> {
    let is_wanted = |wanted: &Target| targets.iter().any(|t| t.lineage == wanted.lineage);
    let mut findings = Vec::new();
    for proof in prove_shipped_rules(spec, is_wanted, Budget::default())? {
        report.rules += 1;
        match proof.decision.verdict {
            Verdict::Proved => report.rules_proved += 1,
            Verdict::Refuted => {}
            verdict => report.unchecked.push(format!(
                "{}: {} is {verdict}: {}",
                proof.location,
                proof.id,
                proof.decision.reason.as_deref().unwrap_or_default()
            )),
        }
        findings.extend(super::findings_of_proof(spec, &proof, None)?);
    }
    Ok(findings)
}

/// Most opcodes have the same terms everywhere. So each gets most of its cases, and goes to z3, on
/// the first target that has it, once for each wave size.
pub(super) fn first_meetings(isas: &[Isa], only: &[String]) -> Vec<BTreeSet<usize>> {
    let opcodes: Vec<BTreeSet<usize>> = isas
        .par_iter()
        .map(|isa| {
            isa.forms()
                .filter(|form| is_selected(only, form))
                .map(|form| form.opcode.declaration)
                .collect()
        })
        .collect();
    let mut seen = BTreeSet::new();
    let unseen = |(isa, opcodes): (&Isa, BTreeSet<usize>)| {
        opcodes
            .into_iter()
            .filter(|opcode| seen.insert((*opcode, isa.target().wave_size)))
            .collect()
    };
    isas.iter().zip(opcodes).map(unseen).collect()
}
