"""Shards: the front end's streams, kept at one byte a value so that a refit needs no decoding.

A shard lists what it holds. So the shards in the store are all the record that is needed of which
recordings have been encoded, even of a run that was killed.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from echolex.frames import REGION, Frames, Stream, Streams
from echolex.workspace.store import Store, from_json_array, json_array, name_of

KIND = "streams"


class Listing(NamedTuple):
    """Piece number `part` of what the front end made of `source`, which is a hash of its inputs."""

    source: str
    part: int
    frames: int
    digest: str


class Ending(NamedTuple):
    """What is known of a source once all of it has been decoded."""

    parts: int
    seconds: float
    damage: str | None


class Place(NamedTuple):
    """Where a piece is stored."""

    shard: str
    slot: int
    frames: int


@dataclass(frozen=True)
class Packed:
    """One piece's streams, side by side. A value stands for `scales[0] + value * scales[1]`."""

    streams: Sequence[Stream]
    values: NDArray[np.int8]
    scales: NDArray[np.float32]
    regions: NDArray[np.void]

    @classmethod
    def of(cls, windows: Sequence[Streams]) -> Self:
        """Each column has its own scale, since a few of an encoder's are far larger than the rest."""
        leading = [next(iter(window.values())) for window in windows]
        values = np.concatenate(
            [np.concatenate([frames.values for frames in window.values()], axis=1) for window in windows]
        )
        low, high = (values.min(0), values.max(0)) if len(values) else np.zeros((2, values.shape[1]), "f4")
        scales = np.array([(low + high) / 2, np.maximum((high - low) / 254, 1e-6 * np.abs(high) + 1e-30)])
        values -= scales[0]
        values *= 1 / scales[1]
        return cls(
            [frames.stream for frames in windows[0].values()],
            np.rint(values, out=values).astype(np.int8),
            scales,
            np.concatenate([frames.regions for frames in leading]),
        )

    def listing(self, source: str, part: int) -> Listing:
        digest = hashlib.sha256(self.values.data)
        digest.update(self.scales.tobytes() + self.regions.tobytes() + repr(self.streams).encode())
        return Listing(source, part, len(self.values), digest.hexdigest()[:24])


def unpacked(pieces: Iterable[Packed], rows: int, first: int = 0) -> Streams:
    """Pieces of so many `rows` in all, end to end. Each counts as a recording, numbered from `first`."""
    values, regions, row = None, [], 0
    for number, piece in enumerate(pieces, first):
        if values is None:
            values = np.empty((rows, piece.values.shape[1]), np.float32)
        own = np.multiply(piece.values, piece.scales[1], out=values[row : row + len(piece.values)])
        own += piece.scales[0]
        regions.append(piece.regions.copy())
        regions[-1]["recording"] = number
        row += len(own)
    assert values is not None
    joined, ends = np.concatenate(regions, dtype=REGION), accumulate(stream.width for stream in piece.streams)
    return {
        stream.name: Frames(stream, values[:, end - stream.width : end], joined)
        for stream, end in zip(piece.streams, ends, strict=True)
    }


@dataclass(frozen=True)
class Contents:
    """What the shard called `name` holds. A listing's slot is its index."""

    name: str
    listings: list[Listing]
    endings: dict[str, Ending]

    @classmethod
    def read(cls, store: Store, name: str) -> Self:
        listings, endings = from_json_array(store.get(name)["contents"])
        return cls(
            name, list(map(Listing._make, listings)), {key: Ending(*row) for key, row in endings.items()}
        )


def write_shard(store: Store, pieces: Mapping[Listing, Packed], endings: Mapping[str, Ending]) -> Contents:
    contents = Contents(name_of(KIND, list(pieces), endings), list(pieces), dict(endings))
    arrays = {"contents": json_array([contents.listings, endings])}
    if packed := list(pieces.values()):
        arrays |= {
            "streams": json_array(packed[0].streams),
            "edges": np.cumsum([(0, 0), *((len(piece.values), len(piece.regions)) for piece in packed)], 0),
            "values": np.concatenate([piece.values for piece in packed]),
            "scales": np.stack([piece.scales for piece in packed]),
            "regions": np.concatenate([piece.regions for piece in packed]),
        }
    store.put(contents.name, arrays)
    return contents


def read_pieces(store: Store, places: Iterable[Place]) -> Iterator[Packed]:
    for shard, run in groupby(places, key=lambda place: place.shard):
        arrays = store.get(shard)
        streams = [Stream(**stream) for stream in from_json_array(arrays["streams"])]
        for place in run:
            rows, regions = map(slice, *arrays["edges"][place.slot : place.slot + 2].tolist())
            yield Packed(
                streams, arrays["values"][rows], arrays["scales"][place.slot], arrays["regions"][regions]
            )
