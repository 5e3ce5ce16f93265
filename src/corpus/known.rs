//! The findings in `corpus/known/`, which are built in so that no user meets them as new.

use std::collections::HashMap;
use std::sync::LazyLock;

use include_dir::{Dir, include_dir};

use super::Facts;
use super::exchange::parse_export;

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/corpus/known");

static KNOWN: LazyLock<HashMap<String, Facts>> = LazyLock::new(|| {
    let is_export =
        |file: &&include_dir::File<'_>| file.path().extension().is_some_and(|end| end == "jsonl");
    let parse = |file: &include_dir::File<'_>| {
        let text = file.contents_utf8().expect("an export is UTF-8");
        parse_export(text).expect("the built-in findings are sound")
    };
    let all = FILES.files().filter(is_export).flat_map(parse);
    all.map(|facts| (facts.id(), facts)).collect()
});

/// Without its sightings, so that a corpus counts only its own hits.
pub fn find(id: &str) -> Option<Facts> {
    Some(Facts {
        sightings: Vec::new(),
        ..KNOWN.get(id)?.clone()
    })
}
