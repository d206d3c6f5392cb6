"""A cache of costly bytes, shared by processes. Whatever goes wrong with it only costs time."""

import contextlib
import functools
import hashlib
import importlib.util
import logging
import os
import re
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal, get_args

from .atomic import DRAFT_PREFIX, write_atomically
from .version import VERSION

log = logging.getLogger("vitrail")

Kind = Literal["spirv", "tables", "skies"]  # each has a folder

DEFAULT_MEGABYTES = 256
PREBUILT_PACKAGE = "_vitrail_prebuilt"
SEAL_SIZE = hashlib.sha256().digest_size

_ENTRY = rf"[0-9a-f]{{64}}|{re.escape(DRAFT_PREFIX)}.*"  # the folder may be one that holds other files too


def cache_folder() -> Path:
    if folder := os.environ.get("VITRAIL_CACHE_DIR"):
        return Path(folder)
    if sys.platform == "linux":  # as platformdirs has it, which takes 8 ms to import
        named = os.environ.get("XDG_CACHE_HOME", "").strip()
        return Path(named if os.path.isabs(named) else os.path.expanduser("~/.cache"), "vitrail")
    import platformdirs

    return platformdirs.user_cache_path("vitrail", appauthor=False)


def cached(kind: Kind, inputs: Iterable[bytes | memoryview], size: int, make: Callable[[], bytes]) -> bytes:
    """Return `make()`, from the disk if it was once made from the same `inputs`, here or when Vitrail was built.

    Its `size` in bytes tells a prebuilt file that was cut short, at less cost than a seal.
    """
    built = prebuilt(kind, key := key_of(inputs))
    return built if built and len(built) == size else cached_here(kind, key, make)


def key_of(inputs: Iterable[bytes | memoryview]) -> str:
    return hashlib.sha256(b"".join([hashlib.sha256(part).digest() for part in inputs])).hexdigest()


def source_of(module: str) -> bytes:
    """The input that stands for the code which makes an entry. A frozen program has none, but has its version."""
    try:
        return Path(sys.modules[module].__file__ or "").read_bytes()
    except OSError:
        return VERSION.encode()


def prebuilt(kind: Kind, key: str) -> bytes | None:
    """What `scripts/prebuild.py` made. It is installed as the code is, and so is trusted as much."""
    for folder in installed_folders(PREBUILT_PACKAGE):
        with contextlib.suppress(OSError):
            return Path(folder, kind, key).read_bytes()
    return None


def installed_folders(package: str) -> list[str]:
    """Those of a package that the build puts beside `vitrail`. A plain checkout has none."""
    spec = importlib.util.find_spec(package)
    return list((spec and spec.submodule_search_locations) or ())


def cached_here(kind: Kind, key: str, make: Callable[[], bytes]) -> bytes:
    path = cache_folder() / kind / key
    with contextlib.suppress(OSError), path.open("rb", buffering=0) as file:
        seal, content = file.read(SEAL_SIZE), file.readall()
        if seal == _seal(key, content):
            _mark_used(path)
            return content
    content = make()
    _store(path, _seal(key, content) + content)
    return content


def _seal(key: str, content: bytes) -> bytes:
    digest = hashlib.sha256(key.encode())
    digest.update(content)
    return digest.digest()


def _store(path: Path, content: bytes) -> None:
    limit = _limit(os.environ.get("VITRAIL_CACHE_MB", ""))
    try:
        if len(content) > limit:
            return _evict(limit)
        _evict(limit - len(content))
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
        _mark_used(path)
    except OSError as error:
        log.debug("Cannot write the cache file %s: %s", path, error)


def _mark_used(path: Path) -> None:
    """In the time of modification: many file systems keep no time of access. The kernel's own clock is too coarse."""
    with contextlib.suppress(OSError):
        now = time.time_ns()
        os.utime(path, ns=(now, now))


def _evict(limit: float) -> None:
    """Delete the least recently used entries, until the rest take at most `limit` bytes."""
    entries: list[tuple[int, int, str]] = []
    for kind in get_args(Kind):
        with contextlib.suppress(FileNotFoundError), os.scandir(cache_folder() / kind) as files:
            for file in files:
                with contextlib.suppress(FileNotFoundError):  # another process may be evicting too
                    if re.fullmatch(_ENTRY, file.name) and file.is_file():
                        entries.append((file.stat().st_mtime_ns, file.stat().st_size, file.path))
    total = 0
    for _, size, path in sorted(entries, reverse=True):
        if (total := total + size) > limit:
            with contextlib.suppress(OSError):
                os.unlink(path)


@functools.cache  # so that it warns once
def _limit(megabytes: str) -> float:
    with contextlib.suppress(ValueError):
        if (value := float(megabytes or DEFAULT_MEGABYTES)) >= 0:
            return value * 1e6
    log.warning("VITRAIL_CACHE_MB is %r, so %d is used. Set it to a number of megabytes.", megabytes, DEFAULT_MEGABYTES)
    return DEFAULT_MEGABYTES * 1e6
