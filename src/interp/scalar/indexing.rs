//! Scalar registers that M0 picks, and the modes that move the operands of vector instructions.
//! Vega §3.6.1, §6.6 and §12.3, RDNA3 §3.3.1.4, CDNA5 §3.3.2.3.

use super::operand::{Destination, Source};
use crate::codec::{Argument, Operand};
use crate::interp::frame::{Frame, ZERO};
use crate::interp::integer::insert;
use crate::interp::operation::{Operation, Refusal, Translated};
use crate::state::{M0, MODE, VCC};

const INDEXING_IS_ON: u32 = 1 << 27;

/// The registers that an operand and an offset can name.
#[derive(Clone, Copy)]
struct Indexed {
    base: u8,
    words: u8,
    /// One past the last.
    end: u8,
}

pub fn translate(op: &mut Operation<'_>) -> Translated {
    match op.name {
        "s_movrels_b32" | "s_movrels_b64" => move_relative(op, Some(|m0| m0), None),
        "s_movreld_b32" | "s_movreld_b64" => move_relative(op, None, Some(|m0| m0)),
        "s_movrelsd_2_b32" => move_relative(op, Some(|m0| m0 & 0x3ff), Some(|m0| m0 >> 16 & 0x3ff)),
        "s_set_gpr_idx_on" => {
            set_field(op, Source::constant(u64::MAX), MODE, INDEXING_IS_ON);
            let [index, operands] = op.scalar_sources()?;
            set_field(op, index, M0, 0xff);
            set_field(op, operands, M0, 0xf000);
            Ok(())
        }
        "s_set_gpr_idx_off" => {
            set_field(op, Source::constant(0), MODE, INDEXING_IS_ON);
            Ok(())
        }
        "s_set_gpr_idx_idx" => op
            .scalar_sources()
            .map(|[index]| set_field(op, index, M0, 0xff)),
        "s_set_gpr_idx_mode" => op
            .scalar_sources()
            .map(|[operands]| set_field(op, operands, M0, 0xf000)),
        "s_set_vgpr_msb" => {
            let [banks] = op.scalar_sources()?;
            let banks = banks.as_constant().ok_or(Refusal::Signature)? as u8;
            // MODE has the destination's bits below the sources', and the operand above them.
            set_field(
                op,
                Source::constant(banks.rotate_left(2).into()),
                MODE,
                0xff << 12,
            );
            Ok(())
        }
        _ => Err(Refusal::Opcode),
    }
}

/// What follows must be decoded for the new mode.
fn set_field(op: &mut Operation<'_>, value: Source, register: u8, field: u32) {
    op.for_each_wave(move |frame| {
        let bits = (value.read(frame) as u32) << field.trailing_zeros();
        let register = &mut frame.scalars[usize::from(register)];
        *register = insert(field, bits, *register);
    });
    op.end_block();
}

/// Each offset is a function of M0. A source that is out of range is s0, or from GFX11 on zero, and
/// such a destination is not written.
fn move_relative(
    op: &mut Operation<'_>,
    source_offset: Option<fn(u32) -> u32>,
    result_offset: Option<fn(u32) -> u32>,
) -> Translated {
    let (&[input], &[output]) = (&op.inputs[..], &op.outputs[..]) else {
        return Err(Refusal::Signature);
    };
    let (source, result) = (Source::new(&input, op)?, Destination::new(&output)?);
    let indexed = |argument, offset| Ok::<_, Refusal>((Indexed::new(op, argument)?, offset));
    let from = source_offset
        .map(|offset| indexed(input, offset))
        .transpose()?;
    let to = result_offset
        .map(|offset| indexed(output, offset))
        .transpose()?;
    let stand_in = if op.since("gfx11") { [ZERO; 2] } else { [0, 1] };
    op.for_each_wave(move |frame| {
        let m0 = frame.scalars[usize::from(M0)];
        let source = from.map_or(source, |(indexed, offset)| {
            let first = indexed.first(offset(m0));
            Source::words(first.map_or(stand_in, |first| [first, first + 1]))
        });
        let value = source.read(frame);
        match to {
            Some((indexed, offset)) => indexed.write(frame, offset(m0), value),
            None => result.write(frame, value),
        }
    });
    Ok(())
}

impl Indexed {
    fn new(op: &Operation<'_>, argument: Argument<'_>) -> Result<Indexed, Refusal> {
        let end = match () {
            () if op.since("gfx10") => VCC + 2,
            () if op.since("gfx8") => 102,
            () => 104,
        };
        let words = (argument.bits / 32) as u8;
        match argument.operand {
            Operand::Scalar(base) if base < end => Ok(Indexed { base, words, end }),
            _ => Err(Refusal::Operand(
                "an indexed register that is no SGPR".into(),
            )),
        }
    }

    /// A pair starts at an even register.
    fn first(self, offset: u32) -> Option<u8> {
        let first = u8::try_from(offset).ok()?.checked_add(self.base)?;
        (first < self.end).then_some(first - first % self.words)
    }

    fn write(self, frame: &mut Frame<'_>, offset: u32, value: u64) {
        let Some(first) = self.first(offset) else {
            return;
        };
        for word in 0..self.words {
            frame.scalars[usize::from(first + word)] = (value >> (32 * word)) as u32;
        }
    }
}
