//! `echolex._core.align`: matching, scanning and warping paths.

use echolex_core::align::local::{self, Block, HIGHEST_THRESHOLD};
use echolex_core::align::pairs::{self, Direction, Pair};
use echolex_core::align::{Distance, Frames, LONGEST_REGION, ONE, warp};
use echolex_core::simd::Backend;
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::run::parallel;

/// Frames as Python passes them: the values, the edges of the regions, and the name of the distance.
#[derive(FromPyObject)]
pub struct FrameArrays<'py>(PyReadonlyArray2<'py, i8>, PyReadonlyArray1<'py, u32>, String);

impl FrameArrays<'_> {
    pub fn view(&self) -> PyResult<Frames<'_>> {
        let distance = match self.2.as_str() {
            "cosine" => Distance::Cosine,
            "posterior" => Distance::Posterior,
            other => return Err(invalid(format!("unknown distance {other:?}"))),
        };
        Frames::new(rows(&self.0)?, self.0.shape()[1], self.1.as_slice()?, distance).map_err(invalid)
    }
}

pub fn invalid(message: impl Into<String>) -> PyErr {
    PyValueError::new_err(message.into())
}

/// The items of an array, row after row. `as_slice` alone would also accept column after column.
pub fn rows<'a, T: numpy::Element>(array: &'a PyReadonlyArray2<T>) -> PyResult<&'a [T]> {
    if array.is_c_contiguous() {
        Ok(array.as_slice()?)
    } else {
        Err(invalid("the array must be C-contiguous"))
    }
}

pub fn table<T: numpy::Element, const N: usize>(py: Python<'_>, rows: Vec<[T; N]>) -> Bound<'_, PyArray2<T>> {
    Array2::from_shape_vec((rows.len(), N), rows.into_flattened()).expect("N items a row").into_pyarray(py)
}

/// The fastest back end, or the one that `ECHOLEX_SIMD` names.
pub fn backend() -> PyResult<Backend> {
    let Ok(name) = std::env::var("ECHOLEX_SIMD") else { return Ok(Backend::best()) };
    let found = Backend::available().into_iter().find(|backend| backend.name() == name);
    found.ok_or_else(|| {
        invalid(format!("ECHOLEX_SIMD is {name}, but this CPU runs {}", backends().join(", ")))
    })
}

/// The back ends that this CPU can run, fastest first.
#[pyfunction]
fn backends() -> Vec<&'static str> {
    Backend::available().into_iter().map(Backend::name).collect()
}

fn block<'a>((frames, thresholds): &'a (FrameArrays, PyReadonlyArray1<i16>)) -> PyResult<Block<'a>> {
    let (frames, thresholds) = (frames.view()?, thresholds.as_slice()?);
    if thresholds.len() != frames.len() || !thresholds.iter().all(|t| (0..=HIGHEST_THRESHOLD).contains(t)) {
        return Err(invalid(format!("each frame needs a threshold from 0 to {HIGHEST_THRESHOLD}")));
    }
    Ok(Block { frames, thresholds })
}

pub fn comparable(a: &Frames, b: &Frames) -> PyResult<()> {
    a.comparable(b).then_some(()).ok_or_else(|| invalid("the frames differ in width or distance"))
}

/// The rows of a table that must have `N` columns.
pub fn records<'a, const N: usize>(array: &'a PyReadonlyArray2<u32>) -> PyResult<&'a [[u32; N]]> {
    if array.shape()[1] == N {
        Ok(rows(array)?.as_chunks().0)
    } else {
        Err(invalid(format!("each row needs {N} values")))
    }
}

/// The items of an array that must have one for each of `count` things.
pub fn one_each<'a>(array: &'a PyReadonlyArray1<f32>, count: usize) -> PyResult<&'a [f32]> {
    if array.len() == count {
        Ok(array.as_slice()?)
    } else {
        Err(invalid(format!("{count} values are needed")))
    }
}

type Matches<'py> = (Bound<'py, PyArray2<u32>>, Bound<'py, PyArray2<f32>>);

/// Each match's `a_start, a_end, b_start, b_end`, and its `score, similarity`.
///
/// `settings` are the gap, the least score and the fewest frames. `near` holds candidates and their reach.
#[pyfunction]
fn matches<'py>(
    py: Python<'py>,
    a: (FrameArrays, PyReadonlyArray1<i16>),
    b: Option<(FrameArrays, PyReadonlyArray1<i16>)>,
    settings: (f32, f32, usize),
    near: Option<(PyReadonlyArray2<u32>, u16)>,
    threads: usize,
) -> PyResult<Matches<'py>> {
    let (a, b, backend) = (block(&a)?, b.as_ref().map(block).transpose()?, backend()?);
    let other = b.unwrap_or(a);
    comparable(&a.frames, &other.frames)?;
    let fixed = |value: f32| (value * f32::from(ONE)).round() as i16;
    let settings = local::Settings {
        gap: fixed(settings.0).max(0),
        least_score: fixed(settings.1).max(1),
        shortest: settings.2.clamp(1, LONGEST_REGION + 1),
    };
    let found = match &near {
        None => parallel(py, threads, |stop| local::matches(backend, a, b, settings, stop))?,
        Some((candidates, reach)) => {
            let (candidates, reach) = (records(candidates)?, usize::from(*reach));
            if !candidates
                .iter()
                .all(|&[x, y]| (x as usize) < a.frames.len() && (y as usize) < other.frames.len())
            {
                return Err(invalid("each candidate must be a row of each block"));
            }
            parallel(py, threads, |stop| {
                local::matches_near(backend, (a, other), candidates, reach, settings, stop)
            })?
        }
    };
    let intervals = found.iter().map(|m| [m.a.start, m.a.end, m.b.start, m.b.end]).collect();
    let scores = found.iter().map(|m| [f32::from(m.score) / f32::from(ONE), m.similarity]).collect();
    Ok((table(py, intervals), table(py, scores)))
}

fn checked_pairs<'a>(pairs: &'a PyReadonlyArray2<u32>, a: &Frames, b: &Frames) -> PyResult<&'a [Pair]> {
    comparable(a, b)?;
    let pairs = records(pairs)?;
    let inside = |start: u32, end: u32, frames: &Frames| {
        start < end && end as usize <= frames.len() && (end - start) as usize <= LONGEST_REGION
    };
    if !pairs.iter().all(|&[p, q, r, s]| inside(p, q, a) && inside(r, s, b)) {
        return Err(invalid("each row must be two intervals within the frames"));
    }
    Ok(pairs)
}

/// How well each `a_start, a_end` fits within its `b_start, b_end`, ending in the last `tail` frames.
#[pyfunction]
fn best_fits<'py>(
    py: Python<'py>,
    a: FrameArrays,
    b: FrameArrays,
    pairs: PyReadonlyArray2<u32>,
    tail: usize,
    threads: usize,
) -> PyResult<Bound<'py, PyArray1<f32>>> {
    let (a, b, backend) = (a.view()?, b.view()?, backend()?);
    let pairs = checked_pairs(&pairs, &a, &b)?;
    let fits = parallel(py, threads, |stop| {
        pairs::best_fits(backend, &a, &b, pairs, Direction::Forwards, tail, stop)
    })?;
    Ok(PyArray1::from_iter(py, fits.iter().map(|fit| fit.similarity)))
}

type Peaks<'py> = (Bound<'py, PyArray2<u32>>, Bound<'py, PyArray1<f32>>, Bound<'py, PyArray2<f64>>);

/// The `example, block, start, end` and the fit of the best peaks of each region of `examples`, and the count,
/// sum and sum of squares of all its fits.
#[pyfunction]
fn peaks<'py>(
    py: Python<'py>,
    examples: FrameArrays,
    blocks: Vec<FrameArrays>,
    floors: PyReadonlyArray1<f32>,
    most: usize,
    threads: usize,
) -> PyResult<Peaks<'py>> {
    let (examples, backend) = (examples.view()?, backend()?);
    let blocks = blocks.iter().map(FrameArrays::view).collect::<PyResult<Vec<_>>>()?;
    blocks.iter().try_for_each(|block| comparable(&examples, block))?;
    if examples.regions().any(|region| region.is_empty()) {
        return Err(invalid("an example needs frames"));
    }
    let floors = one_each(&floors, examples.region_count())?;
    let found = parallel(py, threads, |stop| {
        echolex_core::align::peaks::peaks(backend, &examples, &blocks, floors, most, stop)
    })?;
    let all =
        (0..).zip(&found).flat_map(|(example, found)| found.peaks.iter().map(move |peak| (example, peak)));
    let (places, fits): (Vec<_>, Vec<_>) =
        all.map(|(example, peak)| ([example, peak.block, peak.rows.start, peak.rows.end], peak.fit)).unzip();
    Ok((
        table(py, places),
        fits.into_pyarray(py),
        table(py, found.iter().map(|found| found.moments).collect()),
    ))
}

/// The frames that each `a_start, a_end, b_start, b_end` aligns.
#[pyfunction]
fn paths<'py>(
    py: Python<'py>,
    a: FrameArrays,
    b: FrameArrays,
    pairs: PyReadonlyArray2<u32>,
) -> PyResult<Vec<Bound<'py, PyArray2<u32>>>> {
    let (a, b) = (a.view()?, b.view()?);
    let pairs = checked_pairs(&pairs, &a, &b)?;
    Ok(pairs.iter().map(|pair| table(py, warp::aligned_frames(&a, &b, pair))).collect())
}

/// For each frame of `a`, the weighted sum of the frames of `b` aligned with it, then the total weight.
#[pyfunction]
fn aligned_sums<'py>(
    py: Python<'py>,
    a: FrameArrays,
    b: FrameArrays,
    pairs: PyReadonlyArray2<u32>,
    weights: PyReadonlyArray1<f32>,
    threads: usize,
) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let (a, b) = (a.view()?, b.view()?);
    let pairs = checked_pairs(&pairs, &a, &b)?;
    let weights = one_each(&weights, pairs.len())?;
    let sums = parallel(py, threads, |stop| warp::aligned_sums(&a, &b, pairs, weights, stop))?;
    Ok(Array2::from_shape_vec((a.len(), a.width() + 1), sums).expect("a row for each frame").into_pyarray(py))
}

/// The total cosine distance and the path of the best alignment of two sequences of unit vectors.
#[pyfunction]
fn dtw<'py>(
    py: Python<'py>,
    a: PyReadonlyArray2<f32>,
    b: PyReadonlyArray2<f32>,
    band: Option<usize>,
) -> PyResult<(f32, Bound<'py, PyArray2<u32>>)> {
    let (a, b) = (a.as_array(), b.as_array());
    if a.is_empty() || b.is_empty() || a.ncols() != b.ncols() {
        return Err(invalid("both sequences need frames, of one width"));
    }
    let (cost, path) = parallel(py, 1, |stop| {
        let cost = |i, j| if stop.raised() { 0.0 } else { (1.0 - a.row(i).dot(&b.row(j))).max(0.0) };
        warp::cheapest_path(a.nrows(), b.nrows(), band, cost)
    })?;
    Ok((cost, table(py, path)))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("HIGHEST_THRESHOLD", HIGHEST_THRESHOLD)?;
    module.add("LONGEST_REGION", LONGEST_REGION)?;
    module.add("ONE", ONE)?;
    module.add_function(wrap_pyfunction!(aligned_sums, module)?)?;
    module.add_function(wrap_pyfunction!(backends, module)?)?;
    module.add_function(wrap_pyfunction!(best_fits, module)?)?;
    module.add_function(wrap_pyfunction!(dtw, module)?)?;
    module.add_function(wrap_pyfunction!(matches, module)?)?;
    module.add_function(wrap_pyfunction!(paths, module)?)?;
    module.add_function(wrap_pyfunction!(peaks, module)?)
}
