"""Replace a file so that it is always either the old one or the whole new one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path, *, via: Path | None = None) -> Iterator[Path]:
    """Yield a draft to write, in the folder `via` or beside `path`. It becomes `path` once it is on disk."""
    draft = (via or path.parent) / f"{secrets.token_hex(8)}.draft{path.suffix}"
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename = str(path)  # A full disk names no file, and the draft means nothing to the user.
        raise
    finally:
        draft.unlink(missing_ok=True)
