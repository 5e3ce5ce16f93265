//! `corpus list` and `corpus show`

use std::collections::BTreeSet;
use std::io;

use crate::cli::Output;
use crate::corpus::Entry;
use crate::finding::Evidence;

pub fn list(entries: &[Entry], output: &mut Output) -> io::Result<()> {
    if entries.is_empty() {
        return output.line("no findings");
    }
    output.line("id            severity  status        hits  title")?;
    for Entry { summary, .. } in entries {
        output.record(summary)?;
        let (id, severity, status) = (&summary.id, summary.severity.as_str(), summary.status);
        output.line(format_args!(
            "{id}  {severity:8}  {status:9} {:8}  {}",
            summary.hits, summary.title
        ))?;
    }
    Ok(())
}

pub fn show(entry: &Entry, output: &mut Output) -> io::Result<()> {
    let summary = &entry.summary;
    let joined = |names: &BTreeSet<String>| Vec::from_iter(names.clone()).join(", ");
    output.record(entry)?;
    output.line(format_args!("{}  {}", summary.id, summary.title))?;
    let status = format!("{}, {} severity", summary.status, summary.severity.as_str());
    row("status", status, output)?;
    if let Some(mark) = entry.mark() {
        rows(mark.kind.as_str(), mark.note.lines(), output)?;
    }
    let standings = entry.facts.standings.iter().filter(|s| !s.tool.is_own());
    let standings = standings.map(|s| format!("{} on {}", s.status.as_str(), s.tool));
    row("versions", Vec::from_iter(standings).join(", "), output)?;
    row("targets", joined(&summary.targets), output)?;
    row("opcodes", joined(&summary.opcodes), output)?;
    if summary.hits > 0 {
        let (hits, first, last) = (summary.hits, &entry.first_seen, &entry.last_seen);
        let seen = format!("{hits} times, from {first} to {last} (seed {})", entry.seed);
        row("seen", seen, output)?;
    }
    output.line("")?;
    show_evidence(&entry.evidence, output)?;
    output.line("")
}

pub fn show_evidence(evidence: &Evidence, output: &mut Output) -> io::Result<()> {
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
