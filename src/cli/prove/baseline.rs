//! `--baseline`: the refutations that an earlier run already had.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::input;
use crate::prove::Outcome;

/// Each refuted id, with each target on which it was refuted.
pub struct Baseline(BTreeSet<(String, String)>);

#[derive(Deserialize)]
#[serde(untagged)]
enum Line {
    Record {
        id: String,
        verdict: String,
        #[serde(default)]
        targets: Vec<String>,
    },
    Summary {
        #[serde(rename = "summary")]
        _totals: serde::de::IgnoredAny,
    },
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Baseline> {
        let (text, name) = (input::read_text(path)?, path.display());
        ensure!(!text.trim().is_empty(), "the baseline {name} is empty");
        let mut refuted = BTreeSet::new();
        for (number, line) in (1..).zip(text.lines()).filter(|l| !l.1.trim().is_empty()) {
            let line = serde_json::from_str(line).ok();
            let line =
                line.with_context(|| format!("{name}:{number} is not from `prove --json`"))?;
            if let Line::Record {
                id,
                verdict,
                targets,
            } = line
                && verdict == "refuted"
            {
                refuted.extend(targets.iter().map(|target| (id.clone(), processor(target))));
            }
        }
        Ok(Baseline(refuted))
    }

    /// A refutation that has spread to another processor is new.
    pub fn has(&self, outcome: &Outcome) -> bool {
        let mut targets = outcome.decision.targets.iter();
        targets.all(|target| self.0.contains(&(outcome.id.clone(), processor(target))))
    }
}

fn processor(target: &str) -> String {
    target.split(' ').next().unwrap_or_default().into()
}
