//! Runs stored cases again: those of the corpus, and those that ship in `corpus/`.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use serde::Serialize;

use crate::check;
use crate::codec::Isa;
use crate::corpus::{Corpus, Entry};
use crate::finding::{Case, Outcome};
use crate::spec::Spec;
use crate::symbolic::Semantics;

static SHIPPED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/corpus/cases");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Replayed {
    Fails,
    Fixed,
    /// It could not be run, which never counts as fixed.
    Unsupported,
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

/// The outcomes, in the order of the cases.
pub fn replay_cases(spec: &Arc<Spec>, cases: &[&Case]) -> Result<Vec<Outcome>> {
    let mut by_target: BTreeMap<(&str, String), Vec<usize>> = BTreeMap::new();
    for (index, case) in cases.iter().enumerate() {
        by_target.entry(case.target()).or_default().push(index);
    }
    let mut outcomes = vec![Outcome::Agreed; cases.len()];
    for ((mcpu, mattr), indexes) in by_target {
        let isa = match spec.target(mcpu, &mattr) {
            Ok(target) => Isa::new(spec.clone(), target)?,
            Err(error) => {
                indexes
                    .into_iter()
                    .for_each(|index| outcomes[index] = Outcome::Declined(error.to_string()));
                continue;
            }
        };
        let semantics = Semantics::new(&isa)?;
        for index in indexes {
            // A finding's two cases are often the same one, and a proof is slow.
            outcomes[index] = match index.checked_sub(1) {
                Some(before) if cases[before] == cases[index] => outcomes[before].clone(),
                _ => check::replay(&semantics, cases[index]),
            };
        }
    }
    Ok(outcomes)
}

/// A finding is fixed when its smallest and its original case both pass. Its status is updated.
pub fn replay_entries(
    corpus: &mut Corpus,
    spec: &Arc<Spec>,
    entries: &[Entry],
) -> Result<Vec<(Replayed, Outcome)>> {
    let cases: Vec<&Case> = entries
        .iter()
        .flat_map(|entry| [&entry.case, &entry.original_case])
        .collect();
    let outcomes = replay_cases(spec, &cases)?;
    let mut results = Vec::new();
    for (entry, pair) in entries.iter().zip(outcomes.as_chunks().0) {
        let (replayed, outcome) = match pair {
            [failed @ Outcome::Disagreed(_), _] | [_, failed @ Outcome::Disagreed(_)] => {
                (Replayed::Fails, failed)
            }
            [declined @ Outcome::Declined(_), _] | [_, declined @ Outcome::Declined(_)] => {
                (Replayed::Unsupported, declined)
            }
            [agreed, _] => (Replayed::Fixed, agreed),
        };
        if replayed != Replayed::Unsupported {
            corpus.set_fixed(&entry.summary.id, replayed == Replayed::Fixed)?;
        }
        results.push((replayed, outcome.clone()));
    }
    Ok(results)
}
