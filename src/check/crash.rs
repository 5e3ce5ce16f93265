//! wavecheck itself survives a workload. That is tried in another process, since a stack overflow
//! or a hang cannot be caught in this one.

use std::time::Duration;

use anyhow::{Context, Result};

use crate::finding::{Disagreement, Evidence, Job, Outcome, Severity, Workload};
use crate::oracle::{Finished, Program, Stop};

/// The hidden command that performs the workload on its standard input.
const PERFORM: [&str; 2] = ["corpus", "perform"];
const PATIENCE: Duration = Duration::from_secs(60);
/// The exit code of an error that was reported properly.
const COULD_NOT: i32 = 2;

pub fn survives(workload: &Workload) -> Outcome {
    match perform_apart(workload) {
        Ok(finished) => judge(workload, &finished),
        Err(error) => Outcome::Declined(format!("{error:#}")),
    }
}

fn perform_apart(workload: &Workload) -> Result<Finished> {
    let path = std::env::current_exe()?;
    let path = path.to_str().context("wavecheck's own path is not UTF-8")?;
    let input = serde_json::to_vec(workload)?;
    Program::new(path, Stop::never())?.run_within(&PERFORM, &input, PATIENCE, PATIENCE)
}

fn judge(workload: &Workload, finished: &Finished) -> Outcome {
    let stderr = finished.stderr.trim();
    let Some(failure) = finished.failure(&[0]) else {
        return Outcome::Agreed;
    };
    if finished.failure(&[COULD_NOT]).is_none() {
        return Outcome::Declined(stderr.trim_start_matches("error: ").to_owned());
    }
    let mut evidence = Evidence {
        target: format!("{} {}", workload.target, workload.mattr)
            .trim()
            .into(),
        ..Evidence::default()
    };
    let doing = match &workload.job {
        Job::Decode { bytes, .. } => {
            evidence.bytes = hex::encode(bytes);
            "decoding"
        }
        Job::Assemble(text) => {
            evidence.instructions = text.lines().map(str::to_owned).collect();
            "assembling"
        }
        Job::Execute(vector) => {
            evidence.bytes = hex::encode(&vector.code);
            "executing"
        }
        Job::ReadSpec { path, .. } => {
            evidence.input("edited file", path);
            "reading a spec"
        }
        Job::ReadFile { format, bytes } => {
            evidence.input("file", bytes.escape_ascii());
            &format!("reading {format}")
        }
        Job::ReadRules(text) => {
            evidence.rewrite = text.clone();
            "reading rules"
        }
    };
    let (fault, details) = match panic_of(stderr) {
        Some((fault, details)) => (fault, details),
        None if finished.has_timed_out() => (format!("hangs when {doing}"), failure.to_string()),
        None if stderr.contains("overflowed its stack") => (
            format!("overflows its stack when {doing}"),
            failure.to_string(),
        ),
        None => (format!("dies when {doing}"), failure.to_string()),
    };
    evidence.result("wavecheck", details);
    Disagreement {
        title: format!("wavecheck {fault}"),
        cause: fault,
        severity: Severity::High,
        opcodes: Vec::new(),
        evidence,
    }
    .into()
}

/// What is the same for each panic of one cause, and then its place and its message in full.
fn panic_of(stderr: &str) -> Option<(String, String)> {
    let mut lines = stderr.split_once("panicked at ")?.1.lines();
    let (place, message) = (lines.next()?, lines.next().unwrap_or_default());
    let file = place.split(':').next()?.rsplit("src/").next()?;
    let is_of_input = |c: char| c.is_ascii_digit() || ":;\"'".contains(c);
    let gist = message.split(is_of_input).next()?.trim();
    Some((
        format!("panics in {file}: {gist}"),
        format!("{place} {message}"),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome_of(script: &str) -> Outcome {
        let shell = Program::new("sh", Stop::never()).unwrap();
        let workload = Workload {
            target: "gfx900".into(),
            mattr: String::new(),
            job: Job::Assemble("s_nop 0".into()),
        };
        judge(&workload, &shell.run_briefly(&["-c", script], b"").unwrap())
    }

    fn cause_of(script: &str) -> String {
        match outcome_of(script) {
            Outcome::Disagreed(found) => found.cause,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn a_panic_is_keyed_on_its_file_and_not_on_its_input() {
        for (line, index) in [(10, 3), (12, 70)] {
            let words = format!(
                "thread main panicked at /a/src/codec/parse.rs:{line}:5:\nbyte index {index} is bad"
            );
            let cause = cause_of(&format!("echo '{words}' >&2; exit 101"));
            assert_eq!(cause, "panics in codec/parse.rs: byte index");
        }
    }

    #[test]
    fn only_a_death_is_a_crash() {
        assert_eq!(outcome_of("exit 0"), Outcome::Agreed);
        let refusal = outcome_of("echo error: no such target >&2; exit 2");
        assert_eq!(refusal, Outcome::Declined("no such target".into()));
        let overflow = cause_of("echo it has overflowed its stack >&2; exit 134");
        assert_eq!(overflow, "overflows its stack when assembling");
        assert_eq!(cause_of("exit 139"), "dies when assembling");
    }
}
