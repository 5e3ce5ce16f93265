//! The findings in `corpus/known/`, which are built in so that no user meets them as new.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
use serde::Deserialize;

use super::{Facts, Tool};
use crate::finding::Finding;

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/corpus/known");

static KNOWN: LazyLock<HashMap<String, Known>> = LazyLock::new(|| {
    let is_export =
        |file: &&include_dir::File<'_>| file.path().extension().is_some_and(|end| end == "jsonl");
    let lines = FILES.files().filter(is_export);
    let lines =
        lines.flat_map(|file| serde_json::Deserializer::from_slice(file.contents()).into_iter());
    let all = lines.map(|line: Result<Known, _>| line.expect("the built-in findings are sound"));
    all.map(|known| (known.facts.id(), known)).collect()
});

/// A line of an export, without sightings, so that a corpus counts only its own hits.
#[derive(Deserialize)]
struct Known {
    reason: String,
    /// If there are any, these are all the opcodes with the fault on the targets of its witnesses.
    #[serde(default)]
    only: BTreeSet<String>,
    #[serde(flatten)]
    facts: Facts,
}

/// What is known of one tool says nothing of another.
fn of_tool(id: &str, tool: &Tool) -> Option<&'static Known> {
    let known = (!tool.is_own()).then(|| KNOWN.get(id))??;
    let mut standings = known.facts.standings.iter();
    standings
        .any(|it| it.tool.name == tool.name)
        .then_some(known)
}

pub fn find(id: &str, tool: &Tool) -> Option<&'static Facts> {
    Some(&of_tool(id, tool)?.facts)
}

/// Why it was judged to be the oracle's fault.
pub fn reason(id: &str, tool: &Tool) -> Option<&'static str> {
    Some(&of_tool(id, tool)?.reason)
}

/// A key names no opcode. So that a known fault of a few cannot hide a new one, the same symptom
/// on an opcode that was sound gets a key of its own.
pub fn set_apart(finding: &mut Finding, tool: &Tool) {
    let Some(known) = of_tool(&finding.id(), tool).filter(|it| !it.only.is_empty()) else {
        return;
    };
    let was_tried = known.facts.witnesses.iter().any(|witness| {
        witness.tool.rank() <= tool.rank() && witness.case.target() == finding.smallest.target()
    });
    let found = &mut finding.disagreement;
    if was_tried
        && !found
            .opcodes
            .iter()
            .any(|opcode| known.only.contains(opcode))
    {
        found.cause += ", on other opcodes";
        found.title += ", on other opcodes";
    }
}
