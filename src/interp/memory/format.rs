//! The conversions of a formatted buffer access. Vega §8.1.4, RDNA3 §9.3.

use super::access::{Access, Rows};
use super::descriptor::Generation;
use super::shape::Part;
use crate::interp::float::{self, Arithmetic, Rounding};
use crate::interp::frame::{Failure, Frame};
use crate::interp::operation::Refusal;

/// The widths of the components, from the lowest bits up, by the number of the data format.
const LAYOUTS: [&[u32]; 15] = [
    &[],
    &[8],
    &[16],
    &[8, 8],
    &[32],
    &[16, 16],
    &[11, 11, 10],
    &[10, 11, 11],
    &[2, 10, 10, 10],
    &[10, 10, 10, 2],
    &[8, 8, 8, 8],
    &[32, 32],
    &[16, 16, 16, 16],
    &[32, 32, 32],
    &[32, 32, 32, 32],
];

/// A selector is a constant 0 or 1, or from this on a component.
const FIRST_COMPONENT: u32 = 4;
const RESERVED: Failure = Failure::Unmodelled("this buffer format");

#[derive(Clone, Copy, PartialEq, Eq)]
enum Number {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    /// Spread evenly over -1 to 1, and so with no zero. GFX6 and GFX7 have it.
    OpenGlSnorm,
    Float,
}

use Number::*;

const NUMBERS: [Number; 8] = [
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    OpenGlSnorm,
    Float,
];

#[derive(Clone, Copy)]
pub struct Format {
    widths: &'static [u32],
    number: Number,
    selectors: [u32; 4],
}

/// Where an opcode has its components in registers.
pub struct Components {
    rows: Rows,
    /// For each component, its register and its part of that.
    places: Vec<(usize, Part)>,
    /// They have 16 bits.
    pub is_narrow: bool,
    repeats_first: bool,
}

impl Format {
    pub const UNBOUND: Format = Format {
        widths: &[8],
        number: Uint,
        selectors: [0; 4],
    };

    /// Without `selectors`, each component stays in its place.
    pub fn new(
        code: u32,
        generation: Generation,
        selectors: Option<[u32; 4]>,
    ) -> Result<Format, Failure> {
        let (widths, number) = match generation < Generation::Gfx10 {
            true => {
                let number = NUMBERS[code as usize >> 4 & 7];
                let exists = number != OpenGlSnorm || generation < Generation::Gfx8;
                let widths = LAYOUTS
                    .get(code as usize & 15)
                    .filter(|it| exists && !it.is_empty());
                (*widths.ok_or(RESERVED)?, number)
            }
            false => unified(generation)
                .nth((code as usize).wrapping_sub(1))
                .ok_or(RESERVED)?,
        };
        if number == Float && widths.iter().any(|width| *width < 10) {
            return Err(RESERVED);
        }
        let own = |index: u32| {
            if index < widths.len() as u32 {
                FIRST_COMPONENT + index
            } else {
                0
            }
        };
        Ok(Format {
            widths,
            number,
            selectors: selectors.unwrap_or([0, 1, 2, 3].map(own)),
        })
    }

    /// In bytes.
    pub fn size(self) -> u32 {
        self.widths.iter().sum::<u32>() / 8
    }

    /// The components as registers hold them. `bits` is `None` out of range.
    pub fn unpack(self, bits: Option<u128>, wanted: &Components) -> Result<[u32; 4], Failure> {
        let (mut stored, mut rest) = ([0; 4], bits);
        for (value, width) in stored.iter_mut().zip(self.widths) {
            let field = rest.map(|bits| (bits & ((1 << width) - 1)) as u32);
            *value = field.map_or(0, |field| self.expand(field, *width, wanted.is_narrow));
            rest = rest.map(|bits| bits >> width);
        }
        let mut values = [0; 4];
        for (value, selector) in values
            .iter_mut()
            .zip(&self.selectors[..wanted.places.len()])
        {
            *value = match selector {
                0 => 0,
                1 if matches!(self.number, Uint | Sint) => 1,
                1 => register_format(wanted.is_narrow).encode(1.0) as u32,
                2 | 3 => return Err(Failure::Unmodelled("a reserved component selector")),
                component => stored[(component - FIRST_COMPONENT) as usize],
            };
        }
        Ok(values)
    }

    pub fn pack(self, values: [u32; 4], is_narrow: bool) -> Result<u128, Failure> {
        let source = |component: usize| {
            let selector = self.selectors[component].checked_sub(FIRST_COMPONENT)?;
            Some(selector as usize)
        };
        let mut widths = self.widths.iter().enumerate().rev();
        widths.try_fold(0, |bits: u128, (component, width)| {
            // No manual says which way a store reads the selectors. For an exchange both agree.
            let from = source(component).filter(|from| source(*from) == Some(component));
            let from = from.ok_or(Failure::Unmodelled("a store through these selectors"))?;
            let field = self.narrow(values[from], *width, is_narrow)?;
            Ok(bits << width | u128::from(field & u32::MAX >> (32 - width)))
        })
    }

    fn expand(self, field: u32, width: u32, is_narrow: bool) -> u32 {
        let signed = (field << (32 - width)) as i32 >> (32 - width);
        let most = f64::from(u32::MAX >> (32 - width));
        // The smaller floats are halves with no sign and a shorter fraction.
        let half = field << 15u32.saturating_sub(width);
        let mut arithmetic = Arithmetic::nearest(register_format(is_narrow));
        let value = match self.number {
            _ if width == 32 && !is_narrow => return field,
            Float if width <= 16 && is_narrow => return half,
            Uint => return field,
            Sint => return signed as u32,
            Unorm => f64::from(field) / most,
            Snorm => (f64::from(signed) / (most / 2.0).floor()).max(-1.0),
            OpenGlSnorm => (2.0 * f64::from(signed) + 1.0) / most,
            Uscaled => field.into(),
            Sscaled => signed.into(),
            Float if width == 32 => {
                arithmetic.rounding = Rounding::TowardZero;
                float::Format::F32.decode(field.into())
            }

            Float => float::Format::F16.decode(half.into()),
        };
        arithmetic.write(arithmetic.convert(value)) as u32
    }

    fn narrow(self, register: u32, width: u32, is_narrow: bool) -> Result<u32, Failure> {
        let value = register_format(is_narrow).decode(register.into());
        let signed = if is_narrow {
            (register as i16).into()
        } else {
            register as i32
        };
        let most = u32::MAX >> (32 - width);
        let most_signed = (most / 2) as i32;
        let converted = |format| {
            let arithmetic = Arithmetic {
                rounding: Rounding::TowardZero,
                ..Arithmetic::nearest(format)
            };
            arithmetic.write(arithmetic.convert(value)) as u32
        };
        Ok(match self.number {
            _ if width == 32 && !is_narrow => register,
            Float if width == 16 && is_narrow => register,
            Uint => register.min(most),
            Sint => signed.clamp(!most_signed, most_signed) as u32,
            Unorm => (value.clamp(0.0, 1.0) * f64::from(most)).round_ties_even() as u32,
            Snorm => {
                (value.clamp(-1.0, 1.0) * f64::from(most_signed)).round_ties_even() as i32 as u32
            }
            Float if width == 32 => converted(float::Format::F32),
            Float if width == 16 => converted(float::Format::F16),
            Float if value <= 0.0 => 0,
            Float => converted(float::Format::F16) >> (15 - width),
            Uscaled | Sscaled | OpenGlSnorm => {
                return Err(Failure::Unmodelled(
                    "a store in a format that is only for loads",
                ));
            }
        })
    }
}

fn register_format(is_narrow: bool) -> float::Format {
    if is_narrow {
        float::Format::F16
    } else {
        float::Format::F32
    }
}

/// From GFX10 on, the pairs that exist are numbered from 1 in this order.
fn unified(generation: Generation) -> impl Iterator<Item = (&'static [u32], Number)> {
    let is_pruned = generation >= Generation::Gfx11;
    let pairs = LAYOUTS[1..]
        .iter()
        .flat_map(|widths| NUMBERS.map(|number| (*widths, number)));
    pairs.filter(move |&(widths, number)| match (widths, number) {
        (_, OpenGlSnorm) => false,
        (_, Float) => widths.iter().all(|width| *width >= 10),
        ([32, ..], _) => matches!(number, Uint | Sint),
        ([_, 11, _], _) | ([2, ..], Uscaled | Sscaled) => !is_pruned,
        _ => true,
    })
}

impl Components {
    /// `name` is what follows `format_`, such as `xy` or `d16_hi_x`.
    pub fn named(
        name: &str,
        is_store: bool,
        access: &mut Access<'_>,
    ) -> Result<Components, Refusal> {
        let (kind, letters) = name.rsplit_once('_').unwrap_or(("", name));
        let place = |index: usize| match kind {
            "d16_hi" => (0, Part::half(true, access)),
            "d16" if access.since("gfx810") => {
                let is_paired = index | 1 < letters.len();
                let part = Part::half(index % 2 == 1, access);
                (
                    index / 2,
                    if is_paired {
                        part.beside_another()
                    } else {
                        part
                    },
                )
            }
            "d16" => (index, Part::WIDENED_HALF),
            _ => (index, Part::WHOLE),
        };
        Ok(Components {
            places: (0..letters.len()).map(place).collect(),
            rows: access.rows(if is_store { "data" } else { "result" })?,
            is_narrow: !kind.is_empty(),
            repeats_first: access.since("gfx12") || access.takes_freedom("missing_components"),
        })
    }

    /// With values for those that the opcode lacks.
    pub fn take(&self, frame: &Frame<'_>, lane: usize) -> [u32; 4] {
        let given = |index| {
            let (register, part): (usize, Part) = *self.places.get(index)?;
            Some(part.take(frame.lane(*self.rows.get(register)?, lane)))
        };
        let missing = given(0).filter(|_| self.repeats_first).unwrap_or(0);
        std::array::from_fn(|index| given(index).unwrap_or(missing))
    }

    pub fn put(&self, frame: &mut Frame<'_>, lane: usize, values: [u32; 4]) {
        for ((register, part), value) in self.places.iter().zip(values) {
            if let Some(row) = self.rows.get(*register) {
                part.put(frame.lane_mut(*row, lane), value);
            }
        }
    }
}
