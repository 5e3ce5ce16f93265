//! `wavecheck fuzz`

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use serde_json::json;

use super::junit::{Junit, Mark};
use super::options::Global;
use super::oracles::{open_oracles_until, stop_at};
use super::{Output, Status, hunt};
use crate::campaign::{Campaign, Counts, Observer, Outturn, Shard};
use crate::corpus::{Corpus, Novelty};
use crate::finding::Disagreement;
use crate::oracle::Oracle;

/// However short the budget, oracles have this long to start and to answer a first batch.
const LEAST_PATIENCE: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Arguments {
    /// The processors, such as gfx1100 or cypress [default with --llc: one of each generation]
    #[arg(long, value_name = "NAME", required_unless_present = "llc", num_args = 1.., value_delimiter = ',')]
    pub(super) mcpu: Vec<String>,
    /// LLVM's features, such as +wavefrontsize64 or -real-true16
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    pub(super) mattr: Vec<String>,
    /// An llvm-mc, or a command that speaks the oracle protocol [default: wavecheck's own checks]
    #[arg(long, value_name = "EXE", num_args = 1..)]
    oracle: Vec<String>,
    /// How long to run, such as 90s, 10m or 8h
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = parse_duration)]
    pub(super) time: Duration,
    /// Be part I of N of one campaign: try other cases than the rest do with the same seed
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Also write the jobs and the findings as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub(super) junit: Option<PathBuf>,
    #[command(flatten)]
    pub(super) hunt: hunt::Options,
}

impl Arguments {
    pub(super) fn seed(&self, global: &Global) -> u64 {
        // A campaign that tried the same cases each night would find nothing after the first.
        let seed = global.seed.unwrap_or_else(|| fastrand::u32(..).into());
        self.shard.map_or(seed, |shard| shard.seed(seed))
    }
}

/// Prints findings as they come, above a line of progress that shows only on a terminal.
pub(super) struct Display<'a> {
    output: &'a mut Output,
    bar: ProgressBar,
    junit: &'a mut Junit,
}

pub fn run(arguments: Arguments, global: &Global, output: &mut Output) -> Result<Status> {
    if let Some(llc) = &arguments.hunt.llc {
        return hunt::run(llc, &arguments, global, output);
    }
    let start = Instant::now();
    let after = |time| start.checked_add(time).context("--time is too long");
    let last_moment = after(arguments.time.max(LEAST_PATIENCE))?;
    let can_hang = !arguments.oracle.is_empty();
    let stop = stop_at(can_hang.then_some(last_moment))?;
    let spec = global.spec()?;
    let mut targets = Vec::new();
    for name in &arguments.mcpu {
        let target = spec.target(name, &arguments.mattr.join(","))?;
        if !targets.contains(&target) {
            targets.push(target);
        }
    }
    let oracles = open_oracles_until(&arguments.oracle, &stop)?;
    let mut corpus = Corpus::open_or_create(&global.db)?;
    let mut junit = Junit::open("fuzz", arguments.junit.as_deref())?;
    let campaign = Campaign {
        spec: &spec,
        targets: &targets,
        oracles: &oracles,
        seed: arguments.seed(global),
        deadline: after(arguments.time)?,
        stop: &stop,
    };
    let mut display = Display::new(arguments.time, output, &mut junit)?;
    let outturn = campaign.run(&mut corpus, &mut display);
    drop(display);
    let outturn = outturn?;

    add_jobs(&outturn, &mut junit);
    junit.write()?;
    print_jobs(&outturn, output)?;
    print_summary(&campaign, &outturn, start.elapsed(), output)?;
    conclude(outturn, global, output)
}

pub(super) fn conclude(outturn: Outturn, global: &Global, output: &mut Output) -> Result<Status> {
    if outturn.counts.is_alarming() {
        let db = global.db.display();
        output.line(format_args!(
            "To see one: wavecheck corpus show --db {db} ID"
        ))?;
    }
    let status = Status::new(outturn.counts.is_alarming(), !outturn.unchecked.is_empty());
    outturn.error.map_or(Ok(status), Err)
}

/// A bare number is seconds.
fn parse_duration(text: &str) -> Result<Duration> {
    Ok(match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds)?,
        Err(_) => humantime::parse_duration(text)?,
    })
}

impl<'a> Display<'a> {
    pub(super) fn new(
        time: Duration,
        output: &'a mut Output,
        junit: &'a mut Junit,
    ) -> Result<Self> {
        let style = ProgressStyle::with_template("{elapsed_precise} {percent}%  {wide_msg}")?;
        let bar = ProgressBar::new(time.as_secs()).with_style(style);
        bar.set_message("replaying the stored cases");
        Ok(Display { output, bar, junit })
    }
}

impl Observer for Display<'_> {
    fn found(&mut self, id: &str, found: &Disagreement, novelty: Novelty) -> Result<()> {
        let (severity, title) = (found.severity.as_str(), &found.title);
        let message = format!("{}, {severity}: {title}", novelty.as_str());
        let mark = match novelty {
            Novelty::Known => Mark::Skipped(message),
            Novelty::New | Novelty::Regressed => Mark::Failed(message),
        };
        let evidence = || format!("{:#}", json!(found.evidence));
        self.junit.add("findings", id, mark, evidence);
        let output = &mut *self.output;
        self.bar.suspend(|| {
            output.record(json!({
                "finding": id, "novelty": novelty, "severity": severity, "title": title,
            }))?;
            if novelty != Novelty::Known {
                let novelty = novelty.as_str();
                output.line(format_args!("{id}  {novelty:9}  {severity:6}  {title}"))?;
            }
            Ok(output.flush()?)
        })
    }

    fn progress(&mut self, cases: u64, counts: Counts) {
        let elapsed = self.bar.elapsed();
        let (rate, cases) = (HumanCount(rate(cases, elapsed)), HumanCount(cases));
        self.bar.set_position(elapsed.as_secs());
        self.bar
            .set_message(format!("{counts}; {cases} cases, {rate}/s"));
    }
}

pub(super) fn rate(cases: u64, time: Duration) -> u64 {
    (cases as f64 / time.as_secs_f64()) as u64
}

pub(super) fn add_jobs(outturn: &Outturn, junit: &mut Junit) {
    for (id, title) in &outturn.fixed {
        junit.add("findings", id, Mark::Passed, || format!("fixed: {title}"));
    }
    for (job, tally) in outturn.jobs.iter().filter(|(_, tally)| tally.cases > 0) {
        let cases = || format!("{} cases", tally.cases);
        junit.add("jobs", &job.to_string(), Mark::Passed, cases);
    }
    for what in &outturn.unchecked {
        junit.add("jobs", what, Mark::Skipped(what.clone()), String::new);
    }
    if let Some(error) = &outturn.error {
        let mark = Mark::Broken(format!("{error:#}"));
        junit.add("jobs", "the campaign", mark, String::new);
    }
}

pub(super) fn print_fixed(outturn: &Outturn, output: &mut Output) -> Result<()> {
    for (id, title) in &outturn.fixed {
        output.record(json!({ "finding": id, "novelty": "fixed", "title": title }))?;
        output.line(format_args!("{id}  {:17}  {title}", "fixed"))?;
    }
    Ok(())
}

fn print_jobs(outturn: &Outturn, output: &mut Output) -> Result<()> {
    print_fixed(outturn, output)?;
    output.line("\ntarget      check              cases  unsupported        forms  against")?;
    for (job, tally) in &outturn.jobs {
        let (target, kind, tool) = (&job.target, job.kind, &job.tool);
        let (cases, unsupported, (covered, forms)) =
            (tally.cases, tally.unsupported, tally.forms());
        output.record(json!({
            "target": target, "kind": kind, "oracle": (!tool.is_own()).then_some(&tool.command),
            "cases": cases, "benign": tally.benign, "unsupported": unsupported,
            "forms": forms, "forms_covered": covered, "seconds": tally.time.as_secs_f64(),
        }))?;
        let share = format!("{covered}/{forms}");
        output.line(format_args!(
            "{target:11} {kind:11} {cases:12} {unsupported:12} {share:>12}  {tool}"
        ))?;
    }
    output.line("")?;
    for what in &outturn.unchecked {
        output.line(format_args!("not checked: {what}"))?;
    }
    Ok(())
}

fn print_summary(
    campaign: &Campaign<'_>,
    outturn: &Outturn,
    time: Duration,
    output: &mut Output,
) -> Result<()> {
    let (counts, replayed, seed) = (outturn.counts, outturn.replayed, campaign.seed);
    let (cases, seconds) = (outturn.cases(), time.as_secs_f64());
    let forms = outturn.jobs.iter().map(|(_, tally)| tally.forms());
    let (covered, total) = forms.fold((0, 0), |sum, each| (sum.0 + each.0, sum.1 + each.1));
    let coverage = f64::from(covered) / f64::from(total.max(1));
    let describe = |oracle: &Oracle| {
        json!({
            "command": oracle.command(), "name": oracle.name(), "version": oracle.version(),
            "busy": oracle.busy_time().div_duration_f64(time),
        })
    };
    let rate = rate(cases, time);
    output.summary(json!({
        "cases": cases, "new": counts.new, "regressed": counts.regressed, "fixed": counts.fixed,
        "known": counts.known, "replayed": replayed, "seconds": seconds, "cases_per_second": rate,
        "coverage": coverage, "seed": seed, "unchecked": outturn.unchecked,
        "oracles": Vec::from_iter(campaign.oracles.iter().map(describe)),
    }))?;
    let percent = (100.0 * coverage).floor();
    output.line(format_args!(
        "{cases} cases in {seconds:.0} s, {rate} a second; {percent}% of the forms; {replayed} replayed; seed {seed}"
    ))?;
    Ok(output.line(counts)?)
}
