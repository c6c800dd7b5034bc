//! Where a picture came from, and what can keep it from being screened.

use std::io;
use std::path::Path;

use fovea_records::{Digest, StoreError};

use super::file::State;
use crate::station::Arrival;

/// Why a file is not done with.
pub(super) enum IntakeError {
    /// It may still be being written.
    Unfinished,
    /// It could not be read.
    Camera(io::Error),
    /// It waits for room on the card.
    NoRoom,
    /// It could not be stored.
    Card(StoreError),
}

impl From<StoreError> for IntakeError {
    fn from(error: StoreError) -> Self {
        Self::Card(error)
    }
}

/// Why a file has no result.
#[derive(Debug, thiserror::Error)]
pub(super) enum Unscreened {
    #[error("set aside: screening this file crashes the program")]
    SetAside,
    #[error("the camera wrote over this photograph before it could be read")]
    Overwritten,
    #[error("the same file has been screened before")]
    Duplicate,
    #[error("a camera's raw file is not read: save the photograph as JPEG too")]
    Raw,
}

/// Where some bytes came from.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub(super) path: &'a Path,
    /// The path within its watched folder.
    pub(super) relative: &'a Path,
    pub(super) sample: Digest,
    pub(super) arrival: Option<Arrival>,
    /// The file's time in Unix seconds.
    pub(super) written: Option<i64>,
    /// How the file looked before it was read, unless it is in an archive.
    pub(super) state: Option<State>,
    /// Whether it has stayed the same for so long that a fault in it is damage.
    pub(super) is_settled: bool,
    /// The sample of the archive that holds it.
    pub(super) archive: Option<Digest>,
    /// The patient whose export, within that archive, holds it.
    pub(super) exported_for: Option<&'a str>,
}

impl<'a> Source<'a> {
    /// Bytes that will not change, with nothing known of when they came.
    pub(super) fn whole(path: &'a Path, relative: &'a Path, sample: Digest) -> Self {
        Self {
            path,
            relative,
            sample,
            arrival: None,
            written: None,
            state: None,
            is_settled: true,
            archive: None,
            exported_for: None,
        }
    }

    /// Fails if a result now could be about half of a file.
    pub(super) fn check_is_whole(&self, has_failed: bool) -> Result<(), IntakeError> {
        let has_changed = self
            .state
            .map(|state| State::of(self.path).map(|now| now != state))
            .transpose()
            .map_err(IntakeError::Camera)?;
        if has_changed == Some(true) || has_failed && !self.is_settled {
            Err(IntakeError::Unfinished)
        } else {
            Ok(())
        }
    }
}
