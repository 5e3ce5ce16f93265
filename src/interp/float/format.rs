//! How floats are laid out in bits. RDNA4 §7.5, CDNA3 §7.2, CDNA4 §7.3.

use libm::{ilogb, scalbn};

use super::INVALID;
use crate::codec::{Kind, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    exponent_bits: u32,
    pub fraction_bits: u32,
    bias: i32,
    specials: Specials,
}

/// Which bit patterns are not numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Specials {
    /// The greatest exponent holds the infinities and the NaNs.
    Ieee,
    /// The greatest magnitude is NaN.
    GreatestIsNan,
    NegativeZeroIsNan,
    None,
}

impl Format {
    pub const F64: Format = Format::new(11, 52, Specials::Ieee);
    pub const F32: Format = Format::new(8, 23, Specials::Ieee);
    pub const F16: Format = Format::new(5, 10, Specials::Ieee);
    pub const BF16: Format = Format::new(8, 7, Specials::Ieee);
    pub const FP8: Format = Format::new(4, 3, Specials::GreatestIsNan);
    pub const BF8: Format = Format::new(5, 2, Specials::Ieee);
    pub const CDNA3_FP8: Format = Format::new(4, 3, Specials::NegativeZeroIsNan);
    pub const CDNA3_BF8: Format = Format::new(5, 2, Specials::NegativeZeroIsNan);
    pub const FP6: Format = Format::new(2, 3, Specials::None);
    pub const BF6: Format = Format::new(3, 2, Specials::None);
    pub const FP4: Format = Format::new(2, 1, Specials::None);

    const fn new(exponent_bits: u32, fraction_bits: u32, specials: Specials) -> Format {
        let usual_bias = (1 << (exponent_bits - 1)) - 1;
        Format {
            exponent_bits,
            fraction_bits,
            bias: usual_bias + matches!(specials, Specials::NegativeZeroIsNan) as i32,
            specials,
        }
    }

    /// That of the type's elements, if they are floats.
    pub fn of(ty: Type) -> Option<Format> {
        match (ty.kind, ty.element_bits) {
            (Kind::Float, 64) => Some(Format::F64),
            (Kind::Float, 32) => Some(Format::F32),
            (Kind::Float, 16) => Some(Format::F16),
            (Kind::BrainFloat, 16) => Some(Format::BF16),
            _ => None,
        }
    }

    #[inline(always)]
    pub const fn bits(self) -> u32 {
        1 + self.exponent_bits + self.fraction_bits
    }

    #[inline(always)]
    pub const fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The bits of the least normal number.
    #[inline(always)]
    pub const fn normal_bits(self) -> u64 {
        1 << self.fraction_bits
    }

    /// The greatest exponent, with a fraction of 0.
    #[inline(always)]
    pub const fn infinity_bits(self) -> u64 {
        self.sign_bit() - self.normal_bits()
    }

    /// That of the least normal number.
    pub fn least_exponent(self) -> i32 {
        1 - self.bias
    }

    pub fn least_normal(self) -> f64 {
        power_of_two(self.least_exponent())
    }

    /// A denormal becomes the zero of its sign.
    pub fn flushed(self, value: f64) -> f64 {
        if value.abs() < self.least_normal() {
            0f64.copysign(value)
        } else {
            value
        }
    }

    pub fn greatest(self) -> f64 {
        self.decode(match self.specials {
            Specials::Ieee => self.infinity_bits() - 1,
            Specials::GreatestIsNan => self.sign_bit() - 2,
            Specials::NegativeZeroIsNan | Specials::None => self.sign_bit() - 1,
        })
    }

    pub fn has_nan(self) -> bool {
        self.specials != Specials::None
    }

    pub fn exponent_field(self, value: f64) -> i32 {
        let in_f64 = (value.abs().to_bits() >> Format::F64.fraction_bits) as i32;
        (in_f64 - Format::F64.bias + self.bias).clamp(0, (1 << self.exponent_bits) - 1)
    }

    /// Bits above the format's are ignored. An 8-bit NaN has no sign or payload to keep.
    #[inline]
    pub fn decode(self, bits: u64) -> f64 {
        if self == Format::F64 {
            return f64::from_bits(bits);
        }
        let (is_negative, magnitude) = (bits & self.sign_bit() != 0, bits & (self.sign_bit() - 1));
        let fraction = magnitude & (self.normal_bits() - 1);
        let value = match self.specials {
            Specials::Ieee if self.is_nan(bits) && self.bits() <= 8 => return INVALID,
            Specials::Ieee if magnitude >= self.infinity_bits() => {
                f64::from_bits(f64::INFINITY.to_bits() | fraction << self.missing_bits())
            }
            Specials::GreatestIsNan if magnitude == self.sign_bit() - 1 => return INVALID,
            Specials::NegativeZeroIsNan if magnitude == 0 && is_negative => return INVALID,
            _ => {
                let (units, exponent) = match (magnitude >> self.fraction_bits) as i32 {
                    0 => (fraction, self.least_exponent()),
                    field => (fraction + self.normal_bits(), field - self.bias),
                };
                units as f64 * power_of_two(exponent - self.fraction_bits as i32)
            }
        };
        value.copysign(if is_negative { -1.0 } else { 1.0 })
    }

    /// A finite `value` must be one that the format holds. A format without infinities has a NaN in
    /// their place, and one without NaNs its greatest number.
    pub fn encode(self, value: f64) -> u64 {
        if self == Format::F64 {
            return value.to_bits();
        }
        let magnitude = match self.specials {
            Specials::NegativeZeroIsNan if value == 0.0 => return 0,
            _ if value.is_finite() => {
                let exponent = ilogb(value).max(self.least_exponent());
                let units = scalbn(value.abs(), self.fraction_bits as i32 - exponent) as u64;
                (((exponent - self.least_exponent()) as u64) << self.fraction_bits) + units
            }
            Specials::Ieee => {
                let fraction = value.to_bits() & (Format::F64.normal_bits() - 1);
                self.infinity_bits() | fraction >> self.missing_bits()
            }
            Specials::NegativeZeroIsNan => return self.sign_bit(),
            Specials::GreatestIsNan | Specials::None => self.sign_bit() - 1,
        };
        magnitude | (self.sign_bit() * u64::from(value.is_sign_negative()))
    }

    /// A number that orders floats as their values do, unless one is a NaN.
    #[inline(always)]
    pub fn rank(self, bits: u64, flushes: bool) -> i64 {
        let magnitude = bits & (self.sign_bit() - 1);
        let is_zero = flushes & (magnitude < self.normal_bits());
        let rank = if is_zero { 0 } else { magnitude as i64 };
        let is_negative = bits & self.sign_bit() != 0;
        if is_negative { -rank } else { rank }
    }

    #[inline(always)]
    pub fn is_nan(self, bits: u64) -> bool {
        bits & (self.sign_bit() - 1) > self.infinity_bits()
    }

    /// How many fewer bits its fraction has than an f64's.
    fn missing_bits(self) -> u32 {
        Format::F64.fraction_bits - self.fraction_bits
    }
}

/// `exponent` must be that of a normal f64.
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + Format::F64.bias) as u64) << Format::F64.fraction_bits)
}
