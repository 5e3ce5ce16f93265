//! How the generations differ in launching a kernel.

use super::launch::halves;
use crate::state::SCRATCH_BASE;

/// A processor's generation, and those that it descends from.
pub struct Hardware {
    lineage: Vec<String>,
}

impl Hardware {
    pub fn new(lineage: impl IntoIterator<Item = impl ToString>) -> Hardware {
        let lineage = lineage.into_iter().map(|name| name.to_string()).collect();
        Hardware { lineage }
    }

    /// Whether it is of this generation, or descends from it.
    pub(super) fn is(&self, generation: &str) -> bool {
        self.lineage.iter().any(|name| name == generation)
    }

    pub(super) fn is_r600(&self) -> bool {
        self.is("evergreen")
    }

    pub(super) fn pointer_size(&self) -> usize {
        if self.is_r600() { 4 } else { 8 }
    }

    /// A work-item's three ids share v0.
    pub fn packs_item_ids(&self) -> bool {
        self.is("gfx90a") || self.is("gfx11")
    }

    /// FLAT_SCRATCH is set for the kernel, and not by it.
    pub fn has_architected_scratch(&self) -> bool {
        self.is("gfx942") || self.is("gfx11")
    }

    /// For one workgroup, in bytes.
    pub(super) fn most_lds(&self) -> u64 {
        let kibibytes = [("gfx1250", 320), ("gfx950", 160), ("gfx7", 64)];
        let found = kibibytes.into_iter().find(|(since, _)| self.is(since));
        1024 * found.map_or(32, |(_, size)| size)
    }

    /// A buffer descriptor that interleaves the dwords of a wave's lanes, and has no limit.
    pub fn scratch_buffer(&self, wave_size: u32) -> [u32; 4] {
        const SWIZZLED: u32 = 1 << 31;
        const SELECTS_XYZW: u32 = 0o7654;
        const ADDS_LANE: u32 = 1 << 23;
        let index_stride = (wave_size / 8).ilog2() << 21;
        let by_generation = if self.is("gfx10") {
            let (dwords, resource_level, no_range_check) = (20 << 12, 1 << 24, 2 << 28);
            dwords | resource_level | no_range_check
        } else {
            // From GFX8 on, the data format's bits would extend the stride.
            let dwords = u32::from(!self.is("gfx8")) * (4 << 15 | 4 << 12);
            let element_size = u32::from(!self.is("gfx9")) << 19;
            dwords | element_size
        };
        let [low, high] = halves(SCRATCH_BASE);
        let last = SELECTS_XYZW | ADDS_LANE | index_stride | by_generation;
        [low, high | SWIZZLED, u32::MAX, last]
    }
}
