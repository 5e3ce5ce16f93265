//! The interpreter: a second opinion on the spec, written from the manuals.
//!
//! Each instruction becomes a closure when it is first reached. A closure runs its instruction on
//! every wave of a cohort, the waves that are at the same address, so that they share the cost of
//! the indirect call. Waves that part never meet again, which keeps their step counts exact.

mod float;
mod frame;
mod integer;
mod operation;
mod program;
mod r600;
mod relation;
mod scalar;
mod simd;
#[cfg(test)]
mod tests;
mod vector;

use crate::codec::{Form, Inst, Isa};
use crate::state::{Choices, Machine, Stop, Wave};
use frame::{Frame, Layout};
use operation::Context;
use program::Program;
use simd::Level;

/// More would share a dispatch no better, and their registers would not stay in the L1 cache.
const MOST_WAVES_IN_COHORT: usize = 16;

/// Runs each wave until it halts or leaves the code, for at most `max_steps` bundles. After
/// a [`Stop`], the waves that met it are at the instruction that did not run.
pub fn run(
    isa: &Isa,
    code: &[u8],
    machine: &mut Machine,
    choices: &Choices,
    max_steps: u64,
) -> Result<(), Stop> {
    let context = Context {
        isa,
        choices,
        level: Level::best(),
    };
    run_in(context, code, &mut machine.waves, max_steps)
}

/// Whether the form runs when its operands are plain and its modifiers have their defaults.
pub fn supports(isa: &Isa, form: &Form) -> bool {
    let context = Context {
        isa,
        choices: &Choices::default(),
        level: Level::Baseline,
    };
    let inst = Inst::new(form, form.blank);
    let layout = &mut Layout::new(isa.target().wave_size);
    operation::translate(context, layout, &[inst], 0).is_ok()
}

/// The host's vector instructions that the interpreter uses.
pub fn vector_instructions() -> &'static str {
    Level::best().name()
}

fn run_in(
    context: Context<'_>,
    code: &[u8],
    waves: &mut [Wave],
    max_steps: u64,
) -> Result<(), Stop> {
    let target = context.isa.target();
    if let Some(wave) = waves.iter().find(|wave| wave.size != target.wave_size) {
        let problem = format!("{target} cannot run a wave of {}", wave.size);
        return Err(Stop::Fault(problem));
    }
    let mut program = Program::new(context, code);
    for waves in waves.chunks_mut(MOST_WAVES_IN_COHORT) {
        let running = waves.iter_mut().filter(|wave| !wave.halted);
        let mut frames: Vec<Frame<'_>> = running.map(Frame::new).collect();
        let result = run_by_address(&mut program, &mut frames, max_steps);
        for frame in frames {
            frame.store(program.layout());
        }
        result?;
    }
    Ok(())
}

/// Each level of recursion has fewer waves than the one before, which bounds its depth.
fn run_by_address(
    program: &mut Program<'_>,
    frames: &mut [Frame<'_>],
    budget: u64,
) -> Result<(), Stop> {
    frames.sort_unstable_by_key(|frame| frame.pc);
    frames
        .chunk_by_mut(|a, b| a.pc == b.pc)
        .try_for_each(|cohort| run_cohort(program, cohort, budget))
}

/// `budget` is how many more bundles each wave may run.
fn run_cohort(
    program: &mut Program<'_>,
    cohort: &mut [Frame<'_>],
    mut budget: u64,
) -> Result<(), Stop> {
    while !cohort[0].halted && program.contains(cohort[0].pc) {
        if budget == 0 {
            return Err(Stop::StepLimit);
        }
        let (block, layout) = program.block_at(cohort[0].pc)?;
        let bundles = budget.min(block.ends.len() as u64);
        let end = &block.ends[bundles as usize - 1];
        for frame in cohort.iter_mut() {
            frame.load(layout);
            frame.pc = end.pc;
        }
        for step in &block.steps[..end.steps] {
            step(cohort);
        }
        budget -= bundles;
        if cohort[1..].iter().any(|frame| frame.pc != cohort[0].pc) {
            return run_by_address(program, cohort, budget);
        }
    }
    Ok(())
}
