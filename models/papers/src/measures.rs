//! The four measures by which one paper compares enhancement filters.

use std::ops::Range;

use fovea_screening::preprocess::luma;
use image::{GrayImage, Luma, RgbImage};
use imageproc::gradients::{horizontal_sobel, vertical_sobel};

/// Of a picture's luma, inside its field. Higher means more contrast, not more truth: noise raises all four.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ImageMeasures {
    /// Of the histogram, in bits.
    pub entropy: f64,
    /// The mean root mean square of the steps to the next pixel across and down.
    pub average_gradient: f64,
    /// The mean length of Sobel's gradient.
    pub edge_intensity: f64,
    /// The mean, over windows of 3×3, of the range divided by the mean level.
    pub local_contrast: f64,
}

impl ImageMeasures {
    /// `spans` are each row's pixels inside the field. Windows that leave it are left out.
    pub fn of(picture: &RgbImage, spans: &[Range<usize>]) -> Self {
        let grey: GrayImage = imageproc::map::map_pixels(picture, |pixel| Luma([luma(pixel.0)]));
        let (across, down) = (horizontal_sobel(&grey), vertical_sobel(&grey));
        let level = |x: usize, y: usize| f64::from(grey[(x as u32, y as u32)][0]);
        let (mut counts, mut sums) = ([0.0; 256], [0.0; 3]);
        for (above, rows) in spans.array_windows::<3>().enumerate() {
            let start = rows.iter().map(|span| span.start + 1).fold(0, usize::max);
            let end = rows
                .iter()
                .map(|span| span.end.saturating_sub(1))
                .fold(usize::MAX, usize::min);
            for (x, y) in (start..end).map(|x| (x, above + 1)) {
                let own = level(x, y);
                counts[own as usize] += 1.0;
                sums[0] += (level(x + 1, y) - own).hypot(level(x, y + 1) - own) / 2f64.sqrt();
                let [dx, dy] =
                    [&across, &down].map(|slopes| f64::from(slopes[(x as u32, y as u32)][0]));
                sums[1] += dx.hypot(dy);
                let window: [f64; 9] =
                    std::array::from_fn(|at| level(x + at % 3 - 1, y + at / 3 - 1));
                let range = window.into_iter().fold(0.0, f64::max)
                    - window.into_iter().fold(255.0, f64::min);
                sums[2] += range / (window.iter().sum::<f64>() / 9.0).max(1.0);
            }
        }
        let pixels = counts.iter().sum::<f64>().max(1.0);
        let shares = counts
            .iter()
            .map(|count| count / pixels)
            .filter(|&share| share > 0.0);
        let [average_gradient, edge_intensity, local_contrast] = sums.map(|sum| sum / pixels);
        Self {
            entropy: shares.map(|share| -share * share.log2()).sum(),
            average_gradient,
            edge_intensity,
            local_contrast,
        }
    }

    /// All four, in the order of the fields.
    pub fn listed(self) -> [f64; 4] {
        [
            self.entropy,
            self.average_gradient,
            self.edge_intensity,
            self.local_contrast,
        ]
    }
}
