"""Decoding: any file that FFmpeg reads becomes blocks of mono float32 samples.

Sample `n` sounds `n / rate` seconds into the file as a player shows it. So an encoder's delay is dropped,
audio that starts after its video is padded, and lost packets become silence rather than a shift.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from os import PathLike
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.audio.frame import format_dtypes
from av.audio.plane import AudioPlane
from numpy.typing import NDArray

from echolex.audio.container import Media, open_media
from echolex.audio.mixing import Leveller, Samples, mix, to_float
from echolex.errors import InputError

RATE = 16000

_BLOCK_SECONDS = 16
# Any other rate comes of a damaged header, and could make a small file days long.
_RATES = range(1000, 1_600_000)
# Timestamps are rounded, so only a larger jump than this is a hole in the audio.
_JITTER_SECONDS = 0.05
# A longer jump is a clock that was reset. Broadcast formats do that at every splice.
_LONGEST_HOLE_SECONDS, _LONGEST_BROADCAST_HOLE_SECONDS = 3600.0, 10.0
# Past its first hour of holes, a file with more of them than this per second of sound has a broken clock.
_MOST_HOLES_PER_SECOND = 20
# After a seek, codecs need some packets before their output is right.
_RUN_UP_SECONDS = 0.5
_SEEK_SECONDS = 2.0  # The audio that can be decoded in the time that a seek takes.
# The samples by which any MP3 decoder lags. FFmpeg drops them only if a header gives the encoder's delay too.
_MP3_DECODER_DELAY = 529


class Decoder:
    """Iterate over it for a whole file's samples, a few seconds at a time, each between -1 and 1.

    `channel` counts from 1, and None mixes all channels. A file with no samples raises `InputError`.
    Afterwards `seconds` is the length decoded, and `damage` says what was wrong with the file, if anything.
    """

    def __init__(self, path: str | PathLike[str], channel: int | None = None) -> None:
        self.path = path if isinstance(path, Path) else Path(path)
        self.channel = channel
        self.seconds = 0.0
        self.damage: str | None = None

    def __iter__(self) -> Iterator[Samples]:
        count, level = 0, Leveller(RATE)
        with open_media(self.path, self.channel) as media:
            track = _Track(self.path, media, self.channel)
            for block in _resample(track.blocks(), RATE):
                count += len(block)
                self.seconds = count / RATE
                yield level(block)
        if count == 0:
            raise InputError(f"{self.path.name}: holds no samples")
        if (media.stated_seconds or 0) > self.seconds + 0.25:
            self.damage = f"breaks off at {self.seconds:.1f} s of the {media.stated_seconds:.1f} s it states"
        elif track.damaged_at is not None:
            broke_off = track.damaged_at > self.seconds - 0.25
            self.damage = f"{'breaks off' if broke_off else 'is damaged'} at {track.damaged_at:.1f} s"
        elif media.is_cut:
            self.damage = f"breaks off at {self.seconds:.1f} s"


def read(
    path: str | PathLike[str],
    start: float = 0.0,
    end: float | None = None,
    channel: int | None = None,
    *,
    rate: int = RATE,
) -> Samples:
    """The samples from `start` to `end` seconds, found by seeking. They are fewer if the file ends sooner."""
    [samples] = read_spans(path, [(start, end)], channel, rate=rate)
    return samples


def read_spans(
    path: str | PathLike[str],
    spans: Iterable[tuple[float, float | None]],
    channel: int | None = None,
    *,
    rate: int = RATE,
) -> Iterator[Samples]:
    """`read` for each span in turn, opening the file once."""
    with open_media(Path(path), channel) as media:
        track = _Track(Path(path), media, channel)
        for run in _nearby((max(start, 0.0), math.inf if end is None else end) for start, end in spans):
            first, last = run[0][0], max(end for _, end in run)
            blocks = track.blocks(first, last + 2 / rate)  # Rounding may ask for a sample more.
            whole = np.concatenate([np.empty(0, np.float32), *_resample(blocks, rate)])
            for start, end in run:
                samples = whole[round(start * rate) - round(first * rate) :]
                if end < math.inf:
                    samples = samples[: max(0, round((end - start) * rate))]
                yield Leveller(rate)(samples) if len(samples) else samples


def _nearby(spans: Iterable[tuple[float, float]]) -> Iterator[list[tuple[float, float]]]:
    """Runs of spans that are quicker to read at one go than to seek to."""
    run: list[tuple[float, float]] = []
    for start, end in spans:
        if run and not run[0][0] <= start <= min(run[-1][1] + _SEEK_SECONDS, run[0][0] + _BLOCK_SECONDS):
            yield run
            run = []
        run.append((start, end))
    if run:
        yield run


class _Track:
    """An open audio stream as mono blocks at its own rate, which may change from one block to the next."""

    def __init__(self, path: Path, media: Media, channel: int | None) -> None:
        self._path, self._media, self._channel = path, media, channel
        self._tick = float(media.stream.time_base or 0)
        self._time = 0.0
        self.damaged_at: float | None = None
        frames = self._decode(media)
        first = next(frames, None)
        self._unread: Iterator[av.AudioFrame] | None = chain([first] if first else [], frames)
        is_bare_mp3 = media.container.format.name == "mp3" and not media.stream.start_time
        self._delay = _MP3_DECODER_DELAY / first.sample_rate if first and is_bare_mp3 else 0.0
        self._origin = (first.pts or 0) * self._tick + self._delay if first else 0.0
        videos = [s for s in media.container.streams.video if s.disposition.attached_pic not in s.disposition]
        if videos and media.container.start_time is not None:
            self._origin = min(self._origin, media.container.start_time / av.time_base)

    def blocks(self, start: float = 0.0, end: float = math.inf) -> Iterator[tuple[int, Samples]]:
        """Pairs of a rate and samples, from `start` to `end` or a little beyond."""
        frames, time = self._seek(start)
        for rate, samples in self._gather(frames, time, end):
            skip = max(0, round((start - time) * rate))
            time += len(samples) / rate
            if skip < len(samples):
                yield rate, samples[skip:]

    def _seek(self, start: float) -> tuple[Iterator[av.AudioFrame], float]:
        """Frames from some time before `start`, and that time."""
        unread, self._unread = self._unread, None
        if start > _RUN_UP_SECONDS and self._tick:
            unread = None
            for run_up in (_RUN_UP_SECONDS, 10 * _RUN_UP_SECONDS):  # Some demuxers land late.
                target = int((self._origin + max(0.0, start - run_up)) / self._tick)
                try:
                    self._media.container.seek(target, stream=self._media.stream)
                except (av.FFmpegError, OSError, OverflowError):
                    break
                frames = self._decode(self._media)
                first = next(frames, None)
                if (
                    first
                    and first.pts is not None
                    and (time := first.pts * self._tick - self._origin) <= start
                ):
                    return chain([first], frames), time
        return unread or self._reopen(), -self._delay

    def _reopen(self) -> Iterator[av.AudioFrame]:
        with open_media(self._path, self._channel) as media:
            yield from self._decode(media)

    def _decode(self, media: Media) -> Iterator[av.AudioFrame]:
        decode = media.stream.codec_context.decode
        try:
            for packet in media.container.demux(media.stream):
                try:
                    for frame in decode(packet):
                        if frame.sample_rate not in _RATES:
                            raise InputError(f"{self._path.name}: states a rate of {frame.sample_rate} Hz")
                        yield frame
                except av.FFmpegError:
                    self._note_damage()
        except av.FFmpegError:
            self._note_damage()
        except OSError as error:
            raise InputError(f"{self._path.name}: {error.strerror or error}") from error

    def _note_damage(self) -> None:
        if self.damaged_at is None:
            self.damaged_at = self._time

    def _gather(
        self, frames: Iterator[av.AudioFrame], time: float, end: float
    ) -> Iterator[tuple[int, Samples]]:
        """Joins frames into blocks in FFmpeg's own queue, and fills the holes between them."""
        spliced = self._media.container.format.flags & av.format.Flags.ts_discont.value
        longest_hole = _LONGEST_BROADCAST_HOLE_SECONDS if spliced else _LONGEST_HOLE_SECONDS
        origin, tick, spare = self._origin, self._tick, _LONGEST_HOLE_SECONDS
        queue = av.AudioFifo()
        for frame in frames:
            rate, pts = frame.sample_rate, frame.pts
            hole = 0.0 if pts is None else pts * tick - origin - time
            if not -1 < hole < longest_hole or hole > spare:
                origin += hole
            elif hole > _JITTER_SECONDS:
                yield from self._drain(queue)
                missing, step = round(min(hole, end - time) * rate), _BLOCK_SECONDS * rate
                for done in range(0, missing, step):
                    yield rate, np.zeros(min(step, missing - done), np.float32)
                time += missing / rate
                spare -= hole
            frame.pts = None
            try:
                queue.write(frame)
            except ValueError:  # The rate, depth or layout has changed.
                yield from self._drain(queue)
                queue = av.AudioFifo()
                queue.write(frame)
            self._time = time = time + frame.samples / rate
            spare += _MOST_HOLES_PER_SECOND * frame.samples / rate
            if time >= end:
                break
            while queue.samples >= _BLOCK_SECONDS * rate:  # Exact, so that lossless copies decode alike.
                yield from self._drain(queue, _BLOCK_SECONDS * rate)
        yield from self._drain(queue)

    def _drain(self, queue: av.AudioFifo, count: int = 0) -> Iterator[tuple[int, Samples]]:
        """A block of `count` samples, or of all that there are."""
        if frame := queue.read(count):
            channels = _channels(frame)
            if self._media.index is not None:
                channels = [channels[min(self._media.index, len(channels) - 1)]]
            yield frame.sample_rate, mix([to_float(channel) for channel in channels])


def _channels(frame: av.AudioFrame) -> list[NDArray[Any]]:
    """A view of each channel's samples."""
    dtype, count = format_dtypes.get(frame.format.name, "i8"), frame.layout.nb_channels
    planes: list[Any] = [AudioPlane(frame, i) for i in range(count if frame.format.is_planar else 1)]
    if frame.format.is_planar:
        return [np.frombuffer(plane, dtype, frame.samples) for plane in planes]
    return list(np.frombuffer(planes[0], dtype, frame.samples * count).reshape(-1, count).T)


def _resample(blocks: Iterator[tuple[int, Samples]], target: int) -> Iterator[Samples]:
    for rate, run in groupby(blocks, key=lambda block: block[0]):
        if rate == target:
            yield from (samples for _, samples in run)
            continue
        resampler = av.AudioResampler("flt", "mono", target, threads=1)
        ready: list[av.AudioFrame] = []
        for _, samples in run:
            if ready:  # Each block is held back by one turn, so that the filter's tail joins the last.
                yield _join(ready)
            frame = av.AudioFrame.from_ndarray(samples[np.newaxis], "flt", "mono")
            frame.sample_rate = rate
            ready = resampler.resample(frame)
        if ready := ready + resampler.resample(None):
            yield _join(ready)


def _join(frames: list[av.AudioFrame]) -> Samples:
    return np.concatenate([_channels(frame)[0] for frame in frames])
