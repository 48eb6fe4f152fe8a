//! Every back end that this CPU can run, against slow and obvious versions of the kernels.

use fastrand::Rng;

use super::local::{self, Block, EARLIER, LATER, Match, Settings};
use super::packed::NO_FRAME;
use super::pairs::{Direction, best_fits};
use super::peaks;
use super::scan::{Example, NO_FIT, Scanner};
use super::warp::{aligned_sums, cheapest_path};
use super::{Distance, Frames, ONE};
use crate::simd::Backend;
use crate::stop::Stop;

/// Regions of noisy frames that often run through a few sounds in order, so that they hold many matches.
pub struct Speech {
    values: Vec<i8>,
    edges: Vec<u32>,
    thresholds: Vec<i16>,
    width: usize,
    distance: Distance,
}

impl Speech {
    pub fn new(rng: &mut Rng, width: usize, distance: Distance, regions: usize, longest: u32) -> Self {
        let mut edges = vec![0];
        (0..regions).for_each(|region| edges.push(edges[region] + rng.u32(1..=longest)));
        let (mut values, mut sound) = (Vec::new(), 0);
        for _ in 0..edges[regions] {
            sound = if rng.u8(..12) == 0 { rng.u64(..20) } else { (sound + rng.u64(..4).min(1)) % 20 };
            let mut shape = Rng::with_seed(sound);
            let frame: Vec<f32> = (0..width).map(|_| shape.f32() + 0.3 * rng.f32() - 0.65).collect();
            let (frame, scale) = match distance {
                Distance::Cosine => (frame.clone(), 128.0 / frame.iter().map(|x| x * x).sum::<f32>().sqrt()),
                Distance::Posterior => {
                    let powers: Vec<f32> = frame.iter().map(|x| (20.0 * x).exp()).collect();
                    (powers.clone(), 127.0 / powers.iter().sum::<f32>())
                }
            };
            let limit = if distance == Distance::Cosine { 63.0 } else { 127.0 };
            values.extend(frame.iter().map(|x| (x * scale).clamp(-limit, limit) as i8));
        }
        let thresholds = (0..edges[regions]).map(|_| rng.i16(25..45)).collect();
        Self { values, edges, thresholds, width, distance }
    }

    pub fn frames(&self) -> Frames<'_> {
        let frames = Frames::new(&self.values, self.width, &self.edges, self.distance).unwrap();
        frames.check_values().unwrap();
        frames
    }

    fn block(&self) -> Block<'_> {
        Block { frames: self.frames(), thresholds: &self.thresholds }
    }
}

pub fn cases() -> impl Iterator<Item = (Rng, usize, Distance)> {
    (0..24).map(|seed| {
        let distance = if seed % 3 == 2 { Distance::Posterior } else { Distance::Cosine };
        (Rng::with_seed(seed), [8, 20, 48, 64][seed as usize % 4], distance)
    })
}

/// The matches of two regions, from whole tables of scores and of paths.
fn slow_pair(a: Block, x: usize, b: Block, y: usize, within: bool, settings: Settings) -> Vec<Match> {
    let (rows, columns) = (a.frames.region(x), b.frames.region(y));
    // Each cell holds its score, start, total similarity and steps. There is a border of two all round.
    let mut cells = vec![vec![(0, (0, 0), 0, 0); columns.len() + 4]; rows.len() + 4];
    let all = || {
        (2..).zip(rows.clone()).flat_map(|row| (2..).zip(columns.clone()).map(move |column| (row, column)))
    };
    // Two columns lie between regions, and count towards the lag.
    for ((i, p), (j, q)) in
        all().filter(|&((_, p), (_, q))| !within || q + 2 * y >= p + 2 * x + settings.shortest)
    {
        let mut best = (0, (p, q), 0, 0);
        for (from, gap) in [(cells[i - 1][j - 1], 0), (cells[i - 2][j - 1], 1), (cells[i - 1][j - 2], 1)] {
            if from.0 - gap * settings.gap > best.0 {
                best = (from.0 - gap * settings.gap, from.1, from.2, from.3);
            }
        }
        let similarity = a.frames.distance().similarity(a.frames.frame(p), b.frames.frame(q));
        let score = best.0 + similarity - a.thresholds[p] - b.thresholds[q];
        cells[i][j] = (score.max(0), best.1, best.2 + i32::from(similarity), best.3 + 1);
    }
    let mut found = Vec::new();
    for ((i, p), (j, q)) in all() {
        let (score, start, total, steps) = cells[i][j];
        let near = |&(down, right): &(isize, isize)| {
            cells[i.wrapping_add_signed(down)][j.wrapping_add_signed(right)].0
        };
        let peak =
            EARLIER.iter().all(|step| near(step) < score) && LATER.iter().all(|step| near(step) <= score);
        let (a, b) = (start.0 as u32..p as u32 + 1, start.1 as u32..q as u32 + 1);
        let usable = a.len().min(b.len()) >= settings.shortest && !(within && b.start < a.end);
        if peak && usable && score >= settings.least_score {
            found.push(Match { a, b, score, similarity: total as f32 / (steps * i32::from(ONE)) as f32 });
        }
    }
    local::distinct(found, &b.frames)
}

#[test]
fn matches_agree_with_whole_tables() {
    let mut total = 0;
    for (mut rng, width, distance) in cases() {
        let (a, b) =
            (Speech::new(&mut rng, width, distance, 4, 150), Speech::new(&mut rng, width, distance, 9, 150));
        let settings =
            Settings { gap: rng.i16(0..30), least_score: rng.i16(60..200), shortest: rng.usize(1..8) };
        for (a, other) in [(a.block(), Some(b.block())), (b.block(), None)] {
            let (b, mut expected) = (other.unwrap_or(a), Vec::new());
            for x in 0..a.frames.region_count() {
                for y in 0..b.frames.region_count() {
                    expected.extend(slow_pair(a, x, b, y, other.is_none(), settings));
                }
            }
            for backend in Backend::available() {
                assert_eq!(
                    local::matches(backend, a, other, settings, &Stop::default()),
                    expected,
                    "{backend:?}"
                );
            }
            total += expected.len();
        }
    }
    assert!(total > 5000, "only {total} matches were compared");
}

pub fn slow_fits(example: &Frames, frames: &Frames, region: usize, coarseness: i32) -> Vec<f32> {
    let columns: Vec<usize> = frames.region(region).collect();
    let gain = |i: usize, j: usize| {
        f32::from(
            (frames.distance().similarity(example.frame(i), frames.frame(columns[j])) - ONE) >> coarseness,
        )
    };
    let mut table = vec![vec![0.0; columns.len()]; example.len()];
    for (i, j) in (0..example.len()).flat_map(|i| (0..columns.len()).map(move |j| (i, j))) {
        let before = |up: usize, left: usize| match (i.checked_sub(up), j.checked_sub(left)) {
            (None, _) => 0.0,
            (Some(i), Some(j)) => table[i][j],
            _ => f32::NEG_INFINITY,
        };
        let held = if i > 0 { before(2, 1) + gain(i - 1, j) } else { f32::NEG_INFINITY };
        table[i][j] = gain(i, j) + before(1, 1).max(before(1, 2)).max(held);
    }
    let scale = (1 << coarseness) as f32 / (example.len() as f32 * f32::from(ONE));
    table[example.len() - 1].iter().map(|score| (1.0 + score * scale).max(NO_FIT)).collect()
}

#[test]
fn scans_agree_with_whole_tables() {
    for (mut rng, width, distance) in cases() {
        let longest = if rng.bool() { 12 } else { 300 };
        let (query, speech) = (
            Speech::new(&mut rng, width, distance, 1, longest),
            Speech::new(&mut rng, width, distance, 4, 250),
        );
        let (query, frames) = (query.frames(), speech.frames());
        let example = Example::new(&query, 0..query.len());
        let expected: Vec<f32> =
            (0..4).flat_map(|r| slow_fits(&query, &frames, r, example.coarseness())).collect();
        for backend in Backend::available() {
            let mut scanner = Scanner::new(backend);
            scanner.load(&frames, (0..4).map(|region| frames.region(region)));
            let (scores, rows) = scanner.scan(&example);
            let fits: Vec<f32> =
                scores.iter().zip(rows).filter(|x| *x.1 != NO_FRAME).map(|x| example.fit(*x.0)).collect();
            assert_eq!(fits, expected, "{backend:?}");
        }
    }
}

#[test]
fn the_best_fits_are_those_of_whole_tables() {
    for (mut rng, width, distance) in cases() {
        let (query, speech) =
            (Speech::new(&mut rng, width, distance, 1, 40), Speech::new(&mut rng, width, distance, 140, 50));
        let (query, frames, tail) = (query.frames(), speech.frames(), rng.usize(1..60));
        let regions = (0..frames.region_count()).map(|region| frames.region(region));
        let pairs: Vec<_> = regions.map(|r| [0, query.len(), r.start, r.end].map(|row| row as u32)).collect();
        for backend in Backend::available() {
            let found =
                best_fits(backend, &query, &frames, &pairs, Direction::Forwards, tail, &Stop::default());
            assert_eq!(found.len(), pairs.len());
            for (region, fit) in found.into_iter().enumerate() {
                let fits = slow_fits(&query, &frames, region, 0);
                assert_eq!(fit.similarity, fits.iter().rev().take(tail).copied().fold(NO_FIT, f32::max));
                assert_eq!(fit.similarity, fits[fit.edge as usize - 1 - frames.region(region).start]);
            }
        }
    }
}

#[test]
fn a_backward_fit_finds_where_a_stretch_of_the_speech_itself_starts() {
    for (mut rng, width, _) in cases() {
        let speech = Speech::new(&mut rng, width.max(20), Distance::Cosine, 20, 90);
        let frames = speech.frames();
        let long = frames.regions().filter(|region| region.len() > 20);
        let pairs: Vec<_> = long.map(|r| [r.end - 12, r.end, r.start, r.end].map(|row| row as u32)).collect();
        let found =
            best_fits(Backend::best(), &frames, &frames, &pairs, Direction::Backwards, 99, &Stop::default());
        assert_eq!(
            found.iter().map(|fit| fit.edge).collect::<Vec<_>>(),
            pairs.iter().map(|p| p[0]).collect::<Vec<_>>()
        );
    }
}

#[test]
fn the_peaks_are_those_of_whole_tables() {
    for (mut rng, width, distance) in cases() {
        let query = Speech::new(&mut rng, width, distance, 1, 30);
        let speech = [0, 1].map(|_| Speech::new(&mut rng, width, distance, 90, 120));
        let (query, blocks, most) =
            (query.frames(), speech.each_ref().map(Speech::frames), rng.usize(1..400));
        let (mut expected, mut all) = (Vec::new(), Vec::new());
        for (block, frames) in blocks.iter().enumerate() {
            for (number, region) in frames.regions().enumerate() {
                let fits = slow_fits(&query, frames, number, 0);
                let at = |n: usize| fits.get(n).copied().unwrap_or(NO_FIT);
                for (n, &fit) in fits.iter().enumerate().filter(|&(_, &fit)| fit > 0.1) {
                    if (1..=2).all(|step| at(n.wrapping_sub(step)) < fit && at(n + step) <= fit) {
                        expected.push((fit, block as u32, (region.start + n + 1) as u32));
                    }
                }
                all.extend(fits.into_iter().filter(|&fit| fit > NO_FIT).map(f64::from));
            }
        }
        expected.sort_by(|x, y| y.0.total_cmp(&x.0));
        expected.truncate(most);
        for backend in Backend::available() {
            let found = peaks::peaks(backend, &query, &blocks, &[0.1], most, &Stop::default()).remove(0);
            let ends: Vec<_> = found.peaks.iter().map(|peak| (peak.fit, peak.block, peak.rows.end)).collect();
            assert_eq!(ends, expected);
            for peak in &found.peaks {
                let (frames, rows) = (&blocks[peak.block as usize], &peak.rows);
                assert_eq!(frames.region_of(rows.start as usize), frames.region_of(rows.end as usize - 1));
                assert!((query.len() / 2..=2 * query.len()).contains(&rows.len()));
            }
            assert_eq!(found.moments[0], all.len() as f64);
            assert!((found.moments[1] - all.iter().sum::<f64>()).abs() < 0.1);
            assert!((found.moments[2] - all.iter().map(|fit| fit * fit).sum::<f64>()).abs() < 0.1);
        }
    }
}

#[test]
fn candidates_everywhere_find_every_match() {
    for (mut rng, width, distance) in cases() {
        let [a, b] = [0, 1].map(|_| Speech::new(&mut rng, width, distance, 6, 150));
        let (a, b, stop) = (a.block(), b.block(), Stop::default());
        let settings = Settings { gap: 12, least_score: 100, shortest: 4 };
        let rows = |block: Block| (0..block.frames.len() as u32).collect::<Vec<_>>();
        let starts = a.frames.regions().map(|region| region.start as u32);
        let candidates: Vec<_> = starts.flat_map(|x| rows(b).into_iter().map(move |y| [x, y])).collect();
        assert_eq!(
            local::matches_near(Backend::best(), (a, b), &candidates, 3, settings, &stop),
            local::matches(Backend::best(), a, Some(b), settings, &stop)
        );
    }
}

#[test]
fn frames_aligned_with_themselves_sum_to_themselves() {
    let speech = Speech::new(&mut Rng::with_seed(3), 48, Distance::Cosine, 1, 60);
    let frames = speech.frames();
    let pair = [0, frames.len() as u32, 0, frames.len() as u32];
    let sums = aligned_sums(&frames, &frames, &[pair, pair], &[0.5, 2.0], &Stop::default());
    let expected = (0..frames.len()).flat_map(|row| frames.frame(row).iter().chain(&[1]));
    assert_eq!(sums, expected.map(|&x| 2.5 * f32::from(x)).collect::<Vec<_>>());
}

#[test]
fn the_cheapest_path_beats_every_other() {
    fn slow(i: usize, j: usize, cost: &impl Fn(usize, usize) -> f32) -> f32 {
        let steps = [(1, 1), (1, 0), (0, 1)].into_iter().filter(|&(up, left)| up <= i && left <= j);
        cost(i, j) + steps.map(|(up, left)| slow(i - up, j - left, cost)).reduce(f32::min).unwrap_or(0.0)
    }
    let mut rng = Rng::with_seed(1);
    for _ in 0..300 {
        let (rows, columns, band) = (rng.usize(1..8), rng.usize(1..8), rng.bool().then(|| rng.usize(..3)));
        let costs: Vec<f32> = (0..rows * columns).map(|_| f32::from(rng.u8(..9))).collect();
        let cost = |i: usize, j: usize| {
            let reach = band.unwrap_or(8);
            let inside =
                (j + reach + 1) * rows > i * columns && j.saturating_sub(reach) * rows < (i + 1) * columns;
            if inside { costs[i * columns + j] } else { f32::INFINITY }
        };
        let (total, path) = cheapest_path(rows, columns, band, cost);
        assert_eq!(total, slow(rows - 1, columns - 1, &cost));
        assert_eq!(total, path.iter().map(|&[i, j]| cost(i as usize, j as usize)).sum::<f32>());
    }
}
