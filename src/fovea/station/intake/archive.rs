//! ZIP exports, read in memory one entry at a time. Nothing is unpacked to disk.

use std::cell::Cell;
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use fovea_records::Skip;
use fovea_screening::capture::{CaptureError, Identity, MAX_BYTES};
use zip::ZipArchive;
use zip::read::{ZipFile, read_zipfile_from_stream};
use zip::result::ZipError;

use super::file::{HEAD_BYTES, Kind, UNREAD_ARCHIVES, has_extension, is_clutter};
use super::processor::Processor;
use super::source::{IntakeError, Source, Unscreened};

const MAX_ENTRIES: usize = 10_000;
/// Photographs hardly compress, so an archive may grow only this many times over one file's limit.
const MAX_GROWTH: u64 = 20;

/// The list of entries is held in memory before it can be counted, so its size is limited too.
const MAX_DIRECTORY_BYTES: u64 = 8 << 20;

type Archive<'a> = ZipArchive<Metered<'a>>;

/// A file that fails once an allowance of bytes has been read from it.
struct Metered<'a> {
    file: BufReader<File>,
    allowance: &'a Cell<u64>,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        let left = self.allowance.get().checked_sub(count as u64);
        self.allowance.set(left.unwrap_or(0));
        left.map(|_| count)
            .ok_or_else(|| io::Error::other("the allowance is used up"))
    }
}

impl Seek for Metered<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

#[derive(Debug, thiserror::Error)]
enum ArchiveError {
    #[error("the ZIP file cannot be read: {0}")]
    Zip(#[from] ZipError),
    #[error("no archive but ZIP is opened: export the photographs as ZIP")]
    NotZip,
    #[error("the ZIP file has more than {MAX_ENTRIES} entries")]
    TooManyEntries,
    #[error("the ZIP file is cut short, or has far more than {MAX_ENTRIES} entries")]
    NoDirectory,
    #[error("the ZIP file unpacks to more than {MAX_GROWTH} times its size")]
    TooLarge,
    #[error("a ZIP file within a ZIP file is not opened")]
    Nested,
    #[error("the ZIP file has several entries of one name, and not all can be read")]
    Shadowed,
    #[error(transparent)]
    Entry(#[from] CaptureError),
}

pub(super) fn examine(processor: &mut Processor, source: &Source) -> Result<(), IntakeError> {
    let allowance = Cell::new(MAX_DIRECTORY_BYTES);
    let mut archive = match open(source, &allowance) {
        Ok(archive) => archive,
        Err(error) => return report(processor, source, source, error),
    };
    let mut names: Vec<_> = archive
        .file_names()
        .map(|name| name.unwrap_or_default().replace('\\', "/"))
        .zip(0..)
        .collect();
    names.retain(|(name, _)| !name.ends_with('/') && !is_clutter(Path::new(name)));
    names.sort();
    // Two folders of one name are not one patient's export.
    let has_namesakes = archive.has_duplicate_names();
    for (name, index) in &names {
        let exported_for = exported_for(name, &names).filter(|_| !has_namesakes);
        let entry = archive.by_index(*index).map_err(Into::into);
        examine_entry(
            processor,
            source,
            (name, *index),
            exported_for.as_deref(),
            entry,
        )?;
    }
    if has_namesakes {
        examine_shadowed(processor, source, &archive)?;
    }
    processor.store.note_file(source.sample, source.sample)?;
    Ok(processor.store.pass_over(source.sample)?)
}

fn examine_entry(
    processor: &mut Processor,
    source: &Source,
    (name, index): (&str, usize),
    exported_for: Option<&str>,
    file: Result<ZipFile<impl Read>, ArchiveError>,
) -> Result<(), IntakeError> {
    let [path, relative] = [source.path, source.relative]
        .map(|archive| PathBuf::from(format!("{}/{name}", archive.display())));
    let entry = Source {
        archive: Some(source.sample),
        exported_for,
        ..Source::whole(&path, &relative, source.sample.and(&index.to_le_bytes()))
    };
    if processor.store.knows_file(entry.sample)? {
        return Ok(());
    }
    match file.and_then(|file| read(file, entry.path)) {
        Ok(None) => Ok(()),
        Ok(Some((Kind::Raw, _))) => processor.skip_unread(&entry, Skip::Raw, &Unscreened::Raw),
        Ok(Some((_, bytes))) => processor.examine(&entry, &bytes),
        Err(error) => report(processor, source, &entry, error),
    }
}

/// The directory gives only the last entry of each name, so the others are found from the front.
fn examine_shadowed(
    processor: &mut Processor,
    source: &Source,
    archive: &Archive,
) -> Result<(), IntakeError> {
    let mut stream = BufReader::new(File::open(source.path).map_err(IntakeError::Camera)?);
    let listed: HashSet<_> = (0..archive.len())
        .filter_map(|index| Some(archive.by_index_data(index).ok()?.header_start()))
        .collect();
    let mut room = room_for(source);
    for index in MAX_ENTRIES..2 * MAX_ENTRIES {
        let start = stream.stream_position().map_err(IntakeError::Camera)?;
        let file = match read_zipfile_from_stream(&mut stream) {
            Ok(None) => return Ok(()),
            Ok(Some(_)) if listed.contains(&start) => continue,
            Ok(Some(file)) if file.size() <= room => file,
            _ => break,
        };
        room -= file.size();
        let name = file.name().unwrap_or_default().replace('\\', "/");
        if !is_clutter(Path::new(&name)) {
            examine_entry(processor, source, (&name, index), None, Ok(file))?;
        }
    }
    report(processor, source, source, ArchiveError::Shadowed)
}

fn room_for(archive: &Source) -> u64 {
    MAX_BYTES + MAX_GROWTH * archive.state.map_or(0, |state| state.size)
}

/// The patient whose export holds the entry `name`, among the archive's sorted `names`.
fn exported_for(name: &str, names: &[(String, usize)]) -> Option<String> {
    let prefix = &name[..name.rfind('/').map_or(0, |slash| slash + 1)];
    let first = names.partition_point(|(other, _)| other.as_str() < prefix);
    let entries = names[first..]
        .iter()
        .map_while(|(other, _)| other.strip_prefix(prefix));
    Identity::patient_of_export(Path::new(prefix).file_name()?.to_str()?, entries)
}

fn open<'a>(source: &Source, allowance: &'a Cell<u64>) -> Result<Archive<'a>, ArchiveError> {
    if has_extension(source.path, &UNREAD_ARCHIVES) {
        return Err(ArchiveError::NotZip);
    }
    let file = BufReader::new(File::open(source.path).map_err(ZipError::Io)?);
    let archive = ZipArchive::new(Metered { file, allowance });
    if allowance.replace(u64::MAX) == 0 {
        return Err(ArchiveError::NoDirectory);
    }
    let archive = archive?;
    if archive.len() > MAX_ENTRIES {
        return Err(ArchiveError::TooManyEntries);
    }
    let mut room = room_for(source);
    for index in 0..archive.len() {
        room = room
            .checked_sub(archive.by_index_data(index)?.size())
            .ok_or(ArchiveError::TooLarge)?;
    }
    Ok(archive)
}

/// An entry's kind if it is taken in, and its bytes if it is a picture.
fn read(entry: ZipFile<impl Read>, name: &Path) -> Result<Option<(Kind, Vec<u8>)>, ArchiveError> {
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
        Some(Kind::Raw) => Ok(Some((Kind::Raw, Vec::new()))),
        Some(Kind::Archive) => Err(ArchiveError::Nested),
        Some(Kind::Picture) if size > MAX_BYTES => Err(CaptureError::FileTooLarge.into()),
        Some(Kind::Picture) => match entry.read_to_end(&mut bytes).map_err(ZipError::Io)? {
            _ if bytes.len() as u64 != size => {
                Err(ZipError::Io(io::ErrorKind::InvalidData.into()).into())
            }
            _ => Ok(Some((Kind::Picture, bytes))),
        },
    }
}

/// Records the fault, unless it is the camera's or the archive is still being written.
fn report(
    processor: &mut Processor,
    archive: &Source,
    part: &Source,
    error: ArchiveError,
) -> Result<(), IntakeError> {
    match error {
        ArchiveError::Zip(ZipError::Io(error))
            if error
                .raw_os_error()
                .is_some_and(|code| code != rustix::io::Errno::INVAL.raw_os_error()) =>
        {
            Err(IntakeError::Camera(error))
        }
        error => {
            archive.check_is_whole(matches!(
                error,
                ArchiveError::Zip(_) | ArchiveError::NoDirectory | ArchiveError::NotZip
            ))?;
            processor.refuse(
                &Source {
                    is_settled: true,
                    ..*part
                },
                &error,
            )
        }
    }
}
