//! Screens labelled photographs with the device's own code, and reports by source.

mod fidelity;
mod group;
mod table;

use std::collections::BTreeMap;

use fovea::{Opinion, Screener};
use rayon::prelude::*;
use serde::Serialize;

use crate::labels::Photograph;
use crate::work;
pub use fidelity::Fidelity;
pub use group::{FindingFigures, Group};

/// A pack's figures. Nothing is pooled across sources, which would reward recognising the camera.
#[derive(Debug, Serialize)]
pub struct Report {
    /// The pack's ID.
    pub model: String,
    /// Each source of each split.
    pub sources: Vec<Group>,
    /// The same by sex and by age, where those are known.
    pub subgroups: Vec<Group>,
}

impl Report {
    /// Screens every photograph.
    pub fn new(screener: &Screener, photographs: &[&Photograph]) -> Self {
        let progress = work::progress(
            format!("screening {} photographs", photographs.len()),
            photographs.len(),
        );
        let screen = |&photograph: &&Photograph| {
            let screening = screener
                .screen_file(&photograph.path, Opinion::WhenUnsure)
                .screening;
            if screening.decision == fovea::triage::Decision::Error {
                progress.suspend(|| log::warn!("{}: {}", screening.file, screening.reason));
            }
            progress.inc(1);
            screening
        };
        let screenings: Vec<_> = photographs.par_iter().map(screen).collect();
        let groups = |part: &dyn Fn(&Photograph) -> Option<String>| {
            let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for (&photograph, screening) in photographs.iter().zip(&screenings) {
                if let Some(part) = part(photograph) {
                    groups
                        .entry((photograph.split, &photograph.source, part))
                        .or_default()
                        .push((photograph, screening));
                }
            }
            let group = |((split, source, part), cases): (_, Vec<_>)| {
                Group::new(format!("{source} {split}{part}"), &cases)
            };
            groups.into_iter().map(group).collect::<Vec<_>>()
        };
        let mut subgroups = groups(&|photograph| Some(format!(", {}", photograph.sex.as_ref()?)));
        subgroups.extend(groups(&|photograph| {
            Some(format!(", age {}", age_band(photograph.age?)))
        }));
        Self {
            model: screener.pack().id(),
            sources: groups(&|_| Some(String::new())),
            subgroups,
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
