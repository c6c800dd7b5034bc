//! The bias and the rescaling of each channel, laid out for vector loads.

#![expect(unsafe_code)]

use crate::Cpu;
use crate::cpu::Isa;
use crate::layer::CheckedFilter;

/// Per-channel constants, one to a 32-bit lane. The three lists have one length.
pub(super) struct ChannelParams {
    bias: Vec<i32>,
    shifts: Vec<i32>,
    multipliers: Vec<i32>,
}

impl ChannelParams {
    /// `channels` gives the channel of each lane; lanes beyond the filter's channels get zeros.
    pub fn new(cpu: Cpu, filter: &CheckedFilter, channels: impl Iterator<Item = usize>) -> Self {
        // Flipped activations are 128 too large, which the bias takes back.
        let excess = |row: &[i8]| match cpu.layout().sign_flip {
            0 => 0,
            _ => row
                .iter()
                .fold(0i32, |sum, &w| sum.wrapping_add(w.into()))
                .wrapping_mul(128),
        };
        let bias: Vec<i32> = filter
            .rows()
            .zip(&filter.bias)
            .map(|(row, b)| b.wrapping_sub(excess(row)))
            .collect();
        let (bias, shifts, multipliers) = channels
            .map(|c| {
                let rescale = filter.rescale.get(c).copied().unwrap_or_default();
                let bias = bias.get(c).copied().unwrap_or_default();
                (
                    bias,
                    i32::from(rescale.shift),
                    i32::from(rescale.multiplier),
                )
            })
            .collect();
        Self {
            bias,
            shifts,
            multipliers,
        }
    }

    #[inline(always)]
    pub fn lanes(&self) -> usize {
        self.bias.len()
    }

    /// The constants of the `V` vectors from lane `first`, repeated to fill four.
    ///
    /// # Safety
    ///
    /// The CPU has `I`, and those vectors end within [`Self::lanes`].
    #[inline(always)]
    pub unsafe fn load<I: Isa, const V: usize>(
        &self,
        first: usize,
    ) -> ([I::Vector; 4], I::Rescale) {
        // SAFETY: the caller's CPU has `I`, and the vectors lie within each of the lists.
        unsafe {
            let four = |lanes: &[i32]| {
                let at = |vector: usize| I::load(lanes.as_ptr().add(first + vector % V * I::LANES));
                [at(0), at(1), at(2), at(3)]
            };
            (
                four(&self.bias),
                I::rescale(four(&self.shifts), four(&self.multipliers)),
            )
        }
    }
}
