//! `wavecheck disasm`

mod listing;
mod objects;
mod recent;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::options::{Global, TargetOptions};
use super::{Output, Status};
use crate::codec::{Clause, Isa, Reading, bare_code, read_hex_text};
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
    /// What Evergreen or Cayman bytes are [default: a program if they start like one, or else alu]
    #[arg(long, value_name = "KIND")]
    clause: Option<ClauseKind>,
    /// Hex such as `0x01,0x03,0x00,0x7e` or `7E000301`, a listing or a hex dump; or a code object,
    /// an offload bundle or a library that holds them, for which --mcpu may be left out
    #[arg(default_value = "-")]
    file: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ClauseKind {
    Program,
    Cf,
    Alu,
    Literals,
    Fetch,
}

impl From<ClauseKind> for Reading {
    fn from(kind: ClauseKind) -> Reading {
        match kind {
            ClauseKind::Program => Reading::Program,
            ClauseKind::Cf => Reading::Loose(Clause::ControlFlow),
            ClauseKind::Alu => Reading::Loose(Clause::Alu),
            ClauseKind::Literals => Reading::Loose(Clause::Literals),
            ClauseKind::Fetch => Reading::Loose(Clause::Fetch),
        }
    }
}

pub fn run(arguments: Arguments, global: &Global, output: &mut Output) -> Result<Status> {
    let isa = arguments.target.as_ref().map(|target| target.isa(global));
    let isa = isa.transpose()?;
    let bytes = input::read_bytes(&arguments.file)?;
    let mut listing = Listing::new(output);
    let reading = arguments.clause.map_or(Reading::Guess, Reading::from);
    if !arguments.raw && object::is_container(&bytes) {
        ensure!(
            matches!(reading, Reading::Guess | Reading::Program),
            "a code object holds whole programs, so leave out --clause"
        );
        let wanted = isa.as_ref().zip(arguments.target.as_ref());
        objects::list(&bytes, wanted, global, &mut listing)
            .with_context(|| format!("cannot disassemble {}", arguments.file.display()))?;
        return listing.finish();
    }
    let isa = isa.context("--mcpu is needed, unless the file is a code object")?;
    ensure!(
        reading == Reading::Guess || isa.is_r600(),
        "--clause is only for Evergreen and Cayman"
    );
    if arguments.raw {
        listing.add(
            isa.disassemble_as(&bytes, reading),
            &bytes,
            Place::offset,
            false,
        )?;
    } else {
        let text = input::text_of(&arguments.file, &bytes)?;
        list_hex_text(&isa, &text, reading, &mut listing)?;
    }
    listing.finish()
}

fn list_hex_text(isa: &Isa, text: &str, reading: Reading, listing: &mut Listing<'_>) -> Result<()> {
    ensure!(
        memchr::memchr(0, text.as_bytes()).is_none(),
        "the file is neither text nor a code object; --raw reads it as machine code"
    );
    read_hex_text(&bare_code(text), |run| {
        let run = match run {
            Ok(run) => run,
            Err(bad) => return listing.complain(&Place::line(bad.line), &bad.message, None),
        };
        let mut line_at = run.line_finder();
        let items = isa.disassemble_as(&run.bytes, reading);
        listing.add(
            items,
            &run.bytes,
            |offset| Place::line(line_at(offset)),
            run.is_block,
        )
    })?;
    Ok(())
}
