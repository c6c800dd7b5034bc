//! 64-bit ARM: plain ARMv8.0 (Pi Zero 2 W, 3 and 4), and with the dot product (Pi 5).

#![expect(unsafe_code)]

use std::arch::aarch64::*;
use std::arch::{asm, is_aarch64_feature_detected};

use super::{DEPTH_BLOCK, Isa, Panel};

pub(super) struct Neon<const DOT: bool>;

#[inline(never)]
#[target_feature(enable = "dotprod")]
fn with_dot_product(work: impl FnOnce()) {
    work();
}

#[inline(never)]
fn without_dot_product(work: impl FnOnce()) {
    work();
}

// SAFETY: NEON is part of aarch64, and the dot product is detected. Sizes and accesses are those
// that `Isa` states.
unsafe impl<const DOT: bool> Isa for Neon<DOT> {
    type Vector = int32x4_t;
    type Rescale = ([int32x4_t; 4], [int16x8_t; 2]);
    type Column = [int8x16_t; 3];

    const NAME: &str = if DOT { "neon-dot" } else { "neon" };
    const LANES: usize = 4;
    const DEPTH_GROUP: usize = if DOT { 4 } else { 2 };

    fn is_detected() -> bool {
        !DOT || is_aarch64_feature_detected!("dotprod")
    }

    #[inline(always)]
    unsafe fn with_features(work: impl FnOnce()) {
        if DOT {
            // SAFETY: the caller's CPU has the dot product.
            unsafe { with_dot_product(work) }
        } else {
            without_dot_product(work)
        }
    }

    unsafe fn run_panel(panel: &impl Panel) {
        // SAFETY: the caller packed the panel for this CPU, and `Panel` allows no other widths.
        unsafe {
            match panel.vectors() {
                4 if DOT => panel.run::<Self, 4, 4, 4>(),
                _ if DOT => panel.run::<Self, 8, 4, 2>(),
                4 => panel.run::<Self, 3, 3, 4>(),
                _ => panel.run::<Self, 6, 6, 2>(),
            }
        }
    }

    #[inline(always)]
    unsafe fn accumulate<const P: usize, const V: usize>(
        sums: &mut [[int32x4_t; V]; P],
        inputs: [*const u8; P],
        weights: *const i8,
        depth: usize,
    ) {
        // SAFETY: both have this method's conditions, and with `DOT` the CPU has the dot product.
        unsafe {
            if DOT {
                accumulate_by_dot_product(sums, inputs, weights, depth);
            } else {
                for (sums, inputs) in sums.as_chunks_mut().0.iter_mut().zip(inputs.as_chunks().0) {
                    accumulate_in_16_bits(sums, *inputs, weights, depth);
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn rescale(shifts: [int32x4_t; 4], [a, b, c, d]: [int32x4_t; 4]) -> Self::Rescale {
        // SAFETY: NEON is part of aarch64.
        unsafe {
            // NEON shifts right by shifting left by a negative amount.
            (
                shifts.map(|shift| vnegq_s32(shift)),
                [to_16_bits(a, b), to_16_bits(c, d)],
            )
        }
    }

    #[inline(always)]
    unsafe fn requantize(sums: [int32x4_t; 4], (shifts, multipliers): &Self::Rescale) -> int32x4_t {
        // SAFETY: NEON is part of aarch64.
        unsafe {
            let low = to_16_bits(vshlq_s32(sums[0], shifts[0]), vshlq_s32(sums[1], shifts[1]));
            let high = to_16_bits(vshlq_s32(sums[2], shifts[2]), vshlq_s32(sums[3], shifts[3]));
            let (low, high) = (
                vqrdmulhq_s16(low, multipliers[0]),
                vqrdmulhq_s16(high, multipliers[1]),
            );
            vreinterpretq_s32_s8(vqmovn_high_s16(vqmovn_s16(low), high))
        }
    }

    #[inline(always)]
    unsafe fn column([top, middle, bottom]: [int32x4_t; 3]) -> Self::Column {
        // SAFETY: NEON is part of aarch64.
        unsafe {
            [
                vreinterpretq_s8_s32(top),
                vreinterpretq_s8_s32(middle),
                vreinterpretq_s8_s32(bottom),
            ]
        }
    }

    /// In assembly because from the intrinsics Rust 1.96 gives each upper half a register of its
    /// own, and runs out. Six sums are under way at once to hide a Cortex-A53's latency.
    #[inline(always)]
    unsafe fn add_window(
        sums: &mut [int32x4_t; 4],
        [a, b, c]: [&Self::Column; 3],
        taps: &[Self::Column; 3],
    ) {
        // SAFETY: NEON is part of aarch64, and the assembly touches only its operands.
        unsafe {
            let mut halves = [vdupq_n_s16(0); 6];
            macro_rules! row {
                ($op:literal, $access:ident, $row:literal) => {
                    asm!(
                        concat!($op, " {0:v}.8h, {6:v}.8b, {9:v}.8b"),
                        concat!($op, "2 {1:v}.8h, {6:v}.16b, {9:v}.16b"),
                        concat!($op, " {2:v}.8h, {7:v}.8b, {10:v}.8b"),
                        concat!($op, "2 {3:v}.8h, {7:v}.16b, {10:v}.16b"),
                        concat!($op, " {4:v}.8h, {8:v}.8b, {11:v}.8b"),
                        concat!($op, "2 {5:v}.8h, {8:v}.16b, {11:v}.16b"),
                        $access(vreg) halves[0], $access(vreg) halves[1], $access(vreg) halves[2],
                        $access(vreg) halves[3], $access(vreg) halves[4], $access(vreg) halves[5],
                        in(vreg) a[$row], in(vreg) b[$row], in(vreg) c[$row],
                        in(vreg) taps[0][$row], in(vreg) taps[1][$row], in(vreg) taps[2][$row],
                        options(pure, nomem, nostack, preserves_flags),
                    )
                };
            }
            row!("smull", out, 0);
            row!("smlal", inout, 1);
            row!("smlal", inout, 2);
            for &[low, high] in halves.as_chunks().0 {
                *sums = [
                    vaddw_s16(sums[0], vget_low_s16(low)),
                    vaddw_high_s16(sums[1], low),
                    vaddw_s16(sums[2], vget_low_s16(high)),
                    vaddw_high_s16(sums[3], high),
                ];
            }
        }
    }

    #[inline(always)]
    unsafe fn max(a: int32x4_t, b: int32x4_t) -> int32x4_t {
        // SAFETY: NEON is part of aarch64.
        unsafe { vreinterpretq_s32_s8(vmaxq_s8(vreinterpretq_s8_s32(a), vreinterpretq_s8_s32(b))) }
    }

    #[inline(always)]
    unsafe fn min(a: int32x4_t, b: int32x4_t) -> int32x4_t {
        // SAFETY: NEON is part of aarch64.
        unsafe { vreinterpretq_s32_s8(vminq_s8(vreinterpretq_s8_s32(a), vreinterpretq_s8_s32(b))) }
    }
}

#[inline(always)]
fn to_16_bits(low: int32x4_t, high: int32x4_t) -> int16x8_t {
    // SAFETY: NEON is part of aarch64.
    unsafe { vqmovn_high_s32(vqmovn_s32(low), high) }
}

/// # Safety
///
/// As for [`Isa::accumulate`], on a CPU that has the dot product.
#[inline]
#[target_feature(enable = "neon,dotprod")]
unsafe fn accumulate_by_dot_product<const P: usize, const V: usize>(
    sums: &mut [[int32x4_t; V]; P],
    inputs: [*const u8; P],
    weights: *const i8,
    depth: usize,
) {
    let mut at = 0;
    loop {
        // SAFETY: `at` is at least a block short of `depth`, the bytes at each input.
        let bytes = inputs.map(|input| unsafe { vld1_s8(input.add(at).cast()) });
        // SAFETY: as above, with `4 * V` weights for each byte.
        let [early, late] = unsafe {
            weights
                .add(at * 4 * V)
                .cast::<[[int8x16_t; V]; 2]>()
                .read_unaligned()
        };
        for (sums, bytes) in sums.iter_mut().zip(bytes) {
            for vector in 0..V {
                sums[vector] = vdotq_lane_s32::<1>(
                    vdotq_lane_s32::<0>(sums[vector], early[vector], bytes),
                    late[vector],
                    bytes,
                );
            }
        }
        at += DEPTH_BLOCK;
        if at == depth {
            break;
        }
    }
}

/// Multiplies one repeated pair of inputs from each of three pixels by eight channels' weights.
#[rustfmt::skip]
macro_rules! multiply {
    ($op:literal, $weights:literal, $a:literal, $b:literal, $c:literal) => {
        concat!(
            $op, " v14.8h, ", $weights, ".8b, ", $a, ".8b\n",
            $op, "2 v15.8h, ", $weights, ".16b, ", $a, ".16b\n",
            $op, " v16.8h, ", $weights, ".8b, ", $b, ".8b\n",
            $op, "2 v17.8h, ", $weights, ".16b, ", $b, ".16b\n",
            $op, " v18.8h, ", $weights, ".8b, ", $c, ".8b\n",
            $op, "2 v19.8h, ", $weights, ".16b, ", $c, ".16b\n",
        )
    };
}

/// All four pairs for eight channels. The first two pairs' weights are in v12 and v13, and each
/// of those is refilled from the given offset as soon as it has been used.
#[rustfmt::skip]
macro_rules! round {
    (v12 = $first:tt, v13 = $second:tt $(, v12 = $third:tt, v13 = $fourth:tt)?) => {
        concat!(
            multiply!("smull", "v12", "v0", "v4", "v8"), "ldr q12, [{w}, ", $first, "]\n",
            multiply!("smlal", "v13", "v1", "v5", "v9"), "ldr q13, [{w}, ", $second, "]\n",
            multiply!("smlal", "v12", "v2", "v6", "v10"), $("ldr q12, [{w}, ", $third, "]\n",)?
            multiply!("smlal", "v13", "v3", "v7", "v11"), $("ldr q13, [{w}, ", $fourth, "]\n",)?
        )
    };
}

/// Widens a round's partial sums into the operands of those numbers.
#[rustfmt::skip]
macro_rules! widen {
    ([$a:tt, $b:tt, $c:tt, $d:tt, $e:tt, $f:tt]) => {
        concat!(
            "sadalp {", $a, ":v}.4s, v14.8h\n", "sadalp {", $b, ":v}.4s, v15.8h\n",
            "sadalp {", $c, ":v}.4s, v16.8h\n", "sadalp {", $d, ":v}.4s, v17.8h\n",
            "sadalp {", $e, ":v}.4s, v18.8h\n", "sadalp {", $f, ":v}.4s, v19.8h\n",
        )
    };
}

/// Eight inputs of each pixel as four repeated pairs, and the first two pairs' weights.
macro_rules! load {
    () => {
        "ld4r {{v0.8h-v3.8h}}, [{a}], #8
        ld4r {{v4.8h-v7.8h}}, [{b}], #8
        ld4r {{v8.8h-v11.8h}}, [{c}], #8
        ldr q12, [{w}]
        ldr q13, [{w}, {step}]"
    };
}

/// Three pixels, with one widening for every four multiplications, as [`crate::HEADROOM`] allows.
///
/// In assembly because a Cortex-A53 runs in order. Six partial sums are under way at once to hide
/// the multiplier's latency, and the next inputs load while the last sums are widened. At 16
/// channels the tile takes all 32 registers.
///
/// # Safety
///
/// As for [`Isa::accumulate`].
#[inline(always)]
#[rustfmt::skip]
unsafe fn accumulate_in_16_bits<const V: usize>(
    sums: &mut [[int32x4_t; V]; 3],
    [a, b, c]: [*const u8; 3],
    weights: *const i8,
    depth: usize,
) {
    const { assert!(V == 2 || V == 4) };
    let sums = sums.as_flattened_mut();
    macro_rules! tile {
        ([$($body:expr),+], last: $last:tt, sums: [$($sum:literal),+]) => {
            asm!(
                load!(), "b 3f",
                "2:",
                load!(), widen!($last),
                "3:",
                $($body,)+
                "subs {depth}, {depth}, #8", "add {w}, {w}, 4 * {step}", "b.ne 2b",
                widen!($last),
                $(inout(vreg) sums[$sum],)+
                a = inout(reg) a => _, b = inout(reg) b => _, c = inout(reg) c => _,
                w = inout(reg) weights => _, depth = inout(reg) depth => _, step = const 8 * V,
                out("v0") _, out("v1") _, out("v2") _, out("v3") _, out("v4") _,
                out("v5") _, out("v6") _, out("v7") _, out("v8") _, out("v9") _,
                out("v10") _, out("v11") _, out("v12") _, out("v13") _, out("v14") _,
                out("v15") _, out("v16") _, out("v17") _, out("v18") _, out("v19") _,
                options(readonly, nostack),
            )
        };
    }
    // SAFETY: each of `depth / 8` turns reads eight bytes of each input and their `32 * V` weights.
    // Every register that it changes is declared.
    unsafe {
        if V == 4 {
            tile!(
                [
                    round!(v12 = 64, v13 = 96, v12 = 16, v13 = 48),
                    widen!([0, 1, 4, 5, 8, 9]),
                    round!(v12 = 80, v13 = 112)
                ],
                last: [2, 3, 6, 7, 10, 11], sums: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]
            );
        } else {
            tile!(
                [round!(v12 = 32, v13 = 48)],
                last: [0, 1, 2, 3, 4, 5], sums: [0, 1, 2, 3, 4, 5]
            );
        }
    }
}
