//! The directives that give bytes: numbers, strings, fills and alignment.

use super::comments::quoted_length;
use crate::codec::expression::evaluate;
use crate::codec::scanner::{Number, Parsed, Scanner};
use crate::codec::symbols::{Base, View};

/// For one directive. It keeps a mistyped count from filling the memory.
const MOST_BYTES: i64 = 1 << 24;

#[derive(Clone, Copy)]
pub enum Data {
    Integers { size: usize },
    Floats { size: usize },
    Strings { is_terminated: bool },
    Space,
    Fill,
    Align { is_power: bool, fill_size: usize },
}

impl Data {
    pub fn named(directive: &str) -> Option<Data> {
        let align = |is_power: bool, fill_size: usize| Data::Align {
            is_power,
            fill_size,
        };
        Some(match directive {
            ".byte" => Data::Integers { size: 1 },
            ".short" | ".hword" | ".2byte" | ".value" => Data::Integers { size: 2 },
            ".long" | ".int" | ".4byte" => Data::Integers { size: 4 },
            ".quad" | ".8byte" => Data::Integers { size: 8 },
            ".float" | ".single" => Data::Floats { size: 4 },
            ".double" => Data::Floats { size: 8 },
            ".ascii" => Data::Strings {
                is_terminated: false,
            },
            ".asciz" | ".string" => Data::Strings {
                is_terminated: true,
            },
            ".zero" | ".space" | ".skip" => Data::Space,
            ".fill" => Data::Fill,
            ".align" | ".balign" => align(false, 1),
            ".balignw" => align(false, 2),
            ".balignl" => align(false, 4),
            ".p2align" => align(true, 1),
            ".p2alignw" => align(true, 2),
            ".p2alignl" => align(true, 4),
            _ => return None,
        })
    }

    /// `view` is for addresses, and `text` reads constants. `no_op` pads code.
    pub fn write(
        self,
        text: &mut Scanner<'_>,
        view: &View<'_>,
        no_op: impl Fn() -> [u8; 4],
        out: &mut Vec<u8>,
    ) -> Parsed<()> {
        match self {
            Data::Integers { size } => each(text, |text| address(text, view, size, out)),
            Data::Floats { size } => each(text, |text| float(text, size, out)),
            Data::Strings { is_terminated } => each(text, |text| {
                string(text, out)?;
                out.extend(is_terminated.then_some(0));
                Ok(())
            }),
            Data::Space => {
                let count = text.integer_in(0, MOST_BYTES)?;
                let fill = if text.eat(b',') { sized(text, 1)? } else { 0 };
                repeat(fill, 1, count as usize, out);
                Ok(())
            }
            Data::Fill => {
                let count = text.integer_in(0, MOST_BYTES / 8)?;
                let size = if text.eat(b',') {
                    text.integer_in(1, 8)? as usize
                } else {
                    1
                };
                // As in llvm-mc, the value has 32 bits even where the size is larger.
                let value = if text.eat(b',') {
                    sized(text, size.min(4))? as u32
                } else {
                    0
                };
                repeat(value.into(), size, count as usize, out);
                Ok(())
            }
            Data::Align {
                is_power,
                fill_size,
            } => {
                let alignment = alignment(text, is_power)?;
                let offset = view.here.number as usize;
                let gap = offset.next_multiple_of(alignment) - offset;
                pad(text, gap, fill_size, no_op, out)
            }
        }
    }
}

fn each<'t>(
    text: &mut Scanner<'t>,
    mut item: impl FnMut(&mut Scanner<'t>) -> Parsed<()>,
) -> Parsed<()> {
    item(text)?;
    while text.eat(b',') {
        item(text)?;
    }
    Ok(())
}

fn address(text: &mut Scanner<'_>, view: &View<'_>, size: usize, out: &mut Vec<u8>) -> Parsed<()> {
    let start = *text;
    let value = evaluate(text, view)?.ok_or_else(|| start.reject("expected an integer"))?;
    let mut number = 0;
    if value.is_number() {
        number = fitted(value.number, size, &start)?;
    } else if view
        .used
        .get()
        .is_none_or(|(base, ..)| base != Base::Pending)
    {
        let used = (value.base, start.position(), text.position());
        view.used.set(Some(used));
    }
    repeat(number, size, 1, out);
    Ok(())
}

fn sized(text: &mut Scanner<'_>, size: usize) -> Parsed<i64> {
    let start = *text;
    fitted(text.integer()?, size, &start)
}

fn fitted(number: i64, size: usize, at: &Scanner<'_>) -> Parsed<i64> {
    match number >> (8 * size - 1) {
        -1..=1 => Ok(number),
        _ => Err(at.reject(format!("the value does not fit in {} bits", 8 * size))),
    }
}

fn repeat(value: i64, size: usize, count: usize, out: &mut Vec<u8>) {
    out.extend(value.to_le_bytes()[..size].repeat(count));
}

fn float(text: &mut Scanner<'_>, size: usize, out: &mut Vec<u8>) -> Parsed<()> {
    let start = *text;
    let value = match text.number()? {
        Some(Number::Float(value)) => value,
        Some(Number::Integer(value)) => value as f64,
        None => return Err(start.reject("expected a number")),
    };
    match size {
        8 if value.is_finite() => out.extend(value.to_le_bytes()),
        4 if (value as f32).is_finite() => out.extend((value as f32).to_le_bytes()),
        _ => return Err(start.reject("the value is out of range")),
    }
    Ok(())
}

fn string(text: &mut Scanner<'_>, out: &mut Vec<u8>) -> Parsed<()> {
    let rest = text.rest();
    let length = quoted_length(rest.as_bytes()).filter(|_| rest.starts_with('"'));
    let length = length.ok_or_else(|| text.reject("expected a string in double quotes"))?;
    let mut rest = &rest[1..length - 1];
    while let Some((plain, escape)) = rest.split_once('\\') {
        let (byte, after) = unescape(escape).ok_or_else(|| text.reject("a bad escape"))?;
        out.extend(plain.bytes().chain([byte]));
        rest = after;
    }
    out.extend(rest.bytes());
    text.skip(length);
    Ok(())
}

/// The byte that the text after a backslash stands for, and what follows it.
fn unescape(escape: &str) -> Option<(u8, &str)> {
    let (digits, radix, most) = match escape.strip_prefix('x') {
        Some(digits) => (digits, 16, 2),
        None => (escape, 8, 3),
    };
    let numerals = digits.chars().take(most);
    let length = numerals.take_while(|c| c.is_digit(radix)).count();
    if length > 0 {
        let byte = u8::from_str_radix(&digits[..length], radix).ok()?;
        return Some((byte, &digits[length..]));
    }
    let index = "bfnrt\"\\".find(escape.chars().next()?)?;
    Some((b"\x08\x0c\n\r\t\"\\"[index], &escape[1..]))
}

fn alignment(text: &mut Scanner<'_>, is_power: bool) -> Parsed<usize> {
    let start = *text;
    if is_power {
        return Ok(1 << text.integer_in(0, MOST_BYTES.ilog2().into())?);
    }
    let alignment = text.integer_in(0, MOST_BYTES)?.max(1) as usize;
    if !alignment.is_power_of_two() {
        return Err(start.reject("an alignment is a power of two"));
    }
    Ok(alignment)
}

/// The arguments left are an optional fill, and the most bytes that are worth it.
fn pad(
    text: &mut Scanner<'_>,
    gap: usize,
    fill_size: usize,
    no_op: impl Fn() -> [u8; 4],
    out: &mut Vec<u8>,
) -> Parsed<()> {
    let has_fill = text.eat(b',') && text.peek() != Some(b',');
    let fill = has_fill.then(|| sized(text, fill_size)).transpose()?;
    if text.eat(b',') && gap as i64 > text.integer_in(1, i64::MAX)? {
        return Ok(());
    }
    match fill {
        Some(_) if !gap.is_multiple_of(fill_size) => {
            return Err(text.reject("the gap is not a whole number of these fills"));
        }
        Some(fill) => repeat(fill, fill_size, gap / fill_size, out),
        None => {
            repeat(0, 1, gap % 4, out);
            out.extend(no_op().repeat(gap / 4));
        }
    }
    Ok(())
}
