//! What people paste from other tools gives what the clean input gives.

use serde_json::{Value, json};

use crate::llvm;
use crate::program::{Outcome, Sandbox, wavecheck};

const SOURCE: &str =
    "f: v_mov_b32 v0, v1\nv_bfe_u32 v1, v2, v3, v4\ns_mov_b32 s0, 0x3b234241\ns_endpgm\n";
const CODE: &str = "0103007e0100c8d102071204ff0080be4142233b000081bf";

const HEX: [&str; 9] = [
    "01 03 00 7E 01 00 c8 d1 02 07 12 04\nff 00 80 be 41 42 23 3b 00 00 81 bf",
    "7E000301\nD1C80001 04120702\nbe8000ff\n3b234241\nbf810000\n",
    "0x7e000301, 0xd1c80001, 0x04120702, // a: b\r\n0XBE8000FF, 0x3b234241, 0xbf810000,",
    // xxd, `hexdump -C`, and a debugger
    "00000000: 0103 007e 0100 c8d1 0207 1204 ff00 80be  ...~............\n\
     00000010: 4142 233b 0000 81bf                      AB#;....\n",
    "00000000  01 03 00 7e 01 00 c8 d1  02 07 12 04 ff 00 80 be  |...~............|\n\
     00000010  41 42 23 3b 00 00 81 bf                           |AB#;....|\n00000018\n",
    "0x1000 <f>:\t0x7e000301\t0xd1c80001\t0x04120702\t0xbe8000ff\n0x1010:  3b234241  bf810000",
    // Mesa
    "BB0:\n\tv_mov_b32_e32 v0, v1 ; 7e000301\n\tv_bfe_u32 v1, v2, v3, v4 ; d1c80001 04120702\n\
     \ts_mov_b32 s0, 0x3b234241 ; be8000ff 3b234241\n\ts_endpgm ; bf810000\n",
    // Lit tests
    "# RUN: llvm-mc -disassemble -show-encoding < %s | FileCheck %s\n\n\
     # CHECK: s_nop 0 ; encoding: [0x00,0x00,0x80,0xbf]\n0x01,0x03,0x00,0x7e\n\n\
     0x01 0x00 0xc8 0xd1 0x02 0x07 0x12 0x04 # CHECK: s_nop 0 ; encoding: [0x00,0x00,0x80,0xbf]\n\
     [0xff,0x00,0x80,0xbe,0x41,0x42,0x23,0x3b]\n0x00,0x00,0x81,0xbf",
    "\u{feff}; caf\u{e9}: 1\r7e000301\rd1c80001 04120702\rbe8000ff 3b234241\rbf810000\r",
];

/// From `llvm-mc -show-encoding`, and from llvm-objdump.
fn listings() -> [String; 2] {
    let sandbox = Sandbox::new();
    sandbox.write("f.s", format!(".globl f\n.type f,@function\n{SOURCE}"));
    let [source, object] = ["f.s", "f.o"].map(|name| sandbox.path(name).display().to_string());
    let mc = |more: &[&str]| {
        let flags = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx900", &source];
        llvm::tool("llvm-mc", &[&flags, more].concat())
    };
    mc(&["-filetype=obj", "-o", &object]);
    let dumped = llvm::tool("llvm-objdump", &["-d", &object]);
    [mc(&["-show-encoding"]), dumped].map(|text| String::from_utf8(text).unwrap())
}

fn run(command: &str, input: &str) -> Outcome {
    wavecheck(&[command, "--json", "--mcpu", "gfx900"], input)
}

#[test]
fn disasm_finds_the_code() {
    let listings = listings();
    for text in HEX.into_iter().chain(listings.iter().map(String::as_str)) {
        assert_eq!(run("disasm", text).exits(0).code_hex(), CODE, "{text}");
    }
}

#[test]
fn asm_finds_the_instructions() {
    let lit = SOURCE.replace(
        '\n',
        "\n// CHECK: s_nop 0 ; encoding: [0x00,0x00,0x80,0xbf]\n\n",
    );
    let lit = format!("// RUN: llvm-mc %s \\\n// RUN:  | FileCheck %s\n{lit}");
    let shouted = SOURCE.to_uppercase().replace(' ', "\t");
    let windows = format!(
        "\u{feff}; \u{e9}\r\n{}",
        SOURCE.trim().replace('\n', "\r\n")
    );
    let coloured = SOURCE.replace("v_mov_b32 ", "\x1b[1;32mv_mov_b32\x1b[0m\t");
    for text in [lit, shouted, windows, coloured].iter().chain(&listings()) {
        assert_eq!(run("asm", text).exits(0).code_hex(), CODE, "{text}");
    }
}

#[test]
fn diff_judges_each_instruction() {
    let (sandbox, oracle) = (Sandbox::new(), llvm::program("llvm-mc"));
    let listings = listings();
    for text in [HEX[2], HEX[3], HEX[7], &listings[0], &listings[1]] {
        let diff = ["diff", "--json", "--mcpu", "gfx900", "--oracle", &oracle];
        let summary = sandbox.run_with_input(&diff, text).exits(0).summary();
        assert_eq!(
            (&summary["cases"], &summary["agree"]),
            (&json!(4), &json!(4)),
            "{text}"
        );
    }
}

#[test]
fn rules_may_have_any_line_ends() {
    let rule = "# \u{e9}\nrule a\n\ttarget gfx900\n\n\tmatch (not i32:$x)\n\temit (v_not_b32 $x)";
    for end in ["\n", "\r\n", "\r"] {
        let text = format!("\u{feff}{}", rule.replace('\n', end));
        let records = wavecheck(&["prove", "--json", "-"], text)
            .exits(0)
            .records();
        assert_eq!(records[0]["location"], "-:2");
    }
}

#[test]
fn a_pasted_spec_keeps_its_opcodes() {
    let sandbox = Sandbox::new();
    sandbox.edit_spec("scalar/compare.isa", "\nop ", "\nop\u{a0}");
    let path = sandbox.path("spec/scalar/compare.isa");
    let text = std::fs::read_to_string(path).unwrap().replace('\n', "\r");
    sandbox.write("spec/scalar/compare.isa", text);
    let asm = ["asm", "--json", "--mcpu", "gfx900", "--spec", "spec"];
    let outcome = sandbox.run_with_input(&asm, "s_cmp_eq_u32 s0, s1");
    assert_eq!(outcome.exits(0).code_hex(), "000106bf");
}

#[test]
fn what_could_be_misread_is_refused_with_its_cause() {
    for (text, cause) in [
        ("1 3 0 126", "a byte has 2 digits"),
        ("0000000 0301 7e00", "a byte has 2 digits"),
        ("0103007e0103007e", "to show their order"),
        ("00000080  01 03 00 7e", "if that is an address"),
        ("00000000: 0103007e  ...~", "found `00000000:`"),
        ("*", "hexdump -v"),
        ("s_branch f ; encoding: [A,A,0x82,0xbf]", "a fixup"),
        ("s_nop 0", "looks like assembly"),
        (".long 0x7e000301 ; a word", "found `.long`"),
    ] {
        let records = run("disasm", text).exits(1).records();
        let error = records
            .iter()
            .map(|it| &it["error"])
            .find_map(Value::as_str);
        assert!(error.unwrap().contains(cause), "{text}: {error:?}");
    }
}
