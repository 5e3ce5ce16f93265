//! Runs a counterexample in the interpreter, and describes what happens there.

use std::collections::BTreeSet;

use super::Subject;
use super::comparison::{Comparison, Observation, PAGE_BITS, Place, pages};
use super::world::POINTER_BITS;
use crate::interp::{Change, Runner, Settings, Traced, Workgroup};
use crate::ir::Scalar;
use crate::prove::outcome::{Counterexample, Number, Step};
use crate::smt::Model;
use crate::spec::Space;
use crate::state::{self, Choices, EXEC, Machine, Register, Stop, Vector, Wave};
use crate::symbolic::Cell;
use crate::symbolic::function::HALTED;
use crate::term::{Term, Terms, mask};

const MOST_STEPS: u64 = 100_000;

/// The model also settles the IR's choices.
pub struct Replay<'r> {
    pub subject: &'r Subject<'r>,
    pub comparison: &'r Comparison,
    pub model: &'r Model,
    /// The inputs of a second active lane.
    pub companion: Option<&'r Model>,
}

pub struct Replayed {
    pub example: Box<Counterexample>,
    /// The interpreter does what the IR does not.
    pub differs: bool,
    /// It gives what the spec's terms do.
    pub is_as_predicted: bool,
}

impl Replay<'_> {
    pub fn run(&self, terms: &mut Terms) -> Result<Replayed, Stop> {
        let (isa, code) = (self.subject.semantics.isa(), &self.subject.routine.code);
        let start = self.start(terms);
        let (mut machine, mut target_steps) = (start.clone(), Vec::new());
        let group = Workgroup {
            waves: &mut machine.waves,
            lds: &mut machine.lds,
            gds: &mut machine.gds,
        };
        let (choices, lane) = (Choices::default(), self.lane(terms));
        let mut observe = |traced: &Traced| target_steps.push(self.step(traced, lane));
        let mut runner = Runner::new(isa, code, 0, &choices, Settings::unchecked(MOST_STEPS));
        let fault = match runner.trace(&mut [group], &machine.global, &mut observe) {
            Ok(_) => None,
            Err(stopped) if matches!(stopped.stop, Stop::Fault(_)) => Some(stopped.stop),
            Err(stopped) => return Err(stopped.stop),
        };
        let (mut difference, mut is_as_predicted) = (None, true);
        for observation in self
            .comparison
            .observations
            .iter()
            .filter(|_| fault.is_none())
        {
            let Scalar { bits, poison, .. } = observation.source;
            if self.model.evaluate(terms, poison) == 1 {
                continue;
            }
            let found = Term::constant(self.read(terms, &machine, observation), bits.width());
            let differs = observation.differs(terms, found);
            let values = self
                .model
                .evaluate_all(terms, &[differs, bits, observation.target]);
            is_as_predicted &= found.as_constant() == Some(values[2]);
            if values[0] == 1 && difference.is_none() {
                let values = [values[1], found.as_constant().unwrap_or(0)];
                difference = Some((observation, values.map(|it| Number::new(it, bits.width()))));
            }
        }
        let differs = fault.is_some() || difference.is_some();
        let effect = match (&fault, &difference) {
            (Some(fault), _) => Some(format!("the machine faults: {fault}")),
            (_, Some((observation, values))) => self.effect(terms, observation, values),
            _ => None,
        };
        let [source, target] = difference.map_or([0, 0].map(|it| Number::new(it, 32)), |it| it.1);
        let mut opcodes = Vec::from_iter(target_steps.iter().flat_map(Step::mnemonics));
        opcodes.sort_unstable();
        opcodes.dedup();
        let processor = &isa.target().processor;
        let example = Box::new(Counterexample {
            is_of_sequences: false,
            mcpu: processor.to_string(),
            mattr: isa.target().attributes(),
            inputs: self.inputs(terms),
            only_for: Vec::new(),
            source_steps: self.source_steps(terms),
            registers: Vec::new(),
            target_steps,
            source,
            target,
            effect,
            bytes: hex::encode(code),
            start: Vector::of(processor, code.clone(), &start, Choices::default()),
            choices: Choices::default(),
            opcodes,
        });
        Ok(Replayed {
            example,
            differs,
            is_as_predicted,
        })
    }

    pub fn lane(&self, terms: &Terms) -> usize {
        self.model.evaluate(terms, self.comparison.call.entry.lane) as usize
    }

    /// Every lane has the inputs of the one that was modelled, but only that and its companion run.
    fn start(&self, terms: &mut Terms) -> Machine {
        let (entry, lane) = (&self.comparison.call.entry, self.lane(terms));
        let (mut wave, other) = (Wave::new(entry.wave_size), usize::from(lane == 0));
        for (cell, term) in &entry.registers {
            let value = self.model.evaluate(terms, *term) as u32;
            match *cell {
                Cell::Scalar(index) => wave.scalars[usize::from(index)] = value,
                Cell::Vector(index, _) => {
                    wave.vectors.insert(index, [value; _]);
                    if let Some(companion) = self.companion {
                        wave.set_lane(index, other, companion.evaluate(terms, *term) as u32);
                    }
                }
                _ => wave.scc = value != 0,
            }
        }
        wave.set_pair(
            EXEC,
            1 << lane | u64::from(self.companion.is_some()) << other,
        );
        let mut machine = Machine::of([wave]);
        machine.is_program = self.subject.semantics.isa().is_r600();
        let uses_lds = [
            &self.comparison.source_memory,
            &self.comparison.machine.memory,
        ]
        .iter()
        .any(|memory| {
            memory
                .touches
                .iter()
                .any(|it| it.access.space == Space::Lds)
        });
        let lds = 0..u128::from(entry.lds_size) * u128::from(uses_lds);
        machine.lds = lds
            .map(|at| self.model.byte(Space::Lds.name(), at))
            .collect();
        let mut reached = pages(terms, &self.comparison.source_memory);
        if self.comparison.may_load_anywhere {
            reached.extend(pages(terms, &self.comparison.machine.memory));
        }
        let reached = reached.into_iter();
        let reached = reached.map(|(guard, page)| self.model.evaluate_all(terms, &[guard, page]));
        let reached = reached
            .filter(|it| it[0] == 1 && it[1] >> (POINTER_BITS - PAGE_BITS) == 0)
            .map(|it| it[1] << PAGE_BITS);
        let mut regions = Vec::from_iter(BTreeSet::from_iter(reached).into_iter().map(|first| {
            let bytes = (first..first + (1 << PAGE_BITS))
                .map(|at| self.model.byte(Space::Global.name(), at));
            (first as u64, 1 << PAGE_BITS, Vec::from_iter(bytes))
        }));
        let arguments = &entry.argument_addresses;
        let mut bytes = Vec::new();
        for (at, byte) in &entry.argument_bytes {
            bytes.resize((at - arguments.start) as usize, 0);
            bytes.push(self.model.evaluate(terms, *byte) as u8);
        }
        regions.push((arguments.start, arguments.end - arguments.start, bytes));
        regions.push((
            entry.stack.start,
            self.comparison.machine.stack_size,
            Vec::new(),
        ));
        for (first, size, bytes) in regions {
            (machine.global.map(first, size, &bytes)).expect("pointers reach no other region");
        }
        machine
    }

    fn read(&self, terms: &Terms, machine: &Machine, observation: &Observation) -> u128 {
        let (wave, own) = (&machine.waves[0], self.lane(terms));
        let lane = |was_active: bool| {
            if was_active {
                own
            } else {
                2 + usize::from(own == 2)
            }
        };
        let get = |cell: Cell, lane| u128::from(wave.get(register(cell), lane));
        match &observation.place {
            Place::Result(cells, low) => {
                (cells.iter().rev()).fold(0, |high, cell| high << 32 | get(*cell, own)) >> low
            }
            Place::Memory(space, address) => {
                let first = self.model.evaluate(terms, *address) as u64;
                let space = match space {
                    Space::Global => state::Space::Global,
                    _ => state::Space::Lds,
                };
                let offsets = (0..observation.target.width() / 8).rev();
                let bytes = offsets.map(|at| machine.byte(space, first.wrapping_add(at.into())));
                bytes.fold(0, |high, byte| high << 8 | u128::from(byte.unwrap_or(0)))
            }
            Place::Kept(cell, was_active) => get(*cell, lane(*was_active)),
            Place::Activity(was_active) => u128::from(wave.pair(EXEC) >> lane(*was_active) & 1),
            Place::Exit if wave.halted => HALTED.into(),
            Place::Exit => wave.pc.into(),
        }
    }

    /// `None` if it is the one result that differs.
    fn effect(
        &self,
        terms: &Terms,
        observation: &Observation,
        values: &[Number; 2],
    ) -> Option<String> {
        let [source, target] = values;
        let lane = |was_active: &bool| {
            if *was_active {
                "an active"
            } else {
                "an inactive"
            }
        };
        Some(match &observation.place {
            Place::Result(..) if self.comparison.call.results.len() == 1 => return None,
            Place::Result(cells, _) => {
                let name = register(cells[0]);
                format!(
                    "for the result in {name}, the source gives {source}, but the machine gives {target}"
                )
            }
            Place::Memory(space, address) => {
                let (space, address) = (space.name(), self.model.evaluate(terms, *address));
                format!(
                    "in {space}[{address:#x}], the source leaves {source}, but the machine leaves {target}"
                )
            }
            Place::Kept(cell, was_active) => format!(
                "the caller's {} changes from {source} to {target} in {} lane",
                match cell {
                    Cell::Vector(index @ 256.., _) => format!("a{}", index - 256),
                    _ => register(*cell).to_string(),
                },
                lane(was_active)
            ),
            Place::Activity(was_active) => {
                format!("EXEC is not restored for {} lane", lane(was_active))
            }
            Place::Exit => "the code does not leave where its caller expects".into(),
        })
    }

    /// Those that either side uses.
    fn inputs(&self, terms: &Terms) -> Vec<(String, Number)> {
        let used = terms.variables(&[self.comparison.is_wrong]);
        let inputs = self.comparison.call.inputs.iter();
        let inputs = inputs.filter(|it| it.name.starts_with('%') || used.contains(&it.variable));
        Vec::from_iter(inputs.map(|it| {
            let value = Number::new(self.model.value(it.variable), it.variable.width());
            (it.name.clone(), value)
        }))
    }

    fn source_steps(&self, terms: &Terms) -> Vec<Step> {
        let steps = &self.comparison.source.steps;
        let roots = steps.iter().flat_map(|step| {
            let leaves = step.value.iter().flat_map(|leaf| [leaf.bits, leaf.poison]);
            [step.reached].into_iter().chain(leaves)
        });
        let mut values = self
            .model
            .evaluate_all(terms, &Vec::from_iter(roots))
            .into_iter();
        Vec::from_iter(steps.iter().filter_map(|step| {
            let is_reached = values.next() == Some(1);
            let leaves = Vec::from_iter(step.value.iter().map(|leaf| {
                match (values.next().unwrap_or(0), values.next(), leaf.bits.width()) {
                    (_, Some(1), _) => "poison".into(),
                    (bits, _, width) => Number::new(bits & mask(width), width).to_string(),
                }
            }));
            is_reached.then(|| Step {
                text: step.text.clone(),
                value: leaves.join(", "),
                bytes: String::new(),
            })
        }))
    }

    /// With what it changes in this lane.
    fn step(&self, traced: &Traced, lane: usize) -> Step {
        let is_r600 = self.subject.semantics.isa().is_r600();
        let changes = traced.changes.iter().filter_map(|change| {
            let (register, value) = match change {
                Change::Scalar(register, value) => (register, *value),
                Change::Vector(register, lanes) => {
                    (register, lanes.iter().find(|it| it.0 == lane)?.1.into())
                }
                Change::Memory(_, _, bytes) if bytes.len() > 16 => return None,
                Change::Memory(..) => return Some(change.text(is_r600)),
            };
            let value = Number::new(value.into(), register.bits());
            Some(format!("{} = {value}", register.name(is_r600)))
        });
        Step {
            text: traced.text.clone(),
            value: Vec::from_iter(changes).join(", "),
            bytes: String::new(),
        }
    }
}

fn register(cell: Cell) -> Register {
    match cell {
        Cell::Scalar(index) => Register::Scalar(index),
        Cell::Vector(index, _) => Register::Vector(index),
        _ => Register::Scc,
    }
}
