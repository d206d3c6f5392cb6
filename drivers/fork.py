"""Keeps a forked child away from its parent's drivers: a fork copies their locks, but not their threads.

Vulkan and OpenGL count as one, since a vendor's two drivers share libraries.
"""

import ctypes
import os
import sys
from collections.abc import Hashable

from ..core.errors import DeviceError

_running: dict[Hashable, int] = {}  # the process that started each driver


def _leave_drivers_alone_at_exit() -> None:
    """A driver's exit handlers would take down what the parent still uses: on NVIDIA's, that crashes or hangs it.

    Handlers run last to first, so this one ends the child when Python is done, and before those that it inherited.
    """
    if _running and hasattr(libc := ctypes.CDLL(None), "on_exit"):
        libc.on_exit(libc._exit, None)


if sys.platform == "linux":
    os.register_at_fork(after_in_child=_leave_drivers_alone_at_exit)


def is_inherited() -> bool:
    return not set(_running.values()) <= {os.getpid()}


def check() -> None:
    if is_inherited():
        raise DeviceError(
            "This process was forked from one that had started a graphics driver, and cannot use one. Start workers "
            "with multiprocessing's 'spawn' method, or fork before rendering anything."
        )


def driver_started(driver: Hashable) -> None:
    check()
    _running[driver] = os.getpid()


def driver_stopped(driver: Hashable, *, software: bool) -> None:
    if not software:  # it may keep threads, and connections to the kernel
        driver_started("a GPU's driver")
    del _running[driver]
