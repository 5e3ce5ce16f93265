//! Whether a fault that was planted in the spec changes what an opcode does.

use crate::codec::Form;
use crate::smt::{self, Answer, Budget};
use crate::spec::{Computation, Meaning, Place, Request};
use crate::term::{Term, Terms};

/// Enough to see through a harmless change. Past it, the fault is taken to matter.
const BUDGET: Budget = Budget(2_000_000);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// The terms are the same.
    None,
    /// They differ, and this holds where the results do.
    Where(Term),
}

/// Compares two meanings of the opcode that has these forms.
pub fn change(terms: &mut Terms, forms: &[&Form], meanings: [&Meaning; 2]) -> Change {
    let [before, after] = meanings.map(|meaning| observations(terms, forms, meaning));
    if before == after {
        return Change::None;
    }
    let mut differs = Term::bool(before.len() != after.len());
    for ((label, a), (other_label, b)) in before.iter().zip(&after) {
        let is_comparable = label == other_label && a.width() == b.width();
        let here = if is_comparable {
            terms.ne(*a, *b)
        } else {
            Term::TRUE
        };
        differs = terms.or(differs, here);
    }
    Change::Where(differs)
}

/// True only if z3 proves it.
pub fn is_harmless(terms: &Terms, change: Change) -> bool {
    match change {
        Change::None => true,
        Change::Where(differs) => smt::solve(terms, differs, BUDGET) == Answer::Unsat,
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
