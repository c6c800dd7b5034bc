//! The database: connecting to it, bringing its schema up to date, and keeping it to one station.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use fovea_common::files::{create_private_folder, private_file};
use rusqlite::backup::Backup;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, MAIN_DB, OpenFlags, OptionalExtension, TransactionBehavior, params};
use uuid::Uuid;

use super::error::Result;
use super::journal::Journal;
use super::{Photographs, StoreError};

/// Each takes the schema from the version that is its index to the next.
pub(super) const MIGRATIONS: [&str; 3] = [
    include_str!("schema-1.sql"),
    include_str!("schema-2.sql"),
    include_str!("schema-3.sql"),
];
pub(super) const DATABASE: &str = "records.db";
/// What stands for it in a sealed backup.
pub(super) const SEALED_RECORDS: &str = "records.jsonl.age";

/// What the station was called and ran when it made a record.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Setup {
    /// The station's name.
    pub station: String,
    /// The camp's name.
    pub camp: String,
    /// Fovea's version.
    pub version: String,
    /// The model pack's ID.
    pub model: String,
    /// The pack's thresholds, in JSON.
    pub thresholds: String,
}

/// A connection to the records in a data folder. Readers never hold up the station.
pub struct Store {
    pub(super) db: Connection,
    pub(super) folder: PathBuf,
    /// Only the station's own connection has one.
    pub(super) journal: Option<Journal>,
}

impl Store {
    /// Makes the data folder if need be and reserves it until the returned file is dropped.
    pub fn lock(folder: &Path) -> Result<File> {
        create_private_folder(folder)?;
        let lock = private_file().open(folder.join("lock"))?;
        match lock.try_lock() {
            Ok(()) => Ok(lock),
            Err(TryLockError::WouldBlock) => Err(StoreError::InUse(folder.into())),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    /// Opens a database, whatever lies beside it.
    pub(super) fn open_as_it_is(folder: &Path) -> Result<Self> {
        // SQLite would take an empty file for new records, and delete the log beside it.
        let path = folder.join(DATABASE);
        if !path.try_exists()? || path.metadata()?.len() == 0 {
            return Err(StoreError::Missing(folder.into()));
        }
        let store = Self::connect(folder, &path)?;
        match version_of(&store.db)? {
            0 => Err(StoreError::Missing(folder.into())),
            _ => store.migrated(),
        }
    }

    /// Opens a [copy](super::Source::copy_records) whose photographs are in the folder `home`.
    #[doc(hidden)]
    pub fn open_copy(file: &Path, home: &Path) -> Result<Self> {
        Self::connect(home, file)?.migrated()
    }

    pub(super) fn make(folder: &Path, name: &str) -> Result<Self> {
        let path = folder.join(name);
        // SQLite gives its other files the mode of this one. It must not be opened once it
        // exists: closing any handle to it would drop this process's locks on it.
        if !path.exists() {
            private_file().open(&path)?;
        }
        Self::connect(folder, &path)?.migrated()
    }

    fn connect(folder: &Path, file: &Path) -> Result<Self> {
        let db = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        db.busy_timeout(Duration::from_secs(10))?;
        // The log and its index are kept, since a full card would have no room to make them again.
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        db.set_prepared_statement_cache_capacity(32);
        db.execute_batch(
            "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY",
        )?;
        Ok(Self {
            db,
            folder: folder.into(),
            journal: None,
        })
    }

    fn migrated(mut self) -> Result<Self> {
        let latest = MIGRATIONS.len() as u32;
        match version_of(&self.db)? {
            version if version > latest => return Err(StoreError::Newer(self.folder, version)),
            version if version == latest => return Ok(self),
            _ => {}
        }
        // An earlier release's backup may be on a write-protected stick.
        if self.db.is_readonly(MAIN_DB)? {
            let mut copy = Connection::open_in_memory()?;
            Backup::new(&self.db, &mut copy)?.step(-1)?;
            self.db = copy;
        }
        let db = self
            .db
            .transaction_with_behavior(TransactionBehavior::Immediate)?;
        for migration in MIGRATIONS.iter().skip(version_of(&db)? as usize) {
            db.execute_batch(migration)?;
        }
        let name = "INSERT INTO station (id) SELECT ?1 WHERE NOT EXISTS (SELECT * FROM station)";
        db.execute(name, [new_id()])?;
        db.pragma_update(None, "user_version", latest)?;
        db.commit()?;
        Ok(self)
    }

    /// The data folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The photographs that go with these records.
    pub fn photographs(&self) -> Photographs {
        Photographs::within(&self.folder)
    }

    /// The UUID that these records were given when they were made.
    pub fn id(&self) -> Result<String> {
        Ok(self
            .db
            .query_one("SELECT id FROM station", [], |row| row.get(0))?)
    }

    /// A name for a station that has not been given one.
    pub fn short_name(&self) -> Result<String> {
        Ok(format!("fovea-{:.8}", self.id()?))
    }

    /// What the station was called when it last opened a visit.
    pub fn name(&self) -> Result<String> {
        let sql = "SELECT station FROM setups
            WHERE number = (SELECT setup FROM visits ORDER BY number DESC LIMIT 1)";
        let name = self.db.query_one(sql, [], |row| row.get(0)).optional()?;
        name.map_or_else(|| self.short_name(), Ok)
    }

    /// The Unix milliseconds at which a boot began, if the worker has set the time during it.
    #[doc(hidden)]
    pub fn boot_time(&self, boot: &str) -> Result<Option<i64>> {
        Ok(self
            .db
            .query_one(
                "SELECT boot_time FROM station WHERE boot = ?1",
                [boot],
                |row| row.get(0),
            )
            .optional()?)
    }

    /// Keeps the time that the worker set, for a restart without a power cut.
    #[doc(hidden)]
    pub fn set_boot_time(&self, boot: &str, milliseconds: i64) -> Result<()> {
        self.db.execute(
            "UPDATE station SET boot = ?1, boot_time = ?2",
            params![boot, milliseconds],
        )?;
        Ok(())
    }
}

pub(super) fn new_id() -> String {
    Uuid::new_v4().to_string()
}

/// Removes a database with its logs.
pub(super) fn remove_database(path: &Path) -> std::io::Result<()> {
    ["", "-wal", "-shm", "-journal"]
        .iter()
        .try_for_each(|ending| {
            let mut name = path.as_os_str().to_owned();
            name.push(ending);
            fovea_common::files::remove(name.as_ref())
        })
}

pub(super) fn version_of(db: &Connection) -> rusqlite::Result<u32> {
    db.pragma_query_value(None, "user_version", |row| row.get(0))
}
