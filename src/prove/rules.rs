//! Proves rule files.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::compile::{Program, compile};
use super::sequence::MachineRules;
use super::{Decision, Outcome, Solver, instruction_sets, refine, semantics_of};
use crate::smt::{Budget, Cache};
use crate::spec::{Spec, Target};
use crate::symbolic::Semantics;
use crate::tablegen::rules::{self, Rule};
use crate::tablegen::{Class, Problem, Rewrite, SourceFile};

/// One rewrite on one target, ready for the solver.
type Job<'a> = Result<(&'a Semantics<'a>, &'a Rewrite, Program), Problem>;

/// What a rule can be picked by.
pub struct Heading<'a> {
    pub name: &'a str,
    pub location: String,
    pub opcodes: Vec<String>,
    pub class: Class,
}

/// Like [`prove_rules`], for the spec's own `*.rules` files.
pub fn prove_shipped_rules(
    spec: &Arc<Spec>,
    is_wanted: impl Fn(&Target) -> bool,
    budget: Budget,
) -> Result<Vec<Outcome>> {
    let files = SourceFile::shipped(spec, ".rules");
    let solver = Solver::new(budget, Cache::default(), None);
    prove_rules(spec, &files, |_, target| is_wanted(target), &solver)
}

/// One outcome for each rule that is wanted on one of its targets, in order.
pub fn prove_rules(
    spec: &Arc<Spec>,
    files: &[SourceFile],
    mut is_wanted: impl FnMut(&Heading, &Target) -> bool,
    solver: &Solver,
) -> Result<Vec<Outcome>> {
    let (machine_rules, rests) = MachineRules::extract(files)?;
    let rests = files
        .iter()
        .zip(&rests)
        .map(|(file, text)| SourceFile { text, ..*file });
    let mut outcomes = prove_selections(
        spec,
        &machine_rules,
        &Vec::from_iter(rests),
        &mut is_wanted,
        solver,
    )?;
    outcomes.extend(machine_rules.prove(spec, is_wanted, solver)?);
    outcomes.sort_by_key(|outcome| machine_rules.position(&outcome.location));
    solver.check_scripts().map(|()| outcomes)
}

/// The rules that have `match` and `emit`.
fn prove_selections(
    spec: &Arc<Spec>,
    machine_rules: &MachineRules,
    files: &[SourceFile],
    mut is_wanted: impl FnMut(&Heading, &Target) -> bool,
    solver: &Solver,
) -> Result<Vec<Outcome>> {
    let location = |file: &SourceFile, rule: &Rule| format!("{}:{}", file.name, rule.line);
    let mut rules: Vec<(SourceFile, Rule, Vec<Target>)> = Vec::new();
    for &file in files {
        let parsed =
            rules::parse(file.text).map_err(|problem| problem.diagnostic(file.name, file.text))?;
        let has_machine_rules = machine_rules.has_any_in(file.name);
        ensure!(
            has_machine_rules || !parsed.is_empty(),
            "{} holds no rules",
            file.name
        );
        for rule in parsed {
            let targets = rule.targets.iter().map(|name| {
                let target = spec.target(&name.processor, &name.attributes);
                target.map_err(|error| {
                    Problem::invalid(&name.span, error.to_string()).diagnostic(file.name, file.text)
                })
            });
            let mut targets: Vec<Target> = targets.collect::<Result<_, _>>()?;
            let heading = Heading {
                name: &rule.name,
                location: location(&file, &rule),
                opcodes: rule.opcodes(),
                class: rule.class,
            };
            targets.retain(|target| is_wanted(&heading, target));
            if !targets.is_empty() {
                rules.push((file, rule, targets));
            }
        }
    }
    let isas = instruction_sets(spec, rules.iter().flat_map(|(.., targets)| targets))?;
    let machines = semantics_of(&isas)?;

    let mut jobs: Vec<Vec<Job>> = Vec::new();
    for (file, rule, targets) in &rules {
        let job = |target| {
            let semantics = machines.iter().find(|m| m.isa().target() == target);
            let semantics = semantics.expect("every target was loaded");
            let rewrite = rule.rewrite.as_ref().map_err(Problem::unsupported)?;
            Ok((semantics, rewrite, compile(semantics, rewrite)?))
        };
        let parts: Vec<Job> = targets.iter().map(job).collect();
        let mut problems = parts.iter().filter_map(|part| part.as_ref().err());
        if let Some(mistake) = problems.find(|problem| problem.fault.is_some()) {
            return Err(mistake.diagnostic(file.name, file.text).into());
        }
        jobs.push(parts);
    }
    let outcomes = rules.par_iter().zip(jobs).map(|((file, rule, _), parts)| {
        let start = Instant::now();
        let decisions = parts.into_iter().map(|job| match job {
            Ok((semantics, rewrite, program)) => {
                refine::decide(&rule.name, semantics, rewrite, &program, solver)
            }
            Err(problem) => problem.into(),
        });
        Outcome {
            id: rule.name.clone(),
            location: location(file, rule),
            class: rule.class,
            decision: (decisions.reduce(Decision::and)).expect("a rule has a target"),
            one_node: rule.rewrite.as_ref().is_ok_and(Rewrite::is_one_node),
            text: rule.text.clone(),
            time: start.elapsed(),
        }
    });
    Ok(outcomes.collect())
}
