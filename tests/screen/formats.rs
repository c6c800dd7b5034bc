//! Files from other people's encoders, as `data/formats.py` made them.

use std::assert_matches;

use fovea::capture::{CaptureError, decode};
use fovea::triage::Decision;
use image::{DynamicImage, ImageFormat, Rgb, RgbImage};

use crate::encode::{Dicom, PATIENT, jpeg, raster};
use crate::harness::{fovea, sample, screen, write};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/screen/data/formats");

/// Each file's name and content, but for those of several pictures.
pub fn single() -> Vec<(String, Vec<u8>)> {
    Vec::from_iter(all().filter(|file| !file.0.starts_with("several")))
}

fn all() -> impl Iterator<Item = (String, Vec<u8>)> {
    std::fs::read_dir(FOLDER).unwrap().map(|entry| {
        let entry = entry.unwrap();
        (
            entry.file_name().into_string().unwrap(),
            std::fs::read(entry.path()).unwrap(),
        )
    })
}

pub fn file(name: &str) -> Vec<u8> {
    std::fs::read(format!("{FOLDER}/{name}")).unwrap()
}

fn pixels(bytes: &[u8]) -> RgbImage {
    decode(bytes, 40).unwrap().pixels
}

fn mean_difference(one: &RgbImage, other: &RgbImage) -> f32 {
    assert_eq!(one.dimensions(), other.dimensions());
    let differences = one
        .iter()
        .zip(other.iter())
        .map(|(a, b)| f32::from(a.abs_diff(*b)));
    differences.sum::<f32>() / one.len() as f32
}

#[test]
fn every_format_gives_the_picture_and_a_lossless_one_gives_it_exactly() {
    let original = image::load_from_memory(&file("exact.png"))
        .unwrap()
        .into_rgb8();
    let files = single();
    assert!(files.len() > 30);
    for (name, bytes) in files {
        let capture = decode(&bytes, 40).unwrap_or_else(|error| panic!("{name}: {error}"));
        let allowed = if name.starts_with("exact") { 0.0 } else { 5.0 };
        let difference = mean_difference(&capture.pixels, &original);
        assert!(difference <= allowed, "{name} differs by {difference}");
        assert_eq!(
            capture.identity.patient.as_deref(),
            name.ends_with(".dcm").then_some(PATIENT)
        );
    }
}

#[test]
fn a_picture_is_reduced_alike_in_every_format() {
    let original = image::load_from_memory(&file("exact.png"))
        .unwrap()
        .into_rgb8();
    let mean = |x: u32, y: u32, channel: usize| {
        let block =
            (0..16).filter_map(|at| original.get_pixel_checked(4 * x + at % 4, 4 * y + at / 4));
        (block
            .clone()
            .map(|pixel| f32::from(pixel[channel]))
            .sum::<f32>()
            / block.count() as f32)
            .round() as u8
    };
    let expected = RgbImage::from_fn(14, 10, |x, y| {
        Rgb([0, 1, 2].map(|channel| mean(x, y, channel)))
    });
    for (name, bytes) in single() {
        let capture = decode(&bytes, 10).unwrap();
        assert_eq!(
            (capture.reduction, capture.camera.frame),
            (4, [53, 40]),
            "{name}"
        );
        // A wavelet's samples lie at the corners of the blocks, not at their middles.
        let allowed = match &*name {
            name if name.ends_with("jp2") || name.contains("2000") => 25.0,
            name if name.starts_with("exact") => 0.2,
            _ => 5.0,
        };
        let difference = mean_difference(&capture.pixels, &expected);
        assert!(difference <= allowed, "{name} differs by {difference}");
    }
}

#[test]
fn a_file_of_several_frames_or_pages_is_refused() {
    let files = Vec::from_iter(all().filter(|file| file.0.starts_with("several")));
    assert_eq!(files.len(), 7);
    for (name, bytes) in files {
        assert_matches!(
            decode(&bytes, 40).err(),
            Some(CaptureError::SeveralPictures(_)),
            "{name}"
        );
    }
}

#[test]
fn a_phones_appended_preview_is_not_a_second_picture() {
    let (main, preview) = (jpeg(&sample()), file("restarts.jpg"));
    assert!(pixels(&[&main[..], &preview].concat()) == pixels(&main));
}

#[test]
fn sixteen_bits_are_scaled_by_as_many_as_are_used() {
    let picture = pixels(&file("exact.png"));
    for bits in [8, 10, 14, 16] {
        let widen = |level| (u32::from(level) * ((1 << bits) - 1) / 255) as u16;
        let (mut deep, mut picture) = (
            imageproc::map::map_subpixels(&picture, widen),
            picture.clone(),
        );
        deep.put_pixel(0, 0, Rgb([u16::MAX; 3]));
        picture.put_pixel(0, 0, Rgb([u8::MAX; 3]));
        assert!(pixels(&raster(deep, ImageFormat::Png)) == picture, "{bits}");
    }
    // A dark picture of 8 bits has no more detail for being widened, so it must stay dark.
    let dark = imageproc::map::map_subpixels(&picture, |level| level / 20);
    assert!(
        pixels(&raster(
            DynamicImage::from(dark.clone()).into_rgb16(),
            ImageFormat::Tiff
        )) == dark
    );
}

#[test]
fn mislabelled_colours_are_put_right_with_no_border_too() {
    use dicom_core::VR::CS;
    use dicom_dictionary_std::tags::PHOTOMETRIC_INTERPRETATION as LABEL;

    let middle = image::imageops::crop_imm(&sample(), 200, 200, 300, 300).to_image();
    for dicom in [
        Dicom::rgb(&middle).with(LABEL, CS, "YBR_FULL"),
        Dicom::ybr(&middle).with(LABEL, CS, "RGB"),
    ] {
        assert!(mean_difference(&decode(&dicom.bytes(), 300).unwrap().pixels, &middle) < 1.0);
    }
}

#[test]
fn a_jpeg_strip_is_not_decoded_at_a_size_of_its_own() {
    let mut tiff = file("ycbcr-jpeg.tif");
    let frame = tiff
        .windows(4)
        .position(|marker| marker == b"\xFF\xC0\0\x11")
        .unwrap();
    tiff[frame + 5..frame + 9].copy_from_slice(&[6000u16.to_be_bytes(); 2].concat());
    let error = decode(&tiff, 40).unwrap_err().to_string();
    assert!(
        error.contains("not of the size that the tags give"),
        "{error}"
    );
}

#[test]
fn in_a_folder_a_phones_format_is_an_error_and_a_dicom_index_is_passed_over() {
    let folder = tempfile::tempdir().unwrap();
    let index = [
        &[0; 128][..],
        b"DICM\x02\0\x02\0UI\x14\x001.2.840.10008.1.3.10",
    ]
    .concat();
    write(folder.path(), "DICOMDIR", &index);
    write(folder.path(), "IMG0001", &file("lossy.webp"));
    fovea().arg("screen").arg(folder.path()).assert().code(0);

    write(
        folder.path(),
        "IMG0002",
        b"\0\0\0\x18ftypheic\0\0\0\0mif1heic",
    );
    write(
        folder.path(),
        "IMG0003.AVIF",
        b"\0\0\0\x1CftypAVIF".to_ascii_lowercase().as_slice(),
    );
    let results = screen(&[folder.path()]);
    assert_eq!(results.len(), 3);
    for (result, format) in results[1..].iter().zip(["HEIC", "AVIF"]) {
        assert_eq!(result.decision, Decision::Error);
        assert!(result.reason.starts_with(format) && result.reason.contains("Most Compatible"));
    }
}
