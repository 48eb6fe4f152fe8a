"""Scores search hits against gold words."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Self

import numpy as np
from numpy.typing import NDArray

from echolex.arguments import StrPath
from echolex.errors import InputError
from echolex.evaluation.gold import read_gold
from echolex.evaluation.labelled import Labelled, composed, numbered
from echolex.evaluation.ratios import Scores
from echolex.formats.tables import read_hits, some
from echolex.results import Hit

# NIST's 2006 plan: a hit's midpoint may lie this far outside the word, and a phrase may pause this long.
TOLERANCE_SECONDS = 0.5

# What a false alarm costs, against a miss, when there is one trial per second.
BETA = 999.9

_log = logging.getLogger(__name__)


def evaluate_search(
    hits: StrPath | Iterable[Hit],
    words: StrPath,
    *,
    seconds: float | None = None,
    threshold: float | None = None,
    word_tier: str | None = None,
    plot: StrPath | None = None,
) -> Scores:
    """Score hits, or a table of them. A query's name is the word, or words, that it should find.

    `p_at_1`, `p_at_10`, `p_at_n` and `map` rank recordings by their best hit. `occurrence_map` ranks the
    hits themselves. `atwv` is NIST's term-weighted value for the hits that score at least `threshold`
    (by default the search's own), and `mtwv` is its maximum, reached at `mtwv_threshold`. These need the
    `seconds` of audio searched, by default the time up to each recording's last gold word.

    Each is a mean over the queries that the gold has. As in NIST's tool, a hit in a recording that the
    gold lacks is a false alarm. A logged warning names such queries and recordings.
    `plot` names an image file for the precision-recall and DET curves.
    """
    hits = read_hits(hits)[0] if isinstance(hits, str | PathLike) else list(hits)
    gold = read_gold(words, "words", word_tier)
    queries = _judge(hits, gold, words)
    curves = Curves.of(queries, _trials(gold, queries, seconds))
    if threshold is None:
        from echolex.search.scan import THRESHOLD

        threshold = THRESHOLD
    if math.isnan(threshold):
        raise InputError("the threshold must be a number")
    if plot is not None:
        from echolex.evaluation.plots import draw_curves

        draw_curves(plot, curves.precision, curves.recall, curves.false_alarms)
    rankings = [query.ranking_scores() for query in queries]
    means = {name: float(np.mean([scores[name] for scores in rankings])) for name in rankings[0]}
    return means | curves.term_weighted_values(threshold)


@dataclass(frozen=True)
class _Judged:
    """One query's hits, best first, and the gold occurrences that it should have found."""

    scores: NDArray[np.float64]
    is_right: NDArray[np.bool_]
    holds: NDArray[np.bool_]
    """For each recording, in the order of its best hit, whether the query is in it."""
    targets: Labelled

    @classmethod
    def of(cls, hits: Sequence[Hit], targets: Labelled) -> Self:
        names, appearance = numbered([hit.recording for hit in hits], targets.name_of)
        recordings = np.array([targets.recordings.get(name, -1) for name in names])
        middles = np.array([(hit.start + hit.end) / 2 for hit in hits])
        reach = TOLERANCE_SECONDS + 1e-9  # The bound is inclusive, however the times were rounded.
        windows = Labelled({}, {}, recordings[appearance], middles - reach, middles + reach, appearance)
        scores = np.array([hit.score for hit in hits])
        return cls(scores, _assign(windows, targets), np.isin(recordings, targets.recording), targets)

    def ranking_scores(self) -> Scores:
        holds, holders = self.holds, len(np.unique(self.targets.recording))
        return {
            "p_at_1": float(holds[:1].sum()),
            "p_at_10": holds[:10].sum() / 10,
            "p_at_n": holds[:holders].sum() / holders,
            "map": _average_precision(holds, holders),
            "occurrence_map": _average_precision(self.is_right, len(self.targets)),
        }


def _average_precision(is_right: NDArray[np.bool_], targets: int) -> float:
    ranks = np.flatnonzero(is_right) + 1
    return (np.arange(1, len(ranks) + 1) / ranks).sum() / targets


def _judge(hits: Sequence[Hit], gold: Labelled, source: object) -> list[_Judged]:
    if not hits:
        raise InputError("there are no hits to score")
    gold.check_has({hit.recording for hit in hits}, source, "give only false alarms")
    by_query = defaultdict(list)
    for hit in sorted(hits, key=lambda hit: -hit.score):
        by_query[composed(hit.query)].append(hit)
    targets = {query: _occurrences(gold, query) for query in by_query}
    absent = sorted(query for query, found in targets.items() if not len(found))
    if len(absent) == len(targets):
        raise InputError(f"{source}: has none of the queries ({some(absent)}). Name each after its word")
    if absent:
        _log.warning("%s: the queries that it lacks are left out: %s", source, some(absent, 50))

    return [_Judged.of(by_query[query], targets[query]) for query in sorted(targets.keys() - absent)]


def _occurrences(gold: Labelled, query: str) -> Labelled:
    """Where the query is a label, or else a run of labels without a long pause."""
    first, *others = [query] if query in gold.labels else query.split() or [query]
    rows = np.flatnonzero(gold.has(first)[: max(0, len(gold) - len(others))])
    for step, word in enumerate(others, 1):
        before, after = gold[rows + step - 1], gold[rows + step]
        is_close = (after.recording == before.recording) & (after.start - before.end <= TOLERANCE_SECONDS)
        rows = rows[after.has(word) & is_close]
    return replace(gold[rows], end=gold.end[rows + len(others)])


def _assign(windows: Labelled, targets: Labelled) -> NDArray[np.bool_]:
    """Which hits get a target of their own, one that overlaps their window.

    Hits come best first, and a better one gives up its target only for another. So at every threshold
    as many hits are right as can be.
    """
    first, last = (edges.tolist() for edges in targets.touching(windows))
    owners: dict[int, int] = {}
    owned: dict[int, int] = {}
    for hit in range(len(windows)):
        # Search outwards for a free target, through the hits that would have to move.
        movers, wanted_by, free = [hit], {}, None
        for mover in movers:
            for target in range(first[mover], last[mover]):
                if target not in wanted_by and targets.end[target] > windows.start[mover]:
                    wanted_by[target] = mover
                    if target in owners:
                        movers.append(owners[target])
                    else:
                        free = target
            if free is not None:
                break
        while free is not None:
            mover = owners[free] = wanted_by[free]
            given_up = owned.get(mover)
            owned[mover], free = free, given_up
    return np.isin(np.arange(len(windows)), list(owned))


def _trials(gold: Labelled, queries: Sequence[_Judged], seconds: float | None) -> float:
    if seconds is None:
        ends = np.zeros(len(gold.recordings))
        np.maximum.at(ends, gold.recording, gold.end)
        seconds = float(ends.sum())
        _log.warning(
            "taking the audio to last %.0f s, up to each last word. Give --seconds to be exact", seconds
        )
    if not 0 < seconds < math.inf:
        raise InputError(f"seconds must be a positive number, not {seconds}")
    return np.rint(seconds)


@dataclass(frozen=True)
class Curves:
    """What happens as the threshold falls through each distinct score. Rates are means over queries."""

    thresholds: NDArray[np.float64]
    precision: NDArray[np.float64]
    """Of all the queries' hits together."""
    recall: NDArray[np.float64]
    false_alarms: NDArray[np.float64]

    @classmethod
    def of(cls, queries: Sequence[_Judged], trials: float) -> Self:
        scores = np.concatenate([query.scores for query in queries])
        order = np.argsort(-scores, kind="stable")
        scores, is_right = scores[order], np.concatenate([query.is_right for query in queries])[order]
        targets = np.concatenate([np.full(len(q.scores), len(q.targets)) for q in queries])[order]
        recall = (is_right / targets).cumsum() / len(queries)
        false_alarms = (~is_right / np.maximum(trials - targets, 1)).cumsum() / len(queries)
        precision = is_right.cumsum() / np.arange(1, len(scores) + 1)
        ends_a_tie = np.diff(scores, append=-np.inf) != 0
        return cls(*(values[ends_a_tie] for values in (scores, precision, recall, false_alarms)))

    def term_weighted_values(self, threshold: float) -> Scores:
        values = np.r_[0, self.recall - BETA * self.false_alarms]  # Accepting no hit is worth 0.
        best = values.argmax()
        return {
            "atwv": float(values[np.count_nonzero(self.thresholds >= threshold)]),
            "mtwv": float(values[best]),
            "mtwv_threshold": float(np.r_[np.nan, self.thresholds][best]),
        }
