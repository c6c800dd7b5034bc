//! The ways in which any photograph can be saved or spoiled, and what each must give.

use fovea::preprocess::resize;
use fovea::triage::Decision;
use fovea::{Eye, Screening};
use image::{DynamicImage, ImageFormat, Rgb, RgbImage, imageops};
use imageproc::map::{map_pixels, map_subpixels};
use mozjpeg::ColorSpace;

use crate::encode::{self, Dicom, PATIENT, jpeg, raster};
use crate::harness::{file_name, referable_dr};

/// Files that differ from the picture by no more than a JPEG's loss. The first is the plain one.
pub fn encodings(picture: &RgbImage) -> Vec<(&'static str, Vec<u8>)> {
    let dynamic = DynamicImage::from(picture.clone());
    vec![
        ("clean.jpg", jpeg(picture)),
        ("œil droit आँख.JPEG", jpeg(picture)),
        ("progressive.jpg", encode::progressive(picture)),
        ("cmyk.jpg", encode::four_ink(picture, ColorSpace::JCS_CMYK)),
        ("ycck.jpg", encode::four_ink(picture, ColorSpace::JCS_YCCK)),
        ("exif-rotated.jpg", encode::exif_rotated(picture)),
        (
            "trailing-bytes.jpg",
            [jpeg(picture), vec![0xAB; 4096]].concat(),
        ),
        ("png-named.jpg", raster(picture.clone(), ImageFormat::Png)),
        ("alpha.png", raster(dynamic.to_rgba8(), ImageFormat::Png)),
        ("16-bit.png", raster(dynamic.to_rgb16(), ImageFormat::Png)),
        ("16-bit.tif", raster(dynamic.to_rgb16(), ImageFormat::Tiff)),
        ("bitmap.bmp", raster(picture.clone(), ImageFormat::Bmp)),
        ("plain-rgb.dcm", Dicom::rgb(picture).bytes()),
        ("jpeg-ybr.dcm", Dicom::jpeg(picture).bytes()),
        ("plain-ybr.dcm", Dicom::ybr(picture).bytes()),
        ("deep-planes.dcm", Dicom::deep_planes(picture).bytes()),
    ]
}

/// [`encodings`], and the same field in other frames.
pub fn same_eye(picture: &RgbImage) -> Vec<(&'static str, Vec<u8>)> {
    let (width, height) = picture.dimensions();
    let mut framed = RgbImage::new(2 * width, 2 * height - 100);
    imageops::overlay(&mut framed, picture, 90, i64::from(height) / 2);
    let mut labelled = picture.clone();
    for (x, y) in (4..width / 10)
        .filter(|x| x % 7 < 2)
        .flat_map(|x| (4..16).map(move |y| (x, y)))
    {
        labelled.put_pixel(x, y, Rgb([255; 3]));
        labelled.put_pixel(width - x, height - y, Rgb([255; 3]));
    }
    let mut files = encodings(picture);
    files.extend([
        ("small-off-centre.jpg", jpeg(&framed)),
        ("corner-text.jpg", jpeg(&labelled)),
    ]);
    files
}

pub fn assert_same_eye(results: &[Screening], decision: Decision) {
    let clean = results
        .iter()
        .find(|result| file_name(result) == "clean.jpg")
        .unwrap();
    for result in results {
        assert_eq!(result.decision, decision, "{result:?}");
        assert!(
            (referable_dr(result) - referable_dr(clean)).abs() <= 0.1,
            "{result:?} against {clean:?}"
        );
        if result.file.ends_with(".dcm") {
            assert_eq!(
                (result.patient.as_deref(), result.eye),
                (Some(PATIENT), Some(Eye::Right))
            );
        } else {
            assert_eq!(
                (&result.patient, result.eye),
                (&None, clean.eye),
                "{result:?}"
            );
        }
    }
}

/// Damaged files and unusable photographs, under the names that [`assert_no_answer`] knows.
pub fn no_answer(picture: &RgbImage) -> Vec<(&'static str, Vec<u8>)> {
    let (width, height) = picture.dimensions();
    let whole = jpeg(picture);
    let cut = whole[..whole.len() * 6 / 10].to_vec();
    let mut huge = whole.clone();
    let frame = whole
        .windows(2)
        .position(|marker| marker == [0xFF, 0xC0])
        .unwrap();
    huge[frame + 5..frame + 9].copy_from_slice(&[60_000_u16.to_be_bytes(); 2].concat());

    let drawn = |colour: &dyn Fn(u32, u32) -> [u8; 3]| {
        jpeg(&RgbImage::from_fn(width, height, |x, y| Rgb(colour(x, y))))
    };
    let in_disc = |x: u32, y: u32| {
        (x.abs_diff(width / 2) as f32).hypot(y.abs_diff(height / 2) as f32) < height as f32 / 2.0
    };
    let noise = |x: u32, y: u32| {
        *blake3::hash(&(x / 16 * 999 + y / 16).to_le_bytes())
            .as_bytes()
            .first_chunk()
            .unwrap()
    };
    let scaled = |gain: f32| {
        jpeg(&map_subpixels(picture, |level| {
            (f32::from(level) * gain) as u8
        }))
    };
    let blurred = resize(
        &imageops::blur(
            &resize(picture, width / 4, height / 4),
            height as f32 / 200.0,
        ),
        width,
        height,
    );
    vec![
        (
            "blink.jpg",
            drawn(&|x, y| {
                if y < height * 3 / 4 {
                    [2; 3]
                } else {
                    picture.get_pixel(x, y).0
                }
            }),
        ),
        ("blown-out.jpg", scaled(12.0)),
        ("claims-60000-square.jpg", huge),
        (
            "zero-filled-tail.jpg",
            [cut.clone(), vec![0; whole.len() - cut.len()]].concat(),
        ),
        ("cut-at-60-percent.jpg", cut),
        ("empty.jpg", Vec::new()),
        (
            "lens-cap.jpg",
            drawn(&|x, y| noise(16 * x, 16 * y).map(|level| level / 64)),
        ),
        ("not-an-eye.jpg", drawn(&noise)),
        ("out-of-focus.jpg", jpeg(&blurred)),
        (
            "plain-orange-disc.jpg",
            drawn(&|x, y| if in_disc(x, y) { [200, 90, 30] } else { [0; 3] }),
        ),
        (
            "red-free.jpg",
            jpeg(&map_pixels(picture, |pixel| Rgb([pixel[1]; 3]))),
        ),
        ("report.jpg", b"<html><body>Report</body></html>".to_vec()),
        (
            "thumbnail.jpg",
            jpeg(&resize(picture, 96, 96 * height / width)),
        ),
        ("too-dark.jpg", scaled(0.05)),
    ]
}

pub fn assert_no_answer(result: &Screening) {
    let (decision, cause) = match file_name(result) {
        "claims-60000-square.jpg" => (Decision::Error, "too large: 60000 x 60000"),
        "cut-at-60-percent.jpg" | "zero-filled-tail.jpg" => (Decision::Error, "damaged"),
        "empty.jpg" => (Decision::Error, "empty"),
        "report.jpg" => (Decision::Error, "not a photograph"),
        "blink.jpg" => (Decision::Retake, "too little retina"),
        "blown-out.jpg" => (Decision::Retake, "too bright"),
        "lens-cap.jpg" | "too-dark.jpg" => (Decision::Retake, "too dark"),
        "not-an-eye.jpg" | "plain-orange-disc.jpg" => (Decision::Retake, "not a fundus photograph"),
        "red-free.jpg" => (Decision::Retake, "not a colour fundus photograph"),
        "thumbnail.jpg" => (Decision::Retake, "too few pixels"),
        // A dense cataract looks alike.
        "out-of-focus.jpg" if result.decision == Decision::Refer => return,
        "out-of-focus.jpg" => (Decision::Retake, "blur"),
        other => panic!("no result is stated for {other}"),
    };
    assert!(
        result.decision == decision && result.reason.contains(cause),
        "{result:?}"
    );
    assert!(result.findings.is_none() || cause == "blur", "{result:?}");
}
