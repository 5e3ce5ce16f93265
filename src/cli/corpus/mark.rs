//! `corpus mark`

use anyhow::{Result, ensure};
use serde_json::json;

use crate::cli::Output;
use crate::corpus::{Corpus, MarkKind};

#[derive(clap::Args)]
pub struct Arguments {
    /// An id, or the start of one
    #[arg(required = true)]
    ids: Vec<String>,
    #[command(flatten)]
    mark: Mark,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Mark {
    /// It is no bug, for this reason, and fails no run
    #[arg(long, value_name = "REASON")]
    expected: Option<String>,
    /// It has the same cause as this finding, and fails no run
    #[arg(long, value_name = "ID")]
    duplicate: Option<String>,
    /// It has been reported here
    #[arg(long, value_name = "LINK")]
    reported: Option<String>,
    /// Take its mark away
    #[arg(long)]
    clear: bool,
}

pub fn run(arguments: Arguments, corpus: &mut Corpus, output: &mut Output) -> Result<()> {
    let full_id = |id: &String| anyhow::Ok(corpus.entry(id)?.summary.id);
    let ids: Vec<String> = arguments.ids.iter().map(full_id).collect::<Result<_>>()?;
    let Mark {
        expected,
        duplicate,
        reported,
        ..
    } = arguments.mark;
    let (kind, note) = match (expected, duplicate, reported) {
        (Some(reason), ..) => (MarkKind::Expected, reason),
        (_, Some(other), _) => (MarkKind::Duplicate, original(corpus, &other, &ids)?),
        (.., Some(link)) => (MarkKind::Reported, link),
        (None, None, None) => (MarkKind::Cleared, String::new()),
    };
    let has_note = kind == MarkKind::Cleared || !note.trim().is_empty();
    ensure!(has_note, "--{} cannot be empty", kind.as_str());
    corpus.mark(&ids, kind, &note)?;
    for id in &ids {
        let summary = corpus.entry(id)?.summary;
        output.line(format_args!("{id}  {}", summary.status))?;
        output.record(summary)?;
    }
    Ok(output.summary(json!({ "findings": ids.len() }))?)
}

/// A circle of duplicates would hide all of them.
fn original(corpus: &Corpus, id: &str, duplicates: &[String]) -> Result<String> {
    let entry = corpus.entry(id)?;
    let id = entry.summary.id.clone();
    ensure!(!duplicates.contains(&id), "{id} cannot duplicate itself");
    if let Some(mark) = entry.mark().filter(|mark| mark.kind == MarkKind::Duplicate) {
        anyhow::bail!("{id} is itself a duplicate, of {}", mark.note);
    }
    Ok(id)
}
