"""Seeds: the speech is cut into word-like segments, and the graph of those that match is clustered."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from echolex._core import words
from echolex.cpus import slices, threaded
from echolex.discovery.communities import communities
from echolex.discovery.matching import Matches, intervals_of
from echolex.frames import Frames, spread
from echolex.groups import distinct_pairs
from echolex.kernel import Floats, Rows, arrays, mutual_fits

_STEP_SECONDS = 0.04
_SHORTEST_SECONDS, _LONGEST_SECONDS = 0.2, 0.92
_MISS_COST, _SEGMENT_COST, _CUT_WEIGHT = 0.2, 1.6, 0.35

_EVEN_SIMILARITY = 0.71  # The similarity of two blended segments whose edge weighs a half.
# What is alike depends on the front end and on the speech. Similarities are read against how well the
# collection's segments fit their nearest, which is about this much for field recordings of several voices.
_USUAL_LEVEL, _LEVEL_QUANTILE, _LEVEL_WEIGHT, _LARGEST_LIFT = 0.85, 0.75, 0.9, 0.06
_SOFTNESS = 0.05
_RESOLUTION = 0.38
_SURE_WEIGHT = 0.8
_MATCHES_AT_ONCE, _EDGES_AT_ONCE = 10_000, 500_000


def segments(frames: Frames, matches: Matches, threads: int) -> NDArray[np.int64]:
    """Intervals in order, none overlapping, that many matches cover from end to end."""
    step = frames.stream.frames_in(_STEP_SECONDS)
    shortest, longest = (
        round(seconds / (step * frames.stream.period)) for seconds in (_SHORTEST_SECONDS, _LONGEST_SECONDS)
    )
    costs = _MISS_COST, _SEGMENT_COST, _CUT_WEIGHT
    scores = matches["score"].copy()
    found = words.segments(
        arrays(frames), intervals_of(matches), scores, (step, shortest, longest), costs, threads
    )
    return found.astype(np.int64)


class Graph(NamedTuple):
    """Segments, the pairs of them that a match links, and how well each pair fits."""

    intervals: Rows
    edges: Rows
    similarities: Floats

    def lift(self) -> float:
        """How much more alike than usual two utterances of a word are in this collection."""
        nearest = np.zeros(len(self.intervals), np.float32)
        for ends in self.edges.T:
            np.maximum.at(nearest, ends, self.similarities)
        level = float(np.quantile(nearest, _LEVEL_QUANTILE))
        return min(max(_LEVEL_WEIGHT * (level - _USUAL_LEVEL), -_LARGEST_LIFT), _LARGEST_LIFT)


def graph(frames: Frames, intervals: Rows, matches: Matches, threads: int) -> Graph:
    middles, chunks = intervals.sum(axis=1) // 2, slices(len(matches), _MATCHES_AT_ONCE)
    links = threaded(lambda chunk: _linked(intervals, middles, matches[chunk]), chunks, threads)
    edges = distinct_pairs(*np.concatenate(links).T)
    batches = slices(len(edges), _EDGES_AT_ONCE)
    similarities = np.concatenate(
        [mutual_fits(frames, intervals, edges[batch], threads) for batch in batches]
    )
    return Graph(intervals, edges, similarities)


def seeds(graph: Graph, lift: float, method: str, threads: int) -> NDArray[np.uint32]:
    """A label for each segment."""
    intervals, edges, similarities = graph
    weights = 1 / (1 + np.exp((_EVEN_SIMILARITY + lift - similarities) / _SOFTNESS))
    # Only the Potts model weighs an edge against the lack of one. Other methods would follow any edge.
    kept = weights >= (_RESOLUTION / 10 if method in ("leiden", "louvain") else _SURE_WEIGHT)
    return communities(
        edges[kept],
        weights[kept],
        method=method,
        vertices=len(intervals),
        resolution=_RESOLUTION,
        threads=threads,
    )


def _linked(intervals: Rows, middles: Rows, matches: Matches) -> NDArray[np.uint32]:
    """Pairs of segments whose middles a match comes close to aligning."""
    a_start, a_end, b_start, b_end = intervals_of(matches).astype(np.int64).T
    low, high = np.searchsorted(middles, a_start), np.searchsorted(middles, a_end)
    first, match = spread(low, high), np.repeat(np.arange(len(matches)), high - low)
    image = (
        b_start[match]
        + (middles[first] - a_start[match]) * (b_end - b_start)[match] // (a_end - a_start)[match]
    )
    second = np.searchsorted(intervals[:, 0], image, "right") - 1
    is_close = 3 * abs(middles[second] - image) <= intervals[second, 1] - intervals[second, 0]
    return np.column_stack([first, second % len(intervals)])[is_close].astype(np.uint32)
