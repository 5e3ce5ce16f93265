//! The code, as blocks of steps that are decoded when they are first reached.

use super::frame::Layout;
use super::operation::{Context, Translation, translate};
use super::simd::Step;
use crate::codec::DecodeError;
use crate::state::Stop;

/// A jump into a block starts a new one. This bounds how often an instruction is decoded.
const MOST_BUNDLES_IN_BLOCK: usize = 128;
const WORD: u64 = 4;

pub struct Program<'a> {
    context: Context<'a>,
    code: &'a [u8],
    layout: Layout,
    /// By the word that they start at.
    blocks: Vec<Option<Box<Block>>>,
}

/// At least one bundle, of which only the last can jump or halt.
#[derive(Default)]
pub struct Block {
    pub steps: Vec<Step>,
    /// For each bundle.
    pub ends: Vec<End>,
}

pub struct End {
    /// The address that follows the bundle.
    pub pc: u64,
    /// How many of the block's steps have run by then.
    pub steps: usize,
}

impl<'a> Program<'a> {
    pub fn new(context: Context<'a>, code: &'a [u8]) -> Program<'a> {
        let words = code.len().div_ceil(WORD as usize);
        Program {
            context,
            code,
            layout: Layout::new(context.isa.target().wave_size),
            blocks: std::iter::repeat_with(|| None).take(words).collect(),
        }
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn contains(&self, pc: u64) -> bool {
        pc < self.code.len() as u64
    }

    /// With the layout that its steps expect. `pc` must be in the code.
    #[inline]
    pub fn block_at(&mut self, pc: u64) -> Result<(&Block, &Layout), Stop> {
        if !pc.is_multiple_of(WORD) {
            return Err(misaligned(pc));
        }
        let word = (pc / WORD) as usize;
        let block = match self.blocks[word].take() {
            Some(block) => block,
            None => self.decode_block(pc)?,
        };
        Ok((self.blocks[word].insert(block), &self.layout))
    }

    /// A block ends before what cannot run, which stops only the waves that get that far.
    #[cold]
    fn decode_block(&mut self, mut pc: u64) -> Result<Box<Block>, Stop> {
        let mut block = Block::default();
        while self.contains(pc) && block.ends.len() < MOST_BUNDLES_IN_BLOCK {
            let (translation, size) = match self.decode(pc) {
                Ok(decoded) => decoded,
                Err(stop) if block.ends.is_empty() => return Err(stop),
                Err(_) => break,
            };
            pc += size as u64;
            block.steps.extend(translation.steps);
            let steps = block.steps.len();
            block.ends.push(End { pc, steps });
            if translation.ends_block {
                break;
            }
        }
        Ok(Box::new(block))
    }

    fn decode(&mut self, pc: u64) -> Result<(Translation, usize), Stop> {
        let fetched = self.context.isa.fetch(&self.code[pc as usize..]);
        let bundle = fetched.map_err(|error| {
            let problem = format!("at {pc:#x}: {error}");
            match error {
                DecodeError::Undecodable { .. } => Stop::Unsupported(problem),
                DecodeError::Truncated { .. } | DecodeError::Illegal { .. } => Stop::Fault(problem),
            }
        })?;
        let translation = translate(self.context, &mut self.layout, &bundle.insts, pc)?;
        Ok((translation, bundle.size))
    }
}

#[cold]
fn misaligned(pc: u64) -> Stop {
    Stop::Fault(format!("a jump to {pc:#x}, which is not a multiple of 4"))
}
