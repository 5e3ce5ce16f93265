//! Adders that know what they add.
//!
//! A solver needs very long to see that two orders of adding agree. So each sum is also kept as a
//! linear form in the bits that went into it, and a sum whose form has been seen takes the earlier
//! sum's bits.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::gates::Bit;
use super::{Circuit, Word};

/// Machines add a word at a time.
const WORD: usize = 32;
/// Shorter agreements are chance, and would spoil the forms of later sums.
const FEWEST_SHARED: usize = 8;

/// A weight, modulo 2^128, for each plain bit. That of `Bit::FALSE` is the constant term.
#[derive(Clone, Default)]
pub struct Form(BTreeMap<Bit, u128>);

#[derive(Default)]
pub struct Sums {
    /// For a sum bit, its three operands and its carry. The sum and twice the carry equal the operands.
    cells: FxHashMap<Bit, [Bit; 4]>,
    /// Each word equals its form, modulo 2 to the power of its length.
    known: Vec<(Form, Word)>,
    /// For the carry out of a low word, that word and its exact value.
    low_words: FxHashMap<Bit, (Form, Word)>,
}

impl Form {
    fn add(&mut self, bit: Bit, weight: u128) {
        if bit.is_inverted() {
            self.add_plain(Bit::FALSE, weight);
        }
        if !bit.is_constant() {
            let weight = match bit.is_inverted() {
                true => weight.wrapping_neg(),
                false => weight,
            };
            self.add_plain(bit.plain(), weight);
        }
    }

    fn add_plain(&mut self, bit: Bit, weight: u128) {
        let total = self.0.entry(bit).or_default();
        *total = total.wrapping_add(weight);
    }

    fn add_word(&mut self, word: &[Bit], weight: u128) {
        for (position, bit) in word.iter().enumerate() {
            self.add(*bit, weight << position);
        }
    }

    /// In how many low bits the two values agree, whatever their bits are.
    fn agreement(&self, other: &Form) -> usize {
        let one_way = |own: &Form, other: &Form| {
            let mut least = u128::BITS;
            for (bit, weight) in own.0.iter().rev() {
                let difference = weight.wrapping_sub(other.0.get(bit).copied().unwrap_or(0));
                least = least.min(difference.trailing_zeros());
                if least == 0 {
                    break;
                }
            }
            least as usize
        };
        match one_way(self, other) {
            0 => 0,
            least => least.min(one_way(other, self)),
        }
    }
}

impl Sums {
    /// With each sum bit put in terms of its operands. Modulo 2 to the power of `width`.
    fn expanded(&self, mut form: Form, width: usize) -> Form {
        let mut result = Form::default();
        while let Some((bit, weight)) = form.0.pop_last() {
            match self.cells.get(&bit) {
                _ if weight.trailing_zeros() as usize >= width => {}
                Some(&[a, b, c, carry]) => {
                    [a, b, c].into_iter().for_each(|x| form.add(x, weight));
                    form.add(carry, weight.wrapping_mul(2).wrapping_neg());
                }
                None => result.add_plain(bit, weight),
            }
        }
        result
    }

    /// The longest run of low bits that an earlier sum has in common with this one.
    fn shared(&self, form: &Form, width: usize) -> &[Bit] {
        let runs = (self.known.iter().rev())
            .map(|(known, word)| &word[..known.agreement(form).min(word.len()).min(width)]);
        runs.max_by_key(|run| run.len()).unwrap_or_default()
    }

    /// Gives the word an earlier sum's bits where it can, and remembers it.
    fn share(&mut self, form: Form, word: &mut [Bit]) {
        let width = word.len();
        // It may be the upper word of a sum whose lower word carries into it.
        let wholes = form.0.keys().filter_map(|bit| {
            let (low_form, low_word) = self.low_words.get(bit).filter(|_| width <= 3 * WORD)?;
            let mut whole = low_form.clone();
            (form.0.iter()).for_each(|(bit, weight)| whole.add_plain(*bit, weight << WORD));
            Some((whole, low_word.clone()))
        });
        let mut forms = Vec::from_iter(wholes);
        forms.push((form, Word::new()));
        let runs = forms.iter().map(|(form, low)| {
            let run = self.shared(form, low.len() + width);
            run.get(low.len()..).unwrap_or_default()
        });
        let run = runs.max_by_key(|run| run.len()).unwrap_or_default();
        if run.len() >= FEWEST_SHARED.min(width) {
            word[..run.len()].copy_from_slice(run);
        }
        let entries = (forms.into_iter()).map(|(form, low)| (form, [&low[..], word].concat()));
        self.known.extend(entries);
    }
}

impl Circuit<'_> {
    pub(super) fn sum(&mut self, a: &[Bit], b: &[Bit], carry: Bit) -> Word {
        let mut word = self.ripple(a, b, carry);
        let mut form = Form::default();
        for operand in [a, b, &[carry]] {
            form.add_word(operand, 1);
        }
        let form = self.sums.expanded(form, word.len());
        self.sums.share(form, &mut word);
        word
    }

    pub(super) fn difference(&mut self, a: &[Bit], b: &[Bit]) -> Word {
        self.sum(a, &inverted(b), Bit::TRUE)
    }

    /// The sum of each word times its weight.
    pub(super) fn weighted_sum(&mut self, parts: &[(&[Bit], u128)], width: usize) -> Word {
        let mut form = Form::default();
        let mut word = vec![Bit::FALSE; width];
        for &(part, weight) in parts {
            form.add_word(part, weight);
            // A run of ones is one addition and one subtraction.
            let mut rest = weight;
            for position in 0..width {
                if rest & 1 == 1 {
                    let mut row = [&vec![Bit::FALSE; position][..], part].concat();
                    row.resize(width, Bit::FALSE);
                    (word, rest) = match rest & 2 {
                        0 => (self.ripple(&word, &row, Bit::FALSE), rest),
                        _ => (
                            self.ripple(&word, &inverted(&row), Bit::TRUE),
                            rest.wrapping_add(1),
                        ),
                    };
                }
                rest >>= 1;
            }
        }
        let form = self.sums.expanded(form, width);
        self.sums.share(form, &mut word);
        word
    }

    pub(super) fn ripple(&mut self, a: &[Bit], b: &[Bit], mut carry: Bit) -> Word {
        let mut word = Word::with_capacity(a.len());
        for (&x, &y) in a.iter().zip(b) {
            let next = self.gates.majority([x, y, carry]);
            let first_new = self.gates.all.len();
            let partial = self.gates.xor(x, y);
            let sum = self.gates.xor(partial, carry);
            // An older gate may already stand in forms as itself.
            if sum.gate() >= first_new {
                let cell = [x, y, carry, next].map(|bit| bit.inverted_if(sum.is_inverted()));
                self.sums.cells.insert(sum.plain(), cell);
            }
            word.push(sum);
            carry = next;
            if word.len() == WORD && a.len() > WORD && !carry.is_constant() {
                let mut form = Form::default();
                form.add_word(&word, 1);
                let form = self.sums.expanded(form, u128::BITS as usize);
                (self.sums.low_words).insert(carry.plain(), (form, word.clone()));
            }
        }
        word
    }
}

pub fn inverted(word: &[Bit]) -> Word {
    word.iter().map(|bit| !*bit).collect()
}
