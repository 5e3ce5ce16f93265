//! What the host has bound for an Evergreen or Cayman program.
//!
//! These programs name buffers by number, and the driver says where each one lies. Here each has a
//! window of 4 GiB in global memory, and an offset into it wraps at 32 bits. The numbers that llc
//! and Mesa's compute driver give a meaning have that meaning. `spec/r600/bindings.isa` says the
//! same to the spec.

const fn window(number: u32) -> u64 {
    (number as u64) << 32
}

/// All registers are declared, so a relative address is out of bounds only past these.
pub const GPR_COUNT: u32 = 128;

/// Denormals are flushed, and the clamp is DX10's.
pub const MODE: u32 = 0x100;

/// What pointers point into: RAT 0, and fetch buffer 1.
pub const GLOBAL: u64 = rat(0);
/// The kernel's arguments: constant buffer 0, and fetch buffer 3.
pub const ARGUMENTS: u64 = constant_buffer(0);
/// The code object's text, where llc puts constant tables: fetch buffer 2.
pub const TEXT: u64 = window(0x40);
/// 32 loop constants, then a word with the 32 boolean constants. A loop constant has its count in
/// bits 11 to 0, its first index in 23 to 12 and its step in 31 to 24. The last two are signed.
pub const FLOW_CONSTANTS: u64 = window(0x41);
pub const SCATTER_BUFFER: u64 = window(0x42);
pub const TESSELLATION_FACTORS: u64 = window(0x43);
/// The word that holds the ordered append count.
pub const ORDERED_COUNT: u64 = window(0x44);

/// The words in a return buffer. A value that is returned past them is dropped: llc uses the
/// returning operations with no return address.
pub const RETURN_SLOTS: u32 = 1024;

/// A one-dimensional surface of unsigned 32-bit integers. `number` is below 16.
pub const fn rat(number: u32) -> u64 {
    window(number)
}

pub const fn return_buffer(rat: u32) -> u64 {
    window(0x10 + rat)
}

/// `number` is below 16.
pub const fn constant_buffer(number: u32) -> u64 {
    window(0x20 + number)
}

/// All streams share the four buffers, and no lane has an offset of its own.
pub const fn stream_buffer(number: u32) -> u64 {
    window(0x30 + number)
}

pub const fn ring_buffer(number: u32) -> u64 {
    window(0x34 + number)
}

/// A fetch resource. Its own format is four 32-bit floats, its size is 2^32 - 1 bytes, and the
/// vertex and instance offsets are 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FetchBuffer {
    pub base: u64,
    /// In bytes.
    pub stride: u32,
}

/// `None` if nothing is bound there.
pub const fn fetch_buffer(number: u32) -> Option<FetchBuffer> {
    let (base, stride) = match number {
        1 => (GLOBAL, 1),
        2 => (TEXT, 1),
        3 => (ARGUMENTS, 1),
        0 | 4..16 => (constant_buffer(number), 16),
        160..168 => (return_buffer(number - 160), 4),
        168..176 => (rat(number - 168), 4),
        _ => return None,
    };
    Some(FetchBuffer { base, stride })
}
