"""Spotting: each seed is averaged into a template, and all the speech is scanned for it.

This finds the occurrences that were cut in other places, such as a word inside a longer term.
"""

import numpy as np
from numpy.typing import NDArray

from echolex._core import align
from echolex.discovery.occurrences import Occurrences, intervals_in, occurrences_of
from echolex.frames import Frames
from echolex.groups import largest, means
from echolex.kernel import Rows, arrays, fits
from echolex.templates import templates

# So that the scan's time grows with the audio and no faster. Rarer terms keep just their seeds.
_MOST_TEMPLATES = 2500
_MOST_PER_SEED = 100  # A template's hits, for each member of the largest seed.

# The log odds that an occurrence is its term's word are linear in its fit to the template, the mean fit of
# the seed's own members, and the logarithms of the seed's size and the template's length.
_PER_FIT, _PER_TIGHTNESS, _PER_LOG_SIZE, _PER_LOG_SECONDS, _LOG_ODDS = 22.0, 8.0, 0.8, 0.6, -26.0
_PER_LIFT = 9.0
_TELLING_SIZE = 200
_TIGHTEST = 0.95
_LOWEST_FIT = 0.55


def spot(
    frames: Frames, regions: Rows, seeds: Occurrences, lift: float, least: float, threads: int
) -> Occurrences:
    """The seeds' members and their templates' hits in `regions`, if they reach the confidence `least`."""
    members, terms = intervals_in(seeds), seeds["term"]
    shapes = templates(frames, members, terms, threads)
    own = fits(shapes, shapes.bounds[terms], frames, members, threads)
    sizes = np.bincount(terms)
    base = (
        _LOG_ODDS
        - _PER_LIFT * lift
        + _PER_TIGHTNESS * np.minimum(means(terms, own), _TIGHTEST)
        + _PER_LOG_SIZE * np.log(np.minimum(sizes, _TELLING_SIZE))
        + _PER_LOG_SECONDS * np.log(shapes.regions["length"] * frames.stream.period)
    )

    scanned = largest(sizes, _MOST_TEMPLATES)
    floors = np.maximum((np.log(least / (1 - least)) - base[scanned]) / _PER_FIT, _LOWEST_FIT)
    most = _MOST_PER_SEED * int(sizes.max())
    speech = frames if len(regions) == len(frames.regions) else frames.select(regions)
    places, hits, _ = align.peaks(
        arrays(shapes.select(scanned)), [arrays(speech)], floors.astype(np.float32), most, threads
    )
    spotted = (
        places[:, 2:] + (frames.edges[regions] - speech.edges[:-1])[speech.region_of(places[:, 2]), None]
    )

    terms = np.concatenate([scanned[places[:, 0]], terms])
    confidences = _confidence(base[terms] + _PER_FIT * np.concatenate([hits, own]))
    return occurrences_of(terms, np.concatenate([spotted, members]), confidences)[confidences >= least]


def _confidence(log_odds: NDArray[np.floating]) -> NDArray[np.floating]:
    return 1 / (1 + np.exp(-log_odds))
