"""One pass over all the speech: the places where each of some templates fits best."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from echolex._core import align
from echolex.cpus import slices
from echolex.discovery.overlap import distinct
from echolex.frames import Frames
from echolex.groups import ranks
from echolex.kernel import Floats, Rows, arrays, table
from echolex.search.phrases import located, phrases

# A hit: the number of its recording, its times and its score.
HIT = np.dtype([("recording", "<u4"), ("start", "<f8"), ("end", "<f8"), ("score", "<f4")])

MAPPED_BLOCKS = 32

_SAME_PLACE_IOU = 0.1


class Pass(NamedTuple):
    """Each template's hits, best first, and the mean and deviation of all its fits."""

    query: NDArray[np.intp]
    """The number of each hit's template."""
    hits: NDArray[np.void]
    """With their fits as their scores."""
    speech: Frames
    """A region for each hit, which is empty if its frames were not wanted."""
    mean: NDArray[np.float64]
    deviation: NDArray[np.float64]

    def scores(self, query: Rows, fits: Floats) -> NDArray[np.float64]:
        return (fits - self.mean[query]) / self.deviation[query]


def best_hits(
    shapes: Frames, blocks: Sequence[Frames], pause: float, peaks: int, heard: int, threads: int
) -> Pass:
    """What is left of each template's best `peaks` when those that overlap a better one are dropped.

    A hit may span a `pause` of so many seconds. Each template's best `heard` come with their frames.
    """
    floors, moments = np.full(len(shapes.regions), -1, np.float32), np.zeros((len(shapes.regions), 3))
    query, hits, speech = np.empty(0, np.intp), np.empty(0, HIT), Frames.of(shapes.stream, [])
    for group in slices(len(blocks), MAPPED_BLOCKS):
        mapped = list(blocks[group])
        scanned = [arrays(phrases(block, pause)) for block in mapped]
        places, fits, more = align.peaks(arrays(shapes), scanned, floors, peaks, threads)
        moments += more

        firsts = np.cumsum([0, *map(len, mapped)])[places[:, 1], None]
        apart, intervals = _apart(places[:, 0], places[:, 2:] + firsts)
        new = np.empty(len(apart), HIT)
        outline = Frames.outline(shapes.stream, (block.regions for block in mapped))
        new["recording"], new["start"], new["end"] = located(outline, intervals)
        new["score"] = fits[apart]

        # A hit is a range of rows of one of the sources: a block, or last of all, the hits from before.
        sources = [*(block.values for block in mapped), speech.values]
        source = np.concatenate([np.full(len(hits), -1), places[apart, 1]])
        rows = np.concatenate([speech.bounds, intervals - firsts[apart]])
        query, hits = np.concatenate([query, places[apart, 0]]), np.concatenate([hits, new])
        rank = ranks(query, hits["score"])
        order = np.lexsort((rank, query))
        order = order[rank[order] < peaks]
        query, hits, is_heard = query[order], hits[order], rank[order] < heard
        wanted = zip(source[order[is_heard]].tolist(), *rows[order[is_heard]].T.tolist(), strict=True)
        speech = _spaced(
            Frames.of(shapes.stream, [sources[n][start:end] for n, start, end in wanted]), is_heard
        )
    mean, square = moments[:, 1:].T / moments[:, 0].clip(1)
    return Pass(query, hits, speech, mean, np.sqrt((square - mean**2).clip(1e-4)))


def _spaced(frames: Frames, is_held: NDArray[np.bool_]) -> Frames:
    """The same regions, with an empty one wherever none `is_held`."""
    regions = np.zeros(len(is_held), frames.regions.dtype)
    regions[is_held] = frames.regions
    return Frames(frames.stream, frames.values, regions)


def _apart(query: Rows, intervals: Rows) -> tuple[Rows, Rows]:
    """The numbers of the hits that no better one covers, and their intervals, trimmed where they touch."""
    kept = distinct(table(query, intervals), _SAME_PLACE_IOU, threads=1)
    kept = kept[np.lexsort((intervals[kept, 0], query[kept]))]
    start, end = (intervals[kept] + (query[kept, None].astype(np.int64) << 32)).T
    start[1:] = np.maximum(start[1:], np.maximum.accumulate(end)[:-1])
    return kept[start < end], table(start, end)[start < end]  # The query is in the bits that `table` drops.
