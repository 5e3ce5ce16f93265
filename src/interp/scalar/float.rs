//! Float opcodes from and to scalar registers. A 16-bit result clears the upper half of its
//! register. RDNA4 §6.8 and §7.10.

use std::mem::take;

use super::operand::{Destination, Source};
use crate::codec::{Kind, Type};
use crate::interp::float::{Formula, stem};
use crate::interp::operation::{Operation, Translated};
use crate::state::MODE;

pub fn translate(op: &mut Operation<'_>) -> Translated {
    let (stem, shift) = match stem(op.name) {
        "cvt_hi" => {
            op.input_types = [Type::scalar(Kind::Float, 16)].into_iter().collect();
            ("cvt", 16)
        }
        stem => (stem, 0),
    };
    if stem == "fmac" {
        op.also_reading_destination();
    }
    let formula = Formula::new(op, stem)?;
    let mut sources = [(Source::constant(0), 0, 0); 4];
    for (index, source) in sources.iter_mut().enumerate().take(op.inputs.len()) {
        let input = &mut op.inputs[index];
        let signs = [take(&mut input.abs), take(&mut input.neg)];
        let [cleared, flipped] = signs.map(|is_set| u64::from(is_set) << (input.bits - 1));
        *source = (Source::new(&{ *input }, op)?, cleared, flipped);
    }
    let [result]: [Destination; 1] = op.scalar_destinations()?;
    op.for_each_wave(move |frame| {
        let bits = sources
            .map(|(source, cleared, flipped)| source.read(frame) >> shift & !cleared ^ flipped);
        let mode = frame.scalars[usize::from(MODE)];
        result.write(frame, formula.evaluate(mode, bits));
    });
    Ok(())
}
