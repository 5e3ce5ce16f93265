//! The bodies of the cargo-fuzz targets. Each turns any bytes into a case, and panics with the
//! shrunk case if a property fails.

use std::sync::{LazyLock, OnceLock};

use arbitrary::Unstructured;

use crate::campaign::{runnable_forms, shrunk_execution, shrunk_round_trip};
use crate::check::{self, Engine};
use crate::codec::{Form, Isa};
use crate::finding::{Finding, Outcome};
use crate::generate::{self, Dice, Style};
use crate::spec::{Spec, Target};
use crate::symbolic::Semantics;

/// An instruction survives encoding and decoding, and printing and parsing.
///
/// ```
/// wavecheck::fuzz::round_trip(b"any bytes");
/// ```
pub fn round_trip(data: &[u8]) {
    let mut data = Unstructured::new(data);
    fail_on(Subject::pick(&mut data).round_trip(data));
}

/// The interpreter and the spec agree on a short program.
pub fn interpreter_against_spec(data: &[u8]) {
    let mut data = Unstructured::new(data);
    fail_on(Subject::pick(&mut data).interpreter_against_spec(data));
}

fn fail_on(finding: Option<Finding>) {
    if let Some(Finding {
        disagreement,
        smallest,
        ..
    }) = finding
    {
        let (evidence, case) = (
            serde_json::json!(disagreement.evidence),
            serde_json::json!(smallest),
        );
        panic!("{}\n{evidence:#}\ncase: {case}", disagreement.title);
    }
}

struct Subject<'a> {
    semantics: Semantics<'a>,
    forms: Vec<&'a Form>,
    runnable: Vec<&'a Form>,
}

impl<'a> Subject<'a> {
    fn new(isa: &'a Isa) -> Self {
        let semantics = Semantics::new(isa).expect("the spec is sound");
        Subject {
            forms: isa.forms().collect(),
            runnable: runnable_forms(&semantics),
            semantics,
        }
    }

    /// Each target is set up when it is first picked, and then kept.
    fn pick(dice: &mut impl Dice) -> &'static Subject<'static> {
        type Lazy = (Target, OnceLock<Isa>, OnceLock<Subject<'static>>);
        static TARGETS: LazyLock<Vec<Lazy>> = LazyLock::new(|| {
            let spec = Spec::embedded();
            let modes = spec
                .representative_processors()
                .into_iter()
                .flat_map(|name| spec.wave_modes(name));
            modes
                .flatten()
                .map(|target| (target, OnceLock::new(), OnceLock::new()))
                .collect()
        });
        let (target, isa, subject) = &TARGETS[dice.below(TARGETS.len() as u32) as usize];
        let new_isa = || Isa::new(Spec::embedded(), target.clone()).expect("the spec is sound");
        subject.get_or_init(|| Subject::new(isa.get_or_init(new_isa)))
    }

    /// Raw bytes also reach what the generator never makes, such as ignored bits.
    fn round_trip(&self, mut data: Unstructured<'_>) -> Option<Finding> {
        let (isa, form) = (self.semantics.isa(), data.pick(&self.forms));
        let inst = if data.one_in(2) {
            isa.decode_in(&form.clause, data.take_rest()).ok()?
        } else {
            generate::instruction(isa, form, Style::Any, &mut data)?
        };
        (check::round_trip(isa, &inst) != Outcome::Agreed).then(|| shrunk_round_trip(isa, inst))?
    }

    fn interpreter_against_spec(&self, mut data: Unstructured<'_>) -> Option<Finding> {
        let program = generate::mixed_program(self.semantics.isa(), &self.runnable, &mut data)?;
        let generate::Program {
            code,
            waves,
            choices,
        } = &program;
        match check::compare_engines(&self.semantics, Engine::Interp, code, waves, choices) {
            Outcome::Disagreed(_) => shrunk_execution(&self.semantics, Engine::Interp, &program),
            Outcome::Agreed | Outcome::Declined(_) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed, TestError, TestRunner};

    use super::*;

    fn holds(property: impl Fn(&[u8]) -> Option<Finding>) -> Result<(), TestError<Vec<u8>>> {
        let config = Config {
            cases: 3000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            max_shrink_iters: 0,
            ..Config::default()
        };
        TestRunner::new(config).run(&prop::collection::vec(any::<u8>(), 0..600), |data| {
            prop_assert_eq!(property(&data).map(|finding| finding.disagreement), None);
            Ok(())
        })
    }

    fn gfx900_with(old: &str, new: &str) -> Isa {
        let mut files = Spec::embedded().files().to_vec();
        for file in &mut files {
            file.text = file.text.replace(old, new).into();
        }
        let spec = Arc::new(Spec::parse(files).unwrap());
        Isa::new(spec.clone(), spec.target("gfx900", "").unwrap()).unwrap()
    }

    #[test]
    fn instructions_survive_round_trips() {
        let outcome = holds(|data| {
            let mut data = Unstructured::new(data);
            Subject::pick(&mut data).round_trip(data)
        });
        assert_eq!(outcome, Ok(()));
    }

    #[test]
    fn the_interpreter_agrees_with_the_spec() {
        let outcome = holds(|data| {
            let mut data = Unstructured::new(data);
            Subject::pick(&mut data).interpreter_against_spec(data)
        });
        assert_eq!(outcome, Ok(()));
    }

    #[test]
    fn two_registers_with_one_name_break_the_round_trip() {
        let isa = gfx900_with("107 vcc_hi", "107 vcc_lo");
        let subject = Subject::new(&isa);
        assert!(holds(|data| subject.round_trip(Unstructured::new(data))).is_err());
    }

    #[test]
    fn a_wrong_operator_breaks_the_agreement() {
        let isa = gfx900_with("if a > b then a", "if a < b then a");
        let subject = Subject::new(&isa);
        assert!(holds(|data| subject.interpreter_against_spec(Unstructured::new(data))).is_err());
    }
}
