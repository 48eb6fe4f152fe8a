"""Opening a media file with FFmpeg, in spite of what its header claims."""

import math
import re
import stat
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import av
from av.audio.stream import AudioStream
from av.container import InputContainer

from echolex.errors import InputError

# FFmpeg reads the one file object that it is handed. With no protocol allowed, a playlist that poses as
# a recording can open neither another file nor the network.
_NO_PROTOCOLS = {"protocol_whitelist": "none"}

# Formats that state their length. For the others FFmpeg guesses it from the bit rate or the file's size.
_STATE_LENGTH = {"aiff", "ape", "caf", "flac", "mov", "tta", "wv"}

# Recorders that stream write one of the largest 31- or 32-bit numbers in place of a length.
_UNKNOWN_SIZES = {0, 0x7FFFF000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF}

_LONGEST_OGG_PAGE = 65307
_BUFFER_BYTES = 1 << 17  # FFmpeg takes the GIL each time that it fills its buffer.


@dataclass(frozen=True)
class Media:
    """An open file and the audio stream to decode."""

    container: InputContainer
    stream: AudioStream
    index: int | None
    """The wanted channel within the stream, from 0. None wants them all."""
    channels: int
    """How many the whole file has."""
    stated_seconds: float | None
    """The length in its header, if it has one."""
    is_cut: bool
    """Whether it stops in mid-packet, where FFmpeg would not mention that."""


@contextmanager
def open_media(path: Path, channel: int | None = None) -> Iterator[Media]:
    """Opens the main audio stream, or the one that holds `channel`.

    Channels count from 1 through all the streams, since a camera may give each microphone its own.
    """
    with ExitStack() as stack:
        try:
            status = path.stat()
            if not stat.S_ISREG(status.st_mode):  # Opening a pipe would wait for ever.
                raise InputError(f"{path.name}: not an ordinary file")
            if (size := status.st_size) == 0:
                raise InputError(f"{path.name}: the file is empty")
            file = stack.enter_context(path.open("rb"))
            data = _wav_data(file, size)
            is_cut = data is None and _ogg_is_cut(file, size)
            file.seek(0)
            options = _NO_PROTOCOLS
            if data:
                options = options | _wav_options(data, size)
            container = stack.enter_context(
                av.open(
                    file, "r", "wav" if data else None, container_options=options, buffer_size=_BUFFER_BYTES
                )
            )
        except av.FFmpegError as error:
            raise InputError(f"{path.name}: not audio, or too damaged to open") from error
        except OSError as error:
            raise InputError(f"{path.name}: {error.strerror or error}") from error
        streams = [stream for stream in container.streams.audio if stream.codec_context is not None]
        if not streams:
            reason = "no decoder for its audio" if container.streams.audio else "no audio stream"
            raise InputError(f"{path.name}: {reason}")
        channels = [(stream, index) for stream in streams for index in range(stream.codec_context.channels)]
        if channel is None:
            stream, index = (
                max(streams, key=lambda one: av.stream.Disposition.default in one.disposition),
                None,
            )
        elif 1 <= channel <= len(channels):
            stream, index = channels[channel - 1]
        else:
            raise InputError(f"{path.name}: has no channel {channel}, only {len(channels)}")
        yield Media(container, stream, index, len(channels), _stated_seconds(container, stream, data), is_cut)


def channel_count(path: Path) -> int:
    with open_media(path) as media:
        return media.channels


@dataclass(frozen=True)
class _WavData:
    stated_bytes: int
    overruns: bool  # The samples go on past the stated length, as after a flat battery or beyond 4 GB.


def _wav_data(file: BinaryIO, size: int) -> _WavData | None:
    """What a WAV file says of its samples, or None for any other file."""
    head = file.read(12)
    if head[:4] not in (b"RIFF", b"RF64", b"BW64") or head[8:] != b"WAVE":
        return None
    long_size = 0
    while len(chunk := file.read(8)) == 8 and any(chunk):
        name, length = struct.unpack("<4sI", chunk)
        body = file.tell()
        if name == b"ds64":
            long_size = int.from_bytes(file.read(16)[8:], "little")
        elif name == b"data":
            length = long_size or length
            overruns = body + length + 8 < size and not _metadata_at(file, body + length, size)
            return _WavData(0 if length in _UNKNOWN_SIZES else length, overruns)
        file.seek(body + length + length % 2)
    return None


def _wav_options(data: _WavData, size: int) -> dict[str, str]:
    """A WAV header says all there is to know, so FFmpeg probes as little as it will: the first packet.

    That costs time by the byte and decoding costs time by the packet. The square root balances the two.
    """
    return {
        "probesize": "32",
        "max_probe_packets": "1",
        "max_size": str(min(max(12 * math.isqrt(size), 1024), 65536)),
        "ignore_length": str(int(data.overruns)),
    }


def _metadata_at(file: BinaryIO, offset: int, size: int) -> bool:
    """Whether a chunk or a tag, rather than more samples, starts here."""
    file.seek(offset)
    found = re.match(rb"\0?(?:ID3[\2-\4]\0|TAG[ -~\0]{5}|[\w ]{4}(.{4}))", file.read(9), re.DOTALL)
    return found is not None and offset + int.from_bytes(found[1] or b"", "little") <= size


def _ogg_is_cut(file: BinaryIO, size: int) -> bool:
    """Whether this is an Ogg file, which states no length, and its last page is incomplete."""
    file.seek(0)
    if file.read(4) != b"OggS":
        return False
    file.seek(max(0, size - _LONGEST_OGG_PAGE))
    tail = file.read()
    page = tail[tail.rfind(b"OggS\0") :]
    return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])


def _stated_seconds(container: InputContainer, stream: AudioStream, data: _WavData | None) -> float | None:
    if data:
        bit_rate = stream.codec_context.bit_rate
        return 8 * data.stated_bytes / bit_rate if data.stated_bytes and bit_rate else None
    name = container.format.name.split(",")[0]
    if name == "matroska" and len(container.streams) == 1 and container.duration:
        return container.duration / av.time_base
    # An MP3 file states its length in the same header as its encoder's delay.
    stated = name in _STATE_LENGTH or (name == "mp3" and stream.start_time)
    return (
        float(stream.duration * stream.time_base) if stated and stream.duration and stream.time_base else None
    )
