//! Int8 convolutional networks on tract.
//!
//! A graph is stored as plain [`Layer`]s, the same for every CPU. When it is loaded, runs of
//! layers are fused into operators that work strip by strip, and their weights are packed for
//! the CPU at hand. All arithmetic up to [`Layer::Dequantize`] is integer and exact, so every
//! CPU and thread count gives the same bits.

#![cfg_attr(not(feature = "tract"), allow(dead_code, unused_imports))]

mod cpu;
mod engine;
#[cfg(feature = "tract")]
mod graph;
mod layer;
#[cfg(test)]
mod tests;

pub use cpu::Cpu;
#[cfg(feature = "tract")]
pub use graph::{LayerOp, Network, read, write};
pub use layer::{Add, Filter, HEADROOM, Layer, Rescale, Shape, Window};
#[cfg(feature = "tract")]
pub use tract_core::prelude::Tensor;
