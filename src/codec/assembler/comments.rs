//! Takes out a file's comments, which leaves every other character in its place.

use std::borrow::Cow;

/// Blanks each `/* ... */`. Also gives the line of one that is never closed.
pub fn without_block_comments(source: &str) -> (Cow<'_, str>, Option<usize>) {
    if memchr::memmem::find(source.as_bytes(), b"/*").is_none() {
        return (source.into(), None);
    }
    let mut blanked = String::with_capacity(source.len());
    let mut open_since = None;
    for (index, mut rest) in source.split_inclusive('\n').enumerate() {
        while !rest.is_empty() {
            let length;
            if open_since.is_some() {
                let end = rest.find("*/");
                open_since = open_since.filter(|_| end.is_none());
                length = end.map_or(rest.len(), |end| end + 2);
                let blank = |byte: u8| {
                    if b"\r\n".contains(&byte) {
                        byte as char
                    } else {
                        ' '
                    }
                };
                blanked.extend(rest[..length].bytes().map(blank));
            } else if let Some(at) = comment_start(rest).filter(|&at| rest[at..].starts_with("/*"))
            {
                (open_since, length) = (Some(index + 1), at + 2);
                blanked.extend([&rest[..at], "  "]);
            } else {
                length = rest.len();
                blanked.push_str(rest);
            }
            rest = &rest[length..];
        }
    }
    (blanked.into(), open_since)
}

#[inline]
pub fn without_line_comment(line: &str) -> &str {
    &line[..comment_start(line).unwrap_or(line.len())]
}

#[inline]
fn comment_start(line: &str) -> Option<usize> {
    let bytes = line.as_bytes();
    if bytes.trim_ascii_start().starts_with(b"#") {
        return Some(0);
    }
    let mut at = 0;
    loop {
        at += memchr::memchr3(b';', b'/', b'"', bytes.get(at..)?)?;
        match bytes[at..] {
            [b';', ..] | [b'/', b'/' | b'*', ..] => return Some(at),
            [b'"', ..] => at += quoted_length(&bytes[at..])?,
            _ => at += 1,
        }
    }
}

/// The length of the string at the start, with both its quotes.
pub fn quoted_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match bytes.get(at)? {
            b'"' => return Some(at + 1),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}
