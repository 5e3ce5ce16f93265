//! Proofs that need to know of multiplication and division only that they are functions.
//!
//! Turned into gates, two multipliers with equal inputs are nearly impossible to prove equal. Most
//! rewrites just move such an operation, so each is first replaced with a variable.

use crate::term::{Binary, Node, Term, Terms};

/// Keeps the number of pairs small.
const MOST_OPERATIONS: usize = 16;

#[derive(Clone, Copy)]
struct Operation {
    op: Binary,
    operands: [Term; 2],
    result: Term,
}

/// A weaker condition: if it cannot hold, nor can `condition`. `None` if there is nothing to gain.
pub fn without_products(terms: &mut Terms, condition: Term) -> Option<Term> {
    use Binary::*;
    let mut operations = Vec::new();
    let mut weaker = terms.replace(condition, |terms, term, node| match node {
        Node::Binary(op @ (Mul | UDiv | SDiv | URem | SRem), a, b) if b.as_constant().is_none() => {
            let result = terms.fresh("product", term.width());
            operations.push(Operation {
                op,
                operands: [a, b],
                result,
            });
            Some(result)
        }
        _ => None,
    });
    if !(2..=MOST_OPERATIONS).contains(&operations.len()) {
        return None;
    }
    for (index, &first) in operations.iter().enumerate() {
        for &second in &operations[..index] {
            let fact = congruence(terms, first, second);
            weaker = terms.and(weaker, fact);
        }
    }
    Some(weaker)
}

/// Equal operands give equal results. A product's low bits depend only on its operands' low bits,
/// in either order.
fn congruence(terms: &mut Terms, first: Operation, second: Operation) -> Term {
    let (is_product, widths) = (
        first.op == Binary::Mul,
        [first, second].map(|o| o.result.width()),
    );
    if first.op != second.op || !is_product && widths[0] != widths[1] {
        return Term::TRUE;
    }
    let width = widths[0].min(widths[1]);
    let ([a, b], [c, d]) = (first.operands, second.operands);
    let [straight_a, straight_b, crossed_a, crossed_b, results] = [
        (a, c),
        (b, d),
        (a, d),
        (b, c),
        (first.result, second.result),
    ]
    .map(|(x, y)| {
        let (x, y) = (terms.resize(x, width), terms.resize(y, width));
        terms.eq(x, y)
    });
    let orders = [
        terms.and(straight_a, straight_b),
        terms.all([crossed_a, crossed_b, Term::bool(is_product)]),
    ];
    let operands_agree = terms.any(orders);
    let operands_differ = terms.not(operands_agree);
    terms.or(operands_differ, results)
}
