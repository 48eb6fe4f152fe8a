"""Fits a space to a sample of the collection."""

import numpy as np

from echolex.frames import Streams
from echolex.space.linear import Linear
from echolex.space.posterior import Mixture
from echolex.space.space import Space

# A larger sample gives no better a space.
MOST_FRAMES = 100_000
_BACKGROUND_FRAMES = 256


def fit_space(sample: Streams, threads: int = 1) -> Space:
    projection = Mixture.fit(sample) if "cepstra" in sample else Linear.fit(sample, threads)
    values = projection.project(sample).values
    return Space(projection, values[np.random.default_rng(0).integers(len(values), size=_BACKGROUND_FRAMES)])
