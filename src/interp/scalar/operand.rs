//! Operands that have one value for the whole wave.

use crate::codec::{Argument, Operand};
use crate::interp::frame::Frame;
use crate::interp::operation::Refusal;
use crate::state::{EXEC, VCC};

/// Few enough cases to be told apart by branches: a jump table would cost as much as a dispatch.
#[derive(Clone, Copy)]
pub enum Source {
    Registers(Registers),
    Constant(u64),
    Flag(Flag),
}

#[derive(Clone, Copy)]
pub enum Destination {
    Registers(Registers),
    Null,
}

#[derive(Clone, Copy)]
pub struct Registers {
    first: u8,
    is_pair: bool,
}

#[derive(Clone, Copy)]
pub enum Flag {
    Scc,
    IsZero(Registers),
}

/// A type that an operand can be read as. One narrower than the operand takes its low bits, and a
/// wider one has zeros above them.
pub trait Word: Copy + 'static {
    fn from_bits(bits: u64) -> Self;
    fn to_bits(self) -> u64;
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        impl Word for $ty {
            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn to_bits(self) -> u64 {
                self as u64
            }
        }
    )*};
}

integers!(i8, u16, i16, u32, i32, u64, i64);

impl Word for bool {
    #[inline(always)]
    fn from_bits(bits: u64) -> bool {
        bits != 0
    }

    #[inline(always)]
    fn to_bits(self) -> u64 {
        self.into()
    }
}

impl Source {
    pub fn new(argument: &Argument<'_>, wave_size: u32) -> Result<Source, Refusal> {
        let is_zero = |first| {
            Ok(Source::Flag(Flag::IsZero(Registers::new(
                first, wave_size,
            )?)))
        };
        match argument.operand {
            Operand::Scalar(first) => Registers::new(first, argument.bits).map(Source::Registers),
            Operand::Constant(value) => Ok(Source::Constant(value)),
            Operand::Null => Ok(Source::Constant(0)),
            Operand::Scc => Ok(Source::Flag(Flag::Scc)),
            Operand::Vccz => is_zero(VCC),
            Operand::Execz => is_zero(EXEC),
            other => Err(other.into()),
        }
    }

    #[inline(always)]
    pub fn read(&self, frame: &Frame<'_>) -> u64 {
        match self {
            Source::Registers(registers) => registers.read(frame),
            Source::Constant(value) => *value,
            Source::Flag(Flag::Scc) => frame.scc.into(),
            Source::Flag(Flag::IsZero(mask)) => (mask.read(frame) == 0).into(),
        }
    }
}

impl Destination {
    pub fn new(argument: &Argument<'_>) -> Result<Destination, Refusal> {
        match argument.operand {
            Operand::Scalar(first) => {
                Registers::new(first, argument.bits).map(Destination::Registers)
            }
            Operand::Null => Ok(Destination::Null),
            other => Err(other.into()),
        }
    }

    #[inline(always)]
    pub fn write(&self, frame: &mut Frame<'_>, value: u64) {
        match self {
            Destination::Registers(registers) => registers.write(frame, value),
            Destination::Null => {}
        }
    }
}

impl Registers {
    fn new(first: u8, bits: u32) -> Result<Registers, Refusal> {
        let is_pair = bits > 32;
        if bits > 64 || first > EXEC + 1 - u8::from(is_pair) {
            return Err(Refusal::Signature);
        }
        Ok(Registers { first, is_pair })
    }

    #[inline(always)]
    fn read(self, frame: &Frame<'_>) -> u64 {
        let word = |offset| u64::from(frame.scalars[self.index(offset)]);
        if self.is_pair {
            word(0) | word(1) << 32
        } else {
            word(0)
        }
    }

    #[inline(always)]
    fn write(self, frame: &mut Frame<'_>, value: u64) {
        frame.scalars[self.index(0)] = value as u32;
        if self.is_pair {
            frame.scalars[self.index(1)] = (value >> 32) as u32;
        }
    }

    /// `new` saw that it is in range. The remainder only spares a bounds check.
    #[inline(always)]
    fn index(self, offset: usize) -> usize {
        (usize::from(self.first) + offset) % 128
    }
}
