//! What `corpus export` writes is run: in a shell, and under lit and FileCheck.

use std::fs;
use std::process::{Command, Output};

use super::{AWKWARD, CLAMPED, DROP_CLAMP, with_finding};
use crate::llvm;
use crate::program::Sandbox;

const CLAMPED_BYTES: &str = "[0x00,0x80,0x01,0xd1,0x01,0x05,0x02,0x00]";

fn shell(sandbox: &Sandbox, script: &str) -> Output {
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).current_dir(sandbox.path(""));
    shell.output().unwrap()
}

/// Of the tests in `tests/`, with this command for llvm-mc. It starts with the first's verdict.
fn lit(sandbox: &Sandbox, llvm_mc: &str) -> String {
    let tools = llvm::folder();
    let configuration = format!(
        "import lit.formats\n\
         config.name = 'exported'\n\
         config.suffixes = ['.s', '.txt']\n\
         config.excludes = ['.lit_test_times.txt']\n\
         config.test_format = lit.formats.ShTest()\n\
         config.environment['PATH'] = {tools:?} + ':' + config.environment['PATH']\n\
         config.substitutions = [('llvm-mc', {llvm_mc:?})]\n"
    );
    sandbox.write("tests/lit.cfg", configuration);
    let places = [tools.join("lit"), tools.join("../build/utils/lit/lit.py")];
    let lit = places.iter().find(|path| path.exists());
    let output = Command::new("python3")
        .arg(lit.expect("this test needs lit"))
        .args(["--verbose".as_ref(), sandbox.path("tests").as_os_str()])
        .output()
        .unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    let after_heading = printed.split_once("workers --\n");
    after_heading.expect("lit runs").1.to_owned()
}

#[test]
fn a_lit_test_fails_on_the_faulty_llvm_and_passes_on_a_sound_one() {
    for (fault, line) in [
        ([DROP_CLAMP, ""], CLAMPED),
        (["s/ clamp/ clomp/", ""], CLAMPED),
        (["s/v0, s1, s2/v0, s1, s1/", ""], "v_add_f32_e64 v0, s1, s2"),
        (["", DROP_CLAMP], CLAMPED_BYTES),
        (["s/0x01,0xd1/0xff,0xff/", ""], CLAMPED_BYTES),
        (
            ["s/0xff,0xff,0xff,0xff/0x00,0x00,0x80,0xbf/", ""],
            "[0xff,0xff,0xff,0xff]",
        ),
    ] {
        let sandbox = Sandbox::new();
        let faulty = sandbox.llvm_mc("faulty", "19.0.0", fault);
        sandbox.find(&faulty, line);
        let arguments = ["export", "--format", "lit", "--output", "tests"];
        sandbox.corpus(&arguments).exits(0);
        let on_faulty = lit(&sandbox, &faulty);
        assert!(on_faulty.starts_with("FAIL"), "{fault:?}: {on_faulty}");
        let on_sound = lit(&sandbox, &llvm::program("llvm-mc"));
        assert!(on_sound.starts_with("PASS"), "{fault:?}: {on_sound}");
    }
}

#[test]
fn an_llvm_mc_line_shows_the_fault() {
    for (fault, line) in [
        ([DROP_CLAMP, ""], CLAMPED),
        (["", DROP_CLAMP], CLAMPED_BYTES),
    ] {
        let sandbox = Sandbox::new();
        let id = sandbox.find(&sandbox.llvm_mc("faulty", "19.0.0", fault), line);
        let line = sandbox.corpus(&["export", "--format", "llvm-mc"]).stdout;
        assert_eq!(line.lines().count(), 1);
        let printed = String::from_utf8(shell(&sandbox, &line).stdout).unwrap();
        let evidence = &sandbox.shown(&id)["evidence"];
        let text = evidence["actual"]["text"].as_str().unwrap();
        assert!(printed.contains(text) && !printed.contains("clamp"));
        assert!(evidence["expected"].to_string().contains("clamp"));
    }
}

#[test]
fn stored_text_is_never_a_command() {
    let (sandbox, id) = with_finding();
    let oops = sandbox.path("oops");
    let directives = format!("\n// RUN: touch {}\n// CHECK: nothing", oops.display());
    let text = format!("{CLAMPED} ; {AWKWARD}{directives}");
    let mut finding = sandbox.shown(&id);
    let witness = &mut finding["witnesses"][0];
    witness["title"] = format!("{AWKWARD}\ntouch oops{directives}").into();
    witness["case"]["input"]["text"] = text.as_str().into();
    witness["tool"]["command"] = "sh -c 'cat >seen' ; touch oops".into();
    let id = sandbox.import_as("awkward", finding);

    let lines = sandbox.corpus(&["export", "--format", "llvm-mc"]).exits(0);
    shell(&sandbox, &lines.stdout);
    let seen = fs::read_to_string(sandbox.path("seen")).unwrap();
    assert_eq!(seen, format!("{text}\n"));
    sandbox.corpus(&["export", &id, "--format", "lit", "--output", "tests"]);
    assert!(lit(&sandbox, &llvm::program("llvm-mc")).contains("exported ::"));
    assert!(!oops.exists());
}

#[test]
fn an_issue_draft_has_the_reproducer_and_the_versions() {
    let (sandbox, _) = with_finding();
    let draft = sandbox.corpus(&["export", "--format", "issue"]).exits(0);
    for part in [
        "# [AMDGPU] ",
        "clamp' | llvm-mc -triple=amdgcn -mcpu=gfx900 -show-encoding\n",
        "- Versions: open on llvm-mc 19.0.0\n",
    ] {
        assert!(draft.stdout.contains(part), "{}", draft.stdout);
    }
}
