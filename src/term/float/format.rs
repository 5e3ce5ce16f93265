//! The binary formats of IEEE 754, and its rounding directions.

use crate::term::{Term, mask};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    F16,
    BF16,
    F32,
    F64,
    /// No register holds one. It is room for exact work on `F64`.
    F128,
}

impl Format {
    pub const fn exponent_bits(self) -> u32 {
        match self {
            Format::F16 => 5,
            Format::BF16 | Format::F32 => 8,
            Format::F64 => 11,
            Format::F128 => 15,
        }
    }

    pub const fn width(self) -> u32 {
        match self {
            Format::F16 | Format::BF16 => 16,
            Format::F32 => 32,
            Format::F64 => 64,
            Format::F128 => 128,
        }
    }

    /// Without the hidden bit.
    pub const fn mantissa_bits(self) -> u32 {
        self.width() - self.exponent_bits() - 1
    }

    pub const fn sign_bit(self) -> u128 {
        1 << (self.width() - 1)
    }

    pub const fn infinity(self) -> u128 {
        mask(self.exponent_bits()) << self.mantissa_bits()
    }

    /// The one NaN that operations give: positive and quiet, with no payload.
    pub const fn nan(self) -> u128 {
        self.infinity() | 1 << (self.mantissa_bits() - 1)
    }
}

/// Numbered as in the MODE register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    Up,
    Down,
    TowardZero,
}

impl Rounding {
    pub const WIDTH: u32 = 2;
    pub const ALL: [Rounding; 4] = [
        Rounding::NearestEven,
        Rounding::Up,
        Rounding::Down,
        Rounding::TowardZero,
    ];

    pub const fn term(self) -> Term {
        Term::constant(self as u128, Rounding::WIDTH)
    }
}
