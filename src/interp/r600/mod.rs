//! Evergreen and Cayman: whole programs, or bare ALU groups. Sections are those of Evergreen's
//! manual.
//!
//! They share little with GCN, and nothing here needs its speed, so they have a plain executor of
//! their own. A step is one control flow instruction, ALU group or fetch, on one wave.

mod clause;
mod control;
mod double;
mod fetch;
mod fetch_format;
mod float;
mod formula;
mod group;
mod integer;
mod memory;
mod predicate;
mod program;
mod rat;
mod share;
mod stack;
mod step;
#[cfg(test)]
mod tests;
mod write;

use super::{Change, Stopped, Traced, Workgroup};
use crate::codec::Isa;
use crate::state::{Choices, EXEC, Global, Register, Stop, Wave};
use memory::Memory;
use program::Program;
use step::{Flow, Step};

pub use program::supports;

const STEPS_IN_TURN: u64 = 1 << 12;

pub type Observer<'o> = dyn FnMut(&Traced) + 'o;

pub struct Runner<'a> {
    program: Program<'a>,
    choices: &'a Choices,
    /// For each wave.
    max_steps: u64,
}

impl<'a> Runner<'a> {
    pub fn new(isa: &'a Isa, code: &'a [u8], choices: &'a Choices, max_steps: u64) -> Runner<'a> {
        Runner {
            program: Program::new(isa, code),
            choices,
            max_steps,
        }
    }

    /// Gives the steps that all waves took together. Code that is no program is one ALU clause.
    pub fn run(
        &mut self,
        groups: &mut [Workgroup<'_>],
        global: &Global,
        is_program: bool,
        mut observer: Option<&mut Observer<'_>>,
    ) -> Result<u64, Stopped> {
        let mut steps = 0;
        for (index, group) in groups.iter_mut().enumerate() {
            let bare_end = (!is_program).then(|| self.program.size());
            let flows = group.waves.iter().map(|wave| Flow::new(wave, bare_end));
            let mut flows: Vec<Flow> = flows.collect();
            self.run_workgroup(index, group, &mut flows, global, observer.as_deref_mut())?;
            steps += flows.iter().map(|flow| flow.steps).sum::<u64>();
        }
        Ok(steps)
    }

    /// Waves take turns. A barrier waits for those that have not ended.
    fn run_workgroup(
        &mut self,
        index: usize,
        group: &mut Workgroup<'_>,
        flows: &mut [Flow],
        global: &Global,
        mut observer: Option<&mut Observer<'_>>,
    ) -> Result<(), Stopped> {
        let mut memory = Memory::new(global, group.lds, group.gds, observer.is_some());
        while !flows.iter().all(|flow| flow.is_over) {
            if !flows.iter().any(Flow::can_run) {
                flows.iter_mut().for_each(|flow| flow.is_waiting = false);
            }
            for (number, (wave, flow)) in group.waves.iter_mut().zip(&mut *flows).enumerate() {
                let mut step = Step {
                    wave,
                    flow,
                    memory: &mut memory,
                    pc: 0,
                    lanes: 0,
                    choices: self.choices,
                    is_cayman: self.program.is_cayman,
                };
                self.take_turn(&mut step, (index, number), observer.as_deref_mut())
                    .map_err(|stop| Stopped {
                        group: index,
                        wave: number,
                        stop,
                    })?;
            }
        }
        Ok(())
    }

    fn take_turn(
        &mut self,
        step: &mut Step<'_, '_>,
        (group, wave): (usize, usize),
        mut observer: Option<&mut Observer<'_>>,
    ) -> Result<(), Stop> {
        for _ in 0..STEPS_IN_TURN {
            if !step.flow.can_run() {
                break;
            }
            if step.flow.steps == self.max_steps {
                return Err(Stop::StepLimit);
            }
            let before = observer.is_some().then(|| step.wave.clone());
            let unit = self.program.advance(step)?;
            if let (Some(observer), Some(before)) = (&mut observer, before) {
                let mut changes = changes(&before, step.wave);
                changes.extend(step.memory.take_stores());
                observer(&Traced {
                    group,
                    wave,
                    pc: before.pc,
                    text: unit.text(),
                    changes,
                });
            }
        }
        Ok(())
    }
}

fn changes(before: &Wave, after: &Wave) -> Vec<Change> {
    let differences = before.differences(after);
    let change = |places: &[(Register, usize)]| match places[0].0 {
        register @ Register::Vector(index) => {
            let lanes = places.iter().map(|(_, at)| (*at, after.lane(index, *at)));
            Change::Vector(register, lanes.collect())
        }
        _ => Change::Scalar(Register::Pair(EXEC), after.pair(EXEC)),
    };
    differences
        .chunk_by(|a, b| a.0 == b.0)
        .map(change)
        .collect()
}
