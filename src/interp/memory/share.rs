//! The local and global data shares. Vega §10.3.3 and §12.13, RDNA3 §3.3.4.1 and §12.5.

use super::access::{Access, Counted, Rows};
use super::atomic::{Atomic, Operands};
use super::port::Port;
use super::shape::Shape;
use super::target::{Addressing, Target};
use super::transfer::{self, each_lane};
use super::transpose::Transposition;
use super::{permute, share_counter};
use crate::interp::frame::Frame;
use crate::interp::operation::{Refusal, Translated};
use crate::interp::waits::Queue;
use crate::state::{M0, Space};

/// How accesses of one size to a data share are aligned and kept in range.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub space: Space,
    /// Before GFX9, M0 has a size for LDS.
    pub is_limited: bool,
    alignment: u32,
    /// With less room than this, none of an access is in range.
    least_room: u32,
    /// From GFX11 on, only the first active lane reaches GDS.
    pub has_one_lane: bool,
}

/// The part of a data share that one wave may reach.
#[derive(Clone, Copy)]
pub struct Window {
    bounds: Bounds,
    base: u64,
    size: u64,
}

pub fn translate(access: &mut Access<'_>) -> Translated {
    let name = access.name.strip_prefix("ds_").ok_or(Refusal::Opcode)?;
    let (stem, rest) = name.split_once('_').unwrap_or((name, ""));
    match stem {
        "nop" => access.emit_action(Counted::In(Queue::Lds), |_, _| Ok(())),
        "swizzle" | "permute" | "bpermute" => permute::translate(access),
        "append" | "consume" | "ordered" => share_counter::translate(access),
        _ if name.contains("gs_reg") => share_counter::translate(access),
        _ if name.contains("_tr") => {
            let transposition = Transposition::of(access)?;
            let bounds = Bounds::new(access, transposition.size);
            let addressing = bounds.addressing(access)?;
            transposition.emit(access, bounds.counted(), addressing)
        }
        _ if name.contains("_src2") => from_second_address(access, &name.replace("_src2", "")),
        _ if stem.contains('2') && stem != "condxchg32" => at_two_addresses(access, stem),
        "read" | "write" => {
            let shape = Shape::named(rest.trim_start_matches("addtid_"), access)?;
            let transfer = match stem {
                "read" => transfer::load(access, shape)?,
                _ => transfer::store(access, shape)?,
            };
            let bounds = Bounds::new(access, shape.size);
            let addressing = bounds.addressing(access)?;
            access.emit(bounds.counted(), addressing, transfer)
        }
        "condxchg32" => exchange_conditionally(access),
        _ => {
            let atomic = Atomic::named(&name.replace("_rtn", ""), access)?;
            let bounds = Bounds::new(access, atomic.size);
            let (addressing, transfer) = (bounds.addressing(access)?, atomic.transfer(access)?);
            let is_async = name.contains("async");
            let counted = if is_async {
                Counted::Elsewhere
            } else {
                bounds.counted()
            };
            access.emit(counted, addressing, transfer)
        }
    }
}

/// On GFX11, an atomic that is partly out of range reads 0 as a load would, and writes as a store would.
pub fn reads_whole(access: &Access<'_>) -> bool {
    access.since("gfx11") && !access.since("gfx12")
}

impl Bounds {
    pub fn new(access: &mut Access<'_>, size: u32) -> Bounds {
        let is_gds = access.claim_flag("gds");
        Bounds {
            space: if is_gds { Space::Gds } else { Space::Lds },
            is_limited: !access.since("gfx9"),
            has_one_lane: is_gds && access.since("gfx11"),
            ..Bounds::of_lds(
                access,
                size,
                if access.since("gfx9") {
                    1
                } else {
                    size.next_power_of_two()
                },
            )
        }
    }

    /// For an access that is no DS opcode. Compiled code does not set M0 for one, whatever Vega §9.6 says.
    pub fn of_lds(access: &Access<'_>, size: u32, alignment: u32) -> Bounds {
        let is_counter = matches!(access.name, "ds_append" | "ds_consume");
        let is_load = access.operand("data").is_none() && !is_counter;
        let is_all_or_nothing = !access.since("gfx12")
            && (access.takes_freedom("straddling_share") || access.since("gfx11") && is_load);
        Bounds {
            space: Space::Lds,
            is_limited: false,
            alignment,
            least_room: if is_all_or_nothing { size } else { 0 },
            has_one_lane: false,
        }
    }

    pub fn counted(self) -> Counted {
        Counted::In(if self.space == Space::Gds {
            Queue::Gds
        } else {
            Queue::Lds
        })
    }

    #[inline]
    pub fn window(self, frame: &Frame<'_>) -> Window {
        let m0 = u64::from(frame.word(M0));
        let (base, limit, share) = match self.space {
            Space::Gds => (m0 >> 16, m0 & 0xffff, frame.shared.gds),
            _ if self.is_limited => (0, m0 & 0x1_ffff, frame.shared.lds),
            _ => (0, u64::MAX, frame.shared.lds),
        };
        Window {
            bounds: self,
            base,
            size: limit.min((share.len() as u64).saturating_sub(base)),
        }
    }

    /// For an opcode with one address and one offset.
    fn addressing(self, access: &mut Access<'_>) -> Result<Addressing, Refusal> {
        let offset = access.claim("offset") as u32;
        if access.name.contains("addtid") {
            let base_bits = if access.since("gfx1250") {
                0xf_ffff
            } else {
                0xffff
            };
            return Ok(self.pointing(move |frame, lane| {
                (frame.word(M0) & base_bits) + offset + 4 * lane as u32
            }));
        }
        self.with_offset(access, offset, u32::MAX)
    }

    /// Of the sum of the address register and `offset`, only `bits` count.
    fn with_offset(
        self,
        access: &mut Access<'_>,
        offset: u32,
        bits: u32,
    ) -> Result<Addressing, Refusal> {
        let row = access.row("address")?;
        let checks_base = !access.since("gfx7") && access.takes_freedom("negative_share_base");
        Ok(
            self.pointing(move |frame, lane| match frame.lane(row, lane) {
                negative @ 0x8000_0000.. if checks_base => negative,
                base => base.wrapping_add(offset) & bits,
            }),
        )
    }

    pub fn pointing(self, address: impl Fn(&Frame<'_>, usize) -> u32 + 'static) -> Addressing {
        Box::new(move |frame, targets| {
            if self.has_one_lane {
                targets.lanes.keep_lowest();
            }
            let window = self.window(frame);
            targets.point(|lane| window.target(address(frame, lane)));
            Ok(())
        })
    }
}

impl Window {
    #[inline]
    pub fn target(self, address: u32) -> Target {
        let bounds = self.bounds;
        let address = u64::from(address & !(bounds.alignment - 1));
        let room = self.size.saturating_sub(address);
        let room = if room < bounds.least_room.into() {
            0
        } else {
            room
        };
        Target::new(bounds.space, self.base + address, room)
    }
}

/// `read2`, `write2` and `wrxchg2`. A lane reads at both addresses before it writes at either.
fn at_two_addresses(access: &mut Access<'_>, stem: &str) -> Translated {
    let size = if access.name.ends_with("b64") { 8 } else { 4 };
    let unit = if stem.ends_with("st64") {
        64 * size
    } else {
        size
    };
    let offsets = ["offset0", "offset1"].map(|offset| access.claim(offset) as u32 * unit);
    let bounds = Bounds::new(access, size);
    let first = bounds.with_offset(access, offsets[0], u32::MAX)?;
    let second = bounds.with_offset(access, offsets[1], u32::MAX)?;
    let result = access.rows("result")?;
    let mut data = [access.rows("data")?, access.rows("data1")?];
    let second_wins = access.since("gfx11") || access.takes_freedom("equal_offsets");
    if offsets[0] == offsets[1] && !second_wins {
        data[1] = Rows::new();
    }
    let (words, is_load) = (size as usize / 4, stem.starts_with("read"));
    let reads_whole = reads_whole(access);
    access.emit_action(bounds.counted(), move |frame, targets| {
        let (mut port, mut others) = (Port::new(frame), targets.another());
        first(frame, targets)?;
        second(frame, &mut others)?;
        if is_load {
            let mut halves = result.chunks(words).zip([&*targets, &others]);
            return halves.try_for_each(|(rows, at)| {
                transfer::gather(frame, at, rows, Shape::of_size(size))
            });
        }
        port.reads_whole = reads_whole;
        for ((lane, first), (_, second)) in targets.iter().zip(others.iter()) {
            port.lane = Some(lane as u8);
            let new = data.each_ref().map(|rows| frame.lane_value(rows, lane));
            for (rows, target) in result.chunks(words).zip([first, second]) {
                port.require_alignment(target, size)?;
                frame.set_lane_value(rows, lane, port.read_wide(target, 0, size)?);
            }
            for ((rows, new), target) in data.iter().zip(new).zip([first, second]) {
                port.write_wide(target, 0, 4 * rows.len() as u32, new)?;
            }
        }
        Ok(())
    })
}

/// An atomic whose datum is in the data share too, a signed number of dwords away. That number is in
/// the offset, or if the offset's top bit is set, in the top of the address.
fn from_second_address(access: &mut Access<'_>, name: &str) -> Translated {
    let atomic = Atomic::named(name, access)?;
    let bounds = Bounds::new(access, atomic.size);
    let (row, offset) = (access.row("address")?, access.claim("offset") as u32);
    access.emit_action(bounds.counted(), move |frame, targets| {
        let (mut port, window) = (Port::new(frame), bounds.window(frame));
        for lane in targets.lanes {
            port.lane = Some(lane as u8);
            let (address, distance) = match (frame.lane(row, lane), offset >> 15) {
                (address, 0) => (address, (offset << 17) as i32 >> 17),
                (address, _) => (address & 0x1_ffff, address as i32 >> 17),
            };
            let source = window.target(address.wrapping_add_signed(4 * distance));
            let data = port.read_wide(source, 0, atomic.size)?;

            port.require_alignment(source, atomic.size)?;
            let operands = Operands::with_data(frame, bounds.space, data, 0);
            let new = |old| (atomic.new)(Operands { old, ..operands });
            port.update(window.target(address), atomic.size, new)?;
        }
        Ok(())
    })
}

/// Each dword of the data whose top bit is set is written without that bit, and no other is written.
/// The address has 16 bits, and is aligned by force. RDNA3 §16.15.
fn exchange_conditionally(access: &mut Access<'_>) -> Translated {
    let (result, data) = (access.rows("result")?, access.rows("data")?);
    let size = 4 * data.len() as u32;
    let (bounds, offset) = (Bounds::new(access, size), access.claim("offset") as u32);
    let addressing = bounds.with_offset(access, offset, 0x1_0000 - size)?;
    let reads_whole = reads_whole(access);
    let transfer = each_lane(move |frame, port, lane, target| {
        port.reads_whole = reads_whole;
        let mut olds = [0; 2];
        for (old, offset) in olds.iter_mut().zip((0..size).step_by(8)) {
            *old = port.read_wide(target, offset, 8)?;
        }
        for (row, offset) in data.iter().zip((0..size).step_by(4)) {
            if let marked @ 0x8000_0000.. = frame.lane(*row, lane) {
                port.write(target, offset, 4, marked & 0x7fff_ffff)?;
            }
        }
        for (rows, old) in result.chunks(2).zip(olds) {
            frame.set_lane_value(rows, lane, old);
        }
        Ok(())
    });
    access.emit(bounds.counted(), addressing, transfer)
}
