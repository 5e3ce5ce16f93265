//! The control flow opcodes that write to scratch, stream, ring and scatter buffers. §3.4.2, §9.1.

use super::memory::dword_at;
use super::step::{self, Action, Done, Step, field};
use crate::codec::Inst;
use crate::state::r600::{SCATTER_BUFFER, ring_buffer, stream_buffer};
use crate::state::{FLAT_SCRATCH, MOST_LANES, Wave};

#[derive(Clone, Copy)]
enum Buffer {
    Scratch,
    /// Its index counts elements, and its size limits them.
    Array(u64),
    /// Its index counts dwords.
    Scatter,
}

pub fn action(name: &str) -> Option<Action> {
    let buffer = match name {
        "MEM_EXPORT_COMBINED" => return Some(step::action(write_combined)),
        "MEM_EXPORT" => Buffer::Scatter,
        "MEM_WR_SCRATCH" => Buffer::Scratch,
        "MEM_RING" => Buffer::Array(ring_buffer(0)),
        _ => Buffer::Array(match name.strip_prefix("MEM_RING") {
            Some(ring) => ring_buffer(ring.parse().ok()?),
            None => stream_buffer(name.split_once("_BUF")?.1.parse().ok()?),
        }),
    };
    Some(step::action(move |step, inst| write(step, inst, buffer)))
}

/// The dwords of a wave's lanes are interleaved.
pub fn scratch_address(wave: &Wave, dword: u32, lane: usize) -> u64 {
    let place = u64::from(dword) * MOST_LANES as u64 + lane as u64;
    wave.pair(FLAT_SCRATCH).wrapping_add(4 * place)
}

fn write(step: &mut Step<'_, '_>, inst: &Inst<'_>, buffer: Buffer) -> Done {
    let [base, size, element, burst, channels] =
        ["base", "size", "elem_size", "burst", "components"].map(|name| field(inst, name));
    let (element, is_indexed) = (u64::from(element + 1), field(inst, "type") & 1 != 0);
    let (gpr, end) = (
        step.gpr(inst, "data", "data_rel")?,
        u64::from(base + size + 1) * element,
    );
    for lane in step.in_order(step.lanes) {
        let index = step.read_gpr(field(inst, "index") as i32, lane)[0] * u32::from(is_indexed);
        let start = u64::from(base) + u64::from(index);
        for number in 0..=burst {
            let data = step.read_gpr(gpr + number as i32, lane);
            for channel in (0..4).filter(|channel| channels >> channel & 1 != 0) {
                let within = u64::from(number) * element + channel as u64;
                let dword = start * element + within;
                let address = match buffer {
                    Buffer::Scatter => dword_at(SCATTER_BUFFER, (start + within) as u32),
                    _ if dword >= end => continue,
                    Buffer::Array(buffer) => dword_at(buffer, dword as u32),
                    Buffer::Scratch => scratch_address(step.wave, dword as u32, lane),
                };
                step.memory.store(address, lane, data[channel])?;
            }
        }
    }
    Ok(())
}

/// X and Y are the data, and W is the index.
fn write_combined(step: &mut Step<'_, '_>, inst: &Inst<'_>) -> Done {
    let (gpr, channels) = (
        step.gpr(inst, "data", "data_rel")?,
        field(inst, "components"),
    );
    for lane in step.in_order(step.lanes) {
        let data = step.read_gpr(gpr, lane);
        for channel in (0..2).filter(|channel| channels >> channel & 1 != 0) {
            let dword = data[3].wrapping_add(field(inst, "base") + channel);
            (step.memory).store(
                dword_at(SCATTER_BUFFER, dword),
                lane,
                data[channel as usize],
            )?;
        }
    }
    Ok(())
}
