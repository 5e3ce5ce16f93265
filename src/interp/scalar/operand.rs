//! Operands that have one value for the whole wave.

use crate::codec::{Argument, Operand};
use crate::interp::frame::{DISCARDED, EXECZ, FLAT_SCRATCH_BASE, Frame, SCC, VCCZ, ZERO};
use crate::interp::integer::join;
use crate::interp::memory::flat_scratch_base;
use crate::interp::operation::{Operation, Refusal};
use crate::interp::simd::Step;
use crate::state::{EXEC, VCC};

/// Two words of [`Frame::scalars`] and a constant, of which all but what the operand names are 0.
#[derive(Clone, Copy)]
pub struct Source {
    words: [u8; 2],
    constant: u64,
}

#[derive(Clone, Copy)]
pub struct Destination {
    words: [u8; 2],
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
    pub fn new(argument: &Argument<'_>, op: &mut Operation<'_>) -> Result<Source, Refusal> {
        Source::prepared_by(argument, |step| op.emit(step))
    }

    /// `emit` is given any step that must run before it is read.
    pub fn prepared_by(
        argument: &Argument<'_>,
        emit: impl FnOnce(Step),
    ) -> Result<Source, Refusal> {
        let compute = |first, value: fn(&Frame<'_>) -> u64| {
            emit(Box::new(move |cohort| {
                for frame in cohort {
                    frame.set_pair(first, value(frame));
                }
            }));
            Source::words([first, first + 1])
        };
        Ok(match argument.operand {
            Operand::Scalar(first) => Source::words(registers(first, argument.bits, ZERO)?),
            Operand::Constant(value) => Source::constant(value),
            Operand::Null => Source::constant(0),
            Operand::Scc => Source::words([SCC, ZERO]),
            Operand::Vccz => compute(VCCZ, |frame| (frame.lane_mask(VCC) == 0).into()),
            Operand::Execz => compute(EXECZ, |frame| (frame.lane_mask(EXEC) == 0).into()),
            Operand::Unmodelled("src_flat_scratch_base_lo") => {
                let base = compute(FLAT_SCRATCH_BASE, flat_scratch_base);
                if argument.bits == 64 {
                    base
                } else {
                    base.word(0)
                }
            }
            Operand::Unmodelled("src_flat_scratch_base_hi") if argument.bits <= 32 => {
                compute(FLAT_SCRATCH_BASE, flat_scratch_base).word(1)
            }
            other => return Err(other.into()),
        })
    }

    pub fn constant(constant: u64) -> Source {
        let words = [ZERO; 2];
        Source { words, constant }
    }

    /// VCC or EXEC, with a bit for each lane that the wave has.
    pub fn lane_mask(first: u8, wave_size: u32) -> Source {
        Source::words([first, if wave_size == 64 { first + 1 } else { ZERO }])
    }

    pub fn words(words: [u8; 2]) -> Source {
        Source { words, constant: 0 }
    }

    /// Only its lower (0) or upper (1) word.
    pub fn word(self, index: usize) -> Source {
        Source {
            words: [self.words[index], ZERO],
            constant: self.constant >> (32 * index) & u64::from(u32::MAX),
        }
    }

    pub fn as_constant(&self) -> Option<u64> {
        (self.words == [ZERO; 2]).then_some(self.constant)
    }

    #[inline(always)]
    pub fn read(&self, frame: &Frame<'_>) -> u64 {
        let [low, high] = self.words;
        join(
            frame.scalars[usize::from(high)],
            frame.scalars[usize::from(low)],
        ) | self.constant
    }
}

impl Destination {
    pub const NULL: Destination = Destination {
        words: [DISCARDED; 2],
    };

    pub fn new(argument: &Argument<'_>) -> Result<Destination, Refusal> {
        match argument.operand {
            Operand::Scalar(first) => {
                registers(first, argument.bits, DISCARDED).map(|words| Destination { words })
            }
            Operand::Null => Ok(Destination::NULL),
            other => Err(other.into()),
        }
    }

    /// Only its lower (0) or upper (1) word.
    pub fn word(self, index: usize) -> Destination {
        let words = [self.words[index], DISCARDED];
        Destination { words }
    }

    #[inline(always)]
    pub fn write_word(&self, frame: &mut Frame<'_>, value: u32) {
        frame.scalars[usize::from(self.words[0])] = value;
    }

    #[inline(always)]
    pub fn write(&self, frame: &mut Frame<'_>, value: u64) {
        let [low, high] = self.words;
        frame.scalars[usize::from(low)] = value as u32;
        frame.scalars[usize::from(high)] = (value >> 32) as u32;
    }
}

/// `absent` stands for the upper word of an operand that has only one.
fn registers(first: u8, bits: u32, absent: u8) -> Result<[u8; 2], Refusal> {
    match bits {
        ..=32 if first < SCC => Ok([first, absent]),
        64 if first < SCC && first.is_multiple_of(2) => Ok([first, first + 1]),
        _ => Err(Refusal::Signature),
    }
}
