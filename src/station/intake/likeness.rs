//! Telling that a JPEG and a DICOM file hold one shot.

use std::path::Path;

use image::RgbImage;

use crate::preprocess::resize;
use crate::record::{Answer, Capture, Unpaired};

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

/// Whether `capture` is the same shot as a stored photograph of the other kind.
pub(super) fn are_twins(capture: &Capture, stored: &Unpaired) -> bool {
    let screening = &capture.screening;
    let share_a_name =
        Path::new(&screening.file).with_extension("") == Path::new(&stored.file).with_extension("");
    let Some((one, other)) = capture.likeness.as_ref().zip(stored.likeness.as_ref()) else {
        return share_a_name && capture.likeness == stored.likeness;
    };
    let tolerance = if share_a_name {
        TOLERANCE_OF_NAMESAKES
    } else {
        TOLERANCE
    };
    let look_alike = one.len() == other.len()
        && one
            .iter()
            .zip(other)
            .all(|(one, other)| one.abs_diff(*other) <= tolerance);
    let may_be_one_patient = screening
        .patient
        .as_ref()
        .zip(stored.patient.as_ref())
        .is_none_or(|(one, other)| one == other);
    // Failed photographs of different people can be equally black.
    look_alike && (share_a_name || may_be_one_patient && Answer::from(screening).is_read())
}
