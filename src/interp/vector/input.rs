//! How a lane's sources are read, by their Rust types.

use crate::codec::{Argument, Operand};
use crate::interp::frame::{Content, Frame, LANES, Lanes, Row};
use crate::interp::integer::join;
use crate::interp::operation::{Operation, Refusal};
use crate::interp::scalar::operand::{Source, Word};

/// A parameter of an opcode's closure. A `bool` is the lane's bit of a mask.
pub trait Input: Sized + 'static {
    /// Where it comes from.
    type Origin: 'static;
    /// Room for a scalar's copies, one for each lane.
    type Spare: Default;
    /// Its values in half a wave.
    type Half<'a>: Copy;

    fn origin(argument: &Argument<'_>, op: &mut Operation<'_>) -> Result<Self::Origin, Refusal>;

    fn fetch<'a>(
        origin: &'a Self::Origin,
        frame: &'a Frame<'_>,
        half: usize,
        spare: &'a mut Self::Spare,
    ) -> Self::Half<'a>;

    fn lane(values: Self::Half<'_>, lane: usize) -> Self;
}

/// Where 32 bits of a source come from.
pub enum WordOrigin {
    Row(Row),
    Constant(Box<Lanes>),
    Scalar { source: Source, shift: u8 },
}

/// The lane's own number, from 0 to 63. Its argument is only a placeholder.
pub struct LaneIndex(pub u32);

impl WordOrigin {
    fn new(argument: &Argument<'_>, word: u8, op: &mut Operation<'_>) -> Result<Self, Refusal> {
        if let Operand::Vector(first) = argument.operand {
            let register = Content::Register(first + u16::from(word));
            return Ok(WordOrigin::Row(op.layout.row(register)));
        }
        let shift = 32 * word;
        Ok(match Source::new(argument, op.wave_size())? {
            Source::Constant(value) => {
                WordOrigin::Constant(Box::new(Lanes([(value >> shift) as u32; LANES])))
            }
            source => WordOrigin::Scalar { source, shift },
        })
    }

    /// Every kind ends as lanes in memory, so that one copy of a kernel serves them all.
    #[inline(always)]
    fn fetch<'a>(
        &'a self,
        frame: &'a Frame<'_>,
        half: usize,
        spare: &'a mut Option<Lanes>,
    ) -> &'a Lanes {
        match self {
            WordOrigin::Row(row) => &frame.vectors[row.0 + half],
            WordOrigin::Constant(lanes) => lanes,
            WordOrigin::Scalar { source, shift } => {
                spare.insert(Lanes([(source.read(frame) >> shift) as u32; LANES]))
            }
        }
    }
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
            type Origin = WordOrigin;
            type Spare = Option<Lanes>;
            type Half<'a> = &'a Lanes;

            fn origin(argument: &Argument<'_>, op: &mut Operation<'_>) -> Result<WordOrigin, Refusal> {
                require_bits(argument, Self::BITS)?;
                WordOrigin::new(argument, 0, op)
            }

            #[inline(always)]
            fn fetch<'a>(
                origin: &'a WordOrigin,
                frame: &'a Frame<'_>,
                half: usize,
                spare: &'a mut Option<Lanes>,
            ) -> &'a Lanes {
                origin.fetch(frame, half, spare)
            }

            #[inline(always)]
            fn lane(values: &Lanes, lane: usize) -> Self {
                Self::from_bits(values[lane].into())
            }
        }
    )*};
}

macro_rules! two_registers {
    ($($ty:ty),*) => {$(
        impl Input for $ty {
            type Origin = [WordOrigin; 2];
            type Spare = [Option<Lanes>; 2];
            type Half<'a> = [&'a Lanes; 2];

            fn origin(argument: &Argument<'_>, op: &mut Operation<'_>) -> Result<Self::Origin, Refusal> {
                require_bits(argument, Self::BITS)?;
                Ok([WordOrigin::new(argument, 0, op)?, WordOrigin::new(argument, 1, op)?])
            }

            #[inline(always)]
            fn fetch<'a>(
                [low, high]: &'a Self::Origin,
                frame: &'a Frame<'_>,
                half: usize,
                [spare_low, spare_high]: &'a mut Self::Spare,
            ) -> [&'a Lanes; 2] {
                [low.fetch(frame, half, spare_low), high.fetch(frame, half, spare_high)]
            }

            #[inline(always)]
            fn lane([low, high]: [&Lanes; 2], lane: usize) -> Self {
                Self::from_bits(join(high[lane], low[lane]))
            }
        }
    )*};
}

one_register!(u16, u32, i32);
two_registers!(u64, i64);

impl Input for bool {
    type Origin = Source;
    type Spare = ();
    type Half<'a> = u32;

    fn origin(argument: &Argument<'_>, op: &mut Operation<'_>) -> Result<Source, Refusal> {
        if !argument.is_lane_mask {
            return Err(Refusal::Signature);
        }
        Source::new(argument, op.wave_size())
    }

    #[inline(always)]
    fn fetch(origin: &Source, frame: &Frame<'_>, half: usize, (): &mut ()) -> u32 {
        (origin.read(frame) >> (LANES * half)) as u32
    }

    #[inline(always)]
    fn lane(mask: u32, lane: usize) -> bool {
        mask & 1 << lane != 0
    }
}

impl Input for LaneIndex {
    type Origin = ();
    type Spare = ();
    type Half<'a> = u32;

    fn origin(_: &Argument<'_>, _: &mut Operation<'_>) -> Result<(), Refusal> {
        Ok(())
    }

    #[inline(always)]
    fn fetch((): &(), _: &Frame<'_>, half: usize, (): &mut ()) -> u32 {
        (LANES * half) as u32
    }

    #[inline(always)]
    fn lane(first: u32, lane: usize) -> LaneIndex {
        LaneIndex(first + lane as u32)
    }
}
