//! A campaign's jobs, and the strands that do them.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rustc_hash::FxHasher;

use super::against_oracle::{Emulation, Translation, emulated_forms};
use super::own::{Programs, RoundTrips};
use crate::campaign::runnable_forms;
use crate::codec::{Form, Isa, MAIN_CLAUSE};
use crate::corpus::{Coverage, Tool};
use crate::finding::Finding;
use crate::oracle::Oracle;
use crate::symbolic::Semantics;

/// One check on one target.
pub struct Job {
    pub target: String,
    /// The kind of its findings.
    pub kind: &'static str,
    pub tool: Tool,
}

#[derive(Default)]
pub struct Tally {
    /// Those that got a verdict.
    pub cases: u64,
    pub benign: u64,
    pub unsupported: u64,
    /// Summed over the threads.
    pub time: Duration,
    /// In order of format. Of several strands, the best.
    pub coverage: Vec<Coverage>,
}

#[derive(Default)]
pub struct Harvest {
    pub tally: Tally,
    pub findings: Vec<Finding>,
}

/// Makes cases and judges them. Its memory must not grow with their number.
pub trait Fuzzer: Send {
    fn batch(&mut self) -> Result<Harvest>;
}

pub struct Strand<'a> {
    pub job: usize,
    pub spent: Duration,
    fuzzer: Box<dyn Fuzzer + 'a>,
}

#[derive(Clone, Copy)]
enum Check<'a> {
    RoundTrip,
    Interpreter,
    Translation(&'a Oracle),
    Emulation(&'a Oracle),
}

/// The jobs, and at least as many strands as threads.
pub fn plan<'a>(
    targets: &'a [Semantics<'a>],
    oracles: &'a [Oracle],
    seed: u64,
    threads: usize,
) -> Result<(Vec<Job>, Vec<Strand<'a>>)> {
    let mut checks = Vec::new();
    for semantics in targets {
        let can_run = || !runnable_forms(semantics).is_empty();
        if oracles.is_empty() {
            checks.push((semantics, Check::RoundTrip));
            checks.extend(can_run().then_some((semantics, Check::Interpreter)));
        }
        for oracle in oracles {
            let can = oracle.abilities(semantics.isa().target())?;
            // R600's bytes mean nothing without their clause, which the protocol does not carry.
            let is_gcn = semantics.isa().executable_clause() == MAIN_CLAUSE;
            if is_gcn && (can.assemble || can.disassemble) {
                checks.push((semantics, Check::Translation(oracle)));
            }
            if can.execute && !emulated_forms(semantics).is_empty() {
                checks.push((semantics, Check::Emulation(oracle)));
            }
        }
    }
    ensure!(
        !checks.is_empty(),
        "there is nothing that the oracles can be asked"
    );
    let jobs: Vec<Job> = checks.iter().map(|(s, check)| check.job(s.isa())).collect();
    let mut strands = Vec::new();
    for copy in 0..threads.div_ceil(checks.len()) {
        for (job, (semantics, check)) in checks.iter().enumerate() {
            let mut hasher = FxHasher::default();
            (seed, &jobs[job].target, jobs[job].kind, copy).hash(&mut hasher);
            strands.push(Strand {
                job,
                spent: Duration::ZERO,
                fuzzer: check.fuzzer(semantics, hasher.finish()),
            });
        }
    }
    Ok((jobs, strands))
}

impl<'a> Check<'a> {
    fn job(self, isa: &Isa) -> Job {
        let (kind, tool) = match self {
            Check::RoundTrip => ("round-trip", Tool::OWN),
            Check::Interpreter => ("interpreter", Tool::OWN),
            Check::Translation(oracle) => ("oracle", oracle.into()),
            Check::Emulation(oracle) => ("emulator", oracle.into()),
        };
        let target = isa.target().to_string();
        Job { target, kind, tool }
    }

    fn fuzzer(self, semantics: &'a Semantics<'a>, seed: u64) -> Box<dyn Fuzzer + 'a> {
        match self {
            Check::RoundTrip => Box::new(RoundTrips::new(semantics.isa(), seed)),
            Check::Interpreter => Box::new(Programs::new(semantics, seed)),
            Check::Translation(oracle) => Box::new(Translation::new(semantics.isa(), oracle, seed)),
            Check::Emulation(oracle) => Box::new(Emulation::new(semantics, oracle, seed)),
        }
    }
}

impl Strand<'_> {
    pub fn take_turn(&mut self) -> Result<Harvest> {
        let start = Instant::now();
        let mut harvest = self.fuzzer.batch()?;
        harvest.tally.time = start.elapsed();
        self.spent += harvest.tally.time;
        Ok(harvest)
    }
}

impl Tally {
    pub fn add(&mut self, other: Tally) {
        self.cases += other.cases;
        self.benign += other.benign;
        self.unsupported += other.unsupported;
        self.time += other.time;
        if other.forms().0 > self.forms().0 {
            self.coverage = other.coverage;
        }
    }

    /// How many were tried, and how many there are.
    pub fn forms(&self) -> (u32, u32) {
        let add = |(covered, total), c: &Coverage| (covered + c.covered, total + c.total);
        self.coverage.iter().fold((0, 0), add)
    }
}

impl fmt::Display for Job {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {} ({})", self.target, self.kind, self.tool)
    }
}

/// Goes round some forms in turn, and remembers which have had a case.
pub struct Rota<'a> {
    isa: &'a Isa,
    pub forms: Vec<&'a Form>,
    is_covered: Vec<bool>,
    next: usize,
    has_grown: bool,
}

impl<'a> Rota<'a> {
    /// There is at least one form.
    pub fn new(isa: &'a Isa, forms: Vec<&'a Form>) -> Self {
        Rota {
            isa,
            is_covered: vec![false; forms.len()],
            forms,
            next: 0,
            has_grown: false,
        }
    }

    /// A form, and its place for [`Rota::cover`].
    pub fn next(&mut self) -> (usize, &'a Form) {
        let place = self.next;
        self.next = (place + 1) % self.forms.len();
        (place, self.forms[place])
    }

    pub fn cover(&mut self, place: usize) {
        self.has_grown |= !std::mem::replace(&mut self.is_covered[place], true);
    }

    /// Empty if it is the same as last time.
    pub fn coverage(&mut self) -> Vec<Coverage> {
        if !std::mem::take(&mut self.has_grown) {
            return Vec::new();
        }
        let mut formats: BTreeMap<&str, (u32, u32)> = BTreeMap::new();
        for (form, is_covered) in self.forms.iter().zip(&self.is_covered) {
            let (covered, total) = formats.entry(&form.format).or_default();
            *covered += u32::from(*is_covered);
            *total += 1;
        }
        let row = |(format, (covered, total)): (&str, _)| Coverage {
            target: self.isa.target().processor.to_string(),
            format: format.to_owned(),
            covered,
            total,
        };
        formats.into_iter().map(row).collect()
    }
}
