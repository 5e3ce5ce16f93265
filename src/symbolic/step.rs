//! One instruction or group: from the state that it reads to the changes that it makes.

use smallvec::SmallVec;

use super::Semantics;
use crate::codec::{Argument, Bundle, Inst, Operand};
use crate::spec::{Meaning, Place};
use crate::state::{EXEC, Stop, VCC};
use crate::term::{Binary, Term, Terms};

/// A piece of state. Registers have 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    Scalar(u8),
    /// A register and a lane.
    Vector(u16, u8),
    Scc,
    NextPc,
    Halt,
}

/// Where a step's inputs come from.
pub trait Inputs {
    /// A register or SCC.
    fn read(&mut self, terms: &mut Terms, cell: Cell) -> Term;

    fn choice(&mut self, terms: &mut Terms, freedom: &str, pc: u64) -> Term;

    /// A value that the instruction's own bits or address give.
    fn constant(&mut self, _terms: &mut Terms, value: u64, width: u32) -> Term {
        Term::constant(value.into(), width)
    }

    /// `Some` if only one lane is modelled: its number, of 6 bits. Its cells are those of lane 0.
    fn only_lane(&self) -> Option<Term> {
        None
    }
}

struct Step<'a, I> {
    terms: &'a mut Terms,
    inputs: &'a mut I,
    changes: &'a mut Vec<(Cell, Term)>,
    wave_size: u32,
    pc: u64,
    next_pc: u64,
}

impl Semantics<'_> {
    /// Replaces the contents of `changes`. All reads are of the state before the step.
    pub(super) fn step<I: Inputs>(
        &self,
        bundle: &Bundle<'_>,
        pc: u64,
        terms: &mut Terms,
        inputs: &mut I,
        changes: &mut Vec<(Cell, Term)>,
    ) -> Result<(), Stop> {
        changes.clear();
        let (wave_size, next_pc) = (self.isa.target().wave_size, pc + bundle.size as u64);
        let mut step = Step {
            terms,
            inputs,
            changes,
            wave_size,
            pc,
            next_pc,
        };
        let mut written = Vec::new();
        for (position, inst) in bundle.insts.iter().enumerate() {
            let meaning = self.meaning(inst.form).map_err(Stop::Unsupported)?;
            let arguments: SmallVec<[Argument<'_>; 6]> = inst.arguments().collect();
            let refusal = unmodelled_part(inst, meaning, &arguments).or_else(|| {
                is_written_twice(position, meaning, &arguments, &mut written)
                    .then(|| "two different results in one register".into())
            });
            if let Some(part) = refusal {
                return Err(Stop::Unsupported(format!(
                    "`{inst}`: the spec does not model {part}"
                )));
            }
            step.run(inst, meaning, &arguments);
        }
        Ok(())
    }
}

fn unmodelled_part(
    inst: &Inst<'_>,
    meaning: &Meaning,
    arguments: &[Argument<'_>],
) -> Option<String> {
    let is_read = |name: &str| {
        meaning
            .reads
            .iter()
            .any(|p| matches!(p, Place::Modifier(m) if m == name))
    };
    if let Some((name, _)) = inst.modifiers().find(|(name, _)| !is_read(name)) {
        return Some(format!("`{name}`"));
    }
    let outputs = inst.outputs().count();
    arguments.iter().enumerate().find_map(|(index, argument)| {
        let is_writable = matches!(
            argument.operand,
            Operand::Scalar(_) | Operand::Vector(_) | Operand::Null
        );
        Some(
            match argument.operand {
                Operand::Unmodelled(name) => name,
                Operand::Vector(_) if !inst.form.opcode.is_vector => "a VGPR in a scalar opcode",
                Operand::Constant(_) if argument.high => "the upper half of a constant",
                Operand::Constant(_) if argument.bits > 64 => "a constant of more than 64 bits",
                _ if argument.sext => "`sext`",
                _ if index < outputs && !is_writable => "a write to what can only be read",
                _ if index < outputs && argument.bits % 32 != 0 => "a write to half of a register",
                Operand::Scalar(_)
                    if index < outputs && inst.form.opcode.is_vector && !argument.is_lane_mask =>
                {
                    "a scalar result of a vector opcode"
                }
                _ => return None,
            }
            .to_owned(),
        )
    })
}

/// The manuals do not say which write wins, as in `s_and_saveexec_b64 exec, s[0:1]`.
fn is_written_twice(
    position: usize,
    meaning: &Meaning,
    arguments: &[Argument<'_>],
    written: &mut Vec<(Cell, (usize, usize, u32))>,
) -> bool {
    meaning.writes.iter().any(|(place, result)| {
        let (operand, bits) = match place {
            Place::Operand(index) => (arguments[*index].operand, arguments[*index].bits),
            Place::Exec(bits) => (Operand::Scalar(EXEC), *bits),
            _ => return false,
        };
        (0..bits / 32).any(|word| {
            let (Some(cell), origin) = (cell(operand, word, 0), (position, *result, word)) else {
                return false;
            };
            written.push((cell, origin));
            written
                .iter()
                .any(|(other, other_origin)| *other == cell && *other_origin != origin)
        })
    })
}

fn cell(operand: Operand<'_>, word: u32, lane: u32) -> Option<Cell> {
    match operand {
        Operand::Scalar(first) => Some(Cell::Scalar(first + word as u8)),
        Operand::Vector(first) => Some(Cell::Vector(first + word as u16, lane as u8)),
        _ => None,
    }
}

impl<I: Inputs> Step<'_, I> {
    fn run(&mut self, inst: &Inst<'_>, meaning: &Meaning, arguments: &[Argument<'_>]) {
        let is_vector = inst.form.opcode.is_vector;
        let lanes = if is_vector && self.inputs.only_lane().is_none() {
            self.wave_size
        } else {
            1
        };
        let exec = is_vector.then(|| self.registers(Operand::Scalar(EXEC), self.wave_size, 0));
        let (mut values, mut results) = (Vec::new(), Vec::new());
        let mut masks = vec![Term::zero(self.wave_size); meaning.writes.len()];
        for lane in 0..lanes {
            let number = self
                .inputs
                .only_lane()
                .unwrap_or(Term::constant(lane.into(), 6));
            let active = exec.map_or(Term::TRUE, |exec| self.bit(exec, number));
            if active == Term::FALSE {
                continue;
            }
            values.clear();
            for (place, (_, width)) in meaning.reads.iter().zip(meaning.template.variables()) {
                values.push(match place {
                    Place::Operand(index) => self.argument(&arguments[*index], lane, number),
                    Place::Exec(_) if is_vector => active,
                    Place::Exec(bits) => self.registers(Operand::Scalar(EXEC), *bits, 0),
                    Place::Vcc => self.registers(Operand::Scalar(VCC), *width, 0),
                    Place::Scc => self.inputs.read(self.terms, Cell::Scc),
                    Place::NextPc => self.inputs.constant(self.terms, self.next_pc, *width),
                    Place::Halt => Term::FALSE,
                    Place::Lane => number,
                    Place::Modifier(name) => {
                        Term::constant(inst.value(name).unwrap_or(0).into(), *width)
                    }
                    Place::Choice(freedom) => self.inputs.choice(self.terms, freedom, self.pc),
                });
            }
            meaning.template.apply(self.terms, &values, &mut results);
            for ((place, result), mask) in meaning.writes.iter().zip(&mut masks) {
                let value = results[*result];
                match place {
                    _ if is_vector && mask_operand(place, arguments).is_some() => {
                        let bit = self.terms.binary(Binary::And, value, active);
                        let placed = self.at_lane(bit, number);
                        *mask = self.terms.binary(Binary::Or, *mask, placed);
                    }
                    Place::Operand(index) => {
                        self.write(arguments[*index].operand, value, lane, active)
                    }
                    Place::Exec(_) => self.write(Operand::Scalar(EXEC), value, lane, active),
                    Place::Scc => self.changes.push((Cell::Scc, value)),
                    Place::NextPc => self.changes.push((Cell::NextPc, value)),
                    Place::Halt => self.changes.push((Cell::Halt, value)),
                    _ => unreachable!("the spec refuses to assign to {place:?}"),
                }
            }
        }
        for ((place, _), mask) in meaning.writes.iter().zip(masks) {
            if let (Some(exec), Some(operand)) = (exec, mask_operand(place, arguments)) {
                let mask = self.with_other_lanes(mask, exec);
                self.write(operand, mask, 0, Term::TRUE);
            }
        }
    }

    /// Where only one lane is modelled, each other active lane may give either bit.
    fn with_other_lanes(&mut self, mask: Term, exec: Term) -> Term {
        let Some(number) = self.inputs.only_lane() else {
            return mask;
        };
        let own = self.at_lane(Term::TRUE, number);
        let others = self.terms.not(own);
        let others = self.terms.and(others, exec);
        let bits = self.terms.fresh("other_lanes", self.wave_size);
        let bits = self.terms.and(bits, others);
        self.terms.or(mask, bits)
    }

    fn argument(&mut self, argument: &Argument<'_>, lane: u32, number: Term) -> Term {
        let Argument { operand, bits, .. } = *argument;
        let mut value = match operand {
            Operand::Constant(value) => self.inputs.constant(self.terms, value, bits),
            _ => {
                let whole = self.registers(operand, bits.next_multiple_of(32), lane);
                let low = if argument.high { 16 } else { 0 };
                self.terms.extract(whole, low + bits - 1, low)
            }
        };
        if argument.is_lane_mask {
            return self.bit(value, number);
        }
        let sign = 1 << (bits - 1);
        if argument.abs {
            value = self.terms.and(value, Term::constant(!sign, bits));
        }
        if argument.neg {
            value = self
                .terms
                .binary(Binary::Xor, value, Term::constant(sign, bits));
        }
        value
    }

    fn registers(&mut self, operand: Operand<'_>, bits: u32, lane: u32) -> Term {
        let flag = match operand {
            Operand::Scc => self.inputs.read(self.terms, Cell::Scc),
            Operand::Vccz | Operand::Execz => {
                let first = if operand == Operand::Vccz { VCC } else { EXEC };
                let mask = self.registers(Operand::Scalar(first), self.wave_size, 0);
                self.terms
                    .binary(Binary::Eq, mask, Term::zero(self.wave_size))
            }
            _ => {
                let mut value: Option<Term> = None;
                for cell in (0..bits / 32).filter_map(|word| cell(operand, word, lane)) {
                    let high = self.inputs.read(self.terms, cell);
                    value = Some(value.map_or(high, |low| self.terms.concat(high, low)));
                }
                return value.unwrap_or(Term::zero(bits));
            }
        };
        self.terms.zero_extend(flag, bits)
    }

    fn write(&mut self, operand: Operand<'_>, value: Term, lane: u32, active: Term) {
        for word in 0..value.width() / 32 {
            let Some(cell) = cell(operand, word, lane) else {
                return;
            };
            let mut part = self.terms.extract(value, 32 * word + 31, 32 * word);
            if active != Term::TRUE {
                let old = self.inputs.read(self.terms, cell);
                part = self.terms.ite(active, part, old);
            }
            self.changes.push((cell, part));
        }
    }

    fn bit(&mut self, mask: Term, lane: Term) -> Term {
        let lane = self.terms.zero_extend(lane, mask.width());
        let shifted = self.terms.binary(Binary::LShr, mask, lane);
        self.terms.extract(shifted, 0, 0)
    }

    fn at_lane(&mut self, bit: Term, lane: Term) -> Term {
        let bit = self.terms.zero_extend(bit, self.wave_size);
        let lane = self.terms.zero_extend(lane, self.wave_size);
        self.terms.binary(Binary::Shl, bit, lane)
    }
}

/// The registers of a result that has one bit for each lane.
fn mask_operand<'a>(place: &Place, arguments: &[Argument<'a>]) -> Option<Operand<'a>> {
    match place {
        Place::Operand(index) if arguments[*index].is_lane_mask => Some(arguments[*index].operand),
        Place::Exec(_) => Some(Operand::Scalar(EXEC)),
        _ => None,
    }
}
