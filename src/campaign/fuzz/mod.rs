//! A campaign: replay the stored cases, then try random ones until the time is up.
//!
//! The work is a set of strands, each one check on one target with a random stream of its own.
//! Threads take whichever has had the least time, so the clock and the scheduler decide only how
//! far each stream gets. One thread keeps the corpus.

mod against_oracle;
mod own;
mod strand;

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::prelude::*;

pub use strand::{Job, Tally};

use super::{Counts, Ledger, Replay, rekey, replay_entries, start_run, unknown_pairs};
use crate::codec::Isa;
use crate::corpus::{Change, Corpus, Coverage, Entry, Novelty, Run};
use crate::finding::{Case, Disagreement, Outcome};
use crate::oracle::{Oracle, Stop, Stopped};
use crate::spec::{Spec, Target};
use crate::symbolic::Semantics;
use strand::{Harvest, Strand};

const TICK: Duration = Duration::from_millis(50);
/// How often hit counts are written. Findings do not wait.
const FLUSH_INTERVAL: Duration = Duration::from_secs(10);

pub struct Campaign<'a> {
    pub spec: &'a Arc<Spec>,
    pub targets: &'a [Target],
    /// With none, wavecheck is held against itself.
    pub oracles: &'a [Oracle],
    pub seed: u64,
    /// It ends here, or after this as soon as each job has had a turn.
    pub deadline: Instant,
    /// The one that the oracles have. It ends the campaign whatever has been done.
    pub stop: &'a Stop,
}

pub trait Observer {
    fn found(&mut self, id: &str, found: &Disagreement, novelty: Novelty) -> Result<()>;
    fn progress(&mut self, cases: u64, counts: Counts);
}

#[derive(Default)]
pub struct Outturn {
    pub jobs: Vec<(Job, Tally)>,
    pub counts: Counts,
    pub replayed: usize,
    /// The ids and titles.
    pub fixed: BTreeMap<String, String>,
    /// What was asked for and not done.
    pub unchecked: Vec<String>,
    /// The first failure of an oracle or of the corpus. The rest of this still holds.
    pub error: Option<anyhow::Error>,
}

impl Outturn {
    pub fn cases(&self) -> u64 {
        self.jobs.iter().map(|(_, tally)| tally.cases).sum()
    }

    pub(super) fn take_replays(
        &mut self,
        replays: Result<Vec<Replay>>,
        entries: &[Entry],
        ledger: &mut Ledger<'_>,
        observer: &mut dyn Observer,
    ) -> Result<()> {
        let replays = match replays {
            Err(error) if error.is::<Stopped>() => {
                self.unchecked
                    .push("the stored cases: the time ran out".to_owned());
                Vec::new()
            }
            replays => replays?,
        };
        let entries: BTreeMap<&str, _> = entries.iter().map(|e| (&*e.summary.id, e)).collect();
        for replay in replays {
            let (id, entry) = (&replay.id, entries[replay.id.as_str()]);
            self.replayed += usize::from(!matches!(replay.outcome, Outcome::Declined(_)));
            match (&replay.outcome, replay.change) {
                (Outcome::Agreed, None) => {}
                (Outcome::Agreed, Some(_)) => {
                    ledger.note_fixed(id.clone(), &replay.tool);
                    self.fixed.insert(id.clone(), entry.summary.title.clone());
                }
                (Outcome::Declined(why), _) => {
                    let what = entry.needs_attention().then(|| format!("{id}: {why}"));
                    self.unchecked.extend(what);
                }
                (Outcome::Disagreed(found), change) => {
                    let novelty = match change {
                        Some(Change::Regressed) => Novelty::Regressed,
                        _ => Novelty::Known,
                    };
                    if ledger.note(id.clone(), novelty) {
                        observer.found(id, found, novelty)?;
                    }
                }
            }
        }
        Ok(())
    }
}

/// A job's index, and what one of its strands did in a turn.
type Delivery = (usize, Result<Harvest>);

impl Campaign<'_> {
    pub fn run(&self, corpus: &mut Corpus, observer: &mut dyn Observer) -> Result<Outturn> {
        let isa = |target: &Target| Isa::new(self.spec.clone(), target.clone());
        let isas: Vec<Isa> = self.targets.par_iter().map(isa).collect::<Result<_, _>>()?;
        let semantics: Vec<_> = isas.iter().map(Semantics::new).collect::<Result<_, _>>()?;
        let mut outturn = Outturn {
            unchecked: unknown_pairs(&isas, self.oracles)?,
            ..Outturn::default()
        };
        let threads = rayon::current_num_threads();
        let (jobs, strands) = strand::plan(&semantics, self.oracles, self.seed, threads)?;
        outturn.jobs = jobs.into_iter().map(|j| (j, Tally::default())).collect();

        let run = start_run(self.spec, self.seed, self.oracles);
        let mut ledger = self.replay(corpus, &run, &mut outturn, observer)?;
        let idle = &Mutex::new(strands);
        let kept = thread::scope(|scope| {
            let (sender, deliveries) = mpsc::sync_channel(threads);
            for sender in std::iter::repeat_n(sender, threads) {
                scope.spawn(move || work(idle, self.stop, &sender));
            }
            let kept = self.keep(deliveries, &mut ledger, &mut outturn, observer);
            self.stop.raise();
            kept
        });
        let flushed = ledger.flush();
        outturn.counts = ledger.counts();
        let still_fixed = ledger.fixed();
        outturn.fixed.retain(|id, _| still_fixed.contains(id));
        let tallies = outturn.jobs.iter().map(|(_, tally)| tally);
        let coverage: Vec<Coverage> = tallies.flat_map(|t| t.coverage.clone()).collect();
        let saved = kept
            .and(flushed)
            .and(corpus.record_coverage(&run, &coverage));
        outturn.error = saved.err().or(outturn.error);
        for (job, _) in outturn.jobs.iter().filter(|(_, tally)| tally.cases == 0) {
            outturn
                .unchecked
                .push(format!("{job}: no case was finished"));
        }
        Ok(outturn)
    }

    fn replay<'c>(
        &self,
        corpus: &'c mut Corpus,
        run: &'c Run,
        outturn: &mut Outturn,
        observer: &mut dyn Observer,
    ) -> Result<Ledger<'c>> {
        let mut entries = corpus.entries()?;
        let replays = self.replay_own(corpus, &mut entries);
        let mut ledger = Ledger::new(corpus, run)?;
        outturn.take_replays(replays, &entries, &mut ledger, observer)?;
        Ok(ledger)
    }

    /// Leaves only the entries that this campaign could have made.
    fn replay_own(&self, corpus: &mut Corpus, entries: &mut Vec<Entry>) -> Result<Vec<Replay>> {
        rekey(corpus, self.spec, self.oracles, entries)?;
        entries.retain(|entry| {
            let is_fuzzed = match &entry.case {
                Case::Rule { .. } | Case::Pattern(_) | Case::Miscompile(_) | Case::LlcCrash(_) => {
                    false
                }
                case => !case.needs_oracle() || !self.oracles.is_empty(),
            };
            let is_seen_on = |t: &Target| entry.summary.targets.contains(t.processor.as_str());
            is_fuzzed && self.targets.iter().any(is_seen_on)
        });
        replay_entries(corpus, self.spec, self.oracles, entries)
    }

    /// Takes deliveries until every thread has ended.
    fn keep(
        &self,
        deliveries: Receiver<Delivery>,
        ledger: &mut Ledger<'_>,
        outturn: &mut Outturn,
        observer: &mut dyn Observer,
    ) -> Result<()> {
        let mut last_flush = Instant::now();
        loop {
            match deliveries.recv_timeout(TICK) {
                Ok((index, Ok(mut harvest))) => {
                    let (job, tally) = &mut outturn.jobs[index];
                    tally.add(harvest.tally);
                    for finding in &mut harvest.findings {
                        ledger.file(finding, &job.tool);
                    }
                    for (finding, novelty) in ledger.record(&job.tool, harvest.findings)? {
                        observer.found(&finding.id(), &finding.disagreement, novelty)?;
                    }
                }
                Ok((_, Err(error))) if error.is::<Stopped>() => {}
                Ok((_, Err(error))) => outturn.error = outturn.error.take().or(Some(error)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
            observer.progress(outturn.cases(), ledger.counts());
            if last_flush.elapsed() > FLUSH_INTERVAL {
                ledger.flush()?;
                last_flush = Instant::now();
            }
            let has_had_turn = |(_, tally): &(Job, Tally)| !tally.time.is_zero();
            if Instant::now() >= self.deadline && outturn.jobs.iter().all(has_had_turn) {
                self.stop.raise();
            }
        }
    }
}

/// A strand whose oracle breaks is dropped, and the others go on.
fn work(idle: &Mutex<Vec<Strand<'_>>>, stop: &Stop, sender: &SyncSender<Delivery>) {
    let idle = || idle.lock().expect("no holder panics");
    let neediest = || {
        let mut idle = idle();
        let index = (0..idle.len()).min_by_key(|&index| idle[index].spent)?;
        Some(idle.remove(index))
    };
    while !stop.is_due()
        && let Some(mut strand) = neediest()
    {
        let (job, harvest) = (strand.job, strand.take_turn());
        if harvest.is_ok() {
            idle().push(strand);
        }
        if sender.send((job, harvest)).is_err() {
            return;
        }
    }
}
