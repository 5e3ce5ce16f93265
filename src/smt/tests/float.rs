use fastrand::Rng;

use super::evaluate;
use crate::smt::{Answer, Budget, definitions, solve};
use crate::term::random::{float, value};
use crate::term::{FloatOp, Format, Function, Rounding, Term, Terms};

const FORMATS: [Format; 4] = [Format::F16, Format::BF16, Format::F32, Format::F64];
const NEAREST: Term = Rounding::NearestEven.term();

fn operations(rng: &mut Rng) -> [FloatOp; 10] {
    use FloatOp::*;
    let to = rng.choice(FORMATS).unwrap();
    let width = rng.choice([1, 9, 16, 32, 33, 64]).unwrap();
    [
        Add,
        Mul,
        Div,
        Fma,
        Sqrt,
        RoundToIntegral,
        Scale,
        FromSigned,
        Convert(to),
        ToSigned(width),
    ]
}

fn operand(rng: &mut Rng, op: FloatOp, format: Format, index: usize) -> Term {
    match (op, index) {
        (FloatOp::FromSigned, _) => {
            let width = rng.choice([9, 32, 33, 64]).unwrap();
            Term::constant(value(rng, width) >> rng.u32(..width), width)
        }
        (FloatOp::Scale, 1) if rng.u8(..8) == 0 => Term::constant(value(rng, 32), 32),
        (FloatOp::Scale, 1) => {
            let reach = 2i32 << rng.u32(..=format.exponent_bits());
            Term::constant(rng.i32(-reach..reach) as u128, 32)
        }
        _ => Term::constant(float(rng, format), format.width()),
    }
}

#[test]
fn folding_agrees_with_z3() {
    for seed in 0..250 {
        let rng = &mut Rng::with_seed(seed);
        let mut terms = Terms::new();
        let (mut bindings, mut roots, mut cases) = (Vec::new(), Vec::new(), Vec::new());
        for (op, format) in FORMATS
            .into_iter()
            .flat_map(|f| operations(rng).map(|op| (op, f)))
            .collect::<Vec<_>>()
        {
            let mut constants = vec![rng.choice(Rounding::ALL).unwrap().term()];
            constants.extend((0..op.arity()).map(|index| operand(rng, op, format, index)));
            let mut bind = |constant: &Term| {
                let variable = terms.fresh("x", constant.width());
                bindings.push((variable, constant.as_constant().unwrap()));
                variable
            };
            let variables: Vec<Term> = constants.iter().map(&mut bind).collect();
            roots.push(terms.float(op, format, &variables[1..], variables[0]));
            let folded = terms.float(op, format, &constants[1..], constants[0]);
            cases.push((folded, op, format, constants));
        }
        for (found, (folded, op, format, constants)) in
            evaluate(&terms, &roots, &bindings).into_iter().zip(cases)
        {
            let found = Term::constant(found, folded.width());
            assert_eq!(folded, found, "{op:?} {format:?} {constants:?}");
        }
    }
}

#[test]
fn comparisons_agree_with_the_host() {
    let (rng, terms) = (&mut Rng::with_seed(0), &mut Terms::new());
    for _ in 0..5000 {
        let bits = [(); 2].map(|()| float(rng, Format::F32));
        let [a, b] = bits.map(|bits| Term::constant(bits, 32));
        let [x, y] = bits.map(|bits| f32::from_bits(bits as u32));
        let found = [
            terms.float_lt(Format::F32, a, b),
            terms.float_eq(Format::F32, a, b),
            terms.float_precedes(a, b),
        ];
        let expected = [x < y, x == y, x.total_cmp(&y).is_lt()];
        assert_eq!(found, expected.map(Term::bool), "{a:?} {b:?}");
    }
}

#[test]
fn solves_for_a_rounding_and_keeps_nans_apart() {
    let mut terms = Terms::new();
    let (x, rounding) = (terms.var("x", 16), terms.var("rounding", 2));
    let one = Term::constant(0x3c00, 16);
    let product = terms.float(FloatOp::Mul, Format::F16, &[x, one], rounding);
    let (changes, is_nan) = (terms.ne(product, x), terms.is_nan(Format::F16, x));
    let Answer::Sat(model) = solve(&terms, changes, Budget::default()) else {
        panic!("a NaN loses its payload");
    };
    assert_eq!(model.evaluate(&terms, is_nan), 1);
    let number_changes = terms.ite(is_nan, Term::FALSE, changes);
    assert_eq!(
        solve(&terms, number_changes, Budget::default()),
        Answer::Unsat
    );

    let sum = terms.float(
        FloatOp::Add,
        Format::F16,
        &[one, Term::constant(1, 16)],
        rounding,
    );
    let grows = terms.ne(sum, one);
    let expected = [(rounding, Rounding::Up as u128)].into_iter().collect();
    assert_eq!(
        solve(&terms, grows, Budget::default()),
        Answer::Sat(expected)
    );
}

#[test]
fn an_approximate_function_is_unknown_to_the_solver_but_has_a_reference_value() {
    let mut terms = Terms::new();
    let (x, y) = (terms.var("x", 32), terms.var("y", 32));
    let op = FloatOp::Approximate(Function::Log);
    let [of_x, of_y] = [x, y].map(|source| terms.float(op, Format::F32, &[source], NEAREST));
    let eight = u128::from(8f32.to_bits());
    assert_eq!(
        evaluate(&terms, &[of_x], &[(x, eight)]),
        [u128::from(3f32.to_bits())]
    );

    let (same, differ) = (terms.eq(x, y), terms.ne(of_x, of_y));
    let both = terms.and(same, differ);
    assert_eq!(solve(&terms, both, Budget::default()), Answer::Unsat);

    let claims = [terms.eq(x, Term::constant(eight, 32)), terms.eq(of_x, x)];
    let invented = terms.all(claims);
    assert!(matches!(
        solve(&terms, invented, Budget::default()),
        Answer::Unknown(_)
    ));

    let text = definitions(&terms, &[("d".into(), differ)]);
    assert_eq!(text.matches("(declare-fun log_f32 ").count(), 1, "{text}");
}
