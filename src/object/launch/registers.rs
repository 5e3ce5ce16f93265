//! The registers that a wave starts with.

use super::memory::{ARGUMENTS, PACKET, QUEUE};
use super::{Launch, Place};
use crate::object::descriptor::UserValue;
use crate::state::{FLAT_SCRATCH, MODE, SCRATCH_BASE, TRAP, Wave, r600};

impl Launch {
    /// The same for every wave.
    pub(super) fn user_registers(&self, arguments: &[u8]) -> Vec<u32> {
        let (descriptor, hardware) = (&self.kernel.descriptor, &self.kernel.hardware);
        let mut words = Vec::new();
        for value in descriptor.user_values() {
            match value {
                UserValue::ScratchBuffer => {
                    words.extend(hardware.scratch_buffer(self.kernel.wave_size()))
                }
                UserValue::DispatchPacket => words.extend(halves(PACKET)),
                UserValue::Queue => words.extend(halves(QUEUE)),
                UserValue::Arguments => words.extend(halves(ARGUMENTS)),
                UserValue::DispatchId => words.extend([0, 0]),
                UserValue::FlatScratch if hardware.is("gfx9") => words.extend(halves(SCRATCH_BASE)),
                UserValue::FlatScratch => words.extend([0, self.item_scratch]),
                UserValue::ScratchSize => words.push(self.item_scratch),
            }
        }
        let preloaded = &arguments.as_chunks().0[descriptor.preloaded_words()];
        words.extend(preloaded.iter().copied().map(u32::from_le_bytes));
        words.resize(descriptor.user_register_count(hardware), 0);
        words
    }

    pub(super) fn set_registers(&self, wave: &mut Wave, place: &Place, items: &[[u32; 3]]) {
        let (descriptor, hardware) = (&self.kernel.descriptor, &self.kernel.hardware);
        wave.pc = self.kernel.entry;
        let words = self.user_registers.iter().copied();
        let words = words.chain(self.system_registers(place));
        (wave.scalars.iter_mut().zip(words)).for_each(|(register, word)| *register = word);
        wave.scalars[usize::from(MODE)] = descriptor.mode(hardware);
        if hardware.has_architected_scratch() && self.item_scratch > 0 {
            wave.set_pair(FLAT_SCRATCH, SCRATCH_BASE + u64::from(place.scratch_offset));
        }
        if hardware.is("gfx12") {
            // RDNA4 §3.5.3
            let [x, y, z] = place.workgroup;
            let has_y_and_z = descriptor.wants_workgroup_id(1) || descriptor.wants_workgroup_id(2);
            let flags = u32::from(has_y_and_z) << 30 | place.wave << 25;
            wave.scalars[usize::from(TRAP) + 7..][..3].copy_from_slice(&[z << 16 | y, flags, x]);
        }
        for dimension in 0..descriptor.item_dimensions() {
            let (register, shift) = match hardware.packs_item_ids() {
                true => (0, 10 * dimension),
                false => (dimension as u16, 0),
            };
            let lanes = wave.vectors.entry(register).or_insert([0; _]);
            for (lane, ids) in lanes.iter_mut().zip(items) {
                *lane |= ids[dimension] << shift;
            }
        }
    }

    fn system_registers(&self, place: &Place) -> impl Iterator<Item = u32> {
        let (descriptor, hardware) = (&self.kernel.descriptor, &self.kernel.hardware);
        let id = |dimension: usize| {
            let is_wanted = descriptor.wants_workgroup_id(dimension) && !hardware.is("gfx12");
            is_wanted.then_some(place.workgroup[dimension])
        };
        let wave = if hardware.is("gfx10") { place.wave } else { 0 };
        let info = u32::from(place.wave == 0) << 31 | wave << 20 | place.waves;
        let wants_offset = descriptor.wants_scratch_offset() && !hardware.has_architected_scratch();
        let values = [
            id(0),
            id(1),
            id(2),
            descriptor.wants_workgroup_info().then_some(info),
            wants_offset.then_some(place.scratch_offset),
        ];
        values.into_iter().flatten()
    }
}

/// As Mesa does: T0 has the work-item's ids, and T1 the workgroup's.
pub(super) fn set_for_r600(wave: &mut Wave, place: &Place, items: &[[u32; 3]]) {
    wave.scalars[usize::from(MODE)] = r600::MODE;
    for dimension in 0..3 {
        let ids = std::array::from_fn(|lane| items.get(lane).map_or(0, |ids| ids[dimension]));
        let channel = dimension as u16;
        wave.vectors.insert(channel, ids);
        (wave.vectors).insert(4 + channel, [place.workgroup[dimension]; _]);
    }
}

pub fn halves(address: u64) -> [u32; 2] {
    [address as u32, (address >> 32) as u32]
}
