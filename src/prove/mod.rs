//! Proves that machine code refines a rule's or a pattern's source.
//!
//! The result side is compiled to real bytes. Those same bytes go through the spec for the proof,
//! and through the interpreter to confirm a counterexample.

mod compile;
mod outcome;
mod products;
mod refine;
mod replay;
mod search;

use std::sync::Arc;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::codec::Isa;
use crate::smt::Budget;
use crate::spec::{Spec, Target};
use crate::symbolic::Semantics;
use crate::tablegen::llvm::{Pattern, Tree};
use crate::tablegen::rules::{self, Rule};
use crate::tablegen::{Problem, Rewrite};
use compile::{Program, compile};
pub use outcome::{Decision, Outcome, Verdict};

/// The text of a rule file, and the name by which errors and locations refer to it.
#[derive(Clone, Copy)]
pub struct RuleFile<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

/// Like [`prove_rules`], for the spec's own `*.rules` files.
pub fn prove_shipped_rules(
    spec: &Arc<Spec>,
    is_wanted: impl Fn(&Target) -> bool,
    budget: Budget,
) -> Result<Vec<Outcome>> {
    let files = spec
        .files()
        .iter()
        .filter(|file| file.path.ends_with(".rules"));
    let files: Vec<RuleFile> = files
        .map(|file| RuleFile {
            name: &file.display_path,
            text: &file.text,
        })
        .collect();
    prove_rules(spec, &files, is_wanted, budget)
}

/// One outcome for each rule that has a wanted target, in order. A mistake in any file is reported
/// before any proof starts.
pub fn prove_rules(
    spec: &Arc<Spec>,
    files: &[RuleFile],
    is_wanted: impl Fn(&Target) -> bool,
    budget: Budget,
) -> Result<Vec<Outcome>> {
    let mut rules: Vec<(RuleFile, Rule, Vec<Target>)> = Vec::new();
    for &file in files {
        let parsed =
            rules::parse(file.text).map_err(|problem| problem.diagnostic(file.name, file.text))?;
        ensure!(!parsed.is_empty(), "{} holds no rules", file.name);
        for rule in parsed {
            let targets = rule.targets.iter().map(|name| {
                let target = spec.target(&name.processor, &name.attributes);
                target.map_err(|error| {
                    Problem::invalid(&name.span, error.to_string()).diagnostic(file.name, file.text)
                })
            });
            let mut targets: Vec<Target> = targets.collect::<Result<_, _>>()?;
            targets.retain(&is_wanted);
            if !targets.is_empty() {
                rules.push((file, rule, targets));
            }
        }
    }
    let isas = instruction_sets(spec, rules.iter().flat_map(|(.., targets)| targets))?;
    let machines = Machines::new(&isas)?;

    let mut jobs: Vec<Vec<Job>> = Vec::new();
    for (file, rule, targets) in &rules {
        let rewrite = rule.rewrite.as_ref().map_err(Problem::unsupported);
        let parts: Vec<Job> = targets
            .iter()
            .map(|target| machines.job(target, rewrite.clone()))
            .collect();
        let mut problems = parts.iter().filter_map(|part| part.as_ref().err());
        if let Some(mistake) = problems.find(|problem| problem.fault.is_some()) {
            return Err(mistake.diagnostic(file.name, file.text).into());
        }
        jobs.push(parts);
    }
    let outcomes = rules
        .par_iter()
        .zip(jobs)
        .map(|((file, rule, _), parts)| Outcome {
            id: rule.name.clone(),
            location: format!("{}:{}", file.name, rule.line),
            class: rule.class,
            decision: decide_all(parts, budget),
            text: rule.text.clone(),
        });
    Ok(outcomes.collect())
}

/// One outcome for each of these patterns of the tree, in order.
pub fn prove_patterns(
    spec: &Arc<Spec>,
    tree: &Tree,
    patterns: Vec<Pattern>,
    budget: Budget,
) -> Result<Vec<Outcome>> {
    let mut targets: Vec<Target> = tree
        .processors()
        .filter_map(|name| spec.target(name, "").ok())
        .collect();
    let usual = spec.representative_processors();
    targets.sort_by_key(|target| !usual.contains(&target.processor.as_str()));
    let isas = instruction_sets(spec, targets.iter())?;
    let machines = Machines::new(&isas)?;
    let outcomes = patterns.into_par_iter().map(|pattern| Outcome {
        location: pattern.location(),
        class: pattern.class(),
        decision: decide_pattern(&pattern, &targets, &machines, budget),
        text: pattern.text(),
        id: pattern.id,
    });
    Ok(outcomes.collect())
}

fn decide_pattern(
    pattern: &Pattern,
    targets: &[Target],
    machines: &Machines,
    budget: Budget,
) -> Decision {
    let rewrites = pattern.rewrites();
    if rewrites.is_empty() {
        return Decision::new(
            Verdict::Vacuous,
            "it holds null_frag, which matches nothing",
        );
    }
    let processors = match pattern.processors() {
        Ok(processors) if processors.is_empty() => {
            return Decision::new(Verdict::Vacuous, "no processor satisfies its predicates");
        }
        Ok(processors) => processors,
        Err(problem) => return problem.into(),
    };
    // Processors of one generation are alike to the spec, so the first stands for them all.
    let mut chosen: Vec<&Target> = Vec::new();
    for target in targets
        .iter()
        .filter(|target| processors.contains(&target.processor.as_str()))
    {
        if chosen.iter().all(|other| other.lineage != target.lineage) {
            chosen.push(target);
        }
    }
    let mut lacking = processors.clone();
    lacking.retain(|&name| targets.iter().all(|target| target.processor != name));
    if chosen.is_empty() {
        return Decision::new(
            Verdict::Unsupported,
            format!("it is only for {}", spec_lacks(&lacking)),
        );
    }
    let on_target = |target| {
        rewrites
            .iter()
            .map(move |r| machines.job(target, r.as_ref().map_err(Problem::clone)))
    };
    let mut decision = decide_all(chosen.into_iter().flat_map(on_target).collect(), budget);
    if decision.verdict == Verdict::Proved && !lacking.is_empty() {
        decision
            .assumptions
            .push(format!("it is not proved for {}", spec_lacks(&lacking)));
    }
    decision
}

fn spec_lacks(processors: &[&str]) -> String {
    format!("processors that the spec lacks: {}", processors.join(", "))
}

/// One rewrite on one target, ready for the solver.
type Job<'a> = Result<(&'a Semantics<'a>, &'a Rewrite, Program), Problem>;

fn decide_all(jobs: Vec<Job>, budget: Budget) -> Decision {
    let mut impossible = Vec::new();
    let decisions = jobs.into_iter().map(|job| match job {
        Ok((semantics, rewrite, program)) => {
            refine::decide(semantics, rewrite, &program, budget, &mut impossible)
        }
        Err(problem) => problem.into(),
    });
    decisions
        .reduce(Decision::and)
        .expect("a rule has a target, and a pattern a rewrite")
}

fn instruction_sets<'a>(
    spec: &Arc<Spec>,
    targets: impl Iterator<Item = &'a Target>,
) -> Result<Vec<Isa>> {
    let mut isas: Vec<Isa> = Vec::new();
    for target in targets {
        if isas.iter().all(|isa| isa.target() != target) {
            isas.push(Isa::new(spec.clone(), target.clone())?);
        }
    }
    Ok(isas)
}

struct Machines<'a>(Vec<Semantics<'a>>);

impl<'a> Machines<'a> {
    fn new(isas: &'a [Isa]) -> Result<Self> {
        Ok(Machines(
            isas.iter().map(Semantics::new).collect::<Result<_, _>>()?,
        ))
    }

    fn job<'b>(&'b self, target: &Target, rewrite: Result<&'b Rewrite, Problem>) -> Job<'b> {
        let semantics = self
            .0
            .iter()
            .find(|semantics| semantics.isa().target() == target);
        let (semantics, rewrite) = (semantics.expect("every target was loaded"), rewrite?);
        Ok((semantics, rewrite, compile(semantics, rewrite)?))
    }
}
