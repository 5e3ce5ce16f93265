//! Other people's tools, each in a process that may crash, hang or print nonsense.
//!
//! A batch of requests gets a process of its own, so no input can spoil a later batch.

mod blame;
mod ending;
mod llc;
mod llvm_mc;
mod pipe;
mod process;
pub mod protocol;
mod stop;

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

pub use ending::Finished;
pub use llc::{Compiled, Llc};
pub use llvm_mc::{flags as llvm_mc_flags, replies_in};
pub use process::{Program, command_words};
pub use protocol::Execution;
pub use stop::{Stop, Stopped};

use crate::llvm_tools;
use crate::spec::Target;
use crate::state::Values;
use blame::Attempt;

/// One instruction.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Request {
    Assemble(String),
    Disassemble(Vec<u8>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply<T = Answer> {
    Accepted(T),
    /// Accepted, with a warning.
    SoftFail(T),
    Refused(String),
    /// This input alone ends the tool, or makes it print nonsense.
    Crashed(String),
    TimedOut,
    /// The tool does not do this job, which says nothing about the input.
    Unsupported(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answer {
    /// The instruction as the tool prints it.
    pub text: String,
    /// The tool's encoding of it, which need not be the bytes that it was given.
    pub bytes: Vec<u8>,
    /// How many of the given bytes it read. `None` for text, or if it is only known to be fewer
    /// than all.
    pub length: Option<usize>,
    /// It took a word for a symbol. The bytes that a linker would fill in are zero.
    pub has_fixup: bool,
}

/// What a tool can do on one target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Abilities {
    pub assemble: bool,
    pub disassemble: bool,
    pub execute: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    LlvmMc,
    JsonLines,
}

/// Any number of threads may ask at once.
pub struct Oracle {
    program: Program,
    dialect: Dialect,
    name: String,
    version: String,
    abilities: Mutex<HashMap<String, Abilities>>,
    /// For each target, the requests that have timed out. They cost too much to ask twice.
    hangs: Mutex<HashMap<String, HashSet<Request>>>,
}

impl Oracle {
    /// `command` is a program, or a program and its arguments, quoted as for a shell.
    pub fn open(command: &str) -> Result<Oracle> {
        Oracle::open_until(command, Stop::never())
    }

    /// Once `stop` is due, the running processes are killed and every call fails with [`Stopped`].
    pub fn open_until(command: &str, stop: Stop) -> Result<Oracle> {
        let open = || {
            let program = Program::new(command, stop)?;
            let (dialect, name, version) = identify(&program)?;
            anyhow::Ok(Oracle {
                program,
                dialect,
                name,
                version,
                abilities: Mutex::default(),
                hangs: Mutex::default(),
            })
        };
        open().with_context(|| format!("cannot use the oracle `{command}`"))
    }

    /// As the user gave it.
    pub fn command(&self) -> &str {
        self.program.command()
    }

    /// What it calls itself: `llvm-mc`, whatever the name of its file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Such as `22.1.8`.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// For how long at least one of its processes has been running.
    pub fn busy_time(&self) -> Duration {
        self.program.busy_time()
    }

    pub fn knows(&self, target: &Target) -> Result<bool> {
        Ok(self.abilities(target)? != Abilities::default())
    }

    pub fn abilities(&self, target: &Target) -> Result<Abilities> {
        let known = || self.abilities.lock().expect("no holder panics");
        if let Some(abilities) = known().get(&target.to_string()) {
            return Ok(*abilities);
        }
        let abilities = self.probe(target)?;
        known().insert(target.to_string(), abilities);
        Ok(abilities)
    }

    /// A reply for each request, in order. An error means that the tool is broken for any input.
    pub fn ask(&self, target: &Target, requests: &[Request]) -> Result<Vec<Reply>> {
        let abilities = self.abilities(target)?;
        let mut replies = vec![None; requests.len()];
        let (hangs, mut batches) = (self.hangs(target), Vec::new());
        let (mut texts, mut blocks) = (Vec::new(), Vec::new());
        for (index, request) in requests.iter().enumerate() {
            match request {
                _ if hangs.contains(request) => replies[index] = Some(Reply::TimedOut),
                Request::Assemble(_) if !abilities.assemble => {
                    replies[index] = Some(self.unable("assemble", target));
                }
                Request::Disassemble(_) if !abilities.disassemble => {
                    replies[index] = Some(self.unable("disassemble", target));
                }
                Request::Assemble(text) if !llvm_mc::is_plain(text) => batches.push(vec![index]),
                Request::Assemble(_) => texts.push(index),
                Request::Disassemble(_) => blocks.push(index),
            }
        }
        let attempt = |batch: &[usize]| {
            let batch: Vec<&Request> = batch.iter().map(|&index| &requests[index]).collect();
            match self.dialect {
                Dialect::LlvmMc => llvm_mc::attempt(&self.program, target, &batch),
                Dialect::JsonLines => protocol::translate(&self.program, target, &batch),
            }
        };
        batches.extend([texts, blocks]);
        let settled = self.settle(target, batches, &mut replies, &attempt);
        for (request, reply) in requests.iter().zip(&replies) {
            if *reply == Some(Reply::TimedOut) {
                let mut hangs = self.hangs.lock().expect("no holder panics");
                hangs
                    .entry(target.to_string())
                    .or_default()
                    .insert(request.clone());
            }
        }
        settled.map(|()| replies.into_iter().flatten().collect())
    }

    /// The requests that have timed out. [`Oracle::ask`] answers these even after a stop.
    pub fn hangs(&self, target: &Target) -> HashSet<Request> {
        let hangs = self.hangs.lock().expect("no holder panics");
        hangs.get(&target.to_string()).cloned().unwrap_or_default()
    }

    /// As [`Oracle::ask`], for an emulator.
    pub fn execute(&self, target: &Target, runs: &[Execution]) -> Result<Vec<Reply<Values>>> {
        if !self.abilities(target)?.execute {
            return Ok(vec![self.unable("execute", target); runs.len()]);
        }
        let attempt = |batch: &[usize]| {
            let batch: Vec<&Execution> = batch.iter().map(|&index| &runs[index]).collect();
            protocol::execute(&self.program, target, &batch)
        };
        let everything = (0..runs.len()).collect();
        let mut replies = vec![None; runs.len()];
        self.settle(target, vec![everything], &mut replies, &attempt)?;
        Ok(replies.into_iter().flatten().collect())
    }

    fn settle<T>(
        &self,
        target: &Target,
        batches: Vec<Vec<usize>>,
        replies: &mut [Option<Reply<T>>],
        attempt: &dyn Fn(&[usize]) -> Result<Attempt<T>>,
    ) -> Result<()> {
        let control = || self.probe(target).map(drop);
        let settle = |batch| blame::settle(batch, replies, attempt, &control);
        batches.into_iter().try_for_each(settle)
    }

    fn unable<T>(&self, job: &str, target: &Target) -> Reply<T> {
        Reply::Unsupported(format!("{self} cannot {job} for {target}"))
    }

    fn probe(&self, target: &Target) -> Result<Abilities> {
        let abilities = match self.dialect {
            Dialect::LlvmMc => llvm_mc::probe(&self.program, target),
            Dialect::JsonLines => protocol::probe(&self.program, target),
        };
        abilities.with_context(|| format!("the oracle `{}` is broken", self.command()))
    }
}

impl std::fmt::Display for Oracle {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} {}", self.name, self.version)
    }
}

/// By what the program does, since a wrapper or a local build may have any name.
fn identify(program: &Program) -> Result<(Dialect, String, String)> {
    let llvm_mc = |version: &str| Ok((Dialect::LlvmMc, "llvm-mc".to_owned(), version.to_owned()));
    let banner = program.run_briefly(&["--version"], b"")?;
    if banner.has_timed_out() {
        bail!("it does not answer `--version`");
    }
    if let Some(version) = llvm_tools::version_in(&banner.stdout) {
        return llvm_mc(version);
    }
    match protocol::greet(program)? {
        Ok(hello) => Ok((Dialect::JsonLines, hello.name, hello.version)),
        Err(_) if llvm_mc::assembles(program)? => llvm_mc("unknown"),
        Err(problem) => {
            bail!("it is not llvm-mc, and does not speak the JSON Lines protocol: {problem}")
        }
    }
}
