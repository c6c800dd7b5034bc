//! Runs layers strip by strip, on any [`crate::cpu::Isa`]. Knows nothing of tract.
//!
//! [`Chain`] is the safe way in: it checks every size, and the kernels below rely on it.

mod aligned;
mod chain;
mod conv;
mod depthwise;
mod elementwise;
mod geometry;
mod job;
mod params;
mod pipeline;
mod stage;
#[cfg(test)]
mod tests;

pub(crate) use chain::{Chain, Source};
pub(crate) use geometry::pitch;
