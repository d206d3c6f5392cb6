"""Named spans of time: summed into a table, and kept for a trace."""

import os
import threading
from collections import deque
from contextlib import AbstractContextManager, nullcontext
from time import perf_counter
from typing import Literal, NamedTuple, NoReturn, get_args

from .atomic import explain, write_atomically
from .checks import as_choice, as_number, require_type
from .errors import UsageError
from .guard import refuse_pickling

Where = Literal["cpu", "driver", "gpu"]

MAX_SPANS = 250_000  # a trace keeps the latest

UNTIMED = nullcontext()


class Timing(NamedTuple):
    """Milliseconds in a mean frame. None where nothing of that name was measured."""

    cpu: float | None  # inside `scope`, nested scopes included
    driver: float | None  # turning a pass into Vulkan or OpenGL calls
    gpu: float | None


class _Span(NamedTuple):
    name: str
    where: Where
    track: str
    start: float
    end: float


class Profiler:
    """`Main.profiler`. It measures while `enabled`, and any thread may open scopes."""

    enabled: bool
    frames: int  # that began while it was enabled

    def __init__(self) -> None:
        self.enabled = False
        self.frames = 0
        self._lock = threading.Lock()
        self._seconds: dict[str, dict[Where, float]] = {}
        self._spans: deque[_Span] = deque(maxlen=MAX_SPANS)

    def __reduce__(self) -> NoReturn:
        refuse_pickling()

    def scope(self, name: str) -> AbstractContextManager[None]:
        """Time a `with` block."""
        return _Scope(self, name) if self.enabled else UNTIMED

    def record(self, name: str, start: float, end: float, where: Where = "cpu") -> None:
        """Add a span, in the seconds of `time.perf_counter`."""
        require_type(name, str, "The span's name")
        start, end = as_number(start, "The span's start"), as_number(end, "The span's end")
        where = as_choice(where, get_args(Where), "where")
        track = "GPU" if where == "gpu" else threading.current_thread().name
        with self._lock:
            seconds = self._seconds.setdefault(name, {})
            seconds[where] = seconds.get(where, 0.0) + end - start
            self._spans.append(_Span(name, where, track, start, end))

    def frame(self) -> AbstractContextManager[None]:
        """A scope that counts as a frame. `Main.iteration` opens one, and a loop around `Scene.render` may too."""
        self.frames += bool(self.enabled)
        return self.scope("frame")

    def clear(self) -> None:
        with self._lock:
            self.frames = 0
            self._seconds.clear()
            self._spans.clear()

    def timings(self) -> dict[str, Timing]:
        """Each name's mean over the frames since `clear`, or its total if there has been none."""
        scale = 1e3 / max(self.frames, 1)
        with self._lock:
            return {
                name: Timing(*(seconds[where] * scale if where in seconds else None for where in Timing._fields))
                for name, seconds in self._seconds.items()
            }

    def table(self) -> str:
        """`timings` as text, with the costliest first."""
        timings = sorted(self.timings().items(), key=lambda item: -max(time or 0 for time in item[1]))
        title = f"ms a frame, over {self.frames}" if self.frames else "ms in all"
        rows = [(title, "CPU", "driver", "GPU")]
        rows += [(name, *("-" if time is None else f"{time:.3f}" for time in timing)) for name, timing in timings]
        width = max(len(row[0]) for row in rows)
        return "\n".join(name.ljust(width) + "".join(cell.rjust(10) for cell in cells) for name, *cells in rows)

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Write the spans in Chrome's trace event format, which Perfetto opens."""
        import json

        with self._lock:
            spans = sorted(self._spans, key=lambda span: (span.start, -span.end))
        tracks = {name: number for number, name in enumerate(dict.fromkeys(span.track for span in spans), 1)}
        events: list[dict[str, object]] = [
            {"ph": "M", "pid": 1, "tid": number, "name": "thread_name", "args": {"name": name}}
            for name, number in tracks.items()
        ]
        for name, where, track, start, end in spans:
            times = {"ts": round((start - spans[0].start) * 1e6, 3), "dur": round((end - start) * 1e6, 3)}
            events.append({"ph": "X", "pid": 1, "tid": tracks[track], "name": name, "cat": where, **times})
        try:
            write_atomically(path, json.dumps({"traceEvents": events}).encode())
        except (OSError, TypeError, ValueError) as error:
            raise UsageError(f"Cannot write the trace '{path}': {explain(error)}.") from None


class _Scope:
    __slots__ = ("_name", "_profiler", "_start")

    def __init__(self, profiler: Profiler, name: str) -> None:
        if not isinstance(name, str):
            raise UsageError(f"Cannot name a scope {name!r}. Pass a string.")
        self._profiler, self._name = profiler, name

    def __enter__(self) -> None:
        self._start = perf_counter()

    def __exit__(self, *exception: object) -> None:
        self._profiler.record(self._name, self._start, perf_counter())
