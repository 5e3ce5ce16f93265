//! How operands are fetched and written, for every opcode alike.

use smallvec::SmallVec;

use super::evaluation::Evaluation;
use super::inputs::{Access, Cell, Inputs, Obstacle};
use super::step::{Issue, Lane, Step};
use crate::codec::{Argument, Operand};
use crate::spec::{Fact, Lanes, Meaning, Place, Request};
use crate::state::{EXEC, FLAT_SCRATCH, M0, MODE, VCC};
use crate::term::{Term, Terms};

pub const VGPRS: u16 = 256;

/// Where an opcode puts a 16-bit result.
#[derive(Clone, Copy)]
pub struct HalfWrite {
    pub keeps_other: bool,
    /// Whatever `op_sel` says.
    pub is_upper: bool,
}

pub fn cell(operand: Operand<'_>, word: u32, lane: u8) -> Option<Cell> {
    match operand {
        Operand::Scalar(first) => Some(Cell::Scalar(first + word as u8)),
        Operand::Vector(first) => Some(Cell::Vector(first + word as u16, lane)),
        _ => None,
    }
}

/// Joins words, lowest first.
fn join(terms: &mut Terms, count: u32, mut word: impl FnMut(&mut Terms, u32) -> Term) -> Term {
    let lowest = word(terms, 0);
    (1..count).fold(lowest, |low, index| {
        let high = word(terms, index);
        terms.concat(high, low)
    })
}

impl<I: Inputs> Step<'_, I> {
    /// What is the same in every lane.
    pub(super) fn uniform(
        &mut self,
        terms: &mut Terms,
        issue: &Issue,
        place: &Place,
        width: u32,
    ) -> Term {
        let mut scalars =
            |first: u8, bits: u32| self.registers(terms, Operand::Scalar(first), bits, 0);
        match place {
            Place::ExecMask => {
                let mask = scalars(EXEC, issue.wave_size);
                terms.zero_extend(mask, width)
            }
            Place::Vcc => scalars(VCC, width),
            Place::M0 => scalars(M0, width),
            Place::Mode => scalars(MODE, width),
            Place::FlatScratch => scalars(FLAT_SCRATCH, width),
            Place::Scc => self.inputs.read(terms, Cell::Scc),
            Place::NextPc => self.inputs.constant(terms, self.next_pc, width),
            Place::Size(space) => self.inputs.size(terms, *space),
            Place::Choice(freedom) => self.inputs.choice(terms, freedom, self.pc, width),
            Place::Modifier(name) => {
                let own = Term::constant(issue.inst.number(name).unwrap_or(0) as u128, width);
                self.inputs.slot(terms, self.pc, name, width).unwrap_or(own)
            }
            Place::Fact(index, fact) => {
                let argument = &issue.arguments[*index];
                let value = match fact {
                    Fact::Size if argument.operand == Operand::Null => 0,
                    Fact::Size => argument.bits,
                    Fact::IsConstant => matches!(argument.operand, Operand::Constant(_)).into(),
                    Fact::HasNeg => argument.neg.into(),
                    Fact::HasAbs => argument.abs.into(),
                };
                Term::constant(value.into(), width)
            }
            _ => Term::zero(width),
        }
    }

    /// Calls one of the spec's functions that apply to every opcode.
    pub(super) fn call(
        &mut self,
        terms: &mut Terms,
        issue: &Issue,
        hook: &Meaning,
        lane: Term,
        arguments: &[Term],
    ) -> Result<Term, Obstacle> {
        let earlier = (self.hook_calls.iter()).position(|(known, _)| std::ptr::eq(*known, hook));
        let mut evaluation =
            earlier.map_or_else(Evaluation::default, |at| self.hook_calls.swap_remove(at).1);
        evaluation.values.resize(hook.reads.len(), Term::FALSE);
        for ((place, width), value) in hook.reads.iter().zip(&mut evaluation.values) {
            *value = match place {
                Place::Operand(index) => arguments[*index],
                Place::Lane => lane,
                // It is slow to look up, and the same in every lane.
                Place::Modifier(_) if earlier.is_some() => continue,
                _ => self.uniform(terms, issue, place, *width),
            };
        }
        evaluation.run(terms, hook, |terms, request, key, guard| {
            self.act(terms, issue, &Lane::ALONE, request, key, guard)
        })?;
        let result = evaluation.results[0];
        self.hook_calls.push((hook, evaluation));
        Ok(result)
    }

    pub(super) fn act(
        &mut self,
        terms: &mut Terms,
        issue: &Issue,
        lane: &Lane,
        request: &Request,
        key: Term,
        guard: Term,
    ) -> Result<Term, Obstacle> {
        let obstacle = match request {
            Request::Load(space, bits) => {
                let (space, address) = (*space, key);
                return self.inputs.load(
                    terms,
                    Access {
                        space,
                        address,
                        guard,
                    },
                    *bits,
                );
            }
            Request::InLane(index) => {
                let Argument { operand, bits, .. } = issue.arguments[*index];
                return Ok(self.registers_in_lane(terms, operand, bits, key));
            }
            Request::Relative(index) => {
                let argument = &issue.arguments[*index];
                if self.inputs.known(terms, guard) == Some(0) {
                    return Ok(Term::zero(argument.bits));
                }
                let operand = self.further_on(terms, argument, key)?;
                let moved = Argument {
                    operand,
                    ..*argument
                };
                return self.source(terms, issue, (*index, &moved), argument.bits, lane);
            }
            Request::Fault(why) => Obstacle::Fault(why.to_string()),
            Request::Unmodelled(what) => Obstacle::Unmodelled(what.to_string()),
        };
        self.inputs.stop_if(terms, guard, obstacle)?;
        Ok(Term::FALSE)
    }

    /// What lies beyond the registers that a selector can name depends on the wave's allocation.
    pub(super) fn further_on<'a>(
        &mut self,
        terms: &mut Terms,
        argument: &Argument<'a>,
        offset: Term,
    ) -> Result<Operand<'a>, Obstacle> {
        let unmodelled = |what: &str| Obstacle::Unmodelled(what.into());
        let offset = (self.inputs.known(terms, offset))
            .ok_or_else(|| unmodelled("a register index that is not known"))?;
        let last = offset + u128::from(argument.bits.div_ceil(32)) - 1;
        match argument.operand {
            Operand::Vector(first) if u128::from(first % VGPRS) + last < VGPRS.into() => {
                Ok(Operand::Vector(first + offset as u16))
            }
            Operand::Scalar(first) if u128::from(first) + last < self.sgprs.into() => {
                Ok(Operand::Scalar(first + offset as u8))
            }
            _ => Err(unmodelled("an index that leaves the general registers")),
        }
    }

    /// An operand as the meaning reads it: `width` bits, after its selects and its sign modifiers.
    pub(super) fn source(
        &mut self,
        terms: &mut Terms,
        issue: &Issue,
        (index, argument): (usize, &Argument),
        width: u32,
        lane: &Lane,
    ) -> Result<Term, Obstacle> {
        let Argument { operand, bits, .. } = *argument;
        let whole_bits = bits
            .min(if argument.is_lane_mask { 64 } else { width })
            .next_multiple_of(32);
        let position = issue
            .sources
            .iter()
            .position(|source| *source == Some(index));
        let mut value = match lane.fetch.filter(|_| position == Some(0)) {
            Some((source_lane, is_zero)) => {
                let fetched = self.registers_in_lane(terms, operand, whole_bits, source_lane);
                terms.ite(is_zero, Term::zero(whole_bits), fetched)
            }
            None if matches!(operand, Operand::Constant(_)) => {
                let name = &issue.inst.form.signature[index].name;
                let given = self.inputs.slot(terms, self.pc, name, whole_bits);
                given.unwrap_or_else(|| self.registers(terms, operand, whole_bits, 0))
            }
            None if issue.meaning.lanes == Lanes::Once => {
                self.registers_in_lane(terms, operand, whole_bits, lane.number)
            }
            None => self.registers(terms, operand, whole_bits, lane.index),
        };
        if argument.is_lane_mask {
            return Ok(self.inputs.lane_bit(terms, value, lane.number));
        }
        if let (Some(hook), Some(position)) = (issue.sdwa_source, position) {
            let arguments = [value, Term::bool(position == 1), Term::bool(argument.sext)];
            value = self.call(terms, issue, hook, lane.number, &arguments)?;
        }
        if argument.high {
            value = terms.extract(value, 31, 16);
        }
        value = terms.resize(value, width);
        let applies_itself = |fact| issue.meaning.reads(&Place::Fact(index, fact));
        if (argument.abs || argument.neg)
            && ![Fact::HasNeg, Fact::HasAbs]
                .map(applies_itself)
                .contains(&true)
        {
            // They act on each element of a pair of floats. CDNA5 §15.14.
            let ty = issue.inst.form.signature[index].ty;
            let element = if ty.is_float() {
                ty.element_bits
            } else {
                width
            };
            let signs = (element..=width)
                .step_by(element as usize)
                .map(|end| 1 << (end - 1));
            let sign = Term::constant(signs.sum(), width);
            if argument.abs {
                let magnitude = terms.not(sign);
                value = terms.and(value, magnitude);
            }
            if argument.neg {
                value = terms.xor(value, sign);
            }
        }
        Ok(value)
    }

    /// One register of a wide operand, or 0 beyond its end.
    pub(super) fn word(
        &mut self,
        terms: &mut Terms,
        argument: &Argument,
        word: u32,
        lane: u8,
    ) -> Term {
        let cell = cell(argument.operand, word, lane).filter(|_| 32 * word < argument.bits);
        cell.map_or(Term::zero(32), |cell| self.inputs.read(terms, cell))
    }

    /// `bits` is a multiple of 32.
    pub(super) fn registers(
        &mut self,
        terms: &mut Terms,
        operand: Operand,
        bits: u32,
        lane: u8,
    ) -> Term {
        let flag = match operand {
            Operand::Constant(value) => return self.inputs.constant(terms, value, bits),
            Operand::Scc => self.inputs.read(terms, Cell::Scc),
            Operand::Vccz | Operand::Execz => {
                let first = if operand == Operand::Vccz { VCC } else { EXEC };
                let mask = self.registers(terms, Operand::Scalar(first), self.wave_size, 0);
                terms.eq(mask, Term::zero(self.wave_size))
            }
            _ => {
                return join(terms, bits / 32, |terms, word| {
                    let cell = cell(operand, word, lane);
                    cell.map_or(Term::zero(32), |cell| self.inputs.read(terms, cell))
                });
            }
        };
        terms.zero_extend(flag, bits)
    }

    fn registers_in_lane(
        &mut self,
        terms: &mut Terms,
        operand: Operand,
        bits: u32,
        lane: Term,
    ) -> Term {
        let Operand::Vector(first) = operand else {
            return self.registers(terms, operand, bits, 0);
        };
        join(terms, bits / 32, |terms, word| {
            (self.inputs).in_lane(terms, first + word as u16, lane, self.wave_size)
        })
    }

    /// Writes an output, with what SDWA and a 16-bit result do to the rest of its register.
    pub(super) fn write_result(
        &mut self,
        terms: &mut Terms,
        issue: &Issue,
        argument: &Argument,
        mut value: Term,
        lane: &Lane,
    ) -> Result<(), Obstacle> {
        let cell = cell(argument.operand, 0, lane.index);
        if let (Some(hook), Some(cell)) = (issue.sdwa_result, cell) {
            let arguments = [terms.zero_extend(value, 32), self.inputs.read(terms, cell)];
            value = self.call(terms, issue, hook, lane.number, &arguments)?;
        } else if let (16, Some(cell @ Cell::Vector(..))) = (value.width(), cell) {
            let unknown = || Obstacle::Unmodelled("a write to half of a register".into());
            let half = issue.half_write.ok_or_else(unknown)?;
            let other = match half.keeps_other {
                true => self.latest(terms, cell),
                false => Term::zero(32),
            };
            let halves = [terms.extract(other, 31, 16), terms.extract(other, 15, 0)];
            value = match argument.high || half.is_upper {
                true => terms.concat(value, halves[1]),
                false => terms.concat(halves[0], value),
            };
        }
        let words = value.width().min(argument.bits).div_ceil(32);
        let value = terms.resize(value, 32 * words);
        self.write(terms, argument.operand, value, lane.index, lane.is_active);
        Ok(())
    }

    pub(super) fn write(
        &mut self,
        terms: &mut Terms,
        operand: Operand,
        value: Term,
        lane: u8,
        guard: Term,
    ) {
        let cells: SmallVec<[Cell; 4]> = (0..value.width() / 32)
            .filter_map(|word| cell(operand, word, lane))
            .collect();
        for (word, cell) in (0..).zip(cells) {
            let part = terms.extract(value, 32 * word + 31, 32 * word);
            self.write_cell(terms, cell, part, guard);
        }
    }

    pub(super) fn write_cell(
        &mut self,
        terms: &mut Terms,
        cell: Cell,
        mut value: Term,
        guard: Term,
    ) {
        if guard != Term::TRUE {
            let old = self.inputs.read(terms, cell);
            value = terms.ite(guard, value, old);
        }
        self.changes.push((cell, value));
    }

    /// An instruction can write each half of one register, one after the other.
    fn latest(&mut self, terms: &mut Terms, cell: Cell) -> Term {
        match self.changes.last() {
            Some((last, value)) if *last == cell => *value,
            _ => self.inputs.read(terms, cell),
        }
    }
}

pub fn at_lane(terms: &mut Terms, bit: Term, lane: Term, wave_size: u32) -> Term {
    let [bit, lane] = [bit, lane].map(|term| terms.zero_extend(term, wave_size));
    terms.shl(bit, lane)
}

pub fn bit(terms: &mut Terms, mask: Term, lane: Term) -> Term {
    let lane = terms.zero_extend(lane, mask.width());
    let shifted = terms.lshr(mask, lane);
    terms.extract(shifted, 0, 0)
}
