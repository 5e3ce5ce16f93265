//! Whole Evergreen and Cayman programs: following their clauses, and the rules that span them.

use object::{Object, ObjectSection};

use crate::program::{Outcome, wavecheck};
use crate::r600::llc;

const SAMPLES: [(&str, &str); 3] = [
    ("cypress", "programs.ll"),
    ("cayman", "programs.ll"),
    ("cypress", "tables.ll"),
];

fn code_in(object: &[u8]) -> Vec<u8> {
    let file = object::File::parse(object).unwrap();
    let section = file.section_by_name(".text").unwrap();
    section.data().unwrap().to_vec()
}

fn asm(mcpu: &str, source: impl AsRef<[u8]>) -> Outcome {
    wavecheck(&["asm", "--json", "--mcpu", mcpu], source)
}

fn assembled(mcpu: &str, source: impl AsRef<[u8]>) -> Vec<u8> {
    hex::decode(asm(mcpu, source).exits(0).code_hex()).unwrap()
}

fn disasm(mcpu: &str, flags: &[&str], input: &[u8]) -> Outcome {
    wavecheck(&[&["disasm", "--mcpu", mcpu], flags].concat(), input)
}

#[test]
fn llc_text_assembles_to_its_object() {
    for (mcpu, file) in SAMPLES {
        let code = assembled(mcpu, llc(mcpu, file, "-filetype=asm"));
        assert_eq!(code, code_in(&llc(mcpu, file, "-filetype=obj")));
    }
}

#[test]
fn listings_are_llc_text_and_assemble_back() {
    for (mcpu, file) in SAMPLES {
        let object = llc(mcpu, file, "-filetype=obj");
        let code = code_in(&object);
        let source = String::from_utf8(llc(mcpu, file, "-filetype=asm")).unwrap();
        let indented = source.lines().filter_map(|line| line.strip_prefix('\t'));
        let is_instruction = |line: &&str| line.starts_with(|c: char| c.is_ascii_uppercase());
        let wanted: Vec<&str> = indented.map(str::trim).filter(is_instruction).collect();

        for outcome in [disasm(mcpu, &[], &object), disasm(mcpu, &["--raw"], &code)] {
            let listing = outcome.exits(0).stdout;
            let found: Vec<&str> = listing.lines().filter(is_instruction).collect();
            assert_eq!(found, wanted);
            assert_eq!(assembled(mcpu, &listing), code);
        }
    }
}

#[test]
fn a_subroutine_is_found_and_unreached_words_are_data() {
    let source = "CALL @3 depth:1\nCF_END\n.byte 0x01,0x02,0x03,0x04,0x05,0x06,0x07,0x08\n\
        ALU 1, @5, KC0[], KC1[]\nRETURN\nALU clause starting at 5:\n\
        MOV * T0.X, LDS_DIRECT_A,\n8192(1.147944e-41), 0(0.000000e+00)\n";
    let code = assembled("cypress", source);
    assert_eq!(disasm("cypress", &["--raw"], &code).exits(0).stdout, source);
}

#[test]
fn loose_instructions_are_of_the_kind_asked_for() {
    let cases = [
        ("cf", "ALU 2, @4, KC0[CB0:0-32], KC1[]\n"),
        ("fetch", "VTX_READ_64 T1.XY, T0.X, 8, #1\n"),
        ("literals", "1065353216(1.000000e+00), -1(nan)\n"),
        // These are the bytes of CF_END.
        ("alu", "ADD_SAT   T1.X (MASKED), T0.X, T0.X,\n"),
    ];
    for (clause, text) in cases {
        let code = assembled("cypress", text);
        let asked = disasm("cypress", &["--raw", "--clause", clause], &code);
        assert_eq!(asked.exits(0).stdout, text);
        assert_ne!(disasm("cypress", &["--raw"], &code).stdout, text);
    }
    let outcome = disasm("gfx900", &["--clause", "alu"], b"").exits(2);
    assert!(outcome.stderr.contains("only for Evergreen and Cayman"));
}

/// A program of one ALU clause, whose lines are separated by `;`.
fn program_around(clause: &str) -> String {
    let lines: Vec<&str> = clause.split(';').collect();
    let (count, lines) = (lines.len() - 1, lines.join("\n"));
    format!("ALU {count}, @2, KC0[CB0:0-16], KC1[]\nCF_END\nALU clause starting at 2:\n{lines}")
}

/// Both `asm` and `disasm` name this rule, and no other.
#[track_caller]
fn assert_breaks(mcpu: &str, source: &str, rule: &str) {
    let loose: Vec<&str> = source.lines().filter(|l| !l.ends_with(':')).collect();
    let code = assembled(mcpu, loose.join("\n"));
    let records = disasm(mcpu, &["--json", "--raw", "--clause", "program"], &code)
        .exits(1)
        .records();
    let rules: Vec<_> = records.iter().filter_map(|r| r.get("rule")).collect();
    assert_eq!(rules, [rule], "{source}");
    if source.contains("clause starting") {
        let refusal = asm(mcpu, source).exits(1);
        assert_eq!(refusal.summary()["errors"], 1, "{source}");
        assert!(refusal.stdout.contains(rule), "{}", refusal.stdout);
    }
}

#[test]
fn each_rule_of_a_group_is_enforced() {
    for case in include_str!("../data/r600/groups.txt").lines() {
        if case.is_empty() || case.starts_with('#') {
            continue;
        }
        let (heading, clause) = case.split_once(": ").unwrap();
        let (mcpu, rule) = heading.split_once(' ').unwrap();
        match rule {
            "legal" => drop(assembled(mcpu, program_around(clause))),
            _ => assert_breaks(mcpu, &program_around(clause), rule),
        }
    }
}

#[test]
fn each_rule_of_a_program_is_enforced() {
    let alu = "ALU 0, @2, KC0[], KC1[]";
    let cases = [
        (format!("{alu}\nCF_END"), "clause-range"),
        (format!("{alu}\nCF_NOP\nNOP"), "program-end"),
        ("TEX 0 @0\nCF_END".to_owned(), "clause-overlap"),
        ("JUMP @2 POP:0\nCF_END".to_owned(), "branch-target"),
        (format!("{alu}\nJUMP @2 POP:0 eop\nNOP"), "branch-target"),
    ];
    for (source, rule) in cases {
        assert_breaks("cypress", &source, rule);
    }
}

#[test]
fn an_extended_clause_locks_two_more_caches() {
    let source = |extension: &str| {
        format!(
            "{extension}\nALU 0, @3, KC0[], KC1[]\nCF_END\n\
             ALU clause starting at 3:\nMOV * T0.X, KC3[31].W"
        )
    };
    asm("cayman", source("ALU_EXTENDED KC2[], KC3[CB1:0-32]")).exits(0);
    let short = source("ALU_EXTENDED KC2[CB1:0-32], KC3[CB1:0-16]");
    assert_breaks("cayman", &short, "unlocked-constant");
}

#[test]
fn a_damaged_program_is_listed_to_its_last_byte() {
    let whole = code_in(&llc("cypress", "programs.ll", "-filetype=obj"));
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..8 {
        let mut code = whole[..random.usize(1..whole.len())].to_vec();
        for _ in 0..8 {
            let at = random.usize(..code.len());
            code[at] ^= 1 << random.u8(..8);
        }
        let outcome = disasm(
            "cypress",
            &["--json", "--raw", "--clause", "program"],
            &code,
        );
        assert!(outcome.code <= 1, "{}", outcome.stderr);
        let last = outcome.records().pop().unwrap();
        assert!(last["offset"].as_u64().unwrap() as usize + 16 >= code.len());
    }
}
