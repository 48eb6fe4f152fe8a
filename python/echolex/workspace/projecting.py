"""The second step: a space is fitted to the streams, and turns them into the frames that are compared."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from itertools import islice

import numpy as np

from echolex.errors import InputError, WorkspaceError
from echolex.frames import Frames
from echolex.space.fitting import MOST_FRAMES, fit_space
from echolex.space.space import Space
from echolex.workspace.editor import Editor
from echolex.workspace.layout import Block, Layout, Piece
from echolex.workspace.shards import Place, read_pieces, unpacked
from echolex.workspace.store import name_of
from echolex.workspace.workers import batched, worked

# Rows are numbered in 32 bits, and the sum of two must fit. At 20 ms this is 11,900 hours of speech.
_MOST_ROWS = 1 << 31
_FRAMES_AT_ONCE = 1500


def fit(editor: Editor, *, refit: bool) -> None:
    """Record the `space` stage. It stays as it is until `refit`, or until half of the speech is new to it."""
    places = editor.workspace.places
    if _frames_in(places) >= _MOST_ROWS:
        raise InputError(
            f"{editor.path}: a workspace holds fewer than {_MOST_ROWS:,} frames, and these recordings have "
            f"{_frames_in(places):,}. Divide them between several"
        )
    earlier, known = editor.earlier("space"), set()
    if earlier and not refit:
        with suppress(WorkspaceError):
            known = set(editor.store.get_json(earlier.files[1]))
    basis = {piece: place for piece, place in places.items() if piece.sound in known}
    if 2 * _frames_in(basis) <= _frames_in(places):
        basis = places
    elif earlier and editor.store.has(earlier.files[0]):
        return

    sounds = editor.store.add_json("fitted", list(dict.fromkeys(piece.sound for piece in basis)))
    name = name_of("space", sounds)
    if not editor.store.has(name):
        with editor.workers.progress("Fitting to the collection", None):
            chosen = _spread_evenly(basis)
            sample = unpacked(read_pieces(editor.store, chosen), sum(place.frames for place in chosen))
            editor.store.put(name, fit_space(sample, editor.workers.threads).arrays())
    editor.record("space", {}, [], [name, sounds])


def project(editor: Editor) -> None:
    """Record the `frames` stage: the layout, and then each of its blocks."""
    places, space = editor.workspace.places, editor.workspace.stages["space"]
    layout = Layout([])
    if (earlier := editor.earlier("frames")) and earlier.inputs["space"] == space.stamp:
        with suppress(WorkspaceError):
            layout = Layout.load(editor.store, earlier.files[0])
    layout = layout.updated({piece: place.frames for piece, place in places.items()})

    names = [name_of("block", space.files[0], pieces) for pieces in layout.blocks]
    jobs = [
        (block, [(layout.numbers[piece.sound], places[piece]) for piece in pieces])
        for block, pieces in zip(layout.stored(editor.store, names), layout.blocks, strict=True)
        if not editor.store.has(block.name)
    ]
    editor.workers.run("Projecting frames", partial(_project_block, space.files[0]), jobs)
    editor.record(
        "frames", {}, ["streams", "space"], [editor.store.add_json("layout", layout.blocks), *names]
    )


def _frames_in(places: Mapping[Piece, Place]) -> int:
    return sum(place.frames for place in places.values())


def _spread_evenly(places: Mapping[Piece, Place]) -> list[Place]:
    """As many pieces as a fit takes, from all over the collection."""
    total, seen, taken, chosen = _frames_in(places), 0, 0, []
    for place in places.values():
        seen += place.frames
        if (taken + place.frames) * total <= seen * MOST_FRAMES:
            chosen.append(place)
            taken += place.frames
    return chosen


def _project_block(space_name: str, job: tuple[Block, list[tuple[int, Place]]]) -> None:
    """The job has each piece's place, after the number of its recording."""
    block, (recordings, places) = job[0], zip(*job[1], strict=True)
    space, parts, done = Space.from_arrays(block.store.get(space_name)), [], 0
    pieces = read_pieces(block.store, places)
    for run, rows in zip(*batched(places, [place.frames for place in places], _FRAMES_AT_ONCE), strict=True):
        worked()
        parts.append(space.project(unpacked(islice(pieces, len(run)), int(rows), done)))
        done += len(run)
    frames = Frames.join(parts)
    frames.regions["recording"] = np.take(recordings, frames.regions["recording"])
    block.save(frames)
