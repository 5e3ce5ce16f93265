//! The operands of R600's ALU instructions. Each field is a selector above two bits of channel.

use std::fmt::Write;

use super::Notation;
use super::choice::{eat_name, name_of};
use crate::codec::draft::Draft;
use crate::codec::field::Field;
use crate::codec::inst::{Inst, Operand};
use crate::codec::options::Options;
use crate::codec::print::push_decimal;
use crate::codec::scanner::{Parsed, Scanner};
use crate::spec::{Name, Result};

const CHANNELS: [&str; 4] = [".X", ".Y", ".Z", ".W"];
const REGISTERS: u32 = 128;
const CONSTANT_CACHES: [(&str, u32); 4] = [("KC0", 128), ("KC1", 160), ("KC2", 256), ("KC3", 288)];
const CACHED_CONSTANTS: u32 = 32;

fn print_register(value: u32, out: &mut String) {
    out.push('T');
    push_decimal(out, (value >> 2).into());
    out.push_str(CHANNELS[value as usize & 3]);
}

fn parse_channel(text: &mut Scanner<'_>) -> Parsed<u32> {
    let channel = CHANNELS.iter().position(|name| text.eat_phrase(name));
    Ok(channel.ok_or_else(|| text.reject("expected .X, .Y, .Z or .W"))? as u32)
}

fn parse_register(text: &mut Scanner<'_>) -> Parsed<Option<u32>> {
    let word = text.peek_word();
    let Some(Ok(index)) = word.strip_prefix(['T', 't']).map(str::parse::<u32>) else {
        return Ok(None);
    };
    if index >= REGISTERS {
        return Err(text.reject("the last register is T127 (register-range)"));
    }
    text.skip(word.len());
    Ok(Some(index << 2 | parse_channel(text)?))
}

/// `T1.X`, `KC0[2].Y`, or a name from the spec.
#[derive(Debug)]
pub struct Source {
    /// A source with one name for all channels is listed under channel X.
    names: Vec<(Name, u32)>,
    /// The values of the inline constants, by their names.
    values: Vec<(Name, u32)>,
    /// `literal.x`
    first_literal: u32,
}

impl Source {
    pub fn read(options: &Options<'_>) -> Result<Self> {
        Ok(Source {
            names: options.names("names")?,
            values: options.names("values")?,
            first_literal: options.number("literals")?.unwrap_or(0),
        })
    }

    fn name(&self, value: u32) -> Option<&str> {
        name_of(&self.names, value).or_else(|| name_of(&self.names, value & !3))
    }
}

fn cached_constant(value: u32) -> Option<(&'static str, u32)> {
    CONSTANT_CACHES.iter().find_map(|&(name, first)| {
        let index = (value >> 2).checked_sub(first)?;
        (index < CACHED_CONSTANTS).then_some((name, index))
    })
}

impl Notation for Source {
    fn print(&self, value: u32, _: &Inst<'_>, out: &mut String) {
        if value >> 2 < REGISTERS {
            print_register(value, out);
        } else if let Some((cache, index)) = cached_constant(value) {
            out.extend([cache, "["]);
            push_decimal(out, index.into());
            out.extend(["]", CHANNELS[value as usize & 3]]);
        } else {
            out.push_str(self.name(value).unwrap_or("/*reserved*/"));
        }
    }

    fn parse(&self, text: &mut Scanner<'_>, _: &mut Draft<'_>) -> Parsed<Option<u32>> {
        if let Some((_, first)) = CONSTANT_CACHES
            .iter()
            .find(|(name, _)| text.eat_keyword(name, b'['))
        {
            let index = text.integer_in(0, i64::from(CACHED_CONSTANTS) - 1)? as u32;
            text.expect(b']')?;
            return Ok(Some((first + index) << 2 | parse_channel(text)?));
        }
        Ok(parse_register(text)?.or_else(|| eat_name(&self.names, text)))
    }

    fn canonical(&self, value: u32, _: &Inst<'_>) -> Option<u32> {
        if value >> 2 < REGISTERS || cached_constant(value).is_some() {
            return Some(value);
        }
        [value, value & !3]
            .into_iter()
            .find(|value| name_of(&self.names, *value).is_some())
    }

    fn operand<'a>(&'a self, value: u32, inst: &Inst<'a>) -> Operand<'a> {
        if value >> 2 < REGISTERS {
            return Operand::Vector(value as u16);
        }
        if value & !3 == self.first_literal {
            return Operand::Constant(inst.group_literal(value & 3).into());
        }
        let name = self.name(value).unwrap_or("the constant cache");
        match self.values.iter().find(|(known, _)| known == name) {
            Some((_, bits)) => Operand::Constant((*bits).into()),
            None => Operand::Unmodelled(name),
        }
    }

    fn group_literal(&self, value: u32) -> Option<u32> {
        (value & !3 == self.first_literal).then_some(value & 3)
    }
}

/// `T1.X`
#[derive(Debug)]
pub struct Destination {
    write: Option<Field>,
}

impl Destination {
    pub fn read(options: &Options<'_>) -> Result<Self> {
        let write = options.field("write")?;
        Ok(Destination { write })
    }
}

impl Notation for Destination {
    fn print(&self, value: u32, _: &Inst<'_>, out: &mut String) {
        print_register(value, out);
    }

    fn parse(&self, text: &mut Scanner<'_>, _: &mut Draft<'_>) -> Parsed<Option<u32>> {
        parse_register(text)
    }

    fn operand<'a>(&'a self, value: u32, inst: &Inst<'a>) -> Operand<'a> {
        match &self.write {
            Some(write) if write.get(&inst.words) == 0 => Operand::Null,
            _ => Operand::Vector(value as u16),
        }
    }
}

/// `2(2.802597e-45)`: the bits as an integer, and then as a float for the reader.
#[derive(Debug)]
pub struct Literal;

impl Notation for Literal {
    fn print(&self, value: u32, _: &Inst<'_>, out: &mut String) {
        let float = f32::from_bits(value);
        let scientific = format!("{:.6e}", f64::from(float));
        let parts = scientific.split_once('e');
        let exponent = parts.and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)));
        let _ = match exponent {
            Some((digits, power)) => write!(out, "{}({digits}e{power:+03})", value as i32),
            None if float.is_nan() => write!(out, "{}(nan)", value as i32),
            None => write!(out, "{}({})", value as i32, scientific.to_uppercase()),
        };
    }

    fn parse(&self, text: &mut Scanner<'_>, _: &mut Draft<'_>) -> Parsed<Option<u32>> {
        let value = text.integer_in(i32::MIN.into(), u32::MAX.into())?;
        if text.eat(b'(') {
            text.skip(
                text.peek_while(|b| b.is_ascii_alphanumeric() || b"+-.".contains(&b))
                    .len(),
            );
            text.expect(b')')?;
        }
        Ok(Some(value as u32))
    }
}
