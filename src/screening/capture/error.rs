//! Why a file gave no picture.

use super::{Format, MAX_BYTES};

const LIMIT_MIB: u64 = MAX_BYTES >> 20;

/// Why a file gave no picture.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CaptureError {
    /// The operating system could not read the file.
    #[error("cannot read the file: {0}")]
    Unreadable(#[from] std::io::Error),
    /// The file has no bytes.
    #[error("the file is empty")]
    Empty,
    /// The picture has no width or no height.
    #[error("the picture has no pixels")]
    NoPixels,
    /// The content is in no format that Fovea reads.
    #[error("not a photograph: the content is not JPEG, JPEG 2000, PNG, TIFF, BMP, WebP or DICOM")]
    NotAPhotograph,
    /// The content is a picture in a format that Fovea does not read.
    #[error("{format} photographs are not read: {advice}")]
    UnreadFormat {
        /// The format's name.
        format: &'static str,
        /// How to get a file that is read.
        advice: &'static str,
    },
    /// The file holds several frames, pages or fields. One alone could clear a diseased eye.
    #[error("the file holds several pictures, as {0}: save each photograph as a file of its own")]
    SeveralPictures(&'static str),
    /// The file is over [`MAX_BYTES`].
    #[error("the file is too large: the limit is {LIMIT_MIB} MiB")]
    FileTooLarge,
    /// The picture would decode to more than [`MAX_BYTES`].
    #[error(
        "the picture is too large: {width} x {height} pixels is over the limit of {LIMIT_MIB} MiB decoded"
    )]
    PictureTooLarge {
        /// The width that the file claims.
        width: u32,
        /// The height that the file claims.
        height: u32,
    },
    /// The file ends before its picture does.
    #[error("the {0} file is damaged: it is truncated, ending before the picture does")]
    Truncated(Format),
    /// The file breaks its format's rules.
    #[error("the {format} file is damaged: {cause}")]
    Damaged {
        /// The format that the file starts as.
        format: Format,
        /// What the decoder found.
        cause: String,
    },
    /// The file is sound, but uses a part of its format that Fovea does not read.
    #[error("unsupported {format} file: {feature}")]
    Unsupported {
        /// The file's format.
        format: Format,
        /// The part that Fovea does not read.
        feature: String,
    },
}

impl CaptureError {
    pub(super) fn damaged(format: Format, cause: impl ToString) -> Self {
        Self::Damaged {
            format,
            cause: cause.to_string(),
        }
    }

    /// For a failure to read bytes that are already in memory.
    pub(super) fn of_io(format: Format, error: &std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::UnexpectedEof => Self::Truncated(format),
            _ => Self::damaged(format, error),
        }
    }

    pub(super) fn unsupported(format: Format, feature: impl ToString) -> Self {
        Self::Unsupported {
            format,
            feature: feature.to_string(),
        }
    }
}
