//! Exchanges between lanes, which use the crossbar of LDS and none of its memory. Vega §12.13.1,
//! RDNA3 §12.5.2.

use super::access::{Access, Counted};
use crate::interp::frame::Frame;
use crate::interp::operation::{Refusal, Translated};
use crate::interp::waits::Queue;
use crate::state::MOST_LANES;

pub fn translate(access: &mut Access<'_>) -> Translated {
    let offset = access.claim("offset") as u32;
    if access.name == "ds_swizzle_b32" {
        let has_rotations = access.since("gfx9");
        let partner = move |_: &Frame<'_>, lane: usize| {
            lane & 32 | swizzled(lane as u32 % 32, offset, has_rotations) as usize & 31
        };
        return exchange(access, "swizzled", partner);
    }
    // GFX10 and GFX11 treat each half of a wave64 on its own.
    let is_halved = access.since("gfx10") && !access.since("gfx12");
    let reach = if is_halved {
        32
    } else {
        access.wave_size() as usize
    };
    let address = access.row("address")?;
    exchange(access, "data", move |frame, lane| {
        let chosen = frame.lane(address, lane).wrapping_add(offset) as usize / 4;
        lane - lane % reach + chosen % reach
    })
}

/// Each active lane takes from its partner, or with `ds_permute_b32` gives to it.
fn exchange(
    access: &mut Access<'_>,
    operand: &str,
    partner: impl Fn(&Frame<'_>, usize) -> usize + 'static,
) -> Translated {
    let (gives, reads_inactive) = match access.name {
        "ds_permute_b32" => (true, false),
        "ds_swizzle_b32" | "ds_bpermute_b32" => (false, false),
        "ds_bpermute_fi_b32" => (false, true),
        _ => return Err(Refusal::Opcode),
    };
    let (data, result) = (access.row(operand)?, access.row("result")?);
    access.emit_action(Counted::In(Queue::Lds), move |frame, targets| {
        let mut values = [0; MOST_LANES];
        // Of several that give to one, the highest wins, whatever the order of other accesses.
        for lane in (0..MOST_LANES).filter(|lane| targets.lanes.mask() >> lane & 1 != 0) {
            let partner = partner(frame, lane);
            if gives {
                values[partner] = frame.lane(data, lane);
            } else if reads_inactive || targets.lanes.mask() >> partner & 1 != 0 {
                values[lane] = frame.lane(data, partner);
            }
        }
        (targets.lanes).for_each(|lane| *frame.lane_mut(result, lane) = values[lane]);
        Ok(())
    })
}

/// The partner of a lane within its 32.
fn swizzled(lane: u32, pattern: u32, has_rotations: bool) -> u32 {
    let [mask, middle, top] = [0, 5, 10].map(|low| pattern >> low & 31);
    match pattern {
        0xe000.. if has_rotations => lane.reverse_bits() >> 27 >> mask.count_ones() | lane & mask,
        0xc000.. if has_rotations => {
            let distance = if top & 1 == 0 { middle } else { 32 - middle };
            lane & mask | (lane + distance) & !mask
        }
        0x8000.. => lane & !3 | pattern >> (2 * (lane % 4)) & 3,
        _ => (lane & mask | middle) ^ top,
    }
}
