//! The sources of ALU instructions. Evergreen §4.6 and §4.7.

use super::clause::{CONSTANT_SIZE, Clause, Column};
use super::flow::Flow;
use super::step::{Lane, Step, displaced, fault, unmodelled};
use crate::codec::{AluSource, Inst, Origin};
use crate::spec::Space;
use crate::symbolic::inputs::{Access, Inputs, Obstacle};
use crate::term::Term;

/// Values of `index`.
const BY_ADDRESS_REGISTER: u32 = 0;
const BY_LOOP_INDEX: u32 = 4;

/// What a relative read past a cache's constants gives.
const PAST_CACHE: u128 = 0x7fff_ffff;
const SIGN: u128 = 1 << 31;

/// What an instruction can see of the wave's state.
#[derive(Clone, Copy)]
pub(super) struct Context<'c> {
    pub flow: &'c Flow,
    pub clause: &'c Clause,
    pub inst: &'c Inst<'c>,
}

impl<I: Inputs> Step<'_, '_, I> {
    pub fn source(
        &mut self,
        context: Context<'_>,
        source: AluSource<'_>,
        lane: Lane,
    ) -> Result<Term, Obstacle> {
        let clause = context.clause;
        let mut value = match source.origin {
            Origin::Register(entry) => {
                let offset = self.offset(context, source.is_relative, lane)?;
                let register = displaced(u32::from(entry) / 4, offset).unwrap_or(0);
                self.read(register, u32::from(entry) % 4, lane)
            }
            Origin::Cache { cache, word } => {
                let offset = self.offset(context, source.is_relative, lane)?;
                self.cached(clause, cache, word, offset, lane)?
            }
            _ if source.is_relative => return Err(unmodelled("an index on this source")),
            Origin::Constant(value) => self.inputs.constant(self.terms, value.into(), 32),
            Origin::Previous(slot) => {
                let column = clause.previous[slot].as_ref();
                self.entry(
                    column,
                    lane,
                    "the group before it left no result in that slot",
                )?
            }
            Origin::Queue { side, .. } => {
                let column = clause.queue.front().map(|entry| &entry[side]);
                self.entry(column, lane, "the LDS queue is empty")?
            }
            Origin::ActiveMask { word } => {
                let low = 32 * u32::from(word);
                self.terms.extract(context.flow.active, low + 31, low)
            }
            Origin::LoopIndex => context.flow.innermost.index,
            Origin::Unmodelled(name) => return Err(unmodelled(name)),
        };
        if source.abs {
            value = self.terms.and(value, Term::constant(!SIGN, 32));
        }
        if source.neg {
            value = self.terms.xor(value, Term::constant(SIGN, 32));
        }
        Ok(value)
    }

    /// What the instruction's index adds to an operand.
    pub fn offset(
        &mut self,
        context: Context<'_>,
        is_relative: bool,
        lane: Lane,
    ) -> Result<u32, Obstacle> {
        let index = match is_relative.then(|| context.inst.value("index").unwrap_or(0)) {
            None => return Ok(0),
            Some(BY_ADDRESS_REGISTER) => self.address_register(context.clause, lane)?,
            Some(BY_LOOP_INDEX) => context.flow.innermost.index,
            Some(_) => return Err(unmodelled("the registers that waves share")),
        };
        self.known(index, "a register index")
    }

    pub fn address_register(&mut self, clause: &Clause, lane: Lane) -> Result<Term, Obstacle> {
        self.entry(
            clause.address.as_ref(),
            lane,
            "no earlier group of its clause sets AR",
        )
    }

    fn entry(
        &mut self,
        column: Option<&Column>,
        lane: Lane,
        if_absent: &str,
    ) -> Result<Term, Obstacle> {
        let value = column.ok_or_else(|| fault(if_absent))?[lane.index];
        Ok(value.unwrap_or_else(|| self.undefined()))
    }

    fn cached(
        &mut self,
        clause: &Clause,
        cache: usize,
        word: u32,
        offset: u32,
        lane: Lane,
    ) -> Result<Term, Obstacle> {
        let cache = clause.caches[cache];
        if word / 4 >= cache.count {
            return Err(fault("its clause does not lock that constant"));
        }
        let constant = (word / 4).wrapping_add(offset);
        if constant >= cache.count {
            return Ok(Term::constant(PAST_CACHE, 32));
        }
        let address =
            cache.address + CONSTANT_SIZE * u64::from(constant) + u64::from(4 * (word % 4));
        let access = Access {
            space: Space::Global,
            address: Term::constant(address.into(), 64),
            guard: lane.is_active,
        };
        self.inputs.load(self.terms, access, 32)
    }
}
