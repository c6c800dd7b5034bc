//! What a kernel is asked to do: some rows of one stage.

use std::ops::Range;

use crate::Window;

/// Rows of pixels in memory: a whole tensor, or a ring that holds its latest rows.
#[derive(Clone, Copy)]
pub(super) struct View {
    pub start: *mut u8,
    /// Bytes from one pixel to the next.
    pub pitch: usize,
    pub row_bytes: usize,
    /// Rows held. In a ring, one more row after them is all padding.
    pub slots: usize,
    /// Rows of the whole tensor.
    pub height: usize,
}

impl View {
    /// The start of row `y`, or of the padding if there is no such row.
    #[inline(always)]
    pub fn row(&self, y: usize) -> *mut u8 {
        let slot = if y >= self.height {
            self.slots
        } else if y < self.slots {
            y
        } else {
            y % self.slots
        };
        self.start.wrapping_add(slot * self.row_bytes)
    }

    /// The start of the row under row `tap` of `window`, when it makes output row `y`.
    #[inline(always)]
    pub fn row_under(&self, window: &Window, y: usize, tap: usize) -> *const u8 {
        self.row((y * window.stride[0] + tap).wrapping_sub(window.before[0]))
    }

    /// The same rows, entered `bytes` later.
    pub fn skip(self, bytes: usize) -> Self {
        Self {
            start: self.start.wrapping_add(bytes),
            ..self
        }
    }
}

/// Indirection buffers: the addresses of pixels. They are kept between jobs for their allocations.
#[derive(Default)]
pub(super) struct Indirection {
    pub inputs: Vec<*const u8>,
    pub outputs: Vec<*mut u8>,
}

/// Some output rows of one stage.
///
/// Kernels trust that a job is *valid* for their geometry:
///
/// - `rows` is not empty and lies within the output.
/// - `input` holds every row and column under the window, padding included.
/// - `second` holds `rows`, if the kernel has a second input.
/// - Those rows of `output` are this job's alone, and no byte of them is part of an input.
/// - Each pixel has room for its [`pitch`](super::geometry::pitch), unless the kernel says
///   otherwise.
pub(super) struct Job<'a> {
    pub input: View,
    pub second: View,
    pub output: View,
    pub rows: Range<usize>,
    pub indirection: &'a mut Indirection,
}
