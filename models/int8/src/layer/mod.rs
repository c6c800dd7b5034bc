//! The stored operators. Their arithmetic is the file format, so it never changes.
//!
//! Tensors are signed bytes, channels last. What a byte stands for is the quantizer's business:
//! it folds every scale and zero point into the integers here.

mod filter;
mod window;

use std::fmt;

use anyhow::{Result, bail, ensure};

pub(crate) use filter::CheckedFilter;
pub use filter::{Filter, HEADROOM, Rescale};
pub(crate) use window::MAX_ELEMENTS;
pub use window::{Shape, Window};

/// What a tensor holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Element {
    /// Unsigned bytes of an image.
    Pixel,
    /// Signed bytes.
    Activation,
    /// The 32-bit sums of a convolution.
    Sum,
    /// `f32`, channels first, for tract's own operators.
    Float,
}

/// What a tensor holds, and its shape.
pub(crate) type Operand = (Element, Shape);

/// One channel of a weighted sum of two tensors, in units of 2^-[`Add::SHIFT`].
///
/// The result is rounded down and saturated to a byte.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Add {
    /// Of the first and the second input.
    pub multipliers: [i16; 2],
    /// Includes the half that rounds. The sum wraps.
    pub bias: i32,
}

impl Add {
    /// Fractional bits of the multipliers and the bias.
    pub const SHIFT: u32 = 12;

    /// The arithmetic that every kernel reproduces exactly.
    #[inline(always)]
    pub(crate) fn apply(self, first: i8, second: i8) -> i8 {
        let [a, b] = self.multipliers;
        let sum = i32::from(first) * i32::from(a) + i32::from(second) * i32::from(b);
        (sum.wrapping_add(self.bias) >> Self::SHIFT).clamp(-128, 127) as i8
    }
}

/// One operator of a stored graph.
///
/// ```
/// use fovea_int8::{Filter, Layer, Rescale, Window};
///
/// // The mean of a pixel's two channels.
/// let mean = Layer::Conv(Filter {
///     depthwise: false,
///     window: Window::POINT,
///     weights: vec![1, 1],
///     bias: vec![0],
///     rescale: vec![Rescale { shift: 0, multiplier: 1 << 14 }],
///     padding: Vec::new(),
/// });
/// assert_eq!(format!("{mean:?}"), "conv");
/// ```
#[derive(Clone, PartialEq)]
pub enum Layer {
    /// Subtracts 128 from an image's bytes.
    Center,
    /// A convolution, which also serves for dense layers and average pooling.
    Conv(Filter),
    /// Holds each channel between a low and a high value. This is all that remains of batch
    /// normalisation followed by ReLU once the linear part is folded into the next weights.
    Clamp(Vec<[i8; 2]>),
    /// The largest value under a window.
    MaxPool(Window),
    /// A weighted sum of two tensors.
    Add(Vec<Add>),
    /// The channels of one tensor followed by those of another.
    Concat,
    /// Multiplies each channel by a scale and adds an offset, giving `f32`, channels first.
    Dequantize(Vec<[f32; 2]>),
}

impl Layer {
    /// A short name for messages and profiles.
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Center => "center",
            Self::Conv(filter) if filter.depthwise => "depthwise",
            Self::Conv(_) => "conv",
            Self::Clamp(_) => "clamp",
            Self::MaxPool(_) => "max_pool",
            Self::Add(_) => "add",
            Self::Concat => "concat",
            Self::Dequantize(_) => "dequantize",
        }
    }

    /// The input pixels that one output pixel depends on.
    pub(crate) fn window(&self) -> Window {
        match self {
            Self::Conv(filter) => filter.window,
            Self::MaxPool(window) => *window,
            _ => Window::POINT,
        }
    }

    pub(crate) fn has_second_input(&self) -> bool {
        matches!(self, Self::Add(_) | Self::Concat)
    }

    /// What the layer makes of these inputs, or why it cannot take them.
    pub(crate) fn output(&self, inputs: &[Operand]) -> Result<Operand> {
        use Element::{Activation, Float, Pixel, Sum};
        inputs.iter().try_for_each(|(_, shape)| shape.check())?;
        let output = match (self, inputs) {
            (Self::Center, &[(Pixel, input)]) => (Activation, input),
            (Self::Conv(filter), &[(Activation, input)]) => (
                if filter.rescale.is_empty() {
                    Sum
                } else {
                    Activation
                },
                filter.output(input)?,
            ),
            (Self::Clamp(bounds), &[(Activation, input)]) if bounds.len() == input.channels => {
                ensure!(
                    bounds.iter().all(|[low, high]| low <= high),
                    "bounds are out of order"
                );
                (Activation, input)
            }
            (Self::MaxPool(window), &[(Activation, input)]) => (Activation, window.slide(input)?),
            (Self::Add(terms), &[(Activation, first), (Activation, second)])
                if first == second && terms.len() == first.channels =>
            {
                (Activation, first)
            }
            (Self::Concat, &[(Activation, first), (Activation, second)])
                if first == second.with_channels(first.channels) =>
            {
                (
                    Activation,
                    first.with_channels(first.channels + second.channels),
                )
            }
            (Self::Dequantize(affine), &[(Activation | Sum, input)])
                if affine.len() == input.channels =>
            {
                (Float, input)
            }
            _ => bail!("this {} layer cannot take {inputs:?}", self.name()),
        };
        output.1.check()?;
        Ok(output)
    }
}

/// Without the parameters, which would bury an error message.
impl fmt::Debug for Layer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.window() {
            Window::POINT => out.write_str(self.name()),
            Window {
                size: [rows, columns],
                stride,
                ..
            } => {
                write!(out, "{} {rows}x{columns}/{}", self.name(), stride[1])
            }
        }
    }
}
