//! What the engine asks of an instruction set.

#![expect(unsafe_code)]

/// Pixels start at multiples of this many bytes, so that no kernel handles single channels.
pub(crate) const CHANNEL_BLOCK: usize = 16;

/// A convolution consumes its inputs in multiples of this many bytes.
pub(crate) const DEPTH_BLOCK: usize = 8;

/// No [`Panel`] has fewer channels.
pub(crate) const MIN_PANEL: usize = 8;

/// An instruction set.
///
/// # Safety
///
/// An implementer promises that:
///
/// - [`Self::is_detected`] is true only on a CPU that has every instruction it uses.
/// - A vector is `BYTES` plain bytes: one, two or four times [`CHANNEL_BLOCK`].
/// - `DEPTH_GROUP` is 2, 4 or 8, and `MAX_PANEL_VECTORS` is 2 or 4.
/// - Each method touches only the bytes that it says.
///
/// The caller of an unsafe method promises that the CPU has the instruction set, that pointers
/// are valid for those bytes, and that lengths are as the method says. No pointer needs to be
/// aligned.
pub(crate) unsafe trait Isa: Sized {
    /// `LANES` sums, or four times as many activations.
    type Vector: Copy;
    /// Shifts and multipliers for four vectors of sums, in the form that `requantize` wants.
    type Rescale: Copy;
    /// Three vectors of bytes, in the form that `add_window` wants.
    type Column: Copy;

    /// What [`crate::Cpu::name`] gives.
    const NAME: &str;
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

    /// Whether this CPU has the instruction set.
    fn is_detected() -> bool;

    /// Runs `work` in a function of its own that may use the instruction set.
    #[inline(never)]
    unsafe fn with_features(work: impl FnOnce()) {
        work();
    }

    /// Calls [`Panel::run`] with the tile sizes that suit the registers. The panel must have
    /// been packed for this instruction set.
    unsafe fn run_panel(panel: &impl Panel);

    /// Reads a whole vector.
    #[inline(always)]
    unsafe fn load<T>(from: *const T) -> Self::Vector {
        // SAFETY: the caller gives a whole vector to read, and any bytes make a vector.
        unsafe { from.cast::<Self::Vector>().read_unaligned() }
    }

    /// Reads `bytes`, a multiple of [`CHANNEL_BLOCK`] that is at most a vector.
    #[inline(always)]
    unsafe fn load_part(from: *const u8, _bytes: usize) -> Self::Vector {
        const { assert!(Self::BYTES == CHANNEL_BLOCK) };
        // SAFETY: a vector is one block, so `bytes` is all of it.
        unsafe { Self::load(from) }
    }

    /// Writes `bytes`, a multiple of [`CHANNEL_BLOCK`] that is at most a vector.
    #[inline(always)]
    unsafe fn store_part(to: *mut u8, _bytes: usize, vector: Self::Vector) {
        const { assert!(Self::BYTES == CHANNEL_BLOCK) };
        // SAFETY: a vector is one block, so `bytes` is all of it.
        unsafe {
            to.cast::<Self::Vector>().write_unaligned(vector);
        }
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

    /// `Rescale::apply` on each lane. Each 16 bytes of the result take four lanes from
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

/// A few vectors of a convolution's output channels, to be computed in register tiles.
///
/// # Safety
///
/// [`Self::vectors`] is 4, 2 or, where that is [`MIN_PANEL`] channels or more, 1. It is at most
/// the [`Isa::MAX_PANEL_VECTORS`] that the panel was packed for.
pub(crate) unsafe trait Panel {
    fn vectors(&self) -> usize;

    /// Works in tiles of `P` pixels and finishes in tiles of `REST`.
    ///
    /// # Safety
    ///
    /// The CPU has `I`, the panel was packed for it, and `V` is [`Self::vectors`].
    unsafe fn run<I: Isa, const P: usize, const REST: usize, const V: usize>(&self);
}
