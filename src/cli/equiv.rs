//! `wavecheck equiv`

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use serde_json::json;

use super::options::{Global, TargetOptions};
use super::{Output, Status, warn_if_z3_is_unsupported};
use crate::input;
use crate::prove::sequence::{Claim, Sequence, Text, live};
use crate::prove::{Solver, Verdict};
use crate::smt::{Budget, Cache};
use crate::symbolic::Semantics;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: TargetOptions,
    /// The assembly that is to be replaced
    before: PathBuf,
    /// The assembly that replaces it
    after: PathBuf,
    /// The registers that later code reads, such as v4,s[0:1],scc. Memory, EXEC and MODE always count
    #[arg(long, value_name = "REGISTERS")]
    live_out: Vec<String>,
    /// The solver's budget for each query, as z3's rlimit
    #[arg(long, value_name = "STEPS", default_value_t = Budget::default().0)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    budget: u32,
}

pub fn run(arguments: Arguments, global: &Global, output: &mut Output) -> Result<Status> {
    warn_if_z3_is_unsupported();
    let isa = arguments.target.isa(global)?;
    let live =
        live::parse(&arguments.live_out.join(",")).map_err(|why| anyhow!("--live-out: {why}"))?;
    let paths = [&arguments.before, &arguments.after];
    anyhow::ensure!(
        paths.iter().any(|path| path.as_os_str() != "-"),
        "only one of the two can be standard input"
    );
    let names = paths.map(|path| path.display().to_string());
    let texts = [input::read_text(paths[0])?, input::read_text(paths[1])?];
    let [before, after] = [0, 1].map(|side| {
        let (file, text) = (&names[side], &texts[side]);
        Sequence::plain(
            &isa,
            Text {
                file,
                first_line: 1,
                text,
            },
        )
    });
    let claim = Claim {
        semantics: &Semantics::new(&isa)?,
        sequences: [&before?, &after?],
        live: &live,
        conditions: &[],
    };
    let decision = claim.decide(
        "equiv",
        &Solver::new(Budget(arguments.budget), Cache::default(), None),
    );
    output.record(&decision)?;
    output.summary(json!({ "verdict": decision.verdict }))?;
    let reason = decision.reason.as_ref().map(|reason| format!(": {reason}"));
    output.line(format_args!(
        "{}{}",
        decision.verdict,
        reason.unwrap_or_default()
    ))?;
    if decision.verdict == Verdict::Proved && live.is_empty() {
        output.line("  note: no register is live; name them with --live-out")?;
    }
    for assumption in &decision.assumptions {
        output.line(format_args!("  note: {assumption}"))?;
    }
    if let Some(example) = decision
        .counterexample
        .as_ref()
        .or(decision.unconfirmed.as_ref())
    {
        output.line(example)?;
    }
    let is_refuted = decision.verdict == Verdict::Refuted;
    Ok(Status::new(is_refuted, decision.verdict != Verdict::Proved))
}
