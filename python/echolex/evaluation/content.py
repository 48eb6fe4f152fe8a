"""The content-word score of Lyzinski et al. (2015), section 4.2."""

import numpy as np
from numpy.typing import NDArray

from echolex._core import score
from echolex.evaluation.labelled import Labelled, classify
from echolex.evaluation.ratios import Scores, precision_recall, ratio
from echolex.frames import spread

# A word of 0.5 s is that long however its two times were rounded.
_ROUNDING = 1e-6


def content_scores(words: Labelled, found: Labelled, shortest: float, threads: int) -> Scores:
    """Over the pairs of words that last `shortest` seconds: those that share a term against those alike.

    An occurrence stands for the one such word that it overlaps most, if it covers half of it.
    A pair counts once, however many terms hold it.
    """
    words = words[words.end - words.start >= shortest - _ROUNDING]
    row, word, shared = best_words(words, found, by_share=False)
    covered = shared >= (words.end - words.start)[word] / 2
    term, word = found.label[row[covered]], word[covered]
    members = np.c_[term, word, word + 1][classify(term, word)[0]].astype(np.uint32)
    symbols = words.label.astype(np.uint32)
    _, claimed, right, _, gold = score.pair_counts(
        symbols, np.ones_like(symbols), members, 1, 1, threads
    ).sum(0)
    return precision_recall("content", ratio(right, claimed), ratio(right, gold))


def best_words(
    words: Labelled, found: Labelled, *, by_share: bool
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]:
    """The rows of `found` that overlap a word, the word that each overlaps most, and by how many seconds.

    "Most" is in seconds or, with `by_share`, as a share of the word.
    """
    first, last = words.touching(found)
    row, word = np.repeat(np.arange(len(found)), last - first), spread(first, last)
    shared = np.minimum(found.end[row], words.end[word]) - np.maximum(found.start[row], words.start[word])
    order = np.lexsort((shared / (words.end - words.start)[word] if by_share else shared, row))
    best = order[np.diff(row, append=-1) != 0]
    return row[best], word[best], shared[best]
