"""One function for each format that findings can be exported in."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from echolex.audio.clips import wav_clips
from echolex.audio.decode import RATE, Decoder
from echolex.errors import InputError
from echolex.formats import audacity, eaf, lift, textgrid
from echolex.formats.companions import is_eaf
from echolex.formats.destination import Destination, safe_name
from echolex.formats.findings import AudioFile, Findings
from echolex.formats.tables import HIT_COLUMNS, place_cells, some, write_table
from echolex.formats.tiers import Label, Tier, shifted
from echolex.formats.xml_files import write_xml
from echolex.formats.zrtools import write_zrtools
from echolex.results import Interval, Term

_MOVED = "If the audio has moved, give its new folder with --audio"
_NOT_IN_URL = re.compile(r"[^\w-]+", re.ASCII)


@dataclass
class _Document:
    """An annotation file to write: a copy of `original` or a new one, with the labels of some recordings."""

    name: list[str]
    audio: AudioFile
    original: Path | None
    labels: dict[str, list[Label]] = field(default_factory=dict)

    def tiers(self, kind: str) -> Iterator[Tier]:
        for recording, labels in self.labels.items():
            yield Tier(f"echolex {kind}" + (f" ({recording})" if len(self.labels) > 1 else ""), labels)


def _documents(findings: Findings, *, as_eaf: bool) -> list[_Document]:
    """The channels of one file share a document, and so do all the media that one EAF file links."""
    documents: dict[object, _Document] = {}
    names = _file_names(findings)
    for recording, labels in findings.labels().items():
        audio, name = findings.recordings[recording], names[recording]
        pairs = [
            pair for pair in findings.annotations.get(recording, ()) if is_eaf(pair.annotation) == as_eaf
        ]
        for annotation, _, origin in pairs:
            copy = documents.setdefault(
                annotation, _Document([*name[:-1], annotation.stem], audio, annotation)
            )
            copy.labels[recording] = shifted(labels, -origin)
        if not pairs:
            if audio.channel:
                name = [*name[:-1], name[-1].removesuffix(f"-ch{audio.channel}")]
            key = (audio.path, *name)
            documents.setdefault(key, _Document(name, audio, None)).labels[recording] = labels
    return list(documents.values())


def _file_names(findings: Findings) -> dict[str, list[str]]:
    """Each recording's folders and name. An id that is a path loses its suffix, if it stays unique."""
    bare = {}
    for recording, audio in findings.recordings.items():
        is_path = audio.path is not None and recording != audio.path.stem
        bare[recording] = recording.removesuffix(audio.path.suffix) if audio.path and is_path else recording
    counts = Counter(bare.values())
    return {
        recording: (name if counts[name] == 1 else recording).split("/") for recording, name in bare.items()
    }


def to_eaf(findings: Findings, destination: Destination) -> None:
    for document in _documents(findings, as_eaf=True):
        draft = destination.claim(*document.name, suffix=".eaf")
        folder, root = destination.final(draft).parent, None
        if document.original:
            try:
                root = eaf.read_eaf(document.original)
                eaf.keep_links(root, document.original.parent, folder)
            except (InputError, OSError) as error:
                destination.notes.append(f"{error}. {draft.name} has only the new tiers")
        if root is None:
            root = eaf.new_eaf(document.audio.path, folder)
        for tier in document.tiers(findings.kind):
            eaf.add_tier(root, tier)
            if early := sum(label.end <= 0 for label in tier.labels):
                destination.notes.append(f"{draft.name}: left out {early} that end before its time origin")
        write_xml(draft, root)


def to_textgrid(findings: Findings, destination: Destination) -> None:
    unmeasured = []
    for document in _documents(findings, as_eaf=False):
        draft, grid = destination.claim(*document.name, suffix=".TextGrid"), None
        if document.original:
            try:
                grid = textgrid.read_textgrid(document.original)
            except (InputError, OSError) as error:
                destination.notes.append(f"{error}. {draft.name} has only the new tiers")
        if grid is None:
            seconds = document.audio.seconds or _measure(document.audio.path)
            unmeasured += [] if seconds else [draft.name]
            last = max(label.end for labels in document.labels.values() for label in labels)
            grid = textgrid.TextGrid(0.0, seconds or last)
        for tier in document.tiers(findings.kind):
            grid.add(tier)
        textgrid.write_textgrid(draft, grid)
    if unmeasured:
        destination.notes.append(
            f"{some(unmeasured)}: no audio to measure, so ended at the last label. {_MOVED}"
        )


def _measure(path: Path | None) -> float | None:
    """A file's length, by decoding it, since headers cannot be trusted."""
    try:
        return sum(map(len, Decoder(path))) / RATE if path else None
    except InputError:
        return None


def to_audacity(findings: Findings, destination: Destination) -> None:
    names = _file_names(findings)
    for recording, labels in findings.labels().items():
        audacity.write_labels(destination.claim(*names[recording], suffix=".txt"), labels)


def to_clips(findings: Findings, destination: Destination) -> None:
    """Folders and files are numbered so that they sort best first."""
    wanted = {}
    digits = max(len(group.key) for group in findings.groups)
    for group in findings.groups:
        name = f"term-{group.key.zfill(digits)}" if findings.kind == "terms" else group.key
        folder = destination.claim(f"{name} {group.name.removesuffix('?')}".strip())
        folder.mkdir()
        for rank, one in enumerate(group.occurrences, 1):
            stem = safe_name(f"{rank:0{len(str(len(group.occurrences)))}}_{one.recording}")
            wanted[folder / f"{stem}_{one.start:.2f}s.wav"] = one
    _write_clips(wanted, findings, destination)


def to_lift(findings: Findings, destination: Destination) -> None:
    """An entry for each term with a label or an accepted occurrence. Its clips are those, or its best."""
    headwords, wanted = [], {}
    for group in findings.groups:
        if findings.kind == "hits" or group.name or group.gloss or group.accepted:
            clips = []
            for one in group.occurrences[: group.accepted or 1]:
                # All of a project's clips share one folder in FieldWorks, and the name has to pass as a URL.
                stem = _NOT_IN_URL.sub("_", one.recording)[-100:]
                path = destination.claim(
                    lift.CLIP_FOLDER, f"{stem}_{one.start:.2f}-{one.end:.2f}", suffix=".wav"
                )
                wanted[path] = one
                clips.append(lift.Pronunciation(path.name, f"{one.recording}, {one.start:.2f} s"))
            headwords.append(
                lift.Headword(group.name or findings.title(group), group.gloss, group.guid, clips)
            )
    if not headwords:
        raise InputError("LIFT takes the terms that have been named or checked, in `echolex serve`. None has")
    _write_clips(wanted, findings, destination)
    made = {path.name for path in wanted if path.exists()}
    headwords = [
        word._replace(clips=[clip for clip in word.clips if clip.file in made]) for word in headwords
    ]
    lift.write_lift(destination.claim(findings.kind, suffix=".lift"), headwords, findings.languages)


def _write_clips(places: Mapping[Path, Interval], findings: Findings, destination: Destination) -> None:
    """Each recording is opened once."""
    wanted, faults = defaultdict(list), []
    for path, one in places.items():
        wanted[one.recording].append(((one.start, one.end), path))
    for recording, clips in wanted.items():
        audio = findings.recordings[recording]
        spans, paths = zip(*sorted(clips), strict=True)
        try:
            if audio.path is None:
                raise InputError(f"{recording}: the table gives no path")
            for path, data in zip(paths, wav_clips(audio.path, spans, audio.channel, rate=None), strict=True):
                path.write_bytes(data)
        except InputError as error:
            faults.append(str(error))
    if faults:
        message = f"no clips from {some(faults)}. {_MOVED}"
        if len(faults) == len(wanted):
            raise InputError(message)
        destination.notes.append(message)


def to_csv(findings: Findings, destination: Destination) -> None:
    paths = {recording: audio.path for recording, audio in findings.recordings.items() if audio.path}
    rows = (
        (group.key, *place_cells(one, paths), group.name, group.gloss, "yes" if rank < group.accepted else "")
        for group in findings.groups
        for rank, one in enumerate(group.occurrences)
    )
    columns = ("term" if findings.kind == "terms" else "query", *HIT_COLUMNS[1:], "name", "gloss", "accepted")
    write_table(destination.claim(findings.kind, suffix=".csv"), columns, rows)


def to_zrtools(findings: Findings, destination: Destination) -> None:
    terms = [Term(number, group.occurrences) for number, group in enumerate(findings.groups, 1)]
    write_zrtools(destination.draft, terms, findings.recordings)


WRITERS: dict[str, Callable[[Findings, Destination], None]] = {
    "eaf": to_eaf,
    "textgrid": to_textgrid,
    "audacity": to_audacity,
    "clips": to_clips,
    "csv": to_csv,
    "lift": to_lift,
    "zrtools": to_zrtools,
}
