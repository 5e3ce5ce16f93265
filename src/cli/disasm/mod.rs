//! `wavecheck disasm`

mod listing;
mod objects;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::options::{Global, TargetOptions};
use super::{Output, Status};
use crate::codec::{Isa, read_hex_text};
use crate::{input, object};
use listing::{Listing, Place};

#[derive(clap::Args)]
#[command(mut_arg("mcpu", |mcpu| mcpu.required(false)))]
pub struct Arguments {
    #[command(flatten)]
    target: Option<TargetOptions>,
    /// Read the file as machine code itself, not as text
    #[arg(long)]
    raw: bool,
    /// Bytes as llvm-mc reads them, such as `0x01,0x03,0x00,0x7e`; or a code object, an offload
    /// bundle or a library that holds them, for which --mcpu may be left out
    #[arg(default_value = "-")]
    file: PathBuf,
}

pub fn run(arguments: Arguments, global: &Global, output: &mut Output) -> Result<Status> {
    let isa = arguments.target.as_ref().map(|target| target.isa(global));
    let isa = isa.transpose()?;
    let bytes = input::read_bytes(&arguments.file)?;
    let mut listing = Listing::new(output);
    if !arguments.raw && object::is_container(&bytes) {
        let wanted = isa.as_ref().zip(arguments.target.as_ref());
        objects::list(&bytes, wanted, global, &mut listing)
            .with_context(|| format!("cannot disassemble {}", arguments.file.display()))?;
        return listing.finish();
    }
    let isa = isa.context("--mcpu is needed, unless the file is a code object")?;
    if arguments.raw {
        for decoded in isa.disassemble(&bytes) {
            listing.add(&Place::offset(decoded.offset), &bytes, &decoded)?;
        }
    } else {
        list_hex_text(&isa, &input::decode(&bytes), &mut listing)?;
    }
    listing.finish()
}

fn list_hex_text(isa: &Isa, text: &str, listing: &mut Listing<'_>) -> Result<()> {
    ensure!(
        memchr::memchr(0, text.as_bytes()).is_none(),
        "the file is neither text nor a code object; --raw reads it as machine code"
    );
    read_hex_text(text, |run| {
        let run = match run {
            Ok(run) => run,
            Err(bad) => return listing.complain(&Place::line(bad.line), &bad.message, None),
        };
        let mut line_at = run.line_finder();
        for decoded in isa.disassemble(&run.bytes) {
            listing.add(&Place::line(line_at(decoded.offset)), &run.bytes, &decoded)?;
            if run.is_block && decoded.result.is_err() {
                break;
            }
        }
        Ok(())
    })?;
    Ok(())
}
