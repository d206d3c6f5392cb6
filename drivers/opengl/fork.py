"""Keeps a forked child away from its parent's OpenGL, whose threads and connections did not come along."""

import os

from ...core.errors import DeviceError

_owner: int | None = None


def is_inherited() -> bool:
    return _owner not in (None, os.getpid())


def claim() -> None:
    """Precedes each use of OpenGL."""
    global _owner
    if is_inherited():
        raise DeviceError(
            "OpenGL was started before this process was forked, and does not survive a fork. Spawn workers instead, "
            "with multiprocessing.get_context('spawn'), or fork before rendering anything."
        )
    _owner = os.getpid()
