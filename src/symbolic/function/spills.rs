//! Scalar registers that are spilled to the lanes of a vector register.
//!
//! Such a register holds a token: a variable, for which a table says what was written to which lane.
//! The token can go through scratch like any value, for as long as the whole wave moves it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::term::{Term, Terms};

#[derive(Default)]
pub struct Spills {
    tables: FxHashMap<Term, BTreeMap<u32, Term>>,
}

impl Spills {
    pub fn write(&mut self, terms: &mut Terms, register: Term, lane: u32, value: Term) -> Term {
        let mut table = self.tables.get(&register).cloned().unwrap_or_default();
        table.insert(lane, value);
        self.token(terms, table)
    }

    pub fn read(&self, register: Term, lane: u32) -> Option<Term> {
        self.tables.get(&register)?.get(&lane).copied()
    }

    /// For a place that only some lanes have written.
    pub fn forget(&self, terms: &mut Terms, place: &mut Term) {
        if self.tables.contains_key(place) {
            *place = terms.fresh("spilled", 32);
        }
    }

    /// Like `ite`, but two tokens give a token.
    pub fn select(&mut self, terms: &mut Terms, condition: Term, a: Term, b: Term) -> Term {
        let (Some(first), Some(second), false) = (self.tables.get(&a), self.tables.get(&b), a == b)
        else {
            return terms.ite(condition, a, b);
        };
        let either = |(lane, value): (&u32, &Term)| {
            Some((*lane, terms.ite(condition, *value, *second.get(lane)?)))
        };
        let table = first.iter().filter_map(either).collect();
        self.token(terms, table)
    }

    fn token(&mut self, terms: &mut Terms, table: BTreeMap<u32, Term>) -> Term {
        let token = terms.fresh("spilled", 32);
        self.tables.insert(token, table);
        token
    }
}
