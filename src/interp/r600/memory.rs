//! The memory that a workgroup sees.

use std::sync::MutexGuard;

use super::step::{Done, Trouble};
use crate::interp::Change;
use crate::state::{Global, Space};

pub struct Memory<'m> {
    global: &'m Global,
    lds: &'m mut [u8],
    gds: &'m mut [u8],
    /// While a trace is taken, what the current instruction has stored.
    stores: Option<Vec<Change>>,
}

/// An offset wraps within its buffer's window.
pub fn dword_at(base: u64, index: u32) -> u64 {
    base + u64::from(index.wrapping_mul(4))
}

impl<'m> Memory<'m> {
    pub fn new(global: &'m Global, lds: &'m mut [u8], gds: &'m mut [u8], is_traced: bool) -> Self {
        let stores = is_traced.then(Vec::new);
        Memory {
            global,
            lds,
            gds,
            stores,
        }
    }

    pub fn read(&self, address: u64, lane: Option<usize>, bytes: &mut [u8]) -> Done {
        (self.global.read(address, bytes)).map_err(|at| Trouble::NoMemory(at, lane))
    }

    pub fn load(&self, address: u64, lane: Option<usize>) -> Result<u32, Trouble> {
        let mut bytes = [0; 4];
        self.read(address, lane, &mut bytes)?;
        Ok(u32::from_le_bytes(bytes))
    }

    pub fn store(&mut self, address: u64, lane: usize, value: u32) -> Done {
        let bytes = value.to_le_bytes();
        (self.global.write(address, &bytes)).map_err(|at| Trouble::NoMemory(at, Some(lane)))?;
        self.note(Space::Global, address, &bytes);
        Ok(())
    }

    /// Held through an atomic.
    pub fn lock(&self) -> MutexGuard<'m, ()> {
        self.global.lock()
    }

    /// These bytes of LDS or GDS, if they are all there.
    pub fn shared(&mut self, space: Space, address: u32, length: usize) -> Option<&mut [u8]> {
        let share = match space {
            Space::Gds => &mut *self.gds,
            _ => &mut *self.lds,
        };
        share.get_mut(address as usize..)?.get_mut(..length)
    }

    /// Tells a trace of a store.
    pub fn note(&mut self, space: Space, address: u64, bytes: &[u8]) {
        let Some(stores) = &mut self.stores else {
            return;
        };
        match stores.last_mut() {
            Some(Change::Memory(last_space, start, run))
                if *last_space == space && *start + run.len() as u64 == address =>
            {
                run.extend(bytes);
            }
            _ => stores.push(Change::Memory(space, address, bytes.into())),
        }
    }

    pub fn take_stores(&mut self) -> impl Iterator<Item = Change> {
        self.stores.iter_mut().flat_map(std::mem::take)
    }
}
