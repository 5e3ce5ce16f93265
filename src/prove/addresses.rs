//! Makes one term of addresses that a query's own premises force to be equal.
//!
//! A solver would otherwise find that out again for each pair of bytes, and for each test of range.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::term::{Binary, Node, Term, Terms};

/// Keeps the number of pairs small.
const MOST_ADDRESSES: usize = 8;

/// An equivalent condition. `is_impossible` must be true only of a condition that cannot hold.
pub fn with_addresses_merged(
    terms: &mut Terms,
    condition: Term,
    is_impossible: impl Fn(&mut Terms, Term) -> bool,
) -> Term {
    let addresses = bases(terms, condition);
    if !(2..=MOST_ADDRESSES).contains(&addresses.len()) {
        return condition;
    }
    let parts = conjuncts(terms, condition).into_iter();
    let (premises, rest): (Vec<_>, Vec<_>) = parts.partition(|&part| bases(terms, part).is_empty());
    let (premises, rest) = (terms.all(premises), terms.all(rest));
    let (mut distinct, mut merged) = (Vec::<Term>::new(), FxHashMap::default());
    for address in addresses {
        let mut alike = distinct.iter().filter(|it| it.width() == address.width());
        let same = alike.find(|&&earlier| {
            let differ = terms.ne(earlier, address);
            let differ = terms.and(premises, differ);
            is_impossible(terms, differ)
        });
        match same {
            Some(&same) => drop(merged.insert(address, same)),
            None => distinct.push(address),
        }
    }
    // The premises stay as they are, since the merging rests on them.
    let rest = terms.replace(rest, |_, term, _| merged.get(&term).copied());
    terms.and(premises, rest)
}

/// The addresses that are read, without their constant parts.
fn bases(terms: &Terms, root: Term) -> Vec<Term> {
    let nodes = terms.reachable(&[root]).into_iter();
    let mut bases = Vec::from_iter(nodes.filter_map(|(_, node)| match node {
        Node::Select { address, .. } => Some(terms.base_and_offset(address).0),
        _ => None,
    }));
    bases.sort_unstable();
    bases.dedup();
    bases
}

pub fn conjuncts(terms: &Terms, condition: Term) -> Vec<Term> {
    let (mut pending, mut found) = (vec![condition], Vec::new());
    let mut seen = FxHashSet::default();
    while let Some(term) = pending.pop() {
        match terms.node(term) {
            _ if !seen.insert(term) => {}
            Some(Node::Binary(Binary::And, a, b)) => pending.extend([a, b]),
            _ => found.push(term),
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::smt::{self, Answer, Budget};
    use crate::term::Array;

    /// Of "the bytes at `x + y` and at `x | y` differ, and `x & y` is below the limit".
    fn merged(limit: u128) -> Term {
        let terms = &mut Terms::new();
        let (x, y) = (terms.var("x", 32), terms.var("y", 32));
        let (addresses, shared) = ([terms.add(x, y), terms.or(x, y)], terms.and(x, y));
        let [a, b] = addresses.map(|address| Array::new("memory").load(terms, address, 8));
        let parts = [terms.ne(a, b), terms.ult(shared, Term::constant(limit, 32))];
        let condition = terms.all(parts);
        with_addresses_merged(terms, condition, |terms, condition| {
            smt::solve_for_all(terms, condition, &[], Budget::default()) == Answer::Unsat
        })
    }

    #[test]
    fn addresses_are_merged_only_if_the_premises_make_them_equal() {
        assert_eq!(merged(1), Term::FALSE);
        assert_ne!(merged(2), Term::FALSE);
    }
}
