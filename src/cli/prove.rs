//! `wavecheck prove`

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::json;

use super::options::Global;
use super::{Output, Status, warn_if_z3_is_unsupported};
use crate::campaign;
use crate::corpus::Corpus;
use crate::input;
use crate::prove::{self, Outcome, RuleFile, Verdict};
use crate::smt::Budget;
use crate::spec::Spec;
use crate::tablegen::Class;
use crate::tablegen::llvm::{Backend, Tree};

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
    /// The solver's budget for each query, as z3's rlimit
    #[arg(long, value_name = "STEPS", default_value_t = Budget::default().0)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    budget: u32,
    /// Also list what each proof rests on, and every unsupported pattern
    #[arg(long, short)]
    verbose: bool,
}

#[derive(Default, Serialize)]
struct Totals {
    total: usize,
    proved: usize,
    refuted: usize,
    unknown: usize,
    vacuous: usize,
    unsupported: usize,
}

impl Totals {
    fn add(&mut self, verdict: Verdict) {
        self.total += 1;
        *match verdict {
            Verdict::Proved => &mut self.proved,
            Verdict::Refuted => &mut self.refuted,
            Verdict::Unknown => &mut self.unknown,
            Verdict::Vacuous => &mut self.vacuous,
            Verdict::Unsupported => &mut self.unsupported,
        } += 1;
    }

    fn row(&self, title: &str) -> String {
        let Totals {
            total,
            proved,
            refuted,
            unknown,
            vacuous,
            unsupported,
        } = self;
        format!(
            "{title:10} {total:8} {proved:7} {refuted:8} {unknown:8} {vacuous:8} {unsupported:12}"
        )
    }
}

pub fn run(arguments: Arguments, global: &Global, output: &mut Output) -> Result<Status> {
    warn_if_z3_is_unsupported();
    let spec = global.spec()?;
    let tree = (arguments.llvm.as_ref().zip(arguments.backend))
        .map(|(root, backend)| Tree::read(root, backend, arguments.tblgen.as_deref(), &spec))
        .transpose()?;
    let is_tree = tree.is_some();

    let (mut totals, mut classes) = (Totals::default(), BTreeMap::<Class, Totals>::new());
    let mut findings = Vec::new();
    for outcome in &outcomes(&arguments, &spec, tree.as_ref())? {
        let verdict = outcome.decision.verdict;
        totals.add(verdict);
        classes.entry(outcome.class).or_default().add(verdict);
        let found = campaign::findings_of_proof(&spec, outcome, tree.as_ref())?;
        let mut record = json!(outcome);
        if let Some(finding) = found.first() {
            record["finding"] = json!(finding.id());
        }
        output.record(record)?;
        findings.extend(found);
        // Of a tree's hundreds of patterns, show those that call for a look.
        let is_gap = verdict == Verdict::Unsupported && outcome.class == Class::Integer;
        if !is_tree || arguments.verbose || is_gap || verdict >= Verdict::Unknown {
            report(outcome, is_tree, arguments.verbose, output)?;
        }
    }

    let mut summary = json!(totals);
    summary["classes"] = json!(classes);
    output.summary(summary)?;
    print_totals(&totals, is_tree.then_some(&classes), output)?;
    // With nothing to store, no corpus is made.
    if !findings.is_empty() {
        let mut corpus = Corpus::open_or_create(&global.db)?;
        campaign::record(&mut corpus, &spec, global.seed(), &findings)?;
        output.line(format_args!(
            "The findings are in {}. To see them: wavecheck corpus show",
            global.db.display()
        ))?;
    }
    let is_anything_left =
        totals.unknown + totals.unsupported > 0 || !is_tree && totals.vacuous > 0;
    Ok(Status::new(!findings.is_empty(), is_anything_left))
}

/// A tree's totals are a table, with a row for each class.
fn print_totals(
    totals: &Totals,
    classes: Option<&BTreeMap<Class, Totals>>,
    output: &mut Output,
) -> Result<()> {
    if let Some(classes) = classes {
        output.line("\nclass      patterns  proved  refuted  unknown  vacuous  unsupported")?;
        for (class, totals) in classes {
            output.line(totals.row(&format!("{class:?}").to_lowercase()))?;
        }
        output.line(totals.row("all"))?;
    } else {
        let rules = if totals.total == 1 { "rule" } else { "rules" };
        output.line(format_args!(
            "{} {rules}: {} proved, {} refuted, {} unknown, {} vacuous, {} unsupported",
            totals.total,
            totals.proved,
            totals.refuted,
            totals.unknown,
            totals.vacuous,
            totals.unsupported
        ))?;
    }
    Ok(())
}

fn outcomes(arguments: &Arguments, spec: &Arc<Spec>, tree: Option<&Tree>) -> Result<Vec<Outcome>> {
    let budget = Budget(arguments.budget);
    let outcomes = if let Some(tree) = tree {
        prove::prove_patterns(spec, tree, tree.patterns(), budget)?
    } else if arguments.files.is_empty() {
        prove::prove_shipped_rules(spec, |_| true, budget)?
    } else {
        let read = |path: &PathBuf| Ok((path.display().to_string(), input::read_text(path)?));
        let texts = arguments
            .files
            .iter()
            .map(read)
            .collect::<Result<Vec<_>>>()?;
        let files: Vec<RuleFile> = texts
            .iter()
            .map(|(name, text)| RuleFile { name, text })
            .collect();
        prove::prove_rules(spec, &files, |_| true, budget)?
    };
    ensure!(!outcomes.is_empty(), "there is no rule or pattern to prove");
    Ok(outcomes)
}

fn report(
    outcome: &Outcome,
    is_pattern: bool,
    is_verbose: bool,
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
        targets => format!(" on {}", targets.join(", ")),
    };
    let reason = decision
        .reason
        .as_ref()
        .map(|reason| format!(": {reason}"))
        .unwrap_or_default();
    output.line(format_args!(
        "{location}: {id} is {}{targets}{reason}",
        decision.verdict
    ))?;
    if is_verbose {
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
    {
        if is_pattern {
            output.line(format_args!("  {text}"))?;
        }
        output.line(format_args!("{example}\n"))?;
    }
    Ok(())
}
