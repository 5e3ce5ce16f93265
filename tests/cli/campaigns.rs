//! `fuzz` and `diff`, against a wavecheck whose spec has a fault.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStdout, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::llvm;
use crate::oracles::{FAKE, verdicts, with_fake};
use crate::program::{Outcome, Sandbox};

const FILE: &str = "r600/integer.isa";
const WRONG_MEANING: (&str, &str) = ("d = a - b", "d = b - a");

/// The oracle gives `s_mul_i32` another number, unless there is a file called `mended`.
fn with_faulty_encoder() -> Sandbox {
    let sandbox = with_fake("if test -e mended; then serve; else serve --spec spec; fi");
    let numbers = "sop2 gfx6=0x26 gfx8=0x24";
    sandbox.edit_spec("scalar/arithmetic.isa", numbers, "sop2 gfx6=0x26 gfx8=0x3f");
    sandbox
}

fn diff(sandbox: &Sandbox, more: &[&str], lines: &str) -> Outcome {
    let arguments = ["diff", "--json", "--mcpu", "gfx900", "--oracle", FAKE];
    sandbox.run_with_input(&[&arguments, more].concat(), lines)
}

/// With no time to spare, each job has one turn.
fn fuzz_briefly(sandbox: &Sandbox, more: &[&str]) -> Outcome {
    sandbox.run(&[&["fuzz", "--json", "--time=0", "--seed=1"], more].concat())
}

/// New, regressed, fixed and known.
fn counts(outcome: &Outcome) -> [u64; 4] {
    let summary = outcome.summary();
    ["new", "regressed", "fixed", "known"].map(|key| summary[key].as_u64().unwrap())
}

fn statuses(sandbox: &Sandbox) -> Vec<Value> {
    let records = sandbox.run(&["corpus", "list", "--json"]).records();
    records.iter().map(|r| r["status"].clone()).collect()
}

fn statuses_after_replay(sandbox: &Sandbox) -> Vec<Value> {
    sandbox
        .run(&["corpus", "replay", "--oracle", FAKE])
        .exits(0);
    statuses(sandbox)
}

/// A campaign that would go on for an hour.
pub struct Running {
    child: Child,
    printed: BufReader<ChildStdout>,
}

impl Running {
    /// Also gives the first finding, as soon as it is printed.
    pub fn until_finding(sandbox: &Sandbox, more: &[&str]) -> (Running, Value) {
        let mut command = sandbox.command(&["fuzz", "--json", "--time=1h", "--seed=1"]);
        let mut child = command.args(more).stdout(Stdio::piped()).spawn().unwrap();
        let printed = BufReader::new(child.stdout.take().unwrap());
        let (mut running, mut line) = (Running { child, printed }, String::new());
        running.printed.read_line(&mut line).unwrap();
        (running, serde_json::from_str(&line).unwrap())
    }

    pub fn interrupt(mut self) -> Outcome {
        kill_process(Pid::from_child(&self.child), Signal::INT).unwrap();
        let mut stdout = String::new();
        self.printed.read_to_string(&mut stdout).unwrap();
        let code = self.child.wait().unwrap().code().expect("no signal");
        let stderr = String::new();
        Outcome {
            code,
            stdout,
            stderr,
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

#[test]
fn with_no_oracle_wavecheck_is_held_against_itself() {
    let outcome = fuzz_briefly(&Sandbox::new(), &["--mcpu", "cypress", "gfx900"]).exits(0);
    let records = outcome.records();
    let kinds: Vec<&Value> = records.iter().map(|record| &record["kind"]).collect();
    assert_eq!(kinds, ["round-trip", "interpreter"].repeat(2));
    assert!(records.iter().all(|r| r["cases"].as_u64() > Some(0)));
    assert_eq!((counts(&outcome), outcome.stderr.as_str()), ([0; 4], ""));
}

#[test]
fn a_fault_is_new_then_known_then_fixed_then_regressed() {
    let sandbox = Sandbox::new();
    sandbox.edit_spec(FILE, WRONG_MEANING.0, WRONG_MEANING.1);
    let (sound, faulty) = (["--mcpu=cypress"], ["--mcpu=cypress", "--spec=spec"]);
    let (running, first) = Running::until_finding(&sandbox, &faulty);
    assert_eq!(first["novelty"], "new");
    assert_eq!(counts(&running.interrupt().exits(1)), [1, 0, 0, 0]);
    assert_eq!(
        counts(&fuzz_briefly(&sandbox, &faulty).exits(0)),
        [0, 0, 0, 1]
    );
    assert_eq!(
        counts(&fuzz_briefly(&sandbox, &sound).exits(0)),
        [0, 0, 1, 0]
    );
    assert_eq!(
        counts(&fuzz_briefly(&sandbox, &sound).exits(0)),
        [0, 0, 0, 0]
    );
    assert_eq!(
        counts(&fuzz_briefly(&sandbox, &faulty).exits(1)),
        [0, 1, 0, 0]
    );
}

#[test]
fn a_finding_that_was_printed_survives_kill_9() {
    let sandbox = with_faulty_encoder();
    let (running, first) = Running::until_finding(&sandbox, &["--mcpu=gfx900", "--oracle", FAKE]);
    drop(running);
    let id = first["finding"].as_str().unwrap();
    let shown = sandbox.run(&["corpus", "show", id]).exits(0).stdout;
    assert!(shown.contains("s_mul_i32"), "{shown}");
}

#[test]
fn a_faulty_emulator_is_caught_and_its_fix_is_seen() {
    let sandbox = with_fake("if test -e mended; then serve; else serve --spec spec; fi");
    sandbox.edit_spec("scalar/arithmetic.isa", "d = a * b", "d = a + b");
    let arguments = ["--mcpu=gfx600", "--oracle", FAKE];
    let (running, first) = Running::until_finding(&sandbox, &arguments);
    assert_eq!(
        first["title"],
        "s_mul_i32: the emulator wavecheck and the spec disagree"
    );
    running.interrupt().exits(1);
    sandbox.write("mended", "");
    assert_eq!(statuses_after_replay(&sandbox), ["fixed"]);
}

#[test]
fn an_emulator_is_asked_only_what_the_protocol_can_say() {
    // It only executes, and presses Ctrl-C once it has a batch.
    let sandbox = with_fake(
        r#"has '"code"' || { serve | sed 's/assemble":true/assemble":false/g'; exit; }
        printf '%s\n' "$input" >> questions; kill -INT $PPID; sleep 100000"#,
    );
    sandbox.run(&[
        "fuzz",
        "--mcpu=gfx900",
        "--jobs=1",
        "--time=1h",
        "--seed=1",
        "--oracle",
        FAKE,
    ]);
    let questions = std::fs::read_to_string(sandbox.path("questions")).unwrap();
    let questions = questions.lines().flat_map(serde_json::from_str::<Value>);
    let mut names = BTreeSet::new();
    for run in questions.filter(|question| question["op"] == "execute") {
        let read = run["read"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(Value::as_str);
        let given = run["init"].as_object().unwrap().keys().map(String::as_str);
        names.extend(
            read.chain(given)
                .map(|name| name.replace(char::is_numeric, "")),
        );
    }
    assert_eq!(Vec::from_iter(names), ["exec", "m", "s", "scc", "v", "vcc"]);
}

#[test]
fn a_campaign_ends_though_its_oracle_hangs_and_calls_nothing_fixed() {
    let sandbox = with_faulty_encoder();
    diff(&sandbox, &[], "s_mul_i32 s0, s1, s2").exits(1);
    let script = std::fs::read_to_string(sandbox.path("fake.sh")).unwrap();
    let hanging = script.replace("if test", r#"has '"text"' && sleep 100000; if test"#);
    sandbox.write("fake.sh", hanging);
    let outcome = fuzz_briefly(&sandbox, &["--mcpu=gfx900", "--oracle", FAKE]);
    assert_eq!(outcome.summary()["fixed"], 0);
    assert_ne!(outcome.summary()["unchecked"], json!([]));
    assert_eq!(statuses(&sandbox)[0], "open");
}

#[test]
fn a_hang_is_reported_though_its_batch_is_cut_short() {
    // When a second input is tried alone, the first has been blamed. Then it presses Ctrl-C.
    let sandbox = with_fake(
        r#"has '"text"' || { serve | sed 's/"execute":true/"execute":false/'; exit; }
        has '
' || mkdir first || kill -INT $PPID
        sleep 100000"#,
    );
    let arguments = ["--mcpu=gfx900", "--jobs=1", "--time=1h", "--oracle", FAKE];
    let outcome = sandbox.run(&[&["fuzz", "--json"], &arguments[..]].concat());
    let title = outcome.exits(1).records()[0]["title"].to_string();
    assert!(title.contains("hangs"), "{title}");
}

#[test]
fn a_target_that_the_oracle_lacks_is_left_unchecked() {
    let sandbox = with_fake(r#"if has gfx900; then echo '{}'; else serve; fi"#);
    let outcome = fuzz_briefly(&sandbox, &["--mcpu=gfx900,gfx600", "--oracle", FAKE]).exits(3);
    let unchecked = outcome.summary()["unchecked"].to_string();
    assert!(unchecked.contains("does not know gfx900"), "{unchecked}");
    let llvm_mc = llvm::program("llvm-mc");
    let none = fuzz_briefly(&sandbox, &["--mcpu=cypress", "--oracle", &llvm_mc]).exits(2);
    assert!(none.stderr.contains("does not know cypress"));
}

#[test]
fn diff_fails_only_for_a_new_or_regressed_finding() {
    let sandbox = with_faulty_encoder();
    let lines = "; a comment\n\ns_nop 0\ns_mul_i32 s0, s1, s2\ns_mul_i32 s5, s6, 7\n";
    let first = diff(&sandbox, &[], lines).exits(1);
    assert_eq!(verdicts(&first), ["agree", "finding", "finding"]);
    let (records, again) = (
        first.records(),
        diff(&sandbox, &[], lines).exits(0).records(),
    );
    assert_eq!(
        (&records[1]["line"], &records[1]["new"]),
        (&json!(4), &json!(true))
    );
    assert_eq!(records[1]["finding"], records[2]["finding"]);
    assert_eq!(
        (&again[1]["finding"], &again[1]["new"]),
        (&records[1]["finding"], &json!(false))
    );

    sandbox.write("mended", "");
    assert_eq!(statuses_after_replay(&sandbox), ["fixed"]);
    std::fs::remove_file(sandbox.path("mended")).unwrap();
    assert_eq!(
        diff(&sandbox, &[], lines).exits(1).summary()["regressed"],
        1
    );
}

#[test]
fn diff_gives_the_weightiest_verdict_of_several_oracles() {
    let (sandbox, llvm_mc) = (with_faulty_encoder(), llvm::program("llvm-mc"));
    let outcome = diff(&sandbox, &["--oracle", &llvm_mc], "s_mul_i32 s0, s1, s2").exits(1);
    let record = &outcome.records()[0];
    assert_eq!(record["verdict"], "finding");
    assert_eq!(record["oracles"][FAKE]["finding"], record["finding"]);
    assert_eq!(record["oracles"][&llvm_mc]["verdict"], "agree");
}

#[test]
fn diff_takes_a_line_of_illegal_or_cut_off_bytes_for_one_case() {
    let lines = "0xd1,0x02,0x06,0x7e,0x44,0x33,0x22,0x11\n0x05,0xff,0x04,0x81\n0x00,0x00,0x80,0xbf";
    let records = diff(&with_fake("serve"), &[], lines).exits(0).records();
    let numbers = Vec::from_iter(records.iter().map(|record| &record["line"]));
    assert_eq!(numbers, [1, 2, 3]);
}

#[test]
fn diff_goes_on_after_a_line_that_it_cannot_read() {
    let outcome = diff(
        &with_fake("serve"),
        &[],
        "[0x00,0xzz]\n[]\n[0x00\ns_nop 0\n",
    )
    .exits(3);
    assert_eq!(
        verdicts(&outcome),
        ["unsupported", "unsupported", "unsupported", "agree"]
    );
    assert!(outcome.records()[0]["reason"].to_string().contains("0xzz"));
}
