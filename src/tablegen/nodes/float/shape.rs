//! The types for which each float node is defined.

use crate::tablegen::graph::Id;
use crate::tablegen::inference::Constraint::{self, Is, Related};
use crate::tablegen::inference::Property::*;
use crate::tablegen::inference::Relation::*;
use crate::tablegen::value_type::ValueType;

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// This many operands, all of the result's type.
    Alike(usize),
    /// One of the result's type, and an exponent.
    Scaled,
    Widened,
    Narrowed,
    ToInteger,
    FromInteger,
    /// A float and a set of classes, giving `i1`.
    Classified,
}

impl Shape {
    pub fn operand_count(self) -> usize {
        match self {
            Shape::Alike(count) => count,
            Shape::Scaled | Shape::Classified => 2,
            _ => 1,
        }
    }

    /// For a result `r` and its operands `x`.
    pub fn constraints(self, r: Id, x: &[Id]) -> Vec<Constraint> {
        let integer = |id, fits| vec![Is(id, Integer), Is(id, ElementWidth(fits))];
        let floats = |narrow, wide| {
            vec![
                Is(narrow, Float),
                Is(wide, Float),
                Related(narrow, Narrower, wide),
            ]
        };
        let parts = match self {
            Shape::Alike(_) => [
                vec![Is(r, Float)],
                x.iter().map(|&id| Related(r, Same, id)).collect(),
            ],
            Shape::Scaled => [
                vec![Is(r, Float), Related(r, Same, x[0])],
                integer(x[1], |width| width <= 32),
            ],
            Shape::Widened => [floats(x[0], r), vec![]],
            Shape::Narrowed => [floats(r, x[0]), vec![]],
            Shape::ToInteger => [vec![Is(x[0], Float)], integer(r, |width| width <= 64)],
            Shape::FromInteger => [vec![Is(r, Float)], integer(x[0], |width| width <= 64)],
            Shape::Classified => [
                vec![Is(x[0], Float), Is(r, Element(ValueType::I1))],
                integer(x[1], |width| width >= 10),
            ],
        };
        let same_shape = x.iter().map(|&id| Related(r, SameShape, id));
        parts.concat().into_iter().chain(same_shape).collect()
    }
}
