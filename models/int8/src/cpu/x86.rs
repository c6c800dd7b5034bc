//! AVX2 and AVX-512 VNNI, for the lab and for timing against other runtimes.
//!
//! Both multiply unsigned activations by signed weights, four to a lane.

#![expect(unsafe_code)]

use std::arch::x86_64::*;

use super::{Isa, Panel};

/// The part of [`Isa`] that differs between the two only in the width of the intrinsics.
macro_rules! shared_methods {
    (
        $features:literal, $vector:ty, splat: $splat:ident, shift: $shift:ident,
        pack: [$pack32:ident, $pack16:ident], multiply: $multiply:ident, xor: $xor:ident,
        zip: [$low8:ident, $high8:ident, $low16:ident, $high16:ident], $max:ident, $min:ident
    ) => {
        type Vector = $vector;
        type Rescale = ([$vector; 4], [$vector; 2]);
        type Column = [$vector; 4];

        const LANES: usize = size_of::<$vector>() / 4;
        const DEPTH_GROUP: usize = 4;
        const SIGN_FLIP: u8 = 0x80;

        #[inline(never)]
        #[target_feature(enable = $features)]
        unsafe fn with_features(work: impl FnOnce()) {
            // Aligns the stack, or each spilled vector would straddle two cache lines.
            std::hint::black_box(&mut std::mem::MaybeUninit::<$vector>::uninit());
            work();
        }

        #[inline(always)]
        unsafe fn accumulate<const P: usize, const V: usize>(
            sums: &mut [[$vector; V]; P],
            inputs: [*const u8; P],
            weights: *const i8,
            depth: usize,
        ) {
            // SAFETY: the caller's CPU has these instructions. `at` stops at `depth`, a positive
            // multiple of the group, so reads stay within the inputs and the weights.
            unsafe {
                let mut at = 0;
                loop {
                    for pixel in 0..P {
                        let input = $splat(inputs[pixel].add(at).cast::<i32>().read_unaligned());
                        for vector in 0..V {
                            let weights =
                                Self::load(weights.add((at * V + 4 * vector) * Self::LANES));
                            sums[pixel][vector] = Self::dot(sums[pixel][vector], input, weights);
                        }
                    }
                    at += Self::DEPTH_GROUP;
                    if at == depth {
                        break;
                    }
                }
            }
        }

        #[inline(always)]
        unsafe fn rescale(shifts: [$vector; 4], [a, b, c, d]: [$vector; 4]) -> Self::Rescale {
            // SAFETY: the caller's CPU has these instructions.
            unsafe { (shifts, [$pack32(a, b), $pack32(c, d)]) }
        }

        #[inline(always)]
        unsafe fn requantize(sums: [$vector; 4], (shifts, multipliers): &Self::Rescale) -> $vector {
            // SAFETY: the caller's CPU has these instructions.
            unsafe {
                let low = $pack32($shift(sums[0], shifts[0]), $shift(sums[1], shifts[1]));
                let high = $pack32($shift(sums[2], shifts[2]), $shift(sums[3], shifts[3]));
                let signed = $pack16(
                    $multiply(low, multipliers[0]),
                    $multiply(high, multipliers[1]),
                );
                $xor(signed, $splat(i32::from_ne_bytes([Self::SIGN_FLIP; 4])))
            }
        }

        #[inline(always)]
        unsafe fn column([top, middle, bottom]: [$vector; 3]) -> Self::Column {
            // SAFETY: the caller's CPU has these instructions.
            unsafe {
                let (a, b) = ($low8(top, middle), $low8(bottom, $splat(0)));
                let (c, d) = ($high8(top, middle), $high8(bottom, $splat(0)));
                [$low16(a, b), $high16(a, b), $low16(c, d), $high16(c, d)]
            }
        }

        #[inline(always)]
        unsafe fn add_window(
            sums: &mut [$vector; 4],
            inputs: [&Self::Column; 3],
            taps: &[Self::Column; 3],
        ) {
            // SAFETY: the caller's CPU has these instructions.
            unsafe {
                for column in 0..3 {
                    for part in 0..4 {
                        sums[part] =
                            Self::dot(sums[part], inputs[column][part], taps[column][part]);
                    }
                }
            }
        }

        #[inline(always)]
        unsafe fn max(a: $vector, b: $vector) -> $vector {
            // SAFETY: the caller's CPU has these instructions.
            unsafe { $max(a, b) }
        }

        #[inline(always)]
        unsafe fn min(a: $vector, b: $vector) -> $vector {
            // SAFETY: the caller's CPU has these instructions.
            unsafe { $min(a, b) }
        }
    };
}

pub(super) struct Vnni;

impl Vnni {
    /// # Safety
    ///
    /// The CPU has AVX-512 VNNI.
    #[inline(always)]
    unsafe fn dot(sums: __m512i, inputs: __m512i, weights: __m512i) -> __m512i {
        // SAFETY: the caller's CPU has these instructions.
        unsafe { _mm512_dpbusd_epi32(sums, inputs, weights) }
    }

    #[inline(always)]
    fn lanes_in(bytes: usize) -> __mmask16 {
        ((1u32 << (bytes / 4)) - 1) as __mmask16
    }
}

// SAFETY: `is_detected` asks for the features that it enables. Sizes and accesses are those that
// `Isa` states.
unsafe impl Isa for Vnni {
    shared_methods!(
        "avx512bw,avx512vnni", __m512i, splat: _mm512_set1_epi32, shift: _mm512_srav_epi32,
        pack: [_mm512_packs_epi32, _mm512_packs_epi16], multiply: _mm512_mulhrs_epi16,
        xor: _mm512_xor_si512,
        zip: [
            _mm512_unpacklo_epi8, _mm512_unpackhi_epi8, _mm512_unpacklo_epi16, _mm512_unpackhi_epi16
        ],
        _mm512_max_epu8, _mm512_min_epu8
    );

    const NAME: &str = "avx512-vnni";

    fn is_detected() -> bool {
        is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vnni")
    }

    unsafe fn run_panel(panel: &impl Panel) {
        // SAFETY: the caller packed the panel for this CPU, and `Panel` allows no other widths.
        unsafe {
            match panel.vectors() {
                4 => panel.run::<Self, 6, 5, 4>(),
                2 => panel.run::<Self, 8, 6, 2>(),
                _ => panel.run::<Self, 8, 4, 1>(),
            }
        }
    }

    #[inline(always)]
    unsafe fn load_part(from: *const u8, bytes: usize) -> __m512i {
        // SAFETY: the caller's CPU has these instructions, and only `bytes` are touched.
        unsafe { _mm512_maskz_loadu_epi32(Self::lanes_in(bytes), from.cast()) }
    }

    #[inline(always)]
    unsafe fn store_part(to: *mut u8, bytes: usize, vector: __m512i) {
        // SAFETY: the caller's CPU has these instructions, and only `bytes` are touched.
        unsafe {
            _mm512_mask_storeu_epi32(to.cast(), Self::lanes_in(bytes), vector);
        }
    }

    #[inline(always)]
    unsafe fn deinterleave(requantized: __m512i) -> __m512i {
        // SAFETY: the caller's CPU has these instructions.
        unsafe {
            let order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
            _mm512_permutexvar_epi32(order, requantized)
        }
    }
}

pub(super) struct Avx2;

impl Avx2 {
    /// Widens the even and the odd bytes apart, because `vpmaddubsw` would saturate.
    ///
    /// # Safety
    ///
    /// The CPU has AVX2.
    #[inline(always)]
    unsafe fn dot(sums: __m256i, inputs: __m256i, weights: __m256i) -> __m256i {
        // SAFETY: the caller's CPU has these instructions.
        unsafe {
            let even = _mm256_madd_epi16(
                _mm256_and_si256(inputs, _mm256_set1_epi16(0xff)),
                _mm256_srai_epi16::<8>(_mm256_slli_epi16::<8>(weights)),
            );
            let odd = _mm256_madd_epi16(
                _mm256_srli_epi16::<8>(inputs),
                _mm256_srai_epi16::<8>(weights),
            );
            _mm256_add_epi32(sums, _mm256_add_epi32(even, odd))
        }
    }
}

// SAFETY: `is_detected` asks for the feature that it enables. Sizes and accesses are those that
// `Isa` states.
unsafe impl Isa for Avx2 {
    shared_methods!(
        "avx2", __m256i, splat: _mm256_set1_epi32, shift: _mm256_srav_epi32,
        pack: [_mm256_packs_epi32, _mm256_packs_epi16], multiply: _mm256_mulhrs_epi16,
        xor: _mm256_xor_si256,
        zip: [
            _mm256_unpacklo_epi8, _mm256_unpackhi_epi8, _mm256_unpacklo_epi16, _mm256_unpackhi_epi16
        ],
        _mm256_max_epu8, _mm256_min_epu8
    );

    const NAME: &str = "avx2";
    /// Widened weights take two of the sixteen registers each.
    const MAX_PANEL_VECTORS: usize = 2;

    fn is_detected() -> bool {
        is_x86_feature_detected!("avx2")
    }

    unsafe fn run_panel(panel: &impl Panel) {
        // SAFETY: the caller packed the panel for this CPU, and `Panel` allows no other widths.
        unsafe {
            match panel.vectors() {
                2 => panel.run::<Self, 4, 2, 2>(),
                _ => panel.run::<Self, 4, 4, 1>(),
            }
        }
    }

    #[inline(always)]
    unsafe fn load_part(from: *const u8, bytes: usize) -> __m256i {
        // SAFETY: the caller's CPU has these instructions, and only `bytes` are touched.
        unsafe {
            if bytes == Self::BYTES {
                Self::load(from)
            } else {
                _mm256_zextsi128_si256(_mm_loadu_si128(from.cast()))
            }
        }
    }

    #[inline(always)]
    unsafe fn store_part(to: *mut u8, bytes: usize, vector: __m256i) {
        // SAFETY: the caller's CPU has these instructions, and only `bytes` are touched.
        unsafe {
            if bytes == Self::BYTES {
                _mm256_storeu_si256(to.cast(), vector);
            } else {
                _mm_storeu_si128(to.cast(), _mm256_castsi256_si128(vector));
            }
        }
    }

    #[inline(always)]
    unsafe fn deinterleave(requantized: __m256i) -> __m256i {
        // SAFETY: the caller's CPU has these instructions.
        unsafe {
            _mm256_permutevar8x32_epi32(requantized, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))
        }
    }
}
