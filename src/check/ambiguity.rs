//! No word decodes two ways.
//!
//! The decoder takes the first form that matches, so this is what makes the order of the spec's
//! entries irrelevant. A pair is decoded a half at a time, each from a clause of its own, so the
//! proofs for those clauses cover every pair.

use std::collections::BTreeMap;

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
    let forms: Vec<&Form> = isa.forms().filter(|form| form.clause == clause).collect();
    let mut families: BTreeMap<_, Vec<Words>> = BTreeMap::new();
    for form in &forms {
        let key = (&form.name, form.pattern.mask, &form.exclusions);
        families.entry(key).or_default().push(form.pattern.bits);
    }
    let mut terms = Terms::new();
    let words: [Term; MOST_WORDS] =
        std::array::from_fn(|index| terms.var(&format!("word{index}"), 32));
    let mut matches = Vec::new();
    for ((_, mask, exclusions), mut members) in families {
        let excluded = exclusions
            .iter()
            .map(|other| pattern_matches(&mut terms, other, &words));
        let excluded: Vec<Term> = excluded.collect();
        let excluded = terms.any(excluded);
        let allowed = terms.not(excluded);
        members.sort_unstable();
        // Members that differ exclude each other, so only a repeated one is a second condition.
        let repeated = members
            .chunk_by(|a, b| a == b)
            .filter(|same| same.len() > 1);
        let repeated: Vec<Words> = repeated.map(|same| same[0]).collect();
        for members in [members, repeated]
            .iter()
            .filter(|members| !members.is_empty())
        {
            let is_member = one_matches(&mut terms, mask, members, &words);
            matches.push(terms.and(allowed, is_member));
        }
    }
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

/// Whether the bits under `mask` are those of one of the members. Opcodes are numbered in runs, so
/// this is a few ranges of the bits in which the members differ.
fn one_matches(terms: &mut Terms, mask: Words, members: &[Words], words: &[Term]) -> Term {
    let bit = |words: &Words, at: usize| words[at / 32] >> (at % 32) & 1;
    let varies = |at: &usize| {
        members
            .iter()
            .any(|bits| bit(bits, *at) != bit(&members[0], *at))
    };
    let varying: Vec<usize> = (0..32 * MOST_WORDS).filter(varies).collect();
    let (mut shared, mut number) = (mask, Term::FALSE);
    for &at in varying.iter().rev() {
        shared[at / 32] &= !(1 << (at % 32));
        let low = terms.extract(words[at / 32], at as u32 % 32, at as u32 % 32);
        number = terms.concat(number, low);
    }
    let number_of = |bits: &Words| {
        let digits = varying.iter().rev().map(|at| u128::from(bit(bits, *at)));
        digits.fold(0, |number, digit| number << 1 | digit)
    };
    let mut numbers: Vec<u128> = members.iter().map(number_of).collect();
    numbers.sort_unstable();
    let mut is_member = Term::FALSE;
    for run in numbers.chunk_by(|a, b| b - a <= 1) {
        let [first, last] = [run[0], run[run.len() - 1]].map(|n| Term::constant(n, number.width()));
        let outside = [terms.ult(number, first), terms.ult(last, number)];
        let outside = terms.any(outside);
        let inside = terms.not(outside);
        is_member = terms.or(is_member, inside);
    }
    let bits = std::array::from_fn(|index| members[0][index] & shared[index]);
    let agrees = pattern_matches(terms, &Pattern { mask: shared, bits }, words);
    terms.and(agrees, is_member)
}

fn pattern_matches(terms: &mut Terms, pattern: &Pattern, words: &[Term]) -> Term {
    let mut matches = Term::TRUE;
    for (index, &word) in words.iter().enumerate() {
        let masked = terms.and(word, Term::constant(pattern.mask[index].into(), 32));
        let agrees = terms.eq(masked, Term::constant(pattern.bits[index].into(), 32));
        matches = terms.and(matches, agrees);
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
