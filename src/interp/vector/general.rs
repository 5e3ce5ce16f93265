//! The general way to run a vector opcode: a call for each lane, on operands of any size.
//!
//! It is slower than [`Operation::lanewise`], but is compiled once for all the opcodes that use it.

use std::rc::Rc;

use smallvec::SmallVec;

use super::input::row_of;
use super::output::result_row;
use crate::interp::frame::{Frame, LANES, Row};
use crate::interp::integer::join;
use crate::interp::operation::{Operation, Refusal, Translated};
use crate::interp::scalar::operand::{Destination, Source};
use crate::state::MODE;

const MOST_WORDS: usize = 32;
const MOST_SOURCES: usize = 4;

/// One operand in one lane, lowest word first. A spare word lets any field be read as part of two.
#[derive(Clone, Copy)]
pub struct Bits([u32; MOST_WORDS + 1]);

pub struct Lane {
    pub mode: u32,
    /// That of a mask is the lane's bit.
    pub sources: [Bits; MOST_SOURCES],
    /// It starts as the lane before left it.
    pub result: Bits,
    /// The lane's bit of the mask, if the opcode writes one.
    pub flag: bool,
}

/// A function on half a wave.
#[derive(Clone)]
pub struct General {
    function: Rc<dyn Fn(&mut Lane)>,
    /// The rows of each source but a mask.
    pub sources: SmallVec<[Rows; MOST_SOURCES]>,
    /// A mask, which is the last source.
    condition: Option<Source>,
    pub result: Rows,
    mask: Destination,
    pub active: u8,
}

type Rows = SmallVec<[Row; 2]>;

impl Bits {
    const ZERO: Bits = Bits([0; _]);

    /// Its lowest 64 bits.
    pub fn get(&self) -> u64 {
        join(self.0[1], self.0[0])
    }

    pub fn set(&mut self, value: u64) {
        [self.0[0], self.0[1]] = [value as u32, (value >> 32) as u32];
    }

    /// Element `index` of at most 32 `bits` each, lowest first.
    pub fn element(&self, index: u32, bits: u32) -> u64 {
        let (word, shift) = ((index * bits / 32) as usize, index * bits % 32);
        join(self.0[word + 1], self.0[word]) >> shift & ((1 << bits) - 1)
    }

    pub fn set_element(&mut self, index: u32, bits: u32, value: u64) {
        let (word, shift) = ((index * bits / 32) as usize, index * bits % 32);
        let change = ((self.element(index, bits) ^ value) & ((1 << bits) - 1)) << shift;
        self.0[word] ^= change as u32;
        self.0[word + 1] ^= (change >> 32) as u32;
    }
}

impl Lane {
    /// The lowest word of a source.
    pub fn word(&self, source: usize) -> u32 {
        self.sources[source].0[0]
    }

    /// The lowest 64 bits of each source.
    pub fn values(&self) -> [u64; MOST_SOURCES] {
        self.sources.each_ref().map(Bits::get)
    }
}

impl General {
    /// For the first half of the wave.
    pub fn new(
        op: &mut Operation<'_>,
        function: Rc<dyn Fn(&mut Lane)>,
    ) -> Result<General, Refusal> {
        let (value, mask) = match op.outputs[..] {
            [value] => (value, Destination::NULL),
            [value, mask] if mask.is_lane_mask => (value, Destination::new(&mask)?),
            _ => return Err(Refusal::Signature),
        };
        let words = |bits: u32| 0..bits.div_ceil(32) as u16;
        let (mut sources, mut condition) = (SmallVec::new(), None);
        for input in op.inputs.clone() {
            if sources.len() == MOST_SOURCES || condition.is_some() {
                return Err(Refusal::Signature);
            } else if input.is_lane_mask {
                condition = Some(Source::new(&input, op)?);
            } else {
                let rows = words(input.bits).map(|word| row_of(&input, word, op));
                sources.push(rows.collect::<Result<_, _>>()?);
            }
        }
        let result = words(value.bits).map(|word| result_row(op, &value, word));
        Ok(General {
            function,
            sources,
            condition,
            result: result.collect::<Result<_, _>>()?,
            mask,
            active: op.active,
        })
    }

    pub fn in_half(&self, half: usize) -> General {
        let in_half = |rows: &Rows| rows.iter().map(|row| row.in_half(half)).collect();
        General {
            function: self.function.clone(),
            sources: self.sources.iter().map(in_half).collect(),
            condition: self.condition.map(|mask| mask.word(half)),
            result: in_half(&self.result),
            mask: self.mask.word(half),
            active: self.active + half as u8,
        }
    }

    #[inline(never)]
    pub fn run(&self, frame: &mut Frame<'_>) {
        let active = frame.scalars[usize::from(self.active)];
        let condition = self.condition.map(|mask| mask.read(frame));
        let mut lane = Lane {
            mode: frame.scalars[usize::from(MODE)],
            sources: [Bits::ZERO; MOST_SOURCES],
            result: Bits::ZERO,
            flag: false,
        };
        let mut mask = 0;
        for index in (0..LANES).filter(|index| active >> index & 1 == 1) {
            for (source, rows) in lane.sources.iter_mut().zip(&self.sources) {
                for (word, row) in source.0.iter_mut().zip(rows) {
                    *word = frame.vectors[row.0][index];
                }
            }
            if let Some(condition) = condition {
                lane.sources[self.sources.len()].set(condition >> index & 1);
            }
            (self.function)(&mut lane);
            for (word, row) in lane.result.0.iter().zip(&self.result) {
                frame.vectors[row.0][index] = *word;
            }
            mask |= u32::from(lane.flag) << index;
        }
        self.mask.write_word(frame, mask);
    }

    pub fn emit(&self, op: &mut Operation<'_>) {
        for half in 0..op.layout.halves {
            let general = self.in_half(half);
            op.for_each_wave(move |frame| general.run(frame));
        }
    }
}

impl Operation<'_> {
    /// Calls `function` for each active lane.
    pub(super) fn each_lane(&mut self, function: impl Fn(&mut Lane) + 'static) -> Translated {
        General::new(self, Rc::new(function)).map(|general| general.emit(self))
    }
}
