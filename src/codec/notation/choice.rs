//! Values that are written as names.

use super::{Notation, eat_keyword, print_keyword};
use crate::codec::draft::Draft;
use crate::codec::initials::Initials;
use crate::codec::inst::Inst;
use crate::codec::options::Options;
use crate::codec::scanner::{Parsed, Scanner};
use crate::spec::{Name, Result};

/// `clamp`, and `noclamp` for its default.
#[derive(Debug)]
pub struct Flag {
    names: [Name; 2],
}

impl Flag {
    pub fn new(keyword: Name) -> Self {
        Flag {
            names: [compact_str::format_compact!("no{keyword}"), keyword],
        }
    }
}

impl Notation for Flag {
    fn initials(&self) -> Initials {
        Initials::of(&self.names[0]) | Initials::of(&self.names[1])
    }

    fn is_verbatim(&self) -> bool {
        true
    }

    fn takes_every_value(&self, _: u32) -> bool {
        true
    }

    fn print(&self, value: u32, _: &Inst<'_>, out: &mut String) {
        out.push_str(&self.names[usize::from(value != 0)]);
    }

    fn parse(&self, text: &mut Scanner<'_>, _: &mut Draft<'_>) -> Parsed<Option<u32>> {
        let value = self.names.iter().position(|name| text.eat_phrase(name));
        Ok(value.map(|value| value as u32))
    }
}

/// One of a `names` table. The first name of a value is printed; a value with none is reserved.
#[derive(Debug)]
pub struct Choice {
    keyword: Option<Name>,
    entries: Vec<(Name, u32)>,
    /// No name goes on past another, so one that is spelt out is the longest.
    are_distinct: bool,
}

impl Choice {
    pub fn read(keyword: Option<Name>, options: &Options<'_>) -> Result<Self> {
        let entries = options.names("names")?;
        let begins = |short: &str, long: &str| {
            let mut text = Scanner::new(long);
            !short.is_empty() && text.eat_phrase(short) && !text.is_at_end()
        };
        let names = || entries.iter().map(|(name, _)| name);
        let are_distinct = !names().any(|short| names().any(|long| begins(short, long)));
        Ok(Choice {
            keyword,
            entries,
            are_distinct,
        })
    }

    #[inline]
    fn eat_spelt_out(&self, text: &mut Scanner<'_>) -> Option<u32> {
        let rest = text.rest_bytes();
        let is_next = |(name, _): &&(Name, u32)| {
            !name.is_empty()
                && matches!(rest.get(name.len()), None | Some(b' '))
                && rest.starts_with(name.as_bytes())
        };
        let (name, value) = self
            .entries
            .iter()
            .find(is_next)
            .filter(|_| self.are_distinct)?;
        text.skip(name.len());
        Some(*value)
    }
}

pub fn name_of(entries: &[(Name, u32)], value: u32) -> Option<&str> {
    let (name, _) = entries.iter().find(|(_, known)| *known == value)?;
    Some(name)
}

/// Takes the longest name that comes next. A blank name is never taken.
pub fn eat_name(entries: &[(Name, u32)], text: &mut Scanner<'_>) -> Option<u32> {
    let matches = entries.iter().filter_map(|(name, value)| {
        let mut ahead = *text;
        (ahead.eat_phrase(name) && ahead.position() > text.position()).then_some((ahead, *value))
    });
    let (after, value) = matches.max_by_key(|(after, _)| after.position())?;
    *text = after;
    Some(value)
}

/// A one-word name from `entries`, or else a number up to `largest`.
pub fn parse_name_or_number(
    entries: &[(Name, u32)],
    largest: u32,
    what: &str,
    text: &mut Scanner<'_>,
) -> Parsed<u32> {
    if !text.peek().is_some_and(|byte| byte.is_ascii_alphabetic()) {
        return Ok(text.integer_in(0, largest.into())? as u32);
    }
    let (start, word) = (*text, text.word());
    let mut entries = entries.iter();
    match entries.find(|(name, _)| name.eq_ignore_ascii_case(word)) {
        Some((_, value)) => Ok(*value),
        None => Err(start.reject(format!("`{word}` is no {what} here on this target"))),
    }
}

impl Notation for Choice {
    fn initials(&self) -> Initials {
        let names = || Initials::of_names(self.entries.iter().map(|(name, _)| name.as_str()));
        self.keyword.as_ref().map_or_else(names, Initials::of)
    }

    fn is_verbatim(&self) -> bool {
        true
    }

    fn takes_every_value(&self, width: u32) -> bool {
        width < 8 && (0..1 << width).all(|value| name_of(&self.entries, value).is_some())
    }

    fn print(&self, value: u32, _: &Inst<'_>, out: &mut String) {
        print_keyword(&self.keyword, out);
        out.push_str(name_of(&self.entries, value).unwrap_or("/*reserved*/"));
    }

    fn parse(&self, text: &mut Scanner<'_>, _: &mut Draft<'_>) -> Parsed<Option<u32>> {
        if !eat_keyword(&self.keyword, text) {
            return Ok(None);
        }
        let value = self
            .eat_spelt_out(text)
            .or_else(|| eat_name(&self.entries, text));
        match (value, &self.keyword) {
            (None, Some(keyword)) => {
                Err(text.reject(format!("`{keyword}` has no such value here")))
            }
            (value, _) => Ok(value),
        }
    }

    fn canonical(&self, value: u32, _: &Inst<'_>) -> Option<u32> {
        name_of(&self.entries, value).map(|_| value)
    }
}
