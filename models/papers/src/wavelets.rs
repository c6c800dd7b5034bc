//! Texture features from one level of the Haar wavelet transform.

use faer::mat;
use fovea_int8::{Layer, LayerOp};
use tract_core::internal::AxisOp;
use tract_core::ops::math;

use super::stage::{Stage, Wire};

/// Twelve features of a picture's green channel, scaled from 0 to 1: the means, the standard
/// deviations and the variances of its approximation and its horizontal, vertical and diagonal
/// detail. `size` is even.
pub fn haar(size: u32) -> Stage {
    let half = size as usize / 2;
    // A row for each pixel of a block of four, and a column for each band.
    let filters = 0.5
        * mat![
            [1.0, 1.0, 1.0, 1.0],
            [1.0, 1.0, -1.0, -1.0],
            [1.0, -1.0, 1.0, -1.0],
            [1.0, -1.0, -1.0, 1.0_f64]
        ];
    Stage::of_picture(size, |pixels| {
        let unit = Layer::Dequantize(vec![[1.0 / 255.0, 128.0 / 255.0]; 3]);
        let planes = pixels
            .op(LayerOp::from(Layer::Center))
            .op(LayerOp::from(unit));
        let blocks = planes
            .columns(1..2)
            .reshape(&[half, 2, half, 2])
            .op(AxisOp::Move(1, 2));
        let bands = blocks.reshape(&[half * half, 4]).times(filters.as_ref());
        let mean = mean_of_square(bands, half);
        let variance = mean_of_square((bands - mean).op(math::square()), half);
        Wire::joined(&[mean, variance.op(math::sqrt()), variance])
    })
}

/// Row by row, since one long `f32` sum loses its small terms.
fn mean_of_square(bands: Wire, side: usize) -> Wire {
    let sums = bands.reshape(&[side, side, 4]).sum(0).sum(1);
    sums.reshape(&[1, 4]) / (side * side) as f32
}
