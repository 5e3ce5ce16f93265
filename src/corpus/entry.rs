//! A finding as the corpus has it: the stored facts, and what they add up to.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::known;
use super::standing::{self, Standing, Status, Tool};
use crate::finding::{self, Case, Disagreement, Evidence, Severity};

/// All that is stored about a finding. This is a line of an export, so a field may be added with a
/// default, but none may be renamed or removed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    pub cause: String,
    pub original_case: Case,
    pub witnesses: Vec<Witness>,
    pub standings: Vec<Standing>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mark: Option<Mark>,
    #[serde(default)]
    pub sightings: Vec<Sighting>,
}

/// The smallest case that has failed on one target and one version of a tool. A case that shows
/// the fault on one version may not even run on another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Witness {
    pub tool: Tool,
    pub severity: Severity,
    pub title: String,
    pub case: Case,
    pub evidence: Evidence,
}

/// What one run saw of a finding on one target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub run: Run,
    pub target: String,
    pub opcodes: Vec<String>,
    pub hits: u64,
    pub first_seen: String,
    pub last_seen: String,
}

/// One use of a command.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub(super) id: String,
    /// As text, since neither SQLite nor most readers of JSON hold every 64-bit number.
    pub(super) seed: String,
    pub(super) versions: Value,
}

/// A person's judgement of a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    pub kind: MarkKind,
    /// The reason, the other finding's id, or the link.
    pub note: String,
    pub marked: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MarkKind {
    Expected,
    Duplicate,
    Reported,
    /// Kept, so that a merge does not bring the old mark back.
    Cleared,
}

#[derive(Debug, Serialize)]
pub struct Summary {
    pub id: String,
    pub kind: &'static str,
    pub severity: Severity,
    /// `open`, `reported`, `fixed`, `expected` or `duplicate`.
    pub status: &'static str,
    pub title: String,
    pub targets: BTreeSet<String>,
    pub opcodes: BTreeSet<String>,
    pub hits: u64,
}

#[derive(Debug, Serialize)]
pub struct Entry {
    #[serde(flatten)]
    pub summary: Summary,
    /// Why it is the oracle's fault, if it is among the known findings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'static str>,
    pub first_seen: String,
    pub last_seen: String,
    /// Those of the run that saw it last.
    pub seed: String,
    pub versions: Value,
    /// These three are the best witness's: the smallest of the newest version that fails.
    pub case: Case,
    pub evidence: Evidence,
    #[serde(skip)]
    pub tool: Tool,
    #[serde(flatten)]
    pub facts: Facts,
}

impl Run {
    pub fn new(seed: u64, versions: Value) -> Run {
        Run {
            id: format!("{:016x}", fastrand::u64(..)),
            seed: seed.to_string(),
            versions,
        }
    }

    pub fn with_version(mut self, tool: &str, version: &str) -> Run {
        self.versions[tool] = version.into();
        self
    }
}

impl Witness {
    pub fn new(tool: &Tool, case: &Case, found: &Disagreement) -> Witness {
        Witness {
            tool: tool.clone(),
            severity: found.severity,
            title: found.title.clone(),
            case: case.clone(),
            evidence: found.evidence.clone(),
        }
    }
}

impl MarkKind {
    pub fn as_str(self) -> &'static str {
        match self {
            MarkKind::Expected => "expected",
            MarkKind::Duplicate => "duplicate",
            MarkKind::Reported => "reported",
            MarkKind::Cleared => "cleared",
        }
    }

    /// Whether a finding with this mark may fail without failing a run.
    pub fn excuses(self) -> bool {
        matches!(self, MarkKind::Expected | MarkKind::Duplicate)
    }
}

impl Facts {
    pub fn id(&self) -> String {
        finding::id_of(self.original_case.kind(), &self.cause)
    }

    /// For facts that come from outside.
    pub fn validate(&self) -> Result<()> {
        ensure!(!self.witnesses.is_empty(), "it has no witness");
        ensure!(!self.standings.is_empty(), "it has no standing");
        let kind = self.original_case.kind();
        let mut kinds = self.witnesses.iter().map(|witness| witness.case.kind());
        ensure!(kinds.all(|k| k == kind), "its cases are of several kinds");
        Ok(())
    }

    fn status(&self) -> &'static str {
        let mark = self.mark.as_ref().map(|mark| mark.kind);
        match (mark, standing::is_open(&self.standings)) {
            (Some(mark), _) if mark.excuses() => mark.as_str(),
            (_, false) => "fixed",
            (Some(mark @ MarkKind::Reported), true) => mark.as_str(),
            (_, true) => "open",
        }
    }

    fn best_witness(&self) -> Option<&Witness> {
        self.witnesses.iter().min_by_key(|witness| {
            let status = standing::expected_of(&witness.tool, &self.standings);
            let size = serde_json::json!(witness.case).to_string().len();
            (status != Status::Open, Reverse(witness.tool.rank()), size)
        })
    }
}

impl Entry {
    pub(super) fn new(mut facts: Facts) -> Result<Entry> {
        let standings = &mut facts.standings;
        standings.sort_by(|a, b| a.tool.rank().cmp(&b.tool.rank()));
        let best = facts.best_witness().context("it has no witness")?.clone();
        let sightings = || facts.sightings.iter();
        let first = sightings().map(|seen| &seen.first_seen).min();
        let last = sightings().max_by_key(|seen| &seen.last_seen);
        let witnessed = facts.witnesses.iter().map(|w| w.case.target().0.to_owned());
        let targets = sightings().map(|seen| seen.target.clone());
        Ok(Entry {
            summary: Summary {
                id: facts.id(),
                kind: best.case.kind(),
                severity: best.severity,
                status: facts.status(),
                title: best.title,
                targets: targets.chain(witnessed).collect(),
                opcodes: sightings().flat_map(|seen| seen.opcodes.clone()).collect(),
                hits: sightings().fold(0, |sum, seen| seen.hits.saturating_add(sum)),
            },
            reason: known::reason(&facts.id(), &best.tool),
            first_seen: first.cloned().unwrap_or_default(),
            last_seen: last.map(|seen| seen.last_seen.clone()).unwrap_or_default(),
            seed: last.map(|seen| seen.run.seed.clone()).unwrap_or_default(),
            versions: last.map_or(Value::Null, |seen| seen.run.versions.clone()),
            case: best.case,
            evidence: best.evidence,
            tool: best.tool,
            facts,
        })
    }

    pub fn mark(&self) -> Option<&Mark> {
        let mark = self.facts.mark.as_ref();
        mark.filter(|mark| mark.kind != MarkKind::Cleared)
    }

    /// Its status on each version of an oracle, in words.
    pub fn history(&self) -> String {
        let standings = self.facts.standings.iter().filter(|it| !it.tool.is_own());
        let phrases = standings.map(|it| format!("{} on {}", it.status.as_str(), it.tool));
        Vec::from_iter(phrases).join(", ")
    }

    /// In words. It is empty for a finding that was imported without its sightings.
    pub fn when_seen(&self) -> String {
        let (first, last, seed) = (&self.first_seen, &self.last_seen, &self.seed);
        match self.summary.hits {
            0 => String::new(),
            1 => format!("once, at {last} (seed {seed})"),
            hits => format!("{hits} times, from {first} to {last} (seed {seed})"),
        }
    }

    pub fn is_excused(&self) -> bool {
        self.mark().is_some_and(|mark| mark.kind.excuses())
    }

    /// Whether it still fails, and someone should mind.
    pub fn needs_attention(&self) -> bool {
        !self.is_excused() && standing::is_open(&self.facts.standings)
    }
}
