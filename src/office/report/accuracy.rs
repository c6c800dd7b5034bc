//! Fovea against the doctor, allowing for the doctor's having seen only a sample.

use serde::Serialize;
use statrs::distribution::{Beta, ContinuousCDF};

const DRAWS: usize = 2000;

/// The visits that had one answer from Fovea.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Stratum {
    pub visits: usize,
    /// Those of which the doctor could say whether to refer.
    pub graded: usize,
    /// Those that the doctor would refer.
    pub sick: usize,
    /// Those that the doctor saw and could not grade.
    pub ungradable: usize,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Estimate {
    pub value: f64,
    /// Its 95% interval.
    pub interval: [f64; 2],
}

#[derive(Debug, Serialize)]
pub struct Accuracy {
    pub urgent: Stratum,
    pub routine: Stratum,
    pub cleared: Stratum,
    pub sensitivity: Option<Estimate>,
    pub specificity: Option<Estimate>,
    /// The share of referrals with which the doctor agrees.
    pub precision: Option<Estimate>,
}

impl Accuracy {
    pub fn of(strata: [Stratum; 3]) -> Self {
        let [urgent, routine, cleared] = strata;
        let is_known = |stratum: &Stratum| stratum.graded > 0 || stratum.visits == 0;
        let draws = draws(&strata);
        let estimate = |figure: fn([[f64; 2]; 2]) -> f64, needed: &[Stratum]| {
            let value = figure(table(
                &strata,
                strata.map(|of| of.sick as f64 / of.graded.max(1) as f64),
            ));
            let mut values =
                Vec::from_iter(draws.iter().map(|&shares| figure(table(&strata, shares))));
            values.sort_by(f64::total_cmp);
            let [low, high] = [DRAWS / 40, DRAWS - DRAWS / 40].map(|at| values[at]);
            (needed.iter().all(is_known) && value.is_finite()).then(|| Estimate {
                value,
                interval: [low.min(value), high.max(value)],
            })
        };
        Self {
            urgent,
            routine,
            cleared,
            sensitivity: estimate(
                |[[found, _], [missed, _]]| found / (found + missed),
                &strata,
            ),
            specificity: estimate(
                |[[_, alarms], [_, clear]]| clear / (clear + alarms),
                &strata,
            ),
            precision: estimate(
                |[[found, alarms], _]| found / (found + alarms),
                &strata[..2],
            ),
        }
    }
}

/// The sick and the healthy among the referred and among the cleared, given each stratum's share
/// of sick.
fn table(strata: &[Stratum; 3], shares: [f64; 3]) -> [[f64; 2]; 2] {
    let mut table = [[0.0; 2]; 2];
    for ((stratum, share), row) in strata.iter().zip(shares).zip([0, 0, 1]) {
        let seen = (stratum.graded + stratum.ungradable).max(1);
        let gradable = stratum.visits as f64 * stratum.graded as f64 / seen as f64;
        table[row][0] += gradable * share;
        table[row][1] += gradable * (1.0 - share);
    }
    table
}

/// Shares that the grades leave plausible, under Jeffreys' prior. Resampling the grades would
/// claim certainty whenever the sampled tenth happened to hold no miss.
fn draws(strata: &[Stratum; 3]) -> Vec<[f64; 3]> {
    let mut random = fastrand::Rng::with_seed(0);
    let shares = strata.map(|Stratum { graded, sick, .. }| {
        let beta =
            Beta::new(sick as f64 + 0.5, (graded - sick) as f64 + 0.5).expect("both are positive");
        let quantiles = (0..DRAWS).map(|at| beta.inverse_cdf((at as f64 + 0.5) / DRAWS as f64));
        let mut shares = Vec::from_iter(quantiles);
        random.shuffle(&mut shares);
        shares
    });
    (0..DRAWS)
        .map(|at| shares.each_ref().map(|shares| shares[at]))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stratum(visits: usize, graded: usize, sick: usize) -> Stratum {
        Stratum {
            visits,
            graded,
            sick,
            ungradable: 0,
        }
    }

    #[test]
    fn a_missed_patient_in_the_sample_stands_for_ten() {
        let accuracy = Accuracy::of([
            stratum(20, 20, 20),
            stratum(180, 90, 35),
            stratum(800, 80, 1),
        ]);
        assert!((accuracy.sensitivity.unwrap().value - 90.0 / 100.0).abs() < 1e-9);
        assert!((accuracy.specificity.unwrap().value - 790.0 / 900.0).abs() < 1e-9);
    }

    #[test]
    fn referred_patients_alone_give_no_sensitivity() {
        let accuracy = Accuracy::of([stratum(0, 0, 0), stratum(100, 100, 60), stratum(800, 0, 0)]);
        assert!(accuracy.sensitivity.is_none() && accuracy.specificity.is_none());
        assert_eq!(accuracy.precision.unwrap().value, 0.6);
    }

    #[test]
    fn the_interval_holds_the_truth_about_as_often_as_it_says() {
        let mut random = fastrand::Rng::with_seed(1);
        let truth = 120.0 / (120.0 + 800.0 * 0.02);
        let holds = (0..60).filter(|_| {
            let mut sick = |graded, share| (0..graded).filter(|_| random.f64() < share).count();
            let strata = [
                stratum(0, 0, 0),
                stratum(200, 200, sick(200, 0.6)),
                stratum(800, 80, sick(80, 0.02)),
            ];
            let [low, high] = Accuracy::of(strata).sensitivity.unwrap().interval;
            assert!(high - low > 0.05);
            (low..=high).contains(&truth)
        });
        assert!(holds.count() >= 54);
    }
}
