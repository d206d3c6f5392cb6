"""The frame loop's sense of time: how far a frame advances, in how many fixed steps, and how long to rest after it."""

import math
import time
from typing import NamedTuple, NoReturn, Protocol

from .checks import as_bool, as_integer, as_number
from .guard import refuse_pickling

MAX_TIME_SCALE = 1e6
MAX_RATE = 100_000  # frames or steps a second
# Seconds. A longer wait would sleep through a Ctrl-C that the system hands to another thread, as Windows does.
INTERRUPT_LATENCY = 0.2

_ROUNDING = 1e-9  # of a step: twelve frames of 1/144 s must make five steps of 1/60 s, not 4.999...


class Clock(Protocol):
    """A source of time. The `time` module is one; a test passes its own to `Main.setup`."""

    def perf_counter(self) -> float: ...

    def sleep(self, seconds: float, /) -> None: ...


class Timestep(float):
    """A span of time. As a number, it is in seconds."""

    __slots__ = ()

    @property
    def seconds(self) -> float:
        return float(self)

    @property
    def milliseconds(self) -> float:
        return self * 1e3


class Pacing(NamedTuple):
    fixed_fps: int | None = None
    max_fps: int = 0  # 0: no limit
    time_scale: float = 1.0
    frame_delay: float = 0.0  # seconds
    low_processor_mode: bool = False
    idle_period: float = 0.0069  # the shortest frame in low-processor mode, or while no window can draw
    steps_per_second: int = 60
    max_steps_per_frame: int = 8
    jitter_fix: float = 0.5  # in steps


class VariableClock:
    """A frame lasts as long as the one before it really took."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._last: float | None = None

    def tick(self) -> float:
        last, self._last = self._last, self._clock.perf_counter()
        return 0.0 if last is None else self._last - last


class FixedClock(NamedTuple):
    """All frames last alike, however long they take, so that a run can be repeated."""

    fps: int

    def tick(self) -> float:
        return 1 / self.fps


class StepClock:
    """Collects the time of frames, and pays it out in whole steps."""

    def __init__(self, steps_per_second: int, max_steps: float = math.inf, jitter_fix: float = 0.0) -> None:
        self.step = 1 / steps_per_second
        self.fraction = 0.0  # of a step, collected and not yet paid out
        self._max_steps, self._jitter_fix = max_steps, jitter_fix
        self._last_steps = 0
        self._held_back = 0.0

    def advance(self, seconds: float) -> tuple[int, float]:
        """Return the steps that are due, and `seconds` less the time of those that the cap dropped."""
        collected = self.fraction + self._without_jitter(seconds / self.step)
        due = math.floor(collected + _ROUNDING)
        self.fraction = max(collected - due, 0.0)
        self._last_steps = steps = int(min(due, self._max_steps))
        return steps, seconds - (due - steps) * self.step

    def _without_jitter(self, steps: float) -> float:
        """Frames of about one step each would else make 0, 2, 0, 2 steps whenever they end near a step's edge."""
        if not 0 < round(steps) == self._last_steps:
            return steps
        owed = self._held_back + steps - self._last_steps
        self._held_back = min(max(owed, -self._jitter_fix), self._jitter_fix)
        return self._last_steps + owed - self._held_back


class Tick(NamedTuple):
    """What a frame has to simulate."""

    delta: Timestep
    steps: int
    step: Timestep


class FrameTime:
    """The time of a frame loop. `scale`, `max_fps` and `low_processor_mode` may be changed while it runs."""

    def __init__(self, pacing: Pacing, clock: Clock | None = None) -> None:
        self.elapsed = 0.0  # the sum of all frames' time steps, the present one included
        self.unscaled_delta = self.unscaled_elapsed = 0.0  # as if `scale` were 1: for menus, while a game is paused
        self.fps = 0.0  # measured over about a second; 0 until one has passed
        self._pacing = pacing
        self._clock: Clock = time if clock is None else clock
        if pacing.fixed_fps:  # no frame is late, so there is neither a spiral to break nor jitter to hide
            self._frames = FixedClock(pacing.fixed_fps)
            self._steps = StepClock(pacing.steps_per_second)
        else:
            self._frames = VariableClock(self._clock)
            self._steps = StepClock(pacing.steps_per_second, pacing.max_steps_per_frame, pacing.jitter_fix)
        self._due: float | None = None  # when the present frame should have begun
        self._counting_since = 0.0
        self._frames_counted = 0

    def __reduce__(self) -> NoReturn:
        refuse_pickling()

    @property
    def interpolation_fraction(self) -> float:
        """How far this frame lies past the last fixed step, from 0 to 1."""
        return self._steps.fraction

    @property
    def until_next_frame(self) -> float:
        """The seconds of rest that the last frame has left."""
        return max((self._due or 0.0) - self._clock.perf_counter(), 0.0)

    @property
    def scale(self) -> float:
        """Multiplies every time step, the fixed ones too. 0 pauses."""
        return self._pacing.time_scale

    @scale.setter
    def scale(self, value: float) -> None:
        self._pacing = self._pacing._replace(time_scale=as_number(value, "The time scale", (0, MAX_TIME_SCALE)))

    @property
    def max_fps(self) -> int:
        """0 is no limit."""
        return self._pacing.max_fps

    @max_fps.setter
    def max_fps(self, value: int) -> None:
        self._pacing = self._pacing._replace(max_fps=as_integer(value, "max_fps", 0, MAX_RATE))

    @property
    def low_processor_mode(self) -> bool:
        return self._pacing.low_processor_mode

    @low_processor_mode.setter
    def low_processor_mode(self, value: bool) -> None:
        self._pacing = self._pacing._replace(low_processor_mode=as_bool(value, "low_processor_mode"))

    def _begin_frame(self) -> Tick:
        if self._due is None:
            self._due = self._counting_since = self._clock.perf_counter()
        steps, delta = self._steps.advance(self._frames.tick())
        self.elapsed += delta * self.scale
        self.unscaled_delta, self.unscaled_elapsed = delta, self.unscaled_elapsed + delta
        return Tick(Timestep(delta * self.scale), steps, Timestep(self._steps.step * self.scale))

    def _end_frame(self, *, idle: bool, wait: bool = True) -> bool:
        """Work out when the next frame is due, `wait` until then, and tell whether `fps` is new.

        `idle` says that no window can draw, so that nothing has waited for v-sync.
        """
        now, delay = self._clock.perf_counter(), 0.0 if self._pacing.fixed_fps else self._pacing.frame_delay
        # Counting from when the frame was due makes up for oversleeping. A late frame earns no burst of quick ones.
        self._due = max((self._due or 0.0) + self._shortest_frame(idle), now + delay)
        if wait and self._due > now:
            self._clock.sleep(self._due - now)

        self._frames_counted += 1
        if (span := self._due - self._counting_since) < 1:
            return False
        self.fps = self._frames_counted / span
        self._counting_since, self._frames_counted = self._due, 0
        return True

    def _shortest_frame(self, idle: bool) -> float:
        pacing = self._pacing
        if pacing.fixed_fps:
            return pacing.idle_period if idle else 0.0
        resting = pacing.idle_period if idle or pacing.low_processor_mode else 0.0
        return max(resting, 1 / pacing.max_fps if pacing.max_fps else 0.0)
