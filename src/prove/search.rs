//! Looks for values on which a rewrite goes wrong, and makes them small.

use super::solver::Solver;
use crate::smt::{Answer, Model, Query};
use crate::term::{Template, Term, Terms};

/// A condition that must hold whatever the `bound` variables are.
pub struct Search<'a> {
    pub terms: &'a mut Terms,
    pub condition: Term,
    pub bound: &'a [Term],
    pub solver: &'a Solver,
}

impl Search<'_> {
    pub fn query(&self) -> Query<'_> {
        Query {
            terms: self.terms,
            assertion: self.condition,
            bound: self.bound,
        }
    }

    pub fn find(&self) -> Answer {
        self.solver.answer(self.query(), self.solver.budget)
    }

    /// Makes each variable in turn as small as those before it allow.
    pub fn shrink(&mut self, mut model: Model, variables: &[Term]) -> Model {
        let mut settled = Term::TRUE;
        for &variable in variables {
            let width = variable.width();
            model = self.clear_bits(model, variable);
            let length = |model: &Model| u128::BITS - model.value(variable).leading_zeros();
            let mut too_short = None;
            while too_short.map_or(0, |bits| bits + 1) < length(&model) {
                let bits = too_short.map_or(0, |bits: u32| (bits + length(&model)) / 2);
                let is_short = self.terms.ult(variable, Term::constant(1 << bits, width));
                let wanted = self.terms.and(settled, is_short);
                match self.refine(wanted) {
                    Answer::Sat(smaller) => model = smaller,
                    _ => too_short = Some(bits),
                }
            }
            model = self.clear_bits(model, variable);
            let value = self
                .terms
                .eq(variable, Term::constant(model.value(variable), width));
            settled = self.terms.and(settled, value);
        }
        model
    }

    /// Whether it is proved that the condition needs the variable to have this value.
    pub fn needs(&mut self, variable: Term, value: u128) -> bool {
        let differs = self
            .terms
            .ne(variable, Term::constant(value, variable.width()));
        self.refine(differs) == Answer::Unsat
    }

    /// The verdict is known by now, so a hard query is not worth the wait.
    fn refine(&mut self, also: Term) -> Answer {
        let assertion = self.terms.and(self.condition, also);
        let query = Query {
            assertion,
            ..self.query()
        };
        self.solver.answer(query, self.solver.budget.small())
    }

    fn clear_bits(&mut self, mut model: Model, variable: Term) -> Model {
        let variables = self.terms.variables(&[self.condition]);
        if variables.iter().any(|other| self.bound.contains(other)) {
            return model;
        }
        let (template, mut results) = (Template::new(self.terms, &[self.condition]), Vec::new());
        for bit in (0..variable.width()).rev() {
            let value = model.value(variable);
            if value >> bit & 1 == 1 {
                model.set(variable, value & !(1 << bit));
                let values: Vec<Term> = variables.iter().map(|&v| model.constant(v)).collect();
                let byte = |array, address| model.byte(array, address);
                template.evaluate(self.terms, &values, byte, &mut results);
                if results != [Term::TRUE] {
                    model.set(variable, value);
                }
            }
        }
        model
    }
}
