//! What each channel of the float network does on the calibration images.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use rayon::prelude::*;
use tract_core::prelude::*;

use super::PixelScaling;
use super::backbone::Backbone;
use super::onnx::Onnx;
use super::operator::Operator;

/// One channel, before its activation.
#[derive(Clone, Copy, Debug)]
pub(super) struct Observed {
    pub lowest: f32,
    pub highest: f32,
    /// How many values those are the extremes of.
    pub count: u64,
}

impl Observed {
    fn of(values: &[f32]) -> Self {
        let (lowest, highest) = values
            .iter()
            .fold((values[0], values[0]), |(low, high), &value| {
                (low.min(value), high.max(value))
            });
        Self {
            lowest,
            highest,
            count: values.len() as u64,
        }
    }

    fn merge(self, other: Self) -> Self {
        Self {
            lowest: self.lowest.min(other.lowest),
            highest: self.highest.max(other.highest),
            count: self.count + other.count,
        }
    }
}

/// The channels of each node that rounds its result, by the node's number.
pub(super) fn observe(
    onnx: &Onnx,
    backbone: &Backbone,
    scaling: &PixelScaling,
    images: &[&[u8]],
    progress: &ProgressBar,
) -> Result<HashMap<usize, Vec<Observed>>> {
    let nodes = backbone.nodes.iter().enumerate();
    let rounding =
        nodes.filter(|(_, node)| matches!(node.operator, Operator::Conv(_) | Operator::Add));
    let (numbers, tensors): (Vec<usize>, Vec<&str>) = rounding
        .map(|(number, node)| (number, &*node.tensor))
        .unzip();
    let plan = onnx.plan(&tensors)?;

    let channels_of = |(tensor, name): (&TValue, &&str)| {
        let values = tensor.try_as_plain_ram()?.as_slice::<f32>()?;
        ensure!(
            values
                .iter()
                .fold(true, |all, value| all & value.is_finite()),
            "{name} is not finite"
        );
        Ok(values
            .chunks(values.len() / tensor.shape()[1])
            .map(Observed::of)
            .collect())
    };
    let observe_image = |pixels: &&[u8]| {
        let outputs = plan.run(tvec![scaling.apply(pixels, onnx.input)?])?;
        progress.inc(1);
        outputs.iter().zip(&tensors).map(channels_of).collect()
    };
    let by_image: Vec<Vec<Vec<Observed>>> = images
        .par_iter()
        .map(observe_image)
        .collect::<Result<_>>()?;
    let merged = by_image.into_iter().reduce(|mut all, image| {
        for (all, &image) in all.iter_mut().flatten().zip(image.iter().flatten()) {
            *all = all.merge(image);
        }
        all
    });
    Ok(numbers
        .into_iter()
        .zip(merged.unwrap_or_default())
        .collect())
}
