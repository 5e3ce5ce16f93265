use serde_json::Value;

use crate::program::{Outcome, Sandbox};

fn check_edited(sandbox: &Sandbox, more: &[&str]) -> Outcome {
    sandbox.run(&[&["check", "--mcpu=cypress", "--spec=spec"], more].concat())
}

/// Plants a fault, and gives the one finding that it must cause among these opcodes of gfx900.
fn finding_for(opcodes: &str, file: &str, old: &str, new: &str) -> Value {
    let sandbox = Sandbox::new();
    sandbox.edit_spec(file, old, new);
    let arguments = [
        "check",
        "--json",
        "--mcpu=gfx900",
        "--spec=spec",
        "--only",
        opcodes,
    ];
    assert_eq!(sandbox.run(&arguments).exits(1).summary()["findings"], 1);
    sandbox
        .run(&["corpus", "show", "--json"])
        .exits(0)
        .records()
        .remove(0)
}

#[test]
fn the_built_in_spec_is_clean() {
    let sandbox = Sandbox::new();
    let outcome = sandbox
        .run(&["check", "--json", "--mcpu", "cayman", "-mcpu=gfx1100"])
        .exits(0);
    let (records, summary) = (outcome.records(), outcome.summary());
    let modes: Vec<_> = records
        .iter()
        .map(|record| (record["target"].as_str().unwrap(), &record["wave"]))
        .collect();
    assert_eq!(
        modes,
        [
            ("cayman", &64.into()),
            ("gfx1100", &32.into()),
            ("gfx1100", &64.into())
        ]
    );
    for counted in [
        "opcodes",
        "round_trips",
        "executed",
        "states",
        "solver_states",
        "proofs",
    ] {
        assert!(
            records
                .iter()
                .all(|record| record[counted].as_u64().unwrap() > 0),
            "{counted}"
        );
    }
    assert_eq!(summary["findings"], 0);
    assert!(summary["replayed"].as_u64().unwrap() > 0);
    assert!(
        sandbox
            .run(&["corpus", "list", "--json"])
            .exits(0)
            .records()
            .is_empty()
    );
}

#[test]
fn a_wrong_operator_is_found_and_shrunk() {
    let finding = finding_for(
        "v_*or*",
        "vector/bits.isa",
        "d = (a & b) | c",
        "d = (a & b) ^ c",
    );
    assert_eq!(
        (&finding["kind"], &finding["severity"]),
        (&"interpreter".into(), &"high".into())
    );
    assert_eq!(finding["case"]["lanes"], 1);
    let evidence = &finding["evidence"];
    assert_eq!(evidence["instructions"][0], "v_and_or_b32 v0, v4, v8, v12");
    assert_eq!(
        evidence["inputs"],
        serde_json::json!({ "v4": "0x1", "v8": "0x1", "v12": "0x1", "exec": "0x1" })
    );
    assert_eq!(
        evidence["results"],
        serde_json::json!({ "spec": "v0 = 0x0", "interpreter": "v0 = 0x1" })
    );
}

#[test]
fn a_fault_in_a_family_is_one_finding() {
    let finding = finding_for(
        "s_cmp*",
        "scalar/compare.isa",
        "scc = a {sign} b",
        "scc = b {sign} a",
    );
    assert_eq!(finding["opcodes"].as_array().unwrap().len(), 8);
}

#[test]
fn a_fault_at_one_boundary_is_found() {
    let edit = "d = if a == 0x80000000 && b == 0x7fffffff then 0 else a * b";
    let finding = finding_for("s_mul*", "scalar/arithmetic.isa", "d = a * b", edit);
    assert_eq!(finding["opcodes"][0], "s_mul_i32");
}

#[test]
fn a_wrong_branch_is_found() {
    let finding = finding_for("s_*branch*", "scalar/branch.isa", "\"!scc\"", "\"scc\"");
    assert!(
        finding["evidence"]["results"]["spec"]
            .as_str()
            .unwrap()
            .contains("leaves at")
    );
}

#[test]
fn two_opcodes_with_one_number_are_found_by_z3() {
    let sandbox = Sandbox::new();
    sandbox.edit_spec("r600/integer.isa", "op2 evergreen=81", "op2 evergreen=51");
    check_edited(&sandbox, &[]).exits(1);
    let findings = sandbox.run(&["corpus", "list", "--json"]).records();
    let ambiguity = findings
        .iter()
        .find(|finding| finding["kind"] == "ambiguity")
        .unwrap();
    assert_eq!(
        ambiguity["opcodes"],
        serde_json::json!(["BFREV_INT", "NOT_INT"])
    );
}

#[test]
fn text_that_does_not_read_back_is_found() {
    let sandbox = Sandbox::new();
    sandbox.edit_spec("r600/integer.isa", "rename LSHR", "name LSHL");
    check_edited(&sandbox, &["--only=LSH*"]).exits(1);
    let findings = sandbox.run(&["corpus", "list", "--json"]).records();
    assert!(
        findings
            .iter()
            .any(|finding| finding["kind"] == "round-trip"),
        "{findings:?}"
    );
}

#[test]
fn a_seed_repeats_whatever_the_threads() {
    let outputs = ["1", "3"].map(|jobs| {
        Sandbox::new()
            .run(&[
                "check",
                "--json",
                "--mcpu=cypress",
                "--only=M*",
                "--seed=7",
                "--jobs",
                jobs,
            ])
            .exits(0)
            .stdout
    });
    assert_eq!(outputs[0], outputs[1]);
}

#[test]
fn an_unknown_target_is_an_error_with_the_nearest_names() {
    let stderr = Sandbox::new()
        .run(&["check", "--mcpu", "gfx11000"])
        .exits(2)
        .stderr;
    assert!(stderr.contains("the nearest are gfx1100"), "{stderr}");
}

#[test]
fn planted_faults_are_counted() {
    let arguments = [
        "check",
        "--json",
        "--mcpu",
        "gfx900",
        "--only",
        "s_bfe_*,s_add*",
        "--mutate",
        "30",
    ];
    let outcome = Sandbox::new().run(&arguments).exits(0);
    assert_eq!(outcome.summary()["mutants"], 30);
    assert!(outcome.summary()["caught"].as_u64().unwrap() >= 20);
    assert!(
        outcome
            .records()
            .iter()
            .all(|record| record["original"] != record["mutated"])
    );
}

#[test]
fn a_fault_that_no_case_reaches_is_missed() {
    let sandbox = Sandbox::new();
    let unreached = "d = if a == 0x9bdf then a * 3 + 7 else ~a";
    sandbox.edit_spec("vector/half_integer.isa", "d = ~a", unreached);
    let arguments = [
        "check",
        "--spec",
        "spec",
        "--mcpu",
        "gfx1100",
        "--only",
        "v_not_b16",
        "--mutate",
        "12",
    ];
    assert!(
        sandbox
            .run(&arguments)
            .exits(1)
            .stdout
            .contains("missed in v_not_b16")
    );
}
