//! Integers that are saturated or looked up, and packed together. RDNA4 §16.8 and §16.12,
//! CDNA5 §15.8 and §15.14.

use crate::codec::Kind;
use crate::interp::integer::{self, element};
use crate::interp::operation::{Operation, Refusal, Translated};

use super::general::Lane;

pub fn translate(op: &mut Operation<'_>) -> Translated {
    match op.name {
        "v_sat_pk_u8_i16" => saturate(op, |lane, index| element(lane.word(0), index, 16, true)),
        "v_sat_pk4_i4_i8" => saturate(op, |lane, index| element(lane.word(0), index, 8, true)),
        "v_sat_pk4_u4_u8" => saturate(op, |lane, index| element(lane.word(0), index, 8, false)),
        "v_cvt_pk_u16_u32" => saturate(op, |lane, index| lane.word(index as usize).into()),
        "v_cvt_pk_i16_i32" => saturate(op, |lane, index| (lane.word(index as usize) as i32).into()),
        "v_ashr_pk_i8_i32" | "v_ashr_pk_u8_i32" => saturate(op, |lane, index| {
            (lane.word(index as usize) as i32)
                .wrapping_shr(lane.word(2))
                .into()
        }),
        "v_perm_pk16_b4_u4" | "v_perm_pk16_b6_u4" | "v_perm_pk16_b8_u4" => look_up(op),
        _ => Err(Refusal::Opcode),
    }
}

/// `exact` gives each element of the result, by its index.
fn saturate(op: &mut Operation<'_>, exact: fn(&Lane, u32) -> i64) -> Translated {
    let ty = op.result_type.ok_or(Refusal::Signature)?;
    let (least, greatest) = integer::range(ty.element_bits, ty.kind == Kind::Signed);
    op.ignoring_clamp().each_lane(move |lane| {
        for index in 0..ty.elements {
            let value = exact(lane, index).clamp(least, greatest);
            lane.result
                .set_element(index, ty.element_bits, value as u64);
        }
    })
}

/// The first two sources are a table, the first its upper part, and the third holds indexes.
fn look_up(op: &mut Operation<'_>) -> Translated {
    let (Some(ty), &[_, lower, _]) = (op.result_type, &op.input_types[..]) else {
        return Err(Refusal::Signature);
    };
    op.each_lane(move |lane| {
        let [high, low, ..] = lane.values().map(u128::from);
        let table = high << lower.bits() | low;
        for index in 0..ty.elements {
            let entry = table >> (lane.sources[2].element(index, 4) as u32 * ty.element_bits);
            lane.result
                .set_element(index, ty.element_bits, entry as u64);
        }
    })
}
