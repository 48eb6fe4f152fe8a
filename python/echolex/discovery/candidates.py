"""Candidates: in a large collection, the places that are worth aligning with each other.

Every few frames, a window about a syllable and a half long is reduced to a short vector. Faiss finds each
window's nearest among all the earlier blocks. So a block's candidates owe nothing to later ones, and adding
recordings leaves them as they were.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from echolex.cpus import slices, threaded
from echolex.frames import Frames
from echolex.kernel import Floats

TRAINING_BLOCKS = 6

_PART_SECONDS, _PARTS = 0.08, 4
_STRIDE_SECONDS = 0.06
_DIMENSIONS = 32  # Of each part: the first of a frame's, which carry most.
_MOST_CELLS, _WINDOWS_PER_CELL = 1024, 40
_PROBED_CELLS = 12
_NEIGHBOURS = 16
_QUERIES_AT_ONCE = 512


class WindowIndex:
    """The windows of the blocks added so far. Rows count through those blocks."""

    def __init__(self, training: Iterable[Frames], threads: int) -> None:
        vectors = np.concatenate([_windows(block)[1] for block in training])
        # A product quantiser needs some hundreds of vectors, even if they are the same ones.
        vectors = np.resize(vectors, (max(len(vectors), 16 * _WINDOWS_PER_CELL), vectors.shape[1]))
        cells, width = min(len(vectors) // _WINDOWS_PER_CELL, _MOST_CELLS), vectors.shape[1]
        index: Any = faiss.index_factory(width, f"IVF{cells},PQ{width // 2}x4fs")
        index.cp.niter, index.nprobe = 6, _PROBED_CELLS
        _in_faiss(lambda: index.train(vectors), threads)
        self._index, self._rows, self._threads = index, 0, threads

    def add(self, block: Frames) -> None:
        rows, vectors = _windows(block)
        _in_faiss(lambda: self._index.add_with_ids(vectors, rows + self._rows), self._threads)
        self._rows += len(block)

    def candidates(self, block: Frames) -> NDArray[np.uint32]:
        """Pairs of a row of `block` and a row of the added blocks, in order of the first."""
        rows, vectors = _windows(block)

        def nearest(chunk: slice) -> NDArray[np.int64]:
            faiss.omp_set_num_threads(1)  # A chunk is the same at any number of threads, and so are its sums.
            return self._index.search(vectors[chunk], _NEIGHBOURS)[1]

        found = threaded(nearest, slices(len(vectors), _QUERIES_AT_ONCE), self._threads)
        pairs = np.column_stack([rows.repeat(_NEIGHBOURS), np.concatenate(found).ravel()])
        return pairs[pairs[:, 1] >= 0].astype(np.uint32)


def _in_faiss(call: Callable[[], None], threads: int) -> None:
    """Runs on OpenMP's threads, but without BLAS, whose sums may depend on how many there are.

    They are started from a thread of ours so that they end with it, since they would not survive a fork.
    """
    usual, faiss.cvar.distance_compute_blas_threshold = faiss.cvar.distance_compute_blas_threshold, 2**31 - 1
    try:
        with ThreadPoolExecutor(1, initializer=faiss.omp_set_num_threads, initargs=(threads,)) as pool:
            pool.submit(call).result()
    finally:
        faiss.cvar.distance_compute_blas_threshold = usual


def _windows(block: Frames) -> tuple[NDArray[np.int64], Floats]:
    """The middle row of each window, and its unit vector. A window at a region's edge is cut short."""
    part = block.stream.frames_in(_PART_SECONDS)
    rows = np.arange(0, len(block), block.stream.frames_in(_STRIDE_SECONDS))
    low, high = block.bounds[block.region_of(rows)].T[:, :, None]
    edges = (rows[:, None] + part * (np.arange(_PARTS + 1) - _PARTS // 2)).clip(low, high)
    values = block.values[:, :_DIMENSIONS] if block.stream.distance == "cosine" else block.values
    running = np.pad(np.cumsum(values, axis=0, dtype=np.int32), ((1, 0), (0, 0)))
    vectors = np.diff(running[edges], axis=1).reshape(len(rows), -1).astype(np.float32)
    return rows, vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1)
