//! Figures of how well scores rank cases, and of whether they can be read as probabilities.
//! A case is a score and its label.

use serde::Serialize;

/// Calibration is judged in this many equal ranges of probability.
const BINS: usize = 10;

/// The area under the ROC curve, with ties counting half. `None` unless both classes occur.
pub fn auroc(cases: &[(f32, bool)]) -> Option<f64> {
    let mut sorted = cases.to_vec();
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut positives, mut negatives, mut wins) = (0.0, 0.0, 0.0);
    for tie in sorted.chunk_by(|a, b| a.0 == b.0) {
        let positive = tie.iter().filter(|case| case.1).count() as f64;
        let negative = tie.len() as f64 - positive;
        wins += positive * (negatives + negative / 2.0);
        (positives, negatives) = (positives + positive, negatives + negative);
    }
    (positives * negatives > 0.0).then(|| wins / (positives * negatives))
}

/// The ROC curve: the false and the true positive rate at each score, from the highest down.
/// Empty unless both classes occur.
pub fn roc(cases: &[(f32, bool)]) -> Vec<[f64; 2]> {
    let mut sorted = cases.to_vec();
    sorted.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut reached, mut points) = ([0.0; 2], vec![[0.0; 2]]);
    for tie in sorted.chunk_by(|a, b| a.0 == b.0) {
        tie.iter()
            .for_each(|case| reached[usize::from(case.1)] += 1.0);
        points.push(reached);
    }
    points.retain(|_| !reached.contains(&0.0));
    let rates = |point: [f64; 2]| [point[0] / reached[0], point[1] / reached[1]];
    points.into_iter().map(rates).collect()
}

/// The mean squared difference between probability and label.
pub fn brier(cases: &[(f32, bool)]) -> Option<f64> {
    let errors = cases
        .iter()
        .map(|&(score, label)| (f64::from(score) - f64::from(label)).powi(2));
    (!cases.is_empty()).then(|| errors.sum::<f64>() / cases.len() as f64)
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
}

/// The reliability curve: each tenth of the range of probability that holds a case.
pub fn reliability(cases: &[(f32, bool)]) -> Vec<Bin> {
    let mut bins = vec![Bin::default(); BINS];
    for &(score, label) in cases {
        let tenths = (f64::from(score) * BINS as f64).ceil() as usize;
        let bin = &mut bins[tenths.clamp(1, BINS) - 1];
        bin.count += 1;
        bin.predicted += (f64::from(score) - bin.predicted) / bin.count as f64;
        bin.observed += (f64::from(label) - bin.observed) / bin.count as f64;
    }
    bins.retain(|bin| bin.count > 0);
    bins
}

/// The expected calibration error: how far the reliability curve is from the diagonal, by case.
pub fn calibration_error(cases: &[(f32, bool)]) -> Option<f64> {
    let gap = |bin: Bin| bin.count as f64 * (bin.predicted - bin.observed).abs();
    let gaps = reliability(cases).into_iter().map(gap);
    (!cases.is_empty()).then(|| gaps.sum::<f64>() / cases.len() as f64)
}
