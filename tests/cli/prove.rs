//! `prove` on rule files. Each folder of `tests/data/rules` holds rules of one verdict.

use std::fs;

use serde_json::{Value, json};

use crate::program::{Sandbox, project_file, wavecheck};

const FULL_WIDTH: &str = "\
rule low_bits
  target gfx900
  match  (and i32:$src, (srl -1, (sub 32, i32:$width)))
  emit   (v_bfe_u32 $src, 0, $width)
";

/// Each rule's record, and the text of all the files.
fn prove_folder(folder: &str, verdict: &str, exit_code: i32) -> (Vec<Value>, String) {
    let entries = fs::read_dir(project_file(&format!("tests/data/rules/{folder}"))).unwrap();
    let files: Vec<String> = entries
        .map(|entry| entry.unwrap().path().display().to_string())
        .collect();
    let mut arguments = vec!["prove", "--json"];
    arguments.extend(files.iter().map(String::as_str));
    let outcome = wavecheck(&arguments, "").exits(exit_code);

    let text: String = files
        .iter()
        .map(|file| fs::read_to_string(file).unwrap())
        .collect();
    let count = text
        .lines()
        .filter(|line| line.starts_with("rule "))
        .count();
    let records = outcome.records();
    for record in &records {
        assert_eq!(record["verdict"], verdict, "{record}");
    }
    assert!(count > 0 && records.len() == count && outcome.summary()[verdict] == count);
    (records, text)
}

fn one_rule(target: &str, source: &str, result: &str) -> String {
    format!("rule r\n  target {target}\n  match {source}\n  emit {result}\n")
}

#[test]
fn the_shipped_rules_are_proved() {
    let records = wavecheck(&["prove", "--json"], "").exits(0).records();
    assert!(records.len() >= 30 && records.iter().all(|record| record["verdict"] == "proved"));
    let guarded = records
        .iter()
        .find(|record| record["id"] == "bfe_shifted_ones")
        .unwrap();
    assert_eq!(guarded["targets"], json!(["cypress", "cayman"]));
    assert_eq!(guarded["assumptions"][0], "the precondition holds");
}

#[test]
fn a_proved_rule_is_refuted_once_a_node_is_changed() {
    let changes = [
        ("add", "sub"),
        ("or", "and"),
        ("and", "or"),
        ("srl", "shl"),
        ("sra", "srl"),
    ];
    let files = "evergreen-bfi.rules,evergreen-bitfield.rules,gcn-bitfield.rules";
    let proved = wavecheck(&["prove", "--json", "--only", files], "").exits(0);
    let mutant = |record: &Value| {
        let (head, rest) = record["text"].as_str()?.split_once("match")?;
        let (old, new) = changes
            .iter()
            .find(|(old, _)| rest.trim().starts_with(&format!("({old} ")))?;
        Some(format!("{head}match{}", rest.replacen(old, new, 1)))
    };
    let mutants: Vec<String> = proved.records().iter().filter_map(mutant).collect();
    let summary = wavecheck(&["prove", "--json", "-"], mutants.concat())
        .exits(1)
        .summary();
    assert!(
        mutants.len() >= 13 && summary["refuted"] == mutants.len(),
        "{summary}"
    );
}

#[test]
fn broken_rules_are_refuted() {
    for record in prove_folder("broken", "refuted", 1).0 {
        let example = &record["counterexample"];
        assert_ne!(example["source"], example["target"], "{record}");
        if record["id"].as_str().unwrap().contains("bfe-") && example["inputs"]["w"] == "0x20" {
            assert_eq!(record["reason"], "only for w = 32");
        }
    }
}

#[test]
fn sound_rules_are_proved() {
    prove_folder("sound", "proved", 0);
}

#[test]
fn rules_that_never_apply_are_vacuous() {
    prove_folder("vacuous", "vacuous", 3);
}

#[test]
fn unsupported_rules_say_why() {
    let (records, text) = prove_folder("unsupported", "unsupported", 3);
    for record in records {
        let start = format!("rule {}  # ", record["id"].as_str().unwrap());
        let expected = text
            .lines()
            .find_map(|line| line.strip_prefix(&start))
            .unwrap();
        assert!(
            record["reason"].as_str().unwrap().contains(expected),
            "{record}"
        );
    }
}

#[test]
fn a_refutation_shows_every_step() {
    let expected = "\
-:1: low_bits is refuted on gfx900: only for width = 32
  inputs: src = 1, width = 32
  source:
    %1 = sub 32, $width      -> 0
    %2 = srl -1, %1          -> -1
    %3 = and $src, %2        -> 1
  gfx900:
    v0 = $src                -> 1
    v1 = $width              -> 32
    v_bfe_u32 v2, v0, 0, v1  -> 0   0200c8d100010504
  the source gives 1, but the machine gives 0

1 rule: 0 proved, 1 refuted, 0 unknown, 0 vacuous, 0 unsupported
The findings are in corpus/findings.db. To see them: wavecheck corpus show
";
    assert_eq!(
        wavecheck(&["prove", "-"], FULL_WIDTH).exits(1).stdout,
        expected
    );
}

#[test]
fn a_record_holds_a_rule_that_can_be_proved_again() {
    let file = format!(
        "format 1\n\n{}{FULL_WIDTH}",
        one_rule("cypress", "i32:$x", "$x")
    );
    let record = wavecheck(&["prove", "--json", "-"], file)
        .exits(1)
        .records()
        .remove(1);
    assert_eq!(
        (&record["location"], &record["class"]),
        (&json!("-:7"), &json!("integer"))
    );
    assert_eq!(
        record["counterexample"]["inputs"],
        json!({"src": "0x1", "width": "0x20"})
    );
    assert_eq!(
        record["counterexample"]["only_for"],
        json!({"width": "0x20"})
    );
    assert_eq!(record["text"], FULL_WIDTH);
}

#[test]
fn a_spent_budget_is_unknown_and_not_proved() {
    let rule = one_rule(
        "gfx900",
        "(add i32:$x, $y)",
        "(v_add_u32 (v_or_b32 $x, $y), (v_and_b32 $x, $y))",
    );
    let outcome = wavecheck(&["prove", "--json", "--budget", "100", "-"], &rule).exits(3);
    assert_eq!(outcome.records()[0]["verdict"], "unknown");
    assert_eq!(
        outcome.records()[0]["reason"],
        "z3 used up its budget of 100 steps"
    );
    wavecheck(&["prove", "-"], &rule).exits(0);
}

#[test]
fn a_counterexample_that_the_interpreter_denies_is_a_finding_against_the_spec() {
    let sandbox = Sandbox::new();
    sandbox.edit_spec("r600/integer.isa", "d = a - b", "d = b - a");
    let rule = one_rule("cypress", "(sub i32:$x, $y)", "(SUB_INT $x, $y)");
    let outcome = sandbox.run_with_input(&["prove", "--json", "--spec", "spec", "-"], rule);
    let record = outcome.exits(1).records().remove(0);
    assert_eq!(record["verdict"], "unknown");
    assert_eq!(record["counterexample"], Value::Null);
    assert_eq!(
        record["unconfirmed"]["inputs"],
        json!({"x": "0x0", "y": "0x1"})
    );

    let entry = sandbox
        .run(&["corpus", "list", "--json"])
        .exits(0)
        .records()
        .remove(0);
    assert_eq!(entry["id"], record["finding"]);
    assert_eq!(
        entry["title"],
        "SUB_INT: the interpreter and the spec disagree"
    );
}

#[test]
fn an_edited_spec_brings_its_own_rules() {
    let sandbox = Sandbox::new();
    sandbox.edit_spec(
        "rules/evergreen-bitfield.rules",
        "(setne $mask, -1)",
        "(setne $mask, 0)",
    );
    let arguments = ["prove", "--spec=spec", "--only=evergreen-bitfield.rules"];
    let outcome = sandbox.run(&arguments).exits(1);
    assert!(
        outcome
            .stdout
            .contains("is refuted on cypress, cayman: only for mask = -1")
    );
}

#[test]
fn check_proves_the_rules_of_its_targets() {
    let sandbox = Sandbox::new();
    let check = |mcpu| sandbox.run(&["check", "--json", "--spec", "spec", "--mcpu", mcpu]);
    sandbox.edit_spec(
        "rules/evergreen-multiply.rules",
        "(MUL_INT24 $x",
        "(MUL_UINT24 $x",
    );
    let is_listed = || {
        let listed = sandbox.run(&["corpus", "list"]).exits(0).stdout;
        listed.contains("mul_i24 is refuted")
    };
    let on_cypress = check("cypress").summary()["rules"].as_u64();
    assert!(on_cypress > Some(20) && !is_listed());
    let on_cayman = check("cayman").exits(1).summary()["rules"].as_u64();
    assert!(on_cayman > on_cypress && is_listed());
}

#[test]
fn a_refutation_is_stored_once_and_can_be_replayed() {
    let sandbox = Sandbox::new();
    let prove = |text: &str| sandbox.run_with_input(&["prove", "--db", "my.db", "-"], text);
    prove(&one_rule("cypress", "i32:$x", "$x")).exits(0);
    assert!(!sandbox.path("my.db").exists());
    prove(FULL_WIDTH).exits(1);
    prove(&format!("# moved\n{}", FULL_WIDTH.replace("  ", "\t"))).exits(1);

    let corpus = |command| sandbox.run(&["corpus", command, "--json", "--db", "my.db"]);
    let [entry] = &corpus("show").exits(0).records()[..] else {
        panic!("one rule is one finding");
    };
    assert_eq!(
        (&entry["kind"], &entry["hits"]),
        (&json!("rule"), &json!(2))
    );
    assert_eq!(entry["opcodes"], json!(["v_bfe_u32"]));
    assert_eq!(
        entry["evidence"]["results"],
        json!({"source": "0x1", "machine": "0x0"})
    );
    assert_eq!(corpus("replay").exits(1).summary()["fails"], 1);
}

#[test]
fn a_file_may_be_saved_in_any_usual_way() {
    let clean = format!("# a comment\n{FULL_WIDTH}");
    let expected = wavecheck(&["prove", "-"], &clean).exits(1).stdout;
    for text in [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        format!("\u{feff}{clean}"),
        clean.replace(' ', "\t"),
        clean.trim_end().into(),
        clean.replace("$src, 0,", "$src, /* offset */ 0,"),
        clean
            .replace("gfx900", "gfx900 // née Vega")
            .replace("$src, 0,", "$src, # zéro\n 0,"),
    ] {
        assert_eq!(
            wavecheck(&["prove", "-"], &text).stdout,
            expected,
            "{text:?}"
        );
    }
}

#[test]
fn a_mistake_is_shown_at_its_place() {
    let add = "(add i32:$x, $y)";
    let rule = |source, result| one_rule("gfx900", source, result);
    let cases = [
        ("match $x".into(), "1:1", "expected `rule NAME`"),
        ("format 2".into(), "1:8", "only rule files of format 1"),
        (
            "rule a\nrule a".into(),
            "2:6",
            "an earlier rule has this name",
        ),
        (
            "rule a\n target gfx900\n match i32:$x".into(),
            "1:6",
            "has no `emit`",
        ),
        (
            one_rule("gfx9000", add, "$x"),
            "2:10",
            "unknown target `gfx9000`",
        ),
        (
            rule("(add exact i32:$x, $y)", "$x"),
            "3:10",
            "`add` has no flag `exact`",
        ),
        (
            rule("(add nsw i128:$x, $y)", "$x"),
            "3:10",
            "does not have these types",
        ),
        (
            rule("(add VGPR_32:$x, $y)", "$x"),
            "3:14",
            "expected a type such as `i32`",
        ),
        (rule("(fabs f1:$x)", "$x"), "3:15", "not `f1`"),
        (
            rule("(add i32:$x, $y):$sum", "$sum"),
            "3:10",
            "the very value that it replaces",
        ),
        (rule("(add i32:$x $y)", "$x"), "3:21", "expected `,` or `)`"),
        (
            rule("(add i32:$x, $y", "$x"),
            "3:24",
            "not the end of the line",
        ),
        (rule("(add i32:$x, −1)", "$x"), "3:22", "U+2212"),
        (
            rule("(addd i32:$x, $y)", "$x"),
            "3:10",
            "the nearest is `add`",
        ),
        (
            rule("(add i32:$x)", "$x"),
            "3:10",
            "`add` takes 2 operands, not 1",
        ),
        (
            rule("(add $x, $y)", "$x"),
            "3:14",
            "nothing settles the type",
        ),
        (
            rule("(shl i32:$x, (sub 32, $n))", "$x"),
            "3:31",
            "as in `i32:$n`",
        ),
        (
            rule("(add i32:$x, i64:$y)", "$x"),
            "3:10",
            "`add` does not have these types",
        ),
        (
            rule("(add i8:$x, 256)", "$x"),
            "3:21",
            "256 does not fit in i8",
        ),
        (
            rule("(sext_inreg i32:$x, 8)", "$x"),
            "3:29",
            "expected a type",
        ),
        (
            rule(add, "(v_add_u32 $x, $z)"),
            "4:23",
            "the source pattern has no `$z`",
        ),
        (
            rule(add, "(v_add_u32 $x)"),
            "4:9",
            "takes the operands (a, b), but is given 1",
        ),
        (
            rule(add, "(add $x, $y)"),
            "4:9",
            "this is not an instruction",
        ),
        (
            rule(add, "(s_not_b32 (v_not_b32 $x))"),
            "4:20",
            "cannot read a vector register",
        ),
        (
            rule(add, "(v_add_u32 $x, 0x100000000)"),
            "4:23",
            "does not fit in 32 bits",
        ),
        (
            rule(add, "(FLAG (v_not_b32 $x))"),
            "4:15",
            "neither a lane mask nor SCC",
        ),
        (
            rule("(not i64:$x)", "(v_not_b32 $x)"),
            "3:14",
            "takes up 64 bits, where 32 are needed",
        ),
    ];
    for (text, place, message) in cases {
        let outcome = wavecheck(&["prove", "-"], &text).exits(2);
        let is_shown =
            [&format!("-:{place}\n"), message, "^"].map(|part| outcome.stderr.contains(part));
        assert!(
            is_shown == [true; 3] && outcome.stdout.is_empty(),
            "{text}\n{}",
            outcome.stderr
        );
    }
}

#[test]
fn nothing_to_prove_is_an_error() {
    assert!(
        wavecheck(&["prove", "-"], "# later\n")
            .exits(2)
            .stderr
            .contains("holds no rules")
    );
    assert!(
        wavecheck(&["prove", "absent.rules"], "")
            .exits(2)
            .stderr
            .contains("absent.rules")
    );
}
