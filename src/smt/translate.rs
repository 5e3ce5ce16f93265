//! z3's expression for each term. Nothing here computes a value: that is left to z3.

use rustc_hash::FxHashMap;
use z3::ast::{Array, Ast, BV, Bool};
use z3::{FuncDecl, Sort};

use super::{Model, float};
use crate::term::{Binary, FloatOp, Node, Rounding, Term, Terms, Unary};

pub struct Translation(FxHashMap<Term, BV>);

/// What stands for the variables, the arrays and the approximate functions.
#[derive(Clone, Copy)]
pub enum Unknowns<'a> {
    /// They stay unknown, and a variable goes by its number.
    Numbered,
    Named,
    /// These values, and the functions' reference values.
    Given(&'a Model),
}

impl Translation {
    pub fn new(terms: &Terms, roots: &[Term], unknowns: Unknowns<'_>) -> Translation {
        let mut done = Translation(FxHashMap::default());
        for (term, node) in terms.reachable(roots) {
            let width = term.width();
            let expression = match node.map(|operand| done.get(operand)) {
                Node::Variable(number) => match unknowns {
                    Unknowns::Numbered => BV::new_const(number, width),
                    Unknowns::Named => BV::new_const(terms.name(term).unwrap_or_default(), width),
                    Unknowns::Given(model) => numeral(model.value(term), width),
                },
                Node::Select { array, address } => select(array, &address, unknowns),
                Node::Float(node) => match (node.op, unknowns) {
                    (FloatOp::Approximate(_), Unknowns::Given(_)) => {
                        let source = Term::constant(values_of(&node.operands[..1])[0], width);
                        let nearest = Rounding::NearestEven.term();
                        done.get(Terms::new().float(node.op, node.format, &[source], nearest))
                    }
                    _ => float::operation(&node),
                },
                Node::Unary(op, a) => unary(op, &a),
                Node::Binary(op, a, b) => binary(op, &a, &b),
                Node::Ite(c, a, b) => is_set(&c).ite(&a, &b),
                Node::Extract { from, low } => from.extract(low + width - 1, low),
                Node::Concat { high, low } => high.concat(&low),
                Node::SignExtend(a) => a.sign_ext(width - a.get_size()),
            };
            done.0.insert(term, expression);
        }
        done
    }

    pub fn get(&self, term: Term) -> BV {
        match term.as_constant() {
            Some(value) => numeral(value, term.width()),
            None => self.0[&term].clone(),
        }
    }
}

pub fn numeral(value: u128, width: u32) -> BV {
    let low = BV::from_u64(value as u64, width.min(64));
    match width {
        ..=64 => low,
        _ => BV::from_u64((value >> 64) as u64, width - 64).concat(&low),
    }
}

pub fn is_set(bit: &BV) -> Bool {
    bit.eq(numeral(1, 1))
}

/// The values of expressions that have no variables.
pub fn values_of(expressions: &[BV]) -> Vec<u128> {
    // Starting z3's simplifier costs more than running it, and it forgets shared work between
    // calls. So it is run once, on an unknown function applied to all the 64-bit words.
    let mut words = Vec::new();
    for expression in expressions {
        match expression.get_size() {
            ..=64 => words.push(expression.clone()),
            width => words.extend([expression.extract(width - 1, 64), expression.extract(63, 0)]),
        }
    }
    let sorts: Vec<Sort> = words.iter().map(Ast::get_sort).collect();
    let tuple = FuncDecl::new("tuple", &sorts.iter().collect::<Vec<_>>(), &Sort::bool());
    let arguments: Vec<&dyn Ast> = words.iter().map(|word| word as &dyn Ast).collect();
    let simplified = tuple.apply(&arguments).simplify().children();
    let mut numbers = simplified.iter().map(|word| {
        let number = word.as_bv().and_then(|word| word.as_u64());
        u128::from(number.expect("z3 reduces a closed bit-vector term to a number"))
    });
    let value = |expression: &BV| {
        let count = expression.get_size().div_ceil(64) as usize;
        (numbers.by_ref().take(count)).fold(0, |value, word| value << 64 | word)
    };
    expressions.iter().map(value).collect()
}

fn select(name: &'static str, address: &BV, unknowns: Unknowns<'_>) -> BV {
    let addresses = address.get_sort();
    let array = match unknowns {
        Unknowns::Numbered | Unknowns::Named => {
            Array::new_const(name, &addresses, &Sort::bitvector(8))
        }
        Unknowns::Given(model) => {
            let zeros = Array::const_array(&addresses, &numeral(0, 8));
            model.bytes(name).fold(zeros, |array, (at, byte)| {
                array.store(&numeral(at, address.get_size()), &numeral(byte.into(), 8))
            })
        }
    };
    array.select(address).as_bv().expect("an array of bytes")
}

fn unary(op: Unary, a: &BV) -> BV {
    let width = a.get_size();
    let bit = |index: u32| a.extract(index, index);
    // A count needs few bits, and narrow adders are cheaper to solve.
    let count_width = width.ilog2() + 1;
    let count = |value: u32| numeral(value.into(), count_width);
    let widen = |count: BV| count.zero_ext(width - count_width);
    match op {
        Unary::Not => a.bvnot(),
        Unary::Neg => a.bvneg(),
        Unary::Popcount => widen((0..width).fold(count(0), |sum, index| {
            sum.bvadd(bit(index).zero_ext(count_width - 1))
        })),
        Unary::LeadingZeros => widen((0..width).fold(count(width), |lower, index| {
            is_set(&bit(index)).ite(&count(width - 1 - index), &lower)
        })),
        Unary::TrailingZeros => widen((0..width).rev().fold(count(width), |higher, index| {
            is_set(&bit(index)).ite(&count(index), &higher)
        })),
        Unary::ReverseBits => (1..width).fold(bit(0), |high, index| high.concat(bit(index))),
    }
}

fn binary(op: Binary, a: &BV, b: &BV) -> BV {
    let as_bit = |condition: Bool| condition.ite(&numeral(1, 1), &numeral(0, 1));
    match op {
        Binary::Add => a.bvadd(b),
        Binary::Sub => a.bvsub(b),
        Binary::Mul => a.bvmul(b),
        Binary::UDiv => a.bvudiv(b),
        Binary::SDiv => a.bvsdiv(b),
        Binary::URem => a.bvurem(b),
        Binary::SRem => a.bvsrem(b),
        Binary::And => a.bvand(b),
        Binary::Or => a.bvor(b),
        Binary::Xor => a.bvxor(b),
        Binary::Shl => a.bvshl(b),
        Binary::LShr => a.bvlshr(b),
        Binary::AShr => a.bvashr(b),
        Binary::Eq => as_bit(a.eq(b)),
        Binary::Ult => as_bit(a.bvult(b)),
        Binary::Slt => as_bit(a.bvslt(b)),
    }
}
