mod array;
mod float;

use fastrand::Rng;

use super::*;
use crate::term::Template;
use crate::term::random::{Twins, value};

fn evaluate(terms: &Terms, roots: &[Term], bindings: &[(Term, u128)]) -> Vec<u128> {
    evaluate_in(terms, roots, &bindings.iter().copied().collect())
}

/// z3 evaluates each term as written; the folder evaluates it both as written and simplified.
#[test]
fn folder_and_simplifier_agree_with_z3() {
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let width = [1, 2, 3, 4, 8, 32, 64, 65, 128][rng.usize(..9)];
        let Twins { mut terms, pairs } = Twins::new(rng, width, 60);
        let (written, simplified): (Vec<Term>, Vec<Term>) = pairs.into_iter().unzip();
        let bindings: Vec<(Term, u128)> = (terms.variables(&written).into_iter())
            .map(|variable| (variable, value(rng, variable.width())))
            .collect();
        let expected: Vec<Term> = (evaluate(&terms, &written, &bindings).into_iter())
            .zip(&written)
            .map(|(value, term)| Term::constant(value, term.width()))
            .collect();

        let model: Model = bindings.into_iter().collect();
        let constant = |variable: Term| model.constant(variable);
        assert_eq!(
            terms.substitute(&written, constant),
            expected,
            "seed {seed}"
        );
        assert_eq!(
            terms.substitute(&simplified, constant),
            expected,
            "seed {seed}"
        );

        // One variable at a time, which takes the builders' path and not the evaluator's.
        let first = written[0];
        let partly = terms.substitute(&written, |v| if v == first { v } else { constant(v) });
        assert_eq!(terms.substitute(&partly, constant), expected, "seed {seed}");
    }
}

/// Rare rewrites need many more terms than z3 has time for. The test above vouches for the folder.
#[test]
fn simplifier_keeps_the_value_for_every_input() {
    let mut rewritten = 0;
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for seed in 0..3000 {
        let rng = &mut Rng::with_seed(seed);
        let width = rng.u32(1..=3);
        let Twins { mut terms, pairs } = Twins::new(rng, width, 60);
        rewritten += pairs.iter().filter(|(a, b)| a != b).count();
        let (written, simplified): (Vec<Term>, Vec<Term>) = pairs.into_iter().unzip();
        let templates = [&written, &simplified].map(|roots| Template::new(&terms, roots));
        for bits in 0..2 << (2 * width) {
            let arguments = [(0, width), (width, width), (2 * width, 1)]
                .map(|(low, width)| Term::constant(bits >> low, width));
            templates[0].apply(&mut terms, &arguments, &mut before);
            templates[1].apply(&mut terms, &arguments, &mut after);
            assert_eq!(before, after, "seed {seed}");
        }
    }
    assert!(rewritten > 10_000);
}

#[test]
fn slices_rejoin() {
    let mut terms = Terms::new();
    let x = terms.var("x", 64);
    let other = terms.var("other", 8);
    let [high, middle, low] = [(63, 40), (39, 8), (7, 0)].map(|(h, l)| terms.extract(x, h, l));
    let lower = terms.concat(middle, low);
    assert_eq!(terms.concat(high, lower), x);

    let upper = terms.extract(x, 63, 8);
    let (tail, head) = (terms.concat(middle, other), terms.concat(other, high));
    assert_eq!(terms.concat(high, tail), terms.concat(upper, other));
    assert_eq!(terms.concat(head, middle), terms.concat(other, upper));
    assert_ne!(terms.concat(low, upper), x);
}

#[test]
fn gives_each_of_the_three_answers() {
    let mut terms = Terms::new();
    let (x, y) = (terms.var("x", 128), terms.var("y", 128));
    let wanted = 0x1234 << 100 | 7;
    let flipped = terms.not(x);
    let found = terms.eq(flipped, Term::constant(wanted, 128));
    let expected = Answer::Sat([(x, !wanted)].into_iter().collect());
    assert_eq!(solve(&terms, found, Budget::default()), expected);

    let (less, more) = (terms.ult(x, y), terms.ult(y, x));
    let both = terms.and(less, more);
    assert_eq!(solve(&terms, both, Budget::default()), Answer::Unsat);

    let remainder = terms.binary(crate::term::Binary::URem, x, y);
    let grows = terms.ult(x, remainder);
    let expected = Answer::Unknown("z3 used up its budget of 1000 steps".into());
    assert_eq!(solve(&terms, grows, Budget(1000)), expected);
}

#[test]
fn a_deep_term_does_not_overflow_the_stack() {
    let mut terms = Terms::new();
    let x = terms.var("x", 32);
    let (mut term, mut expected) = (x, 5u32);
    for _ in 0..30_000 {
        let sum = terms.add(term, x);
        term = terms.mul(sum, Term::constant(3, 32));
        expected = expected.wrapping_add(5).wrapping_mul(3);
    }
    assert_eq!(evaluate(&terms, &[term], &[(x, 5)]), [expected.into()]);
    assert_eq!(evaluate(&terms, &[], &[]), [0u128; 0]);
}

#[test]
fn knows_which_versions_are_supported() {
    assert!(version().starts_with(|c: char| c.is_ascii_digit()));
    assert!(
        ["4.13.3", "4.13.3.0", "4.15.0.0", "5.4.0.0"]
            .into_iter()
            .all(is_recent)
    );
    assert!(!["4.8.12.0", "4.13.2.9", "?"].into_iter().any(is_recent));
}
