//! Layers fused and packed for one CPU, behind an interface that checks every size.

#![expect(unsafe_code)]

use std::cell::Cell;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::aligned::Aligned;
use super::geometry::pitch;
use super::job::View;
use super::pipeline::{Pipeline, Views};
use super::stage::Stage;
use crate::layer::{Element, Operand};
use crate::{Cpu, Layer, Shape};

/// Threads recompute at most one row in this many. Beyond that the chain is split in two.
const ROWS_PER_RECOMPUTED_ROW: usize = 8;

thread_local! {
    /// The tensor at a split. Taken out while in use, as a waiting thread may start another run.
    static INTERMEDIATE: Cell<Aligned> = Cell::default();
}

/// Where a chain reads.
pub(crate) enum Source<'a> {
    /// In a tensor of its own.
    Separate(&'a [u8]),
    /// In the first channels of the output, whose next channels it fills.
    InPlace,
}

/// Layers that run as one.
pub(crate) struct Chain {
    whole: Pipeline,
    split: Option<Split>,
    input: Operand,
    second: Option<Operand>,
    output: Operand,
}

/// The same stages in two pipelines, split where a window overlaps the rows of a convolution.
/// That suits tensors with few rows to a thread, which are small enough to stay in the cache.
struct Split {
    before: Pipeline,
    after: Pipeline,
    tensor: Shape,
    /// Rows that two neighbouring bands both need.
    overlap: usize,
}

impl Split {
    fn find(stages: &[Arc<Stage>]) -> Option<Self> {
        let overlap = |stage: &Stage| {
            stage.geometry().window.size[0].saturating_sub(stage.geometry().window.stride[0])
        };
        let at = 1 + stages
            .windows(2)
            .position(|pair| pair[0].is_conv() && overlap(&pair[1]) > 0)?;
        let (before, after) = stages.split_at(at);
        let tensor = after[0].geometry().input;
        let after = [&[Arc::new(after[0].copy_of_input())], after].concat();
        Some(Self {
            before: Pipeline::new(before.to_vec()).ok()?,
            overlap: overlap(&after[1]),
            after: Pipeline::new(after).ok()?,
            tensor,
        })
    }

    fn is_worthwhile(&self, bands: usize) -> bool {
        self.overlap * bands.saturating_sub(1) > self.tensor.height / ROWS_PER_RECOMPUTED_ROW
    }

    /// # Safety
    ///
    /// As for [`Pipeline::run`] on the whole chain.
    unsafe fn run(&self, views: &Views, bands: usize) -> Result<()> {
        let len = self.tensor.pixels() * pitch(Element::Activation, self.tensor.channels);
        let mut memory = INTERMEDIATE.take();
        memory.grow_to(len);
        let between = view(
            memory.as_mut_ptr(),
            len,
            (Element::Activation, self.tensor),
            0,
        )?;
        // SAFETY: the caller's views, with a tensor between them that `view` has checked and that
        // no other run holds.
        unsafe {
            self.before.run(
                &Views {
                    output: between,
                    ..*views
                },
                bands,
            );
            self.after.run(
                &Views {
                    input: between,
                    ..*views
                },
                bands,
            );
        }
        INTERMEDIATE.set(memory);
        Ok(())
    }
}

impl Chain {
    /// Fuses `layers`, of which at most one takes the `second` input.
    pub fn new(
        cpu: Cpu,
        layers: &[&Layer],
        input: Operand,
        second: Option<Operand>,
    ) -> Result<Self> {
        let (mut stages, mut output, mut unused) = (Vec::new(), input, second);
        for layer in layers {
            let mut inputs = vec![output];
            if layer.has_second_input() {
                inputs.extend(unused.take());
            }
            output = Stage::push(&mut stages, cpu, layer, &inputs)?;
        }
        ensure!(unused.is_none(), "the layers do not fit their inputs");
        let stages: Vec<_> = stages.into_iter().map(Arc::new).collect();
        let split = Split::find(&stages);
        Ok(Self {
            whole: Pipeline::new(stages)?,
            split,
            input,
            second,
            output,
        })
    }

    pub fn output_shape(&self) -> Shape {
        self.output.1
    }

    #[cfg(test)]
    pub fn with_strip(mut self, strip: usize) -> Self {
        self.whole.set_strip(strip);
        self
    }

    /// Computes the output in `bands` parallel parts. Each tensor's pitch follows from its length.
    pub fn run(
        &self,
        source: Source,
        second: Option<&[u8]>,
        output: &mut [u8],
        bands: usize,
    ) -> Result<()> {
        let (start, len) = (output.as_mut_ptr(), output.len());
        let reading =
            |bytes: &[u8], operand| view(bytes.as_ptr().cast_mut(), bytes.len(), operand, 0);
        let (input, taken) = match source {
            Source::Separate(bytes) => (reading(bytes, self.input)?, 0),
            Source::InPlace => {
                let (from, to) = (self.input.1, self.output.1);
                ensure!(
                    from == to.with_channels(from.channels),
                    "cannot grow a tensor in place"
                );
                (
                    view(start, len, self.input, 0)?,
                    pitch(self.input.0, from.channels),
                )
            }
        };
        let second = match self.second {
            Some(operand) => reading(second.context("the second input is missing")?, operand)?,
            None => input,
        };
        let views = &Views {
            input,
            second,
            output: view(start, len, self.output, taken)?,
        };
        // SAFETY: `new` made the stages for these operands, and `view` has checked each tensor's
        // size. `output` is borrowed mutably, and in place it starts after the input's channels.
        unsafe {
            match self
                .split
                .as_ref()
                .filter(|split| split.is_worthwhile(bands))
            {
                Some(split) => split.run(views, bands)?,
                None => self.whole.run(views, bands),
            }
        }
        Ok(())
    }
}

/// A whole tensor, entered after the `taken` bytes of each pixel.
fn view(start: *mut u8, len: usize, (element, shape): Operand, taken: usize) -> Result<View> {
    let stride = len / shape.pixels();
    ensure!(
        stride >= taken + pitch(element, shape.channels),
        "{len} bytes cannot hold {shape:?}"
    );
    let (row_bytes, height) = (stride * shape.width, shape.height);
    Ok(View {
        start,
        pitch: stride,
        row_bytes,
        slots: height,
        height,
    }
    .skip(taken))
}
