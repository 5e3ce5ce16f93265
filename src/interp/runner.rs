//! Takes waves through a program, in turns.
//!
//! In each round the waves that can run are sorted into cohorts. A cohort runs until its waves part,
//! wait or end, or until its turn is over, so that a wave which spins on a flag cannot starve the one
//! that would set it.

use super::cohort::{run_cohort, run_cohorts, sort_running};
use super::frame::{Failure, Frame, Status};
use super::operation::Context;
use super::program::Program;
use super::r600;
use super::simd::Level;
use super::trace::{Snapshot, Traced};
use super::workgroup::Workgroup;
use crate::codec::Isa;
use crate::state::{Choices, Global, Machine, Stop};

const STEPS_IN_TURN: u64 = 1 << 14;

#[derive(Clone, Copy)]
pub struct Settings {
    /// For each wave.
    pub max_steps: u64,
    /// Whether it is a fault to use a register before the wait for its load.
    pub checks_waits: bool,
    /// Whether the vector registers are copied back to each wave at the end.
    pub keeps_vectors: bool,
}

/// It keeps the code that it has decoded from one run to the next.
pub struct Runner<'a> {
    pub(super) program: Program<'a>,
    /// If there is one, it does all the work.
    r600: Option<r600::Runner<'a>>,
}

#[derive(Debug)]
pub struct Stopped {
    pub group: usize,
    pub wave: usize,
    pub stop: Stop,
}

impl Stopped {
    pub(super) fn new(frame: &Frame<'_>, stop: Stop) -> Stopped {
        let (group, wave) = frame.identity();
        Stopped { group, wave, stop }
    }
}

impl Settings {
    pub fn unchecked(max_steps: u64) -> Settings {
        Settings {
            max_steps,
            checks_waits: false,
            keeps_vectors: true,
        }
    }
}

impl<'a> Runner<'a> {
    /// `code` is at the address `base`.
    pub fn new(
        isa: &'a Isa,
        code: &'a [u8],
        base: u64,
        choices: &'a Choices,
        settings: Settings,
    ) -> Runner<'a> {
        let context = Context {
            isa,
            choices,
            level: Level::best(),
            indexing: 0,
        };
        let program = Program::new(context, code, base, settings);
        let r600 =
            (isa.is_r600()).then(|| r600::Runner::new(isa, code, choices, settings.max_steps));
        Runner { program, r600 }
    }

    pub fn run_machine(&mut self, machine: &mut Machine) -> Result<(), Stop> {
        let group = Workgroup {
            waves: &mut machine.waves,
            lds: &mut machine.lds,
            gds: &mut machine.gds,
        };
        let result = match &mut self.r600 {
            Some(r600) => r600.run(&mut [group], &machine.global, machine.is_program, None),
            None => self.run(&mut [group], &machine.global),
        };
        result.map(drop).map_err(|stopped| stopped.stop)
    }

    /// Runs each wave until it halts or leaves the code. Gives the steps that all took together.
    pub fn run(&mut self, groups: &mut [Workgroup<'_>], global: &Global) -> Result<u64, Stopped> {
        if let Some(r600) = &mut self.r600 {
            return r600.run(groups, global, true, None);
        }
        self.schedule(groups, global, false, |program, frames| {
            run_cohorts(program, frames, STEPS_IN_TURN)
        })
    }

    /// Likewise, a step of one wave at a time.
    pub fn trace(
        &mut self,
        groups: &mut [Workgroup<'_>],
        global: &Global,
        observe: &mut dyn FnMut(&Traced),
    ) -> Result<u64, Stopped> {
        if let Some(r600) = &mut self.r600 {
            return r600.run(groups, global, true, Some(observe));
        }
        self.schedule(groups, global, true, |program, frames| {
            frames.sort_unstable_by_key(Frame::identity);
            (frames.iter_mut()).try_for_each(|frame| trace_turn(program, frame, observe))
        })
    }

    /// `round` gives a turn to each of the waves that can run.
    fn schedule(
        &mut self,
        groups: &mut [Workgroup<'_>],
        global: &Global,
        is_traced: bool,
        round: impl FnMut(&mut Program<'a>, &mut [Frame<'_>]) -> Result<(), Stopped>,
    ) -> Result<u64, Stopped> {
        let started = groups.iter_mut().enumerate();
        let (shared, waves): (Vec<_>, Vec<_>) = started
            .map(|(index, group)| group.start(index, global, is_traced))
            .unzip();
        let mut frames = Vec::with_capacity(waves.iter().map(|waves| waves.len()).sum());
        for (shared, waves) in shared.iter().zip(waves) {
            let waves = waves.iter_mut().enumerate();
            frames.extend(waves.map(|(index, wave)| Frame::new(wave, index, shared)));
        }
        let result = run_rounds(&mut self.program, &mut frames, round);
        let layout = (self.program.settings.keeps_vectors).then(|| self.program.layout());
        frames.iter_mut().for_each(|frame| frame.store(layout));
        result.map(|()| frames.iter().map(|frame| frame.steps).sum())
    }
}

fn run_rounds<'a>(
    program: &mut Program<'a>,
    frames: &mut [Frame<'_>],
    mut round: impl FnMut(&mut Program<'a>, &mut [Frame<'_>]) -> Result<(), Stopped>,
) -> Result<(), Stopped> {
    let target = program.context.isa.target();
    if let Some(frame) = frames.iter().find(|frame| frame.size() != target.wave_size) {
        let problem = format!("{target} cannot run a wave of {}", frame.size());
        return Err(Stopped::new(frame, Stop::Fault(problem)));
    }
    loop {
        frames.iter_mut().for_each(Frame::wake);
        let running = sort_running(frames);
        if running.is_empty() {
            break;
        }
        round(program, running)?;
    }
    let mut waiting = frames.iter_mut();
    match waiting.find(|frame| matches!(frame.status, Status::Waiting(_))) {
        Some(frame) => {
            // A barrier instruction is one word long.
            frame.pc -= 4;
            let failure = Failure::Fault("waits at a barrier that can never complete");
            Err(Stopped::new(frame, program.explain(frame.pc, failure)))
        }
        None => Ok(()),
    }
}

fn trace_turn(
    program: &mut Program<'_>,
    frame: &mut Frame<'_>,
    observe: &mut dyn FnMut(&Traced),
) -> Result<(), Stopped> {
    for _ in 0..STEPS_IN_TURN {
        let (before, steps) = (Snapshot::of(frame), frame.steps);
        run_cohort(program, std::slice::from_mut(frame), 1)?;
        if frame.steps > steps {
            observe(&before.compare(frame, program));
        }
        if !frame.is_running() {
            break;
        }
    }
    Ok(())
}
