//! The words of LLVM's assembly language.

use std::ops::Range;

use logos::Logos;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\x0c\u{feff}]+")]
#[logos(skip(r";[^\n]*", allow_greedy = true))]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
pub enum Kind {
    /// A keyword, a type or a number.
    #[regex(r"[-+a-zA-Z$._0-9]+")]
    Word,
    #[regex(r#"([-a-zA-Z$._0-9]+|"[^"]*"):"#)]
    Label,
    #[regex(r#"%([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Local,
    #[regex(r#"@([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Global,
    #[regex(r"![-a-zA-Z$._0-9\\]+")]
    Metadata,
    #[regex(r"#[a-z_0-9]+")]
    Hash,
    #[regex(r#""[^"]*""#)]
    Text,
    #[regex(r"[(\[{<]")]
    Open,
    #[regex(r"[)\]}>]")]
    Close,
    #[regex(r"[=,*!|^:]")]
    Sign,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// In bytes.
    pub start: usize,
    pub line: usize,
}

impl Token<'_> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

/// An error is the offset of what is no token.
pub fn tokens(source: &str) -> Result<Vec<Token<'_>>, usize> {
    let (mut line, mut counted) = (1, 0);
    let token = |(kind, span): (Result<Kind, ()>, Range<usize>)| {
        line += memchr::memchr_iter(b'\n', &source.as_bytes()[counted..span.start]).count();
        counted = span.start;
        Ok(Token {
            kind: kind.map_err(|()| span.start)?,
            start: span.start,
            text: &source[span],
            line,
        })
    };
    Kind::lexer(source).spanned().map(token).collect()
}

/// Without quotes, and with each `\XX` as its byte.
pub fn unquote(text: &str) -> String {
    let mut rest = text.trim_matches('"').as_bytes();
    let mut bytes = Vec::with_capacity(rest.len());
    while let [first, others @ ..] = rest {
        let escaped = others.get(..2).and_then(|digits| hex::decode(digits).ok());
        let (byte, length) = match (first, escaped) {
            (b'\\', Some(escaped)) => (escaped[0], 3),
            (b'\\', None) if others.first() == Some(&b'\\') => (b'\\', 2),
            _ => (*first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

pub fn quote(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

/// Whether it can follow `%` or `@` without quotes, and is not a number.
pub fn is_plain(name: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-$._".contains(c);
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(is_allowed)
}
