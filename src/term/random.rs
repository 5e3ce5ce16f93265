//! Random terms for testing the folder and the simplifier.

use fastrand::Rng;

use super::{Binary::*, Format, MAX_WIDTH, Node, Term, Terms, Unary::*};

/// Each pair is one expression: as written, and as the builders simplify it.
pub struct Twins {
    pub terms: Terms,
    pub pairs: Vec<(Term, Term)>,
}

pub fn value(rng: &mut Rng, width: u32) -> u128 {
    let sign = 1 << (width - 1);
    let near_width = rng.u128(..=u128::from(width) + 1);
    let choices = [
        0,
        1,
        u128::MAX,
        sign,
        sign - 1,
        near_width,
        rng.u128(..),
        rng.u128(..),
    ];
    choices[rng.usize(..choices.len())] & super::mask(width)
}

/// Its exponent is often extreme or near 0, and its mantissa often ends in a run, which makes ties.
pub fn float(rng: &mut Rng, format: Format) -> u128 {
    let (most, mantissa_bits) = (super::mask(format.exponent_bits()), format.mantissa_bits());
    let near_one = most / 2 + rng.u128(..16) - 4;
    let exponents = [
        0,
        1,
        most - 1,
        most,
        near_one,
        near_one,
        near_one,
        rng.u128(..most),
    ];
    let mantissa =
        value(rng, mantissa_bits) << rng.u32(..mantissa_bits) & super::mask(mantissa_bits);
    let sign = u128::from(rng.bool()) * format.sign_bit();
    sign | exponents[rng.usize(..exponents.len())] << mantissa_bits | mantissa
}

impl Twins {
    pub fn new(rng: &mut Rng, width: u32, size: usize) -> Twins {
        let mut terms = Terms::new();
        let variables = [("x", width), ("y", width), ("p", 1)].map(|(name, w)| terms.var(name, w));
        let pairs = variables.map(|variable| (variable, variable)).to_vec();
        let mut twins = Twins { terms, pairs };
        for _ in 0..size {
            let (node, width) = twins.operation(rng);
            let written = twins.terms.intern(node.map(|pair| pair.0), width);
            let simplified = twins.terms.build(node.map(|pair| pair.1), width);
            twins.pairs.push((written, simplified));
        }
        twins
    }

    /// Recent terms are preferred, because the rewrites look for repeats.
    fn operand(&self, rng: &mut Rng, fits: impl Fn(u32) -> bool, width: u32) -> (Term, Term) {
        let fitting = self.pairs.iter().rev().filter(|pair| fits(pair.0.width));
        let depth = if rng.bool() { 3 } else { 30 };
        match rng.choice(fitting.take(depth).collect::<Vec<_>>()) {
            Some(&pair) if rng.u8(..4) > 0 => pair,
            _ => [Term::constant(value(rng, width), width); 2].into(),
        }
    }

    fn operation(&self, rng: &mut Rng) -> (Node<(Term, Term)>, u32) {
        let a = self.operand(rng, |_| true, self.pairs[0].0.width);
        let width = a.0.width;
        let b = self.operand(rng, |other| other == width, width);
        let room = MAX_WIDTH - width;
        match rng.u8(..12) {
            0 | 1 => {
                let ops = [
                    Not,
                    Not,
                    Not,
                    Neg,
                    Popcount,
                    LeadingZeros,
                    TrailingZeros,
                    ReverseBits,
                ];
                (Node::Unary(ops[rng.usize(..ops.len())], a), width)
            }
            2 | 3 => (Node::Ite(self.operand(rng, |w| w == 1, 1), a, b), width),
            4 | 5 => {
                let low = rng.u32(..width);
                (Node::Extract { from: a, low }, rng.u32(1..=width - low))
            }
            6 | 7 if room > 0 => {
                let other = self.operand(rng, |other| other <= room, room.min(2));
                let (high, low) = if rng.bool() { (a, other) } else { (other, a) };
                (Node::Concat { high, low }, width + other.0.width)
            }
            8 if room > 0 => (Node::SignExtend(a), width + rng.u32(1..=room.min(width))),
            _ => {
                let ops = [
                    Add, Sub, Mul, UDiv, SDiv, URem, SRem, And, Or, Xor, Shl, LShr, AShr, Eq, Eq,
                    Eq, Ult, Slt,
                ];
                let op = ops[rng.usize(..ops.len())];
                (Node::Binary(op, a, b), op.result_width(width))
            }
        }
    }
}
