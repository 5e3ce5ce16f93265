//! An order for a template's operations in which a branch that is not taken can be skipped.
//!
//! Most of a float opcode is for NaNs, modifiers and modes that a given lane does not have.

use rustc_hash::FxHashMap;

use super::{Node, Term};

/// Deeper branches are always computed. This bounds the recursion and the search for a shared block.
const DEEPEST_BLOCK: u32 = 16;

#[derive(Clone, Copy)]
pub(super) enum Entry {
    /// An index into the operations.
    Compute(usize),
    /// Only the `Ite` on this condition needs the next `count` entries, and only if it is `taken`.
    Branch {
        condition: Term,
        taken: bool,
        count: usize,
    },
}

/// The operations that one arm of an `Ite` alone needs. Block 0 is always needed.
#[derive(Default)]
struct Block {
    parent: usize,
    depth: u32,
    /// Last first.
    members: Vec<(usize, Option<Arms>)>,
}

/// An `Ite`'s condition, and the blocks of its arms.
type Arms = (Term, [usize; 2]);

/// Each of `operations` comes after its operands, and so it does in the result.
pub(super) fn schedule(operations: &[(Term, Node)], roots: &[Term]) -> Vec<Entry> {
    let mut blocks = vec![Block::default()];
    let mut homes: FxHashMap<Term, usize> = roots.iter().map(|&root| (root, 0)).collect();
    for (index, &(term, node)) in operations.iter().enumerate().rev() {
        let home = homes[&term];
        let mut need = |blocks: &[Block], operand: Term, block: usize| {
            let known = homes.entry(operand).or_insert(block);
            *known = shared_block(blocks, *known, block);
        };
        let arms = match node {
            Node::Ite(condition, then, otherwise) if blocks[home].depth < DEEPEST_BLOCK => {
                need(&blocks, condition, home);
                let arms = [then, otherwise].map(|arm| {
                    blocks.push(Block {
                        parent: home,
                        depth: blocks[home].depth + 1,
                        members: Vec::new(),
                    });
                    need(&blocks, arm, blocks.len() - 1);
                    blocks.len() - 1
                });
                Some((condition, arms))
            }
            _ => {
                node.map(|operand| need(&blocks, operand, home));
                None
            }
        };
        blocks[home].members.push((index, arms));
    }
    let mut entries = Vec::with_capacity(operations.len());
    emit(&blocks, 0, &mut entries);
    entries
}

/// The innermost block that holds both.
fn shared_block(blocks: &[Block], mut a: usize, mut b: usize) -> usize {
    while a != b {
        // A block is made after its parent.
        (a, b) = (a.min(b), blocks[a.max(b)].parent);
    }
    a
}

fn emit(blocks: &[Block], block: usize, entries: &mut Vec<Entry>) {
    for &(index, arms) in blocks[block].members.iter().rev() {
        if let Some((condition, arms)) = arms {
            for (arm, taken) in arms.into_iter().zip([true, false]) {
                let first = entries.len();
                emit(blocks, arm, entries);
                // Skipping one step costs as much as taking it.
                if let count @ 2.. = entries.len() - first {
                    let branch = Entry::Branch {
                        condition,
                        taken,
                        count,
                    };
                    entries.insert(first, branch);
                }
            }
        }
        entries.push(Entry::Compute(index));
    }
}
