//! What surrounds the field, and which parts of a picture differ from it.

use image::{GrayImage, Luma, RgbImage};
use imageproc::distance_transform::Norm;

/// Sensor noise and JPEG ringing on a black border stay under this.
const NOISE_LEVEL: u8 = 4;

/// What does not belong to a field.
#[derive(Clone, Copy)]
pub(super) enum Border {
    /// Black, and the colours at the top and bottom of a page around the camera's own picture.
    Page([[u8; 3]; 2]),
    /// Whatever is not red, as the rim of a lens is not, however it is lit.
    Neutral,
}

impl Border {
    pub const BLACK: Self = Self::Page([[0; 3]; 2]);

    /// A colour that no retina has is border if three corners agree on it, or a whole edge.
    pub fn of(small: &RgbImage) -> Self {
        let (right, bottom) = (small.width() - 1, small.height() - 1);
        let corners = [(0, 0), (right, 0), (0, bottom), (right, bottom)]
            .map(|(x, y)| small.get_pixel(x, y).0);
        let is_like = |one, other| distance(one, other) <= NOISE_LEVEL;
        let is_unlike_retina = |[red, green, blue]: [u8; 3]| {
            red.saturating_sub(green.min(blue)) <= 8
                || green.min(blue) >= 160 && red.saturating_sub(green) <= 20
        };
        let agreed = corners.into_iter().find(|&colour| {
            is_unlike_retina(colour)
                && corners
                    .iter()
                    .filter(|&&other| is_like(other, colour))
                    .count()
                    >= 3
        });
        let along = |y| {
            let colour = small.get_pixel(0, y).0;
            let is_plain = (0..=right).all(|x| is_like(small.get_pixel(x, y).0, colour));
            let is_page = is_plain && is_unlike_retina(colour) && distance(colour, [0; 3]) > 64;
            agreed.or(is_page.then_some(colour)).unwrap_or_default()
        };
        Self::Page([0, bottom].map(along))
    }

    pub fn contrast(self, colour: [u8; 3]) -> u8 {
        match self {
            Self::Page([top, bottom]) => [top, bottom, [0; 3]]
                .map(|own| distance(colour, own))
                .into_iter()
                .fold(u8::MAX, u8::min),
            Self::Neutral => colour[0].saturating_sub(colour[2]),
        }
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
