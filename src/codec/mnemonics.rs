//! The names of a target's opcodes, found at the start of a word that may have a suffix.

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::spec::Name;

const ENDINGS: usize = 1 << 13;

/// Mnemonics and aliases, in lower case, with their candidates.
pub struct Mnemonics {
    by_name: FxHashMap<Name, SmallVec<[u32; 7]>>,
    /// Whether some name has an ending with this hash. Few end like a suffix, so this saves looking
    /// most words up whole.
    endings: Box<[bool; ENDINGS]>,
}

impl Mnemonics {
    pub fn with_capacity(names: usize) -> Mnemonics {
        Mnemonics {
            by_name: FxHashMap::with_capacity_and_hasher(names, FxBuildHasher),
            endings: Box::new([false; ENDINGS]),
        }
    }

    /// The candidates that a name was given first are tried first.
    pub fn add(&mut self, mut name: Name, candidates: impl Iterator<Item = u32>) {
        name.make_ascii_lowercase();
        self.endings[ending(&name)] = true;
        self.by_name.entry(name).or_default().extend(candidates);
    }

    /// The candidates of the longest name that `word` starts with, and that name's length.
    #[inline]
    pub fn longest(&self, word: &str) -> (&[u32], usize) {
        match self.longest_as_written(word) {
            (_, stem) if word.as_bytes()[stem..].iter().any(u8::is_ascii_uppercase) => {
                self.longest_in_any_case(word)
            }
            found => found,
        }
    }

    #[cold]
    fn longest_in_any_case(&self, word: &str) -> (&[u32], usize) {
        self.longest_as_written(&word.to_ascii_lowercase())
    }

    #[inline(always)]
    fn longest_as_written(&self, mut word: &str) -> (&[u32], usize) {
        loop {
            if self.endings[ending(word)]
                && let Some(candidates) = self.by_name.get(word)
            {
                return (candidates, word.len());
            }
            match word.bytes().rposition(|byte| byte == b'_') {
                Some(end) => word = &word[..end],
                None => return (&[], 0),
            }
        }
    }
}

#[inline]
fn ending(name: &str) -> usize {
    let last = name.as_bytes().last_chunk().copied().unwrap_or_default();
    (u32::from_le_bytes(last).wrapping_mul(0x9e37_79b9) >> (u32::BITS - ENDINGS.ilog2())) as usize
}
