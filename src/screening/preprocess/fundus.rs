//! The field cut out of its photograph.

use std::f32::consts::FRAC_PI_4;

use fast_image_resize::FilterType;
use image::RgbImage;

use super::Outline;
use super::field::Field;
use crate::resize::{filter, resample};

/// The rim is left out: its step from retina to border would read as detail.
const INSIDE_RIM: f32 = 0.975;

/// The field of one photograph, centred in a square.
#[derive(Debug)]
pub struct Fundus {
    /// The field in its own colours, on black.
    pub photograph: RgbImage,
    /// Where the field ends.
    pub outline: Outline,
    /// The field's diameter in the camera's own pixels.
    pub diameter: u32,
    /// The lit area as a share of a circle of that diameter; over 1 for a picture with no border.
    pub coverage: f32,
    /// False if the picture holds other fields too, of which this is the largest.
    pub is_alone: bool,
}

impl Fundus {
    /// `reduction` is how many of the camera's pixels lie along the side of one of these.
    pub(crate) fn crop(pixels: &RgbImage, reduction: u32, field: &Field, size: u32) -> Self {
        let diameter = field.diameter();
        let [(left, right), (top, bottom)] = [0, 1].map(|axis| field.extent(axis));
        let (right, bottom) = (
            right.min(pixels.width() as f32),
            bottom.min(pixels.height() as f32),
        );
        let [width, height] = [right - left, bottom - top]
            .map(|side| ((side / diameter * size as f32).round() as u32).max(1));
        let [left, top, right, bottom] = [left, top, right, bottom].map(f64::from);
        let options = filter(FilterType::CatmullRom).crop(left, top, right - left, bottom - top);
        let fitted = resample(pixels, width, height, &options);

        let (middle_x, middle_y) = ((left + right) as f32 / 2.0, (top + bottom) as f32 / 2.0);
        let in_square = |[x, y]: &[f32; 2]| {
            [
                0.5 + (x - middle_x) / diameter,
                0.5 + (y - middle_y) / diameter,
            ]
        };
        let outline = Outline {
            corners: field.hull.iter().map(in_square).collect(),
        }
        .shrunk(INSIDE_RIM);
        Self {
            photograph: centre_inside(&fitted, &outline, size),
            outline,
            is_alone: field.is_alone,
            diameter: (diameter * reduction as f32) as u32,
            coverage: field.lit_area / (FRAC_PI_4 * diameter * diameter),
        }
    }
}

/// Copies what lies inside the outline to the middle of a black square.
fn centre_inside(fitted: &RgbImage, outline: &Outline, size: u32) -> RgbImage {
    let mut square = RgbImage::new(size, size);
    let [side, width, height] =
        [size, fitted.width(), fitted.height()].map(|length| length as usize);
    let (left, top) = ((side - width) / 2, (side - height) / 2);
    let rows = square
        .chunks_mut(3 * side)
        .zip(outline.spans(size))
        .skip(top);
    for ((target, span), source) in rows.zip(fitted.chunks(3 * width)) {
        let [start, end] = [span.start, span.end].map(|x| x.clamp(left, left + width));
        target[3 * start..3 * end].copy_from_slice(&source[3 * (start - left)..3 * (end - left)]);
    }
    square
}
