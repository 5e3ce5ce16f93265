//! The corpus as one HTML page, which loads nothing and runs no script.

use std::sync::Arc;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::diagram::Diagrams;
use super::filters::Filters;
use super::style::STYLE;
use super::tables::{coverage_map, version_matrix};
use super::{LlcReproducer, Reproducer, evidence_rows, listed};
use crate::corpus::{Coverage, Entry, Mark, MarkKind};
use crate::finding::Severity;
use crate::spec::Spec;

pub fn page(spec: &Arc<Spec>, entries: &[Entry], coverage: &[Coverage]) -> String {
    let (filters, mut diagrams) = (Filters::new(entries), Diagrams::new(spec));
    let mut by_severity: Vec<&Entry> = entries.iter().collect();
    by_severity.sort_by_key(|entry| entry.summary.severity);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "wavecheck findings" }
                style { (PreEscaped(STYLE)) (PreEscaped(filters.style())) }
            }
            body {
                h1 { "wavecheck findings" }
                (totals(entries))
                @if !entries.is_empty() { (filters.controls()) }
                main {
                    @for entry in by_severity {
                        details #(entry.summary.id) class={ "finding " (filters.classes(entry)) } {
                            (heading(entry))
                            (facts(spec, entry))
                            (diagrams.draw(entry).unwrap_or_default())
                        }
                    }
                }
                h2 #by-version { "By version" }
                .wide { (version_matrix(entries, &filters)) }
                h2 #by-format { "Coverage" }
                .wide { (coverage_map(coverage)) }
            }
        }
    };
    page.into_string()
}

fn totals(entries: &[Entry]) -> Markup {
    let open = || entries.iter().filter(|entry| entry.needs_attention());
    html! {
        p {
            (entries.len()) " in all. Still open: "
            @for severity in [Severity::High, Severity::Medium, Severity::Low] {
                span class={ "badge " (severity.as_str()) } {
                    (open().filter(|entry| entry.summary.severity == severity).count())
                    " " (severity.as_str())
                }
                " "
            }
            "See also " a href="#by-version" { "versions" } " and " a href="#by-format" { "coverage" } "."
        }
    }
}

fn heading(Entry { summary, .. }: &Entry) -> Markup {
    html! {
        summary {
            span class={ "badge " (summary.severity.as_str()) } { (summary.severity.as_str()) }
            span.title { (summary.title) }
            span class={ "status " (summary.status) } { (summary.status) }
            code.quiet { (summary.id) }
        }
    }
}

fn facts(spec: &Arc<Spec>, entry: &Entry) -> Markup {
    let reproducer = Reproducer::new(spec, entry).ok();
    let reproducer = reproducer.filter(|_| entry.tool.is_llvm_mc());
    let line = reproducer.and_then(|it| it.shell_line(&entry.tool.command).ok());
    let line = line.or_else(|| {
        LlcReproducer::new(entry)?
            .shell_line(entry.tool.llc_command())
            .ok()
    });
    let plain = [
        ("versions", entry.history()),
        ("targets", listed(&entry.summary.targets)),
        ("opcodes", listed(&entry.summary.opcodes)),
        ("seen", entry.when_seen()),
    ];
    html! {
        dl {
            @if let Some(mark) = entry.mark() { dt { (mark.kind.as_str()) } dd { (note(mark)) } }
            @for (label, text) in evidence_rows(&entry.evidence) { dt { (label) } dd { pre { (text) } } }
            @if let Some(line) = line { dt { "reproduce" } dd { pre.command { (line) } } }
            @for (label, text) in plain.iter().filter(|(_, text)| !text.is_empty()) {
                dt { (label) } dd { (text) }
            }
        }
    }
}

fn note(Mark { kind, note, .. }: &Mark) -> Markup {
    let is_web_link = note.starts_with("https://") || note.starts_with("http://");
    match kind {
        MarkKind::Duplicate => html! { "of " a href={ "#" (note) } { (note) } },
        MarkKind::Reported if is_web_link => html! { a href=(note) rel="noreferrer" { (note) } },
        _ => html! { (note) },
    }
}
