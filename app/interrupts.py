"""Ctrl-C, at a moment when it can do no harm."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def deferred_interrupt() -> Iterator[None]:
    """Hold one Ctrl-C back until the block ends, so that it cuts no command list or movie frame in two.

    A second one is raised at once, for a block that hangs. A program's own handler is left alone.
    """
    on_main_thread = threading.current_thread() is threading.main_thread()
    if not on_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    process_id, held = os.getpid(), False

    def hold(number: int, frame: FrameType | None) -> None:
        nonlocal held
        if held or os.getpid() != process_id:  # a child forked within the block never reaches its end
            raise KeyboardInterrupt
        held = True

    signal.signal(signal.SIGINT, hold)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGINT) is hold:
            signal.signal(signal.SIGINT, signal.default_int_handler)
    if held:
        raise KeyboardInterrupt


@contextmanager
def termination_as_interrupt() -> Iterator[None]:
    """Let `kill`, `timeout` and `docker stop` end the program as Ctrl-C does, so that its files are finished."""

    def interrupt(number: int, frame: FrameType | None) -> None:
        handler = signal.getsignal(signal.SIGINT)  # a shell's background jobs ignore it
        (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)

    before = signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
