//! Runs the waves that are at one address, a block at a time.

use super::barrier::WORKGROUP_BARRIER;
use super::frame::{Frame, Status};
use super::program::Program;
use super::runner::Stopped;
use crate::state::Stop;

/// More would share a dispatch no better, and their registers would not stay in the L1 cache.
pub const WAVES_AT_ONCE: usize = 16;

/// Gives those that can run, in order of address.
pub fn sort_running<'f, 'w>(frames: &'f mut [Frame<'w>]) -> &'f mut [Frame<'w>] {
    frames.sort_unstable_by_key(|frame| (!frame.is_running(), frame.pc, frame.identity()));
    let running = frames.partition_point(Frame::is_running);
    &mut frames[..running]
}

/// Gives each wave about `turn` steps. The frames are as [`sort_running`] gives them.
pub fn run_cohorts(
    program: &mut Program<'_>,
    frames: &mut [Frame<'_>],
    turn: u64,
) -> Result<(), Stopped> {
    let modes = program.modes;
    let together = frames.chunk_by_mut(|a, b| modes.position(a) == modes.position(b));
    for cohort in together.flat_map(|waves| waves.chunks_mut(WAVES_AT_ONCE)) {
        run_cohort(program, cohort, turn)?;
    }
    Ok(())
}

/// When the waves part, each part has the rest of the turn. It has fewer waves, which bounds the
/// depth of the recursion.
pub fn run_cohort(
    program: &mut Program<'_>,
    cohort: &mut [Frame<'_>],
    turn: u64,
) -> Result<(), Stopped> {
    let steps = run_together(program, cohort, turn)?;
    for frame in cohort.iter_mut() {
        frame.steps += steps;
        if frame.is_running() && !program.contains(frame.pc) {
            frame.status = Status::Outside;
        }
        if matches!(frame.status, Status::Halted | Status::Outside) {
            frame.shared.barriers.get(WORKGROUP_BARRIER).leave();
        }
    }
    if steps < turn && cohort.iter().any(|frame| frame.pc != cohort[0].pc) {
        return run_cohorts(program, sort_running(cohort), turn - steps);
    }
    Ok(())
}

/// Until the turn is over, or the waves part, or one cannot go on. Gives the steps that each took.
fn run_together(
    program: &mut Program<'_>,
    cohort: &mut [Frame<'_>],
    turn: u64,
) -> Result<u64, Stopped> {
    let furthest = (0..cohort.len()).max_by_key(|wave| cohort[*wave].steps);
    let furthest = furthest.unwrap_or_default();
    let budget = program.settings.max_steps - cohort[furthest].steps;
    // A turn of one step is exact, for a trace. A longer one runs on to the end of its block.
    let mut most = if turn == 1 { 1 } else { u64::MAX };
    let modes = program.modes;
    let (mut position, mut steps) = (modes.position(&cohort[0]), 0);
    'blocks: while steps < turn && program.contains(position.pc) {
        if steps == budget {
            return Err(Stopped::new(&cohort[furthest], Stop::StepLimit));
        }
        let found = program.block_at(position, most.min(budget - steps));
        let (block, layout) = found.map_err(|stop| Stopped::new(&cohort[0], stop))?;
        for frame in cohort.iter() {
            match frame.loads.early_use(&block.uses) {
                None => {}
                Some(early) if early.bundle == 0 => {
                    let stop = program.explain_early_use(position.pc, &early);
                    return Err(Stopped::new(frame, stop));
                }
                // The bundles before it still run, and the next block starts with it.
                Some(early) => {
                    most = early.bundle;
                    continue 'blocks;
                }
            }
        }
        for frame in cohort.iter_mut() {
            frame.load(layout);
            frame.pc = block.next;
        }
        for step in &block.steps {
            step(cohort);
        }
        steps += block.bundles;
        position = modes.position(&cohort[0]);
        let keeps_up = |frame: &Frame<'_>| frame.is_running() && modes.position(frame) == position;
        if !cohort[0].is_running() || !cohort[1..].iter().all(keeps_up) {
            let last = block.last;
            return report_failure(program, cohort, last).map(|()| steps);
        }
    }
    Ok(steps)
}

/// `pc` is that of the instruction that the waves ran last.
#[cold]
fn report_failure(program: &Program<'_>, cohort: &mut [Frame<'_>], pc: u64) -> Result<(), Stopped> {
    let mut first = None;
    for frame in cohort {
        if let Status::Failed(failure) = frame.status {
            frame.pc = pc;
            first.get_or_insert_with(|| Stopped::new(frame, program.explain(pc, failure)));
        }
    }
    first.map_or(Ok(()), Err)
}
