//! DPP: the first source comes from another lane. Vega §13.3.9, RDNA3 §7.7.

use super::cross_lane::{Fetch, Wide};
use crate::codec::Operand;
use crate::interp::frame::ENABLED;
use crate::interp::operation::{Operation, Refusal, Translated};
use crate::state::MOST_LANES;

const ROW: usize = 16;
const BANK: usize = 4;

/// Also leaves the instruction with only the lanes that it is to write.
pub fn move_first_source(op: &mut Operation<'_>) -> Translated {
    if !op.claim("dpp") {
        return Ok(());
    }
    let (sources, fetch, mask) = match op.claim_field("dpp8") {
        Some(selectors) => within_eight(op, selectors),
        None => by_pattern(op)?,
    };
    let Some(input) = op.inputs.first().copied() else {
        return Ok(());
    };
    let words = input.bits.div_ceil(32) as u16;
    let moved = op.temporary(words);
    for word in 0..words {
        let (from, to) = (
            Wide::source(op, &input, word)?,
            Wide::register(op, moved + word),
        );
        op.for_each_wave(move |frame| {
            let (values, enabled) =
                fetch.gather(frame, from, |lane| sources[lane].map(usize::from));
            to.write(frame, &values, u64::MAX);
            let enabled = enabled & mask;
            let first = usize::from(ENABLED);
            frame.scalars[first..first + 2]
                .copy_from_slice(&[enabled as u32, (enabled >> 32) as u32]);
        });
    }
    op.inputs[0].operand = Operand::Vector(moved);
    op.active = ENABLED;
    Ok(())
}

/// The lane that each reads, how it does, and the lanes that are not masked off.
type Movement = ([Option<u8>; MOST_LANES], Fetch, u64);

fn within_eight(op: &mut Operation<'_>, selectors: u32) -> Movement {
    let fetch = Fetch {
        reads_inactive: op.claim_field("fi") == Some(2),
        zeroes_missing: true,
    };
    let source = |lane| Some((lane & !7) as u8 | (selectors >> (3 * (lane % 8)) & 7) as u8);
    (std::array::from_fn(source), fetch, u64::MAX)
}

fn by_pattern(op: &mut Operation<'_>) -> Result<Movement, Refusal> {
    let mut fetch = Fetch::claim(op);
    // The table of RDNA3 §7.7.1, in place of its text.
    let is_unbounded = fetch.reads_inactive && op.takes_freedom("fetch_inactive_bounds");
    let wraps = is_unbounded && fetch.zeroes_missing;
    fetch.zeroes_missing |= is_unbounded;
    let fields = ["dpp_ctrl", "row_mask", "bank_mask"].map(|name| op.claim_field(name));
    let [Some(control), Some(rows), Some(banks)] = fields else {
        return Err(Refusal::Signature);
    };
    let (mut sources, mut mask) = ([None; MOST_LANES], 0);
    for (lane, source) in sources.iter_mut().enumerate() {
        *source = source_lane(control as usize, lane, wraps)?.map(|source| source as u8);
        mask |= u64::from(rows >> (lane / ROW) & banks >> (lane % ROW / BANK) & 1) << lane;
    }
    Ok((sources, fetch, mask))
}

/// `None` if it would be outside the row, or the wave.
fn source_lane(control: usize, lane: usize, wraps: bool) -> Result<Option<usize>, Refusal> {
    let (column, amount) = (lane % ROW, control % ROW);
    let in_row = |source: usize| (source < ROW).then(|| lane - column + source);
    Ok(match control {
        0..=0xff => Some(lane & !3 | control >> (2 * (lane % 4)) & 3),
        0x101..=0x10f if wraps => in_row((column + amount) % ROW),
        0x101..=0x10f => in_row(column + amount),
        0x111..=0x11f if !wraps => column.checked_sub(amount).and_then(in_row),
        0x111..=0x11f | 0x121..=0x12f => in_row((column + ROW - amount) % ROW),
        0x130 => Some(lane + 1).filter(|source| *source < MOST_LANES),
        0x134 => Some((lane + 1) % MOST_LANES),
        0x138 => lane.checked_sub(1),
        0x13c => Some((lane + MOST_LANES - 1) % MOST_LANES),
        0x140 => Some(lane ^ 15),
        0x141 => Some(lane ^ 7),
        0x142 => (lane - column).checked_sub(1),
        0x143 => (lane >= 32).then_some(31),
        0x150..=0x15f => in_row(amount),
        0x160..=0x16f => Some(lane ^ amount),
        _ => return Err(Refusal::Modifier("dpp_ctrl".into())),
    })
}
