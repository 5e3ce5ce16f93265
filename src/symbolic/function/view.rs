//! What an instruction sees of the wave, on one path.

use super::Run;
use super::path::{Path, Place};
use crate::spec::Space;
use crate::state::{SCRATCH_BASE, r600};
use crate::symbolic::inputs::{Access, Cell, Inputs, Obstacle};
use crate::term::{Term, Terms};

pub struct View<'v, 'r, 'a> {
    pub run: &'v mut Run<'r, 'a>,
    pub path: &'v mut Path<'a>,
    /// Every lane that is active at this instruction is on this path. So a value that depends only on
    /// what is uniform is the same in all of them.
    pub has_all_active_lanes: bool,
    pub reads_first_lane: bool,
    /// Those that the step has written.
    pub places: &'v mut Vec<Place>,
    pub has_read_scratch: bool,
    /// A boolean that has to be settled before the instruction can run.
    pub undecided: Option<Term>,
}

enum Region {
    Arguments(u64),
    /// By its address in the first lane.
    Stack(u64),
    Shared,
    Unmodelled(&'static str),
}

impl View<'_, '_, '_> {
    fn simplified(&mut self, terms: &mut Terms, boolean: Term) -> Term {
        let decision = self.run.decisions.of(terms, boolean);
        (self.run.decisions.value(decision, self.path.condition)).map_or(boolean, Term::bool)
    }

    fn on_path(&mut self, terms: &mut Terms, boolean: Term) -> Term {
        let condition = self.run.decisions.term(terms, self.path.condition);
        terms.and(boolean, condition)
    }

    fn refuse_if(&mut self, terms: &mut Terms, condition: Term, what: String) {
        let condition = self.simplified(terms, condition);
        if condition != Term::FALSE {
            let condition = self.on_path(terms, condition);
            self.run.ending.obstacles.push((condition, what));
        }
    }

    fn region(&mut self, terms: &mut Terms, access: Access, bytes: u32) -> Region {
        let Access { space, address, .. } = access;
        let entry = &mut *self.run.entry;
        let constant = address.as_constant().map(|address| address as u64);
        match (space, constant) {
            (Space::Gds, _) => return Region::Unmodelled("GDS"),
            (Space::Lds, _) => return Region::Shared,
            (_, Some(at)) if entry.argument_addresses.contains(&at) => {
                return Region::Arguments(at);
            }
            _ => {}
        }
        if self.run.semantics.isa().is_r600() {
            let (base, offset) = terms.base_and_offset(address);
            let window = terms
                .extract(base, 63, 32)
                .as_constant()
                .map(|it| it + (offset >> 32));
            return match window == Some((r600::GLOBAL >> 32).into()) {
                true => Region::Shared,
                false => Region::Unmodelled("a buffer other than global memory"),
            };
        }
        if !entry.dependence.involves_lane(terms, address) {
            return Region::Shared;
        }
        let Some(by_lane) = entry.dependence.by_lane(terms, address) else {
            return Region::Unmodelled("scratch at an address that is not known");
        };
        let (first, row) = (by_lane[0] as u64, 4 * u64::from(entry.wave_size));
        let is_interleaved =
            (by_lane.iter().zip(0..)).all(|(at, lane)| *at == by_lane[0] + 4 * lane);
        let is_in_word = first.wrapping_sub(SCRATCH_BASE) % row + u64::from(bytes) <= 4;
        if !(is_interleaved && is_in_word && entry.stack.contains(&first)) {
            return Region::Unmodelled("scratch outside the function's own stack");
        }
        let size = &mut self.run.ending.stack_size;
        *size = (first - entry.stack.start + row).max(*size);
        Region::Stack(first)
    }

    /// Only a lane that was active at the entry runs the function.
    fn shared(&mut self, terms: &mut Terms, access: Access) -> Option<Access> {
        let guard = self.on_path(terms, access.guard);
        self.path
            .activity
            .at_entry
            .then_some(Access { guard, ..access })
    }
}

impl Inputs for View<'_, '_, '_> {
    fn read(&mut self, terms: &mut Terms, cell: Cell) -> Term {
        self.run.value(terms, self.path, Place::Cell(cell))
    }

    fn choice(&mut self, terms: &mut Terms, freedom: &str, _pc: u64, width: u32) -> Term {
        // To the solver, an approximate function is already any function.
        if freedom == "approximation" {
            return Term::zero(width);
        }
        let choice = self.run.entry.variable(terms, freedom, width, true);
        self.run.ending.choices.push((freedom.into(), choice));
        choice
    }

    fn only_lane(&self) -> Option<Term> {
        Some(self.run.entry.lane)
    }

    fn decided(&mut self, terms: &mut Terms, term: Term) -> Term {
        let run = &mut *self.run;
        let term = (run.masks).with_tests_by_lane(terms, &mut run.decisions, term);
        let term = terms.replace(term, |terms, term, _| {
            let simplified = (term.width() == 1).then(|| self.simplified(terms, term))?;
            (simplified != term).then_some(simplified)
        });
        let mut parts = terms.reachable(&[term]).into_iter().map(|(part, _)| part);
        let last = parts.rfind(|part| part.width() == 1);
        self.undecided = last.filter(|last| self.simplified(terms, *last) == *last);
        term
    }

    fn lane_bit(&mut self, terms: &mut Terms, mask: Term, _lane: Term) -> Term {
        let bit = self.run.masks.own_bit(terms, mask);
        self.simplified(terms, bit)
    }

    fn lane_mask(&mut self, terms: &mut Terms, own: Term, lanes: Term) -> Term {
        let is_uniform = self.has_all_active_lanes && self.run.entry.is_uniform(terms, own);
        self.run.masks.fresh(terms, own, lanes, is_uniform)
    }

    fn in_lane(&mut self, terms: &mut Terms, register: u16, lane: Term, _wave_size: u32) -> Term {
        let own = self.read(terms, Cell::Vector(register, 0));
        let is_alike = self.reads_first_lane && self.has_all_active_lanes;
        if is_alike && self.run.entry.is_uniform(terms, own) {
            return own;
        }
        let spilled = (lane.as_constant()).and_then(|lane| self.run.spills.read(own, lane as u32));
        spilled.unwrap_or_else(|| terms.fresh("other_lane", 32))
    }

    fn size(&mut self, _terms: &mut Terms, _space: Space) -> Term {
        Term::constant(self.run.entry.lds_size.into(), 32)
    }

    fn load(&mut self, terms: &mut Terms, mut access: Access, bits: u32) -> Result<Term, Obstacle> {
        access.guard = self.run.entry.dependence.settled(terms, access.guard);
        let value = match self.region(terms, access, bits / 8) {
            Region::Arguments(at) => self.run.entry.argument(terms, at, bits),
            Region::Stack(at) => {
                self.has_read_scratch = true;
                let word = self.run.value(terms, self.path, Place::Scratch(at & !3));
                let low = 8 * (at % 4) as u32;
                terms.extract(word, low + bits - 1, low)
            }
            Region::Shared => match self.shared(terms, access) {
                Some(on_path) if self.path.activity.now => {
                    self.run.ending.memory.load(terms, on_path, bits)
                }
                // A scalar load, for the sake of other lanes.
                _ => (self.run.ending.memory).peek(terms, access.space, access.address, bits),
            },
            Region::Unmodelled(what) => {
                self.refuse_if(terms, access.guard, format!("a load from {what}"));
                Term::zero(bits)
            }
        };
        Ok(terms.ite(access.guard, value, Term::zero(bits)))
    }

    fn store(
        &mut self,
        terms: &mut Terms,
        mut access: Access,
        value: Term,
    ) -> Result<(), Obstacle> {
        access.guard = self.run.entry.dependence.settled(terms, access.guard);
        let what = match self.region(terms, access, value.width() / 8) {
            Region::Stack(at) => {
                let place = Place::Scratch(at & !3);
                let old = self.run.value(terms, self.path, place);
                let (low, mut word) = (8 * (at % 4) as u32, value);
                if low > 0 {
                    let below = terms.resize(old, low);
                    word = terms.concat(word, below);
                }
                if word.width() < 32 {
                    let above = terms.extract(old, 31, word.width());
                    word = terms.concat(above, word);
                }
                (self.path.written).insert(place, terms.ite(access.guard, word, old));
                self.places.push(place);
                return Ok(());
            }
            Region::Shared => match self.shared(terms, access) {
                Some(on_path) => {
                    self.run.ending.memory.store(terms, on_path, value);
                    return Ok(());
                }
                None => "memory, by a lane that was not active",
            },
            Region::Arguments(_) => "the arguments",
            Region::Unmodelled(what) => what,
        };
        self.refuse_if(terms, access.guard, format!("a store to {what}"));
        Ok(())
    }

    fn stop_if(
        &mut self,
        terms: &mut Terms,
        condition: Term,
        obstacle: Obstacle,
    ) -> Result<(), Obstacle> {
        let what = match &obstacle {
            Obstacle::Unmodelled(_) if condition == Term::TRUE => return Err(obstacle),
            Obstacle::Unmodelled(what) => what.clone(),
            Obstacle::Fault(why) => format!("a fault: {why}"),
            Obstacle::Absent(address) => format!("a fault at {address:#x}"),
        };
        let condition = self.run.entry.dependence.settled(terms, condition);
        self.refuse_if(terms, condition, what);
        Ok(())
    }
}
