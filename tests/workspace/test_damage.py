"""Damage to any file is noticed, named, and mended by running again."""

import json
import os
import random
import shutil

import numpy as np
import pytest

import echolex
from echolex.array_files import map_arrays, write_arrays
from echolex.workspace.folder import DATA, MANIFEST

# Set it higher to fuzz for longer.
ROUNDS = int(os.environ.get("ECHOLEX_FUZZ_ROUNDS", 150))


def mutated(data, chance):
    """Flipped bits, a cut, a hole, an insertion or a digit changed, mostly where the headers are."""
    data = bytearray(data or b"\0")
    at = chance.randrange(min(len(data), chance.choice([400, len(data)])))
    match chance.randrange(5):
        case 0:
            data[at] ^= 1 << chance.randrange(8)
        case 1:
            del data[at:]
        case 2:
            data[at : at + 64] = b"\xff" * 64
        case 3:
            data[at:at] = chance.choice([b"[" * 5000, b"-", b"\0", chance.randbytes(9)])
        case _:
            data[at] = chance.choice(b"0123456789-(),'\"{}OV")
    return bytes(data)


def everything(out):
    with echolex.open(out) as workspace:
        streams = [frames.values.tobytes() for piece in workspace.streams() for frames in piece.values()]
        arrays = [workspace.frames.values, workspace.matches, *workspace.space.arrays().values()]
        return (
            workspace.recordings,
            workspace.features,
            workspace.terms,
            streams,
            [a.tobytes() for a in arrays],
        )


def test_each_damaged_file_is_rebuilt(discover, out, contents):
    discover()
    expected, chance = contents(out), random.Random(0)
    kinds = {name.partition("-")[2].partition("-")[0] or name: name for name in sorted(expected)}
    for name in kinds.values():
        (out / name).write_bytes(mutated(expected[name], chance) if expected[name] else b"junk")
        discover()
        assert contents(out) | {".echolex": b""} == expected, name


def test_a_lost_shard_costs_only_its_own_work(discover, out):
    discover()
    store = echolex.open(out).store
    for kind in ("streams", "block", "pair"):
        store.path(store.names(kind)[0]).unlink()
    done = discover()
    assert [done[kind] for kind in ("streams", "space", "block", "pair", "matches")] == [1, 0, 1, 1, 0]


def test_a_reader_gets_the_truth_or_an_error_that_names_the_file(discover, out):
    discover()
    expected, chance, refusals = everything(out), random.Random(1), 0
    files = sorted((out / DATA).iterdir())
    for _ in range(ROUNDS):
        path = chance.choice([out / MANIFEST, *chance.choices(files, k=3)])
        original = path.read_bytes()
        path.write_bytes(chance.choice([*[mutated(original, chance)] * 5, chance.choice(files).read_bytes()]))
        try:
            assert everything(out) == expected
        except echolex.WorkspaceError as error:
            assert path.name in str(error) or "newer echolex" in str(error)  # noqa: PT017
            refusals += 1
        path.write_bytes(original)
    assert refusals > ROUNDS / 3


def test_unverified_arrays_with_garbled_headers_are_refused_cleanly(tmp_path):
    path, chance, refusals = tmp_path / "arrays", random.Random(2), 0
    write_arrays(path, {"plain": np.arange(6).reshape(2, 3), "records": np.zeros(3, "u4,f4")})
    original = path.read_bytes()
    for _ in range(10 * ROUNDS):
        path.write_bytes(mutated(original, chance))
        try:
            map_arrays(path, verify=False)
        except ValueError:
            refusals += 1
    assert refusals > 5 * ROUNDS


def test_a_workspace_from_a_newer_version_is_neither_read_nor_written(discover, out, contents):
    discover()
    manifest = json.loads((out / MANIFEST).read_text())
    (out / MANIFEST).write_text(json.dumps(manifest | {"format": manifest["format"] + 1}))
    before = contents(out)
    for use in (discover, lambda: echolex.open(out)):
        with pytest.raises(echolex.WorkspaceError, match="newer echolex"):
            use()
    assert contents(out) == before


def test_a_workspace_whose_store_was_deleted_is_rebuilt(discover, out, contents):
    discover()
    expected = contents(out)
    shutil.rmtree(out / DATA)
    discover()
    assert contents(out) == expected
