//! Operands that are part of a register, or whose sign is changed: halves, SDWA, `abs` and `neg`.
//! Vega §13.3.7, RDNA3 §7.2.2.1 and §7.4.

use std::hint::select_unpredictable;
use std::mem::take;

use smallvec::SmallVec;

use super::dpp;
use super::input::row_of;
use super::output::result_row;
use crate::codec::{Argument, Operand};
use crate::interp::operation::{Operation, Refusal, Translated, implied};

/// A run of bits in a register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Part {
    pub offset: u32,
    pub bits: u32,
}

/// How a word of a source is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Reading {
    part: Part,
    is_signed: bool,
    cleared: u32,
    flipped: u32,
}

/// What becomes of the bits of a register that a result does not fill.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rest {
    Cleared,
    /// Those above it take its sign, and those below are cleared.
    SignExtended,
    Kept,
}

/// A result on its way from a temporary register to a part of its destination.
pub struct Placement<'a> {
    from: u16,
    to: Argument<'a>,
    part: Part,
    rest: Rest,
}

impl Part {
    pub const WHOLE: Part = Part::nth(0, 32);

    pub const fn nth(index: u32, bits: u32) -> Part {
        let offset = index * bits;
        Part { offset, bits }
    }

    fn of_sdwa(selector: u32) -> Result<Part, Refusal> {
        match selector {
            0..4 => Ok(Part::nth(selector, 8)),
            4..6 => Ok(Part::nth(selector - 4, 16)),
            6 => Ok(Part::WHOLE),
            _ => Err(Refusal::Signature),
        }
    }

    /// Its bits of `value`, at the bottom of a word.
    #[inline(always)]
    fn of(self, value: u32, is_signed: bool) -> u32 {
        let unused = u32::BITS - self.bits;
        let top = value << (unused - self.offset);
        select_unpredictable(is_signed, (top as i32 >> unused) as u32, top >> unused)
    }
}

impl Reading {
    const PLAIN: Reading = Reading::of(Part::WHOLE);

    pub const fn of(part: Part) -> Reading {
        Reading {
            part,
            is_signed: false,
            cleared: 0,
            flipped: 0,
        }
    }

    /// `abs` comes before `neg`.
    pub fn with_signs(self, signs: u32, abs: bool, neg: bool) -> Reading {
        Reading {
            cleared: signs * u32::from(abs),
            flipped: signs * u32::from(neg),
            ..self
        }
    }

    #[inline(always)]
    fn apply(self, word: u32) -> u32 {
        self.part.of(word, self.is_signed) & !self.cleared ^ self.flipped
    }
}

impl<'a> Operation<'a> {
    /// Runs `opcode` with sources that need no more done to them, and destinations of whole
    /// registers. A 16-bit operand is the lower half of one, whatever the upper half holds.
    pub(super) fn on_whole_operands(
        &mut self,
        opcode: impl FnOnce(&mut Operation<'_>) -> Translated,
    ) -> Translated {
        dpp::move_first_source(self)?;
        let is_sdwa = self.claim("sdwa");
        for index in 0..self.inputs.len() {
            self.isolate_source(index, is_sdwa)?;
        }
        let mut placements: SmallVec<[_; 1]> = SmallVec::new();
        for index in 0..self.outputs.len() {
            placements.extend(self.isolate_result(index, is_sdwa)?);
        }
        opcode(self)?;
        placements
            .into_iter()
            .try_for_each(|placement| self.place(placement))
    }

    /// Makes a source what `reading` makes of its last word.
    pub(super) fn reread(&mut self, index: usize, reading: Reading) -> Translated {
        let input = self.inputs[index];
        let last = input.bits.div_ceil(32).saturating_sub(1) as u16;
        self.inputs[index].operand = match input.operand {
            _ if reading == Reading::PLAIN => return Ok(()),
            _ if last > 1 => return Err(Refusal::Signature),
            Operand::Constant(value) => {
                let shift = 32 * last;
                let word = reading.apply((value >> shift) as u32);
                Operand::Constant(u64::from(word) << shift | value & ((1 << shift) - 1))
            }
            _ => {
                let first = self.temporary(last + 1);
                for word in 0..=last {
                    let reading = if word == last {
                        reading
                    } else {
                        Reading::PLAIN
                    };
                    let (from, to) = (row_of(&input, word, self)?, self.row(first + word));
                    self.on_rows((from,), to, move |word: u32| reading.apply(word));
                }
                Operand::Vector(first)
            }
        };
        Ok(())
    }

    /// Sends a result to a temporary register, until it is given to [`Operation::place`].
    pub(super) fn redirect(&mut self, index: usize, part: Part, rest: Rest) -> Placement<'a> {
        let from = self.temporary(1);
        let to = std::mem::replace(&mut self.outputs[index], implied(Operand::Vector(from), 32));
        Placement {
            from,
            to,
            part,
            rest,
        }
    }

    pub(super) fn place(&mut self, placement: Placement<'_>) -> Translated {
        let Placement { part, rest, .. } = placement;
        let rows = (self.row(placement.from), row_of(&placement.to, 0, self)?);
        let to = result_row(self, &placement.to, 0)?;
        let (low, is_signed) = (Part::nth(0, part.bits), rest == Rest::SignExtended);
        let kept = match rest {
            Rest::Kept => !(low.of(u32::MAX, false) << part.offset),
            Rest::Cleared | Rest::SignExtended => 0,
        };
        self.on_rows(rows, to, move |new: u32, old: u32| {
            low.of(new, is_signed) << part.offset | old & kept
        });
        Ok(())
    }

    fn isolate_source(&mut self, index: usize, is_sdwa: bool) -> Translated {
        let selector = ["src0_sel", "src1_sel"].get(index).filter(|_| is_sdwa);
        let selector = selector.and_then(|name| self.claim_field(name));
        let abs_is_neg_hi = self.name == "v_dot2c_f32_bf16" && self.since("gfx950");
        let (ty, input) = (self.input_types.get(index), &mut self.inputs[index]);
        let signs = match (ty.map(|ty| ty.element_bits), input.bits) {
            (_, 16) => 0x8000,
            (Some(16), _) => 0x8000_8000,
            _ => 0x8000_0000,
        };
        let part = match selector {
            Some(selector) => Part::of_sdwa(selector)?,
            None if take(&mut input.high) => Part::nth(1, 16),
            None => Part::WHOLE,
        };
        let (abs, neg) = (take(&mut input.abs), take(&mut input.neg));
        let mut reading = Reading::of(part).with_signs(signs, abs, neg);
        reading.is_signed = take(&mut input.sext);
        // CDNA4 §12.7.
        if abs_is_neg_hi {
            (reading.cleared, reading.flipped) = (0, u32::from(abs) << 31 | u32::from(neg) << 15);
        }
        self.reread(index, reading)?;
        let input = &mut self.inputs[index];
        if input.bits == 16 {
            input.bits = 32;
        }
        Ok(())
    }

    fn isolate_result(
        &mut self,
        index: usize,
        is_sdwa: bool,
    ) -> Result<Option<Placement<'a>>, Refusal> {
        let output = self.outputs[index];
        if output.is_lane_mask {
            return Ok(None);
        }
        let (part, rest) = if is_sdwa && let Some(selector) = self.claim_field("dst_sel") {
            let rest = match self.claim_field("dst_unused") {
                Some(0) => Rest::Cleared,
                Some(1) => Rest::SignExtended,
                Some(2) => Rest::Kept,
                _ => return Err(Refusal::Signature),
            };
            match Part::of_sdwa(selector)? {
                Part::WHOLE => (Part::nth(0, output.bits), Rest::Cleared),
                part => (part, rest),
            }
        } else if output.bits != 16 {
            return Ok(None);
        } else if output.high || self.keeps_upper_half() {
            (Part::nth(output.high.into(), 16), Rest::Kept)
        } else {
            (Part::nth(0, 16), Rest::Cleared)
        };
        Ok((part != Part::WHOLE).then(|| self.redirect(index, part, rest)))
    }

    /// GFX8's opcodes clear it, and stay as they are on GFX9. Vega §12.12, RDNA3 §7.4.
    fn keeps_upper_half(&self) -> bool {
        // LLVM has these keep it from GFX9 on. The manuals are silent until CDNA3, which clears it.
        if matches!(self.name, "v_mac_f16" | "v_madmk_f16" | "v_madak_f16") {
            return self.since("gfx9") && !self.since("gfx942");
        }
        let is_short = matches!(self.inst.form.opcode.encoding.as_str(), "vop1" | "vop2");
        self.since("gfx10") || self.since("gfx9") && !is_short && !self.name.contains("legacy")
    }
}
