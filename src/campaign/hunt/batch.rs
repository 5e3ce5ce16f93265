//! One batch: functions that one start of llc compiles, and what becomes of each.

use std::collections::BTreeMap;

use anyhow::Result;
use fastrand::Rng;
use serde::Serialize;

use super::triage::Triage;
use super::{Delivery, Ground, Hunt};
use crate::check::Built;
use crate::generate::Dice;
use crate::generate::ir::{self, Repertoire, Wrapper};
use crate::ir::Function;
use crate::prove::Verdict;
use crate::prove::function::Effort;

const SIZE: usize = 48;
/// A proof finds what few inputs show, but costs several tests.
const BATCHES_FOR_PROOF: u32 = 6;
/// Where GlobalISel gives up, which is no news, llc then falls back on SelectionDAG.
pub const GLOBAL_ISEL: [&str; 2] = ["-global-isel", "-global-isel-abort=0"];

#[derive(Clone, Copy)]
pub struct Population {
    pub is_plain: bool,
    /// `None` for any.
    pub wrapper: Option<Wrapper>,
}

impl Population {
    pub fn function(&self, index: usize, repertoire: &Repertoire, dice: &mut Rng) -> Function {
        use Wrapper::*;
        let wrapper = match self.wrapper {
            _ if repertoire.is_r600 => Kernel,
            Some(wrapper) => wrapper,
            None => dice.pick(&[Function, Function, Function, Shader, Kernel]),
        };
        match self.is_plain {
            true => ir::plain(&format!("f{index}"), index, wrapper, dice),
            false => ir::aimed(&format!("f{index}"), wrapper, repertoire, dice),
        }
    }
}

#[derive(Default, Serialize)]
pub struct Score {
    pub functions: u64,
    pub proved: u64,
    pub refuted: u64,
    pub crashed: u64,
    /// How many were neither tested nor proved, for each reason.
    pub reasons: BTreeMap<String, u64>,
}

impl Score {
    pub fn unsupported(&self) -> u64 {
        self.reasons.values().sum()
    }

    pub fn add(&mut self, other: Score) {
        self.functions += other.functions;
        self.proved += other.proved;
        self.refuted += other.refuted;
        self.crashed += other.crashed;
        for (reason, count) in other.reasons {
            *self.reasons.entry(reason).or_default() += count;
        }
    }
}

impl Hunt<'_> {
    pub(super) fn batch(
        &self,
        index: u64,
        grounds: &[Vec<Ground>],
        triage: &Triage,
        deliver: &dyn Fn(Delivery),
    ) -> Result<()> {
        let dice =
            &mut Rng::with_seed(Rng::with_seed(self.seed).u64(..) ^ Rng::with_seed(index).u64(..));
        let modes = &grounds[(self.seed.wrapping_add(index) % grounds.len() as u64) as usize];
        let Ground {
            compiler,
            repertoire,
        } = &modes[if dice.bool() {
            0
        } else {
            dice.usize(..modes.len())
        }];
        let mut flags = compiler.flags.clone();
        flags.extend(
            dice.pick(&[
                Some("-O0"),
                Some("-O1"),
                Some("-O3"),
                None,
                None,
                None,
                None,
                None,
            ])
            .map(str::to_owned),
        );
        if !repertoire.is_r600 && dice.one_in(3) {
            flags.extend(GLOBAL_ISEL.map(str::to_owned));
        }
        let effort = if dice.one_in(BATCHES_FOR_PROOF) {
            Effort::Prove
        } else {
            Effort::Test
        };
        let functions: Vec<Function> = (0..SIZE)
            .map(|at| self.population.function(at, repertoire, dice))
            .collect();
        let compiler = compiler.with_flags(flags);
        let processor = compiler.semantics.isa().target().processor.to_string();
        for (function, built) in functions.iter().zip(compiler.build(&functions)?) {
            if self.is_over(index) || self.stop.is_due() {
                break;
            }
            let (decision, mut score) =
                (compiler.decide(function, &built, effort), Score::default());
            score.functions = 1;
            let found = match (&built, decision.verdict) {
                (Built::Crashed(how), _) => {
                    score.crashed = 1;
                    triage.crash(&compiler, function, how)?
                }
                (_, Verdict::Refuted) => {
                    score.refuted = 1;
                    triage.miscompile(&compiler, function, &decision, dice)?
                }
                (_, Verdict::Unsupported) => {
                    score.reasons.insert(
                        super::cause::without_numbers(&decision.reason.unwrap_or_default()),
                        1,
                    );
                    None
                }
                (_, verdict) => {
                    score.proved = u64::from(verdict == Verdict::Proved);
                    None
                }
            };
            deliver(Delivery::Scored(processor.clone(), score));
            found
                .into_iter()
                .for_each(|finding| deliver(Delivery::Found(Box::new(finding))));
        }
        Ok(())
    }
}
