"""The four searches of Aoyama et al., which compare an example with segments of its own length."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from echolex._core import kdr
from echolex.frames import Frames
from echolex.kernel import FrameArrays, arrays
from echolex.search.graph import Graph, Rows, random_vertices
from echolex.search.passes import HIT
from echolex.search.settings import GRAPH_METHODS, Counts, KDRSettings, SearchSettings

Examples = Sequence[NDArray[np.int8]]
_GraphArrays = tuple[Rows, Rows, Rows, Rows]

# A graph still leads to an example's matches when its segments cover only most of the example.
_OVERHANG = 1.25


@dataclass(frozen=True)
class Searcher:
    """One method over some frames. Only `gss` and `hgss` need `graphs`."""

    frames: Frames
    graphs: Sequence[Graph]
    method: str
    settings: SearchSettings
    default_band: int = KDRSettings.band

    @property
    def band(self) -> int:
        return self.default_band if self.settings.band is None else self.settings.band

    @property
    def longest(self) -> int:
        """The most frames that an example may have."""
        if self.method not in GRAPH_METHODS:
            return kdr.LONGEST_SEGMENT
        return min(int(_OVERHANG * max(graph.length for graph in self.graphs)), kdr.LONGEST_SEGMENT)

    def nearest(
        self, examples: Examples, top: int, threads: int
    ) -> list[tuple[Rows, NDArray[np.float32], Counts]]:
        """For each example on its own: the rows and DTW scores of its best segments, and its work."""
        [(packed, graphs)] = self._packed([examples])
        band, regions = self.band, self.settings.regions_for(top)
        results = kdr.nearest(arrays(self.frames), packed, self.method, graphs, band, regions, threads)
        return [(rows[:top], scores[:top], Counts(*work)) for rows, scores, work in results]

    def search(
        self, queries: Sequence[Examples], top: int, threads: int
    ) -> tuple[list[NDArray[np.void]], list[Counts]]:
        """For each query: its examples' fused hits as `scan` gives them, and its work."""
        settings, hits, counts = self.settings, [], []
        options = self.method, self.band, settings.regions_for(top), settings.alpha, threads
        for rows, scores, work in kdr.search(arrays(self.frames), self._packed(queries), *options):
            found = np.empty(len(scores[:top]), HIT)
            found["recording"], found["start"], found["end"] = self.frames.locate(*rows[:top].T)
            found["score"] = scores[:top]
            hits.append(found)
            counts.append(Counts(*work))
        return hits, counts

    def _packed(self, queries: Sequence[Examples]) -> Sequence[tuple[FrameArrays, list[_GraphArrays]]]:
        @cache
        def graph_for(length: int) -> _GraphArrays:
            graph = min(self.graphs, key=lambda graph: (abs(graph.length - length), graph.length))
            room = max(length, graph.length)
            starts = random_vertices(self.frames, room, self.settings.starts, self.settings.seed)
            return graph.offsets, graph.targets, graph.clusters, starts

        packed = []
        for examples in queries:
            lengths = [len(example) for example in examples]
            edges = np.cumsum([0, *lengths], dtype=np.uint32)
            graphs = list(map(graph_for, lengths)) if self.method in GRAPH_METHODS else []
            packed.append(((np.concatenate(examples), edges, self.frames.stream.distance), graphs))
        return packed
