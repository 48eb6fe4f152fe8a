//! Sums the weights of some arcs by the label at their far end.

use super::Arc;
use crate::simd::prefetch;

/// A dense table of sums with a list of the entries in use, so that clearing it costs no more than
/// filling it. This is the inner loop of every clustering method, and it has no branch: whether a label
/// is new is a coin toss that no processor predicts.
pub struct Tally {
    sums: Vec<f64>,
    seen: Vec<u32>,
    count: usize,
}

impl Tally {
    pub fn new(labels: usize) -> Self {
        Self { sums: vec![0.0; labels], seen: vec![0; labels + 1], count: 0 }
    }

    #[inline]
    pub fn add(&mut self, arcs: &[Arc], labels: &[u32]) {
        let (sums, seen, mut count) = (&mut self.sums[..], &mut self.seen[..], self.count);
        for arc in arcs {
            let label = labels[arc.target as usize];
            let sum = &mut sums[label as usize];
            seen[count] = label;
            // Weights are positive, so only an unseen label has a sum of zero.
            count += usize::from(sum.to_bits() == 0);
            *sum += f64::from(arc.weight);
        }
        self.count = count;
    }

    #[inline]
    pub fn prefetch(&self, label: u32) {
        prefetch(&self.sums, label as usize);
    }

    #[inline]
    pub fn sum(&self, label: u32) -> f64 {
        self.sums[label as usize]
    }

    /// Hands over each label and its sum, in order of first sight, and leaves the tally empty.
    #[inline]
    pub fn drain(&mut self, mut each: impl FnMut(u32, f64)) {
        for &label in &self.seen[..std::mem::take(&mut self.count)] {
            each(label, std::mem::take(&mut self.sums[label as usize]));
        }
    }
}
