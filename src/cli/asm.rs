//! `wavecheck asm`

use std::cell::LazyCell;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::options::{Global, TargetOptions};
use super::output::{Hex, push_byte_list};
use super::{Output, Status};
use crate::codec::Statement;
use crate::diagnostic::Diagnostic;
use crate::input;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: TargetOptions,
    /// Assembly text
    #[arg(default_value = "-")]
    file: PathBuf,
}

#[derive(Serialize)]
struct Record<'a> {
    line: usize,
    bytes: Hex<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    section: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    relocation: Option<&'a str>,
}

pub fn run(arguments: Arguments, global: &Global, output: &mut Output) -> Result<Status> {
    let isa = arguments.target.isa(global)?;
    let bytes = input::read_bytes(&arguments.file)?;
    let source = input::text_of(&arguments.file, &bytes)?;
    let assembly = isa.assemble(&source);
    let lines: LazyCell<Vec<&str>, _> = LazyCell::new(|| input::lines(&source).collect());
    let (mut instructions, mut errors) = (0, 0);
    for statement in &assembly.statements {
        let Statement { line, notes, .. } = statement;
        match &statement.result {
            Ok(range) => {
                instructions += usize::from(statement.is_instruction);
                let record = Record {
                    line: *line,
                    bytes: Hex(&assembly.code[range.clone()]),
                    section: notes.as_ref().and_then(|notes| notes.section.as_deref()),
                    relocation: notes.as_ref().and_then(|notes| notes.relocation.as_deref()),
                };
                output.record(&record)?;
                output.line_with(|text| {
                    push_byte_list(text, record.bytes.0);
                    if let Some(address) = record.relocation {
                        text.extend([" ; relocation: ", address]);
                    }
                })?;
            }
            Err(reject) => {
                errors += 1;
                output.record(json!({ "line": line, "error": reject.message }))?;
                let diagnostic = Diagnostic {
                    file: arguments.file.display().to_string(),
                    line: *line,
                    text: lines[line - 1].replace('\r', " "),
                    span: reject.at..reject.at,
                    message: reject.message.to_string(),
                };
                output.complain(format_args!("error: {diagnostic}"))?;
            }
        }
    }
    let left_out = assembly.left_out;
    output
        .summary(json!({ "instructions": instructions, "errors": errors, "left_out": left_out }))?;
    Ok(Status::new(errors > 0, false))
}
