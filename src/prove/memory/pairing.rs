//! Proves an access right by pairing the machine's bytes with the source's, without arrays.
//!
//! One example suggests which of the machine's bytes are reached, and which of the source's each
//! one is. If a solver confirms that for all inputs, only the values are left to compare. The two
//! queries are small, and each is shared by many patterns: the first by all of one size and one
//! matcher, the second by all of one operation. Where either fails, the arrays decide.

use rustc_hash::FxHashMap;

use crate::smt::Model;
use crate::spec::Space;
use crate::symbolic::{Byte, Memory};
use crate::term::{Binary, Node, Term, Terms, Unary};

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
    /// For its contents, which may be anything.
    name: Term,
}

impl Pairing {
    /// `None` if, in the example, the machine reaches a byte that the source does not, or stores
    /// to others.
    pub fn guess(terms: &mut Terms, sides: [&Memory; 2], example: &Model) -> Option<Pairing> {
        let bytes = sides.iter().flat_map(|memory| memory.bytes());
        let roots = Vec::from_iter(bytes.flat_map(|byte| [byte.guard, byte.address, byte.exists]));
        let values = example.evaluate_all(terms, &roots);
        let mut values = values.chunks(3);
        let (mut facts, mut replacements) = (Vec::new(), FxHashMap::default());
        let (mut places, mut stores) = (Vec::<Place>::new(), [Vec::new(), Vec::new()]);
        for (side, memory) in sides.into_iter().enumerate() {
            for (byte, value) in memory.bytes().iter().zip(&mut values) {
                let (is_reached, in_example) = (Term::bool(value[0] == 1), value[1]);
                facts.push(terms.eq(byte.guard, is_reached));
                settle(terms, byte.guard, value[0] == 1, &mut replacements);
                if is_reached == Term::FALSE {
                    continue;
                }
                let is_it = |place: &Place| {
                    (place.byte.space, place.in_example) == (byte.space, in_example)
                };
                if side == 0 && !places.iter().any(is_it) {
                    places.push(Place {
                        byte,
                        in_example,
                        name: terms.fresh("byte", 8),
                    });
                }
                let index = places.iter().position(is_it)?;
                facts.push(same_address(
                    terms,
                    byte.address,
                    places[index].byte.address,
                ));
                replacements.insert(byte.first_value, places[index].name);
                // A global byte that does not exist is a fault, which the source then has too.
                if byte.space != Space::Global {
                    if side == 0 {
                        facts.push(terms.eq(byte.exists, Term::bool(value[2] == 1)));
                    }
                    settle(terms, byte.exists, value[2] == 1, &mut replacements);
                }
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

/// Notes the condition's value, and the values of its parts that follow from that.
fn settle(terms: &Terms, condition: Term, value: bool, known: &mut FxHashMap<Term, Term>) {
    if known.insert(condition, Term::bool(value)).is_some() {
        return;
    }
    match (terms.node(condition), value) {
        (Some(Node::Unary(Unary::Not, opposite)), _) => settle(terms, opposite, !value, known),
        (Some(Node::Binary(Binary::And, a, b)), true)
        | (Some(Node::Binary(Binary::Or, a, b)), false) => {
            settle(terms, a, value, known);
            settle(terms, b, value, known);
        }
        _ => {}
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
