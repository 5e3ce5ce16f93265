//! Allocas whose addresses stay within the function. Each is a list of the stores to it.

use super::value::{Leaf, Origin};
use super::{Outcome, Run};
use crate::ir::Type;
use crate::term::Term;

pub struct Alloca {
    size: u32,
    alignment: u64,
    writes: Vec<Write>,
}

#[derive(Clone)]
struct Write {
    block: usize,
    reached: Term,
    /// Besides that its block is reached.
    condition: Term,
    offset: Term,
    /// Of whole bytes.
    leaf: Leaf,
    ty: Type,
}

impl Write {
    fn bytes(&self) -> u32 {
        self.leaf.bits.width() / 8
    }
}

impl Run<'_> {
    pub(super) fn allocate(&mut self, held: &Type, alignment: Option<u64>, pointer: &Type) -> Leaf {
        self.allocas.push(Alloca {
            size: self.layout.size(held),
            alignment: alignment.unwrap_or(self.layout.alignment(held).into()),
            writes: Vec::new(),
        });
        Leaf {
            origin: Origin::Alloca(self.allocas.len() - 1),
            ..Leaf::defined(Term::zero(self.layout.bits(pointer)))
        }
    }

    pub(super) fn reach_alloca(&mut self, index: usize, offset: Term, bytes: u32, alignment: u64) {
        let alloca = &self.allocas[index];
        let is_outside = match alloca.size.checked_sub(bytes) {
            Some(last) => self
                .t
                .ult(Term::constant(last.into(), offset.width()), offset),
            None => Term::TRUE,
        };
        let is_misaligned = self.is_misaligned(offset, alignment.min(alloca.alignment));
        self.forbid(is_outside);
        self.forbid(is_misaligned);
    }

    pub(super) fn store_alloca(
        &mut self,
        index: usize,
        offset: Term,
        leaf: Leaf,
        ty: Type,
        condition: Term,
    ) {
        self.allocas[index].writes.push(Write {
            block: self.block,
            reached: self.reached,
            condition,
            offset: self.t.resize(offset, 32),
            leaf,
            ty,
        });
    }

    /// Gives whole bytes.
    pub(super) fn load_alloca(&mut self, index: usize, offset: Term, ty: &Type) -> Outcome<Leaf> {
        let (offset, bytes) = (self.t.resize(offset, 32), self.layout.bits(ty).div_ceil(8));
        self.spend(self.allocas[index].writes.len())?;
        let may_overlap = |write: &&Write| match (write.offset.as_constant(), offset.as_constant())
        {
            (Some(theirs), Some(ours)) => {
                theirs < ours + bytes as u128 && ours < theirs + write.bytes() as u128
            }
            _ => true,
        };
        let writes: Vec<Write> = self.allocas[index]
            .writes
            .iter()
            .filter(may_overlap)
            .cloned()
            .collect();
        let is_whole = |write: &Write| write.offset == offset && write.ty == *ty;
        if writes.iter().all(is_whole) {
            return self.latest(&writes, 8 * bytes);
        }
        let mut parts = Vec::new();
        for at in 0..bytes {
            let wanted = self.t.add(offset, Term::constant(at.into(), 32));
            let mut byte_writes = Vec::new();
            for write in &writes {
                self.spend(write.bytes() as usize)?;
                let whole = [self.settle_nan(write.leaf, &write.ty)];
                for part in 0..write.bytes() {
                    let written = self.t.add(write.offset, Term::constant(part.into(), 32));
                    let is_wanted = self.t.eq(written, wanted);
                    if is_wanted != Term::FALSE {
                        byte_writes.push(Write {
                            condition: self.t.and(write.condition, is_wanted),
                            leaf: self.slice(&whole, 8 * part, 8)?,
                            ..write.clone()
                        });
                    }
                }
            }
            parts.push(self.latest(&byte_writes, 8)?);
        }
        self.slice(&parts, 0, 8 * bytes)
    }

    /// What the last of these writes to take place left.
    fn latest(&mut self, writes: &[Write], width: u32) -> Outcome<Leaf> {
        // If one of them must have taken place and no later one did, then the first did.
        let mut value = match writes.first() {
            Some(first) if self.is_surely_written(writes)? => first.leaf,
            _ => Leaf::undef(width),
        };
        for write in writes {
            let condition = match self.flow.dominates(write.block, self.block) {
                true => write.condition,
                false => self.t.and(write.reached, write.condition),
            };
            value = self.pick(condition, write.leaf, value)?;
        }
        Ok(value)
    }

    fn is_surely_written(&mut self, writes: &[Write]) -> Outcome<bool> {
        self.spend(self.entries.len() / 16)?;
        let mut is_written = vec![false; self.entries.len()];
        for write in writes.iter().filter(|write| write.condition == Term::TRUE) {
            is_written[write.block] = true;
        }
        for &block in &self.flow.order[1..] {
            is_written[block] |= self.entries[block]
                .iter()
                .all(|&(from, _)| is_written[from]);
        }
        Ok(is_written[self.block])
    }
}
