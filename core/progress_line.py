"""Telling a person who waits how far a long render has come."""

import sys
import time

_QUIET_SECONDS = 3.0  # a render that is over by then shows nothing
_TERMINAL_SECONDS, _LOG_SECONDS = 0.5, 15.0  # between reports


class ProgressLine:
    """Call it with the share that is done, from 0 for each new render up to 1. It writes to standard error."""

    def __init__(self) -> None:
        self._began = self._due = 0.0
        self._shown = ""

    def __call__(self, share: float) -> None:
        now = time.monotonic()
        if share in (0, 1):
            self.erase()
            self._began, self._due = now, now + _QUIET_SECONDS
        elif now >= self._due and sys.stderr:
            text = f"Tracing: {int(100 * share)}%, about {(now - self._began) * (1 - share) / share:.0f} s left"
            if sys.stderr.isatty() or "ipykernel" in sys.modules:
                print(f"\r{text:{len(self._shown)}}", end="", file=sys.stderr, flush=True)
                self._due, self._shown = now + _TERMINAL_SECONDS, text
            else:
                print(text, file=sys.stderr, flush=True)
                self._due, self._shown = now + _LOG_SECONDS, ""

    def erase(self) -> None:
        if self._shown:
            print("\r" + " " * len(self._shown) + "\r", end="", file=sys.stderr, flush=True)
            self._shown = ""
