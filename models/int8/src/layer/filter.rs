//! The parameters of convolutions, and the rule that lets their sums start in 16 bits.

use std::ops::Deref;

use anyhow::{Result, ensure};

use super::{Shape, Window};

/// The most that the magnitudes of weights sharing a [`Filter::partial_sum`] may add up to.
///
/// Inputs are at least -128, so such a sum fits 16 bits, and ARMv8.0 widens once for every four
/// multiplications instead of every two. Trained weights seldom come near the limit.
pub const HEADROOM: u32 = 255;

/// Turns one channel's 32-bit sum into 8 bits:
/// `sat8((sat16(sum >> shift) × multiplier + 2¹⁴) >> 15)`.
///
/// Zero points are folded into the bias, and ReLU into the saturation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rescale {
    /// Low bits dropped before the sum is saturated to 16 bits; under 32.
    pub shift: u8,
    /// In units of 2⁻¹⁵; not negative.
    pub multiplier: i16,
}

impl Rescale {
    /// The arithmetic that every kernel reproduces exactly.
    #[inline(always)]
    pub(crate) fn apply(self, sum: i32) -> i8 {
        let short = (sum >> self.shift).clamp(i16::MIN.into(), i16::MAX.into());
        ((short * i32::from(self.multiplier) + (1 << 14)) >> 15).clamp(-128, 127) as i8
    }
}

/// A convolution.
#[derive(Clone, PartialEq, Eq)]
pub struct Filter {
    /// Whether each output channel reads only the input channel of the same number.
    pub depthwise: bool,
    /// Where it reads.
    pub window: Window,
    /// By output channel, row, column and, unless depthwise, input channel.
    pub weights: Vec<i8>,
    /// What each output channel's sum starts from. Sums wrap.
    pub bias: Vec<i32>,
    /// One for each output channel, or none to give out the 32-bit sums.
    pub rescale: Vec<Rescale>,
    /// The value of each input channel outside the tensor; empty if the window is not padded.
    pub padding: Vec<i8>,
}

impl Filter {
    /// Which partial sum the weight at `index` of an output channel belongs to, if
    /// [`HEADROOM`] binds it: the even or the odd places of a run of eight weights, or a column
    /// of a depthwise window of at most 3×3.
    ///
    /// ```
    /// use fovea_int8::{Filter, Window};
    ///
    /// let sums = [0, 1, 2, 8].map(|index| Filter::partial_sum(false, &Window::POINT, index));
    /// assert_eq!(sums, [0, 1, 0, 2].map(Some));
    /// ```
    pub fn partial_sum(depthwise: bool, window: &Window, index: usize) -> Option<usize> {
        if depthwise {
            (window.size[0].max(window.size[1]) <= 3).then(|| index % window.size[1])
        } else {
            Some(index / 8 * 2 + index % 2)
        }
    }

    /// The weights of each output channel.
    pub(crate) fn rows(&self) -> std::slice::ChunksExact<'_, i8> {
        self.weights
            .chunks_exact(self.weights.len() / self.bias.len())
    }

    pub(super) fn output(&self, input: Shape) -> Result<Shape> {
        let output = self.window.slide(input)?.with_channels(self.bias.len());
        output.check()?;
        let depth = if self.depthwise { 1 } else { input.channels };
        ensure!(
            self.weights.len() as u64
                == self.window.taps() as u64 * (depth * output.channels) as u64,
            "{} weights do not fit {} input and {} output channels",
            self.weights.len(),
            input.channels,
            output.channels
        );
        ensure!(
            !self.depthwise || output.channels == input.channels,
            "a depthwise convolution cannot change the number of channels"
        );
        ensure!(
            self.rescale.len() == output.channels || (self.rescale.is_empty() && !self.depthwise),
            "each output channel needs a shift and a multiplier"
        );
        ensure!(
            self.rescale
                .iter()
                .all(|rescale| rescale.shift < 32 && rescale.multiplier >= 0),
            "a shift or a multiplier is out of range"
        );
        ensure!(
            self.padding.len()
                == if self.window.is_padded() {
                    input.channels
                } else {
                    0
                },
            "a padded window, and no other, needs a padding value for each channel"
        );
        Ok(output)
    }

    /// Kept apart from the checks of shape because it reads every weight.
    fn check_headroom(&self) -> Result<()> {
        let fits = |row: &[i8]| {
            if self.depthwise {
                let mut columns = [0; 3];
                for (index, weight) in row.iter().enumerate() {
                    if let Some(column) = Self::partial_sum(true, &self.window, index) {
                        columns[column] += u32::from(weight.unsigned_abs());
                    }
                }
                return columns.iter().all(|&sum| sum <= HEADROOM);
            }
            let (runs, rest) = row.as_chunks();
            let mut last = [0; 8];
            last[..rest.len()].copy_from_slice(rest);
            runs.iter()
                .fold(overflow(&last), |any, run| any | overflow(run))
                == 0
        };
        ensure!(
            self.rows().all(fits),
            "weights would overflow a 16-bit partial sum"
        );
        Ok(())
    }
}

/// A filter that fits its input and keeps to [`HEADROOM`].
pub(crate) struct CheckedFilter<'a> {
    filter: &'a Filter,
    input: Shape,
    output: Shape,
}

impl<'a> CheckedFilter<'a> {
    pub fn new(filter: &'a Filter, input: Shape) -> Result<Self> {
        input.check()?;
        let output = filter.output(input)?;
        filter.check_headroom()?;
        Ok(Self {
            filter,
            input,
            output,
        })
    }

    /// Of the input and the output.
    pub fn shapes(&self) -> (Shape, Shape) {
        (self.input, self.output)
    }
}

impl Deref for CheckedFilter<'_> {
    type Target = Filter;

    fn deref(&self) -> &Filter {
        self.filter
    }
}

/// Not zero if the magnitudes at the even or at the odd places exceed [`HEADROOM`].
/// Eight bytes at a time, since start-up waits for millions of them.
#[inline(always)]
fn overflow(run: &[i8; 8]) -> u64 {
    const EVEN: u64 = 0x00ff_00ff_00ff_00ff;
    let bytes: u64 = bytemuck::cast(*run);
    let negative = (bytes >> 7) & 0x0101_0101_0101_0101;
    let magnitudes = (bytes ^ (negative * 0xff)) + negative;
    let total = |lanes: u64| {
        let pairs = lanes + (lanes >> 32);
        pairs + (pairs >> 16)
    };
    (total(magnitudes & EVEN) | total((magnitudes >> 8) & EVEN)) & 0xffff & !u64::from(HEADROOM)
}
