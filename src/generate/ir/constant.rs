//! Constants at the limits of fields, immediates and widths.

use super::draft::{Draft, width};
use crate::generate::Dice;
use crate::ir::{Operand, Source, Type};
use crate::term::{FloatOp, Format, Rounding, Term, Terms, mask};

/// The widths of the hardware's fields and multipliers. Counts fall on them and beside them.
const LIMITS: [u32; 9] = [8, 8, 16, 16, 24, 24, 32, 32, 48];

impl Draft<'_> {
    /// From 1 up to but not including `width`, if there is such a number.
    pub fn count(&mut self, width: u32) -> u32 {
        let count = match self.dice.below(10) {
            0..3 => self.dice.pick(&LIMITS),
            3..5 => self.dice.pick(&LIMITS) + self.dice.pick(&[0, 2]) - 1,
            5 => width.saturating_sub(self.dice.pick(&[1, 1, 2, 8])),
            6 => self.dice.pick(&[1, 1, 2, 3, 4]),
            7 if !self.numbers.is_empty() => {
                let earlier = self.dice.pick(&self.numbers) as u32 % width;
                self.dice.pick(&[earlier, width - earlier])
            }
            _ => self.dice.below(width),
        };
        match count % width {
            0 => width / 2,
            count => count,
        }
    }

    pub fn number(&mut self, width: u32) -> u128 {
        let count = self.count(width).max(1);
        let number = match self.dice.below(16) {
            0..3 if !self.numbers.is_empty() => {
                let earlier = self.dice.pick(&self.numbers);
                let near = [
                    earlier.wrapping_add(1),
                    earlier.wrapping_sub(1),
                    !earlier,
                    earlier.wrapping_neg(),
                ];
                if self.dice.bool() {
                    earlier
                } else {
                    self.dice.pick(&near)
                }
            }
            0..4 => self.dice.pick(&[0, 0, 1, 1, -1, -1, 2, -2i128]) as u128,
            4 => self.dice.i128(-17..=65) as u128,
            5 | 6 => mask(count),
            7 => !mask(count),
            8 => 1 << count,
            9 => self.dice.pick(&[
                1 << (width - 1),
                mask(width) >> 1,
                1 << (count - 1),
                !0 << (count - 1),
            ]),
            10 => mask(self.count(width).max(1)) << count,
            11 | 12 => self.byte_mask(width),
            13 if width > 16 => {
                let half = width / 2;
                self.number(half) << half | self.number(half)
            }
            14 => u128::from(self.dice.u64(..)) & mask(count),
            _ => self.dice.u128(..),
        } & mask(width);
        self.numbers.push(number);
        number
    }

    pub fn byte_mask(&mut self, width: u32) -> u128 {
        (0..width.div_ceil(8)).fold(0, |bytes, _| bytes << 8 | self.dice.pick(&[0, 0xff]))
    }

    pub fn constant(&mut self, ty: &Type) -> Operand {
        self.lanes_of(ty, |draft| match *ty.element() {
            Type::Float(format) => draft.float_number(format),
            _ => draft.number(width(ty)),
        })
    }

    /// A vector's lanes are mostly the same.
    pub fn lanes_of(&mut self, ty: &Type, mut number: impl FnMut(&mut Self) -> u128) -> Operand {
        match ty {
            Type::Vector(count, element) if self.dice.one_in(3) => Operand {
                ty: ty.clone(),
                source: Source::Members(
                    (0..*count)
                        .map(|_| Operand::constant(element, number(self)))
                        .collect(),
                ),
            },
            _ => Operand::constant(ty, number(self)),
        }
    }

    fn float_number(&mut self, format: Format) -> u128 {
        let usual = [
            0.0,
            0.0,
            1.0,
            1.0,
            0.5,
            2.0,
            4.0,
            8.0,
            255.0,
            65504.0,
            0.15915494309189535,
            f64::INFINITY,
        ];
        let magnitude = match self.dice.below(12) {
            0 => self.dice.pick(&[
                1,
                1 << format.mantissa_bits(),
                format.infinity() - 1,
                format.nan(),
            ]),
            1 => self.dice.u128(..format.infinity()),
            _ => {
                let double = Term::constant(self.dice.pick(&usual).to_bits().into(), 64);
                let nearest = Rounding::NearestEven.term();
                let narrow =
                    Terms::new().float(FloatOp::Convert(format), Format::F64, &[double], nearest);
                narrow.as_constant().expect("constants fold")
            }
        };
        magnitude
            | if self.dice.one_in(3) {
                format.sign_bit()
            } else {
                0
            }
    }
}
