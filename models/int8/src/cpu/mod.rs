//! The few vector operations that differ between instruction sets, and the choice among them.
//!
//! Tiling, fusion and threading are written once, in `engine`, over the [`Isa`] trait.

// A core is nothing but intrinsics, all under the one contract stated on `Isa`.
#![allow(unsafe_code, unsafe_op_in_unsafe_fn)]

mod portable;

cfg_select! {
    target_arch = "x86_64" => {
        mod x86;
        use x86::detect;
    }
    target_arch = "aarch64" => {
        mod neon;
        use neon::detect;
    }
    all(target_arch = "arm", target_os = "linux") => {
        mod armv7;
        use armv7::detect;
    }
    _ => {
        use std::iter::empty as detect;
    }
}

use std::fmt;

use crate::engine::{Job, Panel, Stage};

/// Pixels start at multiples of this many bytes, so that no kernel handles single channels.
pub(crate) const CHANNEL_BLOCK: usize = 16;

/// A convolution consumes its inputs in multiples of this many bytes.
pub(crate) const DEPTH_BLOCK: usize = 8;

/// An instruction set.
///
/// # Safety
///
/// Every method needs a CPU that has the instruction set, and pointers that are valid for the
/// bytes that the method says it touches. No pointer needs to be aligned.
pub(crate) trait Isa: Sized {
    /// `LANES` sums, or four times as many activations.
    type Vector: Copy;
    /// Shifts and multipliers for four vectors of sums, in the form that `requantize` wants.
    type Rescale: Copy;
    /// Three vectors of bytes, in the form that `add_window` wants.
    type Column: Copy;

    /// 32-bit lanes in a vector.
    const LANES: usize;
    /// How many consecutive weights of one output channel lie side by side when packed.
    const DEPTH_GROUP: usize;
    /// Activations are held in memory XORed with this, for CPUs that multiply unsigned bytes.
    const SIGN_FLIP: u8 = 0;
    /// The most vectors in a [`Panel`].
    const MAX_PANEL_VECTORS: usize = 4;
    /// Bytes in a vector.
    const BYTES: usize = 4 * Self::LANES;

    /// Runs `work` in a function of its own that may use the instruction set.
    #[inline(never)]
    unsafe fn with_features(work: impl FnOnce()) {
        work();
    }

    /// Calls [`Panel::run`] with the tile sizes that suit the registers.
    unsafe fn run_panel(panel: &Panel);

    /// Reads a whole vector.
    #[inline(always)]
    unsafe fn load<T>(from: *const T) -> Self::Vector {
        from.cast::<Self::Vector>().read_unaligned()
    }

    /// Reads `bytes`, a multiple of [`CHANNEL_BLOCK`] that is at most a vector.
    #[inline(always)]
    unsafe fn load_part(from: *const u8, _bytes: usize) -> Self::Vector {
        Self::load(from)
    }

    /// Writes `bytes`, a multiple of [`CHANNEL_BLOCK`] that is at most a vector.
    #[inline(always)]
    unsafe fn store_part(to: *mut u8, _bytes: usize, vector: Self::Vector) {
        to.cast::<Self::Vector>().write_unaligned(vector);
    }

    /// Adds to the sums of `P` pixels the products of `depth` bytes at each input with
    /// `depth * V * LANES` packed weights. `depth` is a positive multiple of [`DEPTH_BLOCK`].
    unsafe fn accumulate<const P: usize, const V: usize>(
        sums: &mut [[Self::Vector; V]; P],
        inputs: [*const u8; P],
        weights: *const i8,
        depth: usize,
    );

    /// Prepares a shift and a multiplier for each lane.
    unsafe fn rescale(shifts: [Self::Vector; 4], multipliers: [Self::Vector; 4]) -> Self::Rescale;

    /// [`crate::Rescale::apply`] on each lane. Each 16 bytes of the result take four lanes from
    /// each vector in turn, which is the order that `add_window` leaves them in.
    unsafe fn requantize(sums: [Self::Vector; 4], rescale: &Self::Rescale) -> Self::Vector;

    /// Reorders a result of `requantize` so that the four vectors follow one another.
    #[inline(always)]
    unsafe fn deinterleave(requantized: Self::Vector) -> Self::Vector {
        requantized
    }

    /// Prepares three vertically adjacent vectors of activations or of weights.
    unsafe fn column(rows: [Self::Vector; 3]) -> Self::Column;

    /// Adds each channel's nine products, from three columns, to its sum.
    unsafe fn add_window(
        sums: &mut [Self::Vector; 4],
        inputs: [&Self::Column; 3],
        taps: &[Self::Column; 3],
    );

    /// The larger of each pair of activations.
    unsafe fn max(a: Self::Vector, b: Self::Vector) -> Self::Vector;

    /// The smaller of each pair of activations.
    unsafe fn min(a: Self::Vector, b: Self::Vector) -> Self::Vector;
}

/// A set of kernels that this machine can run.
#[derive(Clone, Copy)]
pub struct Cpu {
    name: &'static str,
    pub(crate) lanes: usize,
    pub(crate) depth_group: usize,
    pub(crate) max_panel_vectors: usize,
    pub(crate) sign_flip: u8,
    pub(crate) run: unsafe fn(&Stage, &mut Job),
}

impl Cpu {
    /// Only for a core whose instructions have been detected.
    fn of<I: Isa>(name: &'static str) -> Self {
        Self {
            name,
            lanes: I::LANES,
            depth_group: I::DEPTH_GROUP,
            max_panel_vectors: I::MAX_PANEL_VECTORS,
            sign_flip: I::SIGN_FLIP,
            run: Stage::run::<I>,
        }
    }

    /// Every set that this machine can run, the fastest first and the portable one last.
    pub fn available() -> Vec<Self> {
        let mut found = Vec::from_iter(detect());
        found.push(Self::of::<portable::Portable>("portable"));
        found
    }

    /// The fastest set that this machine can run.
    pub fn best() -> Self {
        Self::available()[0]
    }

    /// Such as `neon` or `avx2`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// An activation as these kernels hold it in memory.
    pub(crate) fn encode(&self, activation: i8) -> u8 {
        activation as u8 ^ self.sign_flip
    }
}

impl fmt::Debug for Cpu {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name)
    }
}
