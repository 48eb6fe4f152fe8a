"""The files of ZRTools: its list of matches, and its three files of terms. Times count 10 ms frames."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from echolex.arguments import StrPath
from echolex.errors import InputError
from echolex.formats.tables import parse_number, parse_span, read_lines
from echolex.formats.zerospeech import decode_id, encode_id
from echolex.results import Term

FILES = ("master_graph.nodes", "master_graph.dedups", "master_graph.feats")

_FRAMES_PER_SECOND = 100


def read_master_match(path: StrPath) -> tuple[NDArray[np.float64], NDArray[np.float64], list[str]]:
    """Each match's two rows of `recording start end`, its similarity, and the recordings' ids by number.

    A line `fileA fileB` heads that pair's matches, which are lines of `xA xB yA yB score rho`.
    """
    numbers: dict[str, int] = {}
    pair, intervals, similarities = [], [], []
    for place, line in read_lines(path):
        fields = line.split()
        if len(fields) == 2:
            pair = [numbers.setdefault(decode_id(field), len(numbers)) for field in fields]
            continue
        if not pair:
            raise InputError(f"{place}: a master_match starts with two file names, not {line[:80]!r}")
        if len(fields) != 6:
            raise InputError(f"{place}: expected 'fileA fileB' or 'xA xB yA yB score rho', not {line[:80]!r}")
        similarity = parse_number(fields[4], place)
        if not 0 <= similarity <= 1:
            raise InputError(f"{place}: a score lies between 0 and 1, not at {fields[4]}")
        intervals.append((pair[0], *parse_span(fields[0], fields[1], place)))
        intervals.append((pair[1], *parse_span(fields[2], fields[3], place)))
        similarities.append(similarity)
    rows = np.reshape(intervals, (-1, 2, 3)) / (1, _FRAMES_PER_SECOND, _FRAMES_PER_SECOND)
    return rows, np.array(similarities), list(numbers)


def write_zrtools(folder: Path, terms: Sequence[Term], recordings: Iterable[str]) -> None:
    """Writes `FILES`: the occurrences, each term's occurrences by line number, and each recording's terms.

    A term is known by its line in `.dedups`. ZRTools' `rho` has no counterpart here and is written as 0.
    """
    bags: dict[str, Counter[int]] = {recording: Counter() for recording in sorted(recordings)}
    indices = {recording: index for index, recording in enumerate(bags, 1)}
    nodes, dedups, node_numbers = [], [], count(1)
    for line, term in enumerate(terms, 1):
        dedups.append(" ".join(map(str, islice(node_numbers, len(term.occurrences)))))
        for occurrence in term.occurrences:
            recording = occurrence.recording
            start, end = (round(time * _FRAMES_PER_SECOND) for time in (occurrence.start, occurrence.end))
            nodes.append(
                f"{encode_id(recording)}\t{start}\t{end}\t{occurrence.score:.6f}\t0\t{indices[recording]}"
            )
            bags[recording][line] += 1
    feats = [
        " ".join([encode_id(recording), *(f"{term}:{times}" for term, times in bag.items())])
        for recording, bag in bags.items()
    ]
    for name, lines in zip(FILES, (nodes, dedups, feats), strict=True):
        text = "".join(f"{line}\n" for line in lines)
        (folder / name).write_text(text, encoding="utf-8", errors="backslashreplace", newline="")
