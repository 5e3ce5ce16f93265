//! Values for variables and for the bytes of arrays.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::term::{Template, Term, Terms};

/// Whatever has not been given a value is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Model {
    values: FxHashMap<Term, u128>,
    bytes: BTreeMap<(&'static str, u128), u8>,
}

impl Model {
    pub fn value(&self, variable: Term) -> u128 {
        self.values.get(&variable).copied().unwrap_or(0)
    }

    pub fn constant(&self, variable: Term) -> Term {
        Term::constant(self.value(variable), variable.width())
    }

    /// A byte of the array's first contents.
    pub fn byte(&self, array: &'static str, address: u128) -> u8 {
        self.bytes.get(&(array, address)).copied().unwrap_or(0)
    }

    /// The array's bytes that have been given a value, in order of address.
    pub fn bytes(&self, array: &'static str) -> impl Iterator<Item = (u128, u8)> {
        let all = self.bytes.range((array, 0)..=(array, u128::MAX));
        all.map(|(&(_, address), &byte)| (address, byte))
    }

    /// The value of any term. An approximate function has its reference value.
    pub fn evaluate(&self, terms: &Terms, term: Term) -> u128 {
        self.evaluate_all(terms, &[term])[0]
    }

    pub fn evaluate_all(&self, terms: &Terms, roots: &[Term]) -> Vec<u128> {
        let variables = terms.variables(roots).into_iter();
        let arguments: Vec<Term> = variables.map(|variable| self.constant(variable)).collect();
        let byte = |array, address| self.byte(array, address);
        let mut results = Vec::new();
        Template::new(terms, roots).evaluate(&mut Terms::new(), &arguments, byte, &mut results);
        results
            .iter()
            .map(|result| result.as_constant().expect("constants fold"))
            .collect()
    }

    pub fn set(&mut self, variable: Term, value: u128) {
        self.values.insert(variable, value);
    }

    pub fn set_byte(&mut self, array: &'static str, address: u128, byte: u8) {
        self.bytes.insert((array, address), byte);
    }
}

impl FromIterator<(Term, u128)> for Model {
    fn from_iter<I: IntoIterator<Item = (Term, u128)>>(bindings: I) -> Model {
        Model {
            values: bindings.into_iter().collect(),
            bytes: BTreeMap::new(),
        }
    }
}
