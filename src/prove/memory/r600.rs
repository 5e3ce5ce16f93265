//! Where the bytes of the R600 back end's address spaces are, as Mesa's compute driver binds them.

use super::source::SourceMemory;
use crate::state::r600::constant_buffer;
use crate::tablegen::Location;
use crate::term::{Term, Terms};

const WINDOW_SIZE: u128 = 1 << 32;
const CONSTANT_BUFFERS: u128 = 16;

impl SourceMemory<'_, '_> {
    /// The first byte, where the pointer counts units of 2 to the power of `unit_bits` bytes.
    pub(super) fn in_window(
        &mut self,
        terms: &mut Terms,
        window: Term,
        unit_bits: u32,
        location: &Location,
    ) -> Term {
        let pointer = terms.zero_extend(location.pointer, 64);
        let offset = terms.shl(pointer, Term::constant(unit_bits.into(), 64));
        self.require_below(
            terms,
            offset,
            location.size,
            Term::constant(WINDOW_SIZE, 64),
        );
        let (window, offset) = (terms.extract(window, 63, 32), terms.extract(offset, 31, 0));
        terms.concat(window, offset)
    }

    pub(super) fn in_constant_buffer(&mut self, terms: &mut Terms, location: &Location) -> Term {
        self.assumptions
            .push("the buffer is not 1, 2 or 3, whose fetch resources a kernel has for other uses");
        let number = location.setting.expect("a constant buffer has a number");
        let number = terms.resize(number, 32);
        let past_first = terms.sub(number, Term::constant(1, 32));
        let is_free = terms.ult(Term::constant(2, 32), past_first);
        self.require(terms, is_free);
        self.require_below(terms, number, 1, Term::constant(CONSTANT_BUFFERS, 32));
        let distance = terms.concat(number, Term::zero(32));
        let window = terms.add(Term::constant(constant_buffer(0).into(), 64), distance);
        self.in_window(terms, window, 4, location)
    }
}
