//! `prove`'s ways of choosing, comparing, remembering and exporting its work.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::program::{Sandbox, project_file};
use crate::prove_amdgpu::{PATTERNS, prove, tree, write_tree};
use crate::prove_llvm::toy_file;

fn ids(records: &[Value]) -> Vec<&str> {
    records.iter().map(|r| r["id"].as_str().unwrap()).collect()
}

#[test]
fn only_picks_a_line_an_opcode_a_class_or_a_file() {
    let sandbox = tree(&[]);
    let source = toy_file(PATTERNS);
    let line = 1 + source
        .lines()
        .position(|l| l.contains("proved_signs"))
        .unwrap();
    let words = format!("{PATTERNS}:{line},v_pk,intrinsic,S_LE*");
    let records = prove(&sandbox, &["--json", "--only", &words])
        .exits(0)
        .records();
    let expected = [
        "proved_scalar_compare",
        "proved_signs",
        "proved_packed",
        "proved_dot",
    ];
    assert_eq!(ids(&records), expected);

    let complaint = |word: &str| prove(&sandbox, &["--only", word]).exits(2).stderr;
    assert!(complaint("proved_add,V_AD").contains("`V_AD` is no file"));
    assert!(complaint("AMDGPU.td:1").contains("the nearest is AMDGPU.td:"));

    let rules = sandbox.run(&["prove", "--json", "--only", "evergreen-multiply.rules"]);
    let records = rules.exits(0).records();
    assert!(
        records
            .iter()
            .all(|r| r["location"].to_string().contains("multiply"))
    );
}

#[test]
fn a_baseline_fails_only_on_new_refutations() {
    let sandbox = tree(&[]);
    let only = [
        "--json",
        "--only",
        "refuted_junk_above,proved_add,unsupported_unset_scc",
    ];
    sandbox.write("before.jsonl", prove(&sandbox, &only).exits(1).stdout);
    let again = || {
        prove(
            &sandbox,
            &[&only[..], &["--baseline", "before.jsonl"]].concat(),
        )
    };
    assert_eq!(again().exits(0).summary()["new"], 0);

    write_tree(&sandbox, &[(PATTERNS, "Divergent<add>", "Divergent<mul>")]);
    let mut records = again().exits(1).records();
    records.retain(|record| record["new"] == true);
    assert_eq!(ids(&records), ["proved_add"]);

    for (text, complaint) in [
        ("", "is empty"),
        ("{\"line\": 1}\n", "before.jsonl:1 is not"),
    ] {
        sandbox.write("before.jsonl", text);
        assert!(again().exits(2).stderr.contains(complaint));
    }
}

#[test]
fn an_unchanged_rerun_calls_no_solver() {
    let sandbox = tree(&[]);
    let run = |budget| {
        let only = "proved_known_bits,proved_wide,refuted_junk_above";
        let outcome = prove(&sandbox, &["--json", "--only", only, "--budget", budget]).exits(1);
        (outcome.records(), outcome.summary()["solver_calls"] == 0)
    };
    let (starved, is_cached) = run("30");
    assert!(!is_cached && starved[0]["verdict"] == "unknown");
    assert_eq!(run("30"), (starved, true));

    let (records, is_cached) = run("5000000");
    assert!(!is_cached && records[0]["verdict"] == "proved");
    assert_eq!(run("5000000"), (records, true));
}

#[test]
fn the_summary_is_a_funnel() {
    let only =
        "proved_add,proved_known_bits,refuted_junk_above,vacuous_never,unsupported_unset_scc";
    let stdout = prove(&tree(&[]), &["--only", only]).exits(1).stdout;
    let expected = "
unsupported because
     1  S_CHOOSE reads SCC, which the pattern does not set

     5  patterns
     4  can match
     3  are modelled
     3  are decided
     2  are proved
     1  of those are rewrites";
    assert!(stdout.contains(expected), "{stdout}");
}

/// Has cvc5 solve each query in the folder. Gives how many it finds satisfiable, and how many not.
fn second_opinion(sandbox: &Sandbox) -> [usize; 2] {
    let mut counts = [0; 2];
    for entry in fs::read_dir(sandbox.path("queries")).unwrap() {
        let path = entry.unwrap().path();
        let output = Command::new("cvc5")
            .arg(&path)
            .output()
            .expect("this test needs cvc5");
        let (script, answer) = (
            fs::read_to_string(&path).unwrap(),
            String::from_utf8(output.stdout).unwrap(),
        );
        let status = format!("(set-info :status {})", answer.trim());
        assert!(script.contains(&status), "cvc5 says {answer} of\n{script}");
        counts[usize::from(answer.trim() == "unsat")] += 1;
    }
    counts
}

#[test]
fn cvc5_agrees_on_patterns() {
    let sandbox = tree(&[]);
    let only = "V_LESS,V_BFE,V_SUB,WIDE_ADD,COPY";
    prove(&sandbox, &["--emit-smt", "queries", "--only", only]).exits(1);
    let [sat, unsat] = second_opinion(&sandbox);
    assert!(sat >= 2 && unsat >= 10, "{sat} and {unsat}");
}

#[test]
fn cvc5_agrees_on_rules_whose_sources_make_choices() {
    let sandbox = Sandbox::new();
    let rules = project_file("tests/data/rules/broken/refinement.rules");
    sandbox
        .run(&["prove", &rules, "--emit-smt", "queries"])
        .exits(1);
    assert!(second_opinion(&sandbox)[0] >= 5);
}
