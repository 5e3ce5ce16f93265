//! The shapes, the types that each can make, and how often it is drawn.

use fastrand::Rng;

use super::draft::{Draft, width};
use super::{arithmetic, bits, boolean, float, flow, memory, pattern, vector};
use crate::generate::Dice;
use crate::ir::{Operand, Type};

/// It may decline. What it has emitted by then is swept away.
type Shape = fn(&mut Draft<'_>, &Type) -> Option<Operand>;
pub type Weighted = (u32, fn(&Type) -> bool, Shape);

#[rustfmt::skip]
const SHAPES: &[Weighted] = &[
    (12, is_integer, arithmetic::operation),
    (6, is_integer, arithmetic::product),
    (3, is_scalar, arithmetic::upper_product),
    (2, is_scalar, arithmetic::sum_of_products),
    (5, is_integer, arithmetic::carry),
    (5, is_integer, arithmetic::clamp),
    (3, is_integer, arithmetic::saturating),
    (2, is_integer, arithmetic::distance),
    (2, is_scalar, arithmetic::division),
    (10, is_integer, bits::shift),
    (6, is_integer, bits::mask_off),
    (5, is_integer, bits::range),
    (10, is_integer, bits::resized),
    (3, is_integer, bits::count),
    (3, is_integer, bits::funnel),
    (5, is_scalar, bits::pieces),
    (4, is_scalar, bits::intrinsic),
    (4, is_integer, boolean::tree),
    (8, is_any, boolean::select),
    (3, is_integer, boolean::guarded),
    (3, is_integer, boolean::widened),
    (40, is_boolean, boolean::comparison),
    (15, is_boolean, boolean::tree),
    (10, is_boolean, arithmetic::overflow),
    (6, is_boolean, float::test),
    (4, is_any, vector::reinterpreted),
    (3, is_lane, vector::lane),
    (1, is_scalar, vector::reduction),
    (20, is_vector, vector::built),
    (12, is_vector, vector::shuffled),
    (2, is_integer, float::to_integer),
    (40, is_float, float::operation),
    (20, is_float, float::sign),
    (20, is_float, float::extreme),
    (20, is_float, float::converted),
    (3, is_any, flow::branch),
    (2, is_stored, memory::load),
    (1, is_stored, memory::after_store),
    (1, is_any, flow::frozen),
];

/// All of them, with a few far likelier than usual.
pub fn favouring(has_seeds: bool, dice: &mut Rng) -> Vec<Weighted> {
    let mut shapes = SHAPES.to_vec();
    for _ in 0..dice.below(5) {
        let favoured = dice.usize(..shapes.len());
        shapes[favoured].0 += 60;
    }
    if has_seeds {
        shapes.push((dice.pick(&[0, 20, 200]), is_any, pattern::seed));
    }
    shapes
}

pub fn plain(has_product: bool, has_branch: bool) -> Vec<Weighted> {
    vec![
        (12, is_integer, arithmetic::operation),
        (5, is_integer, bits::shift),
        (2, is_integer, bits::mask_off),
        (3, is_integer, bits::resized),
        (2, is_integer, arithmetic::clamp),
        (1, is_integer, bits::count),
        (3, is_integer, boolean::select),
        (1, is_integer, boolean::widened),
        (20, is_boolean, boolean::comparison),
        (
            4 * u32::from(has_product),
            is_integer,
            arithmetic::plain_product,
        ),
        (3 * u32::from(has_branch), is_integer, flow::branch),
    ]
}

fn is_any(_: &Type) -> bool {
    true
}

/// Alone or in a vector, and wider than a bit.
fn is_integer(ty: &Type) -> bool {
    matches!(ty.element(), Type::Int(2..))
}

fn is_scalar(ty: &Type) -> bool {
    matches!(ty, Type::Int(8..))
}

fn is_boolean(ty: &Type) -> bool {
    *ty.element() == Type::BOOL
}

fn is_float(ty: &Type) -> bool {
    matches!(ty.element(), Type::Float(_))
}

fn is_vector(ty: &Type) -> bool {
    ty.lanes().is_some()
}

fn is_lane(ty: &Type) -> bool {
    !is_vector(ty) && is_stored(ty)
}

fn is_stored(ty: &Type) -> bool {
    matches!(width(ty), 8 | 16 | 32 | 64)
}
