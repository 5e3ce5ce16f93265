//! The constant part of a memory address.

use super::number::Integer;
use super::{Notation, eat_keyword, initials_of, print_keyword};
use crate::codec::draft::Draft;
use crate::codec::field::Field;
use crate::codec::initials::Initials;
use crate::codec::inst::{Inst, Operand};
use crate::codec::options::Options;
use crate::codec::scanner::{Parsed, Scanner};
use crate::spec::{Name, Result};

/// `offset:-16`, or in a scalar access also `0x10`, `lit(0x10)` or `null`.
#[derive(Debug)]
pub struct Offset {
    keyword: Option<Name>,
    number: Integer,
    sign_bit: u32,
    /// While this bit is clear, the offset is 0 whatever its field holds.
    enable: Option<Field>,
    /// Smaller values fit a shorter form, so here they are written in `lit()`.
    literal_from: u32,
    /// Set where the offset register is `null`. The text may then say so, and smaller values
    /// are printed that way.
    null_below: Option<u32>,
}

impl Offset {
    pub fn read(keyword: Option<Name>, width: u32, options: &Options<'_>) -> Result<Self> {
        Ok(Offset {
            keyword,
            number: Integer::read(None, width, options)?,
            sign_bit: u32::from(options.flag("signed")?) << width.saturating_sub(1),
            enable: options.field("enable")?,
            literal_from: options.number("literal_from")?.unwrap_or(0),
            null_below: options.number("null_below")?,
        })
    }

    fn effective(&self, value: u32, inst: &Inst<'_>) -> u32 {
        match &self.enable {
            Some(bit) if bit.get(&inst.words) == 0 => 0,
            _ => value,
        }
    }

    fn number(&self, text: &mut Scanner<'_>, draft: &mut Draft<'_>) -> Parsed<Option<u32>> {
        self.number.parse(text, draft).map_err(|mut reject| {
            reject.message += " (offset-range)";
            reject
        })
    }

    fn expect_number(&self, text: &mut Scanner<'_>, draft: &mut Draft<'_>) -> Parsed<u32> {
        let value = self.number(text, draft)?;
        value.ok_or_else(|| text.reject("expected an offset"))
    }
}

impl Notation for Offset {
    fn initials(&self) -> Initials {
        initials_of(&self.keyword)
    }

    fn is_verbatim(&self) -> bool {
        self.enable.is_none()
    }

    fn takes_every_value(&self, _: u32) -> bool {
        true
    }

    fn print(&self, value: u32, inst: &Inst<'_>, out: &mut String) {
        let value = self.effective(value, inst);
        print_keyword(&self.keyword, out);
        if self.null_below.is_some_and(|limit| value < limit) {
            out.push_str("null");
        } else if value < self.literal_from {
            out.push_str("lit(");
            self.number.print(value, inst, out);
            out.push(')');
        } else {
            self.number.print(value, inst, out);
        }
    }

    fn parse(&self, text: &mut Scanner<'_>, draft: &mut Draft<'_>) -> Parsed<Option<u32>> {
        if self.keyword.is_some() {
            let is_present = eat_keyword(&self.keyword, text);
            return is_present
                .then(|| self.expect_number(text, draft))
                .transpose();
        }
        if self.literal_from > 0 && text.eat_keyword("lit", b'(') {
            let value = self.expect_number(text, draft)?;
            return text.expect(b')').map(|()| Some(value));
        }
        if self.null_below.is_some() && text.eat_phrase("null") {
            if !text.eat_keyword("offset", b':') {
                return Ok(Some(0));
            }
            return self.expect_number(text, draft).map(Some);
        }
        self.number(text, draft)
    }

    fn canonical(&self, value: u32, inst: &Inst<'_>) -> Option<u32> {
        Some(self.effective(value, inst))
    }

    fn operand<'a>(&'a self, value: u32, inst: &Inst<'a>) -> Operand<'a> {
        let (value, sign) = (self.effective(value, inst), self.sign_bit);
        Operand::Constant(u64::from(value ^ sign).wrapping_sub(sign.into()))
    }
}
