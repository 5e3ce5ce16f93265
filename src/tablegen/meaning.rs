//! The source side of a rewrite as terms, with LLVM's poison and undefined behaviour.

use super::graph::{Id, Op, Rewrite};
use super::nodes::{Condition, Formula, Semantics};
use super::value_type::ValueType;
use crate::term::{Term, Terms};

/// A scalar, or one element of a vector.
#[derive(Clone, Copy, Debug)]
pub struct Element {
    pub bits: Term,
    pub poison: Term,
}

impl Element {
    pub(super) fn new(bits: Term) -> Element {
        Element {
            bits,
            poison: Term::FALSE,
        }
    }

    /// The first element is the lowest.
    pub(super) fn join(terms: &mut Terms, elements: &[Element]) -> Term {
        let rest = elements[1..].iter();
        rest.fold(elements[0].bits, |low, high| terms.concat(high.bits, low))
    }
}

#[derive(Clone, Debug)]
pub struct Value {
    /// Empty for a node that the source side gives no value.
    pub elements: Vec<Element>,
    /// Whether computing it, or any operand, is undefined behaviour.
    pub undefined: Term,
}

impl Value {
    pub fn bits(&self, terms: &mut Terms) -> Term {
        Element::join(terms, &self.elements)
    }

    /// True if no part is poison or undefined.
    pub fn is_sound(&self, terms: &mut Terms) -> Term {
        let poisons = self.elements.iter().map(|element| element.poison);
        let is_spoiled = terms.any(poisons.chain([self.undefined]));
        terms.not(is_spoiled)
    }

    /// True if it constrains the target at all.
    pub fn matters(&self, terms: &mut Terms) -> Term {
        let is_all_poison = terms.all(self.elements.iter().map(|element| element.poison));
        let is_free = terms.or(is_all_poison, self.undefined);
        terms.not(is_free)
    }

    /// True if `bits`, as wide as this value, may stand in for it.
    pub fn is_refined_by(&self, terms: &mut Terms, bits: Term) -> Term {
        let mut agrees = Term::TRUE;
        for (element, index) in self.elements.iter().zip(0..) {
            let width = element.bits.width();
            let part = terms.extract(bits, index * width + width - 1, index * width);
            let is_equal = terms.eq(part, element.bits);
            let is_allowed = terms.or(element.poison, is_equal);
            agrees = terms.and(agrees, is_allowed);
        }
        terms.or(self.undefined, agrees)
    }
}

pub struct Meaning {
    /// One for each node.
    pub values: Vec<Value>,
    /// The variable of each input. Inputs are taken not to be poison, which loses nothing: poison
    /// in an input can only give the source more freedom.
    pub inputs: Vec<(Id, Term)>,
    /// Variables whose values the source is free to pick.
    pub choices: Vec<Term>,
}

impl Meaning {
    pub fn new(rewrite: &Rewrite, terms: &mut Terms) -> Meaning {
        let mut meaning = Meaning {
            values: Vec::new(),
            inputs: Vec::new(),
            choices: Vec::new(),
        };
        for id in 0..rewrite.nodes.len() {
            let value = meaning.evaluate(rewrite, id, terms);
            meaning.values.push(value);
        }
        meaning
    }

    fn evaluate(&mut self, rewrite: &Rewrite, id: Id, terms: &mut Terms) -> Value {
        let node = &rewrite.nodes[id];
        let operands = node.operands.iter().map(|&operand| &self.values[operand]);
        let mut undefined = terms.any(operands.clone().map(|value| value.undefined));
        let elements = match (&node.op, rewrite.types[id]) {
            (Op::Input { .. }, Some(of)) => {
                let variable = terms.fresh("input", of.width());
                self.inputs.push((id, variable));
                let lows = (0..of.width()).step_by(of.element_width as usize);
                lows.map(|low| {
                    Element::new(terms.extract(variable, low + of.element_width - 1, low))
                })
                .collect()
            }
            (&Op::Constant(value), Some(of)) => {
                let element = Element::new(Term::constant(value as u128, of.element_width));
                vec![element; of.elements() as usize]
            }
            (Op::Alias, _) => self.values[node.operands[0]].elements.clone(),
            (Op::Source(definition), Some(result)) => {
                let mut call = Call {
                    terms,
                    operands: operands.map(|value| &value.elements[..]).collect(),
                    result,
                    last_operand: node.operands.last().map(|&last| &rewrite.nodes[last].op),
                    choices: &mut self.choices,
                    undefined: &mut undefined,
                };
                let mut results = call.run(definition.semantics);
                for flag in &node.flags {
                    call.poison_if(flag.is_broken, &mut results);
                }
                results
            }
            _ => Vec::new(),
        };
        Value {
            elements,
            undefined,
        }
    }
}

/// One node being evaluated. Its operands are known to fit its profile.
pub(super) struct Call<'a> {
    pub terms: &'a mut Terms,
    pub operands: Vec<&'a [Element]>,
    pub result: ValueType,
    last_operand: Option<&'a Op>,
    choices: &'a mut Vec<Term>,
    undefined: &'a mut Term,
}

impl Call<'_> {
    fn run(&mut self, semantics: Semantics) -> Vec<Element> {
        match semantics {
            Semantics::Total(value) => self.apply(value),
            Semantics::PoisonIf(condition, value) => {
                let mut results = self.apply(value);
                self.poison_if(condition, &mut results);
                results
            }
            Semantics::Division(condition, value) => {
                let (conditions, results) = (self.apply(condition), self.apply(value));
                let faults = conditions.iter().map(|condition| condition.bits);
                let poisons = self.operands[1].iter().map(|divisor| divisor.poison);
                *self.undefined = self
                    .terms
                    .any(faults.chain(poisons).chain([*self.undefined]));
                results
            }
            Semantics::Custom(meaning) => meaning(self),
        }
    }

    fn apply(&mut self, formula: Formula) -> Vec<Element> {
        let count = self.operands.len();
        self.each(count, |call, x, width| formula(call.terms, x, width))
    }

    fn poison_if(&mut self, condition: Formula, results: &mut [Element]) {
        for (result, condition) in results.iter_mut().zip(self.apply(condition)) {
            result.poison = self.terms.or(result.poison, condition.bits);
        }
    }

    /// Applies `formula` to each element of the first `count` operands, and passes poison on.
    pub fn each(
        &mut self,
        count: usize,
        formula: impl Fn(&mut Self, &[Term], u32) -> Term,
    ) -> Vec<Element> {
        let mut results = Vec::new();
        for index in 0..self.operands[0].len() {
            let column = self.operands[..count].iter().map(|operand| operand[index]);
            let (bits, poisons): (Vec<Term>, Vec<Term>) =
                column.map(|x| (x.bits, x.poison)).unzip();
            results.push(Element {
                bits: formula(self, &bits, self.result.element_width),
                poison: self.terms.any(poisons),
            });
        }
        results
    }

    pub fn choose(&mut self, width: u32) -> Term {
        let choice = self.terms.fresh("choice", width);
        self.choices.push(choice);
        choice
    }

    pub fn condition_operand(&self) -> Condition {
        match self.last_operand {
            Some(&Op::Condition(condition)) => condition,
            _ => unreachable!("the profile ends in a condition"),
        }
    }

    pub fn type_operand(&self) -> ValueType {
        match self.last_operand {
            Some(&Op::Type(of)) => of,
            _ => unreachable!("the profile ends in a type"),
        }
    }
}
