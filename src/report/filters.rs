//! The page's filters: radio buttons and CSS, so that the page needs no script.

use std::collections::BTreeSet;

use maud::{Markup, html};

use crate::corpus::Entry;

const FACETS: [&str; 4] = ["severity", "status", "kind", "target"];

/// Each facet and value that some finding has. Classes and ids are made of their positions, so that
/// no stored text reaches the style sheet.
pub struct Filters<'a>(Vec<(&'static str, &'a str)>);

fn values(entry: &Entry) -> impl Iterator<Item = (&'static str, &str)> {
    let summary = &entry.summary;
    let [severity, status, kind, target] = FACETS;
    let single = [
        (severity, summary.severity.as_str()),
        (status, summary.status),
        (kind, summary.kind),
    ];
    let targets = summary.targets.iter();
    (single.into_iter()).chain(targets.map(move |name| (target, name.as_str())))
}

impl<'a> Filters<'a> {
    pub fn new(entries: &'a [Entry]) -> Self {
        let distinct: BTreeSet<_> = entries.iter().flat_map(values).collect();
        let mut options = Vec::from_iter(distinct);
        // Of the severities, only `low` is out of alphabetical order.
        options.sort_by_key(|option| *option == ("severity", "low"));
        Filters(options)
    }

    /// For each element that stands for the finding.
    pub fn classes(&self, entry: &Entry) -> String {
        let position = |value| self.0.iter().position(|option| *option == value);
        let positions = values(entry).filter_map(position);
        positions.fold("filtered".into(), |all, at| format!("{all} is-{at}"))
    }

    pub fn style(&self) -> String {
        let selector = |at| format!("body:has(#only-{at}:checked) .filtered:not(.is-{at})");
        let rules = (0..self.0.len()).map(|at| selector(at) + " { display: none }\n");
        rules.collect()
    }

    pub fn controls(&self) -> Markup {
        html! {
            form.filters {
                @for facet in FACETS {
                    fieldset {
                        legend { (facet) }
                        label { input type="radio" name=(facet) value="all" checked; "all" }
                        @for (at, (_, value)) in self.0.iter().enumerate().filter(|(_, it)| it.0 == facet) {
                            label { input type="radio" name=(facet) value=(value) id={ "only-" (at) }; (value) }
                        }
                    }
                }
            }
        }
    }
}
