//! Measures what copying photographs before splitting them adds to a network's accuracy.

use std::fmt::{self, Display, Formatter};

use anyhow::{Result, bail};
use fovea_lab_core::labels::{self, Photograph, Split};
use fovea_lab_core::metrics::{self, Estimate};
use fovea_lab_core::table::{Table, percent};
use fovea_lab_core::trainer::Python;
use serde::Serialize;

use super::networks::Networks;
use super::{Example, Extractor, Method, Sample};

/// One picture, or one patient, in this many is held out.
const PARTS: usize = 5;

/// One network, trained twice on the same pool of `train` photographs and their copies.
#[derive(Debug, Serialize)]
pub struct Leak {
    /// With the pool split at random, so that copies of a photograph fall on both sides.
    pub by_picture: HeldOut,
    /// With each patient's pictures on one side.
    pub by_patient: HeldOut,
}

/// How a network did on its held-out pictures.
#[derive(Debug, Serialize)]
pub struct HeldOut {
    /// The share of them whose patient it was trained on.
    pub seen: Option<Estimate>,
    /// The share that it got right.
    pub accuracy: Option<Estimate>,
}

impl Leak {
    /// Trains and scores both ways.
    pub fn new(method: &Method, photographs: &[Photograph], python: Python) -> Result<Self> {
        let ([Extractor::Trained { layers }], true) = (&method.readers[..], method.is_end_to_end())
        else {
            bail!(
                "the leak is measured on a recipe of one trained network, with no head or classifier"
            );
        };
        let pool = Sample::of(method, photographs, Split::Train)?;
        let val = Sample::of(method, photographs, Split::Val)?;
        let mut networks = Networks {
            method,
            python,
            trained: Vec::new(),
        };
        let mut measure = |parts: Vec<usize>| {
            let [train, held_out] = [false, true].map(|is_held_out| {
                let side = pool
                    .examples
                    .iter()
                    .zip(&parts)
                    .filter(|(_, part)| (**part == 0) == is_held_out);
                Sample::with(method, side.map(|(example, _)| *example).collect())
            });
            let graph = networks.train_reader(layers, &train, &val)?;
            let logits = networks.outputs(&graph, 0, &held_out)?;
            let is_right =
                |(logits, class): (&Vec<f32>, usize)| metrics::likeliest(logits) == class;
            let is_seen = |example: &Example| {
                let patient = &example.photograph.patient;
                train
                    .examples
                    .iter()
                    .any(|other| other.photograph.patient == *patient)
            };
            anyhow::Ok(HeldOut {
                seen: metrics::share(held_out.examples.iter().map(is_seen)),
                accuracy: metrics::share(logits.iter().zip(held_out.classes()).map(is_right)),
            })
        };
        Ok(Self {
            by_picture: measure(
                (0..pool.examples.len())
                    .map(|index| index % PARTS)
                    .collect(),
            )?,
            by_patient: measure(labels::deal(&pool.photographs(), &[1.0; PARTS]))?,
        })
    }
}

impl Display for Leak {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut table = Table::new([
            "split",
            "held-out pictures whose patient was trained on, %",
            "accuracy, %",
        ]);
        for (name, side) in [
            ("by picture", &self.by_picture),
            ("by patient", &self.by_patient),
        ] {
            table.push([name.into(), percent(side.seen), percent(side.accuracy)]);
        }
        table.fmt(f)
    }
}
