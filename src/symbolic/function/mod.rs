//! A compiled function, run for any one lane of a wave.
//!
//! The lane's path forks wherever it may be active or not, and paths meet again where it is active
//! on both. So a divergent branch gives the terms that the source's branch gives. What comes from
//! other lanes is free, unless it is provably the same in all of them. A proof therefore holds for the
//! wave, but a counterexample counts only once it has been replayed.

mod dependence;
mod entry;
mod instruction;
mod masks;
mod memory;
mod order;
mod path;
mod spills;
mod view;

use std::collections::{BTreeMap, BTreeSet};

use super::r600::Sequencer;
use super::{Cell, Semantics};
use crate::state::{EXEC, Stop};
use crate::term::{Decision, Decisions, Term, Terms};
use instruction::Front;
use masks::Masks;
use path::{Activity, Path, Place};
use spills::Spills;

pub use entry::Entry;
pub use memory::{LaneMemory, Touch};

/// In place of the address at which the function leaves.
pub const HALTED: u64 = u64::MAX;
/// Bounds the depth of terms, and so the stack.
const LONGEST_CODE: usize = 64 << 10;

#[derive(Default)]
pub struct Ending {
    /// For a lane that was not active at the entry, and for one that was.
    pub lanes: [LaneEnding; 2],
    pub memory: LaneMemory,
    /// What is not modelled, and when the code meets it.
    pub obstacles: Vec<(Term, String)>,
    /// Each freedom that it met, with its variable.
    pub choices: Vec<(String, Term)>,
    /// How far the wave reaches into its stack.
    pub stack_size: u64,
    /// The opcodes that kept the upper half of a register.
    pub half_writers: BTreeSet<String>,
}

pub struct LaneEnding {
    /// Those that were written.
    pub registers: BTreeMap<Cell, Term>,
    pub is_active: Term,
    /// The address at which it left the code.
    pub exit: Term,
}

impl Default for LaneEnding {
    fn default() -> LaneEnding {
        LaneEnding {
            registers: BTreeMap::new(),
            is_active: Term::FALSE,
            exit: Term::constant(HALTED.into(), 64),
        }
    }
}

struct Run<'r, 'a> {
    semantics: &'r Semantics<'a>,
    code: &'r [u8],
    entry: &'r mut Entry,
    decisions: Decisions,
    masks: Masks,
    spills: Spills,
    ending: Ending,
}

impl Semantics<'_> {
    /// The code is at address 0, and has no loop.
    pub fn call(&self, terms: &mut Terms, entry: &mut Entry, code: &[u8]) -> Result<Ending, Stop> {
        if code.len() > LONGEST_CODE {
            let most = LONGEST_CODE >> 10;
            return Err(Stop::Unsupported(format!("over {most} KiB of code")));
        }
        let mut run = Run {
            semantics: self,
            code,
            decisions: Decisions::default(),
            masks: Masks::new(entry.lane, entry.wave_size),
            spills: Spills::default(),
            ending: Ending::default(),
            entry,
        };
        run.all_paths(terms)?;
        Ok(run.ending)
    }
}

impl<'a> Run<'_, 'a> {
    fn all_paths(&mut self, terms: &mut Terms) -> Result<(), Stop> {
        let (is_r600, length) = (self.semantics.isa().is_r600(), self.code.len() as u64);
        let ranks = (!is_r600)
            .then(|| self.semantics.ranks(self.code))
            .transpose()?;
        let rank_of = |pc: u64| {
            ranks
                .as_ref()
                .map_or(Some(pc), |ranks| ranks.get(&pc).copied())
        };
        // Nothing on R600 turns on a lane that was not active.
        let starts = [true, false].into_iter().take(if is_r600 { 1 } else { 2 });
        let starts = Vec::from_iter(starts.map(|is_active| self.start(terms, is_active)));
        let mut pending = BTreeMap::from([((rank_of(0).unwrap_or(0), 0), starts)]);
        let mut ended: [Option<Path>; 2] = [None, None];
        while let Some(((rank, pc), paths)) = pending.pop_first() {
            for (path, next) in self.advance(terms, pc, paths)? {
                let inside = next.as_constant().filter(|next| *next < length.into());
                let Some(next) = inside.map(|next| next as u64) else {
                    self.leave(terms, &mut ended, path, next)?;
                    continue;
                };
                let next_rank = rank_of(next).filter(|next_rank| *next_rank > rank);
                let next_rank = next_rank.ok_or_else(|| Stop::Unsupported(order::LOOP.into()))?;
                let there = pending.entry((next_rank, next)).or_default();
                match there.iter_mut().find(|it| it.activity == path.activity) {
                    Some(alike) => self.merge(terms, alike, path)?,
                    None => there.push(path),
                }
            }
        }
        for (lane, path) in self.ending.lanes.iter_mut().zip(ended) {
            let written = path.into_iter().flat_map(|path| path.written);
            lane.registers
                .extend(written.filter_map(|(place, value)| match place {
                    Place::Cell(cell) => Some((cell, value)),
                    Place::Scratch(_) => None,
                }));
        }
        Ok(())
    }

    fn start(&mut self, terms: &mut Terms, is_active: bool) -> Path<'a> {
        let all = Term::ones(self.entry.wave_size);
        let exec = self.masks.fresh(terms, Term::bool(is_active), all, false);
        let words = (0..self.entry.wave_size / 32).map(|word| {
            let place = Place::Cell(Cell::Scalar(EXEC + word as u8));
            (place, terms.extract(exec, 32 * word + 31, 32 * word))
        });
        Path {
            condition: Decision::ALWAYS,
            activity: Activity {
                at_entry: is_active,
                now: is_active,
                outside_spills: is_active,
            },
            written: words.collect(),
            sequencer: (self.semantics.isa().is_r600()).then(|| Sequencer::new(true)),
        }
    }

    /// Any lane of the wave is on one of these paths, so together they show all that the wave writes.
    fn advance(
        &mut self,
        terms: &mut Terms,
        pc: u64,
        paths: Vec<Path<'a>>,
    ) -> Result<Vec<instruction::Successor<'a>>, Stop> {
        let mut front = Front {
            pc,
            active_paths: paths.iter().filter(|path| path.activity.now).count(),
            places: Vec::new(),
        };
        if self.code.is_empty() {
            let end = Term::zero(64);
            return Ok(paths.into_iter().map(|path| (path, end)).collect());
        }
        let all = Term::ones(self.entry.wave_size);
        let is_whole_wave = paths.iter().all(|path| self.exec(terms, path) == all);
        let mut successors = Vec::new();
        for path in paths {
            successors.extend(match path.sequencer {
                Some(_) => self.clause(terms, path, &mut front)?,
                None => self.instruction(terms, path, &mut front)?,
            });
        }
        for place in front.places.iter().filter(|_| !is_whole_wave) {
            for (path, _) in &mut successors {
                if let Some(value) = path.written.get_mut(place) {
                    self.spills.forget(terms, value);
                }
            }
        }
        Ok(successors)
    }

    fn leave(
        &mut self,
        terms: &mut Terms,
        ended: &mut [Option<Path<'a>>; 2],
        mut path: Path<'a>,
        exit: Term,
    ) -> Result<(), Stop> {
        let kind = usize::from(path.activity.at_entry);
        let is_this_way = match ended[kind] {
            Some(_) => self.decisions.term(terms, path.condition),
            None => Term::TRUE,
        };
        let lane = &mut self.ending.lanes[kind];
        lane.exit = terms.ite(is_this_way, exit, lane.exit);
        lane.is_active = terms.ite(is_this_way, Term::bool(path.activity.now), lane.is_active);
        path.sequencer = None;
        match &mut ended[kind] {
            Some(earlier) => self.merge(terms, earlier, path),
            none => {
                *none = Some(path);
                Ok(())
            }
        }
    }
}
