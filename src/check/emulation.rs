//! Someone else's emulator ends in a state that the spec allows.

use std::collections::BTreeSet;

use anyhow::Result;

use super::execution::{MOST_STEPS, families, instructions};
use super::{Engine, VectorVerdict, run_vector};
use crate::finding::{Disagreement, Evidence, Outcome, Severity};
use crate::oracle::{Execution, Oracle, Reply};
use crate::spec::Target;
use crate::state::{Choices, Machine, Register, VCC, Values, Vector};
use crate::symbolic::Semantics;

/// An outcome for each vector, of which only the first wave is run.
pub fn compare_emulator(
    semantics: &Semantics<'_>,
    emulator: &Oracle,
    vectors: &[Vector],
) -> Result<Vec<Outcome>> {
    let planned: Vec<_> = vectors.iter().map(|v| plan(semantics, v)).collect();
    let runs: Vec<Execution> = planned.iter().flatten().cloned().collect();
    let replies = emulator.execute(semantics.isa().target(), &runs)?;
    let mut replies = replies.into_iter();
    let outcome = |planned: Result<Execution, String>| match planned {
        Ok(run) => {
            let reply = replies.next().expect("a reply for each run");
            judge(semantics, emulator, &run, reply)
        }
        Err(why) => Outcome::Declined(why),
    };
    Ok(planned.into_iter().map(outcome).collect())
}

pub fn vector_of(target: &Target, execution: &Execution) -> Vector {
    Vector {
        target: target.processor.to_string(),
        wave: target.wave_size,
        lanes: target.wave_size as usize,
        code: execution.code.clone(),
        init: execution.init.clone(),
        ..Vector::default()
    }
}

/// Asks for the flags, and for each register that holds something before or after.
fn plan(semantics: &Semantics<'_>, vector: &Vector) -> Result<Execution, String> {
    vector.validate()?;
    let start = vector.start().waves.swap_remove(0);
    let (code, choices) = (vector.code.clone(), Choices::default());
    let mut end = Machine::of([start.clone()]);
    let run = Engine::Spec.run(semantics, &code, &mut end, &choices, MOST_STEPS);
    run.map_err(|stop| stop.to_string())?;
    if end.waves[0].pc != code.len() as u64 {
        return Err("the protocol does not say where a jump lands".to_owned());
    }
    let Vector { code, init, .. } = Vector::starting_from(&vector.target, code, &start, choices);
    let mut read = BTreeSet::from([Register::Scc, Register::Pair(VCC)]);
    read.extend(init.keys());
    read.extend(start.differences(&end.waves[0]).iter().map(|place| place.0));
    let read = read.into_iter().collect();
    Ok(Execution { code, init, read })
}

fn judge(
    semantics: &Semantics<'_>,
    emulator: &Oracle,
    run: &Execution,
    reply: Reply<Values>,
) -> Outcome {
    let isa = semantics.isa();
    let mut evidence = Evidence::default();
    let (fault, severity, result) = match reply {
        Reply::Unsupported(why) => return Outcome::Declined(why),
        Reply::Refused(why) => ("refuses it", Severity::Medium, why),
        Reply::Crashed(how) => ("crashes", Severity::High, how),
        Reply::TimedOut => ("hangs", Severity::High, "no answer".to_owned()),
        Reply::Accepted(expect) | Reply::SoftFail(expect) => {
            let vector = Vector {
                expect,
                ..vector_of(isa.target(), run)
            };
            let first = match run_vector(semantics, Engine::Spec, &vector, MOST_STEPS) {
                VectorVerdict::Pass | VectorVerdict::PassWithFreedom(_) => return Outcome::Agreed,
                VectorVerdict::Fault(why) | VectorVerdict::Unsupported(why) => {
                    return Outcome::Declined(why);
                }
                VectorVerdict::Mismatch(mut mismatches) => mismatches.swap_remove(0),
            };
            let lane = first.lane.map(|lane| format!(" in lane {lane}"));
            let place = format!("{}{}", first.register, lane.unwrap_or_default());
            evidence.result("spec", format_args!("{place} = {:#x}", first.found));
            let result = format!("{place} = {:#x}", first.expected);
            ("and the spec disagree", Severity::High, result)
        }
    };
    evidence.target = isa.target().to_string();
    evidence.instructions = isa.listing(&run.code);
    evidence.bytes = hex::encode(&run.code);
    evidence.result(emulator, result);
    for (register, value) in &run.init {
        evidence.input(register, serde_json::json!(value));
    }
    let insts = instructions(isa, &run.code);
    let opcodes: Vec<String> = insts.iter().map(|inst| inst.opcode().to_owned()).collect();
    let name = emulator.name();
    Disagreement {
        cause: format!("{}: {name} {fault}", families(isa, &insts)),
        severity,
        title: format!("{}: the emulator {name} {fault}", opcodes.join(", ")),
        opcodes,
        evidence,
    }
    .into()
}
