//! Scalar compares. Vega §12.2 and §12.4, RDNA3 §16.2 and §16.4.

use crate::interp::float::Format;
use crate::interp::operation::{Operation, Refusal, Translated};
use crate::interp::relation::Relation;

pub fn translate(op: &mut Operation<'_>) -> Translated {
    match op.name {
        "s_bitcmp0_b32" | "s_bitcmp0_b64" => test_bit(op, 0),
        "s_bitcmp1_b32" | "s_bitcmp1_b64" => test_bit(op, 1),
        _ => compare(op),
    }
}

fn test_bit(op: &mut Operation<'_>, wanted: u64) -> Translated {
    let last = op.width() - 1;
    op.scalar(move |a: u64, index: u32| a >> (index & last) & 1 == wanted)
}

fn compare(op: &mut Operation<'_>) -> Translated {
    let (stem, relation, ty) = Relation::in_name(op.name).ok_or(Refusal::Opcode)?;
    match (stem, ty) {
        ("s_cmp", "i32") => op.scalar(move |a: i32, b: i32| relation.holds(a, b)),
        ("s_cmp", "u32") => op.scalar(move |a: u32, b: u32| relation.holds(a, b)),
        ("s_cmp", "u64") => op.scalar(move |a: u64, b: u64| relation.holds(a, b)),
        ("s_cmpk", "i32") => op.scalar(move |a: i32, k: i16| relation.holds(a, k.into())),
        ("s_cmpk", "u32") => op.scalar(move |a: u32, k: u16| relation.holds(a, k.into())),
        ("s_cmp", "f16") => compare_floats(op, relation, Format::F16),
        ("s_cmp", "f32") => compare_floats(op, relation, Format::F32),
        _ => Err(Refusal::Opcode),
    }
}

fn compare_floats(op: &mut Operation<'_>, relation: Relation, format: Format) -> Translated {
    op.also_reading_mode()
        .scalar(move |a: u64, b: u64, mode: u32| relation.holds_for_floats(format, mode, a, b))
}
