//! The order in which an Evergreen or Cayman wave does things.
//!
//! What each opcode does is in `spec/r600/`. This holds the state that `spec/r600/state.isa`
//! declares, fetches operands, and goes from control flow into clauses and back. The state is kept
//! as terms, so a proof can follow a program.

mod alu;
mod clause;
mod flow;
mod source;
mod step;
mod transfer;

use super::Semantics;
use super::inputs::{Cell, Inputs, Obstacle};
use crate::codec::{Bundle, Clause as Kind, Inst};
use crate::state::{EXEC, Stop};
use crate::term::{Term, Terms};
use clause::Clause;
use flow::Flow;
use step::Step;

/// Addresses and counts are in words of this many bytes.
const WORD: u64 = 8;

/// One wave's place in its code, and all its state that is in no register.
#[derive(Clone)]
pub struct Sequencer<'a> {
    is_program: bool,
    /// From the first step on.
    flow: Option<Flow>,
    open: Option<Open<'a>>,
    /// An ALU_EXTENDED that waits for its second half.
    extension: Option<Inst<'a>>,
}

/// The clause that is running.
#[derive(Clone)]
struct Open<'a> {
    clause: Clause,
    kind: Kind,
    end: u64,
    /// The instruction that started it, and its address. Bare groups have none.
    start: Option<(Inst<'a>, u64)>,
}

/// Where a wave goes after a step.
struct Next {
    pc: u64,
    halts: bool,
}

impl<'a> Sequencer<'a> {
    /// Unless it `is_program`, the code is one ALU clause.
    pub fn new(is_program: bool) -> Self {
        Sequencer {
            is_program,
            flow: None,
            open: None,
            extension: None,
        }
    }

    pub fn is_in_clause(&self) -> bool {
        self.open.is_some() || self.extension.is_some()
    }

    /// Between clauses, as [`Flow::values`].
    pub fn values(&mut self) -> Option<Vec<&mut Term>> {
        self.flow.as_mut()?.values()
    }

    /// Runs one control flow instruction, ALU group or fetch, and adds to `changes`. It gives
    /// the next address.
    pub fn step<I: Inputs>(
        &mut self,
        semantics: &Semantics<'a>,
        (code, pc): (&[u8], u64),
        terms: &mut Terms,
        inputs: &mut I,
        changes: &mut Vec<(Cell, Term)>,
    ) -> Result<u64, Stop> {
        let mut step = Step::new(semantics, terms, inputs, changes, pc);
        let mut flow = match self.flow.take() {
            Some(flow) => flow,
            None => self.begin(&mut step, code),
        };
        let active = flow.active;
        let kind = self
            .open
            .as_ref()
            .map_or(Kind::ControlFlow, |open| open.kind);
        let bundle = semantics.fetch_in(kind, code, pc)?;
        let next = match self.open.take() {
            None => self.control(&mut step, &mut flow, bundle.insts[0])?,
            Some(open) => self.member(&mut step, &mut flow, open, &bundle)?,
        };
        if flow.active != active {
            step.set_pair(EXEC, flow.active);
        }
        self.flow = Some(flow);
        if self.is_program && !next.halts && next.pc >= code.len() as u64 {
            let why = Obstacle::Fault("the program runs past the end of its code".into());
            return Err(why.stop(&bundle.insts[0], None, pc));
        }
        step.changes
            .extend(next.halts.then_some((Cell::Halt, Term::TRUE)));
        Ok(next.pc)
    }

    fn begin<I: Inputs>(&mut self, step: &mut Step<'_, 'a, I>, code: &[u8]) -> Flow {
        let active = step.pair(EXEC);
        let flow = Flow::new(step.kept(active));
        if !self.is_program {
            let (clause, end) = (Clause::bare(flow.active), code.len() as u64);
            self.open = Some(Open {
                clause,
                kind: Kind::Alu,
                end,
                start: None,
            });
        }
        flow
    }

    fn control<I: Inputs>(
        &mut self,
        step: &mut Step<'_, 'a, I>,
        flow: &mut Flow,
        inst: Inst<'a>,
    ) -> Result<Next, Stop> {
        let (pc, extension) = (step.pc, self.extension.take());
        if inst.form.opcode.is_vector {
            let lanes = flow.writing_lanes(step, &inst);
            step.transfer(flow, &inst, lanes)?;
            return Ok(after(&inst, pc));
        }
        let (next, lanes) = flow.run(step, &inst, None)?;
        let Some(kind) = inst.started_clause() else {
            self.extension = inst.value("cache2").map(|_| inst);
            return Ok(Next {
                halts: next.halts || after(&inst, pc).halts,
                ..next
            });
        };
        let field = |name| u64::from(inst.value(name).unwrap_or(0));
        let first = WORD * field("address");
        let clause = Clause::new(step, flow, lanes, [Some(inst), extension]);
        let open = Open {
            clause: clause.map_err(|obstacle| obstacle.stop(&inst, None, pc))?,
            kind,
            end: first + (field("count") + 1) * kind.instruction_size() as u64,
            start: Some((inst, pc)),
        };
        if lanes == Term::zero(64) {
            return close(step, flow, open);
        }
        self.open = Some(open);
        Ok(Next {
            pc: first,
            halts: false,
        })
    }

    fn member<I: Inputs>(
        &mut self,
        step: &mut Step<'_, 'a, I>,
        flow: &mut Flow,
        mut open: Open<'a>,
        bundle: &Bundle<'a>,
    ) -> Result<Next, Stop> {
        let (pc, first) = (step.pc + bundle.size as u64, &bundle.insts[0]);
        if pc > open.end {
            let why = Obstacle::Fault("its clause ends inside its group".into());
            return Err(why.stop(first, None, step.pc));
        }
        match open.kind {
            Kind::Alu => step.group(flow, &mut open.clause, bundle)?,
            _ => step.transfer(flow, first, open.clause.lanes)?,
        }
        if pc == open.end {
            return close(step, flow, open);
        }
        self.open = Some(open);
        Ok(Next { pc, halts: false })
    }
}

fn close<'a, I: Inputs>(
    step: &mut Step<'_, 'a, I>,
    flow: &mut Flow,
    open: Open<'a>,
) -> Result<Next, Stop> {
    flow.take_updates(step, &open.clause);
    let Some((inst, pc)) = open.start else {
        return Ok(Next {
            pc: open.end,
            halts: false,
        });
    };
    if !open.clause.queue.is_empty() {
        let why = Obstacle::Fault("its clause leaves data in the LDS queue".into());
        return Err(why.stop(&inst, None, pc));
    }
    if open.kind == Kind::Alu {
        step.pc = pc;
        flow.run(step, &inst, Some(open.clause.lanes))?;
    }
    Ok(after(&inst, pc))
}

/// Cayman ignores `eop`, which its `ends` shows.
fn after(inst: &Inst<'_>, pc: u64) -> Next {
    let halts = ["eop", "ends"].map(|slot| inst.value(slot)) == [Some(1); 2];
    Next {
        pc: pc + WORD,
        halts,
    }
}
