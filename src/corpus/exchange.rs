//! Findings that come from elsewhere: from an export, or from another corpus.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::Value;

use super::{Corpus, Coverage, Facts, Run, read};

/// What became of an incoming finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Arrival {
    New,
    Updated,
    Unchanged,
}

/// The JSON Lines of `corpus export`, with or without a summary.
pub fn parse_export(text: &str) -> Result<Vec<Facts>> {
    let parse = |line: &str| -> Result<Option<Facts>> {
        let record: Value = serde_json::from_str(line)?;
        if record.get("summary").is_some() {
            return Ok(None);
        }
        let facts: Facts = serde_json::from_value(record)?;
        facts.validate()?;
        Ok(Some(facts))
    };
    let lines = (1..).zip(text.lines());
    let lines = lines.filter(|(_, line)| !line.trim().is_empty());
    lines
        .map(|(number, line)| {
            parse(line).with_context(|| format!("line {number} is not an exported finding"))
        })
        .filter_map(Result::transpose)
        .collect()
}

/// All that a corpus holds.
pub struct Contents {
    pub findings: Vec<Facts>,
    coverage: Vec<(Run, Coverage)>,
}

impl Contents {
    /// Reads a copy, so that a corpus of an older format is not migrated in place.
    pub fn read(path: &Path) -> Result<Contents> {
        ensure!(path.exists(), "there is no corpus at {}", path.display());
        let read = || -> Result<Contents> {
            let folder = tempfile::tempdir()?;
            let copy = folder.path().join("copy.db");
            let name = copy.to_str().context("TMPDIR is not UTF-8")?;
            super::connect(path, false)?.execute("VACUUM INTO ?", [name])?;
            let corpus = Corpus::connect(&copy, false)?;
            let coverage = "
                SELECT json_array(
                    json_object('id', run, 'seed', seed, 'versions', json(versions)),
                    json_object('target', target, 'format', format,
                                'covered', covered, 'total', total))
                FROM coverage JOIN runs ON runs.id = run";
            let entries = corpus.entries()?.into_iter();
            Ok(Contents {
                findings: entries.map(|entry| entry.facts).collect(),
                coverage: read::objects(&corpus.connection, coverage, [])?,
            })
        };
        read().with_context(|| format!("cannot read the corpus {}", path.display()))
    }
}

impl Corpus {
    /// Takes all of it or none. Taking it again changes nothing.
    pub fn absorb(&mut self, contents: &Contents) -> Result<Vec<Arrival>> {
        self.write(|writer| {
            for (run, coverage) in &contents.coverage {
                writer.coverage(run, coverage)?;
            }
            let absorb = |facts: &Facts| {
                let is_new = read::standings(writer.0, &facts.id())?.is_empty();
                let changes_before = writer.0.total_changes();
                writer.facts(facts)?;
                Ok(match writer.0.total_changes() - changes_before {
                    0 => Arrival::Unchanged,
                    _ if is_new => Arrival::New,
                    _ => Arrival::Updated,
                })
            };
            contents.findings.iter().map(absorb).collect()
        })
    }
}

impl From<Vec<Facts>> for Contents {
    fn from(findings: Vec<Facts>) -> Contents {
        Contents {
            findings,
            coverage: Vec::new(),
        }
    }
}
