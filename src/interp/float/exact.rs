//! Sums and products before they are rounded.

use super::Format;

/// In the order of MODE's fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    Up,
    Down,
    TowardZero,
}

/// `units` times two to the `exponent`.
#[derive(Clone, Copy)]
pub struct Exact {
    pub is_negative: bool,
    pub units: u128,
    pub exponent: i32,
}

/// Leaves room for a carry above, and below for more than the product of two f64s has.
const BITS_IN_SUMMAND: u32 = 126;

impl Rounding {
    /// Whether an inexact value of this sign always loses magnitude.
    pub fn truncates(self, is_negative: bool) -> bool {
        match self {
            Rounding::NearestEven => false,
            Rounding::Up => is_negative,
            Rounding::Down => !is_negative,
            Rounding::TowardZero => true,
        }
    }

    pub fn to_integer(self, value: f64) -> f64 {
        match self {
            Rounding::NearestEven => value.round_ties_even(),
            Rounding::Up => value.ceil(),
            Rounding::Down => value.floor(),
            Rounding::TowardZero => value.trunc(),
        }
    }
}

impl Exact {
    pub fn of(finite: f64) -> Exact {
        let format = Format::F64;
        let fraction = finite.to_bits() & (format.normal_bits() - 1);
        let (units, field) = match format.exponent_field(finite) {
            0 => (fraction, 1),
            field => (fraction + format.normal_bits(), field),
        };
        Exact {
            is_negative: finite.is_sign_negative(),
            units: units.into(),
            exponent: field - 1 + format.least_exponent() - format.fraction_bits as i32,
        }
    }

    pub fn product(a: f64, b: f64) -> Exact {
        let (a, b) = (Exact::of(a), Exact::of(b));
        Exact {
            is_negative: a.is_negative != b.is_negative,
            units: a.units * b.units,
            exponent: a.exponent + b.exponent,
        }
    }

    /// Times two to the `power`.
    pub fn scaled(self, power: i32) -> Exact {
        let exponent = self.exponent + power;
        Exact { exponent, ..self }
    }

    /// Bits that are too low to be kept set the lowest one, which is all that rounding asks of
    /// them. `rounding` gives the sign when the terms cancel.
    pub fn plus(self, other: Exact, rounding: Rounding) -> Exact {
        let (a, b) = (self.widened(), other.widened());
        let size = |term: Exact| (term.units != 0, term.exponent, term.units);
        let (large, small) = if size(a) >= size(b) { (a, b) } else { (b, a) };
        let distance = large.exponent.abs_diff(small.exponent);
        let kept = small.units.unbounded_shr(distance);
        let aligned = kept | u128::from(kept.unbounded_shl(distance) != small.units);
        if large.is_negative == small.is_negative {
            let units = large.units + aligned;
            return Exact { units, ..large };
        }
        let units = large.units - aligned;
        let is_negative = match units {
            0 => rounding == Rounding::Down,
            _ => large.is_negative,
        };
        Exact {
            is_negative,
            units,
            ..large
        }
    }

    /// To the format's precision, though perhaps beyond its range.
    pub fn round(self, format: Format, rounding: Rounding) -> f64 {
        let leading = self.exponent + self.length() as i32 - 1;
        let last = leading.max(format.least_exponent()) - format.fraction_bits as i32;
        let (units, exponent) = match u32::try_from(last - self.exponent) {
            Ok(dropped @ 1..) => (self.without_bits(dropped, rounding), last),
            _ => (self.units as u64, self.exponent),
        };
        let magnitude = libm::scalbn(units as f64, exponent);
        if self.is_negative {
            -magnitude
        } else {
            magnitude
        }
    }

    fn without_bits(self, count: u32, rounding: Rounding) -> u64 {
        // No value reaches half of the unit that this leaves.
        let count = count.min(u128::BITS);
        let kept = self.units.unbounded_shr(count);
        let (rest, half) = (self.units - kept.unbounded_shl(count), 1 << (count - 1));
        let goes_up = match rounding {
            Rounding::NearestEven => rest > half || rest == half && kept % 2 == 1,
            _ => rest != 0 && !rounding.truncates(self.is_negative),
        };
        kept as u64 + u64::from(goes_up)
    }

    fn length(self) -> u32 {
        u128::BITS - self.units.leading_zeros()
    }

    fn widened(self) -> Exact {
        let shift = BITS_IN_SUMMAND - self.length();
        Exact {
            units: self.units << shift,
            ..self.scaled(-(shift as i32))
        }
    }
}
