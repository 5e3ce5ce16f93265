//! `wavecheck fuzz --llc`

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use fastrand::Rng;
use serde_json::json;

use super::fuzz::{Arguments, Display, add_jobs, print_fixed, rate};
use super::junit::{Junit, Mark};
use super::options::Global;
use super::oracles::stop_at;
use super::{Output, Status};
use crate::campaign::hunt::{Bag, Hunt, Population, Score};
use crate::codec::Isa;
use crate::corpus::Corpus;
use crate::generate::ir::{Repertoire, Seeds, Wrapper};
use crate::ir::{NEWEST_RELEASE, module_text};
use crate::oracle::{Llc, Stop};
use crate::spec::{Spec, Target};
use crate::tablegen::SourceFile;
use crate::tablegen::llvm::{Backend, Tree};

/// What is being shrunk when the time is up has this long to become a finding.
const GRACE: Duration = Duration::from_secs(60);
/// The generated functions are small, so llc has hung if a batch takes this long.
const PATIENCE: Duration = Duration::from_secs(5);
const MOST_REASONS: usize = 5;

#[derive(clap::Args)]
#[command(next_help_heading = "Hunting for miscompiles")]
pub struct Options {
    /// Hunt for functions that this llc miscompiles or crashes on
    #[arg(long, value_name = "EXE", conflicts_with = "oracle")]
    pub llc: Option<String>,
    /// Also grow functions around the patterns of the LLVM tree whose lib/ and include/ are in DIR
    #[arg(long, value_name = "DIR", requires = "llc", conflicts_with = "plain")]
    llvm: Option<PathBuf>,
    /// The llvm-tblgen to run [default: the newest on the PATH]
    #[arg(long, value_name = "EXE", requires = "llvm")]
    tblgen: Option<PathBuf>,
    /// Generate only functions of this kind [default: all three; for R600, always kernels]
    #[arg(long, value_enum, requires = "llc")]
    convention: Option<Wrapper>,
    /// Generate scalar integer operations at random, not the shapes that combines look for
    #[arg(long, requires = "llc")]
    plain: bool,
    /// Only print this many functions, as IR for the first processor
    #[arg(long, value_name = "N", requires_all = ["llc", "mcpu"], conflicts_with = "json")]
    emit_ir: Option<usize>,
}

pub fn run(
    command: &str,
    arguments: &Arguments,
    global: &Global,
    output: &mut Output,
) -> Result<Status> {
    let (options, spec) = (&arguments.hunt, global.spec()?);
    let release = Llc::new(command, Stop::never())?.major();
    let targets = targets(arguments, &spec, release)?;
    let seeds = seeds(options, &spec, &targets)?;
    let population = Population {
        is_plain: options.plain,
        wrapper: options.convention,
    };
    if let Some(count) = options.emit_ir {
        let repertoire = Repertoire::new(&Isa::new(spec.clone(), targets[0][0].clone())?, release)
            .seeded(&seeds);
        let dice = &mut Rng::with_seed(global.seed());
        let functions = (0..count).map(|index| population.function(index, &repertoire, dice));
        output.line(module_text(&Vec::from_iter(functions), release).trim_end())?;
        return Ok(Status::Clean);
    }

    let start = Instant::now();
    let after = |time| start.checked_add(time).context("--time is too long");
    let stop = stop_at(Some(after(arguments.time.saturating_add(GRACE))?))?;
    let mut corpus = Corpus::open_or_create(&global.db)?;
    let mut junit = Junit::open("fuzz", arguments.junit.as_deref())?;
    let hunt = Hunt {
        spec: &spec,
        llc: &Llc::new(command, stop.clone())?.with_patience(PATIENCE),
        targets: &targets,
        population,
        seeds: &seeds,
        seed: arguments.seed(global),
        deadline: after(arguments.time)?,
        stop: &stop,
    };
    let mut display = Display::new(arguments.time, output, &mut junit)?;
    let bag = hunt.run(&mut corpus, &mut display);
    drop(display);
    let mut bag = bag?;
    if !arguments.mcpu.is_empty() {
        let unknown = bag
            .unknown_processors
            .iter()
            .map(|name| format!("{} does not know {name}", hunt.llc));
        bag.outturn.unchecked.extend(unknown);
    }

    add_jobs(&bag.outturn, &mut junit);
    for (processor, score) in &bag.scores {
        junit.add("jobs", processor, Mark::Passed, || {
            format!("{} functions", score.functions)
        });
    }
    junit.write()?;
    print_fixed(&bag.outturn, output)?;
    print_scores(&hunt, &mut bag, start.elapsed(), output)?;
    super::fuzz::conclude(bag.outturn, global, output)
}

/// For each processor, its modes: all that llc has, unless `--mattr` picks one.
fn targets(arguments: &Arguments, spec: &Spec, release: u32) -> Result<Vec<Vec<Target>>> {
    let mut names: Vec<&str> = arguments.mcpu.iter().map(String::as_str).collect();
    if names.is_empty() {
        names = spec.representative_processors();
        names.retain(|name| spec.target(name, &arguments.mattr.join(",")).is_ok());
    }
    let mut targets: Vec<Vec<Target>> = Vec::new();
    for name in names {
        let mut modes = vec![spec.target(name, &arguments.mattr.join(","))?];
        let true16 = ["+real-true16", "-real-true16"]
            .into_iter()
            .filter(|_| release >= NEWEST_RELEASE);
        for feature in true16
            .chain(["+wavefrontsize64"])
            .filter(|_| arguments.mattr.is_empty())
        {
            modes.extend(
                spec.target(name, feature)
                    .ok()
                    .filter(|mode| !modes.contains(mode)),
            );
        }
        targets.extend((!targets.contains(&modes)).then_some(modes));
    }
    anyhow::ensure!(
        !targets.is_empty(),
        "no processor has the features `{}`",
        arguments.mattr.join(",")
    );
    Ok(targets)
}

fn seeds(options: &Options, spec: &Spec, targets: &[Vec<Target>]) -> Result<Seeds> {
    let mut seeds = Seeds::default();
    for backend in [Backend::R600, Backend::Amdgpu] {
        let is_its =
            |modes: &Vec<Target>| modes[0].descends_from("evergreen") == (backend == Backend::R600);
        if let Some(root) = options.llvm.as_ref().filter(|_| targets.iter().any(is_its)) {
            let tree = Tree::read(
                root,
                backend,
                options.tblgen.as_deref(),
                &SourceFile::shipped(spec, ".models"),
            )?;
            anyhow::ensure!(
                seeds.add(&tree) > 0,
                "no pattern in {} can be written as IR",
                root.display()
            );
        }
    }
    Ok(seeds)
}

fn print_scores(hunt: &Hunt, bag: &mut Bag, time: Duration, output: &mut Output) -> Result<()> {
    output.line("\nprocessor        functions     proved    refuted    crashed  unsupported")?;
    let mut total = Score::default();
    for (processor, score) in std::mem::take(&mut bag.scores) {
        let Score {
            functions,
            proved,
            refuted,
            crashed,
            ..
        } = score;
        let unsupported = score.unsupported();
        output.record(json!({
            "target": processor, "kind": "miscompile", "cases": functions, "proved": proved,
            "refuted": refuted, "crashed": crashed, "unsupported": unsupported, "reasons": score.reasons,
        }))?;
        output.line(format_args!(
            "{processor:15} {functions:10} {proved:10} {refuted:10} {crashed:10} {unsupported:12}"
        ))?;
        total.add(score);
    }
    output.line("")?;
    let mut reasons = Vec::from_iter(&total.reasons);
    reasons.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    for (reason, count) in reasons.into_iter().take(MOST_REASONS) {
        output.line(format_args!("{count} unsupported: {reason}"))?;
    }
    let (outturn, cases, seed) = (&bag.outturn, total.functions, hunt.seed);
    for what in &outturn.unchecked {
        output.line(format_args!("not checked: {what}"))?;
    }
    let (counts, replayed, seconds, rate) = (
        outturn.counts,
        outturn.replayed,
        time.as_secs_f64(),
        rate(cases, time),
    );
    output.summary(json!({
        "cases": cases, "new": counts.new, "regressed": counts.regressed, "fixed": counts.fixed,
        "known": counts.known, "replayed": replayed, "seconds": seconds, "cases_per_second": rate,
        "seed": seed, "unchecked": outturn.unchecked, "proved": total.proved, "refuted": total.refuted,
        "crashed": total.crashed, "unsupported": total.unsupported(),
        "llc": { "command": hunt.llc.command(), "version": hunt.llc.version() },
    }))?;
    output.line(format_args!(
        "{cases} functions in {seconds:.0} s, {rate} a second; {replayed} replayed; seed {seed}"
    ))?;
    Ok(output.line(counts)?)
}
