//! Triages given inputs, as a campaign does its own.

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::Ledger;
use crate::check::differential::{Verdict, judge};
use crate::codec::Isa;
use crate::corpus::Tool;
use crate::finding::Input;
use crate::oracle::Oracle;

/// Large, since to judge a batch takes a few dozen processes whatever its size.
pub const LARGEST_BATCH: usize = 20_000;

/// Records the findings, and gives each oracle's verdicts on the inputs, in order.
pub fn diff(
    isa: &Isa,
    oracles: &[Oracle],
    inputs: &[Input],
    ledger: &mut Ledger<'_>,
) -> Result<Vec<Vec<Verdict>>> {
    let verdicts = oracles.par_iter().map(|oracle| judge(isa, oracle, inputs));
    let mut verdicts: Vec<Vec<Verdict>> = verdicts.collect::<Result<_>>()?;
    for (tool, verdicts) in oracles.iter().map(Tool::from).zip(&mut verdicts) {
        let mut findings = Vec::new();
        for verdict in verdicts {
            if let Verdict::Finding(finding) = verdict {
                ledger.file(finding, &tool);
                findings.push((**finding).clone());
            }
        }
        ledger.record(&tool, findings)?;
    }
    ledger.flush()?;
    Ok(verdicts)
}

/// Says which oracle does not know which target. It is an error if none knows any.
pub fn unknown_pairs(isas: &[Isa], oracles: &[Oracle]) -> Result<Vec<String>> {
    let mut unknown = Vec::new();
    for oracle in oracles {
        for target in isas.iter().map(Isa::target) {
            if !oracle.knows(target)? {
                let command = oracle.command();
                unknown.push(format!("`{command}` ({oracle}) does not know {target}"));
            }
        }
    }
    let is_any_known = unknown.len() < isas.len() * oracles.len();
    ensure!(is_any_known || oracles.is_empty(), unknown.join("; "));
    Ok(unknown)
}
