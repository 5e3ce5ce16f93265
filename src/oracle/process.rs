//! Runs a tool once, within limits of time and output.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, kill_process_group, setrlimit};

use super::ending::{Ending, Finished};
use super::pipe::{Pipe, wait_for_any};
use super::{Stop, Stopped};
use crate::input;

/// For `--version` and probes, which may have to load a large build from a cold disk.
const START_UP_PATIENCE: Duration = Duration::from_secs(10);
/// A batch that falls silent is only split up, so a mistake costs little.
const BATCH_PATIENCE: Duration = Duration::from_millis(500);
/// A single request that falls silent becomes a finding.
const SINGLE_PATIENCE: Duration = Duration::from_secs(3);
/// Both are longer by this many of the tool's start-ups, for debug builds and busy machines.
const START_UPS_OF_PATIENCE: u32 = 10;
/// For a tool that keeps printing.
const TIME_FOR_REQUEST: Duration = Duration::from_millis(10);
const OUTPUT_FOR_RUN: usize = 4 << 20;
const OUTPUT_FOR_INPUT_BYTE: usize = 64;

/// LLVM writes a message in many small pieces. Waking for each would cost more than the tool.
const NAP: Duration = Duration::from_micros(300);

pub struct Program {
    command: String,
    words: Vec<String>,
    stop: Stop,
    clock: Mutex<Clock>,
}

struct Clock {
    /// How long the last brief run took.
    start_up: Duration,
    running: usize,
    busy_since: Instant,
    busy: Duration,
}

/// A program's path as it is, or else a program and its arguments, quoted as for a shell.
pub fn command_words(command: &str) -> Result<Vec<String>> {
    if Path::new(command).exists() {
        return Ok(vec![command.to_owned()]);
    }
    let words = shlex::split(command).filter(|words| !words.is_empty());
    words.context("expected a program, and perhaps its arguments")
}

impl Program {
    pub fn new(command: &str, stop: Stop) -> Result<Program> {
        let words = command_words(command)?;
        // Children inherit this. A night of crashes must not fill the disk with core files.
        let no_cores = Rlimit {
            current: Some(0),
            ..getrlimit(Resource::Core)
        };
        setrlimit(Resource::Core, no_cores)?;
        Ok(Program {
            command: command.to_owned(),
            words,
            stop,
            clock: Mutex::new(Clock {
                start_up: Duration::ZERO,
                running: 0,
                busy_since: Instant::now(),
                busy: Duration::ZERO,
            }),
        })
    }

    pub fn command(&self) -> &str {
        &self.command
    }

    pub fn busy_time(&self) -> Duration {
        self.clock().busy
    }

    /// For a run that does next to no work, and so shows how long the tool takes to start.
    pub fn run_briefly(&self, arguments: &[impl AsRef<str>], input: &[u8]) -> Result<Finished> {
        let start = Instant::now();
        let finished = self.run_within(arguments, input, START_UP_PATIENCE, START_UP_PATIENCE)?;
        self.clock().start_up = start.elapsed();
        Ok(finished)
    }

    pub fn run(
        &self,
        arguments: &[impl AsRef<str>],
        input: &[u8],
        requests: usize,
    ) -> Result<Finished> {
        let least = match requests {
            1 => SINGLE_PATIENCE,
            _ => BATCH_PATIENCE,
        };
        let silence = least + self.clock().start_up * START_UPS_OF_PATIENCE;
        let total = silence + TIME_FOR_REQUEST.mul_f64(requests as f64);
        self.run_within(arguments, input, silence, total)
    }

    pub fn run_within(
        &self,
        arguments: &[impl AsRef<str>],
        input: &[u8],
        silence: Duration,
        total: Duration,
    ) -> Result<Finished> {
        if self.stop.is_due() {
            return Err(Stopped.into());
        }
        // A group of its own: a wrapper's children can be killed with it, and Ctrl-C at the
        // terminal does not look like a crash.
        let child = Command::new(&self.words[0])
            .args(&self.words[1..])
            .args(arguments.iter().map(AsRef::as_ref))
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .env("LLVM_DISABLE_CRASH_REPORT", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0)
            .spawn()
            .with_context(|| format!("cannot run {}", self.words[0]))?;
        Running::new(self, child).watch(input, silence, total)
    }

    fn clock(&self) -> MutexGuard<'_, Clock> {
        self.clock.lock().expect("no holder panics")
    }
}

/// However the wait ends, dropping this leaves no process behind.
struct Running<'a> {
    program: &'a Program,
    child: Child,
}

impl<'a> Running<'a> {
    fn new(program: &'a Program, child: Child) -> Self {
        let mut clock = program.clock();
        if clock.running == 0 {
            clock.busy_since = Instant::now();
        }
        clock.running += 1;
        Running { program, child }
    }

    fn watch(mut self, mut input: &[u8], silence: Duration, total: Duration) -> Result<Finished> {
        let most_output = OUTPUT_FOR_RUN + OUTPUT_FOR_INPUT_BYTE * input.len();
        let mut stdin = Pipe::new(self.child.stdin.take())?;
        let mut stdout = Pipe::new(self.child.stdout.take())?;
        let mut stderr = Pipe::new(self.child.stderr.take())?;
        let (mut printed, mut complaints) = (Vec::new(), Vec::new());
        let start = Instant::now();
        let mut last_heard = start;
        let ending = loop {
            stdin.feed(&mut input)?;
            let heard = stdout.drain(&mut printed)? + stderr.drain(&mut complaints)?;
            let now = Instant::now();
            if heard > 0 {
                last_heard = now;
            }
            let is_late = now - last_heard > silence || now - start > total;
            let is_closed = stdout.is_closed() && stderr.is_closed();
            // If it is late and has ended, something that it started holds its pipes open.
            if (is_closed || is_late)
                && let Some(status) = self.child.try_wait()?
            {
                break Ending::Exited(status);
            } else if self.program.stop.is_due() {
                return Err(Stopped.into());
            } else if is_late {
                break Ending::TimedOut;
            } else if printed.len() + complaints.len() > most_output {
                break Ending::Flooded;
            }
            if heard < Pipe::CAPACITY / 4 {
                thread::sleep(NAP);
            }
            if !is_closed {
                wait_for_any(&stdin, [&stdout, &stderr])?;
            }
        };
        Ok(Finished {
            stdout: input::decode(&printed).into_owned(),
            stderr: input::decode(&complaints).into_owned(),
            ending,
        })
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        // These fail only if there is nothing left to end.
        kill_process_group(Pid::from_child(&self.child), Signal::KILL).ok();
        self.child.kill().ok();
        self.child.wait().ok();
        let mut clock = self.program.clock();
        let now = Instant::now();
        let since = std::mem::replace(&mut clock.busy_since, now);
        clock.busy += now - since;
        clock.running -= 1;
    }
}
