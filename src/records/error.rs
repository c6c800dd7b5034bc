//! Why the records could not be read or written.

use std::io;
use std::path::PathBuf;

/// Why the records could not be read or written. No message holds a patient's identity.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// The folder has no database.
    #[error("there are no records in {0}")]
    Missing(PathBuf),
    /// A later release wrote the database.
    #[error("the records in {0} have schema version {1}, which needs a newer Fovea")]
    Newer(PathBuf, u32),
    /// A station is running on the folder.
    #[error("a station is already running on {0}")]
    InUse(PathBuf),
    /// A backup or restore would overwrite records.
    #[error("{0} holds records that would be lost: use an empty folder")]
    WouldLose(PathBuf),
    /// A backup or restore would overwrite a database that cannot be read.
    #[error(
        "{0} holds records that cannot be read ({1}): move that folder aside or use an empty one"
    )]
    Unreadable(PathBuf, rusqlite::Error),
    /// The database has lost or altered something that was stored.
    #[error("the records in {0} are damaged: {1}. The station rebuilds them when it next starts")]
    Damaged(PathBuf, String),
    /// A backup is not fit to use.
    #[error("the backup in {0} is damaged: {1}")]
    DamagedBackup(PathBuf, String),
    /// A backup is sealed, and no key was given.
    #[error("the backup in {0} is sealed, and opens only with a key from its office")]
    NeedsKey(PathBuf),
    /// A sealed backup does not open.
    #[error("the sealed backup in {0} cannot be opened: {1}")]
    Sealed(PathBuf, String),
    /// A backup is on the card that it is meant to free.
    #[error("{0} is the records' own folder, not a backup")]
    NotABackup(PathBuf),
    /// SQLite failed.
    #[error(transparent)]
    Database(#[from] rusqlite::Error),
    /// A file operation failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub(super) type Result<T, E = StoreError> = std::result::Result<T, E>;
