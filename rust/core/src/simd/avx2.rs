//! AVX2, with or without the 256-bit VNNI of recent laptops.
//!
//! Without VNNI, a lane multiplies half a group at a time, and keeps its sum in 16 bits. The sum may wrap on
//! the way. It is still exact, because its total fits, and this saves widening after every multiplication.
#![allow(unsafe_op_in_unsafe_fn)] // The contract of `Vector` covers every intrinsic here.

use std::arch::asm;
use std::arch::x86_64::*;

use super::{Group, Kernel, Vector, align_stack};

#[target_feature(enable = "avx2")]
pub unsafe fn run<K: Kernel>(kernel: K) -> K::Output {
    align_stack();
    kernel.run::<Avx2<false>>()
}

#[target_feature(enable = "avx2,avxvnni")]
pub unsafe fn run_with_vnni<K: Kernel>(kernel: K) -> K::Output {
    align_stack();
    kernel.run::<Avx2<true>>()
}

/// The same sum, computed here and now. Left to regroup the additions, the compiler runs out of registers.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn settled(mut sum: __m256i) -> __m256i {
    asm!("/* {0} */", inout(ymm_reg) sum, options(nomem, nostack, preserves_flags));
    sum
}

#[derive(Clone, Copy)]
struct Avx2<const VNNI: bool>(__m256i);

impl<const VNNI: bool> Vector for Avx2<VNNI> {
    const LANES: usize = 16;
    type Sums = [__m256i; 2];

    #[inline(always)]
    fn slot(lane: usize) -> usize {
        (lane & 4) * 2 + (lane & 8) / 2 + (lane & 3)
    }

    #[inline(always)]
    unsafe fn arrange(columns: *mut u8) {
        if !VNNI {
            let apart = _mm_setr_epi8(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15);
            let (low, high) = (columns.cast(), columns.add(32).cast());
            let a = _mm256_shuffle_epi8(_mm256_loadu_si256(low), _mm256_broadcastsi128_si256(apart));
            let b = _mm256_shuffle_epi8(_mm256_loadu_si256(high), _mm256_broadcastsi128_si256(apart));
            _mm256_storeu_si256(low, _mm256_unpacklo_epi64(a, b));
            _mm256_storeu_si256(high, _mm256_unpackhi_epi64(a, b));
        }
    }

    #[inline(always)]
    unsafe fn sums(start: i32) -> Self::Sums {
        [if VNNI { _mm256_set1_epi32(start) } else { _mm256_set1_epi16(start as i16) }; 2]
    }

    #[inline(always)]
    unsafe fn dot(mut sums: Self::Sums, columns: *const u8, row: Group) -> Self::Sums {
        for n in 0..2 {
            let columns = _mm256_loadu_si256(columns.add(32 * n).cast());
            if VNNI {
                sums[n] = _mm256_dpbusd_avx_epi32(sums[n], columns, _mm256_set1_epi32(row.whole));
            } else {
                let products =
                    _mm256_maddubs_epi16(columns, _mm256_set1_epi32(if n == 0 { row.low } else { row.high }));
                sums[0] = settled(_mm256_add_epi16(sums[0], products));
            }
        }
        sums
    }

    #[inline(always)]
    unsafe fn narrow([a, b]: Self::Sums) -> Self {
        Self(if VNNI { _mm256_packs_epi32(a, b) } else { a })
    }

    #[inline(always)]
    unsafe fn splat(value: i16) -> Self {
        Self(_mm256_set1_epi16(value))
    }

    #[inline(always)]
    unsafe fn load(lanes: *const i16) -> Self {
        Self(_mm256_loadu_si256(lanes.cast()))
    }

    #[inline(always)]
    unsafe fn store(self, lanes: *mut i16) {
        _mm256_storeu_si256(lanes.cast(), self.0);
    }

    #[inline(always)]
    unsafe fn add(self, other: Self) -> Self {
        Self(_mm256_adds_epi16(self.0, other.0))
    }

    #[inline(always)]
    unsafe fn max(self, other: Self) -> Self {
        Self(_mm256_max_epi16(self.0, other.0))
    }

    #[inline(always)]
    unsafe fn min(self, other: Self) -> Self {
        Self(_mm256_min_epi16(self.0, other.0))
    }

    #[inline(always)]
    unsafe fn halve(self, bits: i32) -> Self {
        Self(_mm256_sra_epi16(self.0, _mm_cvtsi32_si128(bits)))
    }

    #[inline(always)]
    unsafe fn slide(self, before: Self) -> (Self, Self) {
        let by_two = _mm256_alignr_epi8::<14>(self.0, before.0);
        (Self(_mm256_permute2x128_si256::<0x21>(by_two, self.0)), Self(by_two))
    }

    #[inline(always)]
    unsafe fn at_least(self, other: Self) -> u64 {
        let less = _mm256_cmpgt_epi16(other.0, self.0);
        let bytes = _mm_packs_epi16(_mm256_castsi256_si128(less), _mm256_extracti128_si256::<1>(less));
        u64::from(!(_mm_movemask_epi8(bytes) as u16))
    }
}
