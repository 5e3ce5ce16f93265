//! Bit fields of an instruction.

use smallvec::SmallVec;

/// Room for the longest instruction and its literals. A power of two needs no bounds checks.
pub const MOST_WORDS: usize = 8;

pub type Words = [u32; MOST_WORDS];

/// A value of up to 32 bits, gathered from runs of instruction bits and from constants.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Field {
    /// Its highest run, which is empty in a constant. Few fields have any other.
    first: Run,
    others: Box<[Run]>,
    /// The constant ones, and the bits that are stored inverted.
    flipped: u32,
    /// The bits of the value that come from the instruction.
    stored: u32,
    width: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Run {
    word: u8,
    shift_in_word: u8,
    shift_in_value: u8,
    mask: u32,
}

pub fn low_bits(width: u32) -> u32 {
    ((1u64 << width) - 1) as u32
}

impl Run {
    #[inline]
    pub fn get(&self, words: &Words) -> u32 {
        (words[usize::from(self.word) % MOST_WORDS] >> self.shift_in_word & self.mask)
            << self.shift_in_value
    }

    #[inline]
    pub fn fits(&self, value: u32) -> bool {
        value & !(self.mask << self.shift_in_value) == 0
    }

    /// The part of it that gives these bits of the value.
    pub fn only(self, bits: u32) -> Run {
        let mask = self.mask & bits >> self.shift_in_value;
        Run { mask, ..self }
    }

    /// Its word, its mask there, and the bits that `value` puts under that mask.
    #[inline]
    fn placed(&self, value: u32) -> (usize, u32, u32) {
        let (bits, shift) = (value >> self.shift_in_value & self.mask, self.shift_in_word);
        (
            usize::from(self.word) % MOST_WORDS,
            self.mask << shift,
            bits << shift,
        )
    }

    /// One run, if `low` lies just below this one in both the word and the value.
    fn joined(self, low: Run) -> Option<Run> {
        let width = low.mask.count_ones() as u8;
        let above = (
            low.word,
            low.shift_in_word + width,
            low.shift_in_value + width,
        );
        (above == (self.word, self.shift_in_word, self.shift_in_value)).then(|| Run {
            mask: self.mask << width | low.mask,
            ..low
        })
    }
}

impl Field {
    pub fn constant(value: u32, width: u32) -> Field {
        Field {
            flipped: value,
            width,
            ..Field::default()
        }
    }

    /// Bits `high` down to `low`, counted through the whole instruction.
    pub fn bits(high: u32, low: u32) -> Option<Field> {
        if high < low || high >= 32 * MOST_WORDS as u32 {
            return None;
        }
        if high / 32 != low / 32 {
            let boundary = high / 32 * 32;
            return Field::bits(high, boundary)?.followed_by(&Field::bits(boundary - 1, low)?);
        }
        let width = high - low + 1;
        let run = Run {
            word: (low / 32) as u8,
            shift_in_word: (low % 32) as u8,
            shift_in_value: 0,
            mask: low_bits(width),
        };
        Some(Field {
            first: run,
            others: Box::default(),
            flipped: 0,
            stored: run.mask,
            width,
        })
    }

    /// The bits that are set in `mask`, unless they are more than 32.
    pub fn of_mask(mask: &Words) -> Option<Field> {
        let mut field = Field::default();
        for (word, mut left) in (0..).zip(*mask) {
            while left != 0 {
                let bit = 32 * word + left.trailing_zeros();
                field = Field::bits(bit, bit)?.followed_by(&field)?;
                left &= left - 1;
            }
        }
        Some(field)
    }

    /// This field above `low`, unless that is more than 32 bits.
    pub fn followed_by(mut self, low: &Field) -> Option<Field> {
        if self.width + low.width > 32 {
            return None;
        }
        let raised = self.runs().map(|run| Run {
            shift_in_value: run.shift_in_value + low.width as u8,
            ..run
        });
        let mut runs: SmallVec<[Run; 8]> = SmallVec::new();
        for run in raised.chain(low.runs()).filter(|run| run.mask != 0) {
            match runs
                .last_mut()
                .and_then(|last| Some((last.joined(run)?, last)))
            {
                Some((joined, last)) => *last = joined,
                None => runs.push(run),
            }
        }
        if let Some((first, others)) = runs.split_first() {
            (self.first, self.others) = (*first, others.into());
        }
        self.flipped = self.flipped.unbounded_shl(low.width) | low.flipped;
        self.stored = self.stored.unbounded_shl(low.width) | low.stored;
        self.width += low.width;
        Some(self)
    }

    pub fn inverted(mut self) -> Field {
        self.flipped ^= low_bits(self.width);
        self
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    #[inline]
    pub fn get(&self, words: &Words) -> u32 {
        let others = self.others.iter().map(|run| run.get(words));
        others.fold(self.first.get(words), |value, bits| value | bits) ^ self.flipped
    }

    /// Its only run, and what is added to that with an exclusive or.
    pub fn as_run(&self) -> Option<(Run, u32)> {
        self.others.is_empty().then_some((self.first, self.flipped))
    }

    #[inline]
    pub fn fits(&self, value: u32) -> bool {
        (value ^ self.flipped) & !self.stored == 0
    }

    /// The value that it can hold which shares the most bits with `value`.
    pub fn nearest(&self, value: u32) -> u32 {
        value & self.stored | self.flipped & !self.stored
    }

    /// Stores those bits of `value` that the field keeps.
    pub fn set(&self, words: &mut Words, value: u32) {
        (self.placed(value))
            .for_each(|(word, mask, bits)| words[word] = words[word] & !mask | bits);
    }

    /// Sets the field's bits in a mask.
    pub fn mark(&self, mask: &mut Words) {
        self.set(mask, !self.flipped);
    }

    #[inline]
    fn placed(&self, value: u32) -> impl Iterator<Item = (usize, u32, u32)> {
        self.runs().map(move |run| run.placed(value ^ self.flipped))
    }

    #[inline]
    fn runs(&self) -> impl Iterator<Item = Run> {
        std::iter::once(self.first).chain(self.others.iter().copied())
    }
}

/// Some bits, and the values that they must have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pattern {
    pub mask: Words,
    pub bits: Words,
}

impl Pattern {
    /// Fails if the field cannot hold the value, or if one of its bits was given another.
    #[inline]
    pub fn require(&mut self, field: &Field, value: u32) -> bool {
        let stored = value ^ field.flipped;
        let mut others = field.others.iter();
        field.fits(value)
            && self.require_run(&field.first, stored)
            && others.all(|run| self.require_run(run, stored))
    }

    /// Takes those bits of `value` that the run keeps, unless one was given another value.
    #[inline]
    pub fn require_run(&mut self, run: &Run, value: u32) -> bool {
        let (word, mask, bits) = run.placed(value);
        if (self.bits[word] ^ bits) & mask & self.mask[word] != 0 {
            return false;
        }
        self.mask[word] |= mask;
        self.bits[word] |= bits;
        true
    }

    #[inline]
    pub fn matches(&self, words: &Words) -> bool {
        let wrong = |index: usize| words[index] & self.mask[index] ^ self.bits[index];
        wrong(0) | wrong(1) == 0 && (2..MOST_WORDS).fold(0, |all, index| all | wrong(index)) == 0
    }

    /// `words`, with this pattern's bits in place of its own.
    pub fn over(&self, words: &Words) -> Words {
        std::array::from_fn(|i| words[i] & !self.mask[i] | self.bits[i])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_spans_words_and_keeps_its_constant_bits() {
        let across = Field::bits(33, 30).unwrap();
        let field = Field::constant(1, 1)
            .followed_by(&across.inverted())
            .unwrap();
        let mut words = Words::default();
        field.set(&mut words, 0b1_0110);
        assert_eq!(words[..2], [0x4000_0000, 0b10]);
        assert_eq!(field.get(&words), 0b1_0110);
        assert!(!field.fits(0b0_0110));
        assert!(!field.fits(0b11_0110));
    }

    #[test]
    fn a_pattern_refuses_two_values_for_one_bit() {
        let mut pattern = Pattern::default();
        assert!(pattern.require(&Field::bits(3, 0).unwrap(), 0b0100));
        assert!(pattern.require(&Field::bits(2, 2).unwrap(), 1));
        assert!(!pattern.require(&Field::bits(4, 2).unwrap(), 0b100));
    }
}
