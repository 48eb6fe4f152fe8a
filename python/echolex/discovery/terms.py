"""From matches to terms."""

from dataclasses import dataclass

import numpy as np

from echolex.discovery.blending import blended
from echolex.discovery.communities import check_method
from echolex.discovery.joining import joined_by_place, joined_by_sound
from echolex.discovery.matching import Matches
from echolex.discovery.occurrences import OCCURRENCE, Occurrences, occurrences_of, tidied
from echolex.discovery.repeats import folded, originals, unfolded, with_few_sentences, with_whole_repeats
from echolex.discovery.seeding import graph, seeds, segments
from echolex.discovery.spotting import spot
from echolex.errors import InputError
from echolex.frames import Frames
from echolex.groups import means
from echolex.kernel import Rows

_USUAL_CONFIDENCE = 0.3
_LOWEST_CONFIDENCE = 0.05


@dataclass(frozen=True)
class TermSettings:
    method: str = "leiden"
    """One of the methods of `echolex.communities`."""
    min_confidence: float = _USUAL_CONFIDENCE
    """Occurrences that are less sure than this are left out. Raising it trades coverage for purity."""

    def __post_init__(self) -> None:
        check_method(self.method)
        if not 0 <= self.min_confidence <= 1:
            raise InputError(f"the least confidence must be from 0 to 1, not {self.min_confidence}")


def find_terms(frames: Frames, matches: Matches, settings: TermSettings, *, threads: int = 1) -> Occurrences:
    """Each term's occurrences, the surest first. Terms count from 0, the most useful first."""
    original = originals(frames, matches)
    found = with_whole_repeats(frames, _words(frames, matches, original, settings, threads), original)
    found = unfolded(frames, found[found["score"] >= settings.min_confidence], original, threads)
    return _by_usefulness(tidied(found, threads), frames)


def _words(
    frames: Frames, matches: Matches, original: Rows, settings: TermSettings, threads: int
) -> Occurrences:
    """The terms in the regions that are their own `original`."""
    matches = with_few_sentences(frames, folded(frames, matches, original, threads))
    if not len(cuts := segments(frames, matches, threads)):
        return np.empty(0, OCCURRENCE)
    frames = blended(frames, matches, threads)
    linked = graph(frames, cuts, matches, threads)
    lift = linked.lift()
    labels = seeds(linked, lift, settings.method, threads)
    del matches, linked

    found = tidied(occurrences_of(labels, cuts, np.ones(len(cuts))), threads)
    if len(found):
        least = min(max(settings.min_confidence, _LOWEST_CONFIDENCE), _USUAL_CONFIDENCE)
        searched = np.flatnonzero(original == np.arange(len(original)))
        found = tidied(spot(frames, searched, found, lift, least, threads), threads)
    return joined_by_sound(frames, joined_by_place(found, threads), threads) if len(found) else found


def _by_usefulness(found: Occurrences, frames: Frames) -> Occurrences:
    """A term is useful if it is sure, frequent, and long enough to be more than a syllable."""
    terms = found["term"]
    seconds = means(terms, found["end"] - found["start"]) * frames.stream.period
    usefulness = means(terms, found["score"]) ** 2 * np.log(np.bincount(terms)) * np.minimum(seconds, 0.6)
    found["term"] = np.argsort(np.argsort(-usefulness, kind="stable"))[terms]
    return found[np.argsort(found["term"], kind="stable")]
