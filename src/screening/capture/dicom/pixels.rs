//! Uncompressed DICOM pixels, as PS3.3 C.7.6.3 lays them out.

use dicom_dictionary_std::tags;
use image::{Rgb, RgbImage};

use super::dataset::Dataset;
use super::{damaged, unsupported};
use crate::capture::{CaptureError, Format, limits, unwritten};

pub(super) fn decode(dataset: &Dataset, photometric: &str) -> Result<RgbImage, CaptureError> {
    let required = |tag, name| {
        dataset
            .number(tag)
            .filter(|&number| number > 0)
            .ok_or_else(|| damaged(format!("it states no {name}")))
    };
    let (width, height) = (
        required(tags::COLUMNS, "width")?,
        required(tags::ROWS, "height")?,
    );
    let allocated = required(tags::BITS_ALLOCATED, "bit depth")?;
    let stored = dataset.number(tags::BITS_STORED).unwrap_or(allocated);
    if !matches!(allocated, 8 | 16) || !(8..=allocated).contains(&stored) {
        return Err(unsupported(format!(
            "samples of {stored} bits in {allocated}"
        )));
    }
    if dataset.number(tags::PIXEL_REPRESENTATION) == Some(1) {
        return Err(unsupported("signed samples"));
    }
    limits::check_size(width, height, 3 * allocated / 8)?;

    let area = width as usize * height as usize;
    let planar = dataset.number(tags::PLANAR_CONFIGURATION) == Some(1);
    let layout = match photometric {
        "MONOCHROME1" | "MONOCHROME2" => Layout::Grey,
        "RGB" | "YBR_FULL" if planar => Layout::Planes,
        "RGB" | "YBR_FULL" => Layout::Interleaved,
        "YBR_FULL_422" => Layout::SharedChroma,
        _ => {
            return Err(unsupported(format!(
                "photometric interpretation {photometric}"
            )));
        }
    };
    let data = dataset.pixel_data[0];
    let last_sample = layout.samples(area - 1, area)[2];
    if data.len() < (last_sample + 1) * (allocated as usize / 8) {
        return Err(CaptureError::Truncated(Format::Dicom));
    }
    let sample = |index: usize| match allocated {
        8 => data[index],
        _ => (u16::from_le_bytes([data[2 * index], data[2 * index + 1]]) >> (stored - 8)) as u8,
    };
    let is_ybr = photometric.starts_with("YBR");
    let invert = if photometric == "MONOCHROME1" {
        0xFF
    } else {
        0
    };
    let picture = RgbImage::from_fn(width, height, |x, y| {
        let samples = layout
            .samples((y * width + x) as usize, area)
            .map(|index| sample(index) ^ invert);
        Rgb(if is_ybr { ybr_to_rgb(samples) } else { samples })
    });
    unwritten::check(&picture, Format::Dicom)?;
    Ok(picture)
}

#[derive(Clone, Copy)]
enum Layout {
    Grey,
    Interleaved,
    Planes,
    /// Each two pixels are Y, Y, Cb, Cr.
    SharedChroma,
}

impl Layout {
    /// Where a pixel's three samples lie.
    fn samples(self, pixel: usize, area: usize) -> [usize; 3] {
        let pair = pixel / 2 * 4;
        match self {
            Self::Grey => [pixel; 3],
            Self::Interleaved => [3 * pixel, 3 * pixel + 1, 3 * pixel + 2],
            Self::Planes => [pixel, area + pixel, 2 * area + pixel],
            Self::SharedChroma => [pair + pixel % 2, pair + 2, pair + 3],
        }
    }
}

fn ybr_to_rgb(samples: [u8; 3]) -> [u8; 3] {
    let [luma, blue, red] = samples.map(f32::from);
    let (blue, red) = (blue - 128.0, red - 128.0);
    [
        luma + 1.402 * red,
        luma - 0.344_136 * blue - 0.714_136 * red,
        luma + 1.772 * blue,
    ]
    .map(|value| (value + 0.5) as u8)
}
