//! The state that symbolic runs start from. Runs that share one can be compared.

use rustc_hash::FxHashMap;

use super::inputs::Cell;
use super::operand::bit;
use crate::state::{EXEC, FLOAT_MODE_BITS, MODE, Wave};
use crate::term::{Term, Terms};

/// How much of a wave is modelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Any one lane. What comes from the others is left free, so this can prove but not refute.
    OneLane,
    /// Every lane. Those from this number on have the vector registers of the one before it.
    Lanes(u8),
}

/// What is not given is a variable. MODE has only its float settings.
pub struct Start {
    pub extent: Extent,
    pub wave_size: u32,
    /// The one lane's number, of 6 bits.
    pub lane: Option<Term>,
    cells: FxHashMap<Cell, Term>,
    /// What other lanes give, by the terms that say how this lane computes it.
    elsewhere: FxHashMap<[Term; 2], Term>,
}

impl Start {
    pub fn new(terms: &mut Terms, wave_size: u32, extent: Extent) -> Start {
        let lane = (extent == Extent::OneLane).then(|| {
            let lane = terms.fresh("lane", wave_size.ilog2());
            terms.zero_extend(lane, 6)
        });
        Start {
            extent,
            wave_size,
            lane,
            cells: FxHashMap::default(),
            elsewhere: FxHashMap::default(),
        }
    }

    /// The lanes that have cells of their own in a run.
    pub fn lanes(&self) -> std::ops::Range<u8> {
        0..self.lane.map_or(self.wave_size as u8, |_| 1)
    }

    pub fn set(&mut self, cell: Cell, value: Term) {
        self.cells.insert(self.own(cell), value);
    }

    pub fn get(&mut self, terms: &mut Terms, cell: Cell) -> Term {
        *self
            .cells
            .entry(self.own(cell))
            .or_insert_with(|| match cell {
                Cell::Scc => terms.fresh("scc", 1),
                Cell::Scalar(MODE) => float_mode(terms),
                _ => terms.fresh("register", 32),
            })
    }

    /// The one lane's bit of EXEC.
    pub fn is_active(&mut self, terms: &mut Terms) -> Option<Term> {
        let lane = self.lane?;
        let [low, high] = [EXEC, EXEC + 1].map(|half| self.get(terms, Cell::Scalar(half)));
        let both = terms.concat(high, low);
        let exec = terms.resize(both, self.wave_size);
        Some(bit(terms, exec, lane))
    }

    /// The wave, given the value of any term.
    pub fn witness(&self, value: impl Fn(Term) -> u128) -> Wave {
        let mut wave = Wave::new(self.wave_size);
        for (cell, term) in &self.cells {
            let bits = value(*term) as u32;
            match *cell {
                Cell::Scalar(index) => wave.scalars[usize::from(index)] = bits,
                Cell::Vector(register, _) => {
                    let lanes = 0..self.wave_size as u8;
                    for lane in
                        lanes.filter(|lane| self.own(Cell::Vector(register, *lane)) == *cell)
                    {
                        wave.set_lane(register, lane.into(), bits);
                    }
                }
                _ => wave.scc = bits != 0,
            }
        }
        wave
    }

    /// Lanes that compute a value in the same way give the same, whichever run asks.
    pub(super) fn elsewhere(&mut self, terms: &mut Terms, key: [Term; 2], width: u32) -> Term {
        *(self.elsewhere.entry(key)).or_insert_with(|| terms.fresh("other_lanes", width))
    }

    fn own(&self, cell: Cell) -> Cell {
        match (cell, self.extent) {
            (Cell::Vector(register, _), Extent::OneLane) => Cell::Vector(register, 0),
            (Cell::Vector(register, lane), Extent::Lanes(count)) => {
                Cell::Vector(register, lane.min(count - 1))
            }
            _ => cell,
        }
    }
}

/// Any float settings. The other bits are plainly 0, which an `and` would not show.
pub(super) fn float_mode(terms: &mut Terms) -> Term {
    let mode = terms.fresh("mode", 32);
    let bit = |terms: &mut Terms, index: u32| match FLOAT_MODE_BITS >> index & 1 {
        0 => Term::FALSE,
        _ => terms.extract(mode, index, index),
    };
    (1..32).fold(bit(terms, 0), |low, index| {
        let high = bit(terms, index);
        terms.concat(high, low)
    })
}
