//! Looks for values on which a rewrite goes wrong, and makes them small.

use fastrand::Rng;

use super::products::without_products;
use crate::smt::{self, Answer, Budget, Model};
use crate::term::{Template, Term, Terms, mask};

const SAMPLES: usize = 200;

/// A condition that must hold whatever the `bound` variables are.
pub struct Search<'a> {
    pub terms: &'a mut Terms,
    pub condition: Term,
    pub bound: &'a [Term],
    pub budget: Budget,
}

impl Search<'_> {
    /// Boundary and random values come first. They are cheap, and they find most faults in
    /// multiplies and divisions, where the solver may never finish.
    pub fn find(&mut self) -> Answer {
        if let Some(model) = self.sample() {
            return Answer::Sat(model);
        }
        if self.bound.is_empty()
            && let Some(weaker) = without_products(self.terms, self.condition)
            && smt::solve(self.terms, weaker, self.budget) == Answer::Unsat
        {
            return Answer::Unsat;
        }
        self.solve(Term::TRUE, self.budget)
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
                match self.solve(wanted, self.small_budget()) {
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
        self.solve(differs, self.small_budget()) == Answer::Unsat
    }

    /// The verdict is known by now, so a hard query is not worth the wait.
    fn small_budget(&self) -> Budget {
        Budget(self.budget.0 / 20)
    }

    fn solve(&mut self, also: Term, budget: Budget) -> Answer {
        let assertion = self.terms.and(self.condition, also);
        smt::solve_for_all(self.terms, assertion, self.bound, budget)
    }

    /// The condition as a function of its variables, unless it has bound ones.
    fn evaluator(&self) -> Option<Evaluator> {
        let variables = self.terms.variables(&[self.condition]);
        variables
            .iter()
            .all(|variable| !self.bound.contains(variable))
            .then(|| Evaluator {
                template: Template::new(self.terms, &[self.condition]),
                variables,
            })
    }

    fn sample(&mut self) -> Option<Model> {
        let evaluator = self.evaluator()?;
        let mut rng = Rng::with_seed(0);
        (0..SAMPLES).find_map(|_| {
            let pick = |&variable: &Term| (variable, interesting(&mut rng, variable.width()));
            let model = evaluator.variables.iter().map(pick).collect();
            evaluator.holds(self.terms, &model).then_some(model)
        })
    }

    fn clear_bits(&mut self, mut model: Model, variable: Term) -> Model {
        let Some(evaluator) = self.evaluator() else {
            return model;
        };
        for bit in (0..variable.width()).rev() {
            let value = model.value(variable);
            model.set(variable, value & !(1 << bit));
            if value >> bit & 1 == 1 && !evaluator.holds(self.terms, &model) {
                model.set(variable, value);
            }
        }
        model
    }
}

struct Evaluator {
    template: Template,
    variables: Vec<Term>,
}

impl Evaluator {
    fn holds(&self, terms: &mut Terms, model: &Model) -> bool {
        let arguments: Vec<Term> = self.variables.iter().map(|&v| model.constant(v)).collect();
        let mut results = Vec::new();
        self.template.apply(terms, &arguments, &mut results);
        results == [Term::TRUE]
    }
}

fn interesting(rng: &mut Rng, width: u32) -> u128 {
    let power = 1u128 << rng.u32(..width);
    let small = rng.u128(..=u128::from(width) + 1);
    let choices = [
        0,
        1,
        u128::MAX,
        1 << (width - 1),
        power,
        power - 1,
        small,
        small,
        rng.u128(..),
        rng.u128(..),
    ];
    choices[rng.usize(..choices.len())] & mask(width)
}
