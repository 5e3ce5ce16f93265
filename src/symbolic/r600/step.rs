//! What all kinds of instruction share: lanes, registers, and running a meaning for one lane.

use super::flow::Flow;
use crate::codec::Inst;
use crate::spec::{Meaning, Place, Request};
use crate::state::r600::GPR_COUNT;
use crate::state::{FLAT_SCRATCH, MODE, MOST_LANES, Stop};
use crate::symbolic::evaluation::Evaluation;
use crate::symbolic::inputs::{Access, Cell, Inputs, Obstacle};
use crate::symbolic::{LANE_ORDER, Semantics};
use crate::term::{Term, Terms};

/// Rounding, denormals and the DX10 clamp. There is no IEEE mode.
const MODE_BITS: u128 = 0x1ff;
const UNDEFINED: &str = "r600_undefined";

pub(super) struct Step<'s, 'a, I> {
    pub semantics: &'s Semantics<'a>,
    pub terms: &'s mut Terms,
    pub inputs: &'s mut I,
    pub changes: &'s mut Vec<(Cell, Term)>,
    pub pc: u64,
    /// The lane that is running, for the message of a fault.
    lane: Option<usize>,
    evaluation: Evaluation,
}

#[derive(Clone, Copy)]
pub(super) struct Lane {
    /// Where its cells are.
    pub index: usize,
    pub number: Term,
    pub is_active: Term,
}

/// An instruction, with the values that are the same in each of its lanes.
pub(super) struct Issue<'s> {
    pub meaning: &'s Meaning,
    uniform: Vec<Option<Term>>,
}

/// What one lane assigns.
pub(super) struct Assigned<'s> {
    meaning: &'s Meaning,
    results: Vec<Term>,
}

pub(super) fn unmodelled(what: impl Into<String>) -> Obstacle {
    Obstacle::Unmodelled(what.into())
}

pub(super) fn fault(why: &str) -> Obstacle {
    Obstacle::Fault(why.into())
}

pub(super) fn assigns(meaning: &Meaning, state: &str) -> bool {
    let is_it = |(place, _): &(Place, usize)| matches!(place, Place::State(name) if name == state);
    meaning.writes.iter().any(is_it)
}

/// The register `offset` after `base`, unless that is out of bounds.
pub(super) fn displaced(base: u32, offset: u32) -> Option<u32> {
    Some(base.wrapping_add(offset)).filter(|register| *register < GPR_COUNT)
}

impl Assigned<'_> {
    pub fn all(&self) -> impl Iterator<Item = (&Place, Term)> {
        (self.meaning.writes.iter()).map(|(place, result)| (place, self.results[*result]))
    }

    pub fn state(&self, state: &str) -> Option<Term> {
        let is_it =
            |(place, _): &(&Place, Term)| matches!(place, Place::State(name) if name == state);
        self.all().find(is_it).map(|(_, value)| value)
    }

    /// No opcode has two outputs.
    pub fn output(&self) -> Option<Term> {
        let output = self
            .all()
            .find(|(place, _)| matches!(place, Place::Operand(_)));
        output.map(|(_, value)| value)
    }
}

impl<'s, 'a, I: Inputs> Step<'s, 'a, I> {
    pub fn new(
        semantics: &'s Semantics<'a>,
        terms: &'s mut Terms,
        inputs: &'s mut I,
        changes: &'s mut Vec<(Cell, Term)>,
        pc: u64,
    ) -> Self {
        Step {
            semantics,
            terms,
            inputs,
            changes,
            pc,
            lane: None,
            evaluation: Evaluation::default(),
        }
    }

    /// Words an obstacle that `work` meets as that instruction's.
    pub fn blaming<T>(
        &mut self,
        inst: &Inst<'_>,
        work: impl FnOnce(&mut Self) -> Result<T, Obstacle>,
    ) -> Result<T, Stop> {
        work(self).map_err(|obstacle| obstacle.stop(inst, self.lane, self.pc))
    }

    /// Refuses a modifier that neither the meaning nor the caller accounts for.
    pub fn meaning(
        &self,
        inst: &Inst<'_>,
        is_handled: impl Fn(&Meaning, &str) -> bool,
    ) -> Result<&'s Meaning, Stop> {
        let meaning = (self.semantics.meaning(inst.form)).map_err(Stop::Unsupported)?;
        let mut names = inst.modifiers().map(|(name, _)| name);
        match names.find(|name| !meaning.reads_modifier(name) && !is_handled(meaning, name)) {
            Some(name) => Err(unmodelled(format!("`{name}`")).stop(inst, None, self.pc)),
            None => Ok(meaning),
        }
    }

    /// `mode` overrides the wave's.
    pub fn issue(
        &mut self,
        flow: &Flow,
        inst: &Inst<'_>,
        meaning: &'s Meaning,
        mode: Option<Term>,
    ) -> Issue<'s> {
        let uniform = meaning.reads.iter().map(|(place, width)| {
            Some(match place {
                Place::Mode => mode.unwrap_or_else(|| {
                    let whole = self.inputs.read(self.terms, Cell::Scalar(MODE));
                    self.terms.and(whole, Term::constant(MODE_BITS, 32))
                }),
                Place::FlatScratch => self.pair(FLAT_SCRATCH),
                Place::Size(space) => self.inputs.size(self.terms, *space),
                Place::Choice(freedom) => self.inputs.choice(self.terms, freedom, self.pc, *width),
                Place::Modifier(name) => self.field(inst, name, *width),
                Place::State(name) if name == "cf_index0" => flow.indexes[0],
                Place::State(name) if name == "cf_index1" => flow.indexes[1],
                Place::Answer(_) => Term::zero(*width),
                _ => return None,
            })
        });
        Issue {
            meaning,
            uniform: uniform.collect(),
        }
    }

    /// A modifier, or an operand that is a number.
    pub fn field(&mut self, inst: &Inst<'_>, name: &str, width: u32) -> Term {
        let own = Term::constant(inst.number(name).unwrap_or(0) as u128, width);
        self.inputs
            .slot(self.terms, self.pc, name, width)
            .unwrap_or(own)
    }

    /// Loads, stores and faults happen only if `lane` is active.
    pub fn evaluate(
        &mut self,
        issue: &Issue<'s>,
        lane: Option<Lane>,
        mut resolve: impl FnMut(&mut Self, &Place, u32) -> Result<Term, Obstacle>,
    ) -> Result<Assigned<'s>, Obstacle> {
        let (meaning, is_active) = (
            issue.meaning,
            lane.map_or(Term::TRUE, |lane| lane.is_active),
        );
        self.lane = lane.map(|lane| lane.index);
        self.evaluation.values.clear();
        for ((place, width), uniform) in meaning.reads.iter().zip(&issue.uniform) {
            let value = match (uniform, place, lane) {
                (Some(value), ..) => *value,
                (_, Place::Lane, Some(lane)) => lane.number,
                _ => resolve(self, place, *width)?,
            };
            // An edited spec may declare any width.
            self.evaluation
                .values
                .push(self.terms.resize(value, *width));
        }
        let inputs = &mut *self.inputs;
        self.evaluation
            .run(self.terms, meaning, |terms, request, address, guard| {
                let guard = terms.and(guard, is_active);
                let obstacle = match request {
                    &Request::Load(space, bits) => {
                        return inputs.load(
                            terms,
                            Access {
                                space,
                                address,
                                guard,
                            },
                            bits,
                        );
                    }
                    Request::Fault(why) => fault(why),
                    Request::Unmodelled(what) => unmodelled(what.as_str()),
                    Request::InLane(_) | Request::Relative(_) => {
                        unmodelled("other lanes or registers here")
                    }
                };
                inputs.stop_if(terms, guard, obstacle).map(|()| Term::FALSE)
            })?;
        let results = self.evaluation.results.clone();
        for store in &meaning.stores {
            let store = store.map(|result| results[result]);
            let (space, address) = (store.space, store.address);
            let guard = self.terms.and(store.guard, is_active);
            if guard != Term::FALSE {
                self.inputs.store(
                    self.terms,
                    Access {
                        space,
                        address,
                        guard,
                    },
                    store.value,
                )?;
            }
        }
        Ok(Assigned { meaning, results })
    }

    /// Those of `mask` that may be active, lowest first. One lane also stands for the others.
    pub fn lanes(&mut self, mask: Term) -> Vec<Lane> {
        let only = self.inputs.only_lane();
        let lane = |index: usize| {
            let number = only.unwrap_or(Term::constant(index as u128, 6));
            Lane {
                index,
                number,
                is_active: self.inputs.lane_bit(self.terms, mask, number),
            }
        };
        let count = if only.is_some() { 1 } else { MOST_LANES };
        (0..count)
            .map(lane)
            .filter(|lane| only.is_some() || lane.is_active != Term::FALSE)
            .collect()
    }

    /// The same, in the order in which they touch memory.
    pub fn ordered_lanes(&mut self, mask: Term, meaning: &Meaning) -> Vec<Lane> {
        let mut lanes = self.lanes(mask);
        if lanes.len() > 1 && !meaning.stores.is_empty() {
            let choice = self.inputs.choice(self.terms, LANE_ORDER, self.pc, 1);
            if self.kept(choice) == Term::TRUE {
                lanes.reverse();
            }
        }
        lanes
    }

    /// A term that can outlive the step: concrete runs drop their variables after each.
    pub fn kept(&mut self, term: Term) -> Term {
        let known = self.inputs.known(self.terms, term);
        known.map_or(term, |value| Term::constant(value, term.width()))
    }

    pub fn known(&mut self, term: Term, what: &str) -> Result<u32, Obstacle> {
        let known = self.inputs.decided(self.terms, term).as_constant();
        known
            .map(|value| value as u32)
            .ok_or_else(|| unmodelled(format!("{what} that is not known")))
    }

    pub fn undefined(&mut self) -> Term {
        self.inputs.choice(self.terms, UNDEFINED, self.pc, 32)
    }

    pub fn pair(&mut self, first: u8) -> Term {
        let [low, high] =
            [first, first + 1].map(|index| self.inputs.read(self.terms, Cell::Scalar(index)));
        self.terms.concat(high, low)
    }

    pub fn set_pair(&mut self, first: u8, value: Term) {
        for (index, low) in [(first, 0), (first + 1, 32)] {
            let word = self.terms.extract(value, low + 31, low);
            self.changes.push((Cell::Scalar(index), word));
        }
    }

    /// The lowest first.
    pub fn join(&mut self, words: [Term; 4]) -> Term {
        (words[1..].iter()).fold(words[0], |low, high| self.terms.concat(*high, low))
    }

    pub fn read(&mut self, register: u32, channel: u32, lane: Lane) -> Term {
        self.inputs.read(self.terms, cell(register, channel, lane))
    }

    /// Of two writes in one step, the later wins.
    pub fn write(&mut self, register: u32, channel: u32, lane: Lane, mut value: Term) {
        let cell = cell(register, channel, lane);
        if lane.is_active == Term::FALSE {
            return;
        }
        if lane.is_active != Term::TRUE {
            let latest = self.changes.iter().rfind(|(known, _)| *known == cell);
            let old = latest.map(|(_, value)| *value);
            let old = old.unwrap_or_else(|| self.inputs.read(self.terms, cell));
            value = self.terms.ite(lane.is_active, value, old);
        }
        self.changes.push((cell, value));
    }
}

fn cell(register: u32, channel: u32, lane: Lane) -> Cell {
    Cell::Vector((4 * register + channel) as u16, lane.index as u8)
}
