"""Sums and ranks within the groups of an array's items."""

import numpy as np
from numpy.typing import NDArray

from echolex.frames import spread


def ranks(groups: NDArray[np.integer], scores: NDArray[np.number]) -> NDArray[np.intp]:
    """How many items of its own group come before each item, when higher scores come first."""
    found, sizes = np.empty(len(groups), np.intp), np.bincount(groups)
    found[np.lexsort((-scores, groups))] = spread(np.zeros_like(sizes), sizes)
    return found


def means(groups: NDArray[np.integer], values: NDArray[np.number], count: int = 0) -> NDArray[np.float64]:
    """The mean of each group's values, or 0 if it has none."""
    return np.bincount(groups, values, count) / np.bincount(groups, minlength=count).clip(1)


def largest(sizes: NDArray[np.integer], count: int) -> NDArray[np.intp]:
    """The numbers of the `count` largest groups, in order. Ties go to the earlier."""
    return np.sort(np.argsort(-sizes, kind="stable")[:count])


def distinct_pairs(a: NDArray[np.integer], b: NDArray[np.integer]) -> NDArray[np.int64]:
    """Each pair of two different numbers once, the lower first."""
    keys = np.sort(np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b))
    keys = keys[np.diff(keys, prepend=-1) != 0]
    pairs = np.column_stack([keys >> 32, keys & 0xFFFFFFFF])
    return pairs[pairs[:, 0] != pairs[:, 1]]
