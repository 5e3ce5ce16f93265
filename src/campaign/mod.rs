//! Jobs that run many checks and keep what they find in the corpus.

mod artifact;
mod check;
mod crash;
mod deep;
mod diff;
mod dispatch;
mod formats;
mod fuzz;
mod harness;
pub mod hunt;
mod ledger;
mod mutate;
mod proofs;
mod rekey;
mod replay;
mod shard;
mod target;
pub mod validation;
mod workload;

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::json;

pub use artifact::findings_of_artifact;
pub use check::{Report, Settings, check};
pub use diff::{LARGEST_BATCH, diff, unknown_pairs};
pub use dispatch::{Dispatch, Failure, waves_at_once};
pub use fuzz::{Campaign, Observer, Outturn};
pub use harness::{Harness, Subject, fuzzed_targets};
pub use ledger::{Counts, Ledger};
pub use mutate::{Fate, mutate};
pub use proofs::findings_of_proof;
pub use rekey::rekey;
pub use replay::{Replay, replay_entries, replay_on_llc};
pub use shard::Shard;
pub use target::Tally;
pub use workload::perform_workload;

use crate::check::differential::KEY_SCHEME;
use crate::corpus::{Corpus, Novelty, Run, Tool};
use crate::finding::Finding;
use crate::oracle::Oracle;
use crate::smt;
use crate::spec::Spec;
use target::{runnable_forms, shrunk_execution, shrunk_round_trip};

pub fn start_run(spec: &Spec, seed: u64, oracles: &[Oracle]) -> Run {
    let mut versions = json!({
        "wavecheck": env!("CARGO_PKG_VERSION"),
        "spec": spec.hash(),
        "z3": smt::version(),
    });
    if !oracles.is_empty() {
        versions["oracles"] = oracles.iter().map(Oracle::to_string).collect();
        versions["keys"] = KEY_SCHEME.into();
    }
    Run::new(seed, versions)
}

/// Stores what one run of wavecheck's own checks found, and gives each id with what it was to the
/// corpus.
pub fn record(
    corpus: &mut Corpus,
    spec: &Spec,
    seed: u64,
    findings: &[Finding],
) -> Result<BTreeMap<String, Novelty>> {
    let novelties = corpus.record(&start_run(spec, seed, &[]), &Tool::OWN, findings)?;
    let mut recorded = BTreeMap::new();
    for (finding, novelty) in findings.iter().zip(novelties) {
        recorded.entry(finding.id()).or_insert(novelty);
    }
    Ok(recorded)
}

impl From<&Oracle> for Tool {
    fn from(oracle: &Oracle) -> Tool {
        Tool::new(oracle.name(), oracle.version(), oracle.command())
    }
}
