//! The barriers of a workgroup. RDNA4 §5.6, CDNA5 §5.6.
//!
//! The older `s_barrier` is a signal and then a wait. The hardware keeps a bit in each wave for a
//! completion that it has not yet waited on; here a wave remembers how many it has seen.

use std::cell::Cell;

/// Barriers are numbered with the workgroup's own first, and then gfx1250's named ones.
pub const WORKGROUP_BARRIER: u8 = 0;
pub const NAMED_BARRIERS: u8 = 16;

pub struct Barriers {
    all: [Barrier; 1 + NAMED_BARRIERS as usize],
    /// A wave on its own is no workgroup, and its barrier instructions do nothing.
    pub exist: bool,
}

#[derive(Default)]
pub struct Barrier {
    pub members: Cell<u32>,
    pub signals: Cell<u32>,
    completions: Cell<u64>,
}

/// A wave's interest in one barrier.
#[derive(Clone, Copy, Default)]
pub struct Listener {
    pub barrier: u8,
    seen: u64,
}

impl Barriers {
    pub fn new(waves: u32) -> Barriers {
        let barriers = Barriers {
            all: Default::default(),
            exist: waves > 1,
        };
        barriers.get(WORKGROUP_BARRIER).members.set(waves);
        barriers
    }

    pub fn get(&self, barrier: u8) -> &Barrier {
        &self.all[usize::from(barrier)]
    }

    /// It hears only of the completions that are still to come.
    pub fn listener(&self, barrier: u8) -> Listener {
        let seen = self.get(barrier).completions.get();
        Listener { barrier, seen }
    }
}

impl Barrier {
    pub fn signal(&self) {
        self.signals.update(|signals| signals.saturating_add(1));
        self.complete_if_due();
    }

    pub fn leave(&self) {
        self.members.update(|members| members.saturating_sub(1));
        self.complete_if_due();
    }

    fn complete_if_due(&self) {
        if (1..=self.signals.get()).contains(&self.members.get()) {
            self.signals.set(0);
            self.completions.update(|completions| completions + 1);
        }
    }
}

impl Listener {
    /// Whether the barrier has completed since the wave last passed it.
    pub fn passes(&mut self, barriers: &Barriers) -> bool {
        let now = barriers.listener(self.barrier);
        std::mem::replace(self, now).seen != now.seen
    }
}
