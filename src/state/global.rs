//! Global memory: regions at chosen addresses, which threads can share.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Debug, Default)]
pub struct Global {
    /// In order of address.
    regions: Vec<Region>,
    atomics: Mutex<()>,
}

#[derive(Debug)]
pub struct Region {
    pub start: u64,
    pub size: u64,
    /// The aligned words that cover it.
    words: Box<[AtomicU32]>,
}

impl Global {
    /// Adds `size` bytes, which are zero after `first_bytes`.
    pub fn map(&mut self, start: u64, size: u64, first_bytes: &[u8]) -> Result<(), String> {
        let problem = |what: &str| Err(format!("the memory at {start:#x} {what}"));
        let Some(end) = start.checked_add(size) else {
            return problem("runs past the last address");
        };
        if first_bytes.len() as u64 > size {
            return problem("has more bytes than its size");
        }
        if size == 0 {
            return Ok(());
        }
        let index = (self.regions).partition_point(|region| region.start + region.size <= start);
        if self.regions.get(index).is_some_and(|next| next.start < end) {
            return problem("overlaps other memory");
        }
        let (mut words, count) = (Vec::new(), (end.div_ceil(4) - start / 4) as usize);
        if words.try_reserve_exact(count).is_err() {
            return problem(&format!(
                "has {size} bytes, more than this process may have"
            ));
        }
        words.resize_with(count, AtomicU32::default);
        let words = words.into_boxed_slice();
        self.regions.insert(index, Region { start, size, words });
        self.regions[index].write(start, first_bytes);
        Ok(())
    }

    pub fn regions(&self) -> &[Region] {
        &self.regions
    }

    #[inline]
    pub fn region_at(&self, address: u64) -> Option<&Region> {
        let after = (self.regions).partition_point(|region| region.start <= address);
        let region = &self.regions[after.checked_sub(1)?];
        region.holds(address, 1).then_some(region)
    }

    /// The error is the first address that no region holds.
    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), u64> {
        self.for_each_part(address, bytes.len(), |region, at, part| {
            region.read(at, &mut bytes[part]);
        })
    }

    /// The error is the first address that no region holds.
    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<(), u64> {
        self.for_each_part(address, bytes.len(), |region, at, part| {
            region.write(at, &bytes[part]);
        })
    }

    /// Held from an atomic's read to its write.
    pub fn lock(&self) -> MutexGuard<'_, ()> {
        self.atomics.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// An access may run on into the next region.
    #[inline]
    fn for_each_part(
        &self,
        address: u64,
        length: usize,
        mut access: impl FnMut(&Region, u64, std::ops::Range<usize>),
    ) -> Result<(), u64> {
        let mut done = 0;
        while done < length {
            let at = address.wrapping_add(done as u64);
            let region = self.region_at(at).ok_or(at)?;
            let room = region.size - (at - region.start);
            let end = done + room.min((length - done) as u64) as usize;
            access(region, at, done..end);
            done = end;
        }
        Ok(())
    }
}

impl Region {
    #[inline]
    pub fn holds(&self, address: u64, length: u64) -> bool {
        let offset = address.wrapping_sub(self.start);
        offset <= self.size && length <= self.size - offset
    }

    /// The aligned word that has this address in it, and those after it.
    #[inline]
    pub fn words_from(&self, address: u64) -> &[AtomicU32] {
        &self.words[(address / 4 - self.start / 4) as usize..]
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.size as usize];
        self.read(self.start, &mut bytes);
        bytes
    }

    /// The region must hold them.
    #[inline]
    pub fn read(&self, address: u64, mut bytes: &mut [u8]) {
        let mut skipped = (address % 4) as usize;
        for word in self.words_from(address) {
            let (part, rest) = bytes.split_at_mut(bytes.len().min(4 - skipped));
            part.copy_from_slice(&word.load(Relaxed).to_le_bytes()[skipped..][..part.len()]);
            if rest.is_empty() {
                return;
            }
            (bytes, skipped) = (rest, 0);
        }
    }

    /// The region must hold them.
    #[inline]
    pub fn write(&self, address: u64, mut bytes: &[u8]) {
        let mut skipped = (address % 4) as usize;
        for word in self.words_from(address) {
            let (part, rest) = bytes.split_at(bytes.len().min(4 - skipped));
            match part.try_into() {
                Ok(whole) => word.store(u32::from_le_bytes(whole), Relaxed),
                // Another thread may be writing the word's other bytes.
                Err(_) => drop(word.fetch_update(Relaxed, Relaxed, |old| {
                    let mut merged = old.to_le_bytes();
                    merged[skipped..][..part.len()].copy_from_slice(part);
                    Some(u32::from_le_bytes(merged))
                })),
            }
            if rest.is_empty() {
                return;
            }
            (bytes, skipped) = (rest, 0);
        }
    }
}

impl Clone for Global {
    fn clone(&self) -> Global {
        let copy = |word: &AtomicU32| AtomicU32::new(word.load(Relaxed));
        let regions = self.regions.iter().map(|region| Region {
            words: region.words.iter().map(copy).collect(),
            ..*region
        });
        Global {
            regions: regions.collect(),
            atomics: Mutex::default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_access_may_span_neighbours_but_not_a_gap() {
        let mut global = Global::default();
        global.map(0x107, 3, &[7]).unwrap();
        global.map(0x101, 6, &[1, 2, 3, 4, 5, 6]).unwrap();
        global.write(0x105, &[50, 60, 70, 80]).unwrap();
        let mut bytes = [0xff; 9];
        assert_eq!(global.read(0x101, &mut bytes), Ok(()));
        assert_eq!(bytes, [1, 2, 3, 4, 50, 60, 70, 80, 0]);
        assert_eq!(global.read(0x102, &mut bytes), Err(0x10a));
        assert_eq!(global.write(0x100, &[0]), Err(0x100));
    }

    #[test]
    fn regions_may_not_overlap_or_wrap() {
        let mut global = Global::default();
        global.map(16, 16, &[]).unwrap();
        for (start, size) in [(31, 4), (8, 9), (0, 64), (20, 1)] {
            assert!(
                global
                    .map(start, size, &[])
                    .unwrap_err()
                    .contains("overlaps")
            );
        }
        assert!(global.map(u64::MAX, 2, &[]).unwrap_err().contains("last"));
    }
}
