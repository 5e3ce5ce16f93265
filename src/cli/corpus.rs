//! `wavecheck corpus`

use std::io;

use anyhow::Result;
use serde_json::json;

use super::options::Global;
use super::{Output, Status, warn_if_z3_is_unsupported};
use crate::campaign::{self, Replayed};
use crate::corpus::{Corpus, Entry};
use crate::finding::{Evidence, Outcome};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the findings, the open and severe ones first
    List,
    /// Show findings: the instruction, the inputs and each result
    Show {
        /// An id, or the start of one [default: all]
        ids: Vec<String>,
    },
    /// Run findings' cases again, and mark those that pass as fixed
    Replay {
        /// An id, or the start of one [default: all]
        ids: Vec<String>,
    },
}

pub fn run(command: Command, global: &Global, output: &mut Output) -> Result<Status> {
    let mut corpus = Corpus::open(&global.db)?;
    let chosen = |ids: &[String]| match ids {
        [] => corpus.entries(),
        _ => ids.iter().map(|id| corpus.entry(id)).collect(),
    };
    let entries = match &command {
        Command::List => chosen(&[])?,
        Command::Show { ids } | Command::Replay { ids } => chosen(ids)?,
    };
    match command {
        Command::List => list(&entries, output)?,
        Command::Show { .. } => entries.iter().try_for_each(|entry| show(entry, output))?,
        Command::Replay { .. } => return replay(&mut corpus, &entries, global, output),
    }
    output.summary(json!({ "findings": entries.len() }))?;
    Ok(Status::Clean)
}

fn list(entries: &[Entry], output: &mut Output) -> io::Result<()> {
    if entries.is_empty() {
        return output.line("no findings");
    }
    output.line("id            severity  status    hits  title")?;
    for Entry { summary, .. } in entries {
        output.record(summary)?;
        let (id, severity, status) = (&summary.id, summary.severity.as_str(), &summary.status);
        output.line(format_args!(
            "{id}  {severity:8}  {status:6} {:7}  {}",
            summary.hits, summary.title
        ))?;
    }
    Ok(())
}

fn show(entry: &Entry, output: &mut Output) -> io::Result<()> {
    let summary = &entry.summary;
    output.record(entry)?;
    output.line(format_args!("{}  {}", summary.id, summary.title))?;
    row(
        "status",
        format!("{}, {} severity", summary.status, summary.severity.as_str()),
        output,
    )?;
    row("targets", summary.targets.join(", "), output)?;
    row("opcodes", summary.opcodes.join(", "), output)?;
    let (hits, first, last) = (summary.hits, &entry.first_seen, &entry.last_seen);
    row(
        "seen",
        format!("{hits} times, from {first} to {last} (seed {})", entry.seed),
        output,
    )?;
    output.line("")?;
    show_evidence(&entry.evidence, output)?;
    output.line("")
}

fn show_evidence(evidence: &Evidence, output: &mut Output) -> io::Result<()> {
    let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
    rows("rewrite", evidence.rewrite.lines(), output)?;
    row("on", evidence.target.clone(), output)?;
    rows(
        "instruction",
        evidence.instructions.iter().map(String::as_str),
        output,
    )?;
    row("bytes", evidence.bytes.clone(), output)?;
    let inputs = evidence
        .inputs
        .iter()
        .map(|(name, value)| format!("{name} = {}", text(value)));
    row("inputs", inputs.collect::<Vec<_>>().join(", "), output)?;
    evidence
        .results
        .iter()
        .try_for_each(|(party, result)| row(party, text(result), output))
}

/// Only the first has the label.
fn rows<'a>(
    label: &str,
    lines: impl Iterator<Item = &'a str>,
    output: &mut Output,
) -> io::Result<()> {
    let labels = std::iter::once(label).chain(std::iter::repeat(""));
    labels
        .zip(lines)
        .try_for_each(|(label, line)| row(label, line.into(), output))
}

fn row(label: &str, text: String, output: &mut Output) -> io::Result<()> {
    if text.is_empty() {
        return Ok(());
    }
    output.line(format_args!("  {label:11}  {text}"))
}

fn replay(
    corpus: &mut Corpus,
    entries: &[Entry],
    global: &Global,
    output: &mut Output,
) -> Result<Status> {
    warn_if_z3_is_unsupported();
    let results = campaign::replay_entries(corpus, &global.spec()?, entries)?;
    for (Entry { summary, .. }, (verdict, outcome)) in entries.iter().zip(&results) {
        let (id, mut record) = (&summary.id, json!({ "id": summary.id, "verdict": verdict }));
        match outcome {
            Outcome::Agreed => output.line(format_args!("{id}  fixed"))?,
            Outcome::Declined(reason) => {
                record["reason"] = json!(reason);
                output.line(format_args!("{id}  could not be run: {reason}"))?;
            }
            Outcome::Disagreed(found) => {
                record["evidence"] = json!(found.evidence);
                output.line(format_args!("{id}  still fails: {}", found.title))?;
                show_evidence(&found.evidence, output)?;
            }
        }
        output.record(record)?;
    }
    let count = |wanted: Replayed| {
        results
            .iter()
            .filter(|(verdict, _)| *verdict == wanted)
            .count()
    };
    let (fails, fixed, unsupported) = (
        count(Replayed::Fails),
        count(Replayed::Fixed),
        count(Replayed::Unsupported),
    );
    output.summary(json!({ "findings": entries.len(), "fails": fails, "fixed": fixed, "unsupported": unsupported }))?;
    output.line(format_args!(
        "{fails} still fail, {fixed} fixed, {unsupported} could not be run"
    ))?;
    Ok(Status::new(fails > 0, unsupported > 0))
}
