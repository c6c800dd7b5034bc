//! The sizes that kernels work with.

use crate::cpu::CHANNEL_BLOCK;
use crate::layer::{CheckedFilter, Element};
use crate::{Shape, Window};

/// The fewest bytes from one pixel to the next in a tensor that kernels read or write.
pub(crate) fn pitch(element: Element, channels: usize) -> usize {
    match element {
        Element::Pixel => channels,
        Element::Activation => channels.next_multiple_of(CHANNEL_BLOCK),
        Element::Sum | Element::Float => 4 * channels.next_multiple_of(CHANNEL_BLOCK),
    }
}

/// The window of one kernel, and the tensors that it reads and writes.
#[derive(Clone, Copy)]
pub(super) struct Geometry {
    pub window: Window,
    pub input: Shape,
    pub output: Shape,
}

impl Geometry {
    pub fn of(filter: &CheckedFilter) -> Self {
        let (input, output) = filter.shapes();
        Self {
            window: filter.window,
            input,
            output,
        }
    }
}
