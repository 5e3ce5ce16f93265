//! A finding of an assembler or a disassembler, in forms that need nothing but LLVM.

use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::one_line;
use crate::codec::Isa;
use crate::corpus::Entry;
use crate::finding::{Case, Evidence, Input};
use crate::oracle::{command_words, llvm_mc_flags};
use crate::spec::{Spec, Target};

pub struct Reproducer<'a> {
    entry: &'a Entry,
    input: &'a Input,
    /// Made only of names that the spec knows, so they need no quotes.
    flags: String,
    /// The bytes are disassembled rightly, and the fault shows when that text is assembled.
    is_round_trip: bool,
}

impl<'a> Reproducer<'a> {
    pub fn new(spec: &Arc<Spec>, entry: &'a Entry) -> Result<Self> {
        let Case::Oracle(probe) = &entry.case else {
            let kind = entry.summary.kind;
            bail!("llvm-mc cannot show a finding of the kind `{kind}`");
        };
        let (input, target) = (&probe.input, spec.target(&probe.target, &probe.mattr)?);
        Ok(Reproducer {
            entry,
            input,
            flags: llvm_mc_flags(&target).join(" "),
            is_round_trip: matches!(input, Input::Bytes(_))
                && is_printed_rightly(spec, target, &entry.evidence)?,
        })
    }

    /// For a POSIX shell. `llvm_mc` is a command, as for `--oracle`.
    pub fn shell_line(&self, llvm_mc: &str) -> Result<String> {
        let input = self.input.to_string();
        let input = shlex::try_quote(&input).context("a shell cannot hold the input")?;
        let program = command_words(llvm_mc)?;
        let program = shlex::try_join(program.iter().map(String::as_str))?;
        let pipeline = self.pipeline(&program, "");
        Ok(format!("printf '%s\\n' {input} | {pipeline}"))
    }

    /// `file` is empty, or starts with a space.
    fn pipeline(&self, program: &str, file: &str) -> String {
        let llvm_mc = format!("{program} {}", self.flags);
        match (self.input, self.is_round_trip) {
            (Input::Text(_), _) => format!("{llvm_mc} -show-encoding{file}"),
            (Input::Bytes(_), false) => format!("{llvm_mc} -disassemble -show-encoding{file}"),
            (Input::Bytes(_), true) => {
                format!("{llvm_mc} -disassemble{file} | {llvm_mc} -show-encoding")
            }
        }
    }

    /// As LLVM's own tests of that kind have.
    pub fn lit_extension(&self) -> &'static str {
        match self.input {
            Input::Text(_) => "s",
            Input::Bytes(_) => "txt",
        }
    }

    /// It asks for what the spec says, so it fails until the fault is fixed.
    pub fn lit_test(&self) -> String {
        let (input, summary) = (self.input.to_string(), &self.entry.summary);
        let title = one_line(&summary.title);
        let mut prefix = "CHECK".to_owned();
        while input.contains(&prefix) || title.contains(&prefix) {
            prefix.push('X');
        }
        let mut options = String::new();
        if prefix != "CHECK" {
            options = format!(" --check-prefix={prefix}");
        }
        let (not, pattern) = match self.expected_output() {
            Some(output) => {
                options += " --implicit-check-not=warning: --implicit-check-not=encoding:";
                ("", output)
            }
            None => ("not ", self.expected_refusal().to_owned()),
        };
        let comment = match self.input {
            Input::Text(_) => "//",
            Input::Bytes(_) => "#",
        };
        let (pipeline, id) = (self.pipeline("llvm-mc", " %s"), &summary.id);
        // After `END.`, lit takes no line for a command.
        format!(
            "{comment} RUN: {not}{pipeline} 2>&1 | FileCheck{options} %s\n\
             {comment} END.\n\n\
             {comment} {title} (wavecheck {id})\n\
             {comment} {prefix}{{LITERAL}}: {pattern}\n\
             {input}"
        )
    }

    /// Only the half that is wrong, since a sound LLVM may spell or pad the other in its own way.
    fn expected_output(&self) -> Option<String> {
        let evidence = &self.entry.evidence;
        let (expected, actual) = (evidence.expected.as_ref()?, evidence.actual.as_ref());
        let text = one_line(&expected.text);
        let bytes = Input::Bytes(expected.bytes.clone());
        Some(match self.input {
            _ if self.is_round_trip => format!("encoding: {bytes}"),
            Input::Text(_) if actual.is_none_or(|it| it.bytes != expected.bytes) => {
                format!("encoding: {bytes}")
            }
            Input::Text(_) => format!("{text} ; encoding: {bytes}"),
            Input::Bytes(_) => format!("{text} ; encoding:"),
        })
    }

    fn expected_refusal(&self) -> &'static str {
        match self.input {
            Input::Text(_) => ": error:",
            // The column of the first byte.
            Input::Bytes(_) => ":2: warning: invalid instruction encoding",
        }
    }
}

fn is_printed_rightly(spec: &Arc<Spec>, target: Target, evidence: &Evidence) -> Result<bool> {
    let (Some(expected), Some(actual)) = (&evidence.expected, &evidence.actual) else {
        return Ok(false);
    };
    if actual.text == expected.text {
        return Ok(true);
    }
    let isa = Isa::new(spec.clone(), target)?;
    let printed = isa.parse(&actual.text);
    Ok(printed.is_ok_and(|inst| inst.to_string() == expected.text))
}
