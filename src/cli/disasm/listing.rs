//! What `disasm` prints for each instruction, datum and error.

use std::io;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::recent::Recent;
use crate::cli::Status;
use crate::cli::output::{Hex, Output, push_byte_list};
use crate::codec::{DecodeError, Decoded, Disassembler, Listed};

pub struct Listing<'a> {
    pub output: &'a mut Output,
    recent: Recent,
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
            recent: Recent::new(),
            instructions: 0,
            errors: 0,
        }
    }

    /// What is known of one target's instructions is wrong for another's.
    pub fn change_target(&mut self) {
        self.recent = Recent::new();
    }

    /// `place` is asked about offsets in `code`, in order.
    #[inline]
    pub fn add<'p>(
        &mut self,
        mut items: Disassembler<'_, '_>,
        code: &[u8],
        mut place: impl FnMut(usize) -> Place<'p>,
        ends_at_error: bool,
    ) -> io::Result<()> {
        loop {
            if let Some(offset) = items.independent_offset()
                && let Some((size, text)) = self.recent.find(&code[offset..])
            {
                items.pass(size);
                self.instructions += 1;
                let bytes = &code[offset..][..size];
                write_success(self.output, || place(offset), bytes, text, None)?;
                continue;
            }
            match items.next() {
                Some(Listed::Code(decoded)) => {
                    self.add_code(|| place(decoded.offset), code, &decoded)?;
                    if ends_at_error && decoded.result.is_err() {
                        return Ok(());
                    }
                }
                Some(Listed::Data(range)) => self.add_data(&place(range.start), &code[range])?,
                Some(Listed::Heading(heading)) => self.output.line(heading)?,
                None => return Ok(()),
            }
        }
    }

    #[inline]
    fn add_code<'p>(
        &mut self,
        place: impl FnOnce() -> Place<'p>,
        code: &[u8],
        decoded: &Decoded<'_>,
    ) -> io::Result<()> {
        let inst = match &decoded.result {
            Ok(inst) => inst,
            Err(error @ DecodeError::Illegal { violation, .. }) => {
                return self.complain(&place(), &error.to_string(), Some(violation.rule));
            }
            Err(error) => return self.complain(&place(), &error.to_string(), None),
        };
        self.instructions += 1;
        let bytes = &code[decoded.offset..][..decoded.size];
        let ignored = self.output.is_json.then(|| inst.ignored_bits()).flatten();
        if ignored.is_some() || inst.form.looks_ahead {
            return write_success(
                self.output,
                place,
                bytes,
                &inst.to_string(),
                ignored.as_deref(),
            );
        }
        let text = self.recent.add(bytes, |text| inst.print(text));
        write_success(self.output, place, bytes, text, None)
    }

    /// As a directive that assembles to the same bytes.
    pub fn add_data(&mut self, place: &Place<'_>, bytes: &[u8]) -> io::Result<()> {
        let mut text = format!(".zero {}", bytes.len());
        if bytes.iter().any(|byte| *byte != 0) {
            text = ".byte ".into();
            push_byte_list(&mut text, bytes);
        }
        write_success(self.output, || *place, bytes, &text, None)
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

#[inline]
fn write_success<'p>(
    output: &mut Output,
    place: impl FnOnce() -> Place<'p>,
    bytes: &[u8],
    text: &str,
    ignored: Option<&[u8]>,
) -> io::Result<()> {
    if !output.is_json {
        return output.line_with(|line| line.push_str(text));
    }
    output.record(Success {
        place: &place(),
        bytes: Hex(bytes),
        text,
        ignored: ignored.map(Hex),
    })
}
