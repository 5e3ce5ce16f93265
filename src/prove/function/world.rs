//! Memory and the launch, as the IR sees them.

use crate::ir::{self, Special};
use crate::spec::Space;
use crate::symbolic::Access;
use crate::symbolic::function::LaneMemory;
use crate::term::{Term, Terms};

/// Global memory lies below this many bits of address, and so away from scratch and the apertures.
pub const POINTER_BITS: u32 = 46;
/// A page short of 4 GiB, so that the parts of one access cannot wrap around.
const R600_MEMORY: u128 = (1 << 32) - 4096;
/// Every target has so much.
pub const LDS_SIZE: u32 = 32 << 10;

pub struct World<'w> {
    pub is_r600: bool,
    pub ids: Option<[[Term; 3]; 2]>,
    /// As the machine code leaves it.
    pub theirs: &'w LaneMemory,
    pub memory: LaneMemory,
    /// An access lies where there is no memory.
    pub is_outside: Term,
    /// For each store, when it is made and its value is poison.
    pub poisons: Vec<Term>,
    /// A load follows such a store. It gets the machine's bytes, where the IR would allow any.
    pub may_load_poison: Term,
    /// Each value that was stored, with what the machine code leaves in its place.
    pub counterparts: Vec<[Term; 2]>,
}

impl World<'_> {
    fn access(
        &mut self,
        terms: &mut Terms,
        guard: Term,
        (space, address): (u32, Term),
        bytes: u32,
    ) -> Result<Access, String> {
        let (space, width, size) = match (space, self.is_r600) {
            (1, true) => (Space::Global, 64, R600_MEMORY),
            (0 | 1 | 4, false) => (Space::Global, 64, 1 << POINTER_BITS),
            (3, _) => (Space::Lds, 32, u128::from(LDS_SIZE)),
            _ => return Err(format!("an access to address space {space}")),
        };
        let address = terms.zero_extend(address, width);
        let is_beyond = terms.ult(Term::constant(size - u128::from(bytes), width), address);
        let is_beyond = terms.and(guard, is_beyond);
        self.is_outside = terms.or(self.is_outside, is_beyond);
        Ok(Access {
            space,
            address,
            guard,
        })
    }
}

impl ir::World for World<'_> {
    fn load(
        &mut self,
        terms: &mut Terms,
        guard: Term,
        space: u32,
        address: Term,
        bytes: u32,
    ) -> Result<Term, String> {
        let access = self.access(terms, guard, (space, address), bytes)?;
        self.may_load_poison = terms.any(self.poisons.iter().copied());
        Ok(self.memory.load(terms, access, 8 * bytes))
    }

    fn store(
        &mut self,
        terms: &mut Terms,
        guard: Term,
        space: u32,
        address: Term,
        value: Term,
        poison: Term,
    ) -> Result<(), String> {
        let access = self.access(terms, guard, (space, address), value.width() / 8)?;
        let theirs = (self.theirs).peek(terms, access.space, access.address, value.width());
        let poison = terms.and(guard, poison);
        self.poisons.push(poison);
        self.counterparts.push([value, theirs]);
        let value = terms.ite(poison, theirs, value);
        self.memory.store(terms, access, value);
        Ok(())
    }

    fn special(&mut self, _terms: &mut Terms, which: Special) -> Result<Term, String> {
        let [item, group] = self
            .ids
            .ok_or("a work-item's or workgroup's id outside a kernel")?;
        Ok(match which {
            Special::WorkItemId(dimension) => item[dimension as usize],
            Special::WorkGroupId(dimension) => group[dimension as usize],
        })
    }
}
