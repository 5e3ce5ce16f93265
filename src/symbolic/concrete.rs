//! Runs a concrete workgroup through the spec.

use super::Semantics;
use super::inputs::Cell;
use super::r600::Sequencer;
use super::values::{ConcreteInputs, Evaluator, Memory};
use crate::state::{Choices, Machine, Stop, Wave};
use crate::term::Terms;

/// How far a wave has come.
#[derive(Default)]
struct Progress<'a> {
    steps: u64,
    /// How often it has arrived at the barrier, and how often it has waited there.
    arrivals: u64,
    waits: u64,
    /// Only on R600.
    sequencer: Option<Sequencer<'a>>,
}

struct Run<'a> {
    semantics: &'a Semantics<'a>,
    evaluator: Evaluator,
    code: &'a [u8],
    choices: &'a Choices,
    max_steps: u64,
    /// Where it is given, all memory is there and reads as 0, and each access is listed.
    touched: Option<&'a mut Vec<(u64, usize)>>,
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
        let mut run = Run {
            semantics: self,
            evaluator,
            code,
            choices,
            max_steps,
            touched: None,
        };
        run.workgroup(machine)
    }

    /// The address and length of each global access that finds no memory, if those read as 0.
    pub fn touched(
        &self,
        code: &[u8],
        machine: &Machine,
        choices: &Choices,
        max_steps: u64,
    ) -> Vec<(u64, usize)> {
        let mut touched = Vec::new();
        let mut run = Run {
            semantics: self,
            evaluator: Evaluator::Folding,
            code,
            choices,
            max_steps,
            touched: Some(&mut touched),
        };
        // What it touched before a stop is wanted all the same.
        let _ = run.workgroup(&mut machine.clone());
        touched
    }
}

impl<'a> Run<'a> {
    /// Each wave runs in turn, until it ends or has to wait for the others.
    fn workgroup(&mut self, machine: &mut Machine) -> Result<(), Stop> {
        let is_r600 = self.semantics.isa().is_r600();
        let start = |_| Progress {
            sequencer: is_r600.then(|| Sequencer::new(machine.is_program)),
            ..Progress::default()
        };
        let mut progress = Vec::from_iter(machine.waves.iter().map(start));
        let length = self.code.len() as u64;
        let has_ended = |wave: &Wave| wave.halted || wave.pc >= length;
        // RDNA4 §5.6: a wave on its own has no barrier.
        let is_alone = machine.waves.len() == 1;
        loop {
            let running = machine
                .waves
                .iter()
                .zip(&progress)
                .filter(|(wave, _)| !has_ended(wave));
            let Some(completed) = running.map(|(_, progress)| progress.arrivals).min() else {
                return Ok(());
            };
            let mut is_stuck = true;
            for (index, progress) in progress.iter_mut().enumerate() {
                while !has_ended(&machine.waves[index]) && (is_alone || progress.waits <= completed)
                {
                    self.step(machine, index, progress)?;
                    is_stuck = false;
                }
            }
            if is_stuck {
                return Err(Stop::Fault("the waves wait at a barrier for ever".into()));
            }
        }
    }

    fn step(
        &mut self,
        machine: &mut Machine,
        index: usize,
        progress: &mut Progress<'a>,
    ) -> Result<(), Stop> {
        if progress.steps == self.max_steps {
            return Err(Stop::StepLimit);
        }
        progress.steps += 1;
        let Machine {
            waves,
            global,
            lds,
            gds,
            ..
        } = machine;
        let wave = &mut waves[index];
        let memory = Memory {
            global,
            lds,
            gds,
            touched: self.touched.as_deref_mut(),
        };
        let mut inputs = ConcreteInputs::new(self.evaluator, wave, memory, self.choices);
        let (terms, mut changes) = (&mut Terms::new(), Vec::new());
        let (semantics, place) = (self.semantics, (self.code, wave.pc));
        let next_pc = match &mut progress.sequencer {
            Some(sequencer) => {
                sequencer.step(semantics, place, terms, &mut inputs, &mut changes)?
            }
            None => {
                let bundle = semantics.fetch(self.code, wave.pc)?;
                semantics.step(&bundle, wave.pc, terms, &mut inputs, &mut changes)?;
                wave.pc + bundle.size as u64
            }
        };
        let values = inputs.settle(terms, changes.iter().map(|(_, term)| *term))?;
        wave.pc = next_pc;
        for ((cell, _), value) in changes.iter().zip(values) {
            match *cell {
                Cell::Scalar(index) => wave.scalars[usize::from(index)] = value as u32,
                Cell::Vector(register, lane) => wave.set_lane(register, lane.into(), value as u32),
                Cell::Scc => wave.scc = value != 0,
                Cell::NextPc => wave.pc = value as u64,
                Cell::Halt => wave.halted = value != 0,
                Cell::Arrives => progress.arrivals += value as u64,
                Cell::Waits => progress.waits += value as u64,
            }
        }
        Ok(())
    }
}
