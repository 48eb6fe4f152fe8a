//! NEON with the dot-product extension, as on Apple silicon and Graviton 2 or later.
#![allow(unsafe_op_in_unsafe_fn)] // The contract of `Vector` covers every intrinsic here.

use std::arch::aarch64::*;
use std::arch::asm;

use super::{Group, Kernel, Vector};

#[target_feature(enable = "neon,dotprod")]
pub unsafe fn run<K: Kernel>(kernel: K) -> K::Output {
    kernel.run::<Neon>()
}

/// Stable Rust has no intrinsic for this instruction.
#[inline]
#[target_feature(enable = "neon,dotprod")]
pub unsafe fn sdot(mut sum: int32x4_t, a: int8x16_t, b: int32x4_t) -> int32x4_t {
    asm!(
        "sdot {0:v}.4s, {1:v}.16b, {2:v}.16b",
        inout(vreg) sum, in(vreg) a, in(vreg) b,
        options(pure, nomem, nostack, preserves_flags),
    );
    sum
}

#[derive(Clone, Copy)]
struct Neon(int16x8_t, int16x8_t);

impl Vector for Neon {
    const LANES: usize = 16;
    type Sums = [int32x4_t; 4];

    #[inline(always)]
    fn slot(lane: usize) -> usize {
        lane
    }

    #[inline(always)]
    unsafe fn sums(start: i32) -> Self::Sums {
        [vdupq_n_s32(start); 4]
    }

    #[inline(always)]
    unsafe fn dot(mut sums: Self::Sums, columns: *const u8, row: Group) -> Self::Sums {
        for (n, sum) in sums.iter_mut().enumerate() {
            *sum = sdot(*sum, vld1q_s8(columns.add(16 * n).cast()), vdupq_n_s32(row.whole));
        }
        sums
    }

    #[inline(always)]
    unsafe fn narrow([a, b, c, d]: Self::Sums) -> Self {
        Self(vmovn_high_s32(vmovn_s32(a), b), vmovn_high_s32(vmovn_s32(c), d))
    }

    #[inline(always)]
    unsafe fn splat(value: i16) -> Self {
        Self(vdupq_n_s16(value), vdupq_n_s16(value))
    }

    #[inline(always)]
    unsafe fn load(lanes: *const i16) -> Self {
        Self(vld1q_s16(lanes), vld1q_s16(lanes.add(8)))
    }

    #[inline(always)]
    unsafe fn store(self, lanes: *mut i16) {
        vst1q_s16(lanes, self.0);
        vst1q_s16(lanes.add(8), self.1);
    }

    #[inline(always)]
    unsafe fn add(self, other: Self) -> Self {
        Self(vqaddq_s16(self.0, other.0), vqaddq_s16(self.1, other.1))
    }

    #[inline(always)]
    unsafe fn max(self, other: Self) -> Self {
        Self(vmaxq_s16(self.0, other.0), vmaxq_s16(self.1, other.1))
    }

    #[inline(always)]
    unsafe fn min(self, other: Self) -> Self {
        Self(vminq_s16(self.0, other.0), vminq_s16(self.1, other.1))
    }

    #[inline(always)]
    unsafe fn halve(self, bits: i32) -> Self {
        let bits = vdupq_n_s16(-bits as i16);
        Self(vshlq_s16(self.0, bits), vshlq_s16(self.1, bits))
    }

    #[inline(always)]
    unsafe fn slide(self, before: Self) -> (Self, Self) {
        let (even, odd) = (vextq_s16::<7>(before.0, self.0), vextq_s16::<7>(before.1, self.1));
        (Self(odd, self.0), Self(even, odd))
    }

    #[inline(always)]
    unsafe fn at_least(self, other: Self) -> u64 {
        let bits = vld1q_u16([1, 2, 4, 8, 16, 32, 64, 128].as_ptr());
        let low = vaddvq_u16(vandq_u16(vcgeq_s16(self.0, other.0), bits));
        let high = vaddvq_u16(vandq_u16(vcgeq_s16(self.1, other.1), bits));
        u64::from(low | high << 8)
    }
}
