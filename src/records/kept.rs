//! The files that are kept beside the database, and copying them.

use std::io;
use std::path::{Path, PathBuf};

use rusqlite::Connection;

use super::photographs::{name, preview_names};
use super::referrals::KEPT_REFERRALS;
use super::seal::{ENROLMENT, STATION_KEY};
use super::{Digest, Photographs};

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

impl Kept {
    /// The camera's file, and the pictures that may have been made from it.
    pub(super) fn files(&self) -> [PathBuf; 3] {
        let [preview, marked] = preview_names(self.content);
        [self.original.clone(), preview, marked]
    }

    /// Only the camera's file has a hash to be checked against.
    pub(super) fn is_sound(&self, file: &Path, bytes: &[u8]) -> bool {
        file != self.original || Digest::of(bytes) == self.content
    }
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

impl Photographs {
    /// Copies the captures' files and their context, and leaves the drive to be flushed. A file
    /// that was left half written differs from ours, and the next copy writes it again.
    pub(super) fn copy_all(&self, captures: &[Kept], to: &Self) -> io::Result<Tally> {
        let mut tally = Tally::default();
        for kept in captures {
            let [original, previews @ ..] = kept.files();
            if !kept.is_purged {
                let bytes = self.read_if_whole(&original)?;
                let bytes = bytes.filter(|bytes| kept.is_sound(&original, bytes));
                tally.add(bytes.is_some());
                to.bring_up_to_date(&original, bytes)?;
            }
            for file in previews {
                to.bring_up_to_date(&file, self.read(&file).ok().flatten())?;
            }
        }
        // So that a restored station is still enrolled. Its key is never in a plain backup.
        let enrolment = [STATION_KEY, ENROLMENT, KEPT_REFERRALS].map(PathBuf::from);
        let enrolment = (enrolment.into_iter()).filter(|_| self.is_sealed() || to.is_sealed());
        for file in self.context_files().chain(enrolment) {
            to.bring_up_to_date(&file, self.read(&file)?)?;
        }
        Ok(tally)
    }

    fn read_if_whole(&self, file: &Path) -> io::Result<Option<Vec<u8>>> {
        match self.read(file) {
            Err(error) if error.kind() == io::ErrorKind::InvalidData => Ok(None),
            read => read,
        }
    }

    fn bring_up_to_date(&self, file: &Path, bytes: Option<Vec<u8>>) -> io::Result<()> {
        let differing = bytes.filter(|bytes| !self.holds(file, bytes));
        differing.map_or(Ok(()), |bytes| self.write_unflushed(file, &bytes))
    }
}
