//! One rule's or pattern's verdict, as text and as a JUnit test case.

use anyhow::Result;

use super::Arguments;
use crate::cli::Output;
use crate::cli::junit::{Junit, Mark};
use crate::prove::{Outcome, Verdict};

/// A longer list is cut short, unless `--verbose` is given.
const MOST_TARGETS: usize = 6;

pub fn add_test_case(outcome: &Outcome, is_in_baseline: bool, junit: &mut Junit) {
    let (decision, location) = (&outcome.decision, &outcome.location);
    let reason = decision.reason.as_deref().unwrap_or_default();
    let message = format!("{}: {reason}", decision.verdict);
    let mark = match decision.verdict {
        Verdict::Refuted if is_in_baseline => Mark::Skipped(message + " (as in the baseline)"),
        Verdict::Refuted => Mark::Failed(message),
        _ if decision.unconfirmed.is_some() => Mark::Broken(message),
        Verdict::Proved => Mark::Passed,
        Verdict::Unknown | Verdict::Unsupported | Verdict::Vacuous => Mark::Skipped(message),
    };
    let example = (decision.counterexample.as_ref()).or(decision.unconfirmed.as_ref());
    let details = || match example {
        Some(example) => format!("{location}\n{}\n{example}", outcome.text),
        None => location.clone(),
    };
    let file = location.rsplit_once(':').map_or("", |(file, _)| file);
    junit.add(file, &outcome.id, mark, details);
}

pub fn print(
    outcome: &Outcome,
    arguments: &Arguments,
    is_in_baseline: bool,
    output: &mut Output,
) -> Result<()> {
    let Outcome {
        id,
        location,
        decision,
        text,
        ..
    } = outcome;
    let targets = match &decision.targets[..] {
        [] => String::new(),
        [first, rest @ .., last] if rest.len() > MOST_TARGETS && !arguments.verbose => {
            format!(" on {first}, {last} and {} more", rest.len())
        }
        targets => format!(" on {}", targets.join(", ")),
    };
    let reason = decision
        .reason
        .as_ref()
        .map(|reason| format!(": {reason}"))
        .unwrap_or_default();
    let remark = match (arguments.timings, is_in_baseline) {
        (true, _) => format!(" ({:.1?})", outcome.time),
        (_, true) => " (as in the baseline)".into(),
        _ => String::new(),
    };
    let verdict = decision.verdict;
    output.line(format_args!(
        "{location}: {id} is {verdict}{targets}{reason}{remark}"
    ))?;
    if arguments.verbose {
        for assumption in &decision.assumptions {
            output.line(format_args!("  note: {assumption}"))?;
        }
        for hook in &decision.hooks {
            output.line(format_args!("  note: it trusts the model of {hook}"))?;
        }
    }
    if let Some(example) = decision
        .counterexample
        .as_ref()
        .or(decision.unconfirmed.as_ref())
        .filter(|_| !is_in_baseline)
    {
        if arguments.llvm.is_some() {
            output.line(format_args!("  {text}"))?;
        }
        output.line(format_args!("{example}\n"))?;
    }
    Ok(())
}
