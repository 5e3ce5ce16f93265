//! An execution vector: a small program, its start state and the results expected of it.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::approx::{Approx, Tolerance};
use super::{
    Choices, EXEC, FLAT_SCRATCH, MODE, Machine, Memory, Mode, Register, SCRATCH_BASE, Wave,
};

/// The hardware's limit for a workgroup.
const MOST_WORK_ITEMS: usize = 1024;

pub type Values = BTreeMap<Register, Value>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Vector {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub id: String,
    pub target: String,
    pub wave: u32,
    /// Work-items.
    pub lanes: usize,
    #[serde(with = "hex")]
    pub code: Vec<u8>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub init: Values,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    #[serde(flatten)]
    pub memory: Memory,
    /// See [`Machine::is_program`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub program: bool,
    #[serde(default, skip_serializing_if = "Choices::is_empty")]
    pub choices: Choices,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub expect: Values,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub mask: Values,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approx: Vec<Approx>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<Tolerance>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "a register's value must be a number, or a list with a number or null for each lane"
)]
pub enum Value {
    Whole(u64),
    Lanes(Vec<Option<u64>>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Mismatch {
    pub register: Register,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lane: Option<usize>,
    pub expected: u64,
    pub found: u64,
}

impl Value {
    pub fn in_lane(&self, lane: usize) -> Option<u64> {
        match self {
            Value::Whole(value) => Some(*value),
            Value::Lanes(values) => *values.get(lane)?,
        }
    }
}

impl Vector {
    /// A vector that starts from this one wave and expects nothing.
    pub fn starting_from(target: &str, code: Vec<u8>, wave: &Wave, choices: Choices) -> Vector {
        let is_set =
            |register: &Register| wave.get(*register, 0) != 0 || *register == Register::Pair(EXEC);
        let scalars = Register::all_scalar()
            .filter(is_set)
            .map(|r| (r, Value::Whole(wave.get(r, 0))));
        let vectors = wave.vectors.iter().filter_map(|(index, lanes)| {
            let lanes = &lanes[..wave.size as usize];
            let used = lanes.iter().rposition(|value| *value != 0)? + 1;
            let values = lanes[..used].iter().map(|value| Some(u64::from(*value)));
            Some((Register::Vector(*index), Value::Lanes(values.collect())))
        });
        Vector {
            target: target.to_owned(),
            wave: wave.size,
            lanes: wave.size as usize,
            code,
            init: scalars.chain(vectors).collect(),
            choices,
            ..Vector::default()
        }
    }

    /// A vector that starts from this machine and expects nothing. Scalar state is the first wave's.
    pub fn of(target: &str, code: Vec<u8>, machine: &Machine, choices: Choices) -> Vector {
        let mut vector = Vector {
            memory: Memory::of(machine),
            program: machine.is_program,
            ..Vector::starting_from(target, code, &machine.waves[0], choices)
        };
        for wave in &machine.waves[1..] {
            vector.add_wave(wave);
        }
        vector
    }

    fn add_wave(&mut self, wave: &Wave) {
        for (index, lanes) in &wave.vectors {
            let entry = self.init.entry(Register::Vector(*index));
            if let Value::Lanes(values) = entry.or_insert(Value::Lanes(Vec::new())) {
                values.resize(self.lanes, Some(0));
                values.extend(
                    lanes[..wave.size as usize]
                        .iter()
                        .map(|v| Some(u64::from(*v))),
                );
            }
        }
        self.lanes += wave.size as usize;
    }

    /// Refuses what would otherwise be cut off or never looked at.
    pub fn validate(&self) -> Result<(), String> {
        if !matches!(self.wave, 32 | 64) {
            return Err("`wave` must be 32 or 64".into());
        }
        if !(1..=MOST_WORK_ITEMS).contains(&self.lanes) {
            return Err(format!("`lanes` must be from 1 to {MOST_WORK_ITEMS}"));
        }
        for (register, value) in self.init.iter().chain(&self.expect).chain(&self.mask) {
            if let Value::Lanes(values) = value {
                if !matches!(register, Register::Vector(_)) {
                    return Err(format!("`{register}` takes one number, not a list"));
                }
                if values.iter().skip(self.lanes).any(Option::is_some) {
                    return Err(format!("`{register}` has more values than there are lanes"));
                }
            }
            let mut values = (0..self.lanes).filter_map(|lane| value.in_lane(lane));
            if let Some(wide) = values.find(|value| value.unbounded_shr(register.bits()) != 0) {
                return Err(format!("{wide} does not fit in `{register}`"));
            }
        }
        self.approx
            .iter()
            .try_for_each(|approx| approx.validate(self.lanes))?;
        self.machine().map(drop)
    }

    pub fn expects_anything(&self) -> bool {
        let is_checked = |value: &Value| (0..self.lanes).any(|lane| value.in_lane(lane).is_some());
        self.expect.values().any(is_checked)
            || !self.approx.is_empty()
            || self.memory.expected().next().is_some()
    }

    /// The vector must be valid.
    pub fn start(&self) -> Machine {
        self.machine().expect("the vector was validated")
    }

    fn machine(&self) -> Result<Machine, String> {
        let (size, scratch) = (self.wave as usize, self.memory.wave_scratch(self.wave));
        let mode = self.mode.unwrap_or_default().register()?;
        let wave = |first: usize| {
            let (mut wave, lanes) = (Wave::new(self.wave), size.min(self.lanes - first));
            wave.set_pair(EXEC, u64::MAX >> (64 - lanes));
            wave.scalars[usize::from(MODE)] = mode;
            if scratch != 0 {
                wave.set_pair(FLAT_SCRATCH, SCRATCH_BASE + scratch * (first / size) as u64);
            }
            for (&register, value) in &self.init {
                for lane in 0..lanes {
                    wave.set(register, lane, value.in_lane(first + lane).unwrap_or(0));
                }
            }
            wave
        };
        let waves: Vec<Wave> = (0..self.lanes).step_by(size).map(wave).collect();
        let memory = self.memory.machine(scratch * waves.len() as u64)?;
        Ok(Machine {
            waves,
            is_program: self.program,
            ..memory
        })
    }

    /// Scalar results are the first wave's.
    pub fn mismatches(&self, waves: &[Wave]) -> Vec<Mismatch> {
        let size = self.wave as usize;
        let mut mismatches = Vec::new();
        for (&register, value) in &self.expect {
            let is_vector = matches!(register, Register::Vector(_));
            for item in 0..if is_vector { self.lanes } else { 1 } {
                let mask = self.mask.get(&register).and_then(|mask| mask.in_lane(item));
                let found =
                    waves[item / size].get(register, item % size) & mask.unwrap_or(u64::MAX);
                if let Some(expected) = value.in_lane(item).filter(|expected| *expected != found) {
                    let lane = is_vector.then_some(item);
                    mismatches.push(Mismatch {
                        register,
                        lane,
                        expected,
                        found,
                    });
                }
            }
        }
        mismatches.retain(|mismatch| !self.is_tolerated(mismatch, waves));
        mismatches
    }

    fn is_tolerated(&self, mismatch: &Mismatch, waves: &[Wave]) -> bool {
        let (Some(tolerance), Register::Vector(index), Some(item)) =
            (self.tolerance, mismatch.register, mismatch.lane)
        else {
            return false;
        };
        let expected = |index| self.expect.get(&Register::Vector(index))?.in_lane(item);
        // A run of expected registers is split into values from its start.
        let below = (0..index).rev().map_while(expected).count() as u16;
        let first = index - below % tolerance.words();
        let (wave, lane) = (&waves[item / self.wave as usize], item % self.wave as usize);
        let values =
            (first..first + tolerance.words())
                .rev()
                .try_fold((0, 0), |(high, found), index| {
                    Some((
                        high << 32 | expected(index)?,
                        found << 32 | u64::from(wave.lane(index, lane)),
                    ))
                });
        values.is_some_and(|(expected, found)| tolerance.allows(expected, found))
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.register)?;
        if let Some(lane) = self.lane {
            write!(out, " in lane {lane}")?;
        }
        write!(out, " is {:#x}, expected {:#x}", self.found, self.expected)
    }
}
