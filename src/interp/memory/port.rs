//! Reads and writes at a [`Target`], a dword or less at a time.

use std::cell::Cell;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::target::Target;
use crate::interp::frame::{Failure, Frame};
use crate::interp::trace::Change;
use crate::interp::workgroup::Shared;
use crate::state::Space;

pub struct Port<'w> {
    shared: &'w Shared<'w>,
    /// The whole words of the region that was used last, which the next lane is likely to want.
    words: &'w [AtomicU32],
    words_start: u64,
    /// The lane that a failure is blamed on.
    pub lane: Option<u8>,
    /// Whether [`Port::read_wide`] gives 0 unless both dwords are in range.
    pub reads_whole: bool,
}

impl<'w> Port<'w> {
    #[inline]
    pub fn new(frame: &Frame<'w>) -> Port<'w> {
        Port {
            shared: frame.shared,
            words: &[],
            words_start: 0,
            lane: None,
            reads_whole: false,
        }
    }

    /// 0 unless all `size` bytes are in range. `offset` is a multiple of 4.
    #[inline(always)]
    pub fn read(&mut self, target: Target, offset: u32, size: u32) -> Result<u32, Failure> {
        if size == 4
            && let Some(address) = target.whole_dword(offset)
        {
            if let Some(share) = self.share(target.space) {
                let bytes = &share[address as usize..address as usize + 4];
                return Ok(u32::from_le_bytes(
                    [0, 1, 2, 3].map(|index| bytes[index].get()),
                ));
            } else if let Some(word) = self.word(address) {
                return Ok(word.load(Relaxed));
            }
        }
        self.read_bytes(target, offset, size)
    }

    /// Writes those of the `size` bytes that are in range. `offset` is a multiple of 4.
    #[inline(always)]
    pub fn write(
        &mut self,
        target: Target,
        offset: u32,
        size: u32,
        value: u32,
    ) -> Result<(), Failure> {
        if size == 4
            && self.shared.stores.is_none()
            && let Some(address) = target.whole_dword(offset)
        {
            if let Some(share) = self.share(target.space) {
                let cells = share[address as usize..address as usize + 4].iter();
                (cells.zip(value.to_le_bytes())).for_each(|(cell, byte)| cell.set(byte));
                return Ok(());
            } else if let Some(word) = self.word(address) {
                word.store(value, Relaxed);
                return Ok(());
            }
        }
        self.write_bytes(target, offset, size, value)
    }

    /// One dword, or two.
    pub fn read_wide(&mut self, target: Target, offset: u32, size: u32) -> Result<u64, Failure> {
        if self.reads_whole && offset + size > target.room.into() {
            return Ok(0);
        }
        let low = self.read(target, offset, 4)?;
        let high = if size == 8 {
            self.read(target, offset + 4, 4)?
        } else {
            0
        };
        Ok(u64::from(high) << 32 | u64::from(low))
    }

    /// Up to two dwords.
    pub fn write_wide(
        &mut self,
        target: Target,
        offset: u32,
        size: u32,
        value: u64,
    ) -> Result<(), Failure> {
        let word = |index: u32| (value >> (32 * index)) as u32;
        (0..size / 4).try_for_each(|index| self.write(target, offset + 4 * index, 4, word(index)))
    }

    /// Replaces one dword or two, as one deed to other threads, and gives what was there.
    #[inline]
    pub fn update(
        &mut self,
        target: Target,
        size: u32,
        new: impl Fn(u64) -> u64,
    ) -> Result<u64, Failure> {
        self.require_alignment(target, size)?;
        let (shared, is_global) = (self.shared, target.space == Space::Global);
        if is_global
            && size == 4
            && size <= target.room.into()
            && shared.stores.is_none()
            && let Some(word) = self.word(target.address)
        {
            let updated = word.fetch_update(SeqCst, SeqCst, |old| Some(new(old.into()) as u32));
            let (Ok(old) | Err(old)) = updated;
            return Ok(old.into());
        }
        let _lock = is_global.then(|| shared.global.lock());
        let old = self.read_wide(target, 0, size)?;
        let new = new(old);
        for word in 0..size / 4 {
            let [old, new] = [old, new].map(|value| (value >> (32 * word)) as u32);
            // Writing back what has not changed could undo another thread's plain store.
            if new != old || !is_global {
                self.write(target, 4 * word, 4, new)?;
            }
        }
        Ok(old)
    }

    /// Gives two dwords of a data share, and replaces only the first. The second may be partly out of
    /// range, so writing back the 0 that it then reads as would clear the rest.
    pub fn update_low(&mut self, target: Target, new: impl Fn(u64) -> u64) -> Result<u64, Failure> {
        self.require_alignment(target, 8)?;
        let old = self.read_wide(target, 0, 8)?;
        self.write(target, 0, 4, new(old) as u32)?;
        Ok(old)
    }

    /// As an atomic does, unless a buffer's range check has dropped it.
    #[inline]
    pub fn require_alignment(&self, target: Target, size: u32) -> Result<(), Failure> {
        let is_dropped = target.room == 0 && target.space == Space::Global;
        match is_dropped || target.is_aligned(size) {
            true => Ok(()),
            false => Err(Failure::Misaligned(target.address, self.lane)),
        }
    }

    #[inline(always)]
    fn share(&self, space: Space) -> Option<&'w [Cell<u8>]> {
        match space {
            Space::Global => None,
            Space::Lds => Some(self.shared.lds),
            Space::Gds => Some(self.shared.gds),
        }
    }

    /// If the address is aligned, and one region has all of the word.
    #[inline(always)]
    fn word(&mut self, address: u64) -> Option<&'w AtomicU32> {
        let find = |port: &Self| {
            // The low bits of a misaligned address come round to the top, and put it out of reach.
            let index = address.wrapping_sub(port.words_start).rotate_right(2);
            port.words.get(usize::try_from(index).ok()?)
        };
        find(self).or_else(|| self.enter_region(address).and_then(|()| find(self)))
    }

    #[cold]
    fn enter_region(&mut self, address: u64) -> Option<()> {
        let region = self.shared.global.region_at(address)?;
        let start = region.start.checked_next_multiple_of(4)?;
        let count = (region.start + region.size).checked_sub(start)? / 4;
        (self.words_start, self.words) = (start, &region.words_from(start)[..count as usize]);
        Some(())
    }

    #[inline(never)]
    fn read_bytes(&mut self, target: Target, offset: u32, size: u32) -> Result<u32, Failure> {
        if offset + size > target.room.into() {
            return Ok(0);
        }
        (0..size).try_fold(0, |value, index| {
            let byte = self.read_byte(target.space, target.at(offset + index))?;
            Ok(value | u32::from(byte) << (8 * index))
        })
    }

    #[inline(never)]
    fn write_bytes(
        &mut self,
        target: Target,
        offset: u32,
        size: u32,
        value: u32,
    ) -> Result<(), Failure> {
        let size = size.min(u32::from(target.room).saturating_sub(offset));
        let mut bytes = (0..size).zip(value.to_le_bytes());
        bytes.try_for_each(|(index, byte)| {
            self.write_byte(target.space, target.at(offset + index), byte)
        })
    }

    fn read_byte(&mut self, space: Space, address: u64) -> Result<u8, Failure> {
        if let Some(share) = self.share(space) {
            return Ok(share[address as usize].get());
        } else if let Some(word) = self.word(address & !3) {
            return Ok(word.load(Relaxed).to_le_bytes()[address as usize % 4]);
        }
        let mut byte = [0];
        let read = self.shared.global.read(address, &mut byte);
        read.map_err(|address| Failure::NoMemory(address, self.lane))?;
        Ok(byte[0])
    }

    fn write_byte(&mut self, space: Space, address: u64, byte: u8) -> Result<(), Failure> {
        match self.share(space) {
            Some(share) => share[address as usize].set(byte),
            None => (self.shared.global.write(address, &[byte]))
                .map_err(|address| Failure::NoMemory(address, self.lane))?,
        }
        if let Some(stores) = &self.shared.stores {
            Change::record_store(&mut stores.borrow_mut(), space, address, byte);
        }
        Ok(())
    }
}
