//! Backup and restore.
//!
//! A backup is laid out like a data folder, so it can be exported from as it is.

use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use fovea_common::files::{
    create_private_folder, flush_drive, forget_cached, remove, replace_durably,
};
use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, OptionalExtension};

use super::error::Result;
use super::integrity::flaw_in;
use super::photographs::{name, preview_names};
use super::store::DATABASE;
use super::{Digest, Photographs, Store, StoreError};

/// How many photographs an operation dealt with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Those that are now in the copy, or were purged.
    pub done: usize,
    /// Those that could not be: missing or damaged in a copy, or not in the backup for a purge.
    pub left: usize,
}

impl Tally {
    pub(super) fn add(&mut self, is_done: bool) {
        *if is_done {
            &mut self.done
        } else {
            &mut self.left
        } += 1;
    }
}

/// The files of a capture.
pub(super) struct Kept {
    pub(super) number: u32,
    pub(super) id: String,
    pub(super) content: Digest,
    pub(super) original: PathBuf,
    is_purged: bool,
}

impl Store {
    /// Copies the records and photographs into `folder`, bringing an earlier backup up to date.
    /// That one stays as it is unless the records and their new copy are both sound.
    ///
    /// ```
    /// use fovea_records::Store;
    ///
    /// let folder = tempfile::tempdir()?;
    /// let [card, stick, new_card] = ["card", "stick", "new"].map(|name| folder.path().join(name));
    /// let store = Store::create(&card)?;
    /// store.back_up(&stick)?;
    /// Store::restore(&stick, &new_card)?;
    /// assert_eq!(Store::open(&new_card)?.id()?, store.id()?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn back_up(&self, folder: &Path) -> Result<Tally> {
        self.check_is_elsewhere(folder)?;
        self.verify()?;
        self.check_covers(folder)?;
        create_private_folder(folder)?;
        self.copy_to(folder)
    }

    /// Fills a data folder that has no records of its own from a backup.
    pub fn restore(backup: &Path, folder: &Path) -> Result<Tally> {
        let backup = Self::open_backup(backup, folder)?;
        let _lock = Self::lock(folder)?;
        backup.check_covers(folder)?;
        backup.copy_to(folder)
    }

    /// Opens the backup of the records in `data`, if what is on its drive is sound.
    pub(super) fn open_backup(backup: &Path, data: &Path) -> Result<Self> {
        if is_same_file(backup, data) {
            return Err(StoreError::NotABackup(backup.into()));
        }
        // If there is no such file, opening it says so better.
        let _ = forget_cached(&backup.join(DATABASE));
        let backup = Self::open_as_it_is(backup)?;
        match flaw_in(&backup.db) {
            Some(flaw) => Err(StoreError::DamagedBackup(backup.folder, flaw)),
            None => Ok(backup),
        }
    }

    /// The database takes its place last, so that a copy cut short never lacks its photographs.
    /// A file that was left half written differs from ours, and the next copy writes it again.
    fn copy_to(&self, folder: &Path) -> Result<Tally> {
        let mut tally = Tally::default();
        replace_durably(&folder.join(DATABASE), |draft| {
            let mut copy = Connection::open(draft)?;
            if Backup::new(&self.db, &mut copy)?.step(-1)? != StepResult::Done {
                return Err(StoreError::InUse(self.folder.clone()));
            }
            // One file, which can be read from a write-protected stick.
            copy.pragma_update(None, "journal_mode", "DELETE")?;
            for kept in kept_in(&copy, "TRUE")? {
                let is_whole = self.copy_files(&kept, &Photographs::within(folder))?;
                if !kept.is_purged {
                    tally.add(is_whole);
                }
            }
            drop(copy);
            for file in self.context_files() {
                copy_file(
                    self.photographs().read(&file)?,
                    &file,
                    &Photographs::within(folder),
                )?;
            }
            flush_drive(folder)?;
            forget_cached(draft)?;
            if let Some(flaw) = flaw_in(&Connection::open(draft)?) {
                return Err(io::Error::other(format!("the copy did not read back: {flaw}")).into());
            }
            // The log of the database being replaced would be played into the new one.
            Ok(["-wal", "-shm"]
                .iter()
                .try_for_each(|log| remove(&folder.join(format!("{DATABASE}{log}"))))?)
        })?;
        Ok(tally)
    }

    /// Says whether the camera's file was here and whole.
    fn copy_files(&self, kept: &Kept, to: &Photographs) -> Result<bool> {
        let from = self.photographs();
        let original = (!kept.is_purged)
            .then(|| from.read(&kept.original))
            .transpose()?;
        let original = original
            .flatten()
            .filter(|bytes| Digest::of(bytes) == kept.content);
        let is_whole = original.is_some();
        let previews =
            preview_names(kept.content).map(|file| (from.read(&file).ok().flatten(), file));
        for (bytes, file) in [(original, kept.original.clone())]
            .into_iter()
            .chain(previews)
        {
            copy_file(bytes, &file, to)?;
        }
        Ok(is_whole)
    }

    /// Fails if `folder` has any record that these do not.
    fn check_covers(&self, folder: &Path) -> Result<()> {
        let other = match Self::open_as_it_is(folder) {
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
                && !self.has_record(&id)?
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
}

fn copy_file(bytes: Option<Vec<u8>>, file: &Path, to: &Photographs) -> io::Result<()> {
    let differing = bytes.filter(|bytes| !to.holds(file, bytes));
    differing.map_or(Ok(()), |bytes| to.write_unflushed(file, &bytes))
}

pub(super) fn kept_in(db: &Connection, condition: &str) -> rusqlite::Result<Vec<Kept>> {
    let sql = format!(
        "SELECT number, id, content, extension, purged FROM captures WHERE extension IS NOT NULL AND {condition}"
    );
    db.prepare(&sql)?
        .query_map([], |row| {
            let (number, id, content, extension, is_purged): (_, _, _, String, _) =
                row.try_into()?;
            Ok(Kept {
                number,
                id,
                content,
                original: name(content, &extension),
                is_purged,
            })
        })?
        .collect()
}

pub(super) fn is_same_file(one: &Path, other: &Path) -> bool {
    let identity = |path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
    identity(one).is_some_and(|one| identity(other) == Some(one))
}
