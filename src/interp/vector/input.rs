//! How a lane's sources are read, by their Rust types.
//!
//! A kernel reads only rows, which keeps it small and free of branches. A constant has a row of its
//! own, and a scalar is spread over one by a step that runs first.

use super::lane_bits;
use crate::codec::{Argument, Operand};
use crate::interp::frame::{Frame, LANES, Lanes, Row};
use crate::interp::integer::join;
use crate::interp::operation::{Operation, Refusal};
use crate::interp::scalar::operand::{Source, Word};
use crate::interp::simd::Kernel;

/// A parameter of an opcode's closure. A `bool` is the lane's bit of a mask.
pub trait Input: Sized + 'static {
    /// Where it comes from.
    type Origin: Copy + 'static;
    /// Its values in half a wave.
    type Half<'a>: Copy;

    fn origin(argument: &Argument<'_>, op: &mut Operation<'_>) -> Result<Self::Origin, Refusal>;
    /// The part of it that one half of the wave reads.
    fn in_half(origin: Self::Origin, half: usize) -> Self::Origin;
    fn fetch<'a>(origin: Self::Origin, frame: &'a Frame<'_>) -> Self::Half<'a>;
    fn lane(values: Self::Half<'_>, lane: usize) -> Self;
}

/// The lane's own number, from 0 to 63. Its argument is only a placeholder.
pub struct LaneIndex(pub u32);

/// A scalar register, which needs no row.
pub struct Uniform(pub u32);

/// One word of a scalar, into every lane of half a row.
struct Spread {
    source: Source,
    row: Row,
}

impl Kernel for Spread {
    #[inline(always)]
    fn run(&self, cohort: &mut [Frame<'_>]) {
        for frame in cohort {
            frame.vectors[self.row.0] = Lanes([self.source.read(frame) as u32; LANES]);
        }
    }
}

/// The row that will hold a word of a source.
pub fn row_of(argument: &Argument<'_>, word: u16, op: &mut Operation<'_>) -> Result<Row, Refusal> {
    if let Operand::Vector(first) = argument.operand {
        return Ok(op.row(first + word));
    }
    if argument.bits > 64 {
        return Err(Refusal::Signature);
    }
    let source = Source::new(argument, op)?.word(word.into());
    if let Some(value) = source.as_constant()
        && let Some(row) = op.layout.constant_row(value as u32)
    {
        return Ok(row);
    }
    let register = op.temporary(1);
    let whole = op.row(register);
    for half in 0..op.layout.halves {
        let row = whole.in_half(half);
        op.emit(op.level.compile(Spread { source, row }));
    }
    Ok(whole)
}

/// A source may be wider than the part of it that is used, but not narrower.
fn require_bits(argument: &Argument<'_>, bits: u32) -> Result<(), Refusal> {
    if argument.bits < bits || argument.is_lane_mask {
        return Err(Refusal::Signature);
    }
    Ok(())
}

macro_rules! one_register {
    ($($ty:ty),*) => {$(
        impl Input for $ty {
            type Origin = Row;
            type Half<'a> = &'a Lanes;

            fn origin(argument: &Argument<'_>, op: &mut Operation<'_>) -> Result<Row, Refusal> {
                require_bits(argument, 8 * size_of::<Self>() as u32)?;
                row_of(argument, 0, op)
            }

            fn in_half(row: Row, half: usize) -> Row {
                row.in_half(half)
            }

            #[inline(always)]
            fn fetch<'a>(row: Row, frame: &'a Frame<'_>) -> &'a Lanes {
                &frame.vectors[row.0]
            }

            #[inline(always)]
            fn lane(values: &Lanes, lane: usize) -> Self {
                Word::from_bits(values[lane].into())
            }
        }
    )*};
}

macro_rules! two_registers {
    ($($ty:ty),*) => {$(
        impl Input for $ty {
            type Origin = [Row; 2];
            type Half<'a> = [&'a Lanes; 2];

            fn origin(
                argument: &Argument<'_>,
                op: &mut Operation<'_>,
            ) -> Result<[Row; 2], Refusal> {
                require_bits(argument, 8 * size_of::<Self>() as u32)?;
                Ok([row_of(argument, 0, op)?, row_of(argument, 1, op)?])
            }

            fn in_half(rows: [Row; 2], half: usize) -> [Row; 2] {
                rows.map(|row| row.in_half(half))
            }

            #[inline(always)]
            fn fetch<'a>([low, high]: [Row; 2], frame: &'a Frame<'_>) -> Self::Half<'a> {
                [u32::fetch(low, frame), u32::fetch(high, frame)]
            }

            #[inline(always)]
            fn lane([low, high]: [&Lanes; 2], lane: usize) -> Self {
                Word::from_bits(join(high[lane], low[lane]))
            }
        }
    )*};
}

one_register!(u16, i16, u32, i32, f32);
two_registers!(u64, i64, f64);

macro_rules! floats {
    ($($ty:ty),*) => {$(
        impl Word for $ty {
            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                <$ty>::from_bits(bits as _)
            }

            #[inline(always)]
            fn to_bits(self) -> u64 {
                <$ty>::to_bits(self).into()
            }
        }
    )*};
}

floats!(f32, f64);

impl Input for bool {
    type Origin = Source;
    type Half<'a> = (u32, &'a Lanes);

    fn origin(argument: &Argument<'_>, op: &mut Operation<'_>) -> Result<Source, Refusal> {
        if !argument.is_lane_mask {
            return Err(Refusal::Signature);
        }
        Source::new(argument, op)
    }

    fn in_half(mask: Source, half: usize) -> Source {
        mask.word(half)
    }

    #[inline(always)]
    fn fetch<'a>(mask: Source, frame: &'a Frame<'_>) -> (u32, &'a Lanes) {
        (mask.read(frame) as u32, lane_bits())
    }

    #[inline(always)]
    fn lane((mask, bits): (u32, &Lanes), lane: usize) -> bool {
        mask & bits[lane] != 0
    }
}

impl Input for LaneIndex {
    /// The number of the first lane.
    type Origin = u32;
    type Half<'a> = u32;

    fn origin(_: &Argument<'_>, _: &mut Operation<'_>) -> Result<u32, Refusal> {
        Ok(0)
    }

    fn in_half(first: u32, half: usize) -> u32 {
        first + (LANES * half) as u32
    }

    #[inline(always)]
    fn fetch(first: u32, _: &Frame<'_>) -> u32 {
        first
    }

    #[inline(always)]
    fn lane(first: u32, lane: usize) -> LaneIndex {
        LaneIndex(first + lane as u32)
    }
}

impl Input for Uniform {
    type Origin = Source;
    type Half<'a> = u32;

    fn origin(argument: &Argument<'_>, op: &mut Operation<'_>) -> Result<Source, Refusal> {
        Source::new(argument, op)
    }

    fn in_half(source: Source, _: usize) -> Source {
        source
    }

    #[inline(always)]
    fn fetch(source: Source, frame: &Frame<'_>) -> u32 {
        source.read(frame) as u32
    }

    #[inline(always)]
    fn lane(value: u32, _: usize) -> Uniform {
        Uniform(value)
    }
}
