//! Linear models whose weights are held toward zero.

use faer::linalg::solvers::{Llt, Solve};
use faer::{Col, Mat, Side};

const MOST_STEPS: usize = 500;
/// The change in any log-odds under which a fit has settled.
const SETTLED: f64 = 1e-4;

/// The weights that minimise the weighted squared error plus `penalty` times their own squares.
/// There is a row of `features` for each case, and the intercept is free.
pub fn ridge(
    features: &Mat<f64>,
    targets: &Col<f64>,
    weights: &Col<f64>,
    penalty: f64,
) -> Col<f64> {
    let means = features.transpose() * weights / weights.sum();
    let scaled = Mat::from_fn(features.nrows(), features.ncols(), |case, feature| {
        (features[(case, feature)] - means[feature]) * weights[case].sqrt()
    });
    let targets = Col::from_fn(targets.nrows(), |case| targets[case] * weights[case].sqrt());
    factored(scaled.transpose() * &scaled, |_| penalty).solve(scaled.transpose() * targets)
}

/// Logistic regression on top of given log-odds, with a standard normal prior on each weight.
///
/// `kernel` holds the dot products of the cases' features, since there are fewer cases than
/// features. The weights are the sum of each case's features times its returned coefficient.
/// Each case counts as many times as its entry in `counts`, which must be positive.
pub fn logistic(
    kernel: &Mat<f64>,
    offsets: &Col<f64>,
    labels: &Col<f64>,
    counts: &Col<f64>,
) -> Col<f64> {
    // A case's loss never curves by more than a quarter, so one factoring serves every step, and no
    // step overshoots.
    let system = factored(kernel.clone(), |case| 4.0 / counts[case]);
    let cases = labels.nrows();
    let (mut coefficients, mut added) = (Col::zeros(cases), Col::<f64>::zeros(cases));
    for _ in 0..MOST_STEPS {
        let targets = Col::from_fn(cases, |case| {
            let probability = 1.0 / (1.0 + (-offsets[case] - added[case]).exp());
            added[case] + 4.0 * (labels[case] - probability)
        });
        coefficients = system.solve(&targets);
        let fitted = Col::from_fn(cases, |case| {
            targets[case] - 4.0 / counts[case] * coefficients[case]
        });
        let before = std::mem::replace(&mut added, fitted);
        if (&added - before).norm_max() < SETTLED {
            break;
        }
    }
    coefficients
}

fn factored(mut products: Mat<f64>, diagonal: impl Fn(usize) -> f64) -> Llt<f64> {
    (0..products.nrows()).for_each(|index| products[(index, index)] += diagonal(index));
    products
        .llt(Side::Lower)
        .expect("dot products plus a positive diagonal are positive definite")
}
