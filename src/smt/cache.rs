//! Answers that are found once: within a run, and across runs through whoever stores them.
//!
//! A query is known by its shape, whatever its variables are called. It is solved as a copy in a
//! pool of its own, so that its answer does not depend on which thread asked first.

use std::fmt::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Answer, Budget, Model};
use crate::term::{Node, Template, Term, Terms};

/// Can `assertion` be true, whatever values the variables in `bound` have?
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub terms: &'a Terms,
    pub assertion: Term,
    pub bound: &'a [Term],
}

/// An answer that belongs to no pool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Sat {
        /// For each variable, in order of creation.
        values: Vec<u128>,
        /// An array, an address and its byte.
        bytes: Vec<(String, u128, u8)>,
    },
    Unsat,
    Unknown {
        budget: u32,
        reason: String,
    },
}

/// By key and budget. A query that another thread is solving has an empty slot.
type Found = FxHashMap<(String, u32), Arc<OnceLock<Verdict>>>;

#[derive(Default)]
pub struct Cache {
    /// From earlier runs, by [`Query::key`].
    stored: FxHashMap<String, Verdict>,
    found: Mutex<Found>,
    asked: AtomicUsize,
}

impl Query<'_> {
    /// The version is part of it, since the meaning of an operation may have been mended.
    pub fn key(&self) -> String {
        let mut text = String::from(env!("CARGO_PKG_VERSION"));
        let mut numbers: FxHashMap<Term, u128> = FxHashMap::default();
        let (variables, operations): (Vec<_>, Vec<_>) = (self.terms.reachable(&[self.assertion]))
            .into_iter()
            .partition(|(_, node)| matches!(node, Node::Variable(_)));
        for (term, node) in variables.into_iter().chain(operations) {
            // A width marks a constant, and 0 an earlier term.
            let operand = |operand: Term| match operand.as_constant() {
                Some(value) => (operand.width(), value),
                None => (0, numbers[&operand]),
            };
            _ = match node {
                Node::Variable(_) => write!(text, "{}", self.bound.contains(&term)),
                _ => write!(text, "{:?}", node.map(operand)),
            };
            _ = writeln!(text, " {}", term.width());
            numbers.insert(term, numbers.len() as u128);
        }
        _ = write!(text, "{:?}", self.assertion.as_constant());
        hex::encode(&Sha256::digest(text)[..16])
    }

    fn arrays(&self) -> Vec<&'static str> {
        let nodes = self.terms.reachable(&[self.assertion]).into_iter();
        let mut arrays = Vec::from_iter(nodes.filter_map(|(_, node)| match node {
            Node::Select { array, .. } => Some(array),
            _ => None,
        }));
        arrays.sort_unstable();
        arrays.dedup();
        arrays
    }

    fn solve_apart(&self, budget: Budget, solve: impl Solve) -> Verdict {
        let (mut terms, originals) = (Terms::new(), self.terms.variables(&[self.assertion]));
        let copy = |original: &Term| terms.fresh("x", original.width());
        let variables: Vec<Term> = originals.iter().map(copy).collect();
        let pairs = originals.iter().zip(&variables);
        let bound = pairs.filter_map(|(old, &new)| self.bound.contains(old).then_some(new));
        let mut assertion = Vec::new();
        Template::new(self.terms, &[self.assertion]).apply(&mut terms, &variables, &mut assertion);
        match solve(&mut terms, assertion[0], &Vec::from_iter(bound)) {
            Answer::Unsat => Verdict::Unsat,
            Answer::Unknown(reason) => Verdict::Unknown {
                budget: budget.0,
                reason,
            },
            Answer::Sat(model) => {
                let bytes = |array| (model.bytes(array)).map(move |(at, x)| (array.into(), at, x));
                Verdict::Sat {
                    values: variables.iter().map(|&v| model.value(v)).collect(),
                    bytes: self.arrays().into_iter().flat_map(bytes).collect(),
                }
            }
        }
    }

    fn answer(&self, verdict: &Verdict) -> Answer {
        match verdict {
            Verdict::Unsat => Answer::Unsat,
            Verdict::Unknown { reason, .. } => Answer::Unknown(reason.clone()),
            Verdict::Sat { values, bytes } => {
                let variables = self.terms.variables(&[self.assertion]).into_iter();
                let mut model: Model = variables.zip(values.iter().copied()).collect();
                for array in self.arrays() {
                    for &(_, address, byte) in bytes.iter().filter(|(name, ..)| name == array) {
                        model.set_byte(array, address, byte);
                    }
                }
                Answer::Sat(model)
            }
        }
    }
}

/// Answers a query, given as its pool, its assertion and its bound variables.
pub trait Solve: FnOnce(&mut Terms, Term, &[Term]) -> Answer {}

impl<F: FnOnce(&mut Terms, Term, &[Term]) -> Answer> Solve for F {}

impl Verdict {
    /// An `unknown` stands only until there is more budget.
    pub fn holds_under(&self, budget: Budget) -> bool {
        !matches!(self, Verdict::Unknown { budget: spent, .. } if *spent < budget.0)
    }
}

impl Cache {
    pub fn new(stored: impl IntoIterator<Item = (String, Verdict)>) -> Cache {
        Cache {
            stored: stored.into_iter().collect(),
            ..Cache::default()
        }
    }

    /// A thread that asks what another is solving waits for its answer.
    pub fn answer(&self, query: Query, budget: Budget, solve: impl Solve) -> Answer {
        match query.assertion.as_constant() {
            Some(0) => return Answer::Unsat,
            Some(_) => return Answer::Sat(Model::default()),
            None => self.asked.fetch_add(1, Relaxed),
        };
        let key = query.key();
        if let Some(verdict) = self.stored.get(&key).filter(|v| v.holds_under(budget)) {
            return query.answer(verdict);
        }
        let slot = self.found().entry((key, budget.0)).or_default().clone();
        query.answer(slot.get_or_init(|| query.solve_apart(budget, solve)))
    }

    /// How many queries were left after simplification, repeats included.
    pub fn asked(&self) -> usize {
        self.asked.load(Relaxed)
    }

    /// What this run has found, in order of key and then of budget.
    pub fn news(&self) -> Vec<(String, Verdict)> {
        let found = self.found();
        let mut slots: Vec<_> = found.iter().collect();
        slots.sort_by_key(|&(key, _)| key);
        let news = slots.into_iter();
        (news.filter_map(|((key, _), slot)| Some((key.clone(), slot.get()?.clone())))).collect()
    }

    fn found(&self) -> std::sync::MutexGuard<'_, Found> {
        self.found.lock().expect("nothing panics under the lock")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::smt::solve_for_all;

    /// Whether x cubed is `limit`, in a pool that has `clutter` other variables. Also says whether the
    /// solver ran.
    fn ask(cache: &Cache, clutter: usize, limit: u128, budget: u32) -> (Option<u128>, bool) {
        let mut terms = Terms::new();
        (0..clutter).for_each(|_| _ = terms.fresh("other", 8));
        let x = terms.fresh("name", 8);
        let cube = (0..2).fold(x, |power, _| terms.mul(power, x));
        let query = Query {
            assertion: terms.eq(cube, Term::constant(limit, 8)),
            terms: &terms,
            bound: &[],
        };
        let (budget, mut has_run) = (Budget(budget), false);
        let solve = |terms: &mut Terms, assertion, bound: &[Term]| {
            has_run = true;
            solve_for_all(terms, assertion, bound, budget)
        };
        match cache.answer(query, budget, solve) {
            Answer::Sat(model) => (Some(model.value(x)), has_run),
            _ => (None, has_run),
        }
    }

    #[test]
    fn a_query_is_known_by_its_shape() {
        let cache = Cache::default();
        assert_eq!(ask(&cache, 0, 27, 1_000_000), (Some(3), true));
        assert_eq!(ask(&cache, 5, 27, 1_000_000), (Some(3), false));
        assert_eq!(ask(&cache, 0, 125, 1_000_000), (Some(5), true));
        let next_run = Cache::new(cache.news());
        assert_eq!(ask(&next_run, 2, 125, 9_000_000), (Some(5), false));
    }

    #[test]
    fn an_unknown_is_tried_again_only_with_more_budget() {
        let cache = Cache::default();
        assert_eq!(ask(&cache, 0, 27, 2), (None, true));
        let next_run = Cache::new(cache.news());
        assert_eq!(ask(&next_run, 0, 27, 1), (None, false));
        assert_eq!(ask(&next_run, 0, 27, 2), (None, false));
        assert_eq!(ask(&next_run, 0, 27, 1_000_000), (Some(3), true));
    }
}
