"""The third step: blocks are matched with each other, and the best of all their matches are kept."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, combinations_with_replacement

import numpy as np

from echolex.cpus import slices
from echolex.discovery.matching import (
    MATCH,
    Matches,
    MatchSettings,
    Side,
    match_blocks,
    merge,
    shifted,
    usual_similarities,
)
from echolex.frames import Frames
from echolex.space.space import Space
from echolex.workspace.editor import Editor
from echolex.workspace.layout import Block
from echolex.workspace.store import name_of
from echolex.workspace.workers import worked

# A region has few candidates in any one block, and packing it again for each would cost more than they do.
_BLOCKS_AT_ONCE = 8


@dataclass(frozen=True)
class _Placed:
    """A block, and where its rows lie among those of all the blocks."""

    block: Block
    start: int
    rows: int

    @property
    def usual(self) -> str:
        return name_of("usual", self.block.name)

    def side(self) -> Side:
        return Side(self.block.load(), self.block.store.get(self.usual)["usual"])


@dataclass(frozen=True)
class _Job:
    """The matches of `a` with `others`, which are stored under `name`.

    Their rows count from the start of `a`, and from the start of the first of the others.
    """

    name: str
    a: _Placed
    others: Sequence[_Placed]

    @property
    def candidates(self) -> str:
        return name_of("candidates", self.name)


def match(editor: Editor, settings: MatchSettings) -> None:
    """Record the `matches` stage. Each job's matches are kept, so a later run does only the new jobs."""
    workspace, store = editor.workspace, editor.store
    lengths = list(map(len, workspace.blocks))
    blocks = list(map(_Placed, workspace.blocks.stored, accumulate(lengths, initial=0), lengths))
    unready = [block for block in blocks if not store.has(block.usual)]
    editor.workers.run("Preparing to match", partial(_prepare, workspace.stages["space"].files[0]), unready)

    if sum(lengths) * workspace.blocks[0].stream.period <= 3600 * settings.exhaustive_hours:
        jobs = _match_all(editor, list(combinations_with_replacement(blocks, 2)), settings)
    else:
        jobs = _match_all(editor, [(block, block) for block in blocks], settings)
        jobs += _match_candidates(editor, blocks, settings)

    name = name_of("matches", [job.name for job in jobs])
    if not store.has(name):
        with editor.workers.progress("Keeping the best matches", len(jobs)) as advance:

            def parts() -> Iterator[Matches]:
                for job in jobs:
                    yield shifted(store.get(job.name)["matches"], job.a.start, job.others[0].start)
                    advance(1)

            store.put(name, {"matches": merge(parts(), settings)})
    files = [name, *(job.name for job in jobs), *(block.usual for block in blocks)]
    editor.record("matches", settings, ["frames"], files)


def _prepare(space_name: str, placed: _Placed) -> None:
    store = placed.block.store
    space = Space.from_arrays(store.get(space_name))
    store.put(placed.usual, {"usual": usual_similarities(space, placed.block.load())})


def _match_all(
    editor: Editor, pairs: Sequence[tuple[_Placed, _Placed]], settings: MatchSettings
) -> list[_Job]:
    jobs = [_Job(name_of("pair", a.block.name, b.block.name, settings), a, [b]) for a, b in pairs]
    missing = [job for job in jobs if not editor.store.has(job.name)]
    cells = [job.a.rows * job.others[0].rows / (2 if job.a in job.others else 1) for job in missing]
    editor.workers.run("Matching", partial(_match_pair, settings), missing, cells)
    return jobs


def _match_pair(settings: MatchSettings, job: _Job) -> None:
    matches = match_blocks(job.a.side(), None if job.a in job.others else job.others[0].side(), settings)
    job.a.block.store.put(job.name, {"matches": matches})


def _match_candidates(editor: Editor, blocks: Sequence[_Placed], settings: MatchSettings) -> list[_Job]:
    """Each block is matched with all the earlier ones, but only where their windows are near neighbours."""
    from echolex.discovery.candidates import TRAINING_BLOCKS, WindowIndex

    store, names = editor.store, [placed.block.name for placed in blocks]
    jobs = [
        _Job(name_of("near", names[:TRAINING_BLOCKS], names[: n + 1], settings), blocks[n], blocks[:n])
        for n in range(1, len(blocks))
    ]
    missing = [job for job in jobs if not store.has(job.name)]
    if unchosen := {job.name for job in missing if not store.has(job.candidates)}:
        with editor.workers.progress("Choosing candidates", len(jobs)) as advance:
            index = WindowIndex(
                (placed.block.load() for placed in blocks[:TRAINING_BLOCKS]), editor.workers.threads
            )
            for job in jobs:
                index.add(job.others[-1].block.load())
                if job.name in unchosen:
                    pairs = index.candidates(job.a.block.load())
                    store.put(job.candidates, {"pairs": pairs})
                advance(1)
    editor.workers.run("Checking candidates", partial(_match_near, settings), missing)
    return jobs


def _match_near(settings: MatchSettings, job: _Job) -> None:
    store, a = job.a.block.store, job.a.side()
    pairs = store.get(job.candidates)["pairs"]

    def parts() -> Iterator[Matches]:
        for run in slices(len(job.others), _BLOCKS_AT_ONCE):
            worked()
            others = job.others[run]
            first, end = others[0].start, others[-1].start + others[-1].rows
            if len(own := pairs.compress((pairs[:, 1] >= first) & (pairs[:, 1] < end), axis=0)):
                frames, usual = zip(*(other.side() for other in others), strict=True)
                b = Side(Frames.join(frames), np.concatenate(usual))
                yield shifted(match_blocks(a, b, settings, own - [0, first]), 0, first)

    store.put(job.name, {"matches": np.concatenate([np.empty(0, MATCH), *parts()])})
