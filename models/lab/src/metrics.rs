//! Figures of merit, with 95% confidence intervals.

use fastrand::Rng;
use serde::Serialize;

const RESAMPLES: usize = 1000;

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

/// [`auroc`] with a bootstrap interval. Patients are resampled, since a person's eyes are alike.
pub fn auroc_by_patient(patients: &[Vec<(f32, bool)>]) -> Option<Estimate> {
    let cases = patients.concat();
    let value = auroc(&cases)?;
    let mut rng = Rng::with_seed(0);
    let resample = |_| {
        let drawn = patients
            .iter()
            .flat_map(|_| &patients[rng.usize(..patients.len())]);
        auroc(&drawn.copied().collect::<Vec<_>>())
    };
    let mut values: Vec<_> = (0..RESAMPLES).filter_map(resample).collect();
    values.sort_by(f64::total_cmp);
    let interval = [0.025, 0.975].map(|share| values[(share * values.len() as f64) as usize]);
    Some(Estimate {
        value,
        interval,
        count: cases.iter().filter(|case| case.1).count(),
    })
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
                (auroc(&cases).unwrap() - wins.iter().sum::<f64>() / wins.len() as f64).abs()
                    < 1e-12
            );
        }
        assert_eq!(auroc(&[(0.1, true), (0.2, true)]), None);
    }

    #[test]
    fn a_second_photograph_of_each_patient_does_not_narrow_the_interval() {
        let once: Vec<_> = (0..60)
            .map(|index| {
                vec![(
                    (index * 7 % 31) as f32 + (index % 2 * 9) as f32,
                    index % 2 == 1,
                )]
            })
            .collect();
        let twice: Vec<_> = once.iter().map(|cases| cases.repeat(2)).collect();
        let (once, twice) = (
            auroc_by_patient(&once).unwrap(),
            auroc_by_patient(&twice).unwrap(),
        );
        assert!(once.interval[0] < once.value && once.value < once.interval[1]);
        assert_eq!(once.interval, twice.interval);
    }

    #[test]
    fn wilson_interval_matches_scipy() {
        // scipy.stats.binomtest(81, 263).proportion_ci(method="wilson")
        let estimate = share((0..263).map(|index| index < 81)).unwrap();
        assert!(
            (estimate.interval[0] - 0.255_289).abs() < 1e-5
                && (estimate.interval[1] - 0.366_210).abs() < 1e-5
        );
        assert_eq!(share([]), None);
    }
}
