"""Blending: each frame is mixed with the frames that its best matches align with it.

What they share is the word, and what differs is the voice and the noise.
"""

from dataclasses import replace

import numpy as np

from echolex.cpus import slices, threaded
from echolex.discovery.matching import Matches, intervals_of, strongest
from echolex.frames import Frames
from echolex.kernel import aligned_sums, quantised

_MATCHES_PER_STRETCH = 5
_OWN_WEIGHT = 0.85  # Against 1 for all the matches together.
_TELLING_SCORE = 3.0  # A frame whose matches score this much in all takes half of their weight.
_CHUNK_REGIONS = 64


def blended(frames: Frames, matches: Matches, threads: int) -> Frames:
    best = strongest(matches, _MATCHES_PER_STRETCH)
    pairs = intervals_of(best)
    pairs = np.concatenate([pairs, pairs[:, [2, 3, 0, 1]]])
    order = np.argsort(pairs[:, 0], kind="stable")
    pairs, weights = pairs[order], np.tile(best["score"] / _TELLING_SCORE, 2)[order]
    starts = pairs[:, 0].astype(np.int64)

    values = np.empty_like(frames.values)

    def blend(regions: slice) -> None:
        low, high = frames.edges[[regions.start, regions.stop]]
        chunk = replace(frames, values=frames.values[low:high], regions=frames.regions[regions])
        own = slice(*np.searchsorted(starts, [low, high]))
        sums, totals = aligned_sums(chunk, pairs[own, :2] - low, frames, pairs[own, 2:], weights[own], 1)
        mixed = sums / (totals + 1) + np.float32(_OWN_WEIGHT) * chunk.values
        values[low:high] = quantised(mixed, frames.stream.distance)

    threaded(blend, slices(len(frames.regions), _CHUNK_REGIONS), threads)
    return replace(frames, values=values)
