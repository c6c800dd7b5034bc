//! A pack's networks, run once over the photographs so that heads can be tried without them.

use anyhow::Result;
use fovea_screening::camera::Profiles;
use fovea_screening::model::{Model, Pack};
use fovea_screening::preprocess::Fundus;
use fovea_screening::quality::{Measures, Quality};
use image::RgbImage;

use super::head::{Features, Head};
use crate::labels::Photograph;
use crate::prepare::read_fundus;
use crate::scored::{self, Scored};

/// One photograph, with what each network made of it.
pub(super) struct Sample<'a> {
    pub scored: Scored<'a>,
    /// For each network that has a head, the features of each view.
    pub features: Vec<Vec<Features>>,
}

pub(super) struct FeatureCache<'a> {
    pub pack: &'a Pack,
    /// For each network. Without one, as under a softmax, its outputs can only be calibrated.
    pub heads: Vec<Option<Head>>,
    pub samples: Vec<Sample<'a>>,
}

impl<'a> FeatureCache<'a> {
    /// There must be a photograph.
    pub fn new(
        pack: &'a Pack,
        profiles: &Profiles,
        photographs: &[&'a Photograph],
    ) -> Result<Self> {
        let (model, preprocess) = (Model::load(pack.clone())?, &pack.manifest.preprocess);
        let networks = || pack.manifest.networks.iter().enumerate();
        let trial = preprocess.apply(&read_fundus(photographs[0], preprocess.size())?);
        let mut heads = Vec::new();
        for (index, network) in networks() {
            // An unsound graph gets the device's own error.
            model.logits(index, &trial)?;
            heads.push(Head::find(network, pack.graph(index), &trial)?);
            if heads[index].is_none() {
                log::warn!(
                    "{} does not pool a map for each output, so it is only calibrated",
                    network.name
                );
            }
        }

        let look = |fundus: &Fundus| {
            let input = preprocess.apply(fundus);
            let (mut logits, mut features) = (Vec::new(), Vec::new());
            for ((index, network), head) in networks().zip(&heads) {
                let mut views = Vec::new();
                logits.push(match head {
                    Some(head) => {
                        let run = |view: &RgbImage| {
                            let (outputs, features) = head.run(view)?;
                            views.push(features);
                            Ok(outputs)
                        };
                        network.infer(&input, run)?.logits
                    }
                    None => model.logits(index, &input)?,
                });
                features.push(views);
            }
            Ok((Quality::of(&Measures::of(fundus)), logits, features))
        };
        let looks = scored::each_corrected(
            photographs,
            preprocess,
            profiles,
            "running the networks",
            look,
        )?;
        let sample = |(&photograph, (quality, logits, features))| Sample {
            scored: Scored {
                photograph,
                quality,
                logits,
            },
            features,
        };
        Ok(Self {
            pack,
            heads,
            samples: photographs.iter().zip(looks).map(sample).collect(),
        })
    }
}
