//! Standard output, as text or as JSON Lines.

use std::fmt::{Display, Write as _};
use std::io::{self, BufWriter, Stdout, Write};
use std::sync::LazyLock;

use serde::{Serialize, Serializer};
use serde_json::json;

const BUFFER_SIZE: usize = 1 << 16;

pub struct Output {
    writer: BufWriter<Stdout>,
    /// Text that has yet to go to `writer`.
    lines: String,
    pub is_json: bool,
}

/// Bytes as they stand in JSON.
pub struct Hex<'a>(pub &'a [u8]);

impl Output {
    pub fn new(is_json: bool) -> Output {
        let writer = BufWriter::with_capacity(BUFFER_SIZE, io::stdout());
        Output {
            writer,
            lines: String::new(),
            is_json,
        }
    }

    /// A line of JSON, with `--json`.
    pub fn record(&mut self, record: impl Serialize) -> io::Result<()> {
        if !self.is_json {
            return Ok(());
        }
        serde_json::to_writer(&mut self.writer, &record)?;
        self.writer.write_all(b"\n")
    }

    pub fn summary(&mut self, summary: impl Serialize) -> io::Result<()> {
        self.record(json!({ "summary": summary }))
    }

    /// A line of text, without `--json`.
    pub fn line(&mut self, line: impl Display) -> io::Result<()> {
        self.line_with(|text| _ = write!(text, "{line}"))
    }

    /// The same without the cost of formatting, for commands that print millions of lines.
    #[inline]
    pub fn line_with(&mut self, write: impl FnOnce(&mut String)) -> io::Result<()> {
        if self.is_json {
            return Ok(());
        }
        write(&mut self.lines);
        self.lines.push('\n');
        if self.lines.len() < BUFFER_SIZE {
            return Ok(());
        }
        self.flush()
    }

    /// A line on standard error, without `--json`, in its place among the lines of the output.
    pub fn complain(&mut self, complaint: impl Display) -> io::Result<()> {
        if self.is_json {
            return Ok(());
        }
        self.flush()?;
        io::stderr().write_all(format!("{complaint}\n").as_bytes())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.writer.write_all(self.lines.as_bytes())?;
        self.lines.clear();
        self.writer.flush()
    }
}

impl Serialize for Hex<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&hex::encode(self.0))
    }
}

/// `0x01,0x7e`, as llvm-mc reads and writes bytes.
#[inline]
pub fn push_byte_list(out: &mut String, bytes: &[u8]) {
    static TEXTS: LazyLock<[String; 256]> =
        LazyLock::new(|| std::array::from_fn(|byte| format!("{byte:#04x},")));
    let texts = &*TEXTS;
    for &byte in bytes {
        out.push_str(&texts[usize::from(byte)][..5]);
    }
    if !bytes.is_empty() {
        out.pop();
    }
}
