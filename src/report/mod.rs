//! Findings for other readers: as a page, as reproducers and lit tests, and as issue drafts.
//!
//! Any text in a corpus may come from a user or a stranger, so each format has to keep it as text.

mod compilation;
mod diagram;
mod filters;
mod issue;
mod page;
mod reproducer;
mod style;
mod tables;

pub use compilation::LlcReproducer;
pub use issue::issue_draft;
pub use page::page;
pub use reproducer::Reproducer;

use crate::finding::Evidence;

/// Labels, each with a text that may have several lines. None is empty.
pub fn evidence_rows(evidence: &Evidence) -> Vec<(&str, String)> {
    let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
    let inputs = evidence.inputs.iter();
    let inputs = inputs.map(|(name, value)| format!("{name} = {}", text(value)));
    let inputs = Vec::from_iter(inputs);
    let has_commas = inputs.iter().any(|input| input.contains(','));
    let mut rows = vec![
        ("rewrite", evidence.rewrite.clone()),
        ("IR", evidence.ir.clone()),
        ("on", evidence.target.clone()),
        ("instruction", evidence.instructions.join("\n")),
        ("bytes", evidence.bytes.clone()),
        ("inputs", inputs.join(if has_commas { "\n" } else { ", " })),
    ];
    let results = evidence.results.iter();
    rows.extend(results.map(|(party, result)| (party.as_str(), text(result))));
    rows.retain(|(_, text)| !text.is_empty());
    rows
}

/// For a comment or a heading, which a line break would end.
pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    Vec::from_iter(names.into_iter().map(String::as_str)).join(", ")
}
