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

impl Pairing {
    /// `None` if, in the example, the machine reaches a byte that the source does not, or stores
    /// to others.
    pub fn guess(terms: &mut Terms, sides: [&Memory; 2], example: &Model) -> Option<Pairing> {
        let bytes = || sides.iter().flat_map(|memory| memory.bytes());
        let roots = Vec::from_iter(bytes().flat_map(|byte| [byte.counts, byte.address]));
        let values = example.evaluate_all(terms, &roots);
        let mut values = values.chunks(2);
        let (mut facts, mut replacements) = (Vec::new(), FxHashMap::default());
        // The source's bytes, each with its address in the example and a name for its contents.
        let mut places: Vec<(&Byte, u128, Term)> = Vec::new();
        let mut stores = [Vec::new(), Vec::new()];
        for (side, memory) in sides.into_iter().enumerate() {
            for (byte, value) in memory.bytes().iter().zip(&mut values) {
                let counts = Term::bool(value[0] == 1);
                facts.push(terms.eq(byte.counts, counts));
                replacements.insert(byte.counts, counts);
                if counts == Term::FALSE {
                    continue;
                }
                let is_it = |(known, at, _): &(&Byte, u128, Term)| {
                    (known.space, *at) == (byte.space, value[1])
                };
                if side == 0 && !places.iter().any(is_it) {
                    places.push((byte, value[1], terms.fresh("byte", 8)));
                }
                let place = places.iter().position(is_it)?;
                facts.push(terms.eq(byte.address, places[place].0.address));
                replacements.insert(byte.first_value, places[place].2);
                stores[side].extend(byte.stored.map(|stored| (place, stored)));
            }
        }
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
