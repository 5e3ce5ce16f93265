//! The interpreter: a second opinion on the spec, written from the manuals.
//!
//! Each instruction becomes a closure when it is first reached. A closure runs its instruction on
//! every wave of a cohort, the waves that are at the same address, so that they share the cost of
//! the indirect call.

mod barrier;
mod cohort;
mod float;
mod frame;
mod fusion;
mod integer;
mod memory;
mod operation;
mod position;
mod program;
mod r600;
mod relation;
mod runner;
mod scalar;
mod simd;
#[cfg(test)]
mod tests;
mod trace;
mod vector;
mod waits;
mod workgroup;

use crate::codec::{Form, Inst, Isa};
use crate::state::{Choices, Machine, Stop};
use frame::Layout;
use operation::Context;
use simd::Level;

pub use cohort::WAVES_AT_ONCE;
pub use runner::{Runner, Settings, Stopped};
pub use trace::{Change, Traced};
pub use workgroup::Workgroup;

/// Runs each wave until it halts or leaves the code, for at most `max_steps` bundles. After
/// a [`Stop`], the wave that met it is at the instruction that did not run.
pub fn run(
    isa: &Isa,
    code: &[u8],
    machine: &mut Machine,
    choices: &Choices,
    max_steps: u64,
) -> Result<(), Stop> {
    Runner::new(isa, code, 0, choices, Settings::unchecked(max_steps)).run_machine(machine)
}

/// Whether the form runs when its operands are plain and its modifiers have their defaults. A
/// message is the one that is modelled.
pub fn supports(isa: &Isa, form: &Form) -> bool {
    if isa.is_r600() {
        return r600::supports(form);
    }
    let context = Context {
        isa,
        choices: &Choices::default(),
        level: Level::Baseline,
        indexing: 0,
    };
    // A blank operand is s0, which some may not be.
    let inst = form
        .slots
        .iter()
        .fold(Inst::new(form, form.blank), |inst, slot| {
            let allows = |selector| {
                slot.register()
                    .is_some_and(|r| r.check(&form.registers, selector, 1).is_ok())
            };
            let first = [0, 256, 768].into_iter().find(|selector| allows(*selector));
            first
                .and_then(|selector| inst.with_value(&slot.name, selector))
                .unwrap_or(inst)
        });
    let modelled = inst.with_value("in0", scalar::FREES_VECTOR_REGISTERS);
    let inst = (modelled.filter(|_| inst.opcode() == "s_sendmsg")).unwrap_or(inst);
    let layout = &mut Layout::new(isa.target().wave_size);
    program::translate(context, false, layout, &[inst], 0).is_ok()
}

/// The host's vector instructions that the interpreter uses.
pub fn vector_instructions() -> &'static str {
    Level::best().name()
}
