//! What can be told about a file without reading all of it.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use fovea_board::clock::since_boot;
use fovea_records::Digest;
use fovea_screening::capture::{Format, is_dicom_document, is_named_as_picture, unread_format};
use jiff::{SignedDuration, Timestamp};

/// How much of a file's start tells its kind, and the size of each sample.
pub(super) const HEAD_BYTES: u64 = 4096;

const RAW: [&str; 10] = [
    "arw", "cr2", "cr3", "dng", "nef", "orf", "pef", "raf", "raw", "rw2",
];
/// These cannot be opened, and are taken in so that the worker is told.
pub(super) const UNREAD_ARCHIVES: [&str; 4] = ["7z", "rar", "tar", "tgz"];
/// Drafts, and videos' thumbnails: JPEG inside, and no capture.
const PASSED_OVER: [&str; 6] = ["part", "partial", "filepart", "crdownload", "tmp", "thm"];
const SYSTEM_FOLDERS: [&str; 3] = ["__MACOSX", "$RECYCLE.BIN", "System Volume Information"];

/// The kinds of file that are taken in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Picture,
    Archive,
    /// A camera's raw file, which gets a record and is not read.
    Raw,
}

impl Kind {
    pub(super) fn of(path: &Path) -> io::Result<Option<Self>> {
        // Opening a pipe would wait for ever.
        if !fs::metadata(path)?.is_file() {
            return Ok(None);
        }
        let mut head = Vec::new();
        File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
        Ok(Self::by_head(path, &head))
    }

    /// A file named as a picture is one even if it is damaged, so that the worker is told.
    pub(super) fn by_head(path: &Path, head: &[u8]) -> Option<Self> {
        match Format::sniff(head) {
            None if unread_format(head).is_some() => Some(Self::Picture),
            // Under another name it is an office document.
            None if head.starts_with(b"PK\x03\x04") && path.extension().is_none() => {
                Some(Self::Archive)
            }
            Some(Format::Dicom) if is_dicom_document(head) => None,
            Some(Format::Dicom | Format::Jpeg | Format::Jpeg2000 | Format::Png | Format::WebP) => {
                Some(Self::Picture)
            }
            // Under another name these are a camera's raw file, or a text that begins "BM".
            Some(Format::Tiff | Format::Bmp) if path.extension().is_none() => Some(Self::Picture),
            format => {
                let is_raw = format == Some(Format::Tiff) || has_extension(path, &RAW);
                Self::by_name(path).or(is_raw.then_some(Self::Raw))
            }
        }
    }

    pub(super) fn by_name(path: &Path) -> Option<Self> {
        let is_archive = has_extension(path, &["zip"]) || has_extension(path, &UNREAD_ARCHIVES);
        is_named_as_picture(path)
            .then_some(Self::Picture)
            .or(is_archive.then_some(Self::Archive))
    }
}

pub(super) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| {
        extensions
            .iter()
            .any(|known| extension.eq_ignore_ascii_case(known))
    })
}

/// Whether the file ends in JPEG's end-of-image marker.
pub(super) fn ends_as_jpeg(path: &Path) -> bool {
    let mut end = [0; 2];
    let read = File::open(path).and_then(|mut file| {
        file.seek(SeekFrom::End(-2))
            .and_then(|_| file.read_exact(&mut end))
    });
    read.is_ok() && end == [0xff, 0xd9]
}

/// Whether a path within a watched folder or archive is hidden, a draft, or an operating system's.
pub(super) fn is_clutter(relative: &Path) -> bool {
    let is_hidden = |name: &OsStr| name != "." && name != ".." && name.as_bytes().starts_with(b".");
    let is_system = |name: &OsStr| {
        SYSTEM_FOLDERS
            .iter()
            .any(|folder| name.eq_ignore_ascii_case(folder))
    };
    has_extension(relative, &PASSED_OVER)
        || relative
            .iter()
            .any(|name| is_hidden(name) || is_system(name))
}

/// A file's size and time, which change while it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct State {
    pub(super) size: u64,
    /// Seconds and nanoseconds.
    pub(super) modified: (i64, i64),
}

impl State {
    pub(super) fn of(path: &Path) -> io::Result<Self> {
        fs::metadata(path).map(|file| Self {
            size: file.len(),
            modified: (file.mtime(), file.mtime_nsec()),
        })
    }

    /// How old its time made it at the uptime `began`; negative if that time is still to come.
    pub(super) fn age_at(&self, began: Duration) -> SignedDuration {
        let (seconds, nanoseconds) = self.modified;
        let age_now = Timestamp::now()
            .as_duration()
            .saturating_sub(SignedDuration::new(
                seconds.clamp(0, 1 << 40),
                nanoseconds as i32,
            ));
        let waited =
            SignedDuration::try_from(since_boot().saturating_sub(began)).unwrap_or_default();
        // FAT keeps times to two seconds, and the kernel to a tick.
        let grain = SignedDuration::from_millis(if nanoseconds % 10_000_000 == 0 {
            2050
        } else {
            50
        });
        match age_now {
            age if age < -grain => age,
            age if age > waited + grain => age - waited,
            _ => SignedDuration::ZERO,
        }
    }

    /// Tells this file from any other that has had its name.
    ///
    /// A card's times are coarse and its camera's clock may stand still, and uncompressed files are
    /// all one size. So unless the time is exact, the start, middle and end are read too.
    pub(super) fn sample(&self, path: &Path) -> io::Result<Digest> {
        // Not the whole path: a camera is not always mounted in the same place.
        let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
        let (seconds, nanoseconds) = self.modified;
        let mut sample =
            Digest::of(folder.as_bytes()).and(path.file_name().unwrap_or_default().as_bytes());
        sample = sample.and(format!("{} {seconds} {nanoseconds}", self.size).as_bytes());
        if nanoseconds % 1_000_000 == 0 && path.is_file() {
            let mut file = File::open(path)?;
            for offset in [0, self.size / 2, self.size.saturating_sub(HEAD_BYTES)] {
                let mut bytes = Vec::new();
                file.seek(SeekFrom::Start(offset))?;
                file.by_ref().take(HEAD_BYTES).read_to_end(&mut bytes)?;
                sample = sample.and(&bytes);
            }
        }
        Ok(sample)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_photographs_and_archives_are_taken_in() {
        let dicom = |class: &str| [&[0; 128][..], b"DICM", &[0; 34], class.as_bytes()].concat();
        for (name, head, kind) in [
            ("IM0001", &b"\xff\xd8\xff\xe0"[..], Some(Kind::Picture)),
            ("empty.JPG", b"", Some(Kind::Picture)),
            ("export.ZIP", b"PK\x03\x04", Some(Kind::Archive)),
            ("export", b"PK\x03\x04", Some(Kind::Archive)),
            ("report.docx", b"PK\x03\x04", None),
            ("bmi.csv", b"BMI,age", None),
            ("IMG_1.CR2", b"II*\0", Some(Kind::Raw)),
            ("IMG_1", b"\0\0\0\x18ftypheic", Some(Kind::Picture)),
            ("VID_1", b"\0\0\0\x18ftypmp42", None),
            (
                "a.dcm",
                &dicom("1.2.840.10008.5.1.4.1.1.77.1.5.1"),
                Some(Kind::Picture),
            ),
            ("report.dcm", &dicom("1.2.840.10008.5.1.4.1.1.104.1"), None),
        ] {
            assert_eq!(Kind::by_head(Path::new(name), head), kind, "{name}");
        }
        assert!(
            [
                "a/._1.jpg",
                ".Trashes/1.jpg",
                "__MACOSX/a/1.jpg",
                "1.jpg.PART"
            ]
            .iter()
            .all(|path| is_clutter(Path::new(path)))
        );
    }

    #[test]
    fn a_reused_name_of_the_same_size_and_time_is_another_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("IM0001.BMP");
        let sample_with = |middle: u8| {
            fs::write(&path, [[0; 10_000], [middle; 10_000], [0; 10_000]].concat()).unwrap();
            File::options()
                .write(true)
                .open(&path)
                .unwrap()
                .set_modified(std::time::UNIX_EPOCH)
                .unwrap();
            State::of(&path).unwrap().sample(&path).unwrap()
        };
        assert_eq!(sample_with(1), sample_with(1));
        assert_ne!(sample_with(1), sample_with(2));
    }
}
