"""The files at the top of a workspace, which are for people and other programs."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from echolex.atomic import replacing
from echolex.formats.tables import write_table, write_terms
from echolex.formats.zerospeech import write_classes
from echolex.web.report import write_report
from echolex.workspace.folder import DATA, MANIFEST, RECORDINGS_TABLE, REPORT, TERM_CLASSES, TERMS_TABLE
from echolex.workspace.manifest import Stage, write_manifest
from echolex.workspace.workspace import Workspace

_RECORDING_COLUMNS = ("recording", "path", "seconds", "status", "reason")


def publish(workspace: Workspace, stages: Mapping[str, Stage], threads: int) -> None:
    """Write the manifest and the tables. All are drafted before any is replaced, in case the disk fills."""
    with ExitStack() as drafts:

        def draft(name: str) -> Path:
            return drafts.enter_context(replacing(workspace.path / name, via=workspace.path / DATA))

        write_manifest(draft(MANIFEST), stages)
        rows = ((r.id, r.path, round(r.seconds, 3), r.status, r.reason) for r in workspace.recordings)
        write_table(draft(RECORDINGS_TABLE), _RECORDING_COLUMNS, rows)
        if "terms" in workspace.stages:
            write_terms(draft(TERMS_TABLE), workspace.terms, workspace.paths)
            write_classes(draft(TERM_CLASSES), workspace.terms)
            write_report(workspace, draft(REPORT), threads)
        else:
            for name in (TERMS_TABLE, TERM_CLASSES, REPORT):
                (workspace.path / name).unlink(missing_ok=True)
