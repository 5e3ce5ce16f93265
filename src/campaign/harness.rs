//! What each cargo-fuzz target makes of a fuzzer's bytes. The targets and `corpus import` share
//! this, so that an artifact means the same to both.

use std::sync::OnceLock;

use anyhow::Result;
use arbitrary::Unstructured;

use super::formats::garbled_file;
use super::target::{runnable_forms, shrunk_round_trip};
use super::workload::perform;
use crate::check::{self, differential};
use crate::codec::{Form, Inst, Isa};
use crate::finding::{Finding, Input, Job, Outcome, Workload};
use crate::generate::{self, Dice, Style, garbled};
use crate::oracle::Oracle;
use crate::spec::{File, Spec, Target};
use crate::symbolic::Semantics;

/// An oracle costs a process for each call, so one input of the fuzzer's holds many of its.
const MOST_ORACLE_INPUTS: usize = 64;

/// By the name of its fuzz target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Harness {
    Decode,
    Assemble,
    RoundTrip,
    LlvmDifferential,
    InterpreterAgainstSpec,
    ParseSpec,
    ParseRules,
    ParseFiles,
}

/// A target, ready to be fuzzed.
pub struct Subject<'a> {
    semantics: Semantics<'a>,
    forms: OnceLock<Vec<&'a Form>>,
    runnable: OnceLock<Vec<&'a Form>>,
}

/// The first of a fuzzer's bytes picks one of these.
pub fn fuzzed_targets(spec: &Spec) -> Vec<Target> {
    let processors = spec.representative_processors().into_iter();
    let modes = processors.flat_map(|name| spec.wave_modes(name));
    modes.flatten().collect()
}

impl<'a> Subject<'a> {
    pub fn new(isa: &'a Isa) -> Result<Self> {
        Ok(Subject {
            semantics: Semantics::new(isa)?,
            forms: OnceLock::new(),
            runnable: OnceLock::new(),
        })
    }

    /// The shrunk findings. Only the differential harness needs an oracle.
    pub fn examine(
        &self,
        harness: Harness,
        oracle: Option<&Oracle>,
        mut data: Unstructured<'_>,
    ) -> Result<Vec<Finding>> {
        let isa = self.semantics.isa();
        let finding = match (harness, oracle) {
            (Harness::LlvmDifferential, Some(oracle)) => return self.differ(oracle, data),
            // From the instruction itself, in case its bytes do not decode.
            (Harness::RoundTrip, _) => (self.instruction(&mut data))
                .filter(|inst| check::round_trip(isa, inst) != Outcome::Agreed)
                .and_then(|inst| shrunk_round_trip(isa, inst)),
            _ => (self.job(harness, data)).and_then(|job| perform(&self.semantics, &job)),
        };
        Ok(Vec::from_iter(finding))
    }

    /// The work that `examine` gives wavecheck itself, in a form that can be stored.
    pub fn workload(&self, harness: Harness, data: Unstructured<'_>) -> Option<Workload> {
        let target = self.semantics.isa().target();
        Some(Workload {
            target: target.processor.to_string(),
            mattr: target.attributes(),
            job: self.job(harness, data)?,
        })
    }

    fn job(&self, harness: Harness, mut data: Unstructured<'_>) -> Option<Job> {
        let (isa, dice) = (self.semantics.isa(), &mut data);
        Some(match harness {
            Harness::Decode => Job::Decode {
                clause: dice.pick(self.forms()).clause.to_string(),
                bytes: data.take_rest().to_vec(),
            },
            Harness::RoundTrip => {
                let inst = self.instruction(dice)?;
                let (clause, bytes) = (inst.form.clause.to_string(), inst.bytes());
                Job::Decode { clause, bytes }
            }
            Harness::Assemble if dice.one_in(4) => {
                Job::Assemble(String::from_utf8_lossy(data.take_rest()).into_owned())
            }
            Harness::Assemble => Job::Assemble(garbled(&self.instruction(dice)?.to_string(), dice)),
            Harness::InterpreterAgainstSpec => {
                let runnable = self
                    .runnable
                    .get_or_init(|| runnable_forms(&self.semantics));
                let program = generate::mixed_program(&self.semantics, runnable, dice)?;
                Job::Execute(Box::new(program.to_vector(&isa.target().processor)))
            }
            Harness::ParseSpec => {
                let file = pick_file(isa.spec(), ".isa", dice)?;
                let (path, text) = (file.path.clone(), garbled(&file.text, dice));
                Job::ReadSpec { path, text }
            }
            Harness::ParseRules => {
                Job::ReadRules(garbled(&pick_file(isa.spec(), ".rules", dice)?.text, dice))
            }
            Harness::ParseFiles => {
                let (format, bytes) = garbled_file(dice);
                let format = format.to_owned();
                Job::ReadFile { format, bytes }
            }
            Harness::LlvmDifferential => return None,
        })
    }

    fn differ(&self, oracle: &Oracle, mut data: Unstructured<'_>) -> Result<Vec<Finding>> {
        let isa = self.semantics.isa();
        if !oracle.knows(isa.target())? {
            return Ok(Vec::new());
        }
        let mut inputs = Vec::new();
        for _ in 0..MOST_ORACLE_INPUTS {
            if !data.is_empty() {
                inputs.extend(self.oracle_input(&mut data));
            }
        }
        let finding = |verdict| match verdict {
            differential::Verdict::Finding(finding) => Some(*finding),
            _ => None,
        };
        let verdicts = differential::judge(isa, oracle, &inputs)?;
        Ok(verdicts.into_iter().filter_map(finding).collect())
    }

    /// A legal instruction as text or as bytes, and those perhaps with one bit flipped.
    fn oracle_input(&self, dice: &mut impl Dice) -> Option<Input> {
        let inst = self.instruction(dice)?;
        if dice.one_in(2) {
            return Some(Input::Text(inst.to_string()));
        }
        let mut bytes = inst.bytes();
        if dice.one_in(2) {
            let bit = dice.below(8 * bytes.len() as u32) as usize;
            bytes[bit / 8] ^= 1 << (bit % 8);
        }
        Some(Input::Bytes(bytes))
    }

    fn instruction(&self, dice: &mut impl Dice) -> Option<Inst<'a>> {
        let form = dice.pick(self.forms());
        generate::instruction(self.semantics.isa(), form, Style::Any, dice)
    }

    fn forms(&self) -> &[&'a Form] {
        let isa = self.semantics.isa();
        self.forms.get_or_init(|| isa.forms().collect())
    }
}

fn pick_file<'s>(spec: &'s Spec, ending: &str, dice: &mut impl Dice) -> Option<&'s File> {
    let files = spec.files().iter();
    let files: Vec<&File> = files.filter(|file| file.path.ends_with(ending)).collect();
    (!files.is_empty()).then(|| dice.pick(&files))
}
