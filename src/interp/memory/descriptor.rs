//! A buffer's resource descriptor, and the addresses and range checks that follow from it.
//! Southern Islands §8.1.5, Vega §8.1.5, RDNA3 §9.4 and §9.6, RDNA4 §9.4, CDNA5 §9.4.

use super::access::Access;
use super::target::{Swizzle, Target};
use crate::interp::frame::Frame;
use crate::state::Space;

/// Those whose buffers differ.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generation {
    Gfx6,
    Gfx7,
    Gfx8,
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
    Gfx1250,
}

use Generation::*;

#[derive(Clone, Copy)]
pub struct Descriptor {
    bits: u128,
    pub generation: Generation,
}

/// What an instruction brings to its descriptor.
#[derive(Clone, Copy)]
pub struct Request {
    pub is_indexed: bool,
    pub is_formatted: bool,
    pub scalar_offset: u32,
    /// The bytes that are in or out of range together.
    pub unit: u32,
}

/// A descriptor as one instruction of one wave uses it.
pub struct Buffer {
    descriptor: Descriptor,
    request: Request,
    stride: u64,
    swizzle: Option<Swizzle>,
    check: Check,
}

/// What must be below the number of records.
#[derive(Clone, Copy)]
enum Check {
    Nothing,
    /// No access is in range.
    Everything,
    Index,
    /// And the offset must be below the stride.
    IndexAndStride,
    Offset,
    /// The offset, after the scalar one.
    BothOffsets,
    /// The distance from the base.
    Place,
    PlaceAndStride,
}

impl Generation {
    pub fn of(access: &Access<'_>) -> Generation {
        let names = ["gfx1250", "gfx12", "gfx11", "gfx10", "gfx9", "gfx8", "gfx7"];
        let mut named = names
            .iter()
            .zip([Gfx1250, Gfx12, Gfx11, Gfx10, Gfx9, Gfx8, Gfx7]);
        let nearest = named.find(|(name, _)| access.since(name));
        nearest.map_or(Gfx6, |(_, generation)| generation)
    }
}

impl Descriptor {
    /// In four scalar registers.
    pub fn read(frame: &Frame<'_>, first: u8, generation: Generation) -> Descriptor {
        let bits = u128::from(frame.pair(first + 2)) << 64 | u128::from(frame.pair(first));
        Descriptor { bits, generation }
    }

    fn field(self, low: u32, width: u32) -> u64 {
        (self.bits >> low) as u64 & ((1 << width) - 1)
    }

    pub fn base(self) -> u64 {
        self.field(0, if self.generation == Gfx1250 { 57 } else { 48 })
    }

    fn records(self) -> u64 {
        match self.generation {
            Gfx1250 => self.field(57, 45),
            _ => self.field(64, 32),
        }
    }

    /// Without the bits that only vector accesses add to it.
    fn plain_stride(self) -> u64 {
        self.field(if self.generation == Gfx1250 { 108 } else { 48 }, 14)
    }

    /// In bytes, as scalar accesses see it.
    pub fn size(self) -> u64 {
        self.plain_stride().max(1) * self.records()
    }

    /// Coded as in a typed instruction.
    pub fn format(self) -> u32 {
        (match self.generation {
            Gfx6 | Gfx7 | Gfx8 | Gfx9 => self.field(108, 3) << 4 | self.field(111, 4),
            Gfx10 => self.field(108, 7),
            _ => self.field(108, 6),
        }) as u32
    }

    /// For each component of a formatted access, where it comes from.
    pub fn selectors(self) -> [u32; 4] {
        [96, 99, 102, 105].map(|low| self.field(low, 3) as u32)
    }

    /// Whether it describes a buffer, and no image.
    pub fn is_buffer(self) -> bool {
        self.field(126, 2) == 0
    }

    fn adds_lane(self) -> bool {
        self.generation != Gfx1250 && self.field(119, 1) != 0
    }

    /// A descriptor with no format reads as zeros, unless it is one for scratch.
    pub fn is_bound(self, is_formatted: bool) -> bool {
        let has_format = match self.generation {
            Gfx6 | Gfx7 | Gfx8 | Gfx9 => self.field(111, 4) != 0,
            Gfx1250 => true,
            _ => self.format() != 0,
        };
        has_format || self.adds_lane() && !is_formatted && self.generation >= Gfx8
    }

    fn stride(self, is_formatted: bool) -> u64 {
        let scale = |low| [1, 4, 8, 32][self.field(low, 2) as usize];
        match self.generation {
            Gfx8 | Gfx9 if self.adds_lane() && !is_formatted => {
                self.field(111, 4) << 14 | self.plain_stride()
            }
            Gfx12 => self.plain_stride() * scale(114),
            Gfx1250 => self.plain_stride() * scale(122),
            _ => self.plain_stride(),
        }
    }

    fn swizzle(self) -> Option<Swizzle> {
        let element = match (self.generation, self.field(62, 2)) {
            (Gfx1250, _) if self.field(124, 1) != 0 => 16,
            (Gfx6 | Gfx7 | Gfx8, 2 | 3) => 2 << self.field(115, 2),
            (Gfx9 | Gfx10, 2 | 3) | (Gfx11 | Gfx12, 1) => 4,
            (Gfx11 | Gfx12, 2 | 3) => 16,
            _ => return None,
        };
        let indexes = match self.generation {
            Gfx1250 => 32,
            _ => 8 << self.field(117, 2),
        };
        Some(Swizzle { element, indexes })
    }

    pub fn buffer(self, request: Request) -> Buffer {
        let (stride, swizzle) = (self.stride(request.is_formatted), self.swizzle());
        let (is_swizzled, has_index) = (swizzle.is_some(), request.is_indexed || self.adds_lane());
        let check = match (self.generation, self.field(124, 2)) {
            _ if !self.is_bound(request.is_formatted) => Check::Everything,
            (Gfx6 | Gfx7 | Gfx8, _) if stride == 0 => Check::Place,
            // No manual is at hand for GFX8. Mesa counts its unswizzled buffers in bytes.
            (Gfx8, _) if !is_swizzled => Check::Place,
            (Gfx6 | Gfx7 | Gfx8, _) if has_index => Check::IndexAndStride,
            (Gfx6 | Gfx7 | Gfx8, _) => Check::Index,
            (Gfx9, _) if request.is_indexed && stride != 0 => Check::Index,
            (Gfx9, _) if self.adds_lane() && !request.is_indexed => Check::Nothing,
            (Gfx9, _) => Check::Offset,
            (Gfx1250, 0) => Check::Place,
            (Gfx1250, 2) => Check::PlaceAndStride,
            (Gfx1250, _) => Check::Nothing,
            (_, 0) => Check::IndexAndStride,
            (_, 1) => Check::Index,
            (_, 2) if self.records() == 0 => Check::Everything,
            (_, 2) => Check::Nothing,
            (Gfx10, _) if is_swizzled => Check::Place,
            (_, _) if is_swizzled && stride != 0 => Check::IndexAndStride,
            (_, _) => Check::BothOffsets,
        };
        Buffer {
            descriptor: self,
            request,
            stride,
            swizzle,
            check,
        }
    }
}

impl Buffer {
    /// `offset` is the sum of the lane's and the instruction's.
    #[inline]
    pub fn target(&self, lane: usize, index: u32, offset: u64) -> Target {
        let (descriptor, generation) = (self.descriptor, self.descriptor.generation);
        let lane = if descriptor.adds_lane() {
            lane as u32
        } else {
            0
        };
        let index = u64::from(index.wrapping_add(lane));
        let scalar = u64::from(self.request.scalar_offset);
        let bits = if generation == Gfx1250 {
            u64::MAX
        } else {
            u32::MAX.into()
        };
        // From GFX12 on, the scalar offset is swizzled along with the others.
        let is_merged = generation == Gfx1250 || generation == Gfx12 && self.swizzle.is_some();
        let (within, outside) = if is_merged {
            ((offset + scalar) & bits, 0)
        } else {
            (offset & bits, scalar)
        };
        let place = match self.swizzle {
            Some(swizzle) => swizzle.place(index, self.stride, within),
            None => index * self.stride + within,
        };
        let room = match generation {
            Gfx1250 => self.room(index, within, 0, place),
            _ => self.room(index, offset & bits, scalar, place),
        };
        let target = self.at(descriptor.base() + outside + place, room);
        match self.swizzle {
            // RDNA4 §9.4.2: an access that runs out of a large element goes straight on.
            Some(swizzle) if generation < Gfx12 || swizzle.element == 4 => {
                target.swizzled(swizzle, within)
            }
            _ => target,
        }
    }

    /// With `addr64`, which has no stride and no range check, and wraps at the width of the base.
    pub fn absolute(&self, offset: u64) -> Target {
        let base = self.descriptor.base() + u64::from(self.request.scalar_offset);
        let room = if matches!(self.check, Check::Everything) {
            0
        } else {
            u64::MAX
        };
        self.at(base.wrapping_add(offset) % (1 << 48), room)
    }

    #[inline]
    fn at(&self, address: u64, room: u64) -> Target {
        let ignored = match self.descriptor.generation {
            Gfx6 if self.request.is_formatted => self.request.unit.min(4) - 1,
            Gfx6 => self.request.unit - 1,
            _ => 0,
        };
        Target::new(Space::Global, address & !u64::from(ignored), room)
    }

    #[inline]
    fn room(&self, index: u64, offset: u64, scalar: u64, place: u64) -> u64 {
        let (records, in_record) = (
            self.descriptor.records(),
            self.stride.saturating_sub(offset),
        );
        let bytes = match self.check {
            Check::Index | Check::IndexAndStride if index >= records => return 0,
            Check::Nothing | Check::Index => return u64::MAX,
            Check::Everything => return 0,
            Check::IndexAndStride => in_record,
            Check::Offset => records.saturating_sub(offset),
            Check::BothOffsets => records.saturating_sub(scalar + offset),
            Check::Place => {
                let distance = records.saturating_sub(scalar + place);
                self.swizzle
                    .map_or(distance, |it| it.own_bytes(offset, distance))
            }
            Check::PlaceAndStride => records.saturating_sub(place).min(in_record),
        };
        // Before GFX11, only the first byte of a unit has to be in range.
        let unit = u64::from(self.request.unit);
        match self.descriptor.generation < Gfx11 {
            _ if bytes > u8::MAX.into() => bytes,
            true => bytes.next_multiple_of(unit),
            false => bytes - bytes % unit,
        }
    }
}
