//! Operands made of named parts, such as `vmcnt(0) lgkmcnt(1)`.

use super::Notation;
use super::choice::{eat_name, name_of};
use crate::codec::draft::Draft;
use crate::codec::field::{Field, Words, low_bits};
use crate::codec::inst::Inst;
use crate::codec::options::Options;
use crate::codec::print::{push_decimal, push_hex};
use crate::codec::scanner::{Parsed, Scanner};
use crate::spec::{Name, Result};

/// After a counter's name, this lets too large a count stand for the largest.
const SATURATING: &str = "_sat";

#[derive(Debug)]
pub struct Subfields {
    parts: Vec<Part>,
    separator: Name,
    /// The bits that belong to some part.
    covered: u32,
    /// The value with every part left out: counters at their largest, and the rest 0.
    idle: u32,
    /// Nothing says that the other bits are ignored, so a value with any is printed as a number.
    keeps_other_bits: bool,
}

/// A line of a `names` table: `NAME BITS` for a counter, or `NAME BITS TABLE` for a choice.
#[derive(Debug)]
struct Part {
    name: Name,
    /// Counted within the operand.
    bits: Field,
    choices: Option<Vec<(Name, u32)>>,
}

impl Part {
    fn get(&self, value: u32) -> u32 {
        self.bits.get(&as_words(value))
    }

    fn replace(&self, value: u32, part: u32) -> u32 {
        let mut words = as_words(value);
        self.bits.set(&mut words, part);
        words[0]
    }

    fn parse(&self, saturates: bool, text: &mut Scanner<'_>) -> Parsed<u32> {
        let largest = low_bits(self.bits.width()).into();
        match &self.choices {
            Some(choices) => eat_name(choices, text)
                .ok_or_else(|| text.reject(format!("`{}` has no such value", self.name))),
            None if saturates => Ok(text.integer_in(0, i64::MAX)?.min(largest) as u32),
            None => Ok(text.integer_in(0, largest)? as u32),
        }
    }
}

fn as_words(value: u32) -> Words {
    let mut words = Words::default();
    words[0] = value;
    words
}

impl Subfields {
    pub fn read(options: &Options<'_>) -> Result<Self> {
        let (scope, mut parts) = (&options.scope, Vec::new());
        for line in &options.table("parts")?.body {
            let Some(bits) = scope.target.select(line, 0) else {
                continue;
            };
            parts.push(Part {
                name: line.keyword.clone(),
                bits: scope.field(line, bits)?,
                choices: options.names_in(line, 1)?,
            });
        }
        let fill = |value, part: &Part| part.replace(value, u32::MAX);
        let counters = parts.iter().filter(|part| part.choices.is_none());
        Ok(Subfields {
            separator: options.word("separator")?.unwrap_or(" ".into()),
            covered: parts.iter().fold(0, fill),
            idle: counters.fold(0, fill),
            keeps_other_bits: options.flag("other_bits")?,
            parts,
        })
    }

    /// The part that `word` names, and whether it saturates.
    fn part_named(&self, word: &str) -> Option<(&Part, bool)> {
        let stem = word.strip_suffix(SATURATING);
        let name = stem.unwrap_or(word);
        let mut parts = self.parts.iter();
        let part = parts.find(|part| part.name.eq_ignore_ascii_case(name))?;
        Some((part, stem.is_some()))
    }
}

impl Notation for Subfields {
    fn print(&self, value: u32, _: &Inst<'_>, out: &mut String) {
        if self.keeps_other_bits && value & !self.covered != 0 {
            return push_hex(out, value.into());
        }
        // With nothing to say, counters are all spelt out, and choices are a bare 0.
        let is_idle = value & self.covered == self.idle;
        if is_idle && self.idle == 0 {
            return out.push('0');
        }
        let shown = self.parts.iter();
        let shown = shown.filter(|part| is_idle || part.get(value) != part.get(self.idle));
        for (index, part) in shown.enumerate() {
            let separator = if index == 0 { "" } else { &self.separator };
            out.extend([separator, &part.name, "("]);
            match &part.choices {
                Some(names) => {
                    out.push_str(name_of(names, part.get(value)).unwrap_or("/*reserved*/"));
                }
                None => push_decimal(out, part.get(value).into()),
            }
            out.push(')');
        }
    }

    fn parse(&self, text: &mut Scanner<'_>, _: &mut Draft<'_>) -> Parsed<Option<u32>> {
        if !text.peek().is_some_and(|byte| byte.is_ascii_alphabetic()) {
            return super::parse_plain_16(text);
        }
        let (mut value, mut given) = (self.idle, 0);
        loop {
            let start = *text;
            let Some((part, saturates)) = self.part_named(text.word()) else {
                let names: Vec<&str> = self.parts.iter().map(|part| &*part.name).collect();
                return Err(start.reject(format!("expected one of {}", names.join(", "))));
            };
            if part.get(given) != 0 {
                return Err(start.reject(format!("`{}` is given twice", part.name)));
            }
            given = part.replace(given, u32::MAX);
            text.expect(b'(')?;
            value = part.replace(value, part.parse(saturates, text)?);
            text.expect(b')')?;
            if !(text.eat(b'&') || text.eat(b',') || text.eat(b'|')) && text.is_at_end() {
                return Ok(Some(value));
            }
        }
    }

    fn canonical(&self, value: u32, _: &Inst<'_>) -> Option<u32> {
        let is_named = |part: &Part| {
            let choices = part.choices.as_ref();
            choices.is_none_or(|names| name_of(names, part.get(value)).is_some())
        };
        let kept = if self.keeps_other_bits {
            value
        } else {
            value & self.covered
        };
        self.parts.iter().all(is_named).then_some(kept)
    }
}
