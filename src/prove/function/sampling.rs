//! Boundary and random inputs. They can refute where no solver finishes, and never prove.

use std::cell::RefCell;

use fastrand::Rng;

use super::comparison::Comparison;
use crate::ir::Type;
use crate::prove::samples::interesting;
use crate::smt::Model;
use crate::term::{Format, Template, Term, Terms, mask};

/// Tries inputs on one condition.
pub struct Sampler {
    condition: Template,
    variables: Vec<(Term, Kind)>,
    /// Those that the code mentions.
    constants: Vec<u128>,
    /// How many operations a sample takes.
    pub cost: usize,
    rng: Rng,
}

#[derive(Clone, Copy)]
enum Kind {
    Integer,
    Float(Format),
    Pointer,
    /// Not the first, so that a lane can come before it.
    Lane,
    /// One of the machine's, which stays as the spec has it by default.
    Freedom,
}

impl Sampler {
    pub fn new(terms: &Terms, comparison: &Comparison, condition: Term) -> Sampler {
        let lane = terms.variables(&[comparison.call.entry.lane]);
        let kind = |variable: Term| {
            let input = comparison
                .call
                .inputs
                .iter()
                .find(|it| it.variable == variable);
            match input.map(|input| &input.ty) {
                Some(Type::Float(format)) => Kind::Float(*format),
                Some(Type::Pointer(_)) => Kind::Pointer,
                _ if lane.contains(&variable) => Kind::Lane,
                _ if comparison.machine.choices.iter().any(|it| it.1 == variable) => Kind::Freedom,
                _ => Kind::Integer,
            }
        };
        let (nodes, mut constants) = (terms.reachable(&[condition]), vec![0]);
        for (_, node) in &nodes {
            node.map(|operand| constants.extend(operand.as_constant()));
        }
        constants.sort_unstable();
        constants.dedup();
        let variables = terms.variables(&[condition]).into_iter();
        Sampler {
            condition: Template::new(terms, &[condition]),
            variables: variables
                .map(|variable| (variable, kind(variable)))
                .collect(),
            constants,
            cost: nodes.len().max(1),
            rng: Rng::with_seed(0),
        }
    }

    /// One more sample, if the condition holds on it.
    pub fn next(&mut self, terms: &mut Terms) -> Option<Model> {
        let mut values: Vec<Term> = Vec::with_capacity(self.variables.len());
        for index in 0..self.variables.len() {
            let (variable, kind) = self.variables[index];
            let value = self.value(kind, variable.width(), &values);
            values.push(Term::constant(value, variable.width()));
        }
        let (seed, read) = (self.rng.u64(..), RefCell::new(Vec::new()));
        let byte = |array, address: u128| {
            let word = interesting(&mut Rng::with_seed(seed ^ (address / 4) as u64), 32);
            let byte = (word >> (8 * (address % 4))) as u8;
            read.borrow_mut().push((array, address, byte));
            byte
        };
        let mut results = Vec::new();
        self.condition.evaluate(terms, &values, byte, &mut results);
        (results == [Term::TRUE]).then(|| {
            let values = values.iter().filter_map(|value| value.as_constant());
            let mut model: Model = self.variables.iter().map(|it| it.0).zip(values).collect();
            for (array, address, byte) in read.into_inner() {
                model.set_byte(array, address, byte);
            }
            model
        })
    }

    /// Clears each bit that the condition can do without.
    pub fn shrink(&self, terms: &mut Terms, mut model: Model) -> Model {
        let mut results = Vec::new();
        let mut holds = |model: &Model| {
            let values = Vec::from_iter(self.variables.iter().map(|it| model.constant(it.0)));
            let byte = |array, address| model.byte(array, address);
            self.condition.evaluate(terms, &values, byte, &mut results);
            results == [Term::TRUE]
        };
        for &(variable, kind) in self.variables.iter().chain(&self.variables) {
            let bits = (0..variable.width()).rev().map(|bit| 1 << bit);
            for cleared in [u128::MAX].into_iter().chain(bits) {
                let value = model.value(variable);
                let stays = matches!(kind, Kind::Lane | Kind::Pointer) && value & !cleared == 0;
                if value & cleared != 0 && !stays {
                    model.set(variable, value & !cleared);
                    if !holds(&model) {
                        model.set(variable, value);
                    }
                }
            }
        }
        model
    }

    fn value(&mut self, kind: Kind, width: u32, earlier: &[Term]) -> u128 {
        let rng = &mut self.rng;
        let nudge = [0, 0, 1, u128::MAX][rng.usize(..4)];
        match (kind, rng.u8(..16)) {
            (Kind::Freedom, _) => 0,
            (Kind::Lane, _) => rng.u128(1..=mask(width)),
            (Kind::Pointer, 0..8) => 0x1000 * rng.u128(1..4) + 16 * rng.u128(..4),
            // An offset may carry into the upper word.
            (Kind::Pointer, 8..10) => (1 << 32) - 16 * rng.u128(1..64),
            (Kind::Pointer, _) => interesting(rng, width) << rng.u32(..5),
            (Kind::Float(format), 0..12) => {
                let (most, digits) = (mask(format.exponent_bits()), format.mantissa_bits());
                let exponents = [
                    0,
                    1,
                    most - 1,
                    most,
                    most / 2,
                    most / 2 - 8 + rng.u128(..24),
                ];
                let mantissa = interesting(rng, digits);
                let sign = u128::from(rng.bool()) * format.sign_bit();
                sign | exponents[rng.usize(..exponents.len())] << digits | mantissa
            }
            (_, 0 | 1) => {
                let constant = self.constants[rng.usize(..self.constants.len())];
                [constant, constant, constant.wrapping_neg()][rng.usize(..3)].wrapping_add(nudge)
            }
            (_, 2) if !earlier.is_empty() => {
                let other = earlier[rng.usize(..earlier.len())]
                    .as_constant()
                    .unwrap_or(0);
                [other, other, !other][rng.usize(..3)].wrapping_add(nudge)
            }
            (_, 3) => !interesting(rng, width),
            (_, 4) => interesting(rng, width) << rng.u32(..width),
            (_, 5) => rng.u128(..=mask(width)) >> rng.u32(..width),
            (_, 6 | 7) => {
                let part = [8, 16, 32][rng.usize(..3)];
                (0..width)
                    .step_by(part)
                    .fold(0, |all, low| all | interesting(rng, part as u32) << low)
            }
            _ => interesting(rng, width),
        }
    }
}
