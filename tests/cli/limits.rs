//! Input that is too large or too deep, and output that nobody reads.

use std::fs::File;
use std::process::{Command, Stdio};

use crate::program::{Outcome, Sandbox, project_file};

/// With 2 GB of address space.
fn capped(sandbox: &Sandbox, line: &str) -> Outcome {
    let script = format!("ulimit -v 2000000 && exec \"$0\" --jobs 2 {line}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_wavecheck")]);
    Outcome::of(shell.current_dir(sandbox.path("")))
}

#[track_caller]
fn assert_refused(sandbox: &Sandbox, line: &str, code: i32, cause: &str) {
    let outcome = capped(sandbox, line).exits(code);
    assert!(outcome.stderr.contains(cause), "{line}: {}", outcome.stderr);
}

#[test]
fn a_file_past_a_limit_is_refused() {
    let sandbox = Sandbox::new();
    File::create(sandbox.path("huge"))
        .unwrap()
        .set_len(3 << 30)
        .unwrap();
    sandbox.write("long", "\n".to_owned() + &"a".repeat((16 << 20) + 1));
    sandbox.write("many", "\n".repeat(10_000_001));
    for (line, cause) in [
        ("disasm huge", "huge: it is over the limit of 1024 MiB"),
        ("prove huge", "huge: it is over the limit of 256 MiB"),
        (
            "corpus import </dev/zero",
            "input: it is over the limit of 256 MiB",
        ),
        ("serve </dev/zero", "a line is over the limit of 16 MiB"),
        ("run --vectors long", "line 2 is over the limit of 16 MiB"),
        ("asm --mcpu gfx900 many", "the limit of 10000000 lines"),
    ] {
        assert_refused(&sandbox, line, 2, cause);
    }
}

#[test]
fn a_launch_that_does_not_fit_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k",
        include_bytes!("../../src/campaign/formats/samples/kernel.bundle"),
    );
    for (grid, bytes, cause) in [
        ("4000000000,2", 4u64, "at most 4294967295 work-items"),
        ("1", 5 << 30, "over 4 GiB"),
        ("1", 3 << 30, "more than this process may have"),
    ] {
        let line =
            format!("run k --kernel k --grid {grid} --block 1 --arg out:{bytes}:o --arg u32:1");
        assert_refused(&sandbox, &line, 2, cause);
    }
}

#[test]
fn deep_nesting_is_refused() {
    let (sandbox, deep) = (Sandbox::new(), |open: &str| open.repeat(100_000));
    sandbox.write("a.s", format!("s_mov_b32 s0, {}1", deep("(")));
    assert_refused(&sandbox, "asm --mcpu gfx900 a.s", 1, "deep");
    let rule = format!("rule a\ntarget gfx900\nmatch {}", deep("(not "));
    sandbox.write("nest.rules", rule);
    assert_refused(&sandbox, "prove nest.rules", 2, "deep");
    sandbox.write("nest.jsonl", deep("["));
    assert_refused(&sandbox, "corpus import nest.jsonl", 2, "recursion limit");
    sandbox.write("spec/a.isa", format!("feature a\n  on {}", deep("(")));
    assert_refused(
        &sandbox,
        "coverage --mcpu gfx900 --spec spec",
        2,
        "at most 200",
    );
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let sandbox = Sandbox::new();
    sandbox.write("a.s", "s_nop 0\n");
    let rules = project_file("tests/data/rules/vacuous/never.rules");
    for arguments in [
        &["asm", "--mcpu", "gfx900", "a.s"][..],
        &["coverage", "--mcpu", "cayman", "--json"],
        &["explain", "--mcpu", "gfx900", "s_nop"],
        &["prove", &rules],
        &["completions", "zsh"],
        &["--version"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let outcome = Outcome::of(sandbox.command(arguments).stdout(Stdio::from(writer)));
        assert_eq!((outcome.code, &*outcome.stderr), (2, ""), "{arguments:?}");
    }
}
