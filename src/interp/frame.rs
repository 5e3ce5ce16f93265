//! A wave's state while it runs.
//!
//! Only the vector registers that the code names are copied in, so that a short run starts quickly
//! and a loop's registers lie together.

use std::ops::{Deref, DerefMut};

use super::barrier::Listener;
use super::waits::Loads;
use super::workgroup::Shared;
use crate::state::{MOST_LANES, Register, SCALARS, Wave};

pub const LANES: usize = 32;

/// Indexes into [`Frame::scalars`], after the registers. With them no operand needs a branch.
pub const SCC: u8 = SCALARS as u8;
/// Never written.
pub const ZERO: u8 = SCC + 1;
/// Never read.
pub const DISCARDED: u8 = SCC + 2;
/// Two words: the lanes that the current DPP instruction writes.
pub const ENABLED: u8 = SCC + 3;
/// Two words each, computed before an instruction that reads them.
pub const VCCZ: u8 = SCC + 5;
pub const EXECZ: u8 = SCC + 7;
pub const FLAT_SCRATCH_BASE: u8 = SCC + 9;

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
    /// Only the last instruction of a block may change it.
    pub status: Status,
    pub steps: u64,
    pub loads: Loads,
    pub shared: &'w Shared<'w>,
    /// For the workgroup's barrier, and for the named one that the wave has joined.
    pub listeners: [Option<Listener>; 2],
    /// Its place in its workgroup.
    index: usize,
    wave: &'w mut Wave,
}

#[derive(Clone, Copy)]
pub enum Status {
    Running,
    /// For a barrier, by its place in [`Frame::listeners`].
    Waiting(usize),
    Halted,
    /// It has left the code.
    Outside,
    Failed(Failure),
}

/// Why an instruction could not finish.
#[derive(Clone, Copy)]
pub enum Failure {
    /// At this address, in this lane unless the instruction is scalar.
    NoMemory(u64, Option<u8>),
    Misaligned(u64, Option<u8>),
    /// What the instruction does, to follow its text in a sentence.
    Fault(&'static str),
    /// What the interpreter lacks.
    Unmodelled(&'static str),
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

    /// Adds the rows that `vectors` lacks, as they are in `wave`.
    #[cold]
    pub fn extend(&self, vectors: &mut Vec<Lanes>, wave: &Wave) {
        let new_rows = &self.rows[vectors.len() / self.halves..];
        vectors.reserve(new_rows.len() * self.halves);
        for content in new_rows {
            let values = match content {
                Content::Register(register) => wave.vectors.get(register).unwrap_or(&[0; _]),
                Content::Constant(value) => &[*value; _],
                Content::Source(_) | Content::Held(_) | Content::Discarded => &[0; _],
            };
            let (halves, _) = values.as_chunks();
            vectors.extend(halves[..self.halves].iter().copied().map(Lanes));
        }
    }

    /// The rows of `vectors` that hold registers.
    pub fn registers<'v>(&self, vectors: &'v [Lanes]) -> impl Iterator<Item = (u16, &'v [Lanes])> {
        let rows = self.rows.iter().zip(vectors.chunks(self.halves));
        rows.filter_map(|(content, row)| match content {
            Content::Register(register) => Some((*register, row)),
            _ => None,
        })
    }
}

impl<'w> Frame<'w> {
    pub fn new(wave: &'w mut Wave, index: usize, shared: &'w Shared<'w>) -> Frame<'w> {
        let mut scalars = [0; _];
        scalars[..SCALARS].copy_from_slice(&wave.scalars);
        scalars[usize::from(SCC)] = wave.scc.into();
        Frame {
            scalars,
            vectors: Vec::new(),
            pc: wave.pc,
            status: match wave.halted {
                true => Status::Halted,
                false => Status::Running,
            },
            steps: 0,
            loads: Loads::default(),
            shared,
            listeners: [Some(Listener::default()), None],
            index,
            wave,
        }
    }

    /// The wave as it was when the run began.
    pub fn start(&self) -> &Wave {
        self.wave
    }

    /// Its workgroup's number, and its own.
    pub fn identity(&self) -> (usize, usize) {
        (self.shared.index, self.index)
    }

    pub fn size(&self) -> u32 {
        self.wave.size
    }

    #[inline]
    pub fn is_running(&self) -> bool {
        matches!(self.status, Status::Running)
    }

    /// Lets it go on if the barrier that it waits for has completed.
    pub fn wake(&mut self) {
        let barriers = &self.shared.barriers;
        if let Status::Waiting(listener) = self.status
            && (self.listeners[listener].as_mut()).is_none_or(|it| it.passes(barriers))
        {
            self.status = Status::Running;
        }
    }

    #[inline]
    pub fn word(&self, index: u8) -> u32 {
        self.scalars[usize::from(index)]
    }

    #[inline]
    pub fn set_word(&mut self, index: u8, value: u32) {
        self.scalars[usize::from(index)] = value;
    }

    #[inline]
    pub fn pair(&self, first: u8) -> u64 {
        u64::from(self.word(first)) | u64::from(self.word(first + 1)) << 32
    }

    pub fn set_pair(&mut self, first: u8, value: u64) {
        self.set_word(first, value as u32);
        self.set_word(first + 1, (value >> 32) as u32);
    }

    #[inline]
    pub fn lane(&self, row: Row, lane: usize) -> u32 {
        self.vectors[row.0 + lane / LANES][lane % LANES]
    }

    #[inline]
    pub fn lane_mut(&mut self, row: Row, lane: usize) -> &mut u32 {
        &mut self.vectors[row.0 + lane / LANES][lane % LANES]
    }

    /// A copy of a row, which a lane's number indexes with no check.
    #[inline]
    pub fn values(&self, row: Row) -> [u32; MOST_LANES] {
        let mut values = [0; _];
        let halves = &self.vectors[row.0..][..self.size() as usize / LANES];
        for (to, from) in values.as_chunks_mut().0.iter_mut().zip(halves) {
            *to = from.0;
        }
        values
    }

    #[inline]
    pub fn set_values(&mut self, row: Row, values: &[u32; MOST_LANES]) {
        let count = self.size() as usize / LANES;
        for (to, from) in self.vectors[row.0..][..count]
            .iter_mut()
            .zip(values.as_chunks().0)
        {
            to.0 = *from;
        }
    }

    /// Of up to two registers. With none it is 0.
    #[inline]
    pub fn lane_value(&self, rows: &[Row], lane: usize) -> u64 {
        let word = |index| rows.get(index).map_or(0, |row| self.lane(*row, lane));
        u64::from(word(1)) << 32 | u64::from(word(0))
    }

    #[inline]
    pub fn set_lane_value(&mut self, rows: &[Row], lane: usize, value: u64) {
        for (row, shift) in rows.iter().zip([0, 32]) {
            *self.lane_mut(*row, lane) = (value >> shift) as u32;
        }
    }

    /// VCC or EXEC, with a bit for each lane that the wave has.
    #[inline]
    pub fn lane_mask(&self, first: u8) -> u64 {
        self.pair(first) & u64::MAX >> (64 - self.size())
    }

    /// 0 for a vector register.
    pub fn scalar_state(&self, register: Register) -> u64 {
        match register {
            Register::Scalar(index) => self.word(index).into(),
            Register::Pair(first) => self.pair(first),
            Register::Scc => self.word(SCC).into(),
            Register::Vector(_) => 0,
        }
    }

    /// Copies in the rows that the layout has gained.
    #[inline]
    pub fn load(&mut self, layout: &Layout) {
        if self.vectors.len() != layout.rows.len() * layout.halves {
            layout.extend(&mut self.vectors, self.wave);
        }
    }

    /// Without a layout, the vector registers are left as they were.
    pub fn store(&mut self, layout: Option<&Layout>) {
        let wave = &mut *self.wave;
        wave.scalars.copy_from_slice(&self.scalars[..SCALARS]);
        wave.scc = self.scalars[usize::from(SCC)] != 0;
        (wave.pc, wave.halted) = (self.pc, matches!(self.status, Status::Halted));
        for (register, row) in layout.iter().flat_map(|it| it.registers(&self.vectors)) {
            let stored = wave.vectors.entry(register).or_insert([0; _]);
            for (half, lanes) in stored.as_chunks_mut().0.iter_mut().zip(row) {
                *half = lanes.0;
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
