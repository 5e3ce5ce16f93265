//! The memory that a pattern's source sees: where the bytes of each of LLVM's address spaces are.
//!
//! This is the ABI, stated apart from the spec's addressing, or the proof would be circular.

use super::Effects;
use crate::codec::Inst;
use crate::spec::Space;
use crate::state::{EXEC, FLAT_SCRATCH, PRIVATE_APERTURE, Register, SCRATCH_BASE, SHARED_APERTURE};
use crate::symbolic::{Access, LaneMachine, Memory, Semantics};
use crate::tablegen::{AddressSpace, BufferAccess, Location, Memories, Problem, Result};
use crate::term::{Binary, Term, Terms};

/// Global memory lies below the apertures.
const GLOBAL_END: u128 = 1 << 47;
/// More than any generation gives a work-item.
const SCRATCH_END: u128 = 1 << 22;

/// Where a buffer intrinsic's instruction is given its operands.
const ADDRESS: u16 = 0;
const DATA: u16 = 4;
const RESOURCE: u8 = 0;
const SCALAR_OFFSET: u8 = 4;
const FIRST_VECTOR: u32 = 256;

pub struct SourceMemory<'a, 'm> {
    semantics: &'a Semantics<'a>,
    /// The machine of the result, which has not run yet.
    machine: &'m mut LaneMachine<'a>,
    memory: Memory,
    /// The access is one that LLVM can leave to be selected, to memory that the program owns.
    is_valid: Term,
    pub(super) assumptions: Vec<&'static str>,
    problem: Option<Problem>,
}

impl Memories for SourceMemory<'_, '_> {
    fn read(&mut self, terms: &mut Terms, location: &Location) -> Vec<Term> {
        let bytes = self.bytes(terms, location).into_iter();
        bytes.map(|byte| self.memory.load(terms, byte, 8)).collect()
    }

    fn write(&mut self, terms: &mut Terms, location: &Location, values: &[Term]) {
        for (byte, value) in self.bytes(terms, location).into_iter().zip(values) {
            self.memory.store(terms, byte, *value);
        }
    }

    fn issue(&mut self, terms: &mut Terms, access: &BufferAccess) -> Vec<Term> {
        self.run_instruction(terms, access)
            .unwrap_or_else(|problem| {
                self.problem = Some(problem);
                vec![Term::zero(32); access.result_words as usize]
            })
    }
}

impl<'a, 'm> SourceMemory<'a, 'm> {
    pub fn new(semantics: &'a Semantics<'a>, machine: &'m mut LaneMachine<'a>) -> Self {
        SourceMemory {
            semantics,
            machine,
            memory: Memory::default(),
            is_valid: Term::TRUE,
            assumptions: vec![
                "no other lane or wave reaches the same bytes, and ordering is not covered",
            ],
            problem: None,
        }
    }

    /// Gives the machine a memory that starts as the source's did.
    pub fn finish(self, terms: &mut Terms) -> Result<Effects> {
        self.machine.memory = Some(Memory::default());
        let effects = Effects {
            memory: self.memory,
            is_valid: self.is_valid,
            assumptions: self.assumptions,
            sizes: [Space::Lds, Space::Gds].map(|space| Memory::size(terms, space)),
        };
        self.problem.map_or(Ok(effects), Err)
    }

    fn is_from(&self, generation: &str) -> bool {
        self.semantics.isa().target().descends_from(generation)
    }

    pub(super) fn require(&mut self, terms: &mut Terms, condition: Term) {
        self.is_valid = terms.and(self.is_valid, condition);
    }

    fn require_equal(&mut self, terms: &mut Terms, a: Term, b: Term) {
        let are_equal = terms.eq(a, b);
        self.require(terms, are_equal);
    }

    /// The access ends at or before `end`, which is as wide as `start`.
    pub(super) fn require_below(&mut self, terms: &mut Terms, start: Term, size: u32, end: Term) {
        let last = terms.add(start, Term::constant((size - 1).into(), start.width()));
        for byte in [start, last] {
            let is_below = terms.ult(byte, end);
            self.require(terms, is_below);
        }
    }

    fn bytes(&mut self, terms: &mut Terms, location: &Location) -> Vec<Access> {
        let &Location { pointer, size, .. } = location;
        self.assumptions
            .push("the access is in bounds, and aligned to its size or to a dword");
        let alignment = match location.space {
            AddressSpace::Bound {
                is_by_words: true, ..
            }
            | AddressSpace::ConstantBuffer => 1,
            _ => location.alignment.max(size.min(4)),
        };
        let low_bits = terms.and(
            pointer,
            Term::constant((alignment - 1).into(), pointer.width()),
        );
        self.require_equal(terms, low_bits, Term::zero(pointer.width()));
        let (space, start) = match location.space {
            AddressSpace::Global => {
                self.require_below(terms, pointer, size, Term::constant(GLOBAL_END, 64));
                (Space::Global, pointer)
            }
            AddressSpace::Bound {
                window,
                is_by_words,
            } => {
                let (window, unit_bits) = (
                    Term::constant(window.into(), 64),
                    2 * u32::from(is_by_words),
                );
                (
                    Space::Global,
                    self.in_window(terms, window, unit_bits, location),
                )
            }
            AddressSpace::ConstantBuffer => {
                (Space::Global, self.in_constant_buffer(terms, location))
            }
            AddressSpace::Local => (Space::Lds, self.local(terms, pointer, size)),
            AddressSpace::FlatLocal => {
                let start = self.in_aperture(terms, pointer, SHARED_APERTURE);
                (Space::Lds, self.local(terms, start, size))
            }
            AddressSpace::Region => (Space::Gds, self.region(terms, location)),
            AddressSpace::Private => return self.private(terms, pointer, location),
            AddressSpace::FlatPrivate => {
                let start = self.in_aperture(terms, pointer, PRIVATE_APERTURE);
                return self.private(terms, start, location);
            }
        };
        let byte = |index: u32| Access {
            space,
            address: terms.add(start, Term::constant(index.into(), start.width())),
            guard: Term::TRUE,
        };
        (0..size).map(byte).collect()
    }

    fn in_aperture(&mut self, terms: &mut Terms, pointer: Term, aperture: u64) -> Term {
        let high = terms.extract(pointer, 63, 32);
        self.require_equal(terms, high, Term::constant((aperture >> 32).into(), 32));
        terms.extract(pointer, 31, 0)
    }

    fn local(&mut self, terms: &mut Terms, start: Term, size: u32) -> Term {
        let allocated = Memory::size(terms, Space::Lds);
        self.require_below(terms, start, size, allocated);
        if !self.is_from("gfx950") && !self.is_from("gfx1250") {
            self.require_below(terms, allocated, 1, Term::constant(0x1_0001, 32));
        }
        start
    }

    fn region(&mut self, terms: &mut Terms, location: &Location) -> Term {
        let (start, size) = (location.pointer, location.size);
        let owned = location.setting.expect("an access to GDS has its size");
        self.require_below(terms, start, size, owned);
        let allocated = Memory::size(terms, Space::Gds);
        self.require_below(terms, start, size, allocated);
        if self.is_from("gfx11") {
            self.assumptions
                .push("only one lane is active, as GFX11's GDS serves no more");
            let lane = terms.zero_extend(self.machine.lane(), 64);
            let alone = terms.binary(Binary::Shl, Term::constant(1, 64), lane);
            let exec = self.machine.get(terms, Register::Pair(EXEC));
            self.require_equal(terms, exec, alone);
        }
        start
    }

    /// A lane's dwords lie a wave's width apart.
    fn private(&mut self, terms: &mut Terms, start: Term, location: &Location) -> Vec<Access> {
        let base = location.setting.expect("an access to scratch has a base");
        self.require_below(terms, start, location.size, Term::constant(SCRATCH_END, 32));
        self.require_below(terms, base, 1, Term::constant(GLOBAL_END, 64));
        self.point_to_scratch(terms, base);
        let lane_bits = self.semantics.isa().target().wave_size.ilog2();
        let lane = terms.resize(self.machine.lane(), lane_bits);
        let byte = |index: u32| {
            let offset = terms.add(start, Term::constant(index.into(), 32));
            let (dword, within) = (terms.extract(offset, 31, 2), terms.extract(offset, 1, 0));
            let place = terms.concat(dword, lane);
            let place = terms.concat(place, within);
            let place = terms.zero_extend(place, 64);
            Access {
                space: Space::Global,
                address: terms.add(base, place),
                guard: Term::TRUE,
            }
        };
        (0..location.size).map(byte).collect()
    }

    fn point_to_scratch(&mut self, terms: &mut Terms, base: Term) {
        let register = Register::Pair(FLAT_SCRATCH);
        if self.is_from("gfx9") {
            self.machine.set(terms, register, base);
        } else {
            let units = self.machine.get(terms, Register::Scalar(FLAT_SCRATCH + 1));
            let offset = terms.concat(units, Term::zero(8));
            let offset = terms.zero_extend(offset, 64);
            let wave = terms.add(offset, Term::constant(SCRATCH_BASE.into(), 64));
            self.require_equal(terms, base, wave);
        }
    }

    /// Runs the plainest instruction that does what the intrinsic says.
    fn run_instruction(&mut self, terms: &mut Terms, access: &BufferAccess) -> Result<Vec<Term>> {
        self.assumptions.push(
            "a buffer intrinsic means the instruction that it names, where the spec models that, and its immediates fit",
        );
        let inst = self.instruction(access)?;
        let mut machine = self.machine.twin(terms);
        machine.memory = Some(Memory::default());
        let address = access.index.into_iter().chain([access.vector_offset]);
        let vectors = (ADDRESS..)
            .zip(address)
            .chain((DATA..).zip(access.data.iter().copied()));
        for (register, word) in vectors {
            let word = terms.resize(word, 32);
            machine.set(terms, Register::Vector(register), word);
        }
        let scalars = (RESOURCE..).zip(&access.resource);
        for (register, word) in scalars.chain([(SCALAR_OFFSET, &access.scalar_offset)]) {
            machine.set(terms, Register::Scalar(register), *word);
        }
        for (name, value) in [("offset", Some(access.offset)), ("format", access.format)] {
            let Some((slot, value)) = inst.form.slot(name).zip(value) else {
                continue;
            };
            // GFX12's offset has a sign, and may not be negative.
            let bits = slot.field.width();
            self.require_below(terms, value, 1, Term::constant(1 << bits.min(23), 32));
            let field = terms.resize(value, bits);
            let field = terms.zero_extend(field, 64);
            machine.set_slot(0, name, field);
        }
        (machine.run(terms, &inst.bytes()))
            .map_err(|stop| Problem::unsupported(stop.to_string()))?;
        self.machine.choose_as(&machine);
        let results = (DATA..).take(access.result_words as usize);
        let results = results
            .map(|at| machine.get(terms, Register::Vector(at)))
            .collect();
        self.memory = machine.memory.take().unwrap_or_default();
        Ok(results)
    }

    fn instruction(&self, access: &BufferAccess) -> Result<Inst<'a>> {
        let isa = self.semantics.isa();
        let mut forms = isa.forms().filter(|form| form.opcode.id == access.opcode);
        let returns = u32::from(access.result_words > 0 && !access.data.is_empty());
        let values = [
            ("offen", 1),
            ("idxen", access.index.is_some().into()),
            ("glc", returns),
            ("sc0", returns),
            ("th", returns),
            ("address", FIRST_VECTOR + u32::from(ADDRESS)),
            ("data", FIRST_VECTOR + u32::from(DATA)),
            ("result", FIRST_VECTOR + u32::from(DATA)),
            ("resource", RESOURCE.into()),
            ("soffset", SCALAR_OFFSET.into()),
        ];
        let found = forms.find(|form| form.slot("lds").is_none()).map(|form| {
            let set = |inst: Inst<'a>, (name, value)| inst.with_value(name, value).unwrap_or(inst);
            values.into_iter().fold(Inst::new(form, form.blank), set)
        });
        found.filter(|inst| inst.check().is_ok()).ok_or_else(|| {
            let processor = &isa.target().processor;
            Problem::unsupported(format!(
                "in the spec, {processor} has no such `{}`",
                access.opcode
            ))
        })
    }
}
