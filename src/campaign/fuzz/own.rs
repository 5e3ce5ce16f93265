//! The fuzzers that hold wavecheck against itself.

use std::collections::HashMap;

use anyhow::Result;
use fastrand::Rng;

use super::strand::{Fuzzer, Harvest, Rota};
use crate::campaign::{runnable_forms, shrunk_execution, shrunk_round_trip};
use crate::check::{self, Engine, RoundTrip};
use crate::codec::{Form, Inst, Isa, MOST_WORDS};
use crate::finding::{Disagreement, Finding, Outcome};
use crate::generate::{self, Dice, Program, Style};
use crate::symbolic::Semantics;

/// A batch takes some tens of milliseconds, which is how late a campaign can end.
const INSTRUCTIONS: usize = 1024;
const PROGRAMS: usize = 64;
/// A flipped bit is a far cheaper way to a new instruction than the generator, and it also
/// reaches the bits that mean nothing.
const FLIPS: usize = 48;
/// Of the programs; the others are a single instruction.
const ONE_MIXED_IN: u32 = 4;
/// For each form of an opcode that may be what is wrong in a longer program.
const TRIES_ALONE: usize = 32;
/// Of the tries that fail. On R600 they may have companions of their own.
const SHRINKS_ALONE: usize = 8;

/// Shrinking is slow, so a disagreement like an earlier one is taken for a hit of its finding.
#[derive(Default)]
pub struct Shrunk(HashMap<String, Finding>);

impl Shrunk {
    pub fn finding(
        &mut self,
        found: Disagreement,
        shrink: impl FnOnce() -> Option<Finding>,
    ) -> Option<Finding> {
        if !self.0.contains_key(&found.cause) {
            self.0.insert(found.cause.clone(), shrink()?);
        }
        let mut finding = self.0[&found.cause].clone();
        // Any more are the bystanders that shrinking removes.
        if found.opcodes.len() <= finding.disagreement.opcodes.len() {
            finding.disagreement.opcodes = found.opcodes;
        }
        Some(finding)
    }
}

pub struct RoundTrips<'a> {
    isa: &'a Isa,
    rota: Rota<'a>,
    dice: Rng,
    round_trip: RoundTrip,
    shrunk: Shrunk,
}

impl<'a> RoundTrips<'a> {
    pub fn new(isa: &'a Isa, seed: u64) -> Self {
        RoundTrips {
            isa,
            rota: Rota::new(isa, isa.forms().collect()),
            dice: Rng::with_seed(seed),
            round_trip: RoundTrip::default(),
            shrunk: Shrunk::default(),
        }
    }

    /// Checks the instruction, and the legal ones that flipping one bit after another leads to.
    fn wander_from(&mut self, start: Inst<'a>, harvest: &mut Harvest) {
        self.check(start, &[], harvest);
        let (mut code, size) = ([0; 4 * MOST_WORDS], start.size());
        code[..size].copy_from_slice(&start.bytes());
        for _ in 0..FLIPS {
            let place = self.dice.usize(..8 * size);
            let (byte, bit) = (place / 8, 1 << (place % 8));
            code[byte] ^= bit;
            match self.isa.decode_in(&start.form.clause, &code) {
                Ok(inst) if inst.size() == size => self.check(inst, &code[..size], harvest),
                _ => code[byte] ^= bit,
            }
        }
    }

    fn check(&mut self, inst: Inst<'a>, code: &[u8], harvest: &mut Harvest) {
        harvest.tally.cases += 1;
        if let Outcome::Disagreed(found) = self.round_trip.check(self.isa, &inst, code) {
            let shrink = || shrunk_round_trip(self.isa, inst);
            harvest.findings.extend(self.shrunk.finding(*found, shrink));
        }
    }
}

impl Fuzzer for RoundTrips<'_> {
    fn batch(&mut self) -> Result<Harvest> {
        let mut harvest = Harvest::default();
        for _ in 0..INSTRUCTIONS {
            let (place, form) = self.rota.next();
            if let Some(inst) = generate::instruction(self.isa, form, Style::Any, &mut self.dice) {
                self.rota.cover(place);
                self.wander_from(inst, &mut harvest);
            }
        }
        harvest.tally.coverage = self.rota.coverage();
        Ok(harvest)
    }
}

/// The interpreter against the spec.
pub struct Programs<'a> {
    semantics: &'a Semantics<'a>,
    rota: Rota<'a>,
    dice: Rng,
    shrunk: Shrunk,
}

impl<'a> Programs<'a> {
    pub fn new(semantics: &'a Semantics<'a>, seed: u64) -> Self {
        Programs {
            semantics,
            rota: Rota::new(semantics.isa(), runnable_forms(semantics)),
            dice: Rng::with_seed(seed),
            shrunk: Shrunk::default(),
        }
    }
}

fn compare(semantics: &Semantics<'_>, program: &Program) -> Outcome {
    let (code, start) = (&program.code, &program.machine);
    check::compare_engines(semantics, Engine::Interp, code, start, &program.choices)
}

/// A program may need several instructions to reach the faulty one, or to show its result. If one
/// of its opcodes also fails alone, that is the finding.
fn blame(
    semantics: &Semantics<'_>,
    forms: &[&Form],
    program: &Program,
    dice: &mut Rng,
) -> Option<Finding> {
    let shrunk = |program: &Program| shrunk_execution(semantics, Engine::Interp, program);
    let is_alone = |finding: &Finding| finding.disagreement.opcodes.len() == 1;
    let whole = shrunk(program)?;
    if is_alone(&whole) {
        return Some(whole);
    }
    let is_suspect = |form: &&Form| {
        whole
            .disagreement
            .opcodes
            .iter()
            .any(|id| *id == form.opcode.id)
    };
    let suspects: Vec<&Form> = forms.iter().copied().filter(is_suspect).collect();
    let alone = (suspects.iter().cycle().take(TRIES_ALONE * suspects.len()))
        .filter_map(|&form| generate::random_program(semantics, &[form], 1, dice))
        .filter(|program| matches!(compare(semantics, program), Outcome::Disagreed(_)))
        .take(SHRINKS_ALONE)
        .filter_map(|program| shrunk(&program))
        .find(is_alone);
    Some(alone.unwrap_or(whole))
}

impl Fuzzer for Programs<'_> {
    fn batch(&mut self) -> Result<Harvest> {
        let semantics = self.semantics;
        let mut harvest = Harvest::default();
        for _ in 0..PROGRAMS {
            let single = (!self.dice.one_in(ONE_MIXED_IN)).then(|| self.rota.next());
            let program = match single {
                Some((_, form)) => generate::random_program(semantics, &[form], 1, &mut self.dice),
                None => generate::mixed_program(semantics, &self.rota.forms, &mut self.dice),
            };
            let Some(program) = program else { continue };
            let mut shrink = || blame(semantics, &self.rota.forms, &program, &mut self.dice);
            match compare(semantics, &program) {
                Outcome::Declined(_) => {
                    harvest.tally.unsupported += 1;
                    continue;
                }
                Outcome::Agreed => {}
                // Only shrinking can tell which instruction of several is at fault.
                Outcome::Disagreed(_) if single.is_none() => harvest.findings.extend(shrink()),
                Outcome::Disagreed(found) => {
                    harvest.findings.extend(self.shrunk.finding(*found, shrink));
                }
            }
            harvest.tally.cases += 1;
            if let Some((place, _)) = single {
                self.rota.cover(place);
            }
        }
        harvest.tally.coverage = self.rota.coverage();
        Ok(harvest)
    }
}
