//! When one sequence does not refine another, as terms.

use std::collections::BTreeMap;

use super::Claim;
use crate::state::{EXEC, MODE, Register, Stop};
use crate::symbolic::{Cell, Ending, Extent, Start};
use crate::term::{Term, Terms};

pub struct Obligation {
    pub terms: Terms,
    pub start: Start,
    /// BEFORE's, then AFTER's.
    pub endings: [Ending; 2],
    pub constants: BTreeMap<String, Term>,
    /// The preconditions hold, and BEFORE does not fault.
    pub applies: Term,
    /// The conditions under which the terms do not describe the code, each with the reason.
    pub gaps: Vec<(Term, String)>,
    /// The ways in which AFTER can differ.
    pub differences: Vec<Term>,
}

impl Obligation {
    /// With `active` lanes, EXEC starts with so many low bits.
    pub fn new(claim: &Claim<'_>, extent: Extent, active: Option<u8>) -> Result<Obligation, Stop> {
        let mut terms = Terms::new();
        let mut start = Start::new(&mut terms, claim.semantics.isa().target().wave_size, extent);
        if let Some(active) = active {
            start.set(Cell::Scalar(EXEC), Term::constant((1 << active) - 1, 32));
            start.set(Cell::Scalar(EXEC + 1), Term::zero(32));
        }
        let (mut constants, mut applies) = (BTreeMap::new(), Term::TRUE);
        let [before, after] = claim.sequences.map(|sequence| {
            let mut slots = Vec::new();
            for constant in &sequence.constants {
                let value = terms.var(&format!("${}", constant.name), 32);
                constants.insert(constant.name.clone(), value);
                slots.push((constant.pc, constant.slot.clone(), value));
                if let Some((least, greatest)) = constant.range {
                    let above = terms.sub(value, Term::constant(least as u128, 32));
                    let fits = terms.ult(above, Term::constant((greatest - least + 1) as u128, 32));
                    applies = terms.and(applies, fits);
                }
            }
            claim
                .semantics
                .explore(&mut terms, &mut start, &sequence.code, &slots)
        });
        let mut obligation = Obligation {
            terms,
            start,
            endings: [before?, after?],
            constants,
            applies,
            gaps: Vec::new(),
            differences: Vec::new(),
        };
        obligation.assume(claim);
        obligation.compare(claim);
        Ok(obligation)
    }

    /// BEFORE's choices, which may be whatever makes it agree.
    pub fn source_choices(&self) -> Vec<Term> {
        self.endings[0]
            .choices
            .iter()
            .map(|(.., term)| *term)
            .collect()
    }

    /// Settles each of BEFORE's choices as AFTER settles the like one. That is only one of the
    /// ways open to BEFORE, so it serves for a proof, and not for a refutation.
    pub fn with_mirrored_choices(&mut self, condition: Term) -> Term {
        let mut unmatched = Vec::from_iter(&self.endings[1].choices);
        let mut mirrored = BTreeMap::new();
        for (freedom, _, term) in &self.endings[0].choices {
            let like = (unmatched.iter())
                .position(|(other, _, theirs)| other == freedom && theirs.width() == term.width());
            mirrored.insert(
                *term,
                like.map_or(Term::zero(term.width()), |at| unmatched.remove(at).2),
            );
        }
        self.terms
            .replace(condition, |_, term, _| mirrored.get(&term).copied())
    }

    fn assume(&mut self, claim: &Claim<'_>) {
        let Obligation { terms, start, .. } = self;
        for condition in claim.conditions {
            for lane in start.lanes() {
                let value = |terms: &mut Terms, name: &str| match name.parse::<Register>() {
                    _ if self.constants.contains_key(name) => self.constants[name],
                    Ok(Register::Pair(first)) => {
                        let [low, high] =
                            [first, first + 1].map(|half| start.get(terms, Cell::Scalar(half)));
                        terms.concat(high, low)
                    }
                    register => start.get(terms, cell(register.expect("names were checked"), lane)),
                };
                let holds = condition.apply(terms, value);
                self.applies = terms.and(self.applies, holds);
            }
        }
        let is_defined = terms.not(self.endings[0].memory.faults());
        self.applies = terms.and(self.applies, is_defined);
        for ending in &self.endings {
            let unmodelled = ending.memory.unmodelled().iter();
            let unmodelled =
                unmodelled.map(|(when, what)| (*when, format!("the spec does not model {what}")));
            self.gaps.extend(unmodelled);
            self.gaps
                .push((ending.unexplored, "a proof cannot follow a loop".into()));
        }
        self.gaps.retain(|(when, _)| *when != Term::FALSE);
    }

    fn compare(&mut self, claim: &Claim<'_>) {
        let Obligation {
            terms,
            start,
            endings: [before, after],
            differences,
            ..
        } = self;
        differences.extend([after.memory.faults(), terms.ne(before.exit, after.exit)]);
        for register in observed(claim.live) {
            let lanes = if matches!(register, Register::Vector(_)) {
                start.lanes()
            } else {
                0..1
            };
            for lane in lanes {
                let [one, other] =
                    [&before, &after].map(|ending| ending.get(terms, start, cell(register, lane)));
                let mut changed = terms.xor(one, other);
                // Where the lane is any one, its own bit of a mask stands for all.
                if let (Register::Scalar(index), Some(lane)) = (register, start.lane) {
                    let is_upper = index % 2 == 1 && start.wave_size == 64;
                    let lane = terms.zero_extend(lane, 64);
                    let own = terms.shl(Term::constant(1, 64), lane);
                    let own = if is_upper {
                        terms.extract(own, 63, 32)
                    } else {
                        terms.resize(own, 32)
                    };
                    let is_mask = |variable: &Term| {
                        terms
                            .name(*variable)
                            .is_some_and(|name| name.starts_with("other_lanes"))
                    };
                    if terms.variables(&[changed]).iter().any(is_mask) {
                        changed = terms.and(changed, own);
                    }
                }
                differences.push(terms.ne(changed, Term::zero(changed.width())));
            }
        }
        differences.push(before.memory.differs(terms, &after.memory));
        let [ours, theirs] = [&before, &after].map(|ending| {
            let mut stores = ending.stores.clone();
            stores.sort_by_key(|store| store.access.space as u8);
            stores
        });
        differences.push(Term::bool(ours.len() != theirs.len()));
        for (one, other) in ours.iter().zip(&theirs) {
            let [outline, other_outline] =
                [one, other].map(|s| (s.access.space, s.epoch, s.value.width()));
            if outline != other_outline {
                differences.push(Term::TRUE);
                break;
            }
            let parts = [
                terms.ne(one.access.address, other.access.address),
                terms.ne(one.value, other.value),
            ];
            let differs = terms.any(parts);
            differences.push(terms.and(one.access.guard, differs));
            differences.push(terms.ne(one.access.guard, other.access.guard));
        }
        differences.retain(|difference| *difference != Term::FALSE);
    }
}

/// The live registers, and those that are always observed.
pub fn observed(live: &[Register]) -> impl Iterator<Item = Register> {
    let always = [EXEC, EXEC + 1, MODE].map(Register::Scalar);
    live.iter().copied().chain(always)
}

/// Pairs are listed as their halves.
fn cell(register: Register, lane: u8) -> Cell {
    match register {
        Register::Scalar(index) | Register::Pair(index) => Cell::Scalar(index),
        Register::Vector(index) => Cell::Vector(index, lane),
        Register::Scc => Cell::Scc,
    }
}
