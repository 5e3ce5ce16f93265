//! The check of the wait counters. Vega §4.4, RDNA4 §5.7.
//!
//! The interpreter finishes each access at once, but remembers which loads the hardware may not
//! have finished. A counter that has fallen to N leaves at most N accesses in flight, so a load is
//! known to have returned if N later ones must return after it.

use super::frame::ZERO;
use super::simd::Step;
use crate::codec::{Argument, Inst, Isa, Operand};
use crate::state::{Register, VCC};

/// The accesses of one queue return in order, but for scalar ones. Queues may share a counter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Queue {
    Vector,
    Lds,
    Gds,
    Scalar,
}

/// Consecutive registers of one file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Span {
    is_vector: bool,
    first: u16,
    count: u16,
    /// Only the upper (`true`) or the lower half of the one register.
    half: Option<bool>,
}

/// A superset of some registers, which rules most overlaps out at a glance.
#[derive(Clone, Copy, Default)]
struct Filter([u128; 2]);

/// A wave's loads that may be in flight.
#[derive(Default)]
pub struct Loads {
    pending: Vec<Load>,
    filter: Filter,
    /// How many accesses have taken a place in each queue's order.
    issued: [u64; 4],
}

struct Load {
    span: Span,
    queue: Queue,
    /// Its place in the queue's order, if it has one.
    place: Option<u64>,
    pc: u64,
}

/// The registers that a block reads or writes, apart from those that it loads.
#[derive(Default)]
pub struct Uses {
    all: Vec<Use>,
    filter: Filter,
}

struct Use {
    bundle: u64,
    span: Span,
    is_write: bool,
}

pub struct EarlyUse {
    /// Its place in the block.
    pub bundle: u64,
    pub is_write: bool,
    pub register: Register,
    pub queue: Queue,
    pub load_pc: u64,
}

impl Queue {
    pub fn counter(self, isa: &Isa) -> &'static str {
        match (self, isa.target().descends_from("gfx12")) {
            (Queue::Vector, false) => "vmcnt",
            (_, false) => "lgkmcnt",
            (Queue::Vector, true) => "loadcnt",
            (Queue::Lds | Queue::Gds, true) => "dscnt",
            (Queue::Scalar, true) => "kmcnt",
        }
    }
}

impl Span {
    /// `None` if it is in no register. `opcode` may say that it is half of one.
    pub fn of(argument: &Argument<'_>, opcode: &str, is_data: bool) -> Option<Span> {
        let (is_vector, first) = match argument.operand {
            Operand::Scalar(first) => (false, first.into()),
            Operand::Vccz => (false, VCC.into()),
            Operand::Vector(first) => (true, first),
            _ => return None,
        };
        let half = match argument.bits {
            _ if !is_vector => None,
            ..=16 => Some(argument.high),
            32 if is_data && opcode.contains("_d16") && !opcode.contains("_xy") => {
                Some(opcode.contains("_d16_hi"))
            }
            _ => None,
        };
        Some(Span {
            is_vector,
            first,
            count: argument.bits.div_ceil(32) as u16,
            half,
        })
    }

    /// The first register that both have.
    fn overlap(self, other: Span) -> Option<Register> {
        let first = self.first.max(other.first);
        let end = (self.first + self.count).min(other.first + other.count);
        let halves_meet = self.half.zip(other.half).is_none_or(|(a, b)| a == b);
        let register = match self.is_vector {
            true => Register::Vector(first),
            false => Register::Scalar(first as u8),
        };
        (self.is_vector == other.is_vector && first < end && halves_meet).then_some(register)
    }
}

impl Filter {
    fn add(&mut self, span: Span) {
        let registers = (1u128 << span.count) - 1;
        self.0[usize::from(span.is_vector)] |= registers.rotate_left(span.first.into());
    }

    #[inline]
    fn meets(&self, other: &Filter) -> bool {
        self.0[0] & other.0[0] | self.0[1] & other.0[1] != 0
    }
}

impl Loads {
    /// An access takes the next place in the queue's order.
    pub fn advance(&mut self, queue: Queue) {
        self.issued[queue as usize] += 1;
    }

    /// The access at `pc` will fill `span`. If it is ordered, it has the queue's latest place.
    pub fn expect(&mut self, span: Span, queue: Queue, is_ordered: bool, pc: u64) {
        // A loop that never waits must not make the list grow.
        (self.pending).retain(|load| (load.span, load.queue) != (span, queue));
        self.pending.push(Load {
            span,
            queue,
            place: is_ordered.then_some(self.issued[queue as usize]),
            pc,
        });
        self.filter.add(span);
    }

    /// For each queue, what its counter is known to have fallen to.
    fn wait(&mut self, counts: [Option<u32>; 4]) {
        self.pending.retain(|load| {
            let later = (load.place).map_or(0, |place| self.issued[load.queue as usize] - place);
            counts[load.queue as usize].is_none_or(|count| later < count.into())
        });
        self.filter = Filter::default();
        (self.pending.iter()).for_each(|load| self.filter.add(load.span));
    }

    /// The first use of a register that a load may yet write.
    #[inline]
    pub fn early_use(&self, uses: &Uses) -> Option<EarlyUse> {
        let is_possible = !self.pending.is_empty() && self.filter.meets(&uses.filter);
        is_possible.then(|| self.search(uses))?
    }

    #[cold]
    fn search(&self, uses: &Uses) -> Option<EarlyUse> {
        uses.all.iter().find_map(|used| {
            self.pending.iter().find_map(|load| {
                Some(EarlyUse {
                    bundle: used.bundle,
                    is_write: used.is_write,
                    register: used.span.overlap(load.span)?,
                    queue: load.queue,
                    load_pc: load.pc,
                })
            })
        })
    }
}

impl Uses {
    pub fn add(&mut self, bundle: u64, insts: &[Inst<'_>]) {
        for inst in insts {
            let (opcode, is_access) = (inst.opcode(), super::memory::is_access(inst));
            let slots = inst.form.signature.iter().zip(inst.arguments());
            let named = slots.filter_map(|(parameter, argument)| {
                let span = Span::of(&argument, opcode, is_access && parameter.name == "data")?;
                // Loads into one register may follow each other with no wait between.
                (!is_access || !parameter.is_output).then_some((span, parameter.is_output))
            });
            let vcc = Span {
                is_vector: false,
                first: VCC.into(),
                count: 1,
                half: None,
            };
            let implied = opcode.starts_with("s_cbranch_vcc").then_some((vcc, false));
            let mut spans: Vec<_> = named.chain(implied).collect();
            spans.sort_by_key(|(_, is_write)| *is_write);
            for (span, is_write) in spans {
                self.filter.add(span);
                self.all.push(Use {
                    bundle,
                    span,
                    is_write,
                });
            }
        }
    }
}

/// The step of an instruction that waits for loads.
pub fn translate(isa: &Isa, inst: &Inst<'_>) -> Option<Step> {
    let since = |generation| isa.target().descends_from(generation);
    let (mut immediate, mut register) = (0, ZERO);
    for input in inst.inputs() {
        match input.operand {
            Operand::Constant(value) => immediate = value as u32,
            Operand::Scalar(index) => register = index,
            _ => {}
        }
    }
    let bits = |low: u32, width: u32| immediate >> low & ((1 << width) - 1);
    let (count, both) = (Some(bits(0, 6)), |vm, lgkm| {
        [Some(vm), Some(lgkm), Some(lgkm)]
    });
    let [vector, share, scalar] = match inst.opcode() {
        "s_wait_idle" => both(0, 0),
        "s_waitcnt" if since("gfx12") => both(0, 0),
        "s_waitcnt" if since("gfx11") => both(bits(10, 6), bits(4, 6)),
        "s_waitcnt" if since("gfx10") => both(bits(14, 2) << 4 | bits(0, 4), bits(8, 6)),
        "s_waitcnt" if since("gfx9") => both(bits(14, 2) << 4 | bits(0, 4), bits(8, 4)),
        "s_waitcnt" => both(bits(0, 4), bits(8, 4)),
        "s_waitcnt_vmcnt" | "s_wait_loadcnt" => [count, None, None],
        "s_waitcnt_lgkmcnt" => [None, count, count],
        "s_wait_dscnt" | "s_wait_storecnt_dscnt" => [None, count, None],
        "s_wait_loadcnt_dscnt" => [Some(bits(8, 6)), count, None],
        "s_wait_kmcnt" => [None, None, count],
        _ => return None,
    };
    // In the order of `Queue`.
    let counts = [vector, share, share, scalar];
    Some(Box::new(move |cohort| {
        for frame in cohort {
            let added = frame.word(register) & 0x3f;
            frame.loads.wait(counts.map(|count| Some(count? + added)));
        }
    }))
}
