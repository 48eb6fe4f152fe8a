//! Subsequence DTW: how well a whole example fits the speech that ends at each frame.
//!
//! With `s` the similarity of example frame `i` and frame `j`, less one,
//!
//! ```text
//! H[i][j] = s[i][j] + max(H[i-1][j-1], H[i-1][j-2], H[i-2][j-1] + s[i-1][j]),    H[-1][j] = 0
//! ```
//!
//! Every path counts each frame of the example once, so dividing by its length is an exact normalisation.

use super::frames::{Distance, Frames, ONE};
use super::packed::{Aligned, Columns, NO_FRAME, Rows, TILE};
use crate::simd::{Backend, Kernel, MAX_LANES, Vector};

/// The fit where the example cannot end, because too little of the region lies before.
pub const NO_FIT: f32 = -1.0;

/// A lower score is that of a path through an empty column.
const LOWEST_SCORE: i16 = i16::MIN + 8 * ONE;

/// An example, packed once and scanned against any number of stretches.
pub struct Example(Rows);

impl Example {
    pub fn new(frames: &Frames, rows: impl ExactSizeIterator<Item = usize>) -> Self {
        let mut packed = Rows::default();
        packed.pack(frames, rows, |_| 0);
        Self(packed)
    }

    /// The bits to drop from each similarity, so that a sum over a long example does not saturate.
    pub(super) fn coarseness(&self) -> i32 {
        self.0.len.div_ceil(128).next_power_of_two().ilog2() as i32
    }

    /// What a unit of score adds to the mean similarity.
    pub fn scale(&self) -> f32 {
        (1 << self.coarseness()) as f32 / (self.0.len as f32 * f32::from(ONE))
    }

    /// The mean similarity along a path with this score. It is at least [`NO_FIT`].
    pub fn fit(&self, score: i16) -> f32 {
        if score < LOWEST_SCORE { NO_FIT } else { (1.0 + f32::from(score) * self.scale()).max(NO_FIT) }
    }

    /// The least score whose fit is above `floor`.
    pub fn score_above(&self, floor: f32) -> i16 {
        let near = ((floor - 1.0) / self.scale() - 2.0).max(f32::from(LOWEST_SCORE)) as i16;
        (near..i16::MAX).find(|&score| self.fit(score) > floor).unwrap_or(i16::MAX)
    }
}

/// Some stretches of speech, packed once and scanned for any number of examples. Reuse it to save allocations.
pub struct Scanner {
    backend: Backend,
    distance: Distance,
    columns: Columns,
    /// Whether paths start only in the first frame of a stretch.
    anchored: bool,
    edge: Aligned<i16>,
    scores: Vec<i16>,
}

impl Scanner {
    pub fn new(backend: Backend) -> Self {
        let distance = Distance::Cosine;
        Self {
            backend,
            distance,
            columns: Columns::default(),
            anchored: false,
            edge: Aligned::default(),
            scores: Vec::new(),
        }
    }

    /// Replaces the speech to scan. No path crosses from one of the `stretches` to the next.
    pub fn load(&mut self, frames: &Frames, stretches: impl Iterator<Item = impl Iterator<Item = usize>>) {
        self.distance = frames.distance();
        self.anchored = false;
        self.backend.run(Load { columns: &mut self.columns, frames, stretches });
    }

    /// From now until the next load, paths start only in the first frame of a stretch.
    pub fn anchor(&mut self) {
        self.anchored = true;
    }

    /// For each column, the score of the best path that ends there, and the column's frame.
    /// [`Example::fit`] reads a score, and gives [`NO_FIT`] for a column that holds no frame.
    pub fn scan(&mut self, example: &Example) -> (&[i16], &[u32]) {
        self.backend.run(Scan { scanner: self, example });
        (&self.scores, &self.columns.rows)
    }
}

struct Load<'a, I> {
    columns: &'a mut Columns,
    frames: &'a Frames<'a>,
    stretches: I,
}

impl<I: Iterator<Item: Iterator<Item = usize>>> Kernel for Load<'_, I> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<V: Vector>(self) {
        // SAFETY: the caller vouches for `V`.
        unsafe { self.columns.pack::<V>(self.frames, self.stretches, |_| -ONE) };
    }
}

struct Scan<'a> {
    scanner: &'a mut Scanner,
    example: &'a Example,
}

impl Kernel for Scan<'_> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<V: Vector>(self) {
        // SAFETY: the caller vouches for `V`, and a scanner packs and scans on one back end.
        unsafe {
            match (self.scanner.distance, self.example.coarseness()) {
                (Distance::Cosine, 0) => self.fill::<V, false>(0),
                (Distance::Cosine, bits) => self.fill::<V, false>(bits),
                (Distance::Posterior, bits) => self.fill::<V, true>(bits),
            }
        }
    }
}

impl Scan<'_> {
    /// # Safety
    ///
    /// As for [`Columns::panel`].
    #[inline(always)]
    unsafe fn fill<V: Vector, const POSTERIOR: bool>(self, coarseness: i32) {
        let (Scanner { columns, anchored, edge, scores, .. }, rows) = (self.scanner, &self.example.0);
        // The scores of the panel to the left, which each row replaces with its own.
        let edge = edge.reserve(rows.tiles() * TILE * V::LANES);
        edge.fill(i16::MIN);
        scores.resize(columns.rows.len(), 0);
        for (panel, scores) in scores.chunks_exact_mut(V::LANES).enumerate() {
            // SAFETY: `edge` has `LANES` scores for every row of every tile.
            unsafe {
                let (mut diagonal, mut skipping) = (V::splat(0), V::splat(i16::MIN));
                if *anchored {
                    diagonal = V::load(openings::<V>(&columns.rows, panel).as_ptr());
                }
                let columns = columns.panel::<V>(panel);
                columns.each_row::<POSTERIOR>(
                    rows,
                    #[inline(always)]
                    |row, similarity| {
                        let similarity = match coarseness {
                            0 => similarity,
                            // An empty column must stay at the bottom of the range, so add it back in.
                            bits => similarity.halve(bits).min(similarity.add(V::splat(4 * ONE))),
                        };
                        let score = diagonal.max(skipping).add(similarity);
                        let cells = edge.as_mut_ptr().add(row * V::LANES);
                        let (by_one, by_two) = score.slide(V::load(cells));
                        score.store(cells);
                        (diagonal, skipping) = (by_one, by_two.max(diagonal.add(similarity)));
                    },
                );
            }
            let mut last = [0; MAX_LANES];
            last[..V::LANES].copy_from_slice(&edge[(rows.len - 1) * V::LANES..][..V::LANES]);
            for (column, score) in scores[..V::LANES].iter_mut().enumerate() {
                *score = last[V::lane(column)];
            }
        }
    }
}

/// For each lane of a panel, the score before a path that starts there, if only a stretch's first frame may.
#[inline(always)]
fn openings<V: Vector>(rows: &[u32], panel: usize) -> [i16; MAX_LANES] {
    let mut openings = [0; MAX_LANES];
    for column in 0..V::LANES {
        let before = rows.get((panel * V::LANES + column).wrapping_sub(1));
        openings[V::lane(column)] = if before.is_some_and(|&row| row != NO_FRAME) { i16::MIN } else { 0 };
    }
    openings
}
