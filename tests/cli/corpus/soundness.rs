//! A kill, a full disk and a second writer lose nothing that was recorded.

use std::fs;
use std::process::{Command, Stdio};
use std::thread;

use rusqlite::Connection;

use super::formats::with_format;
use super::with_finding;
use crate::campaigns::Running;
use crate::program::Sandbox;

const WAVECHECK: &str = env!("CARGO_BIN_EXE_wavecheck");
const DATABASE: &str = "corpus/findings.db";
/// More than SQLite's cache holds, so that it writes to the database before it commits.
const MANY: usize = 4000;

/// An export of copies of the finding, each with a cause of its own.
fn write_copies(sandbox: &Sandbox, id: &str, name: &str, count: usize) {
    let mut finding = sandbox.shown(id);
    let copy = |number| {
        finding["cause"] = format!("{name} {number}").into();
        format!("{finding}\n")
    };
    sandbox.write(name, (0..count).map(copy).collect::<String>());
}

/// wavecheck opens it first, as it would after a real mishap.
fn count_if_sound(sandbox: &Sandbox) -> usize {
    let count = sandbox.corpus(&["list", "--json"]).exits(0).records().len();
    let connection = Connection::open(sandbox.path(DATABASE)).unwrap();
    let verdict = connection.query_row("PRAGMA integrity_check", [], |row| row.get(0));
    assert_eq!(verdict, Ok("ok".to_owned()));
    count
}

/// With the released format's corpus in the usual place, and the number of its findings.
fn with_old_corpus() -> (Sandbox, usize) {
    let sandbox = with_format(1);
    fs::create_dir(sandbox.path("corpus")).unwrap();
    fs::copy(sandbox.path("old.db"), sandbox.path(DATABASE)).unwrap();
    let listed = sandbox.corpus(&["list", "--json", "--db=old.db"]);
    let count = listed.exits(0).records().len();
    (sandbox, count)
}

/// No file may grow past so many blocks. Gives what it complains of.
fn on_full_disk(sandbox: &Sandbox, blocks: &str, arguments: &[&str]) -> String {
    let script = r#"ulimit -f "$1" && shift && exec "$0" "$@""#;
    let mut shell = Command::new("sh");
    shell
        .args(["-c", script, WAVECHECK, blocks])
        .args(arguments);
    let output = shell.current_dir(sandbox.path("")).output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2), "{stderr}");
    stderr
}

#[test]
fn a_kill_in_the_middle_of_a_write_loses_nothing() {
    let (sandbox, id) = with_finding();
    let before = sandbox.shown(&id);
    write_copies(&sandbox, &id, "many.jsonl", MANY);
    let size = || fs::metadata(sandbox.path(DATABASE)).unwrap().len();
    let size_before = size();
    let mut import = Command::new(WAVECHECK)
        .args(["corpus", "import", "many.jsonl"])
        .current_dir(sandbox.path(""))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    while size() == size_before && import.try_wait().unwrap().is_none() {
        thread::yield_now();
    }
    import.kill().unwrap();
    import.wait().unwrap();
    let was_cut_short = sandbox.path("corpus/findings.db-journal").exists();
    let expected = if was_cut_short { 1 } else { 1 + MANY };
    assert_eq!(count_if_sound(&sandbox), expected);
    assert_eq!(sandbox.shown(&id), before);
}

#[test]
fn a_full_disk_is_an_error_and_loses_nothing() {
    let (sandbox, id) = with_finding();
    write_copies(&sandbox, &id, "some.jsonl", 500);
    for blocks in ["0", "16", "400"] {
        let stderr = on_full_disk(&sandbox, blocks, &["corpus", "import", "some.jsonl"]);
        assert!(stderr.contains("cannot write to the corpus"), "{stderr}");
        assert_eq!(count_if_sound(&sandbox), 1);
    }
    sandbox.corpus(&["import", "some.jsonl"]).exits(0);
    assert_eq!(count_if_sound(&sandbox), 501);
}

#[test]
fn a_migration_on_a_full_disk_loses_nothing() {
    let (sandbox, count) = with_old_corpus();
    let blocks = fs::metadata(sandbox.path(DATABASE)).unwrap().len() / 512;
    // The journal does not fit, and then only the new table does not.
    for blocks in [0, blocks] {
        let stderr = on_full_disk(&sandbox, &blocks.to_string(), &["corpus", "list"]);
        assert!(stderr.contains("cannot open the corpus"), "{stderr}");
    }
    assert_eq!(count_if_sound(&sandbox), count);
}

#[test]
fn two_campaigns_migrate_one_corpus_and_survive_being_stopped() {
    let (sandbox, count) = with_old_corpus();
    sandbox.edit_spec("r600/integer.isa", "d = a - b", "d = b - a");
    let start = || Running::until_finding(&sandbox, &["--mcpu=cypress", "--spec=spec"]);
    let ((killed, first), (interrupted, second)) = thread::scope(|scope| {
        let other = scope.spawn(start);
        (start(), other.join().unwrap())
    });
    drop(killed);
    let summary = interrupted.interrupt().summary();
    assert_eq!(summary["new"] == 1, second["novelty"] == "new");
    assert_eq!(first["finding"], second["finding"]);
    assert_ne!(first["novelty"], second["novelty"]);
    assert_eq!(count_if_sound(&sandbox), count + 1);
}

#[test]
fn writers_that_start_together_on_a_new_corpus_lose_nothing() {
    let (sandbox, id) = with_finding();
    let names = ["a.jsonl", "b.jsonl", "c.jsonl", "d.jsonl"];
    for name in names {
        write_copies(&sandbox, &id, name, 100);
    }
    fs::remove_file(sandbox.path(DATABASE)).unwrap();
    thread::scope(|scope| {
        for name in names {
            let sandbox = &sandbox;
            scope.spawn(move || sandbox.corpus(&["import", name]).exits(0));
        }
    });
    assert_eq!(count_if_sound(&sandbox), 400);
}
