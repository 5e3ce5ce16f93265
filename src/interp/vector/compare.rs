//! Vector integer compares. Vega §12.9, RDNA3 §16.9.

use crate::codec::Operand;
use crate::interp::operation::{Operation, Refusal, Translated};
use crate::interp::relation::Relation;
use crate::state::EXEC;

pub fn translate(op: &mut Operation<'_>) -> Translated {
    let (stem, relation, ty) = Relation::in_name(op.name).ok_or(Refusal::Opcode)?;
    match stem {
        "v_cmp" => {}
        // From GFX10 on, the destination that the codec gives is EXEC as well.
        "v_cmpx" => op.outputs.push(op.lane_mask(Operand::Scalar(EXEC))),
        _ => return Err(Refusal::Opcode),
    }
    match ty {
        "i32" => op.lanewise(move |a: i32, b: i32| relation.holds(a, b)),
        "u32" => op.lanewise(move |a: u32, b: u32| relation.holds(a, b)),
        "i64" => op.lanewise(move |a: i64, b: i64| relation.holds(a, b)),
        "u64" => op.lanewise(move |a: u64, b: u64| relation.holds(a, b)),
        _ => Err(Refusal::Opcode),
    }
}
