//! The work-items of a launch, and how they fall into workgroups.

use std::array::from_fn;

use anyhow::{Result, ensure};

use crate::object::Kernel;

const LARGEST_BLOCK: u32 = 1024;
const LARGEST_GRID: u64 = u32::MAX as u64;

/// Both sizes count work-items, in X, Y and Z.
#[derive(Clone, Copy)]
pub struct Grid {
    pub(super) size: [u32; 3],
    pub(super) block: [u32; 3],
    pub(super) dimensions: u32,
}

impl Grid {
    /// Sizes that are left out are 1.
    pub fn new(size: &[u32], block: &[u32]) -> Result<Grid> {
        let dimensions = size.len().max(block.len()) as u32;
        ensure!(dimensions <= 3, "a launch has at most three dimensions");
        let padded = |sizes: &[u32]| from_fn(|at| sizes.get(at).copied().unwrap_or(1));
        let (size, block) = (padded(size), padded(block));
        ensure!(
            volume(size) > 0 && volume(block) > 0,
            "the sizes of the grid and the block must not be 0"
        );
        ensure!(
            volume(size) <= LARGEST_GRID,
            "a grid has at most {LARGEST_GRID} work-items"
        );
        ensure!(
            volume(block) <= LARGEST_BLOCK.into(),
            "a block has at most {LARGEST_BLOCK} work-items"
        );
        Ok(Grid {
            size,
            block,
            dimensions,
        })
    }

    pub(super) fn check_for(&self, kernel: &Kernel) -> Result<()> {
        let metadata = kernel.metadata.as_ref();
        if let Some(required @ [x, y, z]) = metadata.and_then(|m| m.required_block) {
            let is_met = required == self.block || required == [0; 3];
            ensure!(is_met, "the kernel requires a block of {x},{y},{z}");
        }
        if let Some(largest) = metadata.and_then(|m| m.largest_block) {
            ensure!(
                self.block_volume() <= largest,
                "the kernel was compiled for blocks of at most {largest} work-items"
            );
        }
        let [_, y, z] = self.workgroups();
        ensure!(
            !kernel.hardware.is("gfx12") || y.max(z) <= 1 << 16,
            "this processor has at most 65536 workgroups in Y and in Z"
        );
        Ok(())
    }

    pub fn workgroup_count(&self) -> u64 {
        volume(self.workgroups())
    }

    /// The ids of the workgroup with this number.
    pub fn workgroup_id(&self, number: u64) -> [u32; 3] {
        position(number as u32, self.workgroups())
    }

    /// How many there are in each dimension, with the partial ones.
    pub(super) fn workgroups(&self) -> [u32; 3] {
        from_fn(|at| self.size[at].div_ceil(self.block[at]))
    }

    pub(super) fn block_volume(&self) -> u32 {
        volume(self.block) as u32
    }

    /// The ids of a workgroup's work-items. One at the edge of the grid has fewer.
    pub(super) fn items(&self, workgroup: [u32; 3]) -> Vec<[u32; 3]> {
        let left = |at: usize| self.size[at] - workgroup[at] * self.block[at];
        let size = from_fn(|at| self.block[at].min(left(at)));
        let numbers = 0..volume(size) as u32;
        numbers.map(|number| position(number, size)).collect()
    }
}

fn volume(sizes: [u32; 3]) -> u64 {
    sizes
        .map(u64::from)
        .into_iter()
        .fold(1, u64::saturating_mul)
}

fn position(number: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    let row = number / width;
    [number % width, row % height, row / height]
}
