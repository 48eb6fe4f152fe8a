from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from echolex.kernel import FrameArrays

_Block: TypeAlias = tuple[FrameArrays, NDArray[np.int16]]
_Rows: TypeAlias = NDArray[np.uint32]
_Floats: TypeAlias = NDArray[np.float32]

__all__ = [
    "HIGHEST_THRESHOLD",
    "LONGEST_REGION",
    "ONE",
    "aligned_sums",
    "backends",
    "best_fits",
    "dtw",
    "matches",
    "paths",
    "peaks",
]

HIGHEST_THRESHOLD: int
LONGEST_REGION: int
ONE: int

def aligned_sums(a: FrameArrays, b: FrameArrays, pairs: _Rows, weights: _Floats, threads: int) -> _Floats: ...
def backends() -> list[str]: ...
def best_fits(a: FrameArrays, b: FrameArrays, pairs: _Rows, tail: int, threads: int) -> _Floats: ...
def dtw(a: _Floats, b: _Floats, band: int | None) -> tuple[float, _Rows]: ...
def matches(
    a: _Block,
    b: _Block | None,
    settings: tuple[float, float, int],
    near: tuple[_Rows, int] | None,
    threads: int,
) -> tuple[_Rows, _Floats]: ...
def paths(a: FrameArrays, b: FrameArrays, pairs: _Rows) -> list[_Rows]: ...
def peaks(
    examples: FrameArrays, blocks: list[FrameArrays], floors: _Floats, most: int, threads: int
) -> tuple[_Rows, _Floats, NDArray[np.float64]]: ...
