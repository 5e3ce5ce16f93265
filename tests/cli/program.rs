//! Runs the binary, each time in a folder of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub struct Sandbox(TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// A file of the project, by its path from the root.
pub fn project_file(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// For a command that needs no file but its standard input.
pub fn wavecheck(arguments: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    Sandbox::new().run_with_input(arguments, input)
}

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Copies the spec to `spec/` here, and replaces the first `old` in one of its files.
    pub fn edit_spec(&self, file: &str, old: &str, new: &str) {
        let source = project_file("spec");
        if !self.path("spec").exists() {
            for entry in walkdir::WalkDir::new(&source)
                .into_iter()
                .map(Result::unwrap)
            {
                if entry.file_type().is_file() {
                    let name = Path::new("spec").join(entry.path().strip_prefix(&source).unwrap());
                    self.write(name.to_str().unwrap(), fs::read(entry.path()).unwrap());
                }
            }
        }
        let path = self.path("spec").join(file);
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.contains(old), "{file} has no `{old}`");
        fs::write(path, text.replacen(old, new, 1)).unwrap();
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wavecheck"));
        command.args(arguments).current_dir(self.0.path());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.run_with_input(arguments, "")
    }

    pub fn run_with_input(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Outcome {
        self.write(".stdin", input);
        let stdin = fs::File::open(self.path(".stdin")).unwrap();
        Outcome::of(self.command(arguments).stdin(stdin))
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Outcome {
        let output = command.output().unwrap();
        Outcome {
            code: output.status.code().expect("no signal"),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Outcome {
        assert_eq!(self.code, code, "{}\n{}", self.stdout, self.stderr);
        self
    }

    /// The JSON records before the summary.
    pub fn records(&self) -> Vec<Value> {
        let mut lines = self.json_lines();
        assert!(lines.pop().unwrap().get("summary").is_some());
        lines
    }

    /// The bytes of all the records, one after another.
    pub fn code_hex(&self) -> String {
        let records = self.records();
        records
            .iter()
            .map(|record| record["bytes"].as_str().unwrap())
            .collect()
    }

    pub fn summary(&self) -> Value {
        self.json_lines().pop().unwrap()["summary"].clone()
    }

    fn json_lines(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}
