"""Audio for a page that opens from disk: the user's own file if browsers can play it, and else a copy."""

import os
import wave
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import quote

import av

from echolex.atomic import replacing
from echolex.audio.decode import RATE, Decoder
from echolex.errors import InputError
from echolex.workspace.folder import REPORT_AUDIO
from echolex.workspace.recordings import Recording
from echolex.workspace.workers import worked, working

# Copies take about 60 MB an hour. Past this much, the page tries the original and then advises `serve`.
MOST_COPIED_SECONDS = 10 * 3600

_COMMON_RATES = range(8000, 192001)
_TELEPHONE_FORMATS = b"\6\0\1\0", b"\7\0\1\0"  # Mono A-law and mu-law, which `wave` does not know.


def audio_links(recordings: Sequence[Recording], home: Path, threads: int | None) -> list[str]:
    """A URL for each recording, from the folder `home`. Earlier recordings are copied first."""

    @cache
    def folder_link(folder: str) -> str:
        try:
            return _quoted(os.path.relpath(folder, home).replace(os.sep, "/"))
        except ValueError:  # On Windows, no relative path leads to another drive.
            return Path(folder).as_uri()

    copies = _copies(recordings, home / REPORT_AUDIO, threads)
    paths = (os.path.split(copies.get(recording.id, recording.path)) for recording in recordings)
    return [f"{folder_link(folder)}/{_quoted(name)}" for folder, name in paths]


def _copies(recordings: Sequence[Recording], folder: Path, threads: int | None) -> dict[str, Path]:
    """Leaves `folder` with just the copies that are needed, and gives each by its recording's id."""
    wanted, seconds = {}, 0.0
    for recording in recordings:
        if not _plays_as_it_is(recording) and seconds + recording.seconds <= MOST_COPIED_SECONDS:
            wanted[folder / f"{recording.key}.flac"] = recording
            seconds += recording.seconds
    present = set(folder.glob("*.flac"))
    for stale in present - wanted.keys():
        stale.unlink()
    if missing := [(recording, path) for path, recording in wanted.items() if path not in present]:
        with working(threads) as workers:
            workers.run("Copying audio", _write_copy, missing)
    return {recording.id: path for path, recording in wanted.items() if path.exists()}


def _quoted(path: str) -> str:
    return quote(os.fsencode(path))


def _plays_as_it_is(recording: Recording) -> bool:
    """Whether browsers decode the file and seek in it exactly. In MP3 they can land seconds away."""
    if recording.channel is not None:
        return False
    try:
        with recording.path.open("rb") as file:
            head = file.read(64)
            if head.startswith(b"OggS"):
                return b"OpusHead" in head or b"\x01vorbis" in head
            if head.startswith(b"fLaC"):
                return True
            if head[8:16] == b"WAVEfmt " and head[20:24] in _TELEPHONE_FORMATS:
                return int.from_bytes(head[4:8], "little") + 8 == recording.size
            file.seek(0)
            with wave.open(file) as header:
                channels, _, rate, frames, *_ = header.getparams()
    except (OSError, EOFError, RuntimeError, wave.Error):
        return False
    return channels <= 2 and rate in _COMMON_RATES and frames / rate > recording.seconds - 0.05


def _write_copy(job: tuple[Recording, Path]) -> None:
    """A recording that can no longer be read gets none."""
    recording, path = job
    path.parent.mkdir(exist_ok=True)
    with (
        suppress(InputError),
        replacing(path) as draft,
        draft.open("wb") as file,
        av.open(file, "w", "flac") as container,
    ):
        stream = container.add_stream("flac", RATE, {"compression_level": "1"}, layout="mono", format="s16")
        for samples in Decoder(recording.path, recording.channel):
            worked()
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.sample_rate = RATE
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
