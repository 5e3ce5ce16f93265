//! Flat, global and scratch memory. Vega §9, RDNA3 §11, RDNA4 §11, CDNA5 §10.

use super::access::{Access, Counted};
use super::atomic::Atomic;
use super::shape::Shape;
use super::share::Bounds;
use super::target::{Addressing, Swizzle, Target};
use super::transfer::{self, Direction, Transfer};
use super::transpose;
use crate::interp::frame::{Failure, Frame, Row};
use crate::interp::integer::join;
use crate::interp::operation::{Refusal, Translated};
use crate::interp::scalar::operand::Source;
use crate::interp::waits::Queue;
use crate::state::{FLAT_SCRATCH, PRIVATE_APERTURE, SCRATCH_BASE, SHARED_APERTURE};

/// On gfx1250 any wave's scratch has flat addresses, whose top six bits are these. Below them is the
/// lane, and below that the address as if scratch had only one lane. CDNA5 §10.2.1.
const SHARED_SCRATCH: u64 = 1 << 60;
const LANE_SHIFT: u32 = 52;

/// All of an address but the instruction's offset.
#[derive(Clone, Copy)]
struct Pointer {
    base: Source,
    rows: [Option<Row>; 2],
    is_signed: bool,
    scale: u64,
    lane_step: u64,
}

/// A wave's private memory, in which the dwords of its lanes are interleaved.
#[derive(Clone, Copy)]
struct Scratch {
    swizzle: Swizzle,
    /// Before GFX9, FLAT_SCRATCH has an offset and no address.
    is_early: bool,
    alignment: u32,
}

pub fn translate(access: &mut Access<'_>) -> Translated {
    let (space, name) = access.name.split_once('_').ok_or(Refusal::Opcode)?;
    let (verb, rest) = name.split_once('_').unwrap_or((name, ""));
    let mut counted = match space {
        "flat" => Counted::Flat,
        _ => Counted::In(Queue::Vector),
    };
    let (size, transfer) = match (verb, rest) {
        ("inv", _) => return access.emit_cache_control(counted),
        ("wb" | "wbinv", _) => return access.emit_cache_control(Counted::Elsewhere),
        ("prefetch", _) => return access.emit_nothing(),
        ("atomic", _) => {
            let atomic = Atomic::named(rest, access)?;
            (atomic.size, atomic.transfer(access)?)
        }
        ("load" | "store", "block") => (128, transfer::block(access, verb == "store")?),
        ("load", _) if rest.starts_with("tr") => {
            let transposition = transpose::Transposition::of(access)?;
            let addressing = addressing(access, space, transposition.size)?;
            return transposition.emit(access, counted, addressing);
        }
        ("load" | "store", _) if rest.starts_with("async") => {
            counted = Counted::Elsewhere;
            asynchronous(access, rest)?
        }
        ("load" | "store", _) => plain(access, verb, rest)?,
        _ => return Err(Refusal::Opcode),
    };
    let mut addressing = addressing(access, space, size)?;
    if verb == "atomic" || rest.starts_with("monitor") {
        addressing = indivisible(addressing, size);
    }
    access.emit(counted, addressing, transfer)
}

/// With the size of the access.
fn plain(access: &mut Access<'_>, verb: &str, name: &str) -> Result<(u32, Transfer), Refusal> {
    let is_to_lds = access.claim_flag("lds") || name.starts_with("lds_");
    let name = name
        .trim_start_matches("lds_")
        .trim_start_matches("monitor_");
    let shape = Shape::named(name.trim_end_matches("_addtid"), access)?;
    let transfer = match verb {
        "store" => transfer::store(access, shape)?,
        _ if is_to_lds => {
            let offset = access.claim("offset");
            let lds = transfer::lds_after_m0(access, shape, offset);
            transfer::copy(Direction::ToLdsDwords, shape, lds)
        }
        _ => transfer::load(access, shape)?,
    };
    Ok((shape.size, transfer))
}

/// A copy to or from LDS, where each lane has an address of its own. CDNA5 §10.8.
fn asynchronous(access: &mut Access<'_>, name: &str) -> Result<(u32, Transfer), Refusal> {
    let (direction, operand, size) = match name.split_once("_lds_") {
        Some(("async_to", size)) => (Direction::ToLds, "lds_destination", size),
        Some(("async_from", size)) => (Direction::FromLds, "lds_source", size),
        _ => return Err(Refusal::Opcode),
    };
    let shape = Shape::named(size, access)?;
    let (row, offset) = (access.row(operand)?, access.claim("offset") as u32);
    let address = move |frame: &Frame<'_>, lane| frame.lane(row, lane).wrapping_add(offset);
    let lds = Bounds::of_lds(access, shape.size, 1).pointing(address);
    Ok((shape.size, transfer::copy(direction, shape, lds)))
}

/// For an access that must be aligned, and in one piece.
fn indivisible(addressing: Addressing, size: u32) -> Addressing {
    Box::new(move |frame, targets| {
        addressing(frame, targets)?;
        targets.iter().try_for_each(|(lane, target)| {
            if target.is_split(0, size) || !target.is_aligned(size) {
                return Err(Failure::Misaligned(target.address, Some(lane as u8)));
            }
            Ok(())
        })
    })
}

fn addressing(access: &mut Access<'_>, space: &str, size: u32) -> Result<Addressing, Refusal> {
    let (pointer, offset) = (Pointer::new(access, size)?, access.claim("offset"));
    // Before GFX9 the apertures ignore low bits, but those of an atomic must not be set.
    let is_forced = !access.since("gfx9") && !access.name.contains("atomic");
    let alignment = if is_forced { size.min(4) } else { 1 };
    let scratch = Scratch::new(access, alignment);
    Ok(match space {
        "scratch" => Box::new(move |frame, targets| {
            let pointer = pointer.of_lanes(frame);
            let offset = |lane| pointer(lane).wrapping_add_signed(offset) as u32;
            targets.point(|lane| scratch.target(frame, lane, offset(lane)));
            Ok(())
        }),
        "flat" => {
            let (lds, is_gfx1250) = (
                Bounds::of_lds(access, size, alignment),
                access.since("gfx1250"),
            );
            let is_lds_cut = access.since("gfx12") && !is_gfx1250;
            let lds_bits = if is_lds_cut { 0x1_ffff } else { u32::MAX };
            Box::new(move |frame, targets| {
                let (window, pointer) = (lds.window(frame), pointer.of_lanes(frame));
                targets.point(|lane| {
                    let pointer = pointer(lane);
                    let address = pointer.wrapping_add_signed(offset);
                    match if is_gfx1250 { address } else { pointer } >> 32 << 32 {
                        SHARED_APERTURE => window.target(address as u32 & lds_bits),
                        PRIVATE_APERTURE => scratch.target(frame, lane, address as u32),
                        _ if is_gfx1250 && address >> 58 == SHARED_SCRATCH >> 58 => {
                            scratch.shared_target(address)
                        }
                        _ => Target::global(address),
                    }
                });
                Ok(())
            })
        }
        _ => Box::new(move |frame, targets| {
            let pointer = pointer.of_lanes(frame);
            targets.point(|lane| Target::global(pointer(lane).wrapping_add_signed(offset)));
            Ok(())
        }),
    })
}

impl Pointer {
    fn new(access: &mut Access<'_>, size: u32) -> Result<Pointer, Refusal> {
        let rows = access.rows("address")?;
        // The manual gives no scale for a block.
        let is_scaled = size <= 16 && access.claim_flag("scale_offset");
        Ok(Pointer {
            base: access.source("base")?,
            rows: [0, 1].map(|word| rows.get(word).copied()),
            is_signed: access.since("gfx1250") && rows.len() == 1,
            scale: if is_scaled { size.into() } else { 1 },
            lane_step: if access.name.ends_with("addtid") {
                4
            } else {
                0
            },
        })
    }

    #[inline(always)]
    fn of_lanes(self, frame: &Frame<'_>) -> impl Fn(usize) -> u64 + use<> {
        let words = |row: Option<Row>| row.map_or([0; _], |row| frame.values(row));
        let (base, low, high) = (
            self.base.read(frame),
            words(self.rows[0]),
            words(self.rows[1]),
        );
        move |lane| {
            let own = match self.is_signed {
                true => low[lane] as i32 as u64,
                false => join(high[lane], low[lane]),
            };
            base.wrapping_add(own.wrapping_mul(self.scale))
                .wrapping_add(self.lane_step * lane as u64)
        }
    }
}

/// `src_flat_scratch_base`: the flat address of the first byte of lane 0's scratch.
pub fn flat_scratch_base(frame: &Frame<'_>) -> u64 {
    SHARED_SCRATCH | ((frame.pair(FLAT_SCRATCH) >> 7 << 2) % (1 << LANE_SHIFT))
}

impl Scratch {
    fn new(access: &Access<'_>, alignment: u32) -> Scratch {
        Scratch {
            swizzle: Swizzle {
                element: 4,
                indexes: access.wave_size(),
            },
            is_early: !access.since("gfx9"),
            alignment,
        }
    }

    fn shared_target(self, address: u64) -> Target {
        let (lane, offset) = (address >> LANE_SHIFT & 31, address % (1 << LANE_SHIFT));
        Target::global(self.swizzle.place(lane, 0, offset)).swizzled(self.swizzle, offset)
    }

    #[inline]
    fn target(self, frame: &Frame<'_>, lane: usize, offset: u32) -> Target {
        let base = match self.is_early {
            true => SCRATCH_BASE + 256 * u64::from(frame.word(FLAT_SCRATCH + 1)),
            false => frame.pair(FLAT_SCRATCH),
        };
        let offset = u64::from(offset & !(self.alignment - 1));
        let address = base.wrapping_add(self.swizzle.place(lane as u64, 0, offset));
        Target::global(address).swizzled(self.swizzle, offset)
    }
}
