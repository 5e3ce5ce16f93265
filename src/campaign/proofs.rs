//! What a run of the prover leaves for the corpus.

use std::sync::Arc;

use anyhow::Result;

use super::target::shrunk_vector;
use crate::check::{Engine, judge_proof};
use crate::codec::Isa;
use crate::finding::{Case, Finding, Outcome, PatternOfTree};
use crate::prove;
use crate::spec::Spec;
use crate::symbolic::Semantics;
use crate::tablegen::llvm::Tree;

/// A refutation, once for each processor. A counterexample that does not replay is a finding too,
/// of the spec against the interpreter. `tree` is where a pattern came from.
pub fn findings_of_proof(
    spec: &Arc<Spec>,
    proof: &prove::Outcome,
    tree: Option<&Tree>,
) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    if let Outcome::Disagreed(found) = judge_proof(proof) {
        let targets = proof.decision.targets.iter();
        let mut processors: Vec<&str> = targets.filter_map(|t| t.split(' ').next()).collect();
        processors.dedup();
        let finding = |processor| Finding::new(case(proof, processor, tree), (*found).clone());
        findings.extend(processors.into_iter().map(finding));
    }
    if let Some(example) = &proof.decision.unconfirmed {
        let isa = Isa::new(spec.clone(), spec.target(&example.mcpu, &example.mattr)?)?;
        let semantics = Semantics::new(&isa)?;
        findings.extend(shrunk_vector(
            &semantics,
            Engine::Interp,
            example.start.clone(),
        ));
    }
    Ok(findings)
}

fn case(proof: &prove::Outcome, processor: &str, tree: Option<&Tree>) -> Case {
    let (target, text) = (processor.to_owned(), proof.text.clone());
    match tree {
        None => Case::Rule { target, text },
        Some(tree) => Case::Pattern(PatternOfTree {
            target,
            llvm: tree.root.clone(),
            backend: tree.backend.name().into(),
            id: proof.id.clone(),
            location: proof.location.clone(),
        }),
    }
}
