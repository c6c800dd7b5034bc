//! Options that several commands share.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use fovea_lab_core::adapt::{Goal, MOST_PHOTOGRAPHS};
use fovea_lab_core::labels::{self, Photograph, Split, Survey};
use fovea_lab_core::trainer::Python;
use fovea_screening::camera::Profiles;

/// The splits that no pack was fitted to.
pub const UNSEEN: [Split; 3] = [Split::Test, Split::External, Split::Unsplit];
pub const ALL: [Split; 5] = [
    Split::Train,
    Split::Val,
    Split::Test,
    Split::External,
    Split::Unsplit,
];

#[derive(clap::Args)]
pub struct Data {
    /// The labelled photographs: their folder, or their label file
    #[arg(long = "data", value_name = "DIR")]
    pub path: PathBuf,
    /// Use only these splits
    #[arg(long, value_delimiter = ',')]
    split: Vec<Split>,
    /// Use only these sources
    #[arg(long, value_delimiter = ',', value_name = "NAME")]
    source: Vec<String>,
}

impl Data {
    /// The chosen photographs, from the `usual` splits unless others were asked for.
    pub fn read(&self, usual: &[Split]) -> Result<Vec<Photograph>> {
        let mut photographs = labels::read(&self.path)?;
        let present: BTreeSet<_> = photographs
            .iter()
            .map(|row| format!("{} {}", row.source, row.split))
            .collect();
        let present = Vec::from_iter(present).join(", ");
        let splits = if self.split.is_empty() {
            usual
        } else {
            &self.split
        };
        let sources: Vec<_> = self.source.iter().map(|name| name.to_lowercase()).collect();
        photographs.retain(|row| {
            splits.contains(&row.split) && (sources.is_empty() || sources.contains(&row.source))
        });
        let has = |source: &String| photographs.iter().any(|row| row.source == *source);
        ensure!(
            !photographs.is_empty() && sources.iter().all(has),
            "{} has no photograph in the splits and sources asked for; it has {present}",
            self.path.display()
        );
        Ok(photographs)
    }

    /// As [`Self::read`], for refitting: all readable, and with no copy under another patient.
    pub fn read_to_fit(&self, usual: &[Split]) -> Result<Vec<Photograph>> {
        let photographs = self.read(usual)?;
        ensure!(
            photographs.len() <= MOST_PHOTOGRAPHS,
            "{} photographs are more than the {MOST_PHOTOGRAPHS} that can be refitted to: choose some with --source or --split",
            photographs.len()
        );
        Ok(Survey::new(&photographs).mend(photographs))
    }
}

#[derive(clap::Args)]
pub struct Camera {
    /// Take out the specks and reflections in this profile, which `fovea camera` makes
    #[arg(long, value_name = "PROFILE")]
    camera: Option<PathBuf>,
}

impl Camera {
    pub fn profiles(&self) -> Result<Profiles> {
        let profiles = self.camera.as_deref().map(Profiles::open).transpose()?;
        Ok(profiles.unwrap_or_default())
    }
}

#[derive(clap::Args)]
pub struct Training {
    /// The labelled photographs
    #[arg(long, value_name = "DIR")]
    pub data: PathBuf,
    /// Where to keep prepared pictures and checkpoints [default: DIR/work]
    #[arg(long, value_name = "DIR")]
    work: Option<PathBuf>,
    /// Train with this interpreter, which has the trainer's packages, instead of through uv
    #[arg(long, value_name = "PATH")]
    python: Option<PathBuf>,
}

impl Training {
    /// The photographs, unless they have weights, which training would ignore.
    pub fn read(&self) -> Result<Vec<Photograph>> {
        let photographs = labels::read(&self.data)?;
        ensure!(
            photographs.iter().all(|row| row.visit.is_none()),
            "{} is a weighted sample, and training ignores weights, so its thresholds and figures would mislead: use `fovea-lab adapt`",
            self.data.display()
        );
        Ok(photographs)
    }

    pub fn work(&self) -> PathBuf {
        self.work.clone().unwrap_or_else(|| self.data.join("work"))
    }

    pub fn python<'a>(&'a self, work: &'a Path) -> Python<'a> {
        Python {
            work,
            interpreter: self.python.as_deref(),
        }
    }
}

#[derive(clap::Args)]
pub struct Thresholds {
    /// Aim to report none of the refitted findings in this share of the eyes that have none
    #[arg(long, value_name = "SHARE", default_value = "0.9", value_parser = share)]
    specificity: f64,
    /// Never lower a finding's sensitivity to under this for the sake of specificity
    #[arg(long, value_name = "SHARE", default_value = "0.9", value_parser = share)]
    sensitivity: f64,
}

impl Thresholds {
    pub fn goal(&self) -> Goal {
        Goal {
            specificity: self.specificity,
            sensitivity: self.sensitivity,
        }
    }
}

pub fn share(text: &str) -> Result<f64, &'static str> {
    let share = text
        .parse()
        .ok()
        .filter(|&share| 0.0 < share && share < 1.0);
    share.ok_or("it must be between 0 and 1, such as 0.9")
}

pub fn in_splits<'a>(photographs: &'a [Photograph], splits: &[Split]) -> Vec<&'a Photograph> {
    photographs
        .iter()
        .filter(|row| splits.contains(&row.split))
        .collect()
}

/// The photographs to fit to and those to hold out, with no patient in both. The data's own splits
/// decide, unless a share is `asked` for or they leave a side empty.
pub fn divide(photographs: &[Photograph], asked: Option<f64>, usual: f64) -> [Vec<&Photograph>; 2] {
    let mut fitting = in_splits(photographs, &[Split::Train, Split::Val]);
    let mut held_out = in_splits(photographs, &UNSEEN);
    let seen: BTreeSet<_> = fitting.iter().map(|row| &row.patient).collect();
    held_out.retain(|row| !seen.contains(&row.patient));
    if asked.is_some() || fitting.is_empty() || held_out.is_empty() {
        let (all, share) = (Vec::from_iter(photographs), asked.unwrap_or(usual));
        let parts = labels::deal(&all, &[1.0 - share, share]);
        [fitting, held_out] = [0, 1].map(|part| {
            all.iter()
                .zip(&parts)
                .filter(|pair| *pair.1 == part)
                .map(|pair| *pair.0)
                .collect()
        });
    }
    [fitting, held_out]
}
