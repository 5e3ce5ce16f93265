//! Which stored finding an oracle's fault belongs to.
//!
//! An id is a hash of a key, and keys change as wavecheck learns to tell causes apart. A stored
//! finding keeps its id, and so its mark and its links, and its witnesses say which keys now lead
//! to it.

use std::collections::HashMap;

use anyhow::Result;
use rusqlite::params;

use super::{Corpus, Tool, Witness, known, read};
use crate::finding::Finding;

/// From the keys of today to the causes that findings are stored under.
pub struct Filing(HashMap<String, String>);

impl Filing {
    pub fn file(&self, finding: &mut Finding, tool: &Tool) {
        known::set_apart(finding, tool);
        if let Some(cause) = self.0.get(&finding.disagreement.cause) {
            finding.disagreement.file_under(cause);
        }
    }
}

impl Corpus {
    /// Where several findings have come to one key, it leads to one that is no duplicate.
    pub fn filing(&self) -> Result<Filing> {
        let query = "
            SELECT json_array(evidence ->> 'key', cause)
            FROM witnesses JOIN findings ON findings.id = witnesses.finding
                LEFT JOIN marks USING (finding)
            WHERE evidence ->> 'key' NOT IN (SELECT cause FROM findings)
            ORDER BY mark IS 'duplicate' DESC, id";
        let pairs: Vec<(String, String)> = read::objects(&self.connection, query, [])?;
        Ok(Filing(pairs.into_iter().collect()))
    }

    /// Stores the key in each witness's evidence. Each comes with its finding's id.
    pub fn record_keys(&mut self, witnesses: &[(&str, &Witness)]) -> Result<()> {
        let query = "
            UPDATE witnesses SET evidence = json_set(evidence, '$.key', ?)
            WHERE (finding, tool, version, target) = (?, ?, ?, ?)";
        self.write(|writer| {
            for (
                id,
                Witness {
                    tool,
                    case,
                    evidence,
                    ..
                },
            ) in witnesses
            {
                let row = params![evidence.key, id, tool.name, tool.version, case.target().0];
                writer.0.execute(query, row)?;
            }
            Ok(())
        })
    }
}
