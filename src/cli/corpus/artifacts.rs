//! The part of `corpus import` that takes libFuzzer's artifacts.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use crate::campaign::{self, Harness};
use crate::cli::options::Global;
use crate::corpus::{Corpus, Novelty, Run, Tool};
use crate::input;
use crate::oracle::Oracle;

/// How libFuzzer starts the names of the files that it saves.
const PREFIXES: [&str; 6] = [
    "crash-",
    "timeout-",
    "oom-",
    "leak-",
    "slow-unit-",
    "minimized-from-",
];

#[derive(clap::Args)]
pub struct Options {
    /// Take every file as this fuzz target's [default: the one that its folder is named for]
    #[arg(long, value_enum, value_name = "NAME")]
    fuzz_target: Option<Harness>,
    /// The llvm-mc or other tool, for the artifacts of llvm_differential
    #[arg(long, value_name = "EXE")]
    oracle: Option<String>,
}

pub struct Importer<'a> {
    global: &'a Global,
    harness: Option<Harness>,
    oracle: Option<Oracle>,
    run: Run,
}

impl<'a> Importer<'a> {
    pub fn new(options: Options, global: &'a Global) -> Result<Self> {
        let oracle = options.oracle.as_deref().map(Oracle::open).transpose()?;
        Ok(Importer {
            global,
            harness: options.fuzz_target,
            run: campaign::start_run(&*global.spec()?, global.seed(), oracle.as_slice()),
            oracle,
        })
    }

    /// Those that may have saved the file: none if it is no artifact, and all if it has been moved.
    pub fn harnesses(&self, path: &Path) -> Vec<Harness> {
        let path = std::path::absolute(path).unwrap_or_default();
        let name_of = |path: &Path| Some(path.file_name()?.to_str()?.to_owned());
        let folder = path.parent().and_then(name_of).unwrap_or_default();
        let name = name_of(&path).unwrap_or_default();
        let is_saved = PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        let is_export = name.ends_with(".jsonl") || name.ends_with(".json");
        match (self.harness, Harness::from_str(&folder, false)) {
            (Some(harness), _) => vec![harness],
            _ if is_export || !is_saved => Vec::new(),
            (None, Ok(harness)) => vec![harness],
            (None, Err(_)) => (Harness::value_variants().iter().copied())
                .filter(|harness| *harness != Harness::LlvmDifferential || self.oracle.is_some())
                .collect(),
        }
    }

    /// The id of each finding that the artifact shows now.
    pub fn import(&self, path: &Path, corpus: &mut Corpus) -> Result<Vec<(String, Novelty)>> {
        let (bytes, spec) = (input::read_bytes(path)?, self.global.spec()?);
        let mut recorded = Vec::new();
        for harness in self.harnesses(path) {
            let needs_oracle = harness == Harness::LlvmDifferential;
            let oracle = self.oracle.as_ref().filter(|_| needs_oracle);
            let name = path.display();
            ensure!(oracle.is_some() == needs_oracle, "{name} needs --oracle");
            let mut findings = campaign::findings_of_artifact(&spec, harness, oracle, &bytes)
                .with_context(|| format!("cannot import {name}"))?;
            let tool = oracle.map_or(Tool::OWN, Tool::from);
            let filing = corpus.filing()?;
            findings.iter_mut().for_each(|it| filing.file(it, &tool));
            let novelties = corpus.record(&self.run, &tool, &findings)?;
            recorded.extend(findings.iter().map(|it| it.id()).zip(novelties));
        }
        Ok(recorded)
    }
}
