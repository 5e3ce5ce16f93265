//! IEEE arithmetic in one format, under the settings of MODE. Vega §3.5 and §6.4, RDNA4 §7.2.4.

use super::exact::Exact;
use super::{Format, INVALID, Rounding, first_nan};

const DENORMAL_FIELDS: u32 = 4;
const IEEE: u32 = 1 << 9;
const FP16_OVERFLOW: u32 = 1 << 23;
/// A greater power of two takes every number out of range.
const MOST_USEFUL_POWER: i32 = 4096;

#[derive(Clone, Copy, Debug)]
pub struct Arithmetic {
    pub format: Format,
    pub rounding: Rounding,
    /// [`Arithmetic::read`] takes a denormal for zero.
    pub flushes_sources: bool,
    /// So do rounding and [`Arithmetic::write`].
    pub flushes_results: bool,
    /// An overflow gives the greatest number, whatever the rounding.
    pub saturates: bool,
    /// MODE's IEEE bit.
    pub is_ieee: bool,
}

impl Arithmetic {
    /// Rounds to nearest even, and keeps denormals.
    pub fn nearest(format: Format) -> Arithmetic {
        Arithmetic {
            format,
            rounding: Rounding::NearestEven,
            flushes_sources: false,
            flushes_results: false,
            saturates: false,
            is_ieee: true,
        }
    }

    /// No field of MODE rounds or flushes a bf16 (CDNA5 §7.7).
    #[inline(always)]
    pub fn in_mode(format: Format, mode: u32) -> Arithmetic {
        let fields = match format {
            Format::F32 => mode,
            Format::F16 | Format::F64 => mode >> 2,
            _ => 0b11 << DENORMAL_FIELDS,
        };
        let rounding = match fields & 0b11 {
            0 => Rounding::NearestEven,
            1 => Rounding::Up,
            2 => Rounding::Down,
            _ => Rounding::TowardZero,
        };
        Arithmetic {
            format,
            rounding,
            flushes_sources: fields >> DENORMAL_FIELDS & 0b01 == 0,
            flushes_results: fields >> DENORMAL_FIELDS & 0b10 == 0,
            saturates: format.bits() <= 16 && mode & FP16_OVERFLOW != 0,
            is_ieee: mode & IEEE != 0,
        }
    }

    pub fn read(self, bits: u64) -> f64 {
        self.as_source(self.format.decode(bits))
    }

    pub fn as_source(self, value: f64) -> f64 {
        self.flushed_if(self.flushes_sources, value)
    }

    pub fn keeping_denormals(self) -> Arithmetic {
        Arithmetic {
            flushes_sources: false,
            flushes_results: false,
            ..self
        }
    }

    /// For an opcode that only copies a source: a NaN is quieted in IEEE mode.
    pub fn copy(self, value: f64) -> f64 {
        first_nan(&[value])
            .filter(|_| self.is_ieee)
            .unwrap_or(value)
    }

    /// `value` must have been rounded.
    pub fn write(self, value: f64) -> u64 {
        let value = self.flushed_if(self.flushes_results, value);
        self.format.encode(value)
    }

    pub fn convert(self, value: f64) -> f64 {
        self.scale(value, 0)
    }

    /// `value` times two to the `power`.
    pub fn scale(self, value: f64, power: i32) -> f64 {
        if !value.is_finite() {
            return first_nan(&[value]).unwrap_or(value);
        }
        let power = power.clamp(-MOST_USEFUL_POWER, MOST_USEFUL_POWER);
        self.round(Exact::of(value).scaled(power))
    }

    pub fn add(self, a: f64, b: f64) -> f64 {
        self.fused(a, 1.0, b)
    }

    /// A NaN keeps its sign.
    pub fn subtract(self, a: f64, b: f64) -> f64 {
        first_nan(&[a, b]).unwrap_or_else(|| self.add(a, -b))
    }

    pub fn multiply(self, a: f64, b: f64) -> f64 {
        if a.is_finite() && b.is_finite() {
            return self.round(Exact::product(a, b));
        }
        not_finite(&[a, b], a * b)
    }

    pub fn fused(self, a: f64, b: f64, c: f64) -> f64 {
        self.fused_and_scaled([a, b, c], 0)
    }

    /// `a * b + c`, times two to the `power`, rounded once.
    pub fn fused_and_scaled(self, [a, b, c]: [f64; 3], power: i32) -> f64 {
        match (a.is_finite() && b.is_finite(), c.is_finite()) {
            (true, true) => {
                let sum = Exact::product(a, b).plus(Exact::of(c), self.rounding);
                self.round(sum.scaled(power))
            }
            (true, false) => not_finite(&[c], c),
            (false, _) => not_finite(&[a, b, c], a * b + c),
        }
    }

    /// Where results are flushed, the least normal number is not reached by rounding as a denormal.
    pub(super) fn round(self, exact: Exact) -> f64 {
        let value = exact.round(self.format, self.rounding);
        if self.flushes_results && value.abs() <= self.format.least_normal() {
            let doubled = exact.scaled(1).round(self.format, self.rounding);
            if doubled.abs() < 2.0 * self.format.least_normal() {
                return 0f64.copysign(value);
            }
        }
        let greatest = self.format.greatest();
        if value.abs() <= greatest {
            value
        } else if self.saturates || self.rounding.truncates(exact.is_negative) {
            greatest.copysign(value)
        } else {
            f64::INFINITY.copysign(value)
        }
    }

    fn flushed_if(self, flushes: bool, value: f64) -> f64 {
        if flushes {
            self.format.flushed(value)
        } else {
            value
        }
    }
}

/// The host knows when the result is an infinity, but chooses its NaNs in a way of its own.
fn not_finite(sources: &[f64], on_host: f64) -> f64 {
    first_nan(sources).unwrap_or(if on_host.is_nan() { INVALID } else { on_host })
}
