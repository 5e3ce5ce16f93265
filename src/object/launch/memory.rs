//! Where things lie in global memory. They are far apart, so that an overrun faults.

use std::ops::Range;

use anyhow::{Result, anyhow, ensure};

use super::{Argument, Launch};
use crate::object::Kernel;
use crate::state::{Global, PRIVATE_APERTURE, SHARED_APERTURE, r600};

pub const ARGUMENTS: u64 = 0x2_0000_0000;
pub const PACKET: u64 = 0x3_0000_0000;
pub const QUEUE: u64 = 0x4_0000_0000;
/// The buffer of the nth argument is at n times this.
const BUFFER_SPACING: u64 = 0x10_0000_0000;
const MOST_ARGUMENTS: usize = 1024;
const MOST_BUFFER_BYTES: u64 = 4 << 30;
/// Pointers have only 32 bits there.
const R600_GAP: u64 = 1 << 20;
/// That of the widest scalar load, which a compiler may use for less.
const LOAD_SIZE: u64 = 64;

/// An argument that is not a buffer gets `0..0`.
pub fn place_buffers(kernel: &Kernel, arguments: &[Argument]) -> Result<Vec<Range<u64>>> {
    ensure!(
        arguments.len() <= MOST_ARGUMENTS,
        "a kernel has at most {MOST_ARGUMENTS} arguments"
    );
    let (is_r600, image) = (kernel.hardware.is_r600(), &kernel.image);
    let (mut places, mut used) = (Vec::new(), image.bytes.len() as u64);
    for (argument, number) in arguments.iter().zip(1..) {
        let Argument::Buffer { size, .. } = argument else {
            places.push(0..0);
            continue;
        };
        let start = if is_r600 {
            used = used.next_multiple_of(R600_GAP) + R600_GAP;
            r600::GLOBAL + image.base + used
        } else {
            number * BUFFER_SPACING
        };
        used = used.saturating_add(*size);
        ensure!(
            used <= MOST_BUFFER_BYTES - R600_GAP,
            "the buffers take over 4 GiB"
        );
        places.push(start..start + size);
    }
    Ok(places)
}

impl Launch {
    pub(super) fn memory(&self, arguments: &[Argument], laid_out: &[u8]) -> Result<Global> {
        let mut global = Global::default();
        let mut map = |start: u64, size: u64, bytes: &[u8]| {
            (global.map(start, size, bytes)).map_err(|problem| anyhow!(problem))
        };
        let (image, is_r600) = (&self.kernel.image, self.kernel.hardware.is_r600());
        let (image_size, arguments_size) = (image.bytes.len() as u64, laid_out.len() as u64);
        if is_r600 {
            // llc reads a table as global memory when it has lost track of where a pointer is from.
            for window in [r600::TEXT, r600::GLOBAL] {
                map(window + image.base, image_size, &image.bytes)?;
            }
            map(r600::ARGUMENTS, arguments_size, laid_out)?;
            let returns_size = 4 * u64::from(r600::RETURN_SLOTS);
            map(r600::return_buffer(0), returns_size, &[])?;
        } else {
            map(image.base, image_size, &image.bytes)?;
            map(ARGUMENTS, arguments_size + LOAD_SIZE, laid_out)?;
            map(
                PACKET,
                64,
                self.packet().map(u32::to_le_bytes).as_flattened(),
            )?;
            map(QUEUE, 256, queue().map(u32::to_le_bytes).as_flattened())?;
        }
        for (argument, place) in arguments.iter().zip(&self.buffers) {
            if let Argument::Buffer { size, contents } = argument {
                // Compilers load a byte with the rest of its dword, and on R600 store it so too.
                let is_padded = is_r600 || !contents.is_empty();
                let size = size.next_multiple_of(if is_padded { 4 } else { 1 });
                map(place.start, size, contents)?;
            }
        }
        for address in self.scratch_addresses() {
            map(address, self.wave_scratch(), &[])?;
        }
        Ok(global)
    }

    /// HSA's `hsa_kernel_dispatch_packet_t`, up to its last field that is not zero.
    fn packet(&self) -> [u32; 12] {
        const KERNEL_DISPATCH: u32 = 2;
        let (block, size) = (self.grid.block, self.grid.size);
        let descriptor = self.kernel.descriptor_address;
        [
            KERNEL_DISPATCH | self.grid.dimensions << 16,
            block[0] | block[1] << 16,
            block[2],
            size[0],
            size[1],
            size[2],
            self.item_scratch,
            self.lds_size as u32,
            descriptor as u32,
            (descriptor >> 32) as u32,
            ARGUMENTS as u32,
            (ARGUMENTS >> 32) as u32,
        ]
    }
}

/// Of `amd_queue_t`, compiled code reads only the apertures.
fn queue() -> [u32; 18] {
    let mut words = [0; _];
    words[16..].copy_from_slice(&[SHARED_APERTURE, PRIVATE_APERTURE].map(|at| (at >> 32) as u32));
    words
}
