//! The spec against another assembler or disassembler, compared by meaning.
//!
//! An input is examined for a symptom, shrunk while that stays, traced to the plainest symptom of
//! the same fault, and only then given its cause. So the cause depends on what the fault needs, and
//! not on whatever else the input happened to hold.

mod cause;
mod constant;
mod evidence;
mod excess;
mod illegal;
mod interview;
mod misread;
mod naming;
mod reduce;
mod root;
mod scope;
mod symptom;

use anyhow::Result;
use rustc_hash::FxHashMap;

use crate::codec::{Isa, MAIN_CLAUSE};
use crate::finding::{Evidence, Finding, Input};
use crate::oracle::Oracle;
use evidence::finding;
use interview::Interview;
use symptom::{Observation, Sign};

/// Raise this with any change that gives some input another key, so that corpora follow it.
pub const KEY_SCHEME: u32 = 3;

#[derive(Clone, Debug)]
pub enum Verdict {
    Agree,
    /// The two differ in a way that harms nobody.
    Benign(&'static str),
    /// One of the two cannot say.
    Unsupported(String),
    Finding(Box<Finding>),
}

/// A verdict for each input. The oracle is asked a few dozen times at most, however many there are.
pub fn judge(isa: &Isa, oracle: &Oracle, inputs: &[Input]) -> Result<Vec<Verdict>> {
    if isa.executable_clause() != MAIN_CLAUSE {
        let why = "an R600 word means nothing outside its clause".to_owned();
        return Ok(vec![Verdict::Unsupported(why); inputs.len()]);
    }
    let mut interview = Interview::new(isa, oracle);
    interview.ask_about(inputs)?;
    let mut observations: Vec<Observation<'_>> =
        inputs.iter().map(|i| interview.observe(i)).collect();
    let signs = observations.iter_mut().filter_map(Observation::sign_mut);
    reduce::shrink_all(&mut interview, signs.collect())?;

    let signs = observations.iter_mut().filter_map(Observation::sign_mut);
    let mut roots: FxHashMap<Input, Sign<'_>> = FxHashMap::default();
    for sign in signs {
        roots
            .entry(sign.input.clone())
            .or_insert_with(|| sign.clone());
    }
    root::trace(&mut interview, roots.values_mut().collect())?;
    let witnesses = roots.values().flat_map(|root| interview.witnesses(root));
    let witnesses: Vec<Input> = witnesses.collect();
    interview.ask_about(&witnesses)?;
    let explain = |(input, root)| (input, (root, cause::explain(&interview, root)));
    let causes: FxHashMap<&Input, _> = roots.iter().map(explain).collect();

    let verdict = |(input, observation)| match observation {
        Observation::Clear(verdict) => verdict,
        Observation::Sign(sign) => match causes[&sign.input].clone() {
            (root, Ok(cause)) => {
                Verdict::Finding(Box::new(finding(&interview, input, &sign, root, cause)))
            }
            (_, Err(excuse)) => Verdict::Benign(excuse),
        },
    };
    Ok(inputs.iter().zip(observations).map(verdict).collect())
}

/// For each input, whether the oracle still does to it just what the evidence says.
pub fn is_unchanged(isa: &Isa, oracle: &Oracle, past: &[(Input, &Evidence)]) -> Result<Vec<bool>> {
    let mut interview = Interview::new(isa, oracle);
    interview.ask_about(past.iter().map(|(input, _)| input))?;
    let is_same = |(input, then): &(Input, &Evidence)| {
        evidence::conduct(&evidence::evidence(&interview, input)) == evidence::conduct(then)
    };
    Ok(past.iter().map(is_same).collect())
}
