//! Values in which several names stand for a bit each.

use super::Notation;
use super::choice::{eat_name, name_of, parse_name_or_number};
use crate::codec::draft::Draft;
use crate::codec::field::low_bits;
use crate::codec::inst::Inst;
use crate::codec::options::Options;
use crate::codec::print::{push_decimal, push_hex};
use crate::codec::scanner::{Parsed, Scanner};
use crate::spec::{Name, Result};

#[derive(Debug)]
struct Flags {
    entries: Vec<(Name, u32)>,
    all: u32,
}

impl Flags {
    fn read(options: &Options<'_>) -> Result<Self> {
        let entries = options.names("flags")?;
        let all = entries.iter().fold(0, |all, (_, bit)| all | bit);
        Ok(Flags { entries, all })
    }

    fn set_in(&self, value: u32) -> impl Iterator<Item = &str> {
        let set = self.entries.iter().filter(move |(_, bit)| value & bit != 0);
        set.map(|(name, _)| name.as_str())
    }
}

/// `gpr_idx(SRC0,DST)`. Bits without a name are ignored.
#[derive(Debug)]
pub struct FlagSet {
    keyword: Name,
    flags: Flags,
}

impl FlagSet {
    pub fn read(keyword: Name, options: &Options<'_>) -> Result<Self> {
        let flags = Flags::read(options)?;
        Ok(FlagSet { keyword, flags })
    }
}

impl Notation for FlagSet {
    fn print(&self, value: u32, _: &Inst<'_>, out: &mut String) {
        out.extend([&self.keyword, "("]);
        for (index, name) in self.flags.set_in(value).enumerate() {
            out.extend([if index == 0 { "" } else { "," }, name]);
        }
        out.push(')');
    }

    fn parse(&self, text: &mut Scanner<'_>, _: &mut Draft<'_>) -> Parsed<Option<u32>> {
        if !text.eat_keyword(&self.keyword, b'(') {
            return Ok(Some(text.integer_in(0, self.flags.all.into())? as u32));
        }
        let mut value = 0;
        while !text.eat(b')') {
            if value != 0 {
                text.expect(b',')?;
            }
            let start = *text;
            let bit = eat_name(&self.flags.entries, text).filter(|bit| value & bit == 0);
            value |= bit.ok_or_else(|| start.reject("this flag is unknown, or given twice"))?;
        }
        Ok(Some(value))
    }

    fn canonical(&self, value: u32, _: &Inst<'_>) -> Option<u32> {
        Some(value & self.flags.all)
    }
}

/// `(UC_VERSION_GFX10|UC_VERSION_W64_BIT)|UC_VERSION_MDP_BIT`: a code in the low byte, and flags.
#[derive(Debug)]
pub struct Version {
    /// The codes, then the flags.
    names: Vec<(Name, u32)>,
    flags: Flags,
}

const VERSION_CODE: u32 = 0xff;

impl Version {
    pub fn read(options: &Options<'_>) -> Result<Self> {
        let (mut names, flags) = (options.names("names")?, Flags::read(options)?);
        names.extend_from_slice(&flags.entries);
        Ok(Version { names, flags })
    }
}

impl Notation for Version {
    fn print(&self, value: u32, _: &Inst<'_>, out: &mut String) {
        if value & !(VERSION_CODE | self.flags.all) != 0 {
            return push_hex(out, value.into());
        }
        out.extend(self.flags.set_in(value).skip(1).map(|_| '('));
        match name_of(&self.names, value & VERSION_CODE) {
            Some(name) => out.push_str(name),
            None => push_decimal(out, (value & VERSION_CODE).into()),
        }
        for (index, name) in self.flags.set_in(value).enumerate() {
            out.extend([if index == 0 { "|" } else { ")|" }, name]);
        }
    }

    /// With `|` the only operator, parentheses need only balance.
    fn parse(&self, text: &mut Scanner<'_>, _: &mut Draft<'_>) -> Parsed<Option<u32>> {
        let (mut value, mut open) = (0, 0_usize);
        loop {
            while text.eat(b'(') {
                open += 1;
            }
            value |= parse_name_or_number(&self.names, low_bits(16), "version or flag", text)?;
            while open > 0 && text.eat(b')') {
                open -= 1;
            }
            match (text.eat(b'|'), open) {
                (true, _) => {}
                (false, 0) => return Ok(Some(value)),
                (false, _) => return Err(text.reject("expected `)`")),
            }
        }
    }
}
