//! Numbers, alone and in lists.

use super::{Notation, eat_keyword, initials_of, print_keyword};
use crate::codec::draft::Draft;
use crate::codec::field::low_bits;
use crate::codec::initials::Initials;
use crate::codec::inst::Inst;
use crate::codec::options::Options;
use crate::codec::print::{push_decimal, push_hex};
use crate::codec::scanner::{Parsed, Scanner};
use crate::spec::{Name, Result};

/// `5`, `0x810` or `offset:-16`.
#[derive(Debug)]
pub struct Integer {
    keyword: Option<Name>,
    width: u32,
    /// Magnitudes from this one up are printed in hex.
    hex_from: u64,
    is_signed: bool,
    /// Negative numbers are read too, though it is printed without a sign.
    takes_negatives: bool,
    takes_label: bool,
    /// A distance to a label that the assembler must avoid.
    erratic: Option<u32>,
}

impl Integer {
    pub fn read(keyword: Option<Name>, width: u32, options: &Options<'_>) -> Result<Self> {
        Ok(Integer {
            keyword,
            width: width.max(1),
            hex_from: options.number("hex_from")?.map_or(u64::MAX, u64::from),
            is_signed: options.flag("signed")?,
            takes_negatives: options.flag("negatives")?,
            takes_label: options.flag("label")?,
            erratic: options.number("erratic")?.filter(|distance| *distance != 0),
        })
    }
}

impl Notation for Integer {
    fn initials(&self) -> Initials {
        initials_of(&self.keyword)
    }

    fn is_verbatim(&self) -> bool {
        true
    }

    fn takes_every_value(&self, _: u32) -> bool {
        true
    }

    fn print(&self, value: u32, _: &Inst<'_>, out: &mut String) {
        print_keyword(&self.keyword, out);
        let mut magnitude = u64::from(value);
        if self.is_signed && value >> (self.width - 1) != 0 {
            out.push('-');
            magnitude = (1 << self.width) - magnitude;
        }
        if magnitude >= self.hex_from {
            push_hex(out, magnitude);
        } else {
            push_decimal(out, magnitude as i64);
        }
    }

    fn parse(&self, text: &mut Scanner<'_>, _: &mut Draft<'_>) -> Parsed<Option<u32>> {
        let is_absent = self.keyword.is_none() && { *text }.number()?.is_none();
        if is_absent || !eat_keyword(&self.keyword, text) {
            return Ok(None);
        }
        let half = 1 << (self.width - 1);
        let least = if self.is_signed || self.takes_negatives {
            -half
        } else {
            0
        };
        let most = if self.is_signed {
            half - 1
        } else {
            2 * half - 1
        };
        Ok(Some(
            text.integer_in(least, most)? as u32 & low_bits(self.width),
        ))
    }

    fn takes_label(&self) -> bool {
        self.takes_label
    }

    fn erratic_distance(&self) -> Option<u32> {
        self.erratic
    }
}

/// An entry for each of three sources, and one for the result.
const LONGEST_LIST: u32 = 4;

/// `op_sel:[0,1,0]`. The first entry is in the lowest bits.
#[derive(Debug)]
pub struct List {
    keyword: Option<Name>,
    entries: u32,
    entry_width: u32,
    default: u32,
    /// No entry may be left out.
    is_complete: bool,
}

impl List {
    pub fn read(keyword: Option<Name>, width: u32, options: &Options<'_>) -> Result<Self> {
        let entry_width = options.number("entry_bits")?.unwrap_or(1).clamp(1, 32);
        Ok(List {
            keyword,
            entries: width / entry_width,
            entry_width,
            default: options.number("default")?.unwrap_or(0),
            is_complete: options.flag("complete")?,
        })
    }

    pub fn complete(keyword: &str, entries: u32, entry_width: u32) -> Self {
        List {
            keyword: Some(keyword.into()),
            entries,
            entry_width,
            default: 0,
            is_complete: true,
        }
    }

    /// The usual spelling: a digit for each entry, and no spaces.
    #[inline]
    fn usual_entries(&self, text: &[u8]) -> Option<u32> {
        let (pairs, rest) = text.split_at_checked(2 * self.entries as usize)?;
        let mut value = 0;
        for (index, &[lead, digit]) in (0..).zip(pairs.as_chunks().0) {
            let entry = char::from(digit).to_digit(10)?;
            if lead != if index == 0 { b'[' } else { b',' } || entry > low_bits(self.entry_width) {
                return None;
            }
            value |= entry << (index * self.entry_width);
        }
        (self.entries > 0 && rest.starts_with(b"]")).then_some(value)
    }
}

impl Notation for List {
    fn initials(&self) -> Initials {
        initials_of(&self.keyword)
    }

    fn is_verbatim(&self) -> bool {
        true
    }

    fn takes_every_value(&self, _: u32) -> bool {
        true
    }

    fn print(&self, value: u32, _: &Inst<'_>, out: &mut String) {
        print_keyword(&self.keyword, out);
        for index in 0..self.entries {
            out.push(if index == 0 { '[' } else { ',' });
            let entry = value >> (index * self.entry_width) & low_bits(self.entry_width);
            push_decimal(out, entry.into());
        }
        out.push(']');
    }

    /// As in LLVM, entries left out at the end are 0, and there may be too many. Those must ask
    /// for nothing, since no bit holds them.
    fn parse(&self, text: &mut Scanner<'_>, _: &mut Draft<'_>) -> Parsed<Option<u32>> {
        if !eat_keyword(&self.keyword, text) {
            return Ok(None);
        }
        if let Some(value) = self.usual_entries(text.rest_bytes()) {
            text.skip(2 * self.entries as usize + 1);
            return Ok(Some(value));
        }
        text.expect(b'[')?;
        let most = low_bits(self.entry_width);
        let mut value = 0;
        for index in 0..self.entries.max(LONGEST_LIST) {
            let entry = text.integer_in(0, most.into())? as u32;
            if index < self.entries {
                value |= entry << (index * self.entry_width);
            } else if self.is_complete || entry != 0 && entry != self.default & most {
                break;
            }
            if text.peek() != Some(b']') {
                text.expect(b',')?;
            } else if !self.is_complete || index + 1 == self.entries {
                text.skip(1);
                return Ok(Some(value));
            } else {
                break;
            }
        }
        Err(text.reject(format!("this list has {} entries", self.entries)))
    }
}
