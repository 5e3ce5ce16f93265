//! Another engine ends in the same state as the spec.

use std::collections::BTreeSet;

use super::Engine;
use crate::codec::{Inst, Isa};
use crate::finding::{Disagreement, Evidence, Outcome, Severity};
use crate::state::{Choices, EXEC, Machine, Register, Stop, Wave};
use crate::symbolic::{Semantics, registers_of};

/// Random code may branch to itself.
pub(super) const MOST_STEPS: u64 = 64;
/// An R600 program has loops that end.
const MOST_PROGRAM_STEPS: u64 = 2048;
const MOST_DIFFERENCES_SHOWN: usize = 4;

pub fn compare_engines(
    semantics: &Semantics<'_>,
    engine: Engine,
    code: &[u8],
    start: &Machine,
    choices: &Choices,
) -> Outcome {
    let most_steps = if start.is_program {
        MOST_PROGRAM_STEPS
    } else {
        MOST_STEPS
    };
    let run = |engine: Engine| {
        let mut machine = start.clone();
        engine
            .run(semantics, code, &mut machine, choices, most_steps)
            .map(|()| machine)
    };
    let expected = run(Engine::Spec);
    if let Err(Stop::Unsupported(reason)) = expected {
        return Outcome::Declined(reason);
    }
    let (wave, lane, results) = match (expected, run(engine)) {
        (_, Err(Stop::Unsupported(reason))) => return Outcome::Declined(reason),
        (Ok(expected), Ok(found)) => {
            let is_r600 = semantics.isa().is_r600();
            let mut pairs = expected.waves.iter().zip(&found.waves).enumerate();
            match pairs.find_map(|(index, (a, b))| Some((index, differences([a, b], is_r600)?))) {
                Some((wave, (lane, results))) => (wave, lane, results),
                None => match memory_differences([&expected, &found]) {
                    Some(results) => (0, first_active_lane(&start.waves[0]), results),
                    None => return Outcome::Agreed,
                },
            }
        }
        // With several waves, the engines may meet different stops first.
        (Err(a), Err(b))
            if start.waves.len() > 1
                || std::mem::discriminant(&a) == std::mem::discriminant(&b) =>
        {
            return Outcome::Agreed;
        }
        (expected, found) => {
            let ending = |result: Result<_, Stop>| {
                result.map_or_else(|stop| stop.to_string(), |_| "ends".into())
            };
            (0, 0, [ending(expected), ending(found)])
        }
    };
    describe(
        semantics.isa(),
        engine,
        (code, start.is_program),
        (&start.waves[wave], lane),
        choices,
        results,
    )
    .into()
}

fn first_active_lane(wave: &Wave) -> usize {
    (wave.pair(EXEC).trailing_zeros() % wave.size) as usize
}

/// Each side's bytes where they differ.
fn memory_differences(machines: [&Machine; 2]) -> Option<[String; 2]> {
    let mut places = machines[0].memory_differences(machines[1]);
    places.truncate(MOST_DIFFERENCES_SHOWN);
    let describe = |machine: &Machine| {
        let bytes = places.iter().filter_map(|&(space, address)| {
            let byte = machine.byte(space, address)?;
            Some(format!("{space}[{address:#x}] = {byte:#x}"))
        });
        Vec::from_iter(bytes).join(", ")
    };
    (!places.is_empty()).then(|| machines.map(describe))
}

/// The lane at fault, and each side's values where they differ.
fn differences(waves: [&Wave; 2], is_r600: bool) -> Option<(usize, [String; 2])> {
    let mut places = waves[0].differences(waves[1]);
    let is_same_exit = (waves[0].pc, waves[0].halted) == (waves[1].pc, waves[1].halted);
    if places.is_empty() && is_same_exit {
        return None;
    }
    let lane = match places.first() {
        Some((Register::Vector(_), lane)) => *lane,
        _ => first_active_lane(waves[0]),
    };
    places.retain(|(register, at)| *at == lane || !matches!(register, Register::Vector(_)));
    places.truncate(MOST_DIFFERENCES_SHOWN);
    let describe = |wave: &Wave| {
        let value = |&(r, lane): &(Register, usize)| {
            format!("{} = {:#x}", r.name(is_r600), wave.get(r, lane))
        };
        let exit = format!(
            "{} at {:#x}",
            if wave.halted { "halts" } else { "leaves" },
            wave.pc
        );
        let parts: Vec<String> = places
            .iter()
            .map(value)
            .chain((!is_same_exit).then_some(exit))
            .collect();
        parts.join(", ")
    };
    Some((lane, waves.map(describe)))
}

fn describe(
    isa: &Isa,
    engine: Engine,
    (code, is_program): (&[u8], bool),
    (start, lane): (&Wave, usize),
    choices: &Choices,
    [expected, found]: [String; 2],
) -> Disagreement {
    let insts = match is_program {
        true => reached_instructions(isa, code),
        false => instructions(isa, code),
    };
    let mut evidence = Evidence {
        target: isa.target().to_string(),
        instructions: isa.listing_of(code, is_program),
        bytes: hex::encode(code),
        ..Evidence::default()
    };
    let named = insts
        .iter()
        .flat_map(|inst| inst.inputs().flat_map(registers_of));
    let set = start.differences(&Wave::new(start.size));
    let set = set
        .into_iter()
        .filter(|(r, at)| *at == lane || !matches!(r, Register::Vector(_)));
    for register in named.chain(set.map(|(register, _)| register)) {
        evidence.input(
            register.name(isa.is_r600()),
            format_args!("{:#x}", start.get(register, lane)),
        );
    }
    if lane != 0 {
        evidence.input("lane", lane);
    }
    for freedom in choices.freedoms() {
        evidence.input(freedom, "taken");
    }
    let (other, title) = match engine {
        Engine::Smt => ("z3", "z3 and wavecheck read the spec differently"),
        _ => ("interpreter", "the interpreter and the spec disagree"),
    };
    evidence.result("spec", expected);
    evidence.result(other, found);

    let mnemonics = joined(
        insts
            .iter()
            .map(|inst| inst.form.opcode.mnemonic.as_str())
            .collect(),
    );
    let opcodes: BTreeSet<&str> = insts.iter().map(Inst::opcode).collect();
    Disagreement {
        cause: families(isa, &insts),
        severity: Severity::High,
        title: format!("{mnemonics}: {title}"),
        opcodes: opcodes.into_iter().map(str::to_owned).collect(),
        evidence,
    }
}

/// A fault in a family's semantics shows in all its members.
pub(super) fn families(isa: &Isa, insts: &[Inst<'_>]) -> String {
    let family = |inst: &Inst<'_>| isa.spec().family_of(inst.form.opcode.declaration);
    joined(insts.iter().map(family).collect())
}

fn joined(names: BTreeSet<&str>) -> String {
    Vec::from_iter(names).join(", ")
}

pub(super) fn instructions<'a>(isa: &'a Isa, mut code: &[u8]) -> Vec<Inst<'a>> {
    let mut insts = Vec::new();
    while let Ok(bundle) = isa.fetch(code) {
        code = &code[bundle.size..];
        insts.extend(bundle.insts);
    }
    insts
}

/// Of an R600 program, without what every one has and what shrinking leaves.
fn reached_instructions<'a>(isa: &'a Isa, code: &[u8]) -> Vec<Inst<'a>> {
    let insts = isa.decoded(code, true).flat_map(|decoded| decoded.result);
    let is_filler =
        |inst: &Inst<'_>| matches!(inst.opcode(), "CF_NOP" | "CF_END" | "PAD" | "LITERALS");
    insts.filter(|inst| !is_filler(inst)).collect()
}
