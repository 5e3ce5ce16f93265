//! What an instruction can reach while it runs.

use std::fmt::Display;

use super::clause::{AluClause, Extension};
use super::memory::Memory;
use super::stack::Stack;
use crate::codec::{Clause, Inst};
use crate::state::r600::GPR_COUNT;
use crate::state::{Choices, EXEC, MOST_LANES, Wave};

/// A word for each lane.
pub type Row = [u32; MOST_LANES];
pub type Done = Result<(), Trouble>;
/// The meaning of an opcode of control flow, or of a fetch clause.
pub type Action = Box<dyn Fn(&mut Step<'_, '_>, &Inst<'_>) -> Done>;

pub enum Trouble {
    NoMemory(u64, Option<usize>),
    /// What the instruction did wrong.
    Fault(&'static str),
    Lacks(String),
}

/// The state of a wave that lasts only while its program runs.
pub struct Flow {
    pub stack: Stack,
    /// CF_IDX0 and CF_IDX1.
    pub indexes: [u32; 2],
    /// From an ALU_EXTENDED, for the clause that follows it.
    pub extension: Option<Extension>,
    pub running: Option<Running>,
    pub steps: u64,
    /// At a barrier.
    pub is_waiting: bool,
    pub is_over: bool,
}

/// A clause that has begun.
pub struct Running {
    pub lanes: u64,
    pub end: u64,
    /// A fetch clause has none.
    pub alu: Option<Box<AluClause>>,
    pub sequel: Sequel,
}

/// What follows a clause.
#[derive(Clone, Copy)]
pub enum Sequel {
    /// Control flow goes on from this address, or ends there.
    Resume {
        pc: u64,
        ends: bool,
    },
    EndOfBareCode,
}

pub struct Step<'s, 'm> {
    pub wave: &'s mut Wave,
    pub flow: &'s mut Flow,
    pub memory: &'s mut Memory<'m>,
    /// The instruction's own address. The wave's is already past it.
    pub pc: u64,
    /// Those that it runs in.
    pub lanes: u64,
    pub choices: &'s Choices,
    pub is_cayman: bool,
}

pub fn action(work: impl Fn(&mut Step<'_, '_>, &Inst<'_>) -> Done + 'static) -> Action {
    Box::new(work)
}

/// A field that a form lacks is 0.
pub fn field(inst: &Inst<'_>, name: &str) -> u32 {
    inst.value(name).unwrap_or(0)
}

pub fn lanes_of(mask: u64) -> impl DoubleEndedIterator<Item = usize> {
    (0..MOST_LANES).filter(move |lane| mask >> lane & 1 != 0)
}

impl Trouble {
    pub fn lacks(what: impl Display) -> Trouble {
        Trouble::Lacks(what.to_string())
    }
}

impl Flow {
    /// `bare_end` is where the code ends, if it is only ALU groups.
    pub fn new(wave: &Wave, bare_end: Option<u64>) -> Flow {
        let active = wave.pair(EXEC);
        Flow {
            stack: Stack::new(active),
            indexes: [0; 2],
            extension: None,
            running: bare_end.map(|end| Running {
                lanes: active,
                end,
                alu: Some(Box::new(AluClause::bare(wave))),
                sequel: Sequel::EndOfBareCode,
            }),
            steps: 0,
            is_waiting: false,
            is_over: wave.halted || bare_end.is_some_and(|end| wave.pc >= end),
        }
    }

    pub fn can_run(&self) -> bool {
        !self.is_over && !self.is_waiting
    }

    /// What a field of this value adds to the number of a buffer.
    pub fn index(&self, mode: u32) -> u32 {
        let chosen = mode
            .checked_sub(1)
            .and_then(|n| self.indexes.get(n as usize));
        chosen.copied().unwrap_or(0)
    }
}

impl Running {
    pub fn kind(&self) -> Clause {
        match self.alu {
            Some(_) => Clause::Alu,
            None => Clause::Fetch,
        }
    }
}

impl Step<'_, '_> {
    pub fn choice(&self, freedom: &str) -> u64 {
        self.choices.value(freedom, self.pc)
    }

    pub fn undefined(&self) -> u32 {
        self.choice("r600_undefined") as u32
    }

    /// These lanes, in the order in which they reach memory.
    pub fn in_order(&self, lanes: u64) -> Vec<usize> {
        match self.choice("lane_order") {
            0 => lanes_of(lanes).collect(),
            _ => lanes_of(lanes).rev().collect(),
        }
    }

    /// `T3.Y` is 4 * 3 + 1.
    pub fn row(&self, register: u16) -> Row {
        self.wave.vectors.get(&register).map_or([0; _], |row| *row)
    }

    /// The number of the GPR in a field, with the loop index added if the other field says so.
    pub fn gpr(&self, inst: &Inst<'_>, name: &str, relative: &str) -> Result<i32, Trouble> {
        let number = field(inst, name) as i32;
        match field(inst, relative) {
            0 => Ok(number),
            1 => Ok(number + self.flow.stack.loop_index),
            _ => Err(Trouble::lacks("global registers")),
        }
    }

    /// Out of bounds, it is T0 that is read (§4.6.3).
    pub fn read_gpr(&self, gpr: i32, lane: usize) -> [u32; 4] {
        let first = first_channel(gpr).unwrap_or(0);
        [0, 1, 2, 3].map(|channel| self.wave.lane(first + channel, lane))
    }

    /// Out of bounds, nothing is written.
    pub fn write_gpr(&mut self, gpr: i32, channel: u16, lane: usize, value: u32) {
        if let Some(first) = first_channel(gpr) {
            self.wave.set_lane(first + channel, lane, value);
        }
    }
}

pub fn first_channel(gpr: i32) -> Option<u16> {
    (0..GPR_COUNT as i32).contains(&gpr).then(|| 4 * gpr as u16)
}
