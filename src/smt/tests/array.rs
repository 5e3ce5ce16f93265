use std::collections::BTreeMap;

use fastrand::Rng;

use crate::smt::{Answer, Budget, Model, definitions, evaluate_in, solve};
use crate::term::{Array, Term, Terms};

/// Addresses of four bits, so that accesses often overlap and wrap.
#[test]
fn loads_see_what_a_plain_memory_holds() {
    for seed in 0..60 {
        let (rng, terms) = (&mut Rng::with_seed(seed), &mut Terms::new());
        let bases = [terms.var("p", 4), terms.var("q", 4), Term::zero(4)];
        let mut model: Model = bases[..2]
            .iter()
            .map(|&base| (base, rng.u128(..16)))
            .collect();
        let mut plain: BTreeMap<u128, u8> = (0..16).map(|at| (at, rng.u8(..))).collect();
        plain
            .iter()
            .for_each(|(&at, &byte)| model.set_byte("m", at, byte));
        let (mut array, mut loads, mut expected) = (Array::new("m"), Vec::new(), Vec::new());
        for _ in 0..12 {
            let address = terms.add(rng.choice(bases).unwrap(), Term::constant(rng.u128(..), 4));
            let places = [0, 1].map(|index| (model.evaluate(terms, address) + index) % 16);
            if rng.bool() {
                let (guard, value) = (terms.fresh("guard", 1), rng.u16(..));
                model.set(guard, rng.u128(..2));
                array.store(terms, guard, address, Term::constant(value.into(), 16));
                if model.value(guard) == 1 {
                    plain.extend(places.into_iter().zip(value.to_le_bytes()));
                }
            } else {
                loads.push(array.load(terms, address, 16));
                expected.push(u128::from(u16::from_le_bytes(places.map(|at| plain[&at]))));
            }
        }
        let folded: Vec<u128> = loads
            .iter()
            .map(|&load| model.evaluate(terms, load))
            .collect();
        assert_eq!(folded, expected, "seed {seed}");
        assert_eq!(evaluate_in(terms, &loads, &model), expected, "seed {seed}");
    }
}

#[test]
fn accesses_from_one_base_need_no_solver() {
    let terms = &mut Terms::new();
    let (base, x, y) = (
        terms.var("base", 64),
        terms.var("x", 32),
        terms.var("y", 32),
    );
    let next = terms.add(base, Term::constant(4, 64));
    let (mut halves, mut whole) = (Array::new("m"), Array::new("m"));
    halves.store(terms, Term::TRUE, next, y);
    halves.store(terms, Term::TRUE, base, x);
    let both = terms.concat(y, x);
    whole.store(terms, Term::TRUE, base, both);
    assert_eq!(halves.load(terms, next, 32), y);
    assert_eq!(halves.differs(terms, &whole), Term::FALSE);
}

#[test]
fn the_solver_finds_an_alias_and_the_bytes_that_show_it() {
    let terms = &mut Terms::new();
    let (p, q) = (terms.var("p", 32), terms.var("q", 32));
    let (before, mut after) = (Array::new("m"), Array::new("m"));
    after.store(terms, Term::TRUE, p, Term::zero(8));
    let (old, new) = (before.load(terms, q, 8), after.load(terms, q, 8));
    let changes = terms.ne(old, new);
    let Answer::Sat(model) = solve(terms, changes, Budget::default()) else {
        panic!("the two may be one address");
    };
    assert_eq!(model.value(p), model.value(q));
    assert_ne!(model.byte("m", model.value(q)), 0);

    let differs = before.differs(terms, &after);
    let unseen = terms.ite(differs, Term::FALSE, changes);
    assert_eq!(solve(terms, unseen, Budget::default()), Answer::Unsat);
    let text = definitions(terms, &[("d".into(), changes)]);
    assert!(text.contains("(declare-const m (Array (_ BitVec 32) (_ BitVec 8)))"));
}
