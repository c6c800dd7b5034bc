//! Trees, alone, as a forest and boosted, compiled into comparisons and gathers.

use anyhow::Result;
use faer::{Mat, RowRef};
use rayon::prelude::*;
use serde::Deserialize;
use smartcore::ensemble::random_forest_classifier::RandomForestClassifier;
use smartcore::tree::decision_tree_classifier::DecisionTreeClassifier;
use smartcore::tree::decision_tree_regressor::{
    DecisionTreeRegressor, DecisionTreeRegressorParameters,
};
use tract_core::prelude::tensor1;

use super::{Cases, inner};
use crate::stage::{Stage, Wire};

const ROUNDS: usize = 100;
const BOOSTED_DEPTH: u16 = 3;
const LEARNING_RATE: f64 = 0.1;

/// The root is first.
#[derive(Deserialize)]
struct Tree {
    nodes: Vec<Node>,
}

#[derive(Deserialize)]
struct Node {
    /// A leaf's class; when boosting, its value.
    output: f64,
    split_feature: usize,
    split_value: Option<f64>,
    /// Taken at or under the value.
    true_child: Option<usize>,
    false_child: Option<usize>,
}

impl Node {
    fn split(&self) -> Option<(f64, [usize; 2])> {
        Some((self.split_value?, [self.true_child?, self.false_child?]))
    }
}

impl Tree {
    fn depth(&self, from: usize) -> usize {
        let below = |(_, [low, high]): (f64, [usize; 2])| 1 + self.depth(low).max(self.depth(high));
        self.nodes[from].split().map_or(0, below)
    }

    fn leaf(&self, row: RowRef<f64>) -> usize {
        let mut at = 0;
        while let Some((value, children)) = self.nodes[at].split() {
            at = children[usize::from(row[self.nodes[at].split_feature] > value)];
        }
        at
    }
}

/// The sum over the trees of `score(tree, leaf, class)`. Every node makes its comparison at once,
/// which gives a table of where each leads; a leaf leads to itself.
fn summed<'a>(
    row: Wire<'a>,
    trees: &[Tree],
    classes: usize,
    score: impl Fn(usize, &Node, usize) -> f64,
) -> Wire<'a> {
    let (mut roots, mut nodes) = (Vec::new(), Vec::new());
    let (mut features, mut values, mut lows, mut leaps) = (vec![], vec![], vec![], vec![]);
    for (number, tree) in trees.iter().enumerate() {
        let root = nodes.len();
        roots.push(root as i64);
        for (at, node) in tree.nodes.iter().enumerate() {
            let (value, [low, high]) = node.split().unwrap_or((0.0, [at; 2]));
            nodes.push((number, node));
            features.push(node.split_feature as i64);
            values.push(value);
            lows.push((root + low) as f64);
            leaps.push(high as f64 - low as f64);
        }
    }
    let is_high = row
        .gather(1, row.constant(tensor1(&features)))
        .exceeds(&values);
    let next = (is_high * &leaps + &lows).reshape(&[nodes.len()]).indices();
    let depth = trees.iter().map(|tree| tree.depth(0)).fold(1, usize::max);
    let leaves = (0..depth).fold(row.constant(tensor1(&roots)), |at, _| next.gather(0, at));
    let scores = Mat::from_fn(nodes.len(), classes, |at, class| {
        score(nodes[at].0, nodes[at].1, class)
    });
    row.matrix(scores.as_ref()).gather(0, leaves).sum(0)
}

fn polled(cases: Cases, trees: &[Tree]) -> Stage {
    Stage::of_row(cases.features.ncols(), |row| {
        let vote = |_, leaf: &Node, class| f64::from(leaf.output == class as f64);
        summed(row, trees, cases.class_count(), vote) / trees.len() as f32
    })
}

pub(super) fn single(cases: Cases) -> Result<Stage> {
    let (features, classes) = cases.for_smartcore()?;
    let fitted = DecisionTreeClassifier::fit(&features, &classes, Default::default())?;
    Ok(polled(cases, &[inner(&fitted, "")?]))
}

pub(super) fn forest(cases: Cases) -> Result<Stage> {
    let (features, classes) = cases.for_smartcore()?;
    let fitted = RandomForestClassifier::fit(&features, &classes, Default::default())?;
    Ok(polled(cases, &inner::<Vec<_>>(&fitted, "/trees")?))
}

/// Friedman's multinomial boosting, which smartcore lacks, over its regression trees.
pub(super) fn boosting(cases: Cases) -> Result<Stage> {
    let (features, _) = cases.for_smartcore()?;
    let count = cases.class_count();
    let size = |class| cases.classes.iter().filter(|&&own| own == class).count() as f64;
    let priors: Vec<_> = (0..count).map(|class| size(class).ln()).collect();
    let mut logits = vec![priors.clone(); cases.classes.len()];
    let mut trees = Vec::new();
    for _ in 0..ROUNDS {
        let grow = |class: usize| {
            let chance = |logits: &[f64]| {
                1.0 / logits
                    .iter()
                    .map(|other| (other - logits[class]).exp())
                    .sum::<f64>()
            };
            let residuals: Vec<_> = (logits.iter().zip(cases.classes))
                .map(|(logits, &own)| f64::from(own == class) - chance(logits))
                .collect();
            let settings =
                DecisionTreeRegressorParameters::default().with_max_depth(BOOSTED_DEPTH + 1);
            let fitted = DecisionTreeRegressor::fit(&features, &residuals, settings)?;
            Ok(with_newton_steps(
                inner(&fitted, "/tree_regressor")?,
                cases,
                &residuals,
            ))
        };
        let round = (0..count)
            .into_par_iter()
            .map(grow)
            .collect::<Result<Vec<_>>>()?;
        for (logits, row) in logits.iter_mut().zip(cases.features.row_iter()) {
            for (logit, tree) in logits.iter_mut().zip(&round) {
                *logit += tree.nodes[tree.leaf(row)].output;
            }
        }
        trees.extend(round);
    }
    Ok(Stage::of_row(cases.features.ncols(), |row| {
        let step = |tree: usize, leaf: &Node, class| f64::from(tree % count == class) * leaf.output;
        (summed(row, &trees, count, step) + &priors).softmax()
    }))
}

fn with_newton_steps(mut tree: Tree, cases: Cases, residuals: &[f64]) -> Tree {
    let mut sums = vec![[0.0; 2]; tree.nodes.len()];
    for (row, residual) in cases.features.row_iter().zip(residuals) {
        let [slope, curvature] = &mut sums[tree.leaf(row)];
        *slope += residual;
        *curvature += residual.abs() * (1.0 - residual.abs());
    }
    let gain = LEARNING_RATE * (1.0 - 1.0 / cases.class_count() as f64);
    for (node, [slope, curvature]) in tree.nodes.iter_mut().zip(sums) {
        node.output = gain * slope / curvature.max(1e-12);
    }
    tree
}
