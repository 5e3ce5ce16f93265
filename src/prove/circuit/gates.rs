//! Gates, each made once, and their values on patterns of inputs.

use std::ops::Not;

use rustc_hash::FxHashMap;

/// A gate's output, or its complement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bit(u32);

impl Bit {
    pub const FALSE: Bit = Bit(0);
    pub const TRUE: Bit = Bit(1);

    pub fn constant(value: bool) -> Bit {
        Bit(value.into())
    }

    pub fn gate(self) -> usize {
        self.0 as usize / 2
    }

    pub fn is_inverted(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn is_constant(self) -> bool {
        self.gate() == 0
    }

    pub fn inverted_if(self, inverts: bool) -> Bit {
        Bit(self.0 ^ u32::from(inverts))
    }

    pub fn plain(self) -> Bit {
        Bit(self.0 & !1)
    }
}

impl Not for Bit {
    type Output = Bit;

    fn not(self) -> Bit {
        Bit(self.0 ^ 1)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Gate {
    False,
    Input,
    And(Bit, Bit),
    Xor(Bit, Bit),
    Select(Bit, Bit, Bit),
    Majority(Bit, Bit, Bit),
}

impl Gate {
    pub fn operands(self) -> impl Iterator<Item = Bit> {
        let (bits, count) = match self {
            Gate::False | Gate::Input => ([Bit::FALSE; 3], 0),
            Gate::And(a, b) | Gate::Xor(a, b) => ([a, b, b], 2),
            Gate::Select(a, b, c) | Gate::Majority(a, b, c) => ([a, b, c], 3),
        };
        bits.into_iter().take(count)
    }

    fn evaluate(self, batch: &[u64]) -> u64 {
        let get = |bit| value_in(batch, bit);
        match self {
            Gate::False | Gate::Input => 0,
            Gate::And(a, b) => get(a) & get(b),
            Gate::Xor(a, b) => get(a) ^ get(b),
            Gate::Select(c, a, b) => get(c) & get(a) | !get(c) & get(b),
            Gate::Majority(a, b, c) => get(a) & get(b) | get(c) & (get(a) | get(b)),
        }
    }
}

pub fn value_in(batch: &[u64], bit: Bit) -> u64 {
    batch[bit.gate()] ^ u64::from(bit.is_inverted()).wrapping_neg()
}

pub struct Gates {
    pub all: Vec<Gate>,
    known: FxHashMap<Gate, Bit>,
    /// In each batch, every gate's values on 64 patterns.
    pub batches: Vec<Vec<u64>>,
}

impl Gates {
    pub fn new(batches: usize) -> Gates {
        Gates {
            all: vec![Gate::False],
            known: FxHashMap::default(),
            batches: vec![vec![0]; batches],
        }
    }

    /// `patterns` gives its values in each batch.
    pub fn input(&mut self, mut patterns: impl FnMut(usize) -> u64) -> Bit {
        for (index, batch) in self.batches.iter_mut().enumerate() {
            batch.push(patterns(index));
        }
        self.push(Gate::Input)
    }

    pub fn add_batch(&mut self, mut input: impl FnMut(Bit) -> u64) {
        let mut batch = Vec::with_capacity(self.all.len());
        for (number, gate) in (0..).zip(&self.all) {
            batch.push(match gate {
                Gate::Input => input(Bit(2 * number)),
                _ => gate.evaluate(&batch),
            });
        }
        self.batches.push(batch);
    }

    pub fn and(&mut self, a: Bit, b: Bit) -> Bit {
        match (a.min(b), a.max(b)) {
            (Bit::FALSE, _) => Bit::FALSE,
            (Bit::TRUE, b) => b,
            (a, b) if a == b => a,
            (a, b) if a == !b => Bit::FALSE,
            (a, b) => self.intern(Gate::And(a, b)),
        }
    }

    pub fn or(&mut self, a: Bit, b: Bit) -> Bit {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        let plain = match (a.min(b).plain(), a.max(b).plain()) {
            (Bit::FALSE, b) => b,
            (a, b) if a == b => Bit::FALSE,
            (a, b) => self.intern(Gate::Xor(a, b)),
        };
        plain.inverted_if(a.is_inverted() != b.is_inverted())
    }

    pub fn select(&mut self, condition: Bit, then: Bit, otherwise: Bit) -> Bit {
        match (condition, then, otherwise) {
            (Bit::TRUE, ..) => then,
            (Bit::FALSE, ..) => otherwise,
            (_, a, b) if a == b => a,
            (c, a, b) if c.is_inverted() => self.select(!c, b, a),
            (c, a, b) if a == !b => self.xor(c, b),
            (c, a, b) if a == Bit::TRUE || a == c => self.or(c, b),
            (c, a, b) if a == Bit::FALSE || a == !c => self.and(!c, b),
            (c, a, b) if b == Bit::FALSE || b == c => self.and(c, a),
            (c, a, b) if b == Bit::TRUE || b == !c => self.or(!c, a),
            (c, a, b) if a.is_inverted() => !self.intern(Gate::Select(c, !a, !b)),
            (c, a, b) => self.intern(Gate::Select(c, a, b)),
        }
    }

    pub fn majority(&mut self, mut bits: [Bit; 3]) -> Bit {
        bits.sort_unstable();
        match bits {
            [Bit::FALSE, b, c] => self.and(b, c),
            [Bit::TRUE, b, c] => self.or(b, c),
            [a, b, c] if a == b || b == c => b,
            [a, b, c] if a == !b => c,
            [a, b, c] if b == !c => a,
            [a, b, c] if a.is_inverted() => !self.intern(Gate::Majority(!a, !b, !c)),
            [a, b, c] => self.intern(Gate::Majority(a, b, c)),
        }
    }

    pub fn all_of(&mut self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        bits.into_iter().fold(Bit::TRUE, |a, b| self.and(a, b))
    }

    fn intern(&mut self, gate: Gate) -> Bit {
        if let Some(known) = self.known.get(&gate) {
            return *known;
        }
        for batch in &mut self.batches {
            batch.push(gate.evaluate(batch));
        }
        let bit = self.push(gate);
        self.known.insert(gate, bit);
        bit
    }

    fn push(&mut self, gate: Gate) -> Bit {
        self.all.push(gate);
        Bit(2 * (self.all.len() as u32 - 1))
    }
}
