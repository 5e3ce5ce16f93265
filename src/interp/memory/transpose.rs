//! Loads that transpose a matrix across the wave. RDNA4 §11.6, CDNA4 §11.4, CDNA5 §10.9.
//!
//! The manuals show the layouts only in figures. These follow AMD's emulator, rocjitsu.

use super::access::{Access, Counted};
use super::port::Port;
use super::target::Addressing;
use crate::interp::frame::Failure;
use crate::interp::operation::{Refusal, Translated};
use crate::state::MOST_LANES;

/// Each lane reads a row of elements, and gets one column of several rows.
pub struct Transposition {
    /// Of a row, in bytes.
    pub size: u32,
    element_bits: u32,
    /// Which lane read the row that a lane gets this element from.
    row: fn(usize, usize) -> usize,
}

impl Transposition {
    pub fn of(access: &Access<'_>) -> Result<Transposition, Refusal> {
        let (size, element_bits, row): (_, _, fn(usize, usize) -> usize) = match access.name {
            "global_load_tr_b128" | "ds_load_tr16_b128" => (16, 16, |lane, n| lane & !7 | n),
            "global_load_tr_b64" => (8, 8, |lane, n| lane & !7 | n),
            "ds_load_tr8_b64" => (8, 8, |lane, n| {
                lane & 16 | (lane & 8) >> 1 | (n & 4) << 1 | n & 3
            }),
            "global_load_tr4_b64" | "ds_load_tr4_b64" => {
                (8, 4, |lane, n| (lane & 16) >> 1 | (n & 8) << 1 | n & 7)
            }
            "global_load_tr6_b96" | "ds_load_tr6_b96" => {
                (12, 6, |lane, n| (lane & 16) >> 2 | (n & 12) << 1 | n & 3)
            }
            "ds_read_b64_tr_b16" => (8, 16, |lane, n| lane & !15 | n << 2 | lane >> 2 & 3),
            "ds_read_b64_tr_b8" => (8, 8, |lane, n| lane & !15 | n << 1 | lane >> 3 & 1),
            "ds_read_b64_tr_b4" => (8, 4, |lane, n| lane & !15 | n),
            "ds_read_b96_tr_b6" => (12, 6, |lane, n| lane & !15 | n),
            _ => return Err(Refusal::Opcode),
        };
        Ok(Transposition {
            size,
            element_bits,
            row,
        })
    }

    pub fn emit(
        self,
        access: &mut Access<'_>,
        counted: Counted,
        addressing: Addressing,
    ) -> Translated {
        let (result, wave_size) = (access.rows("result")?, access.wave_size() as usize);
        let ignores_exec = access.name.starts_with("ds_load");
        // In RDNA's wave64 only the lower half reads, and each half gets half of the elements.
        let readers = wave_size * 4 * result.len() / self.size as usize;
        let elements = (8 * self.size / self.element_bits) as usize;
        let kept = elements * readers / wave_size;
        access.emit_action(counted, move |frame, targets| {
            match targets.lanes.mask().count_ones() as usize {
                active if ignores_exec || active == wave_size => {}
                0 => return Ok(()),
                _ => return Err(Failure::Unmodelled("a transposed load by some lanes only")),
            }
            targets.lanes.replace(u64::MAX >> (64 - readers));
            addressing(frame, targets)?;
            let (mut port, mut rows) = (Port::new(frame), [0u128; MOST_LANES]);
            for (lane, target) in targets.iter() {
                port.lane = Some(lane as u8);
                for word in 0..self.size / 4 {
                    rows[lane] |= u128::from(port.read(target, 4 * word, 4)?) << (32 * word);
                }
            }
            let bits = self.element_bits as usize;
            for lane in 0..wave_size {
                let column = (0..kept).fold(0, |column, n| {
                    let row = rows[(self.row)(lane % readers, lane / readers * kept + n)];
                    let element = row >> (lane % elements * bits) & ((1 << bits) - 1);
                    column | element << (n * bits)
                });
                for (row, word) in result.iter().zip(0..) {
                    *frame.lane_mut(*row, lane) = (column >> (32 * word)) as u32;
                }
            }
            Ok(())
        })
    }
}
