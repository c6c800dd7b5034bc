//! ZIP exports, read in memory one entry at a time. Nothing is unpacked to disk.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use zip::ZipArchive;
use zip::result::ZipError;

use super::examiner::{Examiner, Setback, Source};
use super::file::{HEAD_BYTES, Kind, is_clutter};
use crate::capture::{CaptureError, MAX_BYTES};

const MAX_ENTRIES: usize = 10_000;
/// Photographs hardly compress, so an archive may grow only this many times over one file's limit.
const MAX_GROWTH: u64 = 20;

type Archive = ZipArchive<BufReader<File>>;

#[derive(Debug, thiserror::Error)]
enum ArchiveError {
    #[error("the ZIP file cannot be read: {0}")]
    Zip(#[from] ZipError),
    #[error("the ZIP file has more than {MAX_ENTRIES} entries")]
    TooManyEntries,
    #[error("the ZIP file unpacks to more than {MAX_GROWTH} times its size")]
    TooLarge,
    #[error("a ZIP file within a ZIP file is not opened")]
    Nested,
    #[error(transparent)]
    Entry(#[from] CaptureError),
}

pub(super) fn examine(examiner: &mut Examiner, source: &Source) -> Result<(), Setback> {
    let mut archive = match open(source) {
        Ok(archive) => archive,
        Err(error) => return report(examiner, source, source, error),
    };
    let mut names: Vec<_> = archive
        .file_names()
        .map(|name| name.unwrap_or_default().replace('\\', "/"))
        .zip(0..)
        .collect();
    names.retain(|(name, _)| !name.ends_with('/') && !is_clutter(Path::new(name)));
    names.sort();
    for (name, index) in names {
        let within = |archive: &Path| PathBuf::from(format!("{}/{name}", archive.display()));
        let entry = Source {
            path: &within(source.path),
            relative: &within(source.relative),
            sample: source.sample.and(&usize::to_le_bytes(index)),
            taken: None,
            state: None,
            is_settled: true,
            archive: Some(source.sample),
        };
        if examiner.store.knows_file(entry.sample)? {
            continue;
        }
        match read(&mut archive, index, entry.path) {
            Ok(None) => {}
            Ok(Some(bytes)) => examiner.examine(&entry, &bytes)?,
            Err(error) => report(examiner, source, &entry, error)?,
        }
    }
    examiner.store.note_file(source.sample, source.sample)?;
    Ok(examiner.store.pass_over(source.sample)?)
}

fn open(source: &Source) -> Result<Archive, ArchiveError> {
    let archive = ZipArchive::new(BufReader::new(
        File::open(source.path).map_err(ZipError::Io)?,
    ))?;
    if archive.len() > MAX_ENTRIES {
        return Err(ArchiveError::TooManyEntries);
    }
    let mut room = MAX_BYTES + MAX_GROWTH * source.state.map_or(0, |state| state.size);
    for index in 0..archive.len() {
        room = room
            .checked_sub(archive.by_index_data(index)?.size())
            .ok_or(ArchiveError::TooLarge)?;
    }
    Ok(archive)
}

/// An entry's bytes, if it is a picture.
fn read(archive: &mut Archive, index: usize, name: &Path) -> Result<Option<Vec<u8>>, ArchiveError> {
    let entry = archive.by_index(index)?;
    let size = entry.size();
    // One byte more than it claims, so that its end is reached and its checksum tested.
    let (mut entry, mut bytes) = (entry.take(size.saturating_add(1)), Vec::new());
    entry
        .by_ref()
        .take(HEAD_BYTES)
        .read_to_end(&mut bytes)
        .map_err(ZipError::Io)?;
    match Kind::by_head(name, &bytes) {
        None => Ok(None),
        Some(Kind::Archive) => Err(ArchiveError::Nested),
        Some(Kind::Picture) if size > MAX_BYTES => Err(CaptureError::FileTooLarge.into()),
        Some(Kind::Picture) => match entry.read_to_end(&mut bytes).map_err(ZipError::Io)? {
            _ if bytes.len() as u64 != size => {
                Err(ZipError::Io(io::ErrorKind::InvalidData.into()).into())
            }
            _ => Ok(Some(bytes)),
        },
    }
}

/// Records the fault, unless it is the camera's or the archive is still being written.
fn report(
    examiner: &mut Examiner,
    archive: &Source,
    part: &Source,
    error: ArchiveError,
) -> Result<(), Setback> {
    match error {
        ArchiveError::Zip(ZipError::Io(error))
            if error
                .raw_os_error()
                .is_some_and(|code| code != rustix::io::Errno::INVAL.raw_os_error()) =>
        {
            Err(Setback::Camera(error))
        }
        error => {
            archive.check_is_whole(matches!(error, ArchiveError::Zip(_)))?;
            examiner.refuse(
                &Source {
                    is_settled: true,
                    ..*part
                },
                &error,
            )
        }
    }
}
