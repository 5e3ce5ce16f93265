//! MODE, and the few other hardware registers that compiled code names. Vega §5.8, RDNA3 §3.4.

use crate::interp::frame::{Failure, Frame, Status, ZERO};
use crate::interp::operation::{Operation, Refusal, Translated};
use crate::interp::position::SKIPS_VECTORS;
use crate::interp::scalar::operand::{Destination, Source};
use crate::state::{FLAT_SCRATCH, MODE, PRIVATE_APERTURE, SHARED_APERTURE};

/// The bits of MODE that each generation defines. The nearest generation comes first.
const MODE_BITS: [(&str, u32); 7] = [
    ("gfx1250", 0x0f8f_f0ff),
    ("gfx12", 0x0980_00ff),
    ("gfx11", 0x08bf_ffff),
    ("gfx10", 0x089f_ffff),
    ("gfx9", 0xff9f_ffff),
    ("gfx8", 0xf807_ffff),
    ("gfx6", 0xf007_ffff),
];

/// Some bits of a register, which is a word of the frame or else a constant.
#[derive(Clone, Copy)]
struct Bits {
    word: u8,
    constant: u32,
    low: u32,
    mask: u32,
    writable: u32,
}

pub fn translate(op: &mut Operation<'_>) -> Translated {
    match op.name {
        "s_getreg_b32" => {
            let [selector] = op.scalar_sources()?;
            let [result]: [Destination; 1] = op.scalar_destinations()?;
            with_bits(op, selector, move |bits, frame| {
                result.write_word(frame, bits.read(frame));
            })
        }
        "s_setreg_b32" | "s_setreg_imm32_b32" => {
            let [selector, value] = op.scalar_sources()?;
            with_bits(op, selector, move |bits, frame| {
                bits.write(frame, value.read(frame) as u32);
            })
        }
        "s_round_mode" => set_mode(op, Bits::of_mode(0xf), |[value]| value),
        "s_denorm_mode" => set_mode(op, Bits::of_mode(0xf0), |[value]| value),
        "s_setvskip" => set_mode(op, Bits::of_mode(SKIPS_VECTORS), |[bits, index]| {
            bits >> (index % 32)
        }),
        _ => Err(Refusal::Opcode),
    }
}

fn set_mode<const N: usize>(
    op: &mut Operation<'_>,
    bits: Bits,
    value: fn([u32; N]) -> u32,
) -> Translated {
    let sources = op.scalar_sources::<N>()?;
    op.for_each_wave(move |frame| {
        bits.write(frame, value(sources.map(|it| it.read(frame) as u32)));
    });
    Ok(())
}

fn with_bits(
    op: &mut Operation<'_>,
    selector: Source,
    action: impl Fn(Bits, &mut Frame<'_>) + 'static,
) -> Translated {
    let selector = selector.as_constant().ok_or(Refusal::Signature)?;
    let bits = Bits::selected(op, selector as u32 & 0xffff);
    op.for_each_wave(move |frame| match bits {
        Some(bits) => action(bits, frame),
        None => frame.status = Status::Failed(Failure::Unmodelled("this hardware register")),
    });
    Ok(())
}

impl Bits {
    fn of_mode(mask: u32) -> Bits {
        Bits {
            word: MODE,
            constant: 0,
            low: mask.trailing_zeros(),
            mask,
            writable: mask,
        }
    }

    fn selected(op: &Operation<'_>, selector: u32) -> Option<Bits> {
        let (id, low, size) = (selector & 0x3f, selector >> 6 & 0x1f, (selector >> 11) + 1);
        let (word, constant, writable) = match id {
            1 => (
                MODE,
                0,
                MODE_BITS.iter().find(|(name, _)| op.since(name))?.1,
            ),
            // SH_MEM_BASES, where older compilers look for the apertures.
            15 if op.since("gfx9") && !op.since("gfx12") => {
                let bases = SHARED_APERTURE >> 32 | PRIVATE_APERTURE >> 48;
                (ZERO, bases as u32, 0)
            }
            // From GFX11 on, only a trap handler may move scratch.
            20 | 21 if op.since("gfx10") => {
                let writable = if op.since("gfx11") { 0 } else { u32::MAX };
                (FLAT_SCRATCH + (id - 20) as u8, 0, writable)
            }
            // IB_STS2: the wave is in no cluster.
            28 if op.since("gfx1250") => (ZERO, 0, 0),
            _ => return None,
        };
        Some(Bits {
            word,
            constant,
            low,
            mask: u32::MAX >> (32 - size) << low,
            writable,
        })
    }

    fn read(self, frame: &Frame<'_>) -> u32 {
        ((frame.word(self.word) | self.constant) & self.mask) >> self.low
    }

    fn write(self, frame: &mut Frame<'_>, value: u32) {
        if self.writable != 0 {
            let kept = frame.word(self.word) & !self.mask;
            frame.set_word(
                self.word,
                kept | value << self.low & self.mask & self.writable,
            );
        }
    }
}
