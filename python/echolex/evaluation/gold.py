"""Gold words and phones: ZeroSpeech alignment files, CTM files and TextGrids."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from echolex.arguments import StrPath
from echolex.errors import InputError
from echolex.evaluation.labelled import NOISE, SILENCE, Labelled, numbered
from echolex.formats.tables import fold, parse_number, parse_span, read_lines, read_text, some
from echolex.formats.textgrid import read_textgrid
from echolex.formats.tiers import Label
from echolex.formats.zerospeech import decode_id

Level = Literal["words", "phones"]

# What aligners call silence and noise in CTM files and TextGrids. Among words, `sil` may well be one.
_SILENCES = dict.fromkeys(["", "<eps>", "<sil>"], SILENCE)
_ALIASES = {"words": _SILENCES, "phones": _SILENCES | {"sil": SILENCE, "sp": SILENCE, "spn": NOISE}}

# Kaldi marks a phone's place in its word with one of these.
_POSITION_MARKS = ("_B", "_I", "_E", "_S")

_ROW = np.dtype([("recording", object), ("start", float), ("end", float), ("label", object)])


def read_gold(path: StrPath, level: Level, tier: str | None = None) -> Labelled:
    """The labels in a ZeroSpeech alignment, a `.ctm` file, a TextGrid or a folder of TextGrids, in order.

    Silence is kept among phones, as `SILENCE`, and dropped from words.
    """
    path = Path(path)
    if path.is_dir() or _is_textgrid(path):
        gold = _read_textgrids(path, level, tier)
    elif path.suffix.lower() == ".ctm":
        gold = _read_ctm(path, level)
    else:
        gold = _read_zerospeech(path)
    gold = (gold[~gold.has(SILENCE)] if level == "words" else gold).in_order()
    if not len(gold):
        raise InputError(f"{path}: holds no {level}")
    if level == "phones":
        _check_sequence(gold, path)
    return gold


def _check_sequence(phones: Labelled, path: Path) -> None:
    """Rounding can make neighbours overlap a little. Phones from two speakers at once spell nothing."""
    middle = (phones.start + phones.end) / 2
    clashes = np.flatnonzero((np.diff(phones.recording) == 0) & (middle[1:] < phones.end[:-1])) + 1
    if len(clashes):
        recording = list(phones.recordings)[phones.recording[clashes[0]]]
        raise InputError(f"{path}: two phones overlap in {recording} at {phones.start[clashes[0]]} s")


def _read_zerospeech(path: Path) -> Labelled:
    rows = _read_clean(path)
    if rows is None:
        lines = _fields(path, ("recording", "start", "end", "label"))
        rows = np.array([(f[0], *parse_span(f[1], f[2], place), f[3]) for place, f in lines], _ROW)
    return _labelled(rows, decode_id, str)


def _read_clean(path: Path) -> NDArray[np.void] | None:
    """The rows of a file with nothing unusual in it, which NumPy reads five times as fast."""
    text = read_text(path)
    if not text or text.isspace() or "#" in text or ";;" in text:
        return None
    try:
        rows = np.loadtxt(text.split("\n"), _ROW, comments=None, ndmin=1)
    except ValueError:
        return None
    return (
        rows
        if ((rows["start"] >= 0) & (rows["start"] < rows["end"]) & (rows["end"] < np.inf)).all()
        else None
    )


def _read_ctm(path: Path, level: Level) -> Labelled:
    rows = []
    for place, fields in _fields(path, ("recording", "channel", "start", "duration", "label"), optional=1):
        recording, _, start, duration, label = fields[:5]
        time = parse_number(start, place)
        end = round(time + parse_number(duration, place), 9)
        if not 0 <= time < end < np.inf:
            raise InputError(f"{place}: {duration} s from {start} is not a stretch of time")
        rows.append((recording, time, end, label))

    def spell(label: str) -> str:
        label = label[:-2] if level == "phones" and label.endswith(_POSITION_MARKS) else label
        return _ALIASES[level].get(label, label)

    return _labelled(np.array(rows, _ROW), decode_id, spell)


def _fields(path: Path, names: Sequence[str], optional: int = 0) -> Iterator[tuple[str, list[str]]]:
    """The place and fields of each line but comments and headers. Between tabs, a field may hold spaces."""
    for place, line in read_lines(path):
        fields = line.split()
        if len(fields) != len(names) and "\t" in line:
            fields = [field.strip() for field in line.split("\t")]
        if line.startswith(("#", ";;")) or "start" in map(str.lower, fields[1 : len(names) - 1]):
            continue
        if not len(names) <= len(fields) <= len(names) + optional:
            raise InputError(f"{place}: expected {' '.join(names)!r}, not {line[:80]!r}")
        yield place, fields


def _is_textgrid(path: Path) -> bool:
    return path.suffix.lower() == ".textgrid" and not path.name.startswith("._")


def _read_textgrids(path: Path, level: Level, tier: str | None) -> Labelled:
    files = sorted(filter(_is_textgrid, path.rglob("*"))) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path}: holds no TextGrid")
    stems = Counter(file.stem for file in files)
    rows = []
    for file in files:
        recording = file.stem if stems[file.stem] == 1 else file.relative_to(path).with_suffix("").as_posix()
        rows += [(recording, *label) for label in _tier(file, level, tier) if label.start < label.end]

    def spell(text: str) -> str:
        label = " ".join(text.split())
        return _ALIASES[level].get(label, label)

    return _labelled(np.array(rows, _ROW), str, spell)


def _tier(file: Path, level: Level, name: str | None) -> list[Label]:
    """The tier with this name. With no name, the one called `words` or `Ana - word`, or the only one."""
    tiers = read_textgrid(file).interval_tiers()
    if name is None:
        chosen = [tier for tier in tiers if fold(tier.name).endswith((level, level[:-1]))] or tiers
    else:
        chosen = [tier for tier in tiers if fold(tier.name) == fold(name)]
    if len(chosen) != 1:
        names = some((repr(tier.name) for tier in tiers), 20) or "none"
        raise InputError(
            f"{file}: name the one tier that has the {level} (--{level[:-1]}-tier). Tiers: {names}"
        )
    return chosen[0].labels


def _labelled(
    rows: NDArray[np.void], identify: Callable[[str], str], spell: Callable[[str], str]
) -> Labelled:
    recordings, recording = numbered(rows["recording"].tolist(), identify)
    labels, label = numbered(rows["label"].tolist(), spell)
    return Labelled(recordings, labels, recording, rows["start"], rows["end"], label)
