//! Where a profile's marks are.

use image::{Rgb, RgbImage};
use imageproc::drawing::draw_hollow_circle_mut;

use super::detail::grid;
use super::{Mark, Profile};

/// Levels for a contrast of 100%, so that a faint speck shows.
const GAIN: f32 = 1500.0;
const GREY: f32 = 170.0;
const RING: Rgb<u8> = Rgb([200, 0, 0]);

impl Profile {
    /// The frame in grey with the marks made stronger, and a ring round each visible speck.
    pub fn draw(&self) -> RgbImage {
        let [width, height] = grid(self.camera.frame).map(|side| side as u32);
        let mut picture = RgbImage::from_pixel(width, height, Rgb([GREY as u8; 3]));
        for ([x, y], contrast) in self.marks.iter().flat_map(Mark::pixels) {
            picture.put_pixel(x as u32, y as u32, Rgb([(GREY + GAIN * contrast) as u8; 3]));
        }
        for mark in self.marks.iter().filter(|mark| mark.is_visible_speck()) {
            let ([x, y], [width, height]) = (middle(mark), mark.size());
            let radius = width.max(height) as i32 / 2 + 4;
            draw_hollow_circle_mut(&mut picture, (x as i32, y as i32), radius, RING);
        }
        picture
    }

    /// Where each visible speck is from the middle of the frame, with the rim of the lens at 100.
    pub fn speck_places(&self) -> Vec<[i8; 2]> {
        let half = grid(self.camera.frame).map(|side| side as f32 / 2.0);
        let specks = self.marks.iter().filter(|mark| mark.is_visible_speck());
        let places = specks.map(|mark| [0, 1].map(|axis| middle(mark)[axis] - half[axis]));
        // The frame may cut off the top and bottom of the field.
        let distances = places.clone().map(|[x, y]| x.hypot(y) * 1.05);
        let rim = distances.fold(half[0].min(half[1]), f32::max);
        let scaled = places.map(|place| place.map(|along| (100.0 * along / rim) as i8));
        scaled.collect()
    }
}

fn middle(mark: &Mark) -> [f32; 2] {
    [0, 1].map(|axis| mark.corner[axis] as f32 + mark.size()[axis] as f32 / 2.0)
}
