//! What surrounds the field, and which parts of a picture differ from it.

use image::{GrayImage, Luma, RgbImage};
use imageproc::distance_transform::Norm;

/// Sensor noise and JPEG ringing on a black border stay under this.
const NOISE_LEVEL: u8 = 4;

/// The colour around the field. Black counts as border beside it, since a margin is often added
/// to a picture that has the camera's own.
#[derive(Clone, Copy)]
pub(super) struct Border([u8; 3]);

impl Border {
    pub const BLACK: Self = Self([0; 3]);

    /// The corners' colour where three of them agree on one that no retina has, and otherwise black.
    pub fn of(small: &RgbImage) -> Self {
        let (right, bottom) = (small.width() - 1, small.height() - 1);
        let corners = [(0, 0), (right, 0), (0, bottom), (right, bottom)]
            .map(|(x, y)| small.get_pixel(x, y).0);
        let is_border = |&&colour: &&[u8; 3]| {
            let [red, green, blue] = colour.map(i16::from);
            let like = |other: &&[u8; 3]| distance(**other, colour) <= NOISE_LEVEL;
            red - green.max(blue) <= 8
                && red - green.min(blue) <= 8
                && corners.iter().filter(like).count() >= 3
        };
        corners
            .iter()
            .find(is_border)
            .map_or(Self::BLACK, |&colour| Self(colour))
    }

    pub fn contrast(self, colour: [u8; 3]) -> u8 {
        distance(colour, self.0).min(distance(colour, [0; 3]))
    }

    /// The cells whose contrast is over `share` of the usual, so that dark photographs work too.
    pub fn lit(self, small: &RgbImage, share: f32) -> GrayImage {
        let mut contrast =
            imageproc::map::map_pixels(small, |pixel| Luma([self.contrast(pixel.0)]));
        // The median of what is clearly lit does not depend on how much border there is.
        let clearly_lit = imageproc::stats::percentile(&contrast, 98) / 4;
        let mut levels = Vec::from_iter(
            contrast
                .iter()
                .copied()
                .filter(|&level| level >= clearly_lit),
        );
        let middle = levels.len() / 2;
        let bright = *levels.select_nth_unstable(middle).1;
        let edge = ((f32::from(bright) * share) as u8).max(NOISE_LEVEL);
        contrast
            .iter_mut()
            .for_each(|level| *level = if *level > edge { u8::MAX } else { 0 });
        // Opening cuts off text and orientation notches that touch the field.
        imageproc::morphology::open_mut(&mut contrast, Norm::L1, 3);
        contrast
    }
}

/// The most by which any channel differs.
pub(super) fn distance(one: [u8; 3], other: [u8; 3]) -> u8 {
    (0..3)
        .map(|channel| one[channel].abs_diff(other[channel]))
        .fold(0, u8::max)
}
