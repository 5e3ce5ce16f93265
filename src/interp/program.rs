//! The code, as blocks of steps that are decoded when they are first reached.

use rustc_hash::FxHashMap;

use super::frame::{Failure, Layout};
use super::fusion::{Part, fuse};
use super::memory;
use super::operation::{self, Context, Translation};
use super::position::{Modes, Position, SKIPS_VECTORS};
use super::runner::Settings;
use super::simd::Step;
use super::waits::{self, EarlyUse, Uses};
use crate::codec::{Bundle, DecodeError, Inst};
use crate::state::{Stop, access_fault};

/// A jump into a block starts a new one. This bounds how often an instruction is decoded.
const MOST_BUNDLES_IN_BLOCK: u64 = 128;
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
    /// The few blocks that are cut short or run under indexing, by the most bundles that they may have.
    short_starts: FxHashMap<(Position, u64), usize>,
}

/// At least one bundle, of which only the last can jump, wait, fail or halt. It runs whole.
pub struct Block {
    pub steps: Vec<Step>,
    pub bundles: u64,
    /// The address of its last bundle.
    pub last: u64,
    /// The address that follows it.
    pub next: u64,
    pub uses: Uses,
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
            short_starts: FxHashMap::default(),
        }
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    #[inline]
    pub fn contains(&self, pc: u64) -> bool {
        pc.wrapping_sub(self.base) < self.code.len() as u64
    }

    /// The block that starts there, cut short if it has more than `most` bundles, with the layout that
    /// its steps expect. The position must be in the code.
    #[inline]
    pub fn block_at(&mut self, position: Position, most: u64) -> Result<(&Block, &Layout), Stop> {
        if !position.pc.is_multiple_of(WORD) {
            return Err(misaligned_jump(position.pc));
        }
        // Under indexing, any write to M0 may change what the next instruction names.
        let most = if position.indexing == 0 { most } else { 1 };
        let word = ((position.pc - self.base) / WORD) as usize;
        let index = match (self.starts[word] as usize).checked_sub(1) {
            Some(index) if position.indexing == 0 && self.blocks[index].bundles <= most => index,
            _ => self.other_block(position, most.min(MOST_BUNDLES_IN_BLOCK), word)?,
        };
        Ok((&self.blocks[index], &self.layout))
    }

    #[cold]
    fn other_block(&mut self, position: Position, most: u64, word: usize) -> Result<usize, Stop> {
        if let Some(index) = self.short_starts.get(&(position, most)) {
            return Ok(*index);
        }
        let (block, index) = (self.decode_block(position, most)?, self.blocks.len());
        if position.indexing == 0 && (block.bundles < most || most == MOST_BUNDLES_IN_BLOCK) {
            self.starts[word] = index as u32 + 1;
        } else {
            self.short_starts.insert((position, most), index);
        }
        self.blocks.push(block);
        Ok(index)
    }

    /// A block ends before what cannot run, which stops only the waves that get that far.
    fn decode_block(&mut self, position: Position, most: u64) -> Result<Block, Stop> {
        let Position { mut pc, indexing } = position;
        let context = Context {
            indexing,
            ..self.context
        };
        let checks_waits = self.settings.checks_waits;
        let (mut parts, mut uses, mut last) = (Vec::new(), Uses::default(), pc);
        while self.contains(pc) && (parts.len() as u64) < most {
            let translated = self.fetch(pc).and_then(|bundle| {
                let translation =
                    translate(context, checks_waits, &mut self.layout, &bundle.insts, pc)?;
                Ok((bundle, translation))
            });
            let (bundle, translation) = match translated {
                Ok(translated) => translated,
                Err(stop) if parts.is_empty() => return Err(stop),
                Err(_) => break,
            };
            if checks_waits && indexing == 0 {
                uses.add(parts.len() as u64, &bundle.insts);
            }
            (last, pc) = (pc, pc + bundle.size as u64);
            let ends_block = translation.ends_block;
            parts.push(Part::new(translation, &bundle.insts));
            if ends_block {
                break;
            }
        }
        Ok(Block {
            bundles: parts.len() as u64,
            steps: fuse(parts, &mut self.layout, context.level),
            last,
            next: pc,
            uses,
        })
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
