//! `wavecheck asm`

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::options::{Global, TargetOptions};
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

pub fn run(arguments: Arguments, global: &Global, output: &mut Output) -> Result<Status> {
    let isa = arguments.target.isa(global)?;
    let source = input::read_text(&arguments.file)?;
    let assembly = isa.assemble(&source);
    let mut errors = 0;
    for Statement { line, text, result } in &assembly.statements {
        match result {
            Ok(range) => {
                let bytes = &assembly.code[range.clone()];
                output.record(json!({ "line": line, "bytes": hex::encode(bytes) }))?;
                let bytes: Vec<String> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
                output.line(bytes.join(","))?;
            }
            Err(reject) => {
                errors += 1;
                output.record(json!({ "line": line, "error": reject.message }))?;
                let diagnostic = Diagnostic {
                    file: arguments.file.display().to_string(),
                    line: *line,
                    text: (*text).to_owned(),
                    span: reject.at..reject.at,
                    message: reject.message.to_string(),
                };
                output.complain(format_args!("error: {diagnostic}"))?;
            }
        }
    }
    output
        .summary(json!({ "instructions": assembly.statements.len() - errors, "errors": errors }))?;
    Ok(Status::new(errors > 0, false))
}
