"""Repeats: sentences that recur whole, as in elicitation, a jingle, or a recording saved twice.

Their matches are the best of all, yet say nothing of where the words are or what else they are like. Left
alone, they would crowd the other matches out, and every sentence would become a term. So words are sought in
the first of each set of repeats, and then carried over to the rest.
"""

import numpy as np

from echolex.discovery.communities import communities
from echolex.discovery.matching import Matches, strongest
from echolex.discovery.occurrences import Occurrences, intervals_in, occurrences_of
from echolex.discovery.overlap import distinct
from echolex.frames import Frames, spread
from echolex.kernel import Rows, fits, table

_SENTENCE_SECONDS = 1.2
_SENTENCES_PER_STRETCH = 2

_WHOLE = 0.8  # A repeat's match covers this much of both regions.
_REPEAT_SIMILARITY = 0.86
_SHORTEST_REPEAT_SECONDS = 0.9  # A shorter region may be one word, whose repeats are a term.
_FEWEST_REPEATS = 4
_CARRIED_SIMILARITY = 0.5
_SAME_PLACE_IOU = 0.3


def with_few_sentences(frames: Frames, matches: Matches) -> Matches:
    """The matches, less most of those that are longer than any word."""
    is_long = matches["a_end"] - matches["a_start"] > frames.stream.frames_in(_SENTENCE_SECONDS)
    sentences = strongest(matches.compress(is_long), _SENTENCES_PER_STRETCH)
    return np.concatenate([matches.compress(~is_long), sentences])


def originals(frames: Frames, matches: Matches) -> Rows:
    """For each region, the first that it repeats, or else itself."""
    lengths = frames.regions["length"]
    close = matches.compress(matches["similarity"] >= _REPEAT_SIMILARITY)
    edges = np.column_stack([frames.region_of(close[f"{side}_start"]) for side in "ab"])
    covered = np.column_stack([close[f"{side}_end"] - close[f"{side}_start"] for side in "ab"])
    is_whole = covered >= np.maximum(
        _WHOLE * lengths[edges], frames.stream.frames_in(_SHORTEST_REPEAT_SECONDS)
    )
    labels = communities(edges[is_whole.all(axis=1)], method="conncomp", vertices=len(lengths))
    _, firsts, counts = np.unique(labels, return_index=True, return_counts=True)
    return np.where(counts[labels] >= _FEWEST_REPEATS, firsts[labels], np.arange(len(labels)))


def folded(frames: Frames, matches: Matches, original: Rows, threads: int) -> Matches:
    """The matches, with those of each repeat moved to its original."""
    is_repeated = np.bincount(original)[original] > 1
    if not is_repeated.any():
        return matches
    region_of = np.arange(len(original), dtype=np.uint32).repeat(frames.regions["length"])
    is_moved = is_repeated[region_of[matches["a_start"]]] | is_repeated[region_of[matches["b_start"]]]
    moved = matches.compress(is_moved)
    for side in "ab":
        old = region_of[moved[f"{side}_start"]]
        for edge in (f"{side}_start", f"{side}_end"):
            moved[edge] = _carried(frames, moved[edge], old, original[old])
    moved = moved.compress(region_of[moved["a_start"]] != region_of[moved["b_start"]])
    return np.concatenate([matches.compress(~is_moved), _once_each(moved, region_of, threads)])


def unfolded(frames: Frames, occurrences: Occurrences, original: Rows, threads: int) -> Occurrences:
    """The occurrences, with those of each original also in the repeats where they fit."""
    repeats = np.flatnonzero(original != np.arange(len(original)))
    repeats = repeats[np.argsort(original[repeats], kind="stable")]
    region = frames.region_of(occurrences["start"])
    low, high = (np.searchsorted(original[repeats], region, side) for side in ("left", "right"))
    sources, old, new = occurrences.repeat(high - low), region.repeat(high - low), repeats[spread(low, high)]
    copies = sources.copy()
    for edge in ("start", "end"):
        copies[edge] = _carried(frames, sources[edge], old, new)
    similarities = fits(frames, intervals_in(sources), frames, intervals_in(copies), threads)
    return np.concatenate([occurrences, copies[similarities >= _CARRIED_SIMILARITY]])


def with_whole_repeats(frames: Frames, occurrences: Occurrences, original: Rows) -> Occurrences:
    """The occurrences, and a term for each original that they leave mostly bare.

    It may be one long word from a word list, which nothing but its own repeats would match.
    """
    lengths = occurrences["end"] - occurrences["start"]
    covered = np.bincount(frames.region_of(occurrences["start"]), lengths, len(original))
    is_repeated = np.bincount(original, minlength=len(original)) > 1
    bare = np.flatnonzero(is_repeated & (2 * covered < frames.regions["length"]))
    terms = occurrences["term"].max(initial=0) + 1 + np.arange(len(bare))
    wholes = occurrences_of(terms, frames.bounds[bare], np.full(len(bare), _REPEAT_SIMILARITY))
    return np.concatenate([occurrences, wholes])


def _carried(frames: Frames, rows: Rows, old: Rows, new: Rows) -> Rows:
    """The rows that are as far through the `new` regions as these are through the `old`."""
    lengths = frames.regions["length"]
    return frames.edges[new] + (rows - frames.edges[old]) * lengths[new] // lengths[old]


def _once_each(matches: Matches, region_of: Rows, threads: int) -> Matches:
    """Of the matches that join the same two places, the best."""
    is_swapped = matches["a_start"] > matches["b_start"]
    for edge in ("start", "end"):
        a, b = matches[f"a_{edge}"], matches[f"b_{edge}"]
        a[is_swapped], b[is_swapped] = b[is_swapped], a[is_swapped]
    matches = matches.take(np.argsort(-matches["score"], kind="stable"))
    places = table(region_of[matches["b_start"]], matches["a_start"], matches["a_end"])
    return matches.take(distinct(places, _SAME_PLACE_IOU, threads=threads))
