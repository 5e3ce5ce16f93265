//! From what libFuzzer saved of a failure to findings.

use std::sync::Arc;

use anyhow::{Result, bail};
use arbitrary::Unstructured;

use super::crash::shrunk_crash;
use super::harness::{Harness, Subject, fuzzed_targets};
use crate::check;
use crate::codec::Isa;
use crate::finding::{Finding, Outcome};
use crate::generate::Dice;
use crate::oracle::Oracle;
use crate::spec::Spec;

/// What the harness finds in the bytes now. Its work is first tried in another process, since it
/// may be what ended the fuzzer.
pub fn findings_of_artifact(
    spec: &Arc<Spec>,
    harness: Harness,
    oracle: Option<&Oracle>,
    bytes: &[u8],
) -> Result<Vec<Finding>> {
    let (targets, mut data) = (fuzzed_targets(spec), Unstructured::new(bytes));
    let target = &targets[data.below(targets.len() as u32) as usize];
    let rest = data.take_rest();
    let isa = Isa::new(spec.clone(), target.clone())?;
    let subject = Subject::new(&isa)?;
    if let Some(workload) = subject.workload(harness, Unstructured::new(rest)) {
        match check::survives(&workload) {
            Outcome::Agreed => {}
            Outcome::Declined(why) => bail!(why),
            Outcome::Disagreed(found) => {
                return Ok(vec![shrunk_crash(&isa, workload, *found, check::survives)]);
            }
        }
    }
    subject.examine(harness, oracle, Unstructured::new(rest))
}
