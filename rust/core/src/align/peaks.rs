//! The places in all the speech where each of many examples fits best.
//!
//! 1. The speech passes in chunks that fit the cache. Each is packed once, and scanned for every example.
//! 2. Each example keeps the best peaks of its scores, which are where paths end.
//! 3. A scan backwards from each of those finds where its path starts.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Mutex;

use rayon::prelude::*;

use super::frames::Frames;
use super::pairs::{Direction, best_fits};
use super::scan::{Example, NO_FIT, Scanner};
use crate::simd::{Backend, Kernel, Vector};
use crate::stop::Stop;

const CHUNK_FRAMES: usize = 2048;

/// A fit that is higher than those of the two frames on either side. Ties go to the first.
#[derive(Clone, Debug, PartialEq)]
pub struct Peak {
    pub block: u32,
    pub rows: Range<u32>,
    pub fit: f32,
}

/// What was found for one example.
pub struct Found {
    /// Best first.
    pub peaks: Vec<Peak>,
    /// How many fits there were in all, their sum, and the sum of their squares.
    pub moments: [f64; 3],
}

/// For each region of `examples`, its `most` best peaks above its own floor.
pub fn peaks(
    backend: Backend,
    examples: &Frames,
    blocks: &[Frames],
    floors: &[f32],
    most: usize,
    stop: &Stop,
) -> Vec<Found> {
    let packed: Vec<_> = examples.regions().map(|rows| Example::new(examples, rows)).collect();
    let tally = |(example, &floor)| Mutex::new(Tally::new(example, floor));
    let tallies: Vec<_> = packed.iter().zip(floors).map(tally).collect();
    let chunks: Vec<_> = (0..blocks.len())
        .flat_map(|block| chunks(&blocks[block]).into_iter().map(move |regions| (block, regions)))
        .collect();
    let scratch = || (Scanner::new(backend), Vec::new());
    chunks.into_par_iter().for_each_init(scratch, |(scanner, ends), (block, regions)| {
        scanner.load(&blocks[block], regions.map(|region| blocks[block].region(region)));
        for (example, tally) in packed.iter().zip(&tallies).take_while(|_| !stop.raised()) {
            let bars = tally.lock().unwrap().bars;
            let (scores, rows) = scanner.scan(example);
            ends.clear();
            let moments = backend.run(Summary { scores, rows, bars, block: block as u32, ends });
            tally.lock().unwrap().add(ends, moments, most);
        }
    });
    let finish = |(tally, example): (Mutex<Tally>, _)| tally.into_inner().unwrap().finish(example, most);
    let mut found: Vec<_> = tallies.into_par_iter().zip(&packed).map(finish).collect();
    find_starts(backend, examples, blocks, &mut found, stop);
    found
}

/// Runs of whole regions.
fn chunks(frames: &Frames) -> Vec<Range<usize>> {
    let mut chunks: Vec<Range<usize>> = Vec::new();
    for (number, region) in frames.regions().enumerate() {
        match chunks.last_mut() {
            Some(last) if region.end - frames.region(last.start).start <= CHUNK_FRAMES => last.end += 1,
            _ => chunks.push(number..number + 1),
        }
    }
    chunks
}

/// A peak's score, its block, and the row after its last. The best sorts first.
type End = (Reverse<i16>, u32, u32);

/// The least scores that are a fit at all, and that are worth keeping.
#[derive(Clone, Copy)]
struct Bars {
    real: i16,
    wanted: i16,
}

/// One example's scores so far. Whole numbers owe nothing to the order in which the chunks come.
struct Tally {
    bars: Bars,
    ends: Vec<End>,
    moments: [i64; 3],
}

impl Tally {
    fn new(example: &Example, floor: f32) -> Self {
        let bars = Bars { real: example.score_above(NO_FIT), wanted: example.score_above(floor.max(NO_FIT)) };
        Self { bars, ends: Vec::new(), moments: [0; 3] }
    }

    fn add(&mut self, ends: &[End], moments: [i64; 3], most: usize) {
        self.moments.iter_mut().zip(moments).for_each(|(total, moment)| *total += moment);
        self.ends.extend(ends);
        if self.ends.len() > most.saturating_mul(2) {
            self.bars.wanted = self.ends.select_nth_unstable(most).1.0.0;
            self.ends.truncate(most);
        }
    }

    /// The peaks are still empty: they start where they end.
    fn finish(mut self, example: &Example, most: usize) -> Found {
        self.ends.sort_unstable();
        let peak =
            |&(Reverse(score), block, end): &End| Peak { block, rows: end..end, fit: example.fit(score) };
        let (scale, [count, sum, squares]) =
            (f64::from(example.scale()), self.moments.map(|total| total as f64));
        Found {
            peaks: self.ends.iter().take(most).map(peak).collect(),
            moments: [count, count + scale * sum, count + 2.0 * scale * sum + scale * scale * squares],
        }
    }
}

/// Lists the peaks of one scan, and gives its moments.
struct Summary<'a> {
    scores: &'a [i16],
    rows: &'a [u32],
    bars: Bars,
    block: u32,
    ends: &'a mut Vec<End>,
}

impl Kernel for Summary<'_> {
    type Output = [i64; 3];

    #[inline(always)]
    unsafe fn run<V: Vector>(self) -> [i64; 3] {
        // A chunk has under 2^13 frames, so these sums fit in 32 bits if each square is split in two.
        let (mut count, mut sum, mut low, mut high) = (0i32, 0i32, 0i32, 0i32);
        for &score in self.scores {
            let real = i32::from(score >= self.bars.real);
            let score = i32::from(score) & -real;
            (count, sum) = (count + real, sum + score);
            (low, high) = (low + ((score * score) & 0xffff), high + ((score * score) >> 16));
        }
        let at = |column: usize| self.scores.get(column).copied().unwrap_or(i16::MIN);
        for (number, run) in self.scores.chunks_exact(V::LANES).enumerate() {
            // SAFETY: the run has `LANES` scores, and the caller vouches for `V`.
            let mut wanted = unsafe { V::load(run.as_ptr()).at_least(V::splat(self.bars.wanted)) };
            while wanted != 0 {
                let column = number * V::LANES + wanted.trailing_zeros() as usize;
                wanted &= wanted - 1;
                let before = at(column.wrapping_sub(1)).max(at(column.wrapping_sub(2)));
                if (before < at(column)) & (at(column + 1).max(at(column + 2)) <= at(column)) {
                    self.ends.push((Reverse(at(column)), self.block, self.rows[column] + 1));
                }
            }
        }
        [i64::from(count), i64::from(sum), i64::from(low) + (i64::from(high) << 16)]
    }
}

fn find_starts(backend: Backend, examples: &Frames, blocks: &[Frames], found: &mut [Found], stop: &Stop) {
    let mut by_block: Vec<Vec<_>> = blocks.iter().map(|_| Vec::new()).collect();
    for (example, found) in examples.regions().zip(found) {
        for peak in &mut found.peaks {
            by_block[peak.block as usize].push((example.clone(), &mut peak.rows));
        }
    }
    by_block.into_par_iter().zip(blocks).for_each(|(peaks, block)| {
        let pair = |(example, rows): &(Range<usize>, &mut Range<u32>)| {
            let (end, longest) = (rows.end as usize, 2 * example.len());
            let earliest =
                block.region(block.region_of(end - 1)).start.max((end - 1).saturating_sub(longest));
            [example.start, example.end, earliest, end].map(|row| row as u32)
        };
        let pairs: Vec<_> = peaks.iter().map(pair).collect();
        let fits = best_fits(backend, examples, block, &pairs, Direction::Backwards, usize::MAX, stop);
        peaks.into_iter().zip(fits).for_each(|((_, rows), fit)| rows.start = fit.edge);
    });
}
