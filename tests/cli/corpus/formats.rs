//! Corpora as each released format stored them.

use std::collections::BTreeSet;
use std::fs;

use rusqlite::Connection;

use crate::llvm;
use crate::program::{Sandbox, project_file};

pub fn with_format(number: u32) -> Sandbox {
    let sandbox = Sandbox::new();
    let name = format!("tests/data/corpus/format-{number}.sql");
    let dump = fs::read_to_string(project_file(&name)).unwrap();
    let connection = Connection::open(sandbox.path("old.db")).unwrap();
    connection.execute_batch(&dump).unwrap();
    sandbox
}

#[test]
fn a_corpus_of_format_1_opens_whole() {
    let sandbox = with_format(1);
    sandbox.corpus(&["merge", "old.db"]).exits(0);
    let shown = sandbox.corpus(&["show", "--json", "--db", "old.db"]);
    let shown = shown.exits(0).records();
    assert_eq!(sandbox.corpus(&["show", "--json"]).records(), shown);
    let all = |field: &str| {
        let values = shown.iter().map(|it| it[field].as_str().unwrap());
        Vec::from_iter(BTreeSet::from_iter(values)).join(" ")
    };
    assert_eq!(
        all("kind"),
        "ambiguity crash emulator interpreter oracle pattern round-trip rule solver vector"
    );
    assert_eq!(all("status"), "duplicate expected fixed open reported");

    sandbox.corpus(&["report"]).exits(0);
    let page = fs::read_to_string(sandbox.path("findings.html")).unwrap();
    assert!(page.contains(r#"id="coverage""#));
}

#[test]
fn the_cases_of_format_1_replay() {
    let sandbox = with_format(1);
    let tree = sandbox.path("toy-llvm");
    std::os::unix::fs::symlink(project_file("tests/data/toy-llvm"), tree).unwrap();
    let emulator = format!("'{}' serve", env!("CARGO_BIN_EXE_wavecheck"));
    let listed = sandbox.corpus(&["list", "--json", "--db", "old.db"]);
    for finding in listed.exits(0).records() {
        let oracle = match finding["kind"].as_str().unwrap() {
            "emulator" => emulator.clone(),
            _ => llvm::program("llvm-mc"),
        };
        // An id is computed, so this also shows that it is still the one that was stored.
        let id = finding["id"].as_str().unwrap();
        let arguments = ["replay", id, "--db", "old.db", "--oracle", &oracle];
        let outcome = sandbox.corpus(&arguments);
        let is_refuted = finding["kind"] == "rule" || finding["kind"] == "pattern";
        outcome.exits(i32::from(is_refuted));
    }
}

#[test]
fn the_verdicts_of_format_2_are_kept_and_never_merged() {
    let sandbox = with_format(2);
    let verdicts = |path: &str| -> u32 {
        let connection = Connection::open(sandbox.path(path)).unwrap();
        (connection.query_row("SELECT count(*) FROM verdicts", [], |row| row.get(0))).unwrap()
    };
    let before = verdicts("old.db");
    sandbox.corpus(&["replay", "--db", "old.db"]).exits(1);
    sandbox
        .corpus(&["merge", "old.db", "--db", "new.db"])
        .exits(0);
    assert!(before > 0 && verdicts("old.db") == before && verdicts("new.db") == 0);
}
