//! Backup, restore, and purging the photographs that a backup holds.
//!
//! A backup is laid out like a data folder, so it can be exported from as it is.

use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use fovea_board::storage::{create_private_folder, flush_drive, replace_durably};
use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, OptionalExtension};

use super::photographs::{name, preview_names};
use super::store::{DATABASE, Result};
use super::{Digest, Photographs, Store, StoreError};

/// Captures whose purging is noted in one write, since each write waits for the card.
const PURGED_AT_ONCE: usize = 100;

/// How many photographs an operation dealt with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Those that are now in the copy, or were purged.
    pub done: usize,
    /// Those that could not be: missing or damaged in a copy, or not in the backup for a purge.
    pub left: usize,
}

impl Tally {
    fn add(&mut self, is_done: bool) {
        *if is_done {
            &mut self.done
        } else {
            &mut self.left
        } += 1;
    }
}

/// The files of a capture that has not been purged.
struct Kept {
    id: String,
    content: Digest,
    original: PathBuf,
}

impl Store {
    /// Copies the records and photographs into `folder`, bringing an earlier backup up to date.
    pub fn back_up(&self, folder: &Path) -> Result<Tally> {
        self.check_is_elsewhere(folder)?;
        self.check_covers(folder)?;
        create_private_folder(folder)?;
        self.copy_to(folder)
    }

    /// Fills a data folder that has no records of its own from a backup.
    pub fn restore(backup: &Path, folder: &Path) -> Result<Tally> {
        let backup = Self::open(backup)?;
        backup.check_is_elsewhere(folder)?;
        backup.check_is_sound()?;
        let _lock = Self::lock(folder)?;
        backup.check_covers(folder)?;
        backup.copy_to(folder)
    }

    /// Deletes the photographs of closed days that `backup` is seen to hold, byte for byte.
    pub fn purge(&self, backup: &Path) -> Result<Tally> {
        self.check_is_elsewhere(backup)?;
        let backup = Self::open(backup)?;
        backup.check_is_sound()?;
        // What a backup that was cut short wrote may be only in memory.
        flush_drive(&backup.folder)?;
        let mut tally = Tally::default();
        for batch in
            kept_in(&self.db, "day < (SELECT max(number) FROM days)")?.chunks(PURGED_AT_ONCE)
        {
            let mut purged = Vec::new();
            for kept in batch {
                let is_purged = self.remove_if_in(&backup, kept)?;
                purged.extend(is_purged.then_some(&kept.id));
                tally.add(is_purged);
            }
            let sql =
                "UPDATE captures SET purged = 1 WHERE id IN (SELECT value FROM json_each(?1))";
            self.db
                .execute(sql, [serde_json::json!(purged).to_string()])?;
        }
        Ok(tally)
    }

    /// A file that is already gone counts as removed, so a purge that was cut short can be finished.
    fn remove_if_in(&self, backup: &Self, kept: &Kept) -> Result<bool> {
        let (here, there) = (self.photographs(), backup.photographs());
        let files = [&[kept.original.clone()][..], &preview_names(kept.content)].concat();
        let mut is_backed_up = backup.holds("captures", &kept.id)?;
        for file in &files {
            is_backed_up &= here
                .read(file)?
                .is_none_or(|bytes| there.read(file).is_ok_and(|copy| copy == Some(bytes)));
            // A link to our own file is no copy.
            is_backed_up &= !is_same_file(&self.folder.join(file), &backup.folder.join(file));
        }
        if is_backed_up {
            files
                .iter()
                .try_for_each(|file| remove(&self.folder.join(file)))?;
        }
        Ok(is_backed_up)
    }

    /// The database takes its place last, so that a copy cut short never lacks its photographs.
    /// A file that was left half written differs from ours, and the next copy writes it again.
    fn copy_to(&self, folder: &Path) -> Result<Tally> {
        let (from, to) = (self.photographs(), Photographs::within(folder));
        let mut tally = Tally::default();
        replace_durably(&folder.join(DATABASE), |draft| {
            let mut copy = Connection::open(draft)?;
            if Backup::new(&self.db, &mut copy)?.step(-1)? != StepResult::Done {
                return Err(StoreError::InUse(self.folder.clone()));
            }
            // One file, which can be read from a write-protected stick.
            copy.pragma_update(None, "journal_mode", "DELETE")?;
            for kept in kept_in(&copy, "TRUE")? {
                let original = from
                    .read(&kept.original)?
                    .filter(|bytes| Digest::of(bytes) == kept.content);
                tally.add(original.is_some());
                let previews = preview_names(kept.content).map(|file| {
                    let bytes = from.read(&file).ok().flatten();
                    (file, bytes)
                });
                for (file, bytes) in [(kept.original, original)].into_iter().chain(previews) {
                    if let Some(bytes) = bytes.filter(|bytes| {
                        !to.read(&file).is_ok_and(|old| old.as_ref() == Some(bytes))
                    }) {
                        to.write_unflushed(&file, &bytes)?;
                    }
                }
            }
            flush_drive(folder)?;
            // The log of the database being replaced would be played into the new one.
            Ok(["-wal", "-shm"]
                .iter()
                .try_for_each(|log| remove(&folder.join(format!("{DATABASE}{log}"))))?)
        })?;
        Ok(tally)
    }

    /// Fails if `folder` has any record that these do not.
    fn check_covers(&self, folder: &Path) -> Result<()> {
        let other = match Self::open(folder) {
            Err(StoreError::Missing(_)) => return Ok(()),
            Err(StoreError::Database(cause)) => {
                return Err(StoreError::Unreadable(folder.into(), cause));
            }
            other => other?,
        };
        for table in ["visits", "captures", "corrections"] {
            let sql = format!("SELECT id FROM {table} ORDER BY number DESC LIMIT 1");
            if let Some(id) = other
                .db
                .query_one(&sql, [], |row| row.get::<_, String>(0))
                .optional()?
                && !self.holds(table, &id)?
            {
                return Err(StoreError::WouldLose(folder.into()));
            }
        }
        Ok(())
    }

    fn check_is_elsewhere(&self, folder: &Path) -> Result<()> {
        if is_same_file(&self.folder, folder) {
            Err(StoreError::NotABackup(folder.into()))
        } else {
            Ok(())
        }
    }

    fn check_is_sound(&self) -> Result<()> {
        let verdict = self
            .db
            .query_row("PRAGMA integrity_check(1)", [], |row| row.get(0));
        match verdict.unwrap_or_else(|error| error.to_string()) {
            verdict if verdict == "ok" => Ok(()),
            fault => Err(StoreError::DamagedBackup(self.folder.clone(), fault)),
        }
    }

    fn holds(&self, table: &str, id: &str) -> Result<bool> {
        Ok(self
            .db
            .prepare_cached(&format!("SELECT 1 FROM {table} WHERE id = ?1"))?
            .exists([id])?)
    }
}

fn kept_in(db: &Connection, condition: &str) -> rusqlite::Result<Vec<Kept>> {
    let sql = format!(
        "SELECT id, content, extension FROM captures WHERE NOT purged AND extension IS NOT NULL AND {condition}"
    );
    db.prepare(&sql)?
        .query_map([], |row| {
            let (id, content, extension): (_, _, String) = row.try_into()?;
            Ok(Kept {
                id,
                content,
                original: name(content, &extension),
            })
        })?
        .collect()
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    let identity = |path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
    identity(one).is_some_and(|one| identity(other) == Some(one))
}

fn remove(file: &Path) -> io::Result<()> {
    fs::remove_file(file).or_else(|error| (error.kind() == io::ErrorKind::NotFound).ok_or(error))
}
