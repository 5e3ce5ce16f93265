//! LLVM's tools, as the tests' outside reference.

use std::process::Command;

/// The standard output of the newest installed version of a tool, which must succeed.
pub fn tool(name: &str, arguments: &[&str]) -> Vec<u8> {
    let versioned = (14..=22).rev().map(|version| format!("{name}-{version}"));
    let run = |program: String| Command::new(program).args(arguments).output().ok();
    let output = versioned.chain([name.to_owned()]).find_map(run);
    let output = output.unwrap_or_else(|| panic!("this test needs {name}"));
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{complaints}");
    output.stdout
}
