"""The scan: exact subsequence DTW against all the speech.

1. A query's examples are averaged into a template, and the speech is scanned for it.
2. The best hits are averaged into the template, a few more each round. They are in the collection's own
   voices and microphones, which the examples may not be.
3. The speech is scanned for the finished template.

A score is how many standard deviations a hit's fit lies above that of the query to all the speech.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from echolex.cpus import slices
from echolex.frames import Frames, Stream
from echolex.groups import means, ranks
from echolex.kernel import Floats, Rows, fits
from echolex.search.passes import MAPPED_BLOCKS, best_hits
from echolex.templates import templates

# The score above which a hit is taken to be the keyword.
THRESHOLD = 4.5

_FEEDBACK = (4, 8, 12, 16, 20)  # How many hits join the template in each round.
_SHORTLIST = 150  # The peaks of the first scan from which they are drawn.
_EXAMPLES_WEIGHT = 1.3  # Of one example, against 1 for the best hit. It grows with the root of their number.
_FALL_PER_DEVIATION = 0.5  # How fast a hit's weight falls with its score.
_COUNTER_WEIGHT = 0.25
_ANCHORS = 4
_PEAKS_PER_HIT = 3
# A longer query may be a phrase, whose hits may hold a pause. A word's may not.
_WORD_SECONDS, _LONGEST_PAUSE_SECONDS = 1.0, 1.5
_QUERIES_AT_ONCE = 256


@dataclass(frozen=True)
class EncodedQuery:
    """The projected frames of each example of one keyword, and of what it must not be mistaken for."""

    examples: Sequence[NDArray[np.int8]]
    counter_examples: Sequence[NDArray[np.int8]] = ()


class _Grouped(NamedTuple):
    """Some speech, and the number of the query that each of its regions belongs to."""

    frames: Frames
    query: NDArray[np.intp]


def scan(
    blocks: Sequence[Frames], queries: Sequence[EncodedQuery], *, top: int, threads: int = 1
) -> list[NDArray[np.void]]:
    """The `top` hits of each query as `HIT`s, best first. No two hits of a query overlap."""
    if len(blocks) <= MAPPED_BLOCKS:
        blocks = list(blocks)
    longest_word = blocks[0].stream.frames_in(_WORD_SECONDS)
    pauses = [_LONGEST_PAUSE_SECONDS * (min(map(len, query.examples)) > longest_word) for query in queries]
    found: dict[int, NDArray[np.void]] = {}
    for pause in set(pauses):
        numbers = [number for number, own in enumerate(pauses) if own == pause]
        for batch in (numbers[run] for run in slices(len(numbers), _QUERIES_AT_ONCE)):
            hits = _search(blocks, [queries[number] for number in batch], pause, top, threads)
            found.update(zip(batch, hits, strict=True))
    return [found[number] for number in range(len(queries))]


def _search(
    blocks: Sequence[Frames], queries: Sequence[EncodedQuery], pause: float, top: int, threads: int
) -> list[NDArray[np.void]]:
    stream = blocks[0].stream
    examples = _grouped(stream, [query.examples for query in queries])
    counters = _grouped(stream, [query.counter_examples for query in queries])
    plain = templates(examples.frames, examples.frames.bounds, examples.query, threads)
    first = best_hits(plain, blocks, pause, _SHORTLIST, _SHORTLIST, threads)

    shapes, shortlist = plain, _Grouped(first.speech, first.query)
    # Posteriors that are sure of anything fit everything best, so feedback would drift towards them.
    for count in _FEEDBACK if stream.distance == "cosine" else ():
        own = _fits(shapes, shortlist.query, shortlist.frames, threads)
        scores = first.scores(shortlist.query, _contrasted(own, shortlist, counters, threads))
        shapes = _fed_back(examples, counters, shortlist, scores, count, threads)

    peaks = _PEAKS_PER_HIT * min(max(top, 4 * _ANCHORS), 2**30)
    last = best_hits(shapes, blocks, pause, peaks, peaks if len(counters.query) else _ANCHORS, threads)
    query, hits = last.query, last.hits
    scores = last.scores(query, _contrasted(hits["score"], _Grouped(last.speech, query), counters, threads))
    # Feedback flatters whatever it was fed, even if the word is absent. So the best hits keep the mean
    # score that the examples alone give them.
    best = np.flatnonzero(ranks(query, scores) < _ANCHORS)
    unaided = first.scores(query[best], _fits(plain, query[best], last.speech, threads, best))
    scores += means(query[best], unaided - scores[best], len(queries))[query]

    hits["score"] = scores
    ranked = hits[np.lexsort((-scores, query))]
    return [each[:top] for each in np.split(ranked, np.searchsorted(query, np.arange(1, len(queries))))]


def _grouped(stream: Stream, groups: Sequence[Sequence[NDArray[np.int8]]]) -> _Grouped:
    frames = Frames.of(stream, [values for group in groups for values in group])
    return _Grouped(frames, np.arange(len(groups)).repeat(list(map(len, groups))))


def _fits(shapes: Frames, which: Rows, hits: Frames, threads: int, of: Rows | slice = slice(None)) -> Floats:
    return fits(shapes, shapes.bounds[which], hits, hits.bounds[of], threads)


def _contrasted(own: Floats, hits: _Grouped, counters: _Grouped, threads: int) -> Floats:
    """Each hit's `own` fit to its template, less however much better it fits a counter-example."""
    rival = own.copy()
    for counter, query in enumerate(counters.query):
        rows = np.flatnonzero(hits.query == query)
        fit = _fits(counters.frames, np.full(len(rows), counter), hits.frames, threads, rows)
        rival[rows] = np.maximum(rival[rows], fit)
    return 2 * own - rival


def _fed_back(
    examples: _Grouped,
    counters: _Grouped,
    hits: _Grouped,
    scores: NDArray[np.floating],
    count: int,
    threads: int,
) -> Frames:
    """Templates made of the examples and the `count` best hits, less a little of the counter-examples."""
    chosen = np.flatnonzero(ranks(hits.query, scores) < count)
    best = np.full(examples.query[-1] + 1, -np.inf)
    np.maximum.at(best, hits.query, scores)
    weights = [
        _EXAMPLES_WEIGHT / np.sqrt(np.bincount(examples.query))[examples.query],
        np.exp(_FALL_PER_DEVIATION * (scores - best[hits.query])[chosen]),
        -_COUNTER_WEIGHT / np.sqrt(np.bincount(counters.query))[counters.query],
    ]
    speech = Frames.join([examples.frames, hits.frames.select(chosen), counters.frames])
    groups = np.concatenate([examples.query, hits.query[chosen], counters.query])
    return templates(speech, speech.bounds, groups, threads, np.concatenate(weights))
