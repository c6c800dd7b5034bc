//! Places the sides of the field to a fraction of a pixel.
//!
//! A network's scores move with a shift of one pixel, so the crop must not depend on where the
//! coarse search's cells happen to fall.

use image::RgbImage;

use super::border::Border;

/// The edge is averaged along this share of the field's diameter, over which a circle is straight.
const BAND: f32 = 0.06;

/// The edge is sought this share of the diameter inward, past any glow around the field.
const DEPTH: f32 = 0.05;
/// The edge is where the contrast with the border reaches this share of the contrast inside.
const LEVEL: f32 = 0.4;

/// One side of the box around the field.
pub(super) struct Side {
    /// 0 for left or right, 1 for top or bottom.
    pub axis: usize,
    /// Where the coarse search put it.
    pub at: f32,
    /// How far that may be out, signed to point into the field.
    pub inward: f32,
    /// Where along the side the field touches it.
    pub touch: f32,
}

impl Side {
    pub fn refine(&self, photograph: &RgbImage, border: Border, diameter: f32) -> f32 {
        let size = [photograph.width(), photograph.height()];
        let reach = BAND * diameter / 2.0;
        let band =
            (self.touch - reach) as u32..((self.touch + reach) as u32 + 1).min(size[1 - self.axis]);
        let contrast_along = |line: i32| {
            let Some(line) = u32::try_from(line)
                .ok()
                .filter(|&line| line < size[self.axis])
            else {
                return 0.0;
            };
            let pixel = |along| {
                if self.axis == 0 {
                    photograph.get_pixel(line, along)
                } else {
                    photograph.get_pixel(along, line)
                }
            };
            band.clone()
                .map(|along| f32::from(border.contrast(pixel(along).0)))
                .sum()
        };
        let step = self.inward.signum();
        let lines = (self.inward.abs() + DEPTH * diameter).ceil() as i32;
        let first = (self.at - self.inward).floor() as i32;
        let profile: Vec<f32> = (0..=lines)
            .map(|index| contrast_along(first + index * step as i32))
            .collect();
        let level = profile.iter().copied().fold(0.0, f32::max) * LEVEL;
        let Some(index) = profile
            .windows(2)
            .position(|pair| pair[0] < level && level <= pair[1])
        else {
            return self.at;
        };
        let lines_in =
            index as f32 + (level - profile[index]) / (profile[index + 1] - profile[index]);
        (first as f32 + 0.5 + step * lines_in).clamp(0.0, size[self.axis] as f32)
    }
}
