"""`KDRIndex`: the graph search of Aoyama et al. (2014) on plain arrays."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from echolex._core.align import LONGEST_REGION
from echolex._core.kdr import DamagedGraphError
from echolex.arguments import StrPath
from echolex.array_files import map_arrays, write_arrays
from echolex.cpus import thread_count
from echolex.errors import InputError
from echolex.frames import REGION, Frames, Stream
from echolex.kernel import quantised
from echolex.search.graph import Graph, check_buildable, checked_array
from echolex.search.segments import Searcher
from echolex.search.settings import (
    SEGMENT_METHODS,
    Counts,
    KDRSettings,
    SearchSettings,
    check_count,
    check_method,
)
from echolex.space.posterior import quantised_posteriors

Distance = Literal["cosine", "posterior"]


_DISTANCES: tuple[Distance, ...] = ("cosine", "posterior")
_FORMAT = 1


class Neighbours(NamedTuple):
    """The best segments, best first. Each is as long as the query, from frame `start` of `sequence`."""

    sequence: NDArray[np.intp]
    start: NDArray[np.int64]
    score: NDArray[np.float32]
    """The cost of the best warping path divided by the query's length. Lower is better."""
    counts: Counts


@dataclass(frozen=True)
class _Coding:
    """How the user's frames become the kernels' 7-bit frames."""

    distance: Distance
    width: int
    copies: int = 1
    """No value of a unit vector may exceed a half. Repeating the columns shrinks them and keeps cosines."""

    @classmethod
    def of(cls, values: NDArray[np.float64], distance: Distance) -> Self:
        squares = values**2
        largest = (squares.max(axis=1) / np.maximum(squares.sum(axis=1), 1e-300)).max()
        return cls(distance, values.shape[1], max(math.ceil(4 * largest), 1) if distance == "cosine" else 1)

    def encode(self, values: NDArray[np.float64]) -> NDArray[np.int8]:
        if self.distance == "cosine":
            scaled = values / np.maximum(np.abs(values).max(axis=1, keepdims=True), 1e-300)
            return np.pad(
                quantised(np.tile(scaled, self.copies)), ((0, 0), (0, -self.copies * self.width % 4))
            )
        totals = values.sum(axis=1, keepdims=True)
        if values.min() < 0 or np.abs(totals - 1).max() > 0.05:
            raise InputError("with the posterior distance, each frame must be probabilities that sum to 1")
        return quantised_posteriors(values / totals)


@dataclass(frozen=True, eq=False, repr=False)
class KDRIndex:
    """Finds the stretches of some sequences that are most like a query. Make one with `build` or `load`."""

    frames: Frames
    graphs: Sequence[Graph]
    band: int
    _coding: _Coding
    _name: str = "the index"

    @classmethod
    def build(
        cls,
        sequences: Iterable[ArrayLike],
        *,
        lengths: Iterable[int] = range(10, 111, 10),
        distance: Distance = "cosine",
        k: int = KDRSettings.k,
        kc: int = KDRSettings.kc,
        band: int = KDRSettings.band,
        threads: int | None = None,
    ) -> Self:
        """Index sequences, the paper's utterances, each with one frame in each row.

        There is one graph for each of `lengths`, in frames. `band` is the paper's R. The `posterior` distance
        is `-log(p . q)`. To index single vectors, pass `vectors[:, None]` and `lengths=[1]`.
        """
        settings = KDRSettings(k=k, kc=kc, band=band)
        if distance not in _DISTANCES:
            raise InputError(f"the distance is cosine or posterior, not {distance!r}")
        if isinstance(sequences, np.ndarray) and sequences.ndim == 2:
            sequences = [sequences]
        parts = [_checked(part, f"sequence {number}") for number, part in enumerate(sequences)]
        if len({part.shape[1] for part in parts}) != 1:
            raise InputError("an index needs one or more sequences, with frames of one width")
        lengths = sorted(set(lengths))
        check_buildable(sum(map(len, parts)), lengths)
        values = np.concatenate(parts)
        coding = _Coding.of(values, distance)
        frames = _frames(coding.encode(values), np.array([len(part) for part in parts]), distance)
        graphs = [Graph.build(frames, int(length), settings, thread_count(threads)) for length in lengths]
        return cls(frames, graphs, band, coding)

    def search(
        self,
        query: ArrayLike,
        top: int = 100,
        *,
        method: str = "hgss",
        settings: SearchSettings | None = None,
    ) -> Neighbours:
        """The `top` segments, none overlapping. `method` is `hgss`, `gss`, or the exact `linear` or `lb`."""
        check_method(method, SEGMENT_METHODS)
        check_count("top", top, 1)
        searcher = Searcher(self.frames, self.graphs, method, settings or SearchSettings(), self.band)
        values = _checked(np.atleast_2d(query), "the query")
        if values.shape[1] != self._coding.width:
            raise InputError(f"the query's frames have {values.shape[1]} values, not {self._coding.width}")
        if len(values) > searcher.longest:
            raise InputError(
                f"the query has {len(values)} frames, and {method} serves at most {searcher.longest}"
            )
        try:
            [(rows, scores, counts)] = searcher.nearest([self._coding.encode(values)], top, threads=1)
        except DamagedGraphError as error:
            raise InputError(f"{self._name}: damaged: {error}") from None
        sequence = self.frames.region_of(rows)
        return Neighbours(sequence, rows - self.frames.edges[sequence], scores, counts)

    def save(self, path: StrPath) -> None:
        coding = self._coding
        header = [_FORMAT, _DISTANCES.index(coding.distance), coding.width, coding.copies, self.band]
        stored = {
            "header": np.array([*header, *(graph.length for graph in self.graphs)], np.uint32),
            "sizes": self.frames.regions["length"],
            "values": self.frames.values,
        }
        write_arrays(
            Path(path), stored | {name: part for g in self.graphs for name, part in g.arrays().items()}
        )

    @classmethod
    def load(cls, path: StrPath, *, verify: bool = False) -> Self:
        """Map a saved index. `verify` reads it whole, to test its checksum."""
        try:
            stored = map_arrays(Path(path), verify=verify)
            version, distance, width, copies, band, *lengths = checked_array(
                stored, "header", np.uint32
            ).tolist()
            coding = _Coding(_DISTANCES[distance], width, copies)
            sizes = checked_array(stored, "sizes", np.uint32)
            values = checked_array(
                stored, "values", np.int8, (sizes.sum(dtype=int), 4 * math.ceil(width * copies / 4))
            )
            if version != _FORMAT or sizes.max() > LONGEST_REGION or not lengths:
                raise ValueError("its header does not describe its arrays")
            graphs = [Graph.from_arrays(length, stored) for length in lengths]
        except (ValueError, IndexError) as error:
            raise InputError(f"{path}: damaged, or not an index that this echolex saved: {error}") from None
        return cls(_frames(values, sizes, coding.distance), graphs, band, coding, str(path))


def _checked(frames: ArrayLike, name: str) -> NDArray[np.float64]:
    values = np.asarray(frames)
    if values.ndim != 2 or values.dtype.kind not in "fiu" or not values.size or not np.isfinite(values).all():
        raise InputError(f"{name} must be finite numbers, with one frame in each row")
    if len(values) > LONGEST_REGION:
        raise InputError(f"{name} has {len(values)} frames. Cut it into parts of at most {LONGEST_REGION}")
    return values.astype(np.float64)


def _frames(values: NDArray[np.int8], sizes: NDArray[np.integer], distance: Distance) -> Frames:
    regions = np.zeros(len(sizes), REGION)
    regions["recording"], regions["length"] = np.arange(len(sizes)), sizes
    return Frames(Stream("projected", 1.0, values.shape[1], distance), values, regions)
