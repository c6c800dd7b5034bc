//! Opening the records: checked, and for a station, mended.

use std::path::Path;

use fovea_common::files::create_private_folder;

use super::error::Result;
use super::journal::Journal;
use super::store::DATABASE;
use super::{Store, StoreError, integrity};

impl Store {
    /// Opens the records for a station. It makes them if there are none, and rebuilds them if
    /// they are damaged.
    pub fn create(folder: &Path) -> Result<Self> {
        create_private_folder(folder)?;
        let mut store = match Self::open(folder).and_then(Self::checked_at_start) {
            Err(StoreError::Missing(_)) => Self::make(folder, DATABASE)?,
            Err(StoreError::Damaged(_, cause)) => Self::rebuild(folder, &cause)?,
            store => store?,
        };
        store.db.pragma_update(None, "journal_mode", "WAL")?;
        store.journal = Some(Journal::resume(&store.db, folder)?);
        Ok(store)
    }

    /// Opens existing records, which may be a backup, unless they are seen to have lost something.
    pub fn open(folder: &Path) -> Result<Self> {
        integrity::open_whole(folder)
    }
}
