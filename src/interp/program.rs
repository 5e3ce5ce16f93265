//! The code, as blocks of steps that are decoded when they are first reached.

use rustc_hash::FxHashMap;

use super::frame::{Failure, Layout};
use super::memory;
use super::operation::{self, Context, Translation};
use super::position::{Modes, Position, SKIPS_VECTORS};
use super::runner::Settings;
use super::simd::Step;
use super::waits::{self, EarlyUse, Uses};
use crate::codec::{Bundle, DecodeError, Inst};
use crate::state::{Stop, access_fault};

/// A jump into a block starts a new one. This bounds how often an instruction is decoded.
const MOST_BUNDLES_IN_BLOCK: usize = 128;
const WORD: u64 = 4;

pub struct Program<'a> {
    pub context: Context<'a>,
    pub settings: Settings,
    pub modes: Modes,
    code: &'a [u8],
    base: u64,
    layout: Layout,
    blocks: Vec<Block>,
    /// For each word, the block that starts there, counted from 1.
    starts: Vec<u32>,
    /// Likewise, for the few that run with some indexing.
    indexed_starts: FxHashMap<Position, u32>,
    most_bundles: usize,
}

/// At least one bundle, of which only the last can jump, wait, fail or halt.
#[derive(Default)]
pub struct Block {
    pub steps: Vec<Step>,
    /// For each bundle.
    pub ends: Vec<End>,
    pub uses: Uses,
}

pub struct End {
    /// The bundle's own address.
    pub start: u64,
    /// The address that follows it.
    pub pc: u64,
    /// How many of the block's steps have run by then.
    pub steps: usize,
}

impl<'a> Program<'a> {
    pub fn new(context: Context<'a>, code: &'a [u8], base: u64, settings: Settings) -> Program<'a> {
        Program {
            context,
            settings,
            modes: Modes::of(context.isa),
            code,
            base,
            layout: Layout::new(context.isa.target().wave_size),
            blocks: Vec::new(),
            starts: vec![0; code.len().div_ceil(WORD as usize)],
            indexed_starts: FxHashMap::default(),
            most_bundles: MOST_BUNDLES_IN_BLOCK,
        }
    }

    /// From now on each block has one bundle.
    pub fn decode_bundles_singly(&mut self) {
        if std::mem::replace(&mut self.most_bundles, 1) != 1 {
            self.blocks.clear();
            self.starts.fill(0);
            self.indexed_starts.clear();
        }
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    #[inline]
    pub fn contains(&self, pc: u64) -> bool {
        pc.wrapping_sub(self.base) < self.code.len() as u64
    }

    /// With the layout that its steps expect. The position must be in the code.
    #[inline]
    pub fn block_at(&mut self, position: Position) -> Result<(&Block, &Layout), Stop> {
        if !position.pc.is_multiple_of(WORD) {
            return Err(misaligned_jump(position.pc));
        }
        let mut number = *self.start(position);
        if number == 0 {
            let block = self.decode_block(position)?;
            self.blocks.push(block);
            number = self.blocks.len() as u32;
            *self.start(position) = number;
        }
        Ok((&self.blocks[number as usize - 1], &self.layout))
    }

    #[inline]
    fn start(&mut self, position: Position) -> &mut u32 {
        match position.indexing {
            0 => &mut self.starts[((position.pc - self.base) / WORD) as usize],
            _ => self.indexed_starts.entry(position).or_default(),
        }
    }

    /// A block ends before what cannot run, which stops only the waves that get that far.
    #[cold]
    fn decode_block(&mut self, position: Position) -> Result<Block, Stop> {
        let Position { mut pc, indexing } = position;
        let context = Context {
            indexing,
            ..self.context
        };
        let (mut block, checks_waits) = (Block::default(), self.settings.checks_waits);
        while self.contains(pc) && block.ends.len() < self.most_bundles {
            let translated = self.fetch(pc).and_then(|bundle| {
                let translation =
                    translate(context, checks_waits, &mut self.layout, &bundle.insts, pc)?;
                Ok((bundle, translation))
            });
            let (bundle, translation) = match translated {
                Ok(translated) => translated,
                Err(stop) if block.ends.is_empty() => return Err(stop),
                Err(_) => break,
            };
            if checks_waits && indexing == 0 {
                block.uses.add(block.ends.len(), &bundle.insts);
            }
            block.steps.extend(translation.steps);
            let (start, steps) = (pc, block.steps.len());
            pc += bundle.size as u64;
            block.ends.push(End { start, pc, steps });
            // Under indexing, any write to M0 may change what the next instruction names.
            if translation.ends_block || indexing != 0 {
                break;
            }
        }
        Ok(block)
    }

    fn fetch(&self, pc: u64) -> Result<Bundle<'a>, Stop> {
        let rest = &self.code[(pc - self.base) as usize..];
        self.context.isa.fetch(rest).map_err(|error| {
            let problem = format!("at {pc:#x}: {error}");
            match error {
                DecodeError::Undecodable { .. } => Stop::Unsupported(problem),
                DecodeError::Truncated { .. } | DecodeError::Illegal { .. } => Stop::Fault(problem),
            }
        })
    }

    /// Of a bundle that has been decoded.
    pub fn text_at(&self, pc: u64) -> String {
        let insts = self.fetch(pc).into_iter().flat_map(|bundle| bundle.insts);
        let texts: Vec<_> = insts.map(|inst| inst.to_string()).collect();
        texts.join(" :: ")
    }

    pub fn explain(&self, pc: u64, failure: Failure) -> Stop {
        let text = self.text_at(pc);
        match failure {
            Failure::NoMemory(address, lane) => {
                access_fault(address, lane.map(usize::from), text, pc)
            }
            Failure::Misaligned(address, lane) => {
                let lane = lane.map_or(String::new(), |lane| format!(" in lane {lane}"));
                Stop::Fault(format!(
                    "the address {address:#x} is misaligned{lane} of `{text}` at {pc:#x}"
                ))
            }
            Failure::Fault(deed) => Stop::Fault(format!("`{text}` at {pc:#x} {deed}")),
            Failure::Unmodelled(lack) => {
                Stop::Unsupported(format!("{text}: the interpreter lacks {lack}"))
            }
        }
    }

    pub fn explain_early_use(&self, pc: u64, early: &EarlyUse) -> Stop {
        let (user, load) = (self.text_at(pc), self.text_at(early.load_pc));
        let (register, counter) = (early.register, early.queue.counter(self.context.isa));
        let verb = if early.is_write {
            "overwrites"
        } else {
            "reads"
        };
        Stop::Fault(format!(
            "`{user}` at {pc:#x} {verb} {register} before `{load}` at {:#x} has returned: a wait \
             for {counter} is missing",
            early.load_pc
        ))
    }
}

/// `insts` issue together, at `pc`.
pub fn translate(
    context: Context<'_>,
    checks_waits: bool,
    layout: &mut Layout,
    insts: &[Inst<'_>],
    pc: u64,
) -> Result<Translation, Stop> {
    match insts {
        [inst] if context.indexing & SKIPS_VECTORS != 0 && inst.form.opcode.is_vector => {
            Ok(Translation::default())
        }
        [inst] if memory::is_access(inst) => {
            memory::translate(context, checks_waits, layout, inst, pc)
        }
        _ => {
            let mut translation = operation::translate(context, layout, insts, pc)?;
            if checks_waits && let Some(step) = waits::translate(context.isa, &insts[0]) {
                translation.steps.push(step);
                translation.ends_block = true;
            }
            Ok(translation)
        }
    }
}

#[cold]
fn misaligned_jump(pc: u64) -> Stop {
    Stop::Fault(format!("a jump to {pc:#x}, which is not a multiple of 4"))
}
