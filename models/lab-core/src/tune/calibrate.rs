//! Platt scaling: the line from a logit to log-odds that fits held-out labels best.

/// A logit, its label, and how much the case counts.
pub(crate) type Case = (f64, bool, f64);

/// Pulls the line toward no change, by about the weight of a few cases, so that an output whose
/// classes are apart on `val` keeps a finite slope.
const PULL: f64 = 2.0;
const MOST_STEPS: usize = 1000;

/// The slope and offset.
pub(crate) fn fit(cases: &[Case]) -> [f64; 2] {
    let pull = |[slope, offset]: [f64; 2]| [PULL * (slope - 1.0), 0.1 * PULL * offset];
    let mut line = [1.0, 0.0];
    for _ in 0..MOST_STEPS {
        let mut gradient = pull(line);
        let [mut by_slope, mut mixed, mut by_offset] = [PULL, 0.0, 0.1 * PULL];
        for &(logit, label, weight) in cases {
            let odds = line[0] * logit + line[1];
            let error = weight * (1.0 / (1.0 + (-odds).exp()) - f64::from(u8::from(label)));
            gradient = [gradient[0] + error * logit, gradient[1] + error];
            // This curvature bounds the loss from above, so no step overshoots as Newton's can.
            let curvature = weight
                * if odds.abs() < 1e-6 {
                    0.25
                } else {
                    (odds / 2.0).tanh() / (2.0 * odds)
                };
            by_slope += curvature * logit * logit;
            mixed += curvature * logit;
            by_offset += curvature;
        }
        let determinant = by_slope * by_offset - mixed * mixed;
        let step = [
            by_offset * gradient[0] - mixed * gradient[1],
            by_slope * gradient[1] - mixed * gradient[0],
        ];
        line = [0, 1].map(|index| line[index] - step[index] / determinant);
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recovers_the_line_that_drew_the_labels() {
        let mut rng = fastrand::Rng::with_seed(3);
        let case = |_| {
            let logit = 12.0 * rng.f64() - 6.0;
            (
                logit,
                rng.f64() < 1.0 / (1.0 + (1.0 - 0.6 * logit).exp()),
                1.0,
            )
        };
        let [slope, offset] = fit(&(0..5000).map(case).collect::<Vec<_>>());
        assert!(
            (slope - 0.6).abs() < 0.05 && (offset + 1.0).abs() < 0.15,
            "{slope} {offset}"
        );
    }

    #[test]
    fn stays_finite_when_the_classes_are_apart() {
        let [slope, offset] = fit(&[(-9.0, false, 1.0), (9.0, true, 1.0)]);
        assert!(
            (slope - 1.0).abs() < 0.1 && offset.abs() < 0.1,
            "{slope} {offset}"
        );
    }
}
