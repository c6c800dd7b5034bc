//! What one network makes of one picture: its logits, and where it found their evidence.

use anyhow::{Context, Result, ensure};
use fovea_int8::Tensor;
use image::RgbImage;

use super::close_up::CloseUp;
use super::{Evidence, Heatmap, NetworkEntry};
use crate::finding::{Finding, Signal};

/// One network's raw outputs.
#[doc(hidden)]
pub struct Inference {
    /// One for each output.
    pub logits: Vec<f32>,
    /// One for each logit, or none if the graph gives no maps.
    maps: Vec<Heatmap>,
}

impl NetworkEntry {
    /// The network's outputs, given a way to `run` its graph. That is called on each view in
    /// turn: the picture, any mirror image, and any close-up of the optic disc.
    #[doc(hidden)]
    pub fn infer(
        &self,
        input: &RgbImage,
        mut run: impl FnMut(&RgbImage) -> Result<Vec<Tensor>>,
    ) -> Result<Inference> {
        let mut see = |view: &RgbImage| Inference::new(&run(view)?, self.outputs.len());
        let mut views = vec![see(input)?];
        let mut maps = views[0].maps.clone();
        if self.mirrored {
            views.push(see(&image::imageops::flip_horizontal(input))?);
            for (map, other) in maps.iter_mut().zip(&views[1].maps) {
                *map = map.blended(&other.clone().mirrored(), 0.5);
            }
        }
        if self.close_look {
            let [disc, glaucoma] =
                [Signal::Disc.name(), Finding::Glaucoma.name()].map(|name| self.position(name));
            let place = disc
                .and_then(|disc| views[0].maps.get(disc))
                .map(CloseUp::around);
            let (place, glaucoma) = place
                .zip(glaucoma)
                .context("gives no map by which to find the optic disc")?;
            let close = see(&place.cut_from(input))?;
            if let Some(map) = close.maps.get(glaucoma) {
                maps[glaucoma] = maps[glaucoma].blended(&place.in_whole(map), 0.5);
            }
            views.push(close);
        }
        let logit = |output: usize| {
            let shares = views.iter().zip(self.view_shares(output));
            shares
                .map(|(view, share)| share * view.logits[output])
                .sum()
        };
        Ok(Inference {
            logits: (0..self.outputs.len()).map(logit).collect(),
            maps,
        })
    }

    /// What each view's logit is multiplied by in one output's.
    #[doc(hidden)]
    pub fn view_shares(&self, output: usize) -> Vec<f32> {
        let name = &self.outputs[output].name;
        let mut shares = match self.mirrored {
            // A right eye's mirror image is a left eye.
            true if name == Signal::RightEye.name() => vec![0.5, -0.5],
            true => vec![0.5, 0.5],
            false => vec![1.0],
        };
        if self.close_look {
            let close = if name == Finding::Glaucoma.name() {
                0.5
            } else {
                0.0
            };
            shares.iter_mut().for_each(|share| *share *= 1.0 - close);
            shares.push(close);
        }
        shares
    }
}

impl Inference {
    fn new(outputs: &[Tensor], count: usize) -> Result<Self> {
        let values = |output: usize| -> Vec<f32> {
            let view = outputs
                .get(output)
                .and_then(|tensor| tensor.to_plain_array_view().ok());
            view.iter().flatten().copied().collect()
        };
        let logits = values(0);
        // A NaN is under every threshold, and would clear the eye.
        ensure!(
            logits.len() == count && logits.iter().all(|logit| logit.is_finite()),
            "did not give {count} finite logits"
        );
        // Maps of another form explain nothing, and are no reason to withhold a result.
        let maps = match outputs.get(1).map(Tensor::shape) {
            Some(&[1, maps, rows @ (1..), columns]) if (maps, rows) == (count, columns) => {
                let cells = values(1);
                cells
                    .chunks(rows * columns)
                    .map(|map| Heatmap::new(map.into()))
                    .collect()
            }
            _ => None,
        };
        Ok(Self {
            logits,
            maps: maps.unwrap_or_default(),
        })
    }

    /// The maps in calibrated log-odds, by output name.
    pub(super) fn evidence(self, entry: &NetworkEntry) -> Evidence {
        let maps = entry.outputs.iter().zip(self.maps);
        maps.map(|(output, map)| {
            (
                output.name.clone(),
                map.map(|logit| output.calibrate(logit)),
            )
        })
        .collect()
    }
}
