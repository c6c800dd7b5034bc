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
    pub mean: f64,
}

impl Observed {
    fn of(values: &[f32]) -> Self {
        // Separate lanes let the compiler vectorise what would be one long dependency.
        const LANES: usize = 16;
        let (mut lowest, mut highest, mut sum) =
            ([values[0]; LANES], [values[0]; LANES], [0f32; LANES]);
        let mut take = |chunk: &[f32]| {
            for (lane, &value) in chunk.iter().enumerate() {
                lowest[lane] = if value < lowest[lane] {
                    value
                } else {
                    lowest[lane]
                };
                highest[lane] = if value > highest[lane] {
                    value
                } else {
                    highest[lane]
                };
                sum[lane] += value;
            }
        };
        let (chunks, rest) = values.as_chunks::<LANES>();
        chunks.iter().for_each(|chunk| take(chunk));
        take(rest);
        Self {
            lowest: lowest.into_iter().fold(values[0], f32::min),
            highest: highest.into_iter().fold(values[0], f32::max),
            mean: sum.into_iter().map(f64::from).sum::<f64>() / values.len() as f64,
        }
    }

    fn across(images: impl ExactSizeIterator<Item = Self>) -> Self {
        let share = 1.0 / images.len() as f64;
        let none = Self {
            lowest: f32::INFINITY,
            highest: f32::NEG_INFINITY,
            mean: 0.0,
        };
        images.fold(none, |all, image| Self {
            lowest: all.lowest.min(image.lowest),
            highest: all.highest.max(image.highest),
            mean: all.mean + image.mean * share,
        })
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

    let channels_of = |tensor: &TValue| {
        let values = tensor.try_as_plain_ram()?.as_slice::<f32>()?;
        Ok(values
            .chunks(values.len() / tensor.shape()[1])
            .map(Observed::of)
            .collect())
    };
    let observe_image = |pixels: &&[u8]| {
        let outputs = plan.run(tvec![scaling.apply(pixels, onnx.input)?])?;
        progress.inc(1);
        outputs.iter().map(channels_of).collect()
    };
    let by_image: Vec<Vec<Vec<Observed>>> = images
        .par_iter()
        .map(observe_image)
        .collect::<Result<_>>()?;

    let mut by_node = HashMap::new();
    for (slot, number) in numbers.into_iter().enumerate() {
        let channel =
            |channel: usize| Observed::across(by_image.iter().map(|image| image[slot][channel]));
        let channels: Vec<_> = (0..by_image[0][slot].len()).map(channel).collect();
        ensure!(
            channels.iter().all(|channel| channel.mean.is_finite()),
            "{} is not finite",
            tensors[slot]
        );
        by_node.insert(number, channels);
    }
    Ok(by_node)
}
