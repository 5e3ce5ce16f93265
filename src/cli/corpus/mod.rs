//! `wavecheck corpus`

mod artifacts;
mod export;
mod join;
mod mark;
mod replay;
mod show;

use std::io;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::options::Global;
use super::{Output, Status};
use crate::campaign;
use crate::corpus::{Corpus, Entry};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the findings, the open and severe ones first
    List,
    /// Show findings: the instruction, the inputs and each result
    Show(Choice),
    /// Run findings' cases again, and mark those that pass as fixed
    Replay(replay::ReplayArguments),
    /// Run findings on several versions of a tool, to see where each came and went
    Bisect(replay::BisectArguments),
    /// Mark findings as expected, as duplicates or as reported
    Mark(mark::Arguments),
    /// Write findings as llvm-mc lines, lit tests, issue drafts or JSON Lines
    Export(export::ExportArguments),
    /// Add exported findings, or what libFuzzer's artifacts show
    Import(join::ImportArguments),
    /// Add all that other corpora hold
    Merge {
        #[arg(required = true, value_name = "FILE")]
        databases: Vec<PathBuf>,
    },
    /// Write the corpus as one HTML page
    Report(export::ReportArguments),
    /// Perform the workload on standard input, for a parent that watches whether it survives
    #[command(hide = true)]
    Perform,
}

#[derive(clap::Args)]
pub struct Choice {
    /// An id, or the start of one [default: all]
    ids: Vec<String>,
}

pub fn run(command: Command, global: &Global, output: &mut Output) -> Result<Status> {
    let open = || Corpus::open(&global.db);
    match command {
        Command::List => {
            let entries = open()?.entries()?;
            show::list(&entries, output)?;
            output.summary(json!({ "findings": entries.len() }))?;
        }
        Command::Show(choice) => {
            let entries = choice.entries(&open()?)?;
            entries.iter().try_for_each(|it| show::show(it, output))?;
            output.summary(json!({ "findings": entries.len() }))?;
        }
        Command::Mark(arguments) => mark::run(arguments, &mut open()?, output)?,
        Command::Report(arguments) => export::report(arguments, global, output)?,
        Command::Export(arguments) => return export::export(arguments, global, output),
        Command::Replay(arguments) => return replay::replay(arguments, global, output),
        Command::Bisect(arguments) => return replay::bisect(arguments, global, output),
        Command::Import(arguments) => return join::import(arguments, global, output),
        Command::Merge { databases } => join::merge(&databases, global, output)?,
        Command::Perform => campaign::perform_workload(&serde_json::from_reader(io::stdin())?)?,
    }
    Ok(Status::Clean)
}

impl Choice {
    fn entries(&self, corpus: &Corpus) -> Result<Vec<Entry>> {
        match self.ids.as_slice() {
            [] => corpus.entries(),
            ids => ids.iter().map(|id| corpus.entry(id)).collect(),
        }
    }
}
