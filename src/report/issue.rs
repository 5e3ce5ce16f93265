//! A finding as the draft of a bug report, in Markdown.

use std::sync::Arc;

use super::{LlcReproducer, Reproducer, evidence_rows, listed, one_line};
use crate::corpus::Entry;
use crate::spec::Spec;

pub fn issue_draft(spec: &Arc<Spec>, entry: &Entry) -> String {
    let summary = &entry.summary;
    let mut parts = vec![format!("# [AMDGPU] {}", escaped(&summary.title))];
    if entry.tool.is_llvm_mc()
        && let Ok(line) = Reproducer::new(spec, entry).and_then(|it| it.shell_line("llvm-mc"))
    {
        parts.extend(["To reproduce:".to_owned(), fenced("sh", &line)]);
    }
    if let Some(Ok(line)) = LlcReproducer::new(entry).map(|it| it.shell_line("llc")) {
        parts.extend(["To reproduce:".to_owned(), fenced("sh", &line)]);
    }
    let mut lines = Vec::new();
    for (label, text) in evidence_rows(&entry.evidence) {
        let labels = std::iter::once(label).chain(std::iter::repeat(""));
        let labelled = labels.zip(text.lines());
        lines.extend(labelled.map(|(label, line)| format!("{label:16} {line}")));
    }
    parts.push(fenced("text", &lines.join("\n")));

    let lists = [
        ("Versions", entry.history()),
        ("Targets", listed(&summary.targets)),
        ("Opcodes", listed(&summary.opcodes)),
        ("Severity", summary.severity.as_str().to_owned()),
    ];
    let lists = lists.iter().filter(|(_, list)| !list.is_empty());
    let bullets = lists.map(|(name, list)| format!("- {name}: {}", escaped(list)));
    parts.push(Vec::from_iter(bullets).join("\n"));
    parts.push(format!("Found by wavecheck, as `{}`.", summary.id));
    parts.join("\n\n")
}

fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    let characters: Vec<char> = format!(" {} ", one_line(text)).chars().collect();
    for around in characters.windows(3) {
        let is_within_word = around[0].is_alphanumeric() && around[2].is_alphanumeric();
        if "\\`*[]<>&~$".contains(around[1]) || around[1] == '_' && !is_within_word {
            escaped.push('\\');
        }
        escaped.push(around[1]);
    }
    escaped
}

/// With a fence that nothing in the text can close.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_not_markup() {
        assert_eq!(escaped("v_add _a_ <b>\n[c]"), r"v_add \_a\_ \<b\> \[c\]");
        assert_eq!(fenced("sh", "a\n```\nb"), "````sh\na\n```\nb\n````");
    }
}
