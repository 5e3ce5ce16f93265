//! The source side of a rewrite as terms, with LLVM's poison and undefined behaviour.

use super::access::Reach;
use super::float_mode::FloatMode;
use super::graph::{Id, Op, Rewrite};
use super::nodes::memory::{Access, Memories};
use super::nodes::{Condition, Formula, Semantics, Test, float};
use super::value_type::ValueType;
use crate::term::{MAX_WIDTH, Term, Terms};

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
}

/// `width` bits from `low` on, of equally wide parts with the lowest first. Together they may be
/// wider than a term.
pub(super) fn slice(terms: &mut Terms, parts: &[Term], low: u32, width: u32) -> Term {
    let (size, high) = (parts[0].width(), low + width - 1);
    let pieces = (low / size..=high / size).map(|index| {
        let start = index * size;
        let (from, to) = (low.max(start) - start, high.min(start + size - 1) - start);
        terms.extract(parts[index as usize], to, from)
    });
    let pieces: Vec<Term> = pieces.collect();
    (pieces[1..].iter()).fold(pieces[0], |low, &high| terms.concat(high, low))
}

#[derive(Clone, Debug)]
pub struct Value {
    /// Empty for a node that the source side gives no value.
    pub elements: Vec<Element>,
    /// Whether computing it, or any operand, is undefined behaviour.
    pub undefined: Term,
    /// In a value with a bit for each lane, those of the other lanes. Each is proved in its turn.
    pub other_lanes: Option<Term>,
}

impl Value {
    pub fn width(&self) -> u32 {
        self.elements.iter().map(|x| x.bits.width()).sum()
    }

    /// Of a value that fits in one term.
    pub fn bits(&self, terms: &mut Terms) -> Term {
        self.part(terms, 0, self.width())
    }

    /// Its 32 bits at this position, or as many as there are.
    pub fn word(&self, terms: &mut Terms, index: u32) -> Term {
        self.part(terms, 32 * index, (self.width() - 32 * index).min(32))
    }

    pub(super) fn part(&self, terms: &mut Terms, low: u32, width: u32) -> Term {
        let parts: Vec<Term> = self.elements.iter().map(|element| element.bits).collect();
        slice(terms, &parts, low, width)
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
        // A store has no elements, and matters.
        let is_all_poison = terms.and(is_all_poison, Term::bool(!self.elements.is_empty()));
        let is_free = terms.or(is_all_poison, self.undefined);
        terms.not(is_free)
    }

    /// What stands in each element's place, in these equally wide words.
    pub fn counterparts(&self, terms: &mut Terms, words: &[Term]) -> Vec<Term> {
        let counterpart = |(element, index): (&Element, u32)| {
            let width = element.bits.width();
            slice(terms, words, index * width, width)
        };
        self.elements.iter().zip(0..).map(counterpart).collect()
    }

    /// True if the words, which have at least its bits, may stand in for it.
    pub fn is_refined_by(&self, terms: &mut Terms, words: &[Term]) -> Term {
        let mut agrees = Term::TRUE;
        for (element, mut part) in self.elements.iter().zip(self.counterparts(terms, words)) {
            if let Some(others) = self.other_lanes {
                let own = terms.not(others);
                part = terms.and(part, own);
            }
            let is_equal = terms.eq(part, element.bits);
            let is_allowed = terms.or(element.poison, is_equal);
            agrees = terms.and(agrees, is_allowed);
        }
        terms.or(self.undefined, agrees)
    }
}

/// The lane for which the source is evaluated.
#[derive(Clone, Copy)]
pub struct Lane {
    pub number: Term,
    pub is_active: Term,
    pub wave_size: u32,
}

#[derive(Clone, Copy)]
pub struct Input {
    pub id: Id,
    /// An input that is too wide for one term has a variable for each element.
    pub element: Option<u32>,
    pub variable: Term,
}

pub struct Meaning {
    /// One for each node.
    pub values: Vec<Value>,
    /// They are taken not to be poison, which loses nothing: poison in an input can only give the
    /// source more freedom.
    pub inputs: Vec<Input>,
    /// Variables whose values the source is free to pick.
    pub choices: Vec<Term>,
    /// Those of the choices that are the bits of a NaN.
    pub nans: Vec<Term>,
    float_mode: FloatMode,
    lane: Lane,
}

impl Meaning {
    /// A rewrite that reaches memory must be given some.
    pub fn new(
        rewrite: &Rewrite,
        terms: &mut Terms,
        lane: Lane,
        mut memories: Option<&mut dyn Memories>,
    ) -> Meaning {
        let mut meaning = Meaning {
            values: Vec::new(),
            inputs: Vec::new(),
            choices: Vec::new(),
            nans: Vec::new(),
            float_mode: rewrite.float_mode().unwrap_or_default(),
            lane,
        };
        for id in 0..rewrite.nodes.len() {
            let value = match (&rewrite.nodes[id].op, &mut memories) {
                (Op::Access(access), Some(memories)) => {
                    meaning.reach(rewrite, (id, access), terms, *memories)
                }
                _ => meaning.evaluate(rewrite, id, terms),
            };
            meaning.values.push(value);
        }
        meaning
    }

    /// Poison in any operand is taken to be undefined behaviour.
    fn reach(
        &mut self,
        rewrite: &Rewrite,
        (id, access): (Id, &Access),
        terms: &mut Terms,
        memories: &mut dyn Memories,
    ) -> Value {
        let operands = Vec::from_iter(
            rewrite.nodes[id]
                .operands
                .iter()
                .map(|&at| &self.values[at]),
        );
        let are_sound = Vec::from_iter(operands.iter().map(|value| value.is_sound(terms)));
        let are_sound = terms.all(are_sound);
        let undefined = terms.not(are_sound);
        let mut reach = Reach {
            terms,
            memories,
            choices: &mut self.choices,
            access,
            operands,
            data: access.data_type(rewrite, id),
        };
        Value {
            elements: reach.evaluate(),
            undefined,
            other_lanes: None,
        }
    }

    fn evaluate(&mut self, rewrite: &Rewrite, id: Id, terms: &mut Terms) -> Value {
        let node = &rewrite.nodes[id];
        let operands = node.operands.iter().map(|&operand| &self.values[operand]);
        let mut undefined = terms.any(operands.clone().map(|value| value.undefined));
        let mut other_lanes = None;
        let elements = match (&node.op, rewrite.types[id]) {
            (Op::Input { .. }, Some(of)) => {
                let count = if of.width() > MAX_WIDTH {
                    of.elements()
                } else {
                    1
                };
                let fresh = |_| terms.fresh("input", of.width() / count);
                let variables: Vec<Term> = (0..count).map(fresh).collect();
                (self.inputs).extend(variables.iter().zip(0..).map(|(&variable, index)| Input {
                    id,
                    element: (count > 1).then_some(index),
                    variable,
                }));
                split(terms, &variables, of)
            }
            (Op::Unknown, Some(of)) => {
                let variable = terms.fresh("unknown", of.width().min(MAX_WIDTH));
                vec![Element::new(variable)]
            }
            (&Op::Constant(value), Some(of)) => {
                let element = Element::new(Term::constant(value as u128, of.element_width));
                vec![element; of.elements() as usize]
            }
            (Op::Source(definition), Some(result)) => {
                let mut call = Call {
                    terms,
                    operands: operands.map(|value| &value.elements[..]).collect(),
                    result,
                    last_operand: node.operands.last().map(|&last| &rewrite.nodes[last].op),
                    types: node.operands.iter().map(|&id| rewrite.types[id]).collect(),
                    choices: &mut self.choices,
                    nans: &mut self.nans,
                    float_mode: self.float_mode,
                    undefined: &mut undefined,
                    lane: self.lane,
                    other_lanes: &mut other_lanes,
                };
                let mut results = call.run(definition.semantics);
                for flag in &node.flags {
                    match flag.is_broken {
                        Test::OfOperands(test) => call.poison_if(test, &mut results),
                        Test::OfEachFloat(test) => float::poison_if(&mut call, test, &mut results),
                    }
                }
                results
            }
            _ => Vec::new(),
        };
        Value {
            elements,
            undefined,
            other_lanes,
        }
    }
}

/// The elements of a value of this type whose bits are those of the parts.
pub(super) fn split(terms: &mut Terms, parts: &[Term], of: ValueType) -> Vec<Element> {
    let element = |index| slice(terms, parts, index * of.element_width, of.element_width);
    (0..of.elements()).map(element).map(Element::new).collect()
}

/// One node being evaluated. Its operands are known to fit its profile.
pub(super) struct Call<'a> {
    pub terms: &'a mut Terms,
    pub operands: Vec<&'a [Element]>,
    pub result: ValueType,
    last_operand: Option<&'a Op>,
    pub types: Vec<Option<ValueType>>,
    pub choices: &'a mut Vec<Term>,
    pub nans: &'a mut Vec<Term>,
    pub float_mode: FloatMode,
    undefined: &'a mut Term,
    pub lane: Lane,
    pub other_lanes: &'a mut Option<Term>,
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
            Semantics::Float(formula) => float::each(self, self.operands.len(), formula),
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
