//! `fuzz --llc`, and what `corpus` does with its findings. The faults are planted in wrappers.

use std::process::Command;

use serde_json::Value;

use crate::llvm;
use crate::program::{Outcome, Sandbox};

const SOUND: &str = "";
const WRONG_XOR: &str = "sed -i 's/= xor /= or /' $f";
const CRASH_ON_ASHR: &str = "grep -q '= ashr' $f && kill -SEGV $$";
const XOR: &str = "define i32 @mix(i32 %a, i32 %b) {
  %sum = add i32 %a, 7
  %both = xor i32 %sum, %b
  %twice = shl i32 %both, 1
  ret i32 %twice
}";

/// An llc of this version, which first runs `fault` on the file `$f` of its input.
fn llc(sandbox: &Sandbox, version: &str, fault: &str) -> String {
    let (name, real) = (format!("llc {version}"), llvm::program("llc"));
    let script = format!(
        "case $1 in --version) echo 'LLVM version {version}'; exit;; --help) exec {real} --help;; esac\n\
         f=$(mktemp -p .); cat > $f\n{fault}\nexec {real} \"$@\" < $f\n"
    );
    sandbox.write(&name, script);
    format!("sh '{name}'")
}

/// One batch, of plain functions, on which llc itself makes no mistake.
fn hunt(sandbox: &Sandbox, llc: &str, more: &[&str]) -> Outcome {
    let arguments = [
        "fuzz",
        "--json",
        "--plain",
        "--convention",
        "function",
        "--mcpu",
        "gfx900",
        "--time",
        "0",
        "--seed",
        "3",
        "--llc",
        llc,
    ];
    sandbox.run(&[&arguments, more].concat())
}

fn findings(sandbox: &Sandbox) -> Vec<Value> {
    sandbox
        .run(&["corpus", "show", "--json"])
        .exits(0)
        .records()
}

/// A corpus that holds one miscompile, from `validate`.
fn with_miscompile() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let faulty = llc(&sandbox, "19.0.0", WRONG_XOR);
    sandbox
        .run_with_input(
            &["validate", "--llc", &faulty, "--", "-mcpu=gfx900", "-O1"],
            XOR,
        )
        .exits(1);
    let id = findings(&sandbox)[0]["id"].as_str().unwrap().to_owned();
    (sandbox, id)
}

fn shell(sandbox: &Sandbox, script: &str) -> Outcome {
    Outcome::of(
        Command::new("sh")
            .args(["-c", script])
            .current_dir(sandbox.path("")),
    )
}

#[test]
fn a_sound_llc_gives_no_finding() {
    let summary = hunt(&Sandbox::new(), &llvm::program("llc"), &[])
        .exits(0)
        .summary();
    assert_eq!(
        (&summary["cases"], &summary["unsupported"]),
        (&48.into(), &0.into())
    );
}

#[test]
fn a_miscompile_is_shrunk_and_then_known_fixed_and_regressed() {
    let sandbox = Sandbox::new();
    let faulty = llc(&sandbox, "19.0.0", WRONG_XOR);
    let summary = hunt(&sandbox, &faulty, &[]).exits(1).summary();
    assert!(
        summary["refuted"].as_u64() > summary["new"].as_u64(),
        "{summary}"
    );
    let found = findings(&sandbox);
    let logic = found
        .iter()
        .find(|it| it["title"] == "SelectionDAG miscompiles logic")
        .unwrap();
    let ir = logic["case"]["ir"].as_str().unwrap();
    assert!(ir.contains("xor") && ir.matches(" = ").count() == 1, "{ir}");

    let sound = llc(&sandbox, "20.0.0", SOUND);
    assert_eq!(
        hunt(&sandbox, &sound, &[]).exits(0).summary()["fixed"],
        found.len()
    );
    let again = llc(&sandbox, "21.0.0", WRONG_XOR);
    let replayed = sandbox
        .run(&["corpus", "replay", "--json", "--llc", &again])
        .exits(1);
    assert_eq!(replayed.summary()["fails"], found.len());
}

#[test]
fn a_crash_is_blamed_on_its_function_and_the_rest_are_still_checked() {
    let sandbox = Sandbox::new();
    let summary = hunt(&sandbox, &llc(&sandbox, "19.0.0", CRASH_ON_ASHR), &[])
        .exits(1)
        .summary();
    assert!(
        (1..48).contains(&summary["crashed"].as_u64().unwrap()),
        "{summary}"
    );
    let [crash] = &findings(&sandbox)[..] else {
        panic!("{summary}");
    };
    assert_eq!(
        (&crash["kind"], &crash["title"]),
        (&"llc-crash".into(), &"llc crashes: SIGSEGV".into())
    );
    let ir = crash["case"]["ir"].as_str().unwrap();
    assert!(
        ir.contains("ashr") && ir.matches(" = ").count() == 1,
        "{ir}"
    );
    let sound = llc(&sandbox, "20.0.0", SOUND);
    sandbox.run(&["corpus", "replay", "--llc", &sound]).exits(0);
}

#[test]
fn a_seed_repeats_its_functions() {
    let emit = |seed| {
        let arguments = [
            "fuzz",
            "--llc",
            &llvm::program("llc"),
            "--mcpu",
            "gfx1100",
            "--emit-ir",
            "20",
            "--seed",
            seed,
        ];
        Sandbox::new().run(&arguments).exits(0).stdout
    };
    assert_eq!(emit("1").matches("define").count(), 20);
    assert!(emit("1") == emit("1") && emit("1") != emit("2"));
}

#[test]
fn a_tool_that_cannot_do_the_job_is_an_error() {
    let sandbox = Sandbox::new();
    let complaint = |llc| {
        sandbox
            .run(&["fuzz", "--llc", llc, "--mcpu", "gfx1200", "--time", "0"])
            .exits(2)
            .stderr
    };
    assert!(complaint("no-such-llc").contains("cannot use `no-such-llc` as llc"));
    assert!(complaint("llc-13").contains("not a recognized processor"));
}

#[test]
fn validate_stores_the_smallest_function_with_the_plainest_flags() {
    let (sandbox, _) = with_miscompile();
    let case = &findings(&sandbox)[0]["case"];
    assert_eq!(
        case["flags"],
        serde_json::json!(["-mtriple=amdgcn--", "-mcpu=gfx900"])
    );
    assert_eq!(
        case["ir"].as_str().unwrap().matches(" = ").count(),
        1,
        "{case}"
    );
    sandbox.run(&["corpus", "replay"]).exits(3);
}

#[test]
fn bisect_shows_where_a_miscompile_came_and_went() {
    let (sandbox, id) = with_miscompile();
    let [new, old, faulty] = [("22.0.0", SOUND), ("14.0.0", SOUND), ("19.0.0", WRONG_XOR)]
        .map(|(version, fault)| llc(&sandbox, version, fault));
    for option in ["--llc", "--oracle"] {
        let printed = sandbox
            .run(&["corpus", "bisect", &id, option, &new, &old, &faulty])
            .exits(0)
            .stdout;
        assert_eq!(
            Vec::from_iter(printed.lines().skip(1)),
            [
                "  llc 14.0.0  passes",
                "  llc 19.0.0  fails   <- introduced",
                "  llc 22.0.0  passes  <- fixed"
            ]
        );
    }
}

#[test]
fn exports_show_the_fault_with_llvm_alone() {
    let (sandbox, id) = with_miscompile();
    let export = |format| {
        sandbox
            .run(&["corpus", "export", &id, "--format", format])
            .exits(0)
            .stdout
    };
    // The smallest function is `x ^ x`, for which a sound llc would clear v0.
    let code = shell(&sandbox, &export("llc")).exits(0).stdout;
    assert!(
        code.contains("s_setpc") && !code.contains("v0, 0"),
        "{code}"
    );
    assert!(export("issue").contains("| llc -mtriple=amdgcn-- -mcpu=gfx900"));

    let test = export("lit");
    sandbox.write("test.ll", &test);
    let line = test
        .lines()
        .next()
        .unwrap()
        .strip_prefix("; RUN: llc")
        .unwrap();
    let (line, tools) = (
        line.replace("%s", "test.ll").replace("%t", "out.s"),
        llvm::folder(),
    );
    for (version, fault, code) in [("19.0.0", WRONG_XOR, 1), ("20.0.0", SOUND, 0)] {
        let llc = llc(&sandbox, version, fault);
        shell(
            &sandbox,
            &format!("PATH={}:$PATH; {llc} {line}", tools.display()),
        )
        .exits(code);
    }

    sandbox.run(&["corpus", "report"]).exits(0);
    let page = std::fs::read_to_string(sandbox.path("findings.html")).unwrap();
    assert!(page.contains("= xor i32") && page.contains("s_setpc"));
}

#[test]
fn an_imported_finding_cannot_give_llc_any_flag_it_likes() {
    let (sandbox, _) = with_miscompile();
    let export = sandbox.run(&["corpus", "export"]).exits(0).stdout;
    let other = Sandbox::new();
    other.write(
        "theirs.jsonl",
        export.replace("\"-mcpu=gfx900\"", "\"-mcpu=gfx900\",\"-stats\""),
    );
    other.run(&["corpus", "import", "theirs.jsonl"]).exits(0);
    let replayed = other
        .run(&["corpus", "replay", "--llc", &llvm::program("llc")])
        .exits(3);
    assert!(
        replayed.stdout.contains("is not given the flag `-stats`"),
        "{replayed:?}"
    );
}
