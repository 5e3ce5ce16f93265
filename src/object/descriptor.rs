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

    /// All that a GCN object for no operating system says about one. It does not say what the user
    /// SGPRs hold.
    pub fn with_resources(resources: [u32; 2]) -> Descriptor {
        Descriptor {
            resources,
            // In units of at least this many bytes.
            lds_size: (resources[1] >> 15 & 0x1ff) * 256,
            ..Descriptor::default()
        }
    }

    /// From the directives of an `.amdhsa_kernel` block, each named without that prefix.
    pub fn with_directives(value: impl Fn(&str) -> Option<u32>) -> Descriptor {
        // The name, the lowest bit and the default.
        let word = |fields: &[(&str, u32, u32)]| {
            let field =
                |&(name, low, default): &(&str, u32, u32)| value(name).unwrap_or(default) << low;
            fields.iter().map(field).fold(0, |all, field| all | field)
        };
        let users = [
            ("private_segment_buffer", 4),
            ("dispatch_ptr", 2),
            ("queue_ptr", 2),
            ("kernarg_segment_ptr", 2),
            ("dispatch_id", 2),
            ("flat_scratch_init", 2),
            ("private_segment_size", 1),
        ];
        let (mut properties, mut count) = (0, 0);
        for (bit, (name, size)) in (0..).zip(users) {
            if value(&format!("user_sgpr_{name}")) == Some(1) {
                (properties, count) = (properties | 1 << bit, count + size);
            }
        }
        let modes = word(&[
            ("float_round_mode_32", 12, 0),
            ("float_round_mode_16_64", 14, 0),
            ("float_denorm_mode_32", 16, 0),
            ("float_denorm_mode_16_64", 18, 3),
            ("dx10_clamp", 21, 1),
            ("ieee_mode", 23, 1),
            ("fp16_overflow", 26, 0),
        ]);
        let registers = word(&[
            ("system_sgpr_private_segment_wavefront_offset", 0, 0),
            ("user_sgpr_count", 1, count),
            ("system_sgpr_workgroup_id_x", 7, 1),
            ("system_sgpr_workgroup_id_y", 8, 0),
            ("system_sgpr_workgroup_id_z", 9, 0),
            ("system_sgpr_workgroup_info", 10, 0),
            ("system_vgpr_workitem_id", 11, 0),
        ]);
        Descriptor {
            lds_size: value("group_segment_fixed_size").unwrap_or(0),
            resources: [modes, registers],
            properties,
            preload: word(&[
                ("user_sgpr_kernarg_preload_length", 0, 0),
                ("user_sgpr_kernarg_preload_offset", 7, 0),
            ]) & 0xffff,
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
