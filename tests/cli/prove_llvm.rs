//! `prove --llvm`, on a small back end of the project's own and the real llvm-tblgen.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use crate::program::{Outcome, Sandbox, project_file};

const PATTERNS: &str = "lib/Target/AMDGPU/R600.td";
const HOOKS: &str = "lib/Target/AMDGPU/Hooks.cpp";
const SUBTARGET: &str = "lib/Target/AMDGPU/R600Subtarget.h";
const NODES: &str = "include/Vocabulary.td";

pub fn toy_file(name: &str) -> String {
    fs::read_to_string(project_file(&format!("tests/data/toy-llvm/{name}"))).unwrap()
}

/// The tree in `my tree/`, with each `(file, old, new)` edit made, and a spec that models its hooks.
fn toy_tree(edits: &[(&str, &str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in [PATTERNS, HOOKS, SUBTARGET, NODES] {
        let mut text = toy_file(name);
        for (_, old, new) in edits.iter().filter(|(file, ..)| *file == name) {
            assert!(text.contains(old), "{name} has no `{old}`");
            text = text.replace(old, new);
        }
        sandbox.write(&format!("my tree/{name}"), text);
    }
    let first = "predicate hasOneUse";
    sandbox.edit_spec("llvm/r600.models", first, &(toy_file("toy.models") + first));
    sandbox
}

fn prove(sandbox: &Sandbox, more: &[&str]) -> Outcome {
    let arguments = [
        "prove",
        "--spec",
        "spec",
        "--llvm",
        "my tree",
        "--backend",
        "r600",
    ];
    sandbox.run(&[&arguments, more].concat())
}

fn records_after(edits: &[(&str, &str, &str)]) -> BTreeMap<String, Value> {
    let records = prove(&toy_tree(edits), &["--json"]).exits(1).records();
    records
        .into_iter()
        .map(|record| (record["id"].as_str().unwrap().into(), record))
        .collect()
}

#[track_caller]
pub fn assert_verdict(record: &Value, verdict: &str, reason: &str) {
    assert_eq!(record["verdict"], verdict, "{record}");
    assert!(
        record["reason"]
            .as_str()
            .unwrap_or_default()
            .contains(reason),
        "{record}"
    );
}

#[test]
fn each_memory_pattern_gets_the_verdict_in_its_name() {
    const MEMORY: &str = "lib/Target/AMDGPU/R600Memory.td";
    let (sandbox, source) = (toy_tree(&[]), toy_file(MEMORY));
    sandbox.write(&format!("my tree/{PATTERNS}"), toy_file(PATTERNS) + &source);
    sandbox.write("memory.models", toy_file("r600-memory.models"));
    let flags = ["--json", "--only", "memory", "--models", "memory.models"];
    let mut records = prove(&sandbox, &flags).exits(1).records();
    records.retain(|record| source.contains(&format!("def {} ", record["id"].as_str().unwrap())));
    assert_eq!(records.len(), source.matches(": Pattern<").count());
    for record in &records {
        let (verdict, _) = record["id"].as_str().unwrap().split_once('_').unwrap();
        assert_verdict(record, verdict, "");
    }
}

#[test]
fn each_pattern_gets_the_verdict_in_its_name() {
    let (records, source) = (records_after(&[]), toy_file(PATTERNS));
    let mut named = 0;
    for (line, text) in (1..).zip(source.lines()) {
        let name = text
            .strip_prefix("def ")
            .and_then(|rest| rest.split(' ').next())
            .unwrap_or_default();
        if let Some((verdict @ ("proved" | "refuted" | "vacuous" | "unsupported"), _)) =
            name.split_once('_')
        {
            assert_verdict(&records[name], verdict, "");
            assert_eq!(records[name]["location"], format!("R600.td:{line}"));
            named += 1;
        }
    }
    assert_eq!(records.len(), named + 1, "one pattern has no name");

    for (name, reason) in [
        ("refuted_full_width", "only for width = 32"),
        ("unsupported_flag", "novel_add.IsNovel"),
        ("unsupported_guard", "disjoint_or"),
        ("unsupported_matcher", "SelectAddress"),
        ("unsupported_inserter", "MYSTERY"),
        ("unsupported_processor", "rv770"),
        ("unsupported_number_as_register", "must be a register"),
        ("unsupported_timm_as_register", "must be a register"),
        ("unsupported_register_as_number", "must be an immediate"),
        ("unsupported_predicate", "hasNovelty"),
    ] {
        assert_verdict(&records[name], name.split('_').next().unwrap(), reason);
    }
    for (name, class) in [
        ("proved_add", "integer"),
        ("proved_cast", "move"),
        ("refuted_float", "float"),
        ("unsupported_load", "memory"),
    ] {
        assert_eq!(records[name]["class"], class);
    }
    assert_eq!(
        records["proved_field"]["hooks"],
        json!(["ones", "count", "CONSTANT"])
    );
    assert_eq!(
        records["proved_add"]["targets"],
        json!(["cypress", "cayman"])
    );
    assert_eq!(records["proved_mul_cayman"]["targets"], json!(["cayman"]));
    let assumptions = records["proved_where_the_spec_reaches"]["assumptions"].to_string();
    assert!(assumptions.contains("not proved for processors that the spec lacks: rv770"));
}

#[test]
fn an_instruction_is_what_its_bits_say() {
    let records = records_after(&[
        (PATTERNS, "Selects<0x15, sra>", "Selects<0x16, sra>"),
        (PATTERNS, "Selects<0x35, sub>", "Selects<0x7f, sub>"),
        (
            PATTERNS,
            "let Inst{43-42} = c{10-9};",
            "let Inst{43-42} = b{10-9};",
        ),
        (PATTERNS, ", isVector = 1", ""),
    ]);
    assert_verdict(&records["proved_sra"], "refuted", "");
    assert_verdict(&records["proved_select"], "refuted", "");
    assert_verdict(&records["proved_sub"], "unsupported", "");
    assert_verdict(
        &records["proved_mul_cayman"],
        "unsupported",
        "repeated-slots",
    );
    assert_verdict(&records["proved_add"], "proved", "");
}

#[test]
fn a_model_counts_only_for_the_text_that_it_was_written_from() {
    for (edit, hook) in [
        ((PATTERNS, "Imm != -1", "Imm != 1"), "predicate ones"),
        ((HOOKS, "bits != 0 && ", ""), "predicate ones"),
        (
            (PATTERNS, "bitCount(N)", "bitCount(N) + 1"),
            "transform count",
        ),
        (
            (HOOKS, "LITERAL, ZERO", "LITERAL, ONE_INT"),
            "inserter CONSTANT",
        ),
    ] {
        let outcome = prove(&toy_tree(&[edit]), &["--json"]).exits(1);
        let record = outcome
            .records()
            .into_iter()
            .find(|record| record["id"] == "proved_field");
        assert_verdict(
            &record.unwrap(),
            "unsupported",
            &format!("the {hook} has changed"),
        );
    }
}

#[test]
fn names_comments_and_layout_do_not_matter() {
    let edited = records_after(&[
        (PATTERNS, "// Not all 32.", "// Reworded."),
        (PATTERNS, " && Imm", "\n      && Imm"),
        (PATTERNS, "ones", "renamed"),
        (PATTERNS, "def Word ", "def : Operand;\ndef Word "),
        (PATTERNS, "\n", "\r\n"),
        (HOOKS, "\n", "\r\n"),
    ]);
    let verdicts = |records: BTreeMap<String, Value>| -> Vec<(String, Value)> {
        records
            .into_iter()
            .map(|(id, record)| (id, record["verdict"].clone()))
            .collect()
    };
    assert_eq!(verdicts(edited), verdicts(records_after(&[])));
}

#[test]
fn a_predicate_means_what_its_text_says() {
    let negated = "\"!Subtarget->hasCaymanISA()\"";
    let records = records_after(&[(PATTERNS, negated, "\"true\"")]);
    assert_verdict(&records["vacuous_predicates"], "proved", "");

    // Each of these makes Cypress take Cayman's form of the multiply.
    for edit in [
        (SUBTARGET, "return IsCayman;", "return Age > R700;"),
        (PATTERNS, "\"cypress\", [Third]", "\"cypress\", [FourSlots]"),
    ] {
        let records = records_after(&[edit]);
        assert_verdict(&records["proved_mul_evergreen"], "vacuous", "no processor");
        assert_verdict(&records["proved_mul_cayman"], "unsupported", "encodes as");
    }
}

#[test]
fn a_node_wrongly_marked_associative_is_not_proved_nested() {
    let records = records_after(&[
        (
            NODES,
            "\"ISD::SUB\", Arithmetic",
            "\"ISD::SUB\", Arithmetic, [SDNPAssociative]",
        ),
        (
            PATTERNS,
            "(add i32:$x, imm:$c), (proved_add $x, $c)",
            "(sub (sub i32:$x, $y), $y), (proved_sub (proved_sub $x, $y), $y)",
        ),
    ]);
    assert_verdict(&records["proved_sub"], "proved", "");
    assert_verdict(
        &records["proved_constant_in_register"],
        "unsupported",
        "not associative",
    );
}

#[test]
fn a_node_is_what_its_record_says() {
    let records = records_after(&[
        (
            NODES,
            "\"ISD::SUB\", Arithmetic",
            "\"ISD::SUB\", Arithmetic, [SDNPCommutative]",
        ),
        (NODES, "\"ISD::SRA\"", "\"ISD::SRL\""),
        (NODES, "\"ISD::MUL\"", "\"ISD::NOVEL\""),
    ]);
    assert_verdict(&records["proved_sub"], "refuted", "");
    assert_verdict(&records["proved_sra"], "refuted", "");
    assert_verdict(&records["proved_mul_cayman"], "unsupported", "ISD::NOVEL");
}

#[test]
fn a_stored_refutation_is_fixed_by_mending_the_tree() {
    let sandbox = toy_tree(&[]);
    let records = prove(&sandbox, &["--json"]).exits(1).records();
    let refuted = records
        .iter()
        .find(|record| record["id"] == "refuted_element");
    let id = refuted.unwrap()["finding"].as_str().unwrap();
    let entry = sandbox
        .run(&["corpus", "show", "--json", id])
        .exits(0)
        .records()
        .remove(0);
    assert_eq!(entry["targets"], json!(["cayman", "cypress"]));
    assert_eq!(entry["evidence"]["inputs"], json!({"v": "0x1"}));

    let replay = || sandbox.run(&["corpus", "replay", "--spec", "spec", id]);
    replay().exits(1);
    let mended = toy_file(PATTERNS).replace("$v, low)", "$v, high)");
    sandbox.write(&format!("my tree/{PATTERNS}"), mended);
    assert!(replay().exits(0).stdout.contains("1 fixed"));
    fs::remove_dir_all(sandbox.path("my tree")).unwrap();
    replay().exits(3);
}

#[test]
fn the_text_output_shows_refutations_and_totals() {
    let stdout = prove(&toy_tree(&[]), &[]).exits(1).stdout;
    assert!(
        stdout.contains("refuted_full_width is refuted on cypress, cayman: only for width = 32\n")
    );
    assert!(!stdout.contains("is proved"));
    let totals: Vec<&str> = stdout
        .lines()
        .nth_back(1)
        .unwrap()
        .split_whitespace()
        .collect();
    assert_eq!(totals, ["all", "39", "19", "7", "0", "3", "10", "72%"]);
}

#[test]
fn a_missing_or_failing_tool_is_an_error() {
    let sandbox = toy_tree(&[(PATTERNS, "def low :", "def low ::")]);
    let complaint = |more: &[&str]| prove(&sandbox, more).exits(2).stderr;
    assert!(
        complaint(&[]).contains("R600.td:6:10: error:"),
        "{}",
        complaint(&[])
    );
    assert!(complaint(&["--tblgen", "./absent"]).contains("cannot run ./absent"));
    assert!(complaint(&["--tblgen", "true"]).contains("printed no records"));
    let outcome = sandbox
        .run(&["prove", "--llvm", ".", "--backend", "r600"])
        .exits(2);
    assert!(outcome.stderr.contains("has no lib/Target/AMDGPU/R600.td"));
}

#[test]
fn llc_is_asked_whether_it_reaches_each_refuted_pattern() {
    let llc = crate::llvm::program("llc");
    let records = prove(&toy_tree(&[]), &["--json", "--llc", &llc])
        .exits(1)
        .records();
    let reach = |id: &str| &records.iter().find(|record| record["id"] == id).unwrap()["llc"];
    // Only the first is a pattern of the real back end too.
    assert_eq!(
        reach("refuted_full_width")["reached"],
        true,
        "{}",
        reach("refuted_full_width")
    );
    assert_eq!(
        reach("refuted_lost_carry")["reached"],
        false,
        "{}",
        reach("refuted_lost_carry")
    );
    assert!(
        reach("refuted_lost_carry")["ir"]
            .as_str()
            .unwrap()
            .contains("add i64")
    );
    assert!(reach("proved_add").is_null());
}

#[test]
fn patterns_are_seeds_for_generated_functions() {
    let (sandbox, llc) = (toy_tree(&[]), crate::llvm::program("llc"));
    let count = |more: &[&str]| {
        let arguments = [
            "fuzz",
            "--spec",
            "spec",
            "--llc",
            &llc,
            "--mcpu",
            "cypress",
            "--emit-ir",
            "300",
        ];
        let printed = sandbox.run(&[&arguments, more].concat()).exits(0).stdout;
        printed.matches("lshr i32 -1, %").count()
    };
    assert!(count(&["--llvm", "my tree"]) > count(&[]) + 3);
}
