"""report.html: one file that opens from disk, lists the terms and plays their occurrences."""

import base64
import hashlib
import json
import re
from pathlib import Path
from string import Template

from echolex.web.playable import audio_links
from echolex.workspace.workspace import Workspace

PAGE = Path(__file__).with_name("page")

# A page on disk may not import modules, so these are joined into one, each after those that it imports.
_MODULES = ("dom.js", "list.js", "player.js", "term-list.js", "place-list.js", "report.js")
_IMPORT = re.compile(r"^import [^;]*;\n", re.MULTILINE)


def write_report(workspace: Workspace, target: Path, threads: int | None = None) -> None:
    """Writes the page into `target`. Its links to the audio lead from the top of the workspace."""
    script = "".join(_IMPORT.sub("", _source(name)) for name in _MODULES)
    page = Template(_source("report.html")).substitute(
        style=_source("style.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=json.dumps(_data(workspace, threads), separators=(",", ":")).replace("<", "\\u003c"),
    )
    target.write_bytes(page.encode())


def _source(name: str) -> str:
    return (PAGE / name).read_text(encoding="utf-8")


def _data(workspace: Workspace, threads: int | None) -> dict[str, object]:
    """Times are in milliseconds and scores in percent, since whole numbers are short and quick to write."""
    numbers: dict[str, int] = {}
    terms = []
    for term in workspace.terms:
        row = [round(100 * term.confidence)]
        for one in term.occurrences:
            number = numbers.setdefault(one.recording, len(numbers))
            row += number, round(1000 * one.start), round(1000 * one.end), round(100 * one.score)
        terms.append(row)
    recordings = [workspace.by_id[name] for name in numbers]
    links = audio_links(recordings, workspace.path, threads)
    return {
        "name": workspace.path.name,
        "home": workspace.path.as_uri() + "/",
        "seconds": workspace.seconds,
        "recordings": [(one.id, one.speaker, link) for one, link in zip(recordings, links, strict=True)],
        "terms": terms,
    }
