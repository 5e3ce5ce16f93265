//! `wavecheck diff`

mod cases;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::options::{Global, TargetOptions};
use super::oracles::open_oracles;
use super::output::Hex;
use super::{Output, Status};
use crate::campaign::{self, LARGEST_BATCH, Ledger};
use crate::check::differential::Verdict;
use crate::corpus::{Corpus, Novelty};
use crate::finding::{Input, Severity};
use crate::input;
use crate::oracle::Oracle;
use cases::Case;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: TargetOptions,
    /// An llvm-mc, or a command that speaks the oracle protocol; may be repeated
    #[arg(long, value_name = "EXE", required = true)]
    oracle: Vec<String>,
    /// One instruction on each line: assembly, or bytes as in [0x00,0x00,0x80,0xbf]. Or a hex dump
    #[arg(default_value = "-")]
    file: PathBuf,
}

/// The weightiest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "verdict", rename_all = "lowercase")]
enum Opinion<'a> {
    Finding {
        novelty: Novelty,
        severity: Severity,
        finding: &'a str,
        new: bool,
        title: &'a str,
    },
    Unsupported {
        reason: &'a str,
    },
    Benign {
        reason: &'a str,
    },
    Agree,
}

#[derive(Serialize)]
struct Record<'a> {
    line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<Hex<'a>>,
    #[serde(flatten)]
    weightiest: Opinion<'a>,
    /// By command, if there are several.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    oracles: BTreeMap<&'a str, Opinion<'a>>,
}

pub fn run(arguments: Arguments, global: &Global, output: &mut Output) -> Result<Status> {
    let isa = arguments.target.isa(global)?;
    let text = input::read_text(&arguments.file)?;
    let lines = cases::read(&isa, &text);
    let oracles = open_oracles(&arguments.oracle)?;
    campaign::unknown_pairs(std::slice::from_ref(&isa), &oracles)?;
    let mut corpus = Corpus::open_or_create(&global.db)?;
    let run = campaign::start_run(isa.spec(), global.seed(), &oracles);
    let mut entries = corpus.entries()?;
    campaign::rekey(&mut corpus, isa.spec(), &oracles, &mut entries)?;
    let mut ledger = Ledger::new(&mut corpus, &run)?;

    let mut totals = BTreeMap::new();
    for lines in lines.chunks(LARGEST_BATCH) {
        let inputs: Vec<Input> = lines.iter().flat_map(|case| case.input.clone()).collect();
        let verdicts = campaign::diff(&isa, &oracles, &inputs, &mut ledger)?;
        let mut columns: Vec<_> = verdicts.into_iter().map(Vec::into_iter).collect();
        for case in lines {
            let row: Vec<Verdict> = match &case.input {
                Ok(_) => columns.iter_mut().flat_map(Iterator::next).collect(),
                Err(bad) => oracles
                    .iter()
                    .map(|_| Verdict::Unsupported(bad.clone()))
                    .collect(),
            };
            let word = print_line(case, oracles.iter().zip(&row), &ledger, output)?;
            *totals.entry(word).or_default() += 1;
        }
    }
    let total = |word| totals.get(word).copied().unwrap_or(0usize);
    let [agree, benign, finding, unsupported] =
        ["agree", "benign", "finding", "unsupported"].map(total);
    let (counts, cases) = (ledger.counts(), lines.len());
    output.summary(json!({
        "cases": cases, "agree": agree, "benign": benign, "finding": finding,
        "unsupported": unsupported,
        "new": counts.new, "regressed": counts.regressed, "known": counts.known,
    }))?;
    output.line(format_args!(
        "{cases} lines: {agree} agree, {benign} benign, {unsupported} unsupported, {finding} with findings ({} new, {} regressed, {} known)",
        counts.new, counts.regressed, counts.known
    ))?;
    if finding > 0 {
        let db = global.db.display();
        output.line(format_args!(
            "To see one: wavecheck corpus show --db {db} ID"
        ))?;
    }
    Ok(Status::new(counts.is_alarming(), unsupported > 0))
}

/// Gives the line's verdict.
fn print_line<'a>(
    case: &Case,
    verdicts: impl Iterator<Item = (&'a Oracle, &'a Verdict)>,
    ledger: &Ledger<'_>,
    output: &mut Output,
) -> Result<&'static str> {
    let with_id = |(oracle, verdict): (&'a Oracle, &'a Verdict)| match verdict {
        Verdict::Finding(finding) => (oracle, verdict, finding.id()),
        _ => (oracle, verdict, String::new()),
    };
    let verdicts: Vec<_> = verdicts.map(with_id).collect();
    let (line, bytes) = match &case.input {
        Ok(input @ Input::Bytes(bytes)) if case.is_cut => {
            (format!("{} {input}", case.line), Some(Hex(bytes)))
        }
        _ => (case.line.to_string(), None),
    };
    let mut opinions = BTreeMap::new();
    for (oracle, verdict, id) in &verdicts {
        let opinion = Opinion::new(verdict, id, ledger);
        opinions.insert(oracle.command(), opinion);
        match verdicts.len() {
            1 => output.line(format_args!("{line}: {opinion}"))?,
            _ => output.line(format_args!("{line}: {}: {opinion}", oracle.command()))?,
        }
    }
    let weightiest = *opinions.values().min().expect("an oracle is required");
    if opinions.len() == 1 {
        opinions.clear();
    }
    output.record(Record {
        line: case.line,
        bytes,
        weightiest,
        oracles: opinions,
    })?;
    Ok(weightiest.word())
}

impl<'a> Opinion<'a> {
    fn new(verdict: &'a Verdict, id: &'a str, ledger: &Ledger<'_>) -> Self {
        match verdict {
            Verdict::Agree => Opinion::Agree,
            Verdict::Benign(reason) => Opinion::Benign { reason },
            Verdict::Unsupported(reason) => Opinion::Unsupported { reason },
            Verdict::Finding(finding) => {
                let novelty = ledger.novelty(id).expect("each finding is recorded");
                Opinion::Finding {
                    novelty,
                    severity: finding.disagreement.severity,
                    finding: id,
                    new: novelty == Novelty::New,
                    title: &finding.disagreement.title,
                }
            }
        }
    }

    fn word(self) -> &'static str {
        match self {
            Opinion::Finding { .. } => "finding",
            Opinion::Unsupported { .. } => "unsupported",
            Opinion::Benign { .. } => "benign",
            Opinion::Agree => "agree",
        }
    }
}

impl std::fmt::Display for Opinion<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(self.word())?;
        match self {
            Opinion::Agree => Ok(()),
            Opinion::Unsupported { reason } | Opinion::Benign { reason } => {
                write!(out, ": {reason}")
            }
            Opinion::Finding {
                novelty,
                severity,
                finding,
                title,
                ..
            } => {
                let (novelty, severity) = (novelty.as_str(), severity.as_str());
                write!(out, " {finding} ({novelty}, {severity}): {title}")
            }
        }
    }
}
