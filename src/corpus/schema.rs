//! The database's tables, and how an older database is brought up to date.

use anyhow::{Result, bail, ensure};
use rusqlite::{Connection, TransactionBehavior};

/// "wavc", in SQLite's header.
const APPLICATION_ID: i32 = 0x7761_7663;

/// A database's `user_version` is the number of these that it has had. Released ones never change.
const MIGRATIONS: [&str; 2] = [
    include_str!("migrations/1.sql"),
    include_str!("migrations/2.sql"),
];

/// Leaves a database that it cannot take untouched.
pub fn bring_up_to_date(connection: &mut Connection) -> Result<()> {
    if version(connection)? == MIGRATIONS.len() {
        return Ok(());
    }
    // Another process may be migrating too, so the version is read again under the lock.
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for migration in &MIGRATIONS[version(&transaction)?..] {
        transaction.execute_batch(migration)?;
    }
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
    Ok(transaction.commit()?)
}

fn version(connection: &Connection) -> Result<usize> {
    let (application, version, objects): (i32, u32, u32) = connection.query_row(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
         FROM pragma_application_id, pragma_user_version",
        [],
        |row| row.try_into(),
    )?;
    if application != APPLICATION_ID && (application, version, objects) != (0, 0, 0) {
        bail!("it is another program's database");
    }
    ensure!(
        version as usize <= MIGRATIONS.len(),
        "it has format {version}, from a newer wavecheck; this one reads up to {}",
        MIGRATIONS.len()
    );
    Ok(version as usize)
}
