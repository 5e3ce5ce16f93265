//! Integer formulas over an instruction's fields: register counts and legality rules.

use std::sync::Arc;

use super::field::{Field, Words};
use super::inst::Inst;
use super::registers::Kinds;
use crate::spec::{BinaryOp, UnaryOp};

/// A table is filled for each shape, so a wider one would cost more than it saves.
const WIDEST_TABLE: u32 = 6;
/// A formula with fewer operators is as quick as a table.
const LEAST_OPERATORS: usize = 3;

#[derive(Clone, Debug)]
pub enum Formula {
    Constant(i64),
    Field(Field),
    Unary(UnaryOp, Box<Formula>),
    Binary(BinaryOp, Box<[Formula; 2]>),
    If(Box<[Formula; 3]>),
    Popcount(Box<Formula>),
    /// What a longer formula gives for each value of the bits that it reads.
    Table(Field, Arc<[i64]>),
    /// Whether the register operand in a slot is of one of these kinds.
    Is {
        slot: usize,
        kinds: Kinds,
    },
    /// How many different scalar values the instruction reads.
    ConstantBus,
}

impl Formula {
    #[inline]
    pub fn value(&self, inst: &Inst<'_>) -> i64 {
        self.evaluate(&inst.words, Some(inst))
    }

    /// `inst` may be left out if the formula reads only fields.
    #[inline]
    fn evaluate(&self, words: &Words, inst: Option<&Inst<'_>>) -> i64 {
        match self {
            Formula::Constant(value) => *value,
            Formula::Field(field) => field.get(words).into(),
            _ => self.compute(words, inst),
        }
    }

    fn compute(&self, words: &Words, inst: Option<&Inst<'_>>) -> i64 {
        let value = |part: &Formula| part.evaluate(words, inst);
        let inst = || inst.expect("a formula about operands is not tabulated");
        match self {
            Formula::Constant(value) => *value,
            Formula::Field(field) => field.get(words).into(),
            Formula::Unary(op, operand) => unary(*op, value(operand)),
            Formula::Binary(op, pair) => match (op, value(&pair[0])) {
                (BinaryOp::And, 0) => 0,
                (BinaryOp::Or, left) if left != 0 => 1,
                (_, left) => binary(*op, left, value(&pair[1])),
            },
            Formula::If(arms) => value(&arms[if value(&arms[0]) != 0 { 1 } else { 2 }]),
            Formula::Popcount(operand) => value(operand).count_ones().into(),
            Formula::Table(field, values) => values[field.get(words) as usize],
            Formula::Is { slot, kinds } => kinds.contains(inst().kind_in(*slot)).into(),
            Formula::ConstantBus => inst().constant_bus_reads() as i64,
        }
    }

    /// As a table, if it is long and reads few bits. The size of an image's address is such.
    pub fn tabulated(self) -> Formula {
        let mut bits = Words::default();
        let is_long = self.mark_bits(&mut bits) >= Some(LEAST_OPERATORS);
        let index = is_long.then(|| Field::of_mask(&bits)).flatten();
        let Some(index) = index.filter(|index| index.width() <= WIDEST_TABLE) else {
            return self;
        };
        let entry = |value| {
            index.set(&mut bits, value);
            self.evaluate(&bits, None)
        };
        let values = (0..1 << index.width()).map(entry).collect();
        Formula::Table(index, values)
    }

    /// Gives the number of its operators, or `None` if it reads more than fields.
    fn mark_bits(&self, mask: &mut Words) -> Option<usize> {
        let parts = match self {
            Formula::Constant(_) => return Some(0),
            Formula::Field(field) | Formula::Table(field, _) => {
                field.mark(mask);
                return Some(matches!(self, Formula::Table(..)).into());
            }
            Formula::Unary(_, operand) | Formula::Popcount(operand) => {
                std::slice::from_ref(&**operand)
            }
            Formula::Binary(_, pair) => &pair[..],
            Formula::If(arms) => &arms[..],
            Formula::Is { .. } | Formula::ConstantBus => return None,
        };
        let below: Option<usize> = parts.iter().map(|part| part.mark_bits(mask)).sum();
        Some(below? + 1)
    }

    pub fn as_constant(&self) -> Option<i64> {
        match self {
            Formula::Constant(value) => Some(*value),
            _ => None,
        }
    }

    pub fn unary(op: UnaryOp, operand: Formula) -> Formula {
        match operand.as_constant() {
            Some(value) => Formula::Constant(unary(op, value)),
            None => Formula::Unary(op, Box::new(operand)),
        }
    }

    pub fn binary(op: BinaryOp, left: Formula, right: Formula) -> Formula {
        match (left.as_constant(), right.as_constant()) {
            (Some(left), Some(right)) => Formula::Constant(binary(op, left, right)),
            (_, Some(0)) if op == BinaryOp::And => Formula::Constant(0),
            (_, Some(right)) if op == BinaryOp::Or && right != 0 => Formula::Constant(1),
            (Some(0), _) if op == BinaryOp::Add => right,
            (_, Some(0)) if op == BinaryOp::Add => left,
            (Some(0), _) if op == BinaryOp::Multiply => left,
            (Some(1), _) if op == BinaryOp::Multiply => right,
            _ => Formula::Binary(op, Box::new([left, right])),
        }
    }
}

fn unary(op: UnaryOp, value: i64) -> i64 {
    match op {
        UnaryOp::Not => (value == 0).into(),
        UnaryOp::Invert => !value,
        UnaryOp::Negate => value.wrapping_neg(),
    }
}

fn binary(op: BinaryOp, a: i64, b: i64) -> i64 {
    match op {
        BinaryOp::Or => (a != 0 || b != 0).into(),
        BinaryOp::And => (a != 0 && b != 0).into(),
        BinaryOp::Equal => (a == b).into(),
        BinaryOp::NotEqual => (a != b).into(),
        BinaryOp::Less => (a < b).into(),
        BinaryOp::LessEqual => (a <= b).into(),
        BinaryOp::Greater => (a > b).into(),
        BinaryOp::GreaterEqual => (a >= b).into(),
        BinaryOp::BitOr => a | b,
        BinaryOp::BitXor => a ^ b,
        BinaryOp::BitAnd => a & b,
        BinaryOp::ShiftLeft => a.unbounded_shl(b as u32),
        BinaryOp::ShiftRight => a.unbounded_shr(b as u32),
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Subtract => a.wrapping_sub(b),
        BinaryOp::Multiply => a.wrapping_mul(b),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_gives_what_its_formula_does() {
        let field = |high, low| Formula::Field(Field::bits(high, low).unwrap());
        let inverted = Formula::Field(Field::bits(70, 70).unwrap().inverted());
        let product = Formula::binary(BinaryOp::Multiply, field(33, 31), field(3, 2));
        let count = Formula::Popcount(Box::new(field(32, 31)));
        let formula = Formula::If(Box::new([inverted, product, count]));
        let table = formula.clone().tabulated();
        assert!(matches!(&table, Formula::Table(_, values) if values.len() == 64));
        let mut dice = fastrand::Rng::with_seed(0);
        for _ in 0..1000 {
            let words = std::array::from_fn(|_| dice.u32(..));
            assert_eq!(table.evaluate(&words, None), formula.evaluate(&words, None));
        }
    }
}
