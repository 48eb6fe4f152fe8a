"""The k-DR graphs of a workspace: one file for each segment length, and one with all the frames."""

from typing import TYPE_CHECKING

import numpy as np

from echolex.errors import WorkspaceError
from echolex.frames import Frames
from echolex.search.graph import Graph, check_buildable, checked_array
from echolex.search.settings import KDRSettings
from echolex.workspace.layout import Block
from echolex.workspace.store import name_of
from echolex.workspace.workspace import Workspace

if TYPE_CHECKING:
    from echolex.workspace.editor import Editor


def build_graphs(editor: "Editor", threads: int, settings: KDRSettings | None = None) -> None:
    """Build the graphs that are missing or damaged."""
    settings, workspace, store = settings or KDRSettings(), editor.workspace, editor.store
    outline, stamp = workspace.blocks.outline(), workspace.stages["frames"].stamp
    lengths = segment_lengths(settings, outline)
    check_buildable(len(outline), lengths)
    # A search leaps about the whole collection, so it maps one copy of the frames instead of the blocks.
    files = [name_of("outline", stamp), name_of("joined", stamp)]
    if not all(map(store.has, files)):
        Block(store, files[0], 0).save(outline)
        store.put(files[1], {"values": workspace.frames.values})
    with editor.workers.progress("Building the graphs", len(lengths)) as advance:
        for length in lengths:
            files.append(name_of("graph", stamp, length, settings.k, settings.kc, settings.band))
            if not store.has(files[-1]):
                store.put(files[-1], Graph.build(workspace.frames, length, settings, threads).arrays())
            advance(1)
    editor.record("graphs", settings, ["frames"], files)


def map_graphs(workspace: Workspace) -> tuple[Frames, list[Graph]]:
    """The frames and their graphs. Only what a search touches is ever read from the disk."""
    stage, store = workspace.stages.get("graphs"), workspace.store
    if stage is None:
        raise WorkspaceError(
            f"{workspace.path}: has no graphs for its present recordings. "
            "Build them with `echolex index --graph`, or search with `--method scan`"
        )
    outline = Block(store, stage.files[0], 0).load()
    shape = len(outline), outline.stream.width
    values = checked_array(store.get(stage.files[1], verify=False), "values", np.int8, shape)
    files = zip(segment_lengths(KDRSettings(**stage.settings), outline), stage.files[2:], strict=True)
    graphs = [Graph.from_arrays(length, store.get(name, verify=False)) for length, name in files]
    return Frames(outline.stream, values, outline.regions), graphs


def segment_lengths(settings: KDRSettings, frames: Frames) -> list[int]:
    return sorted({max(round(seconds / frames.stream.period), 1) for seconds in settings.lengths})
