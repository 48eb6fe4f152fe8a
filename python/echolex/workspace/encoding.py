"""The first step: recordings are decoded, their speech is found, and the front end's streams are stored."""

import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from echolex.audio.container import open_media
from echolex.audio.decode import RATE, Decoder
from echolex.audio.source import Source
from echolex.errors import InputError
from echolex.features.choice import make_front_end
from echolex.features.front_end import FrontEnd
from echolex.features.regions import TICKS_PER_SECOND
from echolex.features.settings import FeatureSettings
from echolex.features.windows import Samples, Window, speech_windows
from echolex.workspace.catalogue import Catalogue
from echolex.workspace.editor import Editor
from echolex.workspace.files import File, Signature, identify
from echolex.workspace.shards import Contents, Ending, Listing, Packed, write_shard
from echolex.workspace.store import Store, digest, name_of
from echolex.workspace.workers import batched, prefetched, shared_map, worked

# The most speech in a piece, which is what is held at once and what a killed run can lose of a recording.
PIECE_SECONDS = 150
_JOB_SECONDS = 240
_READ_AHEAD_SECONDS = 60
_BLOCKS_AHEAD = 8  # Of decoded samples: about as much as the detector takes at once.
_LARGEST_UNPROBED_BYTES = 4 << 20
_USUAL_BYTES_PER_SECOND = 32_000


@dataclass(frozen=True)
class Loader:
    """Stands for a front end in jobs, which may go to other processes. Each loads it once in a run."""

    settings: FeatureSettings
    run: str = field(default_factory=secrets.token_hex)

    @lru_cache(maxsize=1)  # noqa: B019 (keeping the last one is the point)
    def load(self) -> FrontEnd:
        return make_front_end(self.settings)


@dataclass(frozen=True)
class Encoded:
    """What became of a source. `sound` is None if it has no frames, and then `reason` says why."""

    source: Source
    file: File | None
    seconds: float = 0.0
    sound: str | None = None
    reason: str = ""


@dataclass(frozen=True)
class _Task:
    """A source to encode, known to the store as `name`, and what an interrupted run left of it."""

    name: str
    source: Source
    signature: Signature
    stored_parts: set[int]
    has_ending: bool


@dataclass
class _Unencoded:
    """A piece's windows. `seconds` counts the pauses before them too, as the progress bar does."""

    part: int
    windows: list[Window] = field(default_factory=list)
    seconds: float = 0.0
    is_last: bool = False


@dataclass
class _Outcome:
    """A task's shards, and what is too small for a shard of its own."""

    shards: list[Contents] = field(default_factory=list)
    pieces: dict[Listing, Packed] = field(default_factory=dict)
    endings: dict[str, Ending] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)


def encode(editor: Editor, sources: Sequence[Source], loader: Loader) -> list[Encoded]:
    """Encode the sources that are not stored yet, and record the `streams` stage."""
    files = identify(editor, [source.path for source in sources])
    features, front_end = digest(loader.settings), loader.load()
    names = {
        source.id: name_of(
            "source", file.digest, source.channel, source.spans, features, front_end.stamp(source.id)
        )
        for source in sources
        if isinstance(file := files[source.path], File)
    }
    catalogue = Catalogue.survey(editor.store, editor.workers, set(names.values()))

    tasks = {
        name: _Task(name, source, file.signature, catalogue.parts(name), name in catalogue.endings)
        for source in sources
        if isinstance(file := files[source.path], File) and not catalogue.is_whole(name := names[source.id])
    }
    seconds = _estimated_seconds(task.signature for task in tasks.values())
    jobs, weights = batched(list(tasks.values()), seconds, _JOB_SECONDS)
    failures: dict[str, str] = {}
    for outcome in editor.workers.map("Encoding speech", partial(_job, editor.store, loader), jobs, weights):
        failures |= outcome.failures
        for contents in outcome.shards:
            catalogue.add(contents)

    encoded = [_account(s, files[s.path], names.get(s.id, ""), catalogue, failures) for s in sources]
    index = {each.sound: catalogue.places(names[each.source.id]) for each in encoded if each.sound}
    stored = [editor.store.add_json("index", list(index.items())), *sorted(catalogue.shards)]
    editor.record("streams", loader.settings, [], stored)
    return encoded


def _account(
    source: Source, file: File | OSError, name: str, catalogue: Catalogue, failures: Mapping[str, str]
) -> Encoded:
    if isinstance(file, OSError):
        return Encoded(source, None, reason=file.strerror or str(file))
    if name in failures:
        return Encoded(source, file, reason=failures[name])
    _, seconds, damage = catalogue.endings[name]
    if not catalogue.places(name):
        return Encoded(source, file, seconds, reason="no speech found" + (f"; {damage}" if damage else ""))
    return Encoded(source, file, seconds, catalogue.sound(name), damage or "")


def _estimated_seconds(signatures: Iterable[Signature]) -> list[float]:
    """Opening every small file would double the cost of decoding, so they go by the first of their kind."""
    rates: dict[str, float] = {}
    estimates = []
    for signature in signatures:
        kind = signature.path.rpartition(".")[2]
        if kind not in rates or signature.size > _LARGEST_UNPROBED_BYTES:
            seconds = _stated_seconds(Path(signature.path))
            if seconds:
                rates[kind] = signature.size / seconds
        estimates.append(signature.size / rates.get(kind, _USUAL_BYTES_PER_SECOND))
    return estimates


def _stated_seconds(path: Path) -> float | None:
    try:
        with open_media(path) as media:
            return max(media.container.duration or 0, 0) / 1e6 or media.stated_seconds
    except InputError:
        return None


class _Reading(NamedTuple):
    """A task under way. The first of its `pieces` has been read already."""

    task: _Task
    decoder: Decoder
    pieces: Iterator[_Unencoded]


def _job(store: Store, loader: Loader, tasks: list[_Task]) -> _Outcome:
    total = _Outcome()
    for run in _read_ahead(tasks, total.failures):
        for outcome in shared_map(partial(_encode_source, store, loader.load(), total.failures), run):
            total.shards += outcome.shards
            total.pieces |= outcome.pieces
            total.endings |= outcome.endings
    if total.pieces or total.endings:
        total.shards.append(write_shard(store, total.pieces, total.endings))
    return _Outcome(total.shards, failures=total.failures)


@contextmanager
def _noting(failures: dict[str, str], task: _Task) -> Iterator[None]:
    """A failure is not stored, so the next run tries again."""
    try:
        yield
    except InputError as error:
        failures[task.name] = str(error).removeprefix(f"{task.source.path.name}: ")


def _read_ahead(tasks: Iterable[_Task], failures: dict[str, str]) -> Iterator[list[_Reading]]:
    """Runs of tasks whose first pieces have been read.

    Short files go a tenth faster in runs, in which each network keeps its weights in the cache.
    """
    run, samples = [], 0
    for task in tasks:
        decoder = Decoder(task.source.path, task.source.channel)
        blocks = prefetched(_interruptible(decoder), _BLOCKS_AHEAD)
        pieces = _pieces(speech_windows(blocks, task.source.id, task.source.spans))
        with _noting(failures, task):
            first = list(islice(pieces, 1))
            samples += sum(len(window.samples) for piece in first for window in piece.windows)
            run.append(_Reading(task, decoder, chain(first, pieces)))
        if samples >= _READ_AHEAD_SECONDS * RATE:
            yield run
            run, samples = [], 0
    yield run


def _encode_source(
    store: Store, front_end: FrontEnd, failures: dict[str, str], reading: _Reading
) -> _Outcome:
    outcome, (task, decoder, unencoded) = _Outcome(), reading

    def encode_piece(piece: _Unencoded) -> None:
        if piece.part not in task.stored_parts:
            packed = Packed.of(list(shared_map(front_end.encode, piece.windows)))
            _refuse_if_changed(task)
            pieces = {packed.listing(task.name, piece.part): packed}
            if piece.is_last:
                outcome.pieces = pieces
            else:
                outcome.shards.append(write_shard(store, pieces, {}))
        worked(piece.seconds)

    with _noting(failures, task):
        parts = sum(1 for _ in shared_map(encode_piece, unencoded))
        if not task.has_ending:
            outcome.endings = {task.name: Ending(parts, decoder.seconds, decoder.damage)}
        return outcome
    return _Outcome()


def _interruptible(blocks: Iterable[Samples]) -> Iterator[Samples]:
    for block in blocks:
        worked()
        yield block


def _pieces(windows: Iterable[Window]) -> Iterator[_Unencoded]:
    piece, samples, tick = _Unencoded(0), 0, 0
    for window in windows:
        if piece.windows and samples + len(window.samples) > PIECE_SECONDS * RATE:
            yield piece
            piece, samples = _Unencoded(piece.part + 1), 0
        piece.windows.append(window)
        samples += len(window.samples)
        end = window.regions[-1][1]
        piece.seconds, tick = piece.seconds + (end - tick) / TICKS_PER_SECOND, end
    if piece.windows:
        piece.is_last = True
        yield piece


def _refuse_if_changed(task: _Task) -> None:
    """Frames are stored under the file's digest, so they must come from the bytes that gave it."""
    try:
        is_same = Signature.of(task.source.path) == task.signature
    except OSError:
        is_same = False
    if not is_same:
        raise InputError("the file changed while it was being read")
