//! The state in which a function is entered.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::dependence::Dependence;
use crate::symbolic::Cell;
use crate::term::{Term, Terms};

/// What is not given is a variable. EXEC is any mask.
#[derive(Clone)]
pub struct Entry {
    pub wave_size: u32,
    /// The lane's number, of 6 bits.
    pub lane: Term,
    /// Those that were given or have been read.
    pub registers: FxHashMap<Cell, Term>,
    /// Where a kernel's arguments are. Nothing else lies there.
    pub argument_addresses: Range<u64>,
    pub argument_bytes: BTreeMap<u64, Term>,
    /// The function's own part of scratch, as addresses of the first lane.
    pub stack: Range<u64>,
    pub lds_size: u32,
    /// Against the spec, a 16-bit result clears the upper half of its register.
    pub clears_upper_halves: bool,
    pub(super) dependence: Dependence,
}

impl Entry {
    pub fn new(terms: &mut Terms, wave_size: u32) -> Entry {
        let lane = terms.fresh("lane", wave_size.ilog2());
        Entry {
            wave_size,
            lane: terms.zero_extend(lane, 6),
            registers: FxHashMap::default(),
            argument_addresses: 0..0,
            argument_bytes: BTreeMap::new(),
            stack: 0..0,
            lds_size: 0,
            clears_upper_halves: false,
            dependence: Dependence::new(lane, wave_size),
        }
    }

    /// A new variable. If it is uniform, it has one value for the whole wave.
    pub fn variable(
        &mut self,
        terms: &mut Terms,
        name: &str,
        width: u32,
        is_uniform: bool,
    ) -> Term {
        let variable = terms.fresh(name, width);
        if is_uniform {
            self.dependence.declare_uniform(variable);
        }
        variable
    }

    pub fn is_uniform(&mut self, terms: &Terms, term: Term) -> bool {
        self.dependence.is_uniform(terms, term)
    }

    pub fn get(&mut self, terms: &mut Terms, cell: Cell) -> Term {
        if let Some(known) = self.registers.get(&cell) {
            return *known;
        }
        let width = if cell == Cell::Scc { 1 } else { 32 };
        let value = self.variable(terms, "register", width, !matches!(cell, Cell::Vector(..)));
        self.registers.insert(cell, value);
        value
    }

    pub fn argument(&mut self, terms: &mut Terms, address: u64, bits: u32) -> Term {
        (1..bits / 8).fold(self.argument_byte(terms, address), |low, index| {
            let high = self.argument_byte(terms, address + u64::from(index));
            terms.concat(high, low)
        })
    }

    fn argument_byte(&mut self, terms: &mut Terms, address: u64) -> Term {
        if let Some(known) = self.argument_bytes.get(&address) {
            return *known;
        }
        let padding = self.variable(terms, "padding", 8, true);
        self.argument_bytes.insert(address, padding);
        padding
    }
}
