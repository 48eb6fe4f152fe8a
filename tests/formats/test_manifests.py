import gzip
import json
import math
import sys

import pytest
from media import write_wav

from echolex.audio.sources import collect
from echolex.errors import InputError


@pytest.fixture
def audio(tmp_path):
    return [write_wav(tmp_path / "audio" / name) for name in ("one.wav", "two é.wav")]


def save(folder, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_text(text, encoding="utf-8")
    return folder


def summary(*args, **options):
    found = collect(*args, **options)
    return {
        source.id: (source.path.name, source.channel, source.speaker, source.spans)
        for source in found.sources
    }


def test_kaldi_folder(tmp_path, audio):
    folder = save(
        tmp_path / "data/train",
        wav_scp=f"r1 audio/one.wav\r\nr2\t{audio[1]}\r\n\r\nr3 audio/one.wav\nr4 gone.wav\nr5 raw.ark:17\n",
        segments="u1 r1 0.5 2\nu2 r1 1.5 3\nu3 r1 7 -1\nu4 r2 0 1 1\nu5 r2 2 3 1\n",
        utt2spk="u1 A\nu2 A\nu3 A\nu4 A\nu5 B\n",
    )
    expected = {
        "r1": ("one.wav", None, "A", ((0.5, 3), (7, math.inf))),
        "r2": ("two é.wav", 2, None, ((0, 1), (2, 3))),
    }
    assert summary(folder) == summary(folder / "wav.scp") == expected
    reasons = [skipped.reason for skipped in collect(folder).skipped]
    for reason, word in zip(reasons, ["not in segments", "no such file", "Kaldi archive"], strict=True):
        assert word in reason


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"wav_scp": "r1 a.wav\nr2\n"}, "wav.scp, line 2: nothing follows"),
        ({"wav_scp": "r1 a.wav\nr1 b.wav\n"}, "line 2: r1 is listed twice"),
        ({"segments": "u1 r9 0 1\n"}, "segments, line 1: r9 is not in wav.scp"),
        ({"segments": "u1 r1 0\n"}, "line 1: expected an utterance"),
        ({"segments": "u1 r1 2 1\n"}, "line 1: 2 to 1 is not"),
        ({"segments": "u1 r1 0 nan\n"}, "line 1: expected a number"),
    ],
)
def test_a_faulty_kaldi_line_is_named(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        collect(save(tmp_path, **{"wav_scp": "r1 a.wav\n"} | files))


def recording(name, source, kind="file", channels=(0,), **more):
    return {"id": name, "sources": [{"type": kind, "channels": channels, "source": str(source)}], **more}


def supervision(name, start, duration, channel=0, speaker=None):
    return {
        "recording_id": name,
        "start": start,
        "duration": duration,
        "channel": channel,
        "speaker": speaker,
    }


def save_lines(path, *items):
    data = "".join(f"{json.dumps(item)}\n" for item in items).encode()
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return path


@pytest.mark.parametrize("kind", ["kaldi", "lhotse"])
def test_a_command_runs_only_on_request(tmp_path, audio, kind):
    copy = tmp_path / "copy.py"
    copy.write_text(
        f"import sys; open({str(tmp_path / 'ran')!r}, 'w')\n"
        "sys.stdout.buffer.write(open(sys.argv[1], 'rb').read())"
    )
    good, bad = (f'"{sys.executable}" -S "{copy}" "{path}"' for path in (audio[0], tmp_path / "gone.wav"))
    if kind == "kaldi":
        manifest = save(tmp_path / "data", wav_scp=f"good {good} |\nbad {bad}|\n")
    else:
        items = recording("good", good, "command"), recording("bad", bad, "command")
        manifest = save_lines(tmp_path / "recordings.jsonl", *items)
    found = collect(manifest)
    assert not (tmp_path / "ran").exists()
    assert ["--run-commands" in skipped.reason for skipped in found.skipped] == [True, True]
    found = collect(manifest, run_commands=tmp_path / "output")
    assert found.sources[0].path.read_bytes() == audio[0].read_bytes()
    assert "failed with status 1: FileNotFoundError" in found.skipped[0].reason
    written = found.sources[0].path.stat().st_mtime_ns
    assert collect(manifest, run_commands=tmp_path / "output").sources[0].path.stat().st_mtime_ns == written


def test_lhotse_recordings_and_supervisions(tmp_path, audio):
    folder = save(tmp_path / "manifests")
    recordings = save_lines(
        folder / "x_recordings_dev.jsonl.gz",
        recording("r1", audio[0]),
        recording("r2", audio[1], channels=[0, 1]),
        recording("fast", audio[0], transforms=[{"name": "Speed", "kwargs": {"factor": 1.1}}]),
        recording("far", "s3://bucket/a.wav", "url"),
    )
    assert summary(recordings) == {"r1": ("one.wav", None, None, None), "r2": ("two é.wav", None, None, None)}
    assert [skipped.id for skipped in collect(recordings).skipped] == ["fast", "far"]
    supervisions = save_lines(
        folder / "x_supervisions_dev.jsonl.gz",
        supervision("r1", 1, 2, speaker="A"),
        supervision("r2", 0, 1, 0, "A"),
        supervision("r2", 0.5, 1, 1, "B"),
    )
    expected = {
        "r1": ("one.wav", None, "A", ((1, 3),)),
        "r2-ch1": ("two é.wav", 1, "A", ((0, 1),)),
        "r2-ch2": ("two é.wav", 2, "B", ((0.5, 1.5),)),
    }
    assert summary([supervisions, recordings]) == summary(supervisions) == summary(folder) == expected


def test_lhotse_cuts_keep_the_times_of_their_recording(tmp_path, audio):
    cut = {
        "start": 10,
        "duration": 5,
        "channel": 0,
        "recording": recording("r1", audio[0]),
        "type": "MonoCut",
    }
    cuts = [
        cut | {"supervisions": [supervision("r1", -1, 2, speaker="A"), supervision("r1", 4, 9, speaker="A")]},
        {"tracks": [{"cut": cut | {"start": 20}}, {"cut": {"type": "PaddingCut", "duration": 1}}]},
    ]
    (path := tmp_path / "cuts.json").write_text(json.dumps(cuts, indent=2))
    assert summary(path) == {"r1": ("one.wav", None, "A", ((10, 11), (14, 15), (20, 25)))}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "lists no recordings"),
        ('{"title": "notes"}', "line 1: not a Lhotse"),
        ('{"id": "a", "sources": []}\n\n{"sources": []}', "line 3: the field 'id' is missing"),
        ('{"recording_id": "a", "start": null, "duration": 1}', "the field 'start' is missing or null"),
        ('{"id": "a", "sources": [7]}', "line 1: a field has the wrong kind"),
        ('{"recording_id": "a", "start": NaN, "duration": 1}', "not a start and a duration"),
        ('{"recording_id": "a", "start": 0, "duration": 1}', "Give the recordings manifest too"),
        ('{"id": "a", "sources": []}\n{"id": ', "not JSON.*line 2"),
        pytest.param("[" * 100_000, "not JSON", id="deep"),
    ],
)
def test_a_faulty_lhotse_line_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        collect(save(tmp_path, m_jsonl=text) / "m.jsonl")


def test_path_lists(tmp_path, audio):
    save(
        tmp_path,
        plain_txt=f'# Monday\n"{audio[0]}"\n\naudio\\two e\u0301.wav  \naudio/gone.wav\n',
        urls_m3u="\n".join(["#EXTM3U", *(path.as_uri() for path in audio)]),
        folders_lst="audio\naudio/one.wav\n",
        table_csv="Path;Speaker\naudio/one.wav;A\n",
        typos_txt="audio/uno.wav\n",
    )
    for name in "plain.txt", "urls.m3u":
        assert [source.path for source in collect(tmp_path / name).sources] == audio
    assert list(summary(tmp_path / "folders.lst")) == ["one"]
    assert [skipped.id for skipped in collect(tmp_path / "plain.txt").skipped] == ["gone"]
    assert summary(tmp_path / "table.csv") == {"one": ("one.wav", None, "A", None)}
    with pytest.raises(InputError, match=r"no list of files that exist, such as .*uno\.wav"):
        collect(tmp_path / "typos.txt")


@pytest.mark.parametrize(
    "text",
    [
        "two%20é 0.5 1.25\ntwo%20é 3 4\n",
        "two é\t0,5\t1,25\r\ntwo é\t3\t4\r\n",
        "two é,0.5,1.25\ntwo é,3,4\n",
        '"two é";0,5;1,25\n"two é";3;4\n',
        "f_id,start,end\ntwo é,0.5,1.25\ntwo é,3,4\n",
    ],
)
def test_vad_files(tmp_path, audio, text):
    vad = save(tmp_path, speech_txt=text) / "speech.txt"
    expected = {"two é": ("two é.wav", None, None, ((0.5, 1.25), (3, 4)))}
    assert (
        summary(tmp_path / "audio", vad=vad) == summary([tmp_path / "audio", vad]) == summary(vad) == expected
    )
    assert [(one.id, one.reason) for one in collect(vad).skipped] == [("one", "has no speech in speech.txt")]


@pytest.mark.parametrize(
    ("text", "message"),
    [("one 0 1\none 2\n", "line 2: expected"), ("one 2 1\n", "line 1: 2 to 1"), ("x 0 1\n", "names none")],
)
def test_a_faulty_vad_file_is_named(tmp_path, audio, text, message):
    with pytest.raises(InputError, match=message):
        collect(audio, vad=save(tmp_path, a_vad=text) / "a.vad")
