"""Files of named arrays that can be mapped, and that show when they are damaged.

A file is a run of `.npy` arrays (their names first), each padded to 64 bytes, and then a CRC-32.
An `.npz` would do but for the alignment.
"""

import io
import math
import mmap
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from echolex._core import crc32
from echolex.atomic import replacing

Arrays = dict[str, NDArray[Any]]

_ALIGNMENT = 64
_CHECKSUM_BYTES = 4
# Each map holds a file descriptor open, which small arrays are not worth.
_SMALLEST_MAPPED = 1 << 16


def write_arrays(path: Path, arrays: Mapping[str, NDArray[Any]], *, label: str = "") -> None:
    """The checksum covers `label` too, so a file cannot pass for one with another label."""
    checksum = _checksum(label.encode())
    with replacing(path) as draft, draft.open("wb") as file:
        for array in (np.array(list(arrays), dtype=str), *arrays.values()):
            for chunk in _chunks(array):
                checksum = _checksum(chunk, checksum)
                file.write(chunk)
        file.write(checksum.to_bytes(_CHECKSUM_BYTES, "little"))


def map_arrays(path: Path, *, label: str = "", verify: bool = True) -> Arrays:
    """The file's arrays, of which the large ones are mapped and so read-only. Damage raises `ValueError`.

    Without `verify` only the headers are read, so damage within an array goes unseen.
    """
    with path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    if verify:
        checksum = _checksum(memoryview(data)[:-_CHECKSUM_BYTES], _checksum(label.encode()))
        if data[-_CHECKSUM_BYTES:] != checksum.to_bytes(_CHECKSUM_BYTES, "little"):
            raise ValueError("the checksum is wrong")
    try:
        names, *arrays = _arrays(data)
        return dict(zip(names.tolist(), arrays, strict=True))
    except (SyntaxError, TokenError, TypeError, OverflowError) as error:
        raise ValueError("a header is garbled") from error


def _checksum(data: bytes | memoryview, before: int = 0) -> int:
    return crc32(np.frombuffer(data, np.uint8), before)


def _chunks(array: NDArray[Any]) -> Iterator[bytes | memoryview]:
    array = np.asarray(array, order="C")
    header = io.BytesIO()
    npy.write_array_header_1_0(header, npy.header_data_from_array_1_0(array))
    yield header.getvalue()
    yield array.reshape(-1).view(np.uint8).data
    yield bytes(-array.nbytes % _ALIGNMENT)


@lru_cache(4096)
def _header(text: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """NumPy parses it as Python, which takes longer than checking a block."""
    return npy.read_array_header_1_0(io.BytesIO(text))


def _arrays(data: mmap.mmap) -> Iterator[NDArray[Any]]:
    while data.tell() < len(data) - _CHECKSUM_BYTES:
        npy.read_magic(data)
        length = data.read(2)
        shape, _, dtype = _header(length + data.read(int.from_bytes(length, "little")))
        array = np.frombuffer(data, dtype, math.prod(shape), data.tell()).reshape(shape)
        data.seek(array.nbytes + -array.nbytes % _ALIGNMENT, io.SEEK_CUR)
        yield array if array.nbytes >= _SMALLEST_MAPPED else array.copy()
