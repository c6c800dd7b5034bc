//! DICOM photographs: one frame, uncompressed or JPEG.

mod dataset;
mod pixels;

use dicom_dictionary_std::{tags, uids};
use image::metadata::Orientation;

use super::jpeg::{self, Components};
use super::{Camera, Capture, CaptureError, Format, Identity};
use crate::Eye;
use dataset::Dataset;

/// The preamble and the magic number.
pub(super) const HEADER_BYTES: usize = 132;

/// Cameras that predate Ophthalmic Photography use the last two.
const PHOTOGRAPHS: [&str; 4] = [
    uids::OPHTHALMIC_PHOTOGRAPHY8_BIT_IMAGE_STORAGE,
    uids::OPHTHALMIC_PHOTOGRAPHY16_BIT_IMAGE_STORAGE,
    uids::VL_PHOTOGRAPHIC_IMAGE_STORAGE,
    uids::SECONDARY_CAPTURE_IMAGE_STORAGE,
];

/// Whom a DICOM file names, even if its picture cannot be decoded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[doc(hidden)]
pub struct TaggedPatient {
    /// Patient ID (0010,0020).
    pub id: Option<String>,
    /// Patient's Name (0010,0010).
    pub name: Option<String>,
}

impl TaggedPatient {
    /// Nobody, unless the bytes are DICOM.
    pub fn of(bytes: &[u8]) -> Self {
        let read = || {
            let (file, body) = Dataset::read_file_group(bytes.get(HEADER_BYTES..)?).ok()?;
            let dataset = Dataset::read(body, &file.text(tags::TRANSFER_SYNTAX_UID)?).ok()?;
            Some(Self {
                id: dataset.text(tags::PATIENT_ID),
                name: dataset.text(tags::PATIENT_NAME),
            })
        };
        let read = has_magic(bytes).then(|| std::panic::catch_unwind(read).ok()?);
        read.flatten().unwrap_or_default()
    }
}

pub(super) fn has_magic(bytes: &[u8]) -> bool {
    bytes
        .get(..HEADER_BYTES)
        .is_some_and(|header| header.ends_with(b"DICM"))
}

pub(super) fn decode(bytes: &[u8], min_side: u32) -> Result<Capture, CaptureError> {
    let (file, body) = Dataset::read_file_group(&bytes[HEADER_BYTES..])?;
    let class = file.text(tags::MEDIA_STORAGE_SOP_CLASS_UID);
    if let Some(class) = class.filter(|class| !PHOTOGRAPHS.contains(&class.as_str())) {
        return Err(unsupported(format!(
            "SOP class {class} is not a photograph"
        )));
    }
    let syntax = file
        .text(tags::TRANSFER_SYNTAX_UID)
        .ok_or_else(|| damaged("it names no transfer syntax"))?;
    let is_jpeg = match syntax.as_str() {
        uids::IMPLICIT_VR_LITTLE_ENDIAN | uids::EXPLICIT_VR_LITTLE_ENDIAN => false,
        uids::JPEG_BASELINE8_BIT | uids::JPEG_EXTENDED12_BIT => true,
        _ => {
            return Err(unsupported(format!(
                "transfer syntax {syntax}; export it uncompressed or as baseline JPEG"
            )));
        }
    };
    let dataset = Dataset::read(body, &syntax)?;
    if dataset.pixel_data.is_empty() {
        return Err(CaptureError::Truncated(Format::Dicom));
    }
    if let Some(frames @ 2..) = dataset.number(tags::NUMBER_OF_FRAMES) {
        return Err(unsupported(format!(
            "it has {frames} frames; export one photograph a file"
        )));
    }
    let photometric = dataset.text(tags::PHOTOMETRIC_INTERPRETATION);
    let photometric =
        photometric.ok_or_else(|| damaged("it names no photometric interpretation"))?;

    let mut capture = if is_jpeg {
        // The JPEG decoder converts YBR itself; converting again would turn the picture green.
        let components = if photometric == "RGB" {
            Components::RgbUnlessMarked
        } else {
            Components::AsMarked
        };
        jpeg::decode(&dataset.pixel_data.concat(), min_side, components)?
    } else {
        let pixels = pixels::decode(&dataset, &photometric)?;
        let camera = Camera::named([None, None], pixels.dimensions().into());
        Capture::anonymous(pixels, 1, camera, Orientation::NoTransforms)
    };
    let names = [tags::MANUFACTURER, tags::MANUFACTURER_MODEL_NAME].map(|tag| dataset.text(tag));
    capture.camera = Camera {
        is_dicom: true,
        ..Camera::named(names, capture.camera.frame)
    };
    let laterality = dataset
        .text(tags::IMAGE_LATERALITY)
        .or_else(|| dataset.text(tags::LATERALITY));
    capture.identity = Identity {
        patient: dataset.text(tags::PATIENT_ID),
        eye: laterality.as_deref().and_then(Eye::from_word),
    };
    Ok(capture)
}

fn damaged(cause: impl ToString) -> CaptureError {
    CaptureError::damaged(Format::Dicom, cause)
}

fn unsupported(feature: impl ToString) -> CaptureError {
    CaptureError::unsupported(Format::Dicom, feature)
}
