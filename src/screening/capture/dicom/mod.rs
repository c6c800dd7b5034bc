//! DICOM photographs of one frame.

mod colours;
mod dataset;
mod pixels;

use std::borrow::Cow;

use dicom_dictionary_std::{tags, uids};

use super::format::dicom_elements;
use super::jpeg::{self, Components};
use super::{Camera, Capture, CaptureError, Format, Identity, jpeg2000, limits, unwritten};
use crate::Eye;
use dataset::{Dataset, PixelData};
use pixels::Pixels;

/// Cameras that predate Ophthalmic Photography use those after the first two.
const PHOTOGRAPHS: [&str; 5] = [
    uids::OPHTHALMIC_PHOTOGRAPHY8_BIT_IMAGE_STORAGE,
    uids::OPHTHALMIC_PHOTOGRAPHY16_BIT_IMAGE_STORAGE,
    uids::VL_PHOTOGRAPHIC_IMAGE_STORAGE,
    uids::SECONDARY_CAPTURE_IMAGE_STORAGE,
    uids::MULTI_FRAME_TRUE_COLOR_SECONDARY_CAPTURE_IMAGE_STORAGE,
];
const TRUNCATED: CaptureError = CaptureError::Truncated(Format::Dicom);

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
        let mut dataset = Dataset::default();
        // Tags count only if every element up to the pixels was sound.
        match dicom_elements(bytes).map(|elements| dataset.read(elements)) {
            Some(Ok(_)) => Self {
                id: dataset.text(tags::PATIENT_ID),
                name: dataset.text(tags::PATIENT_NAME),
            },
            _ => Self::default(),
        }
    }
}

pub(super) fn decode(bytes: &[u8], min_side: u32) -> Result<Capture, CaptureError> {
    let mut dataset = Dataset::default();
    let pixel_data = dataset.read(dicom_elements(bytes).unwrap_or_default());
    let class =
        (dataset.text(tags::MEDIA_STORAGE_SOP_CLASS_UID)).or(dataset.text(tags::SOP_CLASS_UID));
    if let Some(class) = class.filter(|class| !PHOTOGRAPHS.contains(&class.as_str())) {
        return Err(unsupported(format!(
            "SOP class {class} is not a photograph"
        )));
    }
    let pixel_data = pixel_data?;
    let frames = dataset.text(tags::NUMBER_OF_FRAMES);
    if frames.is_some_and(|frames| frames.parse().is_ok_and(|frames: u32| frames > 1)) {
        return Err(CaptureError::SeveralPictures("frames"));
    }
    let photometric = dataset.text(tags::PHOTOMETRIC_INTERPRETATION);
    let photometric =
        photometric.ok_or_else(|| damaged("it names no photometric interpretation"))?;
    let mut capture = match pixel_data {
        PixelData::Native(source, vr, length) => {
            let mut capture =
                Pixels::new(&dataset, &photometric, min_side)?.read_native(source, vr, length)?;
            colours::settle(&mut capture.pixels, photometric.starts_with("YBR_FULL"));
            unwritten::check(&capture.pixels, Format::Dicom).and(Ok(capture))?
        }
        PixelData::Encapsulated(items) => decompress(&dataset, &photometric, &items, min_side)?,
    };
    if photometric == "MONOCHROME1" {
        image::imageops::invert(&mut capture.pixels);
    }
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

fn decompress(
    dataset: &Dataset,
    photometric: &str,
    items: &[&[u8]],
    min_side: u32,
) -> Result<Capture, CaptureError> {
    let stream = match items {
        [offsets, ..] if offsets.len() >= 8 => return Err(CaptureError::SeveralPictures("frames")),
        [] | [_] => return Err(TRUNCATED),
        [_, whole] => Cow::Borrowed(*whole),
        [_, fragments @ ..] => {
            limits::check_copy(fragments.iter().map(|fragment| fragment.len()).sum())?;
            Cow::Owned(fragments.concat())
        }
    };
    let syntax = dataset.text(tags::TRANSFER_SYNTAX_UID).unwrap_or_default();
    let mut is_ybr = photometric.starts_with("YBR_FULL");
    // The stream says which codec it needs more surely than the transfer syntax does.
    let mut capture = match Format::sniff(&stream) {
        _ if syntax == uids::RLE_LOSSLESS && items.len() > 2 => {
            return Err(CaptureError::SeveralPictures("frames"));
        }
        _ if syntax == uids::RLE_LOSSLESS => {
            Pixels::new(dataset, photometric, min_side)?.read_rle(&stream)?
        }
        Some(Format::Jpeg | Format::Jpeg2000) if photometric == "PALETTE COLOR" => {
            return Err(unsupported("a palette with JPEG compression"));
        }
        Some(Format::Jpeg2000) => jpeg2000::decode(&stream, min_side)?,
        Some(Format::Jpeg) => {
            // libjpeg converts YBR itself; converting again would turn the picture green.
            is_ybr &= jpeg::is_lossless(&stream);
            let components = if photometric == "RGB" {
                Components::RgbUnlessMarked
            } else {
                Components::AsMarked
            };
            match jpeg::decode(&stream, min_side, components)? {
                capture if !colours::is_converted_wrongly(&capture.pixels) => capture,
                _ => jpeg::decode(&stream, min_side, Components::AsStored)?,
            }
        }
        _ => {
            return Err(unsupported(format!(
                "transfer syntax {syntax}; export it uncompressed or as JPEG"
            )));
        }
    };
    colours::settle(&mut capture.pixels, is_ybr);
    Ok(capture)
}

fn damaged(cause: impl ToString) -> CaptureError {
    CaptureError::damaged(Format::Dicom, cause)
}

fn unsupported(feature: impl ToString) -> CaptureError {
    CaptureError::unsupported(Format::Dicom, feature)
}

fn of_io(error: std::io::Error) -> CaptureError {
    CaptureError::of_io(Format::Dicom, &error)
}
