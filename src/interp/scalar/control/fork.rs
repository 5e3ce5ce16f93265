//! Branches that take the lanes of a wave in two passes: GCN's forks (Vega §4.6), and RDNA's
//! subvector loops (RDNA2 §12.2).

use super::relative;
use crate::interp::frame::Frame;
use crate::interp::operation::{Operation, Refusal, Translated};
use crate::interp::scalar::operand::{Destination, Source};
use crate::state::{EXEC, MODE};

/// Where MODE has the depth of the stack. An entry is four SGPRs: a mask, then an address.
const DEPTH_SHIFT: u32 = 29;

pub fn translate(op: &mut Operation<'_>) -> Translated {
    match op.name {
        "s_cbranch_i_fork" => fork(op, relative),
        "s_cbranch_g_fork" => fork(op, |_, address| address),
        "s_cbranch_join" => join(op),
        "s_subvector_loop_begin" => subvector(op, |_, [low, high]| match (low, high) {
            (0, 0) => (None, [0, 0], true),
            (0, _) => (Some(0), [0, high], false),
            _ => (Some(high), [low, 0], false),
        }),
        "s_subvector_loop_end" => subvector(op, |saved, [low, high]| match (saved, high) {
            (0, 0) => (None, [low, 0], false),
            (_, 0) => (Some(low), [0, saved], true),
            _ => (None, [saved, high], false),
        }),
        _ => Err(Refusal::Opcode),
    }
}

/// `target` has the address that follows, and the second source.
fn fork(op: &mut Operation<'_>, target: fn(u64, u64) -> u64) -> Translated {
    let [mask, operand] = op.scalar_sources()?;
    op.for_each_wave(move |frame| {
        let (mask, exec) = (mask.read(frame), frame.pair(EXEC));
        let taken = (exec & mask, target(frame.pc, operand.read(frame)));
        let fallen = (exec & !mask, frame.pc);
        if fallen.0 == 0 {
            frame.pc = taken.1;
        } else if taken.0 != 0 {
            // The fewer lanes go first, which keeps the stack shallow.
            let (now, later) = match fallen.0.count_ones() < taken.0.count_ones() {
                true => (fallen, taken),
                false => (taken, fallen),
            };
            let entry = top(frame);
            frame.set_pair(entry, later.0);
            frame.set_pair(entry + 2, later.1);
            frame.set_word(MODE, frame.word(MODE).wrapping_add(1 << DEPTH_SHIFT));
            frame.set_pair(EXEC, now.0);
            frame.pc = now.1;
        }
    });
    Ok(())
}

fn join(op: &mut Operation<'_>) -> Translated {
    let [depth_at_fork] = op.scalar_sources()?;
    op.for_each_wave(move |frame| {
        if depth_at_fork.read(frame) as u32 != frame.word(MODE) >> DEPTH_SHIFT {
            frame.set_word(MODE, frame.word(MODE).wrapping_sub(1 << DEPTH_SHIFT));
            let entry = top(frame);
            frame.set_pair(EXEC, frame.pair(entry));
            frame.pc = frame.pair(entry + 2);
        }
    });
    Ok(())
}

/// The first register of the entry above the stack.
fn top(frame: &Frame<'_>) -> u8 {
    4 * (frame.word(MODE) >> DEPTH_SHIFT) as u8
}

/// From the saved half and EXEC's halves: what to save, the new halves, and whether to jump.
type Pass = fn(u32, [u32; 2]) -> (Option<u32>, [u32; 2], bool);

fn subvector(op: &mut Operation<'_>, pass: Pass) -> Translated {
    let [saved]: [Destination; 1] = op.scalar_destinations()?;
    let [words, old]: [Source; 2] = op.also_reading_destination().scalar_sources()?;
    op.for_each_wave(move |frame| {
        let halves = [frame.word(EXEC), frame.word(EXEC + 1)];
        let (to_save, [low, high], jumps) = pass(old.read(frame) as u32, halves);
        if let Some(half) = to_save {
            saved.write_word(frame, half);
        }
        frame.set_word(EXEC, low);
        frame.set_word(EXEC + 1, high);
        if jumps {
            frame.pc = relative(frame.pc, words.read(frame));
        }
    });
    Ok(())
}
