//! Arrays of bytes, for memory.
//!
//! Only an array's first contents are a node, which the solver sees as a `select` from a variable
//! of array sort. A read of what has been stored is worked out as it is built. So every term
//! stays a bit-vector, and accesses at constant distances from one base never reach the solver.

use super::{Binary, Node, Term, Terms, mask};

/// An array's first contents, and the stores to it since. Its addresses all have one width.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    name: &'static str,
    stores: Vec<Store>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Store {
    guard: Term,
    address: Term,
    byte: Term,
}

impl Array {
    /// Arrays of one name start with the same unknown contents.
    pub fn new(name: &'static str) -> Array {
        Array {
            name,
            stores: Vec::new(),
        }
    }

    /// Stores the bytes of `value`, lowest first, if the boolean `guard` holds.
    pub fn store(&mut self, terms: &mut Terms, guard: Term, address: Term, value: Term) {
        assert!(value.width.is_multiple_of(8));
        if guard == Term::FALSE {
            return;
        }
        self.stores.extend((0..value.width / 8).map(|index| Store {
            guard,
            address: terms.displace(address, index),
            byte: terms.extract(value, 8 * index + 7, 8 * index),
        }));
    }

    /// `width` bits, with the lowest byte first.
    pub fn load(&self, terms: &mut Terms, address: Term, width: u32) -> Term {
        assert!(width.is_multiple_of(8));
        (1..width / 8).fold(self.byte(terms, address), |low, index| {
            let address = terms.displace(address, index);
            let high = self.byte(terms, address);
            terms.concat(high, low)
        })
    }

    /// Whether any byte differs. The two have the same name, so only a store can make one differ.
    pub fn differs(&self, terms: &mut Terms, other: &Array) -> Term {
        assert_eq!(self.name, other.name);
        let stores = self.stores.iter().chain(&other.stores);
        let mut addresses: Vec<Term> = stores.map(|store| store.address).collect();
        addresses.sort_unstable();
        addresses.dedup();
        addresses.into_iter().fold(Term::FALSE, |found, address| {
            let (ours, theirs) = (self.byte(terms, address), other.byte(terms, address));
            let differs = terms.ne(ours, theirs);
            terms.or(found, differs)
        })
    }

    fn byte(&self, terms: &mut Terms, address: Term) -> Term {
        let address = terms.displace(address, 0);
        let first = terms.select(self.name, address);
        self.stores.iter().fold(first, |older, store| {
            let same = terms.same_address(store.address, address);
            let hits = terms.and(store.guard, same);
            terms.ite(hits, store.byte, older)
        })
    }
}

impl Terms {
    /// A byte of the named array's first contents.
    pub(super) fn select(&mut self, array: &'static str, address: Term) -> Term {
        self.intern(Node::Select { array, address }, 8)
    }

    /// `address + distance`, as one base plus one constant.
    fn displace(&mut self, address: Term, distance: u32) -> Term {
        let (base, offset) = self.base_and_offset(address);
        let offset = Term::constant(offset.wrapping_add(distance.into()), address.width);
        self.add(base, offset)
    }

    fn same_address(&mut self, a: Term, b: Term) -> Term {
        let ((base_a, offset_a), (base_b, offset_b)) =
            (self.base_and_offset(a), self.base_and_offset(b));
        match base_a == base_b {
            true => Term::bool(offset_a == offset_b),
            false => self.eq(a, b),
        }
    }

    /// The address as a term plus a constant.
    pub fn base_and_offset(&self, mut address: Term) -> (Term, u128) {
        let mut offset = 0u128;
        while let Some(Node::Binary(Binary::Add, base, addend)) = self.node(address)
            && let Some(addend) = addend.as_constant()
        {
            (address, offset) = (base, offset.wrapping_add(addend));
        }
        if let Some(constant) = address.as_constant() {
            (address, offset) = (Term::zero(address.width), constant);
        }
        (address, offset & mask(address.width))
    }
}
