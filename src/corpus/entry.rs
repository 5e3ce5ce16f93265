//! A finding as the corpus has it, with what its sightings add up to.

use anyhow::{Context, Result};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::finding::{Case, Evidence, Severity};

#[derive(Debug, Serialize, Deserialize)]
pub struct Summary {
    pub id: String,
    pub kind: String,
    pub severity: Severity,
    /// `open` or `fixed`.
    pub status: String,
    pub title: String,
    pub targets: Vec<String>,
    pub opcodes: Vec<String>,
    pub hits: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    #[serde(flatten)]
    pub summary: Summary,
    pub first_seen: String,
    pub last_seen: String,
    /// Those of the run that saw it last.
    pub seed: String,
    pub versions: Value,
    pub evidence: Evidence,
    pub case: Case,
    pub original_case: Case,
}

const QUERY: &str = "
    WITH seen AS NOT MATERIALIZED (SELECT sightings.*, runs.*, runs.rowid AS position
                  FROM sightings JOIN runs ON runs.id = run)
    SELECT id, json_object(
        'id', id, 'kind', kind, 'severity', severity, 'status', status, 'title', title,
        'targets', json((SELECT json_group_array(DISTINCT target ORDER BY target)
                         FROM seen WHERE finding = f.id)),
        'opcodes', json((SELECT json_group_array(DISTINCT value ORDER BY value)
                         FROM seen, json_each(opcodes) WHERE finding = f.id)),
        'hits', (SELECT sum(hits) FROM seen WHERE finding = f.id),
        'first_seen', (SELECT min(started) FROM seen WHERE finding = f.id),
        'last_seen', (SELECT max(started) FROM seen WHERE finding = f.id),
        'seed', (SELECT seed FROM seen WHERE finding = f.id ORDER BY started DESC, position DESC),
        'versions', json((SELECT versions FROM seen WHERE finding = f.id
                          ORDER BY started DESC, position DESC)),
        'evidence', json(evidence), 'case', json(smallest_case), 'original_case', json(original_case))
    FROM findings AS f WHERE substr(id, 1, length(?1)) = ?1 ORDER BY id";

pub(super) fn read(connection: &Connection, id_prefix: &str) -> Result<Vec<Entry>> {
    let mut statement = connection.prepare(QUERY)?;
    let rows = statement.query_map([id_prefix], |row| <(String, String)>::try_from(row))?;
    rows.map(|row| {
        let (id, json) = row?;
        serde_json::from_str(&json).with_context(|| format!("cannot read the finding {id}"))
    })
    .collect()
}
