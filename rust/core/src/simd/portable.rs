//! Plain arrays, which the compiler vectorises as well as the target's baseline allows.
#![allow(unsafe_op_in_unsafe_fn)] // The contract of `Vector` covers the pointers here.

use std::array::from_fn;
use std::mem::transmute;

use super::{GROUP, Group, Vector};

const LANES: usize = 16;

#[derive(Clone, Copy)]
pub struct Portable([i16; LANES]);

impl Vector for Portable {
    const LANES: usize = LANES;

    /// One partial sum for each half of a group, so that no step has to move bytes between lanes.
    type Sums = [i16; 2 * LANES];

    fn slot(lane: usize) -> usize {
        lane
    }

    #[inline(always)]
    unsafe fn sums(start: i32) -> Self::Sums {
        from_fn(|n| if n % 2 == 0 { start as i16 } else { 0 })
    }

    #[inline(always)]
    unsafe fn dot(mut sums: Self::Sums, columns: *const u8, row: Group) -> Self::Sums {
        let columns = columns.cast::<[i16; GROUP / 2 * LANES]>().read_unaligned();
        let row: [i16; GROUP / 2 * LANES] = transmute([row.whole; LANES]);
        for n in 0..2 * LANES {
            let (low, high) = ((columns[n] & 0xff) * (row[n] << 8 >> 8), (columns[n] >> 8) * (row[n] >> 8));
            sums[n] = sums[n].wrapping_add(low + high);
        }
        sums
    }

    #[inline(always)]
    unsafe fn narrow(sums: Self::Sums) -> Self {
        Self(from_fn(|n| sums[2 * n].wrapping_add(sums[2 * n + 1])))
    }

    #[inline(always)]
    unsafe fn splat(value: i16) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    unsafe fn load(lanes: *const i16) -> Self {
        Self(lanes.cast::<[i16; LANES]>().read_unaligned())
    }

    #[inline(always)]
    unsafe fn store(self, lanes: *mut i16) {
        lanes.cast::<[i16; LANES]>().write_unaligned(self.0);
    }

    #[inline(always)]
    unsafe fn add(self, other: Self) -> Self {
        Self(from_fn(|n| self.0[n].saturating_add(other.0[n])))
    }

    #[inline(always)]
    unsafe fn max(self, other: Self) -> Self {
        Self(from_fn(|n| self.0[n].max(other.0[n])))
    }

    #[inline(always)]
    unsafe fn min(self, other: Self) -> Self {
        Self(from_fn(|n| self.0[n].min(other.0[n])))
    }

    #[inline(always)]
    unsafe fn halve(self, bits: i32) -> Self {
        Self(from_fn(|n| self.0[n] >> bits))
    }

    #[inline(always)]
    unsafe fn slide(self, before: Self) -> (Self, Self) {
        // Shifting a whole half as one number keeps the compiler from moving it a lane at a time.
        let halves = |vector: Self| transmute::<[i16; LANES], [u128; 2]>(vector.0);
        let whole = |halves| Self(transmute::<[u128; 2], [i16; LANES]>(halves));
        let ([even, odd], [even_before, odd_before]) = (halves(self), halves(before));
        let (even_on, odd_on) = (even << 16 | even_before >> 112, odd << 16 | odd_before >> 112);
        (whole([odd_on, even]), whole([even_on, odd_on]))
    }

    #[inline(always)]
    unsafe fn at_least(self, other: Self) -> u64 {
        (0..LANES).map(|n| u64::from(self.0[n] >= other.0[n]) << n).sum()
    }
}
