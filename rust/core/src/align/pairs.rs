//! Subsequence DTW of given pairs: how well each interval fits a stretch that is thought to hold its like.

use rayon::prelude::*;

use super::frames::Frames;
use super::packed::Columns;
use super::scan::{Example, Scanner};
use crate::simd::Backend;
use crate::stop::Stop;

/// The start and end of an interval of one block, then those of a stretch of another.
pub type Pair = [u32; 4];

/// A scan tells where a path ends. To learn where it starts, scan backwards from that end, which is
/// the last frame of the stretch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forwards,
    Backwards,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fit {
    /// The mean similarity along the best path, or [`super::scan::NO_FIT`] if the stretch is too short for one.
    pub similarity: f32,
    /// The row after the path's last or, backwards, the row of its first.
    pub edge: u32,
}

/// The most stretches that are packed at once, so that they stay in the cache.
const BATCH: usize = 128;

/// The best fit of each pair among the paths that end in the last `tail` frames scanned of its stretch.
///
/// Neighbouring pairs with the same interval share one scan, which fills the lanes.
pub fn best_fits(
    backend: Backend,
    a: &Frames,
    b: &Frames,
    pairs: &[Pair],
    direction: Direction,
    tail: usize,
    stop: &Stop,
) -> Vec<Fit> {
    let batches: Vec<&[Pair]> =
        pairs.chunk_by(|x, y| x[..2] == y[..2]).flat_map(|run| run.chunks(BATCH)).collect();
    let scan = |scanner: &mut Scanner, batch: &[Pair]| -> Vec<Fit> {
        if stop.raised() {
            return Vec::new();
        }
        let interval = batch[0][0] as usize..batch[0][1] as usize;
        let stretches = batch.iter().map(|pair| pair[2] as usize..pair[3] as usize);
        let example = if direction == Direction::Forwards {
            scanner.load(b, stretches.clone());
            Example::new(a, interval)
        } else {
            scanner.load(b, stretches.clone().map(Iterator::rev));
            scanner.anchor();
            Example::new(a, interval.rev())
        };
        let (scores, rows) = scanner.scan(&example);
        let mut scanned = 0;
        let best = |(number, length): (usize, usize)| {
            scanned += length;
            let end = Columns::column_of(number, scanned);
            let best = (end - length.min(tail)..end)
                .fold(end - 1, |best, column| if scores[column] > scores[best] { column } else { best });
            let edge = rows[best] + u32::from(direction == Direction::Forwards);
            Fit { similarity: example.fit(scores[best]), edge }
        };
        stretches.map(|stretch| stretch.len()).enumerate().map(best).collect()
    };
    batches.into_par_iter().map_init(|| Scanner::new(backend), scan).flatten_iter().collect()
}
