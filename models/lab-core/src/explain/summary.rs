//! The masking check, over many photographs.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::{Explained, Method};
use crate::metrics::{self, Estimate};
use crate::table::{Table, p_value, percent};

/// The report of `fovea-lab explain`.
#[derive(Debug, Serialize)]
pub struct Summary {
    photographs: Vec<Explained>,
    methods: Vec<Check>,
}

/// Whether one method's hottest tiles matter more than others do.
#[derive(Debug, Serialize)]
struct Check {
    method: Method,
    /// The mean fall in log-odds from hiding them.
    fall: f32,
    /// The same for tiles drawn at random.
    random_fall: f32,
    /// The share of photographs in which the first is greater.
    beats_random: Estimate,
    /// By the sign test.
    p: f64,
}

impl Summary {
    /// Sums up each method that explained a photograph.
    pub fn new(photographs: Vec<Explained>) -> Self {
        let check = |method| {
            let falls = |row: &Explained| Some([row.methods.get(&method)?.fall, row.random_fall]);
            let falls: Vec<_> = photographs.iter().filter_map(falls).collect();
            let mean =
                |side: usize| falls.iter().map(|pair| pair[side]).sum::<f32>() / falls.len() as f32;
            let wins = |side: usize| {
                falls
                    .iter()
                    .filter(|pair| pair[side] > pair[1 - side])
                    .count()
            };
            Some(Check {
                method,
                fall: mean(0),
                random_fall: mean(1),
                beats_random: metrics::share(
                    falls.iter().map(|[hottest, random]| hottest > random),
                )?,
                p: metrics::mcnemar(wins(0), wins(1)),
            })
        };
        Self {
            methods: Method::ALL.into_iter().filter_map(check).collect(),
            photographs,
        }
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let columns = ["photograph", "finding", "probability", "random"].into_iter();
        let mut each =
            Table::new(columns.chain(self.methods.iter().map(|check| check.method.name())));
        for row in &self.photographs {
            let falls = self
                .methods
                .iter()
                .filter_map(|check| Some(row.methods.get(&check.method)?.fall));
            let numbers = [row.probability, row.random_fall].into_iter().chain(falls);
            each.push(
                [row.file.clone(), row.finding.clone()]
                    .into_iter()
                    .chain(numbers.map(|number| format!("{number:.2}"))),
            );
        }
        let mut all = Table::new(["method", "mean fall", "at random", "beats random, %", "p"]);
        for check in &self.methods {
            let [fall, random] = [check.fall, check.random_fall].map(|fall| format!("{fall:.2}"));
            all.push([
                check.method.name().into(),
                fall,
                random,
                percent(Some(check.beats_random)),
                p_value(check.p),
            ]);
        }
        write!(
            f,
            "The fall in log-odds from hiding {} tiles: random ones, and each method's hottest.\n{each}{all}",
            super::HIDDEN
        )
    }
}
