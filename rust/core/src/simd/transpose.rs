//! Lays frames side by side as the columns of a panel.
//!
//! A search uses each column only a few times, so this would cost more than its dot products if it went
//! a word at a time. SSE2 and NEON are in every processor of their kind, and need no back end.

use std::array::from_fn;

use super::{GROUP, Vector, prefetch};

/// Fills `panel` with a frame for each lane, as [`Vector::dot`] reads them, and adds `lift` to each value.
///
/// What lies `ahead` frames past each is prefetched, since the processor cannot follow the lanes by itself.
///
/// # Safety
///
/// The CPU must have the features of `V`.
#[inline(always)]
pub unsafe fn transpose<'a, V: Vector>(
    frame: impl Fn(usize) -> &'a [i8],
    lift: i8,
    ahead: usize,
    panel: &mut [u32],
) {
    for lane in (0..V::LANES / 4).map(|quad| 4 * quad) {
        let four = [frame(lane), frame(lane + 1), frame(lane + 2), frame(lane + 3)];
        for frame in four {
            prefetch(frame, ahead * frame.len());
        }
        interleave(four, lift, &mut panel[V::slot(lane)..], V::LANES);
    }
    for groups in panel.chunks_exact_mut(V::LANES) {
        // SAFETY: the slice has `LANES` groups, and the caller vouches for the features.
        unsafe { V::arrange(groups.as_mut_ptr().cast()) };
    }
}

/// Writes group `g` of the four frames, with `lift` added to each value, to `panel[g * lanes..][..4]`.
#[inline(always)]
fn interleave(frames: [&[i8]; 4], lift: i8, panel: &mut [u32], lanes: usize) {
    let groups = frames[0].len() / GROUP;
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    if groups >= 4 {
        assert!(frames.iter().all(|frame| frame.len() >= groups * GROUP));
        assert!(panel.len() >= (groups - 1) * lanes + 4);
        for number in 0..groups.div_ceil(4) {
            let group = (4 * number).min(groups - 4);
            // SAFETY: the assertions cover the four groups from `group`.
            unsafe { square(&frames, group * GROUP, lift, panel.as_mut_ptr().add(group * lanes), lanes) };
        }
        return;
    }
    for (group, words) in panel.chunks_mut(lanes).take(groups).enumerate() {
        for (word, frame) in words.iter_mut().zip(frames) {
            *word = u32::from_ne_bytes(from_fn(|n| frame[group * GROUP + n].wrapping_add(lift) as u8));
        }
    }
}

/// # Safety
///
/// Each frame must have 16 values from `first`, and `panel` room for four words at each of four strides.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
unsafe fn square(frames: &[&[i8]; 4], first: usize, lift: i8, panel: *mut u32, stride: usize) {
    use std::arch::x86_64::*;
    // SAFETY: as the caller promised.
    unsafe {
        let load = |n: usize| {
            _mm_add_epi8(_mm_loadu_si128(frames[n].as_ptr().add(first).cast()), _mm_set1_epi8(lift))
        };
        let [a, b, c, d] = [load(0), load(1), load(2), load(3)];
        for (n, ab, cd) in [
            (0, _mm_unpacklo_epi32(a, b), _mm_unpacklo_epi32(c, d)),
            (2, _mm_unpackhi_epi32(a, b), _mm_unpackhi_epi32(c, d)),
        ] {
            _mm_storeu_si128(panel.add(n * stride).cast(), _mm_unpacklo_epi64(ab, cd));
            _mm_storeu_si128(panel.add((n + 1) * stride).cast(), _mm_unpackhi_epi64(ab, cd));
        }
    }
}

/// # Safety
///
/// Each frame must have 16 values from `first`, and `panel` room for four words at each of four strides.
#[cfg(target_arch = "aarch64")]
#[inline(always)]
unsafe fn square(frames: &[&[i8]; 4], first: usize, lift: i8, panel: *mut u32, stride: usize) {
    use std::arch::aarch64::*;
    // SAFETY: as the caller promised.
    unsafe {
        let load = |n: usize| {
            vreinterpretq_u32_s8(vaddq_s8(vld1q_s8(frames[n].as_ptr().add(first)), vdupq_n_s8(lift)))
        };
        let [a, b, c, d] = [load(0), load(1), load(2), load(3)];
        for (n, ac, bd) in [(0, vzip1q_u32(a, c), vzip1q_u32(b, d)), (2, vzip2q_u32(a, c), vzip2q_u32(b, d))]
        {
            vst1q_u32(panel.add(n * stride), vzip1q_u32(ac, bd));
            vst1q_u32(panel.add((n + 1) * stride), vzip2q_u32(ac, bd));
        }
    }
}
