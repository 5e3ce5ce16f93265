//! `prove --backend amdgpu`, on a small back end of the project's own and the real llvm-tblgen.

use serde_json::{Value, json};

use crate::program::{Outcome, Sandbox};
use crate::prove_llvm::{assert_verdict, toy_file};

pub const PATTERNS: &str = "lib/Target/AMDGPU/AMDGPU.td";
const INSTRUCTIONS: &str = "include/Instructions.td";
const SELECTION: &str = "lib/Target/AMDGPU/Selection.cpp";
const DEFINES: &str = "lib/Target/AMDGPU/SIDefines.h";
const MODELS: &str = "gcn.models";
const OTHERS: [&str; 2] = ["include/Vocabulary.td", "lib/Target/AMDGPU/GCNSubtarget.h"];

/// A file, some text in it, and what to put in its place.
pub type Edit<'a> = (&'a str, &'a str, &'a str);

pub fn write_tree(sandbox: &Sandbox, edits: &[Edit]) {
    let edited = [PATTERNS, INSTRUCTIONS, SELECTION, DEFINES, MODELS];
    for name in edited.into_iter().chain(OTHERS) {
        let mut text = toy_file(name);
        for (_, old, new) in edits.iter().filter(|(file, ..)| *file == name) {
            assert!(text.contains(old), "{name} has no `{old}`");
            text = text.replace(old, new);
        }
        sandbox.write(&format!("tree/{name}"), text);
    }
}

pub fn tree(edits: &[Edit]) -> Sandbox {
    let sandbox = Sandbox::new();
    write_tree(&sandbox, edits);
    sandbox
}

pub fn prove(sandbox: &Sandbox, more: &[&str]) -> Outcome {
    let tree = ["prove", "--llvm", "tree", "--backend", "amdgpu"];
    sandbox.run(&[&tree[..], &["--models", "tree/gcn.models"], more].concat())
}

/// The records of these patterns, in the order given.
fn records_after<const N: usize>(edits: &[Edit], ids: [&str; N]) -> [Value; N] {
    let records = prove(&tree(edits), &["--json", "--only", &ids.join(",")]).records();
    ids.map(|id| records.iter().find(|r| r["id"] == id).expect(id).clone())
}

#[test]
fn each_pattern_gets_the_verdict_in_its_name() {
    let outcome = prove(&tree(&[]), &["--json"]).exits(1);
    let (records, summary) = (outcome.records(), outcome.summary());
    for record in &records {
        let named = record["id"].as_str().unwrap().split('_').next().unwrap();
        assert_verdict(record, if named == "V" { "proved" } else { named }, "");
    }
    let totals = ["total", "proved", "refuted"].map(|field| &summary[field]);
    assert_eq!(totals, [33, 25, 3]);
    assert_eq!(summary["reasons"].as_array().unwrap().len(), 3);

    let record = |id: &str| records.iter().find(|r| r["id"] == id).unwrap();
    let targets = |id| record(id)["targets"].as_array().unwrap().len();
    assert_eq!(["proved_add", "proved_masks_64"].map(targets), [3, 2]);
    assert_eq!(
        record("proved_true16")["targets"],
        json!(["gfx1100", "gfx1100 +wavefrontsize64"])
    );
    assert_eq!(record("proved_wide")["hooks"], json!(["WIDE_ADD"]));
    assert_eq!(record("proved_power")["hooks"], json!(["isPower"]));
    assert_eq!(record("proved_negated")["hooks"], json!([]));
    assert_eq!(record("proved_add")["one_node"], true);
    assert_eq!(record("proved_known_bits")["one_node"], false);
    let assumes = |id, text| record(id)["assumptions"].to_string().contains(text);
    assert!(assumes("proved_either", "uniform") && !assumes("proved_uniform", "uniform"));
    assert!(assumes(
        "proved_zeroed_half",
        "cannot encode V_ADD_16 for gfx1100"
    ));
    assert!(assumes("proved_packed", "only a swap is covered"));
    assert_eq!(
        record("refuted_wide_element")["counterexample"]["inputs"]["v[7]"],
        "0x1"
    );
}

#[test]
fn an_instruction_is_what_its_bits_say_on_each_generation() {
    let edits = [
        (
            INSTRUCTIONS,
            "Binary<0xd134, 0xd525>",
            "Binary<0xd134, 0xd526>",
        ),
        (
            INSTRUCTIONS,
            "{mods1{0}, mods0{0}, 0, 0}",
            "{mods0{0}, mods1{0}, 0, 0}",
        ),
        (INSTRUCTIONS, "let VOP3P = 1 in", ""),
    ];
    let [add, signs, dot] = records_after(&edits, ["proved_add", "proved_signs", "proved_dot"]);
    assert_eq!(
        add["targets"],
        json!([
            "gfx1100 -real-true16",
            "gfx1100 +wavefrontsize64,-real-true16"
        ])
    );
    for record in [add, signs, dot] {
        assert_verdict(&record, "refuted", "");
    }
}

#[test]
fn modifiers_are_free() {
    let edits = [
        (PATTERNS, "(V_CHOOSE $b_mods, $b,", "(V_CHOOSE 0, $b,"),
        (
            PATTERNS,
            "(V_PK_ADD $a_mods, $a, $b_mods, $b)",
            "(V_PK_ADD $b_mods, $a, $a_mods, $b)",
        ),
        (PATTERNS, "$c, $clamp)", "$c, 0)"),
    ];
    let [signs, packed, dot] =
        records_after(&edits, ["proved_signs", "proved_packed", "proved_dot"]);
    assert_verdict(&signs, "refuted", "");
    assert_verdict(&packed, "refuted", "");
    assert_verdict(&dot, "refuted", "only for clamp = 1");
}

#[test]
fn a_field_that_holds_an_immediate_is_in_the_counterexample() {
    let set = "let ImmediateCode = [{ return Imm; }] in def one : PatFrags<(ops), [(timm)]>;";
    let definitions = format!("{set}\ndef Signs :");
    let edits = [
        (PATTERNS, "def Signs :", definitions.as_str()),
        (PATTERNS, "timm:$clamp", "(xor one:$clamp, -1)"),
    ];
    let [dot] = records_after(&edits, ["proved_dot"]);
    assert_verdict(&dot, "refuted", "");
    let steps = dot["counterexample"]["target_steps"].to_string();
    assert!(steps.contains(" clamp"), "{dot}");
}

#[test]
fn a_mask_is_proved_for_every_lane() {
    let edits = [
        (PATTERNS, "(S_AND 0, 0), sub1", "(IMPLICIT_DEF), sub1"),
        (PATTERNS, "wave64, (and i1", "wave64, (or i1"),
        (PATTERNS, "(S_CHOOSE $x, $y)", "(S_CHOOSE $y, $x)"),
    ];
    for record in records_after(
        &edits,
        ["proved_ballot", "proved_masks_64", "proved_scalar_select"],
    ) {
        assert_verdict(&record, "refuted", "");
    }
}

#[test]
fn short_cpp_is_proved_as_it_stands() {
    let ids = ["proved_negated", "proved_power", "proved_known_bits"];
    let edits = [
        (PATTERNS, "(-N->getSExtValue()", "(~N->getSExtValue()"),
        (PATTERNS, "isUInt<3>", "isUInt<4>"),
        (PATTERNS, "ActiveBits() <= 5", "ActiveBits() <= 6"),
    ];
    let [negated, power, known_bits] = records_after(&edits, ids);
    assert_verdict(&negated, "refuted", "");
    assert_verdict(&power, "refuted", "only for c = 8");
    assert_verdict(&known_bits, "refuted", "only for width = 32");

    let edits = [
        // An unsigned number is never negative.
        (PATTERNS, "Imm < -16 && Imm >= -64", "(uint32_t)Imm < 0"),
        (DEFINES, "HALF << 1", "HALF"),
        (PATTERNS, "countMaxActiveBits", "countMaxTrailingOnes"),
    ];
    let [negated, power, known_bits] = records_after(&edits, ids);
    assert_verdict(&negated, "vacuous", "never holds");
    assert_verdict(&power, "refuted", "only for c = 4");
    assert_verdict(&known_bits, "refuted", "only for width = 32");
}

#[test]
fn a_model_counts_only_for_the_text_that_it_was_written_from() {
    let edits = [
        (SELECTION, "return peelSigns", "return !peelSigns"),
        (SELECTION, "x != 0 && ", ""),
        (SELECTION, "addWithCarry", "addWithoutCarry"),
        (PATTERNS, "Imm < -16", "isNew(Imm) && Imm < -16"),
    ];
    let ids = [
        "proved_signs",
        "proved_power",
        "proved_wide",
        "proved_negated",
    ];
    let reasons = [
        "the matcher pickSigns has changed",
        "in the predicate power, the function isPower has changed",
        "the inserter WIDE_ADD has changed",
        "the predicate negative has no model (text ",
    ];
    for (record, reason) in records_after(&edits, ids).iter().zip(reasons) {
        assert_verdict(record, "unsupported", reason);
    }
}

#[test]
fn every_case_of_a_model_must_be_sound_where_it_applies() {
    let [wide] = records_after(&[(MODELS, "> GFX11", "> GFX10")], ["proved_wide"]);
    assert_verdict(&wide, "refuted", "");
    assert_eq!(wide["counterexample"]["mcpu"], "gfx1100");
}

#[test]
fn a_case_may_compare_an_immediate_that_no_register_holds() {
    let wrong_case = "  gives   [$x, 2]
  match   (bitconvert (i32 (zext (i12 imm:$small))))
  when    (setne $small, 0)
  gives   [0, 0]";
    let edit = (MODELS, "  gives   [$x, 2]", wrong_case);
    let [signs] = records_after(&[edit], ["proved_signs"]);
    assert_verdict(&signs, "refuted", "");
}

#[test]
fn only_a_library_may_be_missing_from_the_tree() {
    let old = "passage   lib/Target/AMDGPU/Selection.cpp bool isPower(\n  text ";
    let [library, passage] = ["library", "passage"].map(|clause| {
        let new = format!("{clause} include/Absent.h bool isPower(\n  text e3b0c44298fc1c14 ");
        let [power] = records_after(&[(MODELS, old, &new)], ["proved_power"]);
        power
    });
    assert_eq!(library["verdict"], "proved");
    assert!(library["assumptions"].to_string().contains("Absent.h"));
    assert_verdict(&passage, "unsupported", "cannot read include/Absent.h");
}

#[test]
fn a_mistake_in_a_model_is_shown_at_its_place() {
    for (old, new, complaint) in [
        ("  note ", "  nose ", "expected `passage`"),
        ("> GFX11", "> ", "expected `where C++`"),
        ("  signature bool (unsigned x)\n", "", "has no `signature`"),
        (
            "  note    only a swap is covered",
            "  like isPower",
            "no earlier matcher",
        ),
    ] {
        let stderr = prove(&tree(&[(MODELS, old, new)]), &[]).exits(2).stderr;
        assert!(
            stderr.contains(complaint) && stderr.contains("gcn.models:"),
            "{stderr}"
        );
    }
}

#[test]
fn an_id_outlasts_the_numbers_of_anonymous_records() {
    let ids = |edits: &[Edit]| {
        let records = prove(&tree(edits), &["--json", "--only", "V_SUB"]).records();
        Vec::from_iter(records.iter().map(|r| format!("{} {}", r["id"], r["text"])))
    };
    let before = ids(&[]);
    assert!(
        before
            .last()
            .unwrap()
            .contains("(Uniform<sub> i32:$x, i32:$y)")
    );
    assert_eq!(
        ids(&[(PATTERNS, "def Open ", "def : Operand;\n\ndef Open ")]),
        before
    );
    // Nor does it depend on the order of patterns that differ only in such a record.
    let first = "def : Pattern<(Divergent<sub> i32:$x, i32:$y), (V_SUB $x, $y)>;";
    assert_eq!(ids(&[(PATTERNS, first, "")]).last(), before.last());
}
