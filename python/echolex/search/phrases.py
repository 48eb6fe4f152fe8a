"""Phrases: speech regions joined across short pauses, so that a hit may span them."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from echolex._core.align import LONGEST_REGION
from echolex.frames import LONGEST_REGION_SECONDS, Frames
from echolex.kernel import Rows

_SLIVER_SECONDS = 0.12


def phrases(frames: Frames, pause: float) -> Frames:
    """The same rows, with each region joined to the one before if at most `pause` seconds part them."""
    regions, stream = frames.regions, frames.stream
    gaps = np.diff(regions["first"].astype(np.int64)) - regions["length"][:-1]
    is_first = np.append(True, (np.diff(regions["recording"]) != 0) | (gaps * stream.period > pause))
    if is_first.all():
        return frames
    # Endless speech is broken wherever it would pass the limit.
    since = frames.edges[:-1] - np.maximum.accumulate(frames.edges[:-1] * is_first)
    is_first[1:] |= np.diff(since // (LONGEST_REGION - stream.frames_in(LONGEST_REGION_SECONDS + 0.1))) != 0
    joined = regions[is_first]
    joined["length"] = np.add.reduceat(regions["length"], np.flatnonzero(is_first))
    return replace(frames, regions=joined)


def located(
    frames: Frames, intervals: Rows
) -> tuple[NDArray[np.uint32], NDArray[np.float64], NDArray[np.float64]]:
    """As `Frames.locate`, for intervals of its phrases. A path that strays over a pause is cut back."""
    start, end = intervals.astype(np.int64).T
    sliver = frames.stream.frames_in(_SLIVER_SECONDS)
    after = frames.edges[frames.region_of(start) + 1]
    start = np.where((after < end - sliver) & (after - start < sliver), after, start)
    before = frames.edges[frames.region_of(end - 1)]
    end = np.where((before > start + sliver) & (end - before < sliver), before, end)
    recordings, start_times, _ = frames.locate(start, start + 1)
    return recordings, start_times, frames.locate(end - 1, end)[2]
