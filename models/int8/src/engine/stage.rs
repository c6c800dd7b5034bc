//! Turns a layer into the stages that compute it on one CPU.

use anyhow::{Result, bail};

use super::conv::Conv;
use super::depthwise::{Depthwise, Depthwise3x3};
use super::elementwise::{self, AddBlock};
use super::geometry::{Geometry, pitch};
use super::job::Job;
use crate::cpu::{CHANNEL_BLOCK, DEPTH_BLOCK, Isa, WithIsa};
use crate::{Cpu, Element, Filter, Layer, Shape, Window};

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

/// One kernel with its packed parameters.
pub(super) struct Stage {
    kernel: Kernel,
    pub(super) geometry: Geometry,
    /// Bytes from one pixel to the next in the ring that feeds this stage.
    pub(super) input_pitch: usize,
    /// One input pixel of padding, as stored.
    pub(super) padding: Vec<u8>,
}

impl Stage {
    fn new(kernel: Kernel, window: Window, input: Shape, output: Shape) -> Self {
        let input_pitch = pitch(Element::Activation, input.channels);
        Self {
            kernel,
            geometry: Geometry {
                window,
                input,
                output,
            },
            input_pitch,
            padding: Vec::new(),
        }
    }

    /// Brings a whole tensor into a ring.
    pub(super) fn copy(shape: Shape) -> Self {
        Self::new(Kernel::Copy { sign_flip: 0 }, Window::POINT, shape, shape)
    }

    pub(super) fn is_conv(&self) -> bool {
        matches!(self.kernel, Kernel::Conv(_))
    }

    /// Appends the stages of `layer`, whose shapes have been checked.
    pub(super) fn push(
        stages: &mut Vec<Self>,
        cpu: Cpu,
        layer: &Layer,
        input: Shape,
        output: Shape,
    ) -> Result<()> {
        let plain = |kernel| Self::new(kernel, layer.window(), input, output);
        let mut stage = match layer {
            // Taking 128 from an unsigned byte flips its top bit.
            Layer::Center => plain(Kernel::Copy {
                sign_flip: 0x80 ^ cpu.layout().sign_flip,
            }),
            Layer::Conv(filter) => return Self::push_conv(stages, cpu, filter, input, output),
            Layer::Clamp(bounds) => {
                let side = |side: usize| {
                    let mut bytes: Vec<u8> = bounds.iter().map(|b| cpu.encode(b[side])).collect();
                    bytes.resize(pitch(Element::Activation, bounds.len()), 0);
                    bytes
                };
                plain(Kernel::Clamp {
                    low: side(0),
                    high: side(1),
                })
            }
            Layer::MaxPool(_) => plain(Kernel::MaxPool),
            Layer::Add(terms) => plain(Kernel::Add(
                terms.chunks(CHANNEL_BLOCK).map(AddBlock::new).collect(),
            )),
            Layer::Concat => plain(Kernel::Concat),
            Layer::Dequantize(_) => bail!("dequantizing cannot be fused"),
        };
        if stage.geometry.window.is_padded() {
            stage.padding = vec![cpu.encode(i8::MIN); input.channels];
        }
        stage.follow(stages);
        Ok(())
    }

    fn push_conv(
        stages: &mut Vec<Self>,
        cpu: Cpu,
        filter: &Filter,
        input: Shape,
        output: Shape,
    ) -> Result<()> {
        filter.check_headroom()?;
        let window = filter.window;
        let reading = |kernel, window, output| Self {
            padding: filter
                .padding
                .iter()
                .map(|&value| cpu.encode(value))
                .collect(),
            ..Self::new(kernel, window, input, output)
        };
        if filter.depthwise {
            let (kernel, window) = match Depthwise3x3::new(cpu, filter) {
                Some((kernel, window)) => (Kernel::Depthwise3x3(kernel), window),
                None => (Kernel::Depthwise(Depthwise::new(filter)), window),
            };
            reading(kernel, window, output).follow(stages);
        } else if window.taps() == 1 || input.channels.is_multiple_of(DEPTH_BLOCK) {
            let conv = Conv::new(
                cpu,
                filter,
                window.size,
                pitch(Element::Activation, input.channels),
            );
            reading(Kernel::Conv(conv), window, output).follow(stages);
        } else {
            let patches = output.with_channels(window.taps() * input.channels);
            reading(Kernel::Im2col, window, patches).follow(stages);
            let conv = Kernel::Conv(Conv::new(cpu, filter, [1, 1], 0));
            let mut stage = Self::new(conv, Window::POINT, patches, output);
            // A block copied too far must not reach the next pixel.
            stage.input_pitch += CHANNEL_BLOCK;
            stages.push(stage);
        }
        Ok(())
    }

    /// Joins `stages`, after a copy if it would be first but can only read a ring.
    fn follow(mut self, stages: &mut Vec<Self>) {
        let reads_across_pixels = matches!(self.kernel, Kernel::Im2col | Kernel::Conv(_))
            && self.geometry.window.taps() > 1;
        if stages.is_empty() && (self.geometry.window.is_padded() || reads_across_pixels) {
            stages.push(Self::copy(self.geometry.input));
        }
        if let (
            Kernel::Im2col,
            Some(Self {
                kernel: Kernel::Copy { .. },
                ..
            }),
        ) = (&self.kernel, stages.last())
        {
            self.input_pitch = self.geometry.input.channels;
        }
        stages.push(self);
    }

    /// # Safety
    ///
    /// The stage was made for `cpu`, and the contract of [`Job`] holds.
    pub(super) unsafe fn run(&self, cpu: Cpu, job: &mut Job) {
        cpu.dispatch((self, job));
    }
}

/// Its conditions are those of [`Stage::run`].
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
        match kernel {
            Kernel::Conv(conv) => conv.run::<I>(geometry, job),
            Kernel::Depthwise3x3(depthwise) => depthwise.run::<I>(geometry, job),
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
