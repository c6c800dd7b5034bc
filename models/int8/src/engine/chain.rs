//! Consecutive layers run a strip of rows at a time, so the tensors between them never exist.
//!
//! Each stage writes into a ring just tall enough for the next one's window. Threads take bands
//! of output rows, and recompute the few rows that their windows share.

use std::cell::RefCell;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::aligned::{Aligned, LINE};
use super::job::{Addresses, Plane};
use super::{Job, Stage};
use crate::cpu::CHANNEL_BLOCK;
use crate::layer::MAX_ELEMENTS;
use crate::{Cpu, Element, Layer, Shape};

/// What one thread's rings should fit in. Four of a Pi Zero 2 W's cores share 512 KB of cache.
const STRIP_BYTES: u64 = if cfg!(target_arch = "x86_64") {
    256 << 10
} else {
    80 << 10
};

/// Each strip reads all the weights again, which fewer pixels than this would not repay.
const MIN_STRIP_PIXELS: usize = 48;

thread_local! {
    static SCRATCH: RefCell<(Aligned, Addresses)> = RefCell::default();
}

/// The fewest bytes from one pixel to the next in a tensor that kernels read or write.
pub(crate) fn pitch(element: Element, channels: usize) -> usize {
    match element {
        Element::Pixel => channels,
        Element::Activation => channels.next_multiple_of(CHANNEL_BLOCK),
        Element::Sum | Element::Real => 4 * channels.next_multiple_of(CHANNEL_BLOCK),
    }
}

/// What a tensor holds, and its shape.
pub(crate) type Operand = (Element, Shape);

/// Where a chain reads.
pub(crate) enum Source<'a> {
    /// In a tensor of its own.
    Apart(&'a [u8]),
    /// In the first channels of the output, whose next channels it fills.
    Output,
}

/// Layers fused and packed for one CPU.
pub(crate) struct Chain {
    cpu: Cpu,
    stages: Vec<Stage>,
    pub input: Operand,
    pub second: Option<Operand>,
    pub output: Operand,
    /// Output rows in a strip.
    strip: usize,
}

/// The whole tensors of one run, which threads share.
struct Planes {
    input: Plane,
    second: Plane,
    output: Plane,
}

// SAFETY: threads write disjoint rows of `output`, in channels that no thread reads.
unsafe impl Sync for Planes {}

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
            output = layer.output(&inputs)?;
            Stage::push(&mut stages, cpu, layer, inputs[0].1, output.1)?;
        }
        ensure!(
            !stages.is_empty() && unused.is_none(),
            "the layers do not fit their inputs"
        );
        let mut chain = Self {
            cpu,
            stages,
            input,
            second,
            output,
            strip: 1,
        };
        let Shape { height, width, .. } = output.1;
        let fitting = (1..=height).take_while(|&rows| chain.scratch_bytes(rows) <= STRIP_BYTES);
        chain.strip = fitting
            .count()
            .max(MIN_STRIP_PIXELS.div_ceil(width))
            .min(height);
        ensure!(
            chain.scratch_bytes(chain.strip) <= MAX_ELEMENTS,
            "the layers are too large"
        );
        Ok(chain)
    }

    #[cfg(test)]
    pub fn with_strip(self, strip: usize) -> Self {
        Self { strip, ..self }
    }

    /// From the last ring to the first: the stage it feeds, its rows, and the bytes in a row.
    fn rings(&self, strip: usize) -> impl Iterator<Item = (&Stage, usize, u64)> {
        self.stages[1..].iter().rev().scan(strip, |rows, stage| {
            let window = &stage.window;
            *rows = ((*rows - 1) * window.stride[0] + window.size[0]).min(stage.input.height);
            let pixels = window.before[1] + stage.input.width + window.after[1];
            let bytes = pixels as u64 * stage.input_pitch as u64 + CHANNEL_BLOCK as u64;
            Some((stage, *rows, bytes.next_multiple_of(LINE as u64)))
        })
    }

    fn scratch_bytes(&self, strip: usize) -> u64 {
        let ring = |(stage, rows, bytes): (&Stage, usize, u64)| {
            (rows as u64 + u64::from(stage.window.is_padded())) * bytes
        };
        self.rings(strip).map(ring).sum()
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
            |bytes: &[u8], operand| plane(bytes.as_ptr().cast_mut(), bytes.len(), operand, 0);
        let (input, taken) = match source {
            Source::Apart(bytes) => (reading(bytes, self.input)?, 0),
            Source::Output => {
                let (from, to) = (self.input.1, self.output.1);
                ensure!(
                    from == to.with_channels(from.channels),
                    "cannot grow a tensor in place"
                );
                (
                    plane(start, len, self.input, 0)?,
                    pitch(self.input.0, from.channels),
                )
            }
        };
        let second = match self.second {
            Some(operand) => reading(second.context("the second input is missing")?, operand)?,
            None => input,
        };
        let planes = &Planes {
            input,
            second,
            output: plane(start, len, self.output, taken)?,
        };
        let height = self.output.1.height;
        let bands = bands.clamp(1, height);
        let band = |index: usize| {
            let rows = index * height / bands..(index + 1) * height / bands;
            // SAFETY: `plane` has checked each tensor's size, and the bands do not overlap.
            SCRATCH.with_borrow_mut(|scratch| unsafe { self.run_band(planes, rows, scratch) });
        };
        match bands {
            1 => band(0),
            _ => (0..bands).into_par_iter().for_each(band),
        }
        Ok(())
    }

    unsafe fn run_band(
        &self,
        planes: &Planes,
        rows: Range<usize>,
        scratch: &mut (Aligned, Addresses),
    ) {
        let (memory, addresses) = scratch;
        let strip = rows.len().div_ceil(rows.len().div_ceil(self.strip));
        let needed = self.scratch_bytes(strip) as usize;
        if memory.len() < needed {
            *memory = Aligned::zeroed(needed.max(STRIP_BYTES as usize));
        }
        let mut free = &mut memory[..];
        let mut steps = Vec::with_capacity(self.stages.len());
        let mut output = planes.output;
        for (stage, slots, row_bytes) in self.rings(strip) {
            let input = carve_ring(&mut free, stage, slots, row_bytes as usize);
            steps.push(Step {
                stage,
                input,
                output,
                rows: 0..0,
            });
            output = input.skip(stage.window.before[1] * input.pitch);
        }
        steps.push(Step {
            stage: &self.stages[0],
            input: planes.input,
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
                    let second = planes.second;
                    (self.cpu.run)(
                        stage,
                        &mut Job {
                            input,
                            second,
                            output,
                            rows,
                            addresses,
                        },
                    );
                }
            }
        }
    }
}

/// A stage's place in one band.
#[derive(Clone)]
struct Step<'a> {
    stage: &'a Stage,
    input: Plane,
    output: Plane,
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
        let window = &self.stage.window;
        let top = self.rows.start * window.stride[0];
        let bottom = (self.rows.end - 1) * window.stride[0] + window.size[0];
        let inside = |y: usize| {
            y.saturating_sub(window.before[0])
                .min(self.stage.input.height)
        };
        inside(top)..inside(bottom)
    }
}

/// A whole tensor, entered after the `taken` bytes of each pixel.
fn plane(start: *mut u8, len: usize, (element, shape): Operand, taken: usize) -> Result<Plane> {
    let stride = len / shape.pixels();
    ensure!(
        stride >= taken + pitch(element, shape.channels),
        "{len} bytes cannot hold {shape:?}"
    );
    let (row_bytes, height) = (stride * shape.width, shape.height);
    Ok(Plane {
        start,
        pitch: stride,
        row_bytes,
        slots: height,
        height,
    }
    .skip(taken))
}

/// Takes a ring from the front of `free` and writes its padding.
fn carve_ring(free: &mut &mut [u8], stage: &Stage, slots: usize, row_bytes: usize) -> Plane {
    let (window, pitch) = (&stage.window, stage.input_pitch);
    let bytes = (slots + usize::from(window.is_padded())) * row_bytes;
    let ring;
    (ring, *free) = std::mem::take(free).split_at_mut(bytes);
    if !stage.padding.is_empty() {
        let right = window.before[1] + stage.input.width;
        for (slot, row) in ring.chunks_exact_mut(row_bytes).enumerate() {
            let left = if slot == slots {
                right
            } else {
                window.before[1]
            };
            for x in (0..left).chain(right..right + window.after[1]) {
                row[x * pitch..][..stage.padding.len()].copy_from_slice(&stage.padding);
            }
        }
    }
    Plane {
        start: ring.as_mut_ptr(),
        pitch,
        row_bytes,
        slots,
        height: stage.input.height,
    }
}
