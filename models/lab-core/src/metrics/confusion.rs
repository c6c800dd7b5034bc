//! Figures of how often the class that was given is the true one.

use serde::Serialize;

use super::{Weighted, evenly};

/// How many cases of each true class, a row each, were given each class.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Confusion {
    /// The real cases.
    pub counts: Vec<Vec<usize>>,
    /// How many they stand for, from which the figures come.
    #[serde(skip)]
    weights: Vec<Vec<f64>>,
}

impl Confusion {
    /// Counts pairs of a true and a given class, each under `classes`.
    pub fn new(classes: usize, cases: &[Weighted<[usize; 2]>]) -> Self {
        let mut counts = vec![vec![0; classes]; classes];
        let mut weights = vec![vec![0.0; classes]; classes];
        for &([truth, given], weight) in cases {
            counts[truth][given] += 1;
            weights[truth][given] += weight;
        }
        Self { counts, weights }
    }

    /// The weight of the cases that are of a class, were given it, and both.
    fn totals(&self, class: usize) -> [f64; 3] {
        let given = self.weights.iter().map(|row| row[class]).sum();
        let row = &self.weights[class];
        [row.iter().sum(), given, row[class]]
    }

    /// The harmonic mean of one class's precision and sensitivity, if it has cases.
    pub fn f1(&self, class: usize) -> Option<f64> {
        let [cases, given, right] = self.totals(class);
        (cases > 0.0).then(|| 2.0 * right / (cases + given))
    }

    /// The mean F1 of the classes that have cases.
    pub fn macro_f1(&self) -> Option<f64> {
        let each: Vec<_> = (0..self.weights.len())
            .filter_map(|class| self.f1(class))
            .collect();
        (!each.is_empty()).then(|| each.iter().sum::<f64>() / each.len() as f64)
    }

    /// Matthews's correlation, which is 0 if every case was given one class. `None` unless two
    /// classes have cases.
    pub fn mcc(&self) -> Option<f64> {
        let totals: Vec<_> = (0..self.weights.len())
            .map(|class| self.totals(class))
            .collect();
        let sum = |term: fn([f64; 3]) -> f64| totals.iter().copied().map(term).sum::<f64>();
        let all = sum(|[cases, ..]| cases);
        let agreement = all * sum(|[.., right]| right) - sum(|[cases, given, _]| cases * given);
        let of_truth = all * all - sum(|[cases, ..]| cases * cases);
        let of_given = all * all - sum(|[_, given, _]| given * given);
        (of_truth > 0.0).then(|| agreement / (of_truth * of_given).sqrt().max(1.0))
    }
}

/// The place of the highest score; the first, if several are.
pub fn likeliest(scores: &[f32]) -> usize {
    let best = (0..scores.len()).min_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    best.expect("there is a class")
}

/// The mean sensitivity of the classes that occur, from pairs of a true and a given class.
pub fn mean_sensitivity(cases: &[[usize; 2]]) -> Option<f64> {
    let confusion = Confusion::new(cases.as_flattened().iter().max()? + 1, &evenly(cases));
    let totals = (0..confusion.weights.len()).map(|class| confusion.totals(class));
    let occurring = totals.filter(|&[cases, ..]| cases > 0.0);
    let each: Vec<_> = occurring.map(|[cases, _, right]| right / cases).collect();
    Some(each.iter().sum::<f64>() / each.len() as f64)
}
