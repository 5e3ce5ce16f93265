//! The operands of R600's control flow and fetch instructions.

use super::{Notation, eat_keyword, print_keyword};
use crate::codec::draft::Draft;
use crate::codec::field::low_bits;
use crate::codec::inst::{Inst, Operand};
use crate::codec::options::Options;
use crate::codec::print::push_decimal;
use crate::codec::scanner::{Parsed, Scanner};
use crate::spec::{Name, Result};

pub const CHANNELS: &[u8; 4] = b"XYZW";
pub const REGISTERS: u32 = 128;

/// The number in a word such as `T12`, which is left unread.
fn peek_numbered(prefix: &str, text: &Scanner<'_>) -> Option<u32> {
    let (start, digits) = text.peek_word().split_at_checked(prefix.len())?;
    let number = digits.parse().ok();
    number.filter(|_| start.eq_ignore_ascii_case(prefix))
}

pub fn print_gpr(register: u32, out: &mut String) {
    out.push('T');
    push_decimal(out, register.into());
}

pub fn parse_gpr(text: &mut Scanner<'_>) -> Parsed<Option<u32>> {
    let register = peek_numbered("T", text);
    match register {
        Some(REGISTERS..) => return Err(text.reject("the last register is T127 (register-range)")),
        Some(_) => text.skip(text.peek_word().len()),
        None => {}
    }
    Ok(register)
}

/// `T1`, with all four channels.
#[derive(Debug)]
pub struct Gpr {
    pub keyword: Option<Name>,
}

impl Notation for Gpr {
    fn print(&self, value: u32, _: &Inst<'_>, out: &mut String) {
        print_keyword(&self.keyword, out);
        print_gpr(value, out);
    }

    fn parse(&self, text: &mut Scanner<'_>, _: &mut Draft<'_>) -> Parsed<Option<u32>> {
        if !eat_keyword(&self.keyword, text) {
            return Ok(None);
        }
        let register =
            parse_gpr(text)?.ok_or_else(|| text.reject("expected a register such as T0"));
        register.map(Some)
    }

    fn operand<'a>(&'a self, value: u32, _: &Inst<'a>) -> Operand<'a> {
        Operand::Vector(4 * value as u16)
    }
}

/// `XY01`: a letter for each entry, the first in the lowest bits.
#[derive(Debug)]
pub struct Letters {
    keyword: Option<Name>,
    /// By value. Those with `?` or no letter are reserved.
    alphabet: Name,
    entries: u32,
    entry_width: u32,
    /// Entries at the end that have this value are left out.
    omitted: Option<u32>,
}

impl Letters {
    pub fn read(keyword: Option<Name>, width: u32, options: &Options<'_>) -> Result<Self> {
        let entry_width = options.number("entry_bits")?.unwrap_or(1).clamp(1, 32);
        Ok(Letters {
            keyword,
            alphabet: options.word("alphabet")?.unwrap_or_default(),
            entries: width / entry_width,
            entry_width,
            omitted: options.number("omitted")?,
        })
    }

    fn entry(&self, value: u32, index: u32) -> u32 {
        value >> (index * self.entry_width) & low_bits(self.entry_width)
    }

    fn letter(&self, value: u32, index: u32) -> char {
        let entry = self.entry(value, index);
        self.alphabet.chars().nth(entry as usize).unwrap_or('?')
    }

    fn value_of(&self, word: &str) -> Option<u32> {
        let mut letters = word.chars().map(|letter| letter.to_ascii_uppercase());
        let mut value = 0;
        for index in 0..self.entries {
            let entry = match letters.next() {
                Some(letter) => self.alphabet.chars().position(|known| known == letter)? as u32,
                None => self.omitted.filter(|_| index > 0)?,
            };
            value |= entry << (index * self.entry_width);
        }
        letters.next().is_none().then_some(value)
    }
}

impl Notation for Letters {
    fn print(&self, value: u32, _: &Inst<'_>, out: &mut String) {
        print_keyword(&self.keyword, out);
        let is_shown = |index: &u32| Some(self.entry(value, *index)) != self.omitted;
        let last = (0..self.entries).rfind(is_shown).unwrap_or(0);
        out.extend((0..=last).map(|index| self.letter(value, index)));
    }

    fn parse(&self, text: &mut Scanner<'_>, _: &mut Draft<'_>) -> Parsed<Option<u32>> {
        if !eat_keyword(&self.keyword, text) {
            return Ok(None);
        }
        let value = self.value_of(text.peek_word()).ok_or_else(|| {
            let letters = self.alphabet.replace('?', "");
            text.reject(format!("expected {} of `{letters}`", self.entries))
        })?;
        text.word();
        Ok(Some(value))
    }

    fn canonical(&self, value: u32, _: &Inst<'_>) -> Option<u32> {
        let is_known = |index| self.letter(value, index) != '?';
        (0..self.entries).all(is_known).then_some(value)
    }
}

/// `.XZ`: the channels whose bits are set, or `._` for none.
#[derive(Debug)]
pub struct Components {
    /// The value that has no text.
    implied: Option<u32>,
}

impl Components {
    pub fn read(options: &Options<'_>) -> Result<Self> {
        let implied = options.number("implied")?;
        Ok(Components { implied })
    }

    fn letters(mask: u32) -> impl Iterator<Item = u8> {
        let channels = (0..4).filter(move |bit| mask >> bit & 1 != 0);
        let none = (mask == 0).then_some(b'_');
        channels.map(|bit| CHANNELS[bit]).chain(none)
    }
}

impl Notation for Components {
    fn print(&self, value: u32, _: &Inst<'_>, out: &mut String) {
        if Some(value) != self.implied {
            out.push('.');
            out.extend(Components::letters(value).map(char::from));
        }
    }

    fn parse(&self, text: &mut Scanner<'_>, _: &mut Draft<'_>) -> Parsed<Option<u32>> {
        if !text.eat(b'.') {
            return Ok(self.implied);
        }
        let start = *text;
        let written = text.word().bytes().map(|byte| byte.to_ascii_uppercase());
        match (0..16).find(|mask| Components::letters(*mask).eq(written.clone())) {
            None => Err(start.reject("expected some of X, Y, Z and W, in that order")),
            mask => Ok(mask),
        }
    }
}

/// `CB1:32-64`: the buffer and the constants that an ALU clause locks in a cache. The field is a
/// mode, four bits of buffer and eight of first line.
#[derive(Debug)]
pub struct LockedConstants;

const LINE_SIZE: i64 = 16;
const UNLOCKED: u32 = 0;
const ONE_LINE: u32 = 1;
const TWO_LINES: u32 = 2;
const TWO_LINES_BY_LOOP_INDEX: u32 = 3;

/// What a field in this notation locks. A constant has 16 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CacheLock {
    pub buffer: u32,
    pub first: u32,
    pub count: u32,
    /// `+AL`
    pub follows_loop: bool,
}

impl From<u32> for CacheLock {
    fn from(value: u32) -> CacheLock {
        CacheLock {
            buffer: value >> 8 & 15,
            first: (value & 255) * LINE_SIZE as u32,
            count: (value >> 12).min(TWO_LINES) * LINE_SIZE as u32,
            follows_loop: value >> 12 == TWO_LINES_BY_LOOP_INDEX,
        }
    }
}

impl Notation for LockedConstants {
    fn print(&self, value: u32, _: &Inst<'_>, out: &mut String) {
        let lock = CacheLock::from(value);
        if lock.count == 0 {
            return;
        }
        out.push_str("CB");
        push_decimal(out, lock.buffer.into());
        out.push(':');
        push_decimal(out, lock.first.into());
        out.push('-');
        push_decimal(out, (lock.first + lock.count).into());
        if lock.follows_loop {
            out.push_str("+AL");
        }
    }

    fn parse(&self, text: &mut Scanner<'_>, _: &mut Draft<'_>) -> Parsed<Option<u32>> {
        let start = *text;
        let Some(buffer) = peek_numbered("CB", text) else {
            return Ok(None);
        };
        if buffer > 15 {
            return Err(start.reject("the last constant buffer is CB15"));
        }
        text.word();
        text.expect(b':')?;
        let first = text.plain_integer_in(0, 255 * LINE_SIZE)?;
        text.expect(b'-')?;
        let length = text.plain_integer_in(0, 257 * LINE_SIZE)? - first;
        let mode = match (first % LINE_SIZE, length, text.eat_phrase("+AL")) {
            (0, 16, false) => ONE_LINE,
            (0, 32, false) => TWO_LINES,
            (0, 32, true) => TWO_LINES_BY_LOOP_INDEX,
            _ => {
                return Err(start.reject(
                    "a cache holds 16 or 32 constants from a multiple of 16, and 32 with `+AL`",
                ));
            }
        };
        Ok(Some(mode << 12 | buffer << 8 | (first / LINE_SIZE) as u32))
    }

    fn canonical(&self, value: u32, _: &Inst<'_>) -> Option<u32> {
        Some(if value >> 12 == UNLOCKED { 0 } else { value })
    }
}
