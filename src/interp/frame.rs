//! A wave's state while it runs.
//!
//! Only the vector registers that the code names are copied in, so that a short run starts quickly
//! and a loop's registers lie together.

use std::ops::{Deref, DerefMut};

use crate::state::{SCALARS, Wave};

pub const LANES: usize = 32;

/// Indexes into [`Frame::scalars`], after the registers. With them no operand needs a branch.
pub const SCC: u8 = SCALARS as u8;
/// Computed before an instruction that reads them.
pub const VCCZ: u8 = SCC + 1;
pub const EXECZ: u8 = SCC + 2;
/// Never written.
pub const ZERO: u8 = SCC + 3;
/// Never read.
pub const DISCARDED: u8 = SCC + 4;
/// Two words: the lanes that the current DPP instruction writes.
pub const ENABLED: u8 = SCC + 5;

/// Once a layout is this long, new constants are spread over the lanes each time they are read.
const MOST_ROWS_WITH_CONSTANTS: usize = 256;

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
    Constant(u32),
    /// One of the current instruction's sources, prepared by a step before it.
    Source(usize),
    /// A result that waits for the rest of its bundle.
    Held(usize),
    Discarded,
}

pub struct Frame<'w> {
    /// A byte indexes it with no bounds check.
    pub scalars: [u32; 256],
    pub vectors: Vec<Lanes>,
    /// While a block runs, the address that follows it.
    pub pc: u64,
    pub halted: bool,
    wave: &'w mut Wave,
}

impl Row {
    pub fn in_half(self, half: usize) -> Row {
        Row(self.0 + half)
    }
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

    pub fn constant_row(&mut self, value: u32) -> Option<Row> {
        let content = Content::Constant(value);
        let has_room = self.rows.len() < MOST_ROWS_WITH_CONSTANTS;
        (has_room || self.rows.contains(&content)).then(|| self.row(content))
    }
}

impl<'w> Frame<'w> {
    pub fn new(wave: &'w mut Wave) -> Frame<'w> {
        let mut scalars = [0; _];
        scalars[..usize::from(SCC)].copy_from_slice(&wave.scalars);
        scalars[usize::from(SCC)] = wave.scc.into();
        Frame {
            scalars,
            vectors: Vec::new(),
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
            let values = match content {
                Content::Register(register) => self.wave.vectors.get(register).unwrap_or(&[0; _]),
                Content::Constant(value) => &[*value; _],
                Content::Source(_) | Content::Held(_) | Content::Discarded => &[0; _],
            };
            let (halves, _) = values.as_chunks();
            self.vectors
                .extend(halves[..layout.halves].iter().copied().map(Lanes));
        }
    }

    pub fn store(self, layout: &Layout) {
        let wave = self.wave;
        wave.scalars
            .copy_from_slice(&self.scalars[..usize::from(SCC)]);
        wave.scc = self.scalars[usize::from(SCC)] != 0;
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
