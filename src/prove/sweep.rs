//! Makes the two sides of a hard query share what they have in common.
//!
//! A solver cannot see that two long sums are equal until it knows that their terms are. So sums are
//! cut to the bits that are used, terms that agree on random inputs are proved equal in pairs, and
//! one then stands for both.

use fastrand::Rng;
use rustc_hash::FxHashMap;

use crate::term::{Binary, Node, Template, Term, Terms};

const SAMPLES: usize = 64;
const MOST_PROOFS: usize = 64;

/// How deep a truncation is pushed.
const MOST_DEPTH: usize = 64;

/// An equivalent condition. `is_impossible` must be true only of a condition that cannot hold.
pub fn swept(
    terms: &mut Terms,
    condition: Term,
    is_impossible: impl Fn(&mut Terms, Term) -> bool,
) -> Term {
    let mut known = FxHashMap::default();
    let condition = terms.replace(condition, |terms, term, node| match node {
        Node::Extract { from, low: 0 } => Some(low_bits(terms, from, term.width(), 0, &mut known)),
        _ => None,
    });
    let mut merged: FxHashMap<Term, Term> = FxHashMap::default();
    for (first, second) in lookalikes(terms, condition).into_iter().take(MOST_PROOFS) {
        let differ = terms.ne(first, second);
        let differ = terms.replace(differ, |_, term, _| merged.get(&term).copied());
        if is_impossible(terms, differ) {
            let first = terms.replace(first, |_, term, _| merged.get(&term).copied());
            merged.insert(second, first);
        }
    }
    terms.replace(condition, |_, term, _| merged.get(&term).copied())
}

/// The low bits of a sum or a product depend only on those of its operands.
fn low_bits(
    terms: &mut Terms,
    term: Term,
    width: u32,
    depth: usize,
    known: &mut FxHashMap<(Term, u32), Term>,
) -> Term {
    if let Some(&known) = known.get(&(term, width)) {
        return known;
    }
    let narrow = match terms.node(term) {
        Some(Node::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul), a, b))
            if depth < MOST_DEPTH =>
        {
            let [a, b] = [a, b].map(|operand| low_bits(terms, operand, width, depth + 1, known));
            terms.binary(op, a, b)
        }
        _ => terms.resize(term, width),
    };
    known.insert((term, width), narrow);
    narrow
}

/// Operands of sums and products that no sample tells apart, each pair after those below it.
fn lookalikes(terms: &mut Terms, condition: Term) -> Vec<(Term, Term)> {
    let mut candidates = Vec::new();
    for (_, node) in terms.reachable(&[condition]) {
        if let Node::Binary(Binary::Add | Binary::Sub | Binary::Mul, a, b) = node {
            candidates.extend([a, b].into_iter().filter(|x| x.as_constant().is_none()));
        }
    }
    candidates.sort_unstable();
    candidates.dedup();
    let (variables, template) = (
        terms.variables(&candidates),
        Template::new(terms, &candidates),
    );
    let (mut rng, mut results) = (Rng::with_seed(0), Vec::new());
    let mut traces = vec![Vec::new(); candidates.len()];
    for _ in 0..SAMPLES {
        let random = |variable: &Term| Term::constant(rng.u128(..), variable.width());
        let values = Vec::from_iter(variables.iter().map(random));
        let byte = |_, address: u128| Rng::with_seed(address as u64).u8(..);
        template.evaluate(terms, &values, byte, &mut results);
        traces
            .iter_mut()
            .zip(&results)
            .for_each(|(trace, &value)| trace.push(value));
    }
    let mut firsts: FxHashMap<Vec<Term>, Term> = FxHashMap::default();
    let pairs = (candidates.into_iter().zip(traces))
        .map(|(term, trace)| (*firsts.entry(trace).or_insert(term), term));
    pairs.filter(|(first, second)| first != second).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::smt::{self, Answer, Budget};

    /// Whether `x + y` in 32 bits and the low half of `x + other(y)` in 64 are found to be one term.
    fn merges(other: fn(&mut Terms, Term) -> Term) -> bool {
        let terms = &mut Terms::new();
        let (x, y) = (terms.var("x", 32), terms.var("y", 32));
        let (narrow, other) = (terms.add(x, y), other(terms, y));
        let [x, other] = [x, other].map(|term| terms.zero_extend(term, 64));
        let wide = terms.add(x, other);
        let low = terms.resize(wide, 32);
        let differ = terms.ne(narrow, low);
        let is_impossible = |terms: &mut Terms, condition| {
            smt::solve_for_all(terms, condition, &[], Budget::default()) == Answer::Unsat
        };
        swept(terms, differ, is_impossible) == Term::FALSE
    }

    #[test]
    fn equal_terms_are_merged() {
        assert!(merges(|terms, y| {
            let [even, odd] =
                [0x5555_5555, 0xaaaa_aaaa].map(|m| terms.and(y, Term::constant(m, 32)));
            terms.or(even, odd)
        }));
    }

    #[test]
    fn terms_that_only_look_alike_are_not() {
        assert!(!merges(|terms, y| {
            let is_rare = terms.eq(y, Term::constant(0x1234_5678, 32));
            terms.ite(is_rare, Term::zero(32), y)
        }));
    }
}
