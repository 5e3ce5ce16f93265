//! Finds the keys that stored findings have now, when they were made by another release or spec.
//!
//! A case that gives another key may also show another fault, which has got in the way. It is the
//! same fault if the oracle still does to the case just what it did.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use crate::check::differential::{KEY_SCHEME, Verdict, is_unchanged, judge};
use crate::codec::Isa;
use crate::corpus::{Corpus, Entry, Tool, Witness, set_apart};
use crate::finding::{Case, Input};
use crate::oracle::Oracle;
use crate::spec::Spec;

/// A witness, with its finding's id and cause.
struct Stored<'e> {
    id: &'e str,
    cause: &'e str,
    input: Input,
    witness: &'e mut Witness,
}

/// Gives each witness its key, both in `entries` and in the corpus. No status changes.
pub fn rekey(
    corpus: &mut Corpus,
    spec: &Arc<Spec>,
    oracles: &[Oracle],
    entries: &mut [Entry],
) -> Result<()> {
    let spec_hash = LazyCell::new(|| spec.hash());
    for oracle in oracles {
        let mut by_target: BTreeMap<(String, String), Vec<Stored<'_>>> = BTreeMap::new();
        for entry in entries
            .iter_mut()
            .filter(|entry| is_stale(entry, &spec_hash))
        {
            let (id, cause) = (&entry.summary.id, &entry.facts.cause);
            for witness in &mut entry.facts.witnesses {
                if let Case::Oracle(probe) = witness.case.clone()
                    && witness.tool.name == oracle.name()
                {
                    let stored = Stored {
                        id,
                        cause,
                        input: probe.input,
                        witness,
                    };
                    by_target
                        .entry((probe.target, probe.mattr))
                        .or_default()
                        .push(stored);
                }
            }
        }
        for ((mcpu, mattr), stored) in by_target {
            if let Ok(target) = spec.target(&mcpu, &mattr)
                && oracle.knows(&target)?
            {
                rekey_target(corpus, &Isa::new(spec.clone(), target)?, oracle, stored)?;
            }
        }
    }
    Ok(())
}

/// Whether the run that saw it last may have made keys in another way.
fn is_stale(entry: &Entry, spec_hash: &str) -> bool {
    entry.versions["keys"] != KEY_SCHEME || entry.versions["spec"] != spec_hash
}

fn rekey_target(
    corpus: &mut Corpus,
    isa: &Isa,
    oracle: &Oracle,
    stored: Vec<Stored<'_>>,
) -> Result<()> {
    let inputs: Vec<Input> = stored.iter().map(|it| it.input.clone()).collect();
    let mut moved = Vec::new();
    for (stored, verdict) in stored.into_iter().zip(judge(isa, oracle, &inputs)?) {
        if let Verdict::Finding(mut finding) = verdict {
            set_apart(&mut finding, &Tool::from(oracle));
            let key = finding.disagreement.cause;
            if key != stored.cause && key != stored.witness.evidence.key {
                moved.push((stored, key));
            }
        }
    }
    let past = moved
        .iter()
        .map(|(it, _)| (it.input.clone(), &it.witness.evidence));
    let unchanged = is_unchanged(isa, oracle, &past.collect::<Vec<_>>())?;
    let mut rekeyed = Vec::new();
    for ((stored, key), _) in moved
        .into_iter()
        .zip(unchanged)
        .filter(|(_, is_same)| *is_same)
    {
        stored.witness.evidence.key = key;
        rekeyed.push((stored.id, &*stored.witness));
    }
    if rekeyed.is_empty() {
        return Ok(());
    }
    corpus.record_keys(&rekeyed)
}
