//! Proves an LLVM tree's patterns, on one processor of each generation that each allows.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use rayon::prelude::*;

use super::compile::compile;
use super::outcome::add_new;
use super::{Decision, Outcome, Solver, Verdict, instruction_sets, refine, semantics_of};
use crate::spec::{Spec, Target};
use crate::symbolic::Semantics;
use crate::tablegen::llvm::{Absence, Pattern, Subtarget, Tree, Variant};
use crate::tablegen::{self, Rewrite};

/// The spec's target for each of the tree's subtargets, if it has one.
struct Targets<'a> {
    tree: &'a Tree,
    of_subtarget: Vec<Option<Target>>,
    is_usual: Vec<bool>,
    /// Subtargets of one generation and wave size have the same number.
    kinds: Vec<usize>,
}

/// One outcome for each of these patterns of the tree, in order. `progress` is called after each.
pub fn prove_patterns(
    spec: &Arc<Spec>,
    tree: &Tree,
    patterns: Vec<Pattern>,
    solver: &Solver,
    progress: impl Fn() + Sync,
) -> Result<Vec<Outcome>> {
    let targets = Targets::new(spec, tree);
    let mut lists = Vec::from_iter(patterns.iter().flat_map(Pattern::subtargets));
    lists.sort_unstable_by_key(Arc::as_ptr);
    lists.dedup_by(|a, b| Arc::ptr_eq(a, b));
    let mut needed = Vec::from_iter(lists.iter().flat_map(|list| targets.choose(list).concat()));
    needed.sort_unstable();
    needed.dedup();
    let isas = instruction_sets(
        spec,
        needed.iter().flat_map(|&at| &targets.of_subtarget[at]),
    )?;
    let machines = semantics_of(&isas)?;
    let machine = |target: &Option<Target>| {
        (machines.iter()).find(|machine| Some(machine.isa().target()) == target.as_ref())
    };
    let prover = Prover {
        machines: targets.of_subtarget.iter().map(machine).collect(),
        targets,
        solver,
    };
    // Patterns differ a thousandfold in cost, so each is a job of its own.
    let outcomes = patterns.into_par_iter().with_max_len(1).map(|pattern| {
        let (start, variants) = (Instant::now(), pattern.variants());
        let decision = prover.decide(&pattern, &variants);
        progress();
        Outcome {
            location: pattern.location(),
            class: pattern.class(),
            decision,
            one_node: matches!(variants.first(), Some(Ok(plain)) if plain.is_one_node()),
            text: pattern.text(),
            id: pattern.id,
            time: start.elapsed(),
        }
    });
    let outcomes = outcomes.collect();
    solver.check_scripts().map(|()| outcomes)
}

impl<'a> Targets<'a> {
    fn new(spec: &Spec, tree: &'a Tree) -> Self {
        let target = |s: &Subtarget| spec.target(&s.processor, &s.attributes()).ok();
        let of_subtarget: Vec<Option<Target>> = tree.subtargets.iter().map(target).collect();
        let kinds: Vec<_> = (of_subtarget.iter())
            .map(|target| target.as_ref().map(|t| (&t.lineage[0], t.wave_size)))
            .collect();
        let first_like = |kind| kinds.iter().take_while(|&other| other != kind).count();
        let usual = spec.representative_processors();
        let is_usual = |subtarget: &Subtarget| usual.contains(&subtarget.processor.as_str());
        Targets {
            tree,
            is_usual: tree.subtargets.iter().map(is_usual).collect(),
            kinds: kinds.iter().map(first_like).collect(),
            of_subtarget,
        }
    }

    /// Processors of one generation are alike to the spec, so the first stands for them all. Gives
    /// its modes, for each generation and wave size.
    fn choose(&self, allowed: &[usize]) -> Vec<Vec<usize>> {
        let mut known = allowed.to_vec();
        known.retain(|&at| self.of_subtarget[at].is_some());
        known.sort_by_key(|&at| (self.kinds[at], !self.is_usual[at]));
        let processor = |at: &usize| &self.tree.subtargets[*at].processor;
        let modes = |kind: &[usize]| {
            let modes = kind
                .iter()
                .take_while(|at| processor(at) == processor(&kind[0]));
            modes.copied().collect()
        };
        let kinds = known.chunk_by(|&a, &b| self.kinds[a] == self.kinds[b]);
        let mut chosen: Vec<Vec<usize>> = kinds.map(modes).collect();
        chosen.sort_unstable();
        chosen
    }

    fn lacking(&self, allowed: &[usize]) -> Option<String> {
        let name = |at: usize| self.tree.subtargets[at].processor.as_str();
        let processors = allowed.chunk_by(|&a, &b| name(a) == name(b));
        let lacking =
            processors.filter(|modes| modes.iter().all(|&at| self.of_subtarget[at].is_none()));
        let names: Vec<&str> = lacking.map(|modes| name(modes[0])).collect();
        (!names.is_empty()).then(|| format!("processors that the spec lacks: {}", names.join(", ")))
    }
}

struct Prover<'a> {
    targets: Targets<'a>,
    /// For each subtarget that is needed.
    machines: Vec<Option<&'a Semantics<'a>>>,
    solver: &'a Solver,
}

impl Prover<'_> {
    fn decide(&self, pattern: &Pattern, variants: &[tablegen::Result<Variant>]) -> Decision {
        let vacuous = |reason: &str| Decision::new(Verdict::Vacuous, reason);
        if variants.is_empty() {
            return vacuous("it holds null_frag or a fragment that is never true");
        }
        let allowed = match pattern.subtargets() {
            Ok(allowed) if allowed.is_empty() => {
                return vacuous("no processor satisfies its predicates");
            }
            Ok(allowed) => allowed,
            Err(problem) => return problem.into(),
        };
        let (chosen, lacking) = (
            self.targets.choose(&allowed),
            self.targets.lacking(&allowed),
        );
        if let (true, Some(lacking)) = (chosen.is_empty(), &lacking) {
            return Decision::new(Verdict::Unsupported, format!("it is only for {lacking}"));
        }
        let problems = variants.iter().filter_map(|variant| variant.as_ref().err());
        let mut decisions: Vec<Decision> = problems.take(1).map(|p| p.clone().into()).collect();
        let (mut unencoded, mut unmatched) = (Vec::new(), Vec::new());
        for modes in chosen {
            let before = (decisions.len(), unencoded.len());
            let variants = variants.iter().flatten();
            self.decide_on(
                &modes,
                &pattern.id,
                variants,
                &mut decisions,
                &mut unencoded,
            );
            if before == (decisions.len(), unencoded.len()) {
                let processor = &self.targets.tree.subtargets[modes[0]].processor;
                if !unencoded.iter().any(|it| it.ends_with(processor)) {
                    add_new(&mut unmatched, [processor.clone()]);
                }
            }
        }
        let unencoded = unencoded.join(", ");
        let Some(mut decision) = decisions.into_iter().reduce(Decision::and) else {
            return match unencoded.as_str() {
                "" => vacuous("its hooks allow none of the processors that its predicates do"),
                _ => vacuous("LLVM has no encoding of its result where its predicates hold"),
            };
        };
        if decision.verdict == Verdict::Proved {
            let notes = [
                lacking.map(|lacking| format!("it is not proved for {lacking}")),
                (!unencoded.is_empty()).then(|| format!("LLVM cannot encode {unencoded}")),
                (!unmatched.is_empty())
                    .then(|| format!("its hooks have no case for {}", unmatched.join(", "))),
            ];
            decision.assumptions.extend(notes.into_iter().flatten());
        }
        decision
    }

    /// Each variant is proved in the first of the modes that has it.
    fn decide_on<'v>(
        &self,
        modes: &[usize],
        id: &str,
        variants: impl Iterator<Item = &'v Variant>,
        decisions: &mut Vec<Decision>,
        unencoded: &mut Vec<String>,
    ) {
        let subtargets = &self.targets.tree.subtargets;
        for variant in variants {
            // After an `unknown` only a refutation can change the verdict, and most of those are
            // found at little cost.
            let mut solver = self.solver.clone();
            if decisions.iter().any(|d| d.verdict == Verdict::Unknown) {
                solver.budget = solver.budget.small();
            }
            let mut missing = None;
            let found = modes
                .iter()
                .find_map(|&at| match variant.on(&subtargets[at]) {
                    Ok(rewrite) => Some(self.decide_rewrite(at, id, &rewrite, &solver)),
                    Err(Absence::Unsupported(problem)) => Some(problem.into()),
                    Err(Absence::Elsewhere) => None,
                    Err(Absence::NoEncoding(pseudo)) => {
                        missing = Some(format!("{pseudo} for {}", subtargets[at].processor));
                        None
                    }
                });
            let Some(decision) = found else {
                add_new(unencoded, missing);
                continue;
            };
            // The other variants would mostly spend the budget again on the same difficulty.
            let is_enough = decision.verdict == Verdict::Unknown;
            decisions.push(decision);
            if is_enough {
                break;
            }
        }
    }

    fn decide_rewrite(
        &self,
        subtarget: usize,
        id: &str,
        rewrite: &Rewrite,
        solver: &Solver,
    ) -> Decision {
        let semantics = self.machines[subtarget].expect("every chosen target was loaded");
        match compile(semantics, rewrite) {
            Ok(program) => refine::decide(id, semantics, rewrite, &program, solver),
            Err(problem) => problem.into(),
        }
    }
}
