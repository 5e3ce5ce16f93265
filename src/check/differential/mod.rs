//! The spec against another assembler or disassembler, compared by meaning.
//!
//! An input is examined for a symptom, shrunk while that stays, and only then given its cause. So
//! the cause depends on what the fault needs, and not on whatever else the input happened to hold.

mod cause;
mod evidence;
mod excess;
mod illegal;
mod interview;
mod naming;
mod reduce;
mod scope;
mod symptom;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::codec::{Isa, MAIN_CLAUSE};
use crate::finding::{Finding, Input};
use crate::oracle::{Oracle, Reply};
use evidence::finding;
use interview::Interview;
use symptom::{Observation, Sign, Symptom};

#[derive(Clone, Debug)]
pub enum Verdict {
    Agree,
    /// The two differ in a way that harms nobody.
    Benign(&'static str),
    /// One of the two cannot say.
    Unsupported(String),
    Finding(Box<Finding>),
}

/// A verdict for each input. The oracle is asked at most two dozen times, however many there are.
pub fn judge(isa: &Isa, oracle: &Oracle, inputs: &[Input]) -> Result<Vec<Verdict>> {
    if isa.executable_clause() != MAIN_CLAUSE {
        let why = "an R600 word means nothing outside its clause".to_owned();
        return Ok(vec![Verdict::Unsupported(why); inputs.len()]);
    }
    let mut interview = Interview::new(isa, oracle);
    interview.ask_about(inputs)?;
    let mut observations: Vec<Observation<'_>> =
        inputs.iter().map(|i| interview.observe(i)).collect();

    // Where the cause is known already, one small example of it is enough. A hang is too slow.
    let mut settled = FxHashSet::default();
    let is_to_shrink = |sign: &&mut Sign<'_>| match &sign.symptom {
        _ if *interview.reply(&sign.input) == Reply::TimedOut => false,
        Symptom::Settled(cause) => settled.insert(cause.key.clone()),
        _ => true,
    };
    let signs = observations.iter_mut().filter_map(Observation::sign_mut);
    let to_shrink = signs.filter(is_to_shrink).collect();
    reduce::shrink(&mut interview, to_shrink)?;

    let signs = observations.iter_mut().filter_map(Observation::sign_mut);
    let distinct: FxHashMap<Input, &Sign<'_>> =
        signs.map(|sign| (sign.input.clone(), &*sign)).collect();
    let witnesses = distinct.values().flat_map(|sign| interview.witnesses(sign));
    let witnesses: Vec<Input> = witnesses.collect();
    interview.ask_about(&witnesses)?;
    let explain = |(input, sign)| (input, cause::explain(&interview, sign));
    let causes: FxHashMap<Input, _> = distinct.into_iter().map(explain).collect();

    let verdict = |(input, observation)| match observation {
        Observation::Clear(verdict) => verdict,
        Observation::Sign(sign) => match causes[&sign.input].clone() {
            Ok(cause) => Verdict::Finding(Box::new(finding(&interview, input, &sign.input, cause))),
            Err(excuse) => Verdict::Benign(excuse),
        },
    };
    Ok(inputs.iter().zip(observations).map(verdict).collect())
}
