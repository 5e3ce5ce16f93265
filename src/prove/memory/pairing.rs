//! Proves an access right by pairing the machine's bytes with the source's, without arrays.
//!
//! One example suggests which of the machine's bytes are reached, and which of the source's each
//! one is. If a solver confirms that for all inputs, only the values are left to compare. The two
//! queries are small, and each is shared by many patterns: the first by all of one size and one
//! matcher, the second by all of one operation. Where either fails, the arrays decide.

use rustc_hash::FxHashMap;

use crate::smt::Model;
use crate::symbolic::{Byte, Memory};
use crate::term::{Term, Terms};

pub struct Pairing {
    /// The example is typical.
    pub holds: Term,
    /// What terms come to if it is.
    replacements: FxHashMap<Term, Term>,
    /// What the source and the machine store, byte by byte.
    stores: Vec<[Term; 2]>,
}

/// One of the source's bytes.
struct Place<'a> {
    byte: &'a Byte,
    in_example: u128,
    /// Names for its contents and for whether it exists, which may be anything.
    names: [Term; 2],
}

impl Pairing {
    /// `None` if, in the example, the machine reaches a byte that the source does not, or stores
    /// to others.
    pub fn guess(terms: &mut Terms, sides: [&Memory; 2], example: &Model) -> Option<Pairing> {
        let bytes = sides.iter().flat_map(|memory| memory.bytes());
        let roots = Vec::from_iter(bytes.flat_map(|byte| [byte.guard, byte.address]));
        let values = example.evaluate_all(terms, &roots);
        let mut values = values.chunks(2);
        let (mut facts, mut replacements) = (Vec::new(), FxHashMap::default());
        let (mut places, mut stores) = (Vec::<Place>::new(), [Vec::new(), Vec::new()]);
        for (side, memory) in sides.into_iter().enumerate() {
            for (byte, value) in memory.bytes().iter().zip(&mut values) {
                let (is_reached, in_example) = (Term::bool(value[0] == 1), value[1]);
                facts.push(terms.eq(byte.guard, is_reached));
                replacements.insert(byte.guard, is_reached);
                if is_reached == Term::FALSE {
                    continue;
                }
                let is_it = |place: &Place| {
                    (place.byte.space, place.in_example) == (byte.space, in_example)
                };
                if side == 0 && !places.iter().any(is_it) {
                    let names = [terms.fresh("byte", 8), terms.fresh("exists", 1)];
                    places.push(Place {
                        byte,
                        in_example,
                        names,
                    });
                }
                let index = places.iter().position(is_it)?;
                facts.push(same_address(
                    terms,
                    byte.address,
                    places[index].byte.address,
                ));
                replacements.extend(
                    [byte.first_value, byte.exists]
                        .into_iter()
                        .zip(places[index].names),
                );
                stores[side].extend(byte.stored.map(|stored| (index, stored)));
            }
        }
        facts.sort_unstable();
        facts.dedup();
        let [source, machine] = stores;
        let same_places =
            (source.iter().map(|store| store.0)).eq(machine.iter().map(|store| store.0));
        same_places.then(|| Pairing {
            holds: terms.all(facts),
            replacements,
            stores: source
                .iter()
                .zip(&machine)
                .map(|(a, b)| [a.1, b.1])
                .collect(),
        })
    }

    /// Whether the result, of which that is said, or a stored byte is wrong, given that it holds.
    pub fn goes_wrong(&self, terms: &mut Terms, is_wrong_result: Term) -> Term {
        let stores = Vec::from_iter(self.stores.iter().map(|&[a, b]| terms.ne(a, b)));
        let is_wrong = terms.any(stores.into_iter().chain([is_wrong_result]));
        terms.replace(is_wrong, |_, term, _| self.replacements.get(&term).copied())
    }
}

/// With the constants gathered on one side, so that all the bytes of an access give one term.
fn same_address(terms: &mut Terms, a: Term, b: Term) -> Term {
    let [(base_a, offset_a), (base_b, offset_b)] =
        [a, b].map(|address| terms.base_and_offset(address));
    let distance = Term::constant(offset_a.wrapping_sub(offset_b), a.width());
    let moved = terms.add(base_a, distance);
    terms.eq(moved, base_b)
}
