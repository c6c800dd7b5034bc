//! Turns a float network in ONNX into an int8 graph for `fovea-int8`.
//!
//! Everything up to the last convolution or dense layer becomes int8. What follows stays in
//! `f32` on tract's own operators.

mod attribute;
mod backbone;
mod builder;
mod ceil_mode;
mod classifier;
mod conv;
mod encoding;
mod inputs;
mod layout;
mod onnx;
mod operator;
mod padding;
mod rewrite;
mod rounding;
mod size;
mod statistics;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use fovea_int8::Shape;
use indicatif::ProgressBar;
use tract_core::internal::*;
use tract_onnx::pb::ModelProto;

use backbone::Backbone;
pub use classifier::Conventions;
pub use classifier::LEAST_PROBABILITY;
use onnx::Onnx;
pub(crate) use rounding::round_pointwise;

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

/// The same function without the transposes and pads that exporters put between layers.
fn plain(onnx: &Onnx) -> Result<Onnx> {
    padding::folded(&ceil_mode::as_padding(layout::channels_first(onnx)?)?)
}

/// A trained network before quantization.
pub struct FloatNetwork {
    onnx: Onnx,
    reference: Arc<TypedSimplePlan>,
    scaling: PixelScaling,
}

impl FloatNetwork {
    /// Reads a network whose one input is an `f32` RGB picture, with its channels first or last.
    pub fn load(onnx: &Path, scaling: PixelScaling) -> Result<Self> {
        Self::load_as(onnx, scaling, None, Ok)
    }

    /// As [`Self::load`], for anyone's classifier. Its one output is then each class's log-odds.
    pub fn load_classifier(
        onnx: &Path,
        scaling: PixelScaling,
        conventions: Conventions,
    ) -> Result<Self> {
        Self::load_as(onnx, scaling, conventions.size, |onnx| {
            let onnx = classifier::with_log_odds(&onnx, conventions)?;
            if conventions.takes_bgr {
                classifier::with_channels_reversed(&plain(&onnx)?)
            } else {
                Ok(onnx)
            }
        })
    }

    fn load_as(
        onnx: &Path,
        scaling: PixelScaling,
        size: Option<u16>,
        change: impl Fn(Onnx) -> Result<Onnx>,
    ) -> Result<Self> {
        let load = || {
            let mut proto = tract_onnx::onnx().proto_model_for_path(onnx)?;
            size::fix(&mut proto, size)?;
            Self::new(change(Onnx::new(proto, onnx.parent())?)?, scaling)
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

    /// Names the first operator that [`Self::quantize`] could not handle, without any images.
    pub fn check(&self) -> Result<()> {
        Backbone::new(&plain(&self.onnx)?).map(drop)
    }

    /// The int8 graph as an NNEF tar, fitted to images like those in `calibration`.
    pub fn quantize(&self, calibration: &[&[u8]], progress: &ProgressBar) -> Result<Vec<u8>> {
        ensure!(
            !calibration.is_empty(),
            "quantizing needs calibration images"
        );
        let onnx = plain(&self.onnx)?.with_pooling_first()?;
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
