//! Branches, calls and hints. Vega §12.3 and §12.5, RDNA3 §16.3 and §16.5.
//!
//! Only the last step of a block sees the right `pc`, so each that uses it ends its block.

use super::operand::{Destination, Source};
use crate::codec::Operand;
use crate::interp::frame::{SCC, ZERO};
use crate::interp::operation::{Operation, Refusal, Translated, implied};
use crate::state::{EXEC, VCC};

const IF_ZERO: bool = true;
const UNLESS_ZERO: bool = false;

pub fn translate(op: &mut Operation<'_>) -> Translated {
    if only_affects_timing(op.name) {
        return nothing(op);
    }
    let wave_size = op.wave_size();
    let mask = |first| Source::lane_mask(first, wave_size);
    match op.name {
        "s_branch" => branch(op, Source::constant(0), IF_ZERO),
        "s_cbranch_scc0" => branch(op, Source::words([SCC, ZERO]), IF_ZERO),
        "s_cbranch_scc1" => branch(op, Source::words([SCC, ZERO]), UNLESS_ZERO),
        "s_cbranch_vccz" => branch(op, mask(VCC), IF_ZERO),
        "s_cbranch_vccnz" => branch(op, mask(VCC), UNLESS_ZERO),
        "s_cbranch_execz" => branch(op, mask(EXEC), IF_ZERO),
        "s_cbranch_execnz" => branch(op, mask(EXEC), UNLESS_ZERO),
        "s_getpc_b64" => link(op, |[], next| next),
        "s_call_b64" => link(op, |[words], next| relative(next, words)),
        "s_swappc_b64" => link(op, |[address], _| address),
        "s_setpc_b64" => link(op.also_writing(implied(Operand::Null, 64)), |[to], _| to),
        "s_endpgm" => halt(op),
        _ => Err(Refusal::Opcode),
    }?;
    op.end_block();
    Ok(())
}

fn only_affects_timing(name: &str) -> bool {
    matches!(name, "s_nop" | "s_delay_alu" | "s_clause") || name.starts_with("s_waitcnt")
}

/// A wait can name a register, which must be one that the interpreter has.
fn nothing(op: &mut Operation<'_>) -> Translated {
    for input in op.inputs.clone() {
        Source::new(&input, op)?;
    }
    Ok(())
}

fn halt(op: &mut Operation<'_>) -> Translated {
    op.for_each_wave(|frame| frame.halted = true);
    Ok(())
}

fn relative(next: u64, words: u64) -> u64 {
    next.wrapping_add_signed(4 * i64::from(words as i16))
}

fn branch(op: &mut Operation<'_>, tested: Source, if_zero: bool) -> Translated {
    let [distance] = op.scalar_sources()?;
    let words = distance.as_constant().ok_or(Refusal::Signature)?;
    op.for_each_wave(move |frame| {
        if (tested.read(frame) == 0) == if_zero {
            frame.pc = relative(frame.pc, words);
        }
    });
    Ok(())
}

/// Saves the address of the next instruction. `target` has the sources and that address.
fn link<const N: usize>(
    op: &mut Operation<'_>,
    target: impl Fn([u64; N], u64) -> u64 + 'static,
) -> Translated {
    let sources = op.scalar_sources::<N>()?;
    let [saved]: [Destination; 1] = op.scalar_destinations()?;
    op.for_each_wave(move |frame| {
        let next = frame.pc;
        frame.pc = target(sources.map(|source| source.read(frame)), next);
        saved.write(frame, next);
    });
    Ok(())
}
