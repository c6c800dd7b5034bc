//! Rounds weights so that the error in the layer's output is small, not the error in each weight.
//!
//! Inputs are correlated, so the weights not yet rounded can make up for those that have been.
//! This is Babai's nearest-plane rounding, in the metric of the inputs' covariance.

use fovea_int8::{Filter, HEADROOM, Window};
use tract_core::ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::operator::FloatFilter;

/// Beyond this many weights a channel, the covariance costs more than it gives.
pub(super) const MAX_CORRELATED: usize = 2400;

/// The share of the mean variance that every direction is assumed to have, given ample samples.
const DAMPING: f64 = 0.005;

/// How much an error in each direction of the weights matters.
pub(super) enum Metric {
    /// All alike.
    Plain,
    /// The upper Cholesky factor of the inputs' covariance.
    Correlated(Array2<f64>),
}

impl Metric {
    /// `windows` holds one sample of the inputs to a row.
    pub fn of(windows: ArrayView2<i8>) -> Self {
        let (samples, size) = windows.dim();
        let mut windows = windows.mapv(f32::from);
        windows -= &(windows.sum_axis(Axis(0)) / samples as f32);
        let mut lower = windows
            .t()
            .dot(&windows)
            .mapv(|sum| f64::from(sum) / samples as f64);
        // Directions that the samples never took, a rare lesion's among them, must still count.
        let doubt = DAMPING * (1.0 + 10.0 * size as f64 / samples as f64);
        // A twelfth is the variance of the inputs' own rounding.
        let damping = doubt * lower.diag().sum() / size as f64 + 1.0 / 12.0;
        for row in 0..size {
            for column in 0..=row {
                let known = lower
                    .slice(s![row, ..column])
                    .dot(&lower.slice(s![column, ..column]));
                let rest = lower[(row, column)] - known;
                lower[(row, column)] = if row == column {
                    (rest + damping).max(damping).sqrt()
                } else {
                    rest / lower[(column, column)]
                };
            }
        }
        Self::Correlated(lower.t().as_standard_layout().into_owned())
    }

    /// `weights / step` as integers within the headroom, and the squared error that leaves.
    pub fn round(&self, filter: &FloatFilter, weights: &[f64], step: f64) -> (Vec<i8>, f64) {
        let mut room = vec![f64::from(HEADROOM); weights.len() + 1];
        let mut errors = Array1::zeros(weights.len());
        let (mut rounded, mut loss) = (vec![0; weights.len()], 0.0);
        for index in (0..weights.len()).rev() {
            let (importance, owed) = match self {
                Self::Plain => (1.0, 0.0),
                Self::Correlated(upper) => (
                    upper[(index, index)],
                    upper
                        .slice(s![index, index + 1..])
                        .dot(&errors.slice(s![index + 1..])),
                ),
            };
            let exact = weights[index] / step;
            let wanted = exact + owed / importance;
            let sum = Filter::partial_sum(filter.depthwise, &filter.window, index);
            let limit = sum.map_or(127.0, |sum| room[sum].min(127.0));
            let integer = wanted.round().clamp(-limit, limit);
            sum.into_iter().for_each(|sum| room[sum] -= integer.abs());
            rounded[index] = integer as i8;
            errors[index] = exact - integer;
            loss += (importance * (wanted - integer) * step).powi(2);
        }
        (rounded, loss)
    }
}

/// One output channel of a 1×1 convolution as integers, and their step.
pub(crate) fn round_pointwise(weights: &[f64]) -> (Vec<i8>, f64) {
    let filter = FloatFilter {
        depthwise: false,
        window: Window::POINT,
        rows: Vec::new(),
        bias: Vec::new(),
    };
    let step = finest_step(&filter, weights).max(f32::MIN_POSITIVE.into());
    (Metric::Plain.round(&filter, weights, step).0, step)
}

/// The finest step at which no weight and no partial sum is too large.
pub(super) fn finest_step(filter: &FloatFilter, weights: &[f64]) -> f64 {
    let mut sums = vec![0.0; weights.len() + 1];
    let mut step = 0f64;
    for (index, weight) in weights.iter().enumerate() {
        step = step.max(weight.abs() / 127.0);
        if let Some(sum) = Filter::partial_sum(filter.depthwise, &filter.window, index) {
            sums[sum] += weight.abs();
            // Rounding may add a half to each of four weights.
            step = step.max(sums[sum] / f64::from(HEADROOM - 2));
        }
    }
    step
}
