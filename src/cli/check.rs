//! `wavecheck check`

use std::collections::BTreeSet;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::options::Global;
use super::{Output, Status, mutate, warn_if_z3_is_unsupported};
use crate::campaign::{self, Report, Settings, Shard, Tally};
use crate::corpus::{Corpus, Novelty};
use crate::finding::Finding;
use crate::spec::{Spec, Target};

const STEPS_FOR_TARGET: u64 = 1 << 32;

#[derive(clap::Args)]
pub struct Arguments {
    /// A processor to check, in each wave size that it has [default: one of each generation]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    mcpu: Vec<String>,
    /// LLVM's features, such as +wavefrontsize64; only that mode is checked
    #[arg(
        long,
        value_name = "FEATURES",
        allow_hyphen_values = true,
        requires = "mcpu"
    )]
    mattr: Vec<String>,
    /// Check only these opcodes; `*` stands for anything, as in `ds_*`
    #[arg(
        long,
        value_name = "MNEMONIC",
        value_delimiter = ',',
        conflicts_with = "deep"
    )]
    only: Vec<String>,
    /// Only compare the interpreter with the spec on them: no round trips, and no z3
    #[arg(long, requires = "only")]
    only_engines: bool,
    /// Run this many times as many random cases
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    effort: u32,
    /// Also try every 32-bit word of the one-word formats, which takes minutes for each target
    #[arg(long)]
    deep: bool,
    /// Try only part I of N of those words. The first part makes the other checks too
    #[arg(long, value_name = "I/N", requires = "deep")]
    shard: Option<Shard>,
    /// Instead, plant this many faults in the semantics, one at a time, and count those caught
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "300", conflicts_with = "deep", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    mutate: Option<u32>,
}

pub fn run(arguments: Arguments, global: &Global, output: &mut Output) -> Result<Status> {
    warn_if_z3_is_unsupported();
    let spec = global.spec()?;
    let targets = arguments.targets(&spec)?;
    let settings = Settings {
        seed: global.seed(),
        effort: arguments.effort,
        deep: arguments.deep.then(|| arguments.shard.unwrap_or_default()),
        only: &arguments.only,
        only_engines: arguments.only_engines,
    };
    if let Some(count) = arguments.mutate {
        return mutate::run(&spec, &targets, settings, count as usize, output);
    }
    let mut corpus = Corpus::open_or_create(&global.db)?;
    let style = ProgressStyle::with_template("{elapsed:>4} {bar:30} {percent:>3}% {msg}")?;
    let bar = ProgressBar::new(targets.len() as u64 * STEPS_FOR_TARGET).with_style(style);
    bar.tick();
    let progress = |target: &Target, share: f64| {
        bar.set_message(target.to_string());
        bar.inc((share * STEPS_FOR_TARGET as f64) as u64);
    };
    let report = campaign::check(&spec, &targets, &mut corpus, settings, &progress);
    bar.finish_and_clear();
    let report = report?;

    print_table(&report, output)?;
    let mut unchecked = report.unchecked.clone();
    for (target, tally) in &report.targets {
        unchecked.extend(
            tally
                .unchecked
                .iter()
                .map(|what| format!("{target}: {what}")),
        );
    }
    for what in &unchecked {
        output.line(format_args!("not checked: {what}"))?;
    }
    for (id, novelty) in &report.findings {
        let summary = corpus.entry(id)?.summary;
        output.line(format_args!(
            "{id}  {:9}  {}",
            novelty.as_str(),
            summary.title
        ))?;
        output.record(json!({ "finding": id, "novelty": novelty, "title": summary.title }))?;
    }
    print_summary(&report, &unchecked, global, output)?;
    Ok(Status::new(
        !report.findings.is_empty(),
        !unchecked.is_empty(),
    ))
}

impl Arguments {
    fn targets(&self, spec: &Spec) -> Result<Vec<Target>> {
        let mut names: Vec<&str> = self.mcpu.iter().map(String::as_str).collect();
        if names.is_empty() {
            names = spec.representative_processors();
        }
        let mut targets = Vec::new();
        for name in names {
            let modes = match self.mattr.as_slice() {
                [] => spec.wave_modes(name)?,
                features => vec![spec.target(name, &features.join(","))?],
            };
            for target in modes {
                if !targets.contains(&target) {
                    targets.push(target);
                }
            }
        }
        Ok(targets)
    }
}

fn print_table(report: &Report, output: &mut Output) -> Result<()> {
    output.line(
        "target          wave  opcodes  round trips  executed   states  on z3  proofs  findings",
    )?;
    for (target, tally) in &report.targets {
        let Tally {
            opcodes,
            round_trips,
            executed,
            states,
            solver_states,
            proofs,
            ..
        } = tally;
        let (name, wave) = (&target.processor, target.wave_size);
        let findings = tally
            .findings
            .iter()
            .map(Finding::id)
            .collect::<BTreeSet<_>>()
            .len();
        output.line(format_args!(
            "{name:15} {wave:4} {opcodes:8} {round_trips:12} {executed:9} {states:8} {solver_states:6} {proofs:7} {findings:9}"
        ))?;
        let mut record = json!({ "target": name.as_str(), "wave": wave, "findings": findings });
        if let (Some(record), serde_json::Value::Object(counts)) =
            (record.as_object_mut(), json!(tally))
        {
            record.extend(counts);
        }
        output.record(record)?;
    }
    let words: u64 = report.targets.iter().map(|(_, tally)| tally.words).sum();
    if words > 0 {
        output.line(format_args!("\n{words} words tried"))?;
    }
    Ok(output.line("")?)
}

fn print_summary(
    report: &Report,
    unchecked: &[String],
    global: &Global,
    output: &mut Output,
) -> Result<()> {
    let Report {
        opcodes,
        rules,
        rules_proved,
        replayed,
        fixed,
        ..
    } = report;
    let tallies = || report.targets.iter().map(|(_, tally)| tally);
    let cases = tallies().map(Tally::cases).sum::<u64>() + *replayed as u64;
    let proofs = tallies().map(|tally| tally.proofs).sum::<u64>() + *rules_proved as u64;
    let count = |wanted: Novelty| {
        report
            .findings
            .values()
            .filter(|novelty| **novelty == wanted)
            .count()
    };
    let findings = report.findings.len();
    output.summary(json!({
        "opcodes": opcodes, "cases": cases, "proofs": proofs, "findings": findings,
        "new": count(Novelty::New), "regressed": count(Novelty::Regressed), "known": count(Novelty::Known),
        "fixed": fixed, "rules": rules, "replayed": replayed, "unchecked": unchecked,
    }))?;
    output.line(format_args!("{rules_proved} of {rules} rules proved; {replayed} stored cases replayed, {fixed} newly fixed"))?;
    output.line(format_args!(
        "{opcodes} opcodes, {cases} cases, {proofs} proofs, {findings} findings"
    ))?;
    if let Some(id) = report.findings.keys().next() {
        output.line(format_args!(
            "They are in {}. To see one: wavecheck corpus show {id}",
            global.db.display()
        ))?;
    }
    Ok(())
}
