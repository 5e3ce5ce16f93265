//! `corpus import` and `corpus merge`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::json;
use walkdir::WalkDir;

use super::artifacts::{self, Importer};
use crate::cli::options::Global;
use crate::cli::{Output, Status};
use crate::corpus::{self, Arrival, Contents, Corpus, Novelty};
use crate::input;

#[derive(clap::Args)]
pub struct ImportArguments {
    /// What `export --format jsonl` wrote, artifacts, or folders of them such as fuzz/artifacts
    #[arg(default_value = "-")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    artifacts: artifacts::Options,
}

pub fn import(arguments: ImportArguments, global: &Global, output: &mut Output) -> Result<Status> {
    let importer = Importer::new(arguments.artifacts, global)?;
    let (exports, artifacts): (Vec<_>, Vec<_>) = (files_in(arguments.files)?.into_iter())
        .partition(|path| importer.harnesses(path).is_empty());
    let exports = exports.iter().map(|path| read_export(path));
    let exports: Vec<Contents> = exports.collect::<Result<_>>()?;
    let mut corpus = Corpus::open_or_create(&global.db)?;
    let mut arrivals = absorb(&exports, &mut corpus, output)?;

    let mut status = Status::Clean;
    for path in artifacts {
        let (file, findings) = (path.to_string_lossy(), importer.import(&path, &mut corpus)?);
        if findings.is_empty() {
            output.record(json!({ "file": file, "id": null }))?;
            output.line(format_args!("{file}: nothing fails"))?;
        }
        for (id, novelty) in findings {
            let arrival = match novelty {
                Novelty::New => Arrival::New,
                Novelty::Regressed | Novelty::Known => Arrival::Updated,
            };
            let title = corpus.entry(&id)?.summary.title;
            output.record(json!({ "file": file, "id": id, "change": arrival }))?;
            output.line(format_args!("{file}: {id}  {title}"))?;
            status = status.max(Status::new(novelty != Novelty::Known, false));
            arrivals.push(arrival);
        }
    }
    summarize(&arrivals, output)?;
    Ok(status)
}

pub fn merge(databases: &[PathBuf], global: &Global, output: &mut Output) -> Result<()> {
    let sources = databases.iter().map(|path| Contents::read(path));
    let sources: Vec<Contents> = sources.collect::<Result<_>>()?;
    let arrivals = absorb(&sources, &mut Corpus::open_or_create(&global.db)?, output)?;
    summarize(&arrivals, output)
}

fn files_in(paths: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path);
            continue;
        }
        for entry in WalkDir::new(path).sort_by_file_name() {
            files.extend(Some(entry?.into_path()).filter(|path| path.is_file()));
        }
    }
    Ok(files)
}

fn read_export(path: &Path) -> Result<Contents> {
    let findings = corpus::parse_export(&input::read_text(path)?).with_context(|| {
        let name = path.display();
        format!("cannot import {name} (if it is an artifact, give --fuzz-target)")
    });
    findings.map(Contents::from)
}

fn absorb(sources: &[Contents], corpus: &mut Corpus, output: &mut Output) -> Result<Vec<Arrival>> {
    let mut arrivals = Vec::new();
    for source in sources {
        for (facts, arrival) in source.findings.iter().zip(corpus.absorb(source)?) {
            output.record(json!({ "id": facts.id(), "change": arrival }))?;
            arrivals.push(arrival);
        }
    }
    Ok(arrivals)
}

fn summarize(arrivals: &[Arrival], output: &mut Output) -> Result<()> {
    let [new, updated, unchanged] = [Arrival::New, Arrival::Updated, Arrival::Unchanged]
        .map(|wanted| arrivals.iter().filter(|it| **it == wanted).count());
    output.summary(json!({ "new": new, "updated": updated, "unchanged": unchanged }))?;
    let line = format!("{new} new, {updated} updated, {unchanged} unchanged");
    Ok(output.line(line)?)
}
