//! Segmental DTW as local alignment: every stretch of one block that sounds like a stretch of another.
//!
//! With `s` the similarity of two frames less both their thresholds,
//!
//! ```text
//! H[i][j] = max(0, s + max(H[i-1][j-1], H[i-2][j-1] - gap, H[i-1][j-2] - gap))
//! ```
//!
//! 1. One region at a time is the rows. The other block passes by as columns, a panel at a time.
//! 2. The scores of the last few panels stay in a ring that fits the cache.
//! 3. A panel with a high score is searched for peaks, and each peak is traced back through the ring.
//! 4. Of matches that mostly cover one another, the best is kept.
//!
//! Comparing every pair this way is cheaper than hashing frames to avoid it, and misses nothing.
//! Carrying each path's start along would halve the lanes, and finding it by a reverse pass would cost
//! more than the forward pass wherever matches are dense.

use std::cmp::Reverse;
use std::ops::Range;

use rayon::prelude::*;

use super::frames::{Distance, Frames, ONE};
use super::packed::{Aligned, Columns, NO_FRAME, Rows, TILE};
use crate::simd::{Backend, Kernel, MAX_LANES, Vector};
use crate::stop::Stop;

/// The largest threshold of one frame, which keeps a cosine less its threshold within 16 bits.
pub const HIGHEST_THRESHOLD: i16 = 96;

/// Frames, and for each its share of the similarity that a pair of frames must exceed to add to a score.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub frames: Frames<'a>,
    pub thresholds: &'a [i16],
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The cost of a step that skips a frame.
    pub gap: i16,
    /// The score that a match needs. At least 1.
    pub least_score: i16,
    /// The frames that both intervals of a match need. A region is never compared with itself at a lag
    /// below this, so that it does not simply match itself.
    pub shortest: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Match {
    pub a: Range<u32>,
    pub b: Range<u32>,
    pub score: i16,
    /// The mean similarity along the path, where 1 is identical.
    pub similarity: f32,
}

/// The matches between `a` and `b`, or within `a` if there is no `b`, in order of the regions of `a`.
pub fn matches(backend: Backend, a: Block, b: Option<Block>, settings: Settings, stop: &Stop) -> Vec<Match> {
    let (within, b) = (b.is_none(), b.unwrap_or(a));
    assert!(a.frames.comparable(&b.frames));
    let (regions, mut columns): (Vec<_>, _) = (b.frames.regions().collect(), Columns::default());
    let longest = backend.run(Pack { block: b, stretches: &regions, columns: &mut columns });
    let job = Job { a, b, columns: &columns, longest, within, settings };
    (0..a.frames.region_count())
        .into_par_iter()
        .map_init(Scratch::default, |scratch, region| {
            if stop.raised() { Vec::new() } else { backend.run(Sweep { job: &job, region, scratch }) }
        })
        .flatten_iter()
        .collect()
}

/// The matches near some `candidates`, each a row of `a` and a row of `b`, in order of the first.
///
/// A candidate's whole region of `a` is compared with the frames of `b` within `reach` of it.
pub fn matches_near(
    backend: Backend,
    (a, b): (Block, Block),
    candidates: &[[u32; 2]],
    reach: usize,
    settings: Settings,
    stop: &Stop,
) -> Vec<Match> {
    assert!(a.frames.comparable(&b.frames));
    let region_of = |candidate: &[u32; 2]| a.frames.region_of(candidate[0] as usize);
    let groups: Vec<_> = candidates.chunk_by(|x, y| x[0] == y[0] || region_of(x) == region_of(y)).collect();
    let sweep = |(scratch, columns): &mut (Scratch, Columns), group: &[[u32; 2]]| {
        if stop.raised() {
            return Vec::new();
        }
        let stretches = surroundings(&b.frames, group.iter().map(|pair| pair[1] as usize).collect(), reach);
        let longest = backend.run(Pack { block: b, stretches: &stretches, columns });
        let job = Job { a, b, columns, longest, within: false, settings };
        backend.run(Sweep { job: &job, region: region_of(&group[0]), scratch })
    };
    groups.into_par_iter().map_init(Default::default, sweep).flatten_iter().collect()
}

/// The frames within `reach` of any of `rows` in its own region, as stretches that do not overlap.
fn surroundings(frames: &Frames, mut rows: Vec<usize>, reach: usize) -> Vec<Range<usize>> {
    rows.sort_unstable();
    let mut stretches: Vec<Range<usize>> = Vec::new();
    for row in rows {
        let region = frames.region(frames.region_of(row));
        let stretch = row.saturating_sub(reach).max(region.start)..(row + 1 + reach).min(region.end);
        match stretches.last_mut() {
            Some(last) if last.end > stretch.start => last.end = stretch.end,
            _ => stretches.push(stretch),
        }
    }
    stretches
}

/// Packs stretches as columns, and gives the length of the longest.
struct Pack<'a> {
    block: Block<'a>,
    stretches: &'a [Range<usize>],
    columns: &'a mut Columns,
}

impl Kernel for Pack<'_> {
    type Output = usize;

    #[inline(always)]
    unsafe fn run<V: Vector>(self) -> usize {
        let Block { frames, thresholds } = self.block;
        // SAFETY: the caller vouches for `V`.
        unsafe { self.columns.pack::<V>(&frames, self.stretches.iter().cloned(), |row| -thresholds[row]) };
        self.stretches.iter().map(Range::len).max().unwrap_or(0)
    }
}

struct Job<'a> {
    a: Block<'a>,
    b: Block<'a>,
    columns: &'a Columns,
    /// The frames in the longest stretch of the columns, which is as far back as a path can lead.
    longest: usize,
    within: bool,
    settings: Settings,
}

#[derive(Default)]
struct Scratch {
    rows: Rows,
    scores: Aligned<i16>,
}

/// The scores of the most recent panels. Each has two rows of zeros above its own, and one below.
struct Ring<'a> {
    scores: &'a mut [i16],
    /// The scores in one panel.
    stride: usize,
    /// One less than the number of panels, which is a power of two.
    mask: usize,
    rows: usize,
}

const ABOVE: usize = 2;

impl Ring<'_> {
    /// Where row 0 of a panel starts.
    #[inline(always)]
    fn start<V: Vector>(&self, panel: usize) -> usize {
        (panel & self.mask) * self.stride + ABOVE * V::LANES
    }

    /// The score `down` rows below and `right` columns past a cell. Neither is beyond ±2.
    #[inline(always)]
    fn near<V: Vector>(&self, (row, column): (usize, usize), down: isize, right: isize) -> i16 {
        let column = column.wrapping_add_signed(right);
        if row as isize + down >= self.rows as isize {
            return 0;
        }
        let cell = self.start::<V>(column / V::LANES) + row * V::LANES + V::lane(column % V::LANES);
        self.scores[cell.wrapping_add_signed(down * V::LANES as isize)]
    }
}

/// The cells around a peak that must not be higher, and those that must be lower. Ties go to the first.
pub(super) const EARLIER: [(isize, isize); 3] = [(-1, -1), (-1, 0), (0, -1)];
pub(super) const LATER: [(isize, isize); 5] = [(1, 1), (0, 1), (1, 0), (2, 1), (1, 2)];

/// All columns against one region of rows.
struct Sweep<'a> {
    job: &'a Job<'a>,
    region: usize,
    scratch: &'a mut Scratch,
}

impl Kernel for Sweep<'_> {
    type Output = Vec<Match>;

    #[inline(always)]
    unsafe fn run<V: Vector>(self) -> Vec<Match> {
        let Self { job, region, scratch: Scratch { rows, scores } } = self;
        let frames = job.a.frames.region(region);
        rows.pack(&job.a.frames, frames.clone(), |row| -job.a.thresholds[row]);

        let panels = (job.longest / V::LANES + 4).next_power_of_two();
        let stride = (ABOVE + rows.tiles() * TILE + 1) * V::LANES;
        let mut ring =
            Ring { scores: scores.reserve(panels * stride), stride, mask: panels - 1, rows: rows.len };
        ring.scores.fill(0);

        // Within one block, row 0 starts at its own column plus the least lag.
        let lag = job.within.then(|| Columns::column_of(region, frames.start) + job.settings.shortest);
        let (first, end) = (lag.unwrap_or(0) / V::LANES, job.columns.rows.len() / V::LANES);
        let (mut found, mut pending) = (Vec::new(), false);
        // SAFETY: the caller vouches for `V`, and `matches` packed the columns on the same back end.
        unsafe {
            for panel in first..end {
                let lag = lag.filter(|lag| panel * V::LANES < lag + rows.len);
                let high = match (job.a.frames.distance(), lag) {
                    (Distance::Cosine, None) => job.fill::<V, false>(rows, &mut ring, panel, None),
                    (Distance::Cosine, _) => job.fill::<V, false>(rows, &mut ring, panel, lag),
                    (Distance::Posterior, _) => job.fill::<V, true>(rows, &mut ring, panel, lag),
                };
                // A peak is known only once the panel to its right is.
                if pending {
                    job.peaks::<V>(&ring, panel - 1, frames.start, &mut found);
                }
                pending = high;
            }
            if pending {
                job.peaks::<V>(&ring, end - 1, frames.start, &mut found);
            }
        }
        distinct(found, &job.b.frames)
    }
}

impl Job<'_> {
    /// Computes the scores of one panel, and tells whether any is high enough for a match.
    /// Cells of row `i` before column `lag + i` are zero.
    ///
    /// # Safety
    ///
    /// As for [`Columns::panel`]. The ring must have been sized for `rows`.
    #[inline(always)]
    unsafe fn fill<V: Vector, const POSTERIOR: bool>(
        &self,
        rows: &Rows,
        ring: &mut Ring,
        panel: usize,
        lag: Option<usize>,
    ) -> bool {
        // SAFETY: both panels lie in the ring, with room for whole tiles.
        unsafe {
            let columns = self.columns.panel::<V>(panel);
            let (left, here) = (ring.start::<V>(panel.wrapping_sub(1)), ring.start::<V>(panel));
            let (left, here) = (ring.scores.as_mut_ptr().add(left), ring.scores.as_mut_ptr().add(here));
            let (zero, gap) = (V::splat(0), V::splat(-self.settings.gap));
            let (mut diagonal, mut skipping, mut highest) = (zero, zero, zero);
            columns.each_row::<POSTERIOR>(
                rows,
                #[inline(always)]
                |row, similarity| {
                    let mut score = diagonal.max(skipping.add(gap)).add(similarity).max(zero);
                    if let Some(lag) = lag {
                        let closed = (lag + row).saturating_sub(panel * V::LANES).min(V::LANES);
                        score = score.min(V::load(ceilings::<V>(closed as i16).as_ptr()));
                    }
                    score.store(here.add(row * V::LANES));
                    highest = highest.max(score);
                    let (by_one, by_two) = score.slide(V::load(left.add(row * V::LANES)));
                    (diagonal, skipping) = (by_one, by_two.max(diagonal));
                },
            );
            highest.at_least(V::splat(self.settings.least_score)) != 0
        }
    }

    /// Traces back from each peak of one panel. The rows are the frames of `a` from `first`.
    ///
    /// # Safety
    ///
    /// The CPU must have the features of `V`.
    #[inline(always)]
    unsafe fn peaks<V: Vector>(&self, ring: &Ring, panel: usize, first: usize, found: &mut Vec<Match>) {
        let scores = &ring.scores[ring.start::<V>(panel) - V::LANES..][..(ring.rows + 2) * V::LANES];
        for row in 0..ring.rows {
            // SAFETY: `scores` holds this row and those on either side of it.
            let mut lanes = unsafe {
                let above = scores.as_ptr().add(row * V::LANES);
                let here = V::load(above.add(V::LANES));
                let high = here.at_least(V::splat(self.settings.least_score));
                if high == 0 {
                    continue;
                }
                let below = if row + 1 < ring.rows { V::load(above.add(2 * V::LANES)) } else { here };
                high & here.at_least(V::load(above).max(below))
            };
            while lanes != 0 {
                let cell = (row, panel * V::LANES + V::column(lanes.trailing_zeros() as usize));
                lanes &= lanes - 1;
                let score = ring.near::<V>(cell, 0, 0);
                if LATER.iter().all(|&(down, right)| ring.near::<V>(cell, down, right) <= score)
                    && EARLIER.iter().all(|&(down, right)| ring.near::<V>(cell, down, right) < score)
                {
                    found.extend(self.trace::<V>(ring, cell, first));
                }
            }
        }
    }

    /// The match that ends in `cell`, unless it is too short or its intervals overlap.
    #[inline(always)]
    fn trace<V: Vector>(&self, ring: &Ring, mut cell: (usize, usize), first: usize) -> Option<Match> {
        let (score, gap) = (ring.near::<V>(cell, 0, 0), self.settings.gap);
        let (a_end, b_end) = (first + cell.0 + 1, self.columns.rows[cell.1] as usize + 1);
        let to_frame = (b_end - 1).wrapping_sub(cell.1);
        let (mut total, mut steps) = (i32::from(score), 0);
        loop {
            debug_assert_ne!(self.columns.rows[cell.1], NO_FRAME);
            total += i32::from(
                self.a.thresholds[first + cell.0] + self.b.thresholds[cell.1.wrapping_add(to_frame)],
            );
            steps += 1;
            let diagonal = ring.near::<V>(cell, -1, -1);
            let (up, left) = (ring.near::<V>(cell, -2, -1) - gap, ring.near::<V>(cell, -1, -2) - gap);
            let best = diagonal.max(up).max(left);
            if best <= 0 {
                break;
            }
            let skips = diagonal < best;
            total += i32::from(skips) * i32::from(gap);
            cell.0 -= 1 + usize::from(skips & (up == best));
            cell.1 -= 1 + usize::from(skips & (up != best));
        }
        let (a, b) = (first + cell.0..a_end, cell.1.wrapping_add(to_frame)..b_end);
        let usable = a.len().min(b.len()) >= self.settings.shortest && !(self.within && b.start < a.end);
        usable.then(|| Match {
            a: a.start as u32..a.end as u32,
            b: b.start as u32..b.end as u32,
            score,
            similarity: total as f32 / (steps * i32::from(ONE)) as f32,
        })
    }
}

/// For each lane, zero if it holds one of the first `closed` columns, and otherwise no limit.
#[inline(always)]
fn ceilings<V: Vector>(closed: i16) -> [i16; MAX_LANES] {
    let mut ceilings = [0; MAX_LANES];
    for (lane, ceiling) in ceilings[..V::LANES].iter_mut().enumerate() {
        *ceiling = if (V::column(lane) as i16) < closed { 0 } else { i16::MAX };
    }
    ceilings
}

/// Drops each match that shares more than half of the shorter interval, on both sides, with a better one.
/// All the matches have the same region of `a`.
pub(super) fn distinct(mut matches: Vec<Match>, b: &Frames) -> Vec<Match> {
    fn coincide(x: &Range<u32>, y: &Range<u32>) -> bool {
        2 * (x.start.max(y.start)..x.end.min(y.end)).len() > x.len().min(y.len())
    }
    matches.sort_unstable_by_key(|found| found.b.end);
    let mut kept = Vec::with_capacity(matches.len());
    let mut rest = &mut matches[..];
    while let Some(next) = rest.first() {
        let end = b.region(b.region_of(next.b.start as usize)).end as u32;
        let (rivals, later) = rest.split_at_mut(rest.iter().take_while(|found| found.b.end <= end).count());
        rivals.sort_unstable_by_key(|found| (Reverse(found.score), found.a.end, found.b.end));
        let from = kept.len();
        for found in rivals.iter() {
            if !kept[from..]
                .iter()
                .any(|best: &Match| coincide(&best.a, &found.a) && coincide(&best.b, &found.b))
            {
                kept.push(found.clone());
            }
        }
        rest = later;
    }
    kept
}
