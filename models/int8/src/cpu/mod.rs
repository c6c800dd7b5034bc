//! The few vector operations that differ between instruction sets, and the choice among them.
//!
//! Tiling, fusion and threading are written once, in `engine`, over the [`Isa`] trait.

#[cfg(all(target_arch = "arm", target_os = "linux"))]
mod armv7;
mod dispatch;
mod isa;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use dispatch::Cpu;
pub(crate) use dispatch::WithIsa;
pub(crate) use isa::{CHANNEL_BLOCK, DEPTH_BLOCK, Isa, MIN_PANEL, Panel};
