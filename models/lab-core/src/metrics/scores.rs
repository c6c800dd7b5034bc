//! Figures of how well scores rank cases, and of whether they can be read as probabilities.

use serde::Serialize;

use super::{Weighted, weight_of};

/// A score and its label.
type Case = Weighted<(f32, bool)>;

/// Calibration is judged in this many equal ranges of probability.
const BINS: usize = 10;

/// The area under the ROC curve, with ties counting half. `None` unless both classes occur.
pub fn auroc(cases: &[Case]) -> Option<f64> {
    let mut sorted = cases.to_vec();
    sorted.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
    let (mut positives, mut negatives, mut wins) = (0.0, 0.0, 0.0);
    for tie in sorted.chunk_by(|a, b| a.0.0 == b.0.0) {
        let [positive, negative] =
            [true, false].map(|label| weight_of(tie, |case| case.1 == label));
        wins += positive * (negatives + negative / 2.0);
        (positives, negatives) = (positives + positive, negatives + negative);
    }
    (positives * negatives > 0.0).then(|| wins / (positives * negatives))
}

/// The ROC curve: the false and the true positive rate at each score, from the highest down.
/// Empty unless both classes occur.
pub fn roc(cases: &[Case]) -> Vec<[f64; 2]> {
    let mut sorted = cases.to_vec();
    sorted.sort_by(|a, b| b.0.0.total_cmp(&a.0.0));
    let (mut reached, mut points) = ([0.0; 2], vec![[0.0; 2]]);
    for tie in sorted.chunk_by(|a, b| a.0.0 == b.0.0) {
        tie.iter()
            .for_each(|&((_, label), weight)| reached[usize::from(label)] += weight);
        points.push(reached);
    }
    points.retain(|_| !reached.contains(&0.0));
    let rates = |point: [f64; 2]| [point[0] / reached[0], point[1] / reached[1]];
    points.into_iter().map(rates).collect()
}

/// The mean squared difference between probability and label.
pub fn brier(cases: &[Case]) -> Option<f64> {
    let errors = cases
        .iter()
        .map(|&((score, label), weight)| weight * (f64::from(score) - f64::from(label)).powi(2));
    (!cases.is_empty()).then(|| errors.sum::<f64>() / weight_of(cases, |_| true))
}

/// The cases in one range of probability.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Bin {
    /// Their mean probability.
    pub predicted: f64,
    /// The share of them that is positive.
    pub observed: f64,
    /// How many there are.
    pub count: usize,
    #[serde(skip)]
    weight: f64,
}

/// The reliability curve: each tenth of the range of probability that holds a case.
pub fn reliability(cases: &[Case]) -> Vec<Bin> {
    let mut bins = vec![Bin::default(); BINS];
    for &((score, label), weight) in cases {
        let tenths = (f64::from(score) * BINS as f64).ceil() as usize;
        let bin = &mut bins[tenths.clamp(1, BINS) - 1];
        bin.count += 1;
        bin.weight += weight;
        bin.predicted += weight * (f64::from(score) - bin.predicted) / bin.weight;
        bin.observed += weight * (f64::from(label) - bin.observed) / bin.weight;
    }
    bins.retain(|bin| bin.count > 0);
    bins
}

/// The expected calibration error: how far the reliability curve is from the diagonal, by case.
pub fn calibration_error(cases: &[Case]) -> Option<f64> {
    let gap = |bin: Bin| bin.weight * (bin.predicted - bin.observed).abs();
    let gaps = reliability(cases).into_iter().map(gap);
    (!cases.is_empty()).then(|| gaps.sum::<f64>() / weight_of(cases, |_| true))
}
