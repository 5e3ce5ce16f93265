//! No word decodes two ways.
//!
//! The decoder takes the first form that matches, so this is what makes the order of the spec's
//! entries irrelevant. A pair is decoded a half at a time, each from a clause of its own, so the
//! proofs for those clauses cover every pair.

use super::round_trip::encoded;
use crate::codec::{Form, Isa, MOST_WORDS, Pattern, Words};
use crate::finding::{Case, Disagreement, Encoded, Evidence, Finding, Outcome, Severity};
use crate::smt::{self, Answer, Budget};
use crate::term::{Term, Terms};

const BUDGET: Budget = Budget(2_000_000_000);

pub enum Ambiguity {
    ProvedAbsent,
    Found(Box<Finding>),
    Unknown(String),
}

/// Asks z3 for bits that two forms of the clause match.
pub fn find_ambiguity(isa: &Isa, clause: &str) -> Ambiguity {
    let mut forms: Vec<&Form> = isa.forms().filter(|form| form.clause == clause).collect();
    // Neighbours then share their leading bits, which keeps the solver's reasoning local.
    forms.sort_by_key(|form| form.pattern.bits);
    let mut terms = Terms::new();
    let words: [Term; MOST_WORDS] =
        std::array::from_fn(|index| terms.var(&format!("word{index}"), 32));
    let matches: Vec<Term> = forms
        .iter()
        .map(|form| form_matches(&mut terms, form, &words))
        .collect();
    let (_, several) = one_and_several(&mut terms, &matches);
    match smt::solve(&terms, several, BUDGET) {
        Answer::Unsat => Ambiguity::ProvedAbsent,
        Answer::Unknown(reason) => Ambiguity::Unknown(reason),
        Answer::Sat(model) => {
            let witness: Words = words.map(|word| model.value(word) as u32);
            let length = forms
                .iter()
                .filter(|form| form.matches(&witness))
                .map(|form| form.words)
                .max();
            let bytes = witness[..length.unwrap_or(1)]
                .iter()
                .flat_map(|word| word.to_le_bytes());
            let case = encoded(isa, clause, bytes.collect());
            match replay(isa, &case) {
                Outcome::Disagreed(found) => {
                    Ambiguity::Found(Box::new(Finding::new(Case::Ambiguity(case), *found)))
                }
                _ => Ambiguity::Unknown("z3's example does not match two forms".into()),
            }
        }
    }
}

pub(super) fn replay(isa: &Isa, case: &Encoded) -> Outcome {
    let mut words = Words::default();
    for (word, bytes) in words.iter_mut().zip(case.bytes.as_chunks().0) {
        *word = u32::from_le_bytes(*bytes);
    }
    let is_match = |form: &&Form| form.clause == case.clause && form.matches(&words);
    let forms: Vec<&Form> = isa.forms().filter(is_match).collect();
    if forms.len() < 2 {
        return Outcome::Agreed;
    }
    let mut evidence = Evidence {
        target: isa.target().to_string(),
        bytes: hex::encode(&case.bytes),
        ..Evidence::default()
    };
    let names: Vec<String> = forms
        .iter()
        .map(|form| format!("{} ({})", form.opcode.id, form.name))
        .collect();
    for (index, name) in names.iter().enumerate() {
        evidence.result(format_args!("reading {}", index + 1), name);
    }
    let mut opcodes: Vec<String> = forms
        .iter()
        .map(|form| form.opcode.id.to_string())
        .collect();
    opcodes.sort();
    Disagreement {
        cause: opcodes.join(" "),
        severity: Severity::High,
        title: format!("one word decodes as {}", names.join(" and as ")),
        opcodes,
        evidence,
    }
    .into()
}

fn form_matches(terms: &mut Terms, form: &Form, words: &[Term]) -> Term {
    let mut matches = pattern_matches(terms, &form.pattern, words);
    for exclusion in &form.exclusions {
        let excluded = pattern_matches(terms, exclusion, words);
        let allowed = terms.not(excluded);
        matches = terms.and(matches, allowed);
    }
    matches
}

/// A byte at a time, so that forms share most of their tests.
fn pattern_matches(terms: &mut Terms, pattern: &Pattern, words: &[Term]) -> Term {
    let mut matches = Term::TRUE;
    for (index, &word) in words.iter().enumerate() {
        for low in [24, 16, 8, 0] {
            let byte_of = |bits: u32| Term::constant((bits >> low).into(), 8);
            let byte = terms.extract(word, low + 7, low);
            let masked = terms.and(byte, byte_of(pattern.mask[index]));
            let agrees = terms.eq(masked, byte_of(pattern.bits[index]));
            matches = terms.and(matches, agrees);
        }
    }
    matches
}

/// Whether at least one of the conditions holds, and whether at least two do.
fn one_and_several(terms: &mut Terms, conditions: &[Term]) -> (Term, Term) {
    if let [] | [_] = conditions {
        return (
            conditions.first().copied().unwrap_or(Term::FALSE),
            Term::FALSE,
        );
    }
    let (left, right) = conditions.split_at(conditions.len() / 2);
    let (left_one, left_several) = one_and_several(terms, left);
    let (right_one, right_several) = one_and_several(terms, right);
    let both = terms.and(left_one, right_one);
    (
        terms.or(left_one, right_one),
        terms.any([left_several, right_several, both]),
    )
}
