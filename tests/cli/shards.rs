//! `--shard` and `--junit`.

use std::fs;

use serde_json::{Value, json};

use crate::llvm;
use crate::program::{Sandbox, project_file};

/// The sorted records, and the findings in the corpus.
fn proved_in(shards: &[&str], subject: &[&str]) -> (Vec<String>, Vec<Value>) {
    let (sandbox, mut records) = (Sandbox::new(), Vec::new());
    for (index, shard) in shards.iter().enumerate() {
        let db = format!("{index}.db");
        let mut arguments = [&["prove", "--json", "--db", &db], subject].concat();
        if !shard.is_empty() {
            arguments.extend(["--shard", shard]);
        }
        let outcome = sandbox.run(&arguments);
        assert_ne!(outcome.code, 2, "{}", outcome.stderr);
        records.extend(outcome.records().iter().map(Value::to_string));
        sandbox.run(&["corpus", "merge", &db]).exits(0);
    }
    records.sort();
    let findings = sandbox.run(&["corpus", "list", "--json"]).exits(0);
    let gist = |it: &Value| json!(["id", "title", "targets", "hits"].map(|field| &it[field]));
    (records, findings.records().iter().map(gist).collect())
}

#[test]
fn merged_shards_of_rules_equal_the_whole() {
    let files = ["broken/refinement", "unsupported/beyond", "vacuous/never"];
    let files = files.map(|name| project_file(&format!("tests/data/rules/{name}.rules")));
    let files = files.each_ref().map(String::as_str);
    let whole = proved_in(&[""], &files);
    assert!(whole.1.len() > 2);
    assert_eq!(proved_in(&["1/3", "2/3", "3/3"], &files), whole);
}

#[test]
fn merged_shards_of_patterns_equal_the_whole() {
    let tree = project_file("tests/data/toy-llvm");
    let (models, tblgen) = (format!("{tree}/toy.models"), llvm::program("llvm-tblgen"));
    let subject = ["--llvm", &tree, "--backend", "r600", "--models", &models];
    let subject = [&subject[..], &["--tblgen", &tblgen]].concat();
    let whole = proved_in(&[""], &subject);
    assert!(whole.0.len() > 5 && !whole.1.is_empty());
    assert_eq!(proved_in(&["0/2", "1/2"], &subject), whole);
}

#[test]
fn a_shard_with_nothing_to_prove_still_merges() {
    let rules = project_file("tests/data/rules/vacuous/never.rules");
    assert_eq!(proved_in(&["1/60000"], &[&rules]), (vec![], vec![]));
}

#[test]
fn a_deep_shard_tries_its_part_of_the_words() {
    let deep = ["check", "--json", "--mcpu", "gfx600", "--deep", "--shard"];
    let outcome = Sandbox::new().run(&[&deep[..], &["2/4096"]].concat());
    assert_eq!(outcome.exits(0).records()[0]["words"], 1 << 20);
    let shallow = Sandbox::new().run(&["check", "--shard", "1/2"]).exits(2);
    assert!(shallow.stderr.contains("--deep"), "{}", shallow.stderr);
}

#[test]
fn junit_has_a_case_for_each_rule_and_keeps_text_as_text() {
    let (sandbox, name) = (Sandbox::new(), "<a&\"b\">.rules");
    let read = |name| fs::read_to_string(project_file(&format!("tests/data/rules/{name}.rules")));
    let parts = ["broken/refinement", "vacuous/never"].map(|name| read(name).unwrap());
    sandbox.write(name, parts.join("\n"));
    let prove = ["prove", "--json", name, "--junit", "out.xml"];
    let outcome = sandbox.run(&prove).exits(1);
    let count = |tag| {
        let xml = fs::read_to_string(sandbox.path("out.xml")).unwrap();
        json!(xml.matches(tag).count())
    };
    let totals = outcome.summary();
    assert_eq!(count("<testcase "), totals["total"]);
    assert_eq!(count("<failure "), totals["refuted"]);
    assert_eq!(count("<skipped "), totals["vacuous"]);
    assert_eq!(
        count("classname=\"&lt;a&amp;&quot;b&quot;&gt;.rules\""),
        totals["total"]
    );
    assert_eq!(count("<a&"), 0);

    sandbox.write("old.jsonl", outcome.stdout);
    sandbox
        .run(&[&prove[..], &["--baseline", "old.jsonl"]].concat())
        .exits(0);
    assert_eq!(
        (count("<failure "), count("<skipped ")),
        (json!(0), totals["total"].clone())
    );
}

#[test]
fn a_fuzzing_shard_has_its_own_seed_and_reports_its_findings() {
    let sandbox = Sandbox::new();
    let fuzz = |options: &str| {
        let line = format!("fuzz --json --mcpu cayman --time 0 --seed 7 {options}");
        sandbox.run(&Vec::from_iter(line.split(' ')))
    };
    let xml = || fs::read_to_string(sandbox.path("out.xml")).unwrap();
    sandbox.edit_spec("r600/integer.isa", "a + b", "a - b");
    let second = fuzz("--shard 2/2 --junit out.xml --spec spec")
        .exits(1)
        .summary();
    assert_eq!(second["seed"], 2u64 << 32 | 7);
    assert_eq!(xml().matches("classname=\"jobs\"").count(), 2);
    assert_eq!(json!(xml().matches("<failure ").count()), second["new"]);

    let refusal = fuzz("--junit no/out.xml").exits(2).stderr;
    assert!(refusal.contains("cannot write no/out.xml"), "{refusal}");
}
