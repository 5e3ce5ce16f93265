//! A finding of llc's, in forms that need nothing but LLVM.

use anyhow::{Context, Result, ensure};

use super::one_line;
use crate::corpus::Entry;
use crate::finding::{Case, Compilation};
use crate::oracle::command_words;

pub struct LlcReproducer<'a> {
    entry: &'a Entry,
    case: &'a Compilation,
}

impl<'a> LlcReproducer<'a> {
    /// `None` for a finding of another kind.
    pub fn new(entry: &'a Entry) -> Option<Self> {
        let case = entry.case.compilation()?;
        Some(LlcReproducer { entry, case })
    }

    /// For a POSIX shell. `llc` is a command, as for `--llc`.
    pub fn shell_line(&self, llc: &str) -> Result<String> {
        let ir = shlex::try_quote(&self.case.ir).context("a shell cannot hold the IR")?;
        let program = command_words(llc)?;
        let program = shlex::try_join(program.iter().map(String::as_str))?;
        Ok(format!("printf '%s' {ir} | {program} {}", self.flags()?))
    }

    /// Only those that mean the same to any shell, and to lit.
    fn flags(&self) -> Result<String> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-+=,._".contains(c);
        let odd = self
            .case
            .flags
            .iter()
            .find(|flag| !flag.chars().all(is_plain));
        ensure!(
            odd.is_none(),
            "its flag `{}` is not a plain word",
            one_line(odd.map_or("", |it| it))
        );
        Ok(self.case.flags.join(" "))
    }

    /// It fails until llc stops crashing, or stops giving this very code. Right code can be any of
    /// many, so only `validate` can tell that the new code is.
    pub fn lit_test(&self) -> Result<String> {
        let (summary, evidence, flags) = (&self.entry.summary, &self.entry.evidence, self.flags()?);
        let text = |value: &serde_json::Value| one_line(value.as_str().unwrap_or_default());
        let facts = evidence.inputs.iter().chain(&evidence.results);
        let mut remarks = vec![format!(
            "{} (wavecheck {})",
            one_line(&summary.title),
            one_line(&summary.id)
        )];
        remarks.extend(facts.map(|(name, value)| format!("{}: {}", one_line(name), text(value))));
        let mut prefix = "WRONG".to_owned();
        while self.case.ir.contains(&prefix)
            || remarks.iter().any(|remark| remark.contains(&prefix))
        {
            prefix.push('X');
        }
        let run = match self.entry.case {
            Case::LlcCrash(_) => format!("llc {flags} -filetype=null < %s"),
            _ => {
                ensure!(
                    !evidence.listing.is_empty(),
                    "the code that llc gave is not stored"
                );
                // The lines must follow each other, since a fix may only add an instruction.
                let kinds = std::iter::once("").chain(std::iter::repeat("-NEXT"));
                let check = |(kind, line): (&str, &String)| {
                    format!("{prefix}{kind}{{LITERAL}}: {}", one_line(line))
                };
                remarks.extend(kinds.zip(&evidence.listing).map(check));
                let instructions = "grep -E '^[[:space:]]+[^[:space:].;]' %t";
                format!(
                    "llc {flags} < %s > %t && {instructions} | not FileCheck --check-prefix={prefix} %s"
                )
            }
        };
        let remarks = String::from_iter(remarks.iter().map(|remark| format!("; {remark}\n")));
        // After `END.`, lit takes no line for a command.
        Ok(format!(
            "; RUN: {run}\n; END.\n\n{remarks}\n{}",
            self.case.ir.trim_end()
        ))
    }
}
