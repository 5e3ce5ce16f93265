//! Runs concrete waves through the spec.

use rustc_hash::FxHashMap;

use super::Semantics;
use super::step::{Cell, Inputs};
use crate::smt;
use crate::state::{Choices, Machine, Stop, Wave};
use crate::term::{Term, Terms};

/// Who computes the value of the spec's terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evaluator {
    /// The project's own constant folding.
    Folding,
    /// z3. Every input is a variable, so the terms are those that a proof would be given.
    Solver,
}

struct WaveInputs<'a> {
    wave: &'a Wave,
    choices: &'a Choices,
    evaluator: Evaluator,
    bindings: Vec<(Term, u128)>,
    variables: FxHashMap<Cell, Term>,
}

impl Inputs for WaveInputs<'_> {
    fn read(&mut self, terms: &mut Terms, cell: Cell) -> Term {
        if let Some(variable) = self.variables.get(&cell) {
            return *variable;
        }
        let (value, width) = match cell {
            Cell::Scalar(index) => (self.wave.scalars[usize::from(index)], 32),
            Cell::Vector(register, lane) => (self.wave.lane(register, lane.into()), 32),
            Cell::Scc => (self.wave.scc.into(), 1),
            Cell::NextPc | Cell::Halt => unreachable!("these are only written"),
        };
        let term = self.constant(terms, value.into(), width);
        if self.evaluator == Evaluator::Solver {
            self.variables.insert(cell, term);
        }
        term
    }

    fn choice(&mut self, terms: &mut Terms, freedom: &str, pc: u64) -> Term {
        self.constant(terms, self.choices.get(freedom, pc).into(), 1)
    }

    fn constant(&mut self, terms: &mut Terms, value: u64, width: u32) -> Term {
        let constant = Term::constant(value.into(), width);
        if self.evaluator == Evaluator::Folding {
            return constant;
        }
        let variable = terms.fresh("input", width);
        self.bindings
            .extend(constant.as_constant().map(|value| (variable, value)));
        variable
    }
}

impl Semantics<'_> {
    /// `max_steps` is for each wave.
    pub fn run(
        &self,
        evaluator: Evaluator,
        code: &[u8],
        machine: &mut Machine,
        choices: &Choices,
        max_steps: u64,
    ) -> Result<(), Stop> {
        let mut changes = Vec::new();
        for wave in &mut machine.waves {
            let mut steps = 0;
            while !wave.halted && wave.pc < code.len() as u64 {
                if steps == max_steps {
                    return Err(Stop::StepLimit);
                }
                steps += 1;
                let bundle = self.fetch(code, wave.pc)?;
                let mut terms = Terms::new();
                let mut inputs = WaveInputs {
                    wave,
                    choices,
                    evaluator,
                    bindings: Vec::new(),
                    variables: FxHashMap::default(),
                };
                self.step(&bundle, wave.pc, &mut terms, &mut inputs, &mut changes)?;
                let results = changes.iter().map(|(_, term)| *term);
                let values: Vec<u128> = match evaluator {
                    Evaluator::Folding => results
                        .map(|term| term.as_constant().expect("constants fold"))
                        .collect(),
                    Evaluator::Solver => {
                        smt::evaluate(&terms, &results.collect::<Vec<_>>(), &inputs.bindings)
                    }
                };
                wave.pc += bundle.size as u64;
                for ((cell, _), value) in changes.iter().zip(values) {
                    store(wave, *cell, value as u64);
                }
            }
        }
        Ok(())
    }
}

fn store(wave: &mut Wave, cell: Cell, value: u64) {
    match cell {
        Cell::Scalar(index) => wave.scalars[usize::from(index)] = value as u32,
        Cell::Vector(register, lane) => wave.set_lane(register, lane.into(), value as u32),
        Cell::Scc => wave.scc = value != 0,
        Cell::NextPc => wave.pc = value,
        Cell::Halt => wave.halted = value != 0,
    }
}
