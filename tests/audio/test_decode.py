import io
import os
import random
import struct
import wave

import av
import numpy as np
import pytest
from media import encode, lag, warble, write_wav

from echolex.audio.clips import wav_clips
from echolex.audio.container import channel_count
from echolex.audio.decode import RATE, Decoder, read, read_spans
from echolex.errors import InputError

FORMATS = [
    ("a.wav", "pcm_u8", 8000),
    ("b.wav", "pcm_s24le", 96000),
    ("c.wav", "pcm_f64le", 11025),
    ("d.wav", "pcm_mulaw", 8000),
    ("e.wav", "adpcm_ima_wav", 22050),
    ("a.aiff", "pcm_s16be", 44100),
    ("a.au", "pcm_alaw", 8000),
    ("a.w64", "pcm_s32le", 16000),
    ("a.caf", "alac", 44100),
    ("a.flac", "flac", 48000),
    ("a.wv", "wavpack", 16000),
    ("a.mp3", "libmp3lame", 44100),
    ("b.mp3", "libmp3lame", 8000),
    ("a.m4a", "aac", 44100),
    ("a.aac", "aac", 44100),
    ("a.opus", "libopus", 48000),
    ("a.webm", "libopus", 48000),
    ("a.mka", "flac", 32000),
    ("a.wma", "wmav2", 44100),
    ("a.ac3", "ac3", 48000),
    ("a.ts", "mp2", 48000),
    ("a.mpg", "mp2", 48000),
    ("a.avi", "pcm_s16le", 16000),
]


def decode(path, channel=None):
    decoder = Decoder(path, channel)
    return np.concatenate(list(decoder)), decoder.damage


@pytest.mark.parametrize(("name", "codec", "rate"), FORMATS)
def test_every_format_keeps_time_whether_streamed_or_sought(tmp_path, name, codec, rate):
    path = encode(tmp_path / name, warble(4, rate), rate, codec)
    samples, damage = decode(path)
    assert damage is None
    assert abs(lag(samples, warble(4))) < 0.07
    assert len(samples) / RATE == pytest.approx(4, abs=0.1)
    starts = [3.2, 2.5, 0.1, 1.3]
    for start, part in zip(starts, read_spans(path, [(start, start + 0.5) for start in starts]), strict=True):
        assert len(part) == RATE // 2
        assert lag(samples, part) == pytest.approx(start, abs=0.005)


def test_spans_that_are_read_together_are_what_each_would_be_alone(tmp_path):
    path = encode(tmp_path / "story.flac", warble(40), RATE, "flac")
    random = np.random.default_rng(0)
    spans = [(start, start + random.uniform(0.01, 3)) for start in np.sort(random.uniform(0, 41, 40))]
    for span, samples in zip(spans, read_spans(path, spans), strict=True):
        assert np.array_equal(samples, read(path, *span))


def test_an_mp3_with_no_header_stays_within_a_tenth_of_a_second(tmp_path):
    path = encode(tmp_path / "phone.mp3", warble(4, 8000), 8000, "libmp3lame", write_xing="0")
    samples, _ = decode(path)
    assert 0 <= lag(samples, warble(4)) < 0.1
    assert lag(samples, read(path, 2.5, 3)) == pytest.approx(2.5, abs=0.002)


def test_a_long_file_comes_in_blocks_that_join_seamlessly(tmp_path):
    blocks = list(Decoder(write_wav(tmp_path / "long.wav", warble(50, 22050), 22050)))
    assert max(map(len, blocks)) < 20 * RATE
    np.testing.assert_allclose(np.concatenate(blocks)[100:-100], warble(50)[100:-100], atol=2e-3)


def test_lossless_copies_of_a_long_quiet_file_decode_alike(tmp_path):
    quiet = warble(40, 8000) * np.linspace(0.01, 0.1, 320_000, dtype=np.float32)
    wav, flac = (
        encode(tmp_path / name, quiet, 8000, codec)
        for name, codec in [("a.wav", "pcm_s16le"), ("a.flac", "flac")]
    )
    np.testing.assert_array_equal(decode(wav)[0], decode(flac)[0])


@pytest.mark.parametrize("name", ["camera.mp4", "camera.mkv", "camera.ts"])
def test_sound_that_starts_after_the_picture_is_padded(tmp_path, name):
    path = encode(tmp_path / name, warble(2, 48000), 48000, "aac", delay=0.7, video=True)
    assert lag(decode(path)[0], warble(2)) == pytest.approx(0.7, abs=0.03)
    assert lag(warble(2), read(path, 1.5, 2.0)) == pytest.approx(0.8, abs=0.03)


def test_lost_packets_become_silence(tmp_path):
    path = encode(tmp_path / "call.webm", warble(4, 48000), 48000, "libopus", hole=(1, 2))
    samples, _ = decode(path)
    assert not samples[round(1.1 * RATE) : round(1.9 * RATE)].any()
    assert lag(warble(4), samples[3 * RATE :]) == pytest.approx(3, abs=0.01)


def test_a_change_of_rate_midway(tmp_path):
    halves = [encode(tmp_path / f"{rate}.aac", warble(2, rate), rate, "aac") for rate in (44100, 22050)]
    (path := tmp_path / "joined.aac").write_bytes(b"".join(half.read_bytes() for half in halves))
    samples, _ = decode(path)
    assert len(samples) / RATE == pytest.approx(4, abs=0.2)
    assert lag(samples[2 * RATE :], warble(2)) == pytest.approx(0.08, abs=0.05)


@pytest.mark.parametrize("stated", [0, 1000, 0x7FFFFFFF, 0xFFFFFFFF])
def test_a_wrong_length_in_the_header_is_ignored(tmp_path, stated):
    path = write_wav(tmp_path / "a.wav", warble(2))
    data = bytearray(path.read_bytes())
    data[4:8] = data[40:44] = struct.pack("<I", stated)
    path.write_bytes(data)
    samples, damage = decode(path)
    assert (len(samples), damage) == (2 * RATE, None)
    assert lag(samples, read(path, 1.2, 1.7)) == 1.2


def test_metadata_after_the_samples_is_not_heard(tmp_path):
    path = write_wav(tmp_path / "a.wav", warble(1))
    path.write_bytes(path.read_bytes() + b"iXML" + struct.pack("<I", 9000) + b"<a/>" * 2250)
    assert len(decode(path)[0]) == RATE


def test_tags_need_not_be_unicode(tmp_path):
    path = write_wav(tmp_path / "a.wav", warble(1))
    data = path.read_bytes()
    path.write_bytes(data[:36] + b"LIST\x12\0\0\0INFOINAM\x06\0\0\0Jos\xe9\0\0" + data[36:])
    assert len(decode(path)[0]) == RATE


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.wav", "pcm_s16le", {}),
        ("a.aiff", "pcm_s16be", {}),
        ("a.flac", "flac", {}),
        ("a.mp3", "libmp3lame", {}),
        ("a.m4a", "aac", {"movflags": "faststart"}),
        ("a.mka", "flac", {}),
        ("a.opus", "libopus", {}),
    ],
)
def test_a_file_that_breaks_off_gives_what_it_holds_and_says_so(tmp_path, name, codec, options):
    path = encode(tmp_path / name, warble(8), RATE, codec, **options)
    os.truncate(path, path.stat().st_size // 2 + 1)
    samples, damage = decode(path)
    assert 2.5 < len(samples) / RATE < 5
    assert abs(lag(samples, warble(8))) < 0.04
    assert damage.startswith("breaks off at")


@pytest.mark.parametrize("gains", [(1, 1), (1, -1), (0, 1), (1, 0), (0, 0, 1, -1, 0, 1), (0,) * 9 + (1,)])
def test_mixing_loses_nothing_to_dead_or_inverted_channels(tmp_path, gains):
    samples, _ = decode(write_wav(tmp_path / "a.wav", np.outer(gains, warble(1))))
    np.testing.assert_allclose(samples, warble(1), atol=1e-3)


def test_one_channel_can_be_picked(tmp_path):
    left, right = warble(2).reshape(2, -1)
    for path in (
        write_wav(tmp_path / "a.wav", [left, right]),
        encode(tmp_path / "a.m4a", [left, right], RATE, "alac", layout="stereo"),
    ):
        np.testing.assert_allclose(decode(path, 2)[0], right, atol=1e-3)
        np.testing.assert_allclose(read(path, 0.6, channel=1), left[9600:], atol=1e-3)
        with pytest.raises(InputError, match="has no channel 3, only 2"):
            decode(path, 3)


def test_channels_count_on_through_a_cameras_streams(tmp_path):
    microphones = warble(2).reshape(2, 1, -1)
    with av.open(str(path := tmp_path / "camera.mov"), "w") as container:
        streams = [container.add_stream("pcm_f32le", rate=RATE, layout="mono") for _ in microphones]
        for stream, samples in zip(streams, microphones, strict=True):
            frame = av.AudioFrame.from_ndarray(samples, "flt", "mono")
            frame.sample_rate, frame.pts = RATE, 0
            container.mux(stream.encode(frame))
    assert channel_count(path) == 2
    np.testing.assert_array_equal([decode(path, 1)[0], decode(path, 2)[0]], microphones[:, 0])


@pytest.mark.parametrize("rate", [1, 2**30])
def test_an_absurd_rate_is_refused(tmp_path, rate):
    with pytest.raises(InputError, match=f"a rate of {rate} Hz"):
        decode(write_wav(tmp_path / "a.wav", rate=rate))


@pytest.mark.parametrize("gain", [1e-4, 1, 32768])
def test_any_level_becomes_an_ordinary_one(tmp_path, gain):
    original = warble(1) * gain
    original[100:103] = np.nan, np.inf, -np.inf
    samples, _ = decode(encode(tmp_path / "a.wav", original, RATE, "pcm_f32le"))
    assert 0.02 < samples.std() < 0.3
    assert np.corrcoef(samples, warble(1))[0, 1] > 0.999


def test_reading_past_the_end_gives_fewer_samples(tmp_path):
    path = write_wav(tmp_path / "a.wav", warble(2))
    assert [len(read(path, *span)) for span in [(1.5, 9), (5, 6), (1e30, 2e30), (1, 0.5)]] == [8000, 0, 0, 0]


def test_clips_keep_the_recordings_rate_on_request(tmp_path):
    path = write_wav(tmp_path / "a.wav", warble(2, 44100), 44100)
    [clip] = wav_clips(path, [(1.0, 1.5)], rate=None)
    with wave.open(io.BytesIO(clip)) as file:
        assert file.getframerate() == 44100
        samples = np.frombuffer(file.readframes(10**6), "<i2") / 32767
    np.testing.assert_allclose(samples, warble(2, 44100)[44100:66150], atol=1e-4)


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such names")
@pytest.mark.parametrize(
    "name", ["rec:1.wav", "a%d.wav", "-.wav", "mp3-really.mp3", os.fsdecode(b"caf\xe9.wav")]
)
def test_a_name_is_only_a_name(tmp_path, name, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_wav(tmp_path / name, warble(1))
    assert len(decode(name)[0]) == RATE


def test_a_playlist_that_poses_as_audio_opens_nothing(tmp_path):
    write_wav(tmp_path / "other.wav")
    (path := tmp_path / "a.mp3").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(InputError, match=r"a\.mp3"):
        decode(path)


def test_unusable_files_are_named_with_the_reason(tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("not audio at all")
    (tmp_path / "folder.wav").mkdir()
    write_wav(tmp_path / "header.wav", np.empty(0))
    reasons = {
        "empty": "is empty",
        "text": "not audio",
        "folder": "ordinary",
        "header": "no samples",
        "gone": "",
    }
    for name, reason in reasons.items():
        with pytest.raises(InputError, match=rf"^{name}\.wav: .*{reason}"):
            decode(tmp_path / f"{name}.wav")


@pytest.mark.parametrize(("name", "codec", "rate"), FORMATS)
def test_corruption_gives_samples_or_an_input_error(tmp_path, name, codec, rate):
    path = encode(tmp_path / name, warble(1, rate), rate, codec)
    original, rng = path.read_bytes(), random.Random(1)
    for _ in range(int(os.environ.get("ECHOLEX_FUZZ_ROUNDS", 6))):
        data = bytearray(original)
        for _ in range(3):
            data[rng.randrange(rng.choice([64, len(data)]))] = rng.choice([0, 255, rng.randrange(256)])
        path.write_bytes(data)
        try:
            samples = np.concatenate([decode(path)[0], read(path, 0.6, 0.8)])
        except InputError:
            continue
        assert np.abs(samples).max() <= 1


def test_the_awkward_samples_all_sound_alike(test_data):
    folder = test_data / "awkward-audio" / "same"
    reference, _ = decode(folder / "UPPER.WAV")
    for path in folder.rglob("[!.]*.*"):
        samples, damage = decode(path)
        assert abs(lag(samples, reference)) < 0.03, path
        assert samples.std() == pytest.approx(reference.std(), rel=0.05), path
        assert damage is None, path
