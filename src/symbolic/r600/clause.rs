//! The state that lasts for one clause.

use std::collections::VecDeque;

use super::flow::Flow;
use super::step::{Step, unmodelled};
use crate::codec::{CacheLock, Inst};
use crate::state::MOST_LANES;
use crate::state::r600::constant_buffer;
use crate::symbolic::inputs::{Inputs, Obstacle};
use crate::term::Term;

pub(super) const SLOTS: usize = 5;
pub(super) const CONSTANT_SIZE: u64 = 16;
const CONSTANT_BUFFERS: u32 = 16;
const LINE_SIZE: u32 = 16;

/// A value for each lane that has been given one.
pub(super) type Column = Vec<Option<Term>>;

pub(super) fn empty_column() -> Column {
    vec![None; MOST_LANES]
}

/// The constants in one cache.
#[derive(Clone, Copy, Default)]
pub(super) struct Cache {
    pub address: u64,
    pub count: u32,
}

/// The lanes that PRED_SET and KILL opcodes have dismissed, which go on until the clause ends.
#[derive(Clone)]
pub(super) struct Updates {
    pub inactive: Term,
    pub broken: Term,
    pub continued: Term,
    pub killed: Term,
}

#[derive(Clone)]
pub(super) struct Clause {
    pub lanes: Term,
    pub caches: [Cache; 4],
    /// PV and PS.
    pub previous: [Option<Column>; SLOTS],
    pub address: Option<Column>,
    pub predicate: Column,
    /// Entries of the queues A and B.
    pub queue: VecDeque<[Column; 2]>,
    pub mode: Option<Term>,
    pub lds_limit: Term,
    pub updates: Updates,
}

impl Clause {
    /// Each cache holds the first constants of the buffer that has its number.
    pub fn bare(lanes: Term) -> Clause {
        let cache = |number| Cache {
            address: constant_buffer(number),
            count: 2 * LINE_SIZE,
        };
        Clause {
            lanes,
            caches: [0, 1, 2, 3].map(cache),
            previous: Default::default(),
            address: None,
            predicate: empty_column(),
            queue: VecDeque::new(),
            mode: None,
            lds_limit: Term::constant(u32::MAX.into(), 32),
            updates: Updates {
                inactive: Term::zero(64),
                broken: Term::zero(64),
                continued: Term::zero(64),
                killed: Term::zero(64),
            },
        }
    }

    /// `starts` is the instruction that starts it, and an ALU_EXTENDED before that.
    pub fn new<I: Inputs>(
        step: &mut Step<'_, '_, I>,
        flow: &Flow,
        lanes: Term,
        starts: [Option<Inst<'_>>; 2],
    ) -> Result<Clause, Obstacle> {
        const FIELDS: [[&str; 2]; 4] = [
            ["cache0", "kc0_index"],
            ["cache1", "kc1_index"],
            ["cache2", "kc2_index"],
            ["cache3", "kc3_index"],
        ];
        let field = |name| starts.iter().flatten().find_map(|inst| inst.value(name));
        let mut clause = Clause::bare(lanes);
        for (cache, names) in clause.caches.iter_mut().zip(FIELDS) {
            let [lock, index] = names.map(|name| field(name).unwrap_or(0));
            let mut lock = CacheLock::from(lock);
            if let Some(index) = index.checked_sub(1) {
                lock.buffer += step.known(flow.indexes[index as usize], "an index")?;
            }
            if lock.follows_loop {
                let index = step.known(flow.innermost.index, "a loop index")?;
                lock.first = lock.first.wrapping_add(index - index % LINE_SIZE);
            }
            if lock.count != 0 && lock.buffer >= CONSTANT_BUFFERS {
                return Err(unmodelled("a constant buffer that is not bound"));
            }
            let offset = lock.first.wrapping_mul(CONSTANT_SIZE as u32);
            *cache = Cache {
                address: constant_buffer(lock.buffer) + u64::from(offset),
                count: lock.count,
            };
        }
        Ok(clause)
    }
}
