"""`echolex.export`: a workspace's terms, or a table of terms or hits, as files for other programs."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from echolex.arguments import StrPath
from echolex.audio.folders import absolute, is_file, tails_under, walk
from echolex.errors import InputError
from echolex.formats.annotations import labels_of
from echolex.formats.companions import Companions, is_annotation
from echolex.formats.destination import exporting_into, is_exported
from echolex.formats.exports import WRITERS
from echolex.formats.findings import AudioFile, Findings, Group, Kind, group_hits
from echolex.formats.ledger import read_ledger
from echolex.formats.lift import Languages
from echolex.formats.naming import Transcript
from echolex.formats.tables import NoHeaderError, read_hits
from echolex.results import Hit
from echolex.workspace.workspace import Workspace
from echolex.workspace.workspace import open as open_workspace


@dataclass(frozen=True)
class Exported:
    """The files that an export wrote, and warnings for the user."""

    files: list[Path]
    notes: list[str]


def export(
    source: Workspace | StrPath,
    out: StrPath,
    *,
    to: str,
    hits: Iterable[Hit] | None = None,
    checked: bool = False,
    min_confidence: float | None = None,
    min_count: int | None = None,
    max_count: int | None = None,
    top: int | None = None,
    names: str | None = None,
    annotations: StrPath | Iterable[StrPath] = (),
    language: str = Languages.name,
    gloss_language: str = Languages.gloss,
    audio: StrPath | None = None,
) -> Exported:
    """Writes terms or hits into the folder `out`, as eaf, textgrid, audacity, clips, csv, lift or zrtools.

    `source` is a workspace, or a table of terms or hits. With a workspace, `hits` go in place of its terms.
    All are written unless limited: to scores of `min_confidence` or more, to terms or queries with
    `min_count` occurrences left, to the `max_count` best of each, or to the `top` terms or hits per query.

    A workspace's terms are as its listeners left them: named, merged and split, and without what they hid
    or rejected. `checked` keeps only what they accepted. LIFT tags names and glosses with the two languages.

    An EAF or TextGrid that goes with a recording is copied with tiers added. It is sought beside the
    recording and in `annotations`. `names` is a tier in those files whose labels suggest names for terms.
    `audio` is the folder that the recordings have moved to.
    """
    if to.lower() not in WRITERS:
        raise InputError(f"cannot export to {to!r}. The formats are {', '.join(WRITERS)}")
    for name, count in (("min_count", min_count), ("max_count", max_count), ("top", top)):
        if count is not None and count < 1:
            raise InputError(f"{name} must be at least 1, not {count}")
    if min_confidence is not None and math.isnan(min_confidence):
        raise InputError("min_confidence must be a number")
    out, languages = absolute(out), Languages(language, gloss_language)
    if isinstance(source, Workspace):
        findings, copies = _from_workspace(source, hits)
    elif Path(source).is_file() and hits is None:
        findings, copies = _from_table(Path(source), audio), {}
    else:
        with open_workspace(source, audio=audio) as workspace:
            findings, copies = _from_workspace(workspace, hits)
    if checked:
        groups = [
            replace(group, occurrences=group.occurrences[: group.accepted]) for group in findings.groups
        ]
        findings = replace(findings, groups=groups)
    findings = _with_annotations(replace(findings, languages=languages), copies, annotations, out)
    if names is not None:
        findings = _with_names(findings, names)
    return write(findings.filtered(min_confidence, min_count, max_count, top), out, to.lower())


def write(findings: Findings, out: Path, to: str) -> Exported:
    with exporting_into(out, f"{findings.kind} as {to}") as destination:
        if findings.groups:
            WRITERS[to](findings, destination)
        else:
            destination.notes.append(f"there are no {findings.kind} to export, or none that pass the limits")
    return Exported(destination.files, destination.notes)


def _from_workspace(workspace: Workspace, hits: Iterable[Hit] | None) -> tuple[Findings, dict[Path, str]]:
    """Also, for each duplicate whose findings are listed only under its original, that original's id."""
    used = [recording for recording in workspace.recordings if recording.status != "skipped"]
    recordings = {one.id: AudioFile(one.path, one.channel, one.seconds) for one in used}
    if hits is None:
        copies = {one.path: one.original for one in used if one.original and one.channel is None}
        return Findings("terms", _reviewed_groups(workspace), recordings), copies
    groups = group_hits(hits)
    if foreign := {one.recording for group in groups for one in group.occurrences} - recordings.keys():
        raise InputError(f"{workspace.path}: has no recording called {min(foreign)}")
    return Findings("hits", groups, recordings), {}


def _reviewed_groups(workspace: Workspace) -> list[Group]:
    """An accepted occurrence scores 1, so no limit on confidence overrules a listener."""
    terms, worked_on = workspace.review.terms, workspace.review.now().terms
    if not terms:
        _ = workspace.terms  # A workspace that was only indexed is told how to get some.
    groups = []
    for term in terms:
        if not term.hidden:
            count, guid = len(term.accepted), term.id if term.id in worked_on else None
            occurrences = (*(replace(one, score=1.0) for one in term.accepted), *term.occurrences[count:])
            groups.append(Group(str(term.number), occurrences, term.name, term.gloss, count, guid))
    return groups


def _from_table(table: Path, audio: StrPath | None) -> Findings:
    if audio is not None and not Path(audio).is_dir():
        raise InputError(f"{audio}: no such folder")
    kind: Kind
    try:
        kind, (rows, paths) = "hits", read_hits(table)
    except NoHeaderError as no_hits:
        try:
            kind, (rows, paths) = "terms", read_hits(table, "term")
        except NoHeaderError:
            raise no_hits from None
    recordings = {row.recording: AudioFile(None) for row in rows}
    for recording, path in paths.items():
        places = [*(tails_under(Path(audio), path) if audio else ()), table.parent / path, path]
        path = absolute(next(filter(is_file, places), table.parent / path))
        whole, _, channel = recording.rpartition("-ch")
        is_channel = (
            channel.isdecimal() and len(channel) < 5 and whole.rpartition("/")[2] in (path.stem, path.name)
        )
        recordings[recording] = AudioFile(path, int(channel) if is_channel else None)
    return Findings(kind, group_hits(rows), recordings)


def _with_annotations(
    findings: Findings, copies: dict[Path, str], places: StrPath | Iterable[StrPath], out: Path
) -> Findings:
    elsewhere = []
    for place in map(absolute, [places] if isinstance(places, str | PathLike) else places):
        files = list(filter(is_annotation, walk(place, []) if place.is_dir() else [place] * place.exists()))
        if not files:
            raise InputError(f"{place}: no EAF or TextGrid file is here")
        elsewhere += files
    paths = {recording: audio.path for recording, audio in findings.recordings.items() if audio.path}
    ledger = read_ledger(out)
    pairs = {
        path: [pair for pair in own if not is_exported(pair.annotation, out, ledger)]
        for path, own in Companions(paths.values()).annotations(elsewhere).items()
    }
    annotations = {recording: list(pairs.get(path, ())) for recording, path in paths.items()}
    for path, original in copies.items():
        annotations[original] += pairs.get(path, ())
    return replace(findings, annotations=annotations)


def _with_names(findings: Findings, tier: str) -> Findings:
    if findings.kind == "hits":
        raise InputError("names are suggested for terms. Hits have the name of their query")
    labels = {recording: labels_of(pairs, tier) for recording, pairs in findings.annotations.items()}
    if not any(labels.values()):
        raise InputError(f"no EAF or TextGrid that goes with a recording has labels on a tier {tier!r}")
    transcript = Transcript(labels)
    guesses = ((group, not group.name and transcript.suggest(group.occurrences)) for group in findings.groups)
    return replace(
        findings, groups=[replace(group, name=f"{name}?") if name else group for group, name in guesses]
    )
