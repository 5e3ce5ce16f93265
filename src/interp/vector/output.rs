//! How a lane's results are written, by their Rust types.

use std::hint::{black_box, select_unpredictable};

use super::lane_bits;
use crate::codec::{Argument, Operand};
use crate::interp::frame::{Content, Frame, LANES, Lanes, Row};
use crate::interp::operation::{Operation, Refusal};
use crate::interp::scalar::operand::{Destination, Word};

/// What an opcode's closure gives: a value, the lane's bit of a mask, or both.
pub trait Output: Copy + 'static {
    /// How many vector registers the value takes.
    const WORDS: usize;
    const HAS_MASK: bool;

    fn split(self) -> (u64, bool);
}

macro_rules! values {
    ($($ty:ty),*) => {$(
        impl Output for $ty {
            const WORDS: usize = size_of::<Self>() / 4;
            const HAS_MASK: bool = false;

            #[inline(always)]
            fn split(self) -> (u64, bool) {
                (Word::to_bits(self), false)
            }
        }

        impl Output for ($ty, bool) {
            const WORDS: usize = <$ty>::WORDS;
            const HAS_MASK: bool = true;

            #[inline(always)]
            fn split(self) -> (u64, bool) {
                (Word::to_bits(self.0), self.1)
            }
        }
    )*};
}

values!(u32, i32, u64, i64, f32, f64);

impl Output for bool {
    const WORDS: usize = 0;
    const HAS_MASK: bool = true;

    #[inline(always)]
    fn split(self) -> (u64, bool) {
        (0, self)
    }
}

/// Of each array, an [`Output`] uses as much as it needs.
pub struct Destinations {
    rows: [Row; 2],
    /// `v_cmpx` writes its mask twice.
    masks: [Destination; 2],
    /// The scalar word that says which lanes are written.
    active: u8,
}

/// The results in half a wave. They are gathered first, since a destination may be a source too.
pub struct Results {
    words: [Lanes; 2],
    /// All ones where the mask is set.
    flags: Lanes,
}

impl Destinations {
    pub fn new(op: &mut Operation<'_>, words: usize, has_mask: bool) -> Result<Self, Refusal> {
        let mut destinations = Destinations::rows([Row(0); 2], op.active);
        let outputs = op.outputs.clone();
        let masks = match outputs.split_first() {
            _ if words == 0 => &outputs,
            Some((value, masks)) if value.bits as usize == 32 * words && !value.is_lane_mask => {
                for (row, word) in destinations.rows[..words].iter_mut().zip(0..) {
                    *row = result_row(op, value, word)?;
                }
                masks
            }
            _ => return Err(Refusal::Signature),
        };
        let are_masks = masks.iter().all(|mask| mask.is_lane_mask);
        if !are_masks || masks.is_empty() == has_mask || masks.len() > destinations.masks.len() {
            return Err(Refusal::Signature);
        }
        for (destination, mask) in destinations.masks.iter_mut().zip(masks) {
            *destination = Destination::new(mask)?;
        }
        Ok(destinations)
    }

    pub fn rows(rows: [Row; 2], active: u8) -> Destinations {
        Destinations {
            rows,
            masks: [Destination::NULL; 2],
            active,
        }
    }

    pub fn in_half(&self, half: usize) -> Destinations {
        Destinations {
            rows: self.rows.map(|row| row.in_half(half)),
            masks: self.masks.map(|mask| mask.word(half)),
            active: self.active + half as u8,
        }
    }

    #[inline(always)]
    pub fn active_lanes(&self, frame: &Frame<'_>) -> u32 {
        frame.scalars[usize::from(self.active)]
    }

    /// An inactive lane keeps its value.
    #[inline(always)]
    pub fn write_value<R: Output>(&self, frame: &mut Frame<'_>, results: &Results) {
        let active = self.active_lanes(frame);
        let [low, high] = &results.words;
        if R::WORDS >= 1 {
            merge(&mut frame.vectors[self.rows[0].0], low, active);
        }
        if R::WORDS >= 2 {
            merge(&mut frame.vectors[self.rows[1].0], high, active);
        }
    }

    /// An inactive lane's bit of a mask is 0.
    #[inline(always)]
    pub fn write<R: Output>(&self, frame: &mut Frame<'_>, results: &Results) {
        let active = self.active_lanes(frame);
        self.write_value::<R>(frame, results);
        if R::HAS_MASK {
            let mask = results.mask() & active;
            for destination in &self.masks {
                destination.write_word(frame, mask);
            }
        }
    }
}

pub fn result_row(op: &mut Operation<'_>, value: &Argument<'_>, word: u16) -> Result<Row, Refusal> {
    match value.operand {
        Operand::Vector(first) => Ok(op.result_row(first + word)),
        Operand::Null => Ok(op.layout.row(Content::Discarded)),
        other => Err(other.into()),
    }
}

#[inline(always)]
pub fn merge(register: &mut Lanes, new: &Lanes, active: u32) {
    if active == u32::MAX {
        *register = *new;
        return;
    }
    let bits = lane_bits();
    for lane in 0..LANES {
        let is_active = active & bits[lane] != 0;
        register[lane] = select_unpredictable(is_active, new[lane], register[lane]);
    }
}

impl Results {
    #[inline(always)]
    pub fn new() -> Results {
        Results {
            words: [Lanes([0; LANES]); 2],
            flags: Lanes([0; LANES]),
        }
    }

    #[inline(always)]
    pub fn set<R: Output>(&mut self, lane: usize, result: R) {
        let (value, bit) = result.split();
        if R::WORDS >= 1 {
            self.words[0][lane] = value as u32;
        }
        if R::WORDS >= 2 {
            self.words[1][lane] = (value >> 32) as u32;
        }
        if R::HAS_MASK {
            self.flags[lane] = u32::from(bit).wrapping_neg();
        }
    }

    #[inline(always)]
    pub fn mask(&self) -> u32 {
        let (mut mask, bits) = (0, lane_bits());
        for lane in 0..LANES {
            mask |= self.flags[lane] & bits[lane];
        }
        // LLVM vectorises the reduction only if it ends in a single store, which this is.
        black_box(mask)
    }
}
