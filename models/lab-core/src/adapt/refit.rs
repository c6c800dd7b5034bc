//! Refits one output of one network, moving it no further than cross-validation bears out.

use faer::{Col, Mat};
use rayon::prelude::*;

use super::cache::Sample;
use super::head::{Head, Row};
use crate::regression;
use crate::tune::calibrate;

/// How far the refit may be expected to move a photograph's log-odds. Each is tried.
const REACHES: [f64; 4] = [0.5, 1.0, 2.0, 4.0];

/// One output of one network, and the photographs to fit it to.
pub(super) struct Task<'a> {
    pub class: &'a str,
    pub network: usize,
    pub output: usize,
    pub head: Option<&'a Head>,
    pub samples: &'a [&'a Sample<'a>],
    /// Each sample's fold.
    pub folds: &'a [usize],
}

pub(super) struct Refit {
    /// The new weights, unless the old ones did best.
    pub row: Option<Row>,
    /// The scale and shift that calibrate it.
    pub line: [f64; 2],
    /// Each sample's logit from a fit that did not see it, on which thresholds can be chosen.
    pub unseen: Vec<f32>,
    loss: f64,
}

impl Task<'_> {
    pub fn run(&self) -> Refit {
        let logit = |sample: &&Sample| sample.scored.logits[self.network][self.output];
        let unchanged = self.calibrated(None, self.samples.iter().map(logit).collect());
        let Some(head) = self.head.filter(|_| unchanged.line[0] > 0.0) else {
            return unchanged;
        };
        let linear = Linear::new(self, head, &unchanged);
        let folds = self.folds.iter().max().map_or(0, |last| last + 1);
        let weight = |sample: &&Sample| sample.scored.photograph.weight() as f32;
        let attempt = |&reach: &f64| {
            let without = |fold| linear.fit(reach, |sample| self.folds[sample] != fold);
            let rows: Vec<_> = (0..folds).map(without).collect();
            // Through the rounded weights and the real pooling, as on the device.
            let logit =
                |row: &Row, sample: &Sample| head.logit(row, &sample.features[self.network]);
            let samples = self.samples.iter().zip(self.folds);
            let unseen: Vec<_> = samples
                .map(|(sample, &fold)| logit(&rows[fold], sample))
                .collect();
            // Pooling is convex, so the last fit, which moves furthest, also raises every logit most.
            let row = linear.fit(reach, |_| true);
            let rises = self
                .samples
                .iter()
                .zip(&unseen)
                .map(|(sample, unseen)| weight(sample) * (logit(&row, sample) - unseen));
            let rise = rises.sum::<f32>() / self.samples.iter().map(weight).sum::<f32>();
            self.calibrated(Some(row), unseen.iter().map(|logit| logit + rise).collect())
        };
        let attempts: Vec<_> = REACHES.par_iter().map(attempt).collect();
        attempts.into_iter().fold(
            unchanged,
            |best, other| if other.loss < best.loss { other } else { best },
        )
    }

    /// The place, label and weight of each sample that has a label. The weights average 1, so that
    /// the pack as it is gives way to real photographs, and not to those that they stand for.
    fn labelled(&self) -> impl Iterator<Item = (usize, bool, f64)> {
        let photographs = self.samples.iter().map(|sample| sample.scored.photograph);
        let cases: Vec<_> = photographs
            .enumerate()
            .filter_map(|(index, row)| Some((index, row.label(self.class)?, row.weight())))
            .collect();
        let mean = cases.iter().map(|case| case.2).sum::<f64>() / cases.len() as f64;
        let cases = cases.into_iter();
        cases.map(move |(index, label, weight)| (index, label, weight / mean))
    }

    fn calibrated(&self, row: Option<Row>, unseen: Vec<f32>) -> Refit {
        let cases: Vec<_> = self
            .labelled()
            .map(|(index, label, weight)| (unseen[index].into(), label, weight))
            .collect();
        let line = calibrate::fit(&cases);
        let loss = |&(logit, label, weight): &calibrate::Case| {
            let odds = line[0] * logit + line[1];
            weight * if label { -odds } else { odds }.exp().ln_1p()
        };
        Refit {
            row,
            line,
            unseen,
            loss: cases.iter().map(loss).sum(),
        }
    }
}

/// The head near its trained weights, where a logit is linear in their change. That makes the
/// refit a logistic regression whose prior is the pack as it is.
struct Linear<'a> {
    row: &'a Row,
    /// Each case's place among the samples.
    places: Vec<usize>,
    /// A column for each case, less `centre`. Channels are not standardised, as that would give
    /// most weight to those that these few photographs barely wake.
    gradients: Mat<f64>,
    centre: Vec<f64>,
    products: Mat<f64>,
    offsets: Vec<f64>,
    labels: Vec<f64>,
    weights: Vec<f64>,
    slope: f64,
}

impl<'a> Linear<'a> {
    fn new(task: &Task, head: &'a Head, unchanged: &Refit) -> Self {
        let row = &head.rows[task.output];
        let (places, labels, weights): (Vec<_>, Vec<_>, Vec<_>) = task
            .labelled()
            .map(|(place, label, weight)| (place, f64::from(label), weight))
            .collect();
        let gradient =
            |&place: &usize| head.gradient(row, &task.samples[place].features[task.network]);
        let cases: Vec<_> = places.par_iter().map(gradient).collect();
        let mean = |at: usize| {
            let terms = cases.iter().zip(&weights);
            terms.map(|(case, weight)| weight * case[at]).sum::<f64>() / cases.len() as f64
        };
        let centre: Vec<_> = (0..cases[0].len()).map(mean).collect();
        let gradients = Mat::from_fn(centre.len(), cases.len(), |at, case| {
            cases[case][at] - centre[at]
        });
        let [slope, shift] = unchanged.line;
        let offsets = places
            .iter()
            .map(|&place| slope * f64::from(unchanged.unseen[place]) + shift);
        Self {
            row,
            products: gradients.transpose() * &gradients,
            gradients,
            centre,
            offsets: offsets.collect(),
            labels,
            weights,
            slope,
            places,
        }
    }

    fn fit(&self, reach: f64, is_seen: impl Fn(usize) -> bool) -> Row {
        let seen: Vec<_> = (0..self.places.len())
            .filter(|&case| is_seen(self.places[case]))
            .collect();
        let square = |case: usize| self.weights[case] * self.products[(case, case)];
        let typical = Col::from_fn(self.places.len(), square).sum() / self.places.len() as f64;
        let variance = reach * reach / typical.max(1.0);
        let kernel = Mat::from_fn(seen.len(), seen.len(), |one, other| {
            variance * self.products[(seen[one], seen[other])]
        });
        let of_seen = |all: &[f64]| seen.iter().map(|&case| all[case]).collect();
        let [offsets, labels, weights] =
            [&self.offsets, &self.labels, &self.weights].map(|all| of_seen(all));
        let fitted = regression::logistic(&kernel, &offsets, &labels, &weights);
        let mut coefficients = Col::<f64>::zeros(self.places.len());
        for (&case, coefficient) in seen.iter().zip(fitted.iter()) {
            coefficients[case] = coefficient * variance / self.slope;
        }
        let change: Vec<_> = (&self.gradients * coefficients).iter().copied().collect();
        self.row.moved(&change, &self.centre)
    }
}
