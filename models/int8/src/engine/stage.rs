//! Turns a layer into the stages that compute it on one CPU.

#![expect(unsafe_code)]

use anyhow::{Result, bail};

use super::conv::Conv;
use super::depthwise::{Depthwise, Depthwise3x3};
use super::elementwise::{self, AddBlock};
use super::geometry::{Geometry, pitch};
use super::job::Job;
use crate::cpu::{CHANNEL_BLOCK, Isa, WithIsa};
use crate::layer::{CheckedFilter, Element, Operand};
use crate::{Cpu, Layer, Window};

enum Kernel {
    Copy { sign_flip: u8 },
    Im2col,
    Conv(Conv),
    Depthwise3x3(Depthwise3x3),
    Depthwise(Depthwise),
    Clamp { low: Vec<u8>, high: Vec<u8> },
    MaxPool,
    Add(Vec<AddBlock>),
    Concat,
}

/// One kernel with its packed parameters, which fit its geometry and its CPU.
pub(super) struct Stage {
    cpu: Cpu,
    kernel: Kernel,
    geometry: Geometry,
    input_pitch: usize,
    padding: Vec<u8>,
}

impl Stage {
    /// Checks `layer` against its inputs, appends its stages, and says what it makes.
    pub fn push(
        stages: &mut Vec<Self>,
        cpu: Cpu,
        layer: &Layer,
        inputs: &[Operand],
    ) -> Result<Operand> {
        let (element, output) = layer.output(inputs)?;
        let (window, input) = (layer.window(), inputs[0].1);
        let padding = match layer {
            Layer::Conv(filter) => filter
                .padding
                .iter()
                .map(|&value| cpu.encode(value))
                .collect(),
            _ if window.is_padded() => vec![cpu.encode(i8::MIN); input.channels],
            _ => Vec::new(),
        };
        let mut geometry = Geometry {
            window,
            input,
            output,
        };
        let mut after_im2col = None;
        let kernel = match layer {
            // Taking 128 from an unsigned byte flips its top bit.
            Layer::Center => Kernel::Copy {
                sign_flip: 0x80 ^ cpu.layout().sign_flip,
            },
            Layer::Conv(filter) => {
                let filter = &CheckedFilter::new(filter, input)?;
                if let Some(depthwise) = Depthwise3x3::new(cpu, filter) {
                    geometry = depthwise.geometry();
                    Kernel::Depthwise3x3(depthwise)
                } else if let Some(depthwise) = Depthwise::new(filter) {
                    Kernel::Depthwise(depthwise)
                } else if Conv::needs_im2col(filter) {
                    let conv = after_im2col.insert(Conv::new(cpu, filter)?);
                    geometry.output = conv.geometry().input;
                    Kernel::Im2col
                } else {
                    Kernel::Conv(Conv::new(cpu, filter)?)
                }
            }
            Layer::Clamp(bounds) => {
                let [low, high] = [0, 1].map(|side| {
                    let mut bytes: Vec<u8> = bounds.iter().map(|b| cpu.encode(b[side])).collect();
                    bytes.resize(pitch(Element::Activation, bounds.len()), 0);
                    bytes
                });
                Kernel::Clamp { low, high }
            }
            Layer::MaxPool(_) => Kernel::MaxPool,
            Layer::Add(terms) => {
                Kernel::Add(terms.chunks(CHANNEL_BLOCK).map(AddBlock::new).collect())
            }
            Layer::Concat => Kernel::Concat,
            Layer::Dequantize(_) => bail!("dequantizing cannot be fused"),
        };
        let input_pitch = pitch(Element::Activation, input.channels);
        let mut stage = Self {
            cpu,
            kernel,
            geometry,
            input_pitch,
            padding,
        };
        if stages.is_empty() && stage.reads_only_rings() {
            stages.push(stage.copy_of_input());
        }
        // A copy can leave no gaps between pixels, so that im2col takes a window's row at once.
        if stage.is_im2col()
            && stages
                .last()
                .is_some_and(|last| matches!(last.kernel, Kernel::Copy { .. }))
        {
            stage.input_pitch = input.channels;
        }
        stages.push(stage);
        stages.extend(after_im2col.map(|conv| Self {
            cpu,
            geometry: conv.geometry(),
            // A block copied too far must not reach the next pixel.
            input_pitch: pitch(Element::Activation, geometry.output.channels) + CHANNEL_BLOCK,
            kernel: Kernel::Conv(conv),
            padding: Vec::new(),
        }));
        Ok((element, output))
    }

    /// A stage that brings this one's input from a whole tensor into a ring.
    pub fn copy_of_input(&self) -> Self {
        let input = self.geometry.input;
        Self {
            cpu: self.cpu,
            kernel: Kernel::Copy { sign_flip: 0 },
            geometry: Geometry {
                window: Window::POINT,
                input,
                output: input,
            },
            input_pitch: pitch(Element::Activation, input.channels),
            padding: Vec::new(),
        }
    }

    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    /// Bytes from one pixel to the next in the ring that feeds this stage.
    pub fn input_pitch(&self) -> usize {
        self.input_pitch
    }

    /// One input pixel of padding, as held in memory. Empty if any value will do.
    pub fn padding(&self) -> &[u8] {
        &self.padding
    }

    pub fn is_conv(&self) -> bool {
        matches!(self.kernel, Kernel::Conv(_))
    }

    pub fn is_im2col(&self) -> bool {
        matches!(self.kernel, Kernel::Im2col)
    }

    /// Whether it needs a ring's padding, pitch or spare bytes.
    pub fn reads_only_rings(&self) -> bool {
        let window = &self.geometry.window;
        window.is_padded() || ((self.is_im2col() || self.is_conv()) && window.taps() > 1)
    }

    /// Whether the ring of `next` has the shape and the room for what this stage writes.
    pub fn can_feed(&self, next: &Self) -> bool {
        let channels = self.geometry.output.channels;
        let written = match &self.kernel {
            Kernel::Copy { .. } => channels,
            Kernel::Im2col => channels + CHANNEL_BLOCK,
            Kernel::Conv(conv) if conv.outputs_sums() => pitch(Element::Sum, channels),
            _ => pitch(Element::Activation, channels),
        };
        self.geometry.output == next.geometry.input && written <= next.input_pitch
    }

    /// # Safety
    ///
    /// `job` is valid for the stage's geometry. If the stage [reads only
    /// rings](Self::reads_only_rings), the input is one, of [`Self::input_pitch`]. The output of
    /// im2col is the ring of a stage that it [can feed](Self::can_feed).
    pub unsafe fn run(&self, job: &mut Job) {
        // SAFETY: the caller's promise, and this is the stage's own CPU.
        unsafe { self.cpu.dispatch((self, job)) }
    }
}

/// Its conditions are those of [`Stage::run`], and that the stage was made for `I`.
impl WithIsa for (&Stage, &mut Job<'_>) {
    #[inline(never)]
    unsafe fn call<I: Isa>(self) {
        let (
            Stage {
                kernel, geometry, ..
            },
            job,
        ) = self;
        macro_rules! with_features {
            ($work:expr) => {
                I::with_features(
                    #[inline(always)]
                    || $work,
                )
            };
        }
        // SAFETY: `push` fitted each kernel's parameters to the geometry and to `I`, and chose the
        // pitch that it needs in a ring. The rest is the caller's promise.
        unsafe {
            match kernel {
                Kernel::Conv(conv) => conv.run::<I>(job),
                Kernel::Depthwise3x3(depthwise) => depthwise.run::<I>(job),
                Kernel::Depthwise(depthwise) => with_features!(depthwise.run::<I>(geometry, job)),
                Kernel::Copy { sign_flip } => {
                    with_features!(elementwise::copy(geometry, job, *sign_flip))
                }
                Kernel::Im2col => with_features!(elementwise::im2col(geometry, job)),
                Kernel::Clamp { low, high } => {
                    with_features!(elementwise::clamp::<I>(geometry, job, low, high))
                }
                Kernel::MaxPool => with_features!(elementwise::max_pool::<I>(geometry, job)),
                Kernel::Add(blocks) => with_features!(elementwise::add::<I>(geometry, job, blocks)),
                Kernel::Concat => with_features!(elementwise::concat(geometry, job)),
            }
        }
    }
}
