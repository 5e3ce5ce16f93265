//! The state that a kernel starts in: its memory, and the waves of each workgroup.

mod arguments;
mod grid;
mod memory;
mod registers;

use std::ops::Range;

use anyhow::{Result, ensure};

use super::Kernel;
use crate::state::{EXEC, Global, SCRATCH_BASE, Wave};
use arguments::Layout;

pub use arguments::Argument;
pub use grid::Grid;
pub use registers::halves;

/// For each work-item, beyond its kernel's own frame, where calls recurse or go through pointers.
const DYNAMIC_STACK_SIZE: u32 = 16 << 10;
const MOST_SCRATCH: u64 = 1 << 30;
const LDS_GRANULE: u64 = 512;

pub struct Launch {
    pub grid: Grid,
    pub global: Global,
    pub lds_size: usize,
    /// How many workgroups may run at once. Each takes a seat, which has its own scratch.
    pub seats: usize,
    kernel: Kernel,
    /// Where each argument's buffer is.
    buffers: Vec<Range<u64>>,
    /// The bytes of scratch for one work-item.
    item_scratch: u32,
    user_registers: Vec<u32>,
}

/// Where a wave stands in the launch.
struct Place {
    workgroup: [u32; 3],
    wave: u32,
    /// In its workgroup.
    waves: u32,
    /// From [`SCRATCH_BASE`].
    scratch_offset: u32,
}

impl Launch {
    /// It has seats for about `waves_at_once`, if there is room.
    pub fn new(
        kernel: Kernel,
        grid: Grid,
        arguments: &[Argument],
        waves_at_once: usize,
    ) -> Result<Launch> {
        grid.check_for(&kernel)?;
        let buffers = memory::place_buffers(&kernel, arguments)?;
        let addresses: Vec<u64> = buffers.iter().map(|buffer| buffer.start).collect();
        let layout = Layout::new(&kernel, &grid, arguments, &addresses)?;
        let (lds_size, most_lds) = (layout.lds_size, kernel.hardware.most_lds());
        ensure!(
            lds_size <= most_lds,
            "a workgroup needs {lds_size} bytes of LDS, and this processor has {most_lds}"
        );
        let descriptor = kernel.descriptor;
        let stack = u32::from(descriptor.has_dynamic_stack) * DYNAMIC_STACK_SIZE;
        let mut launch = Launch {
            grid,
            global: Global::default(),
            lds_size: lds_size.next_multiple_of(LDS_GRANULE) as usize,
            seats: 0,
            kernel,
            buffers,
            item_scratch: descriptor.scratch_size.saturating_add(stack + 15) & !15,
            user_registers: Vec::new(),
        };
        let waves = launch.waves_per_workgroup();
        let room = MOST_SCRATCH / (waves as u64 * launch.wave_scratch()).max(1);
        ensure!(room > 0, "a workgroup needs over 1 GiB of scratch");
        let wanted = waves_at_once.div_ceil(waves) as u64;
        launch.seats = wanted.min(room).min(grid.workgroup_count()) as usize;
        launch.user_registers = launch.user_registers(&layout.bytes);
        launch.global = launch.memory(arguments, &layout.bytes)?;
        Ok(launch)
    }

    /// The code, and the address that it runs at. An R600 program's addresses count from its start.
    pub fn code(&self) -> (&[u8], u64) {
        let Kernel { image, entry, .. } = &self.kernel;
        match self.kernel.hardware.is_r600() {
            true => (&image.bytes[(entry - image.base) as usize..], 0),
            false => (&image.bytes, image.base),
        }
    }

    /// At most. A workgroup at the edge of the grid may have fewer.
    pub fn waves_per_workgroup(&self) -> usize {
        self.grid.block_volume().div_ceil(self.kernel.wave_size()) as usize
    }

    pub fn waves(&self, workgroup: u64, seat: usize) -> Vec<Wave> {
        let workgroup = self.grid.workgroup_id(workgroup);
        let items = self.grid.items(workgroup);
        let each_wave = items.chunks(self.kernel.wave_size() as usize);
        let waves = each_wave.len() as u32;
        let start = |(index, items): (usize, &[[u32; 3]])| {
            let place = Place {
                workgroup,
                wave: index as u32,
                waves,
                scratch_offset: self.scratch_offset(seat * self.waves_per_workgroup() + index),
            };
            let mut wave = Wave::new(self.kernel.wave_size());
            wave.set_pair(EXEC, u64::MAX >> (64 - items.len()));
            match self.kernel.hardware.is_r600() {
                true => registers::set_for_r600(&mut wave, &place, items),
                false => self.set_registers(&mut wave, &place, items),
            }
            wave
        };
        each_wave.enumerate().map(start).collect()
    }

    /// What the buffer of the argument at this index holds now.
    pub fn buffer(&self, argument: usize) -> Vec<u8> {
        let Range { start, end } = self.buffers[argument];
        let mut bytes = vec![0; (end - start) as usize];
        if let Some(region) = self.global.region_at(start) {
            region.read(start, &mut bytes);
        }
        bytes
    }

    /// Each argument's index, and where its buffer is.
    pub fn buffers(&self) -> impl Iterator<Item = (usize, &Range<u64>)> {
        (self.buffers.iter().enumerate()).filter(|(_, buffer)| buffer.start != 0)
    }

    fn wave_scratch(&self) -> u64 {
        u64::from(self.item_scratch) * u64::from(self.kernel.wave_size())
    }

    /// A gap follows each wave's scratch, so that a stack that overflows faults.
    fn scratch_offset(&self, wave: usize) -> u32 {
        (2 * self.wave_scratch() * wave as u64) as u32
    }

    fn scratch_addresses(&self) -> impl Iterator<Item = u64> {
        let waves = 0..self.seats * self.waves_per_workgroup();
        waves.map(|wave| SCRATCH_BASE + u64::from(self.scratch_offset(wave)))
    }
}
