//! Dot products, and sums of absolute differences. `clamp` saturates an integer's exact sum.
//! RDNA2 §12.10, RDNA4 §7.7, §16.10 and §16.12, CDNA4 §6.4.

use super::general::Lane;
use super::packed::Selection;
use crate::codec::{Kind, Type};
use crate::interp::float::{Arithmetic, Finish, Format, dot};
use crate::interp::integer::{self, element};
use crate::interp::operation::{Operation, Refusal, Translated};

pub fn translate(op: &mut Operation<'_>) -> Translated {
    match op.name {
        "v_lerp_u8" => op.each_lane(|lane| {
            for index in 0..4 {
                let [a, b, c, _] = lane
                    .sources
                    .each_ref()
                    .map(|source| source.element(index, 8));
                lane.result.set_element(index, 8, (a + b + c % 2) / 2);
            }
        }),
        "v_sad_u8" => differences(op, |a, b| distance(a, b, 8)),
        "v_sad_hi_u8" => differences(op, |a, b| distance(a, b, 8) << 16),
        "v_sad_u16" => differences(op, |a, b| distance(a, b, 16)),
        "v_sad_u32" => differences(op, |a, b| distance(a, b, 32)),
        "v_msad_u8" => differences(op, masked_distance),
        "v_qsad_pk_u16_u8" => sliding(op, 4, 16, |a, b| distance(a, b, 8)),
        "v_mqsad_pk_u16_u8" => sliding(op, 4, 16, masked_distance),
        "v_mqsad_u32_u8" => sliding(op, 4, 32, masked_distance),
        name => match (
            name.starts_with("v_dot"),
            op.result_type,
            op.input_types.first(),
        ) {
            (true, _, Some(factors)) if factors.bits() != 32 => Err(Refusal::Signature),
            (true, Some(sum), Some(&factors)) if sum.is_float() => float_dot(op, sum, factors),
            (true, Some(sum), Some(&factors)) => integer_dot(op, sum, factors),
            _ => Err(Refusal::Opcode),
        },
    }
}

/// The sum of the distances between elements of so many `bits`.
fn distance(a: u32, b: u32, bits: u32) -> u64 {
    let at = |index| element(a, index, bits, false).abs_diff(element(b, index, bits, false));
    (0..32 / bits).map(at).sum()
}

/// Leaves out the bytes in which `reference` is 0.
fn masked_distance(a: u32, reference: u32) -> u64 {
    let bytes = a.to_le_bytes().into_iter().zip(reference.to_le_bytes());
    let counted = bytes.filter(|(_, reference)| *reference != 0);
    counted
        .map(|(a, reference)| u64::from(a.abs_diff(reference)))
        .sum()
}

fn differences(op: &mut Operation<'_>, distance: fn(u32, u32) -> u64) -> Translated {
    sliding(op, 1, 32, distance)
}

/// Each of `count` sums of `bits` bits starts a byte further up the first source.
fn sliding(
    op: &mut Operation<'_>,
    count: u32,
    bits: u32,
    distance: fn(u32, u32) -> u64,
) -> Translated {
    let most = if op.claim("clamp") {
        (1 << bits) - 1
    } else {
        u64::MAX
    };
    op.each_lane(move |lane| {
        for index in 0..count {
            let window = (lane.sources[0].get() >> (8 * index)) as u32;
            let sum = lane.sources[2].element(index, bits) + distance(window, lane.word(1));
            lane.result.set_element(index, bits, sum.min(most));
        }
    })
}

/// The first two sources, with their halves as `op_sel` and `neg` leave them.
fn factors(lane: &Lane, [low, high]: [Selection; 2]) -> [u32; 2] {
    [0, 1].map(|index| low.of(index, lane.word(index)) | high.of(index, lane.word(index)) << 16)
}

fn integer_dot(op: &mut Operation<'_>, sum: Type, ty: Type) -> Translated {
    let selections = Selection::claim(op, false);
    let is_signed = sum.kind == Kind::Signed;
    let signed_sources = match op.name.contains("_iu").then(|| op.claim_field("neg_lo")) {
        Some(Some(flags @ 0..4)) => [flags & 1 != 0, flags & 2 != 0],
        Some(_) => return Err(Refusal::Modifier("neg_lo".into())),
        None => [is_signed; 2],
    };
    let (least, greatest) = if op.claim("clamp") {
        integer::range(32, is_signed)
    } else {
        (i64::MIN, i64::MAX)
    };
    op.each_lane(move |lane| {
        let words = factors(lane, selections);
        let factor = |source: usize, index| {
            element(
                words[source],
                index,
                ty.element_bits,
                signed_sources[source],
            )
        };
        let products: i64 = (0..ty.elements)
            .map(|index| factor(0, index) * factor(1, index))
            .sum();
        let exact = products + element(lane.word(2), 0, 32, is_signed);
        lane.result.set(exact.clamp(least, greatest) as u64);
    })
}

/// MODE has no say in rounding or in flushing.
fn float_dot(op: &mut Operation<'_>, sum: Type, ty: Type) -> Translated {
    let result = Format::of(sum).ok_or(Refusal::Signature)?;
    let formats = match op
        .name
        .strip_prefix("v_dot4_f32_")
        .and_then(|rest| rest.split_once('_'))
    {
        Some(names) => <[_; 2]>::from(names).map(|name| {
            if name == "fp8" {
                Format::FP8
            } else {
                Format::BF8
            }
        }),
        None => [Format::of(ty).ok_or(Refusal::Signature)?; 2],
    };
    let flushes_factors = op.since("gfx90a");
    let keeps_denormals = op.since("gfx12") && result == Format::F32;
    let float = move |format: Format| {
        let flushes = match format {
            Format::F32 | Format::BF16 => !keeps_denormals,
            _ => flushes_factors,
        };
        Arithmetic {
            flushes_sources: flushes,
            flushes_results: flushes,
            ..Arithmetic::nearest(format)
        }
    };
    let selections @ [low, high] = Selection::claim(op, true);
    // Beside 8-bit floats, `neg_hi` on the addend is `abs`.
    let takes_abs = high.negates(2) && ty.element_bits == 8;
    // The other entries of `op_sel` are ignored.
    op.claim_field("op_sel_rest");
    let is_on_a_grid = op.since("gfx11") && !op.since("gfx12") && result == Format::F32;
    let mut finish = Finish::claim(op);
    finish.clamps &= !op.since("gfx11");
    let epsilon = 1.0 / result.normal_bits() as f64;
    let error = (op.choice("dot_error") as i64).clamp(-4, 4) as f64 * epsilon;
    op.each_lane(move |lane| {
        let words = factors(lane, selections);
        let factor = |source: usize, index: u32| {
            float(formats[source]).read((words[source] >> (index * ty.element_bits)).into())
        };
        let pair = |index| [0, 1].map(|source| factor(source, index % ty.elements));
        let pairs @ [first, second, ..] = [0, 1, 2, 3].map(pair);
        let start = float(result).read(lane.word(2).into());
        let start = if takes_abs { start.abs() } else { start };
        let start = if low.negates(2) { -start } else { start };
        lane.result.set(if is_on_a_grid {
            result.encode(dot::on_a_grid(formats[0], [first, second], start))
        } else {
            let sum = dot::in_steps(&pairs[..ty.elements.min(4) as usize], start, error);
            let Arithmetic {
                saturates, is_ieee, ..
            } = finish.arithmetic(result, lane.mode);
            let float = Arithmetic {
                saturates,
                is_ieee,
                ..float(result)
            };
            finish.in_mode(float, lane.mode).write(
                float,
                lane.mode,
                float.keeping_denormals().convert(sum),
            )
        });
    })
}
