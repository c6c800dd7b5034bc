//! Shares and tests for a sample in which some cases stand for many.
//!
//! A sample's own spread says nothing of the heavy cases that it happened not to draw: with no miss
//! among the cleared, it would vouch for a sensitivity of 100%. So each end of an interval allows
//! for one more patient, of the heaviest weight, who counts against it. With equal weights and a
//! case a patient, that gives Clopper and Pearson's interval and McNemar's exact test.

use statrs::function::beta::beta_reg;

use super::{Estimate, Weighted};

/// The weight of some patients, taken to vary as a gamma variable of the same mean and variance.
#[derive(Clone, Copy, Default)]
struct Total {
    sum: f64,
    squares: f64,
}

impl Total {
    fn and(self, weight: f64) -> Self {
        Self {
            sum: self.sum + weight,
            squares: self.squares + weight * weight,
        }
    }

    /// The chance that it is at most `share` of the two together.
    fn chance_under(self, share: f64, other: Self) -> f64 {
        if self.sum == 0.0 {
            return 1.0;
        }
        let [own, others] = [self, other].map(|total| total.squares / total.sum);
        let scaled = share * others / (share * others + (1.0 - share) * own);
        beta_reg(self.sum / own, other.sum / others, scaled)
    }

    /// The lower end of the interval for its share of the two together.
    fn least_share(self, other: Self) -> f64 {
        let (mut low, mut high) = (0.0, 1.0);
        while high - low > 1e-12 {
            let middle = (low + high) / 2.0;
            if self.chance_under(middle, other) < 0.025 {
                low = middle;
            } else {
                high = middle;
            }
        }
        low
    }
}

/// The weight of a patient who was not drawn, and who has as many cases as is usual.
fn undrawn<Case>(patients: &[Vec<Case>], heaviest: f64) -> f64 {
    heaviest * patients.iter().map(Vec::len).sum::<usize>() as f64 / patients.len() as f64
}

/// The weight of the cases of which something holds.
pub fn weight_of<Case: Copy>(cases: &[Weighted<Case>], holds: impl Fn(Case) -> bool) -> f64 {
    let cases = cases.iter().filter(|case| holds(case.0));
    // An empty `sum` is minus zero, which would be printed so.
    cases.fold(0.0, |sum, case| sum + case.1)
}

/// The weighted share that is true, where no visit weighs more than `heaviest`. `None` if there are
/// no cases.
pub fn sampled_share(patients: &[Vec<Weighted<bool>>], heaviest: f64) -> Option<Estimate> {
    let [hits, misses] = [true, false].map(|wanted| {
        let weight = |cases: &Vec<_>| weight_of(cases, |case: bool| case == wanted);
        let weights = patients.iter().map(weight);
        weights.fold(Total::default(), Total::and)
    });
    let (count, undrawn) = (patients.concat().len(), undrawn(patients, heaviest));
    (count > 0).then(|| Estimate {
        value: hits.sum / (hits.sum + misses.sum),
        interval: [
            hits.least_share(misses.and(undrawn)),
            1.0 - misses.least_share(hits.and(undrawn)),
        ],
        count,
    })
}

/// The two-sided p-value for two classifiers being right in the same weight of cases.
pub fn sampled_mcnemar(patients: &[Vec<Weighted<[bool; 2]>>], heaviest: f64) -> f64 {
    let [first, second] = [0, 1].map(|side| {
        let right = |cases: &[_], side: usize| weight_of(cases, |case: [bool; 2]| case[side]);
        let lead = |cases: &Vec<_>| (right(cases, side) - right(cases, 1 - side)).max(0.0);
        patients.iter().map(lead).fold(Total::default(), Total::and)
    });
    let undrawn = undrawn(patients, heaviest);
    let tail = |one: Total, other: Total| one.chance_under(0.5, other.and(undrawn));
    (2.0 * tail(first, second).min(tail(second, first))).min(1.0)
}
