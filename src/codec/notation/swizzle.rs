//! The offset of `ds_swizzle_b32`, which says what lane each lane reads. Vega §12.13.1.

use super::Notation;
use crate::codec::draft::Draft;
use crate::codec::inst::Inst;
use crate::codec::options::Options;
use crate::codec::print::push_decimal;
use crate::codec::scanner::{Parsed, Scanner};
use crate::spec::Result;

const QUAD_MODE: u32 = 0x8000;
const ROTATE_MODE: u32 = 0xc000;
const FFT_MODE: u32 = 0xe000;
/// Lanes are numbered within groups of 32.
const LANE_BITS: u32 = 5;
const LAST_LANE: u32 = 31;

/// `offset:swizzle(SWAP,4)`. A value that no pattern spells exactly is a number.
#[derive(Debug)]
pub struct Swizzle {
    has_rotate_and_fft: bool,
}

/// Below `QUAD_MODE`, a lane reads lane `(own & and | or) ^ xor`.
#[derive(Clone, Copy)]
struct Masks {
    and: u32,
    or: u32,
    xor: u32,
}

/// What a letter of `BITMASK_PERM` does to one bit of the lane: clear, set, preserve or invert.
const LETTERS: [(u8, u32); 4] = [
    (b'0', Masks::value(0, 0, 0)),
    (b'1', Masks::value(0, 1, 0)),
    (b'p', Masks::value(1, 0, 0)),
    (b'i', Masks::value(1, 0, 1)),
];

impl Masks {
    const fn value(and: u32, or: u32, xor: u32) -> u32 {
        and | or << LANE_BITS | xor << (2 * LANE_BITS)
    }

    fn of(value: u32) -> Masks {
        let [and, or, xor] = [0, 1, 2].map(|index| value >> (index * LANE_BITS) & LAST_LANE);
        Masks { and, or, xor }
    }
}

impl Swizzle {
    pub fn read(options: &Options<'_>) -> Result<Self> {
        let has_rotate_and_fft = options.flag("rotate_and_fft")?;
        Ok(Swizzle { has_rotate_and_fft })
    }

    fn parse_pattern(&self, text: &mut Scanner<'_>) -> Parsed<u32> {
        Ok(if text.eat_phrase("QUAD_PERM") {
            (0..4).try_fold(QUAD_MODE, |value, lane| {
                Ok(value | argument(text, 3)? << (2 * lane))
            })?
        } else if text.eat_phrase("BITMASK_PERM") {
            parse_letters(text)?
        } else if text.eat_phrase("SWAP") {
            Masks::value(LAST_LANE, 0, group_size(text, 1, 16)?)
        } else if text.eat_phrase("REVERSE") {
            Masks::value(LAST_LANE, 0, group_size(text, 2, 32)? - 1)
        } else if text.eat_phrase("BROADCAST") {
            let last = group_size(text, 2, 32)? - 1;
            Masks::value(LAST_LANE - last, argument(text, last)?, 0)
        } else if self.has_rotate_and_fft && text.eat_phrase("ROTATE") {
            let direction = argument(text, 1)?;
            ROTATE_MODE | Masks::value(0, argument(text, LAST_LANE)?, direction)
        } else if self.has_rotate_and_fft && text.eat_phrase("FFT") {
            FFT_MODE | argument(text, LAST_LANE)?
        } else {
            return Err(text.reject("the target has no such swizzle"));
        })
    }
}

impl Notation for Swizzle {
    fn effect(&self, value: u32) -> u32 {
        let Masks { and, or, xor } = Masks::of(value);
        let kept = and & !or;
        match value {
            ..QUAD_MODE => Masks::value(kept, (or ^ xor) & !kept, xor & kept),
            FFT_MODE.. if self.has_rotate_and_fft => FFT_MODE | and,
            ROTATE_MODE.. if self.has_rotate_and_fft => {
                ROTATE_MODE | Masks::value(and, or, xor & 1)
            }
            _ => value & (QUAD_MODE | 0xff),
        }
    }

    fn print(&self, value: u32, _: &Inst<'_>, out: &mut String) {
        out.push_str("offset:");
        let Masks { and, or, xor } = Masks::of(value);
        let (is_masked, group) = (value < QUAD_MODE, LAST_LANE + 1 - and);
        let only_flips = is_masked && and == LAST_LANE && or == 0;
        if value & !0xff == QUAD_MODE {
            let lanes = [0, 2, 4, 6].map(|shift| value >> shift & 3);
            print_pattern("QUAD_PERM", &lanes, out);
        } else if self.has_rotate_and_fft && value == FFT_MODE | and {
            print_pattern("FFT", &[and], out);
        } else if self.has_rotate_and_fft && value == ROTATE_MODE | Masks::value(0, or, xor & 1) {
            print_pattern("ROTATE", &[xor & 1, or], out);
        } else if only_flips && xor.is_power_of_two() {
            print_pattern("SWAP", &[xor], out);
        } else if only_flips && xor > 0 && (xor + 1).is_power_of_two() {
            print_pattern("REVERSE", &[xor + 1], out);
        } else if is_masked && group > 1 && group.is_power_of_two() && or < group && xor == 0 {
            print_pattern("BROADCAST", &[group, or], out);
        } else if is_masked && and & or == 0 && xor & !and == 0 {
            print_letters(value, out);
        } else {
            push_decimal(out, value.into());
        }
    }

    fn parse(&self, text: &mut Scanner<'_>, _: &mut Draft<'_>) -> Parsed<Option<u32>> {
        if !text.eat_keyword("offset", b':') {
            return Ok(None);
        }
        if !text.eat_keyword("swizzle", b'(') {
            return Ok(Some(text.integer_in(0, 0xffff)? as u32));
        }
        let value = self.parse_pattern(text)?;
        text.expect(b')')?;
        Ok(Some(value))
    }
}

fn print_pattern(name: &str, arguments: &[u32], out: &mut String) {
    out.extend(["swizzle(", name]);
    for &argument in arguments {
        out.push(',');
        push_decimal(out, argument.into());
    }
    out.push(')');
}

fn print_letters(value: u32, out: &mut String) {
    out.push_str("swizzle(BITMASK_PERM,\"");
    for bit in (0..LANE_BITS).rev() {
        let masks = value >> bit & Masks::value(1, 1, 1);
        let letter = LETTERS.iter().find(|(_, known)| *known == masks);
        out.extend(letter.map(|&(letter, _)| char::from(letter)));
    }
    out.push_str("\")");
}

fn parse_letters(text: &mut Scanner<'_>) -> Parsed<u32> {
    text.expect(b',')?;
    text.expect(b'"')?;
    let (start, letters) = (*text, text.word());
    let value = letters.bytes().try_fold(0, |value: u32, letter| {
        let (_, masks) = LETTERS.iter().find(|(known, _)| *known == letter)?;
        Some(value << 1 | masks)
    });
    let value = value.filter(|_| letters.len() == LANE_BITS as usize);
    let value = value.ok_or_else(|| start.reject("expected five of `0`, `1`, `p` and `i`"))?;
    text.expect(b'"')?;
    Ok(value)
}

fn argument(text: &mut Scanner<'_>, most: u32) -> Parsed<u32> {
    text.expect(b',')?;
    Ok(text.integer_in(0, most.into())? as u32)
}

fn group_size(text: &mut Scanner<'_>, least: i64, most: i64) -> Parsed<u32> {
    text.expect(b',')?;
    let (start, size) = (*text, text.integer_in(least, most)? as u32);
    if !size.is_power_of_two() {
        return Err(start.reject("expected a power of two"));
    }
    Ok(size)
}
