//! Products, of which at first only so much is known that equal operands give equal results.
//!
//! Every product is made of unsigned products of two words, as on the machine. A bit of one is a
//! new input, named by the operands' bits up to its own place, so that narrow and wide products
//! share their low bits.

use rustc_hash::FxHashMap;

use super::gates::Bit;
use super::{Circuit, Word};

const LIMB: usize = 32;

#[derive(Default)]
pub struct Products {
    /// A number for each run of low bits, from the number of the run before it.
    prefixes: FxHashMap<(u32, Bit), u32>,
    bits: FxHashMap<[u32; 2], Bit>,
    all: Vec<Product>,
}

#[derive(Clone, PartialEq)]
struct Product {
    operands: [Word; 2],
    result: Word,
}

impl Products {
    /// The name of each bit of the product. The operands are as wide as it is.
    fn names(&mut self, operands: &[Word; 2]) -> Vec<[u32; 2]> {
        let mut prefixes = [0; 2];
        let name = |position: usize| {
            for (prefix, operand) in prefixes.iter_mut().zip(operands) {
                let next = self.prefixes.len() as u32 + 1;
                *prefix = *(self.prefixes.entry((*prefix, operand[position]))).or_insert(next);
            }
            [prefixes[0].min(prefixes[1]), prefixes[0].max(prefixes[1])]
        };
        (0..operands[0].len()).map(name).collect()
    }
}

impl Circuit<'_> {
    /// As wide as the operands.
    pub(super) fn product(&mut self, a: &[Bit], b: &[Bit]) -> Word {
        let width = a.len();
        if let Some(word) = self.linear_product(a, b) {
            return word;
        }
        let exact_width = signed_length(a) + signed_length(b);
        if width > LIMB && exact_width <= LIMB {
            let low = self.product(&a[..LIMB], &b[..LIMB]);
            return extended(&low, width, low[LIMB - 1]);
        }
        let mut total: Option<Word> = None;
        for (i, x) in a.chunks(LIMB).enumerate() {
            for (j, y) in b.chunks(LIMB).enumerate().take(width.div_ceil(LIMB) - i) {
                let shift = LIMB * (i + j);
                let needed = (2 * LIMB).min(width - shift);
                let part = self.limb_product([x, y].map(|limb| extended(limb, needed, Bit::FALSE)));
                let row = [vec![Bit::FALSE; shift], part].concat();
                let row = extended(&row, width, Bit::FALSE);
                total = Some(match total {
                    Some(total) => self.sum(&total, &row, Bit::FALSE),
                    None => row,
                });
            }
        }
        total.expect("a word has a limb")
    }

    /// `None` unless an operand is a constant, or one bit's multiple of a constant.
    fn linear_product(&mut self, a: &[Bit], b: &[Bit]) -> Option<Word> {
        [(a, b), (b, a)].into_iter().find_map(|(factor, other)| {
            let gate = *factor
                .iter()
                .find(|bit| **bit != Bit::FALSE)
                .unwrap_or(&Bit::TRUE);
            let is_plain = factor.iter().all(|bit| [gate, Bit::FALSE].contains(bit));
            is_plain.then(|| {
                let ones = factor.iter().rev().map(|bit| u128::from(*bit == gate));
                let weight = ones.fold(0, |high, bit| high << 1 | bit);
                let word = self.multiple(other, weight);
                word.iter().map(|bit| self.gates.and(gate, *bit)).collect()
            })
        })
    }

    fn limb_product(&mut self, operands: [Word; 2]) -> Word {
        let width = operands[0].len();
        if let Some(word) = self.linear_product(&operands[0], &operands[1]) {
            return word;
        }
        // Compilers move shifts across products.
        let zeros = (operands.each_ref())
            .map(|word| word.iter().take_while(|bit| **bit == Bit::FALSE).count());
        let shift = width.min(zeros[0] + zeros[1]);
        let operands = [0, 1].map(|side| operands[side][zeros[side]..][..width - shift].to_vec());
        let mut result = Word::new();
        for (position, name) in self.products.names(&operands).into_iter().enumerate() {
            let [a, b] = operands.each_ref().map(|word| &word[..=position]);
            let bit = match self.products.bits.get(&name) {
                Some(known) => *known,
                None if position == 0 => self.gates.and(a[0], b[0]),
                None if position >= length(a) + length(b) => Bit::FALSE,
                None if position >= signed_length(a) + signed_length(b) => result[position - 1],
                None => self.random_input(),
            };
            self.products.bits.insert(name, bit);
            result.push(bit);
        }
        let word = [&vec![Bit::FALSE; shift][..], &result].concat();
        let product = Product { operands, result };
        if !self.products.all.contains(&product) {
            self.products.all.push(product);
        }
        word
    }

    /// Names the products that exist by their operands' merged bits too.
    pub(super) fn rename_products(&mut self) {
        for Product { operands, result } in self.products.all.clone() {
            let operands = operands.map(|word| self.merged(word));
            for (name, bit) in self.products.names(&operands).into_iter().zip(result) {
                self.products.bits.entry(name).or_insert(bit);
            }
        }
    }

    /// Where two products' operands agree in their low bits, so do they.
    pub(super) fn relate_products(&mut self) {
        let all = std::mem::take(&mut self.products.all);
        for (index, first) in all.iter().enumerate() {
            for (second, side) in all[..index]
                .iter()
                .flat_map(|other| [(other, 0), (other, 1)])
            {
                let mut agree = Bit::TRUE;
                for (position, (&x, &y)) in first.result.iter().zip(&second.result).enumerate() {
                    for own in 0..2 {
                        let theirs = second.operands[own ^ side][position];
                        let differ = self.gates.xor(first.operands[own][position], theirs);
                        agree = self.gates.and(agree, !differ);
                    }
                    self.require_equal_if(agree, &[x], &[y]);
                }
            }
        }
        self.products.all = all;
    }

    /// Gives each product its multiplier. False if there are none.
    pub(super) fn define_products(&mut self) -> bool {
        let all = std::mem::take(&mut self.products.all);
        for Product { operands, result } in &all {
            let [a, b] = [operands.iter().min(), operands.iter().max()].map(Option::unwrap);
            let mut total = vec![Bit::FALSE; result.len()];
            for (shift, &gate) in a.iter().enumerate() {
                let row = b.iter().take(b.len() - shift);
                let row = Word::from_iter(row.map(|bit| self.gates.and(gate, *bit)));
                let upper = self.sum(&total[shift..], &row, Bit::FALSE);
                total[shift..].copy_from_slice(&upper);
            }
            self.require_equal_if(Bit::TRUE, &total, result);
        }
        !all.is_empty()
    }
}

/// Cut or filled to the width.
pub fn extended(word: &[Bit], width: usize, filling: Bit) -> Word {
    let mut word = word.to_vec();
    word.resize(width, filling);
    word
}

fn length(word: &[Bit]) -> usize {
    let last = word.iter().rposition(|bit| *bit != Bit::FALSE);
    last.map_or(0, |last| last + 1)
}

/// Without the copies of its sign.
fn signed_length(word: &[Bit]) -> usize {
    let last = word.iter().rposition(|bit| Some(bit) != word.last());
    last.map_or(1, |last| last + 2)
}
