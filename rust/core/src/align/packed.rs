//! Frames in the layout that the vector kernels read, and the tile of similarities that both build on.
//!
//! One side of an alignment is the columns: `LANES` of them form a panel, stored a group of four
//! dimensions at a time. The other side is the rows, whose groups are broadcast to all lanes.

use std::iter::zip;
use std::ops::Range;

use super::frames::{Distance, Frames, logarithm};
use crate::simd::{GROUP, Group, MAX_LANES, Vector, transpose};

/// The rows of a tile. Each load of columns serves them all, and their sums still fit in registers.
pub const TILE: usize = 4;

/// Stands in [`Columns::rows`] for a column that holds no frame.
pub const NO_FRAME: u32 = u32::MAX;

/// Empty columns after each region. A step can skip one column, so it takes two to stop a path.
const FENCE: usize = 2;

/// A buffer that starts on a cache line, since a vector that straddles two costs two accesses.
#[derive(Default)]
pub struct Aligned<T> {
    items: Vec<T>,
    start: usize,
}

impl<T: Copy + Default> Aligned<T> {
    /// Makes room for `length` items, whose values are left as they were or zero.
    pub fn reserve(&mut self, length: usize) -> &mut [T] {
        if self.items.len() < length + 64 {
            self.items = vec![T::default(); length + 64];
            self.start = self.items.as_ptr().align_offset(64).min(64);
        }
        &mut self.items[self.start..][..length]
    }

    pub fn items(&self) -> &[T] {
        &self.items[self.start..]
    }
}

/// Whole regions as columns, packed for one back end.
#[derive(Default)]
pub struct Columns {
    groups: Aligned<u32>,
    groups_per_frame: usize,
    /// What to add to the similarities in each lane: so low in an empty column that no path crosses it.
    biases: Vec<i16>,
    /// What an empty column holds.
    zeros: Vec<i8>,
    /// The frame in each column. The length is a multiple of [`MAX_LANES`].
    pub rows: Vec<u32>,
}

impl Columns {
    /// The column of a frame in `region`, when all regions were packed.
    pub fn column_of(region: usize, row: usize) -> usize {
        row + FENCE * region
    }

    /// # Safety
    ///
    /// The CPU must have the features of `V`.
    #[inline(always)]
    pub unsafe fn pack<V: Vector>(
        &mut self,
        frames: &Frames,
        regions: impl Iterator<Item = impl Iterator<Item = usize>>,
        bias: impl Fn(usize) -> i16,
    ) {
        self.rows.clear();
        for region in regions {
            self.rows.extend(region.map(|row| row as u32));
            self.rows.extend([NO_FRAME; FENCE]);
        }
        self.rows.resize(self.rows.len().next_multiple_of(MAX_LANES), NO_FRAME);
        self.biases.resize(self.rows.len(), 0);
        self.zeros.resize(frames.width(), 0);
        self.groups_per_frame = frames.width() / GROUP;

        let (size, lift) = (V::LANES * self.groups_per_frame, frames.distance().lift());
        let panels = self.groups.reserve(self.rows.len() * self.groups_per_frame).chunks_exact_mut(size);
        for (number, panel) in panels.enumerate() {
            let rows = &self.rows[number * V::LANES..][..V::LANES];
            let biases = &mut self.biases[number * V::LANES..][..V::LANES];
            for (column, &row) in rows.iter().enumerate() {
                biases[V::lane(column)] = if row == NO_FRAME { i16::MIN } else { bias(row as usize) };
            }
            let frame = |lane: usize| match rows[V::column(lane)] {
                NO_FRAME => &self.zeros[..frames.width()],
                row => frames.frame(row as usize),
            };
            // SAFETY: the caller vouches for the features.
            unsafe { transpose::<V>(frame, lift, 2 * MAX_LANES, panel) };
        }
    }

    /// # Safety
    ///
    /// The CPU must have the features of `V`, and the columns must have been packed for it.
    #[inline(always)]
    pub unsafe fn panel<V: Vector>(&self, panel: usize) -> Panel<'_, V> {
        let size = V::LANES * self.groups_per_frame;
        let biases = &self.biases[panel * V::LANES..][..V::LANES];
        // SAFETY: the slice has `LANES` items, and the caller vouches for the features.
        let biases = unsafe { V::load(biases.as_ptr()) };
        Panel { groups: &self.groups.items()[panel * size..][..size], biases }
    }
}

/// One region as rows, padded to whole tiles.
#[derive(Default)]
pub struct Rows {
    /// Tile by tile, then group by group. A back end reads one form of [`Group`], so each has its own array.
    wholes: Vec<[i32; TILE]>,
    halves: Vec<[[i32; TILE]; 2]>,
    /// What each row's sums start from: this cancels the lift of the columns, and holds a cosine's bias.
    starts: Vec<[i32; TILE]>,
    /// The biases of posteriors, which apply after the logarithm.
    biases: Vec<[i16; TILE]>,
    pub len: usize,
}

impl Rows {
    pub fn pack(
        &mut self,
        frames: &Frames,
        region: impl ExactSizeIterator<Item = usize>,
        bias: impl Fn(usize) -> i16,
    ) {
        let (tiles, groups) = (region.len().div_ceil(TILE), frames.width() / GROUP);
        self.len = region.len();
        self.wholes.clear();
        self.wholes.resize(tiles * groups, Default::default());
        self.halves.clear();
        self.halves.resize(tiles * groups, Default::default());
        self.starts.clear();
        self.starts.resize(tiles, [0; TILE]);
        self.biases.clear();
        self.biases.resize(tiles, [0; TILE]);
        for (n, row) in region.enumerate() {
            let (frame, tile, place) = (frames.frame(row), n / TILE, n % TILE);
            let (wholes, halves) = (&mut self.wholes[tile * groups..], &mut self.halves[tile * groups..]);
            for (&values, (wholes, [lows, highs])) in zip(frame.as_chunks().0, zip(wholes, halves)) {
                Group { whole: wholes[place], low: lows[place], high: highs[place] } = Group::new(values);
            }
            match frames.distance() {
                Distance::Cosine => {
                    let total: i32 = frame.iter().map(|&value| i32::from(value)).sum();
                    self.starts[tile][place] = (i32::from(bias(row)) << 7) - 64 * total;
                }
                Distance::Posterior => self.biases[tile][place] = bias(row),
            }
        }
    }

    pub fn tiles(&self) -> usize {
        self.starts.len()
    }
}

/// The groups of one tile of [`Rows`], in both forms.
type Tile<'a> = (&'a [[i32; TILE]], &'a [[[i32; TILE]; 2]]);

pub struct Panel<'a, V> {
    groups: &'a [u32],
    biases: V,
}

impl<'a, V: Vector> Panel<'a, V> {
    /// Columns that were laid out elsewhere, all with one bias.
    ///
    /// # Safety
    ///
    /// The CPU must have the features of `V`.
    #[inline(always)]
    pub unsafe fn new(groups: &'a [u32], bias: i16) -> Self {
        // SAFETY: the caller vouches for the features.
        Self { groups, biases: unsafe { V::splat(bias) } }
    }

    #[inline(always)]
    #[allow(clippy::needless_range_loop)] // `zip` is not always inlined, and then the sums leave the registers.
    fn accumulate(&self, sums: &mut [V::Sums; TILE], (wholes, halves): Tile, groups: Range<usize>) {
        for group in groups {
            let columns = self.groups[group * V::LANES..][..V::LANES].as_ptr().cast();
            let (wholes, [lows, highs]) = (&wholes[group], &halves[group]);
            for place in 0..TILE {
                let row = Group { whole: wholes[place], low: lows[place], high: highs[place] };
                // SAFETY: a `Panel` exists only where `V` can run, and a group is what `dot` reads.
                sums[place] = unsafe { V::dot(sums[place], columns, row) };
            }
        }
    }

    /// The similarities of one tile of rows to these columns, with the biases of both added.
    #[inline(always)]
    pub fn similarities<const POSTERIOR: bool>(&self, rows: &Rows, tile: usize) -> [V; TILE] {
        self.interleaved::<POSTERIOR>(rows, tile, self.groups.len() / V::LANES, |_| ())
    }

    /// Gives `visit` each row's number and similarities in turn, to the end of the last tile.
    ///
    /// A recurrence is a chain of short steps that each wait for the last, and dot products wait for nothing.
    /// So the visits of one tile are dealt out among the products of the next, and hide behind them.
    #[inline(always)]
    pub fn each_row<const POSTERIOR: bool>(&self, rows: &Rows, visit: impl FnMut(usize, V)) {
        // The widths of the default and the spectral front ends get loops that are unrolled in full.
        match self.groups.len() / V::LANES {
            12 if !POSTERIOR => self.each_row_of::<POSTERIOR>(rows, 12, visit),
            10 if !POSTERIOR => self.each_row_of::<POSTERIOR>(rows, 10, visit),
            groups => self.each_row_of::<POSTERIOR>(rows, groups, visit),
        }
    }

    #[inline(always)]
    #[allow(clippy::needless_range_loop)] // As above.
    fn each_row_of<const POSTERIOR: bool>(
        &self,
        rows: &Rows,
        groups: usize,
        mut visit: impl FnMut(usize, V),
    ) {
        let Some(last) = rows.tiles().checked_sub(1) else { return };
        let mut ready = self.interleaved::<POSTERIOR>(rows, 0, groups, |_| ());
        for tile in 0..last {
            ready = self.interleaved::<POSTERIOR>(
                rows,
                tile + 1,
                groups,
                #[inline(always)]
                |place| visit(tile * TILE + place, ready[place]),
            );
        }
        for place in 0..TILE {
            visit(last * TILE + place, ready[place]);
        }
    }

    /// A tile's similarities. Between its products, `meanwhile` is called with each number below [`TILE`].
    #[inline(always)]
    fn interleaved<const POSTERIOR: bool>(
        &self,
        rows: &Rows,
        tile: usize,
        groups: usize,
        mut meanwhile: impl FnMut(usize),
    ) -> [V; TILE] {
        let words = (&rows.wholes[tile * groups..][..groups], &rows.halves[tile * groups..][..groups]);
        let starts = &rows.starts[tile];
        // SAFETY: a `Panel` exists only where `V` can run.
        unsafe {
            let mut sums = [V::sums(starts[0]), V::sums(starts[1]), V::sums(starts[2]), V::sums(starts[3])];
            meanwhile(0);
            self.accumulate(&mut sums, words, 0..groups / 4);
            meanwhile(1);
            self.accumulate(&mut sums, words, groups / 4..groups / 2);
            meanwhile(2);
            self.accumulate(&mut sums, words, groups / 2..3 * groups / 4);
            meanwhile(3);
            self.accumulate(&mut sums, words, 3 * groups / 4..groups);
            let mut similarities = [self.biases; TILE];
            for (place, similarity) in similarities.iter_mut().enumerate() {
                let products = V::narrow(sums[place]);
                *similarity = similarity.add(if POSTERIOR {
                    logarithm(products).add(V::splat(rows.biases[tile][place]))
                } else {
                    products.halve(7)
                });
            }
            similarities
        }
    }
}
