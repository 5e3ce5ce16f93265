//! The three engines, and an execution vector's verdict on one of them.

use serde::{Deserialize, Serialize};

use crate::spec::Section;
use crate::state::{Choices, Mismatch, Stop, Vector, Wave};
use crate::symbolic::{Evaluator, Semantics};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    /// The hand-written interpreter
    Interp,
    /// The spec's terms, evaluated by wavecheck
    Spec,
    /// The spec's terms, evaluated by z3
    Smt,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VectorVerdict {
    Pass,
    /// It passes only with this freedom of the spec taken.
    PassWithFreedom(String),
    Mismatch(Vec<Mismatch>),
    Fault(String),
    Unsupported(String),
}

impl Engine {
    pub fn run(
        self,
        semantics: &Semantics<'_>,
        code: &[u8],
        waves: &mut [Wave],
        choices: &Choices,
        max_steps: u64,
    ) -> Result<(), Stop> {
        match self {
            Engine::Interp => Err(Stop::Unsupported("there is no interpreter".into())),
            Engine::Spec => semantics.run(Evaluator::Folding, code, waves, choices, max_steps),
            Engine::Smt => semantics.run(Evaluator::Solver, code, waves, choices, max_steps),
        }
    }
}

pub fn run_vector(
    semantics: &Semantics<'_>,
    engine: Engine,
    vector: &Vector,
    max_steps: u64,
) -> VectorVerdict {
    let attempt = |choices: &Choices| {
        let mut waves = vector.start();
        match engine.run(semantics, &vector.code, &mut waves, choices, max_steps) {
            Ok(()) => judge(vector, &waves),
            Err(Stop::Unsupported(reason)) => VectorVerdict::Unsupported(reason),
            Err(stop) => VectorVerdict::Fault(stop.to_string()),
        }
    };
    let verdict = attempt(&vector.choices);
    if !matches!(verdict, VectorVerdict::Mismatch(_)) || !vector.choices.is_empty() {
        return verdict;
    }
    let mut freedoms = semantics.isa().spec().section(Section::Freedom);
    let needed = freedoms.find(|freedom| {
        let mut choices = Choices::default();
        choices.take(&freedom.name, None);
        attempt(&choices) == VectorVerdict::Pass
    });
    needed.map_or(verdict, |freedom| {
        VectorVerdict::PassWithFreedom(freedom.name.to_string())
    })
}

fn judge(vector: &Vector, waves: &[Wave]) -> VectorVerdict {
    if let Some(lost) = waves
        .iter()
        .find(|wave| !wave.halted && wave.pc != vector.code.len() as u64)
    {
        return VectorVerdict::Fault(format!("a jump to {:#x}, outside the code", lost.pc));
    }
    match vector.mismatches(waves) {
        mismatches if !mismatches.is_empty() && vector.tolerance.is_none() => {
            VectorVerdict::Mismatch(mismatches)
        }
        mismatches if mismatches.is_empty() && vector.approx.is_empty() => VectorVerdict::Pass,
        _ => VectorVerdict::Unsupported("floats are not compared approximately".into()),
    }
}
