//! The recipe of a method: a system that names one of a few classes, as the papers' do.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use fovea_lab_core::extends;
use fovea_screening::model::Signal;
use fovea_screening::preprocess::Preprocessing;
use serde::{Deserialize, Serialize};
use toml::Table;

use super::augmentation::Augmentation;
use super::classifier::Classifier;

/// All of a method's pictures are held in memory.
const MOST_OF_A_CLASS: usize = 5000;

/// One TOML file in `models/recipes/papers`, with what it extends.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Method {
    /// The pack's name, which is the file's.
    #[serde(skip)]
    pub name: String,
    /// The accuracy that its paper reports, in per cent.
    #[serde(skip_serializing)]
    pub claim: Option<f64>,
    /// How a photograph becomes the input.
    pub preprocess: Preprocessing,
    /// Each class, and the most photographs of it to train on.
    pub classes: BTreeMap<String, usize>,
    /// The changed copies that are added to those.
    #[serde(default)]
    pub augmentation: Augmentation,
    /// What turns the picture into features.
    pub readers: Vec<Extractor>,
    /// Fuses two readers' features by canonical correlation, with this ridge.
    pub cca: Option<f64>,
    /// The hidden layers of a network that classifies the features.
    pub head: Option<Vec<String>>,
    /// Or else, a classical classifier. With neither, the one network's own last layer decides.
    pub classifier: Option<Classifier>,
    /// The trainer's settings for every network and head, which the trainer checks.
    #[serde(default)]
    pub training: Table,
    /// Also cross-validates what follows the readers, in this many folds by patient; 0 for none.
    #[serde(default)]
    pub folds: usize,
}

/// What turns a picture into features.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Extractor {
    /// A network that is trained to classify. Its features are what its last layer reads.
    Trained {
        /// Every layer but the last.
        layers: Vec<String>,
    },
    /// A pretrained network, as it is.
    Frozen {
        /// Its backbone, and what makes the backbone's output flat.
        layers: Vec<String>,
        /// Keeps only this many principal components.
        components: Option<usize>,
    },
    /// Twelve standardised statistics of the Haar transform.
    Wavelets {},
}

impl Method {
    /// Whether a recipe file is a method's, and not a screening pack's.
    pub fn is_in(path: &Path) -> bool {
        extends::read(path).is_ok_and(|table| {
            ["classes", "readers"]
                .iter()
                .any(|&key| table.contains_key(key))
        })
    }

    /// Reads and checks a recipe.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let mut method: Self = extends::read(path)?.try_into()?;
            method.name = path
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into();
            method.checked()
        };
        read().with_context(|| format!("cannot use the recipe {}", path.display()))
    }

    /// The classes, in the order of the pack's outputs.
    pub fn class_names(&self) -> Vec<String> {
        self.classes.keys().cloned().collect()
    }

    /// Whether one network does it all.
    pub fn is_end_to_end(&self) -> bool {
        self.head.is_none() && self.classifier.is_none()
    }

    fn checked(self) -> Result<Self> {
        ensure!(self.classes.len() > 1, "it needs at least two classes");
        for (class, &most) in &self.classes {
            ensure!(
                !Signal::is_named(class),
                "{class} is a screening pack's signal, not a class"
            );
            ensure!(
                (2..=MOST_OF_A_CLASS).contains(&most)
                    && self.augmentation.count(most) <= MOST_OF_A_CLASS - most,
                "{class} must have from 2 to {MOST_OF_A_CLASS} pictures, copies included"
            );
        }
        self.augmentation.check()?;
        let is_trained = |reader: &Extractor| matches!(reader, Extractor::Trained { .. });
        ensure!(
            (1..=4).contains(&self.readers.len()),
            "it must have one to four readers"
        );
        ensure!(
            self.head.is_none() || self.classifier.is_none(),
            "it has both a head and a classifier"
        );
        ensure!(
            !self.is_end_to_end() || matches!(&self.readers[..], [only] if is_trained(only)),
            "it needs a head or a classifier, unless its only reader is trained"
        );
        ensure!(
            self.cca
                .is_none_or(|ridge| ridge > 0.0 && self.readers.len() == 2),
            "cca must be above 0, and needs exactly two readers"
        );
        let has_wavelets = self
            .readers
            .iter()
            .any(|reader| matches!(reader, Extractor::Wavelets {}));
        ensure!(
            !has_wavelets || self.preprocess.size().is_multiple_of(2),
            "wavelets need an even size"
        );
        ensure!(
            matches!(self.folds, 0 | 2..=20),
            "folds must be from 2 to 20, or 0"
        );
        ensure!(
            self.folds == 0 || !self.readers.iter().any(is_trained),
            "a trained reader has seen the labels of every fold, so folds must be 0"
        );
        Ok(self)
    }
}
