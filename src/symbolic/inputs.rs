//! Where a step's values come from, and where its stores go.

use super::Memory;
use super::operand::{at_lane, bit};
use crate::spec::Space;
use crate::term::{Term, Terms};

/// A piece of state. Registers have 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Cell {
    Scalar(u8),
    /// A register and a lane.
    Vector(u16, u8),
    Scc,
    // These are only written.
    NextPc,
    Halt,
    Arrives,
    Waits,
}

/// Why an instruction cannot go on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// No memory has this address.
    Absent(u64),
    Fault(String),
    /// What is not modelled.
    Unmodelled(String),
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub space: Space,
    pub address: Term,
    /// The access is made only if this holds.
    pub guard: Term,
}

pub trait Inputs {
    /// A register or SCC.
    fn read(&mut self, terms: &mut Terms, cell: Cell) -> Term;

    fn choice(&mut self, terms: &mut Terms, freedom: &str, pc: u64, width: u32) -> Term;

    /// A value that the instruction's own bits or address give.
    fn constant(&mut self, _terms: &mut Terms, value: u64, width: u32) -> Term {
        Term::constant(value.into(), width)
    }

    /// A term to stand in place of the modifier or the constant operand of that name.
    fn slot(&mut self, _terms: &mut Terms, _pc: u64, _name: &str, _width: u32) -> Option<Term> {
        None
    }

    /// `Some` if only one lane is modelled: its number, of 6 bits. Its cells are those of lane 0.
    fn only_lane(&self) -> Option<Term> {
        None
    }

    /// The term's value, if it has only one.
    fn known(&mut self, _terms: &mut Terms, term: Term) -> Option<u128> {
        term.as_constant()
    }

    /// A simpler form of a value that steers the wave: a constant, if it has only one.
    fn decided(&mut self, terms: &mut Terms, term: Term) -> Term {
        (self.known(terms, term)).map_or(term, |value| Term::constant(value, term.width()))
    }

    fn lane_bit(&mut self, terms: &mut Terms, mask: Term, lane: Term) -> Term {
        bit(terms, mask, lane)
    }

    /// With one lane, a mask of which it gives the bit `own`. Each other of `lanes` may give either.
    fn lane_mask(&mut self, terms: &mut Terms, own: Term, lanes: Term) -> Term {
        let number = self.only_lane().expect("one lane is modelled");
        let [mask, place] = [own, Term::TRUE].map(|bit| at_lane(terms, bit, number, lanes.width()));
        let others = terms.not(place);
        let others = terms.and(others, lanes);
        let bits = self.other_lanes(terms, mask);
        let bits = terms.and(bits, others);
        terms.or(mask, bits)
    }

    /// Whether a proof takes the condition to hold.
    fn is_assumed(&self, _condition: Term) -> bool {
        false
    }

    /// With one lane, the others' bits of a mask of which it gives `own`.
    fn other_lanes(&mut self, terms: &mut Terms, own: Term) -> Term {
        terms.fresh("other_lanes", own.width())
    }

    /// With one lane, what a register that holds `own` there holds in another.
    fn in_other_lane(&mut self, terms: &mut Terms, _own: Term, _lane: Term) -> Term {
        terms.fresh("other_lane", 32)
    }

    /// A register in the lane of that number, which has 6 bits and is in the wave.
    fn in_lane(&mut self, terms: &mut Terms, register: u16, lane: Term, wave_size: u32) -> Term {
        if let Some(only) = self.only_lane() {
            let own = self.read(terms, Cell::Vector(register, 0));
            let (is_own, other) = (terms.eq(lane, only), self.in_other_lane(terms, own, lane));
            return terms.ite(is_own, own, other);
        }
        if let Some(lane) = self.known(terms, lane) {
            return self.read(terms, Cell::Vector(register, lane as u8));
        }
        let first = self.read(terms, Cell::Vector(register, 0));
        (1..wave_size).fold(first, |lower, number| {
            let is_it = terms.eq(lane, Term::constant(number.into(), 6));
            let value = self.read(terms, Cell::Vector(register, number as u8));
            terms.ite(is_it, value, lower)
        })
    }

    /// The bytes of LDS or GDS, of 32 bits.
    fn size(&mut self, terms: &mut Terms, space: Space) -> Term {
        Memory::size(terms, space)
    }

    /// 0 unless the guard holds.
    fn load(&mut self, _terms: &mut Terms, _access: Access, _bits: u32) -> Result<Term, Obstacle> {
        Err(Obstacle::Unmodelled("memory in this proof".into()))
    }

    /// Later loads see it at once, also those of the same instruction's other lanes.
    fn store(&mut self, _terms: &mut Terms, _access: Access, _value: Term) -> Result<(), Obstacle> {
        Err(Obstacle::Unmodelled("memory in this proof".into()))
    }

    /// The instruction meets the obstacle if the condition holds.
    fn stop_if(
        &mut self,
        terms: &mut Terms,
        condition: Term,
        obstacle: Obstacle,
    ) -> Result<(), Obstacle> {
        match (self.known(terms, condition), obstacle) {
            (Some(0), _) => Ok(()),
            (None, Obstacle::Fault(why)) => Err(Obstacle::Unmodelled(format!("a fault: {why}"))),
            (_, obstacle) => Err(obstacle),
        }
    }
}
