//! The bodies of the cargo-fuzz targets. Each turns any bytes into a case. If a property fails, it
//! stores the shrunk case in the corpus that `WAVECHECK_DB` names, and panics.

use std::env;
use std::path::PathBuf;
use std::sync::{LazyLock, OnceLock};

use arbitrary::Unstructured;

use crate::campaign::{self, Harness, Subject, fuzzed_targets};
use crate::codec::Isa;
use crate::corpus::{self, Corpus, Novelty, Run, Tool};
use crate::finding::Finding;
use crate::generate::Dice;
use crate::oracle::Oracle;
use crate::spec::{Spec, Target};

/// Any bytes decode or are refused, and what decodes survives its round trips.
pub fn decode(data: &[u8]) {
    run(Harness::Decode, None, data);
}

/// Any text assembles or is refused, and what assembles survives its round trips.
pub fn assemble(data: &[u8]) {
    run(Harness::Assemble, None, data);
}

/// A legal instruction survives encoding and decoding, and printing and parsing.
///
/// ```
/// wavecheck::fuzz::round_trip(b"any bytes");
/// ```
pub fn round_trip(data: &[u8]) {
    run(Harness::RoundTrip, None, data);
}

/// The oracle that `WAVECHECK_ORACLE` names, or else `llvm-mc`, agrees with the spec. A finding that
/// the corpus knows is counted, and causes no panic.
pub fn llvm_differential(data: &[u8]) {
    static ORACLE: LazyLock<Oracle> = LazyLock::new(|| {
        let command = env::var("WAVECHECK_ORACLE").unwrap_or_else(|_| "llvm-mc".to_owned());
        Oracle::open(&command).unwrap_or_else(|error| panic!("{error:#}; set WAVECHECK_ORACLE"))
    });
    run(Harness::LlvmDifferential, Some(&ORACLE), data);
}

/// The interpreter and the spec agree on a short program.
pub fn interpreter_against_spec(data: &[u8]) {
    run(Harness::InterpreterAgainstSpec, None, data);
}

/// A spec with a garbled file is read or refused.
pub fn parse_spec(data: &[u8]) {
    run(Harness::ParseSpec, None, data);
}

/// A garbled rule file is read or refused.
pub fn parse_rules(data: &[u8]) {
    run(Harness::ParseRules, None, data);
}

/// A garbled file of any other kind, such as a listing, a code object or a vector, is read or
/// refused.
pub fn parse_files(data: &[u8]) {
    run(Harness::ParseFiles, None, data);
}

fn run(harness: Harness, oracle: Option<&Oracle>, data: &[u8]) {
    let mut data = Unstructured::new(data);
    let findings = pick_subject(&mut data).examine(harness, oracle, data);
    let mut findings = findings.unwrap_or_else(|error| panic!("{error:#}"));
    if findings.is_empty() {
        return;
    }
    let novelties = store(oracle, &mut findings).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        vec![Novelty::New; findings.len()]
    });
    for (finding, novelty) in findings.iter().zip(novelties) {
        if oracle.is_none() || novelty != Novelty::Known {
            let found = &finding.disagreement;
            let evidence = serde_json::json!(found.evidence);
            panic!("finding {}: {}\n{evidence:#}", finding.id(), found.title);
        }
    }
}

fn store(oracle: Option<&Oracle>, findings: &mut [Finding]) -> anyhow::Result<Vec<Novelty>> {
    static RUN: OnceLock<Run> = OnceLock::new();
    let oracles = oracle.map_or(&[][..], std::slice::from_ref);
    let run = RUN.get_or_init(|| campaign::start_run(&Spec::embedded(), 0, oracles));
    let path = env::var_os("WAVECHECK_DB").map_or(corpus::USUAL_PATH.into(), PathBuf::from);
    let mut corpus = Corpus::open_or_create(&path)?;
    let (filing, tool) = (corpus.filing()?, oracle.map_or(Tool::OWN, Tool::from));
    findings.iter_mut().for_each(|it| filing.file(it, &tool));
    corpus.record(run, &tool, findings)
}

/// Each target is set up when it is first picked, and then kept.
fn pick_subject(dice: &mut impl Dice) -> &'static Subject<'static> {
    type Lazy = (Target, OnceLock<Isa>, OnceLock<Subject<'static>>);
    static TARGETS: LazyLock<Vec<Lazy>> = LazyLock::new(|| {
        let lazy = |target| (target, OnceLock::new(), OnceLock::new());
        let targets = fuzzed_targets(&Spec::embedded());
        targets.into_iter().map(lazy).collect()
    });
    let (target, isa, subject) = &TARGETS[dice.below(TARGETS.len() as u32) as usize];
    let new_isa = || Isa::new(Spec::embedded(), target.clone()).expect("the spec is sound");
    subject.get_or_init(|| Subject::new(isa.get_or_init(new_isa)).expect("the spec is sound"))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed, TestError, TestRunner};

    use super::*;

    fn holds(
        cases: u32,
        property: impl Fn(Unstructured<'_>) -> Vec<Finding>,
    ) -> Result<(), TestError<Vec<u8>>> {
        let config = Config {
            cases,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            max_shrink_iters: 0,
            ..Config::default()
        };
        TestRunner::new(config).run(&prop::collection::vec(any::<u8>(), 0..600), |data| {
            let first = property(Unstructured::new(&data)).into_iter().next();
            prop_assert_eq!(first.map(|finding| finding.disagreement), None);
            Ok(())
        })
    }

    #[track_caller]
    fn assert_holds(cases: u32, harness: Harness) {
        let examine = |mut data: Unstructured<'_>| {
            let subject = pick_subject(&mut data);
            subject.examine(harness, None, data).unwrap()
        };
        assert_eq!(holds(cases, examine), Ok(()));
    }

    /// On gfx900, with one piece of the spec's text replaced.
    #[track_caller]
    fn assert_fails(harnesses: &[Harness], old: &str, new: &str) {
        let mut files = Spec::embedded().files().to_vec();
        for file in &mut files {
            file.text = file.text.replace(old, new).into();
        }
        let spec = Arc::new(Spec::parse(files).unwrap());
        let isa = Isa::new(spec.clone(), spec.target("gfx900", "").unwrap()).unwrap();
        let subject = Subject::new(&isa).unwrap();
        for &harness in harnesses {
            let outcome = holds(20_000, |data| subject.examine(harness, None, data).unwrap());
            assert!(outcome.is_err(), "{harness:?}");
        }
    }

    #[test]
    fn any_bytes_are_decoded_or_refused() {
        assert_holds(3000, Harness::Decode);
    }

    #[test]
    fn any_text_is_assembled_or_refused() {
        assert_holds(3000, Harness::Assemble);
    }

    #[test]
    fn instructions_survive_round_trips() {
        assert_holds(3000, Harness::RoundTrip);
    }

    #[test]
    fn the_interpreter_agrees_with_the_spec() {
        assert_holds(150, Harness::InterpreterAgainstSpec);
    }

    #[test]
    fn a_garbled_spec_is_read_or_refused() {
        assert_holds(20, Harness::ParseSpec);
    }

    #[test]
    fn garbled_rules_are_read_or_refused() {
        assert_holds(3000, Harness::ParseRules);
    }

    #[test]
    fn other_garbled_files_are_read_or_refused() {
        assert_holds(500, Harness::ParseFiles);
    }

    #[test]
    fn two_registers_with_one_name_break_the_round_trip() {
        let harnesses = [Harness::Decode, Harness::RoundTrip];
        assert_fails(&harnesses, "107 vcc_hi", "107 vcc_lo");
    }

    #[test]
    fn a_wrong_operator_breaks_the_agreement() {
        let harnesses = [Harness::InterpreterAgainstSpec];
        assert_fails(&harnesses, "if a > b then a", "if a < b then a");
    }
}
