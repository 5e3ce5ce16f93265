//! Reads the pieces of one line of assembly.

use std::borrow::Cow;
use std::ops::Range;

use super::expression::{evaluate, starts_operator};
use super::symbols::{Base, Sight, View};

/// Why text is not an instruction. Several forms are tried for a line, so this is cheap to make.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Reject {
    /// A byte offset into the text.
    pub at: usize,
    pub message: Cow<'static, str>,
}

impl Reject {
    /// The text could not be read, which is not to say that it is illegal.
    pub fn is_about_syntax(&self) -> bool {
        self.message.starts_with("expected") && !self.is_about_range()
    }

    pub fn is_about_range(&self) -> bool {
        self.message.starts_with("expected a value")
    }

    pub fn is_about_list_length(&self) -> bool {
        self.message.starts_with("this list has")
    }

    /// The name of the rule that the text breaks, if it could be read at all.
    pub fn rule(&self) -> Option<&str> {
        let (_, name) = self.message.strip_suffix(')')?.rsplit_once(" (")?;
        Some(name).filter(|name| !name.contains(' '))
    }
}

pub type Parsed<T> = Result<T, Reject>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// Written from -2^63 to 2^64 - 1; the upper part wraps.
    Integer(i64),
    Float(f64),
}

/// Always rests on the start of a piece, never on white space. Letter case does not matter.
#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    text: &'a str,
    at: usize,
    /// With symbols, a number may be an expression.
    view: Option<&'a View<'a>>,
}

#[inline]
pub fn is_word_byte(byte: u8) -> bool {
    const IS_WORD_BYTE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    IS_WORD_BYTE[usize::from(byte)]
}

/// Of up to three digits. A leading zero would make it octal, so it ends the number.
#[inline(always)]
pub fn small_decimal(text: &[u8]) -> Option<(u32, &[u8])> {
    let number = |digits: &[u8]| {
        digits
            .iter()
            .fold(0, |value, digit| 10 * value + u32::from(digit - b'0'))
    };
    match *text {
        [
            a @ b'1'..=b'9',
            b @ b'0'..=b'9',
            c @ b'0'..=b'9',
            ref rest @ ..,
        ] => Some((number(&[a, b, c]), rest)),
        [a @ b'1'..=b'9', b @ b'0'..=b'9', ref rest @ ..] => Some((number(&[a, b]), rest)),
        [a @ b'0'..=b'9', ref rest @ ..] => Some((number(&[a]), rest)),
        _ => None,
    }
}

/// Of up to eight digits.
#[inline(always)]
fn digits<const RADIX: u32>(text: &[u8]) -> Option<(u32, &[u8])> {
    let (mut value, mut length) = (0, 0);
    for digit in text
        .iter()
        .take(8)
        .map_while(|byte| char::from(*byte).to_digit(RADIX))
    {
        (value, length) = (RADIX * value + digit, length + 1);
    }
    (length > 0).then(|| (value, &text[length..]))
}

/// A short decimal or hex number that no operator follows, and its length.
#[inline]
fn usual_integer(text: &[u8]) -> Option<(u32, usize)> {
    let (value, rest) = match text {
        [b'0', b'x', rest @ ..] => digits::<16>(rest)?,
        [b'0', rest @ ..] => (0, rest),
        _ => digits::<10>(text)?,
    };
    let is_whole = matches!(
        rest,
        [] | [b',' | b']' | b')', ..] | [b' ', b'a'..=b'z', ..]
    );
    is_whole.then_some((value, text.len() - rest.len()))
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut scanner = Scanner {
            text,
            at: 0,
            view: None,
        };
        scanner.skip(0);
        scanner
    }

    pub fn seeing(self, view: &'a View<'a>) -> Self {
        Scanner {
            view: Some(view),
            ..self
        }
    }

    pub fn without_expressions(self) -> Self {
        Scanner { view: None, ..self }
    }

    pub fn view(&self) -> Option<&'a View<'a>> {
        self.view
    }

    /// What comes before `separator`, and what comes after it.
    pub fn split(self, separator: &str) -> Option<(Self, Self)> {
        let length = self.rest().find(separator)?;
        let (text, mut after) = (&self.text[..self.at + length], self);
        after.skip(length + separator.len());
        Some((Scanner { text, ..self }, after))
    }

    pub fn slice(&self, positions: Range<usize>) -> &'a str {
        &self.text[positions]
    }

    pub fn position(&self) -> usize {
        self.at
    }

    pub fn is_at_end(&self) -> bool {
        self.at == self.text.len()
    }

    #[inline]
    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    #[inline]
    pub fn rest_bytes(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    #[inline]
    pub fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// Passes `length` bytes, and the white space after them.
    #[inline]
    pub fn skip(&mut self, length: usize) {
        self.at += length;
        while self.peek().is_some_and(|byte| byte.is_ascii_whitespace()) {
            self.at += 1;
        }
    }

    pub fn reject(&self, message: impl Into<Cow<'static, str>>) -> Reject {
        Reject {
            at: self.at,
            message: message.into(),
        }
    }

    #[inline]
    pub fn eat(&mut self, sign: u8) -> bool {
        let found = self.peek() == Some(sign);
        if found {
            self.skip(1);
        }
        found
    }

    pub fn expect(&mut self, sign: u8) -> Parsed<()> {
        if self.eat(sign) {
            return Ok(());
        }
        Err(self.reject(format!("expected `{}`", sign as char)))
    }

    pub fn expect_end(&self) -> Parsed<()> {
        match self.is_at_end() {
            true => Ok(()),
            false => Err(self.reject("expected the end of the line")),
        }
    }

    /// Takes `phrase` if it comes next, with any spacing between its words and signs.
    #[inline]
    pub fn eat_phrase(&mut self, phrase: &str) -> bool {
        match (phrase.as_bytes().first(), self.peek()) {
            (Some(&first), Some(next)) if first != b' ' && first | 0x20 != next | 0x20 => false,
            _ => self.eat_whole_phrase(phrase),
        }
    }

    fn eat_whole_phrase(&mut self, phrase: &str) -> bool {
        let (text, phrase) = (self.text.as_bytes(), phrase.as_bytes());
        if let Some(after) = self.rest_bytes().strip_prefix(phrase)
            && !after.first().is_some_and(|next| is_word_byte(*next))
        {
            self.skip(phrase.len());
            return true;
        }
        let mut ahead = *self;
        for (index, &byte) in phrase.iter().enumerate().filter(|(_, byte)| **byte != b' ') {
            if !ahead
                .peek()
                .is_some_and(|next| next.eq_ignore_ascii_case(&byte))
            {
                return false;
            }
            let goes_on =
                |next: Option<&u8>| is_word_byte(byte) && next.is_some_and(|b| is_word_byte(*b));
            if goes_on(phrase.get(index + 1)) {
                ahead.at += 1;
            } else if goes_on(text.get(ahead.at + 1)) {
                return false;
            } else {
                ahead.skip(1);
            }
        }
        *self = ahead;
        true
    }

    /// Takes `keyword` and the `sign` after it, if both come next.
    #[inline]
    pub fn eat_keyword(&mut self, keyword: &str, sign: u8) -> bool {
        if self.peek().map(|next| next | 0x20) != keyword.bytes().next().map(|first| first | 0x20) {
            return false;
        }
        if self.rest_bytes().get(keyword.len()) == Some(&sign)
            && self.rest_bytes().starts_with(keyword.as_bytes())
        {
            self.skip(keyword.len() + 1);
            return true;
        }
        let mut ahead = *self;
        let found = ahead.eat_whole_phrase(keyword) && ahead.eat(sign);
        if found {
            *self = ahead;
        }
        found
    }

    /// The letters, digits and underscores that come next.
    #[inline]
    pub fn peek_word(&self) -> &'a str {
        self.peek_while(is_word_byte)
    }

    /// `accepts` must accept only ASCII.
    #[inline]
    pub fn peek_while(&self, accepts: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        &rest[..rest
            .bytes()
            .position(|byte| !accepts(byte))
            .unwrap_or(rest.len())]
    }

    pub fn word(&mut self) -> &'a str {
        let word = self.peek_word();
        self.skip(word.len());
        word
    }

    /// The name of a label or a symbol, which is empty if none comes next.
    pub fn symbol(&mut self) -> &'a str {
        let quoted = self.rest().strip_prefix('"');
        if let Some((name, _)) = quoted.and_then(|rest| rest.split_once('"')) {
            self.skip(name.len() + 2);
            return name;
        }
        if self.peek().is_some_and(|byte| byte.is_ascii_digit()) {
            return "";
        }
        let symbol = self.peek_while(|byte| is_word_byte(byte) || matches!(byte, b'.' | b'$'));
        self.skip(symbol.len());
        symbol
    }

    /// `None` if what comes next is no constant.
    #[inline]
    pub fn number(&mut self) -> Parsed<Option<Number>> {
        match usual_integer(self.rest_bytes()) {
            Some((value, length)) => {
                self.skip(length);
                Ok(Some(Number::Integer(value.into())))
            }
            None => self.any_number(),
        }
    }

    fn any_number(&mut self) -> Parsed<Option<Number>> {
        let (start, plain) = (*self, self.plain_number());
        let Some(view) = self.view else {
            return plain;
        };
        let may_be_more = match plain {
            Ok(Some(Number::Float(_))) => false,
            Ok(Some(_)) => self.peek().is_some_and(starts_operator),
            Ok(None) => {
                view.sight != Sight::Nothing
                    || matches!(self.peek(), Some(b'(' | b'~' | b'-' | b'+'))
            }
            Err(_) => view.allows_addresses(),
        };
        if !may_be_more {
            return plain;
        }
        *self = start;
        self.constant_expression(view)
    }

    #[cold]
    fn constant_expression(&mut self, view: &View<'_>) -> Parsed<Option<Number>> {
        let mut ahead = *self;
        match evaluate(&mut ahead, view) {
            Ok(Some(value)) if value.base == Base::Constant => {
                *self = ahead;
                Ok(Some(Number::Integer(value.number)))
            }
            // A register is an unknown name here. A true fault shows when it is read as an address.
            Err(reject) if !view.allows_addresses() => Err(reject),
            _ => Ok(None),
        }
    }

    /// `None` if what comes next does not start like a number.
    #[inline]
    pub fn plain_number(&mut self) -> Parsed<Option<Number>> {
        let mut ahead = *self;
        let is_negative = !ahead.eat(b'+') && ahead.eat(b'-');
        if !ahead.peek().is_some_and(|byte| byte.is_ascii_digit()) {
            return Ok(None);
        }
        let number = match (ahead.magnitude(), is_negative) {
            (Some(number), false) => number,
            (Some(Number::Float(value)), true) => Number::Float(-value),
            (Some(Number::Integer(value @ (0.. | i64::MIN))), true) => {
                Number::Integer(value.wrapping_neg())
            }
            _ => return Err(self.reject("expected a number of at most 64 bits")),
        };
        *self = ahead;
        Ok(Some(number))
    }

    #[inline]
    pub fn integer(&mut self) -> Parsed<i64> {
        let start = *self;
        match self.number()? {
            Some(Number::Integer(value)) => Ok(value),
            _ => Err(start.reject("expected an integer")),
        }
    }

    pub fn integer_in(&mut self, least: i64, most: i64) -> Parsed<i64> {
        let start = *self;
        match self.integer()? {
            value if (least..=most).contains(&value) => Ok(value),
            _ => Err(start.reject(format!("expected a value from {least} to {most}"))),
        }
    }

    /// For a place where a `+` or `-` that follows is no operator.
    pub fn plain_integer_in(&mut self, least: i64, most: i64) -> Parsed<i64> {
        let mut plain = self.without_expressions();
        let value = plain.integer_in(least, most)?;
        self.at = plain.at;
        Ok(value)
    }

    fn magnitude(&mut self) -> Option<Number> {
        if let Some((value, length)) = usual_integer(self.rest_bytes()) {
            self.skip(length);
            return Some(Number::Integer(value.into()));
        }
        let word = self.peek_word();
        let has_point = self.rest()[word.len()..].starts_with('.');
        let (digits, radix) = match word.as_bytes() {
            [b'0', b'x' | b'X', ..] => (&word[2..], 16),
            [b'0', b'b' | b'B', ..] => (&word[2..], 2),
            _ if has_point || word.contains(['e', 'E']) => return self.float(),
            [b'0', _, ..] => (word, 8),
            _ => (word, 10),
        };
        self.skip(word.len());
        Some(Number::Integer(
            u64::from_str_radix(digits, radix).ok()? as i64
        ))
    }

    fn float(&mut self) -> Option<Number> {
        let rest = self.rest().as_bytes();
        let is_part = |at: usize| {
            let is_exponent_sign = matches!(rest[..=at], [.., b'e' | b'E', b'+' | b'-']);
            is_word_byte(rest[at]) || rest[at] == b'.' || is_exponent_sign
        };
        let length = (0..rest.len()).take_while(|&at| is_part(at)).count();
        let value = self.rest()[..length].parse().ok()?;
        self.skip(length);
        Some(Number::Float(value))
    }
}
