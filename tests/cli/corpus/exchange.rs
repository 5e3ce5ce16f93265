//! `corpus merge`, and `corpus import` of exports.

use std::fs;

use serde_json::json;

use super::{CLAMPED, with_finding};
use crate::program::Sandbox;

const DATABASE: &str = "corpus/findings.db";

#[test]
fn merging_adds_up_and_merging_again_changes_nothing() {
    let ((ours, id), (theirs, _)) = (with_finding(), with_finding());
    theirs.diff(&theirs.faulty_llvm_mc("20.0.0"), CLAMPED);
    theirs
        .corpus(&["mark", &id, "--reported", "there"])
        .exits(0);
    theirs.import_as("only theirs", theirs.shown(&id));
    let source = theirs.path(DATABASE);
    let merge = || ours.corpus(&["merge", "--json", source.to_str().unwrap()]);
    let source_before = fs::read(&source).unwrap();

    let summary = merge().exits(0).summary();
    assert_eq!(summary, json!({ "new": 1, "updated": 1, "unchanged": 0 }));
    let merged = ours.shown(&id);
    assert_eq!(merged["hits"], 3);
    assert_eq!(merged["status"], "reported");
    assert_eq!(merged["standings"].as_array().unwrap().len(), 2);

    let before = fs::read(ours.path(DATABASE)).unwrap();
    assert_eq!(merge().exits(0).summary()["unchanged"], 2);
    ours.corpus(&["merge", DATABASE]).exits(0);
    assert!(fs::read(ours.path(DATABASE)).unwrap() == before);
    assert!(fs::read(&source).unwrap() == source_before);

    let back = ours.path(DATABASE);
    theirs.corpus(&["merge", back.to_str().unwrap()]).exits(0);
    for field in ["hits", "status", "standings", "sightings", "case"] {
        assert_eq!(theirs.shown(&id)[field], merged[field]);
    }
}

#[test]
fn an_older_copy_undoes_no_later_news() {
    let (sandbox, id) = with_finding();
    sandbox.corpus(&["mark", &id, "--expected", "no"]).exits(0);
    fs::copy(sandbox.path(DATABASE), sandbox.path("old.db")).unwrap();
    sandbox.corpus(&["mark", &id, "--clear"]).exits(0);
    let sound = sandbox.sound_llvm_mc("19.0.0");
    sandbox.corpus(&["replay", "--oracle", &sound]).exits(0);
    sandbox.corpus(&["merge", "old.db"]).exits(0);
    assert_eq!(sandbox.shown(&id)["status"], "fixed");
}

#[test]
fn an_export_imports_whole_and_only_once() {
    let (sandbox, id) = with_finding();
    let (export, other) = (sandbox.corpus(&["export"]).stdout, Sandbox::new());
    for outcome in ["new", "unchanged"] {
        let imported = other.run_with_input(&["corpus", "import", "--json"], &export);
        assert_eq!(imported.exits(0).summary()[outcome], 1);
    }
    assert_eq!(other.shown(&id), sandbox.shown(&id));
}

#[test]
fn a_bad_line_is_named_and_nothing_is_imported() {
    let (sandbox, id) = with_finding();
    let (good, mut hollow) = (sandbox.shown(&id), sandbox.shown(&id));
    hollow["witnesses"] = json!([]);
    for bad in [hollow.to_string(), "{".to_owned(), "[1]".to_owned()] {
        let arguments = ["corpus", "import", "--db", "new.db"];
        let outcome = sandbox.run_with_input(&arguments, format!("{good}\n{bad}\n"));
        assert!(outcome.exits(2).stderr.contains("line 2 is not"));
        assert!(!sandbox.path("new.db").exists());
    }
}
