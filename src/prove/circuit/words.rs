//! The gates of each operation on words.

use super::gates::{Bit, Gates};
use super::opaque::Function;
use super::products::extended;
use super::sums::inverted;
use super::{Circuit, Word};
use crate::term::{Binary, Node, Unary};

pub fn constant(value: u128, width: u32) -> Word {
    Word::from_iter((0..width).map(|position| Bit::constant(value >> position & 1 == 1)))
}

impl Circuit<'_> {
    pub(super) fn operation(&mut self, node: Node<&Word>, width: u32) -> Word {
        match node {
            Node::Variable(_) => self.input_word(width),
            Node::Unary(op, a) => self.unary(op, a),
            Node::Binary(op, a, b) => self.binary(op, a, b),
            Node::Ite(condition, a, b) => self.select(condition[0], a, b),
            Node::Extract { from, low } => from[low as usize..][..width as usize].to_vec(),
            Node::Concat { high, low } => [&low[..], high].concat(),
            Node::SignExtend(a) => extended(a, width as usize, a[a.len() - 1]),
            Node::Float(float) => self.float(float, width),
            Node::Select { array, address } => {
                self.apply(Function::Array(array), vec![address.clone()], width)
            }
        }
    }

    fn unary(&mut self, op: Unary, a: &[Bit]) -> Word {
        let width = a.len();
        match op {
            Unary::Not => inverted(a),
            Unary::Neg => self.difference(&vec![Bit::FALSE; width], a),
            Unary::ReverseBits => a.iter().rev().copied().collect(),
            Unary::Popcount => self.count(a, width),
            Unary::TrailingZeros => self.zeros_before_one(a.iter().copied(), width),
            Unary::LeadingZeros => self.zeros_before_one(a.iter().rev().copied(), width),
        }
    }

    /// A tree of adders, each only as wide as its sum.
    fn count(&mut self, bits: &[Bit], width: usize) -> Word {
        if bits.len() == 1 {
            return extended(bits, width, Bit::FALSE);
        }
        let (low, high) = bits.split_at(bits.len().next_power_of_two() / 2);
        let needed = width.min(bits.len().ilog2() as usize + 1);
        let [low, high] = [low, high].map(|half| self.count(half, needed));
        extended(&self.sum(&low, &high, Bit::FALSE), width, Bit::FALSE)
    }

    fn zeros_before_one(
        &mut self,
        bits: impl DoubleEndedIterator<Item = Bit> + ExactSizeIterator,
        width: usize,
    ) -> Word {
        let number = |value: usize| constant(value as u128, width as u32);
        (bits.enumerate().rev()).fold(number(width), |later, (position, bit)| {
            self.select(bit, &number(position), &later)
        })
    }

    fn binary(&mut self, op: Binary, a: &[Bit], b: &[Bit]) -> Word {
        let (width, sign) = (a.len(), a[a.len() - 1]);
        let mut bitwise = |gate: fn(&mut Gates, Bit, Bit) -> Bit| {
            let pairs = a.iter().zip(b);
            pairs.map(|(x, y)| gate(&mut self.gates, *x, *y)).collect()
        };
        match op {
            Binary::And => bitwise(Gates::and),
            Binary::Or => bitwise(Gates::or),
            Binary::Xor => bitwise(Gates::xor),
            Binary::Add => self.sum(a, b, Bit::FALSE),
            Binary::Sub => self.difference(a, b),
            Binary::Mul => self.product(a, b),
            Binary::LShr => self.shifted_down(a.to_vec(), b, Bit::FALSE),
            Binary::AShr => self.shifted_down(a.to_vec(), b, sign),
            Binary::Shl => {
                let reversed = a.iter().rev().copied().collect();
                let shifted = self.shifted_down(reversed, b, Bit::FALSE);
                shifted.into_iter().rev().collect()
            }
            Binary::Eq => vec![self.equal(a, b)],
            Binary::Ult => vec![self.less(a, b)],
            Binary::Slt => {
                let [a, b] = [a, b].map(|x| [&x[..width - 1], &[!x[width - 1]]].concat());
                vec![self.less(&a, &b)]
            }
            _ if b.iter().all(|bit| bit.is_constant()) => self.divided(op, a, b),
            _ => {
                let operands = vec![a.to_vec(), b.to_vec()];
                self.apply(Function::Division(op), operands, width as u32)
            }
        }
    }

    fn select(&mut self, condition: Bit, a: &[Bit], b: &[Bit]) -> Word {
        let pairs = a.iter().zip(b);
        Word::from_iter(pairs.map(|(x, y)| self.gates.select(condition, *x, *y)))
    }

    fn shifted_down(&mut self, mut word: Word, count: &[Bit], filling: Bit) -> Word {
        let width = word.len();
        let (stages, beyond) = count.split_at(width.next_power_of_two().ilog2() as usize);
        for (stage, &moves) in stages.iter().enumerate() {
            let moved = extended(&word[1 << stage..], width, filling);
            word = self.select(moves, &moved, &word);
        }
        let is_within = self.gates.all_of(inverted(beyond));
        let is_within = self.merged(vec![is_within])[0];
        self.select(is_within, &word, &vec![filling; width])
    }

    pub(super) fn equal(&mut self, a: &[Bit], b: &[Bit]) -> Bit {
        let agreements = Word::from_iter(a.iter().zip(b).map(|(x, y)| !self.gates.xor(*x, *y)));
        match agreements.contains(&Bit::FALSE) {
            true => Bit::FALSE,
            false => self.gates.all_of(agreements),
        }
    }

    /// The same gates as a subtraction's borrow.
    fn less(&mut self, a: &[Bit], b: &[Bit]) -> Bit {
        !self.sum_and_carry(a, &inverted(b), Bit::TRUE)[a.len()]
    }

    fn divided(&mut self, op: Binary, a: &[Bit], b: &[Bit]) -> Word {
        let (width, is_signed) = (a.len(), matches!(op, Binary::SDiv | Binary::SRem));
        let signs = [a, b].map(|x| self.gates.and(Bit::constant(is_signed), x[width - 1]));
        let dividend = self.negated_if(signs[0], a);
        let divisor = extended(&self.negated_if(signs[1], b), width + 1, Bit::FALSE);
        let (mut quotient, mut rest) = (dividend.clone(), vec![Bit::FALSE; width]);
        for position in (0..width).rev() {
            let whole = [&[dividend[position]], &rest[..]].concat();
            quotient[position] = !self.less(&whole, &divisor);
            let reduced = self.sum(&whole, &inverted(&divisor), Bit::TRUE);
            rest = self.select(quotient[position], &reduced[..width], &whole[..width]);
            rest = self.merged(rest);
        }
        match op {
            Binary::UDiv | Binary::SDiv => {
                let is_negative = self.gates.xor(signs[0], signs[1]);
                self.negated_if(is_negative, &quotient)
            }
            _ => self.negated_if(signs[0], &rest),
        }
    }

    pub(super) fn negated_if(&mut self, condition: Bit, word: &[Bit]) -> Word {
        let flipped = Word::from_iter(word.iter().map(|bit| self.gates.xor(*bit, condition)));
        self.sum(&flipped, &vec![Bit::FALSE; word.len()], condition)
    }
}
