//! Runs a counterexample in the interpreter, and describes what it sees there.

use super::Claim;
use super::code::instructions;
use super::obligation::{Obligation, observed};
use crate::codec::Isa;
use crate::interp;
use crate::prove::outcome::{Counterexample, Number, Step};
use crate::prove::{Decision, Verdict};
use crate::smt::Model;
use crate::spec::Space;
use crate::state::{Choices, Machine, Register, Stop, Vector, Wave};
use crate::symbolic::Memory;

const MOST_STEPS: u64 = 100_000;
const MOST_STEPS_SHOWN: u64 = 100;
/// Each doubles the runs that a counterexample must survive.
const MOST_ORDERED_STORES: usize = 10;

/// One of the two sequences, ready to run.
struct Side<'a> {
    isa: &'a Isa,
    code: Vec<u8>,
    choices: Choices,
}

struct Difference {
    place: String,
    lane: usize,
    values: [Number; 2],
}

impl Claim<'_> {
    /// A refutation, or else the `unknown` of a counterexample that does not hold up.
    pub(super) fn replay(
        &self,
        obligation: &Obligation,
        model: &Model,
    ) -> Result<Decision, Box<Decision>> {
        let unknown = |why: String| Box::new(Decision::new(Verdict::Unknown, why));
        let (isa, mut terms) = (self.semantics.isa(), obligation.terms.clone());
        let sizes = [Space::Lds, Space::Gds].map(|space| Memory::size(&mut terms, space));
        let value = |term| model.evaluate(&terms, term);
        let memories = obligation.endings.each_ref().map(|ending| &ending.memory);
        let start = Machine {
            waves: vec![obligation.start.witness(value)],
            ..Memory::witness(&memories, sizes, value)
        };
        let constant = |name: &str| i64::from(value(obligation.constants[name]) as i32);
        let [before, after] = [0, 1].map(|side| {
            Ok::<_, Box<Decision>>(Side {
                isa,
                code: (self.sequences[side].code_with(constant))
                    .map_err(|error| unknown(error.message))?,
                choices: obligation.endings[side].settled(value),
            })
        });
        let (mut before, after): (Side, Side) = (before?, after?);
        let theirs = after.run(&start, MOST_STEPS);
        let orders = obligation.endings[0]
            .choices
            .iter()
            .filter(|(freedom, ..)| freedom == "lane_order");
        let orders = Vec::from_iter(orders.map(|(_, pc, _)| *pc));
        if orders.len() > MOST_ORDERED_STORES {
            return Err(unknown(
                "the first sequence has too many stores to try each order".into(),
            ));
        }
        let mut difference = None;
        for reversed in (0..1 << orders.len()).rev() {
            for (index, pc) in orders.iter().enumerate() {
                before
                    .choices
                    .set("lane_order", Some(*pc), reversed >> index & 1);
            }
            let ours = before.run(&start, MOST_STEPS);
            if let (Err(stop @ Stop::Unsupported(_)), _) | (_, Err(stop @ Stop::Unsupported(_))) =
                (&ours.1, &theirs.1)
            {
                return Err(unknown(format!(
                    "a counterexample cannot be replayed: {stop}"
                )));
            }
            difference = self.difference([&before, &after], [&ours, &theirs]);
            if difference.is_none() && reversed != 0 {
                return Err(unknown(
                    "a counterexample depends on the order of the lanes".into(),
                ));
            }
        }
        let is_confirmed = difference.is_some();
        let Difference {
            place,
            lane,
            values: [source, target],
        } = difference.unwrap_or(Difference {
            place: "nothing".into(),
            lane: 0,
            values: [0, 0].map(word),
        });
        let constants = obligation
            .constants
            .iter()
            .map(|(name, term)| (format!("${name}"), word(value(*term) as u64)));
        let example = Box::new(Counterexample {
            effect: None,
            is_of_sequences: true,
            mcpu: isa.target().processor.to_string(),
            mattr: isa.target().attributes(),
            inputs: constants
                .chain(changes(
                    isa,
                    &Wave::new(start.waves[0].size),
                    &start.waves[0],
                    None,
                ))
                .collect(),
            only_for: Vec::new(),
            source_steps: before.trace(&start, lane),
            registers: Vec::new(),
            target_steps: after.trace(&start, lane),
            source,
            target,
            bytes: hex::encode(&after.code),
            choices: after.choices.clone(),
            opcodes: instructions(isa, &after.code)
                .map(|(_, inst)| inst.opcode().to_owned())
                .collect(),
            start: Vector::of(&isa.target().processor, after.code, &start, after.choices),
        });
        if !is_confirmed {
            let mut decision =
                unknown("the interpreter does not confirm the counterexample".into());
            decision.unconfirmed = Some(example);
            return Err(decision);
        }
        Ok(Decision {
            counterexample: Some(example),
            ..Decision::new(Verdict::Refuted, format!("{place} differs"))
        })
    }

    fn difference(
        &self,
        sides: [&Side<'_>; 2],
        ends: [&(Machine, Result<(), Stop>); 2],
    ) -> Option<Difference> {
        let found = |place: String, lane: usize, values: [u64; 2]| {
            (values[0] != values[1]).then(|| Difference {
                place,
                lane,
                values: values.map(word),
            })
        };
        match (&ends[0].1, &ends[1].1) {
            (Ok(()), Ok(())) => {}
            (Ok(()), Err(Stop::Fault(why))) => {
                return found(format!("whether it faults ({why})"), 0, [0, 1]);
            }
            _ => return None,
        }
        let (machines, is_r600) = (ends.map(|(machine, _)| machine), sides[0].isa.is_r600());
        let waves = machines.map(|machine| &machine.waves[0]);
        let exits = [0, 1].map(|side| match waves[side].pc {
            _ if waves[side].halted => 0,
            pc if u128::from(pc) < super::FAR_AWAY => pc - sides[side].code.len() as u64,
            pc => pc,
        });
        let in_register = |register: Register| match register {
            Register::Vector(_) => (0..waves[0].size as usize).find_map(|lane| {
                let place = format!("{} in lane {lane}", register.name(is_r600));
                found(place, lane, waves.map(|wave| wave.get(register, lane)))
            }),
            _ => found(
                register.to_string(),
                0,
                waves.map(|wave| wave.get(register, 0)),
            ),
        };
        let in_memory = |&(space, address): &_| {
            let bytes = machines.map(|machine| machine.byte(space, address).unwrap_or(0).into());
            found(format!("{space}[{address:#x}]"), 0, bytes)
        };
        found(
            "whether it ends the program".into(),
            0,
            waves.map(|wave| wave.halted.into()),
        )
        .or_else(|| found("where it jumps to".into(), 0, exits))
        .or_else(|| observed(self.live).find_map(in_register))
        .or_else(|| {
            machines[0]
                .memory_differences(machines[1])
                .first()
                .and_then(in_memory)
        })
    }
}

impl Side<'_> {
    fn run(&self, start: &Machine, steps: u64) -> (Machine, Result<(), Stop>) {
        let mut machine = start.clone();
        let result = interp::run(self.isa, &self.code, &mut machine, &self.choices, steps);
        (machine, result)
    }

    /// Each instruction that runs, with what it changes in that lane.
    fn trace(&self, start: &Machine, lane: usize) -> Vec<Step> {
        let (mut steps, mut machine) = (Vec::new(), start.clone());
        for _ in 0..MOST_STEPS_SHOWN {
            let (wave, pc) = (&machine.waves[0], machine.waves[0].pc as usize);
            let Some(Ok(bundle)) = self.code.get(pc..).map(|code| self.isa.fetch(code)) else {
                break;
            };
            let (next, result) = self.run(&machine, 1);
            let changed = changes(self.isa, wave, &next.waves[0], Some(lane));
            let changed = changed.map(|(name, value)| format!("{name} = {value}"));
            let stored = next.memory_differences(&machine).into_iter().take(1);
            let stored = stored.map(|(space, address)| format!("{space}[{address:#x}] changes"));
            let bytes = &self.code[pc..pc + bundle.size];
            steps.push(Step {
                text: self.isa.listing(bytes).join(" "),
                value: Vec::from_iter(changed.chain(stored)).join(", "),
                bytes: hex::encode(bytes),
            });
            if result != Err(Stop::StepLimit) {
                break;
            }
            machine = next;
        }
        steps
    }
}

/// The registers that differ in `new`. Without a lane, a vector register is given for the first
/// lane, and for each that differs from the one before it.
fn changes(
    isa: &Isa,
    old: &Wave,
    new: &Wave,
    only: Option<usize>,
) -> impl Iterator<Item = (String, Number)> {
    let places = old.differences(new).into_iter();
    let mut places = Vec::from_iter(places.map(|(register, _)| register));
    places.dedup();
    places.into_iter().flat_map(move |register| {
        let (name, is_vector) = (
            register.name(isa.is_r600()),
            matches!(register, Register::Vector(_)),
        );
        let is_shown = |lane: &usize| match only {
            _ if !is_vector => *lane == 0,
            Some(only) => *lane == only && old.get(register, only) != new.get(register, only),
            None => *lane == 0 || new.get(register, *lane) != new.get(register, lane - 1),
        };
        let named = |lane: usize| match (lane, only) {
            (0, _) | (_, Some(_)) => (name.clone(), word(new.get(register, lane))),
            _ => (
                format!("{name} from lane {lane}"),
                word(new.get(register, lane)),
            ),
        };
        Vec::from_iter((0..new.size as usize).filter(is_shown).map(named))
    })
}

fn word(value: u64) -> Number {
    let width = if value >> 32 == 0 { 32 } else { 64 };
    Number::new(value.into(), width)
}
