"""Changing a workspace. Nothing that a reader sees changes until every step has succeeded."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from echolex.arguments import StrPath
from echolex.audio.folders import absolute
from echolex.workspace.folder import claiming
from echolex.workspace.locks import has_readers, sole_writer
from echolex.workspace.manifest import DamagedManifestError, Stage, current, read_manifest
from echolex.workspace.outputs import publish
from echolex.workspace.progress import Progress, no_progress
from echolex.workspace.store import name_of, plain
from echolex.workspace.workers import Workers, working
from echolex.workspace.workspace import Workspace, finished_stages


class Editor:
    """Steps put their files in `store` and then `record` them. `workspace` is the state so far."""

    def __init__(self, path: Path, stages: dict[str, Stage], workers: Workers) -> None:
        self.path = path
        self.workers = workers
        self.workspace = Workspace(path, stages)
        self.store = self.workspace.store
        self._earlier, self._stages = stages, dict(stages)

    def earlier(self, stage: str) -> Stage | None:
        """The stage as the last finished run left it, even if its inputs have changed since."""
        return self._earlier.get(stage)

    def record(self, stage: str, settings: object, inputs: Sequence[str], files: Sequence[str]) -> None:
        """Make these files, made from the stages called `inputs`, the stage's result."""
        stamps = {name: self._stages[name].stamp for name in inputs}
        self._stages[stage] = Stage(plain(settings), stamps, list(files))
        self.workspace = Workspace(self.path, self._stages)

    def store_terms(self, settings: object, make: Callable[[], NDArray[np.void]]) -> None:
        """Record the occurrences that `make` finds with these settings, unless they are stored already."""
        name = name_of("terms", self.workspace.stages["matches"].files[0], settings)
        if not self.store.has(name):
            with self.workers.progress("Clustering", None):
                self.store.put(name, {"occurrences": make()})
        self.record("terms", settings, ["matches"], [name])

    def _commit(self) -> None:
        stages = current(self._stages)
        # Readers are never shown stale matches, but in the same space they shorten the next discovery.
        if "matches" in self._stages and stages["space"] == self._earlier.get("space"):
            stages["matches"] = self._stages["matches"]
        with self.workers.progress("Writing the results", None):
            publish(self.workspace, stages, self.workers.threads)
        if not has_readers(self.path):
            self.store.keep_only({name for stage in stages.values() for name in stage.files})


@contextmanager
def editing(
    path: StrPath, *, threads: int | None = None, progress: Progress = no_progress
) -> Iterator[Editor]:
    """Change a finished workspace."""
    folder = absolute(path)
    finished_stages(folder)
    with sole_writer(folder), working(threads, None, progress) as workers:
        editor = Editor(folder, finished_stages(folder), workers)
        yield editor
        editor._commit()


@contextmanager
def building(
    path: StrPath, *, threads: int | None, scheduler: str | Executor | None, progress: Progress
) -> Iterator[Editor]:
    """`editing` for a run that starts from the audio, and so can begin with nothing or mend any damage."""
    folder = absolute(path)
    with claiming(folder), sole_writer(folder), working(threads, scheduler, progress) as workers:
        try:
            stages = read_manifest(folder)
        except DamagedManifestError:
            stages = {}
        editor = Editor(folder, stages, workers)
        yield editor
        editor._commit()
