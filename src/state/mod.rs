//! Concrete machine state, and execution vectors.

mod approx;
mod global;
mod machine;
pub mod r600;
mod register;
mod setting;
mod vector;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use global::Global;
pub use machine::{Machine, PRIVATE_APERTURE, SCRATCH_BASE, SHARED_APERTURE, Space, access_fault};
pub use register::Register;
pub use setting::{Memory, Mode};
pub use vector::{Mismatch, Value, Values, Vector};

pub const MOST_LANES: usize = 64;

/// Indexes into [`Wave::scalars`]. VCC, EXEC and FLAT_SCRATCH take two each.
pub const VCC: u8 = 106;
/// The first of the 16 trap temporaries, which only a launch sets.
pub const TRAP: u8 = 108;
pub const M0: u8 = 124;
pub const EXEC: u8 = 126;
pub const FLAT_SCRATCH: u8 = 128;
pub const MODE: u8 = 130;
/// Rounding, denormals, DX10 clamp, IEEE and FP16 overflow.
pub const FLOAT_MODE_BITS: u32 = 0x80_03ff;
pub const SCALARS: usize = 132;

#[derive(Clone, Debug)]
pub struct Wave {
    /// 32 or 64.
    pub size: u32,
    pub scalars: [u32; SCALARS],
    pub scc: bool,
    /// A register that is absent is 0 in every lane.
    pub vectors: BTreeMap<u16, [u32; MOST_LANES]>,
    /// The code is at address 0. A wave runs until it halts or this leaves the code.
    pub pc: u64,
    /// After `s_endpgm`, with `pc` on the instruction that follows it.
    pub halted: bool,
}

/// How the spec's freedoms are settled in one run. Each is 0, or `false`, unless it is listed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choices(BTreeSet<Choice>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Choice {
    freedom: String,
    /// The address of the instruction or its group; everywhere if absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pc: Option<u64>,
    /// 1 if absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    value: Option<u64>,
}

/// Why a run did not reach its end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    /// The engine does not model something, or the spec does not know the instruction.
    #[error("{0}")]
    Unsupported(String),
    /// The program is at fault.
    #[error("{0}")]
    Fault(String),
    #[error("the step limit was reached")]
    StepLimit,
}

impl Wave {
    /// All zeros, with no lane active.
    pub fn new(size: u32) -> Wave {
        Wave {
            size,
            scalars: [0; SCALARS],
            scc: false,
            vectors: BTreeMap::new(),
            pc: 0,
            halted: false,
        }
    }

    fn row(&self, register: u16) -> &[u32; MOST_LANES] {
        self.vectors.get(&register).unwrap_or(&[0; MOST_LANES])
    }

    pub fn lane(&self, register: u16, lane: usize) -> u32 {
        self.row(register)[lane]
    }

    pub fn set_lane(&mut self, register: u16, lane: usize, value: u32) {
        self.vectors.entry(register).or_insert([0; MOST_LANES])[lane] = value;
    }

    /// Two scalar registers as one value.
    pub fn pair(&self, first: u8) -> u64 {
        let first = usize::from(first);
        u64::from(self.scalars[first]) | u64::from(self.scalars[first + 1]) << 32
    }

    pub fn set_pair(&mut self, first: u8, value: u64) {
        let first = usize::from(first);
        self.scalars[first..first + 2].copy_from_slice(&[value as u32, (value >> 32) as u32]);
    }

    /// `lane` matters only for a vector register.
    pub fn get(&self, register: Register, lane: usize) -> u64 {
        match register {
            Register::Scalar(index) => self.scalars[usize::from(index)].into(),
            Register::Pair(first) => self.pair(first),
            Register::Vector(index) => self.lane(index, lane).into(),
            Register::Scc => self.scc.into(),
        }
    }

    pub fn set(&mut self, register: Register, lane: usize, value: u64) {
        match register {
            Register::Scalar(index) => self.scalars[usize::from(index)] = value as u32,
            Register::Pair(first) => self.set_pair(first, value),
            Register::Vector(index) => self.set_lane(index, lane, value as u32),
            Register::Scc => self.scc = value != 0,
        }
    }

    /// Each register and lane whose value differs in `other`.
    pub fn differences(&self, other: &Wave) -> Vec<(Register, usize)> {
        let is_same = |v: &u16| self.row(*v) == other.row(*v);
        if (&self.scalars, self.scc) == (&other.scalars, other.scc)
            && self.vectors.keys().chain(other.vectors.keys()).all(is_same)
        {
            return Vec::new();
        }
        let vectors: BTreeSet<u16> = self
            .vectors
            .keys()
            .chain(other.vectors.keys())
            .copied()
            .collect();
        let changed = vectors.into_iter().filter(|v| !is_same(v));
        let lanes = changed
            .flat_map(|v| (0..self.size as usize).map(move |lane| (Register::Vector(v), lane)));
        let scalars = Register::all_scalar().map(|register| (register, 0));
        let places = lanes.chain(scalars);
        places
            .filter(|&(register, lane)| self.get(register, lane) != other.get(register, lane))
            .collect()
    }
}

impl Choices {
    pub fn get(&self, freedom: &str, pc: u64) -> bool {
        self.value(freedom, pc) != 0
    }

    /// A choice for this address goes before one for all.
    pub fn value(&self, freedom: &str, pc: u64) -> u64 {
        let applies =
            |choice: &&Choice| choice.freedom == freedom && choice.pc.is_none_or(|at| at == pc);
        let found = self.0.iter().rfind(applies);
        found.map_or(0, |choice| choice.value.unwrap_or(1))
    }

    /// Makes the freedom `true` at one address, or at all.
    pub fn take(&mut self, freedom: &str, pc: Option<u64>) {
        self.set(freedom, pc, 1);
    }

    pub fn set(&mut self, freedom: &str, pc: Option<u64>, value: u64) {
        self.0.retain(|old| old.freedom != freedom || old.pc != pc);
        self.0.insert(Choice {
            freedom: freedom.to_owned(),
            pc,
            value: (value != 1).then_some(value),
        });
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn freedoms(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|choice| choice.freedom.as_str())
    }
}
