//! What `fuzz` and `diff` make of an oracle whose faults are known: wavecheck with an edited spec.

use serde_json::Value;

use crate::campaigns::Running;
use crate::llvm;
use crate::oracles::{FAKE, with_fake};
use crate::program::Sandbox;

const WAVECHECK: &str = env!("CARGO_BIN_EXE_wavecheck");

fn faulty(file: &str, old: &str, new: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.edit_spec(file, old, new);
    sandbox
}

fn diff(sandbox: &Sandbox, mcpu: &str, oracle: &str, lines: &[&str]) -> Vec<Value> {
    let arguments = ["diff", "--json", "--mcpu", mcpu, "--oracle", oracle];
    sandbox
        .run_with_input(&arguments, lines.join("\n"))
        .records()
}

fn diff_faulty(sandbox: &Sandbox, mcpu: &str, lines: &[&str]) -> Vec<Value> {
    diff(
        sandbox,
        mcpu,
        &format!("'{WAVECHECK}' serve --spec spec"),
        lines,
    )
}

#[track_caller]
fn assert_one_cause(records: &[Value], severity: &str, field: &str) {
    for record in records {
        assert_eq!(record["verdict"], "finding", "{record}");
        assert_eq!(record["finding"], records[0]["finding"], "{records:#?}");
        assert_eq!(record["severity"], severity, "{record}");
        assert!(
            record["title"].as_str().unwrap().contains(field),
            "{record}"
        );
    }
}

#[test]
fn an_oracle_that_agrees_with_the_spec_gives_no_finding() {
    let oracle = format!("'{WAVECHECK}' serve");
    for mcpu in ["gfx900", "gfx1250"] {
        let arguments = [
            "fuzz",
            "--json",
            "--time=3s",
            "--mcpu",
            mcpu,
            "--oracle",
            &oracle,
        ];
        let summary = Sandbox::new().run(&arguments).summary();
        assert!(summary["cases"].as_u64() > Some(0), "{summary}");
        assert!(summary["new"] == 0 && summary["known"] == 0, "{summary}");
    }
}

#[test]
fn a_planted_fault_is_found_once_and_named() {
    let sandbox = faulty("formats/dpp.isa", "row_mask   [", "row_mask   ~[");
    let oracle = format!("'{WAVECHECK}' serve --spec spec");
    let (running, first) =
        Running::until_finding(&sandbox, &["--mcpu=gfx1100", "--oracle", &oracle]);
    assert_eq!(first["title"], "dpp: changes row_mask");
    assert_eq!(running.interrupt().exits(1).summary()["new"], 1);
}

#[test]
fn a_misplaced_bit_is_one_cause_in_text_and_in_bytes() {
    let sandbox = faulty(
        "formats/vector.isa",
        "clamp gfx6=[11] gfx8=[15]",
        "clamp [14]",
    );
    let lines = [
        "v_add_f32_e64 v1, v2, v3 clamp",
        "v_fma_f64 v[8:9], -s[4:5], |v[2:3]|, 1.0 clamp mul:2",
        "[0x01,0x80,0x01,0xd1,0x02,0x07,0x02,0x00]",
    ];
    assert_one_cause(&diff_faulty(&sandbox, "gfx900", &lines), "high", "clamp");
}

#[test]
fn swapped_bits_are_one_cause_whichever_is_set() {
    let sandbox = faulty(
        "formats/vector.isa",
        "neg{i} [(61+{i})]",
        "neg{i} [(63-{i})]",
    );
    let lines = [
        "v_add_f32_e64 v1, -v2, v3",
        // The bit of a third source that it does not have.
        "[0x01,0x00,0x01,0xd1,0x02,0x07,0x02,0x80]",
    ];
    assert_one_cause(&diff_faulty(&sandbox, "gfx900", &lines), "high", "neg");
}

#[test]
fn a_misplaced_field_is_one_cause_whether_a_value_is_changed_or_refused() {
    let sandbox = faulty(
        "formats/dpp.isa",
        "dpp_ctrl   [({at}+16):({at}+8)]",
        "dpp_ctrl   [({at}+15):({at}+8) ({at}+16)]",
    );
    let lines = [
        "v_add_f32 v1, v2, v3 quad_perm:[0,2,0,0]",
        // It is encoded as a reserved value.
        "v_mov_b32 v1, v2 quad_perm:[3,3,3,3]",
        // It is read as one.
        "[0xfa,0x02,0x02,0x7e,0x02,0xf0,0x00,0xff]",
    ];
    assert_one_cause(&diff_faulty(&sandbox, "gfx900", &lines), "high", "dpp_ctrl");
}

#[test]
fn swapped_operands_are_one_cause_whatever_they_garble() {
    let sandbox = faulty("formats/vector.isa", "src2  [58:50]", "src2  [49:41]");
    sandbox.edit_spec("formats/vector.isa", "src1  [49:41]", "src1  [58:50]");
    let lines = [
        "v_add_f32_e64 v1, v2, v3",
        "v_fma_f32 v1, v2, v3, v4",
        "v_cndmask_b32_e64 v1, v2, v3, s[4:5]",
    ];
    assert_one_cause(&diff_faulty(&sandbox, "gfx900", &lines), "high", "src1");
}

#[test]
fn a_wrong_selector_is_one_cause_in_every_format() {
    let sandbox = faulty("registers.isa", "(if gfx11 then 125 else 124) m0", "124 m0");
    sandbox.edit_spec(
        "registers.isa",
        "(if gfx11 then 124 else 125) null",
        "125 null",
    );
    let lines = [
        "s_add_u32 s0, s1, m0",
        "v_add_f32 v1, null, v2",
        "s_mov_b64 null, s[2:3]",
    ];
    assert_one_cause(
        &diff_faulty(&sandbox, "gfx1100", &lines),
        "high",
        "m0 and null",
    );
}

#[test]
fn a_wrong_type_is_one_cause_whether_a_constant_changes_or_not() {
    let sandbox = faulty(
        "scalar/float.isa",
        "s_fmac_f16 (d: f16) (a: f16, b: f16)",
        "s_fmac_f16 (d: f32) (a: f32, b: f32)",
    );
    let lines =
        ["1.5", "0xffff", "262144"].map(|constant| format!("s_fmac_f16 s0, s1, {constant}"));
    let records = diff_faulty(&sandbox, "gfx1200", &lines.each_ref().map(String::as_str));
    assert_one_cause(&records, "high", "constant on f16");
}

#[test]
fn a_crash_is_a_symptom_only_of_a_fault_in_its_own_field() {
    let sandbox = with_fake(
        r#"if has offset:255 || has 'offset:4 gds'; then kill -SEGV $$; fi
        input=$(printf '%s\n' "$input" | sed 's/ offset:128//; s/ offset:4$//'); mc"#,
    );
    let lines =
        ["offset:128", "offset:255", "offset:4 gds"].map(|it| format!("ds_write_b32 v0, v4 {it}"));
    let records = diff(
        &sandbox,
        "gfx900",
        FAKE,
        &lines.each_ref().map(String::as_str),
    );
    assert_one_cause(&records[..2], "high", "offset");
    assert_one_cause(&records[1..2], "high", "crashes on some values");
    assert_one_cause(&records[2..], "high", "crashes with gds and offset");
}

#[test]
fn a_crash_is_shrunk_to_the_simplest_form_and_operands() {
    let sandbox = with_fake("if has v_xor_b32; then kill -SEGV $$; fi; mc");
    diff(&sandbox, "gfx900", FAKE, &["v_xor_b32_e64 v77, s9, 13"]);
    let shown = sandbox.run(&["corpus", "show", "--json"]).records();
    assert_eq!(
        shown[0]["case"]["input"]["text"],
        "v_xor_b32_e32 v0, v4, v8"
    );
}

#[test]
fn a_wrong_opcode_number_is_one_cause() {
    let sandbox = faulty(
        "scalar/arithmetic.isa",
        "gfx6=0x26 gfx8=0x24",
        "gfx6=0x26 gfx8=0x3f",
    );
    let lines = [
        "s_mul_i32 s0, s1, 5",
        "[0x01,0x02,0x00,0x92]",
        "[0x01,0x02,0x80,0x9f]",
    ];
    assert_one_cause(&diff_faulty(&sandbox, "gfx900", &lines), "high", "opcode");
}

#[test]
fn a_missing_rule_is_one_cause_in_text_and_in_bytes() {
    let sandbox = faulty(
        "formats/vector.isa",
        "(constant_bus <= bus_limit)",
        "(constant_bus <= 9)",
    );
    let lines = [
        "v_add_f32_e64 v1, s2, s3",
        "v_pk_add_f16 v1, s2, s3",
        "[0x01,0x00,0x01,0xd1,0x02,0x06,0x00,0x00]",
    ];
    assert_one_cause(
        &diff_faulty(&sandbox, "gfx900", &lines),
        "medium",
        "constant-bus",
    );
}

#[test]
fn a_fault_of_one_opcode_is_not_that_of_its_format() {
    let line = ["v_add_f32_e64 v1, -v2, v3"];
    let of_all = faulty(
        "formats/vector.isa",
        "trait float_modifiers 1",
        "trait float_modifiers 0",
    );
    let of_some = faulty(
        "formats/vector.isa",
        "trait float_modifiers 1",
        "trait float_modifiers !encoding.vop2",
    );
    let [all, some] = [of_all, of_some].map(|sandbox| diff_faulty(&sandbox, "gfx900", &line));
    assert_one_cause(&all, "high", "neg");
    assert_one_cause(&some, "high", "some opcodes");
    assert_ne!(all[0]["finding"], some[0]["finding"]);
}

#[test]
fn an_opcode_that_the_oracle_lacks_is_no_finding() {
    let sandbox = faulty(
        "formats/packed.isa",
        "  vop3p       0\n",
        "  vop3p       gfx10=0\n",
    );
    let lines = [
        "v_pk_add_f16 v1, s2, v3 neg_lo:[1,0]",
        "[0x01,0x40,0x8f,0xd3,0x02,0x07,0x02,0x18]",
    ];
    for record in diff_faulty(&sandbox, "gfx900", &lines) {
        assert_eq!(record["reason"], "the oracle lacks this opcode", "{record}");
    }
}

#[test]
fn the_noise_of_a_round_trip_is_no_finding() {
    let lines = [
        // A reserved bit, op_sel on a 32-bit operand, and a misaligned pair.
        "[0x01,0x08,0x01,0xd1,0x02,0x07,0x02,0x00]",
        "[0x03,0x01,0x80,0xbe]",
        // The upper half of a 16-bit literal.
        "[0xff,0x06,0x02,0x3e,0x34,0x12,0x78,0x56]",
        // Two masks that pick the same lanes.
        "ds_swizzle_b32 v0, v4 offset:1024",
        "[0x00,0x04,0x7a,0xd8,0x04,0x00,0x00,0x00]",
        "v_add_f32 v1, v2, v3 ; a comment",
        "s_mov_b32 s0, 1+2",
    ];
    for record in diff(&Sandbox::new(), "gfx900", &llvm::program("llvm-mc"), &lines) {
        assert!(
            record["verdict"] == "agree" || record["verdict"] == "benign",
            "{record}"
        );
    }
}
