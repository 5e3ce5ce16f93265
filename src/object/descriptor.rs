//! A kernel's descriptor: what it needs, and the state that it expects to start in.

use super::hardware::Hardware;

/// The values that a kernel may ask for in its first SGPRs, in their order there.
#[derive(Clone, Copy)]
pub enum UserValue {
    ScratchBuffer,
    DispatchPacket,
    Queue,
    Arguments,
    DispatchId,
    FlatScratch,
    ScratchSize,
}

#[derive(Clone, Copy, Default)]
pub struct Descriptor {
    pub lds_size: u32,
    /// For each work-item.
    pub scratch_size: u32,
    pub arguments_size: u32,
    /// From the descriptor to the code.
    pub entry_offset: i64,
    pub has_dynamic_stack: bool,
    /// `COMPUTE_PGM_RSRC1` and `COMPUTE_PGM_RSRC2`.
    resources: [u32; 2],
    properties: u32,
    preload: u32,
}

impl Descriptor {
    /// The 64 bytes of code objects from version 3 on.
    pub fn read(bytes: &[u8]) -> Option<Descriptor> {
        let words: [u32; 16] = words(bytes)?;
        Some(Descriptor {
            lds_size: words[0],
            scratch_size: words[1],
            arguments_size: words[2],
            has_dynamic_stack: bit(words[14], 11),
            preload: words[14] >> 16,
            ..Descriptor::common(&words)
        })
    }

    /// The `amd_kernel_code_t` that precedes the code in version 2, and for Mesa.
    pub fn read_header(bytes: &[u8]) -> Option<Descriptor> {
        let words: [u32; 19] = words(bytes)?;
        Some(Descriptor {
            scratch_size: words[15],
            lds_size: words[16],
            arguments_size: words[18],
            has_dynamic_stack: bit(words[14], 20),
            ..Descriptor::common(&words)
        })
    }

    /// All that an R600 object says about a kernel.
    pub fn with_lds(lds_size: u32) -> Descriptor {
        Descriptor {
            lds_size,
            ..Descriptor::default()
        }
    }

    fn common(words: &[u32]) -> Descriptor {
        Descriptor {
            entry_offset: i64::from(words[5]) << 32 | i64::from(words[4]),
            resources: [words[12], words[13]],
            properties: words[14] & 0xffff,
            ..Descriptor::default()
        }
    }

    pub fn user_values(&self) -> impl Iterator<Item = UserValue> {
        use UserValue::*;
        let all = [
            ScratchBuffer,
            DispatchPacket,
            Queue,
            Arguments,
            DispatchId,
            FlatScratch,
            ScratchSize,
        ];
        (all.into_iter()).filter(|value| bit(self.properties, *value as u32))
    }

    /// The words of the arguments that follow the user values.
    pub fn preloaded_words(&self) -> std::ops::Range<usize> {
        let (first, count) = (self.preload as usize >> 7, self.preload as usize & 0x7f);
        first..first + count
    }

    pub fn user_register_count(&self, hardware: &Hardware) -> usize {
        let mask = if hardware.is("gfx1250") { 63 } else { 31 };
        self.resources[1] as usize >> 1 & mask
    }

    pub fn wave_size(&self, hardware: &Hardware) -> u32 {
        let is_narrow = hardware.is("gfx1250") || hardware.is("gfx10") && bit(self.properties, 10);
        if is_narrow { 32 } else { 64 }
    }

    pub fn wants_scratch_offset(&self) -> bool {
        bit(self.resources[1], 0)
    }

    pub fn wants_workgroup_id(&self, dimension: usize) -> bool {
        bit(self.resources[1], 7 + dimension as u32)
    }

    pub fn wants_workgroup_info(&self) -> bool {
        bit(self.resources[1], 10)
    }

    /// How many of a work-item's three ids it wants.
    pub fn item_dimensions(&self) -> usize {
        3.min(1 + (self.resources[1] as usize >> 11 & 3))
    }

    /// The MODE register.
    pub fn mode(&self, hardware: &Hardware) -> u32 {
        let settings = self.resources[0];
        let moved = |from: u32, to: u32| u32::from(bit(settings, from)) << to;
        let (floats, half_overflow) = (settings >> 12 & 0xff, moved(26, 23));
        let (dx10_clamp, ieee) = (moved(21, 8), moved(23, 9));
        match hardware.is("gfx12") {
            true => floats | half_overflow,
            false => floats | half_overflow | dx10_clamp | ieee,
        }
    }
}

fn bit(word: u32, index: u32) -> bool {
    word >> index & 1 != 0
}

fn words<const N: usize>(bytes: &[u8]) -> Option<[u32; N]> {
    let words = bytes.as_chunks().0.first_chunk::<N>()?;
    Some(words.map(u32::from_le_bytes))
}
