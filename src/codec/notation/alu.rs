//! The operands of R600's ALU instructions. Each field is a selector above two bits of channel.

use std::fmt::Write;

use super::Notation;
use super::choice::{eat_name, name_of};
use super::clause::{CHANNELS, REGISTERS, parse_gpr, print_gpr};
use crate::codec::draft::Draft;
use crate::codec::field::Field;
use crate::codec::inst::{Inst, Operand};
use crate::codec::options::Options;
use crate::codec::print::push_decimal;
use crate::codec::scanner::{Parsed, Scanner};
use crate::spec::{Name, Result};

/// The entries in a constant cache, or in the interpolation parameters.
const BANK_SIZE: u32 = 32;

fn print_channel(value: u32, out: &mut String) {
    out.extend(['.', CHANNELS[value as usize & 3].into()]);
}

fn parse_channel(text: &mut Scanner<'_>) -> Parsed<u32> {
    let channel = [".X", ".Y", ".Z", ".W"]
        .iter()
        .position(|name| text.eat_phrase(name));
    Ok(channel.ok_or_else(|| text.reject("expected .X, .Y, .Z or .W"))? as u32)
}

/// `T1.X`, or `T(1 + AR.x).X` when it is relative and the index mode is 0.
#[derive(Debug)]
struct RegisterChannel {
    relative: Field,
    index_mode: Field,
}

impl RegisterChannel {
    fn read(options: &Options<'_>) -> Result<Self> {
        Ok(RegisterChannel {
            relative: options.field("relative")?.unwrap_or_default(),
            index_mode: options.field("index")?.unwrap_or_default(),
        })
    }

    fn print(&self, value: u32, inst: &Inst<'_>, out: &mut String) {
        if self.relative.get(&inst.words) == 1 && self.index_mode.get(&inst.words) == 0 {
            out.push_str("T(");
            push_decimal(out, (value >> 2).into());
            out.push_str(" + AR.x)");
        } else {
            print_gpr(value >> 2, out);
        }
        print_channel(value, out);
    }

    fn parse(&self, text: &mut Scanner<'_>, draft: &mut Draft<'_>) -> Parsed<Option<u32>> {
        let register = if text.eat_keyword("T", b'(') {
            let register = text.plain_integer_in(0, i64::from(REGISTERS) - 1)? as u32;
            if !text.eat_phrase("+ AR.x)") {
                return Err(text.reject("expected `+ AR.x)`"));
            }
            draft.set(&self.relative, 1, text)?;
            draft.set(&self.index_mode, 0, text)?;
            Some(register)
        } else {
            parse_gpr(text)?
        };
        register
            .map(|register| Ok(register << 2 | parse_channel(text)?))
            .transpose()
    }
}

/// `T1.X`, `KC0[2].Y`, or a name from the spec.
#[derive(Debug)]
pub struct Source {
    register: RegisterChannel,
    /// The first selector of each.
    banks: Vec<(Name, u32)>,
    /// A source with one name for all channels is listed under channel X.
    names: Vec<(Name, u32)>,
    /// The values of the inline constants, by their names.
    values: Vec<(Name, u32)>,
    /// `literal.x`
    first_literal: u32,
    /// The sources that take their address from the first pair of literals.
    addressed_by_literals: Vec<(Name, u32)>,
}

impl Source {
    pub fn read(options: &Options<'_>) -> Result<Self> {
        Ok(Source {
            register: RegisterChannel::read(options)?,
            banks: options.names("banks")?,
            names: options.names("names")?,
            values: options.names("values")?,
            first_literal: options.number("literals")?.unwrap_or(0),
            addressed_by_literals: options.names("direct")?,
        })
    }

    fn name(&self, value: u32) -> Option<&str> {
        name_of(&self.names, value).or_else(|| name_of(&self.names, value & !3))
    }

    fn bank_entry(&self, value: u32) -> Option<(&str, u32)> {
        self.banks.iter().find_map(|(name, first)| {
            let index = (value >> 2).checked_sub(*first)?;
            (index < BANK_SIZE).then_some((name.as_str(), index))
        })
    }
}

impl Notation for Source {
    fn print(&self, value: u32, inst: &Inst<'_>, out: &mut String) {
        if value >> 2 < REGISTERS {
            self.register.print(value, inst, out);
        } else if let Some((bank, index)) = self.bank_entry(value) {
            out.extend([bank, "["]);
            push_decimal(out, index.into());
            out.push(']');
            print_channel(value, out);
        } else {
            out.push_str(self.name(value).unwrap_or("/*reserved*/"));
        }
    }

    fn parse(&self, text: &mut Scanner<'_>, draft: &mut Draft<'_>) -> Parsed<Option<u32>> {
        let mut banks = self.banks.iter();
        if let Some((_, first)) = banks.find(|(name, _)| text.eat_keyword(name, b'[')) {
            let index = text.integer_in(0, i64::from(BANK_SIZE) - 1)? as u32;
            text.expect(b']')?;
            return Ok(Some((first + index) << 2 | parse_channel(text)?));
        }
        let register = self.register.parse(text, draft)?;
        Ok(register.or_else(|| eat_name(&self.names, text)))
    }

    fn canonical(&self, value: u32, _: &Inst<'_>) -> Option<u32> {
        if value >> 2 < REGISTERS || self.bank_entry(value).is_some() {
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
        if value & !3 == self.first_literal {
            return Some(value & 3);
        }
        name_of(&self.addressed_by_literals, value & !3).map(|_| 0)
    }
}

/// `T1.X`
#[derive(Debug)]
pub struct Destination {
    register: RegisterChannel,
    write: Field,
    /// What T0.X is called when it is not written, such as `PredicateBit`.
    unwritten: Option<Name>,
}

impl Destination {
    pub fn read(options: &Options<'_>) -> Result<Self> {
        Ok(Destination {
            register: RegisterChannel::read(options)?,
            write: options.field("write")?.unwrap_or(Field::constant(1, 1)),
            unwritten: options.word("unwritten")?,
        })
    }

    fn is_written(&self, inst: &Inst<'_>) -> bool {
        self.write.get(&inst.words) != 0
    }
}

impl Notation for Destination {
    fn print(&self, value: u32, inst: &Inst<'_>, out: &mut String) {
        match &self.unwritten {
            Some(name) if value == 0 && !self.is_written(inst) => out.push_str(name),
            _ => self.register.print(value, inst, out),
        }
    }

    fn parse(&self, text: &mut Scanner<'_>, draft: &mut Draft<'_>) -> Parsed<Option<u32>> {
        match &self.unwritten {
            Some(name) if text.eat_phrase(name) => draft.set(&self.write, 0, text).map(|_| Some(0)),
            _ => self.register.parse(text, draft),
        }
    }

    fn operand<'a>(&'a self, value: u32, inst: &Inst<'a>) -> Operand<'a> {
        if self.is_written(inst) {
            Operand::Vector(value as u16)
        } else {
            Operand::Null
        }
    }
}

/// A name that the next word may follow with no space, as in llc's `Pred_sel_oneBS:VEC_201`.
#[derive(Debug)]
pub struct Prefix {
    names: Vec<(Name, u32)>,
}

impl Prefix {
    pub fn read(options: &Options<'_>) -> Result<Self> {
        let names = options.names("names")?;
        Ok(Prefix { names })
    }
}

impl Notation for Prefix {
    fn print(&self, value: u32, _: &Inst<'_>, out: &mut String) {
        out.push_str(name_of(&self.names, value).unwrap_or("/*reserved*/"));
    }

    fn parse(&self, text: &mut Scanner<'_>, _: &mut Draft<'_>) -> Parsed<Option<u32>> {
        let word = text.peek_word();
        let is_next = |name: &str| {
            let start = word.get(..name.len());
            !name.is_empty() && start.is_some_and(|start| start.eq_ignore_ascii_case(name))
        };
        let found = self.names.iter().find(|(name, _)| is_next(name));
        Ok(found.map(|(name, value)| {
            text.skip(name.len());
            *value
        }))
    }

    fn canonical(&self, value: u32, _: &Inst<'_>) -> Option<u32> {
        name_of(&self.names, value).map(|_| value)
    }
}

/// `2(2.802597e-45)`: the bits as an integer, and then as a float for the reader. Or `@label`.
#[derive(Debug)]
pub struct Literal;

/// As LLVM writes it: seven digits, and at least two in the exponent.
fn float_text(float: f32) -> String {
    let text = format!("{:.6e}", f64::from(float));
    match text.split_once('e') {
        Some((digits, power)) => format!("{digits}e{:+03}", power.parse().unwrap_or(0)),
        None if float.is_nan() => "nan".to_owned(),
        None => text.to_uppercase(),
    }
}

impl Notation for Literal {
    fn print(&self, value: u32, _: &Inst<'_>, out: &mut String) {
        let float = float_text(f32::from_bits(value));
        let _ = write!(out, "{}({float})", value as i32);
    }

    fn parse(&self, text: &mut Scanner<'_>, _: &mut Draft<'_>) -> Parsed<Option<u32>> {
        if text.eat(b'@') {
            return text.section_offset().map(Some);
        }
        let value = text.integer_in(i32::MIN.into(), u32::MAX.into())? as u32;
        if text.eat(b'(') {
            let written = text.peek_while(|b| b.is_ascii_alphanumeric() || b"+-.".contains(&b));
            let float = float_text(f32::from_bits(value));
            if written != float && written.parse().map(float_text).as_ref() != Ok(&float) {
                return Err(text.reject(format!("these bits are {float} as a float")));
            }
            text.skip(written.len());
            text.expect(b')')?;
        }
        Ok(Some(value))
    }
}
