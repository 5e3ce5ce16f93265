//! A pattern's id and its text. Anonymous records are numbered afresh in each release, so neither
//! may hold such a number.

use rustc_hash::FxHashMap;

use super::records::{ANONYMOUS, Kind, Record};
use super::{Backend, Tree, cpp};
use crate::tablegen::dag::Dag;
use crate::tablegen::value_type::ValueType;

/// How far anonymous fragments are written out inside each other.
const MOST_NESTING: usize = 4;

/// One for each record. A second pattern with the same content gets `-2`.
pub fn ids(tree: &Tree, records: &[&Record]) -> Vec<String> {
    let mut uses: FxHashMap<String, usize> = FxHashMap::default();
    let numbered = |record: &&Record| {
        let id = id(tree, record);
        let count = uses.entry(id.clone()).or_default();
        *count += 1;
        match *count {
            1 => id,
            count => format!("{id}-{count}"),
        }
    };
    records.iter().map(numbered).collect()
}

fn id(tree: &Tree, record: &Record) -> String {
    if !record.name.starts_with(ANONYMOUS) {
        return record.name.clone();
    }
    let content = match tree.backend {
        Backend::R600 => {
            let fields = ["PatternToMatch", "ResultInstrs", "Predicates"].map(|f| record.field(f));
            let fields = fields.concat();
            let parts = fields.split(ANONYMOUS);
            parts
                .map(|p| p.trim_start_matches(char::is_numeric))
                .collect()
        }
        // Its predicates are left out, since releases often rename and split them.
        Backend::Amdgpu => text(tree, record),
    };
    let result = record.dags("ResultInstrs").unwrap_or_default();
    let dags = result.iter().flat_map(Dag::walk);
    let mut operators = dags.filter(|dag| dag.is_applied).map(Dag::word);
    let operator =
        operators.find(|word| ValueType::parse(word).is_none() && !word.starts_with(ANONYMOUS));
    let hash = cpp::hash(&cpp::tokens(&content));
    format!("{}-{}", operator.unwrap_or("copy"), &hash[..8])
}

/// The source and the result, as TableGen prints them.
pub fn text(tree: &Tree, record: &Record) -> String {
    let inside = |field| record.field(field).trim_matches(['[', ']']);
    let text = match record.kind {
        Kind::Pattern => format!("{} => {}", inside("PatternToMatch"), inside("ResultInstrs")),
        _ => format!("{} => {}", inside("Pattern"), record.name),
    };
    match tree.backend {
        Backend::R600 => text.replace("?:$", "$"),
        Backend::Amdgpu => spell_out(tree, &text, 0).replace("?:$", "$"),
    }
}

/// Writes an anonymous fragment as its class and its operators, as in `DivergentBinFrag<add>`.
fn spell_out(tree: &Tree, text: &str, nesting: usize) -> String {
    let mut parts = text.split(ANONYMOUS);
    let mut spelt = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let rest = part.trim_start_matches(char::is_numeric);
        let name = format!("{ANONYMOUS}{}", &part[..part.len() - rest.len()]);
        let record = tree.records.get(&name);
        spelt += record.map_or("anonymous", Record::title);
        let bodies = record.and_then(|record| record.dags("Fragments").ok());
        if let Some(bodies @ [_, ..]) = bodies.as_deref().filter(|_| nesting < MOST_NESTING) {
            let words = bodies.iter().flat_map(Dag::walk).map(Dag::word);
            let words: Vec<&str> = words.filter(|word| !matches!(*word, "" | "node")).collect();
            spelt += &format!("<{}>", spell_out(tree, &words.join(" "), nesting + 1));
        }
        spelt += rest;
    }
    spelt
}
