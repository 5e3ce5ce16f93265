//! How the generations differ in launching a kernel.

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
    pub(super) fn packs_item_ids(&self) -> bool {
        self.is("gfx90a") || self.is("gfx11")
    }

    /// FLAT_SCRATCH is set for the kernel, and not by it.
    pub(super) fn has_architected_scratch(&self) -> bool {
        self.is("gfx942") || self.is("gfx11")
    }

    /// For one workgroup, in bytes.
    pub(super) fn most_lds(&self) -> u64 {
        let kibibytes = [("gfx1250", 320), ("gfx950", 160), ("gfx7", 64)];
        let found = kibibytes.into_iter().find(|(since, _)| self.is(since));
        1024 * found.map_or(32, |(_, size)| size)
    }
}
