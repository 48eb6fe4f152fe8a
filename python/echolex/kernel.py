"""The Rust alignment kernels, over `Frames`.

An interval is a row of `start end`, counted in rows of some frames. It lies within one region.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from echolex._core import align
from echolex._core.align import ONE
from echolex.cpus import threaded
from echolex.frames import Frames

FrameArrays: TypeAlias = tuple[NDArray[np.int8], NDArray[np.uint32], str]
Rows: TypeAlias = NDArray[np.integer]
Floats: TypeAlias = NDArray[np.float32]

# Scores that add up along a path are stated for frames this far apart.
PERIOD = 0.02

_SLACK_SECONDS = 0.04  # How far out the edges of an interval are likely to be.
_PAIRS_PER_THREAD = 500  # Fewer are aligned in the time that a thread takes to start.


def arrays(frames: Frames) -> FrameArrays:
    return np.ascontiguousarray(frames.values), frames.edges.astype(np.uint32), frames.stream.distance


def table(*columns: Rows) -> NDArray[np.uint32]:
    return np.ascontiguousarray(np.column_stack(columns), np.uint32)


def quantised(vectors: NDArray[np.floating], distance: str = "cosine") -> NDArray[np.int8]:
    """Each row as a unit vector, or as probabilities. Seven bits make every back end's dot product exact."""
    if distance == "posterior":
        shares = vectors.clip(0)
        return np.rint(shares * ((ONE - 1) / shares.sum(axis=1, keepdims=True).clip(1e-6))).astype(np.int8)
    scaled = vectors * (ONE / np.sqrt(np.vecdot(vectors, vectors)).clip(1e-6))[:, None]
    return np.rint(scaled, out=scaled).clip(-63, 63, out=scaled).astype(np.int8)


def fits(a: Frames, in_a: Rows, b: Frames, in_b: Rows, threads: int) -> Floats:
    """The mean similarity of each interval of `a` to its interval of `b`, whose edges may give a little.

    This is fastest where each interval of `a` stands in one run.
    """
    slack = b.stream.frames_in(_SLACK_SECONDS)
    pairs = table(in_a, b.widened(in_b, slack, slack))
    return align.best_fits(arrays(a), arrays(b), pairs, 2 * slack + 1, _worth(threads, pairs))


def mutual_fits(frames: Frames, intervals: Rows, pairs: Rows, threads: int) -> Floats:
    """For each pair of interval numbers, the mean of how well each fits the other."""

    def one_way(ends: Rows) -> Floats:
        order, found = np.argsort(ends[0], kind="stable"), np.empty(len(pairs), np.float32)
        first, second = intervals.take(ends.take(order, axis=1), axis=0)
        found[order] = fits(frames, first, frames, second, -(-threads // 2))
        return found

    there, back = threaded(one_way, [pairs.T, pairs.T[::-1]], _worth(threads, pairs))
    return (there + back) / 2


def aligned_sums(
    a: Frames, in_a: Rows, b: Frames, in_b: Rows, weights: NDArray[np.floating], threads: int
) -> tuple[Floats, Floats]:
    """For each frame of `a`, the weighted sum of the frames of `b` aligned with it, and their weight."""
    pairs = table(in_a, in_b)
    sums = align.aligned_sums(arrays(a), arrays(b), pairs, weights.astype(np.float32), _worth(threads, pairs))
    return sums[:, :-1], sums[:, -1:]


def _worth(threads: int, pairs: Rows) -> int:
    return min(threads, 1 + len(pairs) // _PAIRS_PER_THREAD)
