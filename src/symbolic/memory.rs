//! Memory about which nothing is known, as arrays of bytes.
//!
//! Which global addresses exist is one more array, so a fault is a condition like any other. Two
//! memories start with the same contents, and can be compared after each has been used.

use std::collections::BTreeMap;

use super::inputs::{Access, Obstacle};
use crate::spec::Space;
use crate::state::Machine;
use crate::term::{Array, Term, Terms};

pub(super) const SPACES: [Space; 3] = [Space::Global, Space::Lds, Space::Gds];
/// Enough for the largest data share, and little enough for a witness to have it.
const SIZE_BITS: u32 = 19;

#[derive(Clone, Debug)]
pub struct Memory {
    contents: [Array; 3],
    bytes: Vec<Byte>,
    faults: Term,
    /// The faults that are not for want of memory.
    violations: Term,
    unmodelled: Vec<(Term, String)>,
}

/// One byte of an access.
#[derive(Clone, Copy, Debug)]
pub struct Byte {
    pub space: Space,
    pub address: Term,
    /// The access is made.
    pub guard: Term,
    /// It is mapped, or is not past the end of its data share.
    pub exists: Term,
    /// What was there at first.
    pub first_value: Term,
    /// `None` for a load.
    pub stored: Option<Term>,
}

impl Default for Memory {
    fn default() -> Memory {
        Memory {
            contents: SPACES.map(|space| Array::new(space.name())),
            bytes: Vec::new(),
            faults: Term::FALSE,
            violations: Term::FALSE,
            unmodelled: Vec::new(),
        }
    }
}

impl Memory {
    /// The bytes of LDS or GDS, of 32 bits.
    pub fn size(terms: &mut Terms, space: Space) -> Term {
        let size = terms.var(&format!("{}_size", space.name()), SIZE_BITS);
        terms.zero_extend(size, 32)
    }

    /// Zero unless the guard holds, as is a byte past the end of a data share.
    pub fn load(&mut self, terms: &mut Terms, access: Access, bits: u32) -> Term {
        let mut value: Option<Term> = None;
        for index in 0..bits / 8 {
            let (address, guard) = self.reach(terms, access, index, None);
            let byte = self.contents[access.space as usize].load(terms, address, 8);
            let byte = terms.ite(guard, byte, Term::zero(8));
            value = Some(value.map_or(byte, |low| terms.concat(byte, low)));
        }
        value.expect("a load has a byte")
    }

    pub fn store(&mut self, terms: &mut Terms, access: Access, value: Term) {
        for index in 0..value.width() / 8 {
            let byte = terms.extract(value, 8 * index + 7, 8 * index);
            let (address, guard) = self.reach(terms, access, index, Some(byte));
            self.contents[access.space as usize].store(terms, guard, address, byte);
        }
    }

    pub(super) fn stop_if(&mut self, terms: &mut Terms, condition: Term, obstacle: Obstacle) {
        match obstacle {
            Obstacle::Unmodelled(what) => self.unmodelled.push((condition, what)),
            Obstacle::Absent(_) | Obstacle::Fault(_) => {
                self.violations = terms.or(self.violations, condition);
                self.faults = terms.or(self.faults, condition);
            }
        }
    }

    /// When an access has faulted. Nothing else that is said of memory holds then.
    pub fn faults(&self) -> Term {
        self.faults
    }

    /// What the spec does not model, and when an access has met it.
    pub fn unmodelled(&self) -> &[(Term, String)] {
        &self.unmodelled
    }

    /// When an access is at fault or not modelled, whatever memory there is.
    pub fn is_refused(&self, terms: &mut Terms) -> Term {
        let unmodelled = self.unmodelled.iter().map(|(condition, _)| *condition);
        terms.any(unmodelled.chain([self.violations]))
    }

    /// In the order of the accesses.
    pub fn bytes(&self) -> &[Byte] {
        &self.bytes
    }

    /// Whether any byte differs from that of a memory that started as this one did.
    pub fn differs(&self, terms: &mut Terms, other: &Memory) -> Term {
        let pairs = self.contents.iter().zip(&other.contents);
        pairs
            .filter(|(own, other)| own != other)
            .fold(Term::FALSE, |found, (own, other)| {
                let differs = own.differs(terms, other);
                terms.or(found, differs)
            })
    }

    /// A machine with no waves, whose memory is all that any of these reached, as it was at first.
    pub fn witness(
        memories: &[&Memory],
        sizes: [Term; 2],
        mut value: impl FnMut(Term) -> u128,
    ) -> Machine {
        let [lds, gds] = sizes.map(|size| vec![0; value(size) as usize]);
        let mut machine = Machine {
            lds,
            gds,
            ..Machine::default()
        };
        let mut global = BTreeMap::new();
        for byte in memories.iter().flat_map(|memory| &memory.bytes) {
            if value(byte.guard) & value(byte.exists) == 0 {
                continue;
            }
            let (address, first) = (value(byte.address) as u64, value(byte.first_value) as u8);
            match byte.space {
                Space::Global => drop(global.insert(address, first)),
                Space::Lds => machine.lds[address as usize] = first,
                Space::Gds => machine.gds[address as usize] = first,
            }
        }
        let bytes = Vec::from_iter(global);
        for run in bytes.chunk_by(|low, high| low.0 + 1 == high.0) {
            let contents = Vec::from_iter(run.iter().map(|(_, byte)| *byte));
            (machine.global.map(run[0].0, run.len() as u64, &contents))
                .expect("the runs are apart, and below the last address");
        }
        machine
    }

    /// The address of an access's byte, and when it counts.
    fn reach(
        &mut self,
        terms: &mut Terms,
        access: Access,
        index: u32,
        stored: Option<Term>,
    ) -> (Term, Term) {
        let Access { space, guard, .. } = access;
        let width = access.address.width();
        let address = terms.add(access.address, Term::constant(index.into(), width));
        let exists = Self::exists(terms, space, address);
        self.bytes.push(Byte {
            space,
            address,
            guard,
            exists,
            first_value: Array::new(space.name()).load(terms, address, 8),
            stored,
        });
        if space != Space::Global {
            return (address, terms.and(guard, exists));
        }
        let is_absent = terms.not(exists);
        let faults = terms.and(guard, is_absent);
        self.faults = terms.or(self.faults, faults);
        (address, guard)
    }

    /// No region holds the last address.
    fn exists(terms: &mut Terms, space: Space, address: Term) -> Term {
        if space != Space::Global {
            let size = Memory::size(terms, space);
            return terms.ult(address, size);
        }
        let mark = Array::new("mapped").load(terms, address, 8);
        let is_marked = terms.extract(mark, 0, 0);
        let is_not_last = terms.ne(address, Term::constant(u64::MAX.into(), 64));
        terms.and(is_marked, is_not_last)
    }
}
