//! LLVM's tools, as the tests' outside reference.

use std::env;
use std::path::PathBuf;
use std::process::Command;

/// The newest installed version of a tool.
pub fn program(name: &str) -> String {
    let versioned = (14..=22).rev().map(|version| format!("{name}-{version}"));
    let runs = |program: &String| Command::new(program).arg("--version").output().is_ok();
    let newest = versioned.chain([name.to_owned()]).find(runs);
    newest.unwrap_or_else(|| panic!("this test needs {name}"))
}

/// The standard output of a tool, which must succeed.
pub fn tool(name: &str, arguments: &[&str]) -> Vec<u8> {
    let output = Command::new(program(name))
        .args(arguments)
        .output()
        .unwrap();
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{complaints}");
    output.stdout
}

/// Where the newest installed version keeps its tools, under their plain names.
pub fn folder() -> PathBuf {
    let (name, path) = (program("llvm-mc"), env::var_os("PATH").unwrap());
    let found = env::split_paths(&path).find_map(|folder| folder.join(&name).canonicalize().ok());
    found.unwrap().parent().unwrap().to_owned()
}
