//! Branches, calls, hints and the end of a wave. Vega §12.3 and §12.5, RDNA3 §16.3 and §16.5.
//!
//! Only the last step of a block sees the right `pc`, so each that uses it ends its block.

mod barrier;
mod fork;
mod hardware_register;

use super::operand::{Destination, Source};
use crate::codec::Operand;
use crate::interp::frame::{Failure, SCC, Status, ZERO};
use crate::interp::operation::{Operation, Refusal, Translated, implied};
use crate::state::{EXEC, VCC};

/// MSG_DEALLOC_VGPRS, which a wave sends once it has no more use for them.
pub const FREES_VECTOR_REGISTERS: u32 = 3;

const IF_ZERO: bool = true;
const UNLESS_ZERO: bool = false;

pub fn translate(op: &mut Operation<'_>) -> Translated {
    let frees_registers = op.name == "s_sendmsg"
        && op.since("gfx11")
        && (op.inputs.iter())
            .all(|message| message.operand == Operand::Constant(FREES_VECTOR_REGISTERS.into()));
    if only_affects_timing(op.name) || frees_registers {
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
        "s_add_pc_i64" => link(
            op.also_writing(implied(Operand::Null, 64)),
            |[bytes], next| next.wrapping_add(bytes),
        ),
        // No debugger is attached.
        name if name.starts_with("s_cbranch_cdbg") => branch(op, Source::constant(1), IF_ZERO),
        "s_endpgm" | "s_endpgm_saved" | "s_endpgm_ordered_ps_done" => end(op, Status::Halted),
        "s_trap" | "s_code_end" => end(op, Status::Failed(Failure::Fault("raises a trap"))),
        name if name.contains("barrier") => barrier::translate(op),
        name if name.starts_with("s_cbranch") || name.starts_with("s_subvector") => {
            fork::translate(op)
        }
        _ => hardware_register::translate(op),
    }?;
    op.end_block();
    Ok(())
}

fn only_affects_timing(name: &str) -> bool {
    let stems = ["s_wait", "s_sleep", "s_setprio", "s_wakeup"];
    let names = [
        "s_nop",
        "s_delay_alu",
        "s_clause",
        "s_inst_prefetch",
        "s_icache_inv",
        "s_monitor_sleep",
        "s_version",
    ];
    names.contains(&name) || stems.iter().any(|stem| name.starts_with(stem))
}

/// A wait can name a register, which must be one that the interpreter has.
fn nothing(op: &mut Operation<'_>) -> Translated {
    for input in op.inputs.clone() {
        Source::new(&input, op)?;
    }
    Ok(())
}

fn end(op: &mut Operation<'_>, status: Status) -> Translated {
    op.for_each_wave(move |frame| frame.status = status);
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
