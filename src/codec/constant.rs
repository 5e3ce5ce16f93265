//! Inline constants and literals: what each is worth to an operand of a given type.

use half::{bf16, f16};

use super::options::Options;
use super::scanner::Number;
use crate::spec::{Kind, Name, Result, Type};

#[derive(Debug)]
pub struct InlineFloat {
    pub selector: u32,
    pub text: Name,
    /// For a 64-bit operand.
    pub wide_text: Name,
    half: u64,
    brain: u64,
    single: u64,
    double: u64,
}

impl InlineFloat {
    pub fn read(selector: u32, options: &Options<'_>) -> Result<InlineFloat> {
        let line = options.line;
        let text = line.word(1)?;
        let wide_text = line.word(2).unwrap_or(text);
        let value: f64 = wide_text
            .parse()
            .map_err(|_| line.error("expected a decimal float"))?;
        let brain = options.number("bf16")?;
        Ok(InlineFloat {
            selector,
            text: text.into(),
            wide_text: wide_text.into(),
            half: f16::from_f64(value).to_bits().into(),
            brain: brain
                .unwrap_or(bf16::from_f64(value).to_bits().into())
                .into(),
            single: (value as f32).to_bits().into(),
            double: value.to_bits(),
        })
    }

    fn is_written_as(&self, value: f64) -> bool {
        self.single == u64::from((value as f32).to_bits())
    }
}

/// How an operand reads constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConstantType {
    kind: Kind,
    element_bits: u32,
    /// 16, 32 or 64. A packed pair of halves is one value; wider vectors repeat an element.
    pub bits: u32,
    /// An inline constant fills both halves of a pair, and not only the lower one (RDNA3 §7.5.1).
    fills_both_halves: bool,
    /// The bits of both halves, written as one integer, become that inline constant.
    shortens_pairs: bool,
    /// `neg` and `abs` on a constant change the constant itself.
    folds_signs: bool,
}

impl ConstantType {
    pub fn read(ty: Type, size: u32, options: &Options<'_>) -> Result<Self> {
        let (element_bits, bits) = match (ty.element_bits, size) {
            (16, 16) => (16, 16),
            (16, _) => (16, 32),
            (64, _) | (1, 64) => (64, 64),
            _ => (32, 32),
        };
        Ok(ConstantType {
            kind: ty.kind,
            element_bits,
            bits,
            fills_both_halves: options.flag("both_halves")?,
            shortens_pairs: options.flag("shorten_pairs")?,
            folds_signs: options.flag("fold_signs")?,
        })
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind, Kind::Float | Kind::BrainFloat)
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    pub fn integer(self, value: i8) -> u64 {
        match self.fills_both_halves {
            true => u64::from(value as u16) * 0x1_0001,
            false => value as u64 & self.mask(),
        }
    }

    /// The small integer that these bits are, if they are one.
    pub fn as_small_integer(self, bits: u64) -> Option<i64> {
        let value = bits as i8;
        let is_small = (-16..=64).contains(&value) && self.integer(value) == bits & self.mask();
        is_small.then_some(value.into())
    }

    /// What a 16-bit integer operand makes of an inline float differs between generations.
    pub fn float(self, float: &InlineFloat) -> Option<u64> {
        let copies = if self.fills_both_halves { 0x1_0001 } else { 1 };
        match (self.element_bits, self.kind) {
            (16, Kind::Float) => Some(float.half * copies),
            (16, Kind::BrainFloat) => Some(float.brain * copies),
            (64, _) => Some(float.double),
            _ => (self.bits == 32).then_some(float.single),
        }
    }

    /// Whether `number`, as written, is this inline float.
    pub fn spells(self, number: Number, bits: u64, float: &InlineFloat) -> bool {
        match (self.float(float), number) {
            // As bf16, the text of 1/2π would round to the next value.
            (_, Number::Float(value)) if self.bits < 64 && float.is_written_as(value) => true,
            (None, Number::Float(_)) => bits == float.half,
            (None, Number::Integer(_)) => false,
            (Some(value), _) => value == bits,
        }
    }

    /// Whether LLVM writes this number as a literal even if an inline constant has its value.
    pub fn stays_literal(self, number: Number) -> bool {
        match number {
            Number::Integer(value @ 65..) if self.fills_both_halves => {
                !self.shortens_pairs && value != 0xffff_ffff
            }
            Number::Integer(65..=0xffff_ffff) => self.bits != 32 && !self.is_float(),
            _ => false,
        }
    }

    /// `None` unless the operand folds signs. An integer stands for an f64 in two ways, which
    /// have their signs in different bits, so that is not folded.
    pub fn with_signs(self, number: Number, neg: bool, abs: bool) -> Option<Number> {
        let (bits, width) = match number {
            _ if !self.folds_signs => return None,
            Number::Float(value) => (value.to_bits(), 64),
            Number::Integer(_) if self.bits == 64 => return None,
            Number::Integer(_) => (self.bits_of(number).ok()?, self.bits),
        };
        let bit = |is_set: bool| u64::from(is_set) << (width - 1);
        let bits = (bits & !bit(abs)) ^ bit(neg);
        Some(match number {
            Number::Float(_) => Number::Float(f64::from_bits(bits)),
            Number::Integer(_) => Number::Integer(bits as i64),
        })
    }

    /// The value of a 32-bit literal (RDNA3 §4.1, literal constants).
    pub fn widen(self, literal: u32) -> u64 {
        match (self.bits, self.kind) {
            (64, Kind::Float) => u64::from(literal) << 32,
            (64, Kind::Signed) => literal as i32 as u64,
            _ => u64::from(literal) & self.mask(),
        }
    }

    /// The 32-bit literal with this value.
    pub fn narrow(self, bits: u64) -> Option<u32> {
        let mut halves = [bits as u32, (bits >> 32) as u32].into_iter();
        halves.find(|&literal| self.widen(literal) == bits)
    }

    /// The operand's bits for a number in the text. As in LLVM, an integer of 32 bits on a
    /// 64-bit operand is the literal's own bits, which `widen` then places.
    pub fn bits_of(self, number: Number) -> std::result::Result<u64, &'static str> {
        match number {
            Number::Integer(value @ -16..=64) => Ok(self.integer(value as i8)),
            Number::Integer(value) if self.bits == 64 => Ok(match u32::try_from(value) {
                Ok(literal) => self.widen(literal),
                Err(_) => value as u64,
            }),
            Number::Integer(value) if value >> self.bits == 0 || value >> (self.bits - 1) == -1 => {
                Ok(value as u64 & self.mask())
            }
            Number::Integer(_) => Err("the value does not fit in the operand"),
            Number::Float(value) => self.float_bits(value),
        }
    }

    /// The same for a number that goes in a literal, where nothing is repeated.
    pub fn literal_bits(self, number: Number) -> std::result::Result<u64, &'static str> {
        match number {
            // LLVM would store an f32 for 16 bits, of which the operand reads the lower half.
            Number::Float(_) if self.bits != 32 && !self.is_float() => {
                Err("this integer operand takes a float only as an inline constant")
            }
            _ => ConstantType {
                fills_both_halves: false,
                ..self
            }
            .bits_of(number),
        }
    }

    fn float_bits(self, value: f64) -> std::result::Result<u64, &'static str> {
        let copies = if self.fills_both_halves { 0x1_0001 } else { 1 };
        let (bits, rounded) = match (self.element_bits, self.kind) {
            (64, _) => (value.to_bits(), value),
            (16, Kind::BrainFloat) => {
                let rounded = bf16::from_f64(value);
                (u64::from(rounded.to_bits()) * copies, rounded.to_f64())
            }
            (16, kind) if kind == Kind::Float || self.bits == 16 => {
                let rounded = f16::from_f64(value);
                (u64::from(rounded.to_bits()) * copies, rounded.to_f64())
            }
            _ => ((value as f32).to_bits().into(), (value as f32).into()),
        };
        if rounded.is_infinite() || (rounded == 0.0) != (value == 0.0) {
            return Err("the value is out of range for the operand's type");
        }
        Ok(bits)
    }
}
