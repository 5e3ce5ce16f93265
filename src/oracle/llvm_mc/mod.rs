//! llvm-mc, from version 13 on.

mod script;
mod transcript;

use anyhow::{Result, bail};

pub use script::is_plain;

use super::blame::Attempt;
use super::ending::{Ending, Finished};
use super::process::Program;
use super::{Abilities, Answer, Reply, Request};
use crate::spec::Target;
use script::Script;

/// The same on every GCN and RDNA processor.
const NOP: (&str, [u8; 4]) = ("s_nop 0", [0x00, 0x00, 0x80, 0xbf]);

/// Whether a program that gives no version behaves like llvm-mc all the same.
pub fn assembles(program: &Program) -> Result<bool> {
    let request = Request::Assemble(NOP.0.to_owned());
    let (_, attempt) = try_out(program, processor_flags("gfx900", ""), &[&request])?;
    Ok(matches!(&attempt.replies[..], [Reply::Accepted(_)]))
}

/// llvm-mc only warns of a processor or a feature that it does not know, and then uses another.
pub fn probe(program: &Program, target: &Target) -> Result<Abilities> {
    let good = Request::Assemble(NOP.0.to_owned());
    let bad = Request::Assemble("s_nop 0, 0".to_owned());
    let (finished, attempt) = try_out(program, flags(target), &[&good, &bad])?;
    if finished.stderr.lines().any(is_unknown_target) {
        return Ok(Abilities::default());
    }
    expect_nop(&attempt)?;
    if !matches!(attempt.replies[1], Reply::Refused(_)) {
        bail!("it accepts `s_nop 0, 0`");
    }
    let block = Request::Disassemble(NOP.1.to_vec());
    let (finished, attempt) = try_out(program, flags(target), &[&block])?;
    let disassemble = !(finished.stderr.to_lowercase()).contains("disassembly not yet supported");
    if disassemble {
        expect_nop(&attempt)?;
    }
    Ok(Abilities {
        assemble: true,
        disassemble,
        execute: false,
    })
}

/// The requests are all of one kind.
pub fn attempt(program: &Program, target: &Target, batch: &[&Request]) -> Result<Attempt<Answer>> {
    let script = Script::new(batch);
    let arguments = script.arguments(flags(target));
    let finished = program.run(&arguments, script.text.as_bytes(), batch.len())?;
    Ok(transcript::read(&script, &finished))
}

/// For a fuzzer: what this output would mean after two lines of text, and after two blocks.
pub fn replies_in(stdout: &str, stderr: &str) -> Vec<Reply> {
    let finished = Finished {
        stdout: stdout.into(),
        stderr: stderr.into(),
        ending: Ending::Exited(Default::default()),
    };
    let requests = [
        Request::Assemble(NOP.0.into()),
        Request::Disassemble(NOP.1.into()),
    ];
    let read = |request| transcript::read(&Script::new(&[request, request]), &finished).replies;
    requests.iter().flat_map(read).collect()
}

fn try_out(
    program: &Program,
    flags: Vec<String>,
    batch: &[&Request],
) -> Result<(Finished, Attempt<Answer>)> {
    let script = Script::new(batch);
    let finished = program.run_briefly(&script.arguments(flags), script.text.as_bytes())?;
    let attempt = transcript::read(&script, &finished);
    Ok((finished, attempt))
}

fn expect_nop(attempt: &Attempt<Answer>) -> Result<()> {
    match (&attempt.failure, attempt.replies.first()) {
        (None, Some(Reply::Accepted(_))) => Ok(()),
        (Some(failure), _) => bail!("it fails on `{}`: {failure}", NOP.0),
        (None, _) => bail!("it does not accept `{}`", NOP.0),
    }
}

/// To turn off a feature that it has never heard of does no harm.
pub fn is_unknown_target(complaint: &str) -> bool {
    complaint.contains("is not a recognized processor")
        || complaint.contains("unable to get target for")
        || complaint.starts_with("'+") && complaint.contains("is not a recognized feature")
}

pub fn flags(target: &Target) -> Vec<String> {
    processor_flags(&target.processor, &target.attributes())
}

fn processor_flags(mcpu: &str, mattr: &str) -> Vec<String> {
    let mut flags = vec!["-triple=amdgcn".to_owned(), format!("-mcpu={mcpu}")];
    if !mattr.is_empty() {
        // Older versions would have both wave sizes at once.
        let mattr = mattr.replace("+wavefrontsize64", "-wavefrontsize32,+wavefrontsize64");
        flags.push(format!("-mattr={mattr}"));
    }
    flags
}
