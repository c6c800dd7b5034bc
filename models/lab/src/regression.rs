//! Linear models whose weights are held toward zero.

use nalgebra::{DMatrix, DVector};

const MOST_STEPS: usize = 500;
/// The change in any log-odds under which a fit has settled.
const SETTLED: f64 = 1e-4;

/// The weights that minimise the weighted squared error plus `penalty` times their own squares.
/// There is a row of `features` for each case, and the intercept is free.
pub fn ridge(
    features: &DMatrix<f64>,
    targets: &DVector<f64>,
    weights: &DVector<f64>,
    penalty: f64,
) -> DVector<f64> {
    let means = features.tr_mul(weights) / weights.sum();
    let scaled = DMatrix::from_fn(features.nrows(), features.ncols(), |case, feature| {
        (features[(case, feature)] - means[feature]) * weights[case].sqrt()
    });
    let moments = scaled.tr_mul(&targets.component_mul(&weights.map(f64::sqrt)));
    factored(scaled.tr_mul(&scaled), penalty).solve(&moments)
}

/// Logistic regression on top of given log-odds, with a standard normal prior on each weight.
///
/// `kernel` holds the dot products of the cases' features, since there are fewer cases than
/// features. The weights are the sum of each case's features times its returned coefficient.
pub fn logistic(
    kernel: &DMatrix<f64>,
    offsets: &DVector<f64>,
    labels: &DVector<f64>,
) -> DVector<f64> {
    // The loss never curves by more than a quarter, so one factoring serves every step, and no
    // step overshoots.
    let system = factored(kernel.clone(), 4.0);
    let (mut coefficients, mut added) =
        (DVector::zeros(labels.len()), DVector::zeros(labels.len()));
    for _ in 0..MOST_STEPS {
        let probabilities = (offsets + &added).map(|odds: f64| 1.0 / (1.0 + (-odds).exp()));
        let targets = &added + 4.0 * (labels - probabilities);
        coefficients = system.solve(&targets);
        let before = std::mem::replace(&mut added, targets - 4.0 * &coefficients);
        if (&added - before).amax() < SETTLED {
            break;
        }
    }
    coefficients
}

fn factored(mut products: DMatrix<f64>, diagonal: f64) -> nalgebra::Cholesky<f64, nalgebra::Dyn> {
    products.set_diagonal(&products.diagonal().add_scalar(diagonal));
    products
        .cholesky()
        .expect("dot products plus a positive diagonal are positive definite")
}
