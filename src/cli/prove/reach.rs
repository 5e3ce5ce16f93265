//! `prove --llvm DIR --llc EXE`

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use crate::campaign::hunt::{self, Reach};
use crate::cli::Output;
use crate::cli::options::Global;
use crate::oracle::Llc;
use crate::prove::{Outcome, Solver};
use crate::spec::Spec;
use crate::tablegen::llvm::Tree;

/// By the pattern's id.
pub type Reaches = HashMap<String, Reach>;

/// For each refuted pattern. The functions that are miscompiled go into the corpus.
pub fn try_all(
    llc: &Llc,
    tree: &Tree,
    outcomes: &[Outcome],
    spec: &Arc<Spec>,
    solver: &Solver,
    global: &Global,
) -> Result<Reaches> {
    let by_id: HashMap<&str, &Outcome> = outcomes.iter().map(|it| (it.id.as_str(), it)).collect();
    let patterns = tree.patterns();
    let reaches = patterns.par_iter().filter_map(|pattern| {
        let reach = hunt::reach(spec, llc, solver, pattern, by_id.get(pattern.id.as_str())?);
        Some(reach.transpose()?.map(|reach| (pattern.id.clone(), reach)))
    });
    let reaches: Reaches = reaches.collect::<Result<_>>()?;
    let findings = Vec::from_iter(reaches.values().filter_map(|reach| reach.finding.clone()));
    hunt::record(&global.db, spec, llc, &findings)?;
    Ok(reaches)
}

pub fn print(reach: &Reach, output: &mut Output) -> Result<()> {
    let (reason, flags) = (&reach.reason, reach.flags.join(" "));
    output.line(match reach.reached {
        Some(true) => format!("  llc reaches it with {flags}: {reason}"),
        Some(false) => format!("  llc does not reach it: {reason}"),
        None => format!("  whether llc reaches it is unknown: {reason}"),
    })?;
    for line in reach
        .ir
        .iter()
        .flat_map(|ir| ir.lines())
        .filter(|line| !line.is_empty())
    {
        output.line(format_args!("    {line}"))?;
    }
    Ok(output.line("")?)
}
