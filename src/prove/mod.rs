//! Proves that machine code refines a rule's or a pattern's source.
//!
//! The result side is compiled to real bytes. Those same bytes go through the spec for the proof,
//! and through the interpreter to confirm a counterexample.

mod addresses;
pub mod circuit;
mod compile;
mod fields;
mod float;
pub mod function;
mod memory;
mod outcome;
mod patterns;
mod products;
mod refine;
mod replay;
mod rules;
mod samples;
mod search;
pub mod sequence;
mod solver;
mod sweep;

use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use crate::codec::Isa;
use crate::spec::{Spec, Target};
use crate::symbolic::Semantics;

pub use outcome::{Counterexample, Decision, Outcome, Step, Verdict};
pub use patterns::prove_patterns;
pub use rules::{Heading, prove_rules, prove_shipped_rules};
pub use solver::Solver;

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

/// Of several mistakes in an edited spec, the first target's is reported.
fn semantics_of(isas: &[Isa]) -> Result<Vec<Semantics<'_>>> {
    let all: Vec<_> = isas.par_iter().map(Semantics::new).collect();
    Ok(all.into_iter().collect::<Result<_, _>>()?)
}
