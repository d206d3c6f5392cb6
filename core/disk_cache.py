"""A cache of costly bytes, shared by processes. Whatever goes wrong with it only costs time."""

import contextlib
import hashlib
import logging
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from .atomic import write_atomically

log = logging.getLogger("vitrail")

_DIGEST_SIZE = hashlib.sha256().digest_size


def cache_folder() -> Path:
    if folder := os.environ.get("VITRAIL_CACHE_DIR"):
        return Path(folder)
    import platformdirs

    return platformdirs.user_cache_path("vitrail", appauthor=False)


def cached(kind: str, inputs: Iterable[bytes | memoryview], make: Callable[[], bytes]) -> bytes:
    """Return `make()`, from the disk if it was once made from the same `inputs`."""
    key = hashlib.sha256()
    for part in inputs:
        key.update(hashlib.sha256(part).digest())
    path = cache_folder() / kind / key.hexdigest()
    with contextlib.suppress(OSError):
        stored = path.read_bytes()
        if stored[:_DIGEST_SIZE] == _seal(path, stored[_DIGEST_SIZE:]):
            return stored[_DIGEST_SIZE:]
    content = make()
    _store(path, _seal(path, content) + content)
    return content


def _seal(path: Path, content: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + content).digest()


def _store(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
    except OSError as error:
        log.debug("Cannot write the cache file %s: %s", path, error)
