//! Noticing that the database has lost or altered something.

use std::collections::HashMap;
use std::path::Path;

use fovea_common::files::private_file;
use fovea_common::files::remove;
use rusqlite::{Connection, ErrorCode};

use super::error::Result;
use super::journal::{self, Entry};
use super::rows::{Row, TABLES};
use super::store::{DATABASE, SEALED_RECORDS};
use super::{Photographs, Store, StoreError};

/// Left by a check that failed, so that the next start checks in full.
const SUSPECT: &str = "records.suspect";
/// A database up to this size is checked in full at every start. More would keep a queue waiting.
const QUICKLY_CHECKED: u64 = 4 << 20;

/// Opens the records after the checks that take no time.
pub(super) fn open_whole(folder: &Path) -> Result<Store> {
    let damaged = |cause: String| Err(StoreError::Damaged(folder.into(), cause));
    // Read first, since a running station writes it second.
    let last = journal::last_entry(folder);
    match (Store::open_as_it_is(folder), last) {
        (Err(StoreError::Missing(_)), _) if folder.join(SEALED_RECORDS).exists() => {
            Err(StoreError::NeedsKey(folder.into()))
        }
        (Err(StoreError::Missing(_)), last)
            if last.is_some() || Photographs::within(folder).originals().next().is_some() =>
        {
            damaged(format!("{DATABASE} is missing or empty"))
        }
        (opened, last) => opened
            .and_then(|store| store.check_reaches(last).and(Ok(store)))
            .map_err(|error| as_damage(error, folder)),
    }
}

/// A card that is full, busy or forbidden has not lost anything.
fn as_damage(error: StoreError, folder: &Path) -> StoreError {
    let is_damage = |cause: &rusqlite::Error| {
        cause.sqlite_error_code().is_none_or(|code| {
            [
                ErrorCode::DatabaseCorrupt,
                ErrorCode::NotADatabase,
                ErrorCode::Unknown,
            ]
            .contains(&code)
        })
    };
    match error {
        StoreError::Database(cause) if is_damage(&cause) => {
            StoreError::Damaged(folder.into(), cause.to_string())
        }
        error => error,
    }
}

/// What is wrong with a database's structure.
pub(super) fn flaw_in(db: &Connection) -> Option<String> {
    let check = || {
        let verdict: String = db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
        if verdict != "ok" {
            return Ok(Some(verdict.replace('\n', " ")));
        }
        // It becomes part of a path.
        let sql = "SELECT 1 FROM captures WHERE extension GLOB '*[^a-z0-9]*'";
        if db.prepare(sql)?.exists([])? {
            return Ok(Some("a photograph has an impossible name".into()));
        }
        let dangles = db.prepare("PRAGMA foreign_key_check")?.exists([])?;
        Ok(dangles.then(|| "a record refers to one that is missing".into()))
    };
    check().unwrap_or_else(|error: rusqlite::Error| Some(error.to_string()))
}

impl Store {
    /// Checks the database's structure, and each row against the journal. Says whether the journal
    /// is whole; the next start mends either.
    pub fn verify(&self) -> Result<bool> {
        let verdict = self.snapshot(|| match flaw_in(&self.db) {
            Some(flaw) => Err(StoreError::Damaged(self.folder.clone(), flaw)),
            None => self.compare_with_journal(),
        });
        let verdict = verdict.map_err(|error| as_damage(error, &self.folder));
        if matches!(verdict, Ok(false) | Err(StoreError::Damaged(..))) {
            let _ = private_file().open(self.folder.join(SUSPECT));
        }
        verdict
    }

    /// Fails if the database is behind the journal's last entry.
    pub(super) fn check_reaches(&self, last: Option<Entry>) -> Result<()> {
        let (station, serial, _) = journal::position(&self.db)?;
        match last.filter(|last| last.station == station && last.serial > serial) {
            Some(last) => {
                let count = last.serial - serial;
                let cause = format!("the last {count} writes are missing from {DATABASE}");
                Err(StoreError::Damaged(self.folder.clone(), cause))
            }
            None => Ok(()),
        }
    }

    /// What was found wrong on each day on which the records were rebuilt.
    pub fn damage(&self, days: super::DayFilter) -> Result<Vec<(u32, String)>> {
        let sql = format!(
            "SELECT day, damage FROM (SELECT number AS day, date AS time, damage FROM days) d
             WHERE damage IS NOT NULL AND {}",
            days.condition_on("d")
        );
        self.all(&sql, [], |row| row.try_into())
    }

    pub(super) fn checked_at_start(self) -> Result<Self> {
        let is_small = self.folder.join(DATABASE).metadata()?.len() <= QUICKLY_CHECKED;
        if (is_small || self.folder.join(SUSPECT).exists()) && !self.verify()? {
            journal::begin(&self.db, &self.folder);
        }
        self.open_day()
            .map_err(|error| as_damage(error, &self.folder))?;
        self.clear_suspicion()?;
        Ok(self)
    }

    pub(super) fn clear_suspicion(&self) -> Result<()> {
        Ok(remove(&self.folder.join(SUSPECT))?)
    }

    pub(super) fn compare_with_journal(&self) -> Result<bool> {
        // A backup has none, nor do records that no station has started on since a restore.
        if !self.folder.join(journal::JOURNAL).exists() {
            return Ok(true);
        }
        let (station, serial, line) = journal::position(&self.db)?;
        let (mut rows, mut reached) = (HashMap::new(), None);
        let entries =
            journal::entries(&self.folder, u64::MAX).filter(|entry| entry.serial <= serial);
        for entry in entries.chain(line.and_then(|line| Entry::parse(line.as_bytes()))) {
            if entry.station != station || reached.is_some_and(|reached| entry.serial > reached + 1)
            {
                return Ok(false);
            }
            reached = reached.max(Some(entry.serial));
            rows.extend(entry.rows.into_iter().map(|row| (row.key(), row.digest())));
        }
        let (mut is_whole, mut altered) = (reached == Some(serial), 0);
        for table in TABLES {
            Row::each(&self.db, table, "TRUE", |row| {
                match rows.remove(&row.key()) {
                    Some(digest) => altered += usize::from(digest != row.digest()),
                    None => is_whole = false,
                }
                Ok(())
            })?;
        }
        match altered + rows.len() {
            count @ 1.. if reached == Some(serial) => Err(StoreError::Damaged(
                self.folder.clone(),
                format!("rows that are not as they were written: {count}"),
            )),
            _ => Ok(is_whole),
        }
    }
}
