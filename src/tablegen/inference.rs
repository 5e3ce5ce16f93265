//! Type inference, as TableGen does it: each node has a set of types that constraints narrow.
//!
//! Nothing is guessed. If several typings remain, the pattern can match each, so all are returned.

use super::graph::Id;
use super::value_type::ValueType;

#[derive(Clone, Debug)]
pub enum Constraint {
    OneOf(Id, Vec<ValueType>),
    Is(Id, Property),
    Related(Id, Relation, Id),
}

/// As in TableGen, a vector of integers counts as an integer, and likewise for floats.
#[derive(Clone, Copy, Debug)]
pub enum Property {
    Integer,
    Float,
    Vector,
    Scalar,
    Elements(u32),
    ElementWidth(fn(u32) -> bool),
    Element(ValueType),
}

#[derive(Clone, Copy, Debug)]
pub enum Relation {
    Same,
    /// In the width of its elements.
    Narrower,
    SameShape,
    SameWidth,
    ElementOf,
}

impl Property {
    fn holds(self, of: ValueType) -> bool {
        match self {
            Property::Integer => of.is_integer(),
            Property::Float => !of.is_integer(),
            Property::Vector => of.is_vector(),
            Property::Scalar => !of.is_vector(),
            Property::Elements(count) => of.elements() == count,
            Property::ElementWidth(fits) => fits(of.element_width),
            Property::Element(element) => of.element() == element,
        }
    }
}

impl Relation {
    fn holds(self, a: ValueType, b: ValueType) -> bool {
        match self {
            Relation::Same => a == b,
            Relation::Narrower => a.element_width < b.element_width,
            Relation::SameShape => a.has_shape_of(b),
            Relation::SameWidth => a.width() == b.width(),
            Relation::ElementOf => b.is_vector() && a == b.element(),
        }
    }
}

/// The types that each node may still have.
#[derive(Clone, Debug)]
pub struct Candidates(Vec<Vec<ValueType>>);

impl Candidates {
    /// A node starts from the first list of types given for it, or else from `universe`.
    pub fn new(count: usize, universe: &[ValueType], constraints: &[Constraint]) -> Candidates {
        let mut sets = vec![universe.to_vec(); count];
        for constraint in constraints.iter().rev() {
            if let Constraint::OneOf(id, types) = constraint {
                sets[*id].clone_from(types);
            }
        }
        Candidates(sets)
    }

    pub fn of(&self, id: Id) -> &[ValueType] {
        &self.0[id]
    }

    /// Drops every type that the constraints rule out. Fails with the index of the constraint
    /// that left a node with none.
    pub fn narrow(&mut self, constraints: &[Constraint]) -> Result<(), usize> {
        loop {
            let mut changed = false;
            for (index, constraint) in constraints.iter().enumerate() {
                changed |= self.apply(constraint).ok_or(index)?;
            }
            if !changed {
                return Ok(());
            }
        }
    }

    /// Gives the node this type, if the constraints allow that.
    pub fn prefer(&mut self, id: Id, of: ValueType, constraints: &[Constraint]) {
        if self.of(id).len() > 1 && self.of(id).contains(&of) {
            let mut narrowed = self.clone();
            narrowed.0[id] = vec![of];
            if narrowed.narrow(constraints).is_ok() {
                *self = narrowed;
            }
        }
    }

    /// Every way to give each of `nodes` a single type, or `None` if there are over `limit`.
    pub fn typings(
        self,
        constraints: &[Constraint],
        nodes: &[Id],
        limit: usize,
    ) -> Option<Vec<Self>> {
        let (mut pending, mut found) = (vec![self], Vec::new());
        while let Some(mut candidates) = pending.pop() {
            if candidates.narrow(constraints).is_err() {
                continue;
            }
            match nodes.iter().find(|&&id| candidates.of(id).len() > 1) {
                Some(&open) => pending.extend(candidates.of(open).iter().rev().map(|&choice| {
                    let mut chosen = candidates.clone();
                    chosen.0[open] = vec![choice];
                    chosen
                })),
                None if found.len() == limit => return None,
                None => found.push(candidates),
            }
        }
        Some(found)
    }

    /// Whether anything changed, or `None` if a node is left with no type.
    fn apply(&mut self, constraint: &Constraint) -> Option<bool> {
        match *constraint {
            Constraint::OneOf(id, ref types) => self.keep(id, |t| types.contains(&t)),
            Constraint::Is(id, property) => self.keep(id, |t| property.holds(t)),
            Constraint::Related(a, relation, b) => {
                let rights = self.0[b].clone();
                let changed = self.keep(a, |l| rights.iter().any(|&r| relation.holds(l, r)))?;
                let lefts = self.0[a].clone();
                Some(changed | self.keep(b, |r| lefts.iter().any(|&l| relation.holds(l, r)))?)
            }
        }
    }

    fn keep(&mut self, id: Id, wanted: impl Fn(ValueType) -> bool) -> Option<bool> {
        let set = &mut self.0[id];
        let before = set.len();
        set.retain(|&candidate| wanted(candidate));
        (!set.is_empty()).then_some(set.len() != before)
    }
}
