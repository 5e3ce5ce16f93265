//! Conversions to and from floats of 8, 6 and 4 bits, and those that round stochastically.
//! RDNA4 §7.6, CDNA4 §7.3 and §12.11, CDNA5 §7.6 and §15.14.

use super::general::Lane;
use super::parts::{Part, Reading, Rest};
use crate::interp::float::small::{dithered, narrow};
use crate::interp::float::{Arithmetic, Format, INVALID, Rounding};
use crate::interp::operation::{Operation, Refusal, Translated};

/// What a name such as `v_cvt_scalef32_sr_pk8_fp4_f16` says.
#[derive(Clone, Copy)]
struct Conversion {
    to: Format,
    from: Format,
    count: u32,
    /// The source whose exponent, as an f32, is the scale.
    scale: Option<usize>,
    /// The source of random bits.
    random: Option<usize>,
    /// How many sources the values take turns to come from.
    sources: u32,
}

pub fn translate(op: &mut Operation<'_>) -> Translated {
    if op.name == "v_cvt_sr_pk_bf16_f32" {
        return op
            .ignoring_clamp()
            .lanewise(|low: u32, high: u32, random: u32| {
                low.wrapping_add(random & 0xffff) >> 16 | high.wrapping_add(random >> 16) & !0xffff
            });
    }
    let conversion = Conversion::named(op).ok_or(Refusal::Opcode)?;
    // No manual says how the others round stochastically.
    let is_defined = conversion.random.is_none() || conversion.scale.is_none();
    match (conversion.to.bits(), conversion.from.bits()) {
        (_, ..=8) => widen(op, conversion),
        (..=8, _) if is_defined => shrink(op, conversion),
        _ => Err(Refusal::Opcode),
    }
}

impl Conversion {
    fn named(op: &Operation<'_>) -> Option<Conversion> {
        let mut words = op.name.strip_prefix("v_cvt_")?.split('_');
        let (from, to) = (
            format(op, words.next_back()?)?,
            format(op, words.next_back()?)?,
        );
        let (mut count, mut is_scaled, mut is_stochastic) = (1, false, false);
        for word in words {
            match word {
                "scalef32" => is_scaled = true,
                "sr" => is_stochastic = true,
                "pk" => count = 2,
                "2xpk16" => count = 32,
                _ => count = word.strip_prefix("pk")?.parse().ok()?,
            }
        }
        let sources = (count * from.bits()).div_ceil(op.input_types.first()?.bits());
        (1..=2).contains(&sources).then_some(Conversion {
            to,
            from,
            count,
            scale: is_scaled.then_some(sources as usize + usize::from(is_stochastic)),
            random: is_stochastic.then_some(sources as usize),
            sources,
        })
    }

    fn source(self, lane: &Lane, index: u32) -> u64 {
        let source = &lane.sources[(index % self.sources) as usize];
        source.element(index / self.sources, self.from.bits())
    }

    /// The power of two that the scale is, or `None` if it is a NaN.
    fn power(self, lane: &Lane) -> Option<i32> {
        match self.scale.map(|source| lane.word(source) >> 23 & 0xff) {
            Some(0xff) => None,
            Some(exponent) => Some(exponent as i32 - 127),
            None => Some(0),
        }
    }
}

fn format(op: &Operation<'_>, name: &str) -> Option<Format> {
    let is_cdna3 = op.since("gfx942") && !op.since("gfx950");
    Some(match name {
        "f32" => Format::F32,
        "f16" => Format::F16,
        "bf16" => Format::BF16,
        "fp8" if is_cdna3 => Format::CDNA3_FP8,
        "bf8" if is_cdna3 => Format::CDNA3_BF8,
        "fp8" => Format::FP8,
        "bf8" => Format::BF8,
        "fp6" => Format::FP6,
        "bf6" => Format::BF6,
        "fp4" => Format::FP4,
        _ => return None,
    })
}

/// The values may be a byte or a half of their register, which the low bits of `op_sel` pick.
fn widen(op: &mut Operation<'_>, conversion: Conversion) -> Translated {
    let Conversion {
        to, from, count, ..
    } = conversion;
    let bits = count * from.bits();
    let selector = op.claim_field("byte_sel").or(op.claim_field("op_sel_rest"));
    if let (Some(selector @ 1..), 8 | 16) = (selector, bits) {
        op.reread(0, Reading::of(Part::nth(selector % (32 / bits), bits)))?;
    }
    op.each_lane(move |lane| {
        let float = Arithmetic {
            saturates: Arithmetic::in_mode(to, lane.mode).saturates,
            ..Arithmetic::nearest(to)
        };
        for index in 0..count {
            let value = from.decode(conversion.source(lane, index));
            let scaled = match conversion.power(lane) {
                Some(power) if !value.is_nan() => float.scale(value, power),
                _ => INVALID,
            };
            lane.result
                .set_element(index, to.bits(), float.write(scaled));
        }
    })
}

/// The result may be a byte or a half of its register, which the high bits of `op_sel` pick.
fn shrink(op: &mut Operation<'_>, conversion: Conversion) -> Translated {
    let Conversion {
        to, from, count, ..
    } = conversion;
    let bits = count * to.bits();
    let is_part = bits < op.result_type.map_or(0, |ty| ty.bits());
    let placement = is_part.then(|| {
        let byte = op.claim_field("op_sel_rest").map(|rest| rest >> 2);
        let byte = op.claim_field("byte_sel").or(byte).unwrap_or(0);
        op.redirect(0, Part::nth(byte * 8 / bits, bits), Rest::Kept)
    });
    // The manuals saturate an infinity too, which gfx1201 does not.
    let saturates_infinity = !op.since("gfx12");
    op.each_lane(move |lane| {
        let float = Arithmetic::in_mode(from, lane.mode);
        for index in 0..count {
            let value = float.read(conversion.source(lane, index));
            let (value, rounding) = match conversion.random {
                Some(random) => (dithered(to, value, lane.word(random)), Rounding::TowardZero),
                None => (value, Rounding::NearestEven),
            };
            let (value, power) = conversion
                .power(lane)
                .map_or((INVALID, 0), |power| (value, -power));
            let saturates = Arithmetic::in_mode(to, lane.mode).saturates
                && (saturates_infinity || value.is_finite());
            lane.result.set_element(
                index,
                to.bits(),
                narrow(to, value, power, rounding, saturates),
            );
        }
    })?;
    placement.map_or(Ok(()), |placement| op.place(placement))
}
