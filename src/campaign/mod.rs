//! Jobs that run many checks and keep what they find in the corpus.

mod check;
mod deep;
mod proofs;
mod replay;
mod target;

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::json;

pub use check::{Report, Settings, check};
pub use proofs::findings_of_proof;
pub use replay::{Replayed, replay_entries};
pub use target::{Tally, runnable_forms, shrunk_execution, shrunk_round_trip};

use crate::corpus::{Corpus, Novelty, Run};
use crate::finding::Finding;
use crate::smt;
use crate::spec::Spec;

/// Stores the findings of one run, and gives each id with what it was to the corpus.
pub fn record(
    corpus: &mut Corpus,
    spec: &Spec,
    seed: u64,
    findings: &[Finding],
) -> Result<BTreeMap<String, Novelty>> {
    let versions = json!({ "wavecheck": env!("CARGO_PKG_VERSION"), "spec": spec.hash(), "z3": smt::version() });
    let run = Run::new(seed, versions);
    let mut recorded = BTreeMap::new();
    for finding in findings {
        let novelty = corpus.record(&run, finding)?;
        recorded.entry(finding.id()).or_insert(novelty);
    }
    Ok(recorded)
}
