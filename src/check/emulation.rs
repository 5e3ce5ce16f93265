//! Someone else's emulator ends in a state that the spec allows.

use std::collections::BTreeSet;

use anyhow::Result;

use super::execution::{MOST_STEPS, families, instructions};
use super::{Engine, VectorVerdict, run_vector};
use crate::codec::{Form, Inst, Operand, OperandClass};
use crate::finding::{Disagreement, Evidence, Outcome, Severity};
use crate::oracle::{Execution, Oracle, Reply};
use crate::spec::{Place, Request, Target};
use crate::state::{
    Choices, FLAT_SCRATCH, M0, MODE, Machine, Mode, Register, TRAP, VCC, Values, Vector,
};
use crate::symbolic::Semantics;

/// The AGPRs are numbered after them.
const VGPRS: u16 = 256;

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

/// Whether the opcode keeps to the registers that the protocol names. It has no memory.
pub fn fits_protocol(semantics: &Semantics<'_>, form: &Form) -> bool {
    let is_beyond = |place: &Place| {
        use Place::{Arrives, FlatScratch, Halt, Size, State, Waits};
        match place {
            // R600's is what an instruction knows of its group, and starts afresh.
            State(_) => !semantics.isa().is_r600(),
            _ => matches!(place, FlatScratch | Halt | Arrives | Waits | Size(_)),
        }
    };
    semantics.meaning(form).is_ok_and(|meaning| {
        let mut writes = meaning.writes.iter();
        let mut actions = meaning.actions.iter();
        meaning.stores.is_empty()
            && !actions.any(|action| matches!(action.request, Request::Load(..)))
            && !meaning.reads.iter().any(|(place, _)| is_beyond(place))
            && !writes.any(|(place, _)| is_beyond(place) || *place == Place::Mode)
    })
}

/// None is a register that the protocol lacks, or an aperture, whose place a launch chooses.
fn has_plain_operands(inst: &Inst<'_>) -> bool {
    inst.halves().all(|half| {
        half.form.register_slots().all(|(slot, _)| {
            let argument = slot.parameter.and_then(|index| half.arguments().nth(index));
            match argument.map(|argument| argument.operand) {
                Some(Operand::Scalar(index)) => index < TRAP || (M0..FLAT_SCRATCH).contains(&index),
                Some(Operand::Vector(index)) => index < VGPRS,
                Some(Operand::Constant(_)) => {
                    matches!(
                        half.operand_class(half.form, slot),
                        OperandClass::Constant { .. }
                    )
                }
                _ => true,
            }
        })
    })
}

/// Asks for the flags, and for each register that holds something before or after.
fn plan(semantics: &Semantics<'_>, vector: &Vector) -> Result<Execution, String> {
    vector.validate()?;
    let (code, choices) = (vector.code.clone(), Choices::default());
    let is_sayable =
        |inst: &Inst<'_>| fits_protocol(semantics, inst.form) && has_plain_operands(inst);
    if vector.program || !instructions(semantics.isa(), &code).iter().all(is_sayable) {
        return Err("the protocol does not carry all the state that this uses".to_owned());
    }
    let mut start = vector.start().waves.swap_remove(0);
    start.scalars[usize::from(MODE)] = 0;
    let run_in = |mode| {
        let mut machine = Machine::of([start.clone()]);
        machine.waves[0].scalars[usize::from(MODE)] = mode;
        let run = Engine::Spec.run(semantics, &code, &mut machine, &choices, MOST_STEPS);
        run.map_err(|stop| stop.to_string())?;
        let mut end = machine.waves.swap_remove(0);
        end.scalars[usize::from(MODE)] = 0;
        Ok::<_, String>(end)
    };
    // An emulator may start from either.
    let (end, in_usual_mode) = (run_in(0)?, run_in(Mode::default().register()?)?);
    if !end.differences(&in_usual_mode).is_empty() {
        return Err("the protocol does not carry MODE, on which this depends".to_owned());
    }
    if end.pc != code.len() as u64 {
        return Err("the protocol does not say where a jump lands".to_owned());
    }
    let Vector { code, init, .. } = Vector::starting_from(&vector.target, code, &start, choices);
    let mut read = BTreeSet::from([Register::Scc, Register::Pair(VCC)]);
    read.extend(init.keys());
    read.extend(start.differences(&end).iter().map(|place| place.0));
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
