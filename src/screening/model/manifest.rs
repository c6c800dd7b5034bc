//! What a pack says about itself.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::finding::{Finding, NORMAL, Signal};
use crate::preprocess::Preprocessing;

/// The pack format that this release writes, and the newest that it reads.
pub const FORMAT: u32 = 5;

/// No calibration comes near this.
const LARGEST: f32 = 1e6;

/// Everything in a pack but its graphs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// The version of the pack's format.
    pub format: u32,
    /// What the pack is for. Since format 5.
    pub kind: Kind,
    /// The recipe that made the pack.
    pub name: String,
    /// How a photograph becomes the networks' input.
    pub preprocess: Preprocessing,
    /// The network that reads every photograph, then any second opinion.
    pub networks: Vec<NetworkEntry>,
    /// The probability at and above which each output is positive. An output that has no
    /// threshold only helped training and is not reported.
    pub thresholds: BTreeMap<String, f32>,
    /// How near a threshold, in log-odds, the first network must be for the second to run.
    pub second_opinion_margin: f32,
    /// The data that the networks were fitted on.
    pub trained_on: Vec<Source>,
    /// What it makes of healthy eyes, if that was measured. Since format 4.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<Expected>,
}

/// What a pack is for. Each kind has [its own decision](crate::triage).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// For screening patients. It scores every finding, and judges the photograph's quality.
    Clinical,
    /// For comparing methods, with any classes. A station refuses it.
    Research,
}

impl Kind {
    /// The first output that a clinical pack needs and that a pack does not have.
    #[doc(hidden)]
    pub fn clinical_lacks(has: impl Fn(&str) -> bool) -> Option<&'static str> {
        let findings = Finding::ALL.map(Finding::name).into_iter();
        (findings.chain([Signal::Unclear.name()])).find(|name| !has(name))
    }
}

/// The shares of healthy eyes' photographs that a pack does not clear.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expected {
    /// Referred, of those that are read.
    pub refer: f32,
    /// Referred urgently, of those that are read.
    pub urgent: f32,
    /// Retaken, of all.
    pub retake: f32,
}

/// For a pack that does not say: about what a recipe's usual goals give.
impl Default for Expected {
    fn default() -> Self {
        Self {
            refer: 0.15,
            urgent: 0.02,
            retake: 0.05,
        }
    }
}

/// One graph of a pack. It takes 8-bit RGB, channels last, and its first output is one logit
/// for each of `outputs`. A second output, if any, maps the evidence for each across the picture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NetworkEntry {
    /// The architecture, which also names the graph's file in the pack.
    pub name: String,
    /// What each logit means.
    pub outputs: Vec<Output>,
    /// Whether it also reads the picture's mirror image, which averages out some of its error.
    #[serde(default)]
    pub mirrored: bool,
    /// Whether it also reads a close-up of the optic disc, for `glaucoma` alone. Since format 2.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub close_look: bool,
}

impl NetworkEntry {
    /// An output's place among the logits.
    #[doc(hidden)]
    pub fn position(&self, name: &str) -> Option<usize> {
        self.outputs.iter().position(|output| output.name == name)
    }
}

/// One logit, and the line that turns it into calibrated log-odds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Output {
    /// A finding, a [`Signal`], or any other class.
    pub name: String,
    /// Multiplies the logit.
    pub scale: f32,
    /// Is then added.
    pub shift: f32,
}

impl Output {
    /// A logit's calibrated log-odds.
    pub(super) fn calibrate(&self, logit: f32) -> f32 {
        self.scale * logit + self.shift
    }
}

/// A data set that a pack was trained on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    /// Its name in the label table.
    pub name: String,
    /// How many of its photographs were used.
    pub photographs: usize,
}

impl Manifest {
    /// Whether its decision is not for patients.
    pub fn is_research(&self) -> bool {
        self.kind == Kind::Research
    }

    /// Reads the JSON of this format or of an earlier one.
    pub fn parse(json: &[u8]) -> serde_json::Result<Self> {
        let mut fields: serde_json::Map<_, _> = serde_json::from_slice(json)?;
        // Before format 5, a pack's thresholds told its kind.
        if fields.get("format").and_then(Value::as_u64) < Some(5) {
            let thresholds = fields.get("thresholds").unwrap_or_default();
            let has = |name: &str| thresholds.get(name).is_some();
            let kind = match Kind::clinical_lacks(has) {
                None if !has(NORMAL) => Kind::Clinical,
                _ => Kind::Research,
            };
            fields.entry("kind").or_insert(serde_json::to_value(kind)?);
        }
        serde_json::from_value(fields.into())
    }

    /// Finds what would make the pack give no answer or a senseless one.
    pub(super) fn check(&self) -> Result<(), String> {
        if !(1..=2).contains(&self.networks.len()) {
            return Err(format!(
                "it has {} networks, not one or two",
                self.networks.len()
            ));
        }
        for network in self.networks.iter().filter(|network| network.close_look) {
            let needed = [Signal::Disc.name(), Finding::Glaucoma.name()];
            if let Some(name) = needed.iter().find(|name| network.position(name).is_none()) {
                return Err(format!(
                    "{} takes a close look but has no output {name}",
                    network.name
                ));
            }
        }
        // An overflow would make a score NaN, which is under every threshold and clears the eye.
        let outputs = self.networks.iter().flat_map(|network| &network.outputs);
        let mut numbers = outputs
            .flat_map(|output| [output.scale, output.shift])
            .chain([self.second_opinion_margin]);
        if !numbers.all(|number| number.abs() <= LARGEST) {
            return Err(format!(
                "a scale, a shift or the margin is beyond {LARGEST}"
            ));
        }
        if self.thresholds.is_empty() {
            return Err("it has no thresholds".into());
        }
        if self.kind == Kind::Clinical
            && let Some(name) = Kind::clinical_lacks(|name| self.thresholds.contains_key(name))
        {
            return Err(format!("it is clinical, but has no threshold for {name}"));
        }
        for (name, &threshold) in &self.thresholds {
            if threshold <= 0.0 || threshold >= 1.0 {
                return Err(format!(
                    "the threshold for {name} is {threshold}, not between 0 and 1"
                ));
            }
            let lacks = |network: &&NetworkEntry| network.position(name).is_none();
            if let Some(network) = self.networks.iter().find(lacks) {
                return Err(format!(
                    "{name} has a threshold but is no output of {}",
                    network.name
                ));
            }
        }
        Ok(())
    }
}
