//! Consecutive stages run a strip of rows at a time, so the tensors between them never exist.
//!
//! Each stage writes into a ring just tall enough for the next one's window. Threads take bands
//! of output rows, and recompute the few rows that their windows share.

#![expect(unsafe_code)]

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::aligned::{Aligned, LINE};
use super::job::{Indirection, Job, View};
use super::stage::Stage;
use crate::Shape;
use crate::cpu::CHANNEL_BLOCK;
use crate::layer::MAX_ELEMENTS;

/// What one thread's rings should fit in. Four of a Pi Zero 2 W's cores share 512 KB of cache.
const STRIP_BYTES: u64 = if cfg!(target_arch = "x86_64") {
    256 << 10
} else {
    80 << 10
};

/// Each strip reads all the weights again, which fewer pixels than this would not repay.
const MIN_STRIP_PIXELS: usize = 48;

thread_local! {
    static SCRATCH: RefCell<(Aligned, Indirection)> = RefCell::default();
}

/// The whole tensors of one pipeline, which threads share.
#[derive(Clone, Copy)]
pub(super) struct Views {
    pub input: View,
    pub second: View,
    pub output: View,
}

// SAFETY: a view is only addresses. `Pipeline::run`, which shares them, gives each thread its own
// rows of `output`.
unsafe impl Sync for Views {}

/// Stages from one whole tensor to the next.
pub(super) struct Pipeline {
    stages: Vec<Arc<Stage>>,
    output: Shape,
    /// Output rows in a strip.
    strip: usize,
}

impl Pipeline {
    /// Refuses stages that do not lead from a whole tensor, through one another, to a whole tensor.
    pub fn new(stages: Vec<Arc<Stage>>) -> Result<Self> {
        let (first, last) = stages
            .first()
            .zip(stages.last())
            .context("there are no layers")?;
        ensure!(
            !first.reads_only_rings()
                && !last.is_im2col()
                && stages
                    .array_windows()
                    .all(|[stage, next]| stage.can_feed(next)),
            "the stages do not fit one another"
        );
        let output = last.geometry().output;
        let mut pipeline = Self {
            stages,
            output,
            strip: 1,
        };
        let fitting =
            (1..=output.height).take_while(|&rows| pipeline.scratch_bytes(rows) <= STRIP_BYTES);
        pipeline.strip = fitting
            .count()
            .max(MIN_STRIP_PIXELS.div_ceil(output.width))
            .min(output.height);
        ensure!(
            pipeline.scratch_bytes(pipeline.strip) <= MAX_ELEMENTS,
            "the layers are too large"
        );
        Ok(pipeline)
    }

    #[cfg(test)]
    pub fn set_strip(&mut self, strip: usize) {
        assert!(self.scratch_bytes(strip) <= MAX_ELEMENTS);
        self.strip = strip;
    }

    /// From the last ring to the first: the stage it feeds, its rows, and the bytes in a row.
    fn rings(&self, strip: usize) -> impl Iterator<Item = (&Stage, usize, u64)> {
        self.stages[1..].iter().rev().scan(strip, |rows, stage| {
            let window = &stage.geometry().window;
            *rows = ((*rows - 1) * window.stride[0] + window.size[0])
                .min(stage.geometry().input.height);
            let pixels = window.before[1] + stage.geometry().input.width + window.after[1];
            let bytes = pixels as u64 * stage.input_pitch() as u64 + CHANNEL_BLOCK as u64;
            Some((&**stage, *rows, bytes.next_multiple_of(LINE as u64)))
        })
    }

    fn scratch_bytes(&self, strip: usize) -> u64 {
        let ring = |(stage, rows, bytes): (&Stage, usize, u64)| {
            (rows as u64 + u64::from(stage.geometry().window.is_padded())) * bytes
        };
        self.rings(strip).map(ring).sum()
    }

    /// # Safety
    ///
    /// The views hold the first stage's input, the second input of any stage that has one, and
    /// the last stage's output: whole tensors, with the room that a [`Job`] needs. No byte of the
    /// output is part of an input, or in use elsewhere.
    pub unsafe fn run(&self, views: &Views, bands: usize) {
        let height = self.output.height;
        let bands = bands.clamp(1, height);
        let band = |index: usize| {
            let rows = index * height / bands..(index + 1) * height / bands;
            // SAFETY: the caller's promise, and bands are disjoint rows of the output.
            SCRATCH.with_borrow_mut(|scratch| unsafe { self.run_band(views, rows, scratch) });
        };
        match bands {
            1 => band(0),
            _ => (0..bands).into_par_iter().for_each(band),
        }
    }

    /// # Safety
    ///
    /// As for [`Self::run`], for these `rows` of the output, which lie within it.
    unsafe fn run_band(
        &self,
        views: &Views,
        rows: Range<usize>,
        scratch: &mut (Aligned, Indirection),
    ) {
        let (memory, indirection) = scratch;
        let strip = rows.len().div_ceil(rows.len().div_ceil(self.strip));
        memory.grow_to(self.scratch_bytes(strip).max(STRIP_BYTES) as usize);
        let mut free = &mut memory[..];
        let mut steps = Vec::with_capacity(self.stages.len());
        let mut output = views.output;
        for (stage, slots, row_bytes) in self.rings(strip) {
            let input = allocate_ring(&mut free, stage, slots, row_bytes as usize);
            steps.push(Step {
                stage,
                input,
                output,
                rows: 0..0,
            });
            output = input.skip(stage.geometry().window.before[1] * input.pitch);
        }
        steps.push(Step {
            stage: &self.stages[0],
            input: views.input,
            output,
            rows: 0..0,
        });

        for start in rows.clone().step_by(strip) {
            let mut wanted = start..rows.end.min(start + strip);
            for step in &mut steps {
                wanted = step.advance(wanted);
            }
            for Step {
                stage,
                input,
                output,
                rows,
            } in steps.iter().rev().cloned()
            {
                if !rows.is_empty() {
                    let second = views.second;
                    // SAFETY: `new` has checked that the stages fit their rings and the views.
                    // `advance` had the previous stage make the rows under the window, and `rings`
                    // gave room for them all.
                    unsafe {
                        stage.run(&mut Job {
                            input,
                            second,
                            output,
                            rows,
                            indirection,
                        })
                    };
                }
            }
        }
    }
}

/// A stage's place in one band.
#[derive(Clone)]
struct Step<'a> {
    stage: &'a Stage,
    input: View,
    output: View,
    /// The rows that it makes for the current strip.
    rows: Range<usize>,
}

impl Step<'_> {
    /// Takes on those of the `wanted` rows that it has not made yet, and says which it must read.
    fn advance(&mut self, wanted: Range<usize>) -> Range<usize> {
        self.rows = wanted.start.max(self.rows.end)..wanted.end.max(self.rows.end);
        if self.rows.is_empty() {
            return 0..0;
        }
        let window = &self.stage.geometry().window;
        let top = self.rows.start * window.stride[0];
        let bottom = (self.rows.end - 1) * window.stride[0] + window.size[0];
        let inside = |y: usize| {
            y.saturating_sub(window.before[0])
                .min(self.stage.geometry().input.height)
        };
        inside(top)..inside(bottom)
    }
}

/// Takes a ring from the front of `free` and writes its padding.
fn allocate_ring(free: &mut &mut [u8], stage: &Stage, slots: usize, row_bytes: usize) -> View {
    let (window, pitch) = (&stage.geometry().window, stage.input_pitch());
    let bytes = (slots + usize::from(window.is_padded())) * row_bytes;
    let ring;
    (ring, *free) = std::mem::take(free).split_at_mut(bytes);
    if !stage.padding().is_empty() {
        let right = window.before[1] + stage.geometry().input.width;
        for (slot, row) in ring.chunks_exact_mut(row_bytes).enumerate() {
            let left = if slot == slots {
                right
            } else {
                window.before[1]
            };
            for x in (0..left).chain(right..right + window.after[1]) {
                row[x * pitch..][..stage.padding().len()].copy_from_slice(stage.padding());
            }
        }
    }
    View {
        start: ring.as_mut_ptr(),
        pitch,
        row_bytes,
        slots,
        height: stage.geometry().input.height,
    }
}
