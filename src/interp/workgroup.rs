//! What the waves of a workgroup have in common.

use std::cell::{Cell, RefCell};

use super::barrier::Barriers;
use super::trace::Change;
use crate::state::{Global, Wave};

pub struct Workgroup<'a> {
    pub waves: &'a mut [Wave],
    pub lds: &'a mut [u8],
    pub gds: &'a mut [u8],
}

/// A workgroup while it runs. One thread runs all of its waves.
pub struct Shared<'a> {
    /// Its place among those that run together.
    pub index: usize,
    pub global: &'a Global,
    pub lds: &'a [Cell<u8>],
    pub gds: &'a [Cell<u8>],
    pub barriers: Barriers,
    /// While a trace is taken, what the current instruction has stored.
    pub stores: Option<RefCell<Vec<Change>>>,
}

impl Workgroup<'_> {
    pub(super) fn start<'s>(
        &'s mut self,
        index: usize,
        global: &'s Global,
        is_traced: bool,
    ) -> (Shared<'s>, &'s mut [Wave]) {
        let running = self.waves.iter().filter(|wave| !wave.halted).count();
        let shared = Shared {
            index,
            global,
            lds: Cell::from_mut(self.lds).as_slice_of_cells(),
            gds: Cell::from_mut(self.gds).as_slice_of_cells(),
            barriers: Barriers::new(running as u32),
            stores: is_traced.then(RefCell::default),
        };
        (shared, self.waves)
    }
}
