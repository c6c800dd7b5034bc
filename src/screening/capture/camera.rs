//! Which camera made a file.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The length of DICOM's Manufacturer and Model Name.
const MOST_CHARACTERS: usize = 64;

/// All that tells one camera from another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Camera {
    /// From EXIF, TIFF or DICOM tags; empty if they name none.
    pub make: String,
    /// Likewise.
    pub model: String,
    /// The width and height of its pictures as they are stored.
    pub frame: [u32; 2],
    /// Its DICOM files count as another camera's, so that a shot saved twice is not learnt twice.
    pub is_dicom: bool,
}

impl Camera {
    pub(super) fn named(names: [Option<String>; 2], frame: [u32; 2]) -> Self {
        let [make, model] = names.map(|name| {
            let name = name.unwrap_or_default().replace(char::is_control, "");
            name.trim().chars().take(MOST_CHARACTERS).collect()
        });
        Self {
            make,
            model,
            frame,
            is_dicom: false,
        }
    }

    pub(super) fn of_exif(chunk: Option<Vec<u8>>, frame: [u32; 2]) -> Self {
        let read = |chunk| {
            let read = exif::Reader::new().continue_on_error(true).read_raw(chunk);
            read.or_else(|error| error.distill_partial_result(drop))
                .ok()
        };
        let tags = chunk.and_then(read);
        let text = |tag| match &tags.as_ref()?.get_field(tag, exif::In::PRIMARY)?.value {
            exif::Value::Ascii(texts) => Some(String::from_utf8_lossy(texts.first()?).into()),
            _ => None,
        };
        Self::named([exif::Tag::Make, exif::Tag::Model].map(text), frame)
    }
}

impl fmt::Display for Camera {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = format!("{} {}", self.make, self.model);
        let name = Some(name.trim()).filter(|name| !name.is_empty());
        let ([width, height], kind) = (self.frame, if self.is_dicom { ", DICOM" } else { "" });
        write!(f, "{} ({width}×{height}{kind})", name.unwrap_or("camera"))
    }
}
