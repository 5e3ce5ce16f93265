//! The solver's answers, kept so that a proof that has not changed is not made again.
//!
//! They are no part of an export or a merge: another's word is not a proof.

use anyhow::{Context, Result};

use super::{Corpus, cannot};
use crate::smt::{self, Verdict};

impl Corpus {
    /// Those of the z3 in use. One that cannot be read is left out, and so is found again.
    pub fn verdicts(&self) -> Result<Vec<(String, Verdict)>> {
        let read = || -> rusqlite::Result<Vec<(String, String)>> {
            let select = "SELECT query, verdict FROM verdicts WHERE solver = ?";
            let mut statement = self.connection.prepare(select)?;
            let rows = statement.query_map([solver()], |row| row.try_into())?;
            rows.collect()
        };
        let rows = read().with_context(|| cannot("read", &self.path))?;
        let parse = |(query, text): (_, String)| Some((query, serde_json::from_str(&text).ok()?));
        Ok(rows.into_iter().filter_map(parse).collect())
    }

    pub fn record_verdicts(&mut self, verdicts: &[(String, Verdict)]) -> Result<()> {
        self.write(|writer| {
            let insert = "INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?)";
            let mut statement = writer.0.prepare(insert)?;
            for (query, verdict) in verdicts {
                statement.execute([&solver(), query, &serde_json::to_string(verdict)?])?;
            }
            Ok(())
        })
    }
}

fn solver() -> String {
    format!("z3 {}", smt::version())
}
