//! Where each lane of an access points.

use std::num::NonZeroU64;

use crate::interp::frame::{Failure, Frame};
use crate::state::{MOST_LANES, Space};

/// Points each of the targets' lanes somewhere. It may also drop lanes.
pub type Addressing = Box<dyn Fn(&Frame<'_>, &mut Targets) -> Result<(), Failure>>;

#[derive(Clone, Copy)]
pub struct Target {
    pub address: u64,
    pub space: Space,
    /// How many bytes from here on are in range. No access is as long as the largest value.
    pub room: u8,

    /// In swizzled memory, how far into its element the address is.
    phase: u8,
    element_bits: u8,
    /// The bytes of other lanes that lie between two of this lane's elements.
    gap: u16,
    /// From each of its dwords to the next, or 0 if some are split or they are unevenly spaced.
    stride: u16,
}

pub struct Targets {
    pub lanes: Lanes,
    each: [Target; MOST_LANES],
}

/// A set of lanes, in the order in which they reach memory.
#[derive(Clone, Copy, Default)]
pub struct Lanes {
    /// A bit for each, with the first to go in the lowest place.
    queue: u64,
    is_descending: bool,
}

/// How the records of neighbouring indexes are interleaved. Both are powers of two.
#[derive(Clone, Copy)]
pub struct Swizzle {
    pub element: u32,
    pub indexes: u32,
}

impl Target {
    #[inline]
    pub fn new(space: Space, address: u64, room: u64) -> Target {
        Target {
            address,
            space,
            room: room.min(u8::MAX.into()) as u8,

            phase: 0,
            element_bits: 0,
            gap: 0,
            stride: 4,
        }
    }

    #[inline]
    pub fn global(address: u64) -> Target {
        Target::new(Space::Global, address, u64::MAX)
    }

    /// It is at `offset` in its record, whose later elements lie further on.
    #[inline]
    pub fn swizzled(self, swizzle: Swizzle, offset: u64) -> Target {
        let phase = (offset & u64::from(swizzle.element - 1)) as u8;
        let is_even = swizzle.element == 4 && phase == 0;
        Target {
            phase,
            stride: if is_even {
                4 * swizzle.indexes as u16
            } else {
                0
            },
            element_bits: swizzle.element.trailing_zeros() as u8,
            gap: (swizzle.element * (swizzle.indexes - 1)) as u16,
            ..self
        }
    }

    /// The address of one of its bytes.
    #[inline]
    pub fn at(self, offset: u32) -> u64 {
        let elements = (u32::from(self.phase) + offset) >> self.element_bits;
        (self.address).wrapping_add((offset + elements * u32::from(self.gap)).into())
    }

    /// The address of the dword at `offset`, in the common case that it is in range and in one piece.
    #[inline(always)]
    pub fn whole_dword(self, offset: u32) -> Option<u64> {
        let distance = offset / 4 * u32::from(self.stride);
        (self.stride != 0 && offset + 4 <= self.room.into())
            .then(|| self.address.wrapping_add(distance.into()))
    }

    /// `size` is a power of two.
    #[inline]
    pub fn is_aligned(self, size: u32) -> bool {
        self.address & u64::from(size - 1) == 0
    }

    /// Whether some of its bytes lie apart.
    #[inline]
    pub fn is_split(self, offset: u32, size: u32) -> bool {
        self.gap != 0 && self.at(offset + size - 1).wrapping_sub(self.at(offset)) >= size.into()
    }
}

impl Swizzle {
    /// How many of a record's own bytes, from `offset` on, lie within `distance` bytes of memory.
    pub fn own_bytes(self, offset: u64, distance: u64) -> u64 {
        let element = u64::from(self.element);
        let (phase, period) = (offset % element, element * u64::from(self.indexes));
        let end = phase + distance;
        end / period * element + (end % period).min(element) - phase
    }

    /// From the start of the buffer. RDNA3 §9.4.2.
    #[inline]
    pub fn place(self, index: u64, stride: u64, offset: u64) -> u64 {
        let (element, indexes) = (u64::from(self.element), u64::from(self.indexes));
        let (column, byte) = (index & (indexes - 1), offset & (element - 1));
        (index - column) * stride + (offset - byte) * indexes + column * element + byte
    }
}

impl Targets {
    #[inline]
    pub fn point(&mut self, mut target: impl FnMut(usize) -> Target) {
        for lane in self.lanes {
            self.each[lane] = target(lane);
        }
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (usize, Target)> {
        self.lanes.map(|lane| (lane, self.each[lane]))
    }

    /// With the same lanes, for an instruction's second address.
    pub fn another(&self) -> Targets {
        Targets {
            lanes: self.lanes,
            ..Targets::default()
        }
    }
}

impl Default for Targets {
    fn default() -> Targets {
        Targets {
            lanes: Lanes::default(),
            each: [Target {
                stride: 0,
                ..Target::new(Space::Global, 0, 0)
            }; _],
        }
    }
}

impl Lanes {
    pub fn new(mask: u64, is_descending: bool) -> Lanes {
        let queue = if is_descending {
            mask.reverse_bits()
        } else {
            mask
        };
        Lanes {
            queue,
            is_descending,
        }
    }

    pub fn mask(self) -> u64 {
        Lanes::new(self.queue, self.is_descending).queue
    }

    pub fn replace(&mut self, mask: u64) {
        *self = Lanes::new(mask, self.is_descending);
    }

    pub fn is_empty(self) -> bool {
        self.queue == 0
    }

    pub fn keep_lowest(&mut self) {
        self.replace(self.mask() & self.mask().wrapping_neg());
    }
}

impl Iterator for Lanes {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let place = NonZeroU64::new(self.queue)?.trailing_zeros() as usize;
        self.queue &= self.queue - 1;
        Some(place ^ ((MOST_LANES - 1) * usize::from(self.is_descending)))
    }
}
