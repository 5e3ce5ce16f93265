//! The page's two grids: findings by version, and coverage by target and format.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::filters::Filters;
use crate::corpus::{Coverage, Entry, Tool};

pub fn version_matrix(entries: &[Entry], filters: &Filters<'_>) -> Markup {
    let entries: Vec<&Entry> = entries.iter().filter(|it| !it.tool.is_own()).collect();
    let standings = entries.iter().flat_map(|entry| &entry.facts.standings);
    let mut tools: Vec<&Tool> = standings.map(|standing| &standing.tool).collect();
    tools.sort_by_key(|tool| tool.rank());
    tools.dedup_by_key(|tool| tool.rank());
    let status = |entry: &Entry, tool: &Tool| {
        let mut standings = entry.facts.standings.iter();
        let standing = standings.find(|standing| standing.tool.rank() == tool.rank());
        standing.map_or("untried", |standing| standing.status.as_str())
    };
    if tools.is_empty() {
        return html! { p.quiet { "No finding depends on an oracle." } };
    }
    html! {
        table.grid #versions {
            tr { th { "finding" } @for tool in &tools { th { (tool) } } }
            @for entry in entries {
                tr class=(filters.classes(entry)) {
                    th { a href={ "#" (entry.summary.id) } { (entry.summary.title) } }
                    @for status in tools.iter().map(|tool| status(entry, tool)) {
                        td class=(status) { (status) }
                    }
                }
            }
        }
        p.quiet { code { "wavecheck corpus bisect" } " tries more versions." }
    }
}

/// There are more formats than targets, so they go down the page.
pub fn coverage_map(coverage: &[Coverage]) -> Markup {
    let targets: BTreeSet<&str> = coverage.iter().map(|it| it.target.as_str()).collect();
    let formats: BTreeSet<&str> = coverage.iter().map(|it| it.format.as_str()).collect();
    let cell = |target: &str, format: &str| {
        let is_here = |it: &&Coverage| it.target == target && it.format == format;
        match coverage.iter().find(is_here) {
            None => html! { td {} },
            Some(Coverage { covered, total, .. }) => {
                let percent = 100 * u64::from(*covered) / u64::from(*total).max(1);
                html! { td.share style={ "--share: " (percent) "%" } { (covered) " / " (total) } }
            }
        }
    };
    if coverage.is_empty() {
        return html! { p.quiet { "No campaign has recorded its coverage." } };
    }
    html! {
        p.quiet { "The forms that the best campaign tried, of those in the spec." }
        table.grid #coverage {
            tr { th { "format" } @for target in &targets { th { (target) } } }
            @for format in formats {
                tr { th { (format) } @for target in &targets { (cell(target, format)) } }
            }
        }
    }
}
