"""Joining: terms that are one word, as when each voice has made a term of its own, become one."""

import numpy as np
from numpy.typing import NDArray

from echolex.cpus import slices, threaded
from echolex.discovery.communities import communities
from echolex.discovery.occurrences import Occurrences, intervals_in, tidied
from echolex.discovery.overlap import overlap_edges
from echolex.frames import Frames, spread
from echolex.groups import distinct_pairs, largest, means, ranks
from echolex.kernel import Floats, Rows, mutual_fits
from echolex.templates import templates

_SAME_PLACE_IOU = 0.65
_SHARED_PLACES = 0.5

_MOST_TERMS = 2500
_MOST_MEMBERS = 50  # More would not change a template.
_NEIGHBOURS = 20
_SKETCH_PARTS = 6
_SKETCHES_AT_ONCE = 128
_MOST_ROUNDS = 8

# Two templates must be more alike than those of other words near them, by this margin. Where there are few
# words, that lets voices join. Where there are thousands, it keeps minimal pairs apart.
_MARGIN = 0.3
# They must also reach a floor, which falls as more occurrences stand behind the smaller one.
_HIGHEST_FLOOR, _FALL_PER_LOG_SIZE, _LOWEST_FLOOR = 0.82, 0.07, 0.55


def joined_by_place(occurrences: Occurrences, threads: int) -> Occurrences:
    """Joins the terms that were mostly spotted in the same places."""
    terms, sizes = occurrences["term"], np.bincount(occurrences["term"])
    pairs = terms[overlap_edges(intervals_in(occurrences), _SAME_PLACE_IOU, threads=threads)[0]]
    shares = 1 / np.sqrt(sizes[pairs].prod(axis=1))
    labels = communities(
        pairs, shares, method="leiden", vertices=len(sizes), resolution=_SHARED_PLACES, threads=threads
    )
    return _relabelled(occurrences, labels, threads)


def joined_by_sound(frames: Frames, occurrences: Occurrences, threads: int) -> Occurrences:
    """Joins the terms whose templates agree, a pair at a time, and the likeliest pairs first."""
    sizes = np.bincount(occurrences["term"])
    labels = np.arange(len(sizes))
    live = largest(sizes, _MOST_TERMS)
    is_sure = ranks(occurrences["term"], occurrences["score"]) < _MOST_MEMBERS
    members = occurrences[is_sure & np.isin(occurrences["term"], live)]
    shapes = templates(frames, intervals_in(members), np.searchsorted(live, members["term"]), threads)
    sizes = sizes[live]
    for _ in range(_MOST_ROUNDS):
        if len(live) < 2 or not len(pairs := _likeliest_pairs(shapes, sizes, threads)):
            break
        larger, smaller = np.where(sizes[pairs[:, 0]] >= sizes[pairs[:, 1]], pairs.T, pairs.T[::-1])
        target = np.arange(len(live))
        target[smaller] = larger
        renamed = np.arange(len(labels))
        renamed[live] = live[target]
        labels = renamed[labels]
        kept, groups = np.unique(target, return_inverse=True)
        shapes = templates(shapes, shapes.bounds, groups, threads, sizes.astype(float))
        live, sizes = live[kept], np.bincount(groups, sizes).astype(np.intp)
    return _relabelled(occurrences, labels, threads)


def _likeliest_pairs(shapes: Frames, sizes: NDArray[np.intp], threads: int) -> NDArray[np.int64]:
    """Pairs of templates to join, with no template in two."""
    count = min(_NEIGHBOURS, len(sizes) - 1)
    pairs = _nearest(shapes, count, threads)
    similarities = mutual_fits(shapes, shapes.bounds, pairs, threads)
    others = _other_words(pairs.ravel(), similarities.repeat(2), len(sizes))
    floors = (_HIGHEST_FLOOR - _FALL_PER_LOG_SIZE * np.log(sizes[pairs].min(axis=1))).clip(_LOWEST_FLOOR)
    spare = similarities - np.maximum(others[pairs].mean(axis=1) + _MARGIN, floors)

    taken: set[int] = set()
    chosen = []
    for pair in pairs[spare > 0][np.argsort(-spare[spare > 0], kind="stable")].tolist():
        if taken.isdisjoint(pair):
            taken.update(pair)
            chosen.append(pair)
    return np.array(chosen, np.int64)


def _other_words(ends: Rows, similarities: Floats, count: int) -> NDArray[np.float64]:
    """Each template's mean similarity to the further half of its neighbours."""
    keys = np.sort(4.0 * ends - similarities)  # By template and then best first, far faster than `lexsort`.
    ends = np.rint(keys / 4).astype(np.intp)
    sizes = np.bincount(ends)
    rank = spread(np.zeros_like(sizes), sizes)
    is_far = (rank >= _NEIGHBOURS // 2) & (rank < _NEIGHBOURS)
    return means(ends[is_far], (4 * ends - keys)[is_far], count)


def _nearest(shapes: Frames, count: int, threads: int) -> NDArray[np.int64]:
    """Each template with the `count` that are most like it when all are stretched to one length."""
    start, end = shapes.bounds.T
    rows = start[:, None] + (end - start)[:, None] * (2 * np.arange(_SKETCH_PARTS) + 1) // (2 * _SKETCH_PARTS)
    sketches = shapes.values[rows].reshape(len(rows), -1).astype(np.float32)

    def nearest(chunk: slice) -> NDArray[np.intp]:
        products = sketches[chunk] @ sketches.T
        np.fill_diagonal(products[:, chunk], -np.inf)
        return np.argpartition(products, -count)[:, -count:].ravel()

    found = threaded(nearest, slices(len(rows), _SKETCHES_AT_ONCE), threads)
    return distinct_pairs(np.arange(len(rows)).repeat(count), np.concatenate(found))


def _relabelled(occurrences: Occurrences, labels: NDArray[np.integer], threads: int) -> Occurrences:
    renamed = occurrences.copy()
    renamed["term"] = labels[occurrences["term"]]
    return tidied(renamed, threads)
