//! A backup or a data folder that records are copied from. It is only ever read.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use fovea_common::files::{flush_drive, private_file};
use rayon::prelude::*;
use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, OpenFlags};

use super::dump::Dump;
use super::error::Result;
use super::integrity::flaw_in;
use super::kept::{Kept, kept_in};
use super::seal::{Key, STATION_KEY, Seal, sealed_name};
use super::store::{DATABASE, MIGRATIONS, SEALED_RECORDS, remove_database, version_of};
use super::{Photographs, Store, StoreError, journal};

/// A folder that holds one station's records.
#[doc(hidden)]
pub struct Source {
    folder: PathBuf,
    pub(super) files: Photographs,
    seal: Option<Seal>,
}

/// What came of copying photographs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[doc(hidden)]
pub struct Copied {
    /// Those that were not there before.
    pub new: usize,
    /// Those that are not as they were written, and were left.
    pub damaged: usize,
}

impl Source {
    /// Whether a file of this name makes its folder a source.
    pub fn is_marked_by(name: &std::ffi::OsStr) -> bool {
        let sealed = sealed_name(DATABASE.as_ref());
        name == DATABASE || name == SEALED_RECORDS || name == sealed
    }

    /// Whether the records in a folder are sealed.
    pub fn is_sealed(folder: &Path) -> bool {
        folder.join(SEALED_RECORDS).exists() || sealed_name(&folder.join(DATABASE)).exists()
    }

    /// A sealed one needs the office's key or the station's.
    pub fn open(folder: &Path, key: Option<&Key>) -> Result<Self> {
        let seal = match key {
            _ if !Self::is_sealed(folder) => None,
            Some(key) => Some(Seal::new(key, &[]).map_err(io::Error::from)?),
            None => return Err(StoreError::NeedsKey(folder.into())),
        };
        Ok(Self {
            folder: folder.into(),
            files: Photographs::sealed(folder, seal.clone()),
            seal,
        })
    }

    /// The station's own key, if it is enrolled.
    pub fn station_key(&self) -> Result<Option<Key>> {
        let read = || {
            let text = self.files.read(STATION_KEY.as_ref())?;
            let key = text.map(|text| Key::parse(&String::from_utf8_lossy(&text)));
            io::Result::Ok(key.transpose()?)
        };
        read().map_err(|cause| StoreError::Sealed(self.folder.clone(), cause.to_string()))
    }

    /// Copies the database to `file`, and checks it. It is [opened](Store::open_copy) in `home`.
    pub fn copy_records(&self, file: &Path, home: &Path) -> Result<Store> {
        remove_database(file)?;
        let copy = self.checked_copy(file);
        if copy.is_err() {
            remove_database(file)?;
        }
        drop(copy?);
        private_file().open(file)?.sync_all()?;
        Store::open_copy(file, home)
    }

    fn checked_copy(&self, file: &Path) -> Result<Store> {
        let damaged = |cause: String| StoreError::DamagedBackup(self.folder.clone(), cause);
        let explain = |error| match error {
            // Only the copy can have run out of room.
            StoreError::Database(cause)
                if cause.sqlite_error_code() != Some(rusqlite::ErrorCode::DiskFull) =>
            {
                damaged(cause.to_string())
            }
            StoreError::Io(cause) if cause.raw_os_error().is_none() => {
                StoreError::Sealed(self.folder.clone(), cause.to_string())
            }
            error => error,
        };
        // Read first, since a running station writes it second.
        let last = journal::last_entry(&self.folder);
        self.write_database(file).map_err(explain)?;
        let store = Store::open_copy(file, &self.folder).map_err(explain)?;
        if let Some(flaw) = flaw_in(&store.db) {
            return Err(damaged(flaw));
        }
        store.check_reaches(last)?;
        store.compare_with_journal()?;
        Ok(store)
    }

    fn write_database(&self, file: &Path) -> Result<()> {
        let mut out = private_file().open(file)?;
        let (dump, database) = (self.folder.join(SEALED_RECORDS), self.folder.join(DATABASE));
        if let Some(seal) = self.seal.as_ref().filter(|_| !dump.exists()) {
            io::copy(&mut seal.open(&sealed_name(&database))?, &mut out)?;
            return Ok(out.flush()?);
        }
        drop(out);
        let mut copy = Connection::open(file)?;
        // A copy that is cut short is thrown away.
        copy.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
        if let Some(seal) = &self.seal {
            let dump = Dump::open(seal.open(&dump)?)?;
            if dump.schema as usize > MIGRATIONS.len() {
                return Err(StoreError::Newer(self.folder.clone(), dump.schema));
            }
            return dump.fill(&mut copy);
        }
        let db = Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        if version_of(&db)? == 0 {
            let cause = format!("{DATABASE} is empty, or is not Fovea's");
            return Err(StoreError::DamagedBackup(self.folder.clone(), cause));
        }
        if Backup::new(&db, &mut copy)?.step(-1)? != StepResult::Done {
            return Err(StoreError::InUse(self.folder.clone()));
        }
        Ok(copy.pragma_update(None, "journal_mode", "DELETE")?)
    }

    /// Copies the photographs of `store` that its own folder lacks, calling `step` with their
    /// number for each.
    pub fn copy_photographs(&self, store: &Store, step: impl Fn(usize) + Sync) -> Result<Copied> {
        let (to, mut lacking) = (store.photographs(), kept_in(&store.db, "TRUE")?);
        let (here, there) = (to.names(), self.files.names());
        let is_wanted = |file: &Path| {
            (file.file_name()).is_some_and(|name| there.contains(name) && !here.contains(name))
        };
        lacking.retain(|kept| kept.files().iter().any(|file| is_wanted(file)));
        let copy = |kept: &Kept| -> Result<Copied> {
            step(lacking.len());
            let mut copied = Copied::default();
            for file in kept.files().iter().filter(|file| is_wanted(file)) {
                let bytes = self.files.read(file).ok().flatten();
                match bytes.filter(|bytes| kept.is_sound(file, bytes)) {
                    Some(bytes) => {
                        to.write(file, &bytes)?;
                        copied.new += usize::from(*file == kept.original);
                    }
                    None => copied.damaged = 1,
                }
            }
            Ok(copied)
        };
        let copied = lacking
            .par_iter()
            .map(copy)
            .try_reduce(Copied::default, |one, other| {
                Ok(Copied {
                    new: one.new + other.new,
                    damaged: one.damaged + other.damaged,
                })
            })?;
        for file in self.files.context_files().filter(|file| !to.has(file)) {
            if let Ok(Some(bytes)) = self.files.read(&file) {
                to.write(&file, &bytes)?;
            }
        }
        flush_drive(&store.folder)?;
        Ok(copied)
    }
}
