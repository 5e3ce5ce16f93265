//! Integer formulas over an instruction's fields: register counts and legality rules.

use super::field::Field;
use super::inst::Inst;
use super::registers::Kinds;
use crate::spec::{BinaryOp, UnaryOp};

#[derive(Clone, Debug)]
pub enum Formula {
    Constant(i64),
    Field(Field),
    Unary(UnaryOp, Box<Formula>),
    Binary(BinaryOp, Box<[Formula; 2]>),
    If(Box<[Formula; 3]>),
    Popcount(Box<Formula>),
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
        match self {
            Formula::Constant(value) => *value,
            Formula::Field(field) => field.get(&inst.words).into(),
            _ => self.compute(inst),
        }
    }

    fn compute(&self, inst: &Inst<'_>) -> i64 {
        match self {
            Formula::Constant(value) => *value,
            Formula::Field(field) => field.get(&inst.words).into(),
            Formula::Unary(op, operand) => unary(*op, operand.value(inst)),
            Formula::Binary(op, pair) => match (op, pair[0].value(inst)) {
                (BinaryOp::And, 0) => 0,
                (BinaryOp::Or, left) if left != 0 => 1,
                (_, left) => binary(*op, left, pair[1].value(inst)),
            },
            Formula::If(arms) => arms[if arms[0].value(inst) != 0 { 1 } else { 2 }].value(inst),
            Formula::Popcount(operand) => operand.value(inst).count_ones().into(),
            Formula::Is { slot, kinds } => kinds.contains(inst.kind_in(*slot)).into(),
            Formula::ConstantBus => inst.constant_bus_reads() as i64,
        }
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
