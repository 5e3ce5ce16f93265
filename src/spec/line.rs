//! Spec files as lines, and lines grouped into declarations.

use std::ops::Range;
use std::sync::Arc;

use crate::diagnostic::Diagnostic;

pub type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// Byte offsets into a line.
pub type Span = Range<u32>;

/// One line without its comment. In a family, `text` has the table's cells filled in.
#[derive(Clone, Debug)]
pub struct Line {
    pub file: Arc<str>,
    pub number: usize,
    pub text: Arc<str>,
}

impl Line {
    pub fn error(&self, span: &Span, message: impl Into<String>) -> Box<Diagnostic> {
        Box::new(Diagnostic {
            file: self.file.to_string(),
            line: self.number,
            text: self.text.to_string(),
            span: span.start as usize..span.end as usize,
            message: message.into(),
        })
    }

    pub fn whole_error(&self, message: impl Into<String>) -> Box<Diagnostic> {
        self.error(&self.span_of(self.text.trim()), message)
    }

    /// `part` must be a slice of this line's text.
    pub fn span_of(&self, part: &str) -> Span {
        let start = part.as_ptr() as usize - self.text.as_ptr() as usize;
        start as u32..(start + part.len()) as u32
    }

    pub fn with_text(&self, text: &str) -> Line {
        Line {
            file: self.file.clone(),
            number: self.number,
            text: text.into(),
        }
    }

    pub fn first_word(&self) -> &str {
        let text = self.text.trim_ascii_start();
        let end = text.bytes().position(|byte| byte.is_ascii_whitespace());
        &text[..end.unwrap_or(text.len())]
    }
}

/// A line that starts in the first column, and the indented lines below it.
#[derive(Clone, Debug)]
pub struct Block {
    pub header: Line,
    pub body: Vec<Line>,
}

pub fn split_blocks(file: &str, text: &str, blocks: &mut Vec<Block>) -> Result<()> {
    let file: Arc<str> = file.into();
    let earlier_blocks = blocks.len();
    for (index, text) in text.lines().enumerate() {
        let text = without_comment(text).trim_end();
        if text.is_empty() {
            continue;
        }
        let line = Line {
            file: file.clone(),
            number: index + 1,
            text: text.into(),
        };
        if !text.starts_with(char::is_whitespace) {
            blocks.push(Block {
                header: line,
                body: Vec::new(),
            });
        } else if let Some(block) = blocks[earlier_blocks..].last_mut() {
            block.body.push(line);
        } else {
            return Err(line.whole_error("an indented line needs a declaration above it"));
        }
    }
    Ok(())
}

fn without_comment(text: &str) -> &str {
    let mut quoted = false;
    for at in memchr::memchr2_iter(b'#', b'"', text.as_bytes()) {
        match text.as_bytes()[at] {
            b'"' => quoted = !quoted,
            _ if !quoted => return &text[..at],
            _ => {}
        }
    }
    text
}
