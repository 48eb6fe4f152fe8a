"""Scores discovered terms against gold words and phones."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Self

import numpy as np

from echolex.arguments import StrPath
from echolex.cpus import thread_count
from echolex.errors import InputError
from echolex.evaluation.content import content_scores
from echolex.evaluation.gold import read_gold
from echolex.evaluation.labelled import Labelled, numbered
from echolex.evaluation.phonetic import phonetic_scores
from echolex.evaluation.ratios import Scores
from echolex.formats.zerospeech import read_classes
from echolex.results import Term

CONTENT_SECONDS = 0.5


def evaluate_terms(
    terms: StrPath | Iterable[Term],
    words: StrPath,
    phones: StrPath | None = None,
    *,
    shortest: float = CONTENT_SECONDS,
    word_tier: str | None = None,
    phone_tier: str | None = None,
    threads: int | None = None,
) -> Scores:
    """Score terms, or a ZeroSpeech class file. Returns fractions by name, with NaN for an undefined one.

    `words` and `phones` are each a ZeroSpeech alignment, a `.ctm` file, a TextGrid or a folder of TextGrids.
    Words give `content_precision`, `content_recall` and `content_f`, over those that last `shortest` seconds.
    Phones add `ned`, `coverage`, and the same three for `matching`, `grouping`, `type`, `token` and
    `boundary`. Recordings that the gold lacks are left out, and named in a logged warning.
    """
    terms = read_classes(terms) if isinstance(terms, str | PathLike) else list(terms)
    gold = Gold.read(words, phones, word_tier, phone_tier)
    gold.check({occurrence.recording for term in terms for occurrence in term.occurrences})
    return gold.score(terms, shortest, threads)


@dataclass(frozen=True)
class Gold:
    """The words and phones of the recordings that have both, or of all if there are no phones."""

    words: Labelled
    phones: Labelled | None
    source: str

    @classmethod
    def read(
        cls,
        words: StrPath,
        phones: StrPath | None = None,
        word_tier: str | None = None,
        phone_tier: str | None = None,
    ) -> Self:
        gold_words = read_gold(words, "words", word_tier)
        if phones is None:
            return cls(gold_words, None, str(words))
        gold_phones = read_gold(phones, "phones", phone_tier)
        gold_phones.check_has(gold_words.recordings, phones)
        gold_words.check_has(gold_phones.recordings, words)
        shared = [name for name in gold_words.recordings if name in gold_phones.recordings]
        return cls(gold_words.only(shared), gold_phones.only(shared), f"{words} with {phones}")

    def check(self, recordings: Collection[str]) -> None:
        self.words.check_has(recordings, self.source)

    def score(
        self, terms: Sequence[Term], shortest: float = CONTENT_SECONDS, threads: int | None = None
    ) -> Scores:
        if not 0 <= shortest < math.inf:
            raise InputError(f"shortest must be a number of seconds, not {shortest}")
        threads, found = thread_count(threads), self.locate(terms)
        scores = content_scores(self.words, found, shortest, threads)
        if self.phones is not None:
            scores |= phonetic_scores(self.words, self.phones, found, threads)
        return scores

    def locate(self, terms: Sequence[Term]) -> Labelled:
        """The occurrences in the gold's recordings, each labelled with its term's place in `terms`."""
        occurrences = [occurrence for term in terms for occurrence in term.occurrences]
        recordings, recording = numbered(
            [occurrence.recording for occurrence in occurrences], self.words.name_of
        )
        start = np.array([occurrence.start for occurrence in occurrences], np.float64)
        end = np.array([occurrence.end for occurrence in occurrences], np.float64)
        label = np.repeat(np.arange(len(terms)), [len(term.occurrences) for term in terms])
        found = Labelled(recordings, {}, recording, start, end, label).only(list(self.words.recordings))
        return found[np.argsort(found.label, kind="stable")]
