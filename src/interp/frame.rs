//! A wave's state while it runs.
//!
//! Only the vector registers that the code names are copied in, so that a short run starts quickly
//! and a loop's registers lie together.

use std::ops::{Deref, DerefMut};

use crate::state::{EXEC, Wave};

pub const LANES: usize = 32;

/// One register in 32 lanes: a whole wave32, or half of a wave64.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Lanes(pub [u32; LANES]);

/// Where a vector register starts in [`Frame::vectors`].
#[derive(Clone, Copy)]
pub struct Row(pub usize);

/// What each row holds.
pub struct Layout {
    /// How many [`Lanes`] make a row.
    pub halves: usize,
    rows: Vec<Content>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Register(u16),
    /// A result that is dropped, or that waits for the rest of its R600 group.
    Scratch(usize),
}

pub struct Frame<'w> {
    pub scalars: [u32; 128],
    pub vectors: Vec<Lanes>,
    pub scc: bool,
    /// While a block runs, the address that follows it.
    pub pc: u64,
    pub halted: bool,
    wave: &'w mut Wave,
}

impl Layout {
    pub fn new(wave_size: u32) -> Layout {
        Layout {
            halves: wave_size as usize / LANES,
            rows: Vec::new(),
        }
    }

    pub fn row(&mut self, content: Content) -> Row {
        let known = self.rows.iter().position(|row| *row == content);
        let index = known.unwrap_or_else(|| {
            self.rows.push(content);
            self.rows.len() - 1
        });
        Row(index * self.halves)
    }
}

impl<'w> Frame<'w> {
    pub fn new(wave: &'w mut Wave) -> Frame<'w> {
        Frame {
            scalars: wave.scalars,
            vectors: Vec::new(),
            scc: wave.scc,
            pc: wave.pc,
            halted: wave.halted,
            wave,
        }
    }

    /// Copies in the rows that the layout has gained.
    #[inline]
    pub fn load(&mut self, layout: &Layout) {
        if self.vectors.len() != layout.rows.len() * layout.halves {
            self.load_new_rows(layout);
        }
    }

    #[cold]
    fn load_new_rows(&mut self, layout: &Layout) {
        let new_rows = &layout.rows[self.vectors.len() / layout.halves..];
        self.vectors.reserve(new_rows.len() * layout.halves);
        for content in new_rows {
            let stored = match content {
                Content::Register(register) => self.wave.vectors.get(register),
                Content::Scratch(_) => None,
            };
            let (halves, _) = stored.unwrap_or(&[0; _]).as_chunks();
            self.vectors
                .extend(halves[..layout.halves].iter().copied().map(Lanes));
        }
    }

    pub fn store(self, layout: &Layout) {
        let wave = self.wave;
        (wave.scalars, wave.scc) = (self.scalars, self.scc);
        (wave.pc, wave.halted) = (self.pc, self.halted);
        for (content, row) in layout.rows.iter().zip(self.vectors.chunks(layout.halves)) {
            if let Content::Register(register) = content {
                let stored = wave.vectors.entry(*register).or_insert([0; _]);
                for (half, lanes) in stored.as_chunks_mut().0.iter_mut().zip(row) {
                    *half = lanes.0;
                }
            }
        }
    }

    /// The bits of EXEC for one half of the wave.
    #[inline(always)]
    pub fn active_lanes(&self, half: usize) -> u32 {
        self.scalars[usize::from(EXEC) + half]
    }
}

impl Deref for Lanes {
    type Target = [u32; LANES];

    #[inline(always)]
    fn deref(&self) -> &[u32; LANES] {
        &self.0
    }
}

impl DerefMut for Lanes {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u32; LANES] {
        &mut self.0
    }
}
