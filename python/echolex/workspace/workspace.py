"""A workspace, as it was when it was opened."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from echolex.arguments import StrPath
from echolex.audio.folders import absolute
from echolex.discovery.occurrences import located
from echolex.errors import WorkspaceError
from echolex.features.settings import FeatureSettings
from echolex.frames import Frames, Streams
from echolex.results import Hit, Occurrence, Term, numbered_terms
from echolex.search.settings import Counts, SearchSettings
from echolex.space.space import Space
from echolex.workspace.folder import DATA, is_workspace
from echolex.workspace.layout import Blocks, Layout, Piece
from echolex.workspace.locks import Lease
from echolex.workspace.manifest import Stage, current, read_manifest
from echolex.workspace.recordings import Recording, from_table
from echolex.workspace.shards import Place, read_pieces, unpacked
from echolex.workspace.store import Store

if TYPE_CHECKING:
    from echolex.features.front_end import FrontEnd
    from echolex.search.queries import QueryLike
    from echolex.workspace.review import Review


def open(path: StrPath, *, audio: StrPath | None = None) -> "Workspace":
    """Open a workspace to read it. A run that writes to it meanwhile changes nothing that this one shows.

    If the recordings have moved and the workspace has not moved with them, `audio` is their new folder.
    """
    folder = absolute(path)
    lease = Lease(folder)
    workspace = Workspace(folder, finished_stages(folder), audio, lease)
    if audio is not None:
        _ = workspace.recordings  # A wrong folder is refused now, not at some later use.
    return workspace


def finished_stages(folder: Path) -> dict[str, Stage]:
    if not is_workspace(folder):
        reason = "not an echolex workspace" if folder.exists() else "no such workspace"
        raise WorkspaceError(f"{folder}: {reason}. `echolex discover` or `echolex index` makes one")
    if stages := read_manifest(folder):
        return stages
    raise WorkspaceError(
        f"{folder}: no run has finished here yet. If one was stopped, the same command carries on from there"
    )


class Workspace:
    """The recordings of a collection and what has been computed from them. Each part is read on first use."""

    def __init__(
        self,
        path: Path,
        stages: Mapping[str, Stage],
        audio: StrPath | None = None,
        lease: Lease | None = None,
    ) -> None:
        self.path = path
        self.stages = current(stages)
        """The steps that have been run on the present recordings, by name."""
        self.store = Store(path / DATA)
        self._audio = None if audio is None else absolute(audio)
        self._lease = lease

    def __repr__(self) -> str:
        return f"echolex.open({str(self.path)!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Let later runs delete the files that they replace. Dropping the workspace does the same."""
        if self._lease:
            self._lease.end()

    @cached_property
    def terms(self) -> list[Term]:
        """The terms that discovery found, most useful first."""
        return self.as_terms(self.store.get(self._file("terms"))["occurrences"])

    @cached_property
    def review(self) -> "Review":
        """The terms as listeners have checked and named them, and the means to do so."""
        from echolex.workspace.review import Review

        return Review(self)

    def search(
        self,
        *queries: "QueryLike | list[QueryLike]",
        top: int = 100,
        method: str = "scan",
        tier: str | None = None,
        settings: SearchSettings | None = None,
        counts: dict[str, Counts] | None = None,
        threads: int | None = None,
    ) -> list[Hit]:
        """The `top` places where each query is spoken, best first within each query.

        A query is a clip, `"FILE:START-END"`, a folder of examples, `"term:N"`, a `Term`, an `Interval` or
        a `Query`. An EAF or TextGrid file gives one for each label on its `tier`. `method` is `scan`, or one
        of `hgss`, `gss`, `linear` and `lb`, which take `settings`. A dictionary passed as `counts` is given
        each query's work.
        """
        from echolex.workspace.searching import search

        return search(
            self,
            *queries,
            top=top,
            method=method,
            tier=tier,
            settings=settings,
            counts=counts,
            threads=threads,
        )

    @cached_property
    def recordings(self) -> list[Recording]:
        """Every recording that was given, the skipped ones too."""
        return from_table(self._table, self.path, self._audio)

    @cached_property
    def by_id(self) -> dict[str, Recording]:
        return {recording.id: recording for recording in self.recordings}

    @cached_property
    def paths(self) -> dict[str, Path]:
        return {recording.id: recording.path for recording in self.recordings}

    @cached_property
    def numbered(self) -> list[Recording]:
        """The recordings that have frames, by the number that their speech regions bear."""
        numbers = {each.number: each for each in self.recordings if each.number is not None}
        return [numbers[number] for number in range(len(numbers))]

    def copies(self, recording: Recording) -> list[Recording]:
        """The recording, and then its exact duplicates."""
        return [recording, *self._duplicates.get(recording.id, ())]

    @property
    def seconds(self) -> float:
        """The length of the audio that was used, counting duplicates once."""
        return sum(recording.seconds for recording in self.numbered)

    @property
    def notes(self) -> list[str]:
        """What the user should know about how the input was read."""
        return self._table["notes"]

    @cached_property
    def features(self) -> FeatureSettings:
        return FeatureSettings(**self._stage("streams").settings)

    @cached_property
    def front_end(self) -> "FrontEnd":
        from echolex.features.choice import make_front_end

        return make_front_end(self.features)

    @cached_property
    def places(self) -> dict[Piece, Place]:
        """Where each piece's streams are stored, in the order that the recordings were given."""
        index = self.store.get_json(self._file("streams"))
        return {Piece(sound, part): Place(*row) for sound, rows in index for part, row in enumerate(rows)}

    def streams(self) -> Iterator[Streams]:
        """The front end's frames, a piece at a time, in the order of `frames`."""
        pieces = [piece for block in self.layout.blocks for piece in block]
        for piece, packed in zip(
            pieces, read_pieces(self.store, map(self.places.__getitem__, pieces)), strict=True
        ):
            yield unpacked([packed], len(packed.values), self.layout.numbers[piece.sound])

    @cached_property
    def space(self) -> Space:
        return Space.from_arrays(self.store.get(self._file("space")))

    @cached_property
    def layout(self) -> Layout:
        return Layout.load(self.store, self._file("frames"))

    @cached_property
    def blocks(self) -> Blocks:
        """The projected frames, about ten minutes at a time."""
        return Blocks(self.layout.stored(self.store, self._stage("frames").files[1:]))

    @cached_property
    def frames(self) -> Frames:
        """All the blocks in memory. Matches and occurrences are ranges of its rows."""
        return self.blocks.joined()

    @cached_property
    def matches(self) -> NDArray[np.void]:
        return self.store.get(self._file("matches"))["matches"]

    def as_terms(self, occurrences: NDArray[np.void]) -> list[Term]:
        """Terms in the user's recordings and seconds, from an array of `discovery.occurrences.OCCURRENCE`."""
        numbers, starts, ends = located(self.blocks.outline(), occurrences)
        ids = [recording.id for recording in self.numbered]
        ends = np.minimum(ends, np.array([recording.seconds for recording in self.numbered])[numbers])
        times = (column.round(3).tolist() for column in (starts, ends))
        found = map(Occurrence, map(ids.__getitem__, numbers.tolist()), *times, occurrences["score"].tolist())
        runs = groupby(zip(occurrences["term"].tolist(), found, strict=True), key=lambda row: row[0])
        return numbered_terms(tuple(occurrence for _, occurrence in run) for _, run in runs)

    @cached_property
    def _table(self) -> dict[str, Any]:
        return self.store.get_json(self._file("recordings"))

    @cached_property
    def _duplicates(self) -> dict[str, list[Recording]]:
        duplicates = defaultdict(list)
        for recording in self.recordings:
            if recording.original is not None:
                duplicates[recording.original].append(recording)
        return duplicates

    def _stage(self, name: str) -> Stage:
        if name not in self.stages:
            raise WorkspaceError(
                f"{self.path}: has no {name} for its present recordings. `echolex discover` finds them"
            )
        return self.stages[name]

    def _file(self, stage: str) -> str:
        """A stage's result is its first file. The others are what it was built from."""
        return self._stage(stage).files[0]
