//! One run's account with the corpus: what is new, regressed, fixed and known.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;

use crate::corpus::{Corpus, Filing, Novelty, Run, Tool};
use crate::finding::Finding;

/// A finding's id, and the command of the tool that showed it.
type Key = (String, String);

pub struct Ledger<'a> {
    corpus: &'a mut Corpus,
    run: &'a Run,
    filing: Filing,
    novelties: BTreeMap<String, Novelty>,
    fixed: BTreeSet<Key>,
    /// For each finding and target that is in the corpus, the hits that are not there yet.
    repeats: BTreeMap<(Key, String), (Tool, Option<Finding>)>,
}

/// Of different findings.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Counts {
    pub new: usize,
    pub regressed: usize,
    pub fixed: usize,
    pub known: usize,
}

impl Counts {
    pub fn is_alarming(&self) -> bool {
        self.new + self.regressed > 0
    }
}

impl std::fmt::Display for Counts {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Counts {
            new,
            regressed,
            fixed,
            known,
        } = self;
        write!(
            out,
            "{new} new, {regressed} regressed, {fixed} fixed, {known} known"
        )
    }
}

impl<'a> Ledger<'a> {
    pub fn new(corpus: &'a mut Corpus, run: &'a Run) -> Result<Self> {
        Ok(Ledger {
            filing: corpus.filing()?,
            corpus,
            run,
            novelties: BTreeMap::new(),
            fixed: BTreeSet::new(),
            repeats: BTreeMap::new(),
        })
    }

    /// Gives the finding the id that it has in this corpus. That comes before [`Ledger::record`].
    pub fn file(&self, finding: &mut Finding, tool: &Tool) {
        self.filing.file(finding, tool);
    }

    /// A first sighting is on the disk when this returns. Repeats wait for [`Ledger::flush`].
    /// Gives the findings that the run had not met, or that have turned out to be worse.
    pub fn record(&mut self, tool: &Tool, found: Vec<Finding>) -> Result<Vec<(Finding, Novelty)>> {
        let mut firsts = Vec::new();
        for finding in found {
            let key = (finding.id(), tool.command.clone());
            let place = (key, finding.smallest.target().0.to_owned());
            match self.repeats.get_mut(&place) {
                Some((_, Some(repeat))) => absorb(repeat, finding),
                Some((_, none)) => *none = Some(finding),
                None => {
                    self.repeats.insert(place, (tool.clone(), None));
                    firsts.push(finding);
                }
            }
        }
        if firsts.is_empty() {
            return Ok(Vec::new());
        }
        let novelties = self.corpus.record(self.run, tool, &firsts)?;
        let mut news = Vec::new();
        for (finding, mut novelty) in firsts.into_iter().zip(novelties) {
            // Its stored cases pass, but the fault never went away.
            if self.fixed.remove(&(finding.id(), tool.command.clone())) {
                novelty = Novelty::Known;
            }
            if self.note(finding.id(), novelty) {
                news.push((finding, novelty));
            }
        }
        Ok(news)
    }

    /// For a finding that the corpus already has. Says whether that changes its novelty.
    pub fn note(&mut self, id: String, novelty: Novelty) -> bool {
        let is_news = self.novelties.get(&id).is_none_or(|&old| novelty < old);
        if is_news {
            self.novelties.insert(id, novelty);
        }
        is_news
    }

    pub fn note_fixed(&mut self, id: String, tool: &Tool) {
        self.fixed.insert((id, tool.command.clone()));
    }

    pub fn flush(&mut self) -> Result<()> {
        let mut by_tool: BTreeMap<&str, (&Tool, Vec<Finding>)> = BTreeMap::new();
        for (tool, repeat) in self.repeats.values_mut() {
            if let Some(repeat) = repeat.take() {
                let (_, repeats) = by_tool.entry(&tool.command).or_insert((tool, Vec::new()));
                repeats.push(repeat);
            }
        }
        for (tool, repeats) in by_tool.values() {
            self.corpus.record(self.run, tool, repeats)?;
        }
        Ok(())
    }

    pub fn novelty(&self, id: &str) -> Option<Novelty> {
        self.novelties.get(id).copied()
    }

    pub fn fixed(&self) -> BTreeSet<String> {
        self.fixed.iter().map(|(id, _)| id.clone()).collect()
    }

    pub fn counts(&self) -> Counts {
        let count = |wanted| self.novelties.values().filter(|&&n| n == wanted).count();
        Counts {
            new: count(Novelty::New),
            regressed: count(Novelty::Regressed),
            fixed: self.fixed().len(),
            known: count(Novelty::Known),
        }
    }
}

fn absorb(finding: &mut Finding, repeat: Finding) {
    finding.hits += repeat.hits;
    for opcode in repeat.disagreement.opcodes {
        if !finding.disagreement.opcodes.contains(&opcode) {
            finding.disagreement.opcodes.push(opcode);
        }
    }
}
