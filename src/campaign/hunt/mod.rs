//! A hunt: replay llc's stored findings, then compile and validate batches of generated functions
//! until the time is up.
//!
//! Each batch has a random stream of its own, which also picks its target and its flags. So the
//! clock and the scheduler decide only how many batches there are. One thread keeps the corpus.

mod batch;
mod cause;
mod reach;
mod triage;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rayon::prelude::*;

pub use batch::{Population, Score};
pub use reach::{Reach, reach};
pub use triage::finding_of_validation;

use super::{Ledger, Observer, Outturn, replay_on_llc, start_run};
use crate::check::{Compiler, target_flags};
use crate::codec::Isa;
use crate::corpus::{Corpus, Run, Tool};
use crate::finding::Finding;
use crate::generate::ir::{Repertoire, Seeds};
use crate::oracle::{Llc, Stop, Stopped};
use crate::prove::Solver;
use crate::smt::{Budget, Cache};
use crate::spec::{Spec, Target};
use crate::symbolic::Semantics;
use triage::Triage;

const TICK: Duration = Duration::from_millis(100);

pub struct Hunt<'a> {
    pub spec: &'a Arc<Spec>,
    pub llc: &'a Llc,
    /// For each processor, its modes. The first is tried most.
    pub targets: &'a [Vec<Target>],
    pub population: Population,
    pub seeds: &'a Seeds,
    pub seed: u64,
    /// No batch starts after this, unless it is the first.
    pub deadline: Instant,
    /// The one that llc has.
    pub stop: &'a Stop,
}

#[derive(Default)]
pub struct Bag {
    pub outturn: Outturn,
    /// By processor.
    pub scores: BTreeMap<String, Score>,
    /// Those that llc does not know.
    pub unknown_processors: Vec<String>,
}

/// One mode of a processor.
struct Ground<'a> {
    /// With the target's flags alone.
    compiler: Compiler<'a>,
    repertoire: Repertoire,
}

enum Delivery {
    Scored(String, Score),
    Found(Box<Finding>),
    Failed(anyhow::Error),
}

/// Makes no corpus for no findings.
pub fn record(db: &Path, spec: &Spec, llc: &Llc, findings: &[Finding]) -> Result<()> {
    if !findings.is_empty() {
        Corpus::open_or_create(db)?.record(&start_llc_run(spec, 0, llc), &llc.into(), findings)?;
    }
    Ok(())
}

fn start_llc_run(spec: &Spec, seed: u64, llc: &Llc) -> Run {
    start_run(spec, seed, &[]).with_version("llc", llc.version())
}

impl From<&Llc> for Tool {
    fn from(llc: &Llc) -> Tool {
        Tool::new("llc", llc.version(), llc.command())
    }
}

impl Hunt<'_> {
    pub fn run(&self, corpus: &mut Corpus, observer: &mut dyn Observer) -> Result<Bag> {
        let isa = |target: &Target| Isa::new(self.spec.clone(), target.clone());
        let isas: Vec<Isa> = self
            .targets
            .concat()
            .par_iter()
            .map(isa)
            .collect::<Result<_, _>>()?;
        let semantics: Vec<_> = isas.iter().map(Semantics::new).collect::<Result<_, _>>()?;
        let (solver, mut bag) = (
            Solver::new(Budget::default().small(), Cache::default(), None),
            Bag::default(),
        );
        let grounds = self.grounds(&semantics, &solver, &mut bag)?;

        let run = start_llc_run(self.spec, self.seed, self.llc);
        let mut entries = corpus.entries()?;
        entries.retain(|entry| {
            let is_seen_on =
                |modes: &Vec<Target>| entry.summary.targets.contains(modes[0].processor.as_str());
            entry.case.compilation().is_some() && self.targets.iter().any(is_seen_on)
        });
        let replays = replay_on_llc(corpus, self.spec, std::slice::from_ref(self.llc), &entries);
        let mut ledger = Ledger::new(corpus, &run)?;
        bag.outturn
            .take_replays(replays, &entries, &mut ledger, observer)?;

        let (triage, next) = (&Triage::default(), &AtomicU64::new(0));
        let kept = thread::scope(|scope| {
            let (sender, deliveries) = mpsc::channel();
            for sender in std::iter::repeat_n(sender, rayon::current_num_threads()) {
                let grounds = &grounds;
                // A send fails only once the corpus has, and that error is the one to report.
                scope.spawn(move || {
                    self.work(grounds, triage, next, &|delivery| {
                        drop(sender.send(delivery))
                    })
                });
            }
            let kept = self.keep(deliveries, &mut ledger, &mut bag, observer);
            self.stop.raise();
            kept
        });
        let (outturn, flushed) = (&mut bag.outturn, ledger.flush());
        outturn.counts = ledger.counts();
        let still_fixed = ledger.fixed();
        outturn.fixed.retain(|id, _| still_fixed.contains(id));
        outturn.error = kept.and(flushed).err().or(outturn.error.take());
        if bag
            .scores
            .values()
            .all(|score| score.functions == score.unsupported())
        {
            outturn
                .unchecked
                .push("no function could be validated".to_owned());
        }
        Ok(bag)
    }

    fn grounds<'a>(
        &'a self,
        semantics: &'a [Semantics<'a>],
        solver: &'a Solver,
        bag: &mut Bag,
    ) -> Result<Vec<Vec<Ground<'a>>>> {
        let (mut grounds, mut last_objection) = (Vec::new(), String::new());
        let processor = |semantics: &Semantics| semantics.isa().target().processor.clone();
        for modes in semantics.chunk_by(|a, b| processor(a) == processor(b)) {
            let ground = |semantics: &'a Semantics<'a>| Ground {
                compiler: Compiler {
                    llc: self.llc,
                    semantics,
                    solver,
                    flags: target_flags(semantics.isa().target()),
                },
                repertoire: Repertoire::new(semantics.isa(), self.llc.major()).seeded(self.seeds),
            };
            let modes: Vec<Ground> = modes.iter().map(ground).collect();
            match modes[0].compiler.objection()? {
                Some(objection) => {
                    bag.unknown_processors
                        .push(processor(modes[0].compiler.semantics).to_string());
                    last_objection = objection;
                }
                None => grounds.push(modes),
            }
        }
        ensure!(
            !grounds.is_empty(),
            "{} compiles for none of the processors: {last_objection}",
            self.llc
        );
        Ok(grounds)
    }

    fn work(
        &self,
        grounds: &[Vec<Ground>],
        triage: &Triage,
        next: &AtomicU64,
        deliver: &dyn Fn(Delivery),
    ) {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            if self.stop.is_due() || self.is_over(index) {
                return;
            }
            match self.batch(index, grounds, triage, deliver) {
                Err(error) if error.is::<Stopped>() => return,
                Err(error) => return deliver(Delivery::Failed(error)),
                Ok(()) => {}
            }
        }
    }

    fn is_over(&self, batch: u64) -> bool {
        batch > 0 && Instant::now() >= self.deadline
    }

    /// Takes deliveries until every thread has ended.
    fn keep(
        &self,
        deliveries: mpsc::Receiver<Delivery>,
        ledger: &mut Ledger,
        bag: &mut Bag,
        observer: &mut dyn Observer,
    ) -> Result<()> {
        let tool = Tool::from(self.llc);
        loop {
            match deliveries.recv_timeout(TICK) {
                Ok(Delivery::Scored(processor, score)) => {
                    bag.scores.entry(processor).or_default().add(score)
                }
                Ok(Delivery::Found(finding)) => {
                    for (finding, novelty) in ledger.record(&tool, vec![*finding])? {
                        observer.found(&finding.id(), &finding.disagreement, novelty)?;
                    }
                    ledger.flush()?;
                }
                Ok(Delivery::Failed(error)) => return Err(error),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
            observer.progress(
                bag.scores.values().map(|score| score.functions).sum(),
                ledger.counts(),
            );
        }
    }
}
