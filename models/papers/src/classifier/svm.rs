//! A support vector machine for each pair of classes.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use faer::Mat;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use smartcore::error::Failed;
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::svm::Kernel;
use smartcore::svm::svc::{SVC, SVCParameters};
use tract_core::ops::math;

use super::{Cases, inner};
use crate::stage::Stage;

/// smartcore's solver is online, and with its usual two passes stops short of the optimum.
const PASSES: usize = 6;

/// The kernel of every two cases. smartcore would work each out again at every step, so it is
/// given a case's number as its only feature, and this to look it up in.
#[derive(Clone, Debug, Deserialize, Serialize)]
struct Precomputed {
    #[serde(skip)]
    rows: Arc<Vec<Vec<f64>>>,
}

impl Precomputed {
    fn new(cases: Cases, gamma: f64) -> Self {
        let products = cases.features * cases.features.transpose();
        let all = 0..products.nrows();
        let kernel = |one, other| {
            let distance =
                products[(one, one)] + products[(other, other)] - 2.0 * products[(other, one)];
            f64::exp(-gamma * distance)
        };
        let row = |one| all.clone().map(|other| kernel(one, other)).collect();
        Self {
            rows: Arc::new(all.clone().map(row).collect()),
        }
    }
}

#[typetag::serde]
impl Kernel for Precomputed {
    fn apply(&self, one: &Vec<f64>, other: &Vec<f64>) -> Result<f64, Failed> {
        Ok(self.rows[one[0] as usize][other[0] as usize])
    }
}

/// Positive for the first class of its pair.
#[derive(Deserialize)]
struct Machine {
    instances: Vec<[f64; 1]>,
    w: Vec<f64>,
    b: f64,
}

/// A class's score is its number of wins, plus under a third of a win for their margins. The
/// softmax of the scores ranks as they do, but is not calibrated.
pub(super) fn fit(cases: Cases) -> Result<Stage> {
    let (known, width) = cases.features.shape();
    let cells = (known * width) as f64;
    let variance =
        cases.features.squared_norm_l2() / cells - (cases.features.sum() / cells).powi(2);
    let gamma = 1.0 / (width as f64 * variance);

    let count = cases.class_count();
    let pairs = (0..count).flat_map(|first| (first + 1..count).map(move |second| [first, second]));
    let pairs: Vec<_> = pairs.collect();
    let kernel = Precomputed::new(cases, gamma);
    let machines = pairs
        .par_iter()
        .map(|&pair| machine(cases.classes, pair, &kernel));
    let machines = machines.collect::<Result<Vec<_>>>()?;

    // One case may support several machines, and is stored once.
    let mut supports = BTreeMap::new();
    for (pair, machine) in machines.iter().enumerate() {
        for (&[case], weight) in machine.instances.iter().zip(&machine.w) {
            supports
                .entry(case as usize)
                .or_insert(vec![0.0; pairs.len()])[pair] += weight;
        }
    }
    let supports = Vec::from_iter(supports);
    let vectors = Mat::from_fn(supports.len(), width, |support, at| {
        cases.features[(supports[support].0, at)]
    });
    let weights = Mat::from_fn(supports.len(), pairs.len(), |support, pair| {
        supports[support].1[pair]
    });
    let biases: Vec<_> = machines.iter().map(|machine| machine.b).collect();
    let sides = Mat::from_fn(pairs.len(), count, |pair, class| {
        f64::from(pairs[pair][0] == class) - f64::from(pairs[pair][1] == class)
    });
    // Class n is the second of n pairs, and wins those unless the first does.
    let unopposed: Vec<_> = (0..count).map(|class| class as f64).collect();
    Ok(Stage::of_row(width, |row| {
        let kernel = row
            .squared_distances(vectors.as_ref(), -gamma as f32)
            .op(math::exp());
        let margins = kernel.times(weights.as_ref()) + &biases;
        let wins = margins.exceeds(0.0).times(sides.as_ref()) + &unopposed;
        let lead = margins.times(sides.as_ref());
        (wins + lead / (lead.op(math::abs()) * 3.0 + 3.0)).softmax()
    }))
}

fn machine(classes: &[usize], pair: [usize; 2], kernel: &Precomputed) -> Result<Machine> {
    let members = classes
        .iter()
        .enumerate()
        .filter(|(_, class)| pair.contains(class));
    let (rows, signs): (Vec<Vec<f64>>, Vec<i32>) = members
        .map(|(case, &class)| (vec![case as f64], if class == pair[0] { 1 } else { -1 }))
        .unzip();
    let settings = SVCParameters::default()
        .with_kernel(kernel.clone())
        .with_epoch(PASSES)
        .with_seed(Some(0));
    inner(
        &SVC::fit(&DenseMatrix::from_2d_vec(&rows)?, &signs, &settings)?,
        "",
    )
}
