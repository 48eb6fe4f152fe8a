"""The store: immutable, checksummed files of arrays, each named after what it was made from.

A name is a hash of a step's settings and inputs, so "is this done?" is "is there an undamaged file of
this name?". That one question gives resuming, incremental work and repair. Any process may write any file at
any time, because writes are atomic and two files of one name hold the same thing.
"""

import hashlib
import json
import zlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from echolex.array_files import Arrays, map_arrays, write_arrays
from echolex.errors import WorkspaceError

REPAIR = "To rebuild it, repeat the `echolex discover` or `echolex index` that made this workspace"

# Raise this when a step gives other results for the same settings. Older workspaces still open, and the next
# run on one makes everything anew.
_REVISION = 1
_SUFFIX = ".arrays"


def digest(*values: object) -> str:
    return hashlib.sha256(_json(values).encode()).hexdigest()[:24]


def name_of(kind: str, *ingredients: object) -> str:
    """The name of the file that holds the `kind` of result made from these settings and inputs."""
    return f"{kind}-{digest(_REVISION, *ingredients)}"


@dataclass(frozen=True)
class Store:
    folder: Path

    def path(self, name: str) -> Path:
        return self.folder / (name + _SUFFIX)

    def names(self, kind: str) -> list[str]:
        """The files of one kind, damaged or not."""
        return sorted(path.stem for path in self.folder.glob(f"{kind}-*{_SUFFIX}"))

    def has(self, name: str) -> bool:
        """Whether the file is there and undamaged."""
        try:
            self.get(name)
        except WorkspaceError:
            return False
        return True

    def put(self, name: str, arrays: Mapping[str, NDArray[Any]]) -> None:
        write_arrays(self.path(name), arrays, label=name)

    def get(self, name: str, *, verify: bool = True) -> Arrays:
        """The file's arrays. The large ones are mapped, and are not read at all without `verify`."""
        try:
            return map_arrays(self.path(name), label=name, verify=verify)
        except (FileNotFoundError, ValueError):
            raise WorkspaceError(f"{self.path(name)}: damaged or missing. {REPAIR}") from None

    def add_json(self, kind: str, value: object) -> str:
        """Store a value under a name made from the value itself, and return the name."""
        name = name_of(kind, value)
        if not self.has(name):
            self.put(name, {"json": json_array(value)})
        return name

    def get_json(self, name: str) -> Any:
        return from_json_array(self.get(name)["json"])

    def keep_only(self, names: Collection[str]) -> None:
        """Delete the other files of arrays, and the drafts that killed processes left."""
        unused = [path for path in self.folder.glob(f"*{_SUFFIX}") if path.stem not in names]
        for path in [*unused, *self.folder.glob("*.draft*")]:
            with suppress(OSError):  # Windows will not delete a mapped file. The next run does.
                path.unlink()


def plain(value: object) -> Any:
    """`value` as it comes back from JSON, with settings objects as dictionaries."""
    return json.loads(_json(value))


def json_array(value: object) -> NDArray[np.uint8]:
    return np.frombuffer(zlib.compress(_json(value).encode(), 1), np.uint8)


def from_json_array(array: NDArray[np.uint8]) -> Any:
    return json.loads(zlib.decompress(array.data))


def _json(value: object) -> str:
    def convert(other: Any) -> object:
        if is_dataclass(other) and not isinstance(other, type):
            return asdict(other)
        return other.tolist() if isinstance(other, np.generic | np.ndarray) else other.__fspath__()

    return json.dumps(value, sort_keys=True, default=convert)
