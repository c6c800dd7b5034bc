//! A stored graph, ready to run.

use std::panic::catch_unwind;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use tract_core::internal::*;

use super::fuse::fuse;
use super::fused::Shared;
use super::layer_op::operand_of;
use super::nnef;
use crate::layer::Element;
use crate::{Cpu, Shape};

/// A graph from image bytes to `f32` outputs, planned by tract.
///
/// It runs on the current rayon pool, and may be run from several threads at once.
///
/// ```
/// use fovea_int8::{Layer, LayerOp, Network};
/// use tract_core::prelude::*;
///
/// let mut model = TypedModel::default();
/// let pixels = model.add_source("pixels", u8::fact([1, 1, 2, 1]))?;
/// let bytes = model.wire_node("center", LayerOp::from(Layer::Center), &[pixels])?;
/// let halve = LayerOp::from(Layer::Dequantize(vec![[0.5, 0.0]]));
/// model.outputs = model.wire_node("halve", halve, &bytes)?.to_vec();
///
/// let network = Network::load(&fovea_int8::write(&model)?)?;
/// assert_eq!(network.run(&[0, 130])?, [tensor4(&[[[[-64f32, 1.0]]]])]);
/// # anyhow::Ok(())
/// ```
pub struct Network {
    plan: Arc<TypedSimplePlan>,
    input: Shape,
    shared: Arc<Shared>,
}

impl Network {
    /// Loads what [`write`](crate::write()) wrote, for the fastest kernels that this machine has.
    pub fn load(nnef_tar: &[u8]) -> TractResult<Self> {
        Self::load_for(nnef_tar, Cpu::best())
    }

    /// Loads what [`write`](crate::write()) wrote, for the given kernels.
    pub fn load_for(nnef_tar: &[u8], cpu: Cpu) -> TractResult<Self> {
        // tract's parser panics on a few malformed graphs.
        catch_unwind(|| Self::plan(&nnef::read(nnef_tar)?, cpu))
            .unwrap_or_else(|_| bail!("the graph is malformed"))
    }

    fn plan(stored: &TypedModel, cpu: Cpu) -> TractResult<Self> {
        ensure!(stored.inputs.len() == 1, "the graph must have one input");
        let (element, input) = operand_of(stored.input_fact(0)?)?;
        ensure!(
            element == Element::Pixel,
            "the graph's input must be unsigned bytes"
        );
        input.check()?;
        for &output in &stored.outputs {
            let datum = stored.outlet_fact(output)?.datum_type;
            ensure!(
                datum == DatumType::F32,
                "the graph's outputs must be f32, not {datum:?}"
            );
        }
        let shared = Arc::default();
        let model = fuse(stored, cpu, &shared)?.into_optimized()?;
        let options = RunOptions {
            skip_order_opt_ram: true,
            ..RunOptions::default()
        };
        Ok(Self {
            plan: TypedSimplePlan::build(model, &options)?.into(),
            input,
            shared,
        })
    }

    /// Height, width and channels of the image that it takes.
    pub fn input_shape(&self) -> [usize; 3] {
        [self.input.height, self.input.width, self.input.channels]
    }

    /// The graph's outputs, in order, for an image given row by row, channels last.
    pub fn run(&self, pixels: &[u8]) -> TractResult<Vec<Tensor>> {
        self.run_observed(pixels, |_, _| {})
    }

    /// Runs once and says how long each operator took.
    pub fn profile(&self, pixels: &[u8]) -> TractResult<Vec<(String, Duration)>> {
        let mut times = Vec::new();
        self.run_observed(pixels, |node, time| {
            times.push((node.op.name().into_owned(), time))
        })?;
        Ok(times)
    }

    /// Where the tensors kept for the next run are.
    #[cfg(test)]
    pub(crate) fn pooled_addresses(&self) -> std::collections::BTreeSet<*const u8> {
        self.shared
            .pool()
            .iter()
            .map(|tensor| tensor.as_bytes().as_ptr())
            .collect()
    }

    fn run_observed(
        &self,
        pixels: &[u8],
        mut observe: impl FnMut(&TypedNode, Duration) + Send,
    ) -> TractResult<Vec<Tensor>> {
        let Shape {
            height,
            width,
            channels,
        } = self.input;
        ensure!(
            pixels.len() == height * width * channels,
            "the network takes {height}×{width}×{channels} bytes, not {}",
            pixels.len()
        );
        let mut run = || {
            let mut input = self.shared.take(&[1, height, width, channels])?;
            input.as_bytes_mut().copy_from_slice(pixels);
            let outputs = self.plan.spawn()?.run_plan_with_eval(
                tvec![input.into()],
                |context, state, node, inputs| {
                    let start = Instant::now();
                    let outputs = tract_core::plan::eval(context, state, node, inputs);
                    observe(node, start.elapsed());
                    outputs
                },
            )?;
            Ok(outputs.into_iter().map(TValue::into_tensor).collect())
        };
        self.shared.running.fetch_add(1, Ordering::Relaxed);
        // Entering the pool once is far cheaper than handing it each operator from outside.
        let outputs = if rayon::current_num_threads() > 1 {
            rayon::scope(|_| run())
        } else {
            run()
        };
        self.shared.running.fetch_sub(1, Ordering::Relaxed);
        outputs
    }
}
