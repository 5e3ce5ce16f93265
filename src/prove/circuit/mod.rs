//! Decides whether two computations can differ, as one compares two circuits.
//!
//! A function and its machine code pass through mostly the same values. So both become gates, and
//! each word's bits are merged with the earlier bits that a SAT solver proves equal to them. Most
//! of those proofs are tiny, and usually nothing is left to ask at the end. One query to z3 for the
//! whole has to find all this out by itself, and on wide sums and products it never does.

mod classes;
mod gates;
mod opaque;
mod products;
mod sat;
mod sums;
#[cfg(test)]
mod tests;
mod words;

use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::samples::interesting;
use crate::smt::{Answer, Budget, Model};
use crate::term::{Binary, Node, Term, Terms, Unary};
use gates::{Bit, Gates};
use opaque::{Application, Function};

const FIRST_BATCHES: usize = 6;
/// About as long as a conflict takes.
const Z3_STEPS_IN_A_CONFLICT: u32 = 200;
const MOST_GATES: usize = 1 << 21;

/// The lowest bit first.
type Word = Vec<Bit>;

/// A term's bits.
struct Built {
    merged: Word,
    /// For an adder. The top bits of a sum may be proved to be zeros or copies of its sign, but only
    /// their own forms show what its carries were.
    summed: Word,
}

impl From<Word> for Built {
    fn from(merged: Word) -> Built {
        let summed = merged.clone();
        Built { merged, summed }
    }
}

struct Circuit<'t> {
    terms: &'t Terms,
    gates: Gates,
    sat: sat::Sat,
    /// Once the premise is known.
    classes: Option<classes::Classes>,
    sums: sums::Sums,
    products: products::Products,
    applications: Vec<Application>,
    variables: FxHashMap<Term, Word>,
    rng: Rng,
}

/// Looks for values on which both booleans hold. Bits need to be equal only under the `premise` to
/// be merged.
pub fn solve(terms: &Terms, premise: Term, claim: Term, budget: Budget) -> Answer {
    let conflicts = budget.0 / Z3_STEPS_IN_A_CONFLICT;
    let mut circuit = Circuit {
        terms,
        gates: Gates::new(FIRST_BATCHES),
        sat: sat::Sat::new(conflicts),
        classes: None,
        sums: sums::Sums::default(),
        products: products::Products::default(),
        applications: Vec::new(),
        variables: FxHashMap::default(),
        rng: Rng::with_seed(0),
    };
    (circuit.solve(premise, claim)).unwrap_or_else(|| {
        Answer::Unknown(format!("the solver used up its budget of {}", budget.0))
    })
}

impl Circuit<'_> {
    fn solve(&mut self, premise: Term, claim: Term) -> Option<Answer> {
        let assumed = self.build(premise)?;
        if !self.assume(assumed) {
            return Some(Answer::Unsat);
        }
        self.rename_products();
        self.rename_applications();
        let claimed = self.build(claim)?;
        // Each round tells the solver more of what the products and the functions are.
        for round in 0.. {
            let limit = self.sat.conflicts_left / if round == 0 { 8 } else { 2 };
            match self.sat.allows(&self.gates, &[claimed], limit) {
                Some(false) => return Some(Answer::Unsat),
                Some(true) => {
                    let model = self.model();
                    if model.evaluate_all(self.terms, &[premise, claim]) == [1, 1] {
                        return Some(Answer::Sat(model));
                    }
                }
                None if round > 0 => return None,
                None => {}
            }
            if round == 0 {
                self.relate_products();
                self.relate_applications();
            } else if !self.define_products() {
                break;
            }
        }
        let reason = "it depends on what a float operation or a division gives";
        Some(Answer::Unknown(reason.into()))
    }

    /// `None` if it takes too many gates.
    fn build(&mut self, root: Term) -> Option<Bit> {
        let mut built: FxHashMap<Term, Built> = FxHashMap::default();
        let add_constant = |built: &mut FxHashMap<Term, Built>, term: Term| {
            if let Some(value) = term.as_constant() {
                built.insert(term, Built::from(words::constant(value, term.width())));
            }
        };
        add_constant(&mut built, root);
        for (term, node) in self.terms.reachable(&[root]) {
            node.map(|operand| add_constant(&mut built, operand));
            let own = self.term(term, node, &built);
            built.insert(term, own);
            if self.gates.all.len() > MOST_GATES {
                return None;
            }
        }
        Some(built[&root].merged[0])
    }

    fn term(&mut self, term: Term, node: Node, built: &FxHashMap<Term, Built>) -> Built {
        let (width, terms) = (term.width(), self.terms);
        let merged = node.map(|operand| &built[&operand].merged);
        let summed = node.map(|operand| &built[&operand].summed);
        let negates = |a: Term, b: Term| match terms.node(a) {
            Some(Node::Binary(Binary::Sub, zero, x)) => (zero, x) == (Term::zero(width), b),
            node => node == Some(Node::Unary(Unary::Neg, b)),
        };
        let word = match node {
            Node::Variable(_) => {
                let word = self.variables.get(&term).cloned();
                let word = word.unwrap_or_else(|| self.input_word(width));
                self.variables.insert(term, word.clone());
                word
            }
            Node::Extract { .. } | Node::Concat { .. } | Node::SignExtend(_) => {
                return Built {
                    merged: self.operation(merged, width),
                    summed: self.operation(summed, width),
                };
            }
            Node::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul), _, b)
                if op != Binary::Mul || b.as_constant().is_some() =>
            {
                let mut summed = self.operation(summed, width);
                let merged = self.merged(summed.clone());
                for (position, bit) in merged.iter().enumerate() {
                    if !bit.is_constant() && !merged[..position].contains(bit) {
                        summed[position] = *bit;
                    }
                }
                return Built { merged, summed };
            }
            // An absolute value is a sum too, and compilers reorder it with others.
            Node::Ite(condition, a, b) if negates(a, b) => {
                self.negated_if(built[&condition].merged[0], &built[&b].merged)
            }
            _ => self.operation(merged, width),
        };
        Built::from(self.merged(word))
    }

    /// Its patterns are boundary values, on which comparisons and counts go both ways.
    fn input_word(&mut self, width: u32) -> Word {
        let values: [[u128; 64]; FIRST_BATCHES] =
            std::array::from_fn(|_| std::array::from_fn(|_| interesting(&mut self.rng, width)));
        let bit = |position| {
            self.gates.input(|batch| match values.get(batch) {
                Some(values) => {
                    let bits = values.iter().map(|value| (value >> position) as u64 & 1);
                    bits.fold(0, |all, bit| all << 1 | bit)
                }
                None => self.rng.u64(..),
            })
        };
        (0..width).map(bit).collect()
    }

    fn random_input(&mut self) -> Bit {
        self.gates.input(|_| self.rng.u64(..))
    }

    /// From the solver's last solution.
    fn model(&mut self) -> Model {
        let sat = &self.sat;
        (self.gates).add_batch(|input| sat.value(input).unwrap_or(false).into());
        let batch = self.gates.batches.pop().expect("it has just been added");
        let value = |word: &[Bit]| {
            let bits = word
                .iter()
                .rev()
                .map(|bit| gates::value_in(&batch, *bit) & 1);
            bits.fold(0, |high, bit| high << 1 | u128::from(bit))
        };
        let variables = self.variables.iter();
        let mut model: Model = variables.map(|(term, word)| (*term, value(word))).collect();
        for it in &self.applications {
            if let Function::Array(array) = it.function {
                model.set_byte(array, value(&it.operands[0]), value(&it.result) as u8);
            }
        }
        model
    }
}
