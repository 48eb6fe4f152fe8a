"""Frames: the arrays that pass from stage to stage."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

# A speech region is `length` frames of one recording, from frame number `first` of that recording.
REGION = np.dtype([("recording", "<u4"), ("first", "<u4"), ("length", "<u4")])

# Longer speech is cut at its quietest point, which bounds the memory that an alignment needs.
LONGEST_REGION_SECONDS = 10.0


@dataclass(frozen=True)
class Stream:
    """One kind of frame. Frame `n` of a recording stands for `period` seconds from `offset + n * period`."""

    name: str
    period: float
    width: int
    distance: Literal["cosine", "posterior"] = "cosine"
    offset: float = 0.0

    def frames_in(self, seconds: float) -> int:
        return max(1, round(seconds / self.period))


@dataclass(frozen=True)
class Frames:
    """The frames of some speech regions, laid end to end, one per row of `values`.

    The regions of one recording are adjacent and in time order. A front end gives float32 values.
    A space gives int8 values, which are what the kernels compare.
    """

    stream: Stream
    values: NDArray[Any]
    regions: NDArray[np.void]

    def __len__(self) -> int:
        return len(self.values)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(
            parts[0].stream,
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.regions for part in parts]),
        )

    @classmethod
    def outline(cls, stream: Stream, regions: Iterable[NDArray[np.void]]) -> Self:
        """These runs of regions end to end, with frames of no width: enough to turn rows into times."""
        joined = np.concatenate(list(regions), dtype=REGION)
        return cls(stream, np.empty((joined["length"].sum(dtype=int), 0), np.int8), joined)

    @classmethod
    def of(cls, stream: Stream, parts: Sequence[NDArray[np.int8]]) -> Self:
        """A region for each of some runs of projected frames, which lie in no recording."""
        regions = np.zeros(len(parts), REGION)
        regions["length"] = list(map(len, parts))
        return cls(stream, np.concatenate([np.empty((0, stream.width), np.int8), *parts]), regions)

    @cached_property
    def edges(self) -> NDArray[np.int64]:
        """Region `r` holds rows `edges[r]` up to `edges[r + 1]`."""
        return np.concatenate([[0], np.cumsum(self.regions["length"], dtype=np.int64)])

    @cached_property
    def bounds(self) -> NDArray[np.int64]:
        """Each region as a row of `start end`."""
        return np.column_stack([self.edges[:-1], self.edges[1:]])

    def region_of(self, rows: NDArray[np.integer]) -> NDArray[np.intp]:
        return np.searchsorted(self.edges, rows, side="right") - 1

    def select(self, regions: NDArray[np.integer]) -> Self:
        """A copy that holds only the regions with these numbers."""
        return self.cut(self.bounds[regions])

    def cut(self, intervals: NDArray[np.integer]) -> Self:
        """A copy in which each row of `start end` is a region."""
        start, end = intervals.T
        region = self.region_of(start)
        regions = self.regions[region]
        regions["first"] = regions["first"] + start - self.edges[region]
        regions["length"] = end - start
        return replace(self, values=self.values.take(spread(start, end), axis=0), regions=regions)

    def widened(
        self, intervals: NDArray[np.integer], before: NDArray[np.integer] | int, after: int
    ) -> NDArray[np.int64]:
        """Rows of `start end`, each made longer as far as its region allows."""
        start, end = intervals.astype(np.int64).T
        region = self.region_of(start)
        return np.column_stack(
            [np.maximum(start - before, self.edges[region]), np.minimum(end + after, self.edges[region + 1])]
        )

    def locate(
        self, start: NDArray[np.integer], end: NDArray[np.integer]
    ) -> tuple[NDArray[np.uint32], NDArray[np.float64], NDArray[np.float64]]:
        """The recording, start time and end time of each range of rows. A range lies within one region."""
        region = self.region_of(start)
        shift = self.regions["first"][region] - self.edges[region]
        start_time, end_time = (
            self.stream.offset + (row + shift) * self.stream.period for row in (start, end)
        )
        return self.regions["recording"][region], np.maximum(start_time, 0), end_time


# What a front end makes of some speech: one `Frames` per stream, by name, all with the same regions.
Streams = dict[str, Frames]


def spread(start: NDArray[np.integer], end: NDArray[np.integer]) -> NDArray[np.int64]:
    """The ranges `start[i]:end[i]`, joined into one array."""
    lengths = end.astype(np.int64) - start
    return np.repeat(end - np.cumsum(lengths), lengths) + np.arange(lengths.sum())
