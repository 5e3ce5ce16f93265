//! Finds the bits that are equal: patterns suggest a pair, and the solver proves it or adds a pattern.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use super::gates::{Bit, value_in};
use super::{Circuit, Word};

/// A pair that takes more is left to the last question.
const CONFLICTS_FOR_A_PAIR: u32 = 1500;
const MOST_BATCHES: usize = 96;
/// With fewer patterns that count, most bits would look alike.
const FEWEST_PATTERNS: u32 = 48;

pub struct Classes {
    /// What is taken for granted. Only the patterns on which it holds count.
    premise: Bit,
    /// How many batches make a bit's signature.
    signing: usize,
    /// A batch, and a pattern in it that counts. A class lists its bits so that they are 0 there.
    anchor: (usize, u32),
    members: FxHashMap<u64, Vec<Bit>>,
    settled: FxHashMap<Bit, Bit>,
}

impl Circuit<'_> {
    /// Takes the premise for granted from now on. False if it is proved that it cannot hold.
    pub(super) fn assume(&mut self, premise: Bit) -> bool {
        self.sat.require_any(&self.gates, &[premise]);
        let counted = |circuit: &Self| -> u32 {
            let batches = circuit.gates.batches.iter();
            batches.map(|b| value_in(b, premise).count_ones()).sum()
        };
        if counted(self) < FEWEST_PATTERNS {
            match self.sat.allows(&self.gates, &[], CONFLICTS_FOR_A_PAIR) {
                Some(true) => (0..4).for_each(|_| self.learn_pattern()),
                Some(false) => return false,
                None => {}
            }
        }
        let mut batches = self.gates.batches.iter().map(|b| value_in(b, premise));
        let anchor = (0..).zip(&mut batches).find(|(_, holds)| *holds != 0);
        self.classes = anchor.map(|(batch, holds)| Classes {
            premise,
            signing: self.gates.batches.len(),
            anchor: (batch, holds.trailing_zeros()),
            members: FxHashMap::default(),
            settled: FxHashMap::default(),
        });
        self.merged(vec![Bit::FALSE]);
        true
    }

    /// Each bit becomes the first that is proved equal to it.
    pub(super) fn merged(&mut self, mut word: Word) -> Word {
        let Some(mut classes) = self.classes.take() else {
            return word;
        };
        // Where one bit is too hard, those above it are harder.
        let mut limit = CONFLICTS_FOR_A_PAIR;
        for bit in &mut word {
            let (batch, pattern) = classes.anchor;
            let inverts = value_in(&self.gates.batches[batch], *bit) >> pattern & 1 == 1;
            let own = bit.inverted_if(inverts);
            let first = match classes.settled.get(&own) {
                Some(first) => *first,
                None => self.first_equal(&mut classes, own, &mut limit),
            };
            classes.settled.insert(own, first);
            self.sums.pass_on(own, first);
            *bit = first.inverted_if(inverts);
        }
        self.classes = Some(classes);
        word
    }

    fn first_equal(&mut self, classes: &mut Classes, bit: Bit, limit: &mut u32) -> Bit {
        let (premise, signing) = (classes.premise, classes.signing);
        let counted = |batch: &[u64], bit| value_in(batch, bit) & value_in(batch, premise);
        let mut signature = FxHasher::default();
        for batch in &self.gates.batches[..signing] {
            counted(batch, bit).hash(&mut signature);
        }
        let members = classes.members.entry(signature.finish()).or_default();
        for &member in members.iter() {
            let mut later = self.gates.batches[signing..].iter();
            if !later.all(|batch| counted(batch, bit) == counted(batch, member)) {
                continue;
            }
            let mut differs = |bits: [Bit; 2]| self.sat.allows(&self.gates, &bits, *limit);
            let answer = match differs([bit, !member]) {
                Some(false) => differs([!bit, member]),
                answer => answer,
            };
            match answer {
                Some(false) => {
                    self.sat.require_any(&self.gates, &[bit, !member]);
                    self.sat.require_any(&self.gates, &[!bit, member]);
                    return member;
                }
                Some(true) if self.gates.batches.len() < MOST_BATCHES => self.learn_pattern(),
                Some(true) => break,
                None => {
                    *limit /= 8;
                    break;
                }
            }
        }
        members.push(bit);
        bit
    }

    /// Adds the solver's last solution, with 63 patterns that are near it.
    fn learn_pattern(&mut self) {
        let (sat, rng) = (&self.sat, &mut self.rng);
        self.gates.add_batch(|input| {
            let Some(value) = sat.value(input) else {
                return rng.u64(..);
            };
            let [few, many] = [6, 3].map(|rarity| (0..rarity).fold(!0, |all, _| all & rng.u64(..)));
            u64::from(value).wrapping_neg() ^ (few & !1 | many << 48)
        });
    }
}
