//! Model packs, and running the networks in them.

mod manifest;
mod pack;
mod reading;

use std::sync::OnceLock;

use fovea_int8::Network;
use image::RgbImage;

pub use manifest::{FORMAT, Manifest, NetworkEntry, Output, Source};
pub use pack::{Pack, PackError, PackProblem};
pub use reading::{Opinion, Reading, Signal, log_odds, probability};

/// A pack whose networks are ready to run.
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
        self.pack.manifest.networks[index].logits(input, |view| self.run(index, view))
    }

    fn run(&self, index: usize, input: &RgbImage) -> Result<Vec<f32>, PackError> {
        let entry = &self.pack.manifest.networks[index];
        let failed = |why: String| self.pack.invalid(format!("{} {why}", entry.name));
        let outputs = self
            .network(index)?
            .run(input)
            .map_err(|error| failed(format!("failed: {error:#}")))?;
        let logits = outputs
            .first()
            .and_then(|logits| logits.to_plain_array_view::<f32>().ok());
        let logits: Vec<f32> = logits.iter().flatten().copied().collect();
        // A NaN is under every threshold, and would clear the eye.
        if logits.len() != entry.outputs.len() || !logits.iter().all(|logit| logit.is_finite()) {
            return Err(failed(format!(
                "did not give {} finite logits",
                entry.outputs.len()
            )));
        }
        Ok(logits)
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
