//! Proves that a compiled function refines its IR.
//!
//! [`target`] says which instruction set llc's flags mean for a function, and [`routines`] takes the
//! functions out of its object file, once for all of them. [`validate`] then decides one.

mod choices;
mod comparison;
mod compiled;
mod convention;
mod judge;
mod placement;
mod replay;
mod sampling;
mod world;

use super::{Decision, Solver, Verdict};
use crate::ir::Function;
use crate::object::Routine;
use crate::symbolic::Semantics;

pub use compiled::{float_flag, routines, routines_in_assembly, target, with_triple};

pub struct Subject<'s> {
    pub semantics: &'s Semantics<'s>,
    pub function: &'s Function,
    pub routine: &'s Routine,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// Only boundary and random inputs are tried, so nothing is proved.
    Test,
    Prove,
}

pub fn validate(subject: &Subject, solver: &Solver, effort: Effort) -> Decision {
    let mut decision = match judge::Judge::new(subject, solver) {
        Ok(judge) => judge.decide(effort),
        Err(construct) => Decision::new(Verdict::Unsupported, construct),
    };
    decision.targets = vec![subject.semantics.isa().target().processor.to_string()];
    decision
}
