//! A pixel shader's input, as interpolation names it.

use super::Notation;
use crate::codec::draft::Draft;
use crate::codec::inst::Inst;
use crate::codec::print::push_decimal;
use crate::codec::scanner::{Parsed, Scanner};

const PREFIX: &str = "attr";
const CHANNELS: [&str; 4] = [".x", ".y", ".z", ".w"];

/// `attr3.y`. The channel is in the two lowest bits.
#[derive(Debug)]
pub struct Attribute;

impl Notation for Attribute {
    fn print(&self, value: u32, _: &Inst<'_>, out: &mut String) {
        out.push_str(PREFIX);
        push_decimal(out, (value >> 2).into());
        out.push_str(CHANNELS[value as usize & 3]);
    }

    fn parse(&self, text: &mut Scanner<'_>, _: &mut Draft<'_>) -> Parsed<Option<u32>> {
        let (start, word) = (*text, text.peek_word());
        let digits = match word.split_at_checked(PREFIX.len()) {
            Some((prefix, digits)) if prefix.eq_ignore_ascii_case(PREFIX) => digits,
            _ => return Ok(None),
        };
        text.skip(word.len());
        let channel = CHANNELS.iter().position(|name| text.eat_phrase(name));
        match (digits.parse::<u16>(), channel) {
            (Ok(number), Some(channel)) => Ok(Some(u32::from(number) << 2 | channel as u32)),
            _ => Err(start.reject("expected an attribute and its channel, such as `attr3.x`")),
        }
    }
}
