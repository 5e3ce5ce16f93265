//! Counters in the data shares, which a whole wave updates once. RDNA3 §12.6.1 and §13.4.3.

use super::access::Access;
use super::port::Port;
use super::share::{Bounds, reads_whole};
use super::target::Target;
use crate::interp::frame::{Failure, Frame};
use crate::interp::operation::{Refusal, Translated};
use crate::state::{M0, Space};

type Update = fn(u64, u64) -> u64;

pub fn translate(access: &mut Access<'_>) -> Translated {
    let offset = access.claim("offset") as u32;
    match (access.name, offset >> 12 & 3) {
        ("ds_append", _) => count_lanes(access, offset, u64::wrapping_add),
        ("ds_consume", _) => count_lanes(access, offset, u64::wrapping_sub),
        ("ds_add_gs_reg_rtn", _) => update_register(access, offset, "data", u64::wrapping_add),
        ("ds_sub_gs_reg_rtn", _) => update_register(access, offset, "data", u64::wrapping_sub),
        // The waves are taken to come in the order of their launch.
        ("ds_ordered_count", 0) => update_register(access, offset, "address", u64::wrapping_add),
        ("ds_ordered_count", 1) => update_register(access, offset, "address", |_, data| data),
        ("ds_ordered_count", _) => Err(Refusal::Modifier("offset".into())),
        _ => Err(Refusal::Opcode),
    }
}

fn count_lanes(access: &mut Access<'_>, offset: u32, update: Update) -> Translated {
    let mut bounds = Bounds::new(access, 4);
    bounds.is_limited = false;
    let adds_m0 = bounds.space == Space::Lds && access.takes_freedom("counter_base");
    let (result, reads_whole) = (access.row("result")?, reads_whole(access));
    access.emit_action(bounds.counted(), move |frame, targets| {
        let Some(first) = targets.lanes.min() else {
            return Ok(());
        };
        let base = if adds_m0 { frame.word(M0) & 0xffff } else { 0 };
        let (target, mut port) = (bounds.window(frame).target(base + offset), Port::new(frame));
        (port.lane, port.reads_whole) = (Some(first as u8), reads_whole);
        let count = targets.lanes.mask().count_ones().into();
        let old = port.update(target, 4, |old| update(old, count))?;
        (targets.lanes).for_each(|lane| *frame.lane_mut(result, lane) = old as u32);
        Ok(())
    })
}

/// The datum is that of the first active lane, or 0. From GFX11 on the counters are registers, which
/// the machine keeps at the start of GDS: eight of one dword, and then eight of two.
fn update_register(
    access: &mut Access<'_>,
    offset: u32,
    operand: &str,
    update: Update,
) -> Translated {
    let (bounds, is_register) = (Bounds::new(access, 4), access.since("gfx11"));
    let (place, size) = match u64::from(offset >> 2 & 0xf) {
        _ if !is_register => (u64::from(offset & 0xfc), 4),
        narrow @ ..8 => (4 * narrow, 4),
        wide => (32 + 8 * (wide - 8), 8),
    };
    let (data, mut result) = (access.row(operand)?, access.rows("result")?);
    result.truncate(size as usize / 4);
    let target = move |frame: &Frame<'_>| {
        let base = if is_register {
            0
        } else {
            frame.word(M0) >> 16 & !3
        };
        let address = u64::from(base) + place;
        let room = (frame.shared.gds.len() as u64).saturating_sub(address);
        Target::new(Space::Gds, address, room)
    };
    access.emit_action(bounds.counted(), move |frame, targets| {
        let datum = targets.lanes.min().map_or(0, |lane| frame.lane(data, lane));
        let new = |old| update(old, datum.into());
        if targets.lanes.mask() == 0 && new(1) != 1 {
            return Err(Failure::Unmodelled("a swap with no active lane"));
        }
        let old = Port::new(frame).update(target(frame), size, new)?;
        if bounds.has_one_lane {
            targets.lanes.keep_lowest();
        }
        (targets.lanes).for_each(|lane| frame.set_lane_value(&result, lane, old));
        Ok(())
    })
}
