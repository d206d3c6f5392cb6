"""Telling a person who waits how far a long render has come."""

import sys
import time

_QUIET_SECONDS = 3.0  # a render that is over by then shows nothing
_SECONDS_APART = {True: 0.5, False: 15.0}  # on a line that is rewritten, and in a log


class ProgressLine:
    """Call it with the share that is done. It writes to standard error."""

    def __init__(self) -> None:
        self._began = time.monotonic()
        self._due, self._shown = self._began + _QUIET_SECONDS, ""

    def __call__(self, share: float) -> None:
        if (now := time.monotonic()) < self._due or not share or sys.stderr is None:
            return
        rewrites = sys.stderr.isatty() or "ipykernel" in sys.modules
        text = f"Tracing: {share:.0%}, about {(now - self._began) * (1 - share) / share:.0f} s left"
        print(f"\r{text:{len(self._shown)}}" if rewrites else text + "\n", end="", file=sys.stderr, flush=True)
        self._due, self._shown = now + _SECONDS_APART[rewrites], text * rewrites

    def __enter__(self) -> "ProgressLine":
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown:
            print("\r" + " " * len(self._shown) + "\r", end="", file=sys.stderr, flush=True)
