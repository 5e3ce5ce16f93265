//! `corpus list` and `corpus show`

use std::{io, iter};

use crate::cli::Output;
use crate::corpus::Entry;
use crate::finding::Evidence;
use crate::report::{evidence_rows, listed, one_line};

pub fn list(entries: &[Entry], output: &mut Output) -> io::Result<()> {
    if entries.is_empty() {
        return output.line("no findings");
    }
    output.line("id            severity  status        hits  title")?;
    for Entry { summary, .. } in entries {
        output.record(summary)?;
        let (id, severity, status) = (&summary.id, summary.severity.as_str(), summary.status);
        let (hits, title) = (summary.hits, one_line(&summary.title));
        output.line(format_args!(
            "{id}  {severity:8}  {status:9} {hits:8}  {title}"
        ))?;
    }
    Ok(())
}

pub fn show(entry: &Entry, output: &mut Output) -> io::Result<()> {
    let summary = &entry.summary;
    output.record(entry)?;
    output.line(format_args!("{}  {}", summary.id, one_line(&summary.title)))?;
    let status = format!("{}, {} severity", summary.status, summary.severity.as_str());
    row("status", &status, output)?;
    if let Some(mark) = entry.mark() {
        row(mark.kind.as_str(), &mark.note, output)?;
    }
    row("known", entry.reason.unwrap_or_default(), output)?;
    row("versions", &entry.history(), output)?;
    row("targets", &listed(&summary.targets), output)?;
    row("opcodes", &listed(&summary.opcodes), output)?;
    row("seen", &entry.when_seen(), output)?;
    output.line("")?;
    show_evidence(&entry.evidence, output)?;
    output.line("")
}

pub fn show_evidence(evidence: &Evidence, output: &mut Output) -> io::Result<()> {
    let rows = evidence_rows(evidence);
    (rows.iter()).try_for_each(|(label, text)| row(label, text, output))
}

/// Only the first line has the label.
fn row(label: &str, text: &str, output: &mut Output) -> io::Result<()> {
    for (label, line) in iter::once(label).chain(iter::repeat("")).zip(text.lines()) {
        output.line(format_args!("  {label:11}  {}", one_line(line)))?;
    }
    Ok(())
}
