"""The frame loop's sense of time: how far a frame advances, and how long to rest after it."""

import time
from dataclasses import dataclass
from typing import Protocol


class Clock(Protocol):
    """A source of time. The `time` module is one; tests pass their own to `Main.setup`."""

    def perf_counter(self) -> float: ...

    def sleep(self, seconds: float, /) -> None: ...


@dataclass(frozen=True, slots=True, kw_only=True)
class Pacing:
    fixed_fps: int | None = None
    max_fps: int = 0  # 0: no limit
    time_scale: float = 1.0
    frame_delay: float = 0.0  # seconds
    low_processor_mode: bool = False
    idle_period: float = 0.0069  # the shortest frame in low-processor mode, or while no window can draw


class FrameClock:
    def __init__(self, pacing: Pacing, clock: Clock | None = None) -> None:
        self._pacing = pacing
        self._clock: Clock = time if clock is None else clock
        self._began: float | None = None  # the present frame
        self._due = 0.0  # when the present frame should have begun
        self._second_began = 0.0
        self._frames_this_second = 0

    def begin_frame(self) -> float:
        """Return the seconds by which this frame advances the world."""
        now = self._clock.perf_counter()
        if self._began is None:
            self._began = self._due = self._second_began = now
        elapsed, self._began = now - self._began, now
        return (1 / self._pacing.fixed_fps if self._pacing.fixed_fps else elapsed) * self._pacing.time_scale

    def rest(self, *, idle: bool) -> None:
        """Sleep until the next frame is due. `idle` tells that no window was drawn, so nothing waited for v-sync."""
        pacing = self._pacing
        period = pacing.idle_period if idle else 0.0
        if not pacing.fixed_fps:
            if pacing.frame_delay:
                self._clock.sleep(pacing.frame_delay)
            if pacing.low_processor_mode:
                period = pacing.idle_period
            if pacing.max_fps:
                period = max(period, 1 / pacing.max_fps)
        # Counting from when the frame was due makes up for oversleeping. A late frame earns no burst of quick ones.
        now = self._clock.perf_counter()
        self._due = max(self._due + period, now)
        if self._due > now:
            self._clock.sleep(self._due - now)

    def count_frame(self) -> float | None:
        """Return the frame rate each time that a second has passed, else None."""
        self._frames_this_second += 1
        now = self._clock.perf_counter()
        if now - self._second_began < 1:
            return None
        rate = self._frames_this_second / (now - self._second_began)
        self._second_began, self._frames_this_second = now, 0
        return rate
