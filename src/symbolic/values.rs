//! The inputs of one step of a concrete wave, and the values of its terms.

use rustc_hash::{FxHashMap, FxHashSet};

use super::inputs::{Access, Cell, Inputs, Obstacle};
use super::memory::SPACES;
use crate::smt::{self, Model};
use crate::spec::Space;
use crate::state::{Choices, Global, Stop, Wave};
use crate::term::{Array, Term, Terms};

/// Who computes the value of the spec's terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evaluator {
    /// The project's own constant folding.
    Folding,
    /// z3. Every input is a variable, so the terms are those that a proof would be given.
    Solver,
}

pub struct Memory<'a> {
    pub global: &'a Global,
    pub lds: &'a mut [u8],
    pub gds: &'a mut [u8],
    /// Takes the global accesses that would fault.
    pub touched: Option<&'a mut Vec<(u64, usize)>>,
}

pub struct ConcreteInputs<'a> {
    wave: &'a Wave,
    memory: Memory<'a>,
    choices: &'a Choices,
    evaluator: Evaluator,
    model: Model,
    variables: FxHashMap<Cell, Term>,
    /// Addresses and guards are needed at once, so they are folded. z3 confirms them at the end.
    folded: Vec<(Term, u128)>,
    /// Memory as z3 sees it, and the bytes of it that the step has met.
    arrays: [Array; 3],
    met: FxHashSet<(usize, u64)>,
}

impl<'a> ConcreteInputs<'a> {
    pub fn new(
        evaluator: Evaluator,
        wave: &'a Wave,
        memory: Memory<'a>,
        choices: &'a Choices,
    ) -> Self {
        ConcreteInputs {
            wave,
            memory,
            choices,
            evaluator,
            model: Model::default(),
            variables: FxHashMap::default(),
            folded: Vec::new(),
            arrays: SPACES.map(|space| Array::new(space.name())),
            met: FxHashSet::default(),
        }
    }

    /// The values of the step's results.
    pub fn settle(
        self,
        terms: &Terms,
        results: impl Iterator<Item = Term>,
    ) -> Result<Vec<u128>, Stop> {
        if self.evaluator == Evaluator::Folding {
            return Ok(results
                .map(|term| term.as_constant().expect("constants fold"))
                .collect());
        }
        let roots = self.folded.iter().map(|(term, _)| *term).chain(results);
        let mut folded = smt::evaluate_in(terms, &Vec::from_iter(roots), &self.model);
        let values = folded.split_off(self.folded.len());
        match self
            .folded
            .iter()
            .zip(folded)
            .find(|((_, own), other)| own != other)
        {
            Some(((_, own), other)) => Err(Stop::Fault(format!(
                "z3 gives {other:#x} for a term that folds to {own:#x}"
            ))),
            None => Ok(values),
        }
    }

    fn input(&mut self, terms: &mut Terms, value: u128, width: u32) -> Term {
        let constant = Term::constant(value, width);
        let (Evaluator::Solver, Some(value)) = (self.evaluator, constant.as_constant()) else {
            return constant;
        };
        let variable = terms.fresh("input", width);
        self.model.set(variable, value);
        variable
    }

    fn value(&mut self, terms: &mut Terms, term: Term) -> u128 {
        term.as_constant().unwrap_or_else(|| {
            let value = self.model.evaluate(terms, term);
            self.folded.push((term, value));
            value
        })
    }
}

impl Memory<'_> {
    fn share(&mut self, space: Space) -> Option<&mut [u8]> {
        match space {
            Space::Global => None,
            Space::Lds => Some(self.lds),
            Space::Gds => Some(self.gds),
        }
    }

    fn read(&mut self, space: Space, address: u64, bytes: &mut [u8]) -> Result<(), Obstacle> {
        let Some(share) = self.share(space) else {
            let outcome = self.global.read(address, bytes);
            return self.judge(outcome, address, bytes.len());
        };
        let present = share.iter().skip(address as usize);
        bytes
            .iter_mut()
            .zip(present)
            .for_each(|(byte, old)| *byte = *old);
        Ok(())
    }

    fn write(&mut self, space: Space, address: u64, bytes: &[u8]) -> Result<(), Obstacle> {
        let Some(share) = self.share(space) else {
            let outcome = self.global.write(address, bytes);
            return self.judge(outcome, address, bytes.len());
        };
        let present = share.iter_mut().skip(address as usize);
        present.zip(bytes).for_each(|(old, byte)| *old = *byte);
        Ok(())
    }

    fn judge(
        &mut self,
        outcome: Result<(), u64>,
        address: u64,
        length: usize,
    ) -> Result<(), Obstacle> {
        match (outcome, &mut self.touched) {
            (Ok(()), _) => {}
            (Err(_), Some(touched)) => touched.push((address, length)),
            (Err(absent), None) => return Err(Obstacle::Absent(absent)),
        }
        Ok(())
    }
}

impl Inputs for ConcreteInputs<'_> {
    fn read(&mut self, terms: &mut Terms, cell: Cell) -> Term {
        let (value, width) = match cell {
            Cell::Scalar(index) => (self.wave.scalars[usize::from(index)], 32),
            Cell::Vector(register, lane) => (self.wave.lane(register, lane.into()), 32),
            Cell::Scc => (self.wave.scc.into(), 1),
            _ => unreachable!("{cell:?} is only written"),
        };
        if self.evaluator == Evaluator::Folding {
            return Term::constant(value.into(), width);
        }
        if let Some(variable) = self.variables.get(&cell) {
            return *variable;
        }
        let variable = self.input(terms, value.into(), width);
        self.variables.insert(cell, variable);
        variable
    }

    fn choice(&mut self, terms: &mut Terms, freedom: &str, pc: u64, width: u32) -> Term {
        let value = match width {
            1 => self.choices.get(freedom, pc).into(),
            _ => self.choices.value(freedom, pc),
        };
        self.input(terms, value.into(), width)
    }

    fn constant(&mut self, terms: &mut Terms, value: u64, width: u32) -> Term {
        self.input(terms, value.into(), width)
    }

    fn known(&mut self, terms: &mut Terms, term: Term) -> Option<u128> {
        Some(self.value(terms, term))
    }

    fn size(&mut self, terms: &mut Terms, space: Space) -> Term {
        let size = self.memory.share(space).map_or(0, |share| share.len());
        self.input(terms, size as u128, 32)
    }

    fn load(&mut self, terms: &mut Terms, access: Access, bits: u32) -> Result<Term, Obstacle> {
        if self.value(terms, access.guard) == 0 {
            return Ok(Term::zero(bits));
        }
        let (space, address) = (access.space, self.value(terms, access.address) as u64);
        let mut bytes = [0; 16];
        let loaded = &mut bytes[..bits as usize / 8];
        self.memory.read(space, address, loaded)?;
        if self.evaluator == Evaluator::Folding {
            return Ok(Term::constant(u128::from_le_bytes(bytes), bits));
        }
        for (byte, address) in loaded.iter().zip(address..) {
            if self.met.insert((space as usize, address)) {
                self.model.set_byte(space.name(), address.into(), *byte);
            }
        }
        Ok(self.arrays[space as usize].load(terms, access.address, bits))
    }

    fn store(&mut self, terms: &mut Terms, access: Access, value: Term) -> Result<(), Obstacle> {
        if self.value(terms, access.guard) == 0 {
            return Ok(());
        }
        let (space, address) = (access.space, self.value(terms, access.address) as u64);
        let (bytes, length) = (self.value(terms, value).to_le_bytes(), value.width() / 8);
        (self.memory).write(space, address, &bytes[..length as usize])?;
        let size = self.memory.share(space).map(|share| share.len() as u64);
        let room = size.map_or(u64::MAX, |size| size.saturating_sub(address));
        if self.evaluator == Evaluator::Solver && room > 0 {
            let kept = terms.extract(value, 8 * room.min(length.into()) as u32 - 1, 0);
            let stored = (address..).take(length as usize);
            self.met.extend(stored.map(|at| (space as usize, at)));
            self.arrays[space as usize].store(terms, Term::TRUE, access.address, kept);
        }
        Ok(())
    }
}
