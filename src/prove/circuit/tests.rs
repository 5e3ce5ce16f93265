use fastrand::Rng;

use super::solve;
use crate::smt::{Answer, Budget, Model};
use crate::term::random::{Twins, value};
use crate::term::{Term, Terms};

fn can_differ(terms: &mut Terms, premise: Term, a: Term, b: Term) -> Option<bool> {
    let differ = terms.ne(a, b);
    match solve(terms, premise, differ, Budget::default().small()) {
        Answer::Sat(_) => Some(true),
        Answer::Unsat => Some(false),
        Answer::Unknown(_) => None,
    }
}

/// A wrong gate, merge or shared sum would rule out the value that a term really has.
#[test]
fn no_value_that_a_term_takes_is_ruled_out() {
    let mut found = 0;
    for seed in 0..120 {
        let rng = &mut Rng::with_seed(seed);
        let width = [3, 8, 32, 33, 64][seed as usize % 5];
        let Twins { mut terms, pairs } = Twins::new(rng, width, 14);
        let roots = Vec::from_iter(pairs.iter().map(|pair| pair.0));
        let inputs = roots[..3].iter().map(|v| (*v, value(rng, v.width())));
        let values = inputs.collect::<Model>().evaluate_all(&terms, &roots);
        let facts = (roots.iter().zip(values))
            .map(|(root, value)| terms.eq(*root, Term::constant(value, root.width())));
        let facts = Vec::from_iter(facts);
        // Some of them are the premise, but never the inputs: those would leave nothing to merge.
        let premise = terms.all(facts.iter().skip(3).step_by(7).copied());
        let claim = terms.all(facts);
        let answer = solve(&terms, premise, claim, Budget(200_000));
        assert_ne!(answer, Answer::Unsat, "seed {seed}");
        found += usize::from(matches!(answer, Answer::Sat(_)));
    }
    assert!(found > 80, "{found}");
}

/// As the machine adds two pairs of words. `carries` is false for the faulty way.
fn add_by_words(terms: &mut Terms, a: Term, b: Term, carries: bool) -> Term {
    let mut half = |low: u32| {
        let words = [a, b].map(|x| terms.extract(x, low + 31, low));
        let [a, b] = words.map(|word| terms.zero_extend(word, 33));
        terms.add(a, b)
    };
    let (low, high) = (half(0), half(32));
    let carry = terms.extract(low, 32, 32);
    let carry = terms.and(carry, Term::bool(carries));
    let carry = terms.zero_extend(carry, 33);
    let high = terms.add(high, carry);
    let [high, low] = [high, low].map(|word| terms.resize(word, 32));
    terms.concat(high, low)
}

#[test]
fn long_sums_agree_in_any_order_and_by_words() {
    for carries in [true, false] {
        let terms = &mut Terms::new();
        let parts = Vec::from_iter((0..6).map(|_| terms.fresh("x", 64)));
        let whole = parts
            .iter()
            .copied()
            .reduce(|a, b| terms.add(a, b))
            .unwrap();
        let backwards = parts.iter().rev().copied();
        let by_words = backwards
            .reduce(|a, b| add_by_words(terms, a, b, carries))
            .unwrap();
        assert_eq!(
            can_differ(terms, Term::TRUE, whole, by_words),
            Some(!carries)
        );
    }
}

#[test]
fn a_wide_product_is_the_sum_of_its_words_products() {
    for has_cross_term in [true, false] {
        let terms = &mut Terms::new();
        let (a, b) = (terms.var("a", 64), terms.var("b", 64));
        let whole = terms.mul(a, b);
        let [a0, a1, b0, b1] =
            [(a, 0), (a, 32), (b, 0), (b, 32)].map(|(x, low)| terms.extract(x, low + 31, low));
        let [wide_a, wide_b] = [a0, b0].map(|word| terms.zero_extend(word, 64));
        let (low, crossed) = (
            terms.mul(wide_b, wide_a),
            [terms.mul(a1, b0), terms.mul(b1, a0)],
        );
        let crossed = match has_cross_term {
            true => terms.add(crossed[0], crossed[1]),
            false => crossed[0],
        };
        let high = terms.extract(low, 63, 32);
        let (high, low) = (terms.add(crossed, high), terms.mul(a0, b0));
        let by_words = terms.concat(high, low);
        assert_eq!(
            can_differ(terms, Term::TRUE, whole, by_words),
            Some(!has_cross_term)
        );
    }
}

#[test]
fn operands_that_are_equal_only_under_the_premise_give_equal_products() {
    let terms = &mut Terms::new();
    let [a, b, count] = ["a", "b", "count"].map(|name| terms.var(name, 32));
    let masked = terms.and(count, Term::constant(31, 32));
    let [plain, wrapped] = [count, masked].map(|count| {
        let shifted = terms.lshr(a, count);
        terms.mul(shifted, b)
    });
    let is_small = terms.ult(count, Term::constant(32, 32));
    assert_eq!(can_differ(terms, is_small, plain, wrapped), Some(false));
    assert_eq!(can_differ(terms, Term::TRUE, plain, wrapped), Some(true));
}

#[test]
fn a_difference_on_one_input_is_found() {
    let terms = &mut Terms::new();
    let (a, b) = (terms.var("a", 32), terms.var("b", 32));
    let is_rare = terms.eq(a, Term::constant(0x1234_5677, 32));
    let other = terms.ite(is_rare, Term::zero(32), a);
    let [plain, faulty] = [a, other].map(|a| terms.mul(a, b));
    assert_eq!(can_differ(terms, Term::TRUE, plain, faulty), Some(true));
}
