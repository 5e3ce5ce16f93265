//! The state that lasts for one ALU clause, and the sources that read it. §2.5, §4.6.

use std::array::from_fn;
use std::collections::VecDeque;

use super::formula::SLOTS;
use super::stack::{Exit, Stack};
use super::step::{Done, Row, Step, Trouble, field, first_channel, lanes_of};
use crate::codec::{AluSource, CacheLock, Inst, Origin};
use crate::state::r600::constant_buffer;
use crate::state::{MODE, Wave};

const CACHES: usize = 4;
const CONSTANTS_IN_LINE: i32 = 16;
/// Only the buffers below this can be locked through an index.
const INDEXED_BUFFERS: u32 = 14;
const OUT_OF_BOUNDS_CONSTANT: u32 = 0x7fff_ffff;
const SIGN: u32 = 1 << 31;

pub struct AluClause {
    pub predicate: u64,
    /// The lanes that become inactive at its end.
    pub dropped: u64,
    /// PV, then PS.
    pub previous: [Option<Row>; SLOTS],
    /// AR.x
    pub address: Option<Row>,
    /// What LDS has returned, on sides A and B.
    pub queue: VecDeque<[Row; 2]>,
    pub mode: u32,
    pub lds_size: u32,
    caches: [CacheLock; CACHES],
    after: After,
}

/// What a clause does to the stack at its end.
#[derive(Clone, Copy)]
pub enum After {
    Pop(u32),
    Else,
    Leave(Exit),
}

#[derive(Default)]
pub struct Extension {
    caches: [CacheLock; 2],
    index_modes: [u32; CACHES],
}

/// What a relative address is relative to.
#[derive(Clone, Copy)]
pub enum Index {
    Address,
    Loop,
}

impl Extension {
    pub fn new(inst: &Inst<'_>) -> Extension {
        let index_modes = ["kc0_index", "kc1_index", "kc2_index", "kc3_index"];
        Extension {
            caches: ["cache2", "cache3"].map(|name| field(inst, name).into()),
            index_modes: index_modes.map(|name| field(inst, name)),
        }
    }
}

impl AluClause {
    pub fn new(step: &mut Step<'_, '_>, inst: &Inst<'_>, after: After) -> AluClause {
        let extension = step.flow.extension.take().unwrap_or_default();
        let own = ["cache0", "cache1"].map(|name| CacheLock::from(field(inst, name)));
        let caches = from_fn(|cache| {
            let mut lock = [own, extension.caches].as_flattened()[cache];
            let index_mode = extension.index_modes[cache];
            lock.buffer += step.flow.index(index_mode);
            if index_mode != 0 && lock.buffer >= INDEXED_BUFFERS {
                lock.count = 0;
            }
            if lock.follows_loop {
                let line = step.flow.stack.loop_index.div_euclid(CONSTANTS_IN_LINE);
                lock.first = lock.first.wrapping_add_signed(line * CONSTANTS_IN_LINE);
            }
            lock
        });
        AluClause {
            caches,
            after,
            ..AluClause::bare(step.wave)
        }
    }

    /// Each cache has the start of the buffer with its number.
    pub fn bare(wave: &Wave) -> AluClause {
        AluClause {
            predicate: !0,
            dropped: 0,
            previous: [None; SLOTS],
            address: None,
            queue: VecDeque::new(),
            mode: wave.scalars[usize::from(MODE)],
            lds_size: u32::MAX,
            caches: from_fn(|cache| CacheLock {
                buffer: cache as u32,
                count: 32,
                ..CacheLock::default()
            }),
            after: After::Pop(0),
        }
    }

    pub fn finish(&self, stack: &mut Stack) -> Done {
        stack.active &= !self.dropped;
        match self.after {
            After::Pop(count) => stack.pop(count),
            After::Else => stack.invert(!0),
            After::Leave(exit) => stack.leave_round(self.dropped, exit),
        }
    }

    pub fn address(&self) -> Result<Row, Trouble> {
        (self.address).ok_or(Trouble::Fault("uses AR before its clause has set it"))
    }

    /// Each is a signed number.
    pub fn offsets(&self, step: &Step<'_, '_>, index: Index) -> Result<Row, Trouble> {
        match index {
            Index::Address => self.address(),
            Index::Loop => Ok([step.flow.stack.loop_index.cast_unsigned(); _]),
        }
    }

    pub fn read(
        &self,
        step: &Step<'_, '_>,
        source: &AluSource<'_>,
        index: Index,
    ) -> Result<Row, Trouble> {
        let values = match source.origin {
            Origin::Register(register) if source.is_relative => {
                let (offsets, gpr) = (self.offsets(step, index)?, i32::from(register / 4));
                from_fn(|lane| {
                    let first = first_channel(gpr.wrapping_add_unsigned(offsets[lane]));
                    step.wave.lane(first.unwrap_or(0) + register % 4, lane)
                })
            }
            Origin::Register(register) => step.row(register),
            Origin::Cache { cache, word } => {
                let offsets = source.is_relative.then(|| self.offsets(step, index));
                constants(step, self.caches[cache], word, offsets.transpose()?)?
            }
            Origin::Constant(value) => [value; _],
            Origin::Previous(slot) => self.previous[slot].ok_or(Trouble::Fault(
                "reads a result that the group before did not give",
            ))?,
            Origin::Queue { side, .. } => {
                let head = self.queue.front();
                head.ok_or(Trouble::Fault("reads an empty LDS queue"))?[side]
            }
            Origin::ActiveMask { word } => [(step.flow.stack.active >> (32 * word)) as u32; _],
            Origin::LoopIndex => self.offsets(step, Index::Loop)?,
            Origin::Unmodelled(name) => {
                return Err(Trouble::lacks(format_args!("{name} as an operand")));
            }
        };
        let (cleared, flipped) = (SIGN * u32::from(source.abs), SIGN * u32::from(source.neg));
        Ok(values.map(|value| value & !cleared ^ flipped))
    }
}

fn constants(
    step: &Step<'_, '_>,
    lock: CacheLock,
    word: u32,
    offsets: Option<Row>,
) -> Result<Row, Trouble> {
    if word / 4 >= lock.count {
        return Err(Trouble::Fault("reads a constant that is not locked"));
    }
    let load = |constant: u32, lane: Option<usize>| {
        let offset = lock.first.wrapping_add(constant).wrapping_mul(16) + 4 * (word % 4);
        (step.memory).load(constant_buffer(lock.buffer) + u64::from(offset), lane)
    };
    let Some(offsets) = offsets else {
        return Ok([load(word / 4, None)?; _]);
    };
    let mut values = [OUT_OF_BOUNDS_CONSTANT; _];
    for lane in lanes_of(step.lanes) {
        let constant = offsets[lane].wrapping_add(word / 4);
        if constant < lock.count {
            values[lane] = load(constant, Some(lane))?;
        }
    }
    Ok(values)
}
