"""A linear projection of all streams together, which keeps what was said and drops who said it and where.

Two things besides the words move a frame. The voice and the microphone shift a whole stretch of a recording,
so the local mean is taken out. And a frame shows its place in its region: Whisper adds a position code to
it, and speakers fall and slow down towards a pause. Those directions are found from the mean frame at each
distance from a region's start and end, and the principal components are chosen to avoid them.

That needs no matches. A map learned from a first pass's matches gained nothing more, because matches are
the pairs that the first space already found alike.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from echolex.cpus import slices, threaded
from echolex.frames import Frames, Streams
from echolex.kernel import quantised

Matrix = NDArray[np.float32]

_WIDEST = 48
_PLACE_PENALTY = 60.0  # What variance that follows the place costs, against variance that is kept.
_PRIOR_SECONDS = 1.0  # The weight of the collection's mean in a local mean.
_REACH_SECONDS = 10.0  # The speech on either side of a region that counts towards its local mean.
_COVARIANCE_FRAMES = 60_000
_CHUNK_FRAMES = 4096


@dataclass(frozen=True)
class Linear:
    mean: Matrix
    matrix: Matrix

    @classmethod
    def fit(cls, sample: Streams, threads: int) -> Self:
        parts = _in_order(sample)
        frames = parts[0]
        totals = np.hstack([_region_totals(part.values, frames) for part in parts])
        mean = totals.sum(axis=0, dtype=np.float64) / len(frames)
        centres = mean + _local_means(totals - frames.regions["length"][:, None] * mean, frames)
        centres = centres.astype(np.float32)

        total, by_place = threaded(lambda of: of(parts, centres), [_covariance, _place_covariance], threads)
        scale = 1 / np.sqrt(np.diag(total) + 1e-9 * np.diag(total).max() + 1e-30)
        standard = np.outer(scale, scale)
        costs, axes = np.linalg.eigh(by_place * standard)
        # Negative values come from noise alone, so they show how much of the others to distrust.
        shrunk = scale[:, None] * axes / np.sqrt(1 + _PLACE_PENALTY * (costs + min(costs[0], 0)).clip(0))
        variances, axes = np.linalg.eigh(shrunk.T @ total @ shrunk)
        matrix = (shrunk @ axes / np.sqrt(variances.clip(0) + 1e-3))[:, ::-1][:, :_WIDEST]
        matrix = np.pad(matrix, ((0, 0), (0, -matrix.shape[1] % 4)))
        if matrix.shape[1] < 16:  # A unit vector of few values would not fit in seven bits.
            matrix = np.tile(matrix, -(-16 // matrix.shape[1]))
        return cls(mean.astype(np.float32), matrix.astype(np.float32))

    def project(self, streams: Streams) -> Frames:
        parts = _in_order(streams)
        frames = parts[0]
        values = np.empty((len(frames), self.matrix.shape[1]), np.float32)
        for chunk in slices(len(frames), _CHUNK_FRAMES):
            rows = _rows(parts, chunk)
            np.matmul(np.subtract(rows, self.mean, out=rows), self.matrix, out=values[chunk])
        if len(frames):
            means = _local_means(_region_totals(values, frames), frames)
            values -= np.repeat(means.astype(np.float32), frames.regions["length"], axis=0)
        stream = replace(frames.stream, name="projected", width=values.shape[1])
        return Frames(stream, quantised(values), frames.regions)


def _in_order(streams: Streams) -> list[Frames]:
    return [streams[name] for name in sorted(streams)]


def _rows(parts: list[Frames], rows: slice | NDArray[np.integer]) -> Matrix:
    return np.concatenate([part.values[rows] for part in parts], axis=1, dtype=np.float32)


def _region_totals(values: Matrix, frames: Frames) -> Matrix:
    return np.stack([values[a:b].sum(axis=0, dtype=np.float32) for a, b in pairwise(frames.edges.tolist())])


def _local_means(totals: NDArray[np.floating], frames: Frames) -> NDArray[np.float64]:
    """For each region, the mean of the speech around it in its recording, shrunk towards zero."""
    edges, recording = frames.edges, frames.regions["recording"]
    run = np.concatenate([[0], np.cumsum(recording[1:] != recording[:-1])])
    reach, prior = _REACH_SECONDS / frames.stream.period, _PRIOR_SECONDS / frames.stream.period
    low = np.maximum(np.searchsorted(edges[1:], edges[:-1] - reach, "right"), np.searchsorted(run, run))
    high = np.minimum(np.searchsorted(edges[:-1], edges[1:] + reach), np.searchsorted(run, run, "right"))
    running = np.concatenate([np.zeros_like(totals[:1]), np.cumsum(totals, axis=0, dtype=np.float64)])
    return (running[high] - running[low]) / (edges[high] - edges[low] + prior)[:, None]


def _covariance(parts: list[Frames], centres: Matrix) -> NDArray[np.float64]:
    frames = parts[0]
    rows = np.arange(0, len(frames), -(-len(frames) // _COVARIANCE_FRAMES))
    total = np.zeros((centres.shape[1], centres.shape[1]))
    for chunk in (rows[run] for run in slices(len(rows), _CHUNK_FRAMES)):
        centred = _rows(parts, chunk) - centres[frames.region_of(chunk)]
        total += centred.T @ centred
    return total / len(rows)


def _place_covariance(parts: list[Frames], centres: Matrix) -> NDArray[np.float64]:
    """The covariance of the mean frames at each distance from a region's start, and from its end.

    The means of the odd regions are multiplied by those of the even ones, so that their noise cancels.
    """
    frames = parts[0]
    longest = frames.regions["length"].max()
    sums = np.zeros((2, 2, longest, centres.shape[1]), np.float32)
    counts = np.zeros((2, 1, longest, 1))
    for region, (start, end) in enumerate(pairwise(frames.edges.tolist())):
        centred = _rows(parts, slice(start, end)) - centres[region]
        sums[region % 2, 0, : end - start] += centred
        sums[region % 2, 1, : end - start] += centred[::-1]
        counts[region % 2, 0, : end - start] += 1
    weighted = sums / counts.clip(1) * np.sqrt(2 * counts.min(axis=0) / len(frames))
    even, odd = weighted.reshape(2, 2 * longest, -1)
    product = even.T @ odd
    return (product + product.T) / 2
