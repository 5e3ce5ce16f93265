//! A rule or a pattern is not refuted.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use clap::ValueEnum;

use crate::finding::{Disagreement, Evidence, Outcome, PatternOfTree, Severity};
use crate::prove::{self, Solver, Verdict};
use crate::spec::Spec;
use crate::tablegen::SourceFile;
use crate::tablegen::llvm::{Backend, Pattern, Tree};

/// The prover's verdict, as the corpus takes it.
pub fn judge_proof(proof: &prove::Outcome) -> Outcome {
    let decision = &proof.decision;
    let reason = decision.reason.as_deref().unwrap_or_default();
    let Some(example) = &decision.counterexample else {
        return match decision.verdict {
            Verdict::Proved | Verdict::Vacuous => Outcome::Agreed,
            verdict => Outcome::Declined(format!("{} is {verdict}: {reason}", proof.id)),
        };
    };
    let mut evidence = Evidence {
        rewrite: proof.text.clone(),
        target: format!("{} {}", example.mcpu, example.mattr).trim().into(),
        instructions: (example.target_steps.iter().map(|step| step.text.clone())).collect(),
        bytes: example.bytes.clone(),
        ..Evidence::default()
    };
    for (name, number) in &example.inputs {
        evidence.input(name, format_args!("{number:#x}"));
    }
    for freedom in example.choices.freedoms() {
        evidence.input(freedom, "taken");
    }
    evidence.result("source", format_args!("{:#x}", example.source));
    evidence.result("machine", format_args!("{:#x}", example.target));
    Disagreement {
        // Rules of different files may share a name, so the text counts too.
        cause: format!(
            "{} {}",
            proof.id,
            String::from_iter(proof.text.split_whitespace())
        ),
        severity: Severity::High,
        title: format!("{}: {} is refuted: {reason}", proof.location, proof.id),
        opcodes: example.opcodes.clone(),
        evidence,
    }
    .into()
}

pub(super) fn replay_rule(spec: &Arc<Spec>, text: &str) -> Outcome {
    let name = "the stored rule";
    let file = SourceFile { name, text };
    worst(prove::prove_rules(
        spec,
        &[file],
        |_, _| true,
        &Solver::default(),
    ))
}

/// Reads each tree afresh, so that a mended pattern counts as fixed, but only once, since that takes
/// up to a minute. The outcomes are in the order of the cases.
pub fn replay_patterns(spec: &Arc<Spec>, cases: &[&PatternOfTree]) -> Vec<Outcome> {
    let mut order = Vec::from_iter(0..cases.len());
    order.sort_by_key(|&at| (&cases[at].llvm, &cases[at].backend, &cases[at].id));
    let mut outcomes = vec![Outcome::Agreed; cases.len()];
    let tree_of = |at: &usize| (&cases[*at].llvm, &cases[*at].backend);
    let pattern_of = |at: &usize| (&cases[*at].id, &cases[*at].location);
    for of_tree in order.chunk_by(|a, b| tree_of(a) == tree_of(b)) {
        let tree = read_tree(spec, cases[of_tree[0]]);
        for same in of_tree.chunk_by(|a, b| pattern_of(a) == pattern_of(b)) {
            let outcome = match &tree {
                Ok(tree) => worst(prove_again(spec, tree, cases[same[0]])),
                Err(error) => Outcome::Declined(format!("{error:#}")),
            };
            same.iter().for_each(|&at| outcomes[at] = outcome.clone());
        }
    }
    outcomes
}

fn read_tree(spec: &Spec, case: &PatternOfTree) -> Result<Tree> {
    let backend = Backend::from_str(&case.backend, false).map_err(|error| anyhow!(error))?;
    Tree::read(
        &case.llvm,
        backend,
        None,
        &SourceFile::shipped(spec, ".models"),
    )
}

/// An edit gives a pattern another id, and then whatever is now on its line is judged in its place.
fn prove_again(spec: &Arc<Spec>, tree: &Tree, case: &PatternOfTree) -> Result<Vec<prove::Outcome>> {
    let mut patterns = tree.patterns();
    let is_same = |pattern: &Pattern| pattern.id == case.id;
    match patterns.iter().any(is_same) {
        true => patterns.retain(is_same),
        false => patterns.retain(|pattern| pattern.location() == case.location),
    }
    prove::prove_patterns(spec, tree, patterns, &Solver::default(), || {})
}

fn worst(proofs: Result<Vec<prove::Outcome>>) -> Outcome {
    match proofs {
        Ok(proofs) => {
            let worst = proofs.iter().max_by_key(|proof| proof.decision.verdict);
            worst.map_or(Outcome::Agreed, judge_proof)
        }
        Err(error) => Outcome::Declined(format!("{error:#}")),
    }
}
