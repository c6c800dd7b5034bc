//! A second look at the optic disc, whose cup is only a few pixels wide in the whole field.

use image::{RgbImage, imageops};

use super::Heatmap;
use crate::resize::resize;

/// The close-up's side, as a share of the picture's.
const SIDE: f32 = 0.5;
/// The diameter of its round field, as a share of its own side.
const FIELD: f32 = 0.98;
/// Where in a cell the network looks. Strided convolutions put it ahead of the middle.
const WITHIN_CELL: f32 = 0.25;

/// A square of the picture, by its top left corner in shares of the side.
pub(super) struct CloseUp([f32; 2]);

impl CloseUp {
    /// The square around the mean place under the softmax of the disc's map.
    pub fn around(disc: &Heatmap) -> Self {
        let [_, peak] = disc.floor_and_peak();
        let (mut total, mut sums) = (0.0, [0.0; 2]);
        for (cell, value) in disc.cells() {
            let weight = (value - peak).exp();
            total += weight;
            sums = [0, 1].map(|axis| sums[axis] + weight * (cell[axis] as f32 + WITHIN_CELL));
        }
        Self(sums.map(|sum| sum / total / disc.side() as f32 - SIDE / 2.0))
    }

    /// The square enlarged to the input's size, as a round field on the input's background.
    pub fn cut_from(&self, input: &RgbImage) -> RgbImage {
        let (side, background) = (input.width(), *input.get_pixel(0, 0));
        let part = (SIDE * side as f32) as u32;
        let mut square = RgbImage::from_pixel(part, part, background);
        let [x, y] = self.0.map(|share| -(share * side as f32).round() as i64);
        imageops::replace(&mut square, input, x, y);

        let mut enlarged = resize(&square, side, side);
        let middle = side as f32 / 2.0;
        let (pixels, _) = enlarged.as_chunks_mut::<3>();
        for (y, row) in pixels.chunks_mut(side as usize).enumerate() {
            let reach = ((FIELD * middle).powi(2) - (y as f32 + 0.5 - middle).powi(2)).max(0.0);
            let margin = (middle - reach.sqrt()).round() as usize;
            row[..margin].fill(background.0);
            row[side as usize - margin..].fill(background.0);
        }
        enlarged
    }

    /// The close-up's map in its place in the whole picture, with its median all around.
    pub fn in_whole(&self, map: &Heatmap) -> Heatmap {
        let [floor, _] = map.floor_and_peak();
        Heatmap::from_fn((map.side() as f32 / SIDE) as usize, |place| {
            let within = [0, 1].map(|axis| (place[axis] - self.0[axis]) / SIDE);
            let is_inside = within.iter().all(|share| (0.0..=1.0).contains(share));
            if is_inside { map.at(within) } else { floor }
        })
    }
}

#[cfg(test)]
mod tests {
    use image::Rgb;

    use super::*;

    #[test]
    fn the_disc_is_centred_at_twice_its_size_on_the_background() {
        const GREY: Rgb<u8> = Rgb([128; 3]);
        // A disc 8 pixels wide around (116, 52), so near the edge that the square overhangs.
        let input = RgbImage::from_fn(128, 128, |x, y| match (x, y) {
            (0, 0) => GREY,
            (112..120, 48..56) => Rgb([255; 3]),
            _ => Rgb([10; 3]),
        });
        let disc = Heatmap::new(
            (0..64)
                .map(|cell| 40.0 * f32::from(cell == 3 * 8 + 7))
                .collect(),
        )
        .unwrap();
        let close = CloseUp::around(&disc).cut_from(&input);
        let level = |x, y| close.get_pixel(x, y)[0];
        assert_eq!([54, 57, 70, 73].map(|x| level(x, 64)), [10, 255, 255, 10]);
        assert_eq!([54, 57, 70, 73].map(|y| level(64, y)), [10, 255, 255, 10]);
        assert_eq!(
            [level(100, 64), level(10, 10), level(2, 64)],
            [128, 128, 10]
        );
    }
}
