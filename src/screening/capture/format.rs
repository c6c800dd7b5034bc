//! Telling a file's format from its first bytes, since cameras and people misname files.

use std::fmt;
use std::path::Path;

use image::ImageFormat;

const DICOM_PREAMBLE: usize = 128;
/// The start of every UID that the DICOM standard defines.
const DICOM_ROOT: &str = "1.2.840.10008.";
/// The SOP classes of a DICOMDIR, structured reports, PDF reports and videos.
const DICOM_DOCUMENTS: [&str; 4] = [
    "1.2.840.10008.1.3.10",
    "1.2.840.10008.5.1.4.1.1.88.",
    "1.2.840.10008.5.1.4.1.1.104.",
    "1.2.840.10008.5.1.4.1.1.77.1.4.1",
];
/// Some of these cannot be decoded. They count too, so that none is passed over in silence.
const EXTENSIONS: &str = "avif bmp dcm dicom gif heic heif hif j2c j2k jfif jp2 jpe jpeg jpg jpx \
    jxl mpo pgm png ppm tif tiff webp";

const ON_A_PHONE: &str = "set the camera to save JPEG (on an iPhone, Settings > Camera > Formats > \
    Most Compatible; on Android, turn off High efficiency pictures in the camera's settings)";
const ELSEWHERE: &str = "save the photograph as JPEG or PNG";

/// The kinds of file that Fovea reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// JPEG, lossless JPEG or JPEG-LS.
    Jpeg,
    /// JPEG 2000, in its container or as a bare codestream.
    Jpeg2000,
    /// PNG.
    Png,
    /// TIFF or BigTIFF.
    Tiff,
    /// Windows bitmap.
    Bmp,
    /// WebP.
    WebP,
    /// DICOM, with or without its preamble.
    Dicom,
}

impl Format {
    /// How many leading bytes [`Format::sniff`] looks at.
    #[doc(hidden)]
    pub const SNIFFED_BYTES: usize = 512;

    /// Tells the format from a file's first bytes, since cameras and people misname files.
    ///
    /// ```
    /// use fovea_screening::{SAMPLE, capture::Format};
    ///
    /// assert_eq!(Format::sniff(SAMPLE), Some(Format::Jpeg));
    /// assert_eq!(Format::sniff(b"%PDF-1.7"), None);
    /// ```
    pub fn sniff(bytes: &[u8]) -> Option<Self> {
        let starts_as = |marks: &[&[u8]]| marks.iter().any(|mark| bytes.starts_with(mark));
        match image::guess_format(bytes) {
            // DICOM comes first: its preamble may hold a TIFF header.
            _ if dicom_elements(bytes).is_some() => Some(Self::Dicom),
            Ok(ImageFormat::Jpeg) => Some(Self::Jpeg),
            Ok(ImageFormat::Png) => Some(Self::Png),
            Ok(ImageFormat::Tiff) => Some(Self::Tiff),
            Ok(ImageFormat::Bmp) => Some(Self::Bmp),
            Ok(ImageFormat::WebP) => Some(Self::WebP),
            _ if starts_as(&[b"II+\0", b"MM\0+"]) => Some(Self::Tiff),
            _ if starts_as(&[b"\0\0\0\x0CjP  ", b"\xFF\x4F\xFF\x51"]) => Some(Self::Jpeg2000),
            _ => None,
        }
    }

    /// The usual extension of its files.
    pub fn extension(self) -> &'static str {
        self.name_and_extension().1
    }

    fn name_and_extension(self) -> (&'static str, &'static str) {
        match self {
            Self::Jpeg => ("JPEG", "jpg"),
            Self::Jpeg2000 => ("JPEG 2000", "jp2"),
            Self::Png => ("PNG", "png"),
            Self::Tiff => ("TIFF", "tif"),
            Self::Bmp => ("BMP", "bmp"),
            Self::WebP => ("WebP", "webp"),
            Self::Dicom => ("DICOM", "dcm"),
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name_and_extension().0)
    }
}

/// A DICOM file from its first element on.
pub(super) fn dicom_elements(bytes: &[u8]) -> Option<&[u8]> {
    let after_magic = |at: usize| bytes.get(at..)?.strip_prefix(b"DICM");
    // With no magic number, it opens with an early element of group 2 or 8 and soon has a UID.
    let is_bare = || matches!(bytes, [2 | 8, 0, _, 0, ..]) && head(bytes).contains(DICOM_ROOT);
    (after_magic(DICOM_PREAMBLE).or(after_magic(0))).or_else(|| is_bare().then_some(bytes))
}

fn head(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(&bytes[..bytes.len().min(Format::SNIFFED_BYTES)])
}

/// The name of a picture format that Fovea does not read, and what to do about it.
#[doc(hidden)]
pub fn unread_format(bytes: &[u8]) -> Option<(&'static str, &'static str)> {
    match bytes[..bytes.len().min(12)].split_at_checked(4)? {
        (_, b"ftypavif" | b"ftypavis") => Some(("AVIF", ON_A_PHONE)),
        (_, b"ftypheic" | b"ftypheix" | b"ftyphevc" | b"ftypmif1" | b"ftypmsf1") => {
            Some(("HEIC", ON_A_PHONE))
        }
        (_, b"JXL \r\n\x87\n") | ([0xFF, 0x0A, ..], _) => Some(("JPEG XL", ELSEWHERE)),
        (b"GIF8", [b'7' | b'9', b'a', ..]) => Some(("GIF", ELSEWHERE)),
        _ => None,
    }
}

/// Whether a file's first bytes are those of DICOM that is an index, a report or a video.
#[doc(hidden)]
pub fn is_dicom_document(bytes: &[u8]) -> bool {
    // The file's own class is its first standard UID; later ones are references.
    let head = head(dicom_elements(bytes).unwrap_or_default());
    let class = head.find(DICOM_ROOT).map_or("", |at| &head[at..]);
    DICOM_DOCUMENTS
        .iter()
        .any(|document| class.starts_with(document))
}

/// Whether a file is named as a picture, of a format that Fovea reads or not.
#[doc(hidden)]
pub fn is_named_as_picture(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    (EXTENSIONS.split_whitespace()).any(|known| extension.eq_ignore_ascii_case(known))
}
