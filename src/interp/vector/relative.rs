//! Vector registers that are picked at run time. A source that is out of range is v0, and such a
//! destination is not written. Vega §6.6, RDNA3 §7.8, CDNA5 §3.3.2.
//!
//! For `v_movrel`, the register is copied to a temporary one, and back if it is a destination, around
//! a plain move. Under a mode that moves every operand, the code is decoded again for that mode.

use std::convert::identity;
use std::rc::Rc;

use super::bits;
use crate::codec::{Argument, Operand};
use crate::interp::frame::{Frame, Row};
use crate::interp::operation::{Operation, Refusal, Translated};
use crate::state::M0;

/// What is added to a register's number, given M0.
type Offset = fn(u32) -> u32;

const WHOLE: Offset = |m0| m0;
const LOWER: Offset = |m0| m0 & 0x3ff;
const UPPER: Offset = |m0| m0 >> 16 & 0x3ff;

/// An operand that M0 moves, and the temporary register that stands for it.
#[derive(Clone)]
struct Indexed {
    /// From the register that the text names to the last.
    rows: Rc<[Row]>,
    offset: Offset,
    stand_in: Operand<'static>,
    copy: Row,
    halves: usize,
}

pub fn translate(op: &mut Operation<'_>) -> Translated {
    let (source, result) = match op.name {
        "v_movrels_b32" => (Some(WHOLE), None),
        "v_movreld_b32" => (None, Some(WHOLE)),
        "v_movrelsd_b32" => (Some(WHOLE), Some(WHOLE)),
        "v_movrelsd_2_b32" | "v_swaprel_b32" => (Some(LOWER), Some(UPPER)),
        _ => return Err(Refusal::Opcode),
    };
    // M0 is the last source.
    let (Some(_), [input, ..], [output, ..]) = (op.inputs.pop(), &op.inputs[..], &op.outputs[..])
    else {
        return Err(Refusal::Signature);
    };
    let (input, output) = (input.operand, output.operand);
    let source = source
        .map(|offset| Indexed::fetch(op, input, offset))
        .transpose()?;
    let result = result
        .map(|offset| Indexed::fetch(op, output, offset))
        .transpose()?;
    op.inputs[0].operand = source.as_ref().map_or(input, |source| source.stand_in);
    op.outputs[0].operand = result.as_ref().map_or(output, |result| result.stand_in);
    let mut written = Vec::from_iter(result);
    if let ([first, old], [result, other]) = (&mut op.inputs[..], &mut op.outputs[..]) {
        (old.operand, other.operand) = (result.operand, first.operand);
        written.extend(source);
        bits::swap(op)?;
    } else {
        op.on_whole_operands(|op| op.ignoring_clamp().lanewise(identity::<u32>))?;
    }
    // If either side of a swap is out of range, neither is written.
    op.for_each_wave(move |frame| {
        if written.iter().all(|indexed| indexed.row(frame).is_some()) {
            written.iter().for_each(|indexed| indexed.store(frame));
        }
    });
    Ok(())
}

/// Moves each VGPR as `s_set_gpr_idx_on` or `s_set_vgpr_msb` has asked.
pub fn apply_indexing(op: &mut Operation<'_>) {
    let indexing = op.indexing();
    if indexing == 0 {
        return;
    }
    let [first, second, third, result] = if op.since("gfx1250") {
        [14, 16, 18, 12].map(|field| (indexing >> field & 3) << 8)
    } else {
        [8, 9, 10, 11].map(|flag| (indexing >> flag & 1) * (indexing & 0xff))
    };
    let count = register_count(op).into();
    let shift = |argument: &mut Argument<'_>, offset: u32, out_of_range| {
        if let Operand::Vector(register @ ..256) = argument.operand {
            let moved = u32::from(register) + offset;
            let fits = moved + argument.bits.div_ceil(32) <= count;
            argument.operand = if fits {
                Operand::Vector(moved as u16)
            } else {
                out_of_range
            };
        }
    };
    let parameters = op
        .inst
        .form
        .signature
        .iter()
        .filter(|parameter| !parameter.is_output);
    for ((input, parameter), own) in op
        .inputs
        .iter_mut()
        .zip(parameters)
        .zip([first, second, third, 0])
    {
        let offset = if parameter.name == "old" { result } else { own };
        shift(input, offset, Operand::Vector(0));
    }
    // A second VGPR is the first source, which a swap writes.
    for (output, offset) in op.outputs.iter_mut().zip([result, first]) {
        shift(output, offset, Operand::Null);
    }
}

impl Indexed {
    fn fetch(
        op: &mut Operation<'_>,
        base: Operand<'_>,
        offset: Offset,
    ) -> Result<Indexed, Refusal> {
        let Operand::Vector(base) = base else {
            return Err(base.into());
        };
        let temporary = op.temporary(1);
        let indexed = Indexed {
            rows: (base..register_count(op))
                .map(|register| op.row(register))
                .collect(),
            offset,
            stand_in: Operand::Vector(temporary),
            copy: op.row(temporary),
            halves: op.layout.halves,
        };
        let (fetched, first) = (indexed.clone(), op.row(0));
        op.for_each_wave(move |frame| {
            let from = fetched.row(frame).unwrap_or(first);
            fetched.copy_row(frame, from, fetched.copy);
        });
        Ok(indexed)
    }

    fn row(&self, frame: &Frame<'_>) -> Option<Row> {
        let offset = (self.offset)(frame.scalars[usize::from(M0)]);
        self.rows.get(offset as usize).copied()
    }

    fn store(&self, frame: &mut Frame<'_>) {
        if let Some(to) = self.row(frame) {
            self.copy_row(frame, self.copy, to);
        }
    }

    fn copy_row(&self, frame: &mut Frame<'_>, from: Row, to: Row) {
        frame
            .vectors
            .copy_within(from.0..from.0 + self.halves, to.0);
    }
}

fn register_count(op: &Operation<'_>) -> u16 {
    if op.since("gfx1250") { 1024 } else { 256 }
}
