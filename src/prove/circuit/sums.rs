//! Adders that know what they add.
//!
//! A solver needs very long to see that two orders of adding agree. But the three bits that go into
//! a column equal its sum bit plus twice its carry, so every such bit is a linear form in other bits.
//! Two bits whose forms agree modulo 2 are equal. That in turn gives the later column's carry a form,
//! and so the next column agrees too.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::gates::Bit;
use super::{Circuit, Word};

/// A bit whose form would be larger stands for itself.
const MOST_PARTS: usize = 256;
const HEAVIEST: i64 = 1 << 40;

/// Plain bits in order, each with its weight. That of `Bit::FALSE` is the constant term.
type Form = Rc<[(Bit, i64)]>;

#[derive(Default)]
pub struct Sums {
    /// For plain bits. A form is never changed.
    forms: FxHashMap<Bit, Form>,
    /// The bit that is the exclusive or of these.
    by_parity: FxHashMap<Vec<Bit>, Bit>,
}

/// The bits of odd weight, and whether the constant is odd.
fn parity(form: &[(Bit, i64)]) -> (Vec<Bit>, bool) {
    let odd = form.iter().filter(|(_, weight)| weight & 1 == 1);
    let mut odd = Vec::from_iter(odd.map(|(bit, _)| *bit));
    let is_inverted = odd.first() == Some(&Bit::FALSE);
    odd.drain(..usize::from(is_inverted));
    (odd, is_inverted)
}

impl Sums {
    /// For a bit that is proved equal to another.
    pub fn pass_on(&mut self, from: Bit, to: Bit) {
        if self.is_formed(from) && !self.is_formed(to) {
            let form = self.total(Vec::new(), &[(from, 1)]);
            self.define(to, form);
        }
    }

    fn is_formed(&self, bit: Bit) -> bool {
        bit.is_constant() || self.forms.contains_key(&bit.plain())
    }

    /// Adds weighted bits to the form.
    fn total(&mut self, mut form: Vec<(Bit, i64)>, bits: &[(Bit, i64)]) -> Vec<(Bit, i64)> {
        for &(bit, mut weight) in bits {
            if bit.is_inverted() {
                form.push((Bit::FALSE, weight));
                weight = -weight;
            }
            if !self.is_formed(bit) {
                self.define(bit.plain(), vec![(bit.plain(), 1)]);
            }
            let parts = self
                .forms
                .get(&bit.plain())
                .into_iter()
                .flat_map(|it| it.iter());
            form.extend(parts.map(|(part, own)| (*part, own * weight)));
        }
        form.sort_unstable();
        form.dedup_by(|later, earlier| {
            let is_same = later.0 == earlier.0;
            earlier.1 += if is_same { later.1 } else { 0 };
            is_same
        });
        form.retain(|(_, weight)| *weight != 0);
        form
    }

    fn define(&mut self, bit: Bit, mut form: Vec<(Bit, i64)>) {
        if form.len() > MOST_PARTS || form.iter().any(|(_, weight)| weight.abs() > HEAVIEST) {
            return;
        }
        if bit.is_inverted() {
            form.iter_mut().for_each(|(_, weight)| *weight = -*weight);
            form = self.total(form, &[(Bit::TRUE, 1)]);
        }
        let (odd, is_inverted) = parity(&form);
        (self.by_parity.entry(odd)).or_insert(bit.plain().inverted_if(is_inverted));
        self.forms.insert(bit.plain(), form.into());
    }

    /// Gives the sum bit, or an earlier bit that equals it.
    fn column(&mut self, operands: [Bit; 3], sum: Bit, carry: Bit) -> Bit {
        let total = self.total(Vec::new(), &operands.map(|bit| (bit, 1)));
        let (odd, is_inverted) = parity(&total);
        let earlier = (odd.is_empty().then_some(Bit::FALSE)).or(self.by_parity.get(&odd).copied());
        let Some(earlier) = earlier.map(|bit| bit.inverted_if(is_inverted)) else {
            let form = self.total(total, &[(carry, -2)]);
            if !self.is_formed(sum) {
                self.define(sum, form);
            }
            return sum;
        };
        if !self.is_formed(carry) {
            let mut form = self.total(total, &[(earlier, -1)]);
            form.iter_mut().for_each(|(_, weight)| *weight /= 2);
            self.define(carry, form);
        }
        earlier
    }
}

impl Circuit<'_> {
    /// One bit longer than the operands.
    pub(super) fn sum_and_carry(&mut self, a: &[Bit], b: &[Bit], mut carry: Bit) -> Word {
        let mut word = Word::with_capacity(a.len() + 1);
        for (&x, &y) in a.iter().zip(b) {
            let next = self.gates.majority([x, y, carry]);
            let partial = self.gates.xor(x, y);
            let sum = self.gates.xor(partial, carry);
            word.push(self.sums.column([x, y, carry], sum, next));
            carry = next;
        }
        word.push(carry);
        word
    }

    pub(super) fn sum(&mut self, a: &[Bit], b: &[Bit], carry: Bit) -> Word {
        let mut word = self.sum_and_carry(a, b, carry);
        word.pop();
        word
    }

    pub(super) fn difference(&mut self, a: &[Bit], b: &[Bit]) -> Word {
        self.sum(a, &inverted(b), Bit::TRUE)
    }

    /// A run of ones in the factor is one addition and one subtraction.
    pub(super) fn multiple(&mut self, word: &[Bit], mut factor: u128) -> Word {
        let mut total = vec![Bit::FALSE; word.len()];
        for position in 0..word.len() {
            if factor & 1 == 1 {
                let (upper, row) = (&total[position..], &word[..word.len() - position]);
                let upper = match factor & 2 {
                    0 => self.sum(upper, row, Bit::FALSE),
                    _ => {
                        factor = factor.wrapping_add(1);
                        self.difference(upper, row)
                    }
                };
                total[position..].copy_from_slice(&upper);
            }
            factor >>= 1;
        }
        total
    }
}

pub fn inverted(word: &[Bit]) -> Word {
    word.iter().map(|bit| !*bit).collect()
}
