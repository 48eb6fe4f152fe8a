"""`echolex.cluster`: new terms from stored matches, a workspace's or those of ZRTools."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from echolex.arguments import StrPath, given
from echolex.audio.folders import absolute
from echolex.cpus import thread_count
from echolex.discovery.matching import Matches, intervals_of
from echolex.discovery.occurrences import occurrences_of
from echolex.discovery.paper_graph import MasterGraph, MatchList, PaperSettings
from echolex.discovery.terms import TermSettings, find_terms
from echolex.errors import InputError
from echolex.formats.destination import exporting_into
from echolex.formats.tables import write_terms
from echolex.formats.zerospeech import write_classes
from echolex.formats.zrtools import read_master_match, write_zrtools
from echolex.frames import Frames
from echolex.results import Term
from echolex.workspace.editor import editing
from echolex.workspace.folder import TERM_CLASSES, TERMS_TABLE, is_workspace
from echolex.workspace.progress import Progress, no_progress
from echolex.workspace.workspace import Workspace
from echolex.workspace.workspace import open as open_workspace

_EXPORT = "reclustered terms"

_log = logging.getLogger(__name__)


def cluster(
    source: Workspace | StrPath,
    out: StrPath | None = None,
    *,
    method: str = "leiden",
    tau_a: float | None = None,
    tau_o: float | None = None,
    slope: float | None = None,
    seed: int | None = None,
    min_confidence: float | None = None,
    threads: int | None = None,
    progress: Progress = no_progress,
) -> list[Term]:
    """Cluster the matches of a workspace, or of a ZRTools `master_match` file, without matching again.

    `tau_a` or `tau_o` selects the graph of Lyzinski et al., which a `master_match` always gets.
    `PaperSettings` describes them, `slope` and `seed`. A workspace's similarities depend on its front end,
    so there `tau_a` defaults to their median. `min_confidence` belongs to the default graph.

    The new terms replace a workspace's own, unless `out` names another folder for them. That folder gets
    `terms.class` and `terms.tsv` and, from a `master_match`, ZRTools' three files too.
    """
    path, threads = path_of(source), thread_count(threads)
    paper = given(tau_a=tau_a, tau_o=tau_o, slope=slope, seed=seed)
    uses_paper = tau_a is not None or tau_o is not None or not path.is_dir()
    if paper and not uses_paper:
        raise InputError(f"{min(paper)} belongs to the paper's graph. Give tau_a or tau_o as well")
    if uses_paper and min_confidence is not None:
        raise InputError("the paper's graph has no min_confidence. Raise tau_a for purer terms")
    if out is not None and is_workspace(Path(out)):
        if Path(out).resolve() != path.resolve():
            raise InputError(
                f"{out}: a workspace, whose terms come from its own matches. Name another folder"
            )
        out = None

    if not path.is_dir():
        return _cluster_master_match(path, out, PaperSettings(method, **paper), threads, progress)
    if not uses_paper:
        settings = TermSettings(method, **given(min_confidence=min_confidence))
        return _cluster_workspace(path, out, settings, threads, progress)
    if tau_a is None:
        paper["tau_a"] = read_matches(path)[0].reached_by(0.5)
        _log.warning("taking tau_a to be %g, the median similarity of the matches", paper["tau_a"])
    return _cluster_workspace(path, out, PaperSettings(method, **paper), threads, progress)


def cluster_matches(
    frames: Frames, matches: Matches, settings: TermSettings | PaperSettings, *, threads: int
) -> NDArray[np.void]:
    """The `OCCURRENCE`s of each term, from the default graph or from the paper's."""
    if isinstance(settings, TermSettings):
        return find_terms(frames, matches, settings, threads=threads)
    term, halves = _paper_terms(_in_seconds(frames, matches), settings, threads)
    return occurrences_of(term, _halves(matches)[halves], matches["similarity"][halves // 2])


def path_of(source: Workspace | StrPath) -> Path:
    return source.path if isinstance(source, Workspace) else Path(source)


def read_matches(path: Path) -> tuple[MatchList, list[str]]:
    """The matches of a workspace or a `master_match`, and the ids of the recordings that they number."""
    if not path.is_dir():
        intervals, similarity, ids = read_master_match(path)
        return MatchList(intervals, similarity), ids
    with open_workspace(path) as workspace:
        matches = _in_seconds(workspace.blocks.outline(), workspace.matches)
        return matches, [recording.id for recording in workspace.numbered]


def _cluster_workspace(
    path: Path, out: StrPath | None, settings: TermSettings | PaperSettings, threads: int, progress: Progress
) -> list[Term]:
    def occurrences(workspace: Workspace) -> NDArray[np.void]:
        return cluster_matches(workspace.frames, workspace.matches, settings, threads=threads)

    if out is None:
        with editing(path, threads=threads, progress=progress) as editor:
            _ = editor.workspace.matches  # A workspace that was only indexed is refused here.
            editor.store_terms(settings, partial(occurrences, editor.workspace))
            return editor.workspace.terms
    with open_workspace(path) as workspace, progress("Clustering", None):
        terms = workspace.as_terms(occurrences(workspace))
        with exporting_into(absolute(out), _EXPORT) as destination:
            _write(destination.draft, terms, workspace.paths)
    return terms


def _cluster_master_match(
    path: Path, out: StrPath | None, settings: PaperSettings, threads: int, progress: Progress
) -> list[Term]:
    with progress("Clustering", None):
        matches, recordings = read_matches(path)
        terms = matches.as_terms(recordings, *_paper_terms(matches, settings, threads))
    if out is not None:
        with exporting_into(absolute(out), _EXPORT) as destination:
            _write(destination.draft, terms, {})
            write_zrtools(destination.draft, terms, recordings)
    return terms


def _paper_terms(
    matches: MatchList, settings: PaperSettings, threads: int
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    graph = MasterGraph.build(matches, [settings], threads=threads)
    if settings.tau_a > (best := matches.reached_by(0)):
        _log.warning("tau_a is %g, but no long enough match is more similar than %.3f", settings.tau_a, best)
    return graph.terms(settings, threads=threads)


def _halves(matches: Matches) -> NDArray[np.uint32]:
    """Each half as a row of `start end`, at `2 * match + half`."""
    return intervals_of(matches).reshape(-1, 2)


def _in_seconds(frames: Frames, matches: Matches) -> MatchList:
    intervals = np.c_[frames.locate(*_halves(matches).T)].round(3)
    return MatchList(intervals.reshape(-1, 2, 3), matches["similarity"].copy())


def _write(folder: Path, terms: Sequence[Term], paths: Mapping[str, Path]) -> None:
    write_classes(folder / TERM_CLASSES, terms)
    write_terms(folder / TERMS_TABLE, terms, paths)
