//! Imports point only down the table in docs/architecture.md.

use std::fs;
use std::path::Path;

/// The modules that must stay apart from the spec's semantics, with all that each may use.
const SECOND_OPINION: [(&str, &[&str]); 2] = [("interp", &["codec", "state"]), ("state", &[])];

/// The modules of each row, from the top.
fn rows(architecture: &str) -> Vec<Vec<&str>> {
    let table = architecture
        .lines()
        .skip_while(|line| !line.starts_with("| Module"));
    let rows = table.take_while(|line| line.starts_with('|')).skip(2);
    let cells = rows.filter_map(|row| row.split('|').nth(1));
    cells
        .map(|cell| cell.split('`').skip(1).step_by(2).collect())
        .collect()
}

/// The first name of each path that starts with `crate::`, up to the file's tests.
fn imports(source: &str) -> Vec<&str> {
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let paths = code
        .split("crate::")
        .skip(1)
        .flat_map(|rest| match rest.strip_prefix('{') {
            Some(list) => list.split('}').next().unwrap().split(',').collect(),
            None => vec![rest],
        });
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    let names = paths.filter_map(|path| path.trim_start().split(|c| !is_in_name(c)).next());
    names.filter(|name| !name.is_empty()).collect()
}

fn may_use(rows: &[Vec<&str>], user: &str, used: &str) -> bool {
    let row = |module| {
        let row = rows.iter().position(|row| row.contains(&module));
        row.unwrap_or_else(|| panic!("docs/architecture.md does not list `{module}`"))
    };
    let is_barred = |(own, allowed): &(&str, &[&str])| *own == user && !allowed.contains(&used);
    user == used || row(user) < row(used) && !SECOND_OPINION.iter().any(is_barred)
}

#[test]
fn imports_point_down() {
    let rows = rows(include_str!("../docs/architecture.md"));
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut count, mut wrong) = (0, Vec::new());
    for entry in walkdir::WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap();
        if !name.ends_with(".rs") || name.contains("tests") {
            continue;
        }
        let module = name.split(['/', '.']).next().unwrap();
        for used in imports(&fs::read_to_string(&path).unwrap()) {
            count += 1;
            wrong.extend((!may_use(&rows, module, used)).then(|| format!("{name} uses {used}")));
        }
    }
    assert!(count > 500 && wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_wrong_import_would_be_seen() {
    let source = "use crate::{input, cli::Output};\nfn f() { crate::term::g() }";
    assert_eq!(imports(source), ["input", "cli", "term"]);
    let rows = rows(include_str!("../docs/architecture.md"));
    assert!(may_use(&rows, "codec", "spec"));
    assert!(!may_use(&rows, "spec", "codec") && !may_use(&rows, "interp", "spec"));
}
