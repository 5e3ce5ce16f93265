//! A meaning's terms, for one lane.

use super::inputs::Obstacle;
use crate::spec::{Computation, Meaning, Request};
use crate::term::{Term, Terms};

/// Keeps its buffers from lane to lane.
#[derive(Default)]
pub struct Evaluation {
    /// One for each of the meaning's reads. The caller gives all but the answers.
    pub values: Vec<Term>,
    pub results: Vec<Term>,
    arguments: Vec<Term>,
}

impl Evaluation {
    /// Takes the actions in order, and then computes the results. `act` is given a request's key
    /// and its guard, and is not asked where that is plainly false.
    pub fn run(
        &mut self,
        terms: &mut Terms,
        meaning: &Meaning,
        mut act: impl FnMut(&mut Terms, &Request, Term, Term) -> Result<Term, Obstacle>,
    ) -> Result<(), Obstacle> {
        for action in &meaning.actions {
            self.compute(terms, &action.key_and_guard);
            let answer = match (self.results[0], self.results[1]) {
                (_, Term::FALSE) => None,
                (key, guard) => Some(act(terms, &action.request, key, guard)?),
            };
            if let Some(read) = action.answer {
                self.values[read] =
                    terms.resize(answer.unwrap_or(Term::FALSE), meaning.reads[read].1);
            }
        }
        self.compute(terms, &meaning.results);
        Ok(())
    }

    fn compute(&mut self, terms: &mut Terms, computation: &Computation) {
        self.arguments.clear();
        let arguments = computation.arguments.iter().map(|read| self.values[*read]);
        self.arguments.extend(arguments);
        (computation.template).apply(terms, &self.arguments, &mut self.results);
    }
}
