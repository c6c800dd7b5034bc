//! 32-bit NEON, for a Pi 2 or a 32-bit system on a later one.
//!
//! Its intrinsics and vector types are not stable, so vectors stay in memory between short
//! pieces of assembly. The arithmetic is that of plain ARMv8.0.

#![expect(unsafe_code)]

use std::arch::asm;
use std::mem::MaybeUninit;

use super::{Isa, Panel};

pub(super) struct Armv7;

type Vector = [i32; 4];

/// Assembly that may use every vector register but q6 and q7.
macro_rules! neon {
    ($($line:literal),+; $($operands:tt)+) => {
        asm!(
            ".fpu neon", $($line,)+ $($operands)+,
            out("d0") _, out("d1") _, out("d2") _, out("d3") _, out("d4") _, out("d5") _,
            out("d6") _, out("d7") _, out("d8") _, out("d9") _, out("d10") _, out("d11") _,
            out("q8") _, out("q9") _, out("q10") _, out("q11") _,
            out("q12") _, out("q13") _, out("q14") _, out("q15") _,
            options(nostack),
        )
    };
}

macro_rules! bytewise {
    ($instruction:literal, $a:ident, $b:ident) => {{
        let mut result = $a;
        neon!(
            "vld1.8 {{q0}}, [{a}]", "vld1.8 {{q1}}, [{b}]", $instruction, "vst1.8 {{q0}}, [{a}]";
            a = in(reg) &raw mut result, b = in(reg) &raw const $b
        );
        result
    }};
}

// SAFETY: `is_detected` asks Linux for NEON. Sizes and accesses are those that `Isa` states.
unsafe impl Isa for Armv7 {
    type Vector = Vector;
    /// Four vectors of negated shifts, then two of 16-bit multipliers.
    type Rescale = [Vector; 6];
    type Column = [Vector; 3];

    const NAME: &str = "neon-armv7";
    const LANES: usize = 4;
    const DEPTH_GROUP: usize = 2;

    fn is_detected() -> bool {
        const HWCAP_NEON: libc::c_ulong = 1 << 12;
        // SAFETY: it takes any key, and reads only what the kernel gave the process.
        unsafe { libc::getauxval(libc::AT_HWCAP) & HWCAP_NEON != 0 }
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

    /// Two pixels by eight channels at a time, which is what the registers hold.
    #[inline(always)]
    unsafe fn accumulate<const P: usize, const V: usize>(
        sums: &mut [[Vector; V]; P],
        inputs: [*const u8; P],
        weights: *const i8,
        depth: usize,
    ) {
        const { assert!(P == 2 && V.is_multiple_of(2)) };
        // SAFETY: the caller's CPU has NEON. Each loop reads `depth` bytes of each input and two
        // vectors' share of the weights, and updates those two vectors of each pixel's sums.
        unsafe {
            let sums = sums.as_mut_ptr().cast::<Vector>();
            for vector in (0..V).step_by(2) {
                neon!(
                    "vld1.32 {{q8, q9}}, [{first}]", "vld1.32 {{q10, q11}}, [{second}]",
                    "2:",
                    "vld4.16 {{d0[], d1[], d2[], d3[]}}, [{a}]!",
                    "vld1.8 {{q4}}, [{weights}], {step}",
                    "vld4.16 {{d4[], d5[], d6[], d7[]}}, [{b}]!",
                    "vld1.8 {{q5}}, [{weights}], {step}",
                    "vmull.s8 q12, d8, d0", "vmull.s8 q13, d9, d0",
                    "vmull.s8 q14, d8, d4", "vmull.s8 q15, d9, d4",
                    "vld1.8 {{q4}}, [{weights}], {step}",
                    "vmlal.s8 q12, d10, d1", "vmlal.s8 q13, d11, d1",
                    "vmlal.s8 q14, d10, d5", "vmlal.s8 q15, d11, d5",
                    "vld1.8 {{q5}}, [{weights}], {step}",
                    "vmlal.s8 q12, d8, d2", "vmlal.s8 q13, d9, d2",
                    "vmlal.s8 q14, d8, d6", "vmlal.s8 q15, d9, d6",
                    "vmlal.s8 q12, d10, d3", "vmlal.s8 q13, d11, d3",
                    "vmlal.s8 q14, d10, d7", "vmlal.s8 q15, d11, d7",
                    "subs {depth}, {depth}, #8",
                    "vpadal.s16 q8, q12", "vpadal.s16 q9, q13",
                    "vpadal.s16 q10, q14", "vpadal.s16 q11, q15",
                    "bne 2b",
                    "vst1.32 {{q8, q9}}, [{first}]", "vst1.32 {{q10, q11}}, [{second}]";
                    first = in(reg) sums.add(vector), second = in(reg) sums.add(V + vector),
                    a = inout(reg) inputs[0] => _, b = inout(reg) inputs[1] => _,
                    weights = inout(reg) weights.add(8 * vector) => _, step = in(reg) 8 * V,
                    depth = inout(reg) depth => _
                );
            }
        }
    }

    #[inline(always)]
    unsafe fn rescale(shifts: [Vector; 4], multipliers: [Vector; 4]) -> Self::Rescale {
        let [a, b, c, d] = shifts.map(|shifts| shifts.map(|shift| -shift));
        let [low, high] = bytemuck::cast(multipliers.map(|lanes| lanes.map(|lane| lane as i16)));
        [a, b, c, d, low, high]
    }

    #[inline(always)]
    unsafe fn requantize(sums: [Vector; 4], rescale: &Self::Rescale) -> Vector {
        // SAFETY: the caller's CPU has NEON. The assembly reads the arguments, and fills the
        // result.
        unsafe {
            let mut requantized = MaybeUninit::<Vector>::uninit();
            neon!(
                "vldm {sums}, {{d0-d7}}", "vldm {rescale}, {{d16-d27}}",
                "vshl.s32 q0, q0, q8", "vshl.s32 q1, q1, q9",
                "vshl.s32 q2, q2, q10", "vshl.s32 q3, q3, q11",
                "vqmovn.s32 d0, q0", "vqmovn.s32 d1, q1", "vqmovn.s32 d2, q2", "vqmovn.s32 d3, q3",
                "vqrdmulh.s16 q0, q0, q12", "vqrdmulh.s16 q1, q1, q13",
                "vqmovn.s16 d0, q0", "vqmovn.s16 d1, q1",
                "vst1.8 {{q0}}, [{requantized}]";
                sums = in(reg) &raw const sums, rescale = in(reg) rescale,
                requantized = in(reg) requantized.as_mut_ptr()
            );
            requantized.assume_init()
        }
    }

    #[inline(always)]
    unsafe fn column(rows: [Vector; 3]) -> Self::Column {
        rows
    }

    #[inline(always)]
    unsafe fn add_window(
        sums: &mut [Vector; 4],
        inputs: [&Self::Column; 3],
        taps: &[Self::Column; 3],
    ) {
        // SAFETY: the caller's CPU has NEON. The assembly reads whole columns and updates `sums`.
        unsafe {
            for (inputs, taps) in inputs.into_iter().zip(taps) {
                neon!(
                    "vldm {inputs}, {{d0-d5}}", "vldm {taps}, {{d6-d11}}", "vldm {sums}, {{d16-d23}}",
                    "vmull.s8 q12, d0, d6", "vmull.s8 q13, d1, d7",
                    "vmlal.s8 q12, d2, d8", "vmlal.s8 q13, d3, d9",
                    "vmlal.s8 q12, d4, d10", "vmlal.s8 q13, d5, d11",
                    "vaddw.s16 q8, q8, d24", "vaddw.s16 q9, q9, d25",
                    "vaddw.s16 q10, q10, d26", "vaddw.s16 q11, q11, d27",
                    "vstm {sums}, {{d16-d23}}";
                    sums = in(reg) sums, inputs = in(reg) inputs, taps = in(reg) taps
                );
            }
        }
    }

    #[inline(always)]
    unsafe fn max(a: Vector, b: Vector) -> Vector {
        // SAFETY: the caller's CPU has NEON, and the assembly touches only two local vectors.
        unsafe { bytewise!("vmax.s8 q0, q0, q1", a, b) }
    }

    #[inline(always)]
    unsafe fn min(a: Vector, b: Vector) -> Vector {
        // SAFETY: the caller's CPU has NEON, and the assembly touches only two local vectors.
        unsafe { bytewise!("vmin.s8 q0, q0, q1", a, b) }
    }
}
