//! An enrolled station's backups: the same files, each sealed, with the database as a dump.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use fovea_common::files::{flush_drive, forget_cached, remove};

use super::dump::{self, Dump};
use super::error::Result;
use super::kept::kept_in;
use super::photographs::{self, content_of};
use super::seal::{Seal, sealed_name};
use super::store::{DATABASE, SEALED_RECORDS, remove_database};
use super::{Photographs, Store, StoreError, Tally};

impl Store {
    pub(super) fn seal_to(&self, folder: &Path, seal: &Seal) -> Result<Tally> {
        let to = Photographs::sealed(folder, Some(seal.clone()));
        let tally = self.snapshot(|| {
            let tally = self
                .photographs()
                .copy_all(&kept_in(&self.db, "TRUE")?, &to)?;
            flush_drive(folder)?;
            seal.write(&folder.join(SEALED_RECORDS), |out| {
                dump::write(&self.db, out)
            })?;
            Ok::<_, StoreError>(tally)
        })?;
        // What a backup from before the enrolment left. Its records are all in the new one.
        seal.seal_in_place(&folder.join(photographs::FOLDER), |file| {
            content_of(file).is_some()
        })?;
        remove_database(&folder.join(DATABASE))?;
        remove(&folder.join(DATABASE).with_added_extension("part"))?;
        Ok(tally)
    }

    /// Fails if `folder` has sealed records that these may not cover.
    pub(super) fn check_covers_sealed(&self, folder: &Path, seal: Option<&Seal>) -> Result<()> {
        let would_lose = || StoreError::WouldLose(folder.into());
        if sealed_name(&folder.join(DATABASE)).try_exists()? {
            return Err(would_lose());
        }
        if !folder.join(SEALED_RECORDS).try_exists()? {
            return Ok(());
        }
        let mut last = HashMap::new();
        each_id(folder, seal.ok_or_else(would_lose)?, |table, id| {
            last.insert(table.to_owned(), id);
        })?;
        last.remove("station");
        for id in last.values() {
            self.has_record(id)?.then_some(()).ok_or_else(would_lose)?;
        }
        Ok(())
    }
}

/// The UUIDs of the captures in a sealed backup, as its drive gives them.
pub(super) fn captures_in(folder: &Path, seal: &Seal) -> Result<HashSet<String>> {
    let mut captures = HashSet::new();
    each_id(folder, seal, |table, id| {
        captures.extend((table == "captures").then_some(id))
    })?;
    Ok(captures)
}

fn each_id(folder: &Path, seal: &Seal, take: impl FnMut(&str, String)) -> Result<()> {
    let path = folder.join(SEALED_RECORDS);
    let read = || {
        forget_cached(&path)?;
        Dump::open(seal.open(&path)?)?.each_id(take)
    };
    read().map_err(|cause| StoreError::Sealed(folder.into(), cause.to_string()))
}
