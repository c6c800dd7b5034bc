//! Figures of merit, with 95% confidence intervals.

mod confusion;
mod sampled;
mod scores;

use fastrand::Rng;
use serde::Serialize;
use statrs::distribution::{Binomial, DiscreteCDF};

pub use confusion::{Confusion, likeliest, mean_sensitivity};
pub use sampled::{sampled_mcnemar, sampled_share, weight_of};
pub use scores::{Bin, auroc, brier, calibration_error, reliability, roc};

const RESAMPLES: usize = 1000;

/// A case, and how many it stands for.
pub type Weighted<Case> = (Case, f64);

/// Cases that each stand for themselves alone.
pub fn evenly<Case: Copy>(cases: &[Case]) -> Vec<Weighted<Case>> {
    cases.iter().map(|&case| (case, 1.0)).collect()
}

/// A measured figure.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    /// The figure.
    pub value: f64,
    /// Its 95% confidence interval.
    pub interval: [f64; 2],
    /// How many photographs it rests on; for AUROC, how many positive ones.
    pub count: usize,
}

/// A figure with a bootstrap interval, and the `count` that it rests on. Patients are resampled,
/// since a person's eyes are alike.
///
/// No resample holds a kind of patient that the sample happened to lack. So the interval also
/// covers the resamples with one of the `undrawn` added, as often as any real patient is drawn.
pub fn by_patient<Case: Copy>(
    patients: &[Vec<Case>],
    undrawn: &[Vec<Case>],
    count: usize,
    figure: impl Fn(&[Case]) -> Option<f64>,
) -> Option<Estimate> {
    let value = figure(&patients.concat())?;
    let mut rng = Rng::with_seed(0);
    let (mut plain, mut widened) = (Vec::new(), Vec::new());
    for _ in 0..RESAMPLES {
        let drawn = patients
            .iter()
            .flat_map(|_| &patients[rng.usize(..patients.len())]);
        let mut drawn: Vec<_> = drawn.copied().collect();
        plain.extend(figure(&drawn));
        if !undrawn.is_empty() {
            let copies = patients.iter().filter(|_| rng.usize(..patients.len()) == 0);
            for _ in 0..copies.count() {
                drawn.extend(&undrawn[rng.usize(..undrawn.len())]);
            }
            widened.extend(figure(&drawn));
        }
    }
    let plain = middle(plain)?;
    let widened = middle(widened).unwrap_or(plain);
    Some(Estimate {
        value,
        interval: [plain[0].min(widened[0]), plain[1].max(widened[1])],
        count,
    })
}

/// The ends of the middle 95% of some values.
fn middle(mut values: Vec<f64>) -> Option<[f64; 2]> {
    values.sort_by(f64::total_cmp);
    let [low, high] =
        [0.025, 0.975].map(|share| values.get((share * values.len() as f64) as usize));
    Some([*low?, *high?])
}

/// The share that is true, with Wilson's interval. `None` if there are no cases.
pub fn share(cases: impl IntoIterator<Item = bool>) -> Option<Estimate> {
    const Z: f64 = 1.959_964;
    let (hits, count) = cases.into_iter().fold((0, 0), |(hits, count), hit| {
        (hits + usize::from(hit), count + 1)
    });
    let (value, n) = (hits as f64 / count as f64, count as f64);
    let middle = value + Z * Z / (2.0 * n);
    let reach = Z * (value * (1.0 - value) / n + Z * Z / (4.0 * n * n)).sqrt();
    let interval =
        [middle - reach, middle + reach].map(|end| (end / (1.0 + Z * Z / n)).clamp(0.0, 1.0));
    (count > 0).then_some(Estimate {
        value,
        interval,
        count,
    })
}

/// For how many patients the first of two classifiers, and the second, is right more often.
pub fn better_for(patients: &[Vec<Weighted<[bool; 2]>>]) -> [usize; 2] {
    let right = |cases: &[_], side: usize| weight_of(cases, |case: [bool; 2]| case[side]);
    [0, 1].map(|side| {
        patients
            .iter()
            .filter(|cases| right(cases, side) > right(cases, 1 - side))
            .count()
    })
}

/// The two-sided p-value of McNemar's exact test, from how often only one or only the other of two
/// classifiers is right. It is also the sign test's.
pub fn mcnemar(only_one: usize, only_other: usize) -> f64 {
    let tosses =
        Binomial::new(0.5, (only_one + only_other) as u64).expect("a half is a probability");
    (2.0 * tosses.cdf(only_one.min(only_other) as u64)).min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn auroc_is_the_share_of_pairs_in_order() {
        let mut rng = Rng::with_seed(1);
        for _ in 0..50 {
            let cases: Vec<_> = (0..40)
                .map(|index| (f32::from(rng.u8(..8)), index % 3 == 0))
                .collect();
            let scores = |class| {
                cases
                    .iter()
                    .filter(move |case| case.1 == class)
                    .map(|case| case.0)
            };
            let pairs = scores(true).flat_map(|high| scores(false).map(move |low| (high, low)));
            let wins: Vec<_> = pairs
                .map(|(high, low)| f64::from(u8::from(high > low) + u8::from(high >= low)) / 2.0)
                .collect();
            assert!(
                (auroc(&evenly(&cases)).unwrap() - wins.iter().sum::<f64>() / wins.len() as f64)
                    .abs()
                    < 1e-12
            );
        }
        assert_eq!(auroc(&evenly(&[(0.1, true), (0.2, true)])), None);
    }

    #[test]
    fn a_second_photograph_of_each_patient_does_not_narrow_the_interval() {
        let once: Vec<_> = (0..60)
            .map(|index| {
                evenly(&[(
                    (index * 7 % 31) as f32 + (index % 2 * 9) as f32,
                    index % 2 == 1,
                )])
            })
            .collect();
        let twice: Vec<_> = once.iter().map(|cases| cases.repeat(2)).collect();
        let (once, twice) = (
            by_patient(&once, &[], 30, auroc).unwrap(),
            by_patient(&twice, &[], 60, auroc).unwrap(),
        );
        assert!(once.interval[0] < once.value && once.value < once.interval[1]);
        assert_eq!(once.interval, twice.interval);
    }
}
