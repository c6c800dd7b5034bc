//! A labelled photograph with the raw logits of each network, from which the decision under any
//! thresholds follows without running a network again.

use std::convert::Infallible;
use std::path::Path;

use anyhow::Result;
use fovea_screening::Opinion;
use fovea_screening::camera::Profiles;
use fovea_screening::model::{Manifest, NetworkEntry, Prediction};
use fovea_screening::preprocess::{Fundus, Preprocessing};
use fovea_screening::quality::{Measures, Quality};
use fovea_screening::triage::Verdict;
use rayon::prelude::*;
use tract_core::prelude::Tensor;

use crate::labels::Photograph;
use crate::prepare::read_corrected;
use crate::work;

/// One photograph and what the networks made of it.
#[derive(Clone)]
pub struct Scored<'a> {
    /// The photograph and its labels.
    pub photograph: &'a Photograph,
    /// The result of the plain checks.
    pub quality: Quality,
    /// Each network's logits.
    pub logits: Vec<Vec<f32>>,
}

impl Scored<'_> {
    /// The calibrated scores under a manifest.
    pub fn prediction(&self, manifest: &Manifest, opinion: Opinion) -> Prediction {
        let Ok(prediction) = Prediction::new(manifest, opinion, |network| {
            Ok::<_, Infallible>(self.logits[network].clone())
        });
        prediction
    }

    /// The device's verdict under a manifest.
    pub fn verdict(&self, manifest: &Manifest) -> Verdict {
        Verdict::new(
            manifest.kind,
            self.quality,
            &self.prediction(manifest, Opinion::WhenUnsure),
        )
    }
}

/// Photographs to be scored by one network after another.
pub struct Scoring<'a> {
    preprocess: &'a Preprocessing,
    /// The photographs, with the logits added so far.
    pub scored: Vec<Scored<'a>>,
}

impl<'a> Scoring<'a> {
    /// Applies the plain checks.
    pub fn new(photographs: &[&'a Photograph], preprocess: &'a Preprocessing) -> Result<Self> {
        let qualities = each(photographs, preprocess, "checking quality", |fundus| {
            Ok(Quality::of(&Measures::of(fundus)))
        })?;
        let scored = photographs
            .iter()
            .zip(qualities)
            .map(|(photograph, quality)| Scored {
                photograph,
                quality,
                logits: Vec::new(),
            });
        Ok(Self {
            preprocess,
            scored: scored.collect(),
        })
    }

    /// Adds a network's logits. They are kept in `folder` under a name that covers its `graph`.
    pub fn add(
        &mut self,
        network: &NetworkEntry,
        folder: &Path,
        graph: &[u8],
        run: impl Fn(&[u8]) -> Result<Vec<Tensor>> + Sync,
    ) -> Result<()> {
        let photographs: Vec<_> = self.scored.iter().map(|scored| scored.photograph).collect();
        let files: Vec<_> = photographs
            .iter()
            .map(|photograph| &photograph.path)
            .collect();
        let cache = work::folder(
            folder,
            "logits",
            &(
                blake3::hash(graph).to_string(),
                network.mirrored,
                network.close_look,
                files,
            ),
        )?
        .join("logits.json");
        let logits = work::cached(&cache, || {
            let logits_of = |fundus: &Fundus| {
                Ok(network
                    .infer(&self.preprocess.apply(fundus), |view| run(view))?
                    .logits)
            };
            Ok(serde_json::to_vec(&each(
                &photographs,
                self.preprocess,
                "running the network",
                logits_of,
            )?)?)
        })?;
        let logits: Vec<_> = serde_json::from_slice(&logits)?;
        self.scored
            .iter_mut()
            .zip(logits)
            .for_each(|(scored, logits)| scored.logits.push(logits));
        Ok(())
    }
}

/// Crops each photograph as the device does, and gathers what `look` makes of it.
pub fn each<T: Send>(
    photographs: &[&Photograph],
    preprocess: &Preprocessing,
    doing: &str,
    look: impl Fn(&Fundus) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    each_corrected(photographs, preprocess, &Profiles::default(), doing, look)
}

/// As [`each`], with the cameras' marks taken out.
pub fn each_corrected<T: Send>(
    photographs: &[&Photograph],
    preprocess: &Preprocessing,
    profiles: &Profiles,
    doing: &str,
    look: impl Fn(&Fundus) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let progress = work::progress(
        format!("{doing} on {} photographs", photographs.len()),
        photographs.len(),
    );
    let look = |photograph: &&Photograph| {
        look(&read_corrected(photograph, preprocess.size(), profiles)?).inspect(|_| progress.inc(1))
    };
    photographs.par_iter().map(look).collect()
}
