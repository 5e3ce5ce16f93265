//! The bits of a hardware register that `s_getreg` and `s_setreg` name.

use super::Notation;
use super::choice::{name_of, parse_name_or_number};
use crate::codec::draft::Draft;
use crate::codec::inst::Inst;
use crate::codec::options::Options;
use crate::codec::print::push_decimal;
use crate::codec::scanner::{Parsed, Scanner};
use crate::spec::{Name, Result};

const LAST_ID: u32 = 63;

/// `hwreg(HW_REG_MODE)`, `hwreg(1, 4, 2)` or `{id: 1, offset: 4, size: 2}`.
#[derive(Debug)]
pub struct HardwareRegister {
    names: Vec<(Name, u32)>,
}

struct Bits {
    id: u32,
    offset: u32,
    size: u32,
}

impl Bits {
    fn whole(id: u32) -> Bits {
        Bits {
            id,
            offset: 0,
            size: 32,
        }
    }

    fn decode(value: u32) -> Bits {
        Bits {
            id: value & LAST_ID,
            offset: value >> 6 & 31,
            size: (value >> 11) + 1,
        }
    }

    fn encode(&self) -> u32 {
        self.id | self.offset << 6 | (self.size - 1) << 11
    }
}

impl HardwareRegister {
    pub fn read(options: &Options<'_>) -> Result<Self> {
        let names = options.names("names")?;
        Ok(HardwareRegister { names })
    }

    fn parse_id(&self, text: &mut Scanner<'_>) -> Parsed<u32> {
        parse_name_or_number(&self.names, LAST_ID, "hardware register", text)
    }

    fn parse_call(&self, text: &mut Scanner<'_>) -> Parsed<Bits> {
        let mut bits = Bits::whole(self.parse_id(text)?);
        if text.eat(b',') {
            bits.offset = text.integer_in(0, 31)? as u32;
            text.expect(b',')?;
            bits.size = text.integer_in(1, 32)? as u32;
        }
        text.expect(b')')?;
        Ok(bits)
    }

    fn parse_braces(&self, text: &mut Scanner<'_>) -> Parsed<Bits> {
        let (mut id, mut offset, mut size) = (None, None, None);
        loop {
            if id.is_none() && text.eat_keyword("id", b':') {
                id = Some(self.parse_id(text)?);
            } else if offset.is_none() && text.eat_keyword("offset", b':') {
                offset = Some(text.integer_in(0, 31)? as u32);
            } else if size.is_none() && text.eat_keyword("size", b':') {
                size = Some(text.integer_in(1, 32)? as u32);
            } else {
                return Err(text.reject("expected `id:`, `offset:` or `size:`, each only once"));
            }
            if !text.eat(b',') {
                text.expect(b'}')?;
                return Ok(Bits {
                    id: id.unwrap_or(0),
                    offset: offset.unwrap_or(0),
                    size: size.unwrap_or(32),
                });
            }
        }
    }
}

impl Notation for HardwareRegister {
    fn print(&self, value: u32, _: &Inst<'_>, out: &mut String) {
        let Bits { id, offset, size } = Bits::decode(value);
        out.push_str("hwreg(");
        match name_of(&self.names, id) {
            Some(name) => out.push_str(name),
            None => push_decimal(out, id.into()),
        }
        if value != Bits::whole(id).encode() {
            for number in [offset, size] {
                out.push_str(", ");
                push_decimal(out, number.into());
            }
        }
        out.push(')');
    }

    fn parse(&self, text: &mut Scanner<'_>, _: &mut Draft<'_>) -> Parsed<Option<u32>> {
        let bits = if text.eat_keyword("hwreg", b'(') {
            self.parse_call(text)?
        } else if text.eat(b'{') {
            self.parse_braces(text)?
        } else {
            return super::parse_plain_16(text);
        };
        Ok(Some(bits.encode()))
    }
}
