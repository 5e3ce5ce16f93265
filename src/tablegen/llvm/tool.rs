//! Runs `llvm-tblgen`.

use std::io::{BufReader, Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use super::records::Records;
use crate::{input, llvm_tools};

pub fn run(tblgen: Option<&Path>, file: &Path, include_folders: &[&Path]) -> Result<Records> {
    let tblgen = match tblgen {
        Some(given) => given.to_owned(),
        None => llvm_tools::newest("llvm-tblgen").context(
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
