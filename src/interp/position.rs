//! Where a wave is: its address, and the modes that change how the code there is read.

use super::frame::Frame;
use crate::codec::Isa;
use crate::state::{M0, MODE};

/// Bits of MODE, and of [`Position::indexing`].
pub const SKIPS_VECTORS: u32 = 1 << 28;
const INDEXES_REGISTERS: u32 = 1 << 27;
const REGISTER_BANKS: u32 = 0xff << 12;

/// Code is translated once for each position, so these modes cost nothing while it runs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Position {
    pub pc: u64,
    /// The target's [`Modes`]. If registers are indexed, bits 7:0 have the index, and bits 11:8 the
    /// operands that it applies to.
    pub indexing: u32,
}

/// The bits of MODE that bear on a target's translation.
#[derive(Clone, Copy)]
pub struct Modes(u32);

impl Modes {
    pub fn of(isa: &Isa) -> Modes {
        let generations = [
            ("gfx1250", REGISTER_BANKS),
            ("gfx10", 0),
            ("gfx8", SKIPS_VECTORS | INDEXES_REGISTERS),
            ("gfx6", SKIPS_VECTORS),
        ];
        let mut generations = generations.into_iter();
        let nearest = generations.find(|(name, _)| isa.target().descends_from(name));
        Modes(nearest.map_or(0, |(_, bits)| bits))
    }

    #[inline]
    pub fn position(self, frame: &Frame<'_>) -> Position {
        let mut indexing = frame.word(MODE) & self.0;
        if indexing & INDEXES_REGISTERS != 0 {
            indexing |= frame.word(M0) & 0xff | frame.word(M0) >> 4 & 0xf00;
        }
        let pc = frame.pc;
        Position { pc, indexing }
    }
}
