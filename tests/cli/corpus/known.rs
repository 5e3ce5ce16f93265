//! The findings that ship in `corpus/known/`.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::llvm;
use crate::oracles::{FAKE, with_fake};
use crate::program::{Sandbox, project_file};

const CUT_OFF: &str = "[0xff,0x02,0x00,0x7e]";

#[test]
fn one_is_known_with_its_reason_but_only_for_its_own_tool() {
    let llvm_mc = with_fake("if has 0xff,0x02; then kill -SEGV $$; fi; mc");
    let record = &llvm_mc.diff(FAKE, CUT_OFF).exits(0).records()[0];
    assert_eq!(record["novelty"], "known");
    let id = record["finding"].as_str().unwrap();
    let shown = llvm_mc.shown(id);
    assert!(shown["reason"].to_string().contains("literal"), "{shown}");
    assert_eq!(
        (&shown["status"], &shown["hits"]),
        (&"open".into(), &1.into())
    );

    let other = with_fake("if has ff02007e; then kill -SEGV $$; fi; serve");
    assert_eq!(other.find(FAKE, CUT_OFF), id);
    assert_eq!(other.shown(id)["reason"], Value::Null);
}

/// LLVM 22 drops `abs` from `v_div_scale`, and this from another opcode that has none.
#[test]
fn one_of_a_few_opcodes_does_not_hide_a_new_one() {
    let sandbox = Sandbox::new();
    let oracle = sandbox.llvm_mc("later", "99.0.0", ["/v_and_b32/s/|//g", ""]);
    let known = sandbox.diff(&oracle, "v_div_scale_f32 v0, vcc, v1, |v2|, v3");
    let known = &known.exits(0).records()[0];
    assert_eq!(known["novelty"], "known");
    assert_ne!(
        known["finding"],
        sandbox.find(&oracle, "v_and_b32_e64 v0, v1, |v2|")
    );
}

/// Its cases are triaged afresh, so a key that has drifted from the shipped one shows as new.
#[test]
fn each_is_what_its_cases_give() {
    let shipped = std::fs::read_to_string(project_file("corpus/known/llvm-22.jsonl")).unwrap();
    let sandbox = Sandbox::new();
    let ids = sandbox.run_with_input(&["corpus", "import", "--json", "--db=all.db"], &shipped);
    let mut cases: BTreeMap<String, Vec<(String, Value)>> = BTreeMap::new();
    for (line, record) in shipped.lines().zip(ids.exits(0).records()) {
        let known: Value = serde_json::from_str(line).unwrap();
        let case = &known["witnesses"][0]["case"];
        let inputs = &known["witnesses"][0]["evidence"]["inputs"];
        let input = inputs["assemble"]
            .as_str()
            .or(inputs["disassemble"].as_str());
        let of_target = cases
            .entry(case["target"].as_str().unwrap().into())
            .or_default();
        of_target.push((input.unwrap().to_owned(), record["id"].clone()));
    }
    let oracle = llvm::program("llvm-mc");
    for (target, cases) in cases {
        let (lines, ids): (Vec<String>, Vec<Value>) = cases.into_iter().unzip();
        let arguments = ["diff", "--json", "--mcpu", &target, "--oracle", &oracle];
        let records = sandbox
            .run_with_input(&arguments, lines.join("\n"))
            .records();
        let is_known = |(record, id): &(&Value, &Value)| {
            record["finding"] == **id && record["novelty"] == "known"
        };
        let (known, others): (Vec<_>, Vec<_>) = records.iter().zip(&ids).partition(is_known);
        // Another version has only some of these faults.
        assert!(!known.is_empty(), "{others:#?}");
        assert!(
            others.is_empty() || oracle != "llvm-mc-22",
            "{target}: {others:#?}"
        );
    }
}

/// LLVM 22 takes these for GFX9's `v_fma_mix`. To the spec, the second is an illegal image.
#[test]
fn bytes_that_are_taken_for_another_format_are_one_finding() {
    let lines = "[0x00,0x80,0xa1,0xd3,0x00,0x30,0x00,0x04,0x00,0x00,0x00,0x00]
        [0x10,0x40,0xa0,0xd3,0x00,0x30,0x08,0x10,0x00,0x04,0x08,0x0c]";
    let oracle = llvm::program("llvm-mc");
    let arguments = ["diff", "--json", "--mcpu=gfx1200", "--oracle", &oracle];
    let records = Sandbox::new().run_with_input(&arguments, lines).records();
    assert_eq!(records[0]["finding"], records[1]["finding"]);
    assert!(records[1]["novelty"] == "known" || oracle != "llvm-mc-22");
}
