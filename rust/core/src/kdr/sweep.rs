//! Banded DTW of many pairs of segments at once: the one kernel behind the build and every search.
//!
//! ```text
//! D[i][j] = cost(i, j) + min(D[i-1][j-1], D[i-1][j], D[i][j-1]),    |i - j| <= band
//! ```
//!
//! A cell depends on its own row, and a band is narrower than a vector, so one alignment does not
//! vectorise. Instead each lane reads the collection from its own *origin*, and all lanes run the scalar
//! recurrence in step. Segments that start close together share nearly all their frame distances, so
//! a lane scores a whole parallelogram of pairs from one set of distances:
//!
//! 1. Transpose the frames after each origin into columns, with one lane for each origin.
//! 2. Compute the distances of the next few rows to the columns near the diagonal, into a ring of rows.
//! 3. Whenever the ring holds a whole segment of rows, align it at every shift.

use std::ops::Range;

use super::shortlist::Cost;
use crate::align::packed::{Aligned, Panel, Rows, TILE};
use crate::align::{Distance, Frames, ONE};
use crate::simd::{Backend, GROUP, Kernel, MAX_LANES, Vector, transpose};

/// Which pairs to score. The segment of the rows at `start`, for each multiple of `stride` at which one
/// fits, is paired with the segments of the frames at `origin + start + shift`, for each `shift < shifts`.
#[derive(Clone, Copy)]
pub struct Shape {
    pub length: usize,
    pub band: usize,
    pub stride: usize,
    pub shifts: usize,
    /// Give each row its cheapest cell in the band, path or no path. That is a lower bound on the cost.
    pub relaxed: bool,
}

impl Shape {
    /// The cells in a row of the ring. The rows of a tile share their columns, so each row's band starts
    /// one cell later than the last.
    fn pitch(self) -> usize {
        self.shifts + 2 * self.band + TILE - 1
    }
}

/// Receives the costs. A segment that leaves its region or the frames is scored too, and meaninglessly.
pub trait Sink {
    /// The most that a pair with the rows at `start` may cost, or `None` to skip them.
    fn bar(&self, start: usize) -> Option<Cost>;

    /// `lane` is the position of the pair's origin among the origins.
    fn take(&mut self, start: usize, lane: usize, shift: usize, cost: Cost);
}

/// Scratch space. Reuse it to save allocations.
pub struct Sweeper {
    backend: Backend,
    /// The columns of the present tile, in a ring.
    columns: Aligned<u32>,
    /// Negated costs. What is stale or was never written is thus at most zero, which `align` relies on.
    ring: Aligned<i16>,
    /// Where the band of each row starts in the ring, at shift 0.
    bands: Vec<usize>,
}

impl Sweeper {
    pub fn new(backend: Backend) -> Self {
        Self { backend, columns: Aligned::default(), ring: Aligned::default(), bands: Vec::new() }
    }

    /// `rows` must have been packed from frames comparable with `frames`.
    pub fn sweep(
        &mut self,
        rows: &Rows,
        frames: &Frames,
        origins: &[isize],
        shape: Shape,
        sink: &mut impl Sink,
    ) {
        if !frames.is_empty() && rows.len >= shape.length {
            self.backend.run(Sweep { scratch: self, rows, frames, origins, shape, sink });
        }
    }
}

struct Sweep<'a, S> {
    scratch: &'a mut Sweeper,
    rows: &'a Rows,
    frames: &'a Frames<'a>,
    origins: &'a [isize],
    shape: Shape,
    sink: &'a mut S,
}

impl<S: Sink> Kernel for Sweep<'_, S> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<V: Vector>(mut self) {
        let (length, pitch) = (self.shape.length, self.shape.pitch() * V::LANES);
        let slots = (length + TILE - 1).next_multiple_of(TILE);
        self.scratch.ring.reserve(slots * pitch);
        self.scratch.bands.clear();
        let bands = (0..self.rows.tiles() * TILE).map(|row| row % slots * pitch + row % TILE * V::LANES);
        self.scratch.bands.extend(bands);

        for (chunk, origins) in self.origins.chunks(V::LANES).enumerate() {
            let mut by_lane = [origins[0]; MAX_LANES];
            by_lane[..origins.len()].copy_from_slice(origins);
            let (mut start, mut transposed) = (0, 0);
            for tile in 0..self.rows.tiles() {
                let end = self.columns_of(tile).end;
                // SAFETY: the caller vouches for `V`.
                unsafe {
                    for column in std::mem::replace(&mut transposed, end)..end {
                        self.transpose::<V>(&by_lane, column);
                    }
                    match self.frames.distance() {
                        Distance::Cosine => self.measure::<V, false>(tile),
                        Distance::Posterior => self.measure::<V, true>(tile),
                    }
                    while start + length <= self.rows.len.min((tile + 1) * TILE) {
                        self.score::<V>(start, chunk * V::LANES, origins.len());
                        start += self.shape.stride;
                    }
                }
            }
        }
    }
}

impl<S: Sink> Sweep<'_, S> {
    /// The columns that the bands of a tile's rows cover.
    fn columns_of(&self, tile: usize) -> Range<usize> {
        let (Shape { band, shifts, .. }, first) = (self.shape, tile * TILE);
        first.saturating_sub(band)..(first + TILE + band).min(self.rows.len) + shifts - 1
    }

    /// # Safety
    ///
    /// The CPU must have the features of `V`.
    #[inline(always)]
    unsafe fn transpose<V: Vector>(&mut self, origins: &[isize; MAX_LANES], column: usize) {
        let (frames, slots) = (self.frames, self.shape.pitch());
        let (size, last) = (frames.width() / GROUP * V::LANES, frames.len() as isize - 1);
        let panel = &mut self.scratch.columns.reserve(slots * size)[column % slots * size..][..size];
        let frame = |lane: usize| frames.frame((origins[lane] + column as isize).clamp(0, last) as usize);
        // SAFETY: the caller vouches for the features.
        unsafe { transpose::<V>(frame, frames.distance().lift(), 8, panel) };
    }

    /// # Safety
    ///
    /// The CPU must have the features of `V`.
    #[inline(always)]
    unsafe fn measure<V: Vector, const POSTERIOR: bool>(&mut self, tile: usize) {
        let (band, first, wanted) = (self.shape.band, tile * TILE, self.columns_of(tile));
        let size = self.frames.width() / GROUP * V::LANES;
        let Sweeper { columns, ring, bands, .. } = &mut *self.scratch;
        let (slots, pitch) = (self.shape.pitch(), self.shape.pitch() * V::LANES);
        let ring = &mut ring.reserve(bands[first] + TILE * pitch)[bands[first]..];
        for column in wanted {
            // SAFETY: the caller vouches for `V`, and each store is to a slice of `LANES` items.
            unsafe {
                let panel = Panel::<V>::new(&columns.items()[column % slots * size..][..size], -ONE);
                let gains = panel.similarities::<POSTERIOR>(self.rows, tile);
                for (place, gain) in gains.iter().enumerate() {
                    let cell = place * pitch + (column + band - first) * V::LANES;
                    gain.min(V::splat(0)).store(ring[cell..][..V::LANES].as_mut_ptr());
                }
            }
        }
    }

    /// Aligns the rows at `start` at every shift, for `lanes` origins from number `first`.
    ///
    /// # Safety
    ///
    /// The CPU must have the features of `V`.
    #[inline(always)]
    unsafe fn score<V: Vector>(&mut self, start: usize, first: usize, lanes: usize) {
        let Shape { length, band, shifts, relaxed, .. } = self.shape;
        let bands = &self.scratch.bands[start..][..length];
        let Some(mut bar) = self.sink.bar(start) else { return };
        let (mut wide, mut totals) = (Vec::new(), [0; MAX_LANES]);
        for shift in 0..shifts {
            // SAFETY: the caller vouches for `V`, and each row of the ring holds its band at every shift.
            let mut passed = unsafe {
                let cells = self.scratch.ring.items()[shift * V::LANES..].as_ptr();
                let lowest = V::splat(i16::MIN);
                // A line of known length stays in registers. These are the bands of the usual settings.
                let total = match band {
                    _ if relaxed => relax(cells, bands, band),
                    1 => align(cells, bands, &mut [lowest; 3]),
                    2 => align(cells, bands, &mut [lowest; 5]),
                    4 => align(cells, bands, &mut [lowest; 9]),
                    6 => align(cells, bands, &mut [lowest; 13]),
                    _ => {
                        wide.clear();
                        wide.resize(2 * band + 1, lowest);
                        align(cells, bands, &mut wide)
                    }
                };
                let passed = total.at_least(V::splat(0i16.saturating_sub_unsigned(bar)));
                if passed == 0 {
                    continue;
                }
                total.store(totals.as_mut_ptr());
                passed & u64::MAX >> (64 - lanes)
            };
            while passed != 0 {
                let lane = passed.trailing_zeros() as usize;
                self.sink.take(start, first + lane, shift, totals[lane].unsigned_abs());
                passed &= passed - 1;
            }
            bar = self.sink.bar(start).unwrap_or(bar);
        }
    }
}

/// The negated cost of the best path. `line` has a cell for each place in the band, all lowest.
///
/// The band overhangs the grid at both ends. No path enters the first overhang or returns from the second,
/// so neither needs a test.
///
/// # Safety
///
/// The CPU must have the features of `V`, and a band of vectors must start at each of `bands` in `cells`.
#[inline(always)]
unsafe fn align<V: Vector>(cells: *const i16, bands: &[usize], line: &mut [V]) -> V {
    let width = line.len();
    // SAFETY: as the caller promised.
    unsafe {
        let mut left = V::splat(0);
        for (place, cell) in line.iter_mut().enumerate().skip(width / 2) {
            left = left.add(V::load(cells.add(bands[0] + place * V::LANES)));
            *cell = left;
        }
        for &band in &bands[1..] {
            for place in 0..width {
                let above = if place + 1 < width { line[place].max(line[place + 1]) } else { line[place] };
                let best = if place > 0 { above.max(line[place - 1]) } else { above };
                line[place] = best.add(V::load(cells.add(band + place * V::LANES)));
            }
        }
    }
    line[width / 2]
}

/// The sum of each row's best cell within the grid.
///
/// # Safety
///
/// As for [`align`].
#[inline(always)]
unsafe fn relax<V: Vector>(cells: *const i16, bands: &[usize], band: usize) -> V {
    // SAFETY: as the caller promised.
    unsafe {
        let mut total = V::splat(0);
        for (row, &first) in bands.iter().enumerate() {
            let mut best = V::splat(i16::MIN);
            for place in band.saturating_sub(row)..band + (band + 1).min(bands.len() - row) {
                best = best.max(V::load(cells.add(first + place * V::LANES)));
            }
            total = total.add(best);
        }
        total
    }
}
