//! Makes a new database from the journal and from what can still be read of the old one.

use std::fs;
use std::path::{Path, PathBuf};

use fovea_common::files::{create_private_folder, flush_folder, remove};
use rusqlite::Connection;

use super::Store;
use super::error::Result;
use super::journal::{self, JOURNAL};
use super::rows::{Row, TABLES};
use super::store::DATABASE;

const DRAFT: &str = "records.rebuilt";

/// Ties up whatever refers to a row that neither copy had. A photograph that is left with no
/// record is screened again.
const MEND: &str = "
    INSERT OR IGNORE INTO days (number) SELECT day FROM visits UNION SELECT day FROM captures UNION SELECT day FROM skips;
    INSERT OR IGNORE INTO setups SELECT setup, '', '', '', 'lost ' || setup, '{}'
        FROM (SELECT setup FROM visits UNION SELECT setup FROM screenings UNION SELECT setup FROM skips);
    DELETE FROM captures WHERE number NOT IN (SELECT capture FROM screenings WHERE stands);
    DELETE FROM contents WHERE capture NOT IN (SELECT number FROM captures);
    DELETE FROM screenings WHERE capture NOT IN (SELECT number FROM captures);
    UPDATE captures SET visit = NULL, placed_by_worker = 0 WHERE visit NOT IN (SELECT number FROM visits);
    DELETE FROM details WHERE number NOT IN (SELECT number FROM visits);
    DELETE FROM corrections
        WHERE visit NOT IN (SELECT number FROM visits) OR capture NOT IN (SELECT number FROM captures);
    INSERT OR IGNORE INTO contents SELECT content, number FROM captures UNION ALL SELECT content, NULL FROM skips;
";

impl Store {
    /// The damaged files are kept in a folder of their own.
    pub(super) fn rebuild(folder: &Path, cause: &str) -> Result<Self> {
        log::error!("the records are damaged, and are being rebuilt: {cause}");
        for draft in [DRAFT.into(), format!("{DRAFT}-journal")] {
            remove(&folder.join(draft))?;
        }
        let mut new = Self::make(folder, DRAFT)?;
        new.db.pragma_update(None, "foreign_keys", false)?;
        let db = new.db.transaction()?;
        let old = Self::open_as_it_is(folder).ok();
        let old_id = old.as_ref().and_then(|old| old.id().ok());
        old.inspect(|old| salvage(old, &db));
        let last = journal::last_entry(folder);
        let station = last.as_ref().map(|last| last.station.clone()).or(old_id);
        for row in journal::entries(folder, u64::MAX).flat_map(|entry| entry.rows) {
            // What was salvaged may be so garbled as to stand in its way.
            if row.put(&db).is_err() {
                row.make_way(&db)?;
                row.put(&db)?;
            }
        }
        db.execute_batch(MEND)?;
        // Far enough ahead of the old journal that a start cut short here begins it afresh.
        let serial = last.map_or(0, |last| last.serial) + 2;
        db.execute(
            "UPDATE station SET id = coalesce(?1, id), serial = ?2",
            (station, serial),
        )?;
        db.execute(
            "UPDATE days SET damage = ?1 WHERE number = (SELECT max(number) FROM days)",
            [cause],
        )?;
        db.commit()?;
        drop(new);

        let aside = set_aside(folder)?;
        fs::rename(folder.join(DRAFT), folder.join(DATABASE))?;
        flush_folder(folder)?;
        log::warn!("the damaged files are kept in {}", aside.display());
        let store = Self::open_as_it_is(folder)?;
        store.clear_suspicion()?;
        Ok(store)
    }

    /// The kept photographs that no record speaks of.
    #[doc(hidden)]
    pub fn orphans(&self) -> Result<Vec<PathBuf>> {
        let mut orphans = Vec::new();
        for (content, path) in self.photographs().originals() {
            orphans.extend((!self.knows_content(content)?).then_some(path));
        }
        Ok(orphans)
    }
}

/// Copies the rows that can be read, from both ends of each table, since a bad page stops a scan.
fn salvage(old: &Store, new: &Connection) {
    for (table, order) in TABLES
        .iter()
        .flat_map(|table| [(table, "ASC"), (table, "DESC")])
    {
        let all = format!("TRUE ORDER BY number {order}");
        if Row::each(&old.db, table, &all, |row| row.put(new).or(Ok(()))).is_err() {
            log::warn!("a part of the table of {table} cannot be read");
        }
    }
    // So that a JPEG's DICOM twin is not screened again as a photograph of its own.
    let twins = old.all(
        "SELECT content, capture FROM contents WHERE capture IS NOT NULL",
        [],
        |row| row.try_into(),
    );
    for twin in twins.unwrap_or_default() {
        let sql =
            "INSERT OR IGNORE INTO contents SELECT ?1, number FROM captures WHERE number = ?2";
        let _ = new.execute::<(super::Digest, u32)>(sql, twin);
    }
}

fn set_aside(folder: &Path) -> Result<PathBuf> {
    let aside = (1..)
        .map(|number| folder.join(format!("damaged-{number}")))
        .find(|aside| !aside.exists())
        .unwrap_or_default();
    create_private_folder(&aside)?;
    // The database goes first: without its log it would pass for an earlier, sound one.
    for name in ["", "-wal", "-shm"].map(|ending| format!("{DATABASE}{ending}")) {
        if folder.join(&name).exists() {
            fs::rename(folder.join(&name), aside.join(name))?;
        }
    }
    // It stays in place until the new database is. Not every file system has links.
    let _ = fs::hard_link(folder.join(JOURNAL), aside.join(JOURNAL));
    Ok(aside)
}
