//! Linear maps of features: standardising, principal components and canonical correlation.

use anyhow::{Result, anyhow, ensure};
use faer::{Col, Mat, MatRef, Side};

use super::stage::{Stage, Wire};

/// A row for each case.
pub fn matrix(rows: &[impl AsRef<[f32]>]) -> Mat<f64> {
    let width = rows[0].as_ref().len();
    Mat::from_fn(rows.len(), width, |row, column| {
        rows[row].as_ref()[column].into()
    })
}

/// Each column's mean, and the cases less it.
pub(super) fn centred(cases: MatRef<f64>) -> (Vec<f64>, Mat<f64>) {
    let (count, width) = cases.shape();
    let means: Vec<_> = cases
        .col_iter()
        .map(|column| column.sum() / count as f64)
        .collect();
    let centred = Mat::from_fn(count, width, |row, column| {
        cases[(row, column)] - means[column]
    });
    (means, centred)
}

fn covariance(first: MatRef<f64>, second: MatRef<f64>) -> Mat<f64> {
    first.transpose() * second / (first.nrows() - 1) as f64
}

fn unsolved(error: impl std::fmt::Debug) -> anyhow::Error {
    anyhow!("the features cannot be decomposed: {error:?}")
}

/// Gives each feature a mean of 0 and, unless it is constant, a variance of 1.
pub fn standardise(cases: MatRef<f64>) -> Stage {
    let (means, centred) = centred(cases);
    let deviations = centred
        .col_iter()
        .map(|column| column.norm_l2() / (cases.nrows() as f64).sqrt());
    let gains = deviations.map(|deviation| {
        if deviation > 1e-9 {
            1.0 / deviation
        } else {
            0.0
        }
    });
    Stage::of_row(means.len(), |row| {
        (row - &means) * &gains.collect::<Vec<_>>()
    })
}

/// The `count` principal components, the widest first.
pub fn pca(cases: MatRef<f64>, count: usize) -> Result<Stage> {
    let (rows, width) = cases.shape();
    ensure!(
        (1..rows).contains(&count) && count <= width,
        "{rows} pictures of {width} features do not have {count} principal components"
    );
    let (means, centred) = centred(cases);
    let decomposed = centred.thin_svd().map_err(unsolved)?;
    let axes = decomposed.V().subcols(0, count);
    Ok(Stage::of_row(width, |row| (row - &means).times(axes)))
}

/// The canonical variates of the first `split` features, then those of the rest, each with the
/// most correlated first. `ridge` times a side's mean variance is added to each of its variances.
pub fn cca(cases: MatRef<f64>, split: usize, ridge: f64) -> Result<Stage> {
    let (means, centred) = centred(cases);
    let (first, second) = centred.split_at_col(split);
    let [to_first, to_second] = [whitening(first, ridge)?, whitening(second, ridge)?];
    let shared = to_first.transpose() * covariance(first, second) * &to_second;
    let pairs = shared.thin_svd().map_err(unsolved)?;
    Ok(Stage::of_row(means.len(), |row| {
        let row = row - &means;
        Wire::joined(&[
            row.columns(0..split).times((to_first * pairs.U()).as_ref()),
            row.columns(split..means.len())
                .times((to_second * pairs.V()).as_ref()),
        ])
    }))
}

fn whitening(centred: MatRef<f64>, ridge: f64) -> Result<Mat<f64>> {
    let decomposed = covariance(centred, centred)
        .self_adjoint_eigen(Side::Lower)
        .map_err(unsolved)?;
    let variances = decomposed.S().column_vector();
    let added = ridge * variances.sum() / variances.nrows() as f64;
    ensure!(
        added > 0.0,
        "a network gives every picture the same features"
    );
    let gains: Col<f64> = variances
        .iter()
        .map(|variance| (variance.max(0.0) + added).powf(-0.5))
        .collect();
    Ok(decomposed.U() * gains.as_diagonal())
}
