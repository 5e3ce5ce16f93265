//! The source of a generator's decisions: a seeded stream, or a fuzzer's input.

use arbitrary::Unstructured;

pub trait Dice {
    fn bits(&mut self) -> u64;

    /// `count` is at least 1.
    fn below(&mut self, count: u32) -> u32;

    /// False once a fuzzer's input has run out, so that the rare case stays rare.
    fn one_in(&mut self, count: u32) -> bool {
        self.below(count) == count - 1
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u32) as usize]
    }
}

impl Dice for fastrand::Rng {
    fn bits(&mut self) -> u64 {
        self.u64(..)
    }

    fn below(&mut self, count: u32) -> u32 {
        self.u32(..count)
    }
}

impl Dice for Unstructured<'_> {
    fn bits(&mut self) -> u64 {
        self.arbitrary().unwrap_or(0)
    }

    fn below(&mut self, count: u32) -> u32 {
        self.int_in_range(0..=count - 1).unwrap_or(0)
    }
}
