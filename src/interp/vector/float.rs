//! Float opcodes in each lane. What they compute is in [`crate::interp::float`].

use std::rc::Rc;

use super::general::{General, Lane};
use super::parts::{Part, Reading};
use super::shortcut;
use crate::interp::float::{Format, Formula, division, stem};
use crate::interp::operation::{Operation, Refusal, Translated};

pub fn translate(op: &mut Operation<'_>) -> Translated {
    let byte = op.name.strip_prefix("v_cvt_f32_ubyte");
    match byte.and_then(|digit| digit.parse().ok()) {
        Some(byte @ 0..4) => {
            op.reread(0, Reading::of(Part::nth(byte, 8)))?;
            by_stem(op, "cvt")
        }
        _ => by_stem(op, stem(op.name)),
    }
}

pub fn by_stem(op: &mut Operation<'_>, stem: &str) -> Translated {
    let formula = Formula::new(op, stem)?;
    if stem == "div_scale" {
        return scale_for_division(op, formula);
    }
    let is_unmodified = formula.is_unmodified();
    let evaluate =
        move |lane: &mut Lane| lane.result.set(formula.evaluate(lane.mode, lane.values()));
    let exact = General::new(op, Rc::new(evaluate))?;
    if !(is_unmodified && shortcut::emit(op, stem, &exact)) {
        exact.emit(op);
    }
    Ok(())
}

fn scale_for_division(op: &mut Operation<'_>, formula: Formula) -> Translated {
    let format = op.result_type.and_then(Format::of);
    let format = format.ok_or(Refusal::Signature)?;
    op.each_lane(move |lane| {
        let values @ [_, denominator, numerator, _] = formula.read(lane.mode, lane.values());
        lane.flag = division::changes_quotient(format, denominator, numerator);
        lane.result.set(formula.of_values(lane.mode, values));
    })
}
