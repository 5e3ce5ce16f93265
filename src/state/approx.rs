//! A vector's expectation that a register holds a float between two bounds, or a NaN.

use half::f16;
use serde::{Deserialize, Serialize};

use super::{Register, VCC, Wave};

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum FloatType {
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
        self.float(match self.ty {
            FloatType::F16Hi => bits >> 16,
            _ => upper << 32 | bits,
        })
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
            Some(self.float(u64::from_str_radix(digits, 16).ok()?))
        };
        bound(&self.min).zip(bound(&self.max))
    }

    fn float(&self, bits: u64) -> f64 {
        match self.ty {
            FloatType::F16Lo | FloatType::F16Hi => f16::from_bits(bits as u16).into(),
            FloatType::F32 => f32::from_bits(bits as u32).into(),
            FloatType::F64 => f64::from_bits(bits),
        }
    }
}
