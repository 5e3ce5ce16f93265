//! A vector's expectations of floats that need not be exact.

use half::f16;
use serde::{Deserialize, Serialize};

use super::{Register, VCC, Wave};

/// A register holds a float between two bounds, or a NaN.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Approx {
    reg: Register,
    /// Every work-item, if it is absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    lane: Option<usize>,
    #[serde(rename = "type")]
    ty: FloatType,
    /// Bit patterns in hex.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    min: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    max: Option<String>,
    #[serde(default)]
    nan: bool,
}

/// Each expected VGPR holds a float that may be off by so many units in the last place, unless it
/// or the value found is zero or not finite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tolerance {
    #[serde(rename = "type")]
    ty: FloatType,
    ulp: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum FloatType {
    #[serde(alias = "f16")]
    F16Lo,
    F16Hi,
    F32,
    F64,
}

impl Approx {
    pub fn validate(&self, lanes: usize) -> Result<(), String> {
        let problem = if self.lane.is_some_and(|lane| lane >= lanes) {
            "names a lane that the vector lacks"
        } else if self.ty == FloatType::F64 && self.next_register().is_none() {
            "has no next register for its upper half"
        } else if !self.nan && self.bounds().is_none() {
            "needs `nan`, or `min` and `max` as bit patterns in hex"
        } else {
            return Ok(());
        };
        Err(format!("`approx` of `{}` {problem}", self.reg))
    }

    /// What is wrong, if anything, with the waves of `lanes` work-items.
    pub fn miss(&self, waves: &[Wave], lanes: usize) -> Option<String> {
        let items = match (self.lane, self.reg) {
            (Some(lane), Register::Vector(_)) => lane..lane + 1,
            (None, Register::Vector(_)) => 0..lanes,
            _ => 0..1,
        };
        let size = waves[0].size as usize;
        let mut found = items.map(|item| (item, self.value(&waves[item / size], item % size)));
        let bounds = self.bounds().filter(|_| !self.nan);
        let (item, value) = found.find(|(_, value)| match bounds {
            Some((min, max)) => !(min..=max).contains(value),
            None => !value.is_nan(),
        })?;
        let wanted = bounds.map_or("a NaN".into(), |(min, max)| format!("{min:?} to {max:?}"));
        let reg = self.reg;
        Some(format!(
            "{reg} in lane {item} is {value:?}, expected {wanted}"
        ))
    }

    fn value(&self, wave: &Wave, lane: usize) -> f64 {
        let bits = wave.get(self.reg, lane);
        let upper = self.next_register().map_or(0, |next| wave.get(next, lane));
        self.ty.float(self.ty.part_of(upper << 32 | bits))
    }

    fn next_register(&self) -> Option<Register> {
        match self.reg {
            Register::Vector(index) => Some(Register::Vector(index + 1)),
            Register::Scalar(index) if index < VCC => Some(Register::Scalar(index + 1)),
            _ => None,
        }
    }

    fn bounds(&self) -> Option<(f64, f64)> {
        let bound = |text: &Option<String>| {
            let digits = text.as_deref()?.trim_start_matches("0x");
            Some(self.ty.float(u64::from_str_radix(digits, 16).ok()?))
        };
        bound(&self.min).zip(bound(&self.max))
    }
}

impl Tolerance {
    /// How many registers hold one value.
    pub fn words(self) -> u16 {
        if self.ty == FloatType::F64 { 2 } else { 1 }
    }

    pub fn allows(self, expected: u64, found: u64) -> bool {
        let [a, b] = [expected, found].map(|registers| self.ty.part_of(registers));
        let [x, y] = [a, b].map(|bits| self.ty.float(bits));
        let is_rest_same = (expected ^ found) & !self.ty.place() == 0;
        let are_comparable = x.is_finite() && y.is_finite() && (x.min(y) > 0.0 || x.max(y) < 0.0);
        is_rest_same && are_comparable && a.abs_diff(b) <= self.ulp
    }
}

impl FloatType {
    /// The bits of a register and the next that it takes.
    fn place(self) -> u64 {
        match self {
            FloatType::F16Lo => 0xffff,
            FloatType::F16Hi => 0xffff_0000,
            FloatType::F32 => 0xffff_ffff,
            FloatType::F64 => u64::MAX,
        }
    }

    fn part_of(self, registers: u64) -> u64 {
        (registers & self.place()) >> self.place().trailing_zeros()
    }

    fn float(self, bits: u64) -> f64 {
        match self {
            FloatType::F16Lo | FloatType::F16Hi => f16::from_bits(bits as u16).into(),
            FloatType::F32 => f32::from_bits(bits as u32).into(),
            FloatType::F64 => f64::from_bits(bits),
        }
    }
}
