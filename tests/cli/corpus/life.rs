use std::fs;

use rusqlite::Connection;
use serde_json::Value;

use crate::program::Sandbox;

const CHECK_EDITED: [&str; 5] = [
    "check",
    "--json",
    "--mcpu=cypress",
    "--only=BF*",
    "--spec=spec",
];

fn with_faulty_spec() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.edit_spec("r600/integer.isa", "d = reverse(a)", "d = a");
    sandbox
}

fn only_finding(sandbox: &Sandbox) -> Value {
    let mut records = sandbox
        .run(&["corpus", "list", "--json"])
        .exits(0)
        .records();
    assert_eq!(records.len(), 1);
    records.remove(0)
}

#[test]
fn a_finding_is_new_then_known_then_fixed_then_regressed() {
    let sandbox = with_faulty_spec();
    assert_eq!(sandbox.run(&CHECK_EDITED).exits(1).summary()["new"], 1);
    let first = only_finding(&sandbox);
    let id = first["id"].as_str().unwrap();

    assert_eq!(sandbox.run(&CHECK_EDITED).exits(1).summary()["known"], 1);
    assert_eq!(
        only_finding(&sandbox)["hits"],
        2 * first["hits"].as_u64().unwrap()
    );
    sandbox
        .run(&["corpus", "replay", &id[..5], "--spec", "spec"])
        .exits(1);

    assert_eq!(
        sandbox
            .run(&["corpus", "replay", id, "--json"])
            .exits(0)
            .records()[0]["verdict"],
        "fixed"
    );
    assert_eq!(only_finding(&sandbox)["status"], "fixed");

    assert_eq!(
        sandbox.run(&CHECK_EDITED).exits(1).summary()["regressed"],
        1
    );
    assert_eq!(
        sandbox.run(&CHECK_EDITED[..3]).exits(0).summary()["fixed"],
        1
    );
}

#[test]
fn show_gives_the_instruction_the_inputs_and_both_results() {
    let sandbox = with_faulty_spec();
    sandbox.run(&CHECK_EDITED).exits(1);
    let shown = sandbox
        .run(&[
            "corpus",
            "show",
            only_finding(&sandbox)["id"].as_str().unwrap(),
        ])
        .exits(0)
        .stdout;
    for part in [
        "instruction  BFREV_INT",
        "inputs       T",
        " = 0x1\n  interpreter",
        " = 0x80000000",
    ] {
        assert!(shown.contains(part), "{shown}");
    }
}

#[test]
fn a_case_that_cannot_run_is_not_fixed() {
    let sandbox = with_faulty_spec();
    sandbox.run(&CHECK_EDITED).exits(1);
    sandbox.edit_spec("r600/integer.isa", "op2 evergreen=81", "op2 evergreen=none");
    sandbox
        .run(&["corpus", "replay", "--spec", "spec"])
        .exits(3);
    assert_eq!(only_finding(&sandbox)["status"], "open");
}

#[test]
fn an_id_is_only_text() {
    let sandbox = with_faulty_spec();
    sandbox.run(&CHECK_EDITED).exits(1);
    for id in ["%", "' OR 1 = 1 --"] {
        assert!(
            sandbox
                .run(&["corpus", "show", id])
                .exits(2)
                .stderr
                .contains("no finding has the id")
        );
    }
}

#[test]
fn a_missing_corpus_is_an_error_and_is_not_created() {
    let sandbox = Sandbox::new();
    assert!(
        sandbox
            .run(&["corpus", "list", "--db", "typo.db"])
            .exits(2)
            .stderr
            .contains("no corpus at typo.db")
    );
    assert!(!sandbox.path("typo.db").exists());
}

#[test]
fn a_file_that_is_not_ours_is_refused_and_left_untouched() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "notes.txt",
        "not a database, though long enough to be taken for one",
    );
    let create = |name: &str, sql: &str| {
        Connection::open(sandbox.path(name))
            .unwrap()
            .execute_batch(sql)
            .unwrap()
    };
    create("other.db", "CREATE TABLE accounts (name)");
    create(
        "newer.db",
        "PRAGMA application_id = 2002876003; PRAGMA user_version = 99",
    );
    for (name, words) in [
        ("notes.txt", "not a database"),
        ("other.db", "another program"),
        ("newer.db", "newer wavecheck"),
    ] {
        let before = fs::read(sandbox.path(name)).unwrap();
        let stderr = sandbox
            .run(&["check", "--mcpu", "cypress", "--db", name])
            .exits(2)
            .stderr;
        assert!(stderr.contains(words), "{stderr}");
        assert_eq!(fs::read(sandbox.path(name)).unwrap(), before);
    }
}

#[test]
fn two_runs_at_once_lose_nothing() {
    let sandbox = with_faulty_spec();
    sandbox.run(&CHECK_EDITED).exits(1);
    let hits = only_finding(&sandbox)["hits"].as_u64().unwrap();
    fs::remove_file(sandbox.path("corpus/findings.db")).unwrap();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| sandbox.run(&CHECK_EDITED).exits(1));
        }
    });
    assert_eq!(only_finding(&sandbox)["hits"], 2 * hits);
}
