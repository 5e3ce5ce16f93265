//! The types for which each source node is defined.

use super::float::Shape;
use crate::tablegen::graph::Id;
use crate::tablegen::inference::Constraint::{self, Is, OneOf, Related};
use crate::tablegen::inference::Property::*;
use crate::tablegen::inference::Relation::*;
use crate::tablegen::value_type::ValueType;

#[derive(Clone, Copy, Debug)]
pub enum Profile {
    /// This many operands, all of the result's integer type.
    Uniform(usize),
    /// Likewise, of any type.
    Any(usize),
    /// Likewise, all `i32`.
    Word(usize),
    /// This many operands of the result's type, then an amount of any integer type.
    Shift(usize),
    MultiplyHigh,
    Multiply24,
    ByteSwap,
    Count,
    /// The place of a bit in one word or two.
    Find,
    Extend,
    Truncate,
    /// From any scalar to any integer.
    Resize,
    ExtendInRegister,
    Compare,
    /// A comparison that gives a bit for each lane.
    Ballot,
    Select,
    CompareAndSelect,
    Bitcast,
    ExtractElement,
    InsertElement,
    BuildVector,
    ScalarToVector,
    /// The result and then the operands have these types.
    Fixed(&'static [&'static str]),
    Arithmetic(Shape),
    FloatUnary,
    CopySign,
}

/// What an operand must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Value,
    Condition,
    Type,
}

impl Profile {
    /// `given` is the number of operands written, which only `build_vector` goes by.
    pub fn roles(self, given: usize) -> Vec<Role> {
        use Profile::*;
        let (values, last) = match self {
            Uniform(count) | Any(count) | Word(count) => (count, None),
            Shift(count) => (count + 1, None),
            Arithmetic(shape) => (shape.operand_count(), None),
            ByteSwap | Count | Extend | Truncate | Bitcast | FloatUnary => (1, None),
            Find | Resize | ScalarToVector => (1, None),
            Fixed(types) => (types.len() - 1, None),
            MultiplyHigh | Multiply24 | ExtractElement | CopySign => (2, None),
            Select | InsertElement => (3, None),
            BuildVector => (given.max(1), None),
            ExtendInRegister => (1, Some(Role::Type)),
            Compare | Ballot => (2, Some(Role::Condition)),
            CompareAndSelect => (4, Some(Role::Condition)),
        };
        std::iter::repeat_n(Role::Value, values)
            .chain(last)
            .collect()
    }

    /// For a result `r` and operands `x` that fit [`Profile::roles`].
    pub fn constraints(self, r: Id, x: &[Id]) -> Vec<Constraint> {
        let like_result = |ids: &[Id]| ids.iter().map(|&id| Related(r, Same, id)).collect();
        let integers = |a, b| vec![Is(a, Integer), Is(b, Integer), Related(a, SameShape, b)];
        let narrower = |a, b| [integers(a, b), vec![Related(a, Narrower, b)]].concat();
        let only = |id, of| OneOf(id, vec![of]);
        let index = |id| vec![Is(id, Integer), Is(id, Scalar)];
        let compared = || vec![Related(x[0], Same, x[1])];
        let integer_of = |fits| vec![Is(r, Integer), Is(r, ElementWidth(fits))];
        let parts: [Vec<Constraint>; 2] = match self {
            Profile::Uniform(_) => [like_result(x), vec![Is(r, Integer)]],
            Profile::Any(_) => [like_result(x), vec![]],
            Profile::Word(_) => [like_result(x), vec![only(r, ValueType::I32)]],
            Profile::Shift(count) => [like_result(&x[..count]), integers(r, x[count])],
            Profile::MultiplyHigh => [like_result(x), integer_of(|width| width <= 64)],
            Profile::Multiply24 => [
                x.iter().map(|&id| only(id, ValueType::I32)).collect(),
                vec![OneOf(r, vec![ValueType::I32, ValueType::integer(64)])],
            ],
            Profile::ByteSwap => [like_result(x), integer_of(|width| width % 16 == 0)],
            Profile::Count => [integers(r, x[0]), vec![]],
            Profile::Find => [
                vec![only(r, ValueType::I32)],
                vec![OneOf(x[0], vec![ValueType::I32, ValueType::integer(64)])],
            ],
            Profile::Extend => [narrower(x[0], r), vec![]],
            Profile::Truncate => [narrower(r, x[0]), vec![]],
            Profile::Resize => [index(r), vec![Is(x[0], Scalar)]],
            Profile::Ballot => [[compared(), vec![Is(x[0], Scalar)]].concat(), index(r)],
            Profile::ScalarToVector => [vec![Related(x[0], ElementOf, r)], vec![]],
            Profile::Fixed(names) => {
                let types = names.iter().filter_map(|name| ValueType::parse(name));
                let slots = [r].into_iter().chain(x.iter().copied());
                [
                    slots.zip(types).map(|(id, of)| only(id, of)).collect(),
                    vec![],
                ]
            }
            Profile::ExtendInRegister => [like_result(&x[..1]), narrower(x[1], r)],
            Profile::Compare => [
                compared(),
                vec![Is(r, Element(ValueType::I1)), Related(r, SameShape, x[0])],
            ],
            Profile::Select => [like_result(&x[1..]), vec![only(x[0], ValueType::I1)]],
            Profile::CompareAndSelect => [
                like_result(&x[2..4]),
                [compared(), vec![Is(x[0], Scalar)]].concat(),
            ],
            Profile::Bitcast => [vec![Related(r, SameWidth, x[0])], vec![]],
            Profile::ExtractElement => [vec![Related(r, ElementOf, x[0])], index(x[1])],
            Profile::InsertElement => [
                vec![Related(r, Same, x[0]), Related(x[1], ElementOf, r)],
                index(x[2]),
            ],
            Profile::BuildVector => [
                x.iter().map(|&id| Related(id, ElementOf, r)).collect(),
                vec![Is(r, Elements(x.len() as u32))],
            ],
            Profile::Arithmetic(shape) => [shape.constraints(r, x), vec![]],
            Profile::FloatUnary => [like_result(x), vec![Is(r, Float)]],
            Profile::CopySign => [
                like_result(&x[..1]),
                vec![Is(r, Float), Is(x[1], Float), Related(r, SameShape, x[1])],
            ],
        };
        parts.concat()
    }

    pub fn compares(self) -> bool {
        matches!(
            self,
            Profile::Compare | Profile::Ballot | Profile::CompareAndSelect
        )
    }

    /// Whether the last operand is a shift amount or an index, whose type decides no other.
    pub fn ends_in_amount(self) -> bool {
        matches!(
            self,
            Profile::Shift(_) | Profile::ExtractElement | Profile::InsertElement
        )
    }

    /// The result's type in a rule file that leaves it open.
    pub fn default_result(self, r: Id, x: &[Id]) -> Option<Constraint> {
        match self {
            Profile::Count | Profile::Find | Profile::Multiply24 => Some(Related(r, Same, x[0])),
            _ => None,
        }
    }
}
