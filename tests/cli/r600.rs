//! Evergreen and Cayman against `llc`, their only outside encoder.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::llvm;
use crate::program::{project_file, wavecheck};

const SHARED_INTEGER_OPCODES: &str = "ADDC_UINT ADD_INT AND_INT ASHR BCNT_INT BFE_INT BFE_UINT \
    BFI_INT BIT_ALIGN_INT CNDE_INT CNDGT_INT FFBH_UINT FFBL_INT LSHL LSHR MAX_INT MAX_UINT MIN_INT \
    MIN_UINT MULADD_UINT24 MULHI MULHI_INT MULLO_INT MUL_UINT24 NOT_INT OR_INT SETE_INT SETGE_INT \
    SETGE_UINT SETGT_INT SETGT_UINT SETNE_INT SUBB_UINT SUB_INT XOR_INT";

/// For a file of `tests/data/r600`.
pub fn llc(mcpu: &str, file: &str, flag: &str) -> Vec<u8> {
    let file = project_file(&format!("tests/data/r600/{file}"));
    let mcpu = format!("-mcpu={mcpu}");
    llvm::tool("llc", &["-mtriple=r600", &mcpu, flag, "-o", "-", &file])
}

/// A line of llc's that has bytes.
struct Line {
    whole: String,
    text: String,
    /// As llc writes them: `0x82,0xa4`.
    bytes: String,
    is_in_alu_clause: bool,
}

fn listing(mcpu: &str, file: &str) -> Vec<Line> {
    let output = String::from_utf8(llc(mcpu, file, "-show-mc-encoding")).unwrap();
    let (mut lines, mut is_in_alu_clause) = (Vec::new(), false);
    for whole in output.lines() {
        match whole.split_once("; encoding: [") {
            Some((heading, "]")) => is_in_alu_clause = heading.contains("ALU clause"),
            Some((text, bytes)) => lines.push(Line {
                whole: whole.to_owned(),
                text: text.trim().to_owned(),
                bytes: bytes.trim_end_matches(']').to_owned(),
                is_in_alu_clause,
            }),
            None => is_in_alu_clause &= !whole.starts_with(".Lfunc_end"),
        }
    }
    lines
}

fn records(command: &str, mcpu: &str, input: Vec<&str>) -> Vec<Value> {
    let outcome = wavecheck(&[command, "--json", "--mcpu", mcpu], input.join("\n"));
    let records = outcome.exits(0).records();
    assert_eq!(records.len(), input.len());
    records
}

fn assert_agreement(mcpu: &str, lines: &[Line]) {
    let encoded = records("asm", mcpu, lines.iter().map(|l| &*l.whole).collect());
    let decoded = records("disasm", mcpu, lines.iter().map(|l| &*l.bytes).collect());
    for ((line, encoded), decoded) in lines.iter().zip(encoded).zip(decoded) {
        let bytes = line.bytes.replace("0x", "").replace(',', "");
        assert_eq!(encoded["bytes"], bytes, "{mcpu}: {}", line.whole);
        assert_eq!(decoded["text"], line.text, "{mcpu}: {}", line.whole);
    }
}

fn assert_alu_agreement(mcpu: &str, file: &str, opcodes: &str) {
    let mut lines = listing(mcpu, file);
    lines.retain(|line| line.is_in_alu_clause);
    let mnemonics = lines.iter().filter_map(|line| line.text.split(' ').next());
    let mnemonics: BTreeSet<&str> = mnemonics.collect();
    for opcode in opcodes.split(' ') {
        assert!(mnemonics.contains(opcode), "llc emitted no {opcode}");
    }
    assert_agreement(mcpu, &lines);
}

#[test]
fn integer_instructions_agree_with_llc() {
    assert_alu_agreement("cypress", "integer.ll", SHARED_INTEGER_OPCODES);
    assert_alu_agreement("cayman", "integer.ll", SHARED_INTEGER_OPCODES);
    assert_alu_agreement("cayman", "cayman.ll", "MULADD_INT24 MUL_INT24");
}

#[test]
fn other_alu_instructions_agree_with_llc() {
    let opcodes = "DOT4 GROUP_BARRIER LDS_ADD_RET LDS_WRITE MOVA_INT MUL PRED_SETE_INT SIN";
    assert_alu_agreement("cypress", "programs.ll", opcodes);
    assert_alu_agreement("cayman", "programs.ll", opcodes);
}
