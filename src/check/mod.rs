//! The properties that the layers are held to, as plain functions from a case to an outcome.

mod ambiguity;
mod compilation;
mod crash;
pub mod differential;
mod emulation;
mod execution;
mod leeway;
mod mutation;
mod rewrite;
mod round_trip;
mod vectors;

pub use ambiguity::{Ambiguity, find_ambiguity};
pub use compilation::{
    Built, Compiler, HANGS, crash, crash_cause, replay_compilation, stored_function, target_flags,
};
pub use crash::survives;
pub use emulation::{compare_emulator, fits_protocol, vector_of};
pub use execution::compare_engines;
pub use mutation::{Change, Equalities, changes};
pub use rewrite::{judge_proof, replay_patterns};
pub use round_trip::{RoundTrip, encoded, round_trip};
pub use vectors::{DEFAULT_MAX_STEPS, Engine, VectorVerdict, run_vector};

use crate::finding::{Case, Outcome};
use crate::symbolic::Semantics;

/// Runs a case again. `semantics` is for the case's own target.
pub fn replay(semantics: &Semantics<'_>, case: &Case) -> Outcome {
    let isa = semantics.isa();
    let compare = |engine: Engine, vector: &crate::state::Vector| match vector.validate() {
        Ok(()) => compare_engines(
            semantics,
            engine,
            &vector.code,
            &vector.start(),
            &vector.choices,
        ),
        Err(problem) => Outcome::Declined(problem),
    };
    match case {
        Case::RoundTrip(encoded) => {
            round_trip::round_trip_bytes(isa, &encoded.clause, &encoded.bytes)
        }
        Case::Ambiguity(encoded) => ambiguity::replay(isa, encoded),
        Case::Interpreter(vector) => compare(Engine::Interp, vector),
        Case::Solver(vector) => compare(Engine::Smt, vector),
        Case::Vector(vector) => vectors::on_every_engine(semantics, vector),
        Case::Crash(workload) => survives(workload),
        Case::Rule { text, .. } => rewrite::replay_rule(isa.spec(), text),
        Case::Oracle(_) | Case::Emulator(_) => Outcome::Declined("it needs an oracle".into()),
        Case::Miscompile(_) | Case::LlcCrash(_) => Outcome::Declined("it needs an llc".into()),
        Case::Pattern(pattern) => replay_patterns(isa.spec(), &[pattern]).remove(0),
    }
}
