//! `corpus import` of what libFuzzer saves.

use super::DROP_CLAMP;
use crate::program::Sandbox;

/// The first byte picks the target, in the order of the spec: 0 is Evergreen, and 7 is gfx900.
fn write_artifacts(sandbox: &Sandbox, folder: &str, target: u8, count: u64, length: usize) {
    for seed in 0..count {
        let mut bytes = vec![target; length];
        fastrand::Rng::with_seed(seed).fill(&mut bytes[1..]);
        sandbox.write(&format!("artifacts/{folder}/crash-{seed}"), bytes);
    }
}

#[test]
fn an_artifact_becomes_a_case_that_replays() {
    let sandbox = Sandbox::new();
    write_artifacts(&sandbox, "interpreter_against_spec", 0, 12, 400);
    let passing = sandbox.corpus(&["import", "artifacts"]).exits(0).stdout;
    assert_eq!(passing.matches("nothing fails").count(), 12);

    sandbox.edit_spec("r600/integer.isa", "d = {result}", "d = ~({result})");
    let arguments = ["import", "artifacts", "--spec", "spec"];
    sandbox.corpus(&arguments).exits(1);
    let shown = &sandbox.corpus(&["show", "--json"]).records()[0];
    assert_eq!(shown["case"]["kind"], "interpreter");
    assert_eq!(
        shown["evidence"]["instructions"].as_array().unwrap().len(),
        1
    );
    sandbox.corpus(&["replay", "--spec", "spec"]).exits(1);
    sandbox.corpus(&["replay"]).exits(0);
}

#[test]
fn an_artifact_of_the_differential_needs_its_oracle() {
    let sandbox = Sandbox::new();
    write_artifacts(&sandbox, "llvm_differential", 7, 1, 2000);
    let without = sandbox.corpus(&["import", "artifacts"]).exits(2);
    assert!(without.stderr.contains("needs --oracle"));
    let faulty = sandbox.llvm_mc("faulty", "19.0.0", [DROP_CLAMP, ""]);
    let imported = sandbox.corpus(&["import", "artifacts", "--oracle", &faulty]);
    assert!(imported.exits(1).stdout.contains("clamp"));
}

#[test]
fn an_artifact_that_was_moved_is_tried_on_every_target() {
    let sandbox = Sandbox::new();
    sandbox.write("crash-empty", "");
    sandbox.write("renamed", [0xff; 9]);
    sandbox.corpus(&["import", "crash-empty"]).exits(0);
    let unnamed = sandbox.corpus(&["import", "renamed"]).exits(2);
    assert!(unnamed.stderr.contains("--fuzz-target"));
    let arguments = ["import", "renamed", "--fuzz-target", "decode"];
    sandbox.corpus(&arguments).exits(0);
}
