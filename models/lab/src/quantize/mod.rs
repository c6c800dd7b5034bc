//! Turns a float network in ONNX into an int8 graph for `fovea-int8`.
//!
//! Everything up to the last convolution or dense layer becomes int8. What follows stays in
//! `f32` on tract's own operators.

mod backbone;
mod builder;
mod conv;
mod encoding;
mod inputs;
mod onnx;
mod operator;
mod rounding;
mod statistics;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use fovea_int8::Shape;
use indicatif::ProgressBar;
use tract_core::internal::*;
use tract_onnx::pb::ModelProto;

use backbone::Backbone;
use onnx::Onnx;

/// How the network's input is made from bytes: `(pixel - mean) / std`, for red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PixelScaling {
    /// In units of 0 to 255.
    pub mean: [f32; 3],
    /// In units of 0 to 255.
    pub std: [f32; 3],
}

impl PixelScaling {
    /// Channels-last bytes as the channels-first floats of one image.
    fn apply(&self, pixels: &[u8], shape: Shape) -> Result<TValue> {
        ensure!(
            pixels.len() == shape.pixels() * 3,
            "the network takes {}×{} RGB pixels, not {} bytes",
            shape.width,
            shape.height,
            pixels.len()
        );
        let plane = |channel: usize| {
            let bytes = pixels[channel..].iter().step_by(3);
            bytes.map(move |&byte| (f32::from(byte) - self.mean[channel]) / self.std[channel])
        };
        let values: Vec<f32> = (0..3).flat_map(plane).collect();
        Ok(Tensor::from_shape(&[1, 3, shape.height, shape.width], &values)?.into())
    }
}

/// A trained network before quantization.
pub struct FloatNetwork {
    onnx: Onnx,
    reference: Arc<TypedSimplePlan>,
    scaling: PixelScaling,
}

impl FloatNetwork {
    /// Reads a network whose one input is `f32` of `[1, 3, height, width]`.
    pub fn load(onnx: &Path, scaling: PixelScaling) -> Result<Self> {
        let load = || {
            let proto = tract_onnx::onnx().proto_model_for_path(onnx)?;
            Self::new(Onnx::new(proto, onnx.parent())?, scaling)
        };
        load().with_context(|| format!("cannot load {}", onnx.display()))
    }

    /// As [`Self::load`], for a network in memory.
    pub fn from_proto(proto: ModelProto, scaling: PixelScaling) -> Result<Self> {
        Self::new(Onnx::new(proto, None)?, scaling)
    }

    fn new(onnx: Onnx, scaling: PixelScaling) -> Result<Self> {
        ensure!(
            scaling.std.iter().all(|&std| std > 0.0),
            "each pixel std must be positive"
        );
        let outputs: Vec<&str> = onnx
            .graph()
            .output
            .iter()
            .map(|output| &*output.name)
            .collect();
        Ok(Self {
            reference: onnx.plan(&outputs)?,
            onnx,
            scaling,
        })
    }

    /// Height, width and channels of the image that it takes.
    pub fn input_shape(&self) -> [usize; 3] {
        [
            self.onnx.input.height,
            self.onnx.input.width,
            self.onnx.input.channels,
        ]
    }

    /// The outputs in `f32` throughout, for an image given row by row, channels last.
    pub fn run(&self, pixels: &[u8]) -> Result<Vec<Tensor>> {
        let outputs = self
            .reference
            .run(tvec![self.scaling.apply(pixels, self.onnx.input)?])?;
        Ok(outputs.into_iter().map(TValue::into_tensor).collect())
    }

    /// The int8 graph as an NNEF tar, fitted to images like those in `calibration`.
    pub fn quantize(&self, calibration: &[&[u8]], progress: &ProgressBar) -> Result<Vec<u8>> {
        ensure!(
            !calibration.is_empty(),
            "quantizing needs calibration images"
        );
        let onnx = self.onnx.with_pooling_first()?;
        let backbone = Backbone::new(&onnx)?;
        progress.set_position(0);
        progress.set_length((calibration.len() + backbone.nodes.len()) as u64);
        let observed = statistics::observe(&onnx, &backbone, &self.scaling, calibration, progress)?;
        let model = builder::build(
            &onnx,
            &backbone,
            &observed,
            &self.scaling,
            calibration,
            progress,
        )?;
        let tar = fovea_int8::write(&model)?;
        fovea_int8::Network::load(&tar).context("the quantized graph does not load")?;
        Ok(tar)
    }
}
