"""The catalogue: which sources the shards in the store hold, and where."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Self

from echolex.errors import WorkspaceError
from echolex.workspace.shards import KIND, Contents, Ending, Listing, Place, read_pieces, write_shard
from echolex.workspace.store import Store, name_of
from echolex.workspace.workers import Workers, batched

_SHARDS_PER_JOB = 16


@dataclass
class Catalogue:
    """The sources that a run wants, as far as they are stored."""

    store: Store
    wanted: Collection[str]
    endings: dict[str, Ending] = field(default_factory=dict)
    shards: list[str] = field(default_factory=list)
    _parts: dict[str, dict[int, tuple[Place, str]]] = field(default_factory=dict)

    @classmethod
    def survey(cls, store: Store, workers: Workers, wanted: Collection[str]) -> Self:
        """Damaged shards are passed over, and those that also hold unwanted speech are written without it."""
        names = store.names(KIND)
        jobs, weights = batched(names, [1] * len(names), _SHARDS_PER_JOB)
        found = chain.from_iterable(
            workers.map("Checking stored frames", partial(_undamaged, store), jobs, weights)
        )
        catalogue = cls(store, wanted)
        for contents in sorted(found, key=lambda contents: -len(contents.endings)):
            catalogue._salvage(contents)
        return catalogue

    def add(self, contents: Contents) -> None:
        self.shards.append(contents.name)
        self.endings |= contents.endings
        for slot, listing in enumerate(contents.listings):
            place = Place(contents.name, slot, listing.frames)
            self._parts.setdefault(listing.source, {})[listing.part] = place, listing.digest

    def parts(self, source: str) -> set[int]:
        return set(self._parts.get(source, ()))

    def is_whole(self, source: str) -> bool:
        return source in self.endings and len(self.parts(source)) == self.endings[source].parts

    def places(self, source: str) -> list[Place]:
        """The source's pieces that have any frames."""
        return [place for place, _ in self._in_order(source) if place.frames]

    def sound(self, source: str) -> str:
        """A hash of all the source's frames. It is the same for the same samples in any kind of file."""
        return name_of("sound", [piece for _, piece in self._in_order(source)])

    def _in_order(self, source: str) -> list[tuple[Place, str]]:
        return [self._parts[source][part] for part in range(self.endings[source].parts)]

    def _salvage(self, contents: Contents) -> None:
        kept: dict[Listing, Place] = {
            listing: Place(contents.name, slot, listing.frames)
            for slot, listing in enumerate(contents.listings)
            if listing.source in self.wanted and listing.part not in self._parts.get(listing.source, ())
        }
        endings = {
            source: ending
            for source, ending in contents.endings.items()
            if source in self.wanted and source not in self.endings
        }
        if len(kept) == len(contents.listings) and len(endings) == len(contents.endings):
            self.add(contents)
        elif kept or endings:
            pieces = dict(zip(kept, read_pieces(self.store, kept.values()), strict=True))
            self.add(write_shard(self.store, pieces, endings))


def _undamaged(store: Store, names: list[str]) -> list[Contents]:
    found = []
    for name in names:
        with suppress(WorkspaceError):
            found.append(Contents.read(store, name))
    return found
