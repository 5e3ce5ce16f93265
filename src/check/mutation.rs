//! Whether a fault that was planted in the spec changes what an opcode does.

use rustc_hash::FxHashMap;

use crate::codec::Form;
use crate::prove::circuit;
use crate::smt::{self, Answer, Budget, Model};
use crate::spec::{Computation, Meaning, Place, Request};
use crate::term::{FloatOp, Node, Term, Terms, mask};

/// Enough to see through a harmless change. Past it, the fault is taken to matter.
const BUDGET: Budget = Budget(1_000_000);
const SAMPLES: usize = 8;

/// A term of the meaning before and after. Where the two have no like parts, they are 0 and 1.
pub type Change = [Term; 2];

/// Compares two meanings of the opcode that has these forms.
pub fn changes(terms: &mut Terms, forms: &[&Form], meanings: [&Meaning; 2]) -> Vec<Change> {
    let [before, after] = meanings.map(|meaning| observations(terms, forms, meaning));
    let outline = |(label, term): &(String, Term)| (label.clone(), term.width());
    if !before.iter().map(outline).eq(after.iter().map(outline)) {
        return vec![[Term::FALSE, Term::TRUE]];
    }
    let pairs = before.iter().zip(&after).map(|((_, a), (_, b))| [*a, *b]);
    pairs.filter(|[a, b]| a != b).collect()
}

/// Proves that changes are harmless, and remembers its answers.
#[derive(Default)]
pub struct Equalities(FxHashMap<Change, bool>);

impl Equalities {
    /// The parts are compared first, which spares z3 all that stands above a harmless change.
    pub fn holds(&mut self, terms: &mut Terms, [a, b]: Change) -> bool {
        if a == b || a.width() != b.width() {
            return a == b;
        }
        if let Some(known) = self.0.get(&[a, b]) {
            return *known;
        }
        let [(shape, parts), (other_shape, other_parts)] = [a, b].map(|term| {
            let mut parts = Vec::new();
            let shape = terms
                .node(term)
                .map(|node| node.map(|part| parts.push(part)));
            (shape, parts)
        });
        let mut pairs = parts.iter().zip(other_parts);
        let is_equal = shape == other_shape
            && !parts.is_empty()
            && pairs.all(|(a, b)| self.holds(terms, [*a, b]))
            || {
                let differs = terms.ne(a, b);
                let simpler = without_arithmetic(terms, differs);
                simpler != differs && !is_ever_true(terms, simpler) || !is_ever_true(terms, differs)
            };
        self.0.insert([a, b], is_equal);
        is_equal
    }
}

/// With an unknown for each float operation, which z3 would spend its budget on. What never holds
/// then, never holds.
fn without_arithmetic(terms: &mut Terms, condition: Term) -> Term {
    let mut unknowns = FxHashMap::default();
    terms.replace(condition, |terms, term, node| {
        let Node::Float(mut float) = node else {
            return None;
        };
        if matches!(float.op, FloatOp::Add | FloatOp::Mul | FloatOp::Fma) {
            float.operands[..2].sort_unstable();
        }
        let unknown = || terms.fresh("float", term.width());
        Some(*unknowns.entry(float).or_insert_with(unknown))
    })
}

/// True unless a solver proves otherwise.
fn is_ever_true(terms: &Terms, condition: Term) -> bool {
    let (variables, mut dice) = (terms.variables(&[condition]), fastrand::Rng::with_seed(0));
    let mut sample = || {
        let values = variables
            .iter()
            .map(|variable| (*variable, dice.u128(..) & mask(variable.width())));
        Model::from_iter(values).evaluate(terms, condition) != 0
    };
    (0..SAMPLES).any(|_| sample())
        || match circuit::solve(terms, Term::TRUE, condition, Budget::default().small()) {
            Answer::Unknown(_) => smt::solve(terms, condition, BUDGET) != Answer::Unsat,
            answer => answer != Answer::Unsat,
        }
}

/// All that the meaning asks and gives, each with a label.
fn observations(terms: &mut Terms, forms: &[&Form], meaning: &Meaning) -> Vec<(String, Term)> {
    let mut values = Vec::new();
    for (place, width) in &meaning.reads {
        values.push(unknown(terms, forms, place, *width));
    }
    let mut seen = Vec::new();
    let mut see = |terms: &mut Terms, label: String, guard: Term, value: Term| {
        seen.push((label, terms.ite(guard, value, Term::zero(value.width()))));
    };
    for action in &meaning.actions {
        let results = compute(terms, &action.key_and_guard, &values);
        let (label, guard) = (format!("{:?}", action.request), results[1]);
        let is_stop = matches!(action.request, Request::Fault(_) | Request::Unmodelled(_));
        see(
            terms,
            label.clone(),
            guard,
            if is_stop { guard } else { results[0] },
        );
        see(terms, label, guard, guard);
        if let Some(read) = action.answer {
            values[read] = terms.ite(guard, values[read], Term::zero(values[read].width()));
        }
    }
    let results = compute(terms, &meaning.results, &values);
    for (place, result) in &meaning.writes {
        see(terms, format!("{place:?}"), Term::TRUE, results[*result]);
    }
    for (operand, parts) in &meaning.relative_writes {
        for part in parts {
            see(terms, format!("{operand}"), Term::TRUE, results[*part]);
        }
    }
    for store in &meaning.stores {
        for part in [store.address, store.value, store.guard] {
            see(
                terms,
                store.space.name().into(),
                results[store.guard],
                results[part],
            );
        }
    }
    // What a hook returns is assigned to nothing.
    if meaning.writes.is_empty() && meaning.stores.is_empty() {
        for result in results {
            see(terms, "result".into(), Term::TRUE, result);
        }
    }
    seen
}

/// A modifier that no form has is 0. A freedom has one value in a run.
fn unknown(terms: &mut Terms, forms: &[&Form], place: &Place, width: u32) -> Term {
    match place {
        Place::Modifier(name) if forms.iter().all(|form| form.slot(name).is_none()) => {
            Term::zero(width)
        }
        _ => terms.var(&format!("{place:?}:{width}"), width),
    }
}

fn compute(terms: &mut Terms, computation: &Computation, values: &[Term]) -> Vec<Term> {
    let arguments = Vec::from_iter(computation.arguments.iter().map(|read| values[*read]));
    let mut results = Vec::new();
    computation.template.apply(terms, &arguments, &mut results);
    results
}
