//! Plain Rust, for any CPU.

#![expect(unsafe_code)]

use std::array::from_fn;

use bytemuck::cast;

use super::{DEPTH_BLOCK, Isa, Panel};
use crate::Rescale;

pub(super) struct Portable;

type Vector = [i32; 4];

#[inline(always)]
fn bytewise(a: Vector, b: Vector, pick: impl Fn(i8, i8) -> i8) -> Vector {
    let (a, b): ([i8; 16], [i8; 16]) = (cast(a), cast(b));
    cast::<[i8; 16], _>(from_fn(|lane| pick(a[lane], b[lane])))
}

#[inline(always)]
fn add_products<const N: usize>(sum: &mut i32, inputs: [i8; N], weights: [i8; N]) {
    let products = inputs
        .into_iter()
        .zip(weights)
        .map(|(x, w)| i32::from(x) * i32::from(w));
    *sum = sum.wrapping_add(products.sum());
}

// SAFETY: plain Rust runs anywhere. Sizes and accesses are those that `Isa` states.
unsafe impl Isa for Portable {
    type Vector = Vector;
    type Rescale = [Rescale; 16];
    type Column = [[i8; 16]; 3];

    const NAME: &str = "portable";
    const LANES: usize = 4;
    const DEPTH_GROUP: usize = DEPTH_BLOCK;

    fn is_detected() -> bool {
        true
    }

    unsafe fn run_panel(panel: &impl Panel) {
        // SAFETY: the caller packed the panel for this CPU, and `Panel` allows no other widths.
        unsafe {
            match panel.vectors() {
                4 => panel.run::<Self, 2, 2, 4>(),
                _ => panel.run::<Self, 2, 2, 2>(),
            }
        }
    }

    #[inline(always)]
    unsafe fn accumulate<const P: usize, const V: usize>(
        sums: &mut [[Vector; V]; P],
        inputs: [*const u8; P],
        weights: *const i8,
        depth: usize,
    ) {
        // SAFETY: the caller gives `depth` bytes at each input and their weights, and the steps
        // stay within `depth`.
        unsafe {
            let weights = weights.cast::<[i8; DEPTH_BLOCK]>();
            for (sums, input) in sums.iter_mut().zip(inputs) {
                for step in 0..depth / DEPTH_BLOCK {
                    let input = input.cast::<[i8; DEPTH_BLOCK]>().add(step).read();
                    for (channel, sum) in sums.as_flattened_mut().iter_mut().enumerate() {
                        add_products(
                            sum,
                            input,
                            weights.add(step * V * Self::LANES + channel).read(),
                        );
                    }
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn rescale(shifts: [Vector; 4], multipliers: [Vector; 4]) -> Self::Rescale {
        from_fn(|lane| Rescale {
            shift: shifts.as_flattened()[lane] as u8,
            multiplier: multipliers.as_flattened()[lane] as i16,
        })
    }

    #[inline(always)]
    unsafe fn requantize(sums: [Vector; 4], rescale: &Self::Rescale) -> Vector {
        cast::<[i8; 16], _>(from_fn(|lane| {
            rescale[lane].apply(sums.as_flattened()[lane])
        }))
    }

    #[inline(always)]
    unsafe fn column(rows: [Vector; 3]) -> Self::Column {
        cast(rows)
    }

    #[inline(always)]
    unsafe fn add_window(
        sums: &mut [Vector; 4],
        inputs: [&Self::Column; 3],
        taps: &[Self::Column; 3],
    ) {
        for (inputs, taps) in inputs.into_iter().zip(taps) {
            for (lane, sum) in sums.as_flattened_mut().iter_mut().enumerate() {
                add_products::<3>(
                    sum,
                    from_fn(|row| inputs[row][lane]),
                    from_fn(|row| taps[row][lane]),
                );
            }
        }
    }

    #[inline(always)]
    unsafe fn max(a: Vector, b: Vector) -> Vector {
        bytewise(a, b, i8::max)
    }

    #[inline(always)]
    unsafe fn min(a: Vector, b: Vector) -> Vector {
        bytewise(a, b, i8::min)
    }
}
