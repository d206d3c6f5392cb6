"""Writing a file so that it is either whole or as it was before."""

import contextlib
import os
import threading
from pathlib import Path

DRAFT_PREFIX = ".vitrail-"  # of what a killed process may leave behind


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    target = Path(os.path.realpath(path))  # a link stays a link
    draft = target.with_name(f"{DRAFT_PREFIX}{os.getpid()}-{threading.get_ident()}")
    try:
        draft.write_bytes(content)
        draft.replace(target)
    except BaseException:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise
