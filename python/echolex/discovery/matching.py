"""Matching: every pair of intervals, in one block of frames or two, that sound alike."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from echolex._core import align, words
from echolex._core.align import HIGHEST_THRESHOLD, ONE
from echolex.cpus import slices
from echolex.errors import InputError
from echolex.frames import Frames
from echolex.kernel import PERIOD, FrameArrays, Rows, arrays, table
from echolex.space.space import Space

# Two ranges of rows, the alignment's raw score, and the mean similarity along its path, from 0 to 1.
MATCH = np.dtype(
    [(edge, "<u4") for edge in ("a_start", "a_end", "b_start", "b_end")]
    + [("score", "<f4"), ("similarity", "<f4")]
)
Matches = NDArray[np.void]

_STRETCH_FRAMES = 16
_USUAL_QUANTILE = 0.97
_CANDIDATE_REACH_SECONDS = 0.7
_CHUNK_FRAMES = 2048


@dataclass(frozen=True)
class MatchSettings:
    margin: float = 0.05
    """How far two frames' similarity must exceed what is usual for them, to add to a score."""
    gap: float = 0.1
    """The cost of skipping a frame."""
    least_score: float = 2.0
    """The score that a match needs. Identical speech scores about 0.5 for every 20 ms."""
    shortest_seconds: float = 0.16
    most_per_stretch: int = 30
    """How many of the best matches each 16 frames keep."""
    exhaustive_hours: float = 4.0
    """The most speech in which every pair is compared. Beyond it, candidates are chosen first."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not value >= 0:
                raise InputError(f"{name} must be a number from 0 up, not {value}")


class Side(NamedTuple):
    """A block of frames, ready to be matched."""

    frames: Frames
    usual: NDArray[np.int8]
    """What `usual_similarities` gives for them."""


def usual_similarities(space: Space, frames: Frames) -> NDArray[np.int8]:
    """The similarity that each frame exceeds with 3% of all frames. It holds hums and breaths down."""
    background = space.background.T.astype(np.float32)
    rank = int(_USUAL_QUANTILE * background.shape[1])
    chunks = (frames.values[rows] for rows in slices(len(frames), _CHUNK_FRAMES))
    products = np.concatenate([np.partition(chunk @ background, rank)[:, rank] for chunk in chunks]) / ONE**2
    usual = products if frames.stream.distance == "cosine" else 1 + np.log2(products + 0.001) / 8
    return np.rint(usual * ONE).clip(0, ONE - 1).astype(np.int8)


def match_blocks(a: Side, b: Side | None, settings: MatchSettings, candidates: Rows | None = None) -> Matches:
    """The matches between two blocks, or within `a`. Rows count from the start of each block.

    `candidates` are pairs of a row of `a` and a row of `b`, in order. Only speech near them is compared.
    """

    def block(side: Side) -> tuple[FrameArrays, NDArray[np.int16]]:
        thresholds = (side.usual.astype(np.int16) + round(min(settings.margin, 2) * ONE) + 1) // 2
        return arrays(side.frames), np.minimum(thresholds, HIGHEST_THRESHOLD)

    stream = a.frames.stream
    rate = PERIOD / stream.period
    intervals, scores = align.matches(
        block(a),
        None if b is None else block(b),
        (settings.gap, settings.least_score * rate, stream.frames_in(settings.shortest_seconds)),
        None if candidates is None else (table(candidates), stream.frames_in(_CANDIDATE_REACH_SECONDS)),
        1,
    )
    scores[:, 0] /= rate
    scores[:, 1] = (1 + scores[:, 1].clip(-1, 1)) / 2
    return np.hstack([intervals, scores.view(np.uint32)]).view(MATCH)[:, 0]


def intervals_of(matches: Matches) -> NDArray[np.uint32]:
    """Each match as a row of `a_start a_end b_start b_end`."""
    return np.ascontiguousarray(matches.view(np.uint32).reshape(-1, 6)[:, :4])


def alignment_paths(frames: Frames, matches: Matches) -> list[NDArray[np.uint32]]:
    """For each match, the pairs of rows that best align its two intervals from end to end."""
    return align.paths(arrays(frames), arrays(frames), intervals_of(np.ascontiguousarray(matches)))


def shifted(matches: Matches, a_rows: int, b_rows: int) -> Matches:
    """The same matches, with their blocks starting at these rows."""
    moves = np.array([a_rows, a_rows, b_rows, b_rows, 0, 0], np.uint32)
    return (matches.view(np.uint32).reshape(-1, 6) + moves).view(MATCH)[:, 0]


def strongest(matches: Matches, count: int) -> Matches:
    """The matches that are among the `count` best of the stretch in which either interval is centred."""
    kept = words.strongest(intervals_of(matches), matches["score"].copy(), _STRETCH_FRAMES, count)
    return matches.compress(kept)


def merge(parts: Iterable[Matches], settings: MatchSettings) -> Matches:
    """The strongest matches of all the parts, in order of position whatever the order of the parts.

    So memory grows with the audio, and one repeated noise cannot flood the graph.
    """
    held, count = [np.empty(0, MATCH)], 0
    for part in parts:
        held.append(part)
        count += len(part)
        if count > len(held[0]) // 2 + 500_000:
            held, count = [np.concatenate(held)], 0
            held[0] = strongest(held[0], settings.most_per_stretch)
    held = [np.concatenate(held)]
    matches = strongest(held.pop(), settings.most_per_stretch)
    return matches.take(np.argsort(matches["a_end"].astype(np.uint64) << 32 | matches["b_end"]))
