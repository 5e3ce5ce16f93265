//! Runs each line of `tests/data/codec/*.txt`, which is one of:
//!
//! ```text
//! target gfx1100 +wavefrontsize64    for the lines below
//! TEXT == HEX                        each gives the other
//! TEXT => HEX, or HEX => TEXT        one way only
//! TEXT !! WORDS, or HEX !! WORDS     refused, with these words in the error
//! ```

use std::collections::BTreeMap;
use std::fs;

use crate::program::{project_file, wavecheck};

struct Case {
    place: String,
    input: String,
    expected: Result<String, String>,
}

/// By command, processor and features.
type Batches = BTreeMap<(&'static str, String, String), Vec<Case>>;

fn read_cases(name: &str, text: &str, batches: &mut Batches) {
    let (mut mcpu, mut mattr) = ("", "");
    for (index, line) in text.lines().enumerate() {
        let line = line.split(" # ").next().unwrap().trim();
        let mut add = |input: &str, expected: Result<&str, &str>| {
            let input = input.trim();
            let (command, input) = match hex::decode(input) {
                Ok(bytes) => ("disasm", format!("{bytes:#04x?}").replace('\n', "")),
                Err(_) => ("asm", input.to_owned()),
            };
            batches
                .entry((command, mcpu.into(), mattr.into()))
                .or_default()
                .push(Case {
                    place: format!("{name}:{}", index + 1),
                    input,
                    expected: expected
                        .map(|text| text.trim().into())
                        .map_err(|words| words.trim().into()),
                });
        };
        if line.is_empty() || line.starts_with('#') {
            continue;
        } else if let Some(target) = line.strip_prefix("target ") {
            (mcpu, mattr) = target.split_once(' ').unwrap_or((target, ""));
        } else if let Some((text, bytes)) = line.split_once(" == ") {
            add(text, Ok(bytes));
            add(bytes, Ok(text));
        } else if let Some((input, output)) = line.split_once(" => ") {
            add(input, Ok(output));
        } else {
            let (input, words) = line
                .split_once(" !! ")
                .unwrap_or_else(|| panic!("{name}: {line}"));
            add(input, Err(words));
        }
    }
}

fn failures(batches: Batches) -> Vec<String> {
    let mut failures = Vec::new();
    for ((command, mcpu, mattr), cases) in batches {
        let input: Vec<&str> = cases.iter().map(|case| case.input.as_str()).collect();
        let outcome = wavecheck(
            &[command, "--json", "--mcpu", &mcpu, "--mattr", &mattr],
            input.join("\n"),
        );
        assert!(outcome.code <= 1, "{}", outcome.stderr);
        let records = outcome.records();
        for (index, case) in cases.iter().enumerate() {
            let found: Vec<_> = records
                .iter()
                .filter(|record| record["line"] == index + 1)
                .collect();
            let is_right = match (found.as_slice(), &case.expected) {
                ([record], Ok(output)) => {
                    record[if command == "asm" { "bytes" } else { "text" }] == *output
                }
                ([record], Err(words)) => record["error"]
                    .as_str()
                    .is_some_and(|error| error.contains(words)),
                _ => false,
            };
            if !is_right {
                failures.push(format!(
                    "{}: {command} gave {}",
                    case.place,
                    serde_json::json!(found)
                ));
            }
        }
    }
    failures
}

#[test]
fn every_listed_case_gives_its_answer() {
    let mut batches = Batches::new();
    for entry in fs::read_dir(project_file("tests/data/codec")).unwrap() {
        let path = entry.unwrap().path();
        read_cases(
            &path.display().to_string(),
            &fs::read_to_string(&path).unwrap(),
            &mut batches,
        );
    }
    assert!(!batches.is_empty());
    let failures = failures(batches);
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_wrong_answer_is_noticed() {
    let mut batches = Batches::new();
    let text = "target gfx900\ns_nop 1 == 000080bf\ns_nop 1 !! range\ns_nop 0 == 000080bf";
    read_cases("wrong", text, &mut batches);
    assert_eq!(failures(batches).len(), 3);
}
