//! A memory instruction on its way to being a step. Its operands go by their names in the signature.

use std::sync::atomic::{Ordering, fence};

use smallvec::SmallVec;

use super::target::{Addressing, Lanes, Targets};
use super::transfer::Transfer;
use crate::codec::{Argument, Inst, Operand};
use crate::interp::frame::{Content, Failure, Frame, Layout, Row, Status};
use crate::interp::operation::{Context, Refusal, Translated, Translation};
use crate::interp::scalar::operand::Source;
use crate::interp::waits::{Loads, Queue, Span};
use crate::state::{EXEC, Space};

/// The rows of a tuple of vector registers. An operand that is `off` has none.
pub type Rows = SmallVec<[Row; 4]>;

pub struct Access<'a> {
    pub name: &'a str,
    inst: &'a Inst<'a>,
    context: Context<'a>,
    checks_waits: bool,
    layout: &'a mut Layout,
    pc: u64,
    /// Those that nothing has given a meaning yet.
    modifiers: SmallVec<[&'a str; 4]>,
    translation: Translation,
}

/// What the wait counters see of an access.
#[derive(Clone, Copy)]
pub enum Counted {
    In(Queue),
    /// By two counters. Its result waits on those of the spaces that its lanes reach.
    Flat,
    /// By none that a load waits on.
    Elsewhere,
}

/// An access's effect on a wave's [`Loads`].
struct Ticket {
    counted: Counted,
    result: Option<Span>,
    /// Whether it shares the counter of vector loads, which from GFX10 on a store does not.
    is_with_loads: bool,
    /// From GFX10 on, each part of a flat access keeps its place in its own queue.
    is_flat_ordered: bool,
    pc: u64,
}

impl<'a> Access<'a> {
    pub fn new(
        context: Context<'a>,
        checks_waits: bool,
        layout: &'a mut Layout,
        inst: &'a Inst<'a>,
        pc: u64,
    ) -> Access<'a> {
        Access {
            name: inst.opcode(),
            inst,
            context,
            checks_waits,
            layout,
            pc,
            modifiers: inst.modifiers().map(|(name, _)| name).collect(),
            translation: Translation::default(),
        }
    }

    pub fn finish(self) -> Result<Translation, Refusal> {
        match self.modifiers.first() {
            Some(&modifier) => Err(Refusal::Modifier(modifier.into())),
            None => Ok(self.translation),
        }
    }

    /// Whether the target is of this generation, or of one that descends from it.
    pub fn since(&self, generation: &str) -> bool {
        self.context.isa.target().descends_from(generation)
    }

    pub fn wave_size(&self) -> u32 {
        self.context.isa.target().wave_size
    }

    pub fn freedom(&self, name: &str) -> u64 {
        self.context.choices.value(name, self.pc)
    }

    pub fn takes_freedom(&self, name: &str) -> bool {
        self.freedom(name) != 0
    }

    /// A modifier's value, which is 0 if the form lacks it. The caller must give it its meaning.
    pub fn claim(&mut self, modifier: &str) -> i64 {
        self.modifiers.retain(|name| *name != modifier);
        self.inst.number(modifier).unwrap_or(0)
    }

    pub fn claim_flag(&mut self, modifier: &str) -> bool {
        self.claim(modifier) != 0
    }

    /// The bits that ask an atomic for its old value show in the size of its result.
    pub fn claim_return(&mut self) {
        (self.modifiers).retain(|name| !matches!(*name, "glc" | "sc0" | "th"));
    }

    /// `None` if the opcode lacks it, or it is `off`.
    pub fn operand(&self, name: &str) -> Option<Argument<'a>> {
        let mut named = self.inst.form.signature.iter().zip(self.inst.arguments());
        let (_, mut argument) = named.find(|(parameter, _)| parameter.name == name)?;
        if let Operand::Vector(first) = &mut argument.operand {
            *first += self.bank(name);
        }
        (argument.operand != Operand::Null).then_some(argument)
    }

    /// What gfx1250's MODE adds to the number of a vector register. CDNA5 §3.3.2.3.
    fn bank(&self, operand: &str) -> u16 {
        let field = match operand {
            "address" | "swizzled" => 1,
            "data" | "lds_source" if !self.name.starts_with("buffer") => 2,
            "data1" => 3,
            _ => 0,
        };
        (self.context.indexing >> (12 + 2 * field) & 3) as u16 * 256
    }

    pub fn rows(&mut self, name: &str) -> Result<Rows, Refusal> {
        let Some(argument) = self.operand(name) else {
            return Ok(Rows::new());
        };
        let Operand::Vector(first) = argument.operand else {
            return Err(argument.operand.into());
        };
        let registers = first..first + argument.bits.div_ceil(32) as u16;
        let rows = registers.map(|register| self.layout.row(Content::Register(register)));
        Ok(rows.collect())
    }

    /// Of an operand that is one vector register.
    pub fn row(&mut self, name: &str) -> Result<Row, Refusal> {
        match self.rows(name)?[..] {
            [row] => Ok(row),
            _ => Err(Refusal::Signature),
        }
    }

    /// A scalar of up to 64 bits, which is 0 if it is absent.
    pub fn source(&mut self, name: &str) -> Result<Source, Refusal> {
        self.operand(name)
            .map_or(Ok(Source::constant(0)), |argument| {
                Source::prepared_by(&argument, |it| self.translation.steps.push(it))
            })
    }

    /// The first of a tuple of scalar registers.
    pub fn tuple(&self, name: &str) -> Result<Option<u8>, Refusal> {
        match self.operand(name).map(|argument| argument.operand) {
            None => Ok(None),
            Some(Operand::Scalar(first)) => Ok(Some(first)),
            Some(other) => Err(other.into()),
        }
    }

    /// Runs `transfer` on the active lanes, wherever `addressing` points them.
    pub fn emit(
        &mut self,
        counted: Counted,
        addressing: Addressing,
        transfer: Transfer,
    ) -> Translated {
        self.emit_action(counted, move |frame, targets| {
            addressing(frame, targets)?;
            transfer(frame, targets)
        })
    }

    /// `action` is given targets whose lanes are the active ones, and which point nowhere yet.
    pub fn emit_action(
        &mut self,
        counted: Counted,
        action: impl Fn(&mut Frame<'_>, &mut Targets) -> Result<(), Failure> + 'static,
    ) -> Translated {
        let ticket = self.checks_waits.then(|| self.ticket(counted));
        let is_descending = self.takes_freedom("lane_order");
        self.translation.ends_block = true;
        self.translation.steps.push(Box::new(move |cohort| {
            let targets = &mut Targets::default();
            for frame in cohort {
                targets.lanes = Lanes::new(frame.lane_mask(EXEC), is_descending);
                if let Err(failure) = action(frame, targets) {
                    frame.status = Status::Failed(failure);
                } else if let Some(ticket) = &ticket {
                    ticket.issue(&mut frame.loads, targets);
                }
            }
        }));
        Ok(())
    }

    /// There are no caches, but the host's threads must see each other's stores as waves would.
    pub fn emit_cache_control(&mut self, counted: Counted) -> Translated {
        self.modifiers.clear();
        self.emit_action(counted, |_, _| {
            fence(Ordering::SeqCst);
            Ok(())
        })
    }

    /// For a prefetch or a probe, which changes nothing and cannot fault.
    pub fn emit_nothing(&mut self) -> Translated {
        self.modifiers.clear();
        Ok(())
    }

    fn ticket(&self, counted: Counted) -> Ticket {
        let result = self.operand("result");
        let is_write = result.is_none() && self.operand("data").is_some();
        Ticket {
            counted,
            result: result.and_then(|result| Span::of(&result, self.name, true)),
            is_with_loads: !is_write || !self.since("gfx10"),
            is_flat_ordered: self.since("gfx10"),
            pc: self.pc,
        }
    }
}

impl Ticket {
    fn issue(&self, loads: &mut Loads, targets: &Targets) {
        let mut enter = |queue, is_ordered: bool, is_reached: bool| {
            if is_ordered && (self.is_with_loads || queue != Queue::Vector) {
                loads.advance(queue);
            }
            if is_reached && let Some(span) = self.result {
                loads.expect(span, queue, is_ordered, self.pc);
            }
        };
        match self.counted {
            Counted::In(Queue::Scalar) => enter(Queue::Scalar, false, true),
            Counted::In(queue) => enter(queue, true, !targets.lanes.is_empty()),
            Counted::Flat => {
                let reaches = |space| targets.iter().any(|(_, target)| target.space == space);
                let (lds, global) = (reaches(Space::Lds), reaches(Space::Global));
                enter(Queue::Vector, self.is_flat_ordered || !lds, global);
                enter(Queue::Lds, self.is_flat_ordered, lds);
            }
            Counted::Elsewhere => {}
        }
    }
}
