//! Writes a tiny copy of the sample in every format, for the `photograph` target to start from.

#[path = "../../tests/screen/encode.rs"]
#[allow(dead_code, reason = "the screening tests use the rest")]
mod encode;

use encode::{Dicom, exif_rotated, four_ink, jpeg, progressive, raster};
use image::{DynamicImage, ImageFormat};
// Every program here is instrumented, and needs the hooks that this defines.
use libfuzzer_sys as _;
use mozjpeg::ColorSpace;

fn main() -> std::io::Result<()> {
    let sample = fovea::capture::decode(fovea::SAMPLE, 64).unwrap();
    let picture = fovea::preprocess::resize(&sample.pixels, 32, 32);
    let deep = DynamicImage::from(picture.clone()).into_rgba16();
    let files = [
        jpeg(&picture),
        progressive(&picture),
        exif_rotated(&picture),
        four_ink(&picture, ColorSpace::JCS_YCCK),
        raster(picture.clone(), ImageFormat::Png),
        raster(picture.clone(), ImageFormat::Bmp),
        raster(picture.clone(), ImageFormat::Tiff),
        raster(deep, ImageFormat::Tiff),
        Dicom::rgb(&picture).bytes(),
        Dicom::jpeg(&picture).bytes(),
        Dicom::ybr(&picture).bytes(),
        Dicom::deep_planes(&picture).bytes(),
    ];
    (files.iter().enumerate())
        .try_for_each(|(number, file)| std::fs::write(format!("seed-{number}"), file))
}
