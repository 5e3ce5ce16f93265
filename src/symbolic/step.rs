//! One instruction or group: from the state that it reads to the changes that it makes.

use smallvec::SmallVec;

use super::evaluation::Evaluation;
use super::inputs::{Access, Cell, Inputs, Obstacle};
use super::operand::{HalfWrite, VGPRS, at_lane, cell};
use super::refusal::{is_written_twice, unmodelled_part};
use super::{LANE_ORDER, Semantics};
use crate::codec::{Argument, Bundle, Inst, Operand};
use crate::spec::{Lanes, Meaning, Place};
use crate::state::{EXEC, FLAT_SCRATCH, M0, MODE, Stop, access_fault};
use crate::term::{Term, Terms};

pub(super) struct Step<'a, I> {
    pub inputs: &'a mut I,
    pub changes: &'a mut Vec<(Cell, Term)>,
    pub wave_size: u32,
    pub sgprs: u32,
    pub pc: u64,
    pub next_pc: u64,
    /// Each hook that the running instruction has called, by its address, with what it last read.
    pub hook_calls: Vec<(*const Meaning, Evaluation)>,
    /// The lane that is running, for the message of a fault.
    lane: Option<usize>,
}

/// An instruction, with all that says how it runs.
pub(super) struct Issue<'a> {
    pub inst: &'a Inst<'a>,
    pub meaning: &'a Meaning,
    pub arguments: SmallVec<[Argument<'a>; 6]>,
    /// The first two sources, which DPP and SDWA act on.
    pub sources: [Option<usize>; 2],
    pub dpp_fetch: Option<&'a Meaning>,
    pub sdwa_source: Option<&'a Meaning>,
    pub sdwa_result: Option<&'a Meaning>,
    pub half_write: Option<HalfWrite>,
    pub wave_size: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Lane {
    /// Where its cells are.
    pub index: u8,
    pub number: Term,
    pub is_active: Term,
    /// With DPP, the lane of its first source, and whether that reads as 0.
    pub fetch: Option<(Term, Term)>,
}

impl Lane {
    /// For what runs once.
    pub const ALONE: Lane = Lane {
        index: 0,
        number: Term::zero(6),
        is_active: Term::TRUE,
        fetch: None,
    };
}

impl Semantics<'_> {
    /// Replaces the contents of `changes`. All reads of registers are of the state before the step.
    pub(super) fn step<I: Inputs>(
        &self,
        bundle: &Bundle<'_>,
        pc: u64,
        terms: &mut Terms,
        inputs: &mut I,
        changes: &mut Vec<(Cell, Term)>,
    ) -> Result<(), Stop> {
        changes.clear();
        let hooks = (self.hooks()).map_err(|error| Stop::Unsupported(error.to_string()))?;
        let wave_size = self.isa.target().wave_size;
        let files = &bundle.insts[0].form.registers.files;
        let sgprs = files
            .iter()
            .find(|file| file.state == Some(Operand::Scalar(0)));
        let mut step = Step {
            inputs,
            changes,
            wave_size,
            sgprs: sgprs.map_or(0, |file| file.count),
            pc,
            next_pc: pc + bundle.size as u64,
            hook_calls: Vec::new(),
            lane: None,
        };
        let mut written = Vec::new();
        for (position, inst) in bundle.insts.iter().enumerate() {
            step.hook_calls.clear();
            let form = inst.form;
            let source = |role: &str| {
                let is_it = |p: &crate::spec::Parameter| p.role == role && !is_implied(&p.name);
                form.signature.iter().position(is_it)
            };
            let mut issue = Issue {
                inst,
                meaning: self.meaning(form).map_err(Stop::Unsupported)?,
                arguments: inst.arguments().collect(),
                sources: ["in0", "in1"].map(source),
                dpp_fetch: hooks.dpp_fetch(form),
                sdwa_source: hooks.sdwa_source(form),
                sdwa_result: hooks.sdwa_result(form),
                half_write: self.half_write(form),
                wave_size,
            };
            let mut run = || {
                if let Some(part) = unmodelled_part(inst, issue.meaning, hooks, &issue.arguments) {
                    return Err(Obstacle::Unmodelled(part));
                }
                if let Some(hook) = hooks
                    .register_index
                    .as_ref()
                    .filter(|_| form.opcode.is_vector)
                {
                    step.index_registers(terms, &mut issue, hook)?;
                }
                if is_written_twice(position, issue.meaning, &issue.arguments, &mut written) {
                    let what = "two different results in one register";
                    return Err(Obstacle::Unmodelled(what.into()));
                }
                step.run(terms, &issue)
            };
            run().map_err(|obstacle| obstacle.stop(inst, step.lane, pc))?;
        }
        Ok(())
    }
}

impl Obstacle {
    pub(super) fn stop(self, inst: &Inst<'_>, lane: Option<usize>, pc: u64) -> Stop {
        match self {
            Obstacle::Absent(address) => access_fault(address, lane, inst, pc),
            Obstacle::Fault(why) => Stop::Fault(format!("`{inst}` at {pc:#x}: {why}")),
            Obstacle::Unmodelled(what) => {
                Stop::Unsupported(format!("`{inst}`: the spec does not model {what}"))
            }
        }
    }
}

/// The sources that have no field of their own: the destination as it was, and M0.
fn is_implied(name: &str) -> bool {
    matches!(name, "old" | "relative")
}

impl<I: Inputs> Step<'_, I> {
    /// Moves the VGPRs of an ALU instruction while MODE asks for it.
    fn index_registers(
        &mut self,
        terms: &mut Terms,
        issue: &mut Issue,
        hook: &Meaning,
    ) -> Result<(), Obstacle> {
        let index = self.call(terms, issue, hook, Term::zero(6), &[])?;
        let enables = terms.extract(index, 11, 8);
        let enables = (self.inputs.known(terms, enables))
            .ok_or_else(|| Obstacle::Unmodelled("register indexing that is not known".into()))?;
        let encoding = &issue.inst.form.opcode.encoding;
        if enables == 0 || !encoding.starts_with("vop") && encoding != "accumulator_move" {
            return Ok(());
        }
        let offset = terms.extract(index, 7, 0);
        for (argument, parameter) in issue.arguments.iter_mut().zip(&issue.inst.form.signature) {
            let enable = match parameter.role.as_str() {
                _ if parameter.name == "old" => 3,
                "out0" => 3,
                "in2" => 2,
                "in1" => 1,
                _ => 0,
            };
            if enables >> enable & 1 != 0 && matches!(argument.operand, Operand::Vector(..VGPRS)) {
                argument.operand = self.further_on(terms, argument, offset)?;
            }
        }
        Ok(())
    }

    fn run(&mut self, terms: &mut Terms, issue: &Issue) -> Result<(), Obstacle> {
        let (meaning, mut evaluation) = (issue.meaning, Evaluation::default());
        for (place, width) in &meaning.reads {
            evaluation.values.push(match place {
                Place::Exec(bits) if !issue.inst.form.opcode.is_vector => {
                    self.registers(terms, Operand::Scalar(EXEC), *bits, 0)
                }
                _ => self.uniform(terms, issue, place, *width),
            });
        }
        self.lane = None;
        let outputs = || {
            issue
                .arguments
                .iter()
                .zip(&issue.inst.form.signature)
                .filter(|(_, p)| p.is_output)
        };
        let is_scalar = |(argument, _): (&Argument, _)| {
            matches!(argument.operand, Operand::Scalar(_)) && !argument.is_lane_mask
        };
        if !issue.inst.form.opcode.is_vector || outputs().any(is_scalar) {
            self.compute(terms, issue, &Lane::ALONE, None, &mut evaluation)?;
            return self.commit(terms, issue, &Lane::ALONE, &evaluation.results, &mut []);
        }

        let exec = self.registers(terms, Operand::Scalar(EXEC), self.wave_size, 0);
        let mut masks = vec![Term::zero(self.wave_size); meaning.writes.len()];
        if meaning.lanes == Lanes::Once {
            let first = terms.trailing_zeros(exec);
            let first = Lane {
                number: terms.resize(first, 6),
                is_active: terms.ne(exec, Term::zero(self.wave_size)),
                ..Lane::ALONE
            };
            self.compute(terms, issue, &first, Some(exec), &mut evaluation)?;
        }
        for lane in self.lanes(terms, meaning) {
            let Some(lane) = self.start_lane(terms, issue, lane, exec)? else {
                continue;
            };
            if meaning.lanes != Lanes::Once {
                self.compute(terms, issue, &lane, Some(exec), &mut evaluation)?;
            }
            self.commit(terms, issue, &lane, &evaluation.results, &mut masks)?;
        }
        for ((place, _), mut mask) in meaning.writes.iter().zip(masks) {
            if let Some(operand) = mask_operand(place, &issue.arguments) {
                if self.inputs.only_lane().is_some() {
                    let own = terms.resize(mask, 1);
                    mask = self.inputs.lane_mask(terms, own, exec);
                }
                self.write(terms, operand, mask, 0, Term::TRUE);
            }
        }
        Ok(())
    }

    /// In the order in which they touch memory.
    fn lanes(&mut self, terms: &mut Terms, meaning: &Meaning) -> impl Iterator<Item = u8> + use<I> {
        let count = self.inputs.only_lane().map_or(self.wave_size, |_| 1) as u8;
        let is_descending = count > 1 && !meaning.stores.is_empty() && {
            let order = self.inputs.choice(terms, LANE_ORDER, self.pc, 1);
            self.inputs.known(terms, order) == Some(1)
        };
        (0..count).map(move |lane| {
            if is_descending {
                count - 1 - lane
            } else {
                lane
            }
        })
    }

    /// `None` if the lane is known to do nothing.
    fn start_lane(
        &mut self,
        terms: &mut Terms,
        issue: &Issue,
        index: u8,
        exec: Term,
    ) -> Result<Option<Lane>, Obstacle> {
        self.lane = Some(index.into());
        let number = (self.inputs.only_lane()).unwrap_or(Term::constant(index.into(), 6));
        let mut lane = Lane {
            index,
            number,
            is_active: match issue.meaning.lanes {
                Lanes::Every => Term::TRUE,
                Lanes::Active | Lanes::Once => self.inputs.lane_bit(terms, exec, number),
            },
            fetch: None,
        };
        if self.inputs.known(terms, lane.is_active) == Some(0) {
            return Ok(None);
        }
        if self.inputs.is_assumed(lane.is_active) {
            lane.is_active = Term::TRUE;
        }
        if let Some(hook) = issue.dpp_fetch {
            let fetch = self.call(terms, issue, hook, number, &[])?;
            let writes = terms.extract(fetch, 7, 7);
            lane.is_active = terms.and(lane.is_active, writes);
            let source = terms.extract(fetch, self.wave_size.ilog2() - 1, 0);
            lane.fetch = Some((terms.zero_extend(source, 6), terms.extract(fetch, 6, 6)));
        }
        Ok((lane.is_active != Term::FALSE).then_some(lane))
    }

    /// Reads the lane's operands, and makes its accesses to memory.
    fn compute(
        &mut self,
        terms: &mut Terms,
        issue: &Issue,
        lane: &Lane,
        exec: Option<Term>,
        evaluation: &mut Evaluation,
    ) -> Result<(), Obstacle> {
        for ((place, width), value) in issue.meaning.reads.iter().zip(&mut evaluation.values) {
            *value = match (place, exec) {
                (Place::Operand(index), _) => self.source(
                    terms,
                    issue,
                    (*index, &issue.arguments[*index]),
                    *width,
                    lane,
                )?,
                (Place::Word(index, word), _) => {
                    self.word(terms, &issue.arguments[*index], *word, lane.index)
                }
                (Place::Exec(_), Some(exec)) => self.inputs.lane_bit(terms, exec, lane.number),
                (Place::Lane, _) => lane.number,
                (Place::State(name), _) => {
                    return Err(Obstacle::Unmodelled(format!("`{name}` here")));
                }
                _ => continue,
            };
        }
        evaluation.run(terms, issue.meaning, |terms, request, key, guard| {
            let guard = terms.and(guard, lane.is_active);
            self.act(terms, issue, lane, request, key, guard)
        })?;
        for store in &issue.meaning.stores {
            let store = store.map(|result| evaluation.results[result]);
            let access = Access {
                space: store.space,
                address: store.address,
                guard: terms.and(store.guard, lane.is_active),
            };
            if access.guard != Term::FALSE {
                self.inputs.store(terms, access, store.value)?;
            }
        }
        Ok(())
    }

    /// Writes the lane's registers, and adds its bits to the `masks` of a vector opcode.
    fn commit(
        &mut self,
        terms: &mut Terms,
        issue: &Issue,
        lane: &Lane,
        results: &[Term],
        masks: &mut [Term],
    ) -> Result<(), Obstacle> {
        for (position, (place, result)) in issue.meaning.writes.iter().enumerate() {
            let value = results[*result];
            if let Some(mask) = masks.get_mut(position)
                && mask_operand(place, &issue.arguments).is_some()
            {
                let bit = terms.and(value, lane.is_active);
                let index = Term::constant(lane.index.into(), 6);
                let placed = at_lane(terms, bit, index, self.wave_size);
                *mask = terms.or(*mask, placed);
                continue;
            }
            let mut scalars =
                |first: u8| self.write(terms, Operand::Scalar(first), value, 0, Term::TRUE);
            match place {
                Place::Exec(_) => scalars(EXEC),
                Place::M0 => scalars(M0),
                Place::Mode => scalars(MODE),
                Place::FlatScratch => scalars(FLAT_SCRATCH),
                Place::Operand(index) => {
                    self.write_result(terms, issue, &issue.arguments[*index], value, lane)?;
                }
                Place::Word(index, word) => {
                    let Argument { operand, bits, .. } = issue.arguments[*index];
                    if let Some(cell) =
                        cell(operand, *word, lane.index).filter(|_| 32 * word < bits)
                    {
                        self.write_cell(terms, cell, value, lane.is_active);
                    }
                }
                Place::Scc => self.changes.push((Cell::Scc, value)),
                Place::NextPc => self.changes.push((Cell::NextPc, value)),
                Place::Halt => self.changes.push((Cell::Halt, value)),
                Place::Arrives => self.changes.push((Cell::Arrives, value)),
                Place::Waits => self.changes.push((Cell::Waits, value)),
                _ => return Err(Obstacle::Unmodelled("this write here".into())),
            }
        }
        for (index, [offset, value]) in &issue.meaning.relative_writes {
            let mut moved = issue.arguments[*index];
            moved.operand = self.further_on(terms, &moved, results[*offset])?;
            self.write_result(terms, issue, &moved, results[*value], lane)?;
        }
        Ok(())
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
