//! From facts to rows.
//!
//! Of two facts with one key, the same one is kept whichever came first. So corpora can be merged
//! in any order, and any number of times.

use anyhow::{Context, Result};
use rusqlite::{Transaction, params};
use serde_json::to_string;

use super::{Coverage, Facts, Mark, Run, Sighting, Standing, Tool, Witness};
use crate::finding::Case;

/// What a sighting's hits are to those that are stored for its run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hits {
    Further,
    SoFar,
}

pub struct Writer<'a>(pub &'a Transaction<'a>);

impl Writer<'_> {
    pub fn facts(&self, facts: &Facts) -> Result<()> {
        let id = &facts.id();
        self.finding(id, &facts.cause, &facts.original_case)?;
        for witness in &facts.witnesses {
            self.witness(id, witness)?;
        }
        for standing in &facts.standings {
            self.standing(id, standing)?;
        }
        for sighting in &facts.sightings {
            self.sighting(id, sighting, Hits::SoFar)?;
        }
        facts.mark.iter().try_for_each(|mark| self.mark(id, mark))
    }

    /// The one exception: a finding keeps the original case that it came with.
    pub fn finding(&self, id: &str, cause: &str, original: &Case) -> Result<()> {
        self.execute(
            "INSERT INTO findings VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
            params![id, cause, to_string(original)?],
        )
    }

    /// The smaller case is kept.
    pub fn witness(&self, id: &str, witness: &Witness) -> Result<()> {
        let Witness { tool, case, .. } = witness;
        self.execute(
            "INSERT INTO witnesses VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
             ON CONFLICT DO UPDATE SET command = excluded.command, severity = excluded.severity,
                 title = excluded.title, smallest_case = excluded.smallest_case,
                 evidence = excluded.evidence
             WHERE (length(excluded.smallest_case), excluded.smallest_case)
                 < (length(smallest_case), smallest_case)",
            params![
                id,
                tool.name,
                tool.version,
                case.target().0,
                tool.command,
                witness.severity.as_str(),
                witness.title,
                to_string(case)?,
                to_string(&witness.evidence)?,
            ],
        )
    }

    /// The later is kept.
    pub fn standing(&self, id: &str, standing: &Standing) -> Result<()> {
        let Standing { tool, status, .. } = standing;
        self.execute(
            "INSERT INTO standings VALUES (?, ?, ?, ?, ?)
             ON CONFLICT DO UPDATE SET status = excluded.status, checked = excluded.checked
             WHERE (excluded.checked, excluded.status) > (checked, status)",
            params![
                id,
                tool.name,
                tool.version,
                status.as_str(),
                standing.checked
            ],
        )
    }

    /// The later is kept.
    pub fn mark(&self, id: &str, mark: &Mark) -> Result<()> {
        self.execute(
            "INSERT INTO marks VALUES (?, ?, ?, ?)
             ON CONFLICT DO UPDATE SET mark = excluded.mark, note = excluded.note,
                 marked = excluded.marked
             WHERE (excluded.marked, excluded.mark, excluded.note) > (marked, mark, note)",
            params![id, mark.kind.as_str(), mark.note, mark.marked],
        )
    }

    pub fn sighting(&self, id: &str, sighting: &Sighting, hits: Hits) -> Result<()> {
        self.run(&sighting.run)?;
        let mut opcodes = sighting.opcodes.clone();
        opcodes.sort();
        opcodes.dedup();
        self.execute(
            "INSERT INTO sightings VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
             ON CONFLICT DO UPDATE SET hits = iif(?8, hits, 0) + ?5, last_seen = max(last_seen, ?7),
                 opcodes = (SELECT json_group_array(value ORDER BY value) FROM (
                     SELECT value FROM json_each(opcodes) UNION SELECT value FROM json_each(?4)))
             WHERE ?8 OR ?5 > hits",
            params![
                id,
                sighting.run.id,
                sighting.target,
                to_string(&opcodes)?,
                i64::try_from(sighting.hits).context("too many hits")?,
                sighting.first_seen,
                sighting.last_seen,
                hits == Hits::Further,
            ],
        )
    }

    pub fn coverage(&self, run: &Run, coverage: &Coverage) -> Result<()> {
        self.run(run)?;
        let Coverage { target, format, .. } = coverage;
        self.execute(
            "INSERT INTO coverage VALUES (?, ?, ?, ?, ?)
             ON CONFLICT DO UPDATE SET covered = excluded.covered, total = excluded.total
             WHERE excluded.covered > covered",
            params![run.id, target, format, coverage.covered, coverage.total],
        )
    }

    /// What is seen or decided here and now wins, even over a merged fact from a faster clock. So
    /// these make room for it.
    pub fn forget_standing(&self, id: &str, tool: &Tool) -> Result<()> {
        self.execute(
            "DELETE FROM standings WHERE (finding, tool, version) = (?, ?, ?)",
            params![id, tool.name, tool.version],
        )
    }

    pub fn forget_witnesses(&self, id: &str, tool: &Tool) -> Result<()> {
        self.execute(
            "DELETE FROM witnesses WHERE (finding, tool, version) = (?, ?, ?)",
            params![id, tool.name, tool.version],
        )
    }

    pub fn forget_mark(&self, id: &str) -> Result<()> {
        self.execute("DELETE FROM marks WHERE finding = ?", params![id])
    }

    fn run(&self, run: &Run) -> Result<()> {
        self.execute(
            "INSERT INTO runs VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
            params![run.id, run.seed, run.versions.to_string()],
        )
    }

    fn execute(&self, sql: &str, parameters: &[&dyn rusqlite::ToSql]) -> Result<()> {
        self.0.prepare_cached(sql)?.execute(parameters)?;
        Ok(())
    }
}
