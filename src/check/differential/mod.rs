//! The spec against another assembler or disassembler, compared by meaning.
//!
//! An input is examined for a symptom, shrunk while that stays, and only then given its cause. So
//! the cause depends on what the fault needs, and not on whatever else the input happened to hold.

mod cause;
mod evidence;
mod excess;
mod illegal;
mod interview;
mod reduce;
mod symptom;

use anyhow::Result;
use rustc_hash::FxHashSet;

use crate::codec::Isa;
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

/// A verdict for each input. The oracle is asked some dozens of times, however many there are.
pub fn judge(isa: &Isa, oracle: &Oracle, inputs: &[Input]) -> Result<Vec<Verdict>> {
    let mut interview = Interview::new(isa, oracle);
    interview.ask_about(inputs)?;
    let mut observations: Vec<Observation<'_>> =
        inputs.iter().map(|i| interview.observe(i)).collect();

    // Where the cause is known already, one small example of it is enough.
    let mut settled = FxHashSet::default();
    let signs = observations.iter_mut().filter_map(Observation::sign_mut);
    let mut to_shrink: Vec<&mut Sign<'_>> = signs
        .filter(|sign| match &sign.symptom {
            Symptom::Settled(cause) => settled.insert(cause.key.clone()),
            // Each try would cost several processes.
            Symptom::Fatal(_) => false,
            _ => *interview.reply(&sign.input) != Reply::TimedOut,
        })
        .collect();
    reduce::shrink(&mut interview, &mut to_shrink)?;
    let witnesses = to_shrink
        .iter()
        .flat_map(|sign| cause::witnesses(isa, sign));
    interview.ask_about(&witnesses.collect::<Vec<_>>())?;

    let verdict = |(input, observation)| match observation {
        Observation::Clear(verdict) => verdict,
        Observation::Sign(sign) => match cause::explain(&interview, &sign) {
            Ok(cause) => Verdict::Finding(Box::new(finding(&interview, input, &sign.input, cause))),
            Err(excuse) => Verdict::Benign(excuse),
        },
    };
    Ok(inputs.iter().zip(observations).map(verdict).collect())
}
