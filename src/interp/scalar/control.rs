//! Branches, calls and hints. Vega §12.3 and §12.5, RDNA3 §16.3 and §16.5.
//!
//! Only the last step of a block sees the right `pc`, so each that uses it ends its block.

use super::for_each_wave;
use super::operand::{Destination, Source};
use crate::codec::Operand;
use crate::interp::operation::{Operation, Refusal, implied};
use crate::interp::simd::Step;

pub fn translate(op: &mut Operation<'_>) -> Result<Step, Refusal> {
    if only_affects_timing(op.name) {
        return nothing(op);
    }
    let step = match op.name {
        "s_branch" => branch(op, Operand::Constant(1), true),
        "s_cbranch_scc0" => branch(op, Operand::Scc, false),
        "s_cbranch_scc1" => branch(op, Operand::Scc, true),
        "s_cbranch_vccz" => branch(op, Operand::Vccz, true),
        "s_cbranch_vccnz" => branch(op, Operand::Vccz, false),
        "s_cbranch_execz" => branch(op, Operand::Execz, true),
        "s_cbranch_execnz" => branch(op, Operand::Execz, false),
        "s_getpc_b64" => link(op, |[], next| next),
        "s_call_b64" => link(op, |[words], next| relative(next, words)),
        "s_swappc_b64" => link(op, |[address], _| address),
        "s_setpc_b64" => link(op.also_writing(implied(Operand::Null, 64)), |[to], _| to),
        "s_endpgm" => Ok(for_each_wave(|frame| frame.halted = true)),
        _ => Err(Refusal::Opcode),
    }?;
    op.ends_block = true;
    Ok(step)
}

fn only_affects_timing(name: &str) -> bool {
    matches!(name, "s_nop" | "s_delay_alu" | "s_clause") || name.starts_with("s_waitcnt")
}

/// A wait can name a register, which must be one that the interpreter has.
fn nothing(op: &Operation<'_>) -> Result<Step, Refusal> {
    for input in &op.inputs {
        Source::new(input, op.wave_size())?;
    }
    Ok(Box::new(|_| {}))
}

fn relative(next: u64, words: u64) -> u64 {
    next.wrapping_add_signed(4 * i64::from(words as i16))
}

fn branch(op: &mut Operation<'_>, flag: Operand<'static>, when: bool) -> Result<Step, Refusal> {
    let [Source::Constant(words), flag] = op.also_reading(implied(flag, 1)).scalar_sources()?
    else {
        return Err(Refusal::Signature);
    };
    Ok(for_each_wave(move |frame| {
        if (flag.read(frame) != 0) == when {
            frame.pc = relative(frame.pc, words);
        }
    }))
}

/// Saves the address of the next instruction. `target` has the sources and that address.
fn link<const N: usize>(
    op: &mut Operation<'_>,
    target: impl Fn([u64; N], u64) -> u64 + 'static,
) -> Result<Step, Refusal> {
    let sources = op.scalar_sources::<N>()?;
    let [saved]: [Destination; 1] = op.scalar_destinations()?;
    Ok(for_each_wave(move |frame| {
        let next = frame.pc;
        frame.pc = target(sources.map(|source| source.read(frame)), next);
        saved.write(frame, next);
    }))
}
