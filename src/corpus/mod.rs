//! The SQLite database of findings.
//!
//! Each change is one transaction that takes the write lock first and is on the disk when it
//! returns. So a kill, a full disk or a second writer can lose nothing that was recorded.

mod entry;
mod exchange;
mod filing;
mod known;
mod read;
mod schema;
mod standing;
mod verdicts;
mod write;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Connection, OpenFlags, TransactionBehavior};
use serde::{Deserialize, Serialize};

pub use entry::{Entry, Facts, Mark, MarkKind, Run, Sighting, Witness};
pub use exchange::{Arrival, Contents, parse_export};
pub use filing::Filing;
pub use known::set_apart;
pub use standing::{Standing, Status, Tool};

use crate::finding::Finding;
use write::{Hits, Writer};

pub const USUAL_PATH: &str = "corpus/findings.db";

/// How long to wait for another process's write.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Corpus {
    connection: Connection,
    path: PathBuf,
}

/// What a finding was to the corpus when it was recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Novelty {
    New,
    Regressed,
    Known,
}

/// What a replay showed that the corpus did not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Fixed,
    Regressed,
}

/// How many of a format's forms a run has tried on a target.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Coverage {
    pub target: String,
    pub format: String,
    pub covered: u32,
    pub total: u32,
}

impl Novelty {
    pub fn as_str(self) -> &'static str {
        match self {
            Novelty::New => "new",
            Novelty::Regressed => "regressed",
            Novelty::Known => "known",
        }
    }
}

impl Corpus {
    pub fn open_or_create(path: &Path) -> Result<Corpus> {
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)
                .with_context(|| format!("cannot create {}", folder.display()))?;
        }
        Corpus::connect(path, true).with_context(|| cannot("open", path))
    }

    /// A mistyped path must not look like a corpus with no findings.
    pub fn open(path: &Path) -> Result<Corpus> {
        ensure!(
            path.exists(),
            "there is no corpus at {}; `check` and `fuzz` make one, and --db names it",
            path.display()
        );
        Corpus::connect(path, false).with_context(|| cannot("open", path))
    }

    fn connect(path: &Path, may_create: bool) -> Result<Corpus> {
        let mut connection = connect(path, may_create)?;
        schema::bring_up_to_date(&mut connection)?;
        let path = path.to_owned();
        Ok(Corpus { connection, path })
    }

    /// Stores findings of `tool`, all or none.
    pub fn record(&mut self, run: &Run, tool: &Tool, found: &[Finding]) -> Result<Vec<Novelty>> {
        self.write(|writer| {
            let record = |finding| record(writer, run, tool, finding);
            found.iter().map(record).collect()
        })
    }

    pub fn record_coverage(&mut self, run: &Run, coverage: &[Coverage]) -> Result<()> {
        self.write(|writer| coverage.iter().try_for_each(|c| writer.coverage(run, c)))
    }

    /// After a replay that ran on `tool`, with the cases that failed.
    pub fn record_replay(
        &mut self,
        id: &str,
        tool: &Tool,
        failures: &[Witness],
    ) -> Result<Option<Change>> {
        self.write(|writer| {
            if !failures.is_empty() {
                writer.forget_witnesses(id, tool)?;
            }
            for witness in failures {
                writer.witness(id, witness)?;
            }
            update_standing(writer, id, tool, !failures.is_empty())
        })
    }

    pub fn mark(&mut self, ids: &[String], kind: MarkKind, note: &str) -> Result<()> {
        let (note, marked) = (note.to_owned(), now());
        let mark = Mark { kind, note, marked };
        self.write(|writer| {
            ids.iter().try_for_each(|id| {
                writer.forget_mark(id)?;
                writer.mark(id, &mark)
            })
        })
    }

    /// Those that need attention first, and among them the most severe.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        let mut entries = read::entries(&self.connection, "")?;
        entries.sort_by_key(|entry| (!entry.needs_attention(), entry.summary.severity));
        Ok(entries)
    }

    /// By its id, or by enough of the start of it.
    pub fn entry(&self, id: &str) -> Result<Entry> {
        ensure!(!id.is_empty(), "a finding's id cannot be empty");
        let mut matching = read::entries(&self.connection, &id.to_ascii_lowercase())?;
        match matching.len() {
            0 => bail!("no finding has the id `{id}`"),
            1 => Ok(matching.remove(0)),
            count => bail!("{count} findings have an id that starts with `{id}`"),
        }
    }

    /// The best that any one run has reached.
    pub fn coverage(&self) -> Result<Vec<Coverage>> {
        read::best_coverage(&self.connection)
    }

    fn write<T>(&mut self, change: impl FnOnce(&Writer<'_>) -> Result<T>) -> Result<T> {
        let write = || -> Result<T> {
            let behavior = TransactionBehavior::Immediate;
            let transaction = self.connection.transaction_with_behavior(behavior)?;
            let result = change(&Writer(&transaction))?;
            transaction.commit()?;
            Ok(result)
        };
        write().with_context(|| cannot("write to", &self.path))
    }
}

fn connect(path: &Path, may_create: bool) -> Result<Connection> {
    let mut flags = OpenFlags::SQLITE_OPEN_READ_WRITE;
    flags.set(OpenFlags::SQLITE_OPEN_CREATE, may_create);
    // Absolute, so that SQLite takes no name for a URI or for `:memory:`.
    let connection = Connection::open_with_flags(std::path::absolute(path)?, flags)?;
    connection.busy_timeout(PATIENCE)?;
    Ok(connection)
}

fn record(writer: &Writer<'_>, run: &Run, tool: &Tool, finding: &Finding) -> Result<Novelty> {
    let (id, found) = (&finding.id(), &finding.disagreement);
    let mut is_new = read::standings(writer.0, id)?.is_empty();
    writer.finding(id, &found.cause, &finding.original)?;
    if is_new && let Some(known) = known::find(id, tool) {
        writer.facts(known)?;
        is_new = false;
    }
    let has_regressed = update_standing(writer, id, tool, true)?.is_some();
    if has_regressed {
        writer.forget_witnesses(id, tool)?;
    }
    writer.witness(id, &Witness::new(tool, &finding.smallest, found))?;
    let time = now();
    let sighting = Sighting {
        run: run.clone(),
        target: finding.smallest.target().0.to_owned(),
        opcodes: found.opcodes.clone(),
        hits: finding.hits,
        first_seen: time.clone(),
        last_seen: time,
    };
    writer.sighting(id, &sighting, Hits::Further)?;
    Ok(match (is_new, has_regressed) {
        (true, _) => Novelty::New,
        (false, true) => Novelty::Regressed,
        (false, false) => Novelty::Known,
    })
}

fn update_standing(
    writer: &Writer<'_>,
    id: &str,
    tool: &Tool,
    fails: bool,
) -> Result<Option<Change>> {
    let expected = standing::expected_of(tool, &read::standings(writer.0, id)?);
    let is_excused = read::mark(writer.0, id)?.is_some_and(|mark| mark.kind.excuses());
    let (status, change) = match (expected, fails) {
        (Status::Fixed, true) if !is_excused => (Status::Open, Some(Change::Regressed)),
        (_, true) => (Status::Open, None),
        (Status::Open, false) => (Status::Fixed, Some(Change::Fixed)),
        (unchanged, false) => (unchanged, None),
    };
    let standing = Standing {
        tool: tool.clone(),
        status,
        checked: now(),
    };
    writer.forget_standing(id, tool)?;
    writer.standing(id, &standing)?;
    Ok(change)
}

fn now() -> String {
    humantime::format_rfc3339_millis(SystemTime::now()).to_string()
}

fn cannot(verb: &str, path: &Path) -> String {
    format!("cannot {verb} the corpus {}", path.display())
}
