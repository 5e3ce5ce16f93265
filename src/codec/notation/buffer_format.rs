//! The format of a typed buffer access: how its data is laid out, and what the numbers mean.
//!
//! Before GFX10 the field holds the two side by side. From then on it numbers the pairs that exist.

use super::Notation;
use super::choice::name_of;
use crate::codec::draft::Draft;
use crate::codec::inst::Inst;
use crate::codec::options::Options;
use crate::codec::print::push_decimal;
use crate::codec::scanner::{Parsed, Scanner};
use crate::spec::{Name, Result};

const DATA_PREFIX: &str = "BUF_DATA_FORMAT_";
const NUMBER_PREFIX: &str = "BUF_NUM_FORMAT_";
const UNIFIED_PREFIX: &str = "BUF_FMT_";
const DATA_BITS: u32 = 4;
const LAST_VALUE: i64 = 0x7f;
const NO_SUCH_FORMAT: &str = "the target has no such format (buffer-format)";

/// `format:[BUF_DATA_FORMAT_32,BUF_NUM_FORMAT_FLOAT]`, `format:[BUF_FMT_32_FLOAT]` or `format:22`.
#[derive(Debug)]
pub struct BufferFormat {
    data_names: Vec<(Name, u32)>,
    number_names: Vec<(Name, u32)>,
    /// By value, where the field numbers the pairs.
    unified: Vec<(Name, Pair)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Pair {
    data: u32,
    number: u32,
}

/// For the part that the text leaves out.
const DEFAULT: Pair = Pair { data: 1, number: 0 };

impl BufferFormat {
    pub fn read(options: &Options<'_>) -> Result<Self> {
        let mut format = BufferFormat {
            data_names: options.names("data")?,
            number_names: options.names("numbers")?,
            unified: Vec::new(),
        };
        for line in &options.table("unified")?.body {
            if !options.scope.applies(line)? {
                continue;
            }
            let value = |names, name| {
                value_of(names, name).ok_or_else(|| line.error(format!("no format is `{name}`")))
            };
            let data = value(&format.data_names, &line.keyword)?;
            if line.arguments.is_empty() {
                let pair = Pair { data, ..DEFAULT };
                format.unified.push((line.keyword.clone(), pair));
            }
            for word in line.words() {
                let word = word?;
                let number = value(&format.number_names, word)?;
                let name = compact_str::format_compact!("{}_{word}", line.keyword);
                format.unified.push((name, Pair { data, number }));
            }
        }
        Ok(format)
    }

    fn print_pair(&self, value: u32, out: &mut String) {
        let (data, number) = (value % (1 << DATA_BITS), value >> DATA_BITS);
        let name = |names, value| name_of(names, value).unwrap_or("/*reserved*/");
        out.push('[');
        if data != DEFAULT.data {
            out.extend([DATA_PREFIX, name(&self.data_names, data)]);
        }
        if number != DEFAULT.number {
            let comma = if data == DEFAULT.data { "" } else { "," };
            out.extend([comma, NUMBER_PREFIX, name(&self.number_names, number)]);
        }
        out.push(']');
    }

    /// What stands between the brackets.
    fn parse_names(&self, text: &mut Scanner<'_>) -> Parsed<u32> {
        let start = *text;
        let missing = || start.reject(NO_SUCH_FORMAT);
        if let Some(name) = text.peek_word().strip_prefix(UNIFIED_PREFIX) {
            text.word();
            let value = self.unified.iter().position(|(known, _)| known == name);
            return Ok(value.ok_or_else(missing)? as u32);
        }
        let pair = self.parse_pair(text)?;
        if self.unified.is_empty() {
            return Ok(pair.number << DATA_BITS | pair.data);
        }
        let value = self.unified.iter().position(|(_, known)| *known == pair);
        Ok(value.ok_or_else(missing)? as u32)
    }

    fn parse_pair(&self, text: &mut Scanner<'_>) -> Parsed<Pair> {
        let (mut data, mut number) = (None, None);
        loop {
            let (start, word) = (*text, text.word());
            let (part, value) = match word.strip_prefix(DATA_PREFIX) {
                Some(name) => (&mut data, value_of(&self.data_names, name)),
                None => {
                    let name = word.strip_prefix(NUMBER_PREFIX).unwrap_or_default();
                    (&mut number, value_of(&self.number_names, name))
                }
            };
            if value.is_none() {
                return Err(start.reject(NO_SUCH_FORMAT));
            } else if std::mem::replace(part, value).is_some() {
                return Err(start.reject("this part of the format is given twice"));
            } else if !text.eat(b',') {
                return Ok(Pair {
                    data: data.unwrap_or(DEFAULT.data),
                    number: number.unwrap_or(DEFAULT.number),
                });
            }
        }
    }
}

impl Notation for BufferFormat {
    fn print(&self, value: u32, _: &Inst<'_>, out: &mut String) {
        out.push_str("format:");
        match self.unified.get(value as usize) {
            Some((name, _)) => out.extend(["[", UNIFIED_PREFIX, name, "]"]),
            None if self.unified.is_empty() => self.print_pair(value, out),
            None => push_decimal(out, value.into()),
        }
    }

    fn parse(&self, text: &mut Scanner<'_>, _: &mut Draft<'_>) -> Parsed<Option<u32>> {
        if !text.eat_keyword("format", b':') {
            return Ok(None);
        }
        if !text.eat(b'[') {
            return Ok(Some(text.integer_in(0, LAST_VALUE)? as u32));
        }
        let value = self.parse_names(text)?;
        text.expect(b']')?;
        Ok(Some(value))
    }
}

fn value_of(entries: &[(Name, u32)], name: &str) -> Option<u32> {
    let (_, value) = entries.iter().find(|(known, _)| known == name)?;
    Some(*value)
}
