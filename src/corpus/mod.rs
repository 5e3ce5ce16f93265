//! The SQLite database of findings.

mod entry;
mod schema;

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Connection, OpenFlags, OptionalExtension, TransactionBehavior, params};
use serde::Serialize;
use serde_json::{Value, to_string};

pub use entry::Entry;

use crate::finding::Finding;

/// How long to wait for another process's write.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Corpus {
    connection: Connection,
}

/// One use of a command, which its sightings refer to.
pub struct Run {
    id: String,
    seed: u64,
    versions: Value,
}

/// What a finding was to the corpus when it was recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Novelty {
    New,
    Regressed,
    Known,
}

impl Run {
    pub fn new(seed: u64, versions: Value) -> Run {
        let id = format!("{:016x}", fastrand::u64(..));
        Run { id, seed, versions }
    }
}

impl Corpus {
    pub fn open_or_create(path: &Path) -> Result<Corpus> {
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)
                .with_context(|| format!("cannot create {}", folder.display()))?;
        }
        Corpus::connect(path, OpenFlags::SQLITE_OPEN_CREATE)
    }

    /// A mistyped path must not look like a corpus with no findings.
    pub fn open(path: &Path) -> Result<Corpus> {
        ensure!(
            path.exists(),
            "there is no corpus at {}; `check` makes one, and --db names it",
            path.display()
        );
        Corpus::connect(path, OpenFlags::empty())
    }

    fn connect(path: &Path, flags: OpenFlags) -> Result<Corpus> {
        let connect = || -> Result<Connection> {
            // Absolute, so that SQLite takes no name for a URI or for `:memory:`.
            let path = std::path::absolute(path)?;
            let mut connection =
                Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_READ_WRITE)?;
            connection.busy_timeout(PATIENCE)?;
            schema::bring_up_to_date(&mut connection)?;
            Ok(connection)
        };
        let connection =
            connect().with_context(|| format!("cannot open the corpus {}", path.display()))?;
        Ok(Corpus { connection })
    }

    /// Keeps the smaller case of an open finding. A regressed one takes the case that fails now.
    pub fn record(&mut self, run: &Run, finding: &Finding) -> Result<Novelty> {
        let (id, found) = (finding.id(), &finding.disagreement);
        let transaction = self
            .connection
            .transaction_with_behavior(TransactionBehavior::Immediate)?;
        let status: Option<String> = transaction
            .query_row("SELECT status FROM findings WHERE id = ?", [&id], |row| {
                row.get(0)
            })
            .optional()?;
        transaction.execute(
            "INSERT INTO findings VALUES (?, ?, ?, ?, 'open', ?, ?, ?, ?)
             ON CONFLICT DO UPDATE SET status = 'open', title = excluded.title,
                 smallest_case = excluded.smallest_case, evidence = excluded.evidence
             WHERE status = 'fixed' OR length(excluded.smallest_case) < length(smallest_case)",
            params![
                id,
                finding.smallest.kind(),
                found.cause,
                found.severity.as_str(),
                found.title,
                to_string(&finding.smallest)?,
                to_string(&found.evidence)?,
                to_string(&finding.original)?,
            ],
        )?;
        transaction.execute(
            "INSERT OR IGNORE INTO runs VALUES (?, strftime('%Y-%m-%dT%H:%M:%SZ'), ?, ?)",
            params![run.id, run.seed.to_string(), run.versions.to_string()],
        )?;
        transaction.execute(
            "INSERT INTO sightings VALUES (?, ?, ?, ?, ?)
             ON CONFLICT DO UPDATE SET hits = hits + excluded.hits",
            params![
                id,
                run.id,
                finding.smallest.target().0,
                to_string(&found.opcodes)?,
                finding.hits as i64
            ],
        )?;
        transaction.commit()?;
        Ok(match status.as_deref() {
            None => Novelty::New,
            Some("fixed") => Novelty::Regressed,
            Some(_) => Novelty::Known,
        })
    }

    /// After a replay that ran.
    pub fn set_fixed(&mut self, id: &str, is_fixed: bool) -> Result<()> {
        let status = if is_fixed { "fixed" } else { "open" };
        self.connection.execute(
            "UPDATE findings SET status = ?1 WHERE id = ?2 AND status != ?1",
            [status, id],
        )?;
        Ok(())
    }

    /// The open ones first, and among them the most severe.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        let mut entries = entry::read(&self.connection, "")?;
        entries.sort_by_key(|entry| (entry.summary.status != "open", entry.summary.severity));
        Ok(entries)
    }

    /// By its id, or by enough of the start of it.
    pub fn entry(&self, id: &str) -> Result<Entry> {
        let mut matching = entry::read(&self.connection, &id.to_ascii_lowercase())?;
        match matching.len() {
            0 => bail!("no finding has the id `{id}`"),
            1 => Ok(matching.remove(0)),
            count => bail!("{count} findings have an id that starts with `{id}`"),
        }
    }
}
