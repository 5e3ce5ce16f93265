//! `wavecheck check --mutate`

use std::sync::Arc;

use anyhow::Result;
use indicatif::ProgressBar;
use serde_json::json;

use super::{Output, Status};
use crate::campaign::{self, Fate, Settings};
use crate::spec::{Spec, Target};

/// Below this percentage, the checks are too weak to be trusted.
const LEAST_CAUGHT: usize = 98;

pub fn run(
    spec: &Arc<Spec>,
    targets: &[Target],
    settings: Settings<'_>,
    count: usize,
    output: &mut Output,
) -> Result<Status> {
    let bar = ProgressBar::new(count as u64);
    let mutants = campaign::mutate(spec, targets, settings, count, &|| bar.inc(1));
    bar.finish_and_clear();
    let mutants = mutants?;
    for mutant in &mutants {
        output.record(mutant)?;
        if let (Fate::Missed, Some(opcode)) = (mutant.verdict, &mutant.opcode) {
            output.line(format_args!(
                "{}: missed in {opcode}\n  - {}\n  + {}",
                mutant.location, mutant.original, mutant.mutated
            ))?;
        }
    }
    let [caught, missed, harmless] = [Fate::Caught, Fate::Missed, Fate::Harmless].map(|fate| {
        mutants
            .iter()
            .filter(|mutant| mutant.verdict == fate)
            .count()
    });
    let (planted, changing) = (mutants.len(), caught + missed);
    output.summary(json!({
        "mutants": planted, "caught": caught, "missed": missed, "harmless": harmless,
    }))?;
    let share = 100.0 * caught as f64 / changing.max(1) as f64;
    output.line(format_args!(
        "{planted} faults planted: {harmless} change nothing, and of the other {changing}, {caught} are caught ({share:.1}%)"
    ))?;
    Ok(Status::new(
        100 * caught < LEAST_CAUGHT * changing,
        changing == 0,
    ))
}
