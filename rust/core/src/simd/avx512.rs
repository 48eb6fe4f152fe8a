//! AVX-512 with VNNI. A vector is two registers, whose independent work hides each other's latency.
#![allow(unsafe_op_in_unsafe_fn)] // The contract of `Vector` covers every intrinsic here.

use std::arch::asm;
use std::arch::x86_64::*;

use super::{Group, Kernel, Vector, align_stack};

#[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
pub unsafe fn run<K: Kernel>(kernel: K) -> K::Output {
    align_stack();
    kernel.run::<Avx512>()
}

/// The same sum, computed here and now. Left to reorder the sums, the compiler runs out of registers.
#[inline]
#[target_feature(enable = "avx512f")]
unsafe fn settled(mut sum: __m512i) -> __m512i {
    asm!("/* {0} */", inout(zmm_reg) sum, options(nomem, nostack, preserves_flags));
    sum
}

#[derive(Clone, Copy)]
struct Avx512(__m512i, __m512i);

impl Vector for Avx512 {
    const LANES: usize = 64;
    type Sums = [__m512i; 4];

    #[inline(always)]
    fn slot(lane: usize) -> usize {
        (lane & 32) + (lane & 4) * 4 + (lane & 24) / 2 + (lane & 3)
    }

    #[inline(always)]
    unsafe fn sums(start: i32) -> Self::Sums {
        [_mm512_set1_epi32(start); 4]
    }

    #[inline(always)]
    unsafe fn dot(mut sums: Self::Sums, columns: *const u8, row: Group) -> Self::Sums {
        for (n, sum) in sums.iter_mut().enumerate() {
            let columns = _mm512_loadu_si512(columns.add(64 * n).cast());
            *sum = settled(_mm512_dpbusd_epi32(*sum, columns, _mm512_set1_epi32(row.whole)));
        }
        sums
    }

    #[inline(always)]
    unsafe fn narrow([a, b, c, d]: Self::Sums) -> Self {
        Self(_mm512_packs_epi32(a, b), _mm512_packs_epi32(c, d))
    }

    #[inline(always)]
    unsafe fn splat(value: i16) -> Self {
        Self(_mm512_set1_epi16(value), _mm512_set1_epi16(value))
    }

    #[inline(always)]
    unsafe fn load(lanes: *const i16) -> Self {
        Self(_mm512_loadu_si512(lanes.cast()), _mm512_loadu_si512(lanes.add(32).cast()))
    }

    #[inline(always)]
    unsafe fn store(self, lanes: *mut i16) {
        _mm512_storeu_si512(lanes.cast(), self.0);
        _mm512_storeu_si512(lanes.add(32).cast(), self.1);
    }

    #[inline(always)]
    unsafe fn add(self, other: Self) -> Self {
        Self(_mm512_adds_epi16(self.0, other.0), _mm512_adds_epi16(self.1, other.1))
    }

    #[inline(always)]
    unsafe fn max(self, other: Self) -> Self {
        Self(_mm512_max_epi16(self.0, other.0), _mm512_max_epi16(self.1, other.1))
    }

    #[inline(always)]
    unsafe fn min(self, other: Self) -> Self {
        Self(_mm512_min_epi16(self.0, other.0), _mm512_min_epi16(self.1, other.1))
    }

    #[inline(always)]
    unsafe fn halve(self, bits: i32) -> Self {
        let bits = _mm_cvtsi32_si128(bits);
        Self(_mm512_sra_epi16(self.0, bits), _mm512_sra_epi16(self.1, bits))
    }

    #[inline(always)]
    unsafe fn slide(self, before: Self) -> (Self, Self) {
        // Byte alignment works within 128-bit quarters, so first line each quarter up with the one below it.
        let even = _mm512_alignr_epi8::<14>(self.0, _mm512_alignr_epi64::<6>(self.0, before.0));
        let odd = _mm512_alignr_epi8::<14>(self.1, _mm512_alignr_epi64::<6>(self.1, before.1));
        (Self(odd, self.0), Self(even, odd))
    }

    #[inline(always)]
    unsafe fn at_least(self, other: Self) -> u64 {
        u64::from(_mm512_cmpge_epi16_mask(self.0, other.0))
            | u64::from(_mm512_cmpge_epi16_mask(self.1, other.1)) << 32
    }
}
