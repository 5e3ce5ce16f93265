//! `check`'s work on one target.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};

use fastrand::Rng;
use rayon::prelude::*;
use rustc_hash::FxHasher;
use serde::Serialize;
use wildmatch::WildMatch;

use crate::check::{self, Ambiguity, Engine};
use crate::codec::{Form, Inst, Isa};
use crate::finding::{Case, Finding, Outcome};
use crate::generate::{self, Dice, Program, Style};
use crate::shrink;
use crate::state::{EXEC, Vector, Wave};
use crate::symbolic::Semantics;

/// Cases for each form. A vector case has a value for each lane, so it needs fewer.
const ROUND_TRIPS: u32 = 12;
const SCALAR_STATES: u32 = 64;
const VECTOR_STATES: u32 = 8;
/// Opcodes that use memory share most of their semantics, and so their cases.
const MEMORY_STATES: u32 = 16;
/// R600 has two targets, and one fetch or write stands for dozens of formats or operations.
const R600_TRANSFER_STATES: u32 = 40;
/// An opcode has so many times as many where it is first met, since it may be on few targets.
const FIRST_MEETING: u32 = 6;
/// Where it is met again, it has one in so many of its boundary cases.
const BOUNDARY_STRIDE: usize = 3;
/// Drawn besides, until one is not declined.
const SPARE_STATES: u32 = 200;
const SOLVER_STATES: u32 = 1;
/// Cases for each target, of several instructions on several waves.
const PROGRAMS: u32 = 200;

#[derive(Debug, Default, Serialize)]
pub struct Tally {
    pub opcodes: usize,
    pub forms: usize,
    pub round_trips: u64,
    /// Those that `--deep` tried.
    pub words: u64,
    /// The opcodes that have semantics and were run on both engines.
    pub executed: usize,
    pub states: u64,
    /// The active lanes in those states.
    pub lanes: u64,
    pub solver_states: u64,
    pub proofs: u64,
    /// What should have been checked and could not be.
    pub unchecked: Vec<String>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

pub struct TargetCheck<'a> {
    pub semantics: &'a Semantics<'a>,
    pub seed: u64,
    /// Multiplies the number of random cases.
    pub effort: u32,
    /// The opcodes, by declaration, that no earlier target has had.
    pub first_met: &'a BTreeSet<usize>,
    pub only: &'a [String],
    pub only_engines: bool,
}

impl Tally {
    pub fn cases(&self) -> u64 {
        self.round_trips + self.states + self.solver_states
    }

    pub(super) fn merge(mut self, other: Tally) -> Tally {
        self.opcodes += other.opcodes;
        self.forms += other.forms;
        self.round_trips += other.round_trips;
        self.words += other.words;
        self.executed += other.executed;
        self.states += other.states;
        self.lanes += other.lanes;
        self.solver_states += other.solver_states;
        self.proofs += other.proofs;
        self.unchecked.extend(other.unchecked);
        self.findings.extend(other.findings);
        self
    }

    /// Shrinking is slow, so later failures of the same kind only count as hits.
    pub(super) fn note(&mut self, kind: &str, shrunk: impl FnOnce() -> Option<Finding>) {
        match self
            .findings
            .iter_mut()
            .find(|finding| finding.smallest.kind() == kind)
        {
            Some(first) => first.hits += 1,
            None => self.findings.extend(shrunk()),
        }
    }
}

impl TargetCheck<'_> {
    pub fn run(&self) -> Tally {
        let opcodes = forms_by_opcode(self.isa(), self.only);
        let each_opcode = || {
            opcodes
                .par_iter()
                .map(|(_, forms)| self.opcode(forms))
                .reduce(Tally::default, Tally::merge)
        };
        if !self.only.is_empty() {
            return each_opcode();
        }
        let (tally, proofs) = rayon::join(each_opcode, || self.ambiguity());
        // A fault in one opcode would come back as the fault of every program that has it.
        let programs = if tally.findings.is_empty() {
            self.programs()
        } else {
            Tally::default()
        };
        tally.merge(proofs).merge(programs)
    }

    fn isa(&self) -> &Isa {
        self.semantics.isa()
    }

    /// Each piece of work has a stream of its own, so that threads do not change the cases.
    fn dice(&self, purpose: &str) -> Rng {
        let mut hasher = FxHasher::default();
        (self.seed, self.isa().target().to_string(), purpose).hash(&mut hasher);
        Rng::with_seed(hasher.finish())
    }

    fn ambiguity(&self) -> Tally {
        let mut tally = Tally::default();
        let clauses: BTreeSet<&str> = self
            .isa()
            .forms()
            .map(|form| form.clause.as_str())
            .collect();
        for clause in clauses {
            match check::find_ambiguity(self.isa(), clause) {
                Ambiguity::ProvedAbsent => tally.proofs += 1,
                Ambiguity::Found(finding) => tally.findings.push(*finding),
                Ambiguity::Unknown(why) => tally
                    .unchecked
                    .push(format!("that no word decodes two ways: {why}")),
            }
        }
        tally
    }

    fn opcode(&self, forms: &[&Form]) -> Tally {
        let (first, mut tally) = (
            plainest(forms),
            Tally {
                opcodes: 1,
                forms: forms.len(),
                ..Tally::default()
            },
        );
        let dice = &mut self.dice(&first.opcode.id);
        for form in forms.iter().filter(|_| !self.only_engines) {
            self.round_trips(form, dice, &mut tally);
        }
        if self.semantics.meaning(first).is_err() {
            return tally;
        }
        let mut declined = None;
        for program in self.cases(forms) {
            declined = self
                .compare(Engine::Interp, &program, &mut tally)
                .or(declined);
        }
        for _ in 0..SPARE_STATES {
            if tally.states == 0
                && let Some(program) = generate::random_program(self.semantics, &[first], 1, dice)
            {
                self.compare(Engine::Interp, &program, &mut tally);
            }
        }
        if tally.states == 0 {
            tally
                .unchecked
                .push(declined.unwrap_or_else(|| format!("{} was never run", first.mnemonic)));
            return tally;
        }
        tally.executed = 1;
        if !self.only_engines && self.first_met.contains(&first.opcode.declaration) {
            let wanted = u64::from(SOLVER_STATES * self.effort);
            for _ in 0..16 * wanted {
                if tally.solver_states < wanted
                    && let Some(program) =
                        generate::random_program(self.semantics, &[dice.pick(forms)], 1, dice)
                {
                    self.compare(Engine::Smt, &program.thinned(dice), &mut tally);
                }
            }
        }
        tally
    }

    /// What the interpreter and the spec are given for one opcode.
    fn cases<'f>(&'f self, forms: &'f [&'f Form]) -> impl Iterator<Item = Program> + 'f {
        let first = plainest(forms);
        let mut dice = self.dice(&format!("states of {}", first.opcode.id));
        let boundaries = generate::boundary_programs(self.isa(), first, &mut dice);
        let subject = &self.isa().spec().opcodes()[first.opcode.declaration].subject;
        let states = if generate::uses_memory(first) {
            MEMORY_STATES
        } else if self.isa().is_r600() && subject == "memory" && !first.clause.contains("alu") {
            R600_TRANSFER_STATES
        } else if first.opcode.is_vector {
            VECTOR_STATES
        } else {
            SCALAR_STATES
        };
        let (times, stride) = match self.first_met.contains(&first.opcode.declaration) {
            true => (FIRST_MEETING, 1),
            false => (1, BOUNDARY_STRIDE),
        };
        let boundaries = (boundaries.into_iter().skip(dice.usize(..stride))).step_by(stride);
        let repeated = (0..states * times * self.effort).flat_map(move |_| forms);
        let random = repeated.filter_map(move |form| {
            generate::random_program(self.semantics, &[form], 1, &mut dice)
        });
        boundaries.chain(random)
    }

    /// Whether the interpreter and the spec disagree on any of the opcode's cases, or none of them
    /// runs. `check` reports either.
    pub(super) fn complains(&self, forms: &[&Form]) -> bool {
        let mut has_run = false;
        for case in self.cases(forms) {
            let (code, machine, choices) = (&case.code, &case.machine, &case.choices);
            match check::compare_engines(self.semantics, Engine::Interp, code, machine, choices) {
                Outcome::Disagreed(_) => return true,
                Outcome::Agreed => has_run = true,
                Outcome::Declined(_) => {}
            }
        }
        !has_run && self.opcode(forms).executed == 0
    }

    fn round_trips(&self, form: &Form, dice: &mut Rng, tally: &mut Tally) {
        let before = tally.round_trips;
        for _ in 0..ROUND_TRIPS * self.effort {
            if let Some(inst) = generate::instruction(self.isa(), form, Style::Any, dice) {
                tally.round_trips += 1;
                if check::round_trip(self.isa(), &inst) != Outcome::Agreed {
                    tally.note("round-trip", || shrunk_round_trip(self.isa(), inst));
                }
            }
        }
        if tally.round_trips == before {
            tally.unchecked.push(format!(
                "no legal {} was found in the form {}",
                form.mnemonic, form.name
            ));
        }
    }

    fn programs(&self) -> Tally {
        let (mut tally, dice) = (Tally::default(), &mut self.dice("programs"));
        let forms = runnable_forms(self.semantics);
        for _ in 0..if forms.is_empty() {
            0
        } else {
            PROGRAMS * self.effort
        } {
            if let Some(program) = generate::mixed_program(self.semantics, &forms, dice) {
                self.compare(Engine::Interp, &program, &mut tally);
            }
        }
        tally
    }

    /// Gives the reason if the case was declined.
    fn compare(&self, engine: Engine, program: &Program, tally: &mut Tally) -> Option<String> {
        let Program {
            code,
            machine,
            choices,
        } = program;
        match check::compare_engines(self.semantics, engine, code, machine, choices) {
            Outcome::Declined(reason) => return Some(reason),
            Outcome::Agreed => {}
            Outcome::Disagreed(_) => {
                let kind = if engine == Engine::Smt {
                    "solver"
                } else {
                    "interpreter"
                };
                tally.note(kind, || shrunk_execution(self.semantics, engine, program));
            }
        }
        if engine == Engine::Smt {
            tally.solver_states += 1;
        } else {
            let active = |wave: &Wave| (wave.pair(EXEC) << (64 - wave.size)).count_ones();
            tally.states += 1;
            tally.lanes += u64::from(machine.waves.iter().map(active).sum::<u32>());
        }
        None
    }
}

fn plainest<'f>(forms: &[&'f Form]) -> &'f Form {
    let whole = forms.iter().find(|form| !form.is_half());
    whole.unwrap_or(&forms[0])
}

/// The selected opcodes, by declaration.
pub(super) fn forms_by_opcode<'a>(isa: &'a Isa, only: &[String]) -> BTreeMap<usize, Vec<&'a Form>> {
    let mut opcodes: BTreeMap<usize, Vec<&Form>> = BTreeMap::new();
    for form in isa.forms().filter(|form| is_selected(only, form)) {
        opcodes
            .entry(form.opcode.declaration)
            .or_default()
            .push(form);
    }
    opcodes
}

/// Whether a pattern matches its mnemonic or the spec's name for it. With no pattern, all match.
pub fn is_selected(patterns: &[String], form: &Form) -> bool {
    let names = [&form.opcode.mnemonic, &form.opcode.id];
    let matches = |pattern: &String| {
        let pattern = WildMatch::new_case_insensitive(pattern);
        names.iter().any(|name| pattern.matches(name))
    };
    patterns.is_empty() || patterns.iter().any(matches)
}

/// The forms whose plainest instruction the spec runs.
pub fn runnable_forms<'a>(semantics: &Semantics<'a>) -> Vec<&'a Form> {
    let is_plain = |form: &&Form| Inst::new(form, form.blank).modifiers().next().is_none();
    semantics
        .isa()
        .forms()
        .filter(|form| semantics.meaning(form).is_ok())
        .filter(is_plain)
        .collect()
}

/// `None` if the instruction survives its round trips.
pub fn shrunk_round_trip(isa: &Isa, inst: Inst<'_>) -> Option<Finding> {
    let case =
        |inst: &Inst<'_>| Case::RoundTrip(check::encoded(isa, &inst.form.clause, inst.bytes()));
    let smallest =
        shrink::instruction(inst, |inst| check::round_trip(isa, inst) != Outcome::Agreed);
    finding(
        check::round_trip(isa, &smallest),
        case(&smallest),
        case(&inst),
    )
}

/// `None` if the engine agrees with the spec.
pub fn shrunk_execution(
    semantics: &Semantics<'_>,
    engine: Engine,
    program: &Program,
) -> Option<Finding> {
    let processor = &semantics.isa().target().processor;
    shrunk_vector(semantics, engine, program.to_vector(processor))
}

pub(super) fn shrunk_vector(
    semantics: &Semantics<'_>,
    engine: Engine,
    original: Vector,
) -> Option<Finding> {
    let case = if engine == Engine::Smt {
        Case::Solver
    } else {
        Case::Interpreter
    };
    let outcome = |vector: &Vector| check::replay(semantics, &case(vector.clone()));
    let fails = |vector: &Vector| matches!(outcome(vector), Outcome::Disagreed(_));
    let smallest = shrink::vector(semantics.isa(), original.clone(), fails);
    finding(outcome(&smallest), case(smallest), case(original))
}

fn finding(outcome: Outcome, smallest: Case, original: Case) -> Option<Finding> {
    match outcome {
        Outcome::Disagreed(disagreement) => Some(Finding {
            original,
            ..Finding::new(smallest, *disagreement)
        }),
        Outcome::Agreed | Outcome::Declined(_) => None,
    }
}
