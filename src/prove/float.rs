//! What makes proofs about floats tractable: no quantifier for the source's choices, and where it
//! can be helped, no float arithmetic.

use crate::tablegen::{Meaning, Value};
use crate::term::{Float, FloatOp, Node, Term, Terms};

/// Keeps the number of pairs small.
const MOST_OPERATIONS: usize = 32;
/// Each doubles the size of the query.
const MOST_BOOLEANS_TRIED: usize = 5;

/// Where the source may give any NaN, its best choice is what the machine gave in that place. Any
/// choice is sound, and replay does not count a counterexample that another choice would answer.
pub fn with_matching_nans(
    terms: &mut Terms,
    meaning: &Meaning,
    source: &Value,
    result: &[Term],
    is_allowed: Term,
) -> Term {
    if meaning.nans.is_empty() {
        return is_allowed;
    }
    let ours = source.elements.iter().map(|element| element.bits);
    let mut pending = Vec::from_iter(ours.zip(source.counterparts(terms, result)));
    let mut matches = Vec::new();
    while let Some((ours, theirs)) = pending.pop() {
        match terms.node(ours) {
            Some(Node::Concat { high, low }) if low.width() % 16 == 0 => pending.extend([
                (high, terms.extract(theirs, ours.width() - 1, low.width())),
                (low, terms.resize(theirs, low.width())),
            ]),
            _ => {
                let alike = terms
                    .variables(&[ours])
                    .into_iter()
                    .filter(|v| v.width() == ours.width());
                matches.extend(alike.map(|variable| (variable, theirs)));
            }
        }
    }
    terms.replace(is_allowed, |_, term, _| {
        meaning.nans.contains(&term).then(|| {
            let best = matches.iter().find(|(variable, _)| *variable == term);
            best.map_or(Term::zero(term.width()), |&(_, theirs)| theirs)
        })
    })
}

/// Whether any setting of the source's boolean choices allows the result, if they are few.
pub fn with_booleans_tried(terms: &mut Terms, meaning: &Meaning, is_allowed: Term) -> Term {
    let mut booleans = terms.variables(&[is_allowed]);
    booleans.retain(|variable| variable.width() == 1 && meaning.choices.contains(variable));
    if booleans.len() > MOST_BOOLEANS_TRIED {
        return is_allowed;
    }
    booleans
        .into_iter()
        .fold(is_allowed, |is_allowed, boolean| {
            let settled = [Term::FALSE, Term::TRUE].map(|value| {
                terms.replace(is_allowed, |_, term, _| (term == boolean).then_some(value))
            });
            terms.any(settled)
        })
}

/// A weaker condition, which knows of each float operation only that it is a function: if it cannot
/// hold, nor can `condition`. Most rewrites do on the machine just what their source does.
pub fn without_floats(terms: &mut Terms, condition: Term) -> Option<Term> {
    let mut operations: Vec<(Float, Term)> = Vec::new();
    let mut weaker = terms.replace(condition, |terms, term, node| {
        let Node::Float(operation) = node else {
            return None;
        };
        let result = terms.fresh("float", term.width());
        operations.push((operation, result));
        Some(result)
    });
    if !(1..=MOST_OPERATIONS).contains(&operations.len()) {
        return None;
    }
    for (index, &(first, result)) in operations.iter().enumerate() {
        for &(second, other) in &operations[..index] {
            let is_same = are_same(terms, first, second);
            if is_same != Term::FALSE {
                let agree = terms.eq(result, other);
                let fact = terms.ite(is_same, agree, Term::TRUE);
                weaker = terms.and(weaker, fact);
            }
        }
    }
    Some(weaker)
}

/// An exact operation does not tell one NaN from another.
fn are_same(terms: &mut Terms, first: Float, second: Float) -> Term {
    let kind = |float: Float| {
        (
            float.op,
            float.format,
            float.rounding,
            float.operands[0].width(),
        )
    };
    if kind(first) != kind(second) {
        return Term::FALSE;
    }
    let floats = match first.op {
        FloatOp::FromSigned | FloatOp::Approximate(_) => 0,
        FloatOp::Scale => 1,
        op => op.arity(),
    };
    let mut in_order = |operands: [Term; 3]| {
        (0..3).fold(Term::TRUE, |all, index| {
            let pair = [first.operands[index], operands[index]];
            let mut is_same = terms.eq(pair[0], pair[1]);
            if index < floats {
                let nans = pair.map(|operand| terms.is_nan(first.format, operand));
                let are_nans = terms.all(nans);
                is_same = terms.or(is_same, are_nans);
            }
            terms.and(all, is_same)
        })
    };
    let [a, b, c] = second.operands;
    let straight = in_order([a, b, c]);
    let crossed = match first.op {
        FloatOp::Add | FloatOp::Mul | FloatOp::Fma => in_order([b, a, c]),
        _ => Term::FALSE,
    };
    terms.or(straight, crossed)
}
