//! `wavecheck prove`

mod baseline;
mod only;
mod reach;
mod report;
mod summary;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::junit::Junit;
use super::options::Global;
use super::{Output, Status, warn_if_z3_is_unsupported};
use crate::campaign::{self, Shard};
use crate::corpus::Corpus;
use crate::input;
use crate::oracle::{Llc, Stop};
use crate::prove::{self, Outcome, Solver, Verdict};
use crate::smt::{Budget, Cache};
use crate::spec::Spec;
use crate::tablegen::llvm::{Backend, Tree};
use crate::tablegen::{Class, SourceFile};
use baseline::Baseline;
use only::{Only, Subject};
use summary::Summary;

#[derive(clap::Args)]
pub struct Arguments {
    /// Rule files, or - for standard input [default: the shipped rules]
    #[arg(value_name = "RULES", conflicts_with = "llvm")]
    files: Vec<PathBuf>,
    /// Prove the selection patterns of the LLVM tree whose lib/ and include/ are in DIR
    #[arg(long, value_name = "DIR", requires = "backend")]
    llvm: Option<PathBuf>,
    /// The back end whose patterns to prove
    #[arg(long, value_enum, requires = "llvm")]
    backend: Option<Backend>,
    /// The llvm-tblgen to run [default: the newest on the PATH]
    #[arg(long, value_name = "EXE", requires = "llvm")]
    tblgen: Option<PathBuf>,
    /// Try whether this llc really selects each refuted pattern
    #[arg(long, value_name = "EXE", requires = "llvm")]
    llc: Option<String>,
    /// The solver's budget for each query, as z3's rlimit
    #[arg(long, value_name = "STEPS", default_value_t = Budget::default().0)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    budget: u32,
    /// A file of models for hooks that the spec has none for. May be repeated
    #[arg(long, value_name = "FILE", requires = "llvm")]
    models: Vec<PathBuf>,
    /// Prove only these: a file, FILE:LINE, an opcode, a class or an id
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    only: Vec<String>,
    /// Fail only on refutations that this earlier output of --json lacks
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Prove only part I of N
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Also write the verdicts as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write each proof's queries into this folder, as SMT-LIB
    #[arg(long, value_name = "DIR")]
    emit_smt: Option<PathBuf>,
    /// Also give the time that each rule or pattern took
    #[arg(long)]
    timings: bool,
    /// Also list what each proof rests on, and every unsupported pattern
    #[arg(long, short)]
    verbose: bool,
}

pub fn run(arguments: Arguments, global: &Global, output: &mut Output) -> Result<Status> {
    warn_if_z3_is_unsupported();
    let spec = global.spec()?;
    let baseline = arguments
        .baseline
        .as_deref()
        .map(Baseline::read)
        .transpose()?;
    if let Some(folder) = &arguments.emit_smt {
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
    }
    let mut junit = Junit::open("prove", arguments.junit.as_deref())?;
    let llc = (arguments.llc.as_ref())
        .map(|command| Llc::new(command, Stop::never()))
        .transpose()?;
    let tree = read_tree(&arguments, &spec)?;
    let solver = Solver::new(
        Budget(arguments.budget),
        stored_verdicts(global),
        arguments.emit_smt.clone(),
    );
    let outcomes = match &tree {
        Some(tree) => prove_patterns(&arguments, &spec, tree, &solver)?,
        None => prove_rules(&arguments, &spec, &solver)?,
    };
    match arguments.shard {
        // A shard may have nothing to prove or to store, but `corpus merge` will look for its corpus.
        Some(_) => drop(Corpus::open_or_create(&global.db)?),
        None => ensure!(!outcomes.is_empty(), "there is no rule or pattern to prove"),
    }

    let (mut findings, mut new, mut has_unconfirmed) = (Vec::new(), 0, false);
    let reaches = match llc.as_ref().zip(tree.as_ref()) {
        Some((llc, tree)) => reach::try_all(llc, tree, &outcomes, &spec, &solver, global)?,
        None => reach::Reaches::new(),
    };
    for outcome in &outcomes {
        let found = campaign::findings_of_proof(&spec, outcome, tree.as_ref())?;
        let mut record = json!(outcome);
        if let Some(finding) = found.first() {
            record["finding"] = json!(finding.id());
        }
        let is_refuted = outcome.decision.verdict == Verdict::Refuted;
        let is_known = is_refuted && baseline.as_ref().is_some_and(|b| b.has(outcome));
        if is_refuted && baseline.is_some() {
            record["new"] = json!(!is_known);
        }
        let reach = reaches.get(&outcome.id);
        if let Some(reach) = reach {
            record["llc"] = json!(reach);
        }
        if arguments.timings {
            record["seconds"] = json!(outcome.time.as_secs_f64());
        }
        output.record(record)?;
        new += usize::from(is_refuted && !is_known);
        has_unconfirmed |= !is_refuted && !found.is_empty();
        findings.extend(found);
        report::add_test_case(outcome, is_known, &mut junit);
        if arguments.shows(outcome) {
            report::print(outcome, &arguments, is_known, output)?;
            reach.map_or(Ok(()), |reach| reach::print(reach, output))?;
        }
    }

    junit.write()?;
    let mut summary = Summary::new(&outcomes, &solver);
    summary.new = baseline.as_ref().map(|_| new);
    output.summary(&summary)?;
    match tree {
        Some(_) => summary.print_for_patterns(arguments.verbose, output)?,
        None => summary.print_for_rules(output)?,
    }
    if !findings.is_empty() {
        let mut corpus = Corpus::open_or_create(&global.db)?;
        campaign::record(&mut corpus, &spec, global.seed(), &findings)?;
        output.line(format_args!(
            "The findings are in {}. To see them: wavecheck corpus show",
            global.db.display()
        ))?;
    }
    // A few rules are not worth making a corpus for.
    if tree.is_some() || global.db.exists() {
        store_verdicts(global, &solver.cache);
    }
    let totals = &summary.totals;
    if baseline.is_some() {
        let refuted = totals.refuted;
        output.line(format_args!(
            "{new} of {refuted} refutations are not in the baseline"
        ))?;
        return Ok(Status::new(new > 0 || has_unconfirmed, false));
    }
    let is_anything_left =
        totals.unknown + totals.unsupported > 0 || tree.is_none() && totals.vacuous > 0;
    Ok(Status::new(!findings.is_empty(), is_anything_left))
}

impl Arguments {
    /// Of a tree's thousands of patterns, only those that call for a look.
    fn shows(&self, outcome: &Outcome) -> bool {
        let verdict = outcome.decision.verdict;
        let is_gap = verdict == Verdict::Unsupported && outcome.class == Class::Integer;
        let is_asked_for = self.verbose || self.timings || !self.only.is_empty();
        self.llvm.is_none() || is_asked_for || is_gap || verdict >= Verdict::Unknown
    }
}

/// The cache only saves time, so a run goes on without it.
fn stored_verdicts(global: &Global) -> Cache {
    let read = || Corpus::open(&global.db)?.verdicts();
    Cache::new(read().unwrap_or_default())
}

fn store_verdicts(global: &Global, cache: &Cache) {
    let news = cache.news();
    let store = || Corpus::open_or_create(&global.db)?.record_verdicts(&news);
    if let Some(Err(error)) = (!news.is_empty()).then(store) {
        eprintln!("warning: the solver's answers are not kept: {error:#}");
    }
}

/// Each file's name and text.
fn read_files(paths: &[PathBuf]) -> Result<Vec<(String, String)>> {
    let read = |path: &PathBuf| Ok((path.display().to_string(), input::read_text(path)?));
    paths.iter().map(read).collect()
}

fn as_sources(files: &[(String, String)]) -> Vec<SourceFile<'_>> {
    (files.iter().map(|(name, text)| SourceFile { name, text })).collect()
}

fn read_tree(arguments: &Arguments, spec: &Spec) -> Result<Option<Tree>> {
    let (Some(root), Some(backend)) = (&arguments.llvm, arguments.backend) else {
        return Ok(None);
    };
    let own = read_files(&arguments.models)?;
    let models = [as_sources(&own), SourceFile::shipped(spec, ".models")].concat();
    Tree::read(root, backend, arguments.tblgen.as_deref(), &models).map(Some)
}

fn prove_patterns(
    arguments: &Arguments,
    spec: &Arc<Spec>,
    tree: &Tree,
    solver: &Solver,
) -> Result<Vec<Outcome>> {
    let (mut patterns, mut only) = (tree.patterns(), Only::new(&arguments.only));
    patterns.retain(|pattern| {
        only.is_everything()
            || only.picks(Subject {
                id: &pattern.id,
                locations: pattern.locations(),
                opcodes: pattern.opcodes(),
                class: &|| pattern.class(),
            })
    });
    only.check()?;
    let shard = arguments.shard.unwrap_or_default();
    patterns.retain(|pattern| shard.has(&pattern.id));
    let style = ProgressStyle::with_template("{elapsed:>4} {bar:30} {pos} of {len} patterns")?;
    let bar = ProgressBar::new(patterns.len() as u64).with_style(style);
    let outcomes = prove::prove_patterns(spec, tree, patterns, solver, || bar.inc(1));
    bar.finish_and_clear();
    outcomes
}

fn prove_rules(arguments: &Arguments, spec: &Arc<Spec>, solver: &Solver) -> Result<Vec<Outcome>> {
    let own = read_files(&arguments.files)?;
    let files = match own.is_empty() {
        true => SourceFile::shipped(spec, ".rules"),
        false => as_sources(&own),
    };
    let mut only = Only::new(&arguments.only);
    let shard = arguments.shard.unwrap_or_default();
    let is_wanted = |rule: &prove::Heading, _: &_| {
        let is_picked = only.picks(Subject {
            id: rule.name,
            locations: vec![rule.location.clone()],
            opcodes: rule.opcodes.clone(),
            class: &|| rule.class,
        });
        is_picked && shard.has(rule.name)
    };
    let outcomes = prove::prove_rules(spec, &files, is_wanted, solver)?;
    only.check().map(|()| outcomes)
}
