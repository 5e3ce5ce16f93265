//! `explain` and `coverage`.

use serde_json::{Value, json};

use crate::program::wavecheck;

fn explain(mcpu: &str, subject: &str, code: i32) -> Vec<Value> {
    let arguments = ["explain", "--json", "--mcpu", mcpu, subject];
    wavecheck(&arguments, "").exits(code).records()
}

#[test]
fn an_opcode_shows_each_form_and_a_suffix_picks_one() {
    let names = |subject| {
        let forms = explain("gfx900", subject, 0)[0]["forms"].clone();
        let forms = forms.as_array().unwrap().iter();
        forms
            .map(|form| form["mnemonic"].clone())
            .collect::<Vec<_>>()
    };
    assert!(names("V_AND_B32").len() >= 4);
    assert_eq!(names("v_and_b32_e64"), ["v_and_b32_e64"]);
}

#[test]
fn bytes_and_text_give_the_same_fields() {
    let records = explain("gfx900", "s_add_u32 s1, s2, 3", 0);
    assert_eq!(records, explain("gfx900", "[0x02,0x83,0x01,0x80]", 0));
    assert_eq!(records, explain("gfx900", "02830180", 0));
    let form = &records[0]["forms"][0];
    let last = json!({ "high": 7, "low": 0, "name": "ssrc0", "purpose": "a", "bits": "00000010" });
    assert_eq!(form["fields"][4], last);
    assert_eq!(form["operands"][2]["text"], "3");
}

#[test]
fn bytes_that_are_no_legal_instruction_exit_1() {
    let illegal = &explain("gfx900", "070005d101040000", 1)[0];
    assert!(illegal["error"].as_str().unwrap().contains("constant-bus"));
    assert!(explain("gfx900", "ffffffff", 1)[0]["error"].is_string());
    wavecheck(&["explain", "--mcpu", "gfx900", "v_no_such"], "").exits(2);
}

#[test]
fn the_smtlib_means_what_the_opcode_does() {
    let smtlib = explain("gfx900", "v_bfe_u32", 0)[0]["smtlib"].clone();
    let gives = |result: &str| {
        let solver = z3::Solver::new();
        solver.from_string(format!(
            "{}(assert (and (= a #x12345678) (= offset #x00000028) (= width #x00000008) (= d.new {result})))",
            smtlib.as_str().unwrap()
        ));
        solver.check()
    };
    assert_eq!(gives("#x00000056"), z3::SatResult::Sat);
    assert_eq!(gives("#x00000057"), z3::SatResult::Unsat);
}

#[test]
fn coverage_says_what_is_modelled_and_why_the_rest_is_not() {
    let outcome = wavecheck(&["coverage", "--json", "--mcpu", "gfx1100"], "").exits(0);
    let records = outcome.records();
    let find = |mnemonic: &str| records.iter().find(|r| r["mnemonic"] == mnemonic).unwrap();
    assert_eq!(
        find("s_bfe_u32"),
        &json!({ "mnemonic": "s_bfe_u32", "format": "sop2", "class": "integer", "semantics": true, "interpreted": true })
    );
    let matrix = find("v_wmma_f32_16x16x16_f16");
    assert_eq!(
        (&matrix["class"], &matrix["interpreted"]),
        (&json!("matrix"), &json!(false))
    );
    for record in &records {
        let ends_or_steers = record["class"] == "control" || record["mnemonic"] == "s_trap";
        let is_only_interpreted = ends_or_steers && record["interpreted"] == true;
        assert!(
            record["semantics"] == record["interpreted"] || is_only_interpreted,
            "{record}"
        );
        assert_eq!(
            record["semantics"],
            record.get("reason").is_none(),
            "{record}"
        );
    }
    assert_eq!(find("s_max_i32")["freedoms"], json!(["max_tie"]));
    let summary = outcome.summary();
    let freedoms = summary["freedoms"].as_array().unwrap();
    let tie = freedoms.iter().find(|it| it["name"] == "max_tie").unwrap();
    assert_eq!(tie["opcodes"], json!(["s_max_i32", "s_max_u32"]));
}
