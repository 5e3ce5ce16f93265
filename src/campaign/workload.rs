//! Puts wavecheck's own readers and engines to work on input that may be anything.

use std::hint::black_box;
use std::sync::Arc;

use anyhow::Result;

use super::formats::read_file;
use super::target::{shrunk_round_trip, shrunk_vector};
use crate::check::{self, Engine};
use crate::codec::{Inst, Isa};
use crate::finding::{Case, Finding, Job, Outcome, Workload};
use crate::spec::Spec;
use crate::symbolic::Semantics;
use crate::tablegen::rules;

/// For a process that is only there to show whether it survives.
pub fn perform_workload(workload: &Workload) -> Result<()> {
    let spec = Spec::embedded();
    let target = spec.target(&workload.target, &workload.mattr)?;
    let isa = Isa::new(spec, target)?;
    black_box(perform(&Semantics::new(&isa)?, &workload.job));
    Ok(())
}

/// A refusal is no fault, but its message must be printable. What is accepted must be sound.
pub(super) fn perform(semantics: &Semantics<'_>, job: &Job) -> Option<Finding> {
    let isa = semantics.isa();
    let round_trip = |inst: Inst<'_>| {
        let is_sound = check::round_trip(isa, &inst) == Outcome::Agreed;
        (!is_sound).then(|| shrunk_round_trip(isa, inst))?
    };
    match job {
        Job::Decode { clause, bytes } => {
            black_box(isa.listing(bytes));
            round_trip(printing_errors(isa.decode_in(clause, bytes))?)
        }
        Job::Assemble(text) => {
            for statement in isa.assemble(text).statements {
                printing_errors(statement.result);
            }
            let mut parsed = text.lines().filter_map(|line| isa.parse(line).ok());
            parsed.find_map(round_trip)
        }
        Job::Execute(vector) => match check::replay(semantics, &Case::Interpreter(*vector.clone()))
        {
            Outcome::Disagreed(_) => shrunk_vector(semantics, Engine::Interp, *vector.clone()),
            Outcome::Agreed | Outcome::Declined(_) => None,
        },
        Job::ReadSpec { path, text } => {
            printing_errors(read_edited_spec(isa, path, text));
            None
        }
        Job::ReadFile { format, bytes } => {
            printing_errors(read_file(semantics, format, bytes));
            None
        }
        Job::ReadRules(text) => {
            printing_errors(rules::parse(text).map_err(|it| it.diagnostic("fuzzed.rules", text)));
            None
        }
    }
}

/// As far as a command does before it uses the spec.
fn read_edited_spec(isa: &Isa, path: &str, text: &str) -> Result<()> {
    let mut files = isa.spec().files().to_vec();
    for file in files.iter_mut().filter(|file| file.path == path) {
        file.text = text.to_owned().into();
    }
    let spec = Arc::new(Spec::parse(files)?);
    let target = spec.target(&isa.target().processor, &isa.target().attributes())?;
    Ok(Semantics::new(&Isa::new(spec, target)?)?.validate(|_| true)?)
}

fn printing_errors<T>(result: Result<T, impl ToString>) -> Option<T> {
    result.map_err(|error| black_box(error.to_string())).ok()
}
