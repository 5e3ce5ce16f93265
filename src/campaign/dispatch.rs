//! Runs the workgroups of a launch on all cores.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use crate::codec::Isa;
use crate::interp::{Runner, Settings, Stopped, Traced, WAVES_AT_ONCE, Workgroup};
use crate::object::Launch;
use crate::state::{Choices, Stop, Wave};

/// It sees each instruction, with the number of its workgroup.
pub type Tracer<'t> = dyn FnMut(u64, &Traced) + 't;

pub struct Dispatch<'a> {
    pub isa: &'a Isa,
    pub launch: &'a Launch,
    /// For each wave.
    pub max_steps: u64,
}

/// Why a launch did not finish.
pub struct Failure {
    pub workgroup: u64,
    pub wave: usize,
    pub pc: u64,
    pub stop: Stop,
}

/// How many waves a launch should have seats for.
pub fn waves_at_once() -> usize {
    rayon::current_num_threads() * WAVES_AT_ONCE
}

impl Dispatch<'_> {
    /// Gives the number of instructions that its waves ran.
    pub fn run(&self) -> Result<u64, Failure> {
        let seats = self.launch.seats;
        let threads = rayon::current_num_threads().min(seats);
        let (next, each) = (AtomicU64::new(0), seats / threads);
        let work = |thread: usize| self.work(&next, thread * each..(thread + 1) * each, None);
        let results: Vec<_> = (0..threads).into_par_iter().map(work).collect();
        let steps = results.iter().flatten().sum();
        let failures = results.into_iter().filter_map(Result::err);
        (failures.min_by_key(|failure| failure.workgroup)).map_or(Ok(steps), Err)
    }

    /// The same on this thread, one workgroup after another.
    pub fn trace(&self, tracer: &mut Tracer<'_>) -> Result<u64, Failure> {
        self.work(&AtomicU64::new(0), 0..1, Some(tracer))
    }

    /// Fills its seats from `next`, until none is left or a workgroup anywhere has failed.
    fn work(
        &self,
        next: &AtomicU64,
        seats: Range<usize>,
        mut tracer: Option<&mut Tracer<'_>>,
    ) -> Result<u64, Failure> {
        let settings = Settings {
            max_steps: self.max_steps,
            checks_waits: true,
            keeps_vectors: false,
        };
        let ((code, base), choices) = (self.launch.code(), Choices::default());
        let mut runner = Runner::new(self.isa, code, base, &choices, settings);
        let (count, mut steps) = (self.launch.grid.workgroup_count(), 0);
        loop {
            let first = next.fetch_add(seats.len() as u64, Relaxed);
            if first >= count {
                return Ok(steps);
            }
            let batch = (first..count).zip(seats.clone());
            let waves = batch.map(|(workgroup, seat)| self.launch.waves(workgroup, seat));
            steps += self
                .run_batch(&mut runner, first, waves.collect(), tracer.as_deref_mut())
                .inspect_err(|_| _ = next.fetch_max(count, Relaxed))?;
        }
    }

    fn run_batch(
        &self,
        runner: &mut Runner<'_>,
        first: u64,
        mut waves: Vec<Vec<Wave>>,
        tracer: Option<&mut Tracer<'_>>,
    ) -> Result<u64, Failure> {
        let mut shares = vec![vec![0; self.launch.lds_size]; waves.len()];
        let workgroups = waves.iter_mut().zip(&mut shares);
        let mut workgroups: Vec<_> = workgroups
            .map(|(waves, lds)| Workgroup {
                waves,
                lds,
                gds: &mut [],
            })
            .collect();
        let global = &self.launch.global;
        let result = match tracer {
            Some(tracer) => runner.trace(&mut workgroups, global, &mut |traced| {
                tracer(first + traced.group as u64, traced);
            }),
            None => runner.run(&mut workgroups, global),
        };
        let result = result.and_then(|steps| strayed(&waves).map_or(Ok(steps), Err));
        result.map_err(|Stopped { group, wave, stop }| Failure {
            workgroup: first + group as u64,
            wave,
            pc: waves[group][wave].pc,
            stop,
        })
    }
}

/// The first wave that did not end as a kernel's must.
fn strayed(workgroups: &[Vec<Wave>]) -> Option<Stopped> {
    workgroups.iter().enumerate().find_map(|(group, waves)| {
        let wave = waves.iter().position(|wave| !wave.halted)?;
        let stop = Stop::Fault(format!("no code at {:#x}", waves[wave].pc));
        Some(Stopped { group, wave, stop })
    })
}
