"""The k-DR graph of the segments of one length. A vertex is the row at which its segment starts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from echolex._core import kdr
from echolex.errors import InputError
from echolex.frames import Frames
from echolex.kernel import arrays
from echolex.search.settings import KDRSettings

Rows = NDArray[np.uint32]

# The K-NN lists take 600 bytes a frame, and finding their seeds takes time with the square of the frames.
MOST_FRAMES = 5_000_000


@dataclass(frozen=True)
class Graph:
    length: int
    offsets: Rows
    targets: Rows
    """Vertex `v` is adjacent to `targets[offsets[v] : offsets[v + 1]]`, the closest first."""
    clusters: Rows
    """The paper's CIDNs."""

    @classmethod
    def build(cls, frames: Frames, length: int, settings: KDRSettings, threads: int) -> Self:
        parts, _ = kdr.build(arrays(frames), length, settings.band, settings.k, settings.kc, [], threads)
        return cls(length, *parts)

    @classmethod
    def from_arrays(cls, length: int, stored: Mapping[str, NDArray[Any]]) -> Self:
        """Reads none of their items. The search checks each index as it comes to it."""
        return cls(length, *(checked_array(stored, f"{part} {length}", np.uint32) for part in _PARTS))

    def arrays(self) -> dict[str, Rows]:
        return {f"{part} {self.length}": getattr(self, part) for part in _PARTS}


_PARTS = ("offsets", "targets", "clusters")


def checked_array(
    stored: Mapping[str, NDArray[Any]], name: str, dtype: Any, shape: tuple[int, ...] | None = None
) -> NDArray[Any]:
    """An array of a file that was mapped without its checksum, if it has this type and shape (or is flat)."""
    array = stored.get(name)
    if (
        array is None
        or array.dtype != dtype
        or array.shape != (shape or (array.size,))
        or not array.flags.aligned
    ):
        raise kdr.DamagedGraphError(f"the array {name!r} is missing or garbled")
    return array


def check_buildable(frames: int, lengths: Sequence[int]) -> None:
    if frames > MOST_FRAMES:
        raise InputError(f"graphs are built for at most {MOST_FRAMES:,} frames, not {frames:,}")
    if not lengths or not all(length in range(1, kdr.LONGEST_SEGMENT + 1) for length in lengths):
        raise InputError(
            f"a graph's segments have from 1 to {kdr.LONGEST_SEGMENT} frames, not {list(lengths)}"
        )


def random_vertices(frames: Frames, length: int, count: int, seed: int) -> Rows:
    """Some rows at which a segment of this length starts."""
    sizes = np.maximum(np.diff(frames.edges) - length + 1, 0)
    ends = np.cumsum(sizes)
    if not sizes.any():
        return np.empty(0, np.uint32)
    numbers = np.random.default_rng(seed).integers(ends[-1], size=count)
    region = np.searchsorted(ends, numbers, side="right")
    return (frames.edges[region] + numbers - (ends - sizes)[region]).astype(np.uint32)
