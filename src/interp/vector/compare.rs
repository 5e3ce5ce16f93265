//! Vector compares. `clamp` only asks for an exception on a NaN. Vega §12.9, RDNA3 §16.9.

use super::input::Uniform;
use crate::codec::Operand;
use crate::interp::float::Format;
use crate::interp::operation::{Operation, Refusal, Translated};
use crate::interp::relation::Relation;
use crate::state::EXEC;

pub fn translate(op: &mut Operation<'_>) -> Translated {
    let (kind, _) = op.name[2..].split_once('_').ok_or(Refusal::Opcode)?;
    match kind {
        "cmp" | "cmps" => {}
        // From GFX10 on, the destination that the codec gives is EXEC as well.
        "cmpx" | "cmpsx" => op.outputs.push(op.lane_mask(Operand::Scalar(EXEC))),
        _ => return Err(Refusal::Opcode),
    }
    op.ignoring_clamp();
    if op.name.contains("_class_") {
        return classify(op);
    }
    let (_, relation, ty) = Relation::in_name(op.name).ok_or(Refusal::Opcode)?;
    match ty {
        "i16" => op.lanewise(move |a: i16, b: i16| relation.holds(a, b)),
        "u16" => op.lanewise(move |a: u16, b: u16| relation.holds(a, b)),
        "i32" => op.lanewise(move |a: i32, b: i32| relation.holds(a, b)),
        "u32" => op.lanewise(move |a: u32, b: u32| relation.holds(a, b)),
        "i64" => op.lanewise(move |a: i64, b: i64| relation.holds(a, b)),
        "u64" => op.lanewise(move |a: u64, b: u64| relation.holds(a, b)),
        "f16" => op
            .also_reading_mode()
            .lanewise(move |a: u16, b: u16, Uniform(mode)| {
                relation.holds_for_floats(Format::F16, mode, a.into(), b.into())
            }),
        "f32" => op
            .also_reading_mode()
            .lanewise(move |a: u32, b: u32, Uniform(mode)| {
                relation.holds_for_floats(Format::F32, mode, a.into(), b.into())
            }),
        "f64" => op
            .also_reading_mode()
            .lanewise(move |a: u64, b: u64, Uniform(mode)| {
                relation.holds_for_floats(Format::F64, mode, a, b)
            }),
        _ => Err(Refusal::Opcode),
    }
}

fn classify(op: &mut Operation<'_>) -> Translated {
    let format = op.input_types.first().copied().and_then(Format::of);
    let format = format.ok_or(Refusal::Signature)?;
    let is_in = move |a: u64, classes: u16| classes >> class(format, a) & 1 == 1;
    if format == Format::F64 {
        op.lanewise(is_in)
    } else {
        op.lanewise(move |a: u32, classes: u16| is_in(a.into(), classes))
    }
}

/// Signalling and quiet NaNs, and then the eight kinds of number from -∞ up. Nothing is flushed.
#[inline(always)]
fn class(format: Format, bits: u64) -> u16 {
    let magnitude = bits & (format.sign_bit() - 1);
    let size = u16::from(magnitude > 0)
        + u16::from(magnitude >= format.normal_bits())
        + u16::from(magnitude >= format.infinity_bits());
    if format.is_nan(bits) {
        (bits & format.normal_bits() >> 1 != 0).into()
    } else if bits & format.sign_bit() != 0 {
        5 - size
    } else {
        6 + size
    }
}
