//! Global memory and LDS, as one lane sees them if no other writes what it reaches.

use crate::spec::Space;
use crate::symbolic::Access;
use crate::term::{Array, Term, Terms};

#[derive(Clone, Copy)]
pub struct Touch {
    pub access: Access,
    pub bytes: u32,
    pub is_store: bool,
}

/// Any two start with the same contents.
#[derive(Clone)]
pub struct LaneMemory {
    contents: [Array; 3],
    /// In their order.
    pub touches: Vec<Touch>,
}

impl Default for LaneMemory {
    fn default() -> LaneMemory {
        LaneMemory {
            contents: crate::symbolic::memory::SPACES.map(|space| Array::new(space.name())),
            touches: Vec::new(),
        }
    }
}

impl LaneMemory {
    /// What is there now. It is no access.
    pub fn peek(&self, terms: &mut Terms, space: Space, address: Term, bits: u32) -> Term {
        self.contents[space as usize].load(terms, address, bits)
    }

    pub fn load(&mut self, terms: &mut Terms, access: Access, bits: u32) -> Term {
        self.touch(access, bits, false);
        self.peek(terms, access.space, access.address, bits)
    }

    pub fn store(&mut self, terms: &mut Terms, access: Access, value: Term) {
        self.touch(access, value.width(), true);
        self.contents[access.space as usize].store(terms, access.guard, access.address, value);
    }

    pub fn stores(&self, space: Space) -> impl Iterator<Item = &Touch> {
        (self.touches.iter()).filter(move |touch| touch.is_store && touch.access.space == space)
    }

    fn touch(&mut self, access: Access, bits: u32, is_store: bool) {
        self.touches.push(Touch {
            access,
            bytes: bits / 8,
            is_store,
        });
    }
}
