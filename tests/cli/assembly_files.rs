//! Whole files through `asm`: labels, expressions, directives and comments.

use serde_json::json;

use crate::program::{Outcome, wavecheck};

fn assemble(source: &str) -> Outcome {
    wavecheck(&["asm", "--json", "--mcpu", "gfx900"], source)
}

#[track_caller]
fn assert_same(source: &str, plain: &str) {
    let code = assemble(source).exits(0).code_hex();
    assert!(!code.is_empty());
    assert_eq!(code, assemble(plain).exits(0).code_hex(), "{source}");
}

#[track_caller]
fn assert_refused(source: &str, line: usize, words: &str) {
    let records = assemble(source).exits(1).records();
    let errors: Vec<_> = records.iter().filter(|r| r["error"].is_string()).collect();
    assert_eq!(errors.len(), 1, "{records:?}");
    assert_eq!(errors[0]["line"], line, "{errors:?}");
    let error = errors[0]["error"].as_str().unwrap();
    assert!(error.contains(words), "{error}");
}

#[test]
fn branches_reach_labels_before_and_after_them() {
    assert_same(
        "top: s_branch end\ns_mov_b32 s0, 99\n\"a b\": s_branch top\nend: s_branch \"a b\"",
        "s_branch 3\ns_mov_b32 s0, 99\ns_branch -4\ns_branch -2",
    );
    assert_same(
        "1: s_branch 1f\ns_nop 0\n1: s_branch 1b\ns_branch .",
        "s_branch 1\ns_nop 0\ns_branch -1\ns_branch -1",
    );
    assert_same(
        "s_branch far\n.fill 32767, 4\nfar:",
        "s_branch 32767\n.zero 131068",
    );
}

#[test]
fn only_gfx10_1_pads_a_branch_by_0x3f() {
    let source = "s_branch b\ns_branch a\n.fill 61, 4\nb: .fill 2, 4\na:";
    let start = |mcpu| {
        wavecheck(&["asm", "--json", "--mcpu", mcpu], source)
            .exits(0)
            .code_hex()[..32]
            .to_owned()
    };
    // Padding the second branch takes the first to 0x3f.
    assert_eq!(start("gfx1010"), "400082bf000080bf400082bf000080bf");
    assert_eq!(start("gfx1030"), "3e0082bf3f0082bf0000000000000000");
}

#[test]
fn a_branch_that_cannot_be_encoded_is_refused() {
    assert_refused("s_nop 0\ns_branch nowhere", 2, "`nowhere`");
    assert_refused("s_branch far\n.fill 32768, 4\nfar:", 1, "too far");
    assert_refused("s_branch odd\n.byte 0\nodd:", 1, "not on a word");
    assert_refused("s_branch b\n.section .text.b\nb:", 1, "its own section");
    assert_refused("a:\na:", 2, "already defined");
}

#[test]
fn expressions_have_the_assemblers_precedence() {
    assert_same("s_mov_b32 s0, 2 + 3 & 1", "s_mov_b32 s0, 3");
    assert_same("s_mov_b32 s0, -(1 << 4) * 2 % 5", "s_mov_b32 s0, -2");
    assert_same("s_mov_b32 s0, ~0 >> 60", "s_mov_b32 s0, 15");
    assert_same(
        "v_add_f32 v0, |2|, -|v1| clamp",
        "v_add_f32 v0, abs(2), neg(abs(v1)) clamp",
    );
    assert_refused("s_mov_b32 s0, 1 / 0", 1, "division by zero");
    assert_refused("s_add_u32 s0, 4-1", 1, "too few operands");
    assert_refused(
        &format!("s_mov_b32 s0, {}", "(".repeat(100_000)),
        1,
        "nests",
    );
}

#[test]
fn a_symbol_has_the_value_that_it_was_last_given() {
    assert_same(
        ".set n, 4\nds_read_b64 v[n:n+1], v0 offset:n*8\nn = n + 1\ns_mov_b32 s[n], n",
        "ds_read_b64 v[4:5], v0 offset:32\ns_mov_b32 s5, 5",
    );
    assert_same(
        "n = 1\ns_mov_b32 s[n], end - .\nn = 2\nend:",
        "s_mov_b32 s1, lit(8)",
    );
    assert_same("s_mov_b32 s0, later\nlater = 1", "s_mov_b32 s0, lit(1)");
    assert_refused("n = max(a, b)\ns_mov_b32 s0, n", 2, "`n`");
}

#[test]
fn a_long_branch_gets_both_halves_of_its_distance() {
    assert_same(
        "back: s_getpc_b64 s[0:1]\npc: s_add_u32 s0, s0, (back-pc)&4294967295\ns_addc_u32 s1, s1, (back-pc)>>32",
        "s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, lit(0xfffffffc)\ns_addc_u32 s1, s1, lit(0xffffffff)",
    );
}

#[test]
fn an_address_for_the_linker_is_reported_and_a_typo_is_refused() {
    let records = assemble("s_add_u32 s0, s0, f@rel32@lo+4\n.weak g\n.quad g")
        .exits(0)
        .records();
    assert_eq!(
        records[0],
        json!({ "line": 1, "bytes": "00ff008000000000", "relocation": "f@rel32@lo+4" })
    );
    assert_eq!(records[1]["relocation"], "g");
    assert_refused("s_mov_b32 s0, vcc_l0", 1, "`vcc_l0` is no register");
    assert_refused("s_mov_b32 s0, f@rel23", 1, "unknown relocation");
    assert_refused("s_add_u32 s0, f@abs32@lo, g@abs32@lo", 1, "literal-count");
}

#[test]
fn data_directives_give_their_bytes() {
    let cases = [
        (
            ".byte 1, -1\n.short 0x102\n.long -2\n.quad 3",
            "01ff0201feffffff0300000000000000",
        ),
        (".float 1.0\n.double -2", "0000803f00000000000000c0"),
        (r#".ascii "a;\n\101\x42", "\"" ; comment"#, "613b0a414222"),
        (
            ".asciz \"/*\"\n.space 2, 7\n.fill 2, 2, 0x102",
            "2f2a00070702010201",
        ),
        (".byte 1\n.p2align 3", "01000000000080bf"),
        (
            ".byte 1\n.balign 4, 9\n.p2align 4,,2\n.p2alignl 3, 5",
            "0109090905000000",
        ),
    ];
    for (source, code) in cases {
        assert_eq!(assemble(source).exits(0).code_hex(), code, "{source}");
    }
    assert_refused(".byte 256", 1, "does not fit");
    assert_refused(".long 1 2", 1, "end of the line");
    assert_refused(".zero 1 << 40", 1, "expected a value");
    assert_refused(".balign 3", 1, "power of two");
}

#[test]
fn data_outside_the_code_is_counted_and_left_out() {
    let outcome =
        assemble(".pushsection .rodata\n.long 1\n.popsection\ns_nop 0\n.section b,\"ax\"\n.long 2")
            .exits(0);
    assert_eq!(outcome.code_hex(), "000080bf02000000");
    assert_eq!(outcome.records()[1]["section"], "b");
    assert_eq!(
        outcome.summary(),
        json!({ "instructions": 1, "errors": 0, "left_out": 1 })
    );
}

#[test]
fn what_is_not_understood_is_never_passed_over_in_silence() {
    assert_refused(".lung 1", 1, "`.lung` is not supported");
    assert_refused(
        ".rept 2\n.rept 2\n.endr\nbad\n.endr",
        1,
        "`.rept` is not supported",
    );
    assert_refused(
        "s_nop 0\n.amdgpu_metadata\ns_nop 0",
        2,
        "`.end_amdgpu_metadata` is missing",
    );
    assert_refused("s_nop 0 /* and\ns_nop 0", 1, "never closed");
    assert_refused(
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx1100\"",
        1,
        "is for gfx1100",
    );
}

#[test]
fn comments_case_and_line_ends_change_nothing() {
    assert_same("; old Mac\rs_nop 1\rs_nop 2\r", "s_nop 1\ns_nop 2");
    assert_same(
        "\u{feff}# größe\r\n\tS_NOP 1 /* é\r\n */\t// x\r\n",
        "s_nop 1",
    );
    assert_same(
        "s_mov_b32 /* to */ s0, 1 ; /* not open\n.LONG 5",
        "s_mov_b32 s0, 1\n.long 5",
    );
}
