//! Floats, apart from where their operands come from.
//!
//! A value of any format is carried as the `f64` that equals it, a NaN with its payload at the top
//! of the fraction. Arithmetic is exact, in integers, and then rounded once, so it owes nothing to
//! the host's rounding or to its choice of NaN.

mod approximate;
mod arithmetic;
pub mod division;
pub mod dot;
mod exact;
mod extreme;
mod format;
mod formula;
mod opcodes;
pub mod small;
#[cfg(test)]
mod tests;

pub use approximate::Approximation;
pub use arithmetic::Arithmetic;
pub use exact::Rounding;
pub use format::Format;
pub use formula::{Finish, Formula, stem};
pub use opcodes::{Face, legacy_product, lit_product};

/// What an invalid operation gives.
pub const INVALID: f64 = f64::from_bits(0xfff8 << 48);
const QUIET: u64 = 1 << 51;

pub fn quieted(nan: f64) -> f64 {
    f64::from_bits(nan.to_bits() | QUIET)
}

pub fn is_signalling(value: f64) -> bool {
    value.is_nan() && value.to_bits() & QUIET == 0
}

/// The first NaN among `values`, quieted.
fn first_nan(values: &[f64]) -> Option<f64> {
    values.iter().copied().find(|x| x.is_nan()).map(quieted)
}
