//! `corpus import` and `corpus merge`

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::json;

use crate::cli::options::Global;
use crate::cli::{Output, Status};
use crate::corpus::{self, Arrival, Contents, Corpus};
use crate::input;

#[derive(clap::Args)]
pub struct ImportArguments {
    /// What `export --format jsonl` wrote
    #[arg(default_value = "-")]
    files: Vec<PathBuf>,
}

pub fn import(arguments: ImportArguments, global: &Global, output: &mut Output) -> Result<Status> {
    let read = |path: &PathBuf| {
        let findings = corpus::parse_export(&input::read_text(path)?);
        let findings = findings.with_context(|| format!("cannot import {}", path.display()))?;
        Ok(Contents::from(findings))
    };
    let sources: Vec<Contents> = arguments.files.iter().map(read).collect::<Result<_>>()?;
    absorb(&sources, global, output)
}

pub fn merge(databases: &[PathBuf], global: &Global, output: &mut Output) -> Result<Status> {
    let sources = databases.iter().map(|path| Contents::read(path));
    absorb(&sources.collect::<Result<Vec<_>>>()?, global, output)
}

fn absorb(sources: &[Contents], global: &Global, output: &mut Output) -> Result<Status> {
    let mut corpus = Corpus::open_or_create(&global.db)?;
    let mut arrivals = Vec::new();
    for source in sources {
        for (facts, arrival) in source.findings.iter().zip(corpus.absorb(source)?) {
            output.record(json!({ "id": facts.id(), "change": arrival }))?;
            arrivals.push(arrival);
        }
    }
    let [new, updated, unchanged] = [Arrival::New, Arrival::Updated, Arrival::Unchanged]
        .map(|wanted| arrivals.iter().filter(|it| **it == wanted).count());
    output.summary(json!({ "new": new, "updated": updated, "unchanged": unchanged }))?;
    output.line(format_args!(
        "{new} new, {updated} updated, {unchanged} unchanged"
    ))?;
    Ok(Status::Clean)
}
