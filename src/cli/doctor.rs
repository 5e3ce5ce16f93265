//! `wavecheck doctor` and `--version`: what this installation has to work with.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;

use super::options::Global;
use super::oracles::stop_at;
use super::{Output, Status, warn_if_z3_is_unsupported};
use crate::oracle::{Oracle, Program, Stop};
use crate::spec::{Spec, Target};
use crate::{interp, llvm_tools, smt};

/// Each with the options that take it.
const TOOLS: [(&str, &str); 3] = [
    ("llvm-mc", "fuzz --oracle and diff"),
    ("llc", "validate and fuzz --llc"),
    ("llvm-tblgen", "prove --llvm"),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// The processors to ask about [default: one of each generation]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    mcpu: Vec<String>,
}

#[derive(Default, Serialize)]
struct Examination<'a> {
    version: String,
    targets: Vec<&'a str>,
    /// Those of the targets for which it cannot disassemble.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    assembles_only: Vec<&'a str>,
}

pub fn print_version() -> Result<Status> {
    let mut output = Output::new(false);
    print_versions(&Spec::embedded(), &mut output)?;
    output.flush()?;
    Ok(Status::Clean)
}

fn print_versions(spec: &Spec, output: &mut Output) -> Result<()> {
    output.line(format_args!("wavecheck {}", env!("CARGO_PKG_VERSION")))?;
    output.line(format_args!("spec: {}", spec.hash()))?;
    output.line(format_args!("z3: {}", smt::version()))?;
    let level = interp::vector_instructions();
    Ok(output.line(format_args!("vector instructions: {level}"))?)
}

pub fn run(arguments: Arguments, global: &Global, output: &mut Output) -> Result<Status> {
    warn_if_z3_is_unsupported();
    let (spec, stop) = (global.spec()?, stop_at(None)?);
    let mut names = Vec::from_iter(arguments.mcpu.iter().map(String::as_str));
    if names.is_empty() {
        names = spec.representative_processors();
    }
    let targets = names.iter().map(|name| spec.target(name, ""));
    let targets: Vec<Target> = targets.collect::<Result<_>>()?;
    print_versions(&spec, output)?;

    let (mut working, mut missing) = (0, Vec::new());
    for (tool, uses) in TOOLS {
        output.line(format_args!("\n{tool}, for {uses}"))?;
        let (mut paths, mut seen) = (llvm_tools::all(tool), BTreeSet::new());
        paths.retain(|path| path.canonicalize().is_ok_and(|file| seen.insert(file)));
        let examine = |path: &_| examine(tool, Path::new(path), &targets, &stop);
        let examinations: Vec<_> = paths.par_iter().map(examine).collect();
        let count = examinations.iter().flatten().count();
        for (path, examination) in paths.iter().zip(examinations) {
            report(tool, path, examination, output)?;
        }
        working += count;
        if count == 0 {
            output.line("  none that works is on the PATH")?;
            missing.push(tool);
        }
    }
    output.summary(json!({
        "version": env!("CARGO_PKG_VERSION"), "spec": spec.hash(), "z3": smt::version(),
        "z3_supported": smt::is_supported(), "tools": working, "missing": missing,
    }))?;
    Ok(Status::Clean)
}

fn examine<'a>(
    tool: &str,
    path: &Path,
    targets: &'a [Target],
    stop: &Stop,
) -> Result<Examination<'a>> {
    let command = path.to_str().context("its path is not UTF-8")?;
    let program = Program::new(command, stop.clone())?;
    let banner = program.run_briefly(&["--version"], b"")?.stdout;
    let version = llvm_tools::version_in(&banner).context("it gives no version of LLVM")?;
    let mut found = Examination {
        version: version.to_owned(),
        ..Examination::default()
    };
    match tool {
        "llvm-mc" => {
            let oracle = Oracle::open_until(command, stop.clone())?;
            for target in targets {
                let (can, name) = (oracle.abilities(target)?, target.processor.as_str());
                found.targets.extend(can.assemble.then_some(name));
                let is_one_way = can.assemble && !can.disassemble;
                found.assembles_only.extend(is_one_way.then_some(name));
            }
        }
        "llc" => {
            let help = program.run_briefly(&["-mtriple=amdgcn", "-mcpu=help"], b"")?;
            let listed = Vec::from_iter(help.stderr.split_whitespace());
            let names = targets.iter().map(|target| target.processor.as_str());
            found.targets = names.filter(|name| listed.contains(name)).collect();
        }
        // The targets are the tree's.
        _ => {}
    }
    Ok(found)
}

fn report(
    tool: &str,
    path: &Path,
    examination: Result<Examination<'_>>,
    output: &mut Output,
) -> Result<()> {
    let path = path.to_string_lossy();
    let (mut record, text) = match examination {
        Ok(found) => (json!(found), found.to_string()),
        Err(error) => {
            let error = format!("{error:#}");
            (json!({ "error": error }), format!("broken: {error}"))
        }
    };
    (record["tool"], record["path"]) = (json!(tool), json!(path));
    output.record(record)?;
    Ok(output.line(format_args!("  {path}  {text}"))?)
}

impl std::fmt::Display for Examination<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.version)?;
        if !self.targets.is_empty() {
            write!(out, "\n    {}", self.targets.join(" "))?;
        }
        if !self.assembles_only.is_empty() {
            write!(
                out,
                "\n    only assembles {}",
                self.assembles_only.join(" ")
            )?;
        }
        Ok(())
    }
}
