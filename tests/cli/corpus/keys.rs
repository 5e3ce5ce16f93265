//! A corpus from a release that gave the same fault another key.

use serde_json::json;

use super::{CLAMPED, with_finding};
use crate::program::Sandbox;

/// With its one finding's id, and the id that this release would give it.
fn with_old_finding() -> (Sandbox, String, String) {
    let (current, new_id) = with_finding();
    let mut finding = current.shown(&new_id);
    finding["sightings"][0]["run"]["versions"] = json!({ "wavecheck": "0.1.0" });
    let sandbox = Sandbox::new();
    let id = sandbox.import_as("an older key", finding);
    sandbox
        .corpus(&["mark", &id, "--reported", "https://example.org/1"])
        .exits(0);
    (sandbox, id, new_id)
}

#[test]
fn diff_finds_it_under_its_old_id() {
    let (sandbox, id, _) = with_old_finding();
    let oracle = sandbox.faulty_llvm_mc("20.0.0");
    // The second time, only the corpus remembers where the key leads.
    for line in ["v_mul_f32_e64 v5, v6, v7 clamp", CLAMPED] {
        let record = &sandbox.diff(&oracle, line).exits(0).records()[0];
        assert_eq!(
            (&record["finding"], &record["new"]),
            (&json!(id), &json!(false))
        );
    }
    let listed = sandbox.corpus(&["list", "--json"]).records();
    assert_eq!(
        (listed.len(), &listed[0]["status"]),
        (1, &json!("reported"))
    );
}

#[test]
fn a_campaign_calls_it_neither_fixed_nor_new() {
    let (sandbox, id, new_id) = with_old_finding();
    let oracle = sandbox.faulty_llvm_mc("19.0.0");
    let arguments = [
        "fuzz",
        "--json",
        "--mcpu=gfx900",
        "--time=0",
        "--seed=1",
        "--oracle",
        &oracle,
    ];
    let records = sandbox.run(&arguments).records();
    let novelties = |id: &str| -> Vec<_> {
        let own = records.iter().filter(|record| record["finding"] == id);
        own.map(|record| record["novelty"].clone()).collect()
    };
    assert_eq!(
        (novelties(&id), novelties(&new_id)),
        (vec![json!("known")], vec![])
    );
    assert_eq!(sandbox.shown(&id)["mark"]["note"], "https://example.org/1");
}

#[test]
fn it_still_fails_and_can_still_be_fixed() {
    let (sandbox, id, _) = with_old_finding();
    let replay = |oracle: &str| sandbox.corpus(&["replay", &id, "--oracle", oracle]);
    replay(&sandbox.faulty_llvm_mc("19.0.0")).exits(1);
    replay(&sandbox.faulty_llvm_mc("19.0.0")).exits(1);
    replay(&sandbox.sound_llvm_mc("20.0.0")).exits(0);
    assert_eq!(sandbox.shown(&id)["status"], "fixed");
}

#[test]
fn another_fault_on_its_case_does_not_take_its_id() {
    let (sandbox, id, _) = with_old_finding();
    let oracle = sandbox.llvm_mc("other", "19.0.0", ["s/ clamp/ clamp mul:2/", ""]);
    assert_ne!(sandbox.find(&oracle, CLAMPED), id);
    sandbox
        .corpus(&["replay", &id, "--oracle", &oracle])
        .exits(3);
}
