//! The geometry of tensors and of the windows that slide over them.

use anyhow::{Result, ensure};

/// No side is longer, so that products of two sides fit a 32-bit `usize`.
const MAX_SIDE: usize = 1 << 14;

/// No tensor or scratch buffer has more elements.
pub(crate) const MAX_ELEMENTS: u64 = 1 << 28;

/// The size of a channels-last tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Rows.
    pub height: usize,
    /// Pixels in a row.
    pub width: usize,
    /// Values in a pixel.
    pub channels: usize,
}

impl Shape {
    /// Pixels in the tensor.
    pub fn pixels(&self) -> usize {
        self.height * self.width
    }

    /// The same pixels with another number of channels.
    pub fn with_channels(self, channels: usize) -> Self {
        Self { channels, ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let sides = [self.height, self.width, self.channels];
        ensure!(
            sides.iter().all(|side| (1..=MAX_SIDE).contains(side))
                && self.pixels() as u64 * self.channels.max(16) as u64 <= MAX_ELEMENTS,
            "a tensor of {sides:?} is empty or too large"
        );
        Ok(())
    }
}

/// A sliding window. Each pair is vertical, then horizontal.
///
/// ```
/// use fovea_int8::{Shape, Window};
///
/// let window = Window { stride: [2, 2], ..Window::unpadded([3, 3]) };
/// let output = window.slide(Shape { height: 7, width: 9, channels: 16 })?;
/// assert_eq!(output, Shape { height: 3, width: 4, channels: 16 });
/// # anyhow::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// Pixels covered.
    pub size: [usize; 2],
    /// Pixels between one position and the next.
    pub stride: [usize; 2],
    /// Padding above and to the left.
    pub before: [usize; 2],
    /// Padding below and to the right.
    pub after: [usize; 2],
}

impl Window {
    /// The window of a layer that looks at one pixel at a time.
    pub const POINT: Self = Self::unpadded([1, 1]);

    /// A window that moves one pixel at a time and stays inside the tensor.
    pub const fn unpadded(size: [usize; 2]) -> Self {
        Self {
            size,
            stride: [1, 1],
            before: [0, 0],
            after: [0, 0],
        }
    }

    /// Pixels under the window.
    pub fn taps(&self) -> usize {
        self.size[0] * self.size[1]
    }

    /// Whether the window ever leaves the tensor.
    pub fn is_padded(&self) -> bool {
        self.before != [0, 0] || self.after != [0, 0]
    }

    /// One pixel for each position of the window over `input`.
    pub fn slide(&self, input: Shape) -> Result<Shape> {
        let positions = |axis: usize, length: usize| {
            let (size, stride) = (self.size[axis], self.stride[axis]);
            let (before, after) = (self.before[axis], self.after[axis]);
            ensure!(
                size <= MAX_SIDE
                    && (1..=MAX_SIDE).contains(&stride)
                    && before.max(after) < size
                    && size <= before + length + after,
                "{self:?} does not fit {input:?}"
            );
            Ok((before + length + after - size) / stride + 1)
        };
        Ok(Shape {
            height: positions(0, input.height)?,
            width: positions(1, input.width)?,
            ..input
        })
    }

    /// The pixel of `input`, counted row by row, under one tap of the window at one position.
    /// `None` where the tap is over padding.
    pub fn source(&self, input: Shape, position: [usize; 2], tap: usize) -> Option<usize> {
        let along = |axis: usize, offset: usize, length: usize| {
            (position[axis] * self.stride[axis] + offset)
                .checked_sub(self.before[axis])
                .filter(|&at| at < length)
        };
        let y = along(0, tap / self.size[1], input.height)?;
        Some(y * input.width + along(1, tap % self.size[1], input.width)?)
    }
}
