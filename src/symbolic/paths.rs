//! Code with branches, from a state about which little is known.
//!
//! The path that is furthest behind runs first, and paths that reach one address are merged, so
//! code without loops is run once, whatever its branches.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::inputs::{Access, Cell, Inputs, Obstacle};
use super::memory::SPACES;
use super::{Memory, Semantics, Start};
use crate::codec::Bundle;
use crate::spec::{Place, Space};
use crate::state::{Choices, Stop};
use crate::term::{Array, Node, Term, Terms};

/// A loop is unrolled while its branch is known, and so often where it is not.
const MOST_STEPS: usize = 100_000;
const MOST_OPEN_TURNS: u32 = 4;

/// How a run ends.
pub struct Ending {
    /// Those that it has written.
    cells: Cells,
    /// An [`Exit`]'s two bits, then its address.
    pub exit: Term,
    /// When it was still in a loop, and so is not described.
    pub unexplored: Term,
    pub memory: Memory,
    /// With one lane, its stores, which `memory` then lacks.
    pub stores: Vec<LaneStore>,
    /// Each freedom that it met, with the address and the variable.
    pub choices: Vec<(String, u64, Term)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// At the end of the code, or so far beyond it.
    Onward,
    Halt,
    /// To an address before the code, or to one that a register gives.
    Elsewhere,
}

/// Other lanes may write the same bytes. So what a load gives after a store is left free, though
/// it is the same in runs whose stores have been the same.
#[derive(Clone, Copy, Debug)]
pub struct LaneStore {
    pub access: Access,
    pub value: Term,
    /// How many instructions stored to its space before.
    pub epoch: u32,
}

/// A term in place of a modifier or a constant operand: its instruction's address, and its name.
pub type Slots = [(u64, String, Term)];
type Cells = FxHashMap<Cell, Term>;

struct Path {
    condition: Term,
    cells: Cells,
}

struct Runner<'a> {
    start: &'a mut Start,
    slots: &'a Slots,
    path: Path,
    ending: Ending,
    /// For each space, twice the instructions that have stored, and one more within the next.
    phases: [u32; 3],
}

impl Exit {
    pub fn term(self, terms: &mut Terms, address: Term) -> Term {
        terms.concat(Term::constant(self as u128, 2), address)
    }
}

impl Ending {
    pub fn get(&self, terms: &mut Terms, start: &mut Start, cell: Cell) -> Term {
        (self.cells.get(&cell).copied()).unwrap_or_else(|| start.get(terms, cell))
    }

    /// The choices for a replay, given the value of any term.
    pub fn settled(&self, value: impl Fn(Term) -> u128) -> Choices {
        let mut choices = Choices::default();
        for (freedom, pc, term) in self.choices.iter().filter(|(.., term)| value(*term) != 0) {
            choices.set(freedom, Some(*pc), value(*term) as u64);
        }
        choices
    }
}

impl Semantics<'_> {
    pub fn explore(
        &self,
        terms: &mut Terms,
        start: &mut Start,
        code: &[u8],
        slots: &Slots,
    ) -> Result<Ending, Stop> {
        let new_path = |condition| Path {
            condition,
            cells: Cells::default(),
        };
        let mut runner = Runner {
            start,
            slots,
            path: new_path(Term::TRUE),
            ending: Ending {
                cells: Cells::default(),
                exit: Term::zero(66),
                unexplored: Term::FALSE,
                memory: Memory::default(),
                stores: Vec::new(),
                choices: Vec::new(),
            },
            phases: [0; 3],
        };
        let mut pending = BTreeMap::from([(0, new_path(Term::TRUE))]);
        let (mut ended, mut turns, mut steps) = (None, FxHashMap::default(), 0);
        let length = code.len() as u64;
        while let Some((pc, path)) = pending.pop_first() {
            let mut leaves =
                |runner: &mut Runner, terms: &mut Terms, path: Path, exit: Exit, address| {
                    let exit = exit.term(terms, address);
                    runner.ending.exit = match ended {
                        Some(_) => terms.ite(path.condition, exit, runner.ending.exit),
                        None => exit,
                    };
                    ended = Some(runner.merge(terms, path, ended.take()));
                };
            if pc >= length {
                let (exit, address) = match pc.cast_signed() {
                    0.. => (Exit::Onward, pc - length),
                    _ => (Exit::Elsewhere, pc),
                };
                leaves(
                    &mut runner,
                    terms,
                    path,
                    exit,
                    Term::constant(address.into(), 64),
                );
                continue;
            }
            steps += 1;
            if steps > MOST_STEPS {
                return Err(Stop::StepLimit);
            }
            let bundle = self.fetch(code, pc)?;
            runner.path = path;
            let next = runner.step(self, terms, &bundle, pc)?;
            let Path {
                condition,
                mut cells,
            } = std::mem::replace(&mut runner.path, new_path(Term::FALSE));
            let Some(next) = next else {
                leaves(
                    &mut runner,
                    terms,
                    Path { condition, cells },
                    Exit::Halt,
                    Term::zero(64),
                );
                continue;
            };
            let mut targets = targets(terms, next);
            while let Some((is_taken, target)) = targets.pop() {
                let path = Path {
                    condition: terms.and(condition, is_taken),
                    cells: if targets.is_empty() {
                        std::mem::take(&mut cells)
                    } else {
                        cells.clone()
                    },
                };
                if path.condition == Term::FALSE {
                    continue;
                }
                let Some(address) = target.as_constant().map(|address| address as u64) else {
                    leaves(&mut runner, terms, path, Exit::Elsewhere, target);
                    continue;
                };
                let turns: &mut u32 = turns.entry(pc).or_default();
                *turns += u32::from(address <= pc && path.condition != Term::TRUE);
                if address <= pc && *turns > MOST_OPEN_TURNS {
                    runner.ending.unexplored = terms.or(runner.ending.unexplored, path.condition);
                } else {
                    let merged = runner.merge(terms, path, pending.remove(&address));
                    pending.insert(address, merged);
                }
            }
        }
        runner.ending.cells = ended.map(|path| path.cells).unwrap_or_default();
        Ok(runner.ending)
    }
}

/// The two ways of a branch, each with its condition, or else the one.
fn targets(terms: &mut Terms, next: Term) -> Vec<(Term, Term)> {
    match terms.node(next) {
        Some(Node::Ite(condition, taken, otherwise)) => {
            vec![(condition, taken), (terms.not(condition), otherwise)]
        }
        _ => vec![(Term::TRUE, next)],
    }
}

impl Runner<'_> {
    /// Gives the next address, unless the wave halts.
    fn step(
        &mut self,
        semantics: &Semantics<'_>,
        terms: &mut Terms,
        bundle: &Bundle<'_>,
        pc: u64,
    ) -> Result<Option<Term>, Stop> {
        let inst = bundle.insts[0];
        let refuse =
            |what: &str| Stop::Unsupported(format!("`{inst}`: a proof cannot follow {what}"));
        let meaning = semantics.meaning(inst.form).map_err(Stop::Unsupported)?;
        let keeps_address = |(place, _): &(Place, usize)| {
            place.operand().is_some() && meaning.reads(&Place::NextPc)
        };
        if meaning.writes.iter().any(keeps_address) && !inst.opcode().starts_with("s_subvector") {
            return Err(refuse("an address of the code into a register"));
        }
        let stores =
            SPACES.map(|space| u32::from(meaning.stores.iter().any(|store| store.space == space)));
        let advance = |phases: &mut [u32; 3]| {
            *phases = std::array::from_fn(|space| phases[space] + stores[space])
        };
        let mut changes = Vec::new();
        advance(&mut self.phases);
        semantics.step(bundle, pc, terms, self, &mut changes)?;
        advance(&mut self.phases);
        let mut next = Some(Term::constant((pc + bundle.size as u64).into(), 64));
        for (cell, value) in changes {
            match cell {
                Cell::NextPc => next = Some(value),
                Cell::Halt if value == Term::TRUE => return Ok(None),
                Cell::Halt => return Err(refuse("a halt that is not certain")),
                Cell::Arrives | Cell::Waits => return Err(refuse("a barrier")),
                _ => drop(self.path.cells.insert(cell, value)),
            }
        }
        Ok(next)
    }

    /// No state satisfies both paths' conditions.
    fn merge(&mut self, terms: &mut Terms, mut path: Path, other: Option<Path>) -> Path {
        let Some(other) = other else {
            return path;
        };
        for cell in other.cells.keys() {
            path.cells
                .entry(*cell)
                .or_insert_with(|| self.start.get(terms, *cell));
        }
        for (cell, value) in &mut path.cells {
            let otherwise = other.cells.get(cell).copied();
            let otherwise = otherwise.unwrap_or_else(|| self.start.get(terms, *cell));
            *value = terms.ite(path.condition, *value, otherwise);
        }
        path.condition = terms.or(path.condition, other.condition);
        path
    }

    fn on_path(&self, terms: &mut Terms, access: Access) -> Access {
        let guard = terms.and(access.guard, self.path.condition);
        Access { guard, ..access }
    }
}

impl Inputs for Runner<'_> {
    fn read(&mut self, terms: &mut Terms, cell: Cell) -> Term {
        let written = self.path.cells.get(&cell).copied();
        written.unwrap_or_else(|| self.start.get(terms, cell))
    }

    fn choice(&mut self, terms: &mut Terms, freedom: &str, pc: u64, width: u32) -> Term {
        let choice = terms.fresh(freedom, width);
        self.ending.choices.push((freedom.to_owned(), pc, choice));
        choice
    }

    fn slot(&mut self, terms: &mut Terms, pc: u64, name: &str, width: u32) -> Option<Term> {
        let (.., value) = self
            .slots
            .iter()
            .find(|(at, own, _)| *at == pc && own == name)?;
        Some(match width > value.width() {
            true => terms.sign_extend(*value, width),
            false => terms.resize(*value, width),
        })
    }

    fn only_lane(&self) -> Option<Term> {
        self.start.lane
    }

    fn other_lanes(&mut self, terms: &mut Terms, own: Term) -> Term {
        self.start.elsewhere(terms, [own, Term::FALSE], own.width())
    }

    fn in_other_lane(&mut self, terms: &mut Terms, own: Term, lane: Term) -> Term {
        self.start.elsewhere(terms, [own, lane], 32)
    }

    fn load(&mut self, terms: &mut Terms, access: Access, bits: u32) -> Result<Term, Obstacle> {
        let access = self.on_path(terms, access);
        let value = self.ending.memory.load(terms, access, bits);
        let phase = self.phases[access.space as usize];
        if self.start.lane.is_none() || phase == 0 {
            return Ok(value);
        }
        let key = Term::constant((phase << 2 | access.space as u32).into(), 32);
        let address = terms.zero_extend(access.address, 64);
        let address = terms.concat(key, address);
        let value = Array::new("after_stores").load(terms, address, bits);
        Ok(terms.ite(access.guard, value, Term::zero(bits)))
    }

    fn store(&mut self, terms: &mut Terms, access: Access, value: Term) -> Result<(), Obstacle> {
        let access = self.on_path(terms, access);
        if self.start.lane.is_none() {
            self.ending.memory.store(terms, access, value);
            return Ok(());
        }
        if access.space == Space::Global {
            // It faults where a load would.
            self.ending.memory.load(terms, access, value.width());
        }
        let epoch = self.phases[access.space as usize] / 2;
        self.ending.stores.push(LaneStore {
            access,
            value,
            epoch,
        });
        Ok(())
    }

    fn stop_if(
        &mut self,
        terms: &mut Terms,
        condition: Term,
        obstacle: Obstacle,
    ) -> Result<(), Obstacle> {
        match (terms.and(condition, self.path.condition), obstacle) {
            (Term::FALSE, _) => {}
            (Term::TRUE, obstacle @ Obstacle::Unmodelled(_)) => return Err(obstacle),
            (condition, obstacle) => self.ending.memory.stop_if(terms, condition, obstacle),
        }
        Ok(())
    }
}
