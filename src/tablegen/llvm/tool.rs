//! Runs `llvm-tblgen`.

use std::io::{BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use super::records::Records;
use crate::input;

pub fn run(tblgen: Option<&Path>, file: &Path, include_folders: &[&Path]) -> Result<Records> {
    let tblgen = match tblgen {
        Some(given) => given.to_owned(),
        None => newest_on_path().context(
            "no llvm-tblgen is on the PATH: install LLVM's tools, or name one with --tblgen",
        )?,
    };
    let tool = tblgen.display();
    // A file, because a second pipe could fill up while the first is being read.
    let mut messages = tempfile::tempfile().context("cannot make a temporary file")?;
    let mut command = Command::new(&tblgen);
    command.arg("--print-detailed-records").arg(file);
    for folder in include_folders {
        command.arg("-I").arg(folder);
    }
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(messages.try_clone()?)
        .spawn()
        .with_context(|| format!("cannot run {tool}"))?;
    let output = child.stdout.take().expect("the output is piped");
    let records = Records::read(BufReader::with_capacity(1 << 16, output));
    let status = child.wait()?;
    let records = records.with_context(|| format!("cannot read the output of {tool}"))?;
    if !status.success() {
        let mut words = Vec::new();
        messages.rewind()?;
        messages.take(4000).read_to_end(&mut words)?;
        bail!(
            "{tool} failed on {} ({status}). A tree needs an llvm-tblgen at least as new as itself.\n{}",
            file.display(),
            input::decode(&words).trim_end()
        );
    }
    records.with_context(|| format!("{tool} printed no records: is it llvm-tblgen?"))
}

fn newest_on_path() -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    let entries = std::env::split_paths(&path).filter_map(|folder| folder.read_dir().ok());
    let versions = entries.flatten().flatten().filter_map(|entry| {
        let version = match entry.file_name().to_str()?.strip_prefix("llvm-tblgen")? {
            "" => major_version(&entry.path()).unwrap_or(0),
            suffix => suffix.strip_prefix('-')?.parse().ok()?,
        };
        Some((version, entry.path()))
    });
    // Of equals, the first on the PATH.
    let (_, newest) = versions.min_by_key(|(version, _)| std::cmp::Reverse(*version))?;
    Some(newest)
}

fn major_version(tool: &Path) -> Option<u32> {
    let output = Command::new(tool).arg("--version").output().ok()?;
    let text = input::decode(&output.stdout);
    text.split_once("LLVM version ")?
        .1
        .split('.')
        .next()?
        .parse()
        .ok()
}
