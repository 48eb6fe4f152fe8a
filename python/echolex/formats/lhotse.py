"""Lhotse manifests of recordings, supervisions and cuts, as JSON or JSON lines, gzipped or not."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from echolex.errors import InputError
from echolex.formats.entries import Entry, NotManifestError, file_entry
from echolex.formats.tables import fold, read_text

_NOT_SPACE = re.compile(r"\S")
# Any other transform, such as a change of speed, leaves times that are not those of the user's file.
_KEEP_TIME = {"Resample", "Volume", "LoudnessNormalization", "ReverbWithImpulseResponse", "DereverbWPE"}


def is_lhotse(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith((".json", ".jsonl"))


@dataclass(frozen=True)
class _Stretch:
    """A supervision or a cut, in its recording's time."""

    channels: list[int]
    start: float
    end: float
    speaker: str | None


@dataclass
class Lhotse:
    """Collects manifests in any order, since supervisions and their recordings are in different files."""

    _recordings: dict[str, tuple[str, Path, Any]] = field(default_factory=dict)
    _stretches: dict[str, list[_Stretch]] = field(default_factory=dict)
    _first_mention: dict[str, tuple[str, Path]] = field(default_factory=dict)

    def read(self, path: Path) -> None:
        count = 0
        for count, (place, item) in enumerate(_items(path), 1):
            if not (
                isinstance(item, dict) and item.keys() & {"sources", "recording_id", "recording", "tracks"}
            ):
                error = NotManifestError if count == 1 else InputError
                raise error(f"{place}: not a Lhotse recording, supervision, or cut with a recording")
            with _understanding(place):
                self._add(item, place, path)
        if not count:
            raise NotManifestError(f"{path}: lists no recordings")

    def _add(self, item: dict[str, Any], place: str, path: Path) -> None:
        if "sources" in item:
            known = self._recordings.setdefault(str(item["id"]), (place, path, item))
            if known[2]["sources"] != item["sources"]:
                raise InputError(f"{place}: {item['id']} is listed twice, with different audio")
        elif "tracks" in item:  # A mixture exists only in Lhotse. Its parts are real recordings.
            for track in item["tracks"]:
                if "recording" in track["cut"]:
                    self._add(track["cut"], place, path)
        elif "recording" in item:
            self._add(item["recording"], place, path)
            cut = _stretch(item)
            inner = [_stretch(supervision, cut) for supervision in item.get("supervisions", [])]
            self._stretches.setdefault(str(item["recording"]["id"]), []).extend(inner or [cut])
        else:
            self._first_mention.setdefault(name := str(item["recording_id"]), (place, path))
            self._stretches.setdefault(name, []).append(_stretch(item))

    def entries(self) -> Iterator[Entry]:
        """An entry for each file, or for each of its channels if the supervisions keep them apart."""
        for name, (place, path) in self._first_mention.items():
            partner = path.with_name(path.name.replace("supervisions", "recordings"))
            if name not in self._recordings and partner != path and partner.is_file():
                self.read(partner)
            if name not in self._recordings:
                raise InputError(f"{place}: no recording is called {name}. Give the recordings manifest too")
        for name, (place, path, recording) in self._recordings.items():
            with _understanding(place):
                parts = [
                    part
                    for source in recording["sources"]
                    for part in _parts(source, self._stretches.get(name), path)
                ]
                changes = [t["name"] for t in recording.get("transforms", []) if t["name"] not in _KEEP_TIME]
            if not parts:
                yield Entry(path, name, fault="no supervision or cut covers it")
            for number, entry in parts:
                entry.id = name if len(parts) == 1 else f"{name}-ch{number + 1}"
                if changes:
                    entry.fault = f"an augmented copy ({changes[0]})"
                elif self._first_mention and not entry.spans:
                    entry.fault = "no supervision or cut covers it"
                yield entry


def _stretch(item: dict[str, Any], cut: _Stretch | None = None) -> _Stretch:
    """A supervision inside a cut counts its time from the cut's start, and may stick out of it."""
    start, duration = float(item["start"]), float(item["duration"])
    if not (math.isfinite(start) and 0 <= duration < math.inf):
        raise ValueError(f"{start} and {duration} are not a start and a duration")
    low, high = (cut.start, cut.end) if cut else (0.0, math.inf)
    channel = item.get("channel", cut.channels if cut else 0)
    channels = [int(number) for number in (channel if isinstance(channel, list) else [channel])]
    speaker = str(item["speaker"]) if "speaker" in item else None
    return _Stretch(channels, low + max(start, 0), min(low + start + duration, high), speaker)


def _parts(
    source: dict[str, Any], stretches: Sequence[_Stretch] | None, path: Path
) -> Iterator[tuple[int, Entry]]:
    """The entries for one audio source, each after Lhotse's number for its first channel."""
    channels = [int(number) for number in source["channels"]]
    heard = [stretch for stretch in stretches or [] if set(stretch.channels) & set(channels)]
    apart = len(channels) > 1 and bool(heard) and all(len(stretch.channels) == 1 for stretch in heard)
    for index, number in enumerate(channels if apart else channels[:1]):
        own = [stretch for stretch in heard if not apart or stretch.channels == [number]]
        if own or stretches is None:
            entry = _entry(fold(source["type"]), source["source"], path)
            entry.channel = index + 1 if apart else None
            entry.spans = [(stretch.start, stretch.end) for stretch in own]
            entry.speakers = {stretch.speaker for stretch in own if stretch.speaker}
            yield number, entry


def _entry(kind: str, source: str, path: Path) -> Entry:
    if kind == "command":
        return Entry(path, command=source.strip())
    if kind in ("file", "url"):
        return file_entry(source, path)
    return Entry(path, fault=f"its source is of type {kind}, not a file")


@contextmanager
def _understanding(place: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{place}: the field {error} is missing or null") from error
    except (AttributeError, OverflowError, TypeError, ValueError) as error:
        raise InputError(f"{place}: a field has the wrong kind of value: {error}") from error


def _without_nulls(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value for name, value in fields if value is not None}


def _items(path: Path) -> Iterator[tuple[str, Any]]:
    """Each JSON value in a file after its place, with lists opened up."""
    text, decoder = read_text(path), json.JSONDecoder(object_pairs_hook=_without_nulls)
    start, end, line = 0, 0, 1
    while found := _NOT_SPACE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except (RecursionError, ValueError) as error:
            raise InputError(f"{path}: not JSON: {error}") from error
        if isinstance(value, list):
            yield from ((f"{path}, item {number}", item) for number, item in enumerate(value, 1))
        else:
            yield f"{path}, line {line}", value
