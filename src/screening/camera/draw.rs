//! Where a profile's marks are.

use std::path::Path;

use image::{Rgb, RgbImage};
use imageproc::drawing::draw_hollow_circle_mut;

use super::Profile;
use super::detail::grid;
use crate::capture::{Format, decode, read_file};

/// Levels for each step of contrast, so that a faint speck shows.
const GAIN: i32 = 5;
const GREY: i32 = 170;
const RING: Rgb<u8> = Rgb([200, 0, 0]);

/// Whether a file is what [`Profile::draw`] gave: a PNG with its grey in the corner.
#[doc(hidden)]
pub fn is_drawing(path: &Path) -> bool {
    let png = read_file(path)
        .ok()
        .filter(|bytes| Format::sniff(bytes) == Some(Format::Png));
    let picture = png.and_then(|png| decode(&png, u32::MAX).ok());
    picture.is_some_and(|picture| picture.pixels.starts_with(&[GREY as u8; 3]))
}

impl Profile {
    /// The frame in grey with the marks made stronger, and a ring round each visible speck.
    pub fn draw(&self) -> RgbImage {
        let [width, height] = grid(self.camera.frame).map(|side| side as u32);
        let mut picture = RgbImage::from_pixel(width, height, Rgb([GREY as u8; 3]));
        let contrasts = self.marks.iter().flat_map(|marks| &marks.contrasts);
        for (pixel, &contrast) in picture.pixels_mut().zip(contrasts) {
            *pixel = Rgb([(GREY + GAIN * i32::from(contrast)).clamp(0, 255) as u8; 3]);
        }
        for [x, y] in self.visible_specks() {
            draw_hollow_circle_mut(&mut picture, (x.into(), y.into()), 12, RING);
        }
        picture
    }

    /// Where each visible speck is from the middle of the frame, with the rim of the lens at 100.
    #[doc(hidden)]
    pub fn speck_places(&self) -> Vec<[i8; 2]> {
        let half = grid(self.camera.frame).map(|side| side as f32 / 2.0);
        let places =
            (self.visible_specks()).map(|at| [0, 1].map(|axis| f32::from(at[axis]) - half[axis]));
        // The frame may cut off the top and bottom of the field.
        let distances = places.clone().map(|[x, y]| x.hypot(y) * 1.05);
        let rim = distances.fold(half[0].min(half[1]), f32::max);
        let scaled = places.map(|place| place.map(|along| (100.0 * along / rim) as i8));
        scaled.collect()
    }
}
