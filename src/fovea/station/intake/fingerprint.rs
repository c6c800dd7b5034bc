//! Telling that a JPEG and a DICOM file hold one shot.

use std::path::Path;

use fovea_records::{Capture, PhotoResult, Unpaired};
use fovea_screening::preprocess::resize;
use image::RgbImage;

const SIDE: u32 = 24;
/// The most by which any part of two copies of a shot differs, out of 255.
const TOLERANCE: u8 = 4;
/// The same where the files' names already agree. A dim field can be cropped a little differently
/// in each, and of 1.5 million pairs of public photographs only eleven came this close.
const TOLERANCE_OF_NAMESAKES: u8 = 15;

/// The green of the middle of the field, where vessels show best and the rim plays no part.
pub(super) fn of(photograph: &RgbImage) -> Vec<u8> {
    let (margin, side) = (photograph.width() / 5, photograph.width() * 3 / 5);
    let middle = image::imageops::crop_imm(photograph, margin, margin, side, side).to_image();
    resize(&middle, SIDE, SIDE)
        .pixels()
        .map(|pixel| pixel[1])
        .collect()
}

/// False only where [`are_twins`] would be, whatever the stored photograph's name and patient.
pub(super) fn may_be_twins(capture: &Capture, fingerprint: Option<&[u8]>) -> bool {
    look_alike(capture, fingerprint, TOLERANCE_OF_NAMESAKES)
}

/// Two files that gave no picture are alike too.
fn look_alike(capture: &Capture, other: Option<&[u8]>, tolerance: u8) -> bool {
    let is_near = |(one, other): (&u8, &u8)| one.abs_diff(*other) <= tolerance;
    match (capture.fingerprint.as_deref(), other) {
        (Some(one), Some(other)) => one.len() == other.len() && one.iter().zip(other).all(is_near),
        (one, other) => one == other,
    }
}

/// Whether `capture` is the same shot as a stored photograph of the other kind.
pub(super) fn are_twins(capture: &Capture, stored: &Unpaired) -> bool {
    let (screening, fingerprint) = (&capture.screening, stored.fingerprint.as_deref());
    if Path::new(&screening.file).with_extension("") == Path::new(&stored.file).with_extension("") {
        return may_be_twins(capture, fingerprint);
    }
    let may_be_one_patient = screening
        .patient
        .as_ref()
        .zip(stored.patient.as_ref())
        .is_none_or(|(one, other)| one == other);
    // Failed photographs of different people can be equally black.
    look_alike(capture, fingerprint, TOLERANCE)
        && may_be_one_patient
        && PhotoResult::from(screening).is_read()
}
