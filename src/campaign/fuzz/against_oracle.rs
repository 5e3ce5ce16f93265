//! The fuzzers that hold an oracle against the spec.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::own::Shrunk;
use super::strand::{Fuzzer, Harvest, Rota};
use crate::campaign::{LARGEST_BATCH, runnable_forms};
use crate::check::differential::{Verdict, judge};
use crate::check::{compare_emulator, fits_protocol};
use crate::codec::{Form, Isa};
use crate::corpus::Coverage;
use crate::finding::{Case, Disagreement, Finding, Input, Outcome};
use crate::generate::{self, Inputs};
use crate::oracle::{Oracle, Stopped};
use crate::shrink;
use crate::state::{Choices, MODE, Register, Vector};
use crate::symbolic::Semantics;

/// The batch that the clock cuts short is lost, so they start small and grow.
const FIRST_BATCH: usize = 250;
const LARGEST_BATCH_OF_PROGRAMS: usize = 1000;
/// Each step of shrinking a program costs a process.
const SHRINKING_TIME: Duration = Duration::from_secs(3);

fn next_size(size: &mut usize, largest: usize) -> usize {
    std::mem::replace(size, largest.min(4 * *size))
}

/// An assembler, a disassembler or both.
pub struct Translation<'a> {
    isa: &'a Isa,
    oracle: &'a Oracle,
    inputs: Inputs<'a>,
    size: usize,
}

impl<'a> Translation<'a> {
    pub fn new(isa: &'a Isa, oracle: &'a Oracle, seed: u64) -> Self {
        Translation {
            isa,
            oracle,
            inputs: Inputs::new(isa, seed),
            size: FIRST_BATCH,
        }
    }
}

impl Fuzzer for Translation<'_> {
    fn batch(&mut self) -> Result<Harvest> {
        let mut inputs = self.inputs.batch(next_size(&mut self.size, LARGEST_BATCH));
        let verdicts = match judge(self.isa, self.oracle, &inputs) {
            // A hang may well be why the time ran out, and must not be lost with its batch.
            Err(error) if error.is::<Stopped>() => {
                let hangs = self.oracle.hangs(self.isa.target());
                inputs.retain(|input| hangs.contains(&input.into()));
                ensure!(!inputs.is_empty(), Stopped);
                judge(self.isa, self.oracle, &inputs)?
            }
            verdicts => verdicts?,
        };
        let mut harvest = Harvest::default();
        for verdict in verdicts {
            match verdict {
                Verdict::Agree => {}
                Verdict::Benign(_) => harvest.tally.benign += 1,
                Verdict::Unsupported(_) => harvest.tally.unsupported += 1,
                Verdict::Finding(finding) => {
                    self.inputs.avoid(&finding);
                    harvest.findings.push(*finding);
                }
            }
        }
        harvest.tally.cases = inputs.len() as u64 - harvest.tally.unsupported;
        let row = |row: generate::Coverage| Coverage {
            target: self.isa.target().processor.to_string(),
            format: row.format,
            covered: row.reached as u32,
            total: row.forms as u32,
        };
        harvest.tally.coverage = self.inputs.coverage().into_iter().map(row).collect();
        Ok(harvest)
    }
}

pub fn emulated_forms<'a>(semantics: &'a Semantics<'a>) -> Vec<&'a Form> {
    let mut forms = runnable_forms(semantics);
    forms.retain(|form| form.is_half() || form.clause == semantics.isa().executable_clause());
    forms.retain(|form| !generate::uses_memory(form) && fits_protocol(semantics, form));
    forms
}

/// An emulator, on one instruction at a time.
pub struct Emulation<'a> {
    semantics: &'a Semantics<'a>,
    oracle: &'a Oracle,
    rota: Rota<'a>,
    dice: Rng,
    shrunk: Shrunk,
    size: usize,
}

impl<'a> Emulation<'a> {
    pub fn new(semantics: &'a Semantics<'a>, oracle: &'a Oracle, seed: u64) -> Self {
        Emulation {
            semantics,
            oracle,
            rota: Rota::new(semantics.isa(), emulated_forms(semantics)),
            dice: Rng::with_seed(seed),
            shrunk: Shrunk::default(),
            size: FIRST_BATCH,
        }
    }
}

impl Fuzzer for Emulation<'_> {
    fn batch(&mut self) -> Result<Harvest> {
        let (semantics, oracle, isa) = (self.semantics, self.oracle, self.semantics.isa());
        let size = next_size(&mut self.size, LARGEST_BATCH_OF_PROGRAMS);
        let case = |_| {
            let (place, form) = self.rota.next();
            let mut program = generate::random_program(semantics, &[form], 1, &mut self.dice)?;
            // The emulator makes its own.
            program.choices = Choices::default();
            let mut vector = program.to_vector(&isa.target().processor);
            vector.init.remove(&Register::Scalar(MODE));
            Some((place, vector))
        };
        let (places, vectors): (Vec<usize>, Vec<Vector>) = (0..size).filter_map(case).unzip();
        let mut outcomes = compare_emulator(semantics, oracle, &vectors)?;
        excuse_misread_code(isa, oracle, &vectors, &mut outcomes)?;
        let mut harvest = Harvest::default();
        for ((place, vector), outcome) in places.into_iter().zip(vectors).zip(outcomes) {
            match outcome {
                Outcome::Declined(_) => {
                    harvest.tally.unsupported += 1;
                    continue;
                }
                Outcome::Agreed => {}
                Outcome::Disagreed(found) => {
                    let shrink = || Some(shrunk_emulation(semantics, oracle, vector, &found));
                    harvest
                        .findings
                        .extend(self.shrunk.finding((*found).clone(), shrink));
                }
            }
            harvest.tally.cases += 1;
            self.rota.cover(place);
        }
        harvest.tally.coverage = self.rota.coverage();
        Ok(harvest)
    }
}

/// An emulator that decodes an instruction wrongly has one fault, which [`Translation`] reports,
/// and not one for each opcode that it then runs wrongly.
fn excuse_misread_code(
    isa: &Isa,
    oracle: &Oracle,
    vectors: &[Vector],
    outcomes: &mut [Outcome],
) -> Result<()> {
    let failed = vectors
        .iter()
        .zip(outcomes)
        .filter(|(_, outcome)| matches!(outcome, Outcome::Disagreed(_)));
    let (codes, outcomes): (Vec<Input>, Vec<&mut Outcome>) = failed
        .map(|(vector, outcome)| (Input::Bytes(vector.code.clone()), outcome))
        .unzip();
    for (verdict, outcome) in judge(isa, oracle, &codes)?.into_iter().zip(outcomes) {
        if matches!(verdict, Verdict::Finding(_)) {
            *outcome = Outcome::Declined("the emulator misreads the instruction".into());
        }
    }
    Ok(())
}

/// As small as it gets in the time, or before the campaign ends.
fn shrunk_emulation(
    semantics: &Semantics<'_>,
    oracle: &Oracle,
    original: Vector,
    found: &Disagreement,
) -> Finding {
    let (start, latest) = (Instant::now(), RefCell::new(found.clone()));
    let fails = |vector: &Vector| {
        if start.elapsed() > SHRINKING_TIME {
            return false;
        }
        match compare_emulator(semantics, oracle, std::slice::from_ref(vector)).as_deref() {
            Ok([Outcome::Disagreed(again)]) if again.cause == found.cause => {
                latest.replace((**again).clone());
                true
            }
            _ => false,
        }
    };
    let smallest = shrink::vector(semantics.isa(), original.clone(), fails);
    Finding {
        original: Case::Emulator(original),
        ..Finding::new(Case::Emulator(smallest), latest.into_inner())
    }
}
