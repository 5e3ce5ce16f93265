//! `--version`, `doctor` and `completions`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use serde_json::json;

use crate::llvm;
use crate::program::{Outcome, Sandbox, wavecheck};

/// With only the sandbox's `bin` on the PATH.
fn doctor(sandbox: &Sandbox, arguments: &[&str]) -> Outcome {
    let mut command = sandbox.command(&[&["doctor", "--json"], arguments].concat());
    Outcome::of(command.env("PATH", sandbox.path("bin"))).exits(0)
}

#[test]
fn the_version_names_the_spec_and_z3() {
    let sandbox = Sandbox::new();
    let built_in = doctor(&sandbox, &[]).summary();
    let version = wavecheck(&["--version"], "").exits(0).stdout;
    assert!(version.starts_with(concat!("wavecheck ", env!("CARGO_PKG_VERSION"), "\n")));
    let z3 = built_in["z3"].as_str().unwrap();
    assert!(z3::full_version().contains(z3) && version.contains(&format!("z3: {z3}\n")));
    assert!(version.contains(&format!("spec: {}\n", built_in["spec"].as_str().unwrap())));

    sandbox.edit_spec("targets.isa", "generation", "generation");
    let hash = || doctor(&sandbox, &["--spec", "spec"]).summary()["spec"].clone();
    assert_eq!(hash(), built_in["spec"]);
    sandbox.edit_spec("registers.isa", "107 vcc_hi", "107 vcc_high");
    assert_ne!(hash(), built_in["spec"]);
}

#[test]
fn doctor_tells_what_each_tool_can_check() {
    let sandbox = Sandbox::new();
    sandbox.write("bin/llvm-tblgen-99", "#!/bin/sh\nexit 1\n");
    let executable = fs::Permissions::from_mode(0o755);
    fs::set_permissions(sandbox.path("bin/llvm-tblgen-99"), executable).unwrap();
    for (tool, name) in [
        ("llvm-mc", "llvm-mc"),
        ("llvm-mc", "llvm-mc-1"),
        ("llc", "llc"),
    ] {
        symlink(llvm::folder().join(tool), sandbox.path("bin").join(name)).unwrap();
    }
    let outcome = doctor(&sandbox, &["--mcpu", "cypress,gfx600,gfx900"]);
    let [mc, llc, tblgen] = &outcome.records()[..] else {
        panic!("{}", outcome.stdout);
    };
    assert_eq!(mc["targets"], json!(["gfx600", "gfx900"]));
    assert_eq!(mc["assembles_only"], json!(["gfx600"]));
    assert_eq!(
        (&llc["tool"], &llc["targets"]),
        (&json!("llc"), &mc["targets"])
    );
    assert_eq!(tblgen["error"], "it gives no version of LLVM");
    assert_eq!(outcome.summary()["missing"], json!(["llvm-tblgen"]));
}

#[test]
fn bash_completes_an_option() {
    let script = wavecheck(&["completions", "bash"], "").exits(0).stdout;
    let attempt = "COMP_WORDS=(wavecheck prove --sha); COMP_CWORD=2
        _wavecheck wavecheck --sha prove; echo \"${COMPREPLY[@]}\"";
    let completed = Outcome::of(Command::new("bash").args(["-c", &(script + attempt)]));
    assert_eq!(completed.exits(0).stdout, "--shard\n");
}
