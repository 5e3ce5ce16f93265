//! From rows to facts.

use anyhow::{Context, Result};
use rusqlite::{Connection, Params};
use serde::de::DeserializeOwned;

use super::{Coverage, Entry, Facts, Mark, Standing};

/// Those whose ids start with `prefix`, all as of one moment.
pub fn entries(connection: &Connection, prefix: &str) -> Result<Vec<Entry>> {
    let snapshot = connection.unchecked_transaction()?;
    let mut statement = snapshot.prepare(
        "SELECT id, cause, original_case FROM findings
         WHERE substr(id, 1, length(?1)) = ?1 ORDER BY id",
    )?;
    let rows = statement.query_map([prefix], |row| <(String, String, String)>::try_from(row))?;
    rows.map(|row| {
        let (id, cause, original_case) = row?;
        let entry = facts(&snapshot, &id, cause, &original_case).and_then(Entry::new);
        entry.with_context(|| format!("cannot read the finding {id}"))
    })
    .collect()
}

fn facts(connection: &Connection, id: &str, cause: String, original_case: &str) -> Result<Facts> {
    let witnesses = "
        SELECT json_object(
            'tool', json_object('name', tool, 'version', version, 'command', command),
            'severity', severity, 'title', title,
            'case', json(smallest_case), 'evidence', json(evidence))
        FROM witnesses WHERE finding = ? ORDER BY tool, version, target";
    let sightings = "
        SELECT json_object(
            'run', json_object('id', run, 'seed', seed, 'versions', json(versions)),
            'target', target, 'opcodes', json(opcodes), 'hits', hits,
            'first_seen', first_seen, 'last_seen', last_seen)
        FROM sightings JOIN runs ON runs.id = run
        WHERE finding = ? ORDER BY first_seen, run, target";
    Ok(Facts {
        cause,
        original_case: serde_json::from_str(original_case)?,
        witnesses: objects(connection, witnesses, [id])?,
        standings: standings(connection, id)?,
        mark: mark(connection, id)?,
        sightings: objects(connection, sightings, [id])?,
    })
}

/// Empty only for a finding that is not there.
pub fn standings(connection: &Connection, id: &str) -> Result<Vec<Standing>> {
    let query = "
        SELECT json_object('tool', json_object('name', tool, 'version', version),
                           'status', status, 'checked', checked)
        FROM standings WHERE finding = ?";
    objects(connection, query, [id])
}

pub fn mark(connection: &Connection, id: &str) -> Result<Option<Mark>> {
    let query = "
        SELECT json_object('kind', mark, 'note', note, 'marked', marked)
        FROM marks WHERE finding = ?";
    Ok(objects(connection, query, [id])?.pop())
}

/// Of the run that covered most, for each target and format.
pub fn best_coverage(connection: &Connection) -> Result<Vec<Coverage>> {
    let query = "
        SELECT json_object('target', target, 'format', format, 'covered', covered, 'total', total)
        FROM (SELECT target, format, max(covered) AS covered, total
              FROM coverage GROUP BY target, format)";
    objects(connection, query, [])
}

/// The query gives one JSON object in each row.
pub fn objects<T: DeserializeOwned>(
    connection: &Connection,
    query: &str,
    parameters: impl Params,
) -> Result<Vec<T>> {
    let mut statement = connection.prepare_cached(query)?;
    let rows = statement.query_map(parameters, |row| row.get::<_, String>(0))?;
    rows.map(|json| Ok(serde_json::from_str(&json?)?)).collect()
}
