//! Backup and restore.
//!
//! A backup is laid out like a data folder, so it can be exported from as it is.

use std::io;
use std::path::Path;

use fovea_common::files::{
    create_private_folder, flush_drive, forget_cached, remove, replace_durably,
};
use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, OptionalExtension};

use super::error::Result;
use super::integrity::flaw_in;
use super::kept::kept_in;
use super::seal::{ENROLMENT, Key, Seal};
use super::store::{DATABASE, remove_database};
use super::{Photographs, Source, Store, StoreError, Tally};

impl Store {
    /// Copies the records and photographs into `folder`, bringing an earlier backup up to date.
    /// That one stays as it is unless the records and their new copy are both sound. An enrolled
    /// station's backup is sealed.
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
        match self.prepare(folder)? {
            Some(seal) => self.seal_to(folder, &seal),
            None => self.copy_to(folder, Some(&self.photographs())),
        }
    }

    /// As [`Self::back_up`], but a station that is not enrolled leaves its photographs out.
    #[doc(hidden)]
    pub fn back_up_records(&self, folder: &Path) -> Result<Tally> {
        match self.prepare(folder)? {
            Some(seal) => self.seal_to(folder, &seal),
            None => self.copy_to(folder, None),
        }
    }

    fn prepare(&self, folder: &Path) -> Result<Option<Seal>> {
        self.check_is_elsewhere(folder)?;
        self.verify()?;
        let seal = Seal::of_station(&self.folder)?;
        self.check_covers(folder)?;
        self.check_covers_sealed(folder, seal.as_ref())?;
        create_private_folder(folder)?;
        Ok(seal)
    }

    /// Fills a data folder that has no records of its own from a backup.
    pub fn restore(backup: &Path, folder: &Path) -> Result<Tally> {
        let backup = Self::open_backup(backup, folder)?;
        let _lock = Self::lock(folder)?;
        backup.check_covers(folder)?;
        backup.copy_to(folder, Some(&backup.photographs()))
    }

    /// As [`Self::restore`], for a sealed backup, with the station's key or the office's.
    #[doc(hidden)]
    pub fn restore_sealed(backup: &Path, folder: &Path, key: &Key) -> Result<Tally> {
        let lacks = |what| StoreError::DamagedBackup(backup.into(), format!("it lacks {what}"));
        // Anyone can seal a file to the office, but only the station knew its own key.
        let own = Source::open(backup, Some(key))?.station_key()?;
        let source = Source::open(backup, Some(&own.ok_or_else(|| lacks("its key"))?))?;
        (source.files.read(ENROLMENT.as_ref())?).ok_or_else(|| lacks("its enrolment"))?;
        let _lock = Self::lock(folder)?;
        let draft = folder.join("records.unsealed");
        let restored = source.copy_records(&draft, backup).and_then(|records| {
            records.check_covers(folder)?;
            records.copy_to(folder, Some(&source.files))
        });
        remove_database(&draft)?;
        restored
    }

    /// Opens the backup of the records in `data`, if what is on its drive is sound.
    pub(super) fn open_backup(backup: &Path, data: &Path) -> Result<Self> {
        if is_same_file(backup, data) {
            return Err(StoreError::NotABackup(backup.into()));
        }
        if Source::is_sealed(backup) {
            return Err(StoreError::NeedsKey(backup.into()));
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
    fn copy_to(&self, folder: &Path, files: Option<&Photographs>) -> Result<Tally> {
        let mut tally = Tally::default();
        replace_durably(&folder.join(DATABASE), |draft| {
            let mut copy = Connection::open(draft)?;
            if Backup::new(&self.db, &mut copy)?.step(-1)? != StepResult::Done {
                return Err(StoreError::InUse(self.folder.clone()));
            }
            // One file, which can be read from a write-protected stick.
            copy.pragma_update(None, "journal_mode", "DELETE")?;
            if let Some(files) = files {
                tally = files.copy_all(&kept_in(&copy, "TRUE")?, &Photographs::within(folder))?;
            }
            drop(copy);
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

pub(super) fn is_same_file(one: &Path, other: &Path) -> bool {
    same_file::is_same_file(one, other).unwrap_or(false)
}
