//! The three engines, and an execution vector's verdict on one of them.

use super::leeway;
use crate::finding::{Disagreement, Evidence, Outcome, Severity};
use crate::interp::{self, Runner, Settings};
use crate::spec::Section;
use crate::state::{Choices, Machine, Mismatch, Stop, Vector};
use crate::symbolic::{Evaluator, Semantics};

pub const DEFAULT_MAX_STEPS: u64 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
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
        machine: &mut Machine,
        choices: &Choices,
        max_steps: u64,
    ) -> Result<(), Stop> {
        match self {
            Engine::Interp => interp::run(semantics.isa(), code, machine, choices, max_steps),
            Engine::Spec => semantics.run(Evaluator::Folding, code, machine, choices, max_steps),
            Engine::Smt => semantics.run(Evaluator::Solver, code, machine, choices, max_steps),
        }
    }
}

/// In the interpreter it also fails if it uses a register before the wait for its load.
pub fn run_vector(
    semantics: &Semantics<'_>,
    engine: Engine,
    vector: &Vector,
    max_steps: u64,
) -> VectorVerdict {
    let settings = Settings {
        checks_waits: true,
        ..Settings::unchecked(max_steps)
    };
    verdict_under(semantics, engine, vector, settings)
}

fn verdict_under(
    semantics: &Semantics<'_>,
    engine: Engine,
    vector: &Vector,
    settings: Settings,
) -> VectorVerdict {
    let (isa, code) = (semantics.isa(), &vector.code);
    let attempt = |choices: &Choices| {
        let mut machine = vector.start();
        let result = match engine {
            Engine::Interp => {
                Runner::new(isa, code, 0, choices, settings).run_machine(&mut machine)
            }
            _ => engine.run(semantics, code, &mut machine, choices, settings.max_steps),
        };
        match result {
            Ok(()) => judge(vector, &machine),
            Err(Stop::Unsupported(reason)) => VectorVerdict::Unsupported(reason),
            Err(stop) => VectorVerdict::Fault(stop.to_string()),
        }
    };
    let verdict = attempt(&vector.choices);
    let mismatches = match &verdict {
        VectorVerdict::Mismatch(mismatches) if vector.choices.is_empty() => mismatches,
        _ => return verdict,
    };
    let with_choice = |freedom: &str, value: u64| {
        let mut choices = Choices::default();
        choices.set(freedom, None, value);
        match attempt(&choices) {
            VectorVerdict::Pass => Some(Vec::new()),
            VectorVerdict::Mismatch(mismatches) => Some(mismatches),
            _ => None,
        }
    };
    let freedoms = semantics.isa().spec().section(Section::Freedom);
    let needed = freedoms
        .map(|freedom| freedom.name.as_str())
        .find(|&name| match leeway::FREEDOMS.contains(&name) {
            true => leeway::is_within(name, mismatches, |value| with_choice(name, value)),
            false => with_choice(name, 1).is_some_and(|left| left.is_empty()),
        });
    needed.map_or(verdict, |name| {
        VectorVerdict::PassWithFreedom(name.to_owned())
    })
}

/// A stored vector has a known answer, so no engine may decline it either.
pub(super) fn on_every_engine(semantics: &Semantics<'_>, vector: &Vector) -> Outcome {
    if let Err(problem) = vector.validate() {
        return Outcome::Declined(problem);
    }
    let mut evidence = Evidence {
        target: semantics.isa().target().to_string(),
        instructions: semantics.isa().listing_of(&vector.code, vector.program),
        bytes: hex::encode(&vector.code),
        ..Evidence::default()
    };
    for (engine, name) in [
        (Engine::Interp, "interpreter"),
        (Engine::Spec, "spec"),
        (Engine::Smt, "z3"),
    ] {
        // A finding may be random code, which waits for nothing.
        match verdict_under(
            semantics,
            engine,
            vector,
            Settings::unchecked(DEFAULT_MAX_STEPS),
        ) {
            VectorVerdict::Pass | VectorVerdict::PassWithFreedom(_) => {}
            VectorVerdict::Mismatch(mismatches) => evidence.result(name, &mismatches[0]),
            VectorVerdict::Fault(why) | VectorVerdict::Unsupported(why) => {
                evidence.result(name, why)
            }
        }
    }
    if evidence.results.is_empty() {
        return Outcome::Agreed;
    }
    for (register, value) in &vector.init {
        evidence.input(register, serde_json::json!(value));
    }
    let opcodes = semantics
        .isa()
        .fetch(&vector.code)
        .map(|first| first.insts[0].opcode().to_owned());
    Disagreement {
        cause: vector.id.clone(),
        severity: Severity::High,
        title: format!("the stored vector {} fails", vector.id),
        opcodes: opcodes.into_iter().collect(),
        evidence,
    }
    .into()
}

fn judge(vector: &Vector, machine: &Machine) -> VectorVerdict {
    let waves = &machine.waves;
    if let Some(lost) = waves
        .iter()
        .find(|wave| !wave.halted && wave.pc != vector.code.len() as u64)
    {
        return VectorVerdict::Fault(format!("a jump to {:#x}, outside the code", lost.pc));
    }
    let mismatches = vector.mismatches(waves);
    let mut approximations = vector.approx.iter();
    let miss = approximations.find_map(|approx| approx.miss(waves, vector.lanes));
    match miss.or_else(|| vector.memory.miss(machine)) {
        Some(miss) => VectorVerdict::Fault(miss),
        None if mismatches.is_empty() => VectorVerdict::Pass,
        None => VectorVerdict::Mismatch(mismatches),
    }
}
