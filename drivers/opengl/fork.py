"""Keeps a forked child away from its parent's OpenGL: a fork copies a driver's locks, but not its threads."""

import os
from collections.abc import Hashable

from ...core.errors import DeviceError

_running: dict[Hashable, int] = {}  # the process that started each driver


def is_inherited() -> bool:
    return not set(_running.values()) <= {os.getpid()}


def check() -> None:
    if is_inherited():
        raise DeviceError(
            "This process was forked from one that had started OpenGL, and cannot use it. Start workers with "
            "multiprocessing's 'spawn' method, or fork before rendering anything."
        )


def driver_started(driver: Hashable) -> None:
    check()
    _running[driver] = os.getpid()


def driver_stopped(driver: Hashable) -> None:
    del _running[driver]
