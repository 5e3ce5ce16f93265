//! An order in which each instruction comes after all that lead to it. Compilers lay blocks out so
//! that even code without loops branches backward.

use rustc_hash::FxHashMap;

use crate::spec::Place;
use crate::state::Stop;
use crate::symbolic::Semantics;
use crate::symbolic::inputs::{Cell, Inputs};
use crate::term::{Node, Term, Terms};

pub const LOOP: &str = "the machine code has a loop";

/// A state of which nothing is known.
struct Blank;

impl Inputs for Blank {
    fn read(&mut self, terms: &mut Terms, cell: Cell) -> Term {
        terms.fresh("register", if cell == Cell::Scc { 1 } else { 32 })
    }

    fn choice(&mut self, terms: &mut Terms, freedom: &str, _pc: u64, width: u32) -> Term {
        terms.fresh(freedom, width)
    }
}

impl Semantics<'_> {
    /// The place in that order of each instruction that the first one leads to.
    pub(super) fn ranks(&self, code: &[u8]) -> Result<FxHashMap<u64, u64>, Stop> {
        // An instruction has no rank while those after it are being visited.
        let mut ranks: FxHashMap<u64, Option<u64>> = FxHashMap::default();
        let (mut pending, mut next_rank) = (vec![(0, false)], u64::MAX);
        while let Some((pc, is_finished)) = pending.pop() {
            match ranks.get(&pc) {
                _ if pc >= code.len() as u64 => {}
                _ if is_finished => {
                    next_rank -= 1;
                    ranks.insert(pc, Some(next_rank));
                }
                Some(Some(_)) => {}
                Some(None) => return Err(Stop::Unsupported(LOOP.into())),
                None => {
                    ranks.insert(pc, None);
                    pending.push((pc, true));
                    pending.extend(self.successors(code, pc)?.into_iter().map(|to| (to, false)));
                }
            }
        }
        let ranks = ranks.into_iter();
        Ok(ranks.filter_map(|(pc, rank)| Some((pc, rank?))).collect())
    }

    /// Without those that a register gives.
    fn successors(&self, code: &[u8], pc: u64) -> Result<Vec<u64>, Stop> {
        let bundle = self.fetch(code, pc)?;
        let meaning = (self.meaning(bundle.insts[0].form)).map_err(Stop::Unsupported)?;
        let mut places = meaning.writes.iter().map(|(place, _)| place);
        if !places.any(|place| matches!(place, Place::NextPc | Place::Halt)) {
            return Ok(vec![pc + bundle.size as u64]);
        }
        let (terms, mut changes) = (&mut Terms::new(), Vec::new());
        self.step(&bundle, pc, terms, &mut Blank, &mut changes)?;
        let targets = changes
            .into_iter()
            .filter(|(cell, _)| *cell == Cell::NextPc);
        let targets = targets.flat_map(|(_, next)| match terms.node(next) {
            Some(Node::Ite(_, taken, otherwise)) => vec![taken, otherwise],
            _ => vec![next],
        });
        Ok(Vec::from_iter(
            targets.filter_map(|target| Some(target.as_constant()? as u64)),
        ))
    }
}
