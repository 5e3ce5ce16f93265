//! What atomics compute. Vega §12.13 and §12.14, RDNA4 §16.15 and §16.20.

use super::access::{Access, Rows};
use super::transfer::{Transfer, each_lane};
use super::{float_atomic, share};
use crate::interp::frame::Frame;
use crate::interp::operation::Refusal;
use crate::state::{MODE, Space};

pub struct Atomic {
    /// In bytes: 4 or 8.
    pub size: u32,
    pub new: Combine,
}

/// The new value, of which only the atomic's size is kept.
pub type Combine = Box<dyn Fn(Operands) -> u64>;

#[derive(Clone, Copy)]
pub struct Operands {
    pub old: u64,
    pub data: u64,
    /// What a compare-and-swap compares with, or else the second datum.
    pub other: u64,
    pub mode: u32,
    pub space: Space,
}

impl Atomic {
    /// From an opcode's name without its space or `_rtn`, such as `smin_x2` or `min_i64`.
    pub fn named(name: &str, access: &mut Access<'_>) -> Result<Atomic, Refusal> {
        access.claim_return();
        let (stem, ty) = name.rsplit_once('_').unwrap_or((name, ""));
        let size = if ty == "x2" || ty.ends_with("64") {
            8
        } else {
            4
        };
        // With its sign flipped, a signed number compares as an unsigned one.
        let sign = 1 << (8 * size - 1);
        let of = |f: fn(u64, u64) -> u64| -> Combine { Box::new(move |it| f(it.old, it.data)) };
        let signed = |f: fn(u64, u64) -> u64| -> Combine {
            Box::new(move |it| f(it.old ^ sign, it.data ^ sign) ^ sign)
        };
        let new = match (stem, ty.get(..1)) {
            ("fmin" | "fmax" | "fcmpswap" | "pk_add", _) | (_, Some("f")) => {
                float_atomic::named(stem, ty, size, access)?
            }
            ("swap" | "wrxchg" | "write", _) => of(|_, data| data),
            ("add", _) => of(u64::wrapping_add),
            ("sub", _) => of(u64::wrapping_sub),
            ("rsub", _) => of(|old, data| data.wrapping_sub(old)),
            ("csub" | "sub_clamp", _) => of(u64::saturating_sub),
            ("cond_sub", _) => of(|old, data| old.checked_sub(data).unwrap_or(old)),
            ("inc", _) => of(|old, limit| if old >= limit { 0 } else { old + 1 }),
            ("dec", _) => of(|old, limit| old.wrapping_sub(1).min(limit)),
            ("smin", _) | ("min", Some("i")) => signed(u64::min),
            ("smax", _) | ("max", Some("i")) => signed(u64::max),
            ("umin" | "min", _) => of(u64::min),
            ("umax" | "max", _) => of(u64::max),
            ("and", _) => of(|old, data| old & data),
            ("or", _) => of(|old, data| old | data),
            ("xor", _) => of(|old, data| old ^ data),
            ("mskor", _) => Box::new(|it: Operands| it.old & !it.data | it.other),
            ("cmpswap" | "cmpst" | "cmpstore", _) => {
                Box::new(|it: Operands| if it.old == it.other { it.data } else { it.old })
            }
            ("wrap", _) => {
                Box::new(|it: Operands| it.old.checked_sub(it.data).unwrap_or(it.old + it.other))
            }
            ("ordered_add", _) => {
                let last_id = 0xfff ^ access.freedom("ordered_id_mask") as u32;
                Box::new(move |it: Operands| add_in_order(it.old, it.data, last_id))
            }
            ("atomic_barrier_arrive" | "atomic_async_barrier_arrive", _) => {
                let widths = [29, 21, 28, 31, 32, 29, 29, 29];
                let width = widths[access.freedom("barrier_count_width") as usize % 8];
                let fixed = stem.contains("async").then_some(1);
                Box::new(move |it: Operands| arrive(it.old, fixed.unwrap_or(it.data), width))
            }
            _ => return Err(Refusal::Opcode),
        };
        Ok(Atomic { size, new })
    }

    /// On vector registers.
    pub fn transfer(self, access: &mut Access<'_>) -> Result<Transfer, Refusal> {
        let (result, mut data) = (access.rows("result")?, access.rows("data")?);
        let words = self.size as usize / 4;
        let mut other: Rows = data.drain(words.min(data.len())..).collect();
        other.extend(access.rows("data1")?);
        // Of the compare-and-swaps, only this one has the new value second.
        if access.name.contains("_cmpst_") {
            std::mem::swap(&mut data, &mut other);
        }
        let reads_whole = share::reads_whole(access);
        let is_barrier = access.name.contains("barrier_arrive");
        Ok(each_lane(move |frame, port, lane, target| {
            port.reads_whole = reads_whole;
            let [data, other] = [&data, &other].map(|rows| frame.lane_value(rows, lane));
            let operands = Operands::with_data(frame, target.space, data, other);
            let new = |old| (self.new)(Operands { old, ..operands });
            let old = match is_barrier {
                true => port.update_low(target, new)?,
                false => port.update(target, self.size, new)?,
            };
            frame.set_lane_value(&result, lane, old);
            Ok(())
        }))
    }
}

impl Operands {
    pub fn with_data(frame: &Frame<'_>, space: Space, data: u64, other: u64) -> Operands {
        Operands {
            old: 0,
            data,
            other,
            mode: frame.word(MODE),
            space,
        }
    }
}

/// The low dword is the ID whose turn it is, and the high one the sum.
fn add_in_order(old: u64, data: u64, last_id: u32) -> u64 {
    if old as u32 != data as u32 {
        return old;
    }
    ((old >> 32) + (data >> 32)) << 32 | u64::from((old as u32).wrapping_add(1) & last_id)
}

/// An LDS barrier's low dword has a count of `width` bits under its phase. When the count runs out,
/// it borrows from the phase and starts again from bits 47:32. CDNA5 §11.2.2.
fn arrive(old: u64, arrivals: u64, width: u32) -> u64 {
    let (count, low) = ((1 << width) - 1, u64::from(u32::MAX));
    let mut state = old.wrapping_sub(arrivals) & low;
    if width != 32 && state >> (width - 1) & 1 != 0 {
        state = state & !count | old >> 32 & 0xffff;
    }
    state
}
