//! The command line: arguments, output and exit codes.

mod asm;
mod check;
mod code_objects;
mod corpus;
mod coverage;
mod diff;
mod disasm;
mod doctor;
mod equiv;
mod explain;
mod fuzz;
mod hunt;
mod junit;
mod mutate;
mod options;
mod oracles;
mod output;
mod prove;
mod run;
mod serve;
mod validate;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};
use signal_hook::consts::SIGXFSZ;

use crate::smt;
use options::Global;
use output::Output;

#[derive(Parser)]
#[command(version, about)]
#[command(
    after_help = "Exit codes: 0 nothing wrong, 1 something wrong was found, \
    2 the command could not do its job, 3 something was left unknown or unsupported."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(Subcommand)]
enum Command {
    /// Check the spec, the codec, the interpreter and z3 against each other, and prove the rules
    Check(check::Arguments),
    /// Assemble llvm-mc's syntax to bytes
    Asm(asm::Arguments),
    /// Disassemble bytes
    Disasm(disasm::Arguments),
    /// Run a kernel of a code object, or execution vectors
    Run(run::Arguments),
    /// Show an opcode's or an instruction's bit fields, operands, semantics and SMT-LIB
    Explain(explain::Arguments),
    /// List a target's opcodes, and which have semantics and are interpreted
    Coverage(coverage::Arguments),
    /// Triage the stored findings
    #[command(subcommand)]
    Corpus(corpus::Command),
    /// Prove rule files, or the selection patterns of an LLVM tree
    Prove(prove::Arguments),
    /// Prove that one sequence of instructions may replace another
    Equiv(equiv::Arguments),
    /// Prove that what llc emits refines the IR that it was given
    Validate(validate::Arguments),
    /// Try random cases for a given time, against oracles or against wavecheck itself
    Fuzz(fuzz::Arguments),
    /// Compare oracles with the spec on given instructions
    Diff(diff::Arguments),
    /// Be an oracle: answer the JSON Lines protocol on standard input, from the spec
    Serve,
    /// List the LLVM tools on the PATH, and the targets that each can check
    Doctor(doctor::Arguments),
    /// Print the script that completes commands and options in a shell
    Completions { shell: clap_complete::Shell },
}

/// What a command that did its job found. A later variant outweighs an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Clean,
    Incomplete,
    Found,
    /// For `git bisect run`.
    SkipCommit,
    StopBisecting,
}

impl Status {
    fn new(is_anything_wrong: bool, is_anything_left: bool) -> Status {
        match (is_anything_wrong, is_anything_left) {
            (true, _) => Status::Found,
            (false, true) => Status::Incomplete,
            (false, false) => Status::Clean,
        }
    }
}

/// Runs the `wavecheck` program on the arguments of this process.
pub fn main() -> ExitCode {
    let status = match Arguments::try_parse_from(arguments()) {
        Ok(Arguments { command, global }) => dispatch(command, &global),
        // Not left to clap, which would have every command hash the spec.
        Err(error) if error.kind() == ErrorKind::DisplayVersion => doctor::print_version(),
        Err(error) => error.exit(),
    };
    match status {
        Ok(Status::Clean) => ExitCode::SUCCESS,
        Ok(Status::Found) => ExitCode::from(1),
        Ok(Status::Incomplete) => ExitCode::from(3),
        Ok(Status::SkipCommit) => ExitCode::from(125),
        Ok(Status::StopBisecting) => ExitCode::from(128),
        Err(error) => {
            let io_error = error.downcast_ref::<io::Error>();
            if io_error.is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
                _ = writeln!(io::stderr(), "error: {error:#}");
            }
            ExitCode::from(2)
        }
    }
}

fn dispatch(command: Command, global: &Global) -> Result<Status> {
    if let Some(jobs) = global.jobs {
        rayon::ThreadPoolBuilder::new()
            .num_threads(jobs.get())
            .build_global()?;
    }
    // With a handler, a write past the limit on file sizes is an error and not the end.
    signal_hook::flag::register(SIGXFSZ, Arc::default())?;
    let mut output = Output::new(global.json);
    let status = match command {
        Command::Check(arguments) => check::run(arguments, global, &mut output),
        Command::Corpus(command) => corpus::run(command, global, &mut output),
        Command::Asm(arguments) => asm::run(arguments, global, &mut output),
        Command::Disasm(arguments) => disasm::run(arguments, global, &mut output),
        Command::Prove(arguments) => prove::run(arguments, global, &mut output),
        Command::Explain(arguments) => explain::run(arguments, global, &mut output),
        Command::Coverage(arguments) => coverage::run(arguments, global, &mut output),
        Command::Equiv(arguments) => equiv::run(arguments, global, &mut output),
        Command::Validate(arguments) => validate::run(arguments, global, &mut output),
        Command::Fuzz(arguments) => fuzz::run(arguments, global, &mut output),
        Command::Diff(arguments) => diff::run(arguments, global, &mut output),
        Command::Doctor(arguments) => doctor::run(arguments, global, &mut output),
        Command::Completions { shell } => print_completions(shell),
        Command::Serve => serve::run(global),
        Command::Run(arguments) => run::run(arguments, global, &mut output),
    };
    output.flush()?;
    status
}

fn print_completions(shell: clap_complete::Shell) -> Result<Status> {
    // Into memory first, since the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "wavecheck", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Status::Clean)
}

/// What follows `--` is for another tool, and stays as it is.
fn arguments() -> Vec<OsString> {
    let mut all = std::env::args_os().peekable();
    let own = std::iter::from_fn(|| all.next_if(|argument| argument != "--"));
    let mut arguments = Vec::from_iter(own.map(with_two_dashes));
    arguments.extend(all);
    arguments
}

/// LLVM's tools spell these with one dash, and their users' fingers do too.
fn with_two_dashes(argument: OsString) -> OsString {
    match argument.to_str() {
        Some(text) if text.starts_with("-mcpu") || text.starts_with("-mattr") => {
            format!("-{text}").into()
        }
        _ => argument,
    }
}

/// For the commands that call the solver.
fn warn_if_z3_is_unsupported() {
    if !smt::is_supported() {
        let [major, minor, patch] = smt::OLDEST_SUPPORTED;
        _ = writeln!(
            io::stderr(),
            "warning: z3 {} is unsupported; use {major}.{minor}.{patch} or later, as `make install` does",
            smt::version()
        );
    }
}
