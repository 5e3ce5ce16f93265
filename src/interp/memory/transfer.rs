//! Plain loads and stores, whatever the address space.

use super::access::Access;
use super::port::Port;
use super::shape::Shape;
use super::share::Bounds;
use super::target::{Addressing, Target, Targets};
use crate::interp::frame::{Failure, Frame, Row};
use crate::interp::operation::Refusal;
use crate::state::M0;

/// Moves the data of each of the targets' lanes.
pub type Transfer = Box<dyn Fn(&mut Frame<'_>, &Targets) -> Result<(), Failure>>;

/// Makes a transfer of what one lane does.
pub fn each_lane(
    action: impl for<'w> Fn(&mut Frame<'w>, &mut Port<'w>, usize, Target) -> Result<(), Failure>
    + 'static,
) -> Transfer {
    Box::new(move |frame, targets| {
        let mut port = Port::new(frame);
        for (lane, target) in targets.iter() {
            port.lane = Some(lane as u8);
            action(frame, &mut port, lane, target)?;
        }
        Ok(())
    })
}

pub fn load(access: &mut Access<'_>, shape: Shape) -> Result<Transfer, Refusal> {
    let rows = access.rows("result")?;
    Ok(Box::new(move |frame, targets| {
        gather(frame, targets, &rows, shape)
    }))
}

/// A register at a time, which is faster, and which a load allows since its lanes cannot collide.
pub fn gather(
    frame: &mut Frame<'_>,
    targets: &Targets,
    rows: &[Row],
    shape: Shape,
) -> Result<(), Failure> {
    let mut port = Port::new(frame);
    for (row, offset) in rows.iter().zip(shape.offsets()) {
        let mut values = frame.values(*row);
        for (lane, target) in targets.iter() {
            port.lane = Some(lane as u8);
            match shape.piece() {
                4 => values[lane] = port.read(target, offset, 4)?,
                size => shape.part.put(
                    &mut values[lane],
                    shape.widen(port.read(target, offset, size)?),
                ),
            }
        }
        frame.set_values(*row, &values);
    }
    Ok(())
}

pub fn store(access: &mut Access<'_>, shape: Shape) -> Result<Transfer, Refusal> {
    let rows = access.rows("data")?.into_vec();
    Ok(each_lane(move |frame, port, lane, target| {
        for (row, word) in rows.iter().zip(0..) {
            let value = shape.part.take(frame.lane(*row, lane));
            port.write(target, 4 * word, shape.piece(), value)?;
        }
        Ok(())
    }))
}

/// Up to 32 registers, of which M0 chooses some. The others keep their places in memory. RDNA4 §11.5.
pub fn block(access: &mut Access<'_>, is_store: bool) -> Result<Transfer, Refusal> {
    let rows = access.rows(if is_store { "data" } else { "result" })?;
    Ok(each_lane(move |frame, port, lane, target| {
        let chosen = frame.word(M0);
        for (row, index) in rows.iter().zip(0..32) {
            match (chosen >> index & 1 != 0, is_store) {
                (false, _) => {}
                (true, true) => port.write(target, 4 * index, 4, frame.lane(*row, lane))?,
                (true, false) => *frame.lane_mut(*row, lane) = port.read(target, 4 * index, 4)?,
            }
        }
        Ok(())
    }))
}

/// Which way a copy goes, between memory and LDS.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// Each piece is widened to a dword.
    ToLdsDwords,
    ToLds,
    FromLds,
}

pub fn copy(direction: Direction, shape: Shape, lds: Addressing) -> Transfer {
    let written = match direction {
        Direction::ToLdsDwords => 4,
        Direction::ToLds | Direction::FromLds => shape.piece(),
    };
    Box::new(move |frame, targets| {
        let (mut port, mut in_lds) = (Port::new(frame), targets.another());
        lds(frame, &mut in_lds)?;
        for ((lane, memory), (_, lds)) in targets.iter().zip(in_lds.iter()) {
            // Vega §8.1.9: a lane whose address is outside LDS does not read.
            if direction == Direction::ToLdsDwords && is_outside_lds(frame, lds) {
                continue;
            }
            port.lane = Some(lane as u8);
            let (from, to) = match direction {
                Direction::FromLds => (lds, memory),
                Direction::ToLds | Direction::ToLdsDwords => (memory, lds),
            };
            for offset in shape.offsets() {
                let value = shape.widen(port.read(from, offset, shape.piece())?);
                port.write(to, offset, written, value)?;
            }
        }
        Ok(())
    })
}

pub fn is_outside_lds(frame: &Frame<'_>, target: Target) -> bool {
    target.address >= frame.shared.lds.len() as u64
}

/// The LDS side of a load to LDS, where the lanes follow each other from M0 on. CDNA4 §9.1.9.
pub fn lds_after_m0(access: &Access<'_>, shape: Shape, offset: i64) -> Addressing {
    let base_bits = match (access.name.contains("load_lds"), access.since("gfx950")) {
        (true, _) => 0x3_fffc,
        (false, true) => 0x3_ffff,
        (false, false) => 0xffff,
    };
    let spacing = shape.size.next_power_of_two().max(4);
    Bounds::of_lds(access, shape.size.max(4), 1).pointing(move |frame, lane| {
        let base = (frame.word(M0) & base_bits).wrapping_add(offset as u32);
        base.wrapping_add(spacing * lane as u32)
    })
}
