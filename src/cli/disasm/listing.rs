//! What `disasm` prints for each instruction, datum and error.

use std::fmt::Write;
use std::io;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use crate::cli::Status;
use crate::cli::output::{Hex, Output, push_byte_list};
use crate::codec::{DecodeError, Decoded, Listed};

pub struct Listing<'a> {
    pub output: &'a mut Output,
    /// The text of the record that is being written.
    text: String,
    instructions: usize,
    errors: usize,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Place<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<&'a str>,
}

#[derive(Serialize)]
struct Success<'a> {
    #[serde(flatten)]
    place: &'a Place<'a>,
    bytes: Hex<'a>,
    text: &'a str,
    /// The bits that the text would assemble otherwise, as a mask over the bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    ignored: Option<Hex<'a>>,
}

#[derive(Serialize)]
struct Failure<'a> {
    #[serde(flatten)]
    place: &'a Place<'a>,
    error: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    rule: Option<&'a str>,
}

impl Place<'_> {
    pub fn line(line: usize) -> Self {
        Place {
            line: Some(line),
            ..Place::default()
        }
    }

    pub fn offset(offset: usize) -> Self {
        Place {
            offset: Some(offset),
            ..Place::default()
        }
    }
}

impl<'a> Listing<'a> {
    pub fn new(output: &'a mut Output) -> Self {
        Listing {
            output,
            text: String::new(),
            instructions: 0,
            errors: 0,
        }
    }

    /// `place` is asked about offsets in `code`, in order.
    #[inline]
    pub fn add<'p>(
        &mut self,
        mut place: impl FnMut(usize) -> Place<'p>,
        code: &[u8],
        item: &Listed<'_>,
    ) -> io::Result<()> {
        match item {
            Listed::Code(decoded) => self.add_code(&place(decoded.offset), code, decoded),
            Listed::Data(range) => self.add_data(&place(range.start), &code[range.clone()]),
            Listed::Heading(heading) => self.output.line(heading),
        }
    }

    #[inline]
    fn add_code(
        &mut self,
        place: &Place<'_>,
        code: &[u8],
        decoded: &Decoded<'_>,
    ) -> io::Result<()> {
        let inst = match &decoded.result {
            Ok(inst) => inst,
            Err(error @ DecodeError::Illegal { violation, .. }) => {
                return self.complain(place, &error.to_string(), Some(violation.rule));
            }
            Err(error) => return self.complain(place, &error.to_string(), None),
        };
        self.instructions += 1;
        if !self.output.is_json {
            return self.output.line_with(|line| inst.print(line));
        }
        self.text.clear();
        inst.print(&mut self.text);
        let ignored = inst.ignored_bits();
        self.output.record(Success {
            place,
            bytes: Hex(&code[decoded.offset..][..decoded.size]),
            text: &self.text,
            ignored: ignored.as_deref().map(Hex),
        })
    }

    /// As a directive that assembles to the same bytes.
    pub fn add_data(&mut self, place: &Place<'_>, bytes: &[u8]) -> io::Result<()> {
        self.text.clear();
        if bytes.iter().all(|byte| *byte == 0) {
            let _ = write!(self.text, ".zero {}", bytes.len());
        } else {
            self.text.push_str(".byte ");
            push_byte_list(&mut self.text, bytes);
        }
        self.output.line(&self.text)?;
        self.output.record(Success {
            place,
            bytes: Hex(bytes),
            text: &self.text,
            ignored: None,
        })
    }

    #[cold]
    pub fn complain(
        &mut self,
        place: &Place<'_>,
        error: &str,
        rule: Option<&str>,
    ) -> io::Result<()> {
        self.errors += 1;
        self.output.record(Failure { place, error, rule })?;
        match (place.line, place.offset.unwrap_or_default()) {
            (Some(line), _) => self
                .output
                .complain(format_args!("error: line {line}: {error}")),
            (_, at) => self
                .output
                .complain(format_args!("error: offset {at:#x}: {error}")),
        }
    }

    pub fn finish(self) -> Result<Status> {
        let summary = json!({ "instructions": self.instructions, "errors": self.errors });
        self.output.summary(summary)?;
        Ok(Status::new(self.errors > 0, false))
    }
}
