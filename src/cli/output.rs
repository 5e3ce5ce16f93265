//! Standard output, as text or as JSON Lines.

use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};

use serde::Serialize;
use serde_json::json;

pub struct Output {
    writer: BufWriter<Stdout>,
    pub is_json: bool,
}

impl Output {
    pub fn new(is_json: bool) -> Output {
        let writer = BufWriter::with_capacity(1 << 16, io::stdout());
        Output { writer, is_json }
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
        if self.is_json {
            return Ok(());
        }
        writeln!(self.writer, "{line}")
    }

    /// Text as it is, in either mode.
    pub fn write(&mut self, text: &str) -> io::Result<()> {
        self.writer.write_all(text.as_bytes())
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
        self.writer.flush()
    }
}
