//! llc, from version 13 on.

use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::ending::{Failure, Finished, excerpt};
use super::{Program, Stop, llvm_mc};
use crate::llvm_tools;

/// llc prints nothing until it has finished.
const PATIENCE: Duration = Duration::from_secs(20);
const PATIENCE_FOR_BYTE: Duration = Duration::from_micros(100);

/// Any number of threads may compile at once.
pub struct Llc {
    program: Program,
    version: String,
    major: u32,
    patience: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Compiled {
    /// An object file, or the text of an assembly file.
    Object(Vec<u8>),
    /// It gave an error about the input or the flags.
    Refused(String),
    Crashed(String),
    TimedOut,
}

impl Llc {
    /// `command` is a program, or a program and its arguments, quoted as for a shell.
    pub fn new(command: &str, stop: Stop) -> Result<Llc> {
        let open = || {
            let program = Program::new(command, stop)?;
            let banner = program.run_briefly(&["--version"], b"")?.stdout;
            let version =
                llvm_tools::version_in(&banner).context("`--version` names no LLVM version")?;
            if banner.contains("Registered Targets") && !banner.contains("amdgcn") {
                bail!("it was built without the AMDGPU target");
            }
            let major = version
                .split('.')
                .next()
                .and_then(|major| major.parse().ok());
            Ok(Llc {
                major: major.with_context(|| format!("its version is `{version}`"))?,
                version: version.to_owned(),
                program,
                patience: PATIENCE,
            })
        };
        open().with_context(|| format!("cannot use `{command}` as llc"))
    }

    /// Whether the command is an llc, where it might be another tool.
    pub fn answers_to(command: &str) -> Result<bool> {
        let help = Program::new(command, Stop::never())?.run_briefly(&["--help"], b"")?;
        Ok(help.stdout.contains("llvm system compiler"))
    }

    /// How long it may take over next to no input.
    pub fn with_patience(self, patience: Duration) -> Llc {
        Llc { patience, ..self }
    }

    /// As the user gave it.
    pub fn command(&self) -> &str {
        self.program.command()
    }

    /// Such as `22.1.8`.
    pub fn version(&self) -> &str {
        &self.version
    }

    pub fn major(&self) -> u32 {
        self.major
    }

    pub fn compile(&self, ir: &str, flags: &[String]) -> Result<Compiled> {
        self.run(ir, flags, "-filetype=obj")
    }

    pub fn assembly(&self, ir: &str, flags: &[String]) -> Result<Compiled> {
        self.run(ir, flags, "-filetype=asm")
    }

    /// Those that `-opt-bisect-limit` counts, in order.
    pub fn optional_passes(&self, ir: &str, flags: &[String]) -> Result<Vec<String>> {
        let mut arguments: Vec<&str> = flags.iter().map(String::as_str).collect();
        arguments.extend(["-opt-bisect-limit=-1", "-filetype=null"]);
        let pass = |line: &str| {
            let (_, rest) = line
                .strip_prefix("BISECT: running pass (")?
                .split_once(") ")?;
            Some(excerpt(rest.split_once(" on ")?.0))
        };
        Ok(self
            .start(ir, &arguments)?
            .stderr
            .lines()
            .filter_map(pass)
            .collect())
    }

    fn start(&self, ir: &str, arguments: &[&str]) -> Result<Finished> {
        let patience = self.patience + PATIENCE_FOR_BYTE.mul_f64(ir.len() as f64);
        (self.program).run_within(arguments, ir.as_bytes(), patience, patience)
    }

    fn run(&self, ir: &str, flags: &[String], file_type: &str) -> Result<Compiled> {
        let directory = tempfile::tempdir().context("cannot make a directory for llc's output")?;
        let output = directory.path().join("output");
        let path = output.to_string_lossy();
        let mut arguments: Vec<&str> = flags.iter().map(String::as_str).collect();
        arguments.extend([file_type, "-o", &path]);
        Ok(match trouble(&self.start(ir, &arguments)?) {
            Some(trouble) => trouble,
            None => {
                Compiled::Object(std::fs::read(&output).with_context(|| {
                    format!("`{}` succeeded, but wrote no output", self.command())
                })?)
            }
        })
    }
}

impl std::fmt::Display for Llc {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "llc {}", self.version)
    }
}

fn trouble(finished: &Finished) -> Option<Compiled> {
    let lines = || finished.stderr.lines();
    // llc only warns of a processor or a feature that it does not know, and then uses another.
    if let Some(warning) = lines().find(|line| llvm_mc::is_unknown_target(line)) {
        return Some(Compiled::Refused(excerpt(warning)));
    }
    match finished.failure(&[0, 1]) {
        Some(Failure::TimedOut) => Some(Compiled::TimedOut),
        Some(Failure::Crashed(mut how)) => {
            let last = lines().rfind(|line| line.contains("Running pass '"));
            let mut quoted = last
                .unwrap_or_default()
                .split('\'')
                .skip(1)
                .step_by(2)
                .map(excerpt);
            how.extend(quoted.next().map(|pass| format!(", in the pass `{pass}`")));
            how.extend(
                quoted
                    .next()
                    .map(|unit| format!(" on `{}`", unit.trim_start_matches('@'))),
            );
            Some(Compiled::Crashed(how))
        }
        None => finished.failure(&[0]).map(|_| {
            let error = lines().find(|line| line.to_lowercase().contains("error"));
            Compiled::Refused(excerpt(error.or(lines().next()).unwrap_or("exit code 1")))
        }),
    }
}
