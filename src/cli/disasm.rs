//! `wavecheck disasm`

use std::io;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::options::{Global, TargetOptions};
use super::{Output, Status};
use crate::codec::{Decoded, read_hex_text};
use crate::input;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: TargetOptions,
    /// Read the file as machine code itself, not as text
    #[arg(long)]
    raw: bool,
    /// Bytes as llvm-mc reads them, such as `0x01,0x03,0x00,0x7e`
    #[arg(default_value = "-")]
    file: PathBuf,
}

struct Listing<'a> {
    output: &'a mut Output,
    /// What a place in the input is called: `line` or `offset`.
    unit: &'static str,
    instructions: usize,
    errors: usize,
}

pub fn run(arguments: Arguments, global: &Global, output: &mut Output) -> Result<Status> {
    let isa = arguments.target.isa(global)?;
    let bytes = input::read_bytes(&arguments.file)?;
    let unit = if arguments.raw { "offset" } else { "line" };
    let mut listing = Listing {
        output,
        unit,
        instructions: 0,
        errors: 0,
    };
    if arguments.raw {
        for decoded in isa.disassemble(&bytes) {
            listing.add(decoded.offset, &bytes, &decoded)?;
        }
    } else {
        read_hex_text(&input::decode(&bytes), |run| {
            let run = match run {
                Ok(run) => run,
                Err(bad) => return listing.error(bad.line, &bad.message),
            };
            for decoded in isa.disassemble(&run.bytes) {
                listing.add(run.line_at(decoded.offset), &run.bytes, &decoded)?;
                if run.is_block && decoded.result.is_err() {
                    break;
                }
            }
            Ok(())
        })?;
    }
    let Listing {
        instructions,
        errors,
        ..
    } = listing;
    output.summary(json!({ "instructions": instructions, "errors": errors }))?;
    Ok(Status::new(errors > 0, false))
}

impl Listing<'_> {
    fn add(&mut self, place: usize, code: &[u8], decoded: &Decoded<'_>) -> io::Result<()> {
        let inst = match decoded.result {
            Ok(inst) => inst,
            Err(error) => return self.error(place, &error.to_string()),
        };
        self.instructions += 1;
        if !self.output.is_json {
            return self.output.line(inst);
        }
        let bytes = hex::encode(&code[decoded.offset..][..decoded.size]);
        self.output
            .record(json!({ self.unit: place, "bytes": bytes, "text": inst.to_string() }))
    }

    fn error(&mut self, place: usize, message: &str) -> io::Result<()> {
        self.errors += 1;
        self.output
            .record(json!({ self.unit: place, "error": message }))?;
        self.output
            .complain(format_args!("error: {} {place}: {message}", self.unit))
    }
}
