//! A recipe: everything that decides what a pack will be.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fovea_screening::preprocess::Preprocessing;
use serde::{Deserialize, Serialize};

/// One TOML file in `models/recipes`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    /// The pack's name.
    pub name: String,
    /// How a photograph becomes the networks' input.
    pub preprocess: Preprocessing,
    /// Each output, and its weight in the loss.
    pub outputs: BTreeMap<String, f32>,
    /// What to train on.
    pub data: Data,
    /// A larger network that is trained first, for the others to learn from. It is not shipped.
    pub teacher: Option<Network>,
    /// The network that reads every photograph, then any second opinion.
    pub networks: Vec<Network>,
    /// How thresholds are chosen.
    pub decision: Decision,
}

/// What to train on.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Data {
    /// Sources to leave out of training and of choosing thresholds, to stand for unseen cameras.
    #[serde(default)]
    pub leave_out: Vec<String>,
    /// Sources whose `eye` column is not trusted.
    #[serde(default)]
    pub ignore_eye_of: Vec<String>,
    /// Sources that are drawn and weighed as part of another, whose cameras they share.
    #[serde(default)]
    pub same_cameras: BTreeMap<String, String>,
    /// By source, the findings that it does not grade and that few of its people have.
    #[serde(default)]
    pub rare_in: BTreeMap<String, Vec<String>>,
    /// Readable copies with a worse exposure or focus, as a share of the real photographs.
    #[serde(default)]
    pub perturbed_share: f32,
    /// Unreadable copies to add, as a share of the real photographs.
    pub degraded_share: f32,
    /// Synthetic pictures of no retina to add, as a share of the real photographs.
    pub synthetic_share: f32,
    /// How many training photographs set the int8 ranges.
    pub calibration_photographs: usize,
}

/// One network of a pack.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Network {
    /// Its architecture in timm.
    pub name: String,
    /// Whether the device also shows it the picture's mirror image.
    #[serde(default)]
    pub mirrored: bool,
    /// Whether the device also shows it a close-up of the optic disc, for glaucoma.
    #[serde(default)]
    pub close_look: bool,
    /// The float weights of an earlier run to start from. The recipe gives it from its own folder.
    pub start_from: Option<PathBuf>,
    /// The trainer's settings, which the trainer checks.
    pub training: toml::Table,
    /// Further rounds, each from the last one's weights, with the settings that differ from it.
    #[serde(default)]
    pub further_training: Vec<toml::Table>,
}

impl Network {
    /// The trainer's whole settings for each round.
    pub fn rounds(&self) -> Vec<toml::Table> {
        let mut rounds = vec![self.training.clone()];
        for changes in &self.further_training {
            let mut settings = rounds[rounds.len() - 1].clone();
            settings.extend(changes.clone());
            rounds.push(settings);
        }
        rounds
    }

    /// Whether it needs pictures: stored weights with `epochs = 0` are packed as they are.
    pub fn learns(&self) -> bool {
        let is_idle = |round: &toml::Table| round.get("epochs") == Some(&0.into());
        !self.rounds().iter().all(is_idle)
    }
}

/// How thresholds are chosen on `val`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    /// The share of healthy people who are cleared in both eyes, on the worst source.
    pub healthy_cleared: f64,
    /// The share of healthy eyes' photographs that the network may call unclear.
    pub healthy_unclear: f64,
    /// The share of photographs graded `good` that may be retaken.
    #[serde(
        default = "crate::tune::goal::good_retaken",
        deserialize_with = "crate::tune::goal::share"
    )]
    pub good_retaken: f64,
    /// The share of urgent eyes that must have severe or proliferative retinopathy.
    #[serde(
        default = "crate::tune::goal::urgent_severe",
        deserialize_with = "crate::tune::goal::share"
    )]
    pub urgent_severe: f64,
    /// How much a missed case of each finding counts; 1 if it is not listed.
    #[serde(default)]
    pub miss_cost: BTreeMap<String, f64>,
    /// How near a threshold, in log-odds, the first network must be for the second to run.
    pub second_opinion_margin: f32,
}

impl Recipe {
    /// Reads and checks a recipe.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let mut recipe: Self = crate::extends::read(path)?.try_into()?;
            let networks = recipe.teacher.iter_mut().chain(&mut recipe.networks);
            for weights in networks.filter_map(|network| network.start_from.as_mut()) {
                *weights = path.with_file_name(&weights);
            }
            recipe.checked()
        };
        read().with_context(|| format!("cannot use the recipe {}", path.display()))
    }

    fn checked(self) -> Result<Self> {
        for name in self
            .teacher
            .iter()
            .chain(&self.networks)
            .map(|network| &network.name)
            .chain([&self.name])
        {
            let is_plain = !name.is_empty()
                && name
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
            ensure!(
                is_plain,
                "the name {name:?} becomes a file's, so it may hold only letters, digits, - and _"
            );
        }
        ensure!(
            (1..=2).contains(&self.networks.len()),
            "it must have one or two networks"
        );
        if let [first, second] = &self.networks[..] {
            ensure!(
                first.name != second.name,
                "two networks are named {}",
                first.name
            );
        }
        let shares = [
            self.decision.healthy_cleared,
            self.decision.healthy_unclear,
            self.data.degraded_share.into(),
            self.data.perturbed_share.into(),
            self.data.synthetic_share.into(),
        ];
        ensure!(
            shares.iter().all(|share| (0.0..=1.0).contains(share)),
            "each share must be from 0 to 1"
        );
        ensure!(
            self.data.calibration_photographs > 0,
            "calibration_photographs must be at least 1"
        );
        for name in self.data.rare_in.values().flatten() {
            ensure!(
                self.outputs.contains_key(name),
                "rare_in names {name}, which is no output"
            );
        }
        for (name, &cost) in &self.decision.miss_cost {
            ensure!(
                self.outputs.contains_key(name) && cost > 0.0,
                "miss_cost.{name} must be an output, and above 0"
            );
        }
        Ok(self)
    }
}
