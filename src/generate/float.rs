//! Floats at which opcodes change their behaviour.

use super::Dice;
use crate::codec::{Argument, Inst};
use crate::spec::{Kind, Type};
use crate::state::{FLOAT_MODE_BITS, Register, Wave};
use crate::symbolic::registers_of;

/// Nearest even, with denormals, IEEE mode and DX10's clamp: what compute kernels run with.
const USUAL_MODE: u32 = 0x3f0;

/// A float type's widths.
#[derive(Clone, Copy)]
struct Layout {
    bits: u32,
    mantissa_bits: u32,
}

impl Layout {
    fn of(ty: Type) -> Layout {
        let mantissa_bits = match (ty.kind, ty.element_bits) {
            (Kind::BrainFloat, _) => 7,
            (_, 16) => 10,
            (_, 32) => 23,
            _ => 52,
        };
        Layout {
            bits: ty.element_bits,
            mantissa_bits,
        }
    }

    fn sign(self) -> u64 {
        1 << (self.bits - 1)
    }

    /// The exponent field of an infinity.
    fn top(self) -> u64 {
        (self.sign() - 1) >> self.mantissa_bits
    }

    /// 2 to a power, or the nearest of 0 and infinity.
    fn power(self, exponent: i64) -> u64 {
        let field = (self.top() / 2).saturating_add_signed(exponent);
        field.min(self.top()) << self.mantissa_bits
    }

    fn boundaries(self) -> [u64; 24] {
        let (sign, one, least) = (self.sign(), self.power(0), 1 << self.mantissa_bits);
        let (infinity, half_mantissa) = (self.top() << self.mantissa_bits, least / 2);
        [
            0,
            sign,
            one,
            sign | one | half_mantissa,
            infinity,
            sign | infinity,
            infinity | half_mantissa | 1,
            sign | infinity | 2,
            1,
            least,
            infinity - 1,
            one - 1,
            sign | (least - 1),
            one + 1,
            sign | self.power(-1),
            self.power(1) | half_mantissa >> 1,
            sign | (infinity - 1),
            self.power(-2),
            self.power(8) - 1,
            self.power(8) + 1,
            self.power(15),
            self.power(16) - 1,
            sign | self.power(31),
            self.power(32),
        ]
    }

    /// 64 bits of floats. Some are those before or next to them, with either sign, so that they
    /// tie or cancel.
    fn after(self, previous: u64, dice: &mut impl Dice) -> u64 {
        let places = (0..64).step_by(self.bits as usize);
        places.fold(0, |all, low| {
            let value = match dice.one_in(6) {
                true => (previous >> low) ^ dice.pick(&[0, 1, self.sign(), self.sign() | 1]),
                false => self.random(dice),
            };
            all | (value & u64::MAX >> (64 - self.bits)) << low
        })
    }

    fn random(self, dice: &mut impl Dice) -> u64 {
        let (bias, precision) = (self.top() as i64 / 2, i64::from(self.mantissa_bits));
        // Where this format and the narrower ones end, where integers do, and where a division is scaled.
        let landmarks = [
            -bias,
            bias,
            precision - bias,
            bias / 2,
            -bias / 2,
            3 * (bias + 1) / 4,
            -3 * (bias + 1) / 4,
            precision,
            -precision,
            -127,
            127,
            -24,
            -14,
            -7,
            8,
            15,
            31,
        ];
        let exponent = match dice.below(8) {
            0 => return dice.pick(&self.boundaries()),
            1 => return dice.bits() >> (64 - self.bits),
            2..=4 => dice.pick(&landmarks),
            _ => 0,
        };
        let exponent = exponent + i64::from(dice.below(5)) - 2;
        // A run of equal bits at the end makes exact results, ties and carries.
        let run = (1u64 << dice.below(self.mantissa_bits + 1)) - 1;
        let mantissa = match dice.below(8) {
            0 => 0,
            1 => !0 << dice.below(3),
            2 => run,
            3 | 4 => dice.bits() & !run,
            5 => dice.bits() | run,
            _ => dice.bits(),
        };
        let sign = if dice.one_in(2) { self.sign() } else { 0 };
        sign | self.power(exponent) | mantissa & ((1 << self.mantissa_bits) - 1)
    }
}

/// The first 64 bits of an operand, with the most telling values first. The halves of a register
/// differ, and each has every value, so either may be the one that is read.
pub fn boundaries(ty: Type) -> Vec<u64> {
    let layout = Layout::of(ty);
    let values = layout.boundaries();
    let packed = |index: usize| {
        let places = (0..64).step_by(layout.bits as usize).enumerate();
        places.fold(0, |all, (place, low)| all | values[index ^ place] << low)
    };
    (0..values.len()).map(packed).collect()
}

/// 64 bits of floats of this type, some of them near those in `previous`.
pub fn next_values(ty: Type, previous: u64, dice: &mut impl Dice) -> u64 {
    Layout::of(ty).after(previous, dice)
}

/// The float settings of the MODE register.
pub fn mode(dice: &mut impl Dice) -> u32 {
    match dice.one_in(4) {
        true => USUAL_MODE,
        false => dice.bits() as u32 & FLOAT_MODE_BITS,
    }
}

pub fn sources<'a>(inst: &Inst<'a>) -> impl Iterator<Item = (Argument<'a>, Type)> {
    let operands = inst.arguments().zip(&inst.form.signature);
    operands
        .filter(|(_, operand)| operand.ty.is_float() && !operand.is_output)
        .map(|(argument, operand)| (argument, operand.ty))
}

/// Puts floats in the registers of the instruction's float sources.
pub fn fill_sources(inst: &Inst<'_>, waves: &mut [Wave], dice: &mut impl Dice) {
    let sources = Vec::from_iter(
        sources(inst).map(|(source, ty)| (Vec::from_iter(registers_of(source)), Layout::of(ty))),
    );
    let size = waves[0].size as usize;
    let mut previous = 0;
    for item in 0..waves.len() * size {
        for (registers, layout) in &sources {
            for pair in registers.chunks(2) {
                previous = layout.after(previous, dice);
                for (&register, word) in pair.iter().zip([previous, previous >> 32]) {
                    match register {
                        Register::Vector(_) => waves[item / size].set(register, item % size, word),
                        _ if item == 0 => waves
                            .iter_mut()
                            .for_each(|wave| wave.set(register, 0, word)),
                        _ => {}
                    }
                }
            }
        }
    }
}
