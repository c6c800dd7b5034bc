//! Screens labelled photographs with the device's own code, and reports by source.

mod chart;
mod comparison;
mod curve;
mod degraded;
mod fidelity;
mod figures;
mod group;
mod mistake;
mod outcome;
mod page;
mod people;
mod sampling;
mod subject;
mod text;

use fovea_screening::Screener;
use rayon::prelude::*;
use serde::Serialize;

use crate::labels::Photograph;
pub use comparison::{Comparison, Measure, Pairing, Ranking, Share};
pub use curve::Curve;
pub use degraded::{Degradation, Degraded, DegradedShares};
pub use fidelity::Fidelity;
pub use figures::{Calls, FindingFigures, TopClass};
pub use group::Group;
pub use mistake::Mistake;
pub use outcome::by_patient;
pub use outcome::{Outcome, classes};
pub use people::{Eyes, People};
pub use sampling::Sampling;
pub(crate) use subject::Subject;

/// A pack's figures. Nothing is pooled across sources, which would reward recognising the camera.
#[derive(Debug, Serialize)]
pub struct Report {
    /// The pack's ID.
    pub model: String,
    /// Whether it is a research pack, whose decisions are not for patients.
    pub research: bool,
    /// Whether the photographs are a sample, and the figures weighted to stand for all visits.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub weighted: bool,
    /// Each source of each split.
    pub sources: Vec<Group>,
    /// The same by sex and by age, where those are known.
    pub subgroups: Vec<Group>,
    /// Each source's most confident misses and false alarms.
    pub mistakes: Vec<Mistake>,
}

impl Report {
    /// Screens every photograph.
    pub fn new(screener: &Screener, photographs: &[&Photograph]) -> Self {
        let manifest = &screener.pack().manifest;
        let answers = Outcome::screen(screener, photographs);
        let parted = |part: &dyn Fn(&Photograph) -> Option<String>| {
            outcome::by_source(
                answers.iter().map(|answer| (answer.photograph, answer)),
                part,
            )
        };
        let sources = parted(&|_| Some(String::new()));
        let mut subgroups = parted(&|photograph| Some(format!(", {}", photograph.sex.as_ref()?)));
        subgroups.extend(parted(&|photograph| {
            Some(format!(", age {}", age_band(photograph.age?)))
        }));
        let group =
            |(name, answers): &(String, Vec<_>)| Group::new(name.clone(), manifest, answers);
        let worst = |(name, answers): &(String, Vec<_>)| mistake::worst(name, manifest, answers);
        Self {
            model: screener.pack().id(),
            research: manifest.is_research(),
            weighted: Sampling::of(photographs.iter().copied()).is_weighted(),
            sources: sources.par_iter().map(group).collect(),
            subgroups: subgroups.par_iter().map(group).collect(),
            mistakes: sources.iter().flat_map(worst).collect(),
        }
    }
}

fn age_band(age: f32) -> &'static str {
    match age {
        ..50.0 => "0 to 49",
        ..65.0 => "50 to 64",
        _ => "65 and over",
    }
}
