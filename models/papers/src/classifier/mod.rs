//! The classical classifiers, with scikit-learn's default settings. smartcore fits them, and each
//! becomes a stage from a row of features to each class's probability.

mod svm;
mod trees;

use anyhow::{Result, ensure};
use faer::{Mat, MatRef};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use smartcore::linalg::basic::arrays::Array;
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::linear::logistic_regression::{LogisticRegression, LogisticRegressionParameters};
use smartcore::naive_bayes::gaussian::GaussianNB;

use super::projection::centred;
use super::stage::Stage;

/// Added to every variance of naive Bayes, as a share of the largest.
const SMOOTHING: f64 = 1e-9;

/// A way to classify features.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Classifier {
    /// 100 trees, each on a bootstrap sample, choosing among the root of the number of features.
    Forest,
    /// The share of each class among this many nearest training cases.
    Neighbours(usize),
    /// A support vector machine with a radial kernel for each pair of classes.
    Svm,
    /// 100 rounds of trees three deep.
    Boosting,
    /// Gaussian naive Bayes.
    Bayes,
    /// Multinomial logistic regression.
    Logistic,
    /// One tree, grown until its leaves are pure.
    Tree,
    /// The majority of `Svm`, `Logistic` and `Tree`. Logistic regression breaks a tie.
    Vote,
}

/// What a classifier is fitted to.
#[derive(Clone, Copy)]
pub struct Cases<'a> {
    /// A row for each case.
    pub features: MatRef<'a, f64>,
    /// Each case's class. Every class up to the highest occurs.
    pub classes: &'a [usize],
}

impl Cases<'_> {
    fn class_count(&self) -> usize {
        self.classes.iter().max().map_or(0, |highest| highest + 1)
    }

    fn for_smartcore(&self) -> Result<(DenseMatrix<f64>, Vec<u32>)> {
        let (rows, columns) = self.features.shape();
        let values = self.features.row_iter().flat_map(|row| row.iter().copied());
        Ok((
            DenseMatrix::new(rows, columns, values.collect(), false)?,
            self.classes.iter().map(|&class| class as u32).collect(),
        ))
    }
}

impl Classifier {
    /// Fits it.
    pub fn fit(self, cases: Cases) -> Result<Stage> {
        match self {
            Self::Forest => trees::forest(cases),
            Self::Neighbours(count) => neighbours(cases, count),
            Self::Svm => svm::fit(cases),
            Self::Boosting => trees::boosting(cases),
            Self::Bayes => bayes(cases),
            Self::Logistic => logistic(cases),
            Self::Tree => trees::single(cases),
            Self::Vote => vote(cases),
        }
    }
}

/// smartcore shows trees and support vectors only in its serialised form.
fn inner<T: DeserializeOwned>(fitted: &impl Serialize, pointer: &str) -> Result<T> {
    let mut whole = serde_json::to_value(fitted)?;
    let part = whole.pointer_mut(pointer).map(serde_json::Value::take);
    Ok(serde_json::from_value(part.unwrap_or_default())?)
}

fn neighbours(cases: Cases, count: usize) -> Result<Stage> {
    let (known, width) = cases.features.shape();
    ensure!(
        (1..=known).contains(&count),
        "{known} pictures cannot give {count} neighbours"
    );
    let votes = Mat::from_fn(known, cases.class_count(), |case, class| {
        f64::from(cases.classes[case] == class)
    });
    Ok(Stage::of_row(width, |row| {
        let nearest = row.squared_distances(cases.features, 1.0).smallest(count);
        row.matrix(votes.as_ref()).gather(0, nearest).sum(0) / count as f32
    }))
}

fn bayes(cases: Cases) -> Result<Stage> {
    let (features, classes) = cases.for_smartcore()?;
    let fitted = GaussianNB::fit(&features, &classes, Default::default())?;
    let (known, width) = cases.features.shape();
    let spread = centred(cases.features).1;
    let largest = spread
        .col_iter()
        .map(|column| column.squared_norm_l2())
        .fold(0.0, f64::max);
    let floor = SMOOTHING * largest / known as f64;
    let count = cases.class_count();
    let means = Mat::from_fn(count, width, |class, at| fitted.theta()[class][at]);
    let precisions = Mat::from_fn(count, width, |class, at| {
        1.0 / (fitted.var()[class][at] + floor)
    });
    let peak = |class: usize| {
        let logs = precisions.row(class).iter().map(|precision| precision.ln());
        fitted.class_priors()[class].ln() + 0.5 * logs.sum::<f64>()
    };
    let peaks: Vec<_> = (0..count).map(peak).collect();
    Ok(Stage::of_row(width, |row| {
        let distances = row.squared_distances(means.as_ref(), row.matrix(precisions.as_ref()));
        (distances * -0.5 + &peaks).softmax()
    }))
}

fn logistic(cases: Cases) -> Result<Stage> {
    let (features, classes) = cases.for_smartcore()?;
    let penalised = LogisticRegressionParameters::default().with_alpha(1.0);
    let fitted = LogisticRegression::fit(&features, &classes, penalised)?;
    let (width, count) = (cases.features.ncols(), cases.class_count());
    // Of two classes, only the second gets weights.
    let skipped = count - fitted.coefficients().shape().0;
    let of = |table: &DenseMatrix<f64>, class: usize, at| {
        class
            .checked_sub(skipped)
            .map_or(0.0, |row| *table.get((row, at)))
    };
    let weights = Mat::from_fn(width, count, |at, class| {
        of(fitted.coefficients(), class, at)
    });
    let biases: Vec<_> = (0..count)
        .map(|class| of(fitted.intercept(), class, 0))
        .collect();
    Ok(Stage::of_row(width, |row| {
        (row.times(weights.as_ref()) + &biases).softmax()
    }))
}

fn vote(cases: Cases) -> Result<Stage> {
    let voters = [logistic(cases)?, svm::fit(cases)?, trees::single(cases)?];
    Ok(Stage::of_row(cases.features.ncols(), |row| {
        let opinions = voters.each_ref().map(|voter| row.through(voter));
        let ballots = opinions.map(|opinion| opinion.largest().exceeds(opinion) * -1.0 + 1.0);
        // Probabilities differ by less than a vote.
        let scores = ballots[0] + ballots[1] + ballots[2] + opinions[0];
        scores / scores.sum(1)
    }))
}
