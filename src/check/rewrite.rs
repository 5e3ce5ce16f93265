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

/// Reads the tree afresh, so that a mended pattern counts as fixed. An edit gives a pattern another
/// id, and then whatever is now on its line is judged in its place.
pub(super) fn replay_pattern(spec: &Arc<Spec>, case: &PatternOfTree) -> Outcome {
    let prove = || {
        let backend = Backend::from_str(&case.backend, false).map_err(|error| anyhow!(error))?;
        let models = SourceFile::shipped(spec, ".models");
        let tree = Tree::read(&case.llvm, backend, None, &models)?;
        let mut patterns = tree.patterns();
        let is_same = |pattern: &Pattern| pattern.id == case.id;
        match patterns.iter().any(is_same) {
            true => patterns.retain(is_same),
            false => patterns.retain(|pattern| pattern.location() == case.location),
        }
        prove::prove_patterns(spec, &tree, patterns, &Solver::default(), || {})
    };
    worst(prove())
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
