//! Model packs, and running the networks in them.

mod close_up;
mod heatmap;
mod inference;
mod manifest;
mod pack;
mod prediction;

use std::sync::OnceLock;

use anyhow::Context;
use fovea_int8::Network;
use image::RgbImage;

pub use crate::finding::Signal;
pub use heatmap::{Evidence, Heatmap};
pub use inference::Inference;
pub use manifest::{Expected, FORMAT, Kind, Manifest, NetworkEntry, Output, Source};
pub use pack::{Pack, PackError, PackProblem};
pub use prediction::{Opinion, Prediction, log_odds, probability};

/// A pack whose networks are ready to run.
///
/// ```
/// use fovea_screening::model::{Model, Opinion, Pack};
/// use fovea_screening::{SAMPLE, preprocess::Fundus, triage::Finding};
///
/// let model = Model::load(Pack::embedded()?)?;
/// let steps = &model.pack().manifest.preprocess;
/// let input = steps.apply(&Fundus::read(SAMPLE, steps.size())?);
/// let (prediction, _heatmaps) = model.predict(&input, Opinion::WhenUnsure)?;
/// assert!(prediction.finding(Finding::Glaucoma).is_some_and(|score| !score.positive));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Model {
    pack: Pack,
    networks: Vec<OnceLock<Result<Network, String>>>,
}

impl Model {
    /// Loads the first network. The second waits until it is needed, which keeps start-up quick.
    pub fn load(pack: Pack) -> Result<Self, PackError> {
        let networks = pack
            .manifest
            .networks
            .iter()
            .map(|_| OnceLock::new())
            .collect();
        let model = Self { pack, networks };
        model.network(0)?;
        Ok(model)
    }

    /// The pack that the networks came from.
    pub fn pack(&self) -> &Pack {
        &self.pack
    }

    /// Runs the manifest's network at `index` on a preprocessed picture.
    pub fn logits(&self, index: usize, input: &RgbImage) -> Result<Vec<f32>, PackError> {
        Ok(self.infer(index, input)?.logits)
    }

    /// The scores for a preprocessed picture, and their evidence. The networks' maps are weighed
    /// as their scores are, so there are none unless every network that had a say gives them.
    pub fn predict(
        &self,
        input: &RgbImage,
        opinion: Opinion,
    ) -> Result<(Prediction, Evidence), PackError> {
        let manifest = &self.pack.manifest;
        let mut inferences = Vec::new();
        let prediction = Prediction::new(manifest, opinion, |index| {
            inferences.push(self.infer(index, input)?);
            Ok::<_, PackError>(inferences[index].logits.clone())
        })?;
        let first_odds = prediction::calibrate(&manifest.networks[0], &inferences[0].logits);
        let share = prediction::second_share(manifest, opinion, &first_odds);
        let blend = |first: Evidence, second: Evidence| {
            let blend = |(name, map): (String, Heatmap)| {
                let map = map.blended(second.get(&name)?, share);
                Some((name, map))
            };
            first.into_iter().filter_map(blend).collect()
        };
        let each = inferences.into_iter().zip(&manifest.networks);
        let evidence = each
            .map(|(inference, entry)| inference.evidence(entry))
            .reduce(blend);
        Ok((prediction, evidence.unwrap_or_default()))
    }

    fn infer(&self, index: usize, input: &RgbImage) -> Result<Inference, PackError> {
        let (entry, network) = (&self.pack.manifest.networks[index], self.network(index)?);
        entry
            .infer(input, |view| network.run(view).context("failed"))
            .map_err(|why| self.pack.invalid(format!("{} {why:#}", entry.name)))
    }

    fn network(&self, index: usize) -> Result<&Network, PackError> {
        let load = || {
            let network = Network::load(self.pack.graph(index))
                .map_err(|error| format!("does not load: {error:#}"))?;
            let size = self.pack.manifest.preprocess.size() as usize;
            match network.input_shape() {
                shape if shape == [size, size, 3] => Ok(network),
                shape => Err(format!(
                    "takes {shape:?}, but preprocessing gives {size} pixels square"
                )),
            }
        };
        let name = &self.pack.manifest.networks[index].name;
        self.networks[index]
            .get_or_init(load)
            .as_ref()
            .map_err(|why| self.pack.invalid(format!("{name} {why}")))
    }
}
