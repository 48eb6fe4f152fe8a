"""Gold labels with their times, as arrays."""

import logging
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from echolex.errors import InputError
from echolex.formats.tables import some

SILENCE = "SIL"
NOISE = "SPN"

_log = logging.getLogger(__name__)


def composed(text: str) -> str:
    """One spelling for an accented letter, however it was typed or the file system stored it."""
    return unicodedata.normalize("NFC", text)


def numbered(texts: Sequence[str], clean: Callable[[str], str]) -> tuple[dict[str, int], NDArray[np.intp]]:
    """A number for each distinct text, once cleaned, and the number of each of `texts`."""
    numbers: dict[str, int] = {}
    raw = {text: numbers.setdefault(composed(clean(text)), len(numbers)) for text in dict.fromkeys(texts)}
    return numbers, np.fromiter(map(raw.__getitem__, texts), np.intp, len(texts))


def moments(recording: NDArray[np.integer], seconds: NDArray[np.float64]) -> NDArray[np.complex128]:
    """Keys that sort by recording and then by time, because that is how NumPy orders complex numbers."""
    return recording + 1j * seconds


def classify(*columns: NDArray[np.number]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first row with each distinct set of values, in sorted order, and each row's place in that list.

    This is `np.unique` along an axis, at a tenth of the cost.
    """
    order = np.lexsort(columns[::-1])
    is_new = np.ones(len(order), bool)
    is_new[1:] = np.any([np.diff(column[order]) != 0 for column in columns], axis=0)
    kinds = np.empty_like(order)
    kinds[order] = is_new.cumsum() - 1
    return order[is_new], kinds


@dataclass(frozen=True)
class Labelled:
    """Labelled intervals. The two dictionaries give the numbers that `recording` and `label` hold."""

    recordings: dict[str, int]
    labels: dict[str, int]
    recording: NDArray[np.intp]
    start: NDArray[np.float64]
    end: NDArray[np.float64]
    label: NDArray[np.intp]

    def __len__(self) -> int:
        return len(self.label)

    def __getitem__(self, rows: NDArray[np.intp] | NDArray[np.bool_]) -> Self:
        return replace(
            self,
            recording=self.recording[rows],
            start=self.start[rows],
            end=self.end[rows],
            label=self.label[rows],
        )

    def in_order(self) -> Self:
        """Sorted by recording and time, and with a row that was given twice kept once."""
        return self[classify(self.recording, self.start, self.end, self.label)[0]]

    def only(self, names: Sequence[str]) -> Self:
        """The rows of these recordings, which are numbered and sorted in the order given."""
        recordings = {name: number for number, name in enumerate(names)}
        recording = np.array([recordings.get(name, -1) for name in self.recordings], np.intp)[self.recording]
        order = np.argsort(recording, kind="stable")
        return replace(self, recordings=recordings, recording=recording)[order[recording[order] >= 0]]

    def name_of(self, recording: str) -> str:
        """What a recording is called here. One whose id is a path may have lost its suffix to a TextGrid."""
        name = composed(recording)
        return name if name in self.recordings or "/" not in name else name.rsplit(".", 1)[0]

    def check_has(self, recordings: Collection[str], source: object, outcome: str = "are left out") -> None:
        """Warns of the recordings that this gold, from `source`, lacks. To lack them all is an error."""
        unknown = sorted(name for name in recordings if self.name_of(name) not in self.recordings)
        if unknown and len(unknown) == len(recordings):
            known = some(self.recordings)
            raise InputError(f"{source}: has none of the recordings to score ({some(unknown)}), but {known}")
        if unknown:
            _log.warning("%s: the recordings that it lacks %s: %s", source, outcome, some(unknown, 100))

    def has(self, label: str) -> NDArray[np.bool_]:
        return self.label == self.labels.get(label, -1)

    def touching(self, other: "Labelled") -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """For each row of `other`, the range of rows here from the first to the last that overlaps it."""
        starts, latest_ends = self._keys
        first = np.searchsorted(latest_ends, moments(other.recording, other.start), side="right")
        return first, np.maximum(first, np.searchsorted(starts, moments(other.recording, other.end)))

    @cached_property
    def _keys(self) -> tuple[NDArray[np.complex128], NDArray[np.complex128]]:
        return moments(self.recording, self.start), np.maximum.accumulate(moments(self.recording, self.end))
