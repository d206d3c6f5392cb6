"""Reading in a child process, with limits on time and memory, so that a library's crash or hang is only an error.

The child finds no file itself. It asks the parent's `Source`, which also gives its warnings.
"""

import contextlib
import faulthandler
import math
import os
import queue
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.child_process import ChildProcess
from ...core.errors import AssetError, UsageError
from ..files import file_size
from ..model import Model
from .source import MAX_DECODED_BYTES, Source

SECONDS, SECONDS_PER_MB = 30.0, 10.0

_REMEDY = "It may be damaged. Export it again, or as glTF."
_POLL_SECONDS = 0.1
_GRACE_SECONDS = 5.0


class _Job(NamedTuple):
    """What the child process is asked to read."""

    read: Callable[[Source], Model]
    path: Path
    scratch: str  # the parent's to delete, since the child may not live to


class _Call(NamedTuple):
    """Of a method of the parent's `Source`."""

    method: str
    arguments: tuple[object, ...]
    options: dict[str, object]


class _Answer(NamedTuple):
    """What the parent sends the child: a job or what it asked for, and the time that is left."""

    value: object  # an exception is raised
    seconds_left: float


def read_isolated(source: Source, read: Callable[[Source], Model]) -> Model:
    """`read(source)`, where `read` can be pickled."""
    began, files = time.monotonic(), {source.path: file_size(source.path)}
    limit = _time_limit(files[source.path])
    with contextlib.ExitStack() as undo:
        try:
            scratch = undo.enter_context(tempfile.TemporaryDirectory(prefix="vitrail-", ignore_cleanup_errors=True))
            child = ChildProcess[_Answer, object](
                __name__, "serve", lambda how: source.error("", f"its reader {how}. {_REMEDY}"), quiet=True
            )
        except OSError as error:
            raise source.error("", f"no process can be started to read it: {error}. Convert it to glTF.") from error
        undo.callback(child.close)
        replies = undo.enter_context(_listening(child))

        child.send(_Answer(_Job(read, source.path, scratch), limit))
        while (elapsed := time.monotonic() - began) < limit:
            source.report(0.8 * elapsed / (elapsed + 1))  # which ends a read that was cancelled
            try:
                reply = replies.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            if isinstance(reply, Model):
                return reply
            if isinstance(reply, Exception):
                raise reply
            assert isinstance(reply, _Call)
            try:
                value = getattr(source, reply.method)(*reply.arguments, **reply.options)
            except AssetError as error:
                value = error
            if isinstance(value, Path) and value not in files:
                files[value] = file_size(value)
                limit = _time_limit(sum(files.values()))
            child.send(_Answer(value, limit - elapsed))
    cause = f"reading it takes more than the limit of {limit:.3g} s. {_REMEDY}"
    raise source.error("", f"{cause} Or set VITRAIL_READ_SECONDS to a longer time.")


def _time_limit(size: int) -> float:
    if not (text := os.environ.get("VITRAIL_READ_SECONDS")):
        return SECONDS + SECONDS_PER_MB * size / 1e6
    with contextlib.suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise UsageError(f"VITRAIL_READ_SECONDS is {text!r}. Set it to a number of seconds, such as 600.")


@contextlib.contextmanager
def _listening(child: ChildProcess[_Answer, object]) -> Iterator[queue.SimpleQueue[object]]:
    """A pipe cannot be read with a timeout on every system, so a thread reads it."""
    replies: queue.SimpleQueue[object] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while isinstance(reply := child.receive(), _Call):
                replies.put(reply)
        except Exception as error:
            reply = error
        replies.put(reply)

    thread = threading.Thread(target=listen, name="vitrail-reader", daemon=True)
    thread.start()
    try:
        yield replies
    finally:
        child.kill()
        thread.join()


def serve(receive: Callable[[], _Answer], send: Callable[[object], None]) -> None:
    def answer() -> object:
        value, seconds_left = receive()
        # Should the parent be killed, this ends even a library that hangs with the interpreter's lock held.
        faulthandler.dump_traceback_later(min(seconds_left, 1e6) + _GRACE_SECONDS, exit=True)
        if isinstance(value, Exception):
            raise value
        return value

    def forwarded(method: str) -> Callable[..., object]:
        return lambda _, *arguments, **options: send(_Call(method, arguments, options)) or answer()

    job = answer()
    assert isinstance(job, _Job)
    _limit_resources()
    tempfile.tempdir = os.environ["TMPDIR"] = job.scratch
    methods = {name: forwarded(name) for name in ("find", "locate", "warn", "tolerate", "suspect_cut")}
    source: Source = type("ChildSource", (Source,), methods)(job.path)
    try:
        with np.errstate(all="ignore"):
            send(job.read(source))
    except AssetError as error:
        send(error)
    except MemoryError:
        send(MemoryError())
    except BaseException as error:  # libraries raise what they like, and Rust's panics are no Exception
        cause = " ".join(str(error).split())[:300].rstrip(".") or type(error).__name__
        send(source.error("", f"{cause}. {_REMEDY}"))


def _limit_resources() -> None:
    if sys.platform != "win32":
        import resource

        for kind, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_DATA, 2 * MAX_DECODED_BYTES)):
            with contextlib.suppress(OSError, ValueError):  # the limit is lower already
                resource.setrlimit(kind, (most, most))
