//! Oracles that misbehave, each a script around the real llvm-mc or around `wavecheck serve`.

use serde_json::{Value, json};

use crate::llvm;
use crate::program::{Outcome, Sandbox, wavecheck};

pub const FAKE: &str = "sh fake.sh";
/// The fake oracles fail on line 3.
const LINES: &str =
    "s_mov_b32 s1, s2\ns_nop 3\ns_mov_b32 s77, s2\n[0x01,0x03,0x00,0x7e]\ns_nop 4\n";

/// In `script`, `$input` is all that it was given, and `mc` and `serve` run the real tools on it.
pub fn with_fake(script: &str) -> Sandbox {
    let (sandbox, mc) = (Sandbox::new(), llvm::program("llvm-mc"));
    let wavecheck = env!("CARGO_BIN_EXE_wavecheck");
    let prelude = format!(
        r#"input=$(cat) arguments=$*
        mc() {{ printf '%s\n' "$input" | {mc} $arguments; }}
        serve() {{ printf '%s\n' "$input" | '{wavecheck}' serve "$@"; }}
        has() {{ case $input in *"$1"*) true ;; *) false ;; esac; }}"#
    );
    sandbox.write("fake.sh", format!("{prelude}\n{script}\n"));
    sandbox
}

fn diff(sandbox: &Sandbox, mcpu: &str, oracle: &str, lines: &str) -> Outcome {
    sandbox.run_with_input(
        &["diff", "--json", "--mcpu", mcpu, "--oracle", oracle],
        lines,
    )
}

pub fn verdicts(outcome: &Outcome) -> Vec<Value> {
    let records = outcome.records().into_iter();
    records.map(|record| record["verdict"].clone()).collect()
}

/// Gives what `corpus show` says of the finding.
#[track_caller]
fn blames_line_3(script: &str) -> String {
    let sandbox = with_fake(script);
    let outcome = diff(&sandbox, "gfx900", FAKE, LINES).exits(1);
    assert_eq!(
        verdicts(&outcome),
        ["agree", "agree", "finding", "agree", "agree"]
    );
    let record = &outcome.records()[2];
    assert_eq!(record["severity"], "high");
    let id = record["finding"].as_str().unwrap();
    sandbox.run(&["corpus", "show", id]).exits(0).stdout
}

#[track_caller]
fn is_broken(script: &str, message: &str) {
    let sandbox = with_fake(script);
    let outcome = diff(&sandbox, "gfx900", FAKE, LINES).exits(2);
    assert!(outcome.stderr.contains(message), "{}", outcome.stderr);
    let listed = sandbox.run(&["corpus", "list", "--json"]);
    assert!(!listed.stdout.contains("\"id\""), "{}", listed.stdout);
}

#[test]
fn a_crash_before_any_output_is_blamed_on_its_input() {
    assert!(blames_line_3("has s77 && kill -SEGV $$; mc").contains("SIGSEGV"));
}

#[test]
fn a_crash_after_all_output_is_blamed_on_its_input() {
    let shown = blames_line_3("mc; if has s77; then echo 'Assertion x failed' >&2; exit 134; fi");
    assert!(shown.contains("SIGABRT: Assertion x failed"), "{shown}");
}

#[test]
fn a_hang_is_blamed_on_its_input() {
    let shown = blames_line_3("has 's_mov_b32 s77, s2' && sleep 1000; mc");
    assert!(!shown.contains("crash"), "{shown}");
}

#[test]
fn garbage_for_one_input_is_blamed_on_it() {
    let shown = blames_line_3(r"if has s77; then printf 'zz\377\033[2J\n'; else mc; fi");
    assert!(shown.contains("unreadable output") && !shown.contains('\x1b'));
}

#[test]
fn endless_output_is_blamed_on_its_input() {
    assert!(blames_line_3("has s77 && exec yes; mc").contains("endless output"));
}

#[test]
fn a_server_that_crashes_or_drops_an_answer_is_blamed() {
    assert!(blames_line_3("has s77 && exit 3; serve").contains("exit code 3"));
    assert!(blames_line_3("serve | sed /s77/d").contains("no answer"));
}

#[test]
fn a_crash_that_does_not_repeat_is_no_finding() {
    let sandbox = with_fake("if has s77 && mkdir once; then kill -KILL $$; fi; mc");
    let outcome = diff(&sandbox, "gfx900", FAKE, LINES).exits(0);
    assert!(sandbox.path("once").exists());
    assert_eq!(verdicts(&outcome), ["agree"; 5]);
}

#[test]
fn an_oracle_that_never_works_is_an_error() {
    is_broken("echo hello", "is not llvm-mc");
    is_broken("kill -SEGV $$", "SIGSEGV");
    is_broken("echo 'LLVM version 22.0.0'", "is broken");
    is_broken(
        r#"echo '{"protocol":2,"name":"x","version":"1"}'"#,
        "version 2",
    );
    let missing = diff(&Sandbox::new(), "gfx900", "./no-such-tool", LINES).exits(2);
    assert!(missing.stderr.contains("cannot run ./no-such-tool"));
}

#[test]
fn an_oracle_that_breaks_midway_blames_nothing() {
    is_broken(
        "has s77 && touch dead; test -e dead && kill -SEGV $$; mc",
        "is broken",
    );
}

#[test]
fn an_unknown_processor_is_not_taken_for_another() {
    is_broken(
        "arguments=$(echo $arguments | sed s/gfx900/gfx9999/); mc",
        "does not know gfx900",
    );
}

#[test]
fn a_wrapper_may_have_any_name_no_version_and_a_file_for_input() {
    let mc = llvm::program("llvm-mc");
    let script =
        format!(r#"test "$1" = --version && exit 1; echo "$input" >in.$$; {mc} "$@" in.$$"#);
    let outcome = diff(&with_fake(&script), "gfx900", FAKE, LINES).exits(0);
    assert_eq!(verdicts(&outcome), ["agree"; 5]);
}

#[test]
fn bytes_are_unsupported_where_llvm_has_no_disassembler() {
    let as_older_versions = "{ mc 2>&1 >&3 | sed s/disassembly/Disassembly/ >&2; } 3>&1";
    for script in ["mc", as_older_versions] {
        let outcome = diff(&with_fake(script), "gfx600", FAKE, LINES).exits(3);
        assert_eq!(
            verdicts(&outcome),
            ["agree", "agree", "agree", "unsupported", "agree"]
        );
    }
}

#[test]
fn no_line_spoils_the_next() {
    let spoilers = [
        ".end",
        ".if 0",
        "s_nop 0 /* open",
        "s_mov_b32 s0, \"a",
        "s_mov_b32 s0,",
        "s_mov_b32 s0, (1",
    ];
    let lines: String = spoilers.map(|line| format!("{line}\ns_nop 7\n")).concat();
    let outcome = diff(&Sandbox::new(), "gfx900", &llvm::program("llvm-mc"), &lines);
    let records = outcome.records();
    assert_eq!(records.len(), 2 * spoilers.len());
    for pair in records.chunks(2) {
        assert_ne!(pair[0]["verdict"], "finding", "{}", pair[0]);
        assert_eq!(pair[1]["verdict"], "agree");
    }
}

#[test]
fn serve_gives_the_answers_in_the_manual() {
    let manual = include_str!("../../docs/oracles.md");
    let (_, example) = manual.split_once("$ wavecheck serve\n").unwrap();
    let lines: Vec<&str> = example.lines().take_while(|line| *line != "```").collect();
    let (questions, answers): (Vec<_>, Vec<_>) = lines.chunks(2).map(|p| (p[0], p[1])).unzip();
    let outcome = wavecheck(&["serve"], questions.join("\n")).exits(0);
    let given: Vec<&str> = outcome.stdout.lines().collect();
    assert!(given[0].starts_with(r#"{"protocol":1,"name":"wavecheck","version":""#));
    assert_eq!(given[1..], answers[1..]);
}

#[test]
fn serve_answers_every_bad_question() {
    let questions = [
        json!({ "op": "dance" }),
        json!({ "op": "assemble", "mcpu": "gfx9999", "text": "s_nop 0" }),
        json!({ "op": "assemble", "mcpu": "gfx900", "text": "s_dance" }),
        json!({ "op": "disassemble", "mcpu": "gfx900", "bytes": "00" }),
        json!({ "op": "execute", "mcpu": "gfx900", "code": "", "init": { "scc": 2 }, "read": [] }),
    ];
    let outcome = wavecheck(&["serve"], questions.map(|q| format!("{q}\n")).concat()).exits(0);
    let status = |line| serde_json::from_str::<Value>(line).unwrap()["status"].clone();
    let statuses: Vec<Value> = outcome.stdout.lines().map(status).collect();
    assert_eq!(
        statuses,
        [
            "unsupported",
            "unsupported",
            "refused",
            "refused",
            "refused"
        ]
    );
}
