"""The scores of the Zero Resource Speech Challenge, which judge an occurrence by the phones that it covers.

The definitions are those of Ludusan et al. (2014), as `zerospeech-tde` 2.0.3 reads them where it has them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from echolex._core import score
from echolex.evaluation.content import best_words
from echolex.evaluation.labelled import NOISE, SILENCE, Labelled, classify, moments
from echolex.evaluation.ratios import Scores, precision_recall, ratio

# A phone at an occurrence's edge belongs to it if this much of it, or half of it, is covered.
_EDGE_SECONDS = 0.03

# The lengths, in phones, of the strings that the matching score looks at.
_SHORTEST_STRING, _LONGEST_STRING = 3, 20


def phonetic_scores(words: Labelled, phones: Labelled, found: Labelled, threads: int) -> Scores:
    transcribed = _Transcribed.of(phones, found)
    return {
        "ned": transcribed.ned(threads),
        "coverage": transcribed.coverage(),
        **transcribed.matching(threads),
        **transcribed.grouping(),
        **transcribed.types_and_tokens(words),
        **transcribed.boundaries(words),
    }


@dataclass(frozen=True)
class _Transcribed:
    """The occurrences that cover a phone. Occurrence `i` covers `phones[first[i]:last[i]]`."""

    phones: Labelled
    found: Labelled
    first: NDArray[np.intp]
    last: NDArray[np.intp]

    @classmethod
    def of(cls, phones: Labelled, found: Labelled) -> Self:
        first, last = phones.touching(found)
        touches = first < last
        found, first, last = found[touches], first[touches], last[touches]

        def is_missed(phone: NDArray[np.intp]) -> NDArray[np.bool_]:
            start, end = phones.start[phone], phones.end[phone]
            shared = np.minimum(found.end, end) - np.maximum(found.start, start)
            is_long = (end - start).round(3) >= 2 * _EDGE_SECONDS
            return np.where(is_long, shared.round(3) < _EDGE_SECONDS, shared / (end - start) < 0.5)

        first, last = first + is_missed(first), last - is_missed(last - 1)
        covers = first < last
        return cls(phones, found[covers], first[covers], last[covers])

    @cached_property
    def is_speech(self) -> NDArray[np.bool_]:
        return ~(self.phones.has(SILENCE) | self.phones.has(NOISE))

    @cached_property
    def strings(self) -> NDArray[np.intp]:
        """Each occurrence's phones as one number, which is the same for the same string."""
        numbers: dict[bytes, int] = {}
        spellings = self._spellings(self.first, self.last)
        return np.array([numbers.setdefault(spelling, len(numbers)) for spelling in spellings], np.intp)

    def _spellings(self, first: NDArray[np.intp], last: NDArray[np.intp]) -> list[bytes]:
        text, size = self.phones.label.tobytes(), self.phones.label.itemsize
        return [text[a * size : b * size] for a, b in zip(first.tolist(), last.tolist(), strict=True)]

    def _within(self, kept: NDArray[np.bool_]) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
        """The string of the `kept` phones, and each occurrence's term and range in that string."""
        before = np.r_[0, kept.cumsum()]
        fragments = np.c_[self.found.label, before[self.first], before[self.last]]
        return self.phones.label[kept].astype(np.uint32), fragments.astype(np.uint32)

    def ned(self, threads: int) -> float:
        sizes = np.bincount(self.found.label)
        total = score.summed_ned(*self._within(~self.phones.has(SILENCE)), threads)
        return ratio(total, (sizes * (sizes - 1) // 2).sum())

    def coverage(self) -> float:
        opened, closed = (
            np.bincount(edge, minlength=len(self.phones) + 1) for edge in (self.first, self.last)
        )
        is_covered = (opened - closed).cumsum()[:-1] > 0
        return ratio(is_covered[self.is_speech].sum(), self.is_speech.sum())

    def matching(self, threads: int) -> Scores:
        """Each string's share of right pairs, weighted by the number of places where it is in a pair."""
        symbols, fragments = self._within(self.is_speech)
        phones = self.phones
        follows_on = (np.diff(phones.recording) == 0) & (phones.start[1:] - phones.end[:-1] < _EDGE_SECONDS)
        stretch = np.r_[True, ~follows_on | ~self.is_speech[:-1]].cumsum()[self.is_speech]
        room = (np.searchsorted(stretch, stretch, side="right") - np.arange(len(stretch))).astype(np.uint32)
        fragments = fragments[classify(*fragments.T)[0]]
        counts = score.pair_counts(symbols, room, fragments, _SHORTEST_STRING, _LONGEST_STRING, threads)
        claimed_places, claimed, right, gold_places, gold = counts.T
        return precision_recall(
            "matching",
            ratio((claimed_places * right / np.maximum(claimed, 1)).sum(), claimed_places.sum()),
            ratio((gold_places * right / np.maximum(gold, 1)).sum(), gold_places.sum()),
        )

    def grouping(self) -> Scores:
        """The places with a twin in their term, over those not alone there, and over those with any twin."""
        term, places = self.found.label, classify(self.first, self.last)[1]
        right, claimed, gold = (
            _distinct(places[chosen])
            for chosen in (
                self._has_twin(classify(term, self.strings)[1]),
                np.bincount(term)[term] > 1,
                self._has_twin(self.strings),
            )
        )
        return precision_recall("grouping", ratio(right, claimed), ratio(right, gold))

    def _has_twin(self, group: NDArray[np.intp]) -> NDArray[np.bool_]:
        """Whether each occurrence's group holds one that does not overlap it."""
        start, end = (moments(self.found.recording, time) for time in (self.found.start, self.found.end))
        earliest_end, latest_start = np.full_like(end, np.inf), np.full_like(start, -np.inf)
        np.minimum.at(earliest_end, group, end)
        np.maximum.at(latest_start, group, start)
        return (earliest_end[group] <= start) | (latest_start[group] >= end)

    def types_and_tokens(self, words: Labelled) -> Scores:
        """An occurrence is right if it has just the phones of the word that it covers best."""
        row, word, _ = best_words(words, self.found, by_share=True)
        spellings = self._spellings(self.first[row], self.last[row])
        expected = self._spellings(*self.phones.touching(words[word]))
        right = np.array([a == b for a, b in zip(spellings, expected, strict=True)], bool)
        tokens, types = _distinct(word[right]), _distinct(self.strings[row[right]])
        intervals = _distinct(self.found.recording, self.found.start, self.found.end)
        return {
            **precision_recall(
                "type", ratio(types, _distinct(self.strings)), ratio(types, _distinct(words.label))
            ),
            **precision_recall("token", ratio(tokens, intervals), ratio(tokens, len(words))),
        }

    def boundaries(self, words: Labelled) -> Scores:
        """An occurrence's start is right if a word starts there, and its end if a word ends there."""
        starts = moments(self.found.recording, self.phones.start[self.first])
        ends = moments(self.found.recording, self.phones.end[self.last - 1])
        gold_starts, gold_ends = moments(words.recording, words.start), moments(words.recording, words.end)
        right = _distinct(np.r_[starts[np.isin(starts, gold_starts)], ends[np.isin(ends, gold_ends)]])
        claimed, gold = _distinct(np.r_[starts, ends]), _distinct(np.r_[gold_starts, gold_ends])
        return precision_recall("boundary", ratio(right, claimed), ratio(right, gold))


def _distinct(*columns: NDArray[np.number]) -> int:
    return len(classify(*columns)[0])
